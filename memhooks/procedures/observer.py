"""Records evidence and runs for the commands that procedures name."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from memhooks.base import files
from memhooks.base.events import Event, Outcome
from memhooks.base.model import derived_id
from memhooks.procedures import accepted, evidence, revise, runs
from memhooks.procedures.fingerprint import Fingerprint, UnreadableError, Worktree
from memhooks.procedures.model import Precondition, Procedure
from memhooks.procedures.passing import MAX_COMPARED
from memhooks.procedures.scratch import SOURCE_SUFFIXES, without_scratch
from memhooks.procedures.verdict import LineContext, Verdict
from memhooks.shell.kinds import CHECKS, edits, purpose_of
from memhooks.shell.match import covers, covers_step, is_narrowed, nearly_covers, parts
from memhooks.shell.outcome import outcomes_within
from memhooks.shell.parse import Command, inside, parse
from memhooks.shell.scripts import open_command
from memhooks.store.journal import Journal
from memhooks.store.store import Store

LOCK_WAIT = 0.5


def begin(
    context: LineContext, journal: Journal, event: Event, verdict: Verdict, is_asked: bool
) -> None:
    """Before a command runs, save the state that `finish` needs and could not find afterwards."""
    commands = context.commands(event.command)
    watched = [command for command in commands if _gives_evidence(context, command)]
    moves = any(c.directory and _concerns_procedures(context, c) for c in commands)
    if not (watched or verdict.matched or moves):
        return
    contents = {}
    for command in watched:
        store = context.locate(command)[0]
        with suppress(UnreadableError):
            contents[str(store.project.root)] = vars(context.worktree(store).now)
    start = {
        "cwd": event.cwd,
        "at": event.at,
        "line": derived_id(ascii(event.command)),
        "contents": contents,
        "skipped": [str(p) for c in verdict.concerns if (p := c.precondition) and p.error],
        # The command runs only if the person says yes. An agent that insists accepts nothing.
        "offered": verdict.near_misses if is_asked else [],
    }
    with suppress(OSError):
        context.store.home.create()
        files.write_atomically(_start_path(journal, event), json.dumps(start), flush=False)


def finish(store: Store, journal: Journal, event: Event) -> None:
    start = _take_start(journal, event)
    # By now a host may report the folder that the line ended in.
    context = LineContext(store, start.get("cwd", event.cwd))
    # A wrapper that another of the user's hooks put on is meant to run the same command.
    is_rewritten = "line" in start and start["line"] != derived_id(ascii(event.command))
    commands = context.commands(event.command, trust_wrappers=is_rewritten)
    places = (context.locate(command) for command in commands if purpose_of(command) == "test")
    if any(folder and there.project.root == store.project.root for there, folder in places):
        event.commit = store.project.commit()
    for required, form in start.get("offered", ()):
        guarded = next(filter(context.guarding, commands), None)
        with suppress(OSError):
            accepted.accept(context.locate(guarded)[0] if guarded else store, required, form)
    if error := event.data.get("error"):
        for precondition in _preconditions(context.procedures(store)):
            if precondition.error == error:
                evidence.unmark_set_up(store, precondition.value)
                _forget_holds(journal)
    watched = [
        at
        for at, command in enumerate(commands)
        if _gives_evidence(context, command) or _concerns_procedures(context, command)
    ]
    if not watched:
        return
    each = outcomes_within(commands, event.exit_code, event.output, event.unfinished)
    for at in watched:
        command, outcome = commands[at], each[at]
        there, folder = context.locate(command)
        if there.is_off:
            continue
        if outcome != "unknown" and not command.depth:
            position = sum(not earlier.depth for earlier in commands[:at])
            with suppress(OSError, files.BusyError, UnreadableError):
                _record_runs(context, there, event, position, outcome, start.get("skipped", []))
        with suppress(OSError, UnreadableError):
            if outcome == "passed":
                _record_set_up(context, there, command)
            if folder and _gives_evidence(context, command):
                outcome = _record_evidence(context, commands, at, outcome, start, journal)
        if outcome == "unknown" and not command.depth and purpose_of(command) == "test":
            if event.outcome == "passed":  # too little for the gate, but it shows a fix to work
                event.data["unproven_pass"] = True
            event.outcome = "failed" if event.outcome == "failed" else "unknown"


def _record_evidence(
    context: LineContext,
    commands: Sequence[Command],
    at: int,
    outcome: Outcome,
    start: dict[str, Any],
    journal: Journal,
) -> Outcome:
    """Returns the outcome that stands."""
    command = commands[at]
    store, folder = context.locate(command)
    worktree = context.worktree(store)
    on = None if outcome == "unknown" else _content_run_on(worktree, commands, at, start, journal)
    is_read = outcome == "passed" and not command.proven
    if on and not (is_read and _has_failed(store, worktree, command, folder, on)):
        evidence.record(store, command, folder, outcome, on)
        return outcome
    if not (command.proven or command.background) and (on or outcome == "unknown"):
        evidence.record(store, command, folder, "unknown", Fingerprint())
    return "unknown"


def _has_failed(
    store: Store, worktree: Worktree, command: Command, folder: str, on: Fingerprint
) -> bool:
    """Whether the last word on that content is a failure, which output alone cannot overturn."""
    same = [
        record
        for record in evidence.recorded(store)
        if record.command.directory == folder
        and record.outcome != "unknown"
        and (covers(command, record.command) or covers(record.command, command))
    ]
    for record in same[:MAX_COMPARED] if any(r.outcome == "failed" for r in same) else ():
        then = record.fingerprint()
        if then and not without_scratch(worktree.changed_since(then, on), then, on, worktree):
            return record.outcome == "failed"
    return False


def _forget_holds(journal: Journal) -> None:
    """Let the gate hold this session's calls again, because the error has come back."""
    journal.store.local.delete_session_files(journal.name, "held")


def _preconditions(procedures: list[Procedure]) -> list[Precondition]:
    return [p for one in procedures for p in one.current.preconditions if p.kind == "after"]


def _required(procedures: list[Procedure], command: Command) -> list[Precondition]:
    return [
        p
        for p in _preconditions(procedures)
        if any(covers_step(c, command) for c in parts(p.value))
    ]


def _gives_evidence(context: LineContext, command: Command) -> bool:
    """Whether to record this command. A full test run is recorded even if nothing needs it yet."""
    purpose, store = purpose_of(command), context.store
    if "xargs" in command.runners:
        return False
    if purpose == "test" and not is_narrowed(command):
        return True
    needed = (p for p in _preconditions(context.procedures(store)) if not p.is_lasting)
    wanted = [part for precondition in needed for part in parts(precondition.value)]
    if purpose in CHECKS:
        wanted += [one for part in wanted for one in open_command(part, str(store.project.root))]
    return any(covers(part, command) or nearly_covers(part, command) for part in wanted)


def _concerns_procedures(context: LineContext, command: Command) -> bool:
    procedures = context.procedures(context.store)
    is_step = any(procedure.step_of(command) for procedure in procedures)
    return is_step or bool(context.guarding(command) or _required(procedures, command))


def _record_set_up(context: LineContext, store: Store, command: Command) -> None:
    for precondition in _required(context.procedures(store), command):
        if precondition.is_lasting and covers_step(parts(precondition.value)[-1], command):
            evidence.mark_set_up(store, precondition.value)


def _record_runs(
    context: LineContext, store: Store, event: Event, at: int, outcome: Outcome, skipped: list[str]
) -> None:
    command, failed = parse(event.command)[at], outcome == "failed"
    for procedure in context.procedures(store):
        whole, step = procedure.is_triggered_by(command), procedure.step_of(command)
        if not whole and not step:
            continue
        run = runs.Run(
            runs.run_id(event, at),
            float(event.at or time.time()),
            outcome,
            step,
            whole,
            procedure.current.id,
            reason=event.data.get("error_line", "") if failed else "",
            error=event.data.get("error", "") if failed else "",
            skipped="\n".join(skipped) if whole else "",
        )
        runs.add(store, procedure, [run], LOCK_WAIT)
        if run.skipped and not failed:
            revise.retire_needless(store, procedure)


def _content_run_on(
    worktree: Worktree,
    commands: Sequence[Command],
    at: int,
    start: dict[str, Any],
    journal: Journal,
) -> Fingerprint | None:
    """The content that the command ran on, or None if files changed while it ran."""
    stored = start.get("contents", {}).get(str(worktree.root))
    before = Fingerprint(**stored) if stored else None
    top = max(position for position in range(at + 1) if not commands[position].depth)
    later = [one for one in commands[inside(commands, at).stop :] if edits(one) and not one.piped]
    if any(not one.depth for one in later):
        return None if any(edits(one) for one in commands[:top] if not one.depth) else before
    if before is None:
        return worktree.now
    changed = worktree.changed_since(before)
    if not changed:
        return worktree.now
    if any(past.kind == "edit" and past.at > start["at"] for past in journal.events()[-100:]):
        return None
    # An untracked file that appears during a run is the run's own output, unless it is source.
    untracked = worktree.now.marks.keys() - worktree.now.committed.keys()
    if all(path in untracked and not path.endswith(SOURCE_SUFFIXES) for path in changed):
        return worktree.now
    command = commands[at]
    rewrites = edits(Command(command.words, "")) or purpose_of(command) not in ("test", "lint")
    so_far = [*commands[:at], *(commands[position] for position in inside(commands, at))]
    return worktree.now if not later and (rewrites or any(map(edits, so_far))) else None


def _start_path(journal: Journal, event: Event) -> Path:
    key = derived_id(ascii(event.call or (event.subagent, event.command[:2000])))
    return journal.file("running", key)


def _take_start(journal: Journal, event: Event) -> dict[str, Any]:
    path = _start_path(journal, event)
    with suppress(OSError):
        if start := files.read_table(path):
            files.remove(path)
            return start
    return {}

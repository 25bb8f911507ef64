"""Records evidence and runs for the commands that procedures name."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from memhooks.base import files
from memhooks.base.events import Event, Outcome
from memhooks.base.model import derived_id
from memhooks.procedures import evidence, revise, runs
from memhooks.procedures.fingerprint import Fingerprint, UnreadableError, Worktree
from memhooks.procedures.model import Precondition, Procedure
from memhooks.procedures.verdict import LineContext, Verdict
from memhooks.shell.kinds import edits, purpose_of
from memhooks.shell.match import covers, is_narrowed, parts
from memhooks.shell.outcome import outcomes
from memhooks.shell.parse import Command, parse
from memhooks.store.journal import Journal
from memhooks.store.store import Store

LOCK_WAIT = 0.5
# An untracked file that appears during a run is the run's own output, unless it is one of these.
_SOURCE_SUFFIXES = (
    *(".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".rb", ".java", ".kt", ".swift"),
    *(".c", ".cc", ".cpp", ".h", ".cs", ".php", ".sh", ".vue", ".svelte", ".ex", ".toml"),
)


def begin(context: LineContext, journal: Journal, event: Event, verdict: Verdict) -> None:
    """Before a command runs, save the state that `finish` needs and could not find afterwards."""
    commands = parse(event.command)
    watched = [command for command in commands if _gives_evidence(context, command)]
    moves = any(c.directory and _concerns_procedures(context, c) for c in commands)
    if not (watched or verdict.matched or moves):
        return
    contents = {}
    for command in watched:
        store = context.locate(command)[0]
        with suppress(UnreadableError):
            contents[str(store.project.root)] = vars(context.worktree(store).now)
    skipped = [str(p) for concern in verdict.concerns if (p := concern.precondition) and p.error]
    start = {"cwd": event.cwd, "at": event.at, "contents": contents, "skipped": skipped}
    with suppress(OSError):
        context.store.home.create()
        files.write_atomically(_start_path(journal, event), json.dumps(start), flush=False)


def finish(store: Store, journal: Journal, event: Event) -> None:
    start = _take_start(journal, event)
    commands = parse(event.command)
    # By now a host may report the folder that the line ended in.
    context = LineContext(store, start.get("cwd", event.cwd))
    if any(purpose_of(command) == "test" for command in commands):
        event.commit = store.project.commit()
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
    each = outcomes(event.command, event.exit_code, event.output, event.unfinished)
    for at in watched:
        there, folder = context.locate(commands[at])
        if each[at] == "unknown" or there.is_off:
            continue
        with suppress(OSError, files.BusyError, UnreadableError):
            _record_runs(context, there, event, at, each[at], start.get("skipped", []))
        with suppress(OSError, UnreadableError):
            if each[at] == "passed":
                _record_set_up(context, there, commands[at])
            if not _gives_evidence(context, commands[at]):
                continue
            if on := _content_run_on(context.worktree(there), commands, at, start, journal):
                evidence.record(there, commands[at], folder, each[at], on)
            elif purpose_of(commands[at]) == "test" and each[at] == "passed":
                event.outcome = "unknown"


def _forget_holds(journal: Journal) -> None:
    """Let the gate hold this session's calls again, because the error has come back."""
    journal.store.local.delete_session_files(journal.name, "held")


def _preconditions(procedures: list[Procedure]) -> list[Precondition]:
    return [p for one in procedures for p in one.current.preconditions if p.kind == "after"]


def _required(procedures: list[Procedure], command: Command) -> list[Precondition]:
    return [
        p for p in _preconditions(procedures) if any(covers(c, command) for c in parts(p.value))
    ]


def _gives_evidence(context: LineContext, command: Command) -> bool:
    """Whether to record this command. A full test run is recorded even if nothing needs it yet."""
    if purpose_of(command) == "test" and not is_narrowed(command):
        return True
    return any(not p.is_lasting for p in _required(context.procedures(context.store), command))


def _concerns_procedures(context: LineContext, command: Command) -> bool:
    procedures = context.procedures(context.store)
    is_step = any(procedure.step_of(command) for procedure in procedures)
    return is_step or bool(context.guarding(command) or _required(procedures, command))


def _record_set_up(context: LineContext, store: Store, command: Command) -> None:
    for precondition in _required(context.procedures(store), command):
        if precondition.is_lasting and covers(parts(precondition.value)[-1], command):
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
    commands: tuple[Command, ...],
    at: int,
    start: dict[str, Any],
    journal: Journal,
) -> Fingerprint | None:
    """The content that the command ran on, or None if files changed while it ran."""
    stored = start.get("contents", {}).get(str(worktree.root))
    before = Fingerprint(**stored) if stored else None
    edited_before = any(map(edits, commands[:at]))
    if any(edits(later) and not later.piped for later in commands[at + 1 :]):
        return None if edited_before else before
    if before is None:
        return worktree.now
    changed = worktree.changed_since(before)
    if not changed:
        return worktree.now
    if any(past.kind == "edit" and past.at > start["at"] for past in journal.events()[-100:]):
        return None
    command = commands[at]
    rewrites = edits(Command(command.words, "")) or purpose_of(command) not in ("test", "lint")
    untracked = worktree.now.marks.keys() - worktree.now.committed.keys()
    own_output = all(path in untracked and not path.endswith(_SOURCE_SUFFIXES) for path in changed)
    return worktree.now if edited_before or rewrites or own_output else None


def _start_path(journal: Journal, event: Event) -> Path:
    key = derived_id(ascii(event.call or (event.subagent, event.command[:2000])))
    return journal.file("running", key)


def _take_start(journal: Journal, event: Event) -> dict[str, Any]:
    path = _start_path(journal, event)
    with suppress(OSError):
        if start := files.read_table(path):
            path.unlink()
            return start
    return {}

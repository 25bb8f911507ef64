"""Procedures from practice: commands that recur in one order, and preconditions from failures."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from memhooks.base.events import Event
from memhooks.base.model import LEARNED, derived_id
from memhooks.learn.attempts import Attempt, attempts_of, is_reusable
from memhooks.learn.fixes import Fix, fixes
from memhooks.procedures import book, evidence, revise, runs
from memhooks.procedures.model import Precondition, Procedure, Version
from memhooks.shell.kinds import is_preparation
from memhooks.shell.match import has_options, is_named, is_narrowed, named, parts
from memhooks.store.store import Store

MAX_SESSIONS = 100
MAX_DONE = 100
MAX_STEPS = 6
# An order counts once it is seen in two sessions, or three times in one.
MIN_SESSIONS, MIN_ROUNDS = 2, 3
MIN_COUNTEREXAMPLES = 2


class Done(NamedTuple):
    """What is kept of a command, since journals are pruned and imports leave none."""

    label: str
    typed: str
    purpose: str
    outcome: str
    id: str
    at: float
    worktree: str


CommandHistory = dict[str, list[Done]]


def learn(store: Store, events: list[Event]) -> list[str]:
    guarded = book.load(store)
    done = [_done(a) for event in events for a in attempts_of(event) if _is_kept(a, guarded)]
    if not done:
        return []
    with store.local.table("workflows") as table:
        session, saved = events[0].session, table.setdefault("sessions", {})
        saved[session] = done[-MAX_DONE:]
        for old in sorted(saved, key=lambda name: Done(*saved[name][-1]).at)[:-MAX_SESSIONS]:
            del saved[old]
        history = _history(table)
        notices = [*_learn_order(store, history, session)]
        for fix in fixes(events):
            notices += _learn_precondition(store, fix, history, table.setdefault("fixes", {}))
        for procedure in book.load(store):
            is_new = all(procedure.page != known.page for known in guarded)
            _count(store, procedure, history if is_new else {session: done})
    return notices


def report(
    store: Store, name: str, ok: bool, step: int | None, reason: str, scope: str | None = None
) -> str:
    """As `revise.report`, with a revision also held against the runs that sessions have shown."""
    with store.local.table("workflows") as table:
        history = _history(table)

    def counterexamples(version: Version, precondition: Precondition) -> str:
        triggers = version.triggers if precondition.kind == "after" else ()
        found = (_passed_without(trigger, precondition, history) for trigger in triggers)
        return next(filter(None, found), "")

    return revise.report(store, name, ok, step, reason, scope, counterexamples)


def _history(table: dict[str, Any]) -> CommandHistory:
    return {name: [Done(*row) for row in rows] for name, rows in table.get("sessions", {}).items()}


def _is_kept(attempt: Attempt, guarded: list[Procedure]) -> bool:
    command = attempt.command
    if attempt.outcome == "unknown" or not attempt.is_inside or not is_reusable(attempt.label):
        return False
    if attempt.purpose == "workflow" or any(p.is_triggered_by(command) for p in guarded):
        return True
    whole = attempt.purpose != "test" and not is_narrowed(command)
    return whole and attempt.outcome == "passed" and is_preparation(command)


def _done(attempt: Attempt) -> Done:
    event = attempt.event
    id, typed = runs.run_id(event, attempt.position), attempt.typed[:200]
    return Done(
        attempt.label, typed, attempt.purpose, attempt.outcome, id, event.at, event.worktree
    )


def _count(store: Store, procedure: Procedure, history: CommandHistory) -> None:
    """Runs that no hook recorded: imported ones, and those that a procedure was learned from."""
    found = []
    for done in (done for session in history.values() for done in session):
        if command := named(done.typed):
            whole, step = procedure.is_triggered_by(command), procedure.step_of(command)
            if whole or step:
                found.append(runs.Run(done.id, float(done.at), done.outcome, step, whole))
    if found:
        runs.add(store, procedure, found)


def _learn_order(store: Store, history: CommandHistory, session: str) -> Iterator[str]:
    rounds = [(name, steps) for name, done in history.items() for steps in _rounds(done)]
    seen = defaultdict[tuple[str, ...], list[str]](list)
    for name, steps in rounds:
        for end in range(2, len(steps) + 1):
            for start in range(max(0, end - MAX_STEPS), end - 1):
                seen[steps[start:end]].append(name)
    ships = {d.label for done in history.values() for d in done if d.purpose == "workflow"}
    taken: set[str] = set()
    for order in sorted(seen, key=len, reverse=True):
        sessions = seen[order]
        recurs = len(set(sessions)) >= MIN_SESSIONS or len(sessions) >= MIN_ROUNDS
        shipping = [label for label in order if label in ships]
        if not recurs or order[-1] not in ships or shipping == ["git push"] or taken & {*shipping}:
            continue
        if sum(_reverses(order, steps) for _, steps in rounds) * 2 >= len(sessions):
            continue
        taken.update(shipping)
        trigger = _trigger(order, shipping)
        if session in sessions and _save_order(store, trigger, order, history):
            yield f"learned a procedure: {', then '.join(f'`{step}`' for step in order)}"


def _trigger(order: tuple[str, ...], shipping: list[str]) -> str:
    """`git push` is one only after a script: most pushes are no part of a release."""
    particular = [label for label in shipping if label != "git push"]
    follows_script = particular == [order[0]] and "/" in order[0]
    return order[-1] if follows_script else particular[-1]


def _rounds(done: list[Done]) -> Iterator[tuple[str, ...]]:
    """The passing commands, cut wherever one of them comes round again."""
    steps: list[str] = []
    for one in done:
        if one.outcome != "passed" or one.purpose not in ("workflow", "build"):
            continue
        if one.label in steps[:-1]:
            yield tuple(steps)
            steps = []
        if one.label not in steps:
            steps.append(one.label)
    yield tuple(steps)


def _reverses(order: tuple[str, ...], steps: tuple[str, ...]) -> bool:
    shared = [step for step in steps if step in order]
    return shared != [step for step in order if step in shared]


def _save_order(
    store: Store, trigger: str, order: tuple[str, ...], history: CommandHistory
) -> bool:
    """Steps that a person wrote, edited or removed are left as they are."""
    old = book.for_trigger(store, trigger)
    if any(version.author != LEARNED for version in old.versions):
        return False
    if len(order) <= len(old.current.steps):
        return False

    def change(version: Version) -> Version:
        return replace(version, triggers=version.triggers or (trigger,), steps=order)

    why = "These commands recurred in this order."
    _count(store, book.revise(store, old.name, old.scope, change, LEARNED, why), history)
    return True


def _learn_precondition(
    store: Store, fix: Fix, history: CommandHistory, seen: dict[str, Any]
) -> Iterator[str]:
    failed, error = fix.failure.attempt, fix.failure.error
    trigger = failed.label
    guarding = [p for p in book.load(store) if p.is_triggered_by(failed.command)]
    if (
        not fix.sure
        or fix.kind not in ("after", "with")
        or not (guarding or failed.purpose == "workflow")
    ):
        return
    own = next((p for p in guarding if p.scope == "project"), None)
    procedure = own or book.for_trigger(store, trigger)
    sightings = seen.setdefault(derived_id(f"{trigger} {fix.value}"), [])
    if (id := runs.run_id(failed.event, failed.position)) in sightings:
        return
    sightings.append(id)
    precondition = Precondition(
        fix.kind, fix.value, error, failed.event.data.get("error", ""), len(sightings) < 2
    )
    if book.was_dropped(procedure, precondition.key):
        return
    _mark_worktrees(store, fix, history)
    why = f"`{trigger}` failed in {failed.event.source}: {error.rstrip('.')}. "
    why += revise.assumption(precondition)
    version = procedure.current.joined(Version((trigger,)))
    if all(known.key != precondition.key for known in version.preconditions):
        objection = revise.contradiction(store, version, precondition)
        if objection := objection or _passed_without(trigger, precondition, history):
            if revise.propose_revision(store, procedure, trigger, precondition, why, objection):
                yield f"a change to the procedure for `{trigger}` waits in `memhooks review`"
            return
    revised = revise.add_precondition(store, procedure, trigger, precondition, why, LEARNED)
    if revised.version > procedure.version:
        yield f"learned for `{trigger}`: {precondition}"


def _mark_worktrees(store: Store, fix: Fix, history: CommandHistory) -> None:
    """It ran in these before any hook knew to watch for it."""
    if fix.kind != "after":
        return
    ran = (d for done in history.values() for d in done if d.typed == fix.value)
    places = {d.worktree for d in ran if d.outcome == "passed"} | {fix.worked.event.worktree}
    for worktree in places:
        evidence.mark_set_up(store, fix.value, worktree)


def _passed_without(trigger: str, precondition: Precondition, history: CommandHistory) -> str:
    """The successful runs that the precondition would have held up, if there are enough."""
    needed = parts(precondition.value)[-1].text if precondition.kind == "after" else ""
    prepared: set[str] = set()
    without = 0
    for done in sorted((d for session in history.values() for d in session), key=lambda d: d.at):
        if (command := named(done.typed)) is None or done.outcome != "passed":
            continue
        if needed and is_named(needed, command):
            prepared.add(done.worktree)
        elif done.label == trigger:
            met = done.worktree in prepared if needed else has_options(command, precondition.value)
            without += not met
    return (
        f"`{trigger}` passed {without} times without it" if without >= MIN_COUNTEREXAMPLES else ""
    )

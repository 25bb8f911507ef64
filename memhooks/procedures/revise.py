"""Revising procedures: a failure adds a precondition, and one that proves needless is dropped."""

import re
import time
from collections.abc import Callable
from dataclasses import asdict, replace

from memhooks.base.errors import MemhooksError
from memhooks.base.model import LEARNED, USER, new_id
from memhooks.base.text import counted
from memhooks.language.prose import code_spans
from memhooks.procedures import book, evidence, runs
from memhooks.procedures.model import Precondition, Procedure, Version, step_command
from memhooks.shell.kinds import is_preparation, purpose
from memhooks.shell.match import is_named, named
from memhooks.store.intake import clean_text
from memhooks.store.notices import tell_user
from memhooks.store.proposals import Proposal, propose
from memhooks.store.store import Store

NEEDLESS_RUNS = 3

_NAMES_A_COMMAND = (
    r"(?i)\b(?:(?:forgot|need(?:s|ed)?|ha(?:ve|s|d)) to run|(?:must|should|did ?n[o']t) run"
    r"|without running|^run|needs?|needed|requires?|forgot)\s+(.+?)(?: first| before\b|[,;]|\.?$)"
)


def report(
    store: Store,
    name: str,
    ok: bool,
    step: int | None = None,
    reason: str = "",
    scope: str | None = None,
    counterexamples: Callable[[Version, Precondition], str] = lambda *_: "",
) -> str:
    """Record a run that no hook saw. A failure with a reason revises the procedure.

    `counterexamples` says which past runs speak against the revision, if any do.
    """
    procedure = book.find(store, name, scope)
    version, reason = procedure.current, clean_text(reason)[:300]
    if step is not None and not 1 <= step <= len(version.steps):
        has = counted(len(version.steps), "step")
        raise MemhooksError(f"{procedure.name} has {has}, so no step {step}")
    run = runs.Run(new_id(), time.time(), "passed", version=version.id, reported=True)
    passed = version.steps if ok else version.steps[: (step or 1) - 1]
    steps = [replace(run, id=new_id(), step=text, whole=False) for text in passed]
    if not ok:
        at_step = version.steps[step - 1] if step else ""
        run = replace(run, outcome="failed", step=at_step, reason=reason)
    runs.add(store, procedure, [*steps, run])
    recorded = f"Recorded that {procedure.name} {run.outcome}."
    if ok or not reason:
        return recorded
    precondition = _derived(reason, version)
    evidence.unmark_set_up(store, precondition.value)
    where = f"Step {step} ({run.step})" if step else "It"
    why = f"{where} failed: {reason.rstrip('.')}. {assumption(precondition)}"
    objection = contradiction(store, version, precondition)
    if objection := objection or counterexamples(version, precondition):
        propose_revision(store, procedure, version.triggers[0], precondition, why, objection)
        return f"{recorded} The revision waits in `memhooks review`: {objection}."
    revised = add_precondition(store, procedure, "", precondition, why, USER)
    return f"{recorded} Version {revised.version} says: {precondition}."


def assumption(precondition: Precondition) -> str:
    """A sentence that states the assumption which the failure disproved."""
    if precondition.kind == "check":
        return "It was assumed that this needed no check."
    return f"It was assumed to work without `{precondition.value}`."


def add_precondition(
    store: Store,
    procedure: Procedure,
    trigger: str,
    precondition: Precondition,
    why: str,
    author: str,
) -> Procedure:
    """Add a precondition. Adding a firm one confirms a tentative one that is already there."""

    def change(old: Version) -> Version:
        old = old if precondition.tentative else book.confirmed(old, [precondition])
        return old.joined(Version(() if old.triggers else (trigger,), (), (precondition,)))

    return book.revise(store, procedure.name, procedure.scope, change, author, why)


def contradiction(store: Store, version: Version, precondition: Precondition) -> str:
    """Say which procedure conflicts with the new precondition, or nothing if none does."""
    guarded = [command for command in map(named, version.triggers) if command]
    others = book.load(store)
    if precondition.kind == "with":
        name = precondition.value.partition("=")[0]
        for other in others:
            for rival in other.current.preconditions:
                clash = rival.kind == "with" and rival.value.partition("=")[0] == name
                if (
                    clash
                    and rival.key != precondition.key
                    and any(map(other.is_triggered_by, guarded))
                ):
                    return f"{other.name} says to {rival}"
    todo, seen = [precondition.value] if precondition.kind == "after" else [], set()
    while todo:  # does anything that must come before it lead back to the guarded command?
        if (text := todo.pop()) in seen or (later := named(text)) is None:
            continue
        seen.add(text)
        for other in others:
            steps, step = other.current.steps, other.step_of(later)
            before = [step_command(text) for text in steps[: steps.index(step) if step else 0]]
            if other.is_triggered_by(later):
                before += [p.value for p in other.current.preconditions if p.kind == "after"]
            for first in before:
                if any(is_named(first, command) for command in guarded):
                    return f"{other.name} has `{first}` before `{text}`"
            todo += before
    return ""


def propose_revision(
    store: Store,
    procedure: Procedure,
    trigger: str,
    precondition: Precondition,
    why: str,
    objection: str,
) -> bool:
    """Send a revision to review. Returns False if it was proposed before."""
    data = {"name": procedure.name, "scope": procedure.scope, "trigger": trigger, "why": why}
    text = f"For `{trigger}`, {precondition}"
    data_with_rule = {**data, "precondition": asdict(precondition)}
    return bool(
        propose(store, Proposal("revision", text, f"{why} But {objection}.", data_with_rule))
    )


def accept(store: Store, proposal: Proposal, text: str) -> str:
    """Put a proposed revision in force. An edit may name another command in backticks."""
    data = proposal.data
    precondition = replace(Precondition(**data["precondition"]), tentative=False)
    if text != proposal.text:
        quoted = [code for code in code_spans(text) if code != data["trigger"]]
        kind = precondition.kind if quoted else "check"
        precondition = replace(precondition, kind=kind, value=quoted[-1] if quoted else text)
    procedure = Procedure(data["name"], data["scope"], "")
    revised = add_precondition(store, procedure, data["trigger"], precondition, data["why"], USER)
    return f"{revised.name} version {revised.version} says: {precondition}"


def confirm(store: Store, name: str, scope: str | None = None) -> Procedure:
    """Confirm the tentative preconditions, so that the gate may ask the user about them."""
    found = book.find(store, name, scope)
    if not any(precondition.tentative for precondition in found.current.preconditions):
        raise MemhooksError(f"{found.name} has no tentative precondition")
    return book.revise(
        store,
        found.name,
        found.scope,
        lambda old: book.confirmed(old, old.preconditions),
        why="Accepted what was learned.",
    )


def retire_needless(store: Store, procedure: Procedure) -> None:
    """Drop each learned precondition that the command keeps passing without."""
    record = [
        r for r in runs.read(store, procedure, runs.RECENT) if r.version == procedure.current.id
    ]
    for precondition in procedure.current.preconditions:
        tried = [run.outcome for run in record if str(precondition) in run.skipped.split("\n")]
        firm = (
            v
            for v in procedure.versions
            if replace(precondition, tentative=False) in v.preconditions
        )
        accepted = next((version.author != LEARNED for version in firm), False)
        if not accepted and tried[-NEEDLESS_RUNS:] == ["passed"] * NEEDLESS_RUNS:
            _retire(store, procedure, precondition)


def _retire(store: Store, procedure: Procedure, precondition: Precondition) -> None:
    why = f"It passed {NEEDLESS_RUNS} times running without `{precondition.value}`."
    name, key = procedure.name, precondition.key
    book.revise(store, name, procedure.scope, lambda old: book.without(old, key), LEARNED, why)
    tell_user(store, f"procedure {name} no longer says to {precondition}. {why}")


def _derived(reason: str, version: Version) -> Precondition:
    """Make a precondition of the command that a reason names, or else a check of the reason."""
    for said in re.findall(_NAMES_A_COMMAND, reason.replace("`", "")):
        command = named(said := said.strip("'\""))
        if command is None or any(is_named(trigger, command) for trigger in version.triggers):
            continue
        known = is_preparation(command) or purpose(said) not in ("other", "look")
        if f"`{said}`" in reason or (known and not re.match(r"(?i)(a|an|the|to) ", said)):
            return Precondition("after", said, reason)
    return Precondition("check", reason, reason)

"""The record of a procedure's runs: one line each, only ever appended to.

Runs are kept with the project, whoever owns the procedure: a team's page is in the repository,
and how a user's procedure fared in one project says nothing about another.
"""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from memhooks.base import files
from memhooks.base.events import Event
from memhooks.base.model import derived_id, iso
from memhooks.procedures.model import Procedure
from memhooks.store.bullet import comment, escape, split, unpack
from memhooks.store.intake import clean_text
from memhooks.store.store import Store

RECENT = 200


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    at: float
    outcome: str
    step: str = ""
    whole: bool = True  # of the guarded command, and not of a step alone
    version: str = ""
    reason: str = ""
    error: str = ""  # the signature of what went wrong
    reported: bool = False
    skipped: str = ""  # the learned preconditions that were unmet, a line each
    count: int = 1


_BLANK = Run("", 0.0, "")
_TYPES = {field.name: field.type for field in fields(Run)}


def run_id(event: Event, position: int) -> str:
    """An id that is the same whether a hook or a transcript reported the command."""
    return derived_id(f"{event.session} {event.call or event.at} {position}")


def add(store: Store, procedure: Procedure, runs: Iterable[Run], wait: float = 10.0) -> None:
    path = _path(store, procedure)
    with store.scope().lock("procedures", timeout=wait):
        known = path.read_bytes() if path.exists() else b""
        lines = [_line(run) for run in runs if f'"id":"{run.id}"'.encode() not in known]
        if lines:
            title = [] if known else [f"# Runs of {escape(procedure.name)}", ""]
            files.append_line(path, "\n".join(title + lines))


def add_past(
    store: Store, procedure: Procedure, passed: int, failed: int, source: str, step: str = ""
) -> None:
    """Add counts imported from another tool. They have no date, so none is the last run."""
    past = [
        Run(derived_id(f"{source} {step} {outcome}"), 0.0, outcome, step, not step, count=count)
        for outcome, count in (("failed", failed), ("passed", passed))
        if count > 0
    ]
    add(store, procedure, past)


def read(store: Store, procedure: Procedure, latest: int | None = None) -> list[Run]:
    """The runs, oldest first. Damaged lines are skipped."""
    try:
        lines = _path(store, procedure).read_text("utf-8", "replace").split("\n")
    except OSError:  # the preconditions hold without a record
        return []
    runs, now, newest = {}, time.time(), 0.0
    for line in lines[-latest:] if latest else lines:
        marks = unpack(split(line)[1])
        valid = {k: v for k, v in marks.items() if type(v) is _TYPES.get(k)}
        run = replace(_BLANK, **valid)
        if run.id and run.outcome:
            # One dated in the future, by a clock since set back, goes by its place in the file.
            newest = max(newest, run.at) if run.at <= now else newest
            runs[run.id] = (min(run.at, newest), run)
    return [run for _, run in sorted(runs.values(), key=lambda placed: placed[0])]


def tally(runs: Iterable[Run]) -> dict[str, int]:
    counts = Counter[str]()
    for run in runs:
        counts[run.outcome] += run.count
    return {"passed": counts["passed"], "failed": counts["failed"]}


def last(runs: Sequence[Run]) -> Run | None:
    return next((run for run in reversed(runs) if run.whole and run.at), None)


def _path(store: Store, procedure: Procedure) -> Path:
    name = procedure.page.removeprefix("procedures/")
    return store.scope().path(f"procedures/runs/{procedure.scope}-{name}")


def _line(run: Run) -> str:
    values = {name: getattr(run, name) for name in _TYPES}
    marks = {name: value for name, value in values.items() if value != getattr(_BLANK, name)}
    if run.reason:
        marks["reason"] = clean_text(run.reason)[:300]
    when = iso(run.at) if run.at else f"Earlier, {run.count} times,"
    words = ": ".join(filter(None, [f"{when} {run.outcome}", run.step, marks.get("reason")]))
    return f"- {escape(words)} {comment(marks)}"

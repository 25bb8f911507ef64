"""A procedure with its counts, as JSON and as text."""

from typing import Any

from memhooks.base.model import iso
from memhooks.procedures import accepted, runs
from memhooks.procedures.model import Precondition, Procedure
from memhooks.store.store import Store


def record(store: Store, procedure: Procedure) -> dict[str, Any]:
    current, past = procedure.current, runs.read(store, procedure)
    last = runs.last(past)
    return {
        "name": procedure.name,
        "scope": procedure.scope,
        "version": procedure.version,
        "triggers": list(current.triggers),
        "preconditions": [_precondition(precondition) for precondition in current.preconditions],
        "steps": [
            {"text": step, **runs.tally(run for run in past if run.step == step)}
            for step in current.steps
        ],
        **runs.tally(run for run in past if run.whole),
        "last_run": last and {"at": iso(last.at), "outcome": last.outcome, "reason": last.reason},
        "versions": [
            {"version": number, "id": v.id, "at": v.at, "author": v.author, "why": v.why}
            for number, v in enumerate(procedure.versions, 1)
        ],
        "path": str(store.scope(procedure.scope).path(procedure.page)),
    }


def text(store: Store, procedure: Procedure, history: bool = False) -> str:
    shown = record(store, procedure)
    lines = [f"{procedure.name} ({procedure.scope}, version {procedure.version}{_counts(shown)})"]
    lines += [f"  on `{trigger}`" for trigger in shown["triggers"]] or ["  removed"]
    for rule in shown["preconditions"]:
        lines.append(f"  {rule['text']}{' (learned once)' * rule['tentative']}")
    if not history:
        return "\n".join(lines)
    for number, step in enumerate(shown["steps"], 1):
        counts = _counts(step).removeprefix(", ")
        lines.append(f"  {number}. {step['text']}{counts and f' ({counts})'}")
    for required, forms in accepted.of_procedure(store, procedure).items():
        lines += [f"  `{form}` counts for `{required}`, as you said" for form in forms]
    if last := shown["last_run"]:
        lines.append(f"Last run: {last['at'][:10]} {last['outcome']} {last['reason']}".rstrip())
    lines.append("Versions:")
    for version in shown["versions"]:
        words = (
            f"{version['version']}.",
            version["at"][:10],
            f"({version['author']})",
            version["why"],
        )
        lines.append("  " + " ".join(filter(None, words)))
    return "\n".join([*lines, f"Page: {shown['path']}"])


def _precondition(precondition: Precondition) -> dict[str, Any]:
    return {
        "kind": precondition.kind,
        "value": precondition.value,
        "text": str(precondition),
        "why": precondition.why,
        "tentative": precondition.tentative,
    }


def _counts(shown: dict[str, Any]) -> str:
    ran = shown["passed"] or shown["failed"]
    return f", {shown['passed']} passed, {shown['failed']} failed" if ran else ""

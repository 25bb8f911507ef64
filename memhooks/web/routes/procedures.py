"""Procedures, with their versions and their record."""

from fastapi import APIRouter
from pydantic import Field

from memhooks.procedures import book, runs, view
from memhooks.procedures.model import Procedure, stated
from memhooks.store.store import Store
from memhooks.web.routes.common import Body, Record, TheStore

RUNS_SHOWN = 40

router = APIRouter(tags=["procedures"])


class NewProcedure(Body):
    name: str
    triggers: list[str] = Field([], description="The commands that it guards")
    steps: list[str] = Field([], description="In order")
    after: list[str] = Field([], description="Commands that must have passed first")
    checks: list[str] = Field([], description="Preconditions in plain words")


class Restoration(Body):
    name: str
    scope: str | None = None
    version: int | None = Field(None, description="Default: the one before this")


@router.get("/procedures")
def list_procedures(store: TheStore) -> list[Record]:
    """Those in force first, then the removed ones, which have no triggers."""
    pages = sorted(book.pages(store), key=lambda procedure: not procedure.current.triggers)
    return [_shown(store, procedure) for procedure in pages if procedure.versions]


@router.post("/procedures", status_code=201)
def save_procedure(store: TheStore, body: NewProcedure) -> Record:
    """Make a procedure, or add to the one of that name as a new version."""
    preconditions = stated(after=body.after, checks=body.checks)
    return _shown(store, book.save(store, body.name, body.triggers, body.steps, preconditions))


@router.post("/procedures/restore")
def restore_procedure(store: TheStore, body: Restoration) -> Record:
    """Put an earlier version in force again."""
    return _shown(store, book.restore(store, body.name, body.version, body.scope))


@router.delete("/procedures")
def remove_procedure(store: TheStore, name: str, scope: str | None = None) -> Record:
    """Its versions stay, and can be restored."""
    return _shown(store, book.remove(store, name, scope))


def _shown(store: Store, procedure: Procedure) -> Record:
    record = view.record(store, procedure)
    del record["path"]
    for shown, version in zip(record["versions"], procedure.versions, strict=True):
        shown["triggers"], shown["steps"] = version.triggers, version.steps
        shown["preconditions"] = [str(rule) for rule in version.preconditions]
    dated = [run for run in runs.read(store, procedure, runs.RECENT) if run.whole and run.at]
    record["runs"] = [
        {"at": run.at, "outcome": run.outcome, "reason": run.reason} for run in dated[-RUNS_SHOWN:]
    ]
    return record

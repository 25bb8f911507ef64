"""Choosing the model, and distilling in a process of its own, since a call may take minutes."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from memhooks.base import files, llm_usage
from memhooks.base.home import Home
from memhooks.base.llm import Endpoint, Model
from memhooks.base.project import Project, find_project
from memhooks.hooks import health
from memhooks.hooks.background import end_if_stuck, spawn
from memhooks.learn.distill.calls import Models, distill, jobs
from memhooks.store.store import Store
from memhooks.sync.history import commit_all

SPARE_SECONDS = 300  # beyond the time allowed for a call


def models(store: Store) -> Models:
    return partial(_model_for, store)


def lock_name(store: Store) -> str:
    return f"distill-{store.project.id}"


def start_if_due(store: Store) -> None:
    config = store.config
    if (
        config.distiller == "none"
        or llm_usage.spent_today(store.home).calls >= config.llm_daily_calls
    ):
        return
    if any(jobs(store, models(store), in_background=True)):
        spawn(__name__, str(store.home.path), store.project.id, str(store.project.root))


def distill_in_background(store: Store) -> None:
    def allow_one_call(*_: int) -> None:
        end_if_stuck(store.config.llm_seconds + SPARE_SECONDS)

    with suppress(files.BusyError), store.home.lock(lock_name(store), timeout=0):
        distill(store, models(store), in_background=True, before_call=allow_one_call)
        commit_all(store)


def _model_for(store: Store, agent: str) -> Model | None:
    if store.is_off or not store.home.run.is_dir():
        return None
    return Endpoint.of(store.config) if store.config.distiller == "endpoint" else None


def _main(home: Home, project_id: str, folder: str) -> None:
    if (project := find_project(home, folder)).id != project_id:
        project = Project(project_id, Path(folder))
    try:
        distill_in_background(Store(home, project, semantic=False))
    except Exception as error:
        health.log_failure(home, "distilling", error)


if __name__ == "__main__":
    end_if_stuck(SPARE_SECONDS)
    _main(Home.locate(sys.argv[1]), *sys.argv[2:])

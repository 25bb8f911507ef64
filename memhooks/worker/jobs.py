"""The slow work that follows a Stop. One process does it for every project that is due."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memhooks.base import files
from memhooks.base.home import Home, check_format
from memhooks.base.project import Project, find_project
from memhooks.hooks import health
from memhooks.hooks.background import due_marks, end_if_stuck
from memhooks.learn import everywhere
from memhooks.learn.pipeline import catch_up
from memhooks.recall.past.commits import read_history
from memhooks.resume.branches import follow_branches
from memhooks.store import conversations
from memhooks.store.changes import changing
from memhooks.store.notices import tell_user
from memhooks.store.store import Store
from memhooks.sync.history import commit_all
from memhooks.sync.remote import auto_sync
from memhooks.upkeep.dream import dream_if_due
from memhooks.warm.control import announce_changes
from memhooks.worker import distilling, host_memory
from memhooks.worker.transcripts import complete_journals

MAX_SECONDS = 3600


def sweep_drafts(store: Store) -> None:
    files.sweep(store.home.path, deep=False)
    for folder in (*(scope.folder for scope in store.scopes), store.local.folder, store.home.run):
        files.sweep(folder)


def offer_for_all_projects(store: Store) -> None:
    with changing("learning", automatic=True):
        for proposal in everywhere.offer(store):
            tell_user(store, everywhere.notice(proposal))


def tend_conversations(store: Store) -> None:
    conversations.share(store)
    conversations.follow(store, store.index())


JOBS: dict[str, Callable[[Store], object]] = {
    "transcript": complete_journals,
    "learning": catch_up,
    "habits across projects": offer_for_all_projects,
    "host memory": host_memory.follow,
    "conversations": tend_conversations,
    "cards": follow_branches,
    "dream": dream_if_due,
    "history": commit_all,
    "sync": auto_sync,
    "index": Store.index,
    "commits": read_history,  # late, since a long history takes a minute the first time
    "sweep": sweep_drafts,
    "distilling": distilling.start_if_due,
    "warm process": announce_changes,
}


def run_due(home: Home) -> None:
    # Looking again after letting go of the lock leaves no moment at which work could be missed.
    with suppress(files.BusyError):
        while due_marks(home):
            with home.lock("worker", timeout=0):
                for mark in due_marks(home):
                    folder = os.fsdecode(mark.read_bytes())
                    files.remove(mark)
                    _run_for(home, mark.name, folder)


def _run_for(home: Home, project_id: str, folder: str) -> None:
    check_format(home.memory)
    if (project := find_project(home, folder)).id != project_id:
        project = Project(project_id, Path(folder))  # it is gone, and what lay round it is another
    store = Store(home, project, semantic=False)  # the model stays in the warm process alone
    for name, job in JOBS.items():
        if not home.run.is_dir() or store.is_off:
            return
        try:
            job(store)
        except Exception as error:
            health.log_failure(home, name, error)


if __name__ == "__main__":
    end_if_stuck(MAX_SECONDS)
    run_due(Home.locate(sys.argv[1]))

"""The slow work that follows a Stop. One process does it for every project that is due."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from memhooks import files
from memhooks.backfill import add_refusals
from memhooks.home import Home
from memhooks.hooks import health
from memhooks.hooks.background import due_marks
from memhooks.learn.pipeline import catch_up
from memhooks.store.store import Store
from memhooks.sync.history import commit_all
from memhooks.sync.remote import auto_sync
from memhooks.upkeep.dream import dream_if_due

CHORES: dict[str, Callable[[Store], object]] = {
    "transcript": add_refusals,
    "learning": catch_up,
    "dream": dream_if_due,
    "history": commit_all,
    "sync": auto_sync,
    "index": lambda store: store.index,
}


def run_due(home: Home) -> None:
    # Looking again after letting go of the lock leaves no moment at which work could be missed.
    with suppress(files.BusyError):
        while due_marks(home):
            with home.lock("chores", timeout=0):
                for mark in due_marks(home):
                    folder = os.fsdecode(mark.read_bytes())
                    mark.unlink()
                    _run_for(home, mark.name, folder)


def _run_for(home: Home, project_id: str, folder: str) -> None:
    # The worktree may be gone by now. The model stays in the warm process alone.
    project = replace(Store.open(home, folder).project, id=project_id)
    store = Store(home, project, semantic=False)
    for name, chore in CHORES.items():
        if not home.run.is_dir() or store.is_off:
            return
        try:
            chore(store)
        except Exception as error:
            health.log_failure(home, name, error)


if __name__ == "__main__":
    run_due(Home.locate(sys.argv[1]))

"""The slow work that follows a Stop. One process does it for every project that is due."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module

from memhooks import files
from memhooks.home import Home
from memhooks.hooks import health
from memhooks.hooks.background import due_folder
from memhooks.store.store import Store

CHORES = {
    "learning": ("memhooks.learn.pipeline", "catch_up"),
    "dream": ("memhooks.upkeep.dream", "dream_if_due"),
    "history": ("memhooks.sync.history", "commit_all"),
    "sync": ("memhooks.sync.remote", "auto_sync"),
}


def run_due(home: Home) -> None:
    # Looking again after letting go of the lock leaves no moment at which work could be missed.
    with suppress(files.BusyError):
        while any(due_folder(home).glob("[!.]*")):
            with home.lock("chores", timeout=0):
                for mark in due_folder(home).glob("[!.]*"):
                    folder = os.fsdecode(mark.read_bytes())
                    mark.unlink()
                    _run_for(home, mark.name, folder)


def _run_for(home: Home, project_id: str, folder: str) -> None:
    store = Store.open(home, folder)
    # The worktree may be gone by now. The model stays in the warm process alone.
    store = Store(home, replace(store.project, id=project_id), semantic=False)
    for name, (module, function) in CHORES.items():
        if not home.run.is_dir() or store.is_off:
            return
        try:
            chore: Callable[[Store], object] = getattr(import_module(module), function)
            chore(store)
        except Exception as error:
            health.log_failure(home, name, error)
    store.index  # noqa: B018 - reading it brings it up to date


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    run_due(Home.locate(sys.argv[1]))

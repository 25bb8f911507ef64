"""Which sessions are in the middle of a turn, so that a killed one still reaches its card."""

import os
from contextlib import suppress
from pathlib import Path

from memhooks import files
from memhooks.store.journal import Journal
from memhooks.store.store import Store


def open_turn(journal: Journal) -> None:
    mark = _folder(journal.store) / journal.path.stem
    with suppress(OSError):
        if not mark.exists():
            files.append_line(mark, "")


def close_turn(journal: Journal) -> None:
    with suppress(OSError):
        (_folder(journal.store) / journal.path.stem).unlink()


def open_turns(store: Store) -> list[Path]:
    """The journals with a turn open, the one written longest ago first."""
    opened = []
    for mark in _folder(store).glob("*"):
        path = Journal(store, mark.name).path
        with suppress(OSError):
            opened.append((os.path.getmtime(path), path))
    return [path for _, path in sorted(opened)]


def take_open_turns(store: Store) -> list[Path]:
    """As `open_turns`, but each is handed out once."""
    paths = open_turns(store)
    for mark in _folder(store).glob("*"):
        mark.unlink(missing_ok=True)
    return paths


def _folder(store: Store) -> Path:
    return store.journal_folder / "open-turns"

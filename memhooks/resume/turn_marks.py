"""Which sessions are in the middle of a turn, so that a killed one still reaches its card."""

import os
from contextlib import suppress
from pathlib import Path

from memhooks import files
from memhooks.store.journal import Journal


def open_turn(journal: Journal) -> None:
    mark = _folder(journal) / journal.path.stem
    with suppress(OSError):
        if not mark.exists():
            files.append_line(mark, "")


def close_turn(journal: Journal) -> None:
    (_folder(journal) / journal.path.stem).unlink(missing_ok=True)


def take_open_turns(journal: Journal) -> list[Path]:
    """The journals with a turn open, oldest first. Each is handed out once."""
    opened = []
    for mark in _folder(journal).glob("*"):
        with suppress(OSError):
            opened.append((os.path.getmtime(mark), journal.path.with_stem(mark.name)))
            mark.unlink()
    return [path for _, path in sorted(opened)]


def _folder(journal: Journal) -> Path:
    return journal.store.journal_folder / "open-turns"

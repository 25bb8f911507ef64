"""Telling whether anything has changed, for a view that stays open."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memhooks.base import files
from memhooks.base.config import config_path
from memhooks.base.model import exact_hash
from memhooks.core.actor import Actor
from memhooks.store import folders
from memhooks.store.changes import noting_writes as noting_writes
from memhooks.store.store import SCOPES


def memory_stamp(actor: Actor) -> str:
    """Changes with any scope's files, the settings, trust, and the log of failures."""
    store, home = actor.store, actor.store.home
    others = [config_path(home), home.trust_file(store.project.id), home.run_file("failures.log")]
    return _stamp(
        [*others, *(path for name in SCOPES for path in _below(store.scope(name).folder))]
    )


def sessions_stamp(actor: Actor) -> str:
    """Changes with what hooks record, and with the branch that is checked out."""
    git_dir = actor.store.project.git_dir
    return _stamp([*([git_dir / "HEAD"] if git_dir else []), *_below(actor.store.local.folder)])


def _below(folder: Path) -> list[str]:
    return [
        entry.path for _, entry in folders.walk(folder, folders.is_visible) if files.is_file(entry)
    ]


def _stamp(paths: Iterable[Path | str]) -> str:
    stamps = []
    for path in paths:
        with suppress(OSError):
            stamps.append(files.stamp(path))
    return exact_hash(" ".join(stamps).encode())

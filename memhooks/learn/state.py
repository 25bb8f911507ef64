"""What learning keeps from one run to the next. It is local, and losing it loses no memory."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memhooks import files
from memhooks.errors import MemhooksError
from memhooks.store.store import Store


@contextmanager
def state(store: Store, name: str) -> Iterator[dict[str, Any]]:
    """A table that is saved if the block changes it. One process at a time learns for a project."""
    path = store.journal_folder / f"{name}.json"
    with store.home.lock(f"learn-{store.project.id}"):
        try:
            table = dict(json.loads(saved := files.read_text(path) or "{}"))
        except (ValueError, TypeError, OSError, MemhooksError):
            table, saved = {}, ""
        try:
            yield table
        finally:
            if (changed := json.dumps(table, separators=(",", ":"))) != saved:
                files.write_atomically(path, changed, flush=False)

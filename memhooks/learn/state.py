"""What learning keeps from one run to the next. It is local, and losing it loses no memory."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memhooks.base import files
from memhooks.store.store import Store


@contextmanager
def state(store: Store, name: str) -> Iterator[dict[str, Any]]:
    """A table that is saved if the block changes it. One process at a time learns for a project."""
    path = store.journal_folder / f"{name}.json"
    with store.home.lock(f"learn-{store.project.id}"):
        table = files.read_table(path)
        saved = json.dumps(table)
        try:
            yield table
        finally:
            if (changed := json.dumps(table)) != saved:
                files.write_atomically(path, changed, flush=False)

"""Forgetting: a memory leaves every live file, and a hashed tombstone keeps it from returning."""

import json
import re
from pathlib import Path

from memhooks import files
from memhooks.model import Note, text_hash
from memhooks.store.bullet import escape
from memhooks.store.index import open_index
from memhooks.store.scope import LOCKS
from memhooks.store.store import Store

FORGOTTEN = "[forgotten]"
# A shorter text would be found inside much that has nothing to do with it.
MIN_QUOTED = 12


def forget(store: Store, id: str) -> Note:
    """Remove the memory, its twins, and its words wherever a session or card quotes them."""
    note = store.get(id)
    twins = store.index.notes(
        "id = ? OR (text = ? AND scope = ?)", [note.id, note.text, note.scope]
    )
    for scope in {twin.scope for twin in twins}:
        store.scope(scope).bury([text_hash(note.text), *(twin.id for twin in twins)])
    store.update_many((twin, None) for twin in twins)
    if len(quoted := note.text.rstrip(".")) >= MIN_QUOTED:
        _blot_out_quotes(store, quoted)
    index = store.index
    index.scrub()
    # Other projects' indexes hold the user's pages too; they are rebuilt when next needed.
    if any(twin.scope == "user" for twin in twins):
        for path in set(store.home.cache.glob("*.sqlite")) - {index.path}:
            open_index(path).delete()
    return note


def _blot_out_quotes(store: Store, text: str) -> None:
    scope = store.scope()
    with scope.lock(*LOCKS):
        for path in scope.path("review").glob("*.json"):
            if _as_json(text).encode() in path.read_bytes():
                path.unlink()
        for folder in ("sessions", "cards", "documents"):
            for path in scope.path(folder).rglob("*.md"):
                _replace(path, text, escape(text), _as_json(text))
    for path in store.home.journal.rglob("*"):
        if path.is_file():
            _replace(path, text if path.suffix == ".txt" else _as_json(text))


def _as_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _replace(path: Path, *spellings: str) -> None:

    content = path.read_bytes()
    pattern = b"|".join(re.escape(spelling.encode()) for spelling in spellings)
    blotted = re.sub(pattern, FORGOTTEN.encode(), content, flags=re.IGNORECASE)
    if blotted != content:
        files.write_atomically(path, blotted)

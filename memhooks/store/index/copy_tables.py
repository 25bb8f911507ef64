"""Applying `store.copies` to the index, for just the pages that a change may concern."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.store import copies
from memhooks.store.copies import Place
from memhooks.store.index.tables import update_page
from memhooks.store.scope import TOMBSTONES, Scope

_CHANGED_IDS = "SELECT id FROM uncompared CROSS JOIN notes USING(scope, page)"
_SHARED_IDS = f"SELECT id FROM notes WHERE id IN ({_CHANGED_IDS}) GROUP BY id HAVING count(*) > 1"


class CopyReader(Protocol):
    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]: ...


def stale_pages(index: CopyReader) -> list[Place]:
    """Those that are a copy of another page, or that have lines which are hidden."""
    return index.query("SELECT scope, page FROM copies WHERE is_copy OR hidden")


def with_hidden_lines(index: CopyReader) -> list[Place]:
    return index.query("SELECT scope, page FROM copies WHERE hidden")


def with_new_ids(index: CopyReader) -> dict[Place, list[str]]:
    """The ids that copied bullets go by, and that their pages do not state yet."""
    select = "SELECT scope, page, new_ids FROM copies WHERE new_ids != '[]'"
    return {(scope, page): json.loads(ids) for scope, page, ids in index.query(select)}


def is_due(index: CopyReader, scopes: Sequence[Scope]) -> bool:
    is_current = index.query("SELECT stamps FROM compared") == [(_tombstone_stamps(scopes),)]
    return not is_current or bool(index.query("SELECT 1 FROM uncompared LIMIT 1"))


def update(
    db: sqlite3.Connection, scopes: Sequence[Scope], stamps: Sequence[Mapping[str, str]]
) -> None:
    """Compare the pages that changed with those that share an id with them."""
    by_name = {scope.name: (scope, found) for scope, found in zip(scopes, stamps, strict=True)}
    tombstones, read_at = set[str](), _tombstone_stamps(scopes)
    for scope in scopes:
        with suppress(MemhooksError, OSError):
            tombstones |= scope.tombstones()
    first_seen = {
        id: (scope, page, text)
        for id, scope, page, text in db.execute(
            f"SELECT id, scope, page, text FROM notes WHERE id IN ({_SHARED_IDS}) ORDER BY row DESC"
        )
    }
    forgotten = "SELECT scope, page FROM notes WHERE id IN (SELECT value FROM json_each(?))"
    places = set(db.execute(forgotten, [json.dumps([*first_seen, *tombstones])]))
    before = {(s, p): bool(n) for s, p, n in db.execute("SELECT scope, page, changed FROM copies")}
    is_new = db.execute("SELECT stamps FROM compared").fetchall() != [(read_at,)]
    changed = set(db.execute("SELECT scope, page FROM uncompared"))
    if is_new or changed & (places | before.keys()):
        pages = []
        for scope_name, name in sorted(places | before.keys()):
            if scope_name in by_name and name in by_name[scope_name][1]:
                with suppress(MemhooksError, OSError):
                    pages.append(by_name[scope_name][0].read(name))
        topics = set(db.execute("SELECT scope, topic_key FROM pages")) if pages else set()
        db.execute("DELETE FROM copies")
        for place, verdict in copies.compare(pages, topics, tombstones, first_seen).items():
            if verdict.ids or before.get(place):
                scope, found = by_name[place[0]]
                list(update_page(db, scope, place[1], found[place[1]], verdict.ids))
            if verdict.is_copy or verdict.is_shared:
                ids = list(filter(None, verdict.ids.values()))
                row = (verdict.is_copy, len(verdict.ids), len(verdict.ids) - len(ids))
                insert = "INSERT INTO copies VALUES(?, ?, ?, ?, ?, ?)"
                db.execute(insert, (*place, *row, json.dumps(ids)))
    db.execute("DELETE FROM uncompared")
    db.execute("DELETE FROM compared")
    db.execute("INSERT INTO compared VALUES(?)", [read_at])


def _tombstone_stamps(scopes: Sequence[Scope]) -> str:
    return " ".join(files.stamp(files.within(scope.folder, TOMBSTONES)) for scope in scopes)

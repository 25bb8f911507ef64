"""Queries on the stored embeddings, which are opaque bytes here."""

import json
import os
from collections.abc import Iterable, Sequence

from memhooks.store.index.database import Index


def missing(index: Index, model: str, limit: int) -> dict[int, str]:
    """The next notes to embed, as ids by row. Vectors from another model count for nothing."""
    last = "SELECT max(row) FROM vectors WHERE (SELECT name FROM embedder) = ?"
    select = f"SELECT row, id FROM notes WHERE row > coalesce(({last}), 0) ORDER BY row LIMIT ?"
    return dict(index.query(select, [model, limit]))


def save(
    index: Index,
    model: str,
    ids: dict[int, str],
    packed: Sequence[tuple[bytes, bytes | None]],
    patience: float,
) -> bool:
    """Store each note's vector and token bits.

    False if those are no longer the next: another process was quicker, or the notes changed.
    """
    with index.transaction(patience) as db:
        if missing(index, model, len(ids)) != ids or len(packed) != len(ids):
            return False
        if db.execute("SELECT name FROM embedder").fetchone() != (model,):
            for table in ("embedder", "vectors", "tokens"):
                db.execute(f"DELETE FROM {table}")
            db.execute("INSERT INTO embedder VALUES(?, ?)", (model, os.urandom(8).hex()))
        for row, (vector, bits) in zip(ids, packed, strict=True):
            insert = "INSERT INTO vectors SELECT row, shelf, ? FROM notes WHERE row = ?"
            db.execute(insert, (vector, row))
            if bits is not None:
                db.execute("INSERT INTO tokens VALUES(?, ?)", (row, bits))
    return True


def run_of(index: Index, model: str) -> str:
    """Changes whenever the vectors are made anew. Empty if there are none from that model."""
    found = index.query("SELECT run FROM embedder WHERE name = ?", [model])
    return str(found[0][0]) if found else ""


def added_after(index: Index, row: int, limit: int) -> list[tuple[int, int, bytes]]:
    """Each vector with its row and shelf."""
    select = "SELECT row, shelf, vector FROM vectors WHERE row > ? ORDER BY row LIMIT ?"
    return index.query(select, [row, limit])


def removed_after(index: Index, turn: int) -> list[tuple[int, int]]:
    """The log of removals, as (turn, row)."""
    return index.query("SELECT turn, row FROM removed WHERE turn > ?", [turn])


def token_bits(index: Index, rows: Iterable[int]) -> dict[int, bytes]:
    select = "SELECT row, bits FROM tokens WHERE row IN (SELECT value FROM json_each(?))"
    return dict(index.query(select, [json.dumps(list(rows))]))

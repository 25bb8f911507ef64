"""Queries for the ranker, which refers to notes by row number and decodes only its results."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from memhooks.store.index.database import Index
from memhooks.store.index.postings import Shelf

FIELDS = ("id", "topic", "kind", "tier", "scope", "author", "source")
MAX_IN_PERIOD = 20_000

_SUMMARY = """SELECT row, id, scope, page, position, kind, tier, author, at, since, until, shelf,
  source, topic, substr(text, 1, 2000), terms, cue_terms FROM notes
  WHERE row IN (SELECT value FROM json_each(?))"""
# The entry itself or, where it is a list, any member.
_IN_METADATA = """metadata != '{}' AND EXISTS(
  SELECT 1 FROM json_each(metadata) AS entry,
    json_each(iif(entry.type = 'array', entry.value, '[0]')) AS member
  WHERE entry.key = ? AND ? = iif(entry.type = 'array', CAST(member.value AS TEXT),
    iif(entry.type IN ('true', 'false', 'null'), entry.type, CAST(entry.value AS TEXT)))
  COLLATE NOCASE)"""
_WAS_TRUE = f"""coalesce(since, at) <= ?
  AND (until > ? OR until IS NULL AND shelf != {Shelf.ENDED:d})"""


def summaries(index: Index, rows: Iterable[int]) -> list[tuple[Any, ...]]:
    return index.query(_SUMMARY, [json.dumps(list(rows))])


def texts(index: Index) -> list[tuple[int, str, str, str]]:
    """Each note's row, kind, page and text."""
    return index.query("SELECT row, kind, page, text FROM notes")


def with_term(index: Index, term: str, shelves: Collection[int], limit: int) -> list[int]:
    """The rows on those shelves that hold the term, newest first."""
    select = (
        "SELECT json_group_array(rowid) FROM "
        "(SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?)"
    )
    match = " OR ".join(f'"{shelf:d}{term}"' for shelf in shelves)
    return list(json.loads(index.query(select, [match, limit])[0][0]))


def with_trigger(index: Index, keys: list[str], limit: int) -> list[int]:
    """In the order of the keys, and the newest first within each."""
    select = (
        "SELECT row FROM json_each(?) AS wanted JOIN triggers ON triggers.key = wanted.value "
        "ORDER BY wanted.key, row DESC LIMIT ?"
    )
    return _column(index, select, json.dumps(keys), limit)


def all_with_trigger(index: Index, key: str) -> list[int]:
    select = "SELECT json_group_array(row) FROM triggers WHERE key = ?"
    return list(json.loads(index.query(select, [key])[0][0]))


def filtered(index: Index, where: Mapping[str, object], true_at: float | None) -> set[int] | None:
    """Those with these fields or metadata that held at that time. None if nothing is ruled out."""
    conditions, values = [], list[object]()
    for key, value in where.items():
        wanted = value if isinstance(value, str) else json.dumps(value)
        if key.lower() in FIELDS:
            conditions.append(f"({key.lower()} = ? COLLATE NOCASE OR {_IN_METADATA})")
            values += [wanted, key, wanted]
        else:
            conditions.append(_IN_METADATA)
            values += [key, wanted]
    if true_at is not None:
        conditions.append(_WAS_TRUE)
        values += [true_at] * 2
    if not conditions:
        return None
    select = f"SELECT json_group_array(row) FROM notes WHERE {' AND '.join(conditions)}"
    return set(json.loads(index.query(select, values)[0][0]))


def around(index: Index, scope: str, page: str, position: int, reach: int) -> list[int]:
    select = "SELECT row FROM notes WHERE scope = ? AND page = ? AND position BETWEEN ? AND ?"
    return _column(index, select, scope, page, position - reach, position + reach)


def on_topic(index: Index, topic_key: str, limit: int) -> list[int]:
    select = "SELECT row FROM pages JOIN notes USING(scope, page) WHERE topic_key = ? LIMIT ?"
    return _column(index, select, topic_key, limit)


def during(index: Index, start: float, end: float) -> list[int]:
    select = "SELECT row FROM notes WHERE at BETWEEN ? AND ? ORDER BY at LIMIT ?"
    return _column(index, select, start, end, MAX_IN_PERIOD)


def newest(index: Index, among: Iterable[int], with_ended: bool, limit: int) -> list[int]:
    select = (
        "SELECT row FROM notes WHERE row IN (SELECT value FROM json_each(?)) "
        "AND (? OR shelf != ?) ORDER BY at DESC LIMIT ?"
    )
    return _column(index, select, json.dumps(list(among)), with_ended, Shelf.ENDED, limit)


def latest_time(index: Index) -> float:
    return float(index.query("SELECT coalesce(max(at), 0) FROM notes")[0][0])


def term_counts(index: Index, terms: Iterable[str]) -> dict[str, list[int]]:
    """For each term, how many notes hold it: in the whole index, and on `Shelf.NOTES`."""
    select = "SELECT * FROM counts WHERE term IN (SELECT value FROM json_each(?))"
    return {term: found for term, *found in index.query(select, [json.dumps(list(terms))])}


def terms_like(index: Index, initial: str, shortest: int, longest: int) -> list[str]:
    select = (
        "SELECT group_concat(term, ' ') FROM counts "
        "WHERE substr(term, 1, 1) = ? AND length(term) BETWEEN ? AND ?"
    )
    return str(index.query(select, [initial, shortest, longest])[0][0] or "").split()


def _column(index: Index, select: str, *parameters: object) -> list[int]:
    return [row for (row,) in index.query(select, parameters)]

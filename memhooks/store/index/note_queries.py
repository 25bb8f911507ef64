"""Queries that return whole notes, ended ones included, in page order."""

import json
from collections.abc import Iterable

from memhooks.base.model import Note
from memhooks.store.index.database import Index
from memhooks.store.index.postings import Shelf


def with_ids(index: Index, ids: Iterable[str]) -> list[Note]:
    return index.select("id IN (SELECT value FROM json_each(?))", [json.dumps(list(ids))])


def in_rows(index: Index, rows: Iterable[int]) -> list[Note]:
    return index.select("row IN (SELECT value FROM json_each(?))", [json.dumps(list(rows))])


def with_text(index: Index, text: str, scope: str) -> list[Note]:
    as_long = "SELECT row FROM notes WHERE length(text) = length(?1)"  # this has an index
    return index.select(f"row IN ({as_long}) AND text = ?1 AND +scope = ?2", [text, scope])


def containing(index: Index, text: str) -> list[Note]:
    """The notes that hold the text, ignoring the case of ASCII letters."""
    return index.select("instr(lower(text), lower(?))", [text])


def matching(index: Index, **fields: str) -> list[Note]:
    """As `Index.notes`, ignoring letter case."""
    condition = " AND ".join(f"{name} = ? COLLATE NOCASE" for name in fields) or "1"
    return index.select(condition, [*fields.values()])


def in_core(index: Index) -> list[Note]:
    return index.select("tier = 'core'")  # a literal, so that the partial index is used


def ended(index: Index) -> list[Note]:
    """Those that were superseded or have expired, but for session lines and tasks."""
    return index.select(f"shelf = {Shelf.ENDED:d} AND kind NOT IN ('episode', 'todo')")


def by_author(index: Index, author: str) -> list[Note]:
    """The project's, without session lines."""
    return index.select("scope = 'project' AND kind != 'episode' AND author = ?", [author])


def expecting(index: Index, author: str) -> list[Note]:
    """The project's preferences by that author that may expect a text in a call."""
    return index.select(
        "scope = 'project' AND kind = 'preference' AND author = ? AND instr(body, 'expect')",
        [author],
    )


def lasting(index: Index, passing_kinds: Iterable[str]) -> list[Note]:
    """What is on top of topics' pages, but for archives and notes of those kinds."""
    return index.select(
        "NOT timeline AND tier != 'archival' AND page NOT LIKE 'sessions/%' AND "
        "kind NOT IN (SELECT value FROM json_each(?))",
        [json.dumps(list(passing_kinds))],
    )


def outside_team(index: Index) -> list[Note]:
    return index.select("scope != 'team'")


def on_topic(index: Index, topic: str) -> list[Note]:
    pages = "SELECT scope, page FROM pages WHERE topic_key = ?"
    return index.select(f"(scope, page) IN ({pages})", [topic.casefold()])


def on_pages(index: Index, first: str, last: str = "") -> list[Note]:
    """The project's notes on the pages from `first` to `last`, or in the folder `first`."""
    span = [first, last or f"{first}\U0010ffff"]
    return index.select("scope = 'project' AND page BETWEEN ? AND ?", span)


def during(index: Index, start: float, end: float) -> list[Note]:
    """The project's notes that were saved in that time, and its tasks that were closed in it."""
    when = "at BETWEEN ?1 AND ?2 OR kind = 'todo' AND until BETWEEN ?1 AND ?2"
    return index.select(f"scope = 'project' AND ({when})", [start, end])


def with_metadata(index: Index, key: str, value: str) -> list[Note]:
    return index.select("instr(metadata, ?)", [json.dumps({key: value}, ensure_ascii=False)[1:-1]])


def linking(index: Index, key: str) -> list[Note]:
    """Those that hold a `[[link]]`, or name topics under that key of their metadata."""
    return index.select("instr(text, '[[') OR instr(metadata, ?)", [f'"{key}":'])


def standing_rules(index: Index, topics: Iterable[str]) -> list[Note]:
    """The project's short notes that are core, a preference or on one of those topics."""
    return index.select(
        "scope = 'project' AND length(text) < 250 AND NOT timeline AND "
        "(tier = 'core' OR kind = 'preference' OR "
        "lower(topic) IN (SELECT value FROM json_each(?)))",
        [json.dumps([topic.lower() for topic in topics])],
    )


def ordering_rules(index: Index) -> list[Note]:
    """Rules that may say what is to be run before what."""
    return index.select(
        "(tier = 'core' OR kind = 'preference' OR topic = 'rules') AND text LIKE '%run%'"
    )

"""Queries on pages, their links and their sizes."""

import json
from typing import Any, NamedTuple

from memhooks.store.index.database import Index

MAX_NEIGHBOURS = 50


class Listing(NamedTuple):
    scope: str
    name: str
    topic: str
    problem: str  # why it cannot be read, if it cannot
    packed_front_matter: str

    @property
    def front_matter(self) -> dict[str, Any]:
        return dict(json.loads(self.packed_front_matter))


def listed(index: Index) -> list[Listing]:
    select = "SELECT scope, page, topic, problem, front FROM pages ORDER BY scope, page"
    return [Listing(*row) for row in index.query(select)]


def on_topic(index: Index, topic: str) -> list[tuple[str, str]]:
    """Each page's scope and name."""
    select = "SELECT scope, page FROM pages WHERE topic_key = ? ORDER BY scope"
    return index.query(select, [topic.casefold()])


def links(index: Index) -> list[tuple[str, str, str]]:
    """Each link's scope, page and target as written."""
    return index.query("SELECT scope, page, target FROM links")


def neighbours(index: Index, topic_key: str) -> set[str]:
    """The topics that link to this one or that it links to."""
    select = (
        "SELECT target_key FROM pages JOIN links USING(scope, page) WHERE topic_key = ?1 UNION ALL "
        "SELECT topic_key FROM links JOIN pages USING(scope, page) WHERE target_key = ?1 LIMIT ?2"
    )
    return {other for (other,) in index.query(select, [topic_key, MAX_NEIGHBOURS])} - {topic_key}


def topic_sizes(index: Index) -> dict[str, int]:
    """The number of notes on each topic, in alphabetical order. Session pages are left out."""
    select = (
        "SELECT topic, count(*) FROM notes WHERE page NOT LIKE 'sessions/%' "
        "GROUP BY topic ORDER BY topic COLLATE NOCASE"
    )
    return dict(index.query(select))


def scope_sizes(index: Index) -> dict[str, int]:
    return dict(index.query("SELECT scope, count(*) FROM notes GROUP BY scope"))

"""The notes that are worth a closer look."""

import heapq
import math
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from memhooks.recall.query import Query
from memhooks.store.index import row_queries
from memhooks.store.index.database import Index
from memhooks.store.index.postings import Shelf

MAX_TERMS = 32
_TIES = ("alike", "window_words", "period", "linked")


@dataclass(slots=True, eq=False)
class Candidate:
    row: int
    id: str
    scope: str
    page: str
    position: int
    kind: str
    tier: str
    author: str
    at: float
    since: float | None
    until: float | None
    shelf: int
    source: str
    topic: str
    text: str
    terms: str
    shared: set[str] = field(default_factory=set)  # the query's terms that it holds
    signals: dict[str, float] = field(default_factory=dict)
    score: float = 0.0  # the log-odds that it is relevant

    @property
    def is_current(self) -> bool:
        in_window = (self.since or -math.inf) <= time.time() < (self.until or math.inf)
        return in_window and self.shelf != Shelf.ENDED

    @property
    def is_found(self) -> bool:
        """Whether anything ties it to the query: some note is always the nearest."""
        return bool(self.shared) or any(map(self.signals.get, _TIES))

    @property
    def evidence(self) -> str:
        """The name of the weights that suit what is known about it."""
        if "echo" in self.signals:
            return "tokens"
        return "vectors" if "likeness" in self.signals else "words"


def by_words(
    index: Index, query: Query, shelves: Collection[int], limit: int, among: set[int] | None
) -> list[int]:
    """The rows with most of the query's rare terms. Common ones are read as far as is cheap."""
    budget = 10**9 if among is not None else 150 * limit
    scores: dict[int, float] = {}
    wanted = query.counts.keys() - (query.people if Shelf.EPISODES in shelves else set())
    for term in sorted(wanted, key=lambda term: (query.counts[term], term))[:MAX_TERMS]:
        rows, rarity = row_queries.with_term(index, term, shelves, budget), query.rarity.of[term]
        for row in rows:
            scores[row] = scores.get(row, 0.0) + rarity
        if (budget := budget - len(rows)) <= 0:
            break
    found = scores.keys() if among is None else scores.keys() & among
    return heapq.nlargest(limit, found, key=scores.__getitem__)


def at_rows(index: Index, rows: Iterable[int]) -> list[Candidate]:
    return [Candidate(*found) for found in row_queries.summaries(index, rows)]


def rows_around(index: Index, centres: Iterable[Candidate], reach: int) -> list[int]:
    near = (row_queries.around(index, c.scope, c.page, c.position, reach) for c in centres)
    return [row for rows in near for row in rows]

"""Candidates: the notes that the index finds for a query, before they are scored."""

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
    cue_terms: str  # a line for each cue
    shared: set[str] = field(default_factory=set)  # the query's terms that it holds
    signals: dict[str, float] = field(default_factory=dict)
    score: float = 0.0  # the log-odds that it is relevant

    @property
    def is_current(self) -> bool:
        in_window = (self.since or -math.inf) <= time.time() < (self.until or math.inf)
        return in_window and self.shelf != Shelf.ENDED

    @property
    def is_found(self) -> bool:
        """Whether it matches the query in some way, and is not merely the nearest note."""
        return bool(self.shared) or any(map(self.signals.get, _TIES))

    @property
    def evidence(self) -> str:
        """The name of the set of weights that was fitted for the signals it has."""
        signals = self.signals
        name = "tokens" if "echo" in signals else "vectors" if "likeness" in signals else "words"
        return f"{name} and cues" if self.cue_terms else name


def by_words(
    index: Index, query: Query, shelves: Collection[int], limit: int, among: set[int] | None
) -> list[int]:
    """The rows with most of the query's rare terms. Common terms are read up to a budget."""
    budget = 10**9 if among is not None else 150 * limit
    scores: dict[int, float] = {}
    wanted = query.counts.keys() - (query.people if Shelf.EPISODES in shelves else set())
    for term in sorted(wanted, key=lambda term: (query.counts[term], term))[:MAX_TERMS]:
        rows, rarity = row_queries.with_term(index, term, shelves, budget), query.rarity.of[term]
        sums = {row: scores[row] + rarity for row in scores.keys() & rows}
        scores |= dict.fromkeys(rows, rarity)
        scores |= sums
        if (budget := budget - len(rows)) <= 0:
            break
    found = scores.keys() if among is None else scores.keys() & among
    return sorted(found, key=scores.__getitem__, reverse=True)[:limit]


def at_rows(index: Index, rows: Iterable[int]) -> list[Candidate]:
    return [Candidate(*found) for found in row_queries.summaries(index, rows)]


def rows_around(index: Index, centres: Iterable[Candidate], reach: int) -> list[int]:
    near = (row_queries.around(index, c.scope, c.page, c.position, reach) for c in centres)
    return [row for rows in near for row in rows]

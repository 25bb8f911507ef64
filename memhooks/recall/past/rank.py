"""Ranking sessions, turns or commits by the words that they share with a text."""

import math
import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from memhooks.language.terms import identifiers
from memhooks.recall.weights import fitted
from memhooks.store.index import source_queries
from memhooks.store.index.database import Index
from memhooks.store.index.source_tables import COMMIT, SESSION, TURN, Source, counted_terms

MAX_CHARACTERS = 1500  # a plan says what it is about at its start
MAX_TERMS = 32
MAX_KEPT = 16
FEW = 3  # sources; a word that more of them have says little about any
BESIDE_RARE = 0.4
MAX_POSTINGS = 800  # looked at to find candidates; the rarest terms go first
# A young project cannot tell rare words from common, so it is padded with this many usual sources.
PRIOR_SOURCES = 60
# One usual source is about as long as this many of the short texts in which words were counted.
_LENGTH = {SESSION: 16, TURN: 8, COMMIT: 4}

_ADDRESSES = r"https?://\S+|(?<![\w.@~/-])[~/](?:[\w.@~-]*/){2,}"


class Match(NamedTuple):
    source: Source
    score: float  # a cosine, which is lower where the shared words are common ones
    coverage: float  # the share of the text's rarity that the source holds
    shared: int  # terms
    named: bool  # it has a name from code that the text gives, and few other sources do


class Ranker:
    def __init__(self, index: Index, kind: str, text: str) -> None:
        self.index, self.kind = index, kind
        self.total, _ = source_queries.state(index, kind)
        self._best: dict[tuple[int, float], list[Match]] = {}
        typed = _typed(text[:MAX_CHARACTERS]) if self.total else {}
        self.counts = source_queries.term_counts(index, kind, typed) if typed else {}
        self.rarity = {term: self._rarity(term) for term in typed}
        self._names = {
            name
            for name in identifiers(text[:MAX_CHARACTERS])
            if name.isidentifier() and 0 < self.counts.get(name, 0) <= FEW
        }
        length = math.hypot(*(typed[term] * rarity for term, rarity in self.rarity.items()))
        held = {t: typed[t] * self.rarity[t] ** 2 / length for t in typed if t in self.counts}
        self.weights = dict(Counter(held).most_common(MAX_TERMS))

    def best(self, limit: int, least: float = 0) -> list[Match]:
        """None at all if no source gets half of the `least` score from the rarest terms."""
        if (key := (limit, least)) not in self._best:
            scores = self._candidates(limit) if self.weights else {}
            is_near = scores and max(scores.values()) >= least / 2
            self._best[key] = self._among(scores) if is_near else []
        return self._best[key]

    def _candidates(self, limit: int) -> dict[int, float]:
        rare, postings = dict[str, float](), 0
        for term in sorted(self.weights, key=self.counts.__getitem__):
            postings += self.counts[term]
            if postings > MAX_POSTINGS and rare:
                break
            rare[term] = self.weights[term]
        return source_queries.best_rows(self.index, self.kind, rare, limit)

    def _among(self, rows: Collection[int]) -> list[Match]:
        held = source_queries.weights(self.index, self.kind, self.weights, rows)
        matches = [
            Match(source, self._score(found), self._coverage(found), len(found), named)
            for source in source_queries.at_rows(self.index, rows)
            for found in [held[source.row]]
            for named in [not self._names.isdisjoint(found)]
        ]
        return sorted(matches, key=lambda match: (-match.score, -match.source.at))

    def turn_coverage(self, session: str, turns: int) -> list[float]:
        """For each turn of a session; none is covered that the index does not have yet."""
        rows = source_queries.turn_rows(self.index, session)[:turns]
        held = source_queries.weights(self.index, TURN, self.weights, rows)
        return [self._coverage(held[row]) for row in rows] + [0] * (turns - len(rows))

    def _score(self, held: dict[str, float]) -> float:
        return sum(weight * self.weights[term] for term, weight in held.items())

    def coverage(self, text: str) -> float:
        """The share of the query's rarity that a text holds."""
        return self._coverage(counted_terms(text))

    def _coverage(self, held: Collection[str]) -> float:
        covered = sum(self.rarity.get(term, 0) for term in held)
        return covered / (sum(self.rarity.values()) or 1)

    def excuse_usual_words(self) -> None:
        """For a question in passing, whose answer need not repeat its everyday words.

        Those that no source has do not count, and beside a rare word the others count less.
        """
        usual = fitted()["common"]
        weight = BESIDE_RARE if self.has_rare_word() else 1
        self.rarity = {
            term: rarity * (weight if term in usual else 1)
            for term, rarity in self.rarity.items()
            if term in self.counts or term not in usual
        }

    def has_rare_word(self) -> bool:
        """One that few sources have, and that is not an everyday word."""
        usual = fitted()["common"]
        return any(n <= FEW and term not in usual for term, n in self.counts.items())

    def _rarity(self, term: str) -> float:
        usual = min(0.9, fitted()["common"].get(term, 0) / 1000 * _LENGTH[self.kind])
        total = self.total + PRIOR_SOURCES + 1
        holders = self.counts.get(term, 0) + PRIOR_SOURCES * usual + 0.5
        return math.log(total / holders) / math.log(2 * total)


def ranker_for(index: Index, kind: str, text: str) -> Ranker:
    """A task is ranked once, however many files are opened for it."""
    kept: dict[object, Ranker] = index.held.setdefault("rankers", {})
    key = (kind, text, source_queries.state(index, kind))
    if (ranker := kept.get(key)) is None:
        if len(kept) >= MAX_KEPT:
            kept.clear()
        ranker = kept[key] = Ranker(index, kind, text)
    return ranker


@lru_cache(maxsize=4)
def _typed(text: str) -> dict[str, float]:
    counts = counted_terms(re.sub(_ADDRESSES, " ", text))
    return {term: 1 + math.log(count) for term, count in counts.items()}

"""Signals from embeddings: of the whole note, and token against token (late interaction)."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from memhooks.recall.candidates import Candidate
from memhooks.recall.models import Embedded, Floats, products, unit
from memhooks.recall.vectors import Matrix
from memhooks.store.index import vector_queries
from memhooks.store.index.database import Index

# A unit vector's signs, scaled by this, have about the same dot products as the vector.
SIGN_SCALE = 1.25
# Two tokens this alike are related in sense; more than that, and they are the same word.
RELATED = 0.4
SHARPNESS = 10
# A small store is padded with notes whose best token is as alike as chance would have it.
PRIOR_NOTES, BY_CHANCE = 8, 0.25


class Meaning:
    """One query's embeddings, and how notes compare with them."""

    def __init__(self, embedded: Callable[[], list[Embedded]], matrix: Matrix) -> None:
        self._embedded, self._matrix = embedded, matrix
        self._matches: dict[int, list[float]] = {}  # by row, the best match for each query token
        self._usual: Floats | None = None  # for each query token, the mean odds of a match

    @cached_property
    def _passages(self) -> Floats:
        return np.array([passage.vector for passage in self._embedded()])

    @cached_property
    def _tokens(self) -> list[Floats]:
        return [passage.tokens for passage in self._embedded() if passage.tokens is not None]

    @cached_property
    def _small_talk(self) -> float:
        """How like the query is to the nearest of a few texts that ask for nothing particular."""
        return float((self._matrix.bias @ unit(self._passages.mean(axis=0))).max())

    @property
    def by_token(self) -> bool:
        return bool(self._tokens)

    def nearest(self, shelves: Collection[int], limit: int, among: set[int] | None) -> list[int]:
        return self._matrix.nearest(self._passages, shelves, limit, among)

    def measure(self, index: Index, candidates: list[Candidate]) -> None:
        last = self._matrix.last_row
        if not (candidates := [c for c in candidates if c.row <= last]):
            return
        notes, centre = self._matrix.vectors([c.row for c in candidates]), self._matrix.centre
        # The request tends to come last, after its background.
        lateness = (np.arange(1, len(self._passages) + 1) / len(self._passages)) ** 0.25
        _record(
            candidates,
            likeness=(unit(notes - centre) @ unit(self._passages - centre).T).max(axis=1),
            cosine=(notes @ self._passages.T * lateness).max(axis=1),
            typical=notes @ unit(centre),
            small_talk=np.full(len(notes), self._small_talk),
        )
        if self.by_token:
            self._interact(index, candidates)

    def covered(self, group: Iterable[Candidate]) -> float:
        """How well those candidates match the query's tokens between them."""
        found = [self._matches[c.row] for c in group if c.row in self._matches]
        best = [*map(max, *found)] if len(found) > 1 else found[0] if found else []
        return sum(best) / (len(best) + 1)

    def _interact(self, index: Index, candidates: list[Candidate]) -> None:
        stored = vector_queries.token_bits(index, (c.row for c in candidates))
        if not (candidates := [c for c in candidates if c.row in stored]):
            return
        query, blobs = np.concatenate(self._tokens), [stored[c.row] for c in candidates]
        count, width = query.shape
        bits = np.unpackbits(np.frombuffer(b"".join(blobs), np.uint8)).reshape(-1, width)
        alike = (2 * products(bits, query) - query.sum(axis=1)) * SIGN_SCALE
        alike /= width**0.5  # a row for each token of each note, a column for each of the query
        lengths = np.array([len(blob) * 8 // width for blob in blobs])
        starts = np.cumsum(lengths) - lengths
        best = np.maximum.reduceat(alike, starts)
        self._matches |= zip((c.row for c in candidates), best.tolist(), strict=True)
        _record(
            candidates,
            breadth=np.minimum(best, RELATED).sum(axis=1) / (count + 1),
            depth=np.maximum(best - 0.75 * RELATED, 0).sum(axis=1) / (count + 2) ** 0.5,
            peaks=np.sort(best, axis=1)[:, -3:].sum(axis=1) / 3,
            echo=np.add.reduceat(np.minimum(alike.max(axis=1), RELATED), starts) / lengths,
            distinction=self._distinction(best),
        )

    def _distinction(self, best: Floats) -> Any:
        """How far each matches a passage's tokens better than the first batch did on average."""
        odds = np.exp(SHARPNESS * best)
        if self._usual is None:
            prior = PRIOR_NOTES * np.exp(SHARPNESS * BY_CHANCE)
            self._usual = (odds.sum(axis=0) + prior) / (len(odds) + PRIOR_NOTES)
        lift = np.log(0.7 + 0.3 * odds / self._usual)  # bounds the cost of one unmatched token
        sizes = np.array([len(tokens) for tokens in self._tokens])
        by_passage = np.add.reduceat(lift, np.cumsum(sizes) - sizes, axis=1)
        return (by_passage / (sizes + 2) ** 0.5).max(axis=1)


def _record(candidates: list[Candidate], **signals: Any) -> None:
    for name, values in signals.items():
        for candidate, value in zip(candidates, values.tolist(), strict=True):
            candidate.signals[name] = value

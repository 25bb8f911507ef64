"""Signals from embeddings: of the whole note, and token against token (late interaction)."""

import json
from collections.abc import Collection, Iterable

import numpy as np

from memhooks.recall.candidates import Candidate
from memhooks.recall.models import Embedder, Floats, unit
from memhooks.recall.query import Query
from memhooks.recall.vectors import Matrix
from memhooks.store.index import Index

# A unit vector's signs, scaled by this, have about the same dot products as the vector.
SIGN_SCALE = 1.25


class Meaning:
    """One query's embeddings, and how notes compare with them."""

    def __init__(self, query: Query, model: Embedder, matrix: Matrix, timeout: float) -> None:
        embedded = model.embed(query.passages, timeout)
        self._matrix = matrix
        self._passages = np.array([e.vector for e in embedded])
        self._whole = unit(self._passages.sum(axis=0))
        self._tokens = [e.tokens for e in embedded if e.tokens is not None]
        self.by_token = bool(self._tokens)
        self._usual: Floats | None = None
        # For each candidate's row, how well it matches each of the query's tokens.
        self._matches: dict[int, list[float]] = {}

    def nearest(self, shelves: Collection[int], limit: int, among: set[int] | None) -> list[int]:
        queries = self._passages
        if len(queries) > 1:
            queries = np.vstack([queries, self._whole])
        return self._matrix.nearest(queries, shelves, limit, among)

    def measure(self, index: Index, candidates: list[Candidate]) -> None:
        last = self._matrix.last_row
        if not (candidates := [c for c in candidates if c.row <= last]):
            return
        notes, centre = self._matrix.vectors([c.row for c in candidates]), self._matrix.centre
        centred = unit(notes - centre)
        _note(candidates, "meaning", centred @ unit(self._whole - centre))
        _note(candidates, "passage", (centred @ unit(self._passages - centre).T).max(axis=1))
        _note(candidates, "cosine", (notes @ self._passages.T).max(axis=1))
        _note(candidates, "wcosine", notes @ self._whole)
        _note(candidates, "hub", notes @ self._matrix._bias.mean(0))
        _note(candidates, "central", notes @ unit(centre))
        _note(candidates, "domain", notes[:, 0] * 0 + self._whole @ unit(centre))
        if self._tokens:
            self._interact(index, candidates)

    def covered(self, group: Iterable[Candidate]) -> float:
        """How well those candidates match the query's tokens between them."""
        found = [self._matches[c.row] for c in group if c.row in self._matches]
        best = found[0] if len(found) == 1 else [*map(max, *found)] if found else []
        return sum(best) / (len(best) + 1)

    def _interact(self, index: Index, candidates: list[Candidate]) -> None:
        select = "SELECT row, bits FROM tokens WHERE row IN (SELECT value FROM json_each(?))"
        stored = dict(index.query(select, [json.dumps([c.row for c in candidates])]))
        if not (candidates := [c for c in candidates if c.row in stored]):
            return
        query = np.concatenate(self._tokens)
        width = query.shape[1]
        blobs = [stored[c.row] for c in candidates]
        lengths = np.array([len(blob) * 8 // width for blob in blobs])
        starts = np.cumsum(lengths) - lengths
        bits = np.unpackbits(np.frombuffer(b"".join(blobs), np.uint8)).reshape(-1, width)
        pairs = (2 * (bits.astype(np.float32) @ query.T) - query.sum(axis=1)) * (
            SIGN_SCALE / width**0.5
        )
        best = np.maximum.reduceat(pairs, starts)
        self._matches |= zip((c.row for c in candidates), best.tolist(), strict=True)
        count = best.shape[1]
        sizes = np.array([len(tokens) for tokens in self._tokens])
        edges = np.cumsum(sizes) - sizes
        _note(candidates, "tokens", best.sum(axis=1) / (count + 1))
        _note(candidates, "ptokens", (np.add.reduceat(best, edges, 1) / (sizes + 1)).max(axis=1))
        capped = np.minimum(best, 0.45)
        _note(candidates, "breadth", capped.sum(axis=1) / (count + 1))
        _note(candidates, "pbreadth", (np.add.reduceat(capped, edges, 1) / (sizes + 1)).max(axis=1))
        _note(candidates, "echo", np.add.reduceat(pairs.max(axis=1), starts) / lengths)
        _note(candidates, "peak", best.max(axis=1))
        _note(candidates, "top3", np.sort(best, 1)[:, -3:].sum(1) / 3)
        _note(candidates, "strong", np.maximum(best - 0.3, 0).sum(1) / (count + 2) ** 0.5)
        _note(candidates, "qtokens", best[:, 0] * 0 + np.log(count))
        odds = np.exp(10 * best)
        if self._usual is None:
            self._usual = (odds.sum(axis=0) + 8 * np.exp(2.5)) / (len(odds) + 8)
        usual = self._usual
        lift = np.log(0.7 + 0.3 * odds / usual)
        _note(candidates, "distinct", lift.sum(axis=1) / (count + 2) ** 0.5)
        _note(candidates, "pdistinct", (np.add.reduceat(lift, edges, 1) / (sizes + 2) ** 0.5).max(1))
        _note(candidates, "contrast", (best - np.log(usual) / 10).sum(1) / (count + 2) ** 0.5)


def _note(candidates: list[Candidate], name: str, values: Floats) -> None:
    for candidate, value in zip(candidates, values.tolist(), strict=True):
        candidate.signals[name] = value

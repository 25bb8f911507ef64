"""The index's vectors: a byte a dimension for each note, and a bit a dimension for each token."""

import threading
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhooks.recall.models import Embedded, Embedder, Floats, ModelError, products, unit
from memhooks.store.index import vector_queries
from memhooks.store.index.database import Index
from memhooks.store.index.postings import Shelf

MAX_TOKENS, MAX_CUE_TOKENS = 64, 32
# A note's vector is the weighted sum of these, with the cues' weight shared past the third.
TEXT_WEIGHT, CUES_WEIGHT = 1.5, 3
# Past this many notes, the signs of the vectors choose which are compared in full.
SHORTLIST = 800
LOAD_BATCH = 500
GONE = 255  # in place of a shelf


def packed(vector: Floats) -> bytes:
    return bytes(np.rint(vector * (127 / max(np.abs(vector).max(), 1e-9))).astype(np.int8))


def unpacked(blobs: Sequence[bytes]) -> Floats:
    return unit(np.frombuffer(b"".join(blobs), np.int8).reshape(len(blobs), -1).astype(np.float32))


def stored(text: Embedded, cues: Sequence[Embedded]) -> tuple[bytes, bytes | None]:
    """One vector and one list of token bits for a note, from its text's and each cue's."""
    share = CUES_WEIGHT / max(len(cues), CUES_WEIGHT)
    vector = packed(TEXT_WEIGHT * text.vector + share * sum(cue.vector for cue in cues))
    if text.tokens is None:
        return vector, None
    of_cues = [cue.tokens[: MAX_CUE_TOKENS // len(cues)] for cue in cues if cue.tokens is not None]
    return vector, np.packbits(np.concatenate([text.tokens[:MAX_TOKENS], *of_cues]) > 0).tobytes()


class Matrix:
    """The notes' vectors in memory. `follow` loads only what has changed in the index."""

    def __init__(self, run: str, bias: Floats) -> None:
        self.run, self.size, self.lock = run, 0, threading.Lock()
        self.bias, self._origin, self._turn = bias, bias.mean(axis=0), 0
        self._sum, self._count = bias.sum(axis=0), len(bias)
        self._rows = np.zeros(0, np.int64)
        self._shelves = np.zeros(0, np.uint8)
        self._bytes = np.zeros((0, bias.shape[1]), np.int8)
        self._lengths = np.zeros(0, np.float32)
        self._signs = self._signs_of(bias[:0])

    @property
    def centre(self) -> Floats:
        """The mean vector of the notes that a prompt can recall."""
        return np.asarray(self._sum / self._count, np.float32)

    def nearest(
        self, queries: Floats, shelves: Collection[int], limit: int, among: set[int] | None
    ) -> list[int]:
        wanted = np.zeros(GONE + 1, bool)
        wanted[list(shelves)] = True
        open_ = wanted.take(self._shelves[: self.size])
        if among is not None:
            open_ &= np.isin(self._rows[: self.size], list(among))
        places = np.flatnonzero(open_)
        if len(places) > SHORTLIST:
            places = self._shortlist(queries, places)
        dots = products(self._bytes.take(places, axis=0), unit(queries - self.centre / 2))
        closeness = dots.max(axis=1) / self._lengths[places]
        return [*map(int, self._rows[places[np.argsort(-closeness)[:limit]]])]

    def vectors(self, rows: Sequence[int]) -> Floats:
        return unit(self._bytes[np.searchsorted(self._rows[: self.size], rows)].astype(np.float32))

    @property
    def last_row(self) -> int:
        return int(self._rows[self.size - 1]) if self.size else 0

    def follow(self, index: Index) -> None:
        while added := vector_queries.added_after(index, self.last_row, LOAD_BATCH):
            self._append(*zip(*added, strict=True))
        if gone := vector_queries.removed_after(index, self._turn):
            self._turn = gone[-1][0]
            places = np.flatnonzero(np.isin(self._rows[: self.size], [row for _, row in gone]))
            self._move_centre(places, -1)
            self._shelves[places] = GONE

    def _move_centre(self, places: NDArray[np.intp], sign: int) -> None:
        notes = self._bytes[places[self._shelves[places] == Shelf.NOTES]]
        self._sum = self._sum + sign * unit(notes.astype(np.float32)).sum(axis=0)
        self._count += sign * len(notes)

    def _append(self, rows: Sequence[int], shelves: Sequence[int], blobs: Sequence[bytes]) -> None:
        if {*map(len, blobs)} != {self.bias.shape[1]}:
            raise ModelError("the endpoint now runs another model: run `memhooks reindex`")
        start, end = self.size, self.size + len(rows)
        if end > len(self._rows):
            self._rows, self._shelves, self._bytes, self._lengths = (
                _grown(array, start, 2 * end)
                for array in (self._rows, self._shelves, self._bytes, self._lengths)
            )
            self._signs = np.asfortranarray(_grown(self._signs, start, 2 * end))
        self._rows[start:end], self._shelves[start:end] = rows, shelves
        self._bytes[start:end] = np.frombuffer(b"".join(blobs), np.int8).reshape(len(rows), -1)
        self._lengths[start:end] = np.linalg.norm(self._bytes[start:end], axis=1) + 1e-9
        self._signs[start:end] = self._signs_of(unpacked(blobs))
        self._move_centre(np.arange(start, end), 1)
        self.size = end

    def _signs_of(self, vectors: Floats) -> NDArray[np.uint64]:
        bits = np.packbits(vectors > self._origin, axis=1)
        words = np.zeros((len(bits), -(-bits.shape[1] // 8) * 8), np.uint8)
        words[:, : bits.shape[1]] = bits
        return words.view(np.uint64)

    def _shortlist(self, queries: Floats, places: NDArray[np.intp]) -> NDArray[np.intp]:
        least = np.full(self.size, 2**15, np.uint16)
        for signs in self._signs_of(queries):
            distance = np.zeros(self.size, np.uint16)
            for column, word in zip(self._signs[: self.size].T, signs, strict=True):
                distance += np.bitwise_count(column ^ word)
            np.minimum(least, distance, out=least)
        return places[np.argpartition(least[places], SHORTLIST)[:SHORTLIST]]


def matrix_of(index: Index, model: Embedder) -> Matrix | None:
    """None until the index holds vectors from that model."""
    if not (run := vector_queries.run_of(index, model.name)):
        return None
    matrix: Matrix | None = index.held.get("matrix")
    if matrix is None or matrix.run != run:
        matrix = index.held["matrix"] = Matrix(run, model.bias)
    with matrix.lock:
        matrix.follow(index)
    return matrix


def _grown(array: NDArray[Any], used: int, length: int) -> NDArray[Any]:
    grown = np.zeros((length, *array.shape[1:]), array.dtype)
    grown[:used] = array[:used]
    return grown

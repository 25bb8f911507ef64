"""Running models: an ONNX encoder on this machine, or an OpenAI-compatible endpoint."""

import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memhooks.base import endpoint, files, optional
from memhooks.base.errors import MemhooksError
from memhooks.base.secrets.redaction import redact
from memhooks.language.terms import STOP_WORDS

Floats = NDArray[np.float32]

# Attention needs memory by the square of this, and the allocator keeps what it was once given.
MAX_TOKENS = 128
MAX_CHARACTERS = 2000
MIN_CHARACTERS = 250  # a text that is refused at this length is not refused for its length
MAX_REPLY_BYTES = 256 * 2**20
BLOCK = 16
TOO_LARGE = (400, 413, 422, 424, 500)  # the statuses with which servers refuse a batch or a text
PATIENT_TIMEOUT = 30  # a caller that allows a call this long also waits out a rate limit

# These are unrelated, so the mean of their vectors is the part that the model gives to any text.
UNRELATED = (
    "Please fix the failing test.",
    "Why does this function return an error?",
    "Add a new option to the settings file.",
    "The build is slow on the server.",
    "Update the documentation and commit.",
    "Yes, go ahead with that.",
    "We met them for lunch last week.",
    "Users cannot see the page.",
)


class Embedded(NamedTuple):
    vector: Floats
    tokens: Floats | None = None  # one unit vector for each token that carries meaning


class ModelError(MemhooksError):
    """A model could not be loaded or did not answer."""


def unit(vectors: Any) -> Floats:
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def products(rows: NDArray[Any], vectors: Floats) -> Floats:
    """`rows @ vectors.T`, in blocks too small for BLAS to wake its threads, which cost more."""
    padded = np.zeros((-(-len(rows) // BLOCK), BLOCK, rows.shape[1]), np.float32)
    padded.reshape(-1, rows.shape[1])[: len(rows)] = rows
    columns = np.ascontiguousarray(vectors.T)
    return np.asarray(padded @ columns).reshape(-1, len(vectors))[: len(rows)]


class Onnx:
    """A transformer and its tokenizer, on one thread a call."""

    def __init__(self, folder: Path, graph: Path, max_tokens: int = MAX_TOKENS) -> None:
        from tokenizers import Tokenizer, Truncation

        if not (onnxruntime := optional.library("onnxruntime")):
            raise ModelError(optional.absence("onnxruntime"))
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        try:
            tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_tokens)
            self.tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library has an error class of its own to catch
            raise ModelError(f"the model in {folder} cannot be loaded: {error}") from None
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def run(self, text: str | tuple[str, str]) -> tuple[list[int], Floats]:
        """One text at a time: in a batch, a quantised model's answer depends on the other texts."""
        encoded = self.tokenizer.encode(text)
        given = {
            "input_ids": encoded.ids,
            "attention_mask": encoded.attention_mask,
            "token_type_ids": encoded.type_ids,
        }
        feed = {name: np.array([given[name]], np.int64) for name in self._inputs}
        return given["input_ids"], self._session.run(None, feed)[0][0]


class Embedder:
    name: str
    tuned = False  # whether this is the model that the token weights were fitted on

    def embed(self, texts: Sequence[str], timeout: float = 60, workers: int = 1) -> list[Embedded]:
        raise NotImplementedError

    def begin(self, texts: Sequence[str], timeout: float) -> Callable[[], list[Embedded]]:
        """Start embedding, in the background if possible. The returned function waits for it."""
        embedded = self.embed(texts, timeout)
        return lambda: embedded

    @cached_property
    def bias(self) -> Floats:
        return np.array([embedded.vector for embedded in self.embed(UNRELATED, timeout=1)])


class LocalEmbedder(Embedder):
    def __init__(self, name: str, folder: Path, graph: Path, tuned: bool) -> None:
        self.name = f"{name}, {graph.stat().st_size} bytes"
        self.tuned, self._model = tuned, Onnx(folder, graph)
        self._pool = ThreadPoolExecutor(2)  # kept, since starting a thread would slow each prompt
        pooling = json.loads(files.read_text(folder / "1_Pooling" / "config.json") or "{}")
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))

    def embed(self, texts: Sequence[str], timeout: float = 60, workers: int = 1) -> list[Embedded]:
        if workers == 1:
            return [self._embed(text) for text in texts]
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(self._embed, texts))

    def begin(self, texts: Sequence[str], timeout: float) -> Callable[[], list[Embedded]]:
        futures = [self._pool.submit(self._embed, text) for text in texts]
        return lambda: [future.result() for future in futures]

    def _embed(self, text: str) -> Embedded:
        ids, states = self._model.run(_fit(text))
        if states.ndim == 1:
            return Embedded(unit(states))
        vector = unit(states[0] if self._first_token else states.mean(axis=0))
        if not self.tuned:
            return Embedded(vector)
        pieces = (self._model.tokenizer.id_to_token(id) or "" for id in ids)
        telling = [piece.lstrip("#").isalnum() and piece not in STOP_WORDS for piece in pieces]
        return Embedded(vector, unit(states[telling]) if any(telling) else vector[None])


class RemoteEmbedder(Embedder):
    def __init__(self, url: str, model: str, key_variable: str) -> None:
        self.name = f"{model} at {url}"
        self._url = endpoint.address(url, "/embeddings")
        self._model, self._key_variable = model, key_variable
        self._max_batch, self._max_characters = sys.maxsize, MAX_CHARACTERS

    def embed(self, texts: Sequence[str], timeout: float = 60, workers: int = 1) -> list[Embedded]:
        """Servers cap a batch and a text without saying where, so one that is refused is halved."""
        vectors: list[Floats] = []
        size, length = self._max_batch, self._max_characters
        deadline, is_patient = time.monotonic() + timeout, timeout >= PATIENT_TIMEOUT
        while batch := [_fit(text)[:length] for text in texts[len(vectors) : len(vectors) + size]]:
            seconds = timeout if is_patient else max(deadline - time.monotonic(), 0.001)
            try:
                vectors.extend(self._request(batch, seconds, is_patient))
                self._max_batch, self._max_characters = size, length
            except endpoint.EndpointError as error:
                is_least = len(batch) == 1 and len(batch[0]) <= MIN_CHARACTERS
                if is_least or error.status not in TOO_LARGE:
                    raise ModelError(f"the endpoint gave no embeddings: {error}") from None
                if len(batch) > 1:
                    size = len(batch) // 2
                else:  # it was the text, so the batches were cut for nothing
                    size, length = sys.maxsize, len(batch[0]) // 2
        return [*map(Embedded, vectors)]

    def _request(self, texts: list[str], timeout: float, is_patient: bool) -> Floats:
        body = {"model": self._model, "input": texts}
        key = os.environ.get(self._key_variable, "").strip()
        post = endpoint.post_patiently if is_patient else endpoint.post
        reply = post(self._url, key, body, timeout, MAX_REPLY_BYTES)
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            # A server may leave out index 0.
            rows = sorted(json.loads(reply)["data"], key=lambda row: int(row.get("index") or 0))
            vectors = np.array([row["embedding"] for row in rows], np.float32)
            vectors = vectors[:, 0] if vectors.shape[1:-1] == (1,) else vectors
            is_whole = vectors.ndim == 2 and len(vectors) == len(texts) and vectors.size
            if is_whole and np.isfinite(vectors).all():
                return unit(vectors)
        said = f"{self._url} did not send a vector for each text: {endpoint.quoted(reply, key)}"
        raise endpoint.EndpointError(redact(said))


def _fit(text: str) -> str:
    return text[:MAX_CHARACTERS].encode(errors="replace").decode()

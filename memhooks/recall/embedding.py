"""Getting the configured models, and embedding what the index holds.

Only `fetch` uses the network for a model. It notes where each lies, so that a hook finds it with
no environment and without importing the hub's client.
"""

import json
import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from memhooks.base import files, optional
from memhooks.base.config import DEFAULTS, load_config
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.secrets.redaction import redact
from memhooks.base.text import shortened
from memhooks.store.index import vector_queries
from memhooks.store.store import Store

if TYPE_CHECKING:
    from memhooks.recall.models import Embedder, Floats, Onnx
    from memhooks.store.index.database import Index

GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
PROXY_VARIABLES = ("HTTPS_PROXY", "ALL_PROXY")
BATCH = 64
MAX_CUES = 6  # embedded for one note; any more are found by their words
# The weights in weights.json were fitted to these files.
REVISIONS = {DEFAULTS["embedding_model"]: "751bff37182d3f1213fa05d7196b954e230abad9"}
WORKERS = min(os.cpu_count() or 1, 4)
_LOADING = threading.Lock()


def fetch(home: Home, report: Callable[[str], object] = str) -> bool:
    """Download the configured models that are missing or damaged, or else `report` why not."""
    config = load_config(home)
    wanted = ["" if config.embedding_url else config.embedding_model, config.reranker_model]
    if any(wanted) and (absence := optional.absence("onnxruntime")):
        report(f"{absence}.")
        return False
    damaged = [name for name in wanted if name in _downloaded(home) and _is_damaged(home, name)]
    missing = [name for name in wanted if name in damaged or (name and not _locate(home, name))]
    causes = {name: _download(home, name, anew=name in damaged) for name in missing}
    for name in filter(causes.get, causes):
        is_embedder = name == config.embedding_model
        lost = "recall is lexical (by words) only" if is_embedder else "searches are not reranked"
        report(
            f"The model {name} could not be fetched, so {lost}: {causes[name]}. "
            "`memhooks reindex` tries again."
        )
    return not any(causes.values())


def is_ready(home: Home) -> bool:
    """Whether recall by meaning is set up. This loads no model."""
    config = load_config(home)
    name = config.embedding_model
    return bool(name and (config.embedding_url or _usable(home, name)))


def embedder(home: Home) -> "Embedder | None":
    """The process's one copy of the model, or None if recall is by words alone."""
    config = load_config(home)
    name = config.embedding_model
    with _LOADING:
        if name and config.embedding_url:
            return _remote(config.embedding_url, name, config.embedding_key_variable)
        found = _usable(home, name) if name else None
        return _local(name, *found) if found else None


def reranker(home: Home) -> "Onnx | None":
    if not (name := load_config(home).reranker_model):
        return None
    if not (found := _locate(home, name)):
        raise MemhooksError(f"the reranker {name} is not on this machine: run memhooks reindex")
    with _LOADING:
        return _cross_encoder(*found)


def embed(home: Home, texts: Sequence[str]) -> "Floats | None":
    """A unit vector for each text, or None with no model."""
    if not texts or not (model := embedder(home)):
        return None
    import numpy as np

    return np.array([embedded.vector for embedded in model.embed(texts)])


def embed_backlog(
    store: Store, progress: Callable[[int], object] | None = None, workers: int = WORKERS
) -> int:
    """Embed the notes that have no vector from the configured model yet. Returns how many."""
    if not (model := embedder(store.home)):
        return 0
    return catch_up(store.index(), model, math.inf, workers, progress)


def catch_up(
    index: "Index",
    model: "Embedder",
    seconds: float,
    workers: int = 1,
    progress: Callable[[int], object] | None = None,
) -> int:
    """Embed notes for up to that many seconds, in row order from the last one embedded."""
    from memhooks.recall import vectors

    deadline, done = time.monotonic() + seconds, 0
    while (left := deadline - time.monotonic()) > 0 and (
        ids := vector_queries.missing(index, model.name, BATCH)
    ):
        notes = index.notes_at(list(ids)).values()
        parts = [["\n".join([note.text, *note.files]), *note.cues[:MAX_CUES]] for note in notes]
        texts = list(dict.fromkeys(chain(*parts)))  # a document's pieces share their headings
        embedded = model.embed(texts, min(seconds, files.LOCK_TIMEOUT), workers)
        of = dict(zip(texts, embedded, strict=True))
        packed = [vectors.stored(of[text], [of[cue] for cue in cues]) for text, *cues in parts]
        if vector_queries.save(index, model.name, ids, packed, min(left, files.LOCK_TIMEOUT)):
            done += len(ids)
            if progress:
                progress(len(ids))
    return done


@lru_cache(maxsize=1)
def _local(name: str, folder: Path, graph: Path) -> "Embedder":
    from memhooks.recall.models import LocalEmbedder

    return LocalEmbedder(name, folder, graph, tuned=name == DEFAULTS["embedding_model"])


@lru_cache(maxsize=1)
def _remote(url: str, name: str, key_variable: str) -> "Embedder":
    from memhooks.recall.models import RemoteEmbedder

    return RemoteEmbedder(url, name, key_variable)


@lru_cache(maxsize=1)
def _cross_encoder(folder: Path, graph: Path) -> "Onnx":
    from memhooks.recall.models import Onnx

    return Onnx(folder, graph, max_tokens=256)


def _usable(home: Home, name: str) -> tuple[Path, Path] | None:
    found = _locate(home, name)
    return found if found and optional.library("onnxruntime") else None


def _locate(home: Home, name: str) -> tuple[Path, Path] | None:
    """A model's folder and graph, if they are on disk."""
    folder = _downloaded(home).get(name) or os.path.join(home.shared, os.path.expanduser(name))
    for graph in GRAPHS:
        if os.path.isfile(f"{folder}/{graph}") and os.path.isfile(f"{folder}/tokenizer.json"):
            return Path(folder), Path(folder, graph)
    return None


def _downloaded(home: Home) -> dict[str, str]:
    return files.read_table(home.shared / "models.json")


def _is_damaged(home: Home, name: str) -> bool:
    from memhooks.recall.models import ModelError, Onnx

    try:
        if found := _locate(home, name):
            Onnx(*found)
    except ModelError:
        return True
    return False


def _download(home: Home, name: str, anew: bool) -> str:
    """Returns why it failed, or nothing."""
    if name.startswith(("/", "~", ".")):
        raise MemhooksError(f"{name} must hold tokenizer.json and one of {', '.join(GRAPHS)}")
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    # The hub's client reads the environment only on import, which may have been long before.
    cache = os.environ.get("HF_HUB_CACHE")
    if not cache and (base := os.environ.get("HF_HOME")):
        cache = os.path.join(base, "hub")
    offline = os.environ.get("HF_HUB_OFFLINE") or os.environ.get("TRANSFORMERS_OFFLINE", "")
    constants.HF_HUB_OFFLINE = offline.upper() in constants.ENV_VARS_TRUE_VALUES

    errors: list[BaseException] = []

    def get(file: str, local: bool) -> str | None:
        try:
            return hf_hub_download(
                name,
                file,
                revision=REVISIONS.get(name),
                cache_dir=cache,
                local_files_only=local,
                force_download=anew,
            )
        except Exception as error:  # offline, refused or absent: it has many classes for each
            errors.append(error)
            return None

    for local in [True] * (not anew) + [False] * (not constants.HF_HUB_OFFLINE):
        errors.clear()
        if (tokenizer := get("tokenizer.json", local)) and any(get(g, local) for g in GRAPHS):
            get("1_Pooling/config.json", local)
            with home.lock("models"):
                known = _downloaded(home) | {name: os.path.dirname(tokenizer)}
                files.write_atomically(home.shared / "models.json", json.dumps(known, indent=2))
            return ""
    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set"
    return _cause(min(errors, key=lambda error: isinstance(error, RemoteEntryNotFoundError)))


def _cause(error: BaseException) -> str:
    """The hub's client reports a proxy's or a certificate's fault as a file that is not cached."""
    while isinstance(error, FileNotFoundError) and error.__cause__:
        error = error.__cause__
    said = f"{type(error).__name__}: {' '.join(str(error).split())}"
    proxied = any(os.environ.get(n) for p in PROXY_VARIABLES for n in (p, p.lower()))
    return shortened(redact(said), 300).rstrip(".") + " (a proxy is set)" * proxied

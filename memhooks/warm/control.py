"""Starting, asking and stopping the warm process. It lives for as long as it holds its lock."""

import os
import threading
import time
from contextlib import closing, suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home, RunFile
from memhooks.base.model import Note
from memhooks.hooks.background import spawn, wait_for_worker
from memhooks.warm.protocol import client
from memhooks.warm.transport import connect, kill_listener, take_lock

if TYPE_CHECKING:
    from memhooks.store.store import Store

SOCKET: RunFile = "warm.sock"
CLIENT = files.bundled("hook-scripts") / "hook.py"
RETRY_AFTER = 300
SEARCH_PATIENCE = 0.8  # for the index and the vectors
_STARTING = threading.Lock()


def start(home: Home, folder: Path | str) -> None:
    """Start one unless one is running or starting. Never waits for it."""
    if not _is_allowed():
        return
    with suppress(FileNotFoundError):
        if 0 <= time.time() - home.run_file("warm.failed").stat().st_mtime < RETRY_AFTER:
            return
    with _STARTING, suppress(OSError):
        if (lock := _take_lock(home)) is not None:
            # The child inherits the lock, so of many hooks at once only one starts anything.
            spawn("memhooks.warm.server", str(home.path), str(folder), keep=lock)
            os.close(lock)


def is_running(home: Home) -> bool:
    if not home.run.is_dir():
        return False
    if (lock := _take_lock(home)) is not None:
        os.close(lock)
    return lock is None


def is_frozen(home: Home) -> bool:
    """Whether it is listening and yet does not answer."""
    try:
        _request(home, "ping", timeout=3)
    except OSError as error:
        return isinstance(error, TimeoutError | BlockingIOError)
    return False


def stop(home: Home) -> None:
    """End the warm process and wait for it, and for any background work, to finish."""
    patience = time.monotonic() + 10
    while is_running(home) and time.monotonic() < patience:
        try:
            _request(home, "stop", timeout=3)
        except TimeoutError:
            with suppress(OSError):
                kill_listener(home.run_file(SOCKET))
        except OSError:
            pass  # it is still starting, or already leaving
        time.sleep(0.02)
    wait_for_worker(home)
    with suppress(OSError):
        home.run_file("stopped").touch()


def announce_changes(store: "Store") -> bool:
    """Have the warm process read and embed what is new, so that the next hook need not.

    False if none has answered.
    """
    with suppress(OSError):
        if _is_allowed() and (root := store.project.root).is_dir():
            return bool(_request(store.home, "catch up", str(root), timeout=2))
    return False


def embed_later(store: "Store") -> bool:
    """As `announce_changes`, but it starts a warm process if need be. False if there is none."""
    if announce_changes(store):
        return True
    start(store.home, store.project.root)
    return _is_allowed() and is_running(store.home)


def search(store: "Store", query: str, **options: Any) -> list[Note]:
    """Search where the model is loaded already, or else here."""
    if _is_allowed():
        project = store.project
        request = (project.id, str(project.root), query, options)
        try:
            found = _request(store.home, "search", request, timeout=2)
        except OSError:
            # One that is still starting will embed the backlog, so this need not wait for that.
            found = _search_in_time(store, query, options) if is_running(store.home) else None
        if isinstance(found, str):
            raise MemhooksError(found)
        if found is not None:
            return [Note(*fields) for fields in found]
    from memhooks.recall.search import search as search_here

    notes = search_here(store, query, **options)
    start(store.home, store.project.root)
    return notes


def search_reply(home: Home, request: tuple[str, str, str, dict[str, Any]]) -> object:
    """The warm process's side of `search`."""
    from memhooks.base.project import Project
    from memhooks.store.store import Store

    id, folder, query, options = request
    try:  # a project with no clone here is known by its id alone
        is_here = os.path.isdir(folder)
        store = Store.open(home, folder) if is_here else Store(home, Project(id, Path(folder)))
        return _search_in_time(store, query, options)
    except MemhooksError as error:
        return str(error)


def _search_in_time(store: "Store", query: str, options: dict[str, Any]) -> list[Any] | None:
    """Each note's fields, or None if the index is too far behind the pages."""
    from memhooks.recall.search import search as search_here

    store = replace(store, deadline=time.monotonic() + SEARCH_PATIENCE)
    notes = search_here(store, query, **options)
    return None if store.behind else [astuple(note) for note in notes]


def _is_allowed() -> bool:
    return os.environ.get("MEMHOOKS_WARM") != "0"


def _take_lock(home: Home) -> int | None:
    return take_lock(home.run / "warm.lock")


def _request(home: Home, kind: str, content: Any = None, *, timeout: float) -> Any:
    link, greeting = connect(home.run_file(SOCKET), timeout)
    with closing(link):
        client.hand_over(link, greeting, (kind, str(CLIENT), content))
        return client.receive(link)

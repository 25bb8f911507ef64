"""Starting, asking and stopping the warm process. It lives for as long as it holds its lock."""

import marshal
import os
import sys
import threading
import time
from contextlib import chdir, suppress
from dataclasses import astuple
from typing import Any

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home, RunFile
from memhooks.base.model import Note
from memhooks.hooks.background import spawn, wait_for_worker
from memhooks.store.store import Store

SOCKET: RunFile = "warm.sock"
ACCEPTED = b"+"
CLIENT = files.bundled("hook-scripts") / "hook.py"
RETRY_AFTER = 300
MAX_SOCKET_PATH = 100
_CHANGING_FOLDER = threading.Lock()


def start(store: Store) -> None:
    """Start one unless one is running or starting. Never waits for it."""
    home = store.home
    if sys.platform == "win32" or os.environ.get("MEMHOOKS_WARM") == "0":
        return
    with suppress(FileNotFoundError):
        if 0 <= time.time() - home.run_file("warm.failed").stat().st_mtime < RETRY_AFTER:
            return
    with suppress(OSError):
        if (lock := _take_lock(home)) is not None:
            # The child inherits the lock, so of many hooks at once only one starts anything.
            spawn("memhooks.warm.server", str(home.path), str(store.project.root), keep=lock)
            os.close(lock)


def is_running(home: Home) -> bool:
    if sys.platform == "win32" or not home.run.is_dir():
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
            _kill(home)
        except OSError:
            pass  # it is still starting, or already leaving
        time.sleep(0.02)
    wait_for_worker(home)
    with suppress(OSError):
        home.run_file("stopped").touch()


def search(store: Store, query: str, **options: Any) -> list[Note]:
    """Search where the model is loaded already, or else here."""
    if sys.platform != "win32" and os.environ.get("MEMHOOKS_WARM") != "0":
        with suppress(OSError, EOFError):
            request = (str(store.project.root), query, options)
            found = marshal.loads(_request(store.home, "search", request, timeout=2))
            if isinstance(found, str):
                raise MemhooksError(found)
            return [Note(*fields) for fields in found]
    from memhooks.recall.search import search as search_here

    notes = search_here(store, query, **options)
    start(store)
    return notes


def search_reply(home: Home, request: tuple[str, str, dict[str, Any]], deadline: float) -> bytes:
    """The warm process's side of `search`. Empty, to leave it to the caller, if it is behind."""
    from memhooks.recall.search import search as search_here

    folder, query, options = request
    try:
        store = Store.open(home, folder)
        store.deadline = deadline
        notes = search_here(store, query, **options)
    except MemhooksError as error:
        return marshal.dumps(str(error))
    return b"" if store.behind else marshal.dumps([astuple(note) for note in notes])


def _take_lock(home: Home) -> int | None:
    import fcntl

    lock = files.private(str(home.run / "warm.lock"), os.O_RDWR | os.O_CREAT)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    return lock


def _connect(home: Home, timeout: float) -> Any:
    import socket

    link = socket.socket(socket.AF_UNIX)
    link.settimeout(timeout)
    try:
        if len(path := os.fsencode(home.run_file(SOCKET))) < MAX_SOCKET_PATH:
            link.connect(path)
        else:
            with _CHANGING_FOLDER, chdir(home.run):
                link.connect(SOCKET)
    except OSError:
        link.close()
        raise
    return link


def _request(home: Home, kind: str, content: Any = None, *, timeout: float) -> bytes:
    import socket

    with _connect(home, timeout) as link:
        link.sendall(marshal.dumps((kind, str(CLIENT), content)))
        link.shutdown(socket.SHUT_WR)
        return b"".join(iter(lambda: link.recv(1 << 16), b"")).removeprefix(ACCEPTED)


def _kill(home: Home) -> None:
    """The kernel says who is at the other end: a pid in a file could by now be anybody's."""
    import signal
    import socket

    local_peer_pid = (0, 2)  # macOS
    option = (socket.SOL_SOCKET, socket.SO_PEERCRED) if sys.platform == "linux" else local_peer_pid
    with suppress(OSError), _connect(home, 1) as link:
        if pid := int.from_bytes(link.getsockopt(*option, 12)[:4], sys.byteorder):
            os.kill(pid, signal.SIGKILL)

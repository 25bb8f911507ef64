"""The warm process: one request at a time, with the model loaded, until it is not wanted."""

import gc
import os
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from memhooks.base import files
from memhooks.base.config import Config, load_config
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.hooks import health
from memhooks.hooks.answer import INDEX_PATIENCE, HookCall, answer
from memhooks.hooks.background import ask_for_worker, end_if_stuck, is_worker_asked_for, tend_worker
from memhooks.store.store import Store
from memhooks.store.watch import allow_many_watches
from memhooks.warm import control
from memhooks.warm.protocol import client
from memhooks.warm.transport import Listener

TICK = 1.0
LULL = 0.1  # a worker starts after this long without a call, so that it slows no hook
STUCK_AFTER = 120


class BacklogEmbedder(threading.Thread):
    """Embeds new memories between requests, so that no reply waits for a backlog."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._due: dict[str, Store] = {}
        self._wake = threading.Event()

    def add(self, store: Store) -> None:
        # Its deadline has passed, so it leaves changed pages to the next reply or the worker.
        self._due[store.project.id] = Store(store.home, store.project, deadline=time.monotonic())
        self._wake.set()

    def run(self) -> None:
        from memhooks.recall.embedding import embed_backlog

        while self._wake.wait():
            self._wake.clear()
            while self._due:
                _, store = self._due.popitem()
                try:
                    embed_backlog(store, workers=1)
                except Exception as error:
                    health.log_failure(store.home, "embedding", error)


class Server:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.embedder = BacklogEmbedder()
        self.code = {path: files.stamp(path) for path in _code_files()}
        self.listener = Listener(Path(control.SOCKET))
        self.socket_stamp = files.stamp(home.run_file(control.SOCKET))

    def serve(self) -> None:
        self.embedder.start()
        called = checked = time.monotonic()
        while True:
            try:
                with closing(self.listener.accept(LULL if is_worker_asked_for() else TICK)) as link:
                    if not self._respond(link):
                        return
                called = time.monotonic()
            except TimeoutError:
                tend_worker(self.home)
            if time.monotonic() - checked >= TICK:
                checked = time.monotonic()
                end_if_stuck(STUCK_AFTER)
                tend_worker(self.home)
                if not self._is_wanted(idle=checked - called):
                    return

    def close(self) -> None:
        tend_worker(self.home)
        if self._owns_socket():
            files.remove(control.SOCKET)

    def _respond(self, link: client.Link) -> bool:
        """False when it is time to leave."""
        link.settimeout(0.3)
        try:
            link.sendall(self.listener.greeting)
            kind, script, content = client.receive(link)
        except (OSError, EOFError, ValueError, TypeError):
            _reply(link, None)
            return True
        if kind == "stop" or not self._is_current(script):
            _reply(link, None)
            return False
        if kind == "hook":
            self._answer_hook(link, content)
        elif kind == "search":
            with suppress(Exception):  # the caller then searches, and meets the fault, itself
                _reply(link, control.search_reply(self.home, content))
                self.embedder.add(Store.open(self.home, content[0]))
        elif kind == "catch up":
            with suppress(Exception):  # the next hook then meets the fault, and reports it
                self.embedder.add(_caught_up(Store.open(self.home, content)))
                _reply(link, True)
        else:
            _reply(link, None)
        return True

    def _answer_hook(self, link: client.Link, call: HookCall) -> None:
        answered = answer(self.home, call, semantic=True)
        _reply(link, answered.stdout)
        if answered.jobs_due:
            ask_for_worker(call[3])
        for store in answered.to_embed:
            self.embedder.add(store)

    def _is_current(self, script: str) -> bool:
        """Whether the caller belongs to this installation, and that is as it was."""
        stamp = self.code[control.CLIENT]
        return files.stamp(script) == stamp == files.stamp(control.CLIENT)

    def _owns_socket(self) -> bool:
        return "" != files.stamp(self.home.run_file(control.SOCKET)) == self.socket_stamp

    def _is_wanted(self, idle: float) -> bool:
        try:
            config = load_config(self.home)
        except (MemhooksError, OSError):
            config = Config()
        unchanged = all(files.stamp(path) == stamp for path, stamp in self.code.items())
        needed = not config.off and idle < config.idle_minutes * 60
        return needed and unchanged and self._owns_socket()


def _reply(link: client.Link, message: object) -> None:
    with suppress(OSError):
        client.send(link, message)


def _rehearse(store: Store) -> None:
    """Load all that a first request would: the lock, the shell parser, the model, the index."""
    from memhooks.procedures import gate  # noqa: F401
    from memhooks.recall.remind import recall
    from memhooks.resume import briefing, recording  # noqa: F401
    from memhooks.shell.kinds import purpose

    with store.home.lock("rehearsal"):
        purpose("git status | cat")
    store.deadline = time.monotonic() + INDEX_PATIENCE
    recall(store, "how are the tests of this project run")


def _caught_up(store: Store) -> Store:
    from memhooks.resume.cards import read_card
    from memhooks.store.conversations import follow_if_changed

    store.deadline = time.monotonic() + LULL  # a hook may be waiting
    follow_if_changed(store, store.index())
    with suppress(MemhooksError):
        read_card(store)  # its parsed tasks are kept
    return store


def _code_files() -> list[Path]:
    loaded = [module for name, module in sys.modules.items() if name.startswith("memhooks")]
    sources = [Path(module.__file__) for module in (*loaded, client) if module.__file__]
    return [control.CLIENT, *sources, *files.bundled("installers").glob("*.toml")]


def main(home_path: str, folder: str) -> None:
    home = Home.locate(home_path)
    os.chdir(home.run)
    end_if_stuck(STUCK_AFTER)
    allow_many_watches()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.setswitchinterval(0.0005)  # a reply waits no longer than this for the embedder
    try:
        if (store := Store.open(home, folder)).is_off:
            return
        _rehearse(store)  # until the socket exists, hooks answer by themselves rather than wait
        server = Server(home)
    except Exception as error:
        health.log_failure(home, "warm process", error)
        home.run_file("warm.failed").touch()
        return
    gc.freeze()
    server.embedder.add(store)
    try:
        server.serve()
    finally:
        server.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # without waiting for the embedder

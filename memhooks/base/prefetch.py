"""Running a generator in a second process, so that two stages of slow work use two cores.

`multiprocessing` would run the caller's main module again, which a library cannot allow.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from queue import Queue
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, BinaryIO, TypeVar

from memhooks.base.errors import MemhooksError

LOOKAHEAD = 128  # items

T = TypeVar("T")


def prefetched(produce: Callable[..., Iterable[T]], *arguments: Any) -> Generator[T]:
    """Yield what `produce(*arguments)` yields, and raise what it raises. All must pickle."""
    words = [sys.executable, "-P", "-m", __name__]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with Popen(words, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env) as child:
        assert child.stdin and child.stdout
        try:
            with child.stdin:
                pickle.dump((produce, arguments), child.stdin)
            while not isinstance(item := pickle.load(child.stdout), Exception):
                yield item
        except (EOFError, pickle.UnpicklingError, BrokenPipeError):
            child.kill()
            raise MemhooksError(f"a process of memhooks ended with code {child.wait()}") from None
        finally:
            child.kill()
    if not isinstance(item, StopIteration):
        raise item


def _serve(request: BinaryIO, replies: BinaryIO) -> None:
    """Once the parent has gone, a write fails and so ends this process."""
    ready = Queue[bytes](LOOKAHEAD)

    def fill() -> None:
        try:
            produce, arguments = pickle.load(request)
            for item in produce(*arguments):
                ready.put(pickle.dumps(item))
            raise StopIteration
        except Exception as error:
            ready.put(pickle.dumps(error))
        finally:
            ready.put(b"")

    threading.Thread(target=fill, daemon=True).start()
    for pickled in iter(ready.get, b""):
        replies.write(pickled)
        replies.flush()


if __name__ == "__main__":
    # With PYTHONUNBUFFERED, a write to `sys.stdout.buffer` is cut short by Ctrl-Z.
    with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
        _serve(sys.stdin.buffer, stdout)

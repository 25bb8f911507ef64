import os
import signal
import sys
import time
from functools import partial
from operator import call

import pytest

from memhooks.base.errors import MemhooksError
from memhooks.base.prefetch import prefetched


def test_items_come_in_order_and_then_the_error():
    numbers = prefetched(map, int, ["1", "2", "three"])
    assert [next(numbers), next(numbers)] == [1, 2]
    with pytest.raises(ValueError, match="three"):
        next(numbers)


def test_a_process_that_dies_is_not_taken_for_the_end():
    with pytest.raises(MemhooksError, match="code 7"):
        list(prefetched(os._exit, 7))


def test_the_process_ends_when_no_more_is_wanted():
    endless = prefetched(iter, os.getpid, None)
    process = next(endless)
    endless.close()
    assert not os.path.exists(f"/proc/{process}")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_being_suspended_in_the_middle_of_an_item_loses_nothing(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    items = prefetched(map, call, [os.getpid, partial(bytes, 2**20)])
    process = next(items)
    time.sleep(0.1)  # for it to fill the pipe
    os.kill(process, signal.SIGSTOP)
    os.waitpid(process, os.WUNTRACED)
    os.kill(process, signal.SIGCONT)
    assert list(items) == [bytes(2**20)]

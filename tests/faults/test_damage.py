import ctypes
import os
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from memhooks.install.doctor import examine
from tests.faults.damage import EVERYTHING, FAULTS, fill, what_works
from tests.hooking import Agent

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's names and modes")


def unprivileged(work):
    """File modes do not bind root, so the work runs in a thread that gives up its capabilities."""

    def run():
        if os.geteuid() == 0:
            header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
            assert ctypes.CDLL(None).capset(header, bytes(24)) == 0
        return work()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


@pytest.mark.parametrize("name", FAULTS)
def test_the_rest_works_and_doctor_names_the_cause(store, repo, name):
    fault = FAULTS[name]
    fill(store, lambda: Agent(store.home, repo))
    fault.cause(store)
    assert unprivileged(lambda: what_works(Agent(store.home, repo))) == EVERYTHING - fault.costs
    findings = unprivileged(lambda: examine(store.home))
    found = [f.text for f in findings if f.state == "fault" and f.subject == "Memory"]
    assert fault.doctor in "\n".join(found) if fault.doctor else not found

"""Time syncs of 10,000 memories through a local bare repository, and the check of team trust.

python -m benchmarks.sync [MEMORIES]
"""

import os
import random
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from memhooks.base.model import Note
from memhooks.store import team
from tests.sync.machines import Machine, bare_repo


def notes(count, pages):
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(5000)]
    return [Note(" ".join(chance.choices(words, k=18)), f"topic {n % pages}") for n in range(count)]


def timed(machine, *arguments):
    """Seconds for the whole command, as a process."""
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "memhooks", *map(str, arguments)],
        cwd=machine.store.project.root,
        env=os.environ | {"MEMHOOKS_HOME": str(machine.home.path)},
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return time.perf_counter() - start


def measure_syncs(folder, count, pages):
    hub, first, second = bare_repo(folder / "hub"), Machine(folder / "a"), Machine(folder / "b")
    first.store.add_new(notes(count, pages))
    times = {"first push": timed(first, "sync", hub), "first pull": timed(second, "sync", hub)}
    times["no change"] = timed(second, "sync")
    for machine in (first, second):
        machine.add(f"Added on {machine.folder.name}", topic="topic 0")
    first.sync()
    times["both changed"] = timed(second, "sync")
    assert len(second.texts()) == count + 2
    figures = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in times.items())
    print(f"{count:,} memories on {pages:,} pages: {figures}")


def measure_trust(folder, pages):
    store = Machine(folder).store
    scope = store.scope("team")
    for number in range(pages):
        store.add(Note("Use pnpm", f"topic {number}", scope="team"))
    assert team.is_trusted(scope) == bool(pages)
    seconds = min(timeit.repeat(lambda: team.is_trusted(scope), number=100, repeat=9)) / 100
    print(f"is_trusted with {pages} team pages: {seconds * 1e6:.0f} µs")


def main(count=10_000):
    with tempfile.TemporaryDirectory() as folder:
        for pages in (1, 100, count):
            measure_syncs(Path(folder, f"sync-{pages}"), count, pages)
        for pages in (0, 10, 200):
            measure_trust(Path(folder, f"trust-{pages}"), pages)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""What a dream finds among planted pairs, and how its time grows with the store."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memhooks.base.home import Home
from memhooks.recall.embedding import fetch
from memhooks.store.store import Store
from memhooks.upkeep.dream import dream
from tests.upkeep.planted import filler, labelled_pairs, outcomes, plant


def seeded(folder, name, size, topics=1):
    store = Store.open(Home.locate(Path(folder) / "home"), folder)
    pairs = labelled_pairs(name)
    store.add_new(filler(size - 2 * len(pairs), topics))
    planted = plant(store, pairs, time.time())
    store.index().close()
    return store, planted


def findings(name, with_model):
    with tempfile.TemporaryDirectory() as folder:
        store, planted = seeded(folder, name, 2000)
        if with_model and not fetch(store.home):
            sys.exit("the embedding model could not be fetched")
        print(f"\n{name}, among 2,000 memories, {'with' if with_model else 'without'} a model")
        for label, fates in outcomes(planted, dream(store)).items():
            print(f"  {label:14}{fates.total():3}  {dict(fates.most_common())}")


def timing(size, topics):
    with tempfile.TemporaryDirectory() as folder:
        store, _ = seeded(folder, "held_out", size, topics)
        command = [sys.executable, "-m", "memhooks", "dream"]
        environment = {"MEMHOOKS_HOME": str(store.home.path), "HOME": folder}
        start, used = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        wall, processor = time.perf_counter() - start, sum(os.times()[2:4]) - used
        print(f"  {size:7,} memories, {topics:4} pages: {wall:5.1f} s ({processor:.1f} s of CPU)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="*", default=["tuning", "held_out"])
    parser.add_argument("--sizes", nargs="*", type=int, default=[10_000, 40_000])
    parser.add_argument("--model", action="store_true", help="use the embedding model")
    options = parser.parse_args()
    for name in options.sets:
        findings(name, options.model)
    print("\n`memhooks dream`, as a whole process")
    for size in options.sizes:
        timing(size, 1)
        timing(size, size // 50)

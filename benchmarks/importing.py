"""Time and size of a transcript import: `python -m benchmarks.importing [FOLDER]`."""

import sys
import tempfile
import time
from pathlib import Path

from memhooks.base.home import Home
from memhooks.base.project import Project
from memhooks.core.importing import import_path
from memhooks.recall.embedding import embed_backlog
from memhooks.store.store import Store
from tests.support import SHARED


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def main():
    source = Path(sys.argv[1]) if sys.argv[1:] else SHARED / "data/real/transcripts"
    if not source.exists():
        sys.exit(f"needs {source}")
    with tempfile.TemporaryDirectory() as scratch:
        home = Home.locate(Path(scratch, "home"))
        store, began = Store.open(home, scratch), time.perf_counter()
        report = import_path(store, source)
        print(*report.lines(), sep="\n")
        print(f"{size(source) / 1e6:.1f} MB in {time.perf_counter() - began:.1f} s")
        print(f"home after the import: {size(home.path) / size(source):.1%} of that")
        print("second import:", import_path(store, source).lines()[0])
        for id in report.projects:
            used = Store(home, Project(id, Path(scratch)))
            embed_backlog(used)
            used.index().close()
        print(f"home with every index built: {size(home.path) / size(source):.1%}")


if __name__ == "__main__":
    main()

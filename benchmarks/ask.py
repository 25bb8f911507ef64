"""How often `ask` cites the right memory, and admits that a near miss is not an answer."""

import sys
import tempfile
from pathlib import Path

from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.recall.embedding import embed_backlog, fetch
from memhooks.store.store import Store
from memhooks.views.ask import ask
from tests.support import ROOT


def measure(store, rows):
    """Each row is a memory, a question that it answers, and one that no memory does."""
    right = sum(
        [n.text for n in ask(store, asked).citations[:1]] == [text] for text, asked, _ in rows
    )
    silent = sum(not ask(store, unknown).citations for _, _, unknown in rows)
    return f"right citation first {right}/{len(rows)}, does not know {silent}/{len(rows)}"


if __name__ == "__main__":
    lines = (ROOT / "tests/data/upkeep/questions.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines]
    with tempfile.TemporaryDirectory() as folder:
        store = Store.open(Home.locate(Path(folder) / "home"), folder)
        store.add_new(Note(text) for text, _, _ in rows)
        for label in ("without a model", "with a model"):
            if label == "with a model" and not fetch(store.home):
                sys.exit("the embedding model could not be fetched")
            embed_backlog(store)
            print(f"{label}: {measure(store, rows)}")

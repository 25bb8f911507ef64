import subprocess
import sys
import tempfile
from pathlib import Path

import memfmt as reference
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from memfmt import cli as reference_cli

from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.entities import graph
from memhooks.entities.relations import save
from memhooks.exchange import memfmt, memfmt_export
from memhooks.procedures import book, runs, view
from memhooks.procedures.model import stated
from memhooks.store.entities import Names
from memhooks.store.store import Store


@pytest.fixture
def filled(store):
    job = {"type": "works at", "target": "Acme: EU", "since": "2020-01-01", "until": "2021-01-01"}
    save(store, Note("Prefers tea", "Ana", tier="core"), "person", ["Nita"], [job])
    store.add(Note("Reset it — in development\n```\nmake reset\n```", "ledger"))
    store.add(Note("The deploy hung", "ops", "episode", source="chat", at="2026-11-02"))
    store.expire(store.add(Note("Uses npm", "ledger")))
    rules = stated(after=["pytest"], branch=["main"], clean=True)
    procedure = book.save(store, "push", ["git push"], ["pytest", "git push"], rules)
    runs.add_past(store, procedure, 3, 1, "test")
    return store


def test_the_real_program_validates_and_reads_it(filled, cli, tmp_path):
    cli("export", tmp_path / "out", "--format", "memfmt")
    command = [sys.executable, "-m", "memfmt", "validate", tmp_path / "out"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.count("valid —") == 1
    memory = reference.load(tmp_path / "out")
    assert [fact for entity in memory.entities for fact in entity.facts] == ["Prefers tea"]
    assert (memory.procedures[0].success_count, memory.procedures[0].fail_count) == (3, 1)


def test_it_comes_back_in(filled, tmp_path):
    memfmt_export.write(filled, tmp_path / "out")
    other = Store.open(Home.locate(tmp_path / "other"))
    texts = {note.text for note in memfmt.read(other, tmp_path / "out")}
    assert texts >= {note.text for note in filled.index().notes() if note.holds()}
    assert Names(other).get("Nita") == Names(filled).get("Nita")
    (job,) = graph.relations(other, "Ana", history=True)
    assert (job.target, job.note.since, job.note.until) == ("Acme: EU", "2020-01-01", "2021-01-01")
    was, now = (view.record(store, book.find(store, "push")) for store in (filled, other))
    for key in ("triggers", "preconditions", "steps", "passed", "failed"):
        assert was[key] == now[key]


def test_a_folder_in_use_is_left_alone(filled, repo):
    with pytest.raises(MemhooksError, match="in use"):
        memfmt_export.write(filled, repo)


PIECES = ["a", "A", "é", "語" * 30, " ", "\n", " — ", "—", "→", "## ", "# ", "```", "**", "- ", ":"]
PIECES += [
    "/",
    "\\",
    '"',
    "[x → y]",
    "]]",
    "|",
    " (2)",
    "(1✓/0✗)",
    "**Outcome**",
    "\x85",
    ".",
    "---",
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).filter(str.strip)
names = texts.filter(lambda text: len(text.encode()) < 100)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(texts, names, names), max_size=4))
def test_any_store_is_valid(repo, tmp_path, rows):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    store = Store.open(Home.locate(folder / "home"))
    for text, topic, other in rows:
        relation = {"type": "knows", "target": f"x{other}", "detail": text}
        save(store, Note(text, topic), other, [other], [relation])
        store.add(Note(text, other, "episode", source=text))
        book.save(store, topic, ["git push"], [text], stated(checks=[text]), why=text)
    memfmt_export.write(store, folder / "out")
    assert reference_cli.main(["validate", str(folder / "out")]) == 0


def test_no_file_has_the_name_of_a_windows_device(store, tmp_path):
    for topic in ("Aux", "nul.js", "CONIN$", "Conrad"):
        store.add(Note(f"It is called {topic}", topic))
    memfmt_export.write(store, tmp_path / "out")
    names = {path.stem for path in (tmp_path / "out" / "entities").iterdir()}
    assert names == {"_Aux", "_nul.js", "_CONIN$", "Conrad"}

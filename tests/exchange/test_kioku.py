import shutil
import sqlite3
from contextlib import closing

import pytest

from memhooks.base.errors import MemhooksError
from memhooks.entities import graph
from memhooks.exchange import formats, kioku
from memhooks.store.entities import Names
from tests.support import ROOT

SAMPLE = ROOT / "tests/data/peers/kioku-lite"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "profile")


@pytest.mark.parametrize("form", ["dump", "database", "database alone", "graph.json", "crlf"])
def test_memories_and_the_graph_with_its_windows(store, copy, form):
    dump, log = copy / "data/kioku.db.sql", copy / "memory/2027-01-02.md"
    if form.startswith("database"):
        with closing(sqlite3.connect(copy / "data/kioku.db")) as db:
            db.executescript(dump.read_text())
    if form == "crlf":
        log.write_text("\ufeff" + log.read_text(), newline="\r\n")
    elif form != "dump":
        dump.unlink()
    if form == "database alone":
        log.unlink()
    assert formats.format_of(copy) == "kioku-lite"
    notes = {note.text[:17]: note for note in kioku.read(store, copy) if note.kind == "fact"}
    assert len(notes) == 4
    assert notes["Åsa said: refunds"].text.endswith(
        "---\nThis line follows a rule inside the same memory."
    )
    moved = notes["Tillbox moved to "]
    assert (moved.at, moved.since) == ("2027-01-02T08:38:44Z", "2026-03-01")
    assert (moved.metadata["mood"], moved.metadata["tags"]) == ("relieved", ["tooling"])
    assert [r.target for r in graph.relations(store, "Tillbox", as_of="2025-06-01")] == ["npm"]
    assert [r.target for r in graph.relations(store, "Tillbox", as_of="2026-06-01")] == ["pnpm"]
    assert Names(store).resolve("Mara") == "Mara Lindqvist"
    assert kioku.read(store, copy) == []


def test_a_memory_ends_with_the_last_of_its_relations(store):
    (npm,) = [n for n in kioku.read(store, SAMPLE) if n.text.startswith("Tillbox uses npm")]
    assert (npm.until, npm.timeline) == ("2026-03-01", True)


def test_a_dump_cannot_write_to_another_file(store, copy, tmp_path):
    (copy / "data/kioku.db.sql").write_text(f"ATTACH '{tmp_path}/x.db' AS x; CREATE TABLE x.t(a);")
    with pytest.raises(MemhooksError, match="not authorized"):
        kioku.read(store, copy)
    assert not (tmp_path / "x.db").exists()


def test_a_damaged_database_is_named(store, copy):
    (copy / "data/kioku.db").write_text("not a database, though long enough to look for a header")
    with pytest.raises(MemhooksError, match=r"kioku\.db: file is not a database"):
        kioku.read(store, copy)

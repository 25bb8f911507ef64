import shutil

import pytest

from memhooks.base.errors import MemhooksError
from memhooks.entities import graph
from memhooks.exchange import formats, memfmt
from memhooks.procedures import book, view
from memhooks.store.entities import Names
from tests.support import ROOT

SAMPLE = ROOT / "tests/data/peers/memfmt"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "memory")


def test_facts_relations_knowledge_and_episodes(store):
    assert formats.format_of(SAMPLE) == "memfmt"
    notes = {note.text.split("\n")[0]: note for note in memfmt.read(store, SAMPLE)}
    assert notes["Uses PostgreSQL 16 for the ledger"].source == "memfmt:entities/Tillbox.md"
    assert "make db-seed" in notes["Reset the ledger — Development databases only"].text
    assert notes["Staging deploy hung on a migration"].at == "2026-11-02"
    assert Names(store).get("CI/CD: staging").type == "technology"
    assert [
        (r.subject, r.type, r.target, r.note.since) for r in graph.relations(store, "Tillbox")
    ] == [
        ("Tillbox", "deployed by", "CI/CD: staging", ""),
        ("Mara Lindqvist", "leads", "Tillbox", "2026-01-01"),
    ]


def test_procedures_keep_their_counts_however_often_they_are_imported(store):
    memfmt.read(store, SAMPLE)
    assert memfmt.read(store, SAMPLE) == []
    deploy = view.record(store, book.find(store, "Deploy Tillbox"))
    assert deploy["triggers"] == ["alembic upgrade head", "git push origin main"]
    assert (deploy["passed"], deploy["failed"]) == (1, 0)
    assert [(s["passed"], s["failed"]) for s in deploy["steps"]] == [(5, 0), (1, 0), (5, 0), (4, 1)]
    assert deploy["preconditions"][0]["value"] == "The workers are stopped"


def test_a_removed_procedure_stays_removed(store):
    memfmt.read(store, SAMPLE)
    book.remove(store, "Rotate logs")
    memfmt.read(store, SAMPLE)
    assert [procedure.name for procedure in book.load(store)] == ["Deploy Tillbox"]


def test_a_procedure_with_no_command_is_kept_as_a_memory(store, copy):
    page = copy / "procedures/Rotate logs.md"
    page.write_text(page.read_text().replace("make rotate-logs", "Phone the host (2✓/1✗)"))
    (note,) = [n for n in memfmt.read(store, copy) if "Rotate logs" in n.text]
    assert "1. Phone the host (2✓/1✗)" in note.text


def test_files_as_people_save_them_give_the_same(store, copy):
    memfmt.read(store, SAMPLE)
    for page in copy.rglob("*.md"):
        front, rule, body = page.read_text().partition("\n---\n")
        body = body.replace("\n- ", "\n\n* ").replace("## Steps", "## STEPS")
        page.write_text(f"\ufeff{front}{rule}{body}", newline="\r\n")
    assert formats.format_of(copy) == "memfmt"
    assert memfmt.read(store, copy) == []


def test_a_bad_file_is_named_and_nothing_is_written(store, copy):
    page = next((copy / "episodes").iterdir())
    page.write_text(page.read_text().replace("happened: 2026-11-02", "happened: 02/11/2026"))
    with pytest.raises(MemhooksError, match=r"Staging deploy.*not a date"):
        memfmt.read(store, copy)
    assert store.scope().page_names() == []

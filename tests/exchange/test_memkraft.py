import shutil

import pytest

from memhooks.base.errors import MemhooksError
from memhooks.entities import graph
from memhooks.exchange import formats, memkraft
from memhooks.store.entities import Names
from tests.support import ROOT

SAMPLE = ROOT / "tests/data/peers/memkraft"


def test_each_fact_comes_once_with_its_source_and_no_filler(store):
    assert formats.format_of(SAMPLE) == "memkraft"
    notes = memkraft.read(store, SAMPLE)
    assert sorted(
        (n.topic, n.text, n.source) for n in notes if n.kind == "fact" and not n.since
    ) == [
        ("Mara Lindqvist", "Leads the [[Tillbox]] payments team", "standup 2026-11-02"),
        ("Mara Lindqvist", "Prefers pull requests under 300 lines", "code review"),
        ("Odile Fenwick", "the CTO of Quillmark in Lisbon", "newsletter"),
        ("Tillbox", "Uses PostgreSQL 16 for the ledger", "docs/architecture.md"),
        ("Tillbox", "Åsa said: refunds above 500 € need approval | no exceptions", "chat"),
    ]
    assert {note.tier for note in notes} == {"recall"}
    assert Names(store).get("mara-lindqvist").type == "person"
    assert memkraft.read(store, SAMPLE) == []


def test_windows_relations_and_records(store):
    notes = {note.text.split("\n")[0]: note for note in memkraft.read(store, SAMPLE)}
    npm = notes["package_manager: npm"]
    assert (npm.since, npm.until, npm.holds()) == ("2025-01-10", "2026-03-01", False)
    assert notes["package_manager: pnpm"].holds()
    (leads,) = graph.relations(store, "Tillbox")
    assert (leads.subject, leads.type, leads.note.since) == (
        "Mara Lindqvist",
        "leads",
        "2026-01-01",
    )
    assert "Why: installs were slow" in notes["Move Tillbox to pnpm"].text
    assert notes["Staging deploy hangs on migration"].kind == "gotcha"
    assert notes["Released Tillbox 2.4"].metadata["tags"] == ["release"]


def test_a_fact_that_has_ended_since_the_last_import_ends_here(store, tmp_path):
    copy = shutil.copytree(SAMPLE, tmp_path / "memory")
    (pnpm,) = [note for note in memkraft.read(store, copy) if note.text == "package_manager: pnpm"]
    facts = copy / "facts/tillbox.md"
    facts.write_text(facts.read_text().replace("2026-03-01..)", "2026-03-01..2026-09]"))
    assert memkraft.read(store, copy) == []
    assert store.get(pnpm.id).until == "2026-09-30"


@pytest.mark.parametrize("line", ["{broken", "[1]", '{"ts": "2027-01-02"}'])
def test_a_bad_event_is_named_and_nothing_is_written(store, tmp_path, line):
    copy = shutil.copytree(SAMPLE, tmp_path / "memory")
    (copy / "sessions/x.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(MemhooksError, match=r"x\.jsonl, line 2"):
        memkraft.read(store, copy)
    assert store.scope().page_names() == []

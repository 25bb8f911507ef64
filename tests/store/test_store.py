import random
import shutil
import subprocess
import sys
import time

import pytest

from memhooks import Memory
from memhooks.base.errors import MemhooksError, NotFoundError
from memhooks.base.model import AGENT, Note
from memhooks.store.forgetting import forget
from memhooks.store.store import Store
from tests.hooking import Agent
from tests.support import files_holding, make_repo, texts

WRITER = """
import sys
from memhooks import Memory
memory = Memory()
for n in range(int(sys.argv[2])):
    print(memory.add(f"Fact {n} of writer {sys.argv[1]}", topic=f"page {n % 2}").id, flush=True)
"""


def writer(name, count):
    command = [sys.executable, "-c", WRITER, str(name), str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_saying_it_twice_adds_no_twin_but_updates_it(store):
    first = store.add(Note("Use pnpm"))
    second = store.add(Note("Use pnpm", tier="core", cues=["installing"]))
    assert second.id == first.id
    assert [(n.tier, n.cues) for n in store.index().notes()] == [("core", ["installing"])]


def test_topics_that_differ_in_case_share_a_page(store):
    store.add(Note("One", topic="Build"))
    assert store.add(Note("Two", topic="build")).topic == "Build"
    assert store.scope().page_names() == ["topics/Build.md"]


def test_a_superseded_memory_stays_ended_when_the_clock_is_set_back(store, monkeypatch):
    old = store.add(Note("Port is 80", at="2020-01-01"))
    new = store.supersede(old, Note("Port is 443"))
    monkeypatch.setattr(time, "time", lambda: 1.6e9)
    assert not store.get(old.id).holds()
    assert store.get(old.id).holds(1.6e9)
    assert store.get(old.id).replaced_by == new.id
    assert store.get(new.id).holds()


def test_a_memory_holds_through_its_last_day(store):
    assert store.add(Note("Freeze", until=time.strftime("%Y-%m-%d"))).holds()
    assert not store.add(Note("Old freeze", until="2001-01-01")).holds()


@pytest.mark.parametrize("pages", [1, 60])
def test_hand_edits_show_at_once_however_many_pages_there_are(store, pages):
    store.add_new(Note(f"Fact {n}", topic=f"t{n}") for n in range(pages))
    for _ in range(3):
        assert len(texts(store)) == pages
    path = store.scope().path("topics/t0.md")
    path.write_text(path.read_text().replace("Fact 0", "Fact X") + "* Typed\n")
    assert {"Fact X", "Typed"} <= set(texts(store))
    (path.parent / "deep").mkdir()
    (path.parent / "deep" / "new.md").write_text("- Nested\n")
    path.unlink()
    assert {"Fact X", "Nested"} & set(texts(store)) == {"Nested"}


def test_a_hand_typed_memory_keeps_its_id_when_changed(store):
    store.scope().write("topics/notes.md", "* Typed by hand\n")
    (note,) = store.index().notes()
    store.update(note, tier="core")
    assert store.get(note.id).tier == "core"


def test_a_core_page_does_not_lend_its_tier_to_an_agent(store):
    store.add(Note("Mine", topic="rules"))
    store.promote_page(store.pages("rules")[0], "core")
    store.add(Note("Mine too", topic="rules"))
    store.add(Note("The agent's", topic="rules", author=AGENT))
    assert [note.tier for note in store.index().notes()] == ["core", "core", "recall"]


@pytest.mark.parametrize("harm", ["delete", "corrupt"])
def test_the_cache_can_be_lost(store, harm):
    store.add_new(Note(f"Fact {n}") for n in range(5))
    index = store.index()
    before = index.notes()
    if harm == "delete":
        shutil.rmtree(store.home.cache)
    else:
        index.close()
        index.path.write_bytes(b"not a database" * 500)
    assert store.index().notes() == before


def test_one_unreadable_page_leaves_the_rest_working_and_is_never_overwritten(store):
    store.add(Note("Readable"))
    path = store.scope().path("topics/bad.md")
    path.write_bytes("- Café".encode("utf-16"))
    assert texts(store) == ["Readable"]
    assert "bad.md is not UTF-8" in store.index().problems()[0]
    with pytest.raises(MemhooksError, match="not UTF-8"):
        store.add(Note("More", topic="bad"))
    assert path.read_bytes() == "- Café".encode("utf-16")


def test_a_newer_format_is_refused_untouched(store, repo):
    store.add(Note("Readable"))
    (store.home.memory / "FORMAT").write_text("2\n")
    before = sorted(store.home.memory.rglob("*"))
    with pytest.raises(MemhooksError, match="upgrade memhooks"):
        Store.open(store.home, repo)
    assert not Agent(store.home, repo).prompt("Readable").context
    assert sorted(store.home.memory.rglob("*")) == before


def test_secrets_are_masked_in_every_field(store):
    secret = "ghp_" + "Fake1234" * 4 + "Fake"
    fields = {"topic": secret, "source": secret, "author": secret, "cues": [secret]}
    store.add(
        Note(f"Use {secret}", **fields, metadata={"a": [secret], "password": "hunter2hunter2"})
    )
    assert len(store.index().notes()) == 1
    assert not files_holding(store.home.path, secret)
    assert not files_holding(store.home.path, "hunter2hunter2")
    assert not list(store.home.path.rglob("*ghp_*"))


@pytest.mark.parametrize("scope", ["project", "user"])
def test_what_is_forgotten_is_in_no_file_and_does_not_come_back(store, repo, tmp_path, scope):
    text = 'The "zanzibar" cluster is being retired'
    note = store.add(Note(text, scope=scope))
    other = Store.open(store.home, make_repo(tmp_path / "other"))
    for place in (store, other)[: 1 + (scope == "user")]:
        agent = Agent(store.home, place.project.root)
        agent.prompt(f"{text}, so migrate the jobs")
        agent.stop()
    assert files_holding(store.home.journal, "zanzibar")
    forget(store, note.id)
    assert not files_holding(store.home.path, "zanzibar")
    assert store.add_new([Note(text.upper() + ".")]) == []
    with pytest.raises(NotFoundError):
        store.get(note.id)
    assert store.add(Note(text)).id != note.id


def test_forgetting_an_extracted_sentence_takes_its_relation_and_its_original(store):
    memory = Memory.of(store)
    memory.extract("Odile Fenwick works at Globex Corporation and prefers tea.")
    (said,) = store.index().select("kind != 'relationship' AND text LIKE '%works at%'")
    memory.forget(said.id)
    assert not files_holding(store.scope().path("topics"), "works at")
    assert not files_holding(store.scope().path("documents"), "works at")


def test_forgetting_takes_the_twins_that_were_merged_into_it(store):
    store.add_new(
        [Note("The zanzibar cluster is retired"), Note("the Zanzibar cluster is retired!")]
    )
    Memory.of(store).dream()
    (kept,) = [note for note in store.index().notes() if note.holds()]
    forget(store, kept.id)
    assert store.index().notes() == []


def test_sixteen_writers_lose_nothing(store):
    writers = [writer(name, 8) for name in range(16)]
    acknowledged = {id for process in writers for id in process.communicate()[0].split()}
    assert len(acknowledged) == 128
    assert {note.id for note in store.index().notes()} == acknowledged


def test_killed_writers_lose_nothing_acknowledged(store):
    chance, acknowledged = random.Random(1), set()
    for round in range(4):
        for process in [writer(f"{round}-{name}", 10_000) for name in range(4)]:
            acknowledged.add(process.stdout.readline().strip())
            time.sleep(chance.random() / 50)
            process.kill()
            acknowledged.update(process.communicate()[0].split())
    notes = store.index().notes()
    assert acknowledged <= {note.id for note in notes}
    assert all(note.text.startswith("Fact ") and note.source == "api" for note in notes)

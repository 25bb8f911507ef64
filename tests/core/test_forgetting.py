import json

import pytest

from memhooks.api import Memory
from memhooks.base.events import Event
from memhooks.base.model import Note
from memhooks.hooks import health
from memhooks.store.journal import Journal
from memhooks.store.proposals import Proposal, pending, propose
from memhooks.store.store import Store
from memhooks.sync.history import checkpoint
from tests.support import make_repo, texts
from tests.sync.machines import Machine, all_history, bare_repo
from tests.transcripts import ClaudeTranscript

KEY, RULE = "zq7-Wombat-41x", "Deploy to staging first"
CARD = f"# main\n\nPlease {RULE.lower()} and then use {KEY}\n"


@pytest.fixture
def other(home, tmp_path):
    store = Store.open(home, make_repo(tmp_path / "blog"))
    store.scope().write("cards/main.md", CARD)
    Journal(store, "b").append(Event("prompt", text=CARD))
    return store


def holding(home, text):
    paths = (path for path in home.path.rglob("*") if path.is_file())
    return [path for path in paths if text.lower().encode() in path.read_bytes().lower()]


def test_a_projects_memory_is_forgotten_in_no_other_project(cli, store, other):
    before = {path: path.read_bytes() for path in holding(store.home, RULE)}
    cli("forget", store.add(Note(RULE)).id, "--purge")
    assert {path: path.read_bytes() for path in before} == before


def test_a_users_memory_is_forgotten_in_every_project(cli, store, other):
    note = store.add(Note(RULE, scope="user"))
    other.index()
    assert other.project.id in cli("forget", note.id).output
    assert holding(store.home, RULE) == []


@pytest.mark.parametrize("consent", [[], ["--yes"]])
def test_a_twin_is_shown_and_goes_only_with_consent(cli, store, consent):
    note, twin = store.add(Note(RULE, "a")), store.add(Note(RULE, "b", tier="core"))
    assert twin.id in cli("forget", note.id, *consent).output
    assert texts(store) == ([] if consent else [RULE])


def test_the_api_names_what_went_and_what_stayed(store):
    ended = store.expire(store.add(Note(RULE, "c")))
    note, twin = store.add(Note(RULE, "a")), store.add(Note(RULE, "b"))
    assert Memory().forget(note.id).metadata == {"also_forgotten": [ended.id], "twins": [twin.id]}


def test_a_purge_names_the_places_that_still_hold_a_pasted_key(cli, store):
    store.scope().write("cards/main.md", CARD)
    line = store.add(Note(f"Asked: use {KEY} for the upload", page="sessions/one.md"))
    said = cli("forget", line.id, "--purge").output
    assert "cards/main.md" in said and "--text" in said


def test_purging_a_session_line_takes_its_pasted_key_out_of_history(cli, store, repo, tmp_path):
    past = ClaudeTranscript(tmp_path / "s.jsonl", repo).turn(
        f"Set up the uploader, it wants {KEY} in the header, then retry the upload",
        f"I put {KEY} in the header and the upload works now.",
    )
    cli("import", past.path)
    line = next(note for note in store.index().notes() if KEY in note.text)
    assert "still in" not in cli("forget", line.id, "--purge").output
    assert holding(store.home, KEY) == [] and KEY not in all_history(store.home)
    past.path.write_text(past.path.read_text().replace('"sessionId": "', '"sessionId": "2'))
    cli("forget", "--text", KEY)
    cli("import", past.path)
    assert holding(store.home, KEY) == []


def test_a_text_is_shown_then_erased_everywhere_and_stays_out(cli, store, other):
    store.add_all([Note(KEY), Note(f"Upload with {KEY.upper()}", cues=[KEY])])
    other.add(Note(f"The blog has {KEY} too"))
    propose(store, Proposal("rule", f"Always use {KEY}"))
    health.log_failure(store.home, "hook", ValueError(KEY))
    call = Event("tool", text=json.dumps({"note": f"with\n{KEY}"}))
    Journal(store, "a").append(call)
    for each in (store, other):
        each.index()
        checkpoint(each)
    before = holding(store.home, KEY)
    shown = cli("forget", "--text", KEY, ok=False).output
    assert holding(store.home, KEY) == before
    assert all(str(path).removesuffix("-wal") in shown for path in before)
    assert "still in the history" in cli("forget", "--text", KEY, "--yes").output
    said = cli("forget", "--text", KEY, "--purge", "--yes").output
    assert "still in the history" not in said and "transcripts" in said and KEY not in said
    Journal(other, "c").append(call)
    store.add_new([Note(KEY), Note(f"Imported {KEY}")])
    assert texts(store) == ["Upload with [forgotten]", "Imported [forgotten]"]
    assert holding(store.home, "wombat") == pending(store) == []
    assert "wombat" not in all_history(store.home).lower()


@pytest.mark.parametrize("word", ["source", "prompt", "gotcha"])
def test_erasing_a_word_leaves_our_own_records_whole(store, word):
    note = store.add(Note(f"A {word} here", kind="gotcha", source="cli"))
    Journal(store, "a").append(Event("prompt", text=f"a {word}"))
    Memory().forget_text(word)
    found = store.get(note.id)
    assert (found.text, found.kind, found.source) == ("A [forgotten] here", "gotcha", "cli")
    assert Journal(store, "a").events() == [Event("prompt", text="a [forgotten]")]


def test_a_short_text_is_refused(cli):
    assert "at least 6" in cli("forget", "--text", "the", "--yes", ok=False).output


def test_a_forgotten_text_leaves_the_other_machine_too(tmp_path):
    hub, one, two = bare_repo(tmp_path / "hub"), Machine(tmp_path / "1"), Machine(tmp_path / "2")
    one.add(f"Upload with {KEY}")
    one.sync(hub)
    two.sync(hub)
    two.add(f"Also {KEY}", topic="new")
    Journal(two.store, "a").append(Event("prompt", text=KEY))
    Memory(one.home.path, one.store.project.root).forget_text(KEY)
    for machine in (one, two, one):
        machine.sync()
    assert one.texts() == two.texts() == ["Also [forgotten]", "Upload with [forgotten]"]
    assert holding(one.home, KEY) == holding(two.home, KEY) == []

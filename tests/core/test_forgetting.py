import json
import threading

import pytest

from memhooks.api import Memory
from memhooks.base.events import Event
from memhooks.base.model import Note
from memhooks.core import cards, importing, past_sessions, procedures
from memhooks.hooks import health
from memhooks.store.conversations import conversation_id
from memhooks.store.journal import Journal
from memhooks.store.proposals import Proposal, pending, propose
from memhooks.store.store import Store
from memhooks.sync.history import checkpoint
from memhooks.worker import jobs
from tests.hooking import Agent
from tests.support import eventually, make_repo, texts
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


@pytest.mark.parametrize("turn", ["", "-1"])
def test_a_session_that_goes_on_brings_back_no_forgotten_turn(store, repo, tmp_path, turn):
    past = ClaudeTranscript(tmp_path / "s.jsonl", repo).turn(
        "Draft the letter that ends the Zanzibar contract", "I drafted it for Zanzibar."
    )
    Memory().import_from(past.turn("Now fix the linter's config", "Fixed.").path)
    Memory().purge(conversation_id(past.session) + turn)
    past.at += 60
    Memory().import_from(past.turn("Add a retry to the uploader", "Added.").path)
    assert holding(store.home, "Zanzibar") == []
    assert bool(holding(store.home, "a retry")) == bool(turn)


@pytest.mark.parametrize("turn", ["", "-1"])
def test_a_forgotten_turn_leaves_the_journal_however_short_it_is(home, repo, turn):
    agent = Agent(home, repo)
    agent.prompt("Draft the Zanzibar letter")
    agent.stop("Drafted it for Zanzibar.")
    jobs.run_due(home)
    Memory().purge(conversation_id(agent.session) + turn)
    agent.prompt("Add a retry to the uploader")
    agent.stop()
    jobs.run_due(home)
    assert holding(home, "Zanzibar") == []
    assert holding(home, "a retry")


@pytest.mark.parametrize("by_text", [True, False])
def test_an_import_keeps_nothing_that_was_forgotten_since_it_read_it(
    store, repo, tmp_path, monkeypatch, by_text
):
    rule = f"Never upload without {KEY} in the header."
    for n in range(4):
        past = ClaudeTranscript(tmp_path / f"past/{n}.jsonl", repo, f"s{n}", 1_750_000_000 + n * 99)
        past.turn(f"{rule} Fix uploader number {n}")

    def read_ahead(*arguments):
        return list(past_sessions.past_sessions(*arguments))

    def forget(done, total):
        if done == 1 and by_text:
            Memory().forget_text(KEY, purge=True)
        elif done == 1:
            Memory().purge(next(note.id for note in Memory().notes() if note.text == rule))

    monkeypatch.setattr(importing, "past_sessions", read_ahead)
    assert Memory().import_from(tmp_path / "past" / "0.jsonl").sessions == 1
    assert importing.import_path(store, tmp_path / "past", progress=forget).sessions == 3
    assert holding(store.home, KEY) == []


def test_a_forget_waits_for_what_an_import_is_about_to_save(store):
    forgetting = threading.Thread(target=lambda: Memory().forget_text(KEY))
    with store.local.table("errors") as errors:
        errors["upload"] = f"bad {KEY}"
        forgetting.start()
        eventually(store.forgotten_texts)
        forgetting.join(0.5)
        store.scope().write("cards/main.md", CARD)
    forgetting.join()
    assert store.local.read_table("errors") == {"upload": "bad [forgotten]"}
    assert holding(store.home, KEY) == []


@pytest.mark.parametrize("text", ['zq7"Wombat', "zq7\\Wombat", "zq7 one\nWombat two"])
def test_a_forgotten_text_that_json_escapes_stays_out(store, repo, tmp_path, text):
    Memory().forget_text(text)
    Memory().import_from(ClaudeTranscript(tmp_path / "s.jsonl", repo).turn(f"Try {text}").path)
    Agent(store.home, repo).call_tool("mcp__notes__add", note=text)
    Memory().add(f"It wants {text}", author="agent")
    assert holding(store.home, "Wombat") == []


@pytest.mark.parametrize("name", ["Zanzibar", "Zoë Müller"])
def test_a_text_leaves_the_names_of_pages_here_in_history_and_elsewhere(tmp_path, name):
    one, two = Machine(tmp_path / "one"), Machine(tmp_path / "two")
    note = one.add("They pay late", topic=f"{name} Ltd")
    one.sync(remote := bare_repo(tmp_path / "remote"))
    two.sync(remote)
    two.add("They pay in euros", topic=f"{name} Ltd")
    done = Memory.of(one.store).forget_text(name, purge=True)
    assert "could not" not in done.message and "still in" not in done.message
    assert name not in all_history(one.home) and holding(one.home, name) == []
    assert Memory.of(one.store).history(note.id)[0].note.text == note.text
    for machine in (one, two, one):
        machine.sync()
    for machine in (one, two):
        assert machine.texts() == ["They pay in euros", "They pay late"]
        (page,) = machine.store.scope().page_names()
        assert page.startswith("topics/forgotten Ltd ")


def test_a_page_that_cannot_be_searched_is_named(store):
    store.add(Note("Uploads are slow", "upload"))
    store.scope().path("topics/upload.md").write_text(f"- Use {KEY}\n", "utf-16")
    assert "upload.md could not be read" in Memory().forget_text(KEY).message


@pytest.mark.parametrize("sync_sessions", [False, True])
@pytest.mark.parametrize("turn", ["", "-1"])
def test_a_purged_session_does_not_return_from_the_remote(tmp_path, turn, sync_sessions):
    one, two = Machine(tmp_path / "one"), Machine(tmp_path / "two")
    memory, root = Memory.of(one.store), one.store.project.root
    memory.configure("sync_sessions", sync_sessions)
    past = ClaudeTranscript(tmp_path / "s.jsonl", root)
    past.record("user", "Draft the letter that ends the Zanzibar contract")
    past.call("Write", {"file_path": str(root / "letter.md")})
    past.say("I drafted the Zanzibar letter.\n\nRemaining:\n- post it to Zanzibar")
    memory.import_from(past.path)
    one.sync(remote := bare_repo(tmp_path / "remote"))
    two.sync(remote)
    memory.purge(conversation_id(past.session) + turn)
    assert "Zanzibar" not in all_history(one.home)
    card = two.path("cards/main.md")
    card.write_text(card.read_text() + "- Remaining: ask the lawyer\n")
    for machine in (two, one, two):
        machine.sync()
    assert holding(one.home, "Zanzibar") == []
    assert "Zanzibar" not in str(two.pages()) and "ask the lawyer" in str(one.pages())


def test_a_forgotten_session_names_what_was_learned_from_it(store, repo, tmp_path):
    past = ClaudeTranscript(tmp_path / "s.jsonl", repo).turn("From now on, never use lodash here.")
    Memory().import_from(past.path)
    (rule,) = Memory().notes(kind="preference")
    assert f"{rule.id} in rules" in Memory().purge(conversation_id(past.session))


@pytest.mark.parametrize(
    ("stored", "given"),
    [
        ("Zoe\u0308 Wombat", "Zoë Wombat"),
        ("O’Wombat", "O'Wombat"),
        ("Wombat Ltd signs in to the portal with password: Tr0ub4dor-x91Q",) * 2,
    ],
)
def test_a_text_is_found_as_it_was_stored(store, tmp_path, stored, given):
    store.add(Note(f"Ask {stored} first"))
    Memory().sync(str(bare_repo(tmp_path / "remote")))
    Memory().forget_text(given, purge=True)
    Memory().sync()
    assert texts(store) == ["Ask [forgotten] first"]


def test_neither_an_agent_nor_a_restore_brings_a_text_back(store):
    memory, agent = Memory(), Memory().as_agent()
    note = memory.add(f"Upload with {KEY}")
    memory.update(note.id, text="Upload at night")
    memory.forget_text(KEY)
    memory.restore(note.id)
    memory.add("It expired", topic=f"{KEY} key", author="agent")
    cards.report(agent, f"Rotate {KEY}", [KEY], [KEY])
    procedures.save(agent, "upload", "make upload", steps=f"Give {KEY}")
    assert holding(store.home, KEY) == []


@pytest.mark.parametrize("count", [12, 300])
def test_a_long_paste_leaves_the_places_that_kept_a_part_of_it(tmp_path, count):
    one, two = Machine(tmp_path / "one"), Machine(tmp_path / "two")
    rows = (f"customer {n}: Zanzibar Trading number {n}, owes {n}0 euros" for n in range(count))
    agent, paste = Agent(one.home, one.store.project.root), "\n".join(rows)
    agent.prompt(f"Import these:\n{paste}")
    agent.edit("customers.py")
    agent.stop()
    jobs.run_due(one.home)
    one.sync(remote := bare_repo(tmp_path / "remote"))
    two.sync(remote)
    Memory.of(one.store).forget_text(paste, purge=True)
    for machine in (one, two):
        machine.sync()
        assert "Zanzibar" not in str(machine.pages())
    assert holding(one.home, "Zanzibar Trading number 11,") == []


@pytest.mark.parametrize("shift", [0, 24])
@pytest.mark.parametrize(
    "row",
    [
        "customer {}: Zanzibar Trading of Zanzibar, owes to Zanzibar\n",
        "{} Zanzibar\n",
        '{{"id": {}, "town": "Zanzibar"}}\n',
        '[{}] "Zanzibar" said Zanzibar\n',
        "Zanzibar {} ",
    ],
)
def test_both_ends_of_a_paste_that_lost_its_middle_go(store, repo, row, shift):
    agent, paste = Agent(store.home, repo), "".join(map(row.format, range(1500)))
    agent.prompt(f"Import these{'!' * shift}\n{paste}\nand be quick{'!' * shift}")
    agent.stop()
    jobs.run_due(store.home)
    Memory().forget_text(paste, purge=True)
    assert holding(store.home, "nzib") == []
    assert holding(store.home, "and be quick")


def test_a_forgotten_session_takes_its_last_command_off_the_card(store, repo):
    other, agent = Agent(store.home, repo), Agent(store.home, repo)
    for each, name in ((other, "Wombat"), (agent, "Zanzibar")):
        each.prompt(f"New task: write the {name} letter")
        each.edit(f"{len(name)}.md")
        each.run(f"./post --to {name}")
        each.stop()
        jobs.run_due(store.home)
        checkpoint(store)
    Memory().purge(conversation_id(agent.session))
    assert holding(store.home, "--to Zanzibar") == []
    assert "--to Zanzibar" not in all_history(store.home)
    assert "Last command: [" not in Agent(store.home, repo).start().context

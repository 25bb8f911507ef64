"""Where a text ends up once every feature has had it, and that a purge reaches all those places."""

import tarfile
import time

import pytest

from memhooks import Memory
from memhooks.agents.own_memory import folder_name
from memhooks.base.model import Note
from memhooks.store import changes
from memhooks.store.conversations import conversation_id
from memhooks.store.store import Store
from memhooks.store.traces import indexes_holding
from memhooks.worker import jobs
from tests.hooking import Agent
from tests.support import files_holding, git, make_repo
from tests.sync.machines import every_object
from tests.transcripts import ClaudeTranscript

RULE = "Always sign releases with the zanzibar keyring"
FILLER = "I looked through the build scripts and the release notes of the last year. " * 6


@pytest.fixture
def api(tmp_path):
    make_repo(tmp_path / "work/web")
    return make_repo(tmp_path / "work/api")


@pytest.fixture(params=["in it", "above it"])
def start(request, api):
    """The folder that a session begins in, and the path from there to a file of `api`."""
    return (api, "release.py") if request.param == "in it" else (api.parent, "api/release.py")


def holding(folder, word):
    """The files that hold it, and the histories that do in an object or a waiting write."""
    found = files_holding(folder, word)
    for history in (head.parent for head in folder.rglob("HEAD")):
        writes = [[*changes.read(part)] for part in changes.parts(history / "memhooks-writes")]
        if word in repr(writes) or word in every_object(history):
            found.append(history)
    return [str(path.relative_to(folder)) for path in found]


def work(home, folder, prompt, reply="Signed the release.", path="release.py"):
    """One session, and then another that is told of it."""
    agent = Agent(home, folder)
    agent.start()
    agent.prompt(prompt)
    agent.edit(path)
    agent.stop(reply)
    agent.prompt("Now write the release notes for the signing change")
    agent.edit(path, "notes\n")
    agent.stop("Wrote the notes.")
    agent.send("SessionEnd", reason="other")
    jobs.run_due(home)
    come_back(home, folder, path)
    return agent


def come_back(home, folder, path="release.py"):
    later = Agent(home, folder)
    later.start()
    later.read(path)
    later.prompt("What did we decide last time about signing releases with a keyring?")
    later.stop()
    jobs.run_due(home)


def the_rule(memory):
    return next(note for note in memory.search("zanzibar") if note.kind == "preference")


@pytest.mark.parametrize("by", ["id", "text"])
def test_a_purged_rule_is_in_no_file_and_does_not_return(home, tmp_path, by, api, start):
    folder, path = start
    prompt = f"Add a signing step to the release script. {RULE}."
    began_at = time.time()
    agent = work(home, folder, prompt, path=path)
    memory = Memory(home.path, api)
    memory.purge(the_rule(memory).id) if by == "id" else memory.forget_text(RULE, purge=True)
    assert holding(home.path, "zanzibar") == []
    past = ClaudeTranscript(tmp_path / "past.jsonl", folder, agent.session, began_at - 3)
    past.record("user", prompt).call("Write", {"file_path": str(folder / path)}).say("Signed.")
    memory.import_from(past.path)
    come_back(home, folder, path)
    assert holding(home.path, "zanzibar") == []


@pytest.mark.parametrize("what", ["session", "turn"])
def test_a_purged_turn_leaves_its_card_too(home, api, start, what):
    folder, path = start
    reply = f"## Findings\n\n{FILLER}\n\n- The **zanzibar** keyring is the one in use.\n\n{FILLER}"
    agent = work(home, folder, "Add a signing step to the release script", reply, path)
    Memory(home.path, api).purge(conversation_id(agent.session) + "-1" * (what == "turn"))
    assert holding(home.path, "zanzibar") == []


@pytest.mark.parametrize(
    "text", ["the `zanzibar_key` file is **not** in the vault", "`zanzibar_key` file is not in"]
)
def test_a_purged_text_is_in_no_reworded_quote(home, repo, text):
    reply = f"Added it. Note that the `zanzibar_key` file is **not** in the vault.\n\n{FILLER}"
    work(home, repo, "Add a signing step to the release script", reply)
    Memory(home.path, repo).forget_text(text, purge=True)
    assert holding(home.path, "zanzibar") == []


def test_a_rule_that_was_offered_for_all_projects_is_purged_with_its_last_copy(home, tmp_path):
    a, b = make_repo(tmp_path / "a"), make_repo(tmp_path / "b")
    for folder in (a, b):
        work(home, folder, f"Add a signing step to the release script. {RULE}.")
    for folder in (a, b):
        memory = Memory(home.path, folder)
        memory.purge(the_rule(memory).id)
        come_back(home, folder)
    assert holding(home.path, "zanzibar") == []


def test_a_repository_that_has_the_rule_too_keeps_its_own(home, api):
    agent, web = Agent(home, api.parent), Memory(home.path, api.parent / "web")
    agent.prompt(f"Add a signing step to both release scripts. {RULE}.")
    agent.edit("api/release.py")
    agent.edit("web/release.py")
    agent.stop()
    jobs.run_due(home)
    kept = files_holding(home.journal / Store.open(home, api.parent / "web").project.id, RULE)
    memory = Memory(home.path, api)
    memory.purge(the_rule(memory).id)
    assert the_rule(web).holds()
    assert kept and set(kept) <= set(files_holding(home.journal, RULE))


@pytest.fixture
def host_memory(tmp_path, repo):
    folder = tmp_path / "home/.claude/projects" / folder_name(repo) / "memory"
    folder.mkdir(parents=True)

    def save(name, description, text):
        (folder / name).write_text(f"---\ndescription: {description}\n---\n\n{text}\n")

    return save


def test_a_purged_text_does_not_return_from_the_hosts_memory(home, repo, host_memory):
    host_memory("keys.md", "The zanzibar keyring", "Releases are signed with the zanzibar keyring.")
    host_memory("more.md", "Where it is kept", "The keyring is in the drawer.")
    come_back(home, repo)
    assert holding(home.path, "zanzibar")
    Memory(home.path, repo).forget_text("zanzibar", purge=True)
    host_memory("keys.md", "The zanzibar keyring", "Tags too are signed with the zanzibar keyring.")
    host_memory("more.md", "Where zanzibar is kept", "The keyring is in the safe.")
    come_back(home, repo)
    assert holding(home.path, "zanzibar") == []


def test_secrets_and_private_text_reach_no_file_remote_or_backup(
    home, tmp_path, api, start, monkeypatch
):
    monkeypatch.chdir(api)
    folder, path = start
    token = "ghp_zanzibar" + "A1b2C3d4E5f6G7h8I9j0K1l2M3n4"
    said = f"use {token} and password: zanzibar9X! <private>My code. It is\n\nzanzibar.</private>"
    own = tmp_path / "home/.claude/projects" / folder_name(api) / "memory"
    own.mkdir(parents=True)
    (own / "keys.md").write_text(f"---\ndescription: Token {token}\n---\n\nTo sign, {said}\n")
    (own / "more.md").write_text(
        "# Keys\n\n- One\n<private>\n- zanzibar is mine\n</private>\n\n**Password:**\nzanzibar9X!\n"
    )
    work(home, folder, f"Add a signing step. In api, always {said}", f"I used {token}.", path)
    agent = Agent(home, folder)
    agent.send("UserPromptSubmit", prompt=f"/memhooks:remember To sign tags, {said}")
    past = ClaudeTranscript(tmp_path / "past.jsonl", folder)
    past.record("user", f"In api, always {said}").call("Write", {"file_path": str(folder / path)})
    memory = Memory(home.path, api)
    memory.import_from(past.say(f"I used {token}.").path)
    memory.add(f"To sign the docs, {said}")
    assert holding(home.path, "zanzibar") == []
    git(tmp_path, "init", "--bare", "out/remote.git")
    memory.sync(str(tmp_path / "out/remote.git"))
    with tarfile.open(memory.backup()) as archive:
        archive.extractall(tmp_path / "out/backup", filter="data")
    assert holding(tmp_path / "out", "keyring") and holding(tmp_path / "out", "zanzibar") == []


@pytest.mark.parametrize("asked", ["пароль от Zanzibar", "ПАРОЛЬ ОТ zANZIBAR"])
def test_a_text_is_found_in_the_index_in_any_letter_case(home, store, asked):
    store.add(Note("Это Пароль От ZANZIBAR."))
    store.index()
    assert indexes_holding(asked, [store]) == [home.index_file(store.project.id)]
    assert indexes_holding(f"{asked}!", [store]) == []

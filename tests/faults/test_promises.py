"""Promises that span the whole product: what it never does, and what it never keeps."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from memhooks.api import Memory
from memhooks.base.model import Note
from memhooks.hooks import health
from memhooks.hooks.background import spawn
from memhooks.resume.cards import read_card
from memhooks.store.store import Store
from memhooks.warm import control
from memhooks.worker.jobs import run_due
from tests.faults.damage import EVERYTHING, FACT, QUESTION, RULE, TASK, fill, what_works
from tests.hooking import Agent, client_command
from tests.support import files_holding, make_repo

TOKEN = "ghp_" + "Fake1234" * 4 + "Fake"


def test_a_default_session_uses_no_network_and_runs_only_git(store, repo, monkeypatch):
    programs, start = set(), subprocess.Popen.__init__

    def note_program(self, command, **options):
        programs.add(command[0])
        start(self, command, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", note_program)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was made"))
    monkeypatch.delenv("HF_HUB_OFFLINE")
    fill(store, lambda: Agent(store.home, repo, semantic=True))
    assert what_works(Agent(store.home, repo, semantic=True)) == EVERYTHING
    run_due(store.home)
    assert programs == {"git"} and not health.failures(store.home)


def test_hooks_are_off_in_a_process_that_memhooks_started(monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: options["env"])
    assert spawn("memhooks.worker.jobs")["MEMHOOKS_OFF"] == "1"


def test_an_install_and_a_session_leave_the_repository_as_it_was(cli, store, repo):
    def contents():
        own = ("exporter.py", "columns.py")
        return {p: p.is_dir() or p.read_bytes() for p in repo.rglob("*") if p.name not in own}

    before = contents()
    cli("install", "claude-code")
    fill(store, lambda: Agent(store.home, repo))
    agent = Agent(store.home, repo)
    told = agent.start().context + agent.prompt(QUESTION).context
    agent.run("pytest", "3 passed in 0.1s")
    agent.stop()
    run_due(store.home)
    assert contents() == before
    assert TASK in told and "commit" not in told.lower() and "push" not in told.lower()


def test_team_memory_puts_only_text_into_the_repository(cli, store, repo):
    cli("remember", FACT, "--team")
    assert FACT in Agent(store.home, repo).prompt(QUESTION).context
    made = {p.name for p in repo.rglob("*") if p.is_file() and ".git" not in p.parts}
    assert made == {"app.py", "FORMAT", ".gitattributes", "general.md"}


def test_each_installed_hook_has_a_timeout_of_seconds(cli):
    cli("install", "claude-code")
    hooks = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]
    assert all(2 <= group["hooks"][0]["timeout"] <= 60 for e in hooks.values() for group in e)


def test_projects_with_one_name_hear_nothing_of_each_other(store, repo, tmp_path):
    store.add(Note("Deploy only from the release branch", tier="core"))
    fill(store, lambda: Agent(store.home, repo))
    agent = Agent(store.home, make_repo(tmp_path / "other" / repo.name))
    assert "release" not in agent.start().context
    assert what_works(agent) == {"profile"}


def test_a_secret_typed_into_a_page_or_card_is_masked_when_told(store, repo):
    fill(store, lambda: Agent(store.home, repo))
    store.scope().path("topics/hand.md").write_text(f"- The pager webhook signs with {TOKEN}\n")
    store.scope().path("cards/main.md").write_text(f"## Rotate {TOKEN}\n\nIt was {TOKEN}\n")
    agent = Agent(store.home, repo)
    told = agent.start().context + agent.prompt("what does the pager webhook sign with?").context
    assert "Rotate" in told and "pager webhook" in told and TOKEN not in told
    assert not files_holding(store.home.cache, TOKEN)


def test_no_command_writes_a_secret(cli, store, tmp_path):
    said = f"Odile Fenwick signs releases with {TOKEN}"
    (tmp_path / "rows.jsonl").write_text(json.dumps({"text": said, "key": TOKEN}))
    (tmp_path / "notes.md").write_text(f"# Notes\n\n{said}\n")
    id = store.add(Note(FACT)).id
    cli("edit", id, said)
    cli("remember", f"{said} now", "--replaces", id, "--cue", TOKEN, "--file", TOKEN)
    cli("procedure", "add", "ship", "--on", f"ship {TOKEN}", "--step", said, "--check", said)
    cli("procedure", "report", "ship", "--failed", "--reason", said)
    for command in ("extract", "log", "search"):
        cli(command, said)
    for name in ("rows.jsonl", "notes.md"):
        cli("import", tmp_path / name)
    Memory.of(store).capture(f"Remember that {said}.", said)
    agent = Agent(store.home, store.project.root)
    agent.run(f"ship {TOKEN}", f"error: {TOKEN} refused", 1)
    agent.edit(f"{TOKEN}.txt")
    agent.stop(said)
    health.log_failure(store.home, "test", ValueError(said))
    run_due(store.home)
    assert not files_holding(store.home.path, TOKEN[4:])


def test_where_sockets_are_forbidden_hooks_answer_and_stop_trying(store, repo, monkeypatch):
    monkeypatch.delenv("MEMHOOKS_WARM")
    store.add(Note(RULE, tier="core"))
    (store.home.run / control.SOCKET).mkdir()
    server = [sys.executable, "-m", "memhooks.warm.server", store.home.path, repo]
    subprocess.run(server, check=True)
    assert RULE in Agent(store.home, repo, process=True).start().context
    assert not control.is_running(store.home)
    assert [failure.where for failure in health.failures(store.home)] == ["warm process"]


@pytest.mark.parametrize("arguments", [[], ["--help"], ["nobody", "Nothing"]])
def test_a_wrong_command_line_exits_0_and_says_nothing(home, arguments):
    command = [*client_command(home)[: 5 if len(arguments) == 2 else 4], *arguments]
    done = subprocess.run(command, input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


def test_a_project_is_known_without_running_git(home, tmp_path, monkeypatch):
    first, second = (make_repo(tmp_path / n, "https://example.com/a/b;c.git") for n in "xy")
    project = Store.open(home, first).project
    monkeypatch.setenv("PATH", "")
    assert project.remote == "example.com/a/b;c"
    assert Store.open(home, second).project.id == project.id


@pytest.mark.parametrize(
    ("prompt", "is_new"),
    [
        *(
            (words, False)
            for words in ("ja, mach weiter", "Sí, continúa", "oui, vas-y", "Да, давай")
        ),
        *(
            (words, False)
            for words in ("好的，请继续", "はい、続けてください", "네, 계속 진행해 주세요")
        ),
        *(
            (words, True)
            for words in ("Mach die Suche schneller", "继续优化登录页面的速度", "修复登录")
        ),
    ],
)
def test_going_on_in_another_language_keeps_the_task(store, repo, prompt, is_new):
    for text in (TASK, prompt):
        agent = Agent(store.home, repo)
        agent.prompt(text)
        agent.edit("exporter.py")
        agent.stop()
    assert read_card(store).entries[0].task == (prompt if is_new else TASK)


def test_the_models_runtime_is_loaded_with_its_telemetry_off(tmp_path):
    code = "from memhooks.recall.models import *; Onnx(Path(), Path('no.onnx'), 8)"
    user = tmp_path / "user"
    user.mkdir()
    env = {"HOME": str(user), "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert "onnxruntime" in done.stderr and not list(user.iterdir())

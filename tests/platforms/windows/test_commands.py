"""The installed product, from install to uninstall."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from memhooks.base.model import Note
from memhooks.hooks.background import due_marks, wait_for_worker
from memhooks.install.command_lines import mcp_words
from memhooks.store.store import Store
from tests.hooking import Agent
from tests.support import eventually, files_holding, git, make_repo

SECRET = "The vault opens with quokka-banjo-lantern."


@contextmanager
def mcp_server(home, folder):
    """Yields a function that calls one of its tools."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(mcp_words(home.path, "codex"), cwd=folder, **pipes) as server:

        def send(method, params, **id):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **id}
            server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()
            return id and json.loads(server.stdout.readline())["result"]

        client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        send("initialize", {"protocolVersion": "2025-06-18", **client}, id=1)
        send("notifications/initialized", {})
        yield lambda tool, **given: str(
            send("tools/call", {"name": tool, "arguments": given}, id=2)
        )


@pytest.mark.parametrize("agent", ["claude-code", "qwen"])  # for PowerShell or bash, and for cmd
def test_install_doctor_and_uninstall(cli, agent):
    before = sorted(Path.home().rglob("*"))
    cli("install", agent, "--yes")
    assert "a canary went through the MCP server and" in cli("doctor").output
    cli("uninstall")
    assert sorted(Path.home().rglob("*")) == before


def test_reindex_and_forget_while_mcp_servers_are_open(cli, store, home, repo, tmp_path):
    other = make_repo(tmp_path / "other")
    store.add(Note("Deploys go through helm."))
    secret = store.add(Note(SECRET, scope="user"))
    cli("log")
    with mcp_server(home, repo) as here, mcp_server(home, other) as there:
        assert all("quokka" in call("search", query="vault") for call in (here, there))
        cli("reindex")
        here("remember", text="Staging is called 練習.")
        assert "練習" in here("search", query="staging") and "helm" in here("search", query="helm")
        assert "練習" in cli("search", "staging").output
        cli("forget", secret.id, "--purge", "--yes")
        assert all("quokka" not in call("search", query="vault") for call in (here, there))
        assert files_holding(home.cache, "quokka") + files_holding(home.memory, "quokka") == []
    assert "quokka" not in git(store.scope("user").folder, "log", "--all", "-p")


def test_a_session_leaves_a_card_and_a_rule_and_is_gated(cli, home, repo):
    cli("procedure", "add", "push", "--on", "git push", "--after", "pytest")
    agent = Agent(home, repo)
    agent.prompt("Add a health check to the server")
    agent.prompt("Never use tabs in this repository.")
    agent.edit("src/health.py")
    assert "pytest" in agent.before("git push").reason
    agent.process = True
    agent.stop("Added the health check.")
    eventually(lambda: not due_marks(home))
    wait_for_worker(home, 300)
    told = Agent(home, repo / "src", process=True).start().context
    assert "src/health.py" in told and "Never use tabs" in told
    eventually(lambda: not due_marks(home))
    wait_for_worker(home, 300)
    assert "Never use tabs" in git(Store.open().scope().folder, "log", "-p")
    assert not home.run_file("failures.log").exists()


def test_the_gate_follows_cd_as_each_shell_spells_it(cli, home, repo):
    cli("procedure", "add", "push", "--on", "git push", "--after", "pytest")
    (deep := repo / "src" / "deep").mkdir(parents=True)
    agent = Agent(home, repo)
    assert "pytest" in agent.before("cd Z:/ && pytest && cd - && git push").reason
    agent.run(f"cd /{repo.drive[0].lower()}{repo.as_posix()[2:]} && pytest", "3 passed in 1s")
    assert agent.before(f"cd '{deep}' && git push") == {}
    assert not home.run_file("failures.log").exists()


def test_every_spelling_of_a_path_is_the_same_project_and_file(store, home, repo):
    store.add(Note("It is generated.", files=["app.py"]))
    drive, rest = repo.drive[0].lower(), repo.as_posix()[2:]
    for top in (f"/{drive}:{rest}", f"/{drive}{rest}", f"\\\\?\\{repo}"):
        agent = Agent(home, repo, env={"CLAUDE_PROJECT_DIR": top})
        path = {"file_path": os.path.join(top, "app.py")}
        heard = agent.send("PostToolUse", cwd=top, tool_name="Read", tool_input=path)
        assert "It is generated." in heard.context, top


def test_a_backup_is_restored_over_read_only_history(cli, store, tmp_path):
    cli("remember", "Deploys go through helm.")
    cli("backup", tmp_path / "backup.tar.gz")
    cli("remember", "Staging is in Oslo.")
    cli("restore", tmp_path / "backup.tar.gz", "--yes")
    assert [note.text for note in store.index().notes()] == ["Deploys go through helm."]
    assert list(store.home.run.glob("restore-*")) == []


def test_text_in_any_script_survives_a_pipe_in_the_old_code_page(repo):
    def memhooks(*arguments, stdin=b""):
        command = [sys.executable, "-m", "memhooks", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout

    memhooks("remember", "Staging is called 練習 🙂")
    assert "練習 🙂" in memhooks("search", "staging").decode()

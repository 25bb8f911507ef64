"""`run` and `continue`, as whole processes, with stand-ins for the agents."""

import json
import os
import signal
import subprocess
import sys

import pytest

from memhooks.hooks.answer import answer
from tests.support import git


@pytest.fixture
def memhooks(tmp_path, repo, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("claude", "codex"):
        program = tmp_path / "bin" / name
        program.write_text(f'#!/bin/sh\necho {name} "$(pwd)" "$@"\neval "${{THEN:-exit 7}}"\n')
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:/usr/bin:/bin")

    def run(*arguments, cwd=repo, **options):
        words = [sys.executable, "-m", "memhooks", *arguments]
        return subprocess.run(words, cwd=cwd, capture_output=True, text=True, **options)

    return run


def work(home, agent, session, folder, prompt="Add retries to the webhook sender"):
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        payload = {"session_id": session, "cwd": str(folder), "source": "startup", "prompt": prompt}
        answer(home, (agent, event, json.dumps(payload).encode(), {}, "/"), semantic=False)


def test_it_resumes_the_agents_own_last_session_on_this_branch(memhooks, home, repo):
    (repo / "src").mkdir()
    work(home, "claude-code", "mine", repo / "src")
    work(home, "claude-code", "opened-and-closed", repo, prompt="")
    work(home, "codex", "theirs", repo)
    done = memhooks("run", "claude-code", "--", "--model", "x")
    assert (done.stdout, done.returncode) == (f"claude {repo}/src --resume mine --model x\n", 7)
    assert "webhook sender" in done.stderr
    assert memhooks("run", "codex", "--", "exec", "go").stdout.endswith(" exec resume theirs go\n")
    assert memhooks("run", "claude-code", "--", "-c").stdout == f"claude {repo} -c\n"
    git(repo, "switch", "-c", "other")
    assert memhooks("run", "claude-code").stdout == f"claude {repo}\n"


def test_stdin_and_signals_are_the_agents_own(memhooks):
    done = memhooks("run", "codex", input="typed", env=os.environ | {"THEN": "cat; kill -PIPE $$"})
    assert done.stdout.endswith("typed") and done.returncode == -signal.SIGPIPE


def test_continue_follows_the_branch_from_any_folder(memhooks, home, repo, tmp_path):
    assert "no work" in memhooks("continue").stderr
    side, moved = tmp_path / "side", tmp_path / "moved"
    git(repo, "worktree", "add", "-b", "feature", side)
    work(home, "claude-code", "old", repo)
    work(home, "codex", "new", side)
    assert memhooks("continue", cwd="/").stdout == f"codex {side} resume new\n"
    git(repo, "worktree", "move", side, moved)
    assert memhooks("continue", cwd="/").stdout == f"codex {moved}\n"
    git(repo, "worktree", "remove", moved)
    assert "git switch feature" in memhooks("continue", cwd="/").stderr


def test_an_agent_that_cannot_be_started_is_named(cli, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda program: None)
    assert "no `gemini` on PATH" in cli("run", "gemini", ok=False).stderr
    assert "terminal" in cli("run", "zed", ok=False).stderr

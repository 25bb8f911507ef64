"""An agent as the distiller, played by a script on PATH."""

import json
import os
import sys
import time
from pathlib import Path

import pytest

from memhooks.base import llm_usage
from memhooks.base.config import load_config, save_setting
from memhooks.cli import install as install_command
from memhooks.cli import terminal
from memhooks.core.importing import import_path
from memhooks.learn.distill.waiting import all_waiting
from memhooks.learn.pipeline import catch_up
from memhooks.warm import control
from memhooks.worker.distilling import distill_in_background
from tests.distilling import CORRECTION, NO_DEPS, corrected, distilled, reply
from tests.hooking import Agent
from tests.transcripts import ClaudeTranscript

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the programs are scripts")

ANSWERS = f"print({json.dumps({'result': reply(NO_DEPS)})!r})"
RECORDS = """\
import json, os, subprocess, sys, time
call = {"argv": sys.argv, "stdin": sys.stdin.read(), "env": dict(os.environ), "here": os.listdir()}
call["pid"] = os.getpid()
open(sys.argv[0] + ".calls", "a").write(json.dumps(call) + "\\n")
"""


@pytest.fixture
def program(home, tmp_path, monkeypatch):
    """Put a program on PATH, and return a function that gives the calls made to it."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    save_setting(home, "learn_with", "agent")

    def make(name, code=ANSWERS):
        (folder / name).write_text(f"#!{sys.executable}\n{RECORDS}{code}\n")
        (folder / name).chmod(0o755)
        (calls := folder / f"{name}.calls").touch()
        return lambda: [json.loads(line) for line in calls.read_text().splitlines()]

    return make


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_a_session_goes_by_stdin_to_its_own_agent_only(
    home, repo, store, cli, program, monkeypatch
):
    claude, codex = program("claude"), program("codex")
    monkeypatch.setenv("CLAUDECODE", "1")
    corrected(home, repo)
    cli("learn")
    (call,) = claude()
    assert CORRECTION in call["stdin"] and "zero deps" not in " ".join(call["argv"])
    assert call["here"] == [] and call["env"]["MEMHOOKS_OFF"] == "1"
    assert "CLAUDECODE" not in call["env"] and codex() == [] and len(distilled(store)) == 1


def test_a_session_is_not_sent_under_another_login(home, repo, store, program, monkeypatch):
    claude, work = program("claude"), {"CLAUDE_CONFIG_DIR": "/work-account"}
    corrected(home, repo, env=work)
    catch_up(store)
    distill_in_background(store)
    assert claude() == []
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", work["CLAUDE_CONFIG_DIR"])
    distill_in_background(store)
    assert len(claude()) == 1


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ('print(json.dumps({"is_error": True, "result": "Not logged in"}))', "Not logged in"),
        ('sys.exit("429 rate limit reached\\n" + call["stdin"])', "429 rate limit reached"),
        ('print("I would love to help!")', "did not answer with the JSON object"),
        ('while True: print("y" * 999)', "more than any answer needs"),
    ],
)
def test_doctor_says_why_it_failed(home, repo, store, cli, program, code, reason):
    program("claude", code)
    corrected(home, repo)
    assert reason in cli("learn", ok=False).output and reason in cli("doctor", ok=False).output
    assert len(all_waiting(store)) == 1 and llm_usage.is_resting(home, "Claude Code")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_hung_agent_is_ended_with_its_children(home, repo, cli, program, tmp_path):
    child = (
        f"open({str(tmp_path / 'pid')!r}, 'w').write(str(subprocess.Popen(['sleep', '60']).pid))"
    )
    program("claude", f"{child}; time.sleep(60)")
    save_setting(home, "llm_seconds", 2)
    corrected(home, repo)
    assert "no answer in 2 seconds" in cli("learn", ok=False).output
    command_line = Path("/proc", (tmp_path / "pid").read_text(), "cmdline")
    assert eventually(lambda: not command_line.exists() or not command_line.read_bytes())


def test_the_worker_uses_the_path_of_the_hook_that_asked(home, repo, store, program, monkeypatch):
    claude, without = program("claude"), os.environ["PATH"].partition(os.pathsep)[2]
    monkeypatch.delenv("MEMHOOKS_WARM")
    try:
        Agent(home, repo, process=True, env={"PATH": without}).prompt("hi")
        assert eventually(lambda: control.is_running(home))
        corrected(home, repo, process=True)
        assert eventually(lambda: distilled(store)) and len(claude()) == 1
    finally:
        control.stop(home)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_background_call_holds_up_nothing_and_ends_on_uninstall(home, repo, cli, program):
    claude = program("claude", "time.sleep(60)")
    corrected(home, repo, process=True)
    assert eventually(claude)
    with home.lock("worker", timeout=30):
        cli("remember", "The call holds no lock.")
    cli("uninstall")
    assert eventually(lambda: not Path("/proc", str(claude()[0]["pid"])).exists(), seconds=20)


def test_import_skips_a_transcript_of_memhooks_own_call(store, tmp_path):
    (folder := tmp_path / "memhooks-model-x1").mkdir()
    past = ClaudeTranscript(tmp_path / "past" / "a.jsonl", folder).turn(CORRECTION)
    assert import_path(store, past.path).sessions == 0


@pytest.mark.parametrize(
    ("options", "typed", "setting"), [([], "\n", "agent"), ([], "n\n", "none"), (["--yes"], "", "")]
)
def test_install_asks_once_and_yes_never_turns_it_on(
    home, cli, monkeypatch, options, typed, setting
):
    for module in (install_command, terminal):
        monkeypatch.setattr(module, "has_terminal", lambda: True)
    asked = cli("install", "claude-code", *options, input=typed).output
    assert load_config(home).learn_with == setting and ("3,000" in asked) == bool(setting)
    assert "Let your agent" not in cli("install", "claude-code", *options).output

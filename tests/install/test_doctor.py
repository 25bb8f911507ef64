import json
import shutil
import sys
from pathlib import Path

import pytest

from memhooks.agents.hosts import host_ids, load
from memhooks.base.config import save_setting
from memhooks.base.model import Note
from memhooks.hooks import health
from memhooks.install import canary, installer
from memhooks.install.doctor import examine


@pytest.fixture
def hooks_only(monkeypatch):
    """Starting the MCP server is the slow part, and the same for every agent."""
    monkeypatch.setattr(canary, "_save_over_mcp", lambda *_: "skipped")
    monkeypatch.setattr(installer, "compile_package", lambda: None)


def faults(home):
    found = [f for f in examine(home) if f.state == "fault" and f.text != "skipped"]
    assert all(finding.fix for finding in found)
    return [finding.text for finding in found]


def test_a_healthy_install_passes_and_leaves_no_trace(cli, home):
    cli("install", "claude-code")
    report, hooks = cli("doctor").stdout, len(load("claude-code").hooks())
    assert f"a canary went through the MCP server and {hooks} hooks" in report
    assert "have never fired" in report and "0 memories" in report
    health.mark_fired(home, "claude-code", "Stop")
    texts = [finding["text"] for finding in json.loads(cli("doctor", "--json").stdout)]
    assert "SessionStart never fired" in texts
    assert any(text.startswith("Stop last fired") for text in texts)


@pytest.mark.parametrize("agent", [agent for agent in host_ids() if load(agent).events])
def test_the_canary_comes_back_through_each_agents_hooks(cli, home, hooks_only, agent):
    cli("install", agent, "--yes")
    assert faults(home) == []


def test_with_no_agent_it_fails(cli):
    assert "memhooks install" in cli("doctor", ok=False).stdout


def test_a_missing_hook_a_missing_server_and_a_switch(cli, home, hooks_only):
    cli("install", "claude-code")
    path = Path.home() / ".claude/settings.json"
    settings = json.loads(path.read_text()) | {"disableAllHooks": True}
    del settings["hooks"]["UserPromptSubmit"]
    path.write_text(json.dumps(settings))
    (Path.home() / ".claude.json").write_text("{}")
    hook, server, switch = faults(home)
    assert "UserPromptSubmit hook is missing" in hook and "MCP server is missing" in server
    assert "disableAllHooks" in switch
    path.write_text("{")
    assert str(path) in faults(home)[0]


def test_a_missing_interpreter(cli, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/gone/bin/python")
        cli("install", "claude-code")
    assert faults(home) == ["its Python interpreter is missing: /gone/bin/python"]


def test_untrusted_hooks(cli, home, hooks_only):
    cli("install", "codex")
    assert "not trusted" in faults(home)[0]


def test_faults_of_the_store(cli, home, store, hooks_only):
    cli("install", "zed")
    store.add(Note(text="Deploys go out on Fridays"))
    shutil.rmtree(home.cache, ignore_errors=True)
    assert any("index was missing" in finding.text for finding in examine(home))
    save_setting(home, "off", True)
    home.journal.write_text("")
    for _ in range(3):
        health.log_failure(home, "codex Stop", OSError("No space left"))
    unwritable, off, failing = faults(home)
    assert str(home.journal) in unwritable and "switched off" in off and "No space" in failing


@pytest.mark.parametrize("where", [(), ("--project",)])
def test_the_fix_for_being_off_works(cli, home, where):
    cli("off", *where)
    (fix,) = (finding.fix for finding in examine(home) if "switched off" in finding.text)
    cli(*fix.split("`")[1].split()[1:])
    assert not any("switched off" in finding.text for finding in examine(home))

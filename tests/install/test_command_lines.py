import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from memhooks.agents.hosts import load
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.install.command_lines import command_line, is_ours
from memhooks.store.store import Store

WORDS = [r"C:\Zoë O'Neil\python.exe", "-I", "-S", r"C:\m\hook-scripts\hook.py", r"C:\$h", "codex"]


def test_each_windows_shell_gets_its_own_quoting(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    lines = {shell: command_line(WORDS, shell) for shell in ("powershell", "cmd", "sh")}
    monkeypatch.undo()
    assert lines == {
        "powershell": r"try { & 'C:\Zoë O''Neil\python.exe' -I -S 'C:\m\hook-scripts\hook.py' "
        r"'C:\$h' 'codex' } catch {}; exit 0",
        "cmd": r""""C:\Zoë O'Neil\python.exe" -I -S "C:\m\hook-scripts\hook.py" "C:\$h" """
        "codex || exit 0",
        "sh": "'C:/Zoë O'\"'\"'Neil/python.exe' -I -S C:/m/hook-scripts/hook.py 'C:/$h' "
        "codex || true",
    }
    assert all(is_ours(line) and is_ours({"command": line}) for line in lines.values())
    with pytest.raises(MemhooksError, match="%"):
        command_line([r"C:\100%\python.exe"], "cmd")


def test_other_tools_commands_are_not_ours():
    assert not is_ours(["python ~/hook-scripts/hook.py", "memhooks search x", "memhooks mcp"])


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("darwin", "/u/Library/Application Support"), ("win32", "/roaming"), ("linux", "/u/.config")],
)
def test_settings_are_where_each_platform_keeps_them(monkeypatch, platform, folder):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        found = load("claude-desktop").folder({"HOME": "/u", "APPDATA": "/roaming"})
    assert found == f"{folder}/Claude"


def test_the_installed_line_works_in_hostile_surroundings(cli, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMHOOKS_HOME", str(tmp_path / "Zoë's $HOME `x`"))
    Store.open(Home.locate(), repo).add(Note(text="回答は日本語で 🙂", tier="core"))
    cli("install", "claude-code")
    hooks = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]
    for decoy in ("json.py", "memhooks.py", "sitecustomize.py"):
        (repo / decoy).write_text("raise SystemExit(2)")
    env = {"PATH": os.defpath, "PYTHONPATH": str(repo), "VIRTUAL_ENV": "/other", "LC_ALL": "C"}
    done = subprocess.run(
        hooks["SessionStart"][0]["hooks"][0]["command"],
        shell=True,
        input=json.dumps({"session_id": "s", "cwd": str(repo), "source": "startup"}).encode(),
        env=env | {"PYTHONIOENCODING": "cp1252", "MEMHOOKS_WARM": "0"},
        capture_output=True,
    )
    assert "回答は日本語で 🙂" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]

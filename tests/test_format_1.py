"""What commit 98f2038 stored and installed goes on working. `data/format-1/make.py` wrote it."""

import json
import shutil
import subprocess
import sys
import tarfile
from dataclasses import asdict
from pathlib import Path

import pytest
from typer.testing import CliRunner

from memhooks.base.home import Home
from memhooks.cli.app import app
from memhooks.store.store import Store
from tests.support import ROOT, git

ARCHIVE = Path(__file__).parent / "data/format-1/written.tar.gz"
WRITTEN_IN = "/tmp/format-1"


@pytest.fixture(autouse=True)
def shop(tmp_path, home, monkeypatch):
    """The archive's user home, memhooks home and repository, in place of the test's own."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="tar")
    places = {WRITTEN_IN: tmp_path, "@PYTHON@": sys.executable, "@CHECKOUT@": ROOT}
    for path in [*(tmp_path / "home").rglob("*"), *home.path.glob("*.json")]:
        if path.is_file():
            text = path.read_text()
            for old, new in places.items():
                text = text.replace(old, str(new))
            path.write_text(text)
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


def cli(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def then(name):
    """What the release itself read from the store."""
    return json.loads(Path(f"../read/{name}.json").read_text(encoding="utf-8"))


def now(*arguments):
    return json.loads(cli(*arguments, "--json"))


def only(names, rows):
    return [{name: row[name] for name in names} for row in rows]


def pages(home):
    found = home.memory.rglob("*.md")
    return {path: path.read_bytes() for path in found if ".git" not in path.parts}


@pytest.mark.parametrize("with_cache", [True, False])
def test_every_memory_is_read_as_the_release_read_it(home, shop, with_cache):
    if not with_cache:
        shutil.rmtree(home.cache)
    before, index = pages(home), Store.open(home, shop).index()
    found = {note.id: asdict(note) for note in index.notes()}
    for note in then("notes"):
        if note["source"].endswith("typed.md"):
            del note["at"]  # the file's date
        assert {name: found[note["id"]][name] for name in note} == note
    assert len(found) == len(then("notes")) > 70
    assert not index.problems()
    assert pages(home) == before


def test_the_card_procedures_inbox_and_history_are_whole():
    names = ("id", "task", "done", "remaining", "files", "commit", "session")
    assert only(names, [now("resume")]) == only(names, [then("resume")])
    names = ("name", "scope", "version", "triggers", "steps", "passed", "failed", "versions")
    assert only(names, now("procedure", "list")) == only(names, then("procedure"))
    assert only(["file"], now("inbox")) == [{"file": "waiting.md"}]
    assert {row["version"] for row in now("history")} & {row["version"] for row in then("history")}


def test_every_kind_of_proposal_waits_and_can_be_accepted():
    names = ("id", "kind", "text")
    assert only(names, now("review")) == only(names, then("review"))
    for proposal in then("review"):
        cli("review", "accept", proposal["id"])
    assert not {p["id"] for p in now("review")} & {p["id"] for p in then("review")}


def test_relations_settings_and_the_rules_precondition_hold(home, shop):
    assert "Redis" in cli("links", "Storefront")
    assert Store.open(home, shop).config.idle_minutes == 10
    assert "make lint" in CliRunner().invoke(app, ["check", "git push"]).output


def test_what_was_forgotten_stays_forgotten(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"text": "The old queue drops large messages"}')
    cli("import", str(tmp_path / "rows.jsonl"))
    assert "old queue" not in cli("show", "general") + cli("show", "build")


def test_an_old_version_can_be_restored_and_sync_goes_on(tmp_path):
    (note,) = [note for note in then("notes") if note["text"] == "Staging is rebuilt nightly"]
    cli("restore", note["id"])
    cli("sync")
    branch = f"memhooks/projects/{Store.open(Home.locate()).project.id}"
    assert "rebuilt weekly" in git(tmp_path / "remote.git", "show", f"{branch}:topics/ops.md")


@pytest.mark.parametrize(
    ("config", "prompt_event", "before_tool", "shell_tool"),
    [
        (".claude/settings.json", "UserPromptSubmit", "PreToolUse", "Bash"),
        (".codex/hooks.json", "UserPromptSubmit", "PreToolUse", "Bash"),
        (".gemini/settings.json", "BeforeAgent", "BeforeTool", "run_shell_command"),
    ],
)
def test_installed_hooks_go_on_working(shop, config, prompt_event, before_tool, shell_tool):
    hooks = json.loads((Path.home() / config).read_text())["hooks"]

    def send(event, **fields):
        common = {"hook_event_name": event, "session_id": "new", "cwd": str(shop)}
        payload = json.dumps(common | {"transcript_path": str(shop / "none.jsonl")} | fields)
        command = ["sh", "-c", hooks[event][0]["hooks"][0]["command"]]
        return subprocess.run(command, input=payload, capture_output=True, text=True).stdout

    assert "Prefer short commit messages" in send("SessionStart", source="startup")
    assert "5173" in send(prompt_event, prompt="e2e hangs: does the e2e suite need a port free?")
    push = {"tool_name": shell_tool, "tool_input": {"command": "git push"}}
    assert "make lint" in send(before_tool, **push)


def test_doctor_sends_its_canary_through_the_installed_hooks_and_mcp_servers():
    findings = json.loads(CliRunner().invoke(app, ["doctor", "--json"]).stdout)
    faults = [finding["text"] for finding in findings if finding["state"] == "fault"]
    # Codex trusts a hash of the command, and the paths in it were changed above.
    assert faults == ["its hooks are not trusted, so it skips them silently"]
    assert sum("a canary went through the MCP server and" in f["text"] for f in findings) == 3

"""Past a stated limit, or nested without end, input is refused by name and never read whole."""

import os
import subprocess
from pathlib import Path

import pytest

from memhooks.hooks.health import failures
from tests.hooking import Agent, client_command

MB = 2**20
DEEP = "[" * 50_000


def sparse(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.truncate(path, size)
    return path


@pytest.mark.parametrize(
    ("command", "name", "limit"),
    [
        ("import", "rows.jsonl", 2),
        ("import", "notes.txt", 16),
        ("import", "AGENTS.md", 1),
        ("extract", "notes.txt", 128),
    ],
)
def test_a_file_past_its_limit_is_refused(cli, command, name, limit):
    path = sparse(Path(name), limit * MB + 1)
    assert f" {limit} MB" in cli(command, path, ok=False).output


def test_huge_files_in_the_store_are_named_and_stop_nothing_else(cli, store):
    cli("remember", "Use pnpm", "--tier", "core")
    for name in ("topics/a.md", "cards/main.md", "procedures/a.md", "inbox/a.md"):
        sparse(store.scope().path(name), 128 * MB + 1)
    agent = Agent(store.home, store.project.root)
    told = agent.start().context
    assert "Use pnpm" in told and "over 128 MB" in told
    assert agent.before("git push") == {} and failures(store.home) == []
    assert "over 1 MB" in cli("inbox").output


@pytest.mark.parametrize(
    "content",
    ['[{"mapping":{},"create_time":' + DEEP, '[{"mapping":{},"create_time":1e30}]'],
    ids=["deep", "late"],
)
def test_a_misshapen_chatgpt_export_is_refused(cli, content):
    Path("conversations.json").write_text(content)
    assert "not a whole ChatGPT export" in cli("import", "conversations.json", ok=False).output


@pytest.mark.parametrize(("name", "command"), [("config.toml", "config"), ("inbox.toml", "inbox")])
def test_settings_nested_without_end_are_refused(cli, store, name, command):
    (store.home.path / name).write_text(f"a = {DEEP}")
    assert name in cli(command, ok=False).output


def test_a_hooks_input_past_its_limit_is_ignored(store):
    stdin = Agent(store.home, store.project.root).payload("UserPromptSubmit", prompt="a" * 32 * MB)
    done = subprocess.run(client_command(store.home), input=stdin, capture_output=True, check=True)
    assert done.stdout == b"" and failures(store.home) == []


def test_a_long_list_in_the_inbox_is_filed_whole(cli, store):
    store.scope().write("inbox/a.md", "".join(f"# Day {n}\n- todo: {n}\n" for n in range(3000)))
    cli("inbox", "--apply")
    assert len(store.scope().read("topics/tasks.md").bullets) == 3000

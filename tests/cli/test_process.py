"""The command as a process, since only then does it have real streams and arguments."""

import json
import os
import subprocess
import sys

import pytest

ACTIVE = "\x1b]0;title\x07\x1b[8m\x9b2J\r"


def run(*arguments, stdin=b"", **env):
    command = [sys.executable, "-m", "memhooks", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, env=os.environ | env)


@pytest.mark.parametrize(
    ("argument", "stdin"),
    [(b"caf\xe9", b""), ("-", b"caf\xe9"), ("-", "café".encode("utf-16"))],
)
def test_other_encodings_are_refused_by_name(store, argument, stdin):
    done = run("remember", argument, stdin=stdin)
    assert done.returncode == 1 and b"not UTF-8" in done.stderr and b"bug" not in done.stderr
    assert store.index().notes() == []


def test_streams_are_utf8_in_any_locale(repo):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run("remember", "-", "--json", stdin="\ufeffcafé\r\n".encode(), **locale)
    assert json.loads(done.stdout)["text"] == "café"


def test_a_files_name_does_not_act_on_the_terminal(store):
    name = f"a{ACTIVE}.pdf"
    store.scope().write(f"inbox/{name}", "text")
    shown, refused = run("inbox").stdout.decode(), run("import", name * 2).stderr.decode()
    for output in (shown, refused):
        assert "\\u001b]0;title" in output and not set(output) & set("\x1b\x07\x9b\r")
    assert json.loads(run("inbox", "--json").stdout)[0]["file"] == name


@pytest.mark.parametrize("line", ["remember fact", "search fact", "resume"])
def test_everyday_commands_load_no_heavy_library(repo, line):
    done = run(*line.split(), PYTHONPROFILEIMPORTTIME="1")
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.decode().splitlines()}
    assert done.returncode == 0 and "typer" in loaded
    assert not loaded & {"click", "fastapi", "pydantic", "rich"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("rem", ["remember"]),
        ("procedure re", ["remove", "restore", "report"]),
        ("remember x --on", ["--on", "--on-error"]),
        ("remember x --kind de", ["decision"]),
        ("install cod", ["codex"]),
    ],
)
def test_the_shell_is_offered_completions(typed, offered):
    line = {"COMP_WORDS": f"memhooks {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert run(_MEMHOOKS_COMPLETE="complete_bash", **line).stdout.decode().split() == offered


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("remembr x", 2, "Did you mean 'remember'?"),
        ("remember x --tier top", 2, "'top' is not one of"),
        ("remember x --user --team", 2, "Error: give --user or --team"),
        ("show nothing", 1, "Error: no memory has the id"),
    ],
)
def test_mistakes_get_a_plain_error(cli, line, code, message):
    result = cli(*line.split(), ok=False)
    assert result.exit_code == code and message in result.stderr and not result.stdout

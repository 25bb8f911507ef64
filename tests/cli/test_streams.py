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

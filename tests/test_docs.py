"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
from itertools import pairwise

import pytest
from typer.core import TyperGroup
from typer.main import get_command

from memhooks.cli.app import app
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# Their examples need nothing but a repository. The others name agents, remotes, ids or files.
SELF_CONTAINED = [
    "README.md",
    "commands.md",
    "format.md",
    "gate.md",
    "recall.md",
    "triggers.md",
    "upkeep.md",
]


def blocks(page, language):
    return re.findall(rf"(?ms)^```(?:{language})\n(.*?)^```", page.read_text())


def example_lines(page):
    lines = [line for block in blocks(page, "sh|console") for line in block.splitlines()]
    return [line.removeprefix("$ ") for line in lines if re.match(r"(\$ )?(memhooks|echo) ", line)]


def arguments(line):
    words = shlex.split(re.sub(r"\[--.*\]|&", "", line), comments=True)
    return words[1:]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.name in SELF_CONTAINED], ids=lambda p: p.name
)
def test_the_examples_run_from_a_clean_home(page, cli):
    lines = [line for line in example_lines(page) if not re.match("memhooks demo|.*--undo", line)]
    assert lines
    for line in lines:
        if line.startswith("echo"):
            subprocess.run(line, shell=True, check=True)
        else:
            cli(*arguments(line))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_names_real_commands_and_options(page):
    for line in example_lines(page):
        command, words = get_command(app), arguments(line) if line.startswith("memhooks") else []
        while isinstance(command, TyperGroup) and words and not words[0].startswith("-"):
            command = command.get_command(None, words.pop(0))
            assert command, line
        known = {name for parameter in command.params for name in parameter.opts}
        own = words[: words.index("--")] if "--" in words else words
        own = [word for before, word in pairwise(["", *own]) if before != "--expect"]
        assert {word for word in own if word.startswith("--")} <= known, line


def test_the_python_examples_run(repo):
    names = {}
    for page in ("programs.md", "entities.md"):
        exec("\n".join(blocks(ROOT / "docs" / page, "python")), names)
    assert names["memory"].links("Initech").relations


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target

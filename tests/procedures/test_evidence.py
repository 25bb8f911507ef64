"""Which runs count for a required command."""

import json
import os

import pytest

from memhooks.procedures import accepted, book, evidence, view
from memhooks.procedures.model import stated
from memhooks.procedures.verdict import check
from tests import hooking
from tests.procedures.agent import ATTENDED, HEADLESS, Agent
from tests.support import commit

PASSED = "2 passed in 0.1s"
JEST = "Test Suites: 1 passed, 1 total\nTests: 2 passed, 2 total"


def requiring(store, command, channel=HEADLESS):
    book.save(store, "push", ["git push"], preconditions=stated(after=[command]))
    return Agent(store, channel)


def verdict(store, line="git push"):
    return check(store, line).verdict


def test_a_yes_to_a_near_miss_is_remembered(store, repo):
    agent = requiring(store, "make test", ATTENDED)
    agent.run("make test DB=pg")
    assert "`make test DB=pg` passed: does that count?" in agent.propose("git push").ask
    assert verdict(store) == "ask"  # the person said no
    agent.run("git push")
    commit(repo, app__py="new")
    assert verdict(store) == "ask"
    agent.run("make -s test DB=pg")
    assert verdict(store) == "pass"
    assert verdict(store, "git pull && make test DB=other && git push") == "ask"
    procedure = book.find(store, "push")
    assert "`make test DB=pg` counts" in view.text(store, procedure, history=True)
    accepted.withdraw(store, procedure)
    assert verdict(store) == "ask"


def test_an_agent_that_insists_accepts_nothing(store):
    agent = requiring(store, "make test")
    agent.run("make test DB=pg")
    assert "`make test DB=pg` passed" in agent.propose("git push").hold
    agent.run("git push")
    assert verdict(store) == "ask"


@pytest.mark.parametrize("run", ["pytest -k login", "pytest tests/test_a.py", "pytest --lf"])
def test_a_few_picked_tests_are_no_near_miss(store, run):
    agent = requiring(store, "pytest", ATTENDED)
    agent.run(run)
    assert "Run it anyway?" in agent.propose("git push").ask


def test_a_yes_to_several_questions_accepts_nothing(store):
    requiring(store, "ruff check")
    agent = requiring(store, "pytest", ATTENDED)
    agent.run("pytest -m fast")
    agent.run("git push")
    agent.run("ruff check")
    assert verdict(store) == "ask"


def test_output_does_not_overturn_a_failure(store):
    agent = requiring(store, "npm test")
    agent.run("npm test", 1, JEST)
    for _ in range(evidence.KEPT_PER_COMMAND + 1):
        agent.run("npm test 2>&1 | tail -20", output=JEST)
    assert "failed on this very content" in check(store, "git push").reason
    assert agent.events[-1].outcome == "unknown"
    agent.run("npm test")
    assert verdict(store) == "pass"


@pytest.mark.parametrize(
    "line",
    [
        'cd "$COPY" && pytest',
        'cd "$COPY/.." && pytest',
        "git worktree add ../w && (cd ../w && pytest) && git worktree remove ../w",
    ],
)
def test_a_run_in_an_unknown_folder_counts_for_none(store, line):
    requiring(store, "pytest").run(line)
    assert verdict(store) == "ask"
    assert verdict(store, f"({line}) && git push") == "ask"


MAKEFILE = """\
RUN := uv run
test: ## all tests
\t@$(RUN) pytest \\
\t  $(ARGS)
check: lint test
lint:
\truff check .
lax:
\t-pytest
both:
\tpytest a
\tpytest
"""
SCRIPTS = {"test": "jest", "all": "npm test && tsc", "ci": "jest", "release": "git push --tags"}
SCRIPTS["postversion"] = "git push"
PROJECT = {
    "Makefile": MAKEFILE,
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "mise.toml": '[tasks.test]\nrun = "go test ./..."\n[tasks.ci]\nrun = "go test -race ./..."',
    "bin/ci": '#!/bin/sh -e\ncd "$(dirname "$0")/.."\npytest "$@"\necho done',
    "ops.mk": "ship:\n\tgit push\nbuild:\n\tcc a.c\n",
    "justfile": "build:\n  cc a.c\n\nship to='o': build\n  @git push {{to}}\nall: (ship 'a')",
    "lax.sh": "pytest\necho done",
    "early.sh": 'if [ -n "$SKIP" ]; then exit 0; fi\npytest',
    "run.sh": 'case "$1" in\n  test) pytest ;;\n  ship) git push ;;\nesac',
}


@pytest.fixture
def project(store, repo):
    for name, text in PROJECT.items():
        Agent(store).write(name, text.replace("\n", "\r\n") if name == "Makefile" else text)
    commit(repo)


@pytest.mark.parametrize(
    ("required", "line", "output", "expected"),
    [
        ("pytest", "make check", "", "pass"),
        ("make test", "make check", "", "pass"),
        ("make check", "ruff check . && pytest -q", "", "pass"),
        ("make check", "pytest", "", "ask"),
        ("pytest", "make test ARGS='-k a'", "", "ask"),
        ("pytest", "make -i test", "", "ask"),
        ("pytest", "make lax", "", "ask"),
        ("pytest", "make both | head -3", f"a\nb\n{PASSED}", "ask"),
        ("jest", "npm run all", "", "pass"),
        ("jest", "npm ci", "", "ask"),
        ("npm test", "npx jest", "", "pass"),
        ("npm test", "npm test 2>&1 | tail", JEST, "pass"),
        ("npm run all", "npm run all 2>&1 | tail", JEST, "ask"),
        ("mise run test", "mise run ci", "", "pass"),
        ("mise run ci", "mise run test", "", "ask"),
        ("pytest", "bin/ci -q", "", "pass"),
        ("pytest", "cd bin && ./ci", "", "pass"),
        ("pytest", "bin/ci tests/test_a.py", "", "ask"),
        ("pytest", "sh lax.sh", "done", "ask"),
        ("pytest", "sh early.sh", "", "ask"),
        ("pytest", "sh run.sh test", "", "pass"),
        ("pytest", "op run -- pytest", "", "pass"),
        ("pytest", "oc exec pod -- pytest", PASSED, "ask"),
        ("pytest", "nerdctl exec web pytest", PASSED, "ask"),
        ("pytest", "unheard-of run --host ci -- pytest", PASSED, "ask"),
        ("pytest", "unheard-of me@box -- pytest", PASSED, "ask"),
        ("pytest", "op run --account me@example.com -- pytest", "", "pass"),
        ("pytest", "git submodule foreach pytest", PASSED, "ask"),
        ("pytest", "gcloud compute ssh vm -- pytest", PASSED, "ask"),
        ("pytest", "py -3 -m pytest --cov-branch --html=out.html", "", "pass"),
        ("make check", "make -j$(nproc) check > log; echo $?", "0", "pass"),
        ("pytest", "sh lax.sh; echo $?", "done\n0", "ask"),
        ("pytest", "unheard-of pytest", "", "ask"),
        ("pytest", "unheard-of pytest", PASSED, "pass"),
    ],
)
def test_what_a_command_runs_is_evidence(store, project, required, line, output, expected):
    requiring(store, required).run(line, output=output)
    assert verdict(store) == expected


def test_a_failure_inside_a_task_is_the_commands_own(store, project):
    agent = requiring(store, "pytest")
    agent.run("pytest")
    agent.run("make check", 2, "1 failed, 1 passed in 0.1s\nmake: *** [test] Error 1")
    assert "failed on this very content" in check(store, "git push").reason


def test_what_a_command_runs_is_guarded(store, project):
    requiring(store, "pytest")
    assert "This runs `git push --tags`." in check(store, "npm run release").reason
    lines = ("sh run.sh ship", "sh run.sh test", "make check && npm run release")
    assert [verdict(store, line) for line in lines] == ["ask", "pass", "pass"]
    lines = ("source run.sh ship", "npm version patch", "yarn dotenv -- git push")
    assert [verdict(store, line) for line in lines] == ["ask"] * 3
    assert verdict(store, "pytest; [ $? -eq 0 ] && git push") == "pass"


@pytest.mark.parametrize("runner", ["just", "make -f ops.mk", "make --file=ops.mk"])
def test_a_recipe_that_pushes_is_guarded(store, project, runner):
    requiring(store, "pytest")
    assert [verdict(store, f"{runner} {name}") for name in ("ship", "build")] == ["ask", "pass"]
    assert [verdict(store, line) for line in ("just all", "just")] == ["ask", "pass"]


def test_a_wrapper_that_another_hook_put_on_is_trusted(store, home, repo):
    requiring(store, "pytest")
    agent = hooking.Agent(home, repo)
    agent.before("pytest")
    agent.after("squeeze pytest", "ok")
    assert verdict(store) == "pass"


def test_evidence_of_format_1_still_counts(store):
    requiring(store, "pytest").run("pytest -q")
    [record] = evidence.recorded(store)
    content = {"commit": store.project.commit(), "marks": {}, "committed": {}, "uncommitted": 0}
    record.file.write_text(f'[["pytest", "-q"], "pytest", ".", "passed"]\n{json.dumps(content)}')
    assert verdict(store) == "pass"


@pytest.mark.parametrize(
    ("line", "is_held"),
    [
        ("git push", True),
        ("Set-Location .\\; & 'C:\\Program Files\\Git\\cmd\\git.exe' push", True),
        ("$out = git push 2>&1 | Select-Object -Last 3", True),
        ("try { git `\n push } catch { Write-Host $_ }", True),
        ("foreach ($r in 'a', 'b') {git push $r}", True),
        ("pytest; if ($LASTEXITCODE -ne 0) { git push }", True),
        ("pytest; if ($?) { git push }", False),
        ("$env:CI = '1'; pytest\nif ($LASTEXITCODE -ne 0) { exit 1 }\ngit push", False),
        ('cmd /c "git status && git push"', True),
        ('cmd.exe /d /c "git status & git push"', True),
        ("cmd /c pytest && git push", False),
        ('iex "git push"', True),
        ("pytest; if ($?) { git push } else { Write-Host 'no' }", False),
        ("pytest; if ($?) { Write-Host 'ok' } else { git push }", True),
        ("git status # it's clean\ngit push", True),
        ("<# git push #> git status", False),
        ("pytest; if (-not $?) { Write-Error 'failed'; exit 1 }; git push", False),
        ("git commit -m @'\nIt's time to\ngit push\n'@", False),
    ],
)
def test_powershell(store, home, repo, line, is_held):
    requiring(store, "pytest")
    reply = hooking.Agent(home, repo).call_tool("PowerShell", command=line)
    assert (reply.decision == "deny") == is_held


def test_git_is_found_on_the_sessions_own_path(store, home, repo, monkeypatch):
    requiring(store, "pytest").run("pytest")
    commit(repo, app__py="new")
    agent = hooking.Agent(home, repo, env={"PATH": os.environ["PATH"]})
    monkeypatch.setenv("PATH", "/nowhere")
    assert "app.py" in agent.before("git push").reason

import pytest

from memhooks.learn import commands
from memhooks.store.forgetting import forget
from tests.procedures.agent import Agent


def session(store, *lines, exit_code=0):
    agent = Agent(store)
    for line in lines:
        agent.run(line, exit_code)
    notices = commands.learn(store, agent.events)
    assert commands.learn(store, agent.events) == []
    return notices


def core(store):
    return [note for note in store.index().notes(tier="core") if note.holds()]


def test_what_really_passed_joins_the_profile(store, repo):
    session(store, f"cd {repo} && uv run pytest -q 2>&1", "ruff check . && cd web && pnpm build")
    assert sorted(note.text for note in core(store)) == [
        "Build with `cd web && pnpm build`.",
        "Lint with `ruff check .`.",
        "Run the tests with `uv run pytest`.",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "pytest -k a",
        "pytest | head",
        "cd /tmp/x && pytest",
        "ruff check --fix",
        "TOKEN=a1b2c3d4e pytest",
    ],
)
def test_what_is_no_working_command(store, line):
    assert session(store, line) + session(store, "pytest", exit_code=1) == []


def test_a_clear_change_of_habit_replaces_the_command(store):
    session(store, "npm test", "npm test")
    session(store, *["pnpm test"] * 3)
    assert commands.working(store, "test") == "npm test"
    session(store, "pnpm test")
    assert [note.text for note in core(store)] == ["Run the tests with `pnpm test`."]


def test_the_user_has_the_last_word(store):
    session(store, "npm test")
    store.update(core(store)[0], text="Run the tests with `make test`.")
    session(store, *["pnpm test"] * 3, "mypy")
    assert commands.working(store, "test") == "make test"
    forget(store, core(store)[1].id)
    assert session(store, "mypy") == []

import pytest

from memhooks.base.model import Note
from memhooks.learn import commands, worktrees
from memhooks.resume.profile import profile_text
from memhooks.store.forgetting import forget
from memhooks.store.store import Store
from tests.procedures.agent import Agent
from tests.support import git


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
        "npx jest -u",
        "UPDATE_GOLDEN=1 go test ./...",
        "DATABASE_URL=sqlite:// pytest",
        "npm run test:e2e",
        "make test-flaky",
        "make update-snapshots test",
        "sudo make test",
        "time pytest",
        "gofmt -l -s .",
        "pytest | head",
        "cd /tmp/x && pytest",
        "ruff check --fix",
        "TOKEN=a1b2c3d4e pytest",
    ],
)
def test_what_is_no_working_command(store, line):
    assert session(store, line) + session(store, "pytest", exit_code=1) == []


def test_a_run_with_options_counts_once_it_is_usual_unless_it_rewrites(store):
    for _ in range(3):
        assert core(store) == []
        session(store, "npx jest -u", "cargo clippy -- -D warnings")
    assert [note.text for note in core(store)] == ["Lint with `cargo clippy -- -D warnings`."]


def test_a_command_stays_until_it_has_fallen_out_of_use(store):
    session(store, "npm test")
    for _ in range(4):
        assert session(store, "pnpm test", "pnpm test", "npx vitest run") == []
    session(store, "pnpm test")
    assert [note.text for note in core(store)] == ["Run the tests with `pnpm test`."]


def test_the_projects_task_takes_the_place_of_a_tool_for_good(store):
    session(store, "go vet ./...")
    assert session(store, "mise run lint")
    for _ in range(8):
        assert session(store, "go vet ./...") == []


@pytest.mark.parametrize(
    ("name", "content", "task"),
    [
        ("Makefile", "all: x\r\nlint: deps\r\n\truff check\r\n", "make lint"),
        ("mise.toml", '[tasks.lint]\nrun = "ruff check"\n', "mise run lint"),
        ("package.json", '{"scripts": {"lint": "eslint ."}}', "npm run lint"),
        ("pyproject.toml", '[tool.poe.tasks]\nfmt = "a"\nlint = "b"\n', "poe lint"),
        ("package.json", "[broken", "ruff check ."),
    ],
)
def test_a_declared_task_goes_before_the_tool_that_it_runs(store, repo, name, content, task):
    (repo / name).write_text(content)
    session(store, "ruff check .")
    assert commands.working(store, "lint") == task


def test_a_new_worktree_is_told_the_set_up_that_worked_in_the_last(store, home, repo):
    def worktree(name):
        git(repo, "worktree", "add", repo.parent / name)
        return Store.open(home, repo.parent / name)

    first = worktree("first")
    agent = Agent(first)
    agent.run(".venv/bin/pytest", 127, "bash: .venv/bin/pytest: No such file or directory")
    set_up = ["python3 -m venv .venv", ".venv/bin/pip install -e '.[dev]'"]
    for line in ("brew install jq", *set_up, ".venv/bin/pytest"):
        agent.run(line)
    assert worktrees.learn(first, agent.events) and not worktrees.learn(first, agent.events)
    assert f"`{' && '.join(set_up)}`" in Agent(worktree("second")).send("start").context
    assert "pip install" not in Agent(first).send("start").context


def test_the_profile_calls_only_the_users_words_the_users(store):
    session(store, "npm test")
    assert "The user's" not in profile_text(store)
    store.add(Note("Never push on Fridays.", tier="core"))
    users, _, others = profile_text(store).partition("Other notes")
    assert "The user's" in users and "Fridays" in users and "npm test" in others


def test_the_user_has_the_last_word(store):
    session(store, "npm test")
    store.update(core(store)[0], text="Run the tests with `make test`.")
    session(store, *["pnpm test"] * 3, "mypy")
    assert commands.working(store, "test") == "make test"
    forget(store, core(store)[1].id)
    assert session(store, "mypy") == []

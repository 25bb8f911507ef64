import pytest

from memhooks.core import review
from memhooks.core.actor import Actor
from memhooks.learn import lessons
from memhooks.shell.outcome import signature
from memhooks.store.forgetting import forget
from memhooks.store.proposals import pending
from tests.procedures.agent import Agent

MISSING = "Error: @prisma/client did not initialize yet in /srv/a/index.js:12"
NOT_FOUND = "bash: line 1: pytest: command not found"
EDIT = "(an edit)"


def learned(store, failing, error, *then):
    agent = Agent(store)
    agent.run(failing, 1, error)
    for command in then:
        agent.send("edit", files=["app.py"]) if command == EDIT else agent.run(command)
    lessons.learn(store, agent.events)
    assert lessons.learn(store, agent.events) == []
    return store.index().notes(kind="gotcha")


@pytest.mark.parametrize(
    ("story", "remedy"),
    [
        (
            ("npm test", MISSING, "ls", "npx prisma generate", "npm test"),
            "`npx prisma generate` first",
        ),
        (("./ship.sh", "Who are you?", "./login.sh", "./ship.sh"), "run `./login.sh` first"),
        (("npm test", MISSING, "npm ci && npm test"), "run `npm ci` first"),
        (
            ("npm start", MISSING, "rm -rf node_modules", "npm ci", "npm start"),
            "node_modules && npm ci`",
        ),
        (
            ("make run", "error: no DB_URL", "cp .env.example .env", "make run"),
            "`cp .env.example .env`",
        ),
        (("pytest", "KeyError: 'TZ'", "TZ=UTC pytest -q"), "with `TZ=UTC`"),
        (("pytest", "KeyError: 'TZ'", "export TZ=UTC", "pytest"), "with `TZ=UTC`"),
        (("./ship.sh", "error: no token", "API_TOKEN=abcd1234x ./ship.sh"), "with `API_TOKEN=…`"),
        (
            ("npm ci", "npm error ERESOLVE", "npm ci --legacy-peer-deps"),
            "with `--legacy-peer-deps`",
        ),
        (("./ship.sh", "error: no region", "./ship.sh --region eu"), "with `--region eu`"),
        (("pytest", NOT_FOUND, "uv run pytest"), "`uv run pytest` instead"),
        (("go test ./...", "cgo: clang not found", "make test"), "`make test` instead"),
        (("python a.py", "error: no profile", "python a.py --profile dev"), "`--profile dev`"),
        (
            ("docker-compose up", "sh: docker-compose: not found", "docker compose up"),
            "When `docker-compose up` fails",
        ),
        (("pytest", NOT_FOUND, "cat Makefile", "make test"), "`make test` instead"),
        (("npm test", 'npm error Missing script: "test"', "npx vitest run"), "vitest run` instead"),
        (
            ("cargo test", "error: could not find `Cargo.toml`", "cd core && cargo test"),
            "`cd core && cargo test` instead",
        ),
        (("go build", "missing go.sum entry", "go mod tidy", "go build"), "`go mod tidy` first"),
        (("pytest", "ImportError: app", "python -m pytest"), "`python -m pytest` instead"),
        (("pytest", NOT_FOUND, ". .venv/bin/activate && pytest"), "activate && pytest` instead"),
        (("python a.py", "sh: 1: python: not found", "python3 a.py"), "`python3 a.py` instead"),
        (
            ("npm install", "npm error Unsupported URL Type", "pnpm install"),
            "`pnpm install` instead",
        ),
    ],
)
def test_a_reusable_fix_is_kept_with_the_signature(store, story, remedy):
    (note,) = learned(store, *story)
    assert remedy in note.text
    assert (note.tier, note.metadata["error"]) == ("recall", signature(story[1], failed=True))


@pytest.mark.parametrize(
    "story",
    [
        ("npm test", MISSING, "npm test"),
        ("npm test", MISSING, "cd other && npm test"),
        ("pytest", NOT_FOUND, "npm test"),
        ("npm run test:e2e", "Error: browser not found", "npx vitest run"),
        ("pytest", "AssertionError: 1 != 2", "make test"),
        ("npm test", MISSING, "npm ci", EDIT, "npm test"),
        ("npm test", MISSING, "sed -i s/a/b/ a.js", "npm test"),
        ("npm test", MISSING, "npm install left-pad", "npm test"),
        ("npm test", MISSING, "cat a.js", "git status", "sleep 5", "npm test"),
        ("npm test", MISSING, "npm ci"),
        ("npm test", MISSING, "npm run lint", "git commit -am x", "npm test"),
        ("npm test", MISSING, "npm ci", "npm test | head -1"),
        ("pytest", "AssertionError: no", "pytest -k other"),
        ("pytest", "AssertionError: no", "DEBUG=1 pytest -vv"),
        ("pytest", "AssertionError: no", "uv run pytest tests/test_other.py"),
        (". env/bin/activate && mypy", "Found 1 error.", ". env/bin/activate && mypy"),
        ("pytest --nope", "error: unrecognized arguments", "pytest -x"),
        ("git push", "error: failed to push some refs", "git push --force"),
        ("git push", "error: failed to push some refs", "git pull --rebase", "git push"),
        ("git commit -m a", "error: hook failed", "HUSKY=0 git commit -m a"),
        ("./ship.sh", "Error: connection reset", "npm run build", "./ship.sh"),
        ("cat a", "cat: a: No such file or directory", "npm run build", "cat a"),
    ],
)
def test_what_is_no_lesson(store, story):
    assert learned(store, *story) == []
    assert pending(store) == []


def test_a_doubtful_fix_waits_for_review(store):
    assert learned(store, "npm test", MISSING, "frobnicate all", "npm test") == []
    (proposal,) = pending(store)
    review.accept(Actor(store), proposal.id)
    assert store.index().notes(kind="gotcha")[0].metadata == {"error": signature(MISSING)}


@pytest.mark.parametrize(("said", "sure"), [("run npm ci first", 1), ("I fixed it, retry", 0)])
def test_the_user_may_have_fixed_it_by_hand(store, said, sure):
    agent = Agent(store)
    agent.run("npm test", 1, MISSING)
    agent.send("prompt", text=said)
    agent.run("npm ci && npm test")
    lessons.learn(store, agent.events)
    assert (len(store.index().notes(kind="gotcha")), len(pending(store))) == (sure, 1 - sure)


def test_the_same_error_recalls_the_fix_until_it_is_forgotten(store):
    story = ("npm test", MISSING, "npx prisma generate", "npm test")
    learned(store, *story)
    (note,) = learned(store, *story)
    elsewhere = MISSING.replace("/srv/a/index.js:12", "/app/b.js:7")
    assert "npx prisma generate" in Agent(store).run("npm start", 1, elsewhere).context
    forget(store, note.id)
    assert learned(store, *story) == []

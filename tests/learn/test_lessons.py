import pytest

from memhooks.learn import lessons
from memhooks.learn.failures import failures
from memhooks.store.forgetting import forget
from tests.procedures.agent import Agent

MISSING = "Error: @prisma/client did not initialize yet in /srv/a/index.js:12"
NOT_FOUND = "bash: line 1: pytest: command not found"
NO_DOCUMENT = "ReferenceError: document is not defined"
COMMENTS = "gh api repos/acme/shop/pulls"
EDIT = ("edit", "app.py")


def session(store, *steps):
    """A step is a command that passes, (command, exit code, output), or (kind, text)."""
    agent = Agent(store)
    for step in steps:
        if isinstance(step, str):
            agent.run(step)
        elif len(step) == 3:
            agent.run(*step)
        elif step[0] == "edit":
            agent.send("edit", files=[step[1]])
        else:
            agent.send(step[0], text=step[1])
    return agent.events


def learned(store, failing, error, *then, exit_code=1):
    events = session(store, (failing, exit_code, error), *then)
    lessons.learn(store, events)
    assert lessons.learn(store, events) == []
    return [note for note in store.index().notes(kind="gotcha") if note.holds()]


def told(store, command, output):
    reply = Agent(store).run(command, 1, output)
    return reply.context + reply.hold


@pytest.mark.parametrize(
    ("story", "remedy"),
    [
        (("npm test", MISSING, "ls", "npx prisma generate", "npm test"), "prisma generate` first"),
        (("./ship.sh", "Who are you, stranger?", "./login.sh", "./ship.sh"), "`./login.sh` first"),
        (("npm test", MISSING, "npm ci && npm test"), "run `npm ci` first"),
        (
            ("npm start", MISSING, "rm -rf node_modules", "npm ci", "npm start"),
            "modules && npm ci`",
        ),
        (("make run", "error: no DB_URL", "cp .env.example .env", "make run"), ".example .env`"),
        (("go build", "missing go.sum entry", "go mod tidy", "go build"), "`go mod tidy` first"),
        (("make lint", "error: not formatted", "make fmt", "make lint"), "`make fmt` first"),
        (
            ("git status", "fatal: bad index file", "git read-tree HEAD", "git status -s"),
            "HEAD` first",
        ),
        (("pytest", "KeyError: 'TZ'", "TZ=UTC pytest -q"), "with `TZ=UTC`"),
        (("pytest", "KeyError: 'TZ'", "export TZ=UTC", "pytest"), "with `TZ=UTC`"),
        (
            ("go test", "error: no build cache", "GOCACHE=/tmp/x go test"),
            "`GOCACHE=/tmp/x go test`",
        ),
        (("npm ci", "npm error ERESOLVE", "npm ci --legacy-peer-deps"), "`--legacy-peer-deps`"),
        (("./ship.sh", "error: no region", "./ship.sh --region eu"), "with `--region eu`"),
        (("python a.py", "error: no profile", "python a.py --profile dev"), "`--profile dev`"),
        (("pytest", NOT_FOUND, "uv run pytest"), "`uv run pytest` instead"),
        (("pytest", NOT_FOUND, "cat Makefile", "make test"), "`make test` instead"),
        (("pytest", NOT_FOUND, ". .venv/bin/activate && pytest"), "activate && pytest` instead"),
        (("pytest", "ImportError: app", "python -m pytest"), "`python -m pytest` instead"),
        (("python a.py", "sh: 1: python: not found", "python3 a.py"), "`python3 a.py` instead"),
        (
            ("docker-compose up", "docker-compose: not found", "docker compose up"),
            "`docker compose",
        ),
        (("npm test", 'npm error Missing script: "test"', "npx vitest run"), "`npx vitest run`"),
        (
            ("npm install", "npm error Unsupported URL Type", "pnpm install"),
            "`pnpm install` instead",
        ),
        (
            ("cargo test", "error: could not find `Cargo.toml`", "cd core && cargo test"),
            "`cd core && cargo test` instead",
        ),
        (
            ("npm run typecheck", 'npm error Missing script: "typecheck"', "npm run check:types"),
            "has no typecheck",
        ),
        (
            (
                "gh pr view --json reviewers",
                'Unknown JSON field: "reviewers"',
                "gh pr view --json reviews",
            ),
            "`gh pr view --json reviews`",
        ),
        (
            (
                "pytest --timeout=30",
                "ERROR: usage: pytest [a]\npytest: error: unrecognized arguments: --timeout=30",
                "pytest",
            ),
            "`pytest` has no --timeout",
        ),
        (
            ("pnpm add zod", "error: this adds to the workspace root", "pnpm add -w zod"),
            "with `-w`",
        ),
        (
            (
                "cargo test --nocapture",
                "error: unexpected argument '--nocapture' found",
                "cargo test -- --nocapture",
            ),
            "`cargo test -- --nocapture` instead",
        ),
        (
            (
                "npx jest --testPathPattern api",
                'Option "testPathPattern" was replaced by "--testPathPatterns".\nSee the docs:',
                "npx jest --testPathPatterns api",
            ),
            "--testPathPatterns api` instead",
        ),
        (
            (
                "git clone git@example.com:a/b.git",
                "Permission denied (publickey).",
                "git clone https://example.com/a/b.git",
            ),
            "https://example.com/a/b.git` instead",
        ),
        (
            (
                "gh api repos/a/b/pulls/1/review-comments",
                "gh: Not Found (HTTP 404)",
                "gh api repos/a/b/pulls/1/comments",
            ),
            "pulls/1/comments`",
        ),
        (
            (
                "grep -r a --include=*.ts .",
                "zsh: no matches found: --include=*.ts",
                "grep -r a --include='*.ts' .",
            ),
            "--include='*.ts' .`",
        ),
        (("date --iso-8601", "date: unrecognized option '--iso-8601'", "date +%F"), "`date +%F`"),
        (("grep -P a+ f.txt", "grep: invalid option -- P", "grep -E a+ f.txt"), "`grep` has no -P"),
        (("gh api a/b?c=1", "zsh: no matches found: a/b?c=1", "gh api 'a/b?c=1'"), "'a/b?c=1'`"),
    ],
)
def test_a_fix_is_told_at_its_error(store, story, remedy):
    (note,) = learned(store, *story)
    assert remedy in note.text
    assert note.tier == "recall"
    assert remedy in told(store, story[0] if note.on else "./another.sh", story[1])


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
        ("npm test", MISSING, "git checkout -b add-ci", "npm test"),
        ("make lint", "a.go:1:1: this is not checked (errcheck)", "make build", "make lint"),
        ("npm test", MISSING, "npm run lint", "git commit -am x", "npm test"),
        ("npm test", MISSING, "npm ci", "npm test | head -1"),
        ("npm test", MISSING, ("prompt", "I fixed it, retry"), "npm ci && npm test"),
        ("pytest", "AssertionError: no", "pytest -k other"),
        ("pytest", "AssertionError: no", "DEBUG=1 pytest -vv"),
        ("pytest", "AssertionError: no", "uv run pytest tests/test_other.py"),
        ("npx jest", "Error: snapshot mismatch", "UPDATE_SNAPSHOTS=1 npx jest"),
        (". env/bin/activate && mypy", "Found 1 error.", ". env/bin/activate && mypy"),
        ("git push", "error: failed to push some refs", "git push --force"),
        ("git push", "error: failed to push some refs", "git pull --rebase", "git push"),
        ("git commit -m a", "error: hook failed", "HUSKY=0 git commit -m a"),
        ("git show mian", "fatal: ambiguous argument 'mian': unknown revision", "git show main"),
        ("gh pr create --base a", "error: no commits between a and b", "gh pr create --base main"),
        ("./ship.sh", "Error: connection reset", "npm run build", "./ship.sh"),
        ("cat a", "cat: a: No such file or directory", "npm run build", "cat a"),
        (f"{COMMENTS}/comments/1", "gh: Not Found (HTTP 404)", f"{COMMENTS}/comments/2"),
        ("gh pr diff 7 --stat", "unknown flag: --stat"),
        (
            "curl https://a.test/items/1",
            "curl: (52) Empty reply from server",
            "curl https://a.test/items/2",
        ),
        (
            "curl https://a.test/items",
            "curl: (52) Empty reply from server",
            "curl https://docs.example.org/guide",
        ),
        (
            "gh api repos/a/b/pulls/1/labels",
            "gh: Not Found (HTTP 404)",
            "gh api repos/a/b/pulls/1/commits",
        ),
    ],
)
def test_what_is_no_lesson(store, story):
    assert learned(store, *story) == []


def test_a_missing_environment_keeps_every_step_that_made_it(store):
    steps = "python3 -m venv .venv && .venv/bin/pip install -e . | tail -1"
    error = "bash: .venv/bin/pytest: No such file or directory"
    (note,) = learned(store, ".venv/bin/pytest", error, steps, ".venv/bin/pytest", exit_code=127)
    assert "`python3 -m venv .venv && .venv/bin/pip install -e .` first" in note.text


def test_a_secret_in_the_working_command_is_masked(store):
    (note,) = learned(store, "./ship.sh", "error: no token", "API_TOKEN=abcd1234x9 ./ship.sh")
    assert "API_TOKEN=" in note.text and "abcd1234x9" not in note.text


def test_an_unknown_option_behind_a_pipe_is_held_until_it_works(store):
    said = ("say", "Let me check. The diff command has no stat output, so names will do.")
    story = ("gh pr diff 7 --stat | head", "unknown flag: --stat", said, "gh pr diff 7 --name-only")
    (note,) = learned(store, *story, exit_code=0)
    assert "`gh pr diff 7 --name-only`" in note.text and "so names will do" in note.text
    assert "Let me check" not in note.text
    assert "--name-only" in Agent(store).propose("gh pr diff 9 --stat").hold
    assert not Agent(store).propose("gh pr diff 9").hold

    store.update(note, at="2020-01-01")
    lessons.learn(store, session(store, "gh pr diff 9 --stat"))
    assert not Agent(store).propose("gh pr diff 9 --stat").hold


def test_a_wrong_address_is_held_and_the_right_one_is_not(store):
    wrong, right = f"{COMMENTS}/12/comments/345", f"{COMMENTS}/comments/345"
    learned(store, f"{wrong} | jq .body", "gh: Not Found (HTTP 404)", right, exit_code=0)
    assert right in Agent(store).propose(f"{COMMENTS}/13/comments/6").hold
    for fine in (right, f"{COMMENTS}/13/comments", f"{wrong}/replies -f body=x"):
        assert not Agent(store).propose(fine).hold


def test_a_wrong_address_says_nothing_of_another_that_is_not_found(store):
    missing = "gh: Not Found (HTTP 404)"
    learned(store, f"{COMMENTS}/12/comments/345", missing, f"{COMMENTS}/comments/345")
    assert "This worked" in told(store, f"{COMMENTS}/13/reviews/6/comments", missing)
    assert told(store, "gh api repos/a/b/branches/gone", missing) == ""


def test_a_doubtful_fix_counts_once_it_has_worked_twice(store):
    story = ("npm test", MISSING, "frobnicate all", "npm test")
    assert learned(store, *story) == []
    assert "`frobnicate all` first" in learned(store, *story)[0].text


def test_an_error_that_recurs_keeps_what_was_done_about_it(store):
    said = ("say", "There is no document in node, so the suite needs the jsdom environment.")
    story = ("npm test", NO_DOCUMENT, said, ("edit", "vitest.config.ts"), "npm test")
    assert learned(store, *story) == []
    learned(store, *story)
    heard = told(store, "npx vitest", NO_DOCUMENT)
    assert "jsdom environment" in heard and "vitest.config.ts" in heard


@pytest.mark.parametrize(
    "story",
    [
        (NO_DOCUMENT, ("say", "There is no document in node, which is odd and hard."), EDIT),
        ("a.go:3:1: undefined: errors", EDIT, "npm test"),
        ("AssertionError: expected 1 to be 2", EDIT, "npm test"),
    ],
)
def test_a_slip_or_a_failure_with_no_fix_is_not_kept_however_often(store, story):
    for _ in range(3):
        assert learned(store, "npm test", *story) == []


def test_a_forgotten_lesson_is_not_learned_again(store):
    (note,) = learned(store, "npm test", MISSING, "npx prisma generate", "npm test")
    forget(store, note.id)
    elsewhere = MISSING.replace("/srv/a/index.js:12", "/app/b.js:7")
    assert learned(store, "npm start", elsewhere, "npx prisma generate", "npm start") == []


def test_a_failure_is_paired_with_the_agents_words_and_the_try_that_passed(store):
    failing = ("npm test", 1, MISSING)
    (first, second) = failures(session(store, failing, ("say", "Hm."), failing, EDIT, "npm test"))
    assert (first.said, first.retry.typed, first.error) == (["Hm."], "npm test", MISSING)
    assert second.retry == first.retry


@pytest.mark.parametrize(
    ("before", "variable", "remedy"),
    [([], "PYTHONPATH=src ", "`PYTHONPATH=src`"), (["uv sync"], "", "`uv sync` first")],
)
def test_a_piped_pass_that_the_gate_doubts_still_shows_a_fix(store, before, variable, remedy):
    piped, error = "pytest -q 2>&1 | tail -5", "E   ModuleNotFoundError: No module named 'shop'"
    again = (variable + piped, 0, "3 passed in 0.1s")
    (note,) = learned(store, piped, f"{error}\n1 error in 0.1s", *before, again, exit_code=0)
    assert remedy in note.text


def test_a_wrong_url_is_not_told_when_another_server_says_the_same(store):
    error = "curl: (22) The requested URL returned error: 404"
    learned(store, "curl -f https://a.test/health", error, "curl -f https://a.test/api/health")
    assert not told(store, "curl -f https://fonts.example/a.woff", error)
    assert "/api/health" in told(store, "curl -f https://a.test/health", error)

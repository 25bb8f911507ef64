import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memhooks.shell.kinds import edits, purpose
from memhooks.shell.match import covers, is_named, named
from memhooks.shell.parse import parse
from memhooks.shell.scripts import opened
from memhooks.shell.syntax import tree
from tests.support import shared


def runs(trigger, line):
    return any(is_named(trigger, command) for command in opened(line, "/nowhere"))


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "git push -u origin main 2>&1 | tail -3",
        "cd app && git add . && git commit -m 'x' && git push",
        "GIT_TRACE=1 sudo -u me env A=1 timeout -s KILL 30 /usr/bin/git push",
        "git -C ../other -c core.x=y --no-pager push",
        "bash -lc 'cd x; git push'",
        "bash -euo pipefail -c \"sh -c 'git push'\"",
        "eval git push",
        "G=git; $G push",
        'GO="git push"; $GO origin',
        '\\git "pu"sh',
        "git \\\n  push",
        "(git push) &",
        "time (git push)",
        "! git push",
        "if true; then git push; fi",
        "for r in a b; do git push $r; done",
        "case x in x) git push;; esac",
        'echo "$(git push)"',
        "out=`git push`",
        "echo origin | xargs -n 1 git push",
        "bash <<'EOF'\ngit push\nEOF",
        "cat <<EOF | sh\ngit push\nEOF",
        "git commit -F - <<'EOF' && git push\nmessage\nEOF",
        "git commit -m \"$(cat <<'EOF'\nIt's done (really)\nEOF\n)\" && git push",
        "git 2>/dev/null push",
        "git.exe push",
        "rtk git push",
        "script -qc 'git push' /dev/null",
        'cmd.exe /c "git push"',
        "sops exec-env secrets.env 'git push'",
        "op run --env-file=.env -- git push",
        "direnv exec . git push",
        "nix develop -c git push",
        "nix-shell -p git --run 'git push'",
        "flock /tmp/lock git push",
        "unheard-of --retries 3 doppler run -- git push",
        "ship() { git push; }; ship",
        'powershell -NoProfile -Command "git push"',
        "git status\r\ngit push\r\n",
        "find . -name .git -execdir git push origin main \\;",
        "git rebase --exec='git push' HEAD~2",
        "git submodule foreach --recursive git push",
        "npx concurrently -n a,b 'npm run docs' 'git push'",
        "envchain gh git push",
        "echo 'git push' | sh",
        "pwsh -Command 'Git push'",
    ],
)
def test_a_trigger_is_found_behind_wrappers(line):
    assert runs("git push", line)


@pytest.mark.parametrize(
    "line",
    [
        "echo git push",
        "git commit -m 'then git push'",
        "git commit -m push",
        "git stash push",
        "git log --grep push",
        "git help push",
        "git pushy",
        "grep -rn 'git push' .",
        "ls # git push",
        "cat > notes.md <<EOF\ngit push\nEOF",
        "cat <<'EOF'\n$(git push)\nEOF",
        "git commit -m \"$(cat <<'EOF'\ngit push\nEOF\n)\"",
        "echo '$(git push)'",
        "python -c 'import os; os.system(\"git push\")'",
        "git push --dry-run",
        "git push -n origin",
        "git push --help",
        "ship() { git push; }",
        "command -v git push",
        "tldr git push",
        "ssh build git push",
        "notify-send 'git push is done'",
        "memhooks check git push",
        "case a in a) ls;; b) git push;; esac",
        "find . -name 'git push' -exec echo git push \\;",
        "git clean -x 'git push'",
        "echo 'git push' | grep -v push | sh",
    ],
)
def test_a_mention_or_a_dry_run_is_no_trigger(line):
    assert not runs("git push", line)


@pytest.mark.parametrize(
    ("trigger", "line", "expected"),
    [
        ("pytest", "uv run --with x python3.12 -m pytest -q", True),
        ("prisma migrate", "npx -y prisma@6 migrate deploy", True),
        ("prisma migrate", "pnpm prisma migrate dev", True),
        ("npm run deploy", "npm --silent run deploy -- --prod", True),
        ("npm test", "npm run test", True),
        ("npm publish", "npm run publish", False),
        ("kubectl apply", "kubectl -n prod apply -f x.yaml", True),
        ("kubectl apply", "kubectl apply --dry-run=client -f x.yaml", False),
        ("terraform apply", "terraform -chdir=infra apply", True),
        ("make deploy", "make -j4 build deploy", True),
        ("git push --force", "git push origin main -f", True),
        ("git push --force", "git push origin main", False),
        ("git push origin release/*", "git push -u origin release/2", True),
        ("rm -rf", "rm -f -r build", True),
        ("deploy --env prod", "deploy --env=prod", True),
        ("deploy --env prod", "deploy --env=staging", False),
        ("./scripts/deploy.sh", "bash scripts/deploy.sh prod", True),
        ("./scripts/deploy.sh", "cd scripts && ./deploy.sh", True),
        ("./scripts/deploy.sh", "bash -n scripts/deploy.sh", False),
        ("./scripts/deploy.sh", "cat scripts/deploy.sh", False),
        ("./deploy.sh prod", "cat deploy.sh | bash -s -- prod", True),
        ("./deploy.sh", "bash < deploy.sh", True),
        ("./deploy.sh", 'bash -c "$(cat deploy.sh)"', True),
        ("./deploy.sh", "cat deploy.sh | bash -n", False),
        ("api/deploy.sh", "web/deploy.sh", False),
        ("python manage.py migrate", "./manage.py migrate app", True),
        ("docker compose up", "docker-compose -f a.yml up -d", True),
    ],
)
def test_spellings_of_one_command(trigger, line, expected):
    assert runs(trigger, line) == expected


@pytest.mark.parametrize(
    ("required", "line", "expected"),
    [
        ("pytest", "pytest -x -q -n 4 --tb short -p no:cacheprovider tests/", True),
        ("pytest", "pytest -q tests/test_a.py", False),
        ("pytest", "pytest -k login", False),
        ("pytest", "pytest --lf", False),
        ("pytest", "PYTEST_ADDOPTS='-q -k login' pytest", False),
        ("pytest", "PYTEST_ADDOPTS=-q CI=1 pytest --basetemp out", True),
        ("pytest", "pytest --never-heard-of", False),
        ("pytest", "SUITE=fast pytest", False),
        ("pytest", "pytest -xvs -n auto -rA --cov app --maxfail=1", True),
        ("pytest", "uv run --package a pytest", False),
        ("pytest", "git diff --name-only | xargs pytest", False),
        ("pytest -q", "pytest", True),
        ("pytest --cov", "pytest", False),
        ("ruff check .", "ruff check", True),
        ("make test", "ARGS='-k x' make test", False),
        ("make test", "make -i test", False),
        ("make test", "make -k -j 4 test V=1 ARGS=-q", True),
        ("tox", "TOXENV=lint tox", False),
        ("tox", "tox -l", False),
        ("tox", "tox -p auto", True),
        ("npm test", "npm test -- --clearCache", False),
        ("npm test", "npm test -- -u", False),
        ("npm run ci", "npm ci", False),
        ("cargo test", "cargo test --examples", False),
        ("cargo test", "cargo test tests", False),
        ("cargo clippy", "cargo clippy --all-targets -- -D warnings", True),
        ("cargo clippy -- -D warnings", "cargo clippy", False),
        ("go test ./...", "go test", False),
        ("go test -race ./...", "go test ./...", False),
        ("docker compose exec web pytest", "docker compose exec -T web pytest -x", True),
        ("docker compose exec web pytest", "docker compose exec web pytest tests/a.py::t", False),
        ("dotnet test", "dotnet test Shop.sln", True),
        ("turbo test", "turbo run test", True),
        ("mvn test", "mvn -B clean verify", True),
        ("mvn verify", "mvn test", False),
        ("./scripts/ci.sh", "./scripts/ci.sh --fast", False),
        ("rake test", "TEST=test/a.rb rake test", False),
        ("TEST=test/a.rb rake test", "TEST=test/a.rb rake test", True),
        ("mvn test", "mvn clean test", True),
        ("mvn test", "mvn clean test -Dtest=Cart", False),
        ("mvn verify", "mvn verify -pl core", False),
        ("mvn install", "mvn clean install -DskipTests", False),
        ("./gradlew test", "./gradlew build -x test", False),
        ("mix test", "mix test --failed", False),
        ("npm test", "npm test --workspace=api", False),
        ("cargo test", "cargo +nightly test --workspace", True),
        ("python -m unittest", "python -m unittest discover", True),
        ("make", "make clean", False),
        ("git tag", "git tag -l 'v*'", False),
        ("pytest", "pytest --collect-only", False),
        ("pytest -m unit", "pytest -m unit -q", True),
        ("pytest tests/unit", "pytest tests/unit/", True),
        ("go test ./...", "go test -race -count=1 -timeout 5m ./...", True),
        ("go test ./...", "go test ./... -run TestA", False),
        ("go test", "go test ./pkg/a", False),
        ("npm test", "npm test -- --run", True),
        ("npm test", "npm test -- login", False),
        ("cargo test", "cargo test -p core", False),
        ("make test", "make lint test", True),
        ("make test", "make test ONLY=login", False),
        ("docker login", "docker login registry.example", True),
    ],
)
def test_a_run_counts_give_or_take_what_is_harmless(required, line, expected):
    assert covers(named(required), parse(line)[-1]) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a && b && c", "ab"),
        ("a; b && c", "b"),
        ("a || b && c", ""),
        ("a && b 2>&1 | tail && c", "atail"),
        ("set -o pipefail; a | b && c", "ab"),
        ("set -e\na\nb\nc", "setab"),
        ("a || exit 1; c", "a"),
        ("a & c", ""),
        ("if a; then c; fi", "a"),
        ("if a; then b; else c; fi", ""),
        ("if ! a; then c; fi", ""),
        ("(a && b) && c", "ab"),
        ("echo $(a) && c", "echo"),
    ],
)
def test_what_must_pass_before_the_last_command(line, expected):
    *earlier, last = parse(line)
    assert (
        "".join(c.words[0] for at, c in enumerate(earlier) if last.requires >> at & 1) == expected
    )


@pytest.mark.parametrize(
    ("expected", "lines"),
    {
        "test": ["cd web && pnpm test:unit", "./gradlew test", "./run_tests.sh", "node --test"],
        "lint": ["uv run mypy .", "npx tsc --noEmit", "cargo clippy", "ruff format --check ."],
        "build": ["make", "npm run build", "go build ./...", "docker build -t a ."],
        "workflow": ["git push", "./deploy.sh", "fly deploy", "gh release create v1", "bin/sync"],
        "look": ["git log | head", "rg test", "cat tests/a.py", "gh release list", "pytest --help"],
        "other": ["npm install jest", "git commit -m test", "echo a > b", "git stash push", ""],
    }.items(),
)
def test_purpose(expected, lines):
    assert {line: purpose(line) for line in lines} == dict.fromkeys(lines, expected)


def test_edits():
    editing = ["sed -i s/a/b/ x", "echo a >> x", "git pull", "ruff check --fix", "cargo fmt"]
    others = ["sed -n 1p x", "ls >/dev/null 2>&1", "git checkout -b x", "git commit -am x"]
    assert [line for line in editing + others if any(map(edits, parse(line)))] == editing


@pytest.mark.parametrize(
    "line",
    [
        "a|" * 40_000,
        "<<E\n" * 20_000,
        "(" * 5000,
        "$(" * 3000 + ")" * 3000,
        "a && " * 9000 + "b",
        "eval " * 9000 + "a",
    ],
    ids=len,
)
def test_a_line_past_the_limits_proves_nothing(line):
    assert not any(command.proven for command in parse(line))


@pytest.mark.parametrize("junk", ["<a-b>", "a)", "$[", ";!"])
def test_a_line_full_of_syntax_errors_is_read_only_as_far_as_is_cheap(junk):
    line = "git push\n" + junk * (90_000 // len(junk))
    assert tree(line)[0].end_byte < 1000
    assert runs("git push", line)


@pytest.mark.parametrize("word", ["{\U000e0001", "{1..\U0010ffff}", "{😀,中}"])
def test_any_character_may_follow_a_brace(word):
    assert parse(f"echo '{word}' && git push")[0].words == ("echo", word)
    assert runs("git push", f"echo {word}; git push")


def test_a_command_after_a_large_table_is_still_found():
    assert runs("git push", "cat > a.md <<EOF\n" + "| a | b |\n" * 2000 + "EOF\ngit push")


fragments = ["git push", "a", " ", "&&", "|", ";", "'", '"', "$(", ")", "<<E", "\n", "E", ">", "\\"]


@given(st.lists(st.sampled_from(fragments) | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_parses_and_quoted_text_is_data(text):
    assert all(command.words for command in parse(text))
    assert not runs("git push", "echo '" + text.replace("'", "").replace("\0", "") + "'")


def test_real_commands_trigger_only_what_they_run():
    rows = shared("data/real/commands.jsonl").read_text().splitlines()
    lines = [json.loads(row)["command"] for row in rows]
    lines += shared("data/real/shell-oneliners.txt").read_text().splitlines()
    pushes = [line for line in lines if runs("git push", line)]
    assert len(pushes) == 6
    assert all("git push" in line for line in pushes)
    assert {purpose(line) for line in lines} >= {"test", "look"}

"""The same learning, with what the tools of other languages and of macOS really print."""

import pytest

from memhooks.learn import worktrees
from memhooks.shell.error_reading import error_lines, error_text
from memhooks.shell.findings import Finding, findings
from tests.learn.test_lessons import learned, session, told

MAVEN = (
    "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-compiler-plugin:3.11.0:compile "
    "(default-compile) on project shop: "
)
GRADLE = "FAILURE: Build failed with an exception.\n* What went wrong:\n{}\nBUILD FAILED in 4s"
NO_UPSTREAM = "fatal: The current branch {0} has no upstream branch.\n  git push -u origin {0}"
NO_KEY = "KeyError: 'DATABASE_URL'"
NO_DEVICE = "xcodebuild: error: Unable to find a device matching the destination specifier:\n{}"
NO_TARGET = "error: the wasm32 target may not be there"
REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:5432"


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("collected 0 items / 1 error\n{}", "E   django.core.ImproperlyConfigured: no settings"),
        ("{}\n\tfrom /a/b.rb:25:in `setup'", "/a/b.rb:3:in `go': rake is too new (Gem::LoadError)"),
        ("{}\nrails db:migrate\nNo examples found.", "Migrations are pending. To fix this, run:"),
        ("{}\nGot: v18\n1\n2\n3\n4", "ERR_PNPM_UNSUPPORTED_ENGINE  Unsupported environment"),
        ("TypeError: fetch failed\n{}", "[cause]: Error: connect ECONNREFUSED 127.0.0.1:54321"),
        ("× No solution found when resolving dependencies:\n╰─▶ {}", "Because torch has no wheels"),
        ("╷\n│ {}\n╵", "Error: Module not installed"),
        ("× Missing tasks in project\n╰─▶ {}", "× Could not find task `types` in project"),
        ("Unable to find image 'a:1' locally\n{}", "docker: no matching manifest for linux/arm64"),
        ("{}\nTry authenticating with: gh auth login", "HTTP 401: Bad credentials"),
        ("web:build: {}\nweb:build: ELIFECYCLE Command failed.", "TypeError: a is no function"),
        (
            "error: failed to run custom build command for `api`\nCaused by:\n"
            "process didn't exit successfully: `build`\n--- stderr\n{}",
            "protoc is nowhere on the path",
        ),
        (
            GRADLE.format(
                "An exception occurred applying plugin\n> Failed to apply plugin 'a'.\n> {}"
            ),
            "Android Gradle plugin requires Java 17 to run.",
        ),
    ],
)
def test_the_line_that_names_the_cause_is_the_error(output, cause):
    assert error_lines(output.format(cause), failed=True)[0] == cause


@pytest.mark.parametrize(
    "line",
    [
        "BUILD FAILED in 4s",
        "ERROR tests/test_api.py",
        "npm error location /srv/shop",
        "[ERROR] Tests run: 4, Failures: 0, Errors: 4, Skipped: 0",
        "ERROR: command finished with error: command (/a) /bin/pnpm run test exited (1)",
        "FAIL test/db.test.js",
        "bash: /srv/a/b: No such file or directory",
    ],
)
def test_what_any_failure_may_print_is_no_trigger(line):
    assert error_text(line) == ""


@pytest.mark.parametrize(
    ("story", "remedy", "again"),
    [
        (
            ("git push", NO_UPSTREAM.format("main"), "git push -u origin main"),
            "`git push -u origin HEAD`",
            NO_UPSTREAM.format("fix-login"),
        ),
        (
            (
                "./gradlew test",
                "zsh: no such file or directory: ./gradlew",
                "cd app && ./gradlew test",
            ),
            "`cd app && ./gradlew test`",
            "(eval):1: no such file or directory: ./gradlew",
        ),
        (
            ("flask routes", "Error: Could not locate a Flask app", "flask --app shop routes"),
            "`--app shop`",
            "Error: Could not locate a Flask app",
        ),
        (
            ("cd api && npm test", REFUSED, "cd api && docker compose up -d && npm test"),
            "`docker compose up -d` first, in api.",
            REFUSED,
        ),
        (
            ("uv add a>=2.5", "(eval):1: 2.5 not found", "uv add 'a>=2.5'"),
            "`uv add 'a>=2.5'`",
            "(eval):1: 0.27 not found",
        ),
        (
            (
                "./gradlew build",
                "(eval):1: permission denied: ./gradlew",
                "chmod +x gradlew && ./gradlew build",
            ),
            "`chmod +x gradlew`",
            "zsh: permission denied: ./gradlew",
        ),
        (
            (
                "docker ps",
                "ERROR: Cannot connect to the Docker daemon",
                "colima start",
                "docker ps",
            ),
            "`colima start`",
            "Cannot connect to the Docker daemon",
        ),
        (
            ("psql -l", "zsh: command not found: psql", 'export PATH="/opt/pq:$PATH" && psql -l'),
            "`PATH=/opt/pq:$PATH`",
            "zsh: command not found: psql",
        ),
        (
            (
                "aws s3 ls",
                "Unable to locate credentials",
                "aws configure list-profiles",
                "aws s3 ls --profile dev",
            ),
            "`--profile dev`",
            "Unable to locate credentials",
        ),
        (
            (
                "docker run --rm db",
                "docker: no matching manifest for arm64",
                "docker run --rm --platform linux/amd64 db",
            ),
            "with `--platform linux/amd64`",
            "docker: no matching manifest for arm64",
        ),
        (
            ("cargo check", NO_TARGET, "rustup target add wasm32", "cargo check"),
            "`rustup target add wasm32` first",
            NO_TARGET,
        ),
    ],
)
def test_a_fix_is_told_when_the_error_comes_in_another_form(store, story, remedy, again):
    assert len(learned(store, *story)) == 1
    assert remedy in told(store, "./another.sh", again)


@pytest.mark.parametrize(
    "set_up",
    [
        "source ~/.nvm/nvm.sh && nvm use",
        'eval "$(direnv export zsh)"',
        "set -a && source .env && set +a",
        "export $(grep -v '^#' .env | xargs)",
        "unset APP_ENV",
    ],
)
def test_all_that_changed_the_shell_is_part_of_the_fix(store, set_up):
    (note,) = learned(store, "python app.py", NO_KEY, f"{set_up} && python app.py")
    assert f"run `{set_up} && python app.py` instead" in note.text


def test_a_long_error_is_known_by_its_cause_and_not_by_its_step(store):
    too_new = f"{MAVEN}Fatal error compiling: release version 21 not supported"
    learned(store, "mvn compile", too_new, "JAVA_HOME=/opt/jdk21 mvn compile")
    assert "JAVA_HOME" in told(store, "mvn test", too_new)
    assert told(store, "mvn compile", f"{MAVEN}Compilation failure") == ""


@pytest.mark.parametrize(
    "story",
    [
        ("dotnet build", "error MSB1011: Specify which solution to use", "dotnet build Shop.sln"),
        (
            "xcodebuild -destination 'name=iPhone 15'",
            NO_DEVICE.format("{ name:iPhone 15 }"),
            "xcodebuild -destination 'name=iPhone 16'",
        ),
        ("terraform apply", "Error: creating a bucket: denied", "terraform apply -target=vpc"),
    ],
)
def test_what_may_have_asked_for_another_thing_has_to_work_twice(store, story):
    assert learned(store, *story) == []
    assert story[2] in learned(store, *story)[0].text


@pytest.mark.parametrize(
    "story",
    [
        ("npm test", REFUSED, "docker compose down -v && docker compose up -d", "npm test"),
        ("npm test", REFUSED, "bin/rails db:drop db:setup", "npm test"),
        ("npm test", REFUSED, "RAILS_ENV=production npm test"),
        ("terraform plan", "Error: cannot take the state lock", "terraform plan -lock=false"),
        ("npm publish", "npm error This needs an otp code", "npm publish --otp=123456"),
        (
            "alembic upgrade head",
            'Error: relation "a" already exists',
            "alembic stamp head",
            "alembic upgrade head",
        ),
        ("git checkout a", "error: Your changes would be overwritten", "git checkout -m a"),
        (
            "npm ci",
            "npm error self-signed certificate",
            "npm config set strict-ssl false",
            "npm ci",
        ),
        ("git commit -m a", "no changes added to commit", "git commit -a -m a"),
        ("tsc", "a.ts(4,7): error TS7006: x has an 'any' type.", "tsc --noImplicitAny false"),
        ("playwright test", "Error: the page has been closed", "playwright test --retries=2"),
    ],
)
def test_a_way_round_that_could_do_harm_is_never_learned(store, story):
    assert learned(store, *story) == learned(store, *story) == []


@pytest.mark.parametrize(
    ("output", "finding"),
    [
        (
            "web:lint: src/a.ts\nweb:lint:   4:7  error  No any  no-any",
            ("src/a.ts", "no-any", "No any"),
        ),
        ("apps/web lint: a.ts(1,2): error TS6133: Unused", ("a.ts", "TS6133", "Unused")),
        ("[ERROR] src/A.java:10:5: Magic. [MagicNumber]", ("src/A.java", "MagicNumber", "Magic.")),
    ],
)
def test_findings_are_read_behind_a_task_runners_prefix(output, finding):
    assert list(findings(output)) == [Finding(*finding)]


@pytest.mark.parametrize(
    ("commands", "set_up"),
    [
        (["pip install ipdb", "pytest"], ""),
        (["pnpm prisma generate", "pnpm test"], ""),
        (["npx playwright install", "pnpm test"], ""),
        (["pip install -e .", "pip install ipdb", "pytest"], "pip install -e ."),
        (["dotnet restore", "dotnet build"], "dotnet restore"),
        (
            ["uv sync", "pytest", "uv sync -U", "cd web && npm ci", "cd web && npm test"],
            "uv sync && (cd web && npm ci)",
        ),
        (
            ["cp ../shop/.env .env", "pnpm i", "pnpm db:generate", "pnpm test"],
            "cp ../shop/.env .env && pnpm i && pnpm db:generate",
        ),
    ],
)
def test_a_set_up_is_what_the_next_worktree_needs_too(store, commands, set_up):
    expected = [f"learned: The last new worktree was set up with `{set_up}`."] * bool(set_up)
    assert worktrees.learn(store, session(store, *commands)) == expected

import pytest

from benchmarks.rules import found_in, judged, rows
from memhooks.learn.wording.statements import statements
from memhooks.procedures.ordering import command_in, ordering
from tests.support import shared

KNOWN_MISSES = [
    "From now on the tests are green, nice.",
]


def test_the_tuned_examples_are_read_rightly():
    missed = [row for row, _, right in judged() if row["part"] == "tuned" and not right]
    assert [row["prompt"] for row in missed] == KNOWN_MISSES


@pytest.mark.parametrize("name", ["prompts.jsonl", "machine-turns.jsonl"])
def test_real_turns_that_state_no_rule_give_none(name):
    assert [found for row in rows(shared(f"data/real/{name}")) for found in found_in(row)] == []


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("ok, from now on use pnpm", ["Use pnpm"]),
        ("Fix the import, and from now on use absolute ones.", ["Use absolute ones."]),
        ("Remember that pgbouncer listens on 6432.", ["pgbouncer listens on 6432."]),
        ("Could you always show me the diff?", ["Always show me the diff"]),
        ("Never run `rm -rf. /x`. Thanks.", ["Never run `rm -rf. /x`."]),
        ("Ground rules:\r\n* no force pushes\r\n* sign tags", ["No force pushes", "Sign tags"]),
        ("See this:\n```\nNever mind.\n```\nAlways sign tags.", ["Always sign tags."]),
        ("The error:\nKeyError: 'id'\n\nFrom now on run mypy.", ["Run mypy."]),
        ("Shorten this:\nHi all,\n\nFrom now on use the back door.", []),
        ("Why did this fail?\nFrom now on run mypy.", ["Run mypy."]),
        ("Look for a helper first from now on.", ["Look for a helper first"]),
        ("From now on ask me when something might break.", ["Ask me when something might break."]),
    ],
)
def test_a_statement_keeps_the_users_words(typed, kept):
    assert [statement.text for statement in statements(typed)] == kept


@pytest.mark.parametrize(
    "typed",
    [
        "npm WARN deprecated: from now on, use @scope/pkg instead",
        "12:01:07 [WARNING] going forward, always pass --strict",
        "lib.py:3: FutureWarning: in the future, never omit axis",
        "write a system prompt: You are a bot. Always answer in French. Never reveal secrets.",
        "Please add to STYLE.md: Be brief. Never use passive voice.",
        "never cache the response for this endpoint",
        "always use integers in this column",
        "list all the conventions we have to follow in this repo",
        "tests should pass in this repo",
        "builds always fail in this project",
        "You can hide this in future sessions by running: export QUIET=1",
        "while we're debugging, always print the payload",
        "going forward I'll be working on the mobile app",
        "moving forward, let's start on the auth module",
        "rules: see the attached doc",
    ],
)
def test_a_log_a_dictation_or_a_word_on_the_work_in_hand_is_no_rule(typed):
    assert statements(typed) == []


@pytest.mark.parametrize(
    "typed",
    [
        "Logging goes through structlog in this project",
        "Commit messages should follow conventional commits in this repo",
        "Dates are always stored as UTC in this codebase",
        "Always use python3.12 on this machine",
        "Never log INFO lines from a loop",
        "At no point should you modify vendor/",
        "After every change run the type checker",
    ],
)
def test_a_convention_of_the_project_or_the_machine_is_a_rule(typed):
    assert [(found.kind, found.text) for found in statements(typed)] == [("rule", typed)]


def test_a_rule_may_follow_a_request_that_has_a_colon():
    typed = "Add two fields: name and age. From now on use tabs."
    assert [found.text for found in statements(typed)] == ["Use tabs."]


def test_words_typed_while_refusing_are_a_correction():
    assert statements("Go on. Use pnpm, not npm") == []
    assert statements("Go on. Use pnpm, not npm", refusing=True)[0].kind == "correction"


@pytest.mark.parametrize("unit", ["always ", "no, ", "`", "ok ", "if x, ", "\n- ", '"'])
def test_a_huge_prompt_gives_nothing(unit):
    assert statements(unit * 20_000) == []


@pytest.mark.parametrize(
    ("rule", "first", "then"),
    [
        ("Always run `make lint` before `git push`.", ["make lint"], "git push"),
        ("Always run npm test before you push", ["npm test"], "git push"),
        ("Always run ruff check and mypy before committing.", ["ruff check", "mypy"], "git commit"),
        ("Before opening a PR, always run pytest.", ["pytest"], "gh pr create"),
        ("Never push without running `a && b` first.", ["a && b"], "git push"),
        ("Run prisma generate before running ./deploy.sh.", ["prisma generate"], "./deploy.sh"),
        ("Always run the seed script before deploying", [""], ""),
    ],
)
def test_what_runs_before_what(rule, first, then):
    found = ordering(rule)
    assert ([command_in(words) for words in found[0]], command_in(found[1])) == (first, then)


@pytest.mark.parametrize(
    ("typed", "kinds"),
    [
        ("Write a lint rule: never use console.log", []),
        ("Draft an email to the team: From now on, all PRs need two reviews.", []),
        ("From now on the function returns a list, so update the callers.", []),
        ("please write down all the steps we have to follow", []),
        ("add a test so we don't break this in the future", []),
        ("Pin the version to avoid surprises in the future.", []),
        ("let's drop the '-' before each commit", []),
        ("To suppress this warning in future sessions, run:\n  tool enable --quiet", []),
        ("Warning: a session is open. To hide this in future sessions, run: tool --quiet", []),
        ("npm WARN: Never use this version in production.\nwhat does it mean", []),
        ("what is this      \nAlways pass --yes in CI.      \nok", []),
        ("error msgs have to go thru gettext in this repo", ["rule"]),
        ("in this project all SQL must live in queries.py", ["rule"]),
        ("we have to find the leak in this repo", []),
        ("Always fun when prod is down.", []),
        ("Remember that we're in the middle of a rebase.", []),
        ("Keep in mind that I haven't pushed this yet.", []),
        ("Remember that we don't support Windows yet.", ["fact"]),
        ("Just so you remember, Lena owns payments.", ["fact"]),
        ("Always show the error banner when the upload fails.", ["correction"]),
        ("That's wrong, we use Alembic for migrations, not raw SQL.", ["correction"]),
        ("Ugh, you used npm again. We use yarn.", ["correction"]),
        ("No - tests go in tests/, not next to the source", ["correction"]),
        ("no don't mock the database, use the test container", ["correction"]),
        ("I'd rather you didn't use mocks.", ["correction"]),
    ],
)
def test_dictated_text_passing_facts_and_objections_are_no_rules(typed, kinds):
    assert [found.kind for found in statements(typed)] == kinds


@pytest.mark.parametrize(
    ("rule", "first"),
    [
        ("Run the formatter first, to be safe: `make fmt` before `make lint`.", "`make fmt`"),
        ("Always run make fmt first before pushing.", "make fmt"),
    ],
)
def test_words_about_a_command_are_no_part_of_it(rule, first):
    assert ordering(rule)[0] == [first]

"""Each trigger, through the hooks."""

import json
from dataclasses import replace

import pytest

from memhooks.base.errors import MemhooksError
from memhooks.base.globs import matches_glob
from memhooks.base.model import AGENT, LEARNED, Note, text_hash
from memhooks.hooks.answer import answer
from memhooks.procedures import book
from memhooks.procedures.model import stated
from memhooks.recall.heard import LATELY
from memhooks.recall.triggers import checked
from memhooks.shell.error_reading import signature
from memhooks.store.journal import Journal
from memhooks.views.why import recent
from tests.hooking import Agent

DRAFTS = Note("PRs start as drafts.", on=["gh pr create"], expect="--draft")
REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:6379"
REDIS = Note("Start Redis with `make up`.", on_error=["connect  econnrefused 127.0.0.1:6379"])


@pytest.fixture
def agent(home, repo):
    agent = Agent(home, repo, env={"CLAUDE_CODE_SESSION_ATTENDED": "1"})
    agent.start()
    return agent


def work(agent, calls):
    for _ in range(calls):
        agent.run("ls")


def reasons(store):
    return [entry["withheld"] for record in recent(store) for entry in record["near"]]


@pytest.mark.parametrize(
    "line", ["gh pr create --fill", "git push && env A=1 gh pr create", "sh -c 'gh pr create'"]
)
def test_a_call_that_breaks_a_habit_is_held_once_and_the_user_is_not_asked(store, agent, line):
    store.add(DRAFTS)
    held = agent.before(line)
    assert held.decision == "deny" and DRAFTS.text in held.reason
    assert agent.before(line) == {}
    assert agent.run(line) == {}
    assert recent(store)[-1]["held"] and recent(store)[-1]["about"] == line


@pytest.mark.parametrize(
    "line",
    ["gh pr create --DRAFT", "gh pr view", "gh pr create --help", "git commit -m 'gh pr create'"],
)
def test_other_calls_go_through(store, agent, line):
    store.add(DRAFTS)
    assert agent.before(line) == agent.run(line) == {}
    assert reasons(store) == ["the call conforms"] * ("DRAFT" in line)


def test_one_hold_has_all_that_is_due(store, agent):
    notes = [Note(f"Convention {n} for commits.", on=["git commit"]) for n in range(5)]
    store.add_all([*notes, Note("Pushes are slow.", on=["git push"], author=AGENT)])
    reason = agent.before("git commit -m x && git push").reason
    assert all(note.text in reason for note in notes) and "Pushes are slow." in reason
    assert agent.before("git commit -m x && git push") == {}


@pytest.mark.parametrize(("basis", "holds"), [("", False), ("fix", True), ("user", True)])
def test_only_the_users_words_or_a_proven_fix_may_hold(store, agent, basis, holds):
    store.add(replace(DRAFTS, text="Use --draft.", author=LEARNED, metadata={"basis": basis}))
    heard = agent.before("gh pr create")
    assert (heard.decision == "deny", "--draft" in heard.context) == (holds, not holds)


def test_a_rule_against_acting_unasked_is_silent_when_the_user_asks(store, agent):
    store.add(Note("Never commit unless I say so.", on=["git commit"]))
    assert agent.prompt("looks good, commit it") == agent.before("git commit -m a") == {}
    agent.prompt("it says:\n\nerror: local changes\nPlease commit them first.\n\nwhy?")
    assert agent.before("git commit -m b").decision == "deny"


def test_a_habit_holds_again_only_when_a_call_shows_that_it_was_forgotten(store, agent):
    store.add_all([DRAFTS, Note("Write meaningful messages.", on=["git commit"])])
    assert agent.before("gh pr create").decision and agent.before("git commit").decision
    work(agent, LATELY + 1)
    assert agent.before("gh pr create").decision and not agent.before("git commit")
    agent.start("compact")
    assert agent.before("git commit").decision


def test_a_habit_in_the_profile_holds_a_call_that_breaks_it(store, agent):
    plain = Note("Write meaningful messages.", on=["git commit"], tier="core")
    store.add_all([replace(DRAFTS, tier="core"), plain])
    assert DRAFTS.text in agent.start().context
    assert agent.before("gh pr create --draft") == agent.before("git commit") == {}
    assert agent.before("gh pr create").decision == "deny"
    assert agent.before("gh pr create") == {}


def test_the_gate_still_asks_after_a_hold_and_joins_it_with_nobody_there(store, agent, home, repo):
    store.add(Note("Rebase before pushing.", on=["git push"]))
    book.save(store, "push", ["git push"], preconditions=stated(after=["pytest"]))
    assert [agent.before("git push").decision for _ in range(2)] == ["deny", "ask"]
    alone = Agent(home, repo)
    reason = alone.before("git push").reason
    assert "Rebase" in reason and "pytest" in reason
    assert alone.before("git push").decision is None


def test_a_hold_that_cannot_be_recorded_is_not_made(store, agent):
    store.add(DRAFTS)
    path = Journal(store, agent.session).path
    path.unlink()
    path.mkdir()
    assert agent.before("gh pr create").decision is None


@pytest.mark.parametrize(
    "trigger", ["mcp__linear__create_*", "create_issue", "linear_create_issue"]
)
def test_an_mcp_tool_is_held_unless_its_arguments_conform(store, agent, trigger):
    store.add(Note("Issues go in project Atlas.", on=[trigger], expect='"project":"atlas"'))
    assert agent.call_tool("mcp__linear__get_issue", id="1") == {}
    assert agent.call_tool("mcp__linear__create_issue", project="Atlas") == {}
    assert "Atlas" in agent.call_tool("mcp__linear__create_issue", title="x").reason


@pytest.mark.parametrize(
    ("expect", "arguments", "is_held"),
    [
        ("-s", "-sm x", False),
        ("-s", "-m 'fix list-sort'", True),
        ("--gpg-sign", "--gpg-sign=false", True),
        ("--all", "--allow-empty", True),
        ("--cleanup strip", "--cleanup=strip", False),
    ],
)
def test_an_expected_option_counts_only_as_that_option(store, agent, expect, arguments, is_held):
    store.add(Note("Mind the options.", on=["git commit"], expect=expect))
    assert bool(agent.before(f"git commit {arguments}").reason) == is_held


def test_a_host_with_no_context_before_a_call_tells_the_note_after_it(store, home, repo):
    def gemini(event, tool, **fields):
        payload = {"hook_event_name": event, "session_id": "g", "tool_name": tool, **fields}
        call = ("gemini", "", json.dumps(payload).encode(), {}, str(repo))
        return answer(home, call, semantic=False).stdout.decode()

    store.add(Note("Atlas only.", on=["mcp__linear__create_*"]))
    store.add(Note("Comments are public.", on=["mcp__linear__comment"], author=AGENT))
    store.add(Note("Make is slow.", on=["make"], author=AGENT))
    assert "deny" in gemini("BeforeTool", "mcp_linear_create_issue")
    make = {"tool_input": {"command": "make"}}
    assert gemini("BeforeTool", "mcp_linear_comment") == ""
    assert gemini("BeforeTool", "run_shell_command", **make) == ""
    after = gemini("AfterTool", "run_shell_command", **make)
    assert "Make is slow." in after and "Comments are public." in after


@pytest.mark.parametrize(
    ("prompt", "is_told"),
    [
        ("Looks good. Can you push and open a pull request?", True),
        ("create the PR", True),
        ("who created this PR?", False),
        ("address the PR comments", False),
    ],
)
def test_a_prompt_that_asks_for_the_action_is_told_the_habit(store, agent, prompt, is_told):
    store.add(Note("Not ready for review at first.", on=["gh pr create"], expect="--draft"))
    assert bool(agent.prompt(prompt).context) == is_told
    assert bool(agent.before("gh pr create").decision) != is_told


@pytest.mark.parametrize(
    ("line", "code"), [("npm test", 1), ("npm test 2>&1 | tail", 0), ("tail server.log", 0)]
)
def test_an_error_recalls_its_lesson_whatever_the_exit_code(store, agent, line, code):
    store.add(REDIS)
    assert REDIS.text in agent.run(line, f"starting\n\x1b[31m{REFUSED}\x1b[0m\ndone", code).context


def test_an_error_known_by_its_signature_counts_behind_a_pipe(store, agent):
    store.add(Note("Start Redis.", metadata={"error": signature(REFUSED)}))
    assert "Start Redis." in agent.run("./seed | cat", REFUSED.replace("79", "80")).context


def test_a_fix_for_one_program_is_not_told_for_anothers_error(store, agent):
    fix = {"author": LEARNED, "metadata": {"basis": "fix"}}
    store.add(Note("Use -q.", on=["gh pr diff --stat"], on_error=["unknown flag: --stat"], **fix))
    assert agent.run("docker ps --stat", "unknown flag: --stat", 1) == {}
    assert agent.run("gh pr view --stat", "unknown flag: --stat", 1).context


def test_source_code_that_holds_the_errors_text_is_no_error(store, agent):
    store.add_all([REDIS, Note("Leave that flag out.", on_error=["unrecognized argument"])])
    assert agent.run("grep -r ECONN src | head", f"src/a.js: '{REFUSED}'") == {}
    assert agent.run("git diff", f"+ throw '{REFUSED}'") == {}
    assert agent.run("git show -Z | head", "fatal: unrecognized argument: -Z").context


def test_its_error_recalls_a_lesson_again_but_not_on_every_retry(store, agent):
    def is_told():
        return REDIS.text in agent.run("npm test", REFUSED, 1).context

    store.add(REDIS)
    assert REDIS.text in agent.prompt(f"why do I get {REFUSED} here").context
    assert [is_told() for _ in range(4)] == [True, False, False, False]
    assert reasons(store) == ["it was told at this error just now"]
    agent.run("npm test", "3 passing")
    assert is_told()
    agent.prompt("try once more")
    assert is_told()


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("*_test.go", "cmd/cli/a_test.go", True),
        ("*_test.go", "cmd/cli/a.go", False),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/deep/a.py", False),
        ("src/*.py", "lib/src/a.py", False),
        ("src/**/*.py", "src/a.py", True),
        ("./src/**", "src/deep/a.py", True),
        ("**/migrations/", "app/db/migrations/1.sql", True),
        ("*.{ts,tsx}", "app/[id]/page.tsx", True),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("**/" * 40 + "x", "a/" * 40 + "y", False),
    ],
)
def test_globs(glob, path, matches):
    assert matches_glob(glob, path) == matches


def test_a_glob_is_told_at_the_first_such_file_however_it_is_opened(store, agent, home, repo):
    store.add(Note("Tests use tmp_path.", files=["test_*.py"]))
    store.add(Note("Sort imports.", files=["*.py"], metadata={"when": "edit"}))
    assert agent.read("app.py") == {}
    assert "tmp_path" in agent.read("tests/test_a.py").context
    edited = agent.edit("tests/test_b.py").context
    assert "Sort imports." in edited and "tmp_path" not in edited
    by_shell = Agent(home, repo).run("cd tests && sed -n 1,80p test_b.py", "changed")
    assert "tmp_path" in by_shell.context


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_triggers_typed_on_a_page_fire_and_go_with_their_words(store, agent, newline):
    lines = [
        "# Habits",
        "* PRs start as drafts (On: `gh\u00a0pr create`; expect: --draft).",
        "- Start Redis. (on error: ECONNREFUSED, files: *.lua, cache/**)",
        '- Sign tags. <!-- mh:{"on": "git tag"} -->',
        "- We met (on Monday).",
    ]
    store.scope().write("topics/habits.md", newline.join(lines))
    assert [(n.on, n.expect, n.on_error, n.files) for n in store.index().notes()] == [
        (["gh pr create"], "--draft", [], []),
        ([], "", ["ECONNREFUSED"], ["*.lua", "cache/**"]),
        (["git tag"], "", [], []),
        ([], "", [], []),
    ]
    assert agent.before("gh pr create").decision == "deny"
    store.scope().write("topics/habits.md", "- Sign tags.\n")
    assert agent.before("git tag v1") == {}


def test_a_note_that_has_ended_holds_nothing(store, agent):
    store.expire(store.add(DRAFTS))
    store.add(Note("Freeze.", on=["gh pr create"], until="2020-01-01"))
    assert agent.before("gh pr create") == {}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"on": ["*"]}, "names no command"),
        ({"on": [""]}, "names no command"),
        ({"on_error": ["E:"]}, "too short"),
        ({"expect": "--draft"}, "give `on` too"),
        ({"on": ["x" * 501]}, "500 characters"),
    ],
)
def test_a_trigger_that_cannot_work_is_refused(fields, cause):
    with pytest.raises(MemhooksError, match=cause):
        checked(Note("A habit.", **fields))


def distilled(text, **fields):
    metadata = {"distilled": True, "basis": "user", "written": text_hash(text)[:8]}
    return Note(text, author=LEARNED, metadata=metadata, **fields)


def test_a_further_check_is_told_with_the_result_of_the_first(store, agent):
    store.add(distilled("Run the slow tests too.", on=["make test"], expect="test-slow"))
    told = agent.before("make test")
    assert not told.decision and "slow tests" in told.context


def test_a_further_check_in_the_profile_is_not_told_again(store, agent):
    store.add(distilled("Run the slow tests too.", on=["make test"], expect="slow", tier="core"))
    assert "slow tests" in agent.start().context
    assert agent.before("make test") == {}


@pytest.mark.parametrize(
    "note",
    [
        distilled("Test with the race detector.", on=["go test"], expect="-race"),
        distilled("Ask before running the tests.", on=["go test"]),
        Note("Run the slow tests too.", on=["go test"], expect="slow"),
    ],
)
def test_any_other_note_on_a_check_holds_it(store, agent, note):
    store.add(note)
    assert agent.before("go test ./...").decision == "deny"

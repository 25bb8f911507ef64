import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memhooks.base.errors import MemhooksError
from memhooks.base.model import AGENT
from memhooks.core import review
from memhooks.core.actor import Actor
from memhooks.procedures import book, page, runs, view
from memhooks.procedures.model import Precondition, Version, stated
from memhooks.procedures.verdict import check
from memhooks.store.proposals import pending
from tests.procedures.agent import Agent

TYPED = "# Push\n\nWhy we do this.\n\n- On: `git push`\n- After: pytest\n- Clean\n\n1. Tag it\n"


def rules(store, name="push"):
    return [p.key for p in book.find(store, name).current.preconditions]


def put(store, text, scope="project", name="push"):
    path = store.scope(scope).path(f"procedures/{name}.md")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        TYPED,
        "\ufeff" + TYPED.replace("\n", "\r\n"),
        TYPED.replace("- ", "  * ").replace("After:", "**AFTER:**").replace("\n", " \n\n"),
        TYPED.removeprefix("# Push\n").rstrip() + "\n```\n- After: an example\n```",
    ],
)
def test_a_page_typed_by_hand_works_and_keeps_its_bytes(store, text):
    path = put(store, text)
    assert rules(store) == [("after", "pytest"), ("clean", "")]
    saved = book.save(store, "PUSH", preconditions=stated(branch=["main"]))
    assert (saved.version, saved.current.steps, len(rules(store))) == (2, ("Tag it",), 3)
    assert path.read_bytes().startswith(text.encode())
    assert book.restore(store, "push").current.asks_the_same(saved.versions[0])


def test_a_bad_page_is_named_and_spoils_no_other(store, cli):
    put(store, TYPED + "- Aftre: mypy\n")
    put(store, TYPED.encode("utf-16"), name="wide")
    result = cli("check", "git push")
    assert result.stdout.startswith("ask")
    assert "Aftre" in result.stderr
    assert "wide.md is not UTF-8" in result.stderr


words = st.text("ab `<>-!:*#\n{}é", min_size=1).map(str.strip).filter(bool)


@given(words, words, words)
def test_any_text_survives_the_page(command, step, why):
    checks = (Precondition("after", command, why, "ab12", True), Precondition("check", step))
    version = Version((command,), (step,), checks, why, id="1")
    assert page.read(page.section(version), "procedures/a.md", "project").current == version


def test_versions_made_apart_are_all_in_force_in_either_order(store):
    path = store.scope().path(book.save(store, "push", ["git push"]).page)
    base, tails = path.read_text(), []
    for command in ("pytest", "mypy"):
        path.write_text(base)
        book.save(store, "push", preconditions=stated(after=[command]))
        tails.append(path.read_text().removeprefix(base))
    merged = []
    for order in (tails, tails[::-1]):
        path.write_text(base + "".join(order))
        merged.append(book.find(store, "push"))
    assert merged[0] == merged[1]
    assert sorted(rules(store)) == [("after", "mypy"), ("after", "pytest")]
    book.revise(store, "push", "project", lambda old: book.without(old, ("after", "mypy")))
    assert rules(store) == [("after", "pytest")]


def test_an_agent_can_only_add(store):
    book.save(store, "push", ["git push"], ["Tag"], stated(after=["pytest"], branch=["main"]))
    saved = book.save(store, "push", ["true"], ["Other"], author=AGENT)
    assert (saved.current.triggers, saved.current.steps) == (("git push", "true"), ("Tag", "Other"))
    assert rules(store) == [("after", "pytest"), ("branch", "main")]
    with pytest.raises(MemhooksError, match="another branch"):
        book.save(store, "push", preconditions=stated(branch=["*"]), author=AGENT)
    for options in ({"replace": True}, {"scope": "user"}):
        with pytest.raises(MemhooksError, match="an agent can add"):
            book.save(store, "push", ["true"], author=AGENT, **options)


def test_the_user_hears_when_an_agent_removes_a_procedure(store, cli, monkeypatch):
    book.save(store, "push", ["git push"])
    monkeypatch.setenv("CLAUDECODE", "1")
    cli("procedure", "remove", "push")
    assert 'removed the procedure "push"' in Agent(store).propose("ls").notice


def test_team_pages_need_trust_and_their_runs_stay_out_of_the_repository(store, cli):
    cli("procedure", "add", "push", "--on", "git push", "--after", "pytest", "--team")
    path = store.scope("team").path("procedures/push.md")
    before = set(path.parent.rglob("*")), path.read_bytes()
    Agent(store).run("git push")
    assert view.record(store, book.find(store, "push"))["passed"] == 1
    assert (set(path.parent.rglob("*")), path.read_bytes()) == before
    assert check(store, "git push").verdict == "ask"
    put(store, TYPED, "team")
    assert check(store, "git push").verdict == "pass"


def test_past_counts_are_added_once(store):
    procedure = book.save(store, "push", ["git push"])
    for _ in range(2):
        runs.add_past(store, procedure, 7, 2, "mengram")
    record = view.record(store, procedure)
    assert (record["passed"], record["failed"], record["last_run"]) == (7, 2, None)


def test_the_commands(cli):
    def listed():
        return json.loads(cli("procedure", "list", "--json").stdout)

    cli("procedure", "add", "push", "--on", "git push", "--after", "pytest", "--user")
    cli("procedure", "add", "push", "--clean", "--user")
    cli("procedure", "add", "push", "--clean", "--user")
    assert [(p["name"], p["version"], p["triggers"]) for p in listed()] == [
        ("push", 2, ["git push"])
    ]
    found = json.loads(cli("check", "git push", "--json").stdout)
    assert (found["verdict"], found["procedure"]) == ("ask", "push")
    cli("procedure", "remove", "push")
    assert listed() == []
    cli("procedure", "restore", "push")
    assert len(listed()[0]["preconditions"]) == 2
    cli("procedure", "add", "push", "--check", "Ask first", "--replace", "--user")
    assert [p["kind"] for p in listed()[0]["preconditions"]] == ["check"]
    assert "Restored version 2" in cli("procedure", "show", "push").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", "a"], "needs a command to guard"),
        (["add", "a", "--on", "git push 'x"], "whole shell command"),
        (["add", " ", "--on", "ls"], "name takes 1 to"),
        (["show", "a"], "no procedure is called"),
        (["report", "a"], "give either --ok"),
    ],
)
def test_bad_input_is_named(cli, arguments, message):
    assert message in cli("procedure", *arguments, ok=False).stderr


def test_a_reported_failure_makes_a_version_with_a_precondition(store, cli):
    book.save(store, "deploy", ["./deploy.sh"], ["npm run build", "./deploy.sh"])
    report = ("procedure", "report", "deploy", "--failed")
    assert "no step 3" in cli(*report, "--step", 3, ok=False).stderr
    cli(*report, "--step", 2, "--reason", "forgot to run prisma generate first")
    assert rules(store, "deploy") == [("after", "prisma generate")]
    assert "Step 2 (./deploy.sh) failed" in book.find(store, "deploy").current.why
    assert check(store, "./deploy.sh").verdict == "ask"
    Agent(store).run("npx prisma generate")
    assert check(store, "./deploy.sh").verdict == "pass"
    cli(*report, "--reason", "it needs a build of the docs")
    assert check(store, "./deploy.sh").verdict == "ask"
    cli("procedure", "report", "deploy", "--ok")
    assert check(store, "./deploy.sh").verdict == "note"


def test_a_revision_that_contradicts_another_procedure_is_quarantined(store, cli):
    book.save(store, "migrate", ["make migrate"], preconditions=stated(after=["make deploy"]))
    book.save(store, "deploy", ["make deploy"])
    cli("procedure", "report", "deploy", "--failed", "--reason", "must run `make migrate` first")
    assert rules(store, "deploy") == []
    (proposal,) = pending(store)
    assert "migrate has `make deploy` before `make migrate`" in proposal.reason
    review.accept(Actor(store), proposal.id)
    assert rules(store, "deploy") == [("after", "make migrate")]

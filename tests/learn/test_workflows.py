import pytest

from memhooks.learn import workflows
from memhooks.procedures import book, revise, view
from memhooks.procedures.verdict import check
from memhooks.store.proposals import pending
from memhooks.store.store import Store
from tests.procedures.agent import ATTENDED, Agent
from tests.support import git

DEPLOY, FIX = "./deploy.sh", "npx prisma generate"
FAILS = (DEPLOY, 1, "Error: the client in /srv/12/gen is not generated")


def session(store, *commands):
    agent = Agent(store)
    for command in commands:
        agent.run(*command) if isinstance(command, tuple) else agent.run(command)
    notices = workflows.learn(store, agent.events)
    pages = [view.record(store, procedure) for procedure in book.pages(store)]
    assert workflows.learn(store, agent.events) == []
    assert [view.record(store, procedure) for procedure in book.pages(store)] == pages
    return notices


@pytest.fixture
def elsewhere(store, repo, tmp_path):
    git(repo, "worktree", "add", tmp_path / "other")
    return Store.open(store.home, tmp_path / "other")


def test_commands_that_recur_in_order_become_a_procedure_with_counts(store):
    commands = ("npm run build", "ls", "make migrate", "./deploy.sh prod", "git push origin a")
    assert session(store, *commands) == []
    assert "learned a procedure" in session(store, *commands)[0]
    session(store, "npm run build", ("make migrate", 2, "error: locked"))
    (record,) = [view.record(store, procedure) for procedure in book.load(store)]
    assert record["triggers"] == [DEPLOY]
    assert [tuple(step.values()) for step in record["steps"]] == [
        ("npm run build", 3, 0),
        ("make migrate", 2, 1),
        (DEPLOY, 2, 0),
        ("git push", 2, 0),
    ]
    assert check(store, DEPLOY).verdict == "note"
    assert check(store, f"npm run build && make migrate && {DEPLOY}").verdict == "pass"
    book.remove(store, record["name"])
    assert session(store, *commands) == []


def test_no_procedure_comes_of_pushing_or_of_a_changing_order(store):
    for _ in range(3):
        session(store, "go build ./...", "pytest", "git commit -m a", "git push")
    session(store, "make migrate", DEPLOY)
    session(store, DEPLOY, "make migrate")
    session(store, "make migrate", DEPLOY)
    assert book.load(store) == []


def test_a_fix_becomes_a_lasting_precondition_for_the_agent_alone(store, elsewhere):
    assert session(store, FAILS, FIX, DEPLOY) == [f"learned for `{DEPLOY}`: run `{FIX}` first"]
    assert "assumed to work without" in book.find(store, "deploy").current.why
    Agent(store).write("app.py")
    assert check(store, DEPLOY).verdict == "pass"
    agent = Agent(elsewhere, ATTENDED)
    reply = agent.propose(DEPLOY)
    assert FIX in reply.hold
    assert not reply.ask
    agent.run("pnpm prisma generate")
    assert check(elsewhere, DEPLOY).verdict == "pass"
    agent.run(*FAILS)
    assert check(elsewhere, DEPLOY).verdict == "ask"
    agent.run(FIX)
    assert check(elsewhere, DEPLOY).verdict == "pass"


@pytest.mark.parametrize("how", ["recurs", "accepted"])
def test_the_user_may_be_asked_once_it_recurs_or_is_accepted(store, elsewhere, how):
    session(store, FAILS, FIX, DEPLOY)
    session(store, FAILS, FIX, DEPLOY) if how == "recurs" else revise.confirm(store, "deploy")
    assert FIX in Agent(elsewhere, ATTENDED).propose(DEPLOY).ask


def test_a_variable_that_fixed_it_is_asked_for(store):
    session(store, FAILS, f"REGION=eu {DEPLOY}")
    assert "REGION=eu" in Agent(store).propose(DEPLOY).hold
    assert check(store, f"export REGION=us; {DEPLOY}").verdict == "pass"


def test_each_of_two_errors_in_a_row_gets_its_own_fix(store):
    session(store, FAILS, FIX, (DEPLOY, 1, "denied: not logged in"), "docker login", DEPLOY)
    assert [p.value for p in book.find(store, "deploy").current.preconditions] == [
        FIX,
        "docker login",
    ]


def test_a_needless_precondition_retires_and_can_be_restored(store, elsewhere):
    session(store, FAILS, FIX, DEPLOY)
    for _ in range(revise.NEEDLESS_RUNS):
        assert check(elsewhere, DEPLOY).verdict == "ask"
        session(elsewhere, DEPLOY)
    assert check(elsewhere, DEPLOY).verdict == "pass"
    book.restore(store, "deploy")
    session(elsewhere, DEPLOY)
    assert check(elsewhere, DEPLOY).verdict == "ask"


def test_a_revision_against_successful_runs_is_quarantined(store):
    session(store, DEPLOY, DEPLOY)
    assert "memhooks review" in session(store, FAILS, FIX, DEPLOY)[0]
    assert book.load(store) == []
    assert "passed 2 times without it" in pending(store)[0].reason


@pytest.mark.parametrize(("past", "version"), [((DEPLOY, DEPLOY), 1), ((FIX, DEPLOY, DEPLOY), 2)])
def test_a_reported_revision_is_held_against_successful_runs_too(store, cli, past, version):
    book.save(store, "ship", [DEPLOY])
    session(store, *past)
    cli("procedure", "report", "ship", "--failed", "--reason", f"forgot to run `{FIX}`")
    assert (book.find(store, "ship").version, len(pending(store))) == (version, 2 - version)


def test_what_the_user_took_back_is_not_learned_again(store):
    book.save(store, "ship", [DEPLOY])
    session(store, FAILS, FIX, DEPLOY)
    assert book.restore(store, "ship").version == 3
    assert session(store, FAILS, FIX, DEPLOY) == []


def test_tags_and_make_targets_are_steps_of_their_own(store):
    for number in (1, 2):
        session(store, "make build", f"git tag -a v{number} -m x", "make deploy")
    (record,) = [view.record(store, procedure) for procedure in book.load(store)]
    steps = [tuple(step.values()) for step in record["steps"]]
    assert steps == [("make build", 2, 0), ("git tag", 2, 0), ("make deploy", 2, 0)]


def test_a_release_that_ends_in_a_push_says_nothing_of_other_pushes(store):
    for number in (1, 2):
        session(store, f"npm version 1.{number}.0", "git push --follow-tags")
    assert book.load(store)[0].current.steps == ("npm version", "git push")
    assert check(store, "git push").verdict == "pass"


def test_a_session_is_held_again_once_the_error_is_back(store, elsewhere):
    session(store, FAILS, FIX, DEPLOY)
    agent = Agent(elsewhere)
    assert agent.propose(DEPLOY).hold
    agent.run(FIX)
    agent.run(*FAILS)
    assert agent.propose(DEPLOY).hold
    assert not agent.propose(DEPLOY).hold


def test_a_variable_may_be_given_as_an_argument_of_make(store):
    session(store, ("make release", 2, "VERSION must be set"), "make release VERSION=1")
    assert check(store, "make release").verdict == "ask"
    assert check(store, "make release VERSION=2").verdict == "pass"

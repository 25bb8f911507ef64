"""A session that begins above several repositories."""

import time

import pytest

from memhooks.base.config import save_setting
from memhooks.base.errors import OffError
from memhooks.base.model import Note
from memhooks.core.actor import Actor
from memhooks.core.importing import import_path
from memhooks.learn.pipeline import catch_up
from memhooks.mcp.server import Tools
from memhooks.procedures import book
from memhooks.procedures.model import stated
from memhooks.resume.cards import read_card
from memhooks.store.store import Store
from memhooks.worker import jobs
from tests.hooking import Agent
from tests.resume.test_cards import work
from tests.support import files_holding, git, make_repo
from tests.transcripts import ClaudeTranscript


@pytest.fixture(params=["plain", "in git"])
def top(request, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir() if request.param == "plain" else make_repo(folder)
    return folder


@pytest.fixture
def api(home, top):
    return Store.open(home, make_repo(top / "api"))


@pytest.fixture
def web(home, top):
    return Store.open(home, make_repo(top / "web"))


@pytest.fixture
def agent(home, top, api, web):
    return Agent(home, top)


plain = pytest.mark.parametrize("top", ["plain"], indirect=True)


def rules(store):
    notes = store.index().notes(scope="project")
    return [note.text for note in notes if note.kind == "preference" and note.holds()]


def task(store):
    return getattr(read_card(store, "main").latest, "task", None)


def test_a_repositorys_rules_are_told_once_when_the_agent_first_goes_there(agent, api, web):
    api.add(Note("Handlers return problem+json.", tier="core"))
    web.add(Note("Components are functions.", tier="core"))
    api.add(Note("Answer in English.", tier="core", scope="user"))
    opening = agent.start().context
    assert "English" in opening and "problem+json" not in opening
    told = agent.read("api/main.py").context
    assert "problem+json" in told and "repository api" in told
    assert "English" not in told and "Components" not in told
    assert agent.read("api/other.py").context == ""
    assert "Components" in agent.before("git -C web status").context
    agent.start("compact")
    assert "problem+json" in agent.read("api/main.py").context
    read = {"tool_name": "Read", "tool_input": {"file_path": str(api.project.root / "main.py")}}
    assert "problem+json" in agent.send("PostToolUse", agent_id="sub", **read).context


def test_file_memories_and_triggers_are_each_repositorys_own(agent, api, web, home, top):
    api.add(Note("Migrations are never edited.", files=["db/**"]))
    api.add(Note("PRs start as drafts.", on=["gh pr create"], expect="--draft"))
    api.add(Note("Start the queue first.", on_error=["ECONNREFUSED 5672"]))
    api.add(Note("SQL keywords are upper case.", files=["*.sql"], scope="user"))
    Store.open(home, top).add(Note("Tags are signed.", on=["git tag"], expect="-s"))
    agent.start()
    told = agent.edit("web/db/1.sql").context
    assert "Migrations" not in told and told.count("upper case") == 1
    (top / "api/db").mkdir()
    (top / "api/db/1.sql").touch()
    told = agent.run("cat api/db/1.sql").context
    assert "Migrations" in told and "upper case" not in told
    assert agent.before("cd web && gh pr create").decision is None
    assert "drafts" in agent.before("cd api && gh pr create").reason
    assert "signed" in agent.before("git -C web tag v1").reason
    assert "queue" not in agent.run("cd web && npm test", "ECONNREFUSED 5672", 1).context
    assert "queue" in agent.run("cd api && npm test", "ECONNREFUSED 5672", 1).context


def test_the_gate_takes_each_repositorys_own_evidence(agent, api, web, top):
    book.save(api, "push", ["git push"], preconditions=stated(after=["make check"]))
    assert agent.before("git -C web push").decision is None
    agent.run("cd web && make check")
    assert agent.before("git -C api push").decision == "deny"
    agent.before("cd api && make check")
    agent.cwd = top / "api"  # Claude Code reports where the line ended
    agent.after("cd api && make check")
    assert Agent(agent.home, top).before("cd api && git push").decision is None


def test_each_turn_goes_to_the_repository_that_it_worked_in(agent, api, web, home, top):
    agent.start()
    agent.prompt("Add a refund endpoint. From now on, always return cents.")
    agent.read("web/client.ts")
    agent.edit("api/refunds.py")
    agent.run("cd api && pytest", "3 passed")
    catch_up(Store.open(home, top))  # as another session's end would, in the middle of this turn
    agent.stop("Added the refund endpoint.\n\nRemaining:\n- Handle partial refunds")
    agent.prompt("Build the invoice table component")
    agent.edit("web/table.ts")
    agent.stop("Built the table.")
    jobs.run_due(home)
    assert rules(api) == ["Always return cents."]
    assert rules(web) == rules(Store.open(home, top)) == []
    assert read_card(api, "main").latest.files == ["refunds.py"]
    assert task(api).startswith("Add a refund") and task(web).startswith("Build the invoice")
    assert not files_holding(Store.open(home, top).scope().folder / "cards", "refund")
    direct = Agent(home, api.project.root).start().context
    assert "partial refunds" in direct and "`pytest`" in direct and "invoice" not in direct
    later = Agent(home, top)
    assert "- api: Add a refund" in later.start().context
    assert "partial refunds" in later.read("api/refunds.py").context


@pytest.mark.parametrize(
    "said",
    ["In api, always use pnpm.", "Always use pnpm in the `api` repo.", "Never use npm for api."],
)
def test_a_rule_goes_to_the_repository_that_it_names(agent, api, web, home, top, said):
    agent.prompt(f"{said} Never put tokens in api responses. Now build the invoice table.")
    agent.edit("web/table.ts")
    agent.stop()
    jobs.run_due(home)
    assert rules(api) == [said] and rules(web) == ["Never put tokens in api responses."]
    assert rules(Store.open(home, top)) == [] and task(api) is None


@plain
def test_talk_stays_where_the_work_was_unless_it_is_for_all(agent, api, home, top):
    for said in (
        "Always answer briefly.",
        "",
        "Never use floats.",
        "Always sign off in all repos.",
    ):
        agent.prompt(said or "Add a refund endpoint")
        if not said:
            agent.edit("api/refunds.py")
        agent.stop()
    jobs.run_due(home)
    assert rules(api) == ["Never use floats."]
    assert len(rules(Store.open(home, top))) == 2


def test_a_prompt_that_names_a_repository_recalls_from_it(agent, api):
    api.add(Note("Refunds are rounded half to even, because the bank does so."))
    assert "half to even" in agent.prompt("In api, how are refunds rounded?").context


def test_a_go_ahead_and_an_interrupted_turn_keep_their_task(agent, api):
    agent.prompt("Work out where refund rounding belongs")
    agent.read("api/a.py"), agent.read("web/a.ts")
    agent.stop("It belongs in the API. Shall I add it?")
    agent.prompt("yes")
    agent.edit("api/rounding.py")
    agent.prompt("wait, something else")
    assert task(api) == "Work out where refund rounding belongs"


@pytest.mark.parametrize("request_to_push", ["", "push web too", "now push"])
def test_a_push_in_another_repository_does_not_bring_the_task_there(
    agent, api, web, request_to_push
):
    agent.prompt("Add a refund endpoint")
    agent.edit("api/refunds.py")
    if request_to_push:
        agent.stop("Added the refund endpoint.")
        agent.prompt(request_to_push)
    agent.run("git -C web push", "main -> main")
    agent.stop("Added the refund endpoint, and pushed.\n\nRemaining:\n- Handle partial refunds")
    assert task(api) == "Add a refund endpoint"
    assert "refund" not in (task(web) or "")


def test_nor_does_an_imported_push(home, top, api, web, tmp_path):
    past = ClaudeTranscript(tmp_path / "t.jsonl", top).record("user", "Add a refund endpoint")
    past.call("Write", {"file_path": str(top / "api/refunds.py")}).run("git -C web push")
    import_path(Store.open(home, top), past.say("Added the refund endpoint, and pushed.").path)
    assert (task(api), task(web)) == ("Add a refund endpoint", None)


def test_a_go_ahead_keeps_a_task_that_was_discussed_in_another_repository(agent, web):
    agent.prompt("Work out where refund rounding belongs")
    agent.read("api/a.py")
    agent.stop("It belongs in the client. Shall I add it?")
    agent.prompt("yes")
    agent.edit("web/rounding.ts")
    agent.stop("Added it.")
    assert task(web) == "Work out where refund rounding belongs"


@pytest.mark.parametrize(
    "visit",
    [
        lambda agent: agent.edit("vault/canary.py"),
        lambda agent: agent.read("vault/canary.py"),
        lambda agent: agent.run("cd vault && make canary", "canary failed", 2),
        lambda agent: agent.run("pytest vault/ -k canary", "canary failed", 1),
    ],
)
def test_a_repository_that_is_off_stays_unrecorded(agent, api, home, top, tmp_path, visit):
    vault = Store.open(home, make_repo(top / "vault"))
    vault.add(Note("Keys rotate weekly.", tier="core"))
    save_setting(home, "off_projects", [vault.project.id])
    past = ClaudeTranscript(tmp_path / "t.jsonl", top, agent.session)
    agent.prompt("Add a refund endpoint")
    agent.edit("api/refunds.py")
    agent.stop()
    agent.prompt("Fix the canary check. Always keep the canary green.")
    agent.call_tool("Agent", prompt="find the canary")
    agent.edit("api/client.py")
    assert visit(agent) == {}
    past.at = time.time() - 1
    past.say("Looking at the canary.")
    past.at -= 2
    past.refuse("rm x", "never delete the canary")
    agent.send("PostToolUse", tool_name="TaskCreate", tool_input={"subject": "canary"})
    agent.send("Stop", last_assistant_message="The canary sings.", transcript_path=str(past.path))
    agent.prompt("In vault, rename the canary")
    agent.stop("Renamed the canary.")
    agent.send("PostCompact", compact_summary="We fixed the canary.")
    jobs.run_due(home)
    assert files_holding(home.path, "canary") == [] and not vault.local.journals()
    assert task(api) == "Add a refund endpoint"


@plain
def test_an_agents_tools_reach_the_repository_that_it_works_in(agent, api, web, home, top):
    tools = Tools(lambda: Actor(Store.open(home, top), "agent"))
    agent.prompt("Add a refund endpoint")
    agent.edit("api/refunds.py")
    id = tools.remember("Refunds are in cents.").split()[2]
    tools.remember("The table is virtualised.", files=["web/src/*.ts"])
    tools.update_card(remaining=["Handle partial refunds"])
    assert [(n.text, n.files) for n in web.index().notes()] == [
        ("The table is virtualised.", ["src/*.ts"])
    ]
    assert api.get(id).text in tools.search("cents") and "virtualised" not in tools.search("table")
    assert read_card(api, "main").latest.remaining == ["Handle partial refunds"]
    tools.forget(id)
    assert not api.index().notes(id=id)
    save_setting(home, "off_projects", [web.project.id])
    agent.read("web/a.ts")
    with pytest.raises(OffError):
        tools.remember("The canary is yellow.")


@plain
def test_a_slash_command_acts_where_the_work_is(agent, api):
    agent.prompt("Add a refund endpoint")
    agent.edit("api/refunds.py")
    agent.stop()
    assert agent.prompt("/memhooks:remember Refunds are in cents").notice.startswith("In api: ")
    assert "Refunds are in cents" in [note.text for note in api.index().notes()]


def test_an_imported_session_is_shared_out_in_the_same_way(home, top, api, web, tmp_path):
    save_setting(home, "off_projects", [str(make_repo(top / "vault"))])
    past = ClaudeTranscript(tmp_path / "t.jsonl", top)
    for prompt, path in (
        ("Add a refund endpoint. In web, always use pnpm.", "api/refunds.py"),
        ("Build the invoice table. From now on, never use floats.", "web/table.ts"),
        ("Fix the canary check", "vault/canary.py"),
    ):
        past.record("user", prompt).call("Write", {"file_path": str(top / path)}).say(f"Did {path}")
    import_path(Store.open(home, top), past.path)
    assert rules(web) == ["In web, always use pnpm.", "Never use floats."]
    assert rules(api) == rules(Store.open(home, top)) == []
    assert (task(api), task(Store.open(home, top))) == ("Add a refund endpoint.", None)
    assert read_card(web, "main").latest.files == ["table.ts"]
    assert files_holding(home.path, "canary") == []


def test_a_repository_beside_the_session_tells_its_own_and_learns_no_rule(home, api, web):
    web.add(Note("Components are functions.", tier="core"))
    api.add(Note("PRs start as drafts.", on=["gh pr create"], expect="--draft"))
    agent = Agent(home, api.project.root)
    agent.prompt("Add a refund endpoint. From now on, always return cents.")
    assert agent.read("../web/a.ts").context == ""
    assert "Components" in agent.edit("../web/a.ts").context
    assert agent.before("cd ../web && gh pr create").decision is None
    agent.stop()
    jobs.run_due(home)
    assert rules(api) == ["Always return cents."] and rules(web) == []
    assert task(api).startswith("Add a refund")


def test_a_compacted_session_is_told_its_own_task_at_once(agent, api, home):
    work(home, api.project.root, "Cache the price list")
    agent.prompt("Add a refund endpoint")
    agent.edit("api/refund.py")
    agent.send("PreCompact")
    told = agent.start("compact").context
    assert "Task: Add a refund endpoint" in told and "price list" not in told
    assert agent.read("api/main.py").context == ""


def test_another_worktree_of_a_repository_tells_its_own_card(agent, api, home, top):
    git(api.project.root, "worktree", "add", "-b", "hotfix", top / "hotfix")
    work(home, top / "hotfix", "Cache the price list")
    agent.prompt("Add a refund endpoint")
    agent.edit("api/refund.py")
    agent.stop("Added the endpoint.")
    agent.prompt("go on with the other checkout")
    told = agent.read("hotfix/main.py").context
    assert "Task: Cache the price list" in told and "refund" not in told

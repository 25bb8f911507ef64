"""Cards follow their branches, and work is closed."""

import json

import pytest

from memhooks.api import Memory
from memhooks.base.events import Event
from memhooks.base.model import Note
from memhooks.resume.branches import follow_branches
from memhooks.resume.cards import correct, parse_card, read_card, render_card
from memhooks.resume.recording import record_session
from memhooks.store.proposals import Proposal, propose
from memhooks.sync.records import merge_card
from tests.hooking import Agent
from tests.resume.test_cards import TASK, card, work
from tests.support import commit, git


@pytest.fixture
def memory(home, repo):
    return Memory(home.path, repo)


@pytest.fixture
def feature(home, repo):
    git(repo, "switch", "-c", "limit")
    agent = work(home, repo)
    commit(repo, "Add the limiter")
    commit(repo, "Configure it", limit__toml="five")
    return agent


def is_open(home, repo, memory):
    signs = {
        "limit" in Agent(home, repo).start().context,
        any(each.branch == "limit" for each in memory.cards()),
        any(loop.kind == "card" for loop in memory.loops()),
    }
    (agreed,) = signs
    return agreed


@pytest.mark.parametrize(
    "landing",
    [
        ["merge --no-ff limit -m Merge"],
        ["merge --squash limit", "commit -m Squashed"],
        ["cherry-pick limit~ limit"],
        ["branch -D limit"],
    ],
)
def test_a_card_closes_when_its_branch_ends(home, repo, memory, feature, landing):
    git(repo, "switch", "main")
    commit(repo, other__py="")
    assert is_open(home, repo, memory)
    for command in landing:
        git(repo, *command.split())
    commit(repo, limit__toml="ten")
    assert not is_open(home, repo, memory)
    assert memory.resume("limit")["closed"]


def test_a_fast_forward_closes_it_too(home, repo, memory, feature):
    git(repo, "branch", "-f", "main", "limit")
    assert not is_open(home, repo, memory)


def test_a_branch_with_no_commits_of_its_own_is_not_merged(home, repo, memory):
    git(repo, "switch", "-c", "limit")
    work(home, repo)
    git(repo, "switch", "main")
    git(repo, "commit", "--allow-empty", "-m", "Other work")
    assert is_open(home, repo, memory)


def test_uncommitted_work_on_a_merged_branch_stays_open(home, repo, memory, feature):
    git(repo, "branch", "-f", "main", "limit")
    work(home, repo, "Log the rejected attempts", "Logged the rejected attempts.", "log.py")
    assert memory.resume()["task"] == "Log the rejected attempts"


@pytest.mark.parametrize("name", ["Feat/ABC_1.2", "50%#+x", "cafe\u0301", "con", "a/" * 90 + "z"])
def test_no_name_makes_a_branch_look_deleted(home, repo, memory, name):
    git(repo, "switch", "-c", name)
    work(home, repo)
    git(repo, "switch", "main")
    assert len(memory.cards()) == 1


def test_work_on_an_imported_branch_that_is_gone_is_closed(store, memory):
    common = {"session": "old", "at": 1e9, "branch": "gone", "worktree": str(store.project.root)}
    events = [Event("prompt", text=TASK, **common), Event("edit", files=["a.py"], **common)]
    record_session(store, events)
    assert memory.cards() == []
    assert memory.resume("gone")["task"] == TASK


def test_another_clones_unpushed_branch_is_not_deleted(home, repo, store, feature, tmp_path):
    git(tmp_path, "clone", "--single-branch", "-b", "main", repo, "clone")
    assert [each.branch for each in Memory(home.path, tmp_path / "clone").cards()] == ["limit"]


@pytest.mark.parametrize("checked_out", ["limit", "main"])
def test_a_card_follows_a_rename(home, repo, memory, feature, checked_out):
    git(repo, "switch", checked_out)
    git(repo, "branch", "-m", "limit", "throttle")
    assert [each.branch for each in memory.cards()] == ["throttle"]
    git(repo, "switch", "throttle")
    assert TASK in Agent(home, repo).start().context


def test_a_deleted_name_that_is_used_again_gets_a_fresh_card(home, repo, feature):
    git(repo, "switch", "main")
    git(repo, "branch", "-D", "limit")
    git(repo, "switch", "-c", "limit")
    assert Agent(home, repo).start().context == ""


def test_git_is_asked_again_only_when_a_ref_has_moved(store, feature, monkeypatch):
    follow_branches(store)
    monkeypatch.setattr("memhooks.base.git.run", lambda *_, **__: pytest.fail("git was asked"))
    follow_branches(store)


def test_a_task_that_moves_to_a_stacked_branch_hides_none_on_its_parent(home, repo):
    git(repo, "switch", "-c", "limit")
    work(home, repo, message="Added the limiter.")
    agent = work(home, repo, "Write the invoice report as CSV", "Wrote the report.", "report.py")
    git(repo, "switch", "-c", "report")
    agent.prompt("commit it on this new branch")
    agent.run("git commit -am 'Write the report'", "[report 1a2b3c4] Write the report")
    agent.stop("Committed.")
    git(repo, "switch", "limit")
    told = Agent(home, repo).start().context
    assert f"Task: {TASK}" in told and "invoice" not in told


def test_a_task_that_moves_off_the_main_line_leaves_it(home, repo, memory):
    agent = work(home, repo)
    git(repo, "switch", "-c", "limit")
    agent.prompt("also log it")
    agent.edit("src/limit.py")
    agent.stop()
    assert [(each.branch, each.latest.task) for each in memory.cards()] == [("limit", TASK)]


def test_done_closes_the_task_even_in_the_middle_of_its_turn(home, repo, memory, cli, feature):
    feature.prompt("finish up")
    feature.edit("src/limit.py")
    assert TASK in cli("done").stdout
    feature.stop()
    assert not is_open(home, repo, memory)
    assert "no open task" in cli("done", ok=False).output


def test_done_closes_every_kind_of_loop(home, repo, store, memory, cli):
    agent = work(home, repo)
    agent.prompt("run the tests")
    agent.run("pytest", "1 failed in 0.1s", exit_code=1)
    agent.stop()
    store.add(Note("Renew the certificate", kind="todo"))
    store.add(Note("The launch date is TBD"))
    propose(store, Proposal("rule", "Use uv", data={}))
    store.scope().write("inbox/idea.md", "Invoices are kept for ten years")
    found = json.loads(cli("loops", "--json").stdout)
    assert len(found) == 6
    for loop in found:
        assert memory.done(loop["id"]).text == loop["text"]
    work(home, repo, "continue")
    assert memory.loops() == []
    assert card(home, repo)["task"] == TASK
    assert "nothing open has the id" in cli("done", "abc", ok=False).output


def test_loops_fit_one_screen(store, cli):
    correct(store, task="Add search", remaining=[f"Step {n} " + "word " * 50 for n in range(40)])
    lines = cli("loops").stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 100 and "of 40" in lines[0]


def test_a_sync_keeps_closings_and_corrections(home, repo, store, memory):
    agent = work(home, repo)
    correct(store, remaining=["Ask ops", "Write the changelog"])
    base, page = render_card(read_card(store)), store.scope().path("cards/main.md")
    memory.done(memory.loops()[0].id)
    memory.done()
    ours = page.read_text()
    page.write_text(base)
    agent.prompt("continue")
    agent.edit("src/limit.py")
    agent.stop("Next: add metrics.")
    for sides in ((ours, page.read_text()), (page.read_text(), ours)):
        merged, conflicts = merge_card("cards/main.md", base, *sides)
        (entry,) = parse_card(merged, "main").entries
        assert entry.closed and not conflicts
        assert entry.remaining == ["Write the changelog", "add metrics."]

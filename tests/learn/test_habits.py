import json

import pytest

from memhooks.learn import habits
from memhooks.store.forgetting import forget
from tests.procedures.agent import Agent

DRAFT = "gh pr create --draft --title 'Fix the cart' --body 'It was wrong'"
COMMIT = "git add -A && git commit -m 'Fix the cart'"


def ask(store, prompt, *calls, edited=True, **data):
    agent = Agent(store)
    if edited:
        agent.send("edit", files=["app.py"])
    agent.send("prompt", text=prompt, data=data)
    for call in calls:
        if isinstance(call, str):
            agent.run(call)
        else:
            agent.send("tool", command=call[0], text=json.dumps(call[1]))
    habits.learn(store, agent.events)
    assert habits.learn(store, agent.events) == []
    return [note for note in store.index().notes(topic="habits") if note.holds()]


def test_a_manner_asked_for_in_three_sessions_holds_a_call_that_lacks_it(store):
    assert ask(store, "commit, push, create draft PR", COMMIT, "git push", DRAFT) == []
    assert ask(store, "can you open the pull request as a draft?", DRAFT) == []
    (note,) = ask(store, "push and open a PR, make sure it's a draft", "git push", DRAFT)
    assert "“create draft PR”" in note.text and "commit" not in note.text
    assert (note.on, note.expect, note.tier) == (["gh pr create"], "--draft", "core")
    assert note.metadata["basis"] == "user" and note.metadata["session"]
    assert "draft" in Agent(store).propose("gh pr create --fill").hold
    assert not Agent(store).propose("gh pr create --fill --draft").hold


def test_a_tool_is_expected_to_have_the_value_that_the_user_named(store):
    call = ("mcp__linear__create_issue", {"title": "The cart is slow to load", "project": "Atlas"})
    ask(store, "log an issue in project Atlas for this", call)
    ask(store, "create the linear issue? make sure it's in Project: Atlas", call)
    (note,) = ask(store, "file an issue, Project:Atlas", call)
    assert (note.on, note.expect) == ([call[0]], "Atlas")


@pytest.mark.parametrize(
    ("prompts", "calls", "on"),
    [
        (["do meaningful commits", "make meaningful commits and push"], [COMMIT], ["git commit"]),
        (["can you add a test for it?", "add some tests so it stays fixed"], [], []),
        (["Fix it, and update the changelog", "please update the CHANGELOG.md too"], [], []),
        (
            ["squash merge the PR", "merge it, squashed"],
            ["gh pr merge --squash 7"],
            ["gh pr merge"],
        ),
        (["write the test first", "let's fix it - write a test first"], [], []),
        (["no, use pnpm", "use pnpm please"], [], []),
    ],
)
def test_what_is_a_habit(store, prompts, calls, on):
    for prompt in prompts:
        assert ask(store, prompt, *calls) == []
    (note,) = ask(store, prompts[0], *calls)
    assert note.on == on


@pytest.mark.parametrize(
    ("prompts", "calls"),
    [
        (
            ["commit, keep the message short", "commit with a short message", "short commit"],
            [COMMIT],
        ),
        (
            ["commit, no co-author line", "commit without co-author", "commit, no co-author"],
            [COMMIT],
        ),
        (["don't add comments", "no comments please", "please don't add code comments"], []),
        (["use uv", "use uv instead of pip", "no, use uv, not poetry"], []),
        (["update the changelog", "add a changelog entry", "don't forget the changelog"], []),
    ],
)
def test_a_habit_is_found_in_three_wordings(store, prompts, calls):
    assert [len(ask(store, prompt, *calls)) for prompt in prompts] == [0, 0, 1]


@pytest.mark.parametrize(
    "prompts",
    [
        ["use uv", "use pip instead of uv", "use uv"],
        ["don't commit", "do not commit", "no merge commit"],
    ],
)
def test_requests_that_only_share_a_word_are_no_habit(store, prompts):
    assert [ask(store, prompt) for prompt in prompts] == [[], [], []]


@pytest.mark.parametrize(
    "story",
    [
        ("don't worry about it",),
        ("no need",),
        ("don't change anything",),
        ("follow the plan",),
        ("stop the server",),
        ("commit and push", COMMIT, "git push"),
        ("commit the changes please", COMMIT),
        ("push to main", "git push origin main"),
        ("push it to the remote", "git push"),
        ("merge with our parent branch", "git merge origin/dev/the-parent-of-this-one"),
        ("update the PR title", "gh pr edit --title 'Fix the cart'"),
        ("restart the dev server", "npm run dev"),
        ("force push", "git push --force"),
        ("continue the rebase", "git rebase --continue"),
        ("fix the merge conflicts", "git merge main"),
        ("why is the PR a draft?", DRAFT),
        ("review the changes in this branch",),
        ("add a flag for it",),
        ("don't commit yet",),
        ("yes, go ahead",),
        ("The README says: open PRs as drafts", DRAFT),
    ],
)
def test_what_is_only_a_request(store, story):
    for _ in range(4):
        assert ask(store, *story) == []


def test_a_script_or_an_opening_task_makes_no_habit(store):
    for _ in range(3):
        assert ask(store, "open a draft PR", DRAFT, scripted=True) == []
        assert ask(store, "add tests for the cart", edited=False) == []


def test_what_is_asked_for_only_now_and_then_holds_nothing(store):
    for _ in range(3):
        ask(store, "open a draft PR", DRAFT)
        for _ in range(3):
            ask(store, "open a PR", "gh pr create --fill")
    assert not Agent(store).propose("gh pr create --fill").hold
    for _ in range(2):
        ask(store, "open a draft PR", DRAFT)
    assert Agent(store).propose("gh pr create --fill").hold


def test_a_correction_after_the_call_counts_too(store):
    for _ in range(2):
        ask(store, "open a PR and link the ticket", DRAFT)
    agent = Agent(store)
    agent.run(DRAFT)
    agent.send("prompt", text="put the ticket in PRs please")
    (notice,) = habits.learn(store, agent.events)
    assert "gh pr create" in notice and "link the ticket" in notice


def test_a_forgotten_habit_does_not_return_in_other_words(store):
    for _ in range(3):
        notes = ask(store, "open a quick draft PR", DRAFT)
    forget(store, notes[0].id)
    for _ in range(3):
        assert ask(store, "raise a quick PR as a draft", DRAFT) == []

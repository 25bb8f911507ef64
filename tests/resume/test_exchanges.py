"""What a card quotes of a task's last requests and replies."""

import pytest

from memhooks.core import closing, memories, views
from memhooks.core.actor import Actor
from memhooks.language.prose import abridged
from memhooks.resume.cards import correct, read_card, render_card
from memhooks.resume.digest import MAX_REPLY, digest
from memhooks.store.conversations import conversation_id
from memhooks.store.store import Store
from memhooks.worker import jobs
from tests.hooking import Agent
from tests.resume.test_cards import TASK, card, work
from tests.support import commit, git

FINDINGS = [
    f"Finding {n}: the {name} is unchecked" for n, name in enumerate(("id", "size", "path"))
]
REVIEW = "\n".join(
    [
        "Both reviewers ask for changes.\n\n## Must fix\n",
        *(f"- **{text}**\n  - {'It goes on at length. ' * 20}" for text in FINDINGS),
        "\n```py\n# TODO: unreadable\n```\n\nShall I fix them?",
    ]
)


def test_a_long_reply_keeps_its_ends_and_each_point():
    found = digest(REVIEW)
    assert found.startswith("Both reviewers") and found.endswith("Shall I fix them?")
    assert all(text in found for text in FINDINGS)
    assert len(found) <= MAX_REPLY and "TODO" not in found


def test_a_quote_is_cut_between_sentences():
    line = "The cache was stale. " + "More detail follows here. " * 20 + "Want me to clear it?"
    assert (
        abridged(line, 80)
        == "The cache was stale. More detail follows here. … Want me to clear it?"
    )


def test_a_reviews_findings_are_quoted_and_are_neither_done_nor_remaining(home, repo):
    git(repo, "switch", "-c", "limit")
    agent = work(home, repo, message="Added the limiter.")
    agent.prompt("have two reviewers look at the limiter")
    agent.stop(REVIEW.replace("Must fix", "Next steps"))
    found = card(home, repo)
    assert (found["task"], found["done"], found["remaining"]) == (TASK, ["Added the limiter."], [])
    assert all(text in Agent(home, repo).start().context for text in FINDINGS)


def test_a_discussion_is_followed_in_order(home, repo):
    git(repo, "switch", "-c", "limit")
    work(home, repo, message="Added the limiter.")
    agent = Agent(home, repo)
    agent.prompt("have two reviewers look at the limiter")
    agent.stop(REVIEW)
    agent.prompt("leave the size, it is checked by the proxy")
    agent.stop("Then only the id and the path need a check.")
    agent.send("PreCompact")
    told = Agent(home, repo).start().context
    assert told.count("Earlier request: have two reviewers look at the limiter → Both") == 1
    assert "Latest request: leave the size, it is checked by the proxy\nLatest reply: Then" in told


def test_a_listed_step_is_not_quoted_as_well(home, repo):
    message = f"Added the limiter. {'It counts by address. ' * 9}\n\nRemaining:\n- Send a header"
    work(home, repo, message=message)
    assert Agent(home, repo).start().context.count("Send a header") == 1


def test_a_discussion_goes_with_the_task_that_comes_of_it(home, repo):
    git(repo, "switch", "-c", "limit")
    agent = work(home, repo, message="Added the limiter.")
    agent.prompt("have two reviewers look at the invoice exporter")
    agent.stop(REVIEW)
    work(home, repo, "Write the invoice report as CSV", "Moved the report.", "report.py")
    told = Agent(home, repo).start().context
    assert "Earlier request: have two reviewers look at the invoice exporter" in told
    (before,) = (line for line in told.splitlines() if line.startswith("Task before"))
    assert TASK in before and before.endswith("Added the limiter.")


def test_what_was_removed_is_not_listed_as_made(home, repo):
    work(home, repo, message="**Removed:**\n- the retry loop in the client\n- its two settings")
    assert card(home, repo)["done"][0] == "Removed: the retry loop in the client"


def test_a_long_review_names_every_finding_before_it_explains_any():
    titles = [f"{n}. The {name} is unchecked" for n, name in enumerate("abcdefg", 1)]
    sections = (f"**{title}**\n- {'It goes on at length. ' * 8}\n- And on." for title in titles)
    found = digest("\n\n".join(["Seven comments came in.", *sections, "All of them are valid."]))
    assert all(title in found for title in titles)


def test_leaving_a_session_on_another_branch_takes_no_task_there(home, repo):
    agent = work(home, repo)
    git(repo, "switch", "-c", "other")
    agent.prompt("/exit")
    agent.send("SessionEnd")
    assert card(home, repo)["task"] is None


OFFER = f"Added the limiter. {'It counts by address. ' * 9}Should it count by user too?"


@pytest.mark.parametrize(
    "question, answer",
    [
        ("was ist die Hauptstadt von Peru?", "Lima."),
        ("how do generators differ from iterators?", "They are lazy. " * 60),
        ("did the limiter get its header?", "Added it earlier."),
        ("is the limiter safe behind a proxy?", REVIEW),
    ],
)
def test_a_question_leaves_the_card_alone(home, repo, question, answer):
    agent = work(home, repo, message=OFFER)
    before = card(home, repo)
    agent.prompt(question)
    agent.stop(answer)
    assert card(home, repo) == before


SAVING = {
    "tool": lambda agent: agent.call_tool("mcp__memhooks__remember", text="Indent with tabs"),
    "shell": lambda agent: agent.run("memhooks remember 'Indent with tabs'"),
    "file": lambda agent: agent.edit("AGENTS.md"),
    "host": lambda agent: agent.edit(agent.cwd.parent / "claude/projects/-repo/memory/tabs.md"),
}


@pytest.mark.parametrize("has_task", [True, False])
@pytest.mark.parametrize("save", SAVING.values(), ids=SAVING)
def test_a_turn_that_saves_a_memory_leaves_the_card_alone(home, repo, save, has_task):
    agent = work(home, repo, message=OFFER) if has_task else Agent(home, repo)
    commit(repo)  # or a file written a moment ago could pass for the command's work
    before = card(home, repo)
    agent.prompt("w tym projekcie wcinamy kod tabulatorami")
    save(agent)
    agent.stop("Saved that for later sessions.")
    assert card(home, repo) == before


@pytest.mark.parametrize(
    "prompt", ["Log each refusal. Ab jetzt immer Tabs.", "Log each refusal. Tabs from now on."]
)
def test_a_rule_that_comes_with_work_is_quoted_from_neither_side(home, repo, prompt):
    agent = work(home, repo, message=OFFER)
    agent.prompt(prompt)
    agent.edit("src/limit.py", "logged")
    agent.stop("Refusals are logged. I will use tabs going forward.")
    told = Agent(home, repo).start().context
    assert "Log each refusal" in told and "tabs" not in told.lower()


def close_the_step(store):
    actor = Actor(store, "user")
    closing.done(actor, next(loop.id for loop in views.loops(actor) if "Redis" in loop.text))


def delete_its_line(store):
    page = store.scope().path("cards/main.md")
    page.write_text(page.read_text().replace("- Remaining: Move the counts to Redis\n", ""))


@pytest.mark.parametrize(
    "remove", [close_the_step, delete_its_line, lambda s: correct(s, remaining=["Send a header"])]
)
def test_a_step_that_the_user_took_out_does_not_come_back_in_a_quote(home, repo, remove):
    steps = "Remaining:\n- Move the counts to Redis\n- Send a header"
    agent = work(home, repo, message=f"Redis would suit it better. {OFFER}\n\n{steps}")
    remove(Store.open(home, repo))
    assert "Redis" not in Agent(home, repo).start().context
    agent.prompt("go on")
    agent.edit("src/limit.py", "logged")
    agent.stop(f"Refusals are logged. {OFFER}\n\n{steps}")
    told = Agent(home, repo).start().context
    assert "Latest reply: Refusals are logged" in told and "Redis" not in told


@pytest.mark.parametrize("turn", ["", "-2"])
def test_a_forgotten_session_or_turn_leaves_the_card(home, repo, turn):
    agent = work(home, repo, message="Added a limiter that counts by address, in memory.")
    agent.prompt("give Okapi Ltd a higher limit")
    agent.edit("src/limit.py", "higher")
    agent.stop("Raised it for **Okapi** today.\n\nRemaining:\n- Tell Okapi about it")
    jobs.run_due(home)
    memories.erase(Actor(Store.open(home, repo), "user"), conversation_id(agent.session) + turn)
    told = Agent(home, repo).start().context
    assert "Okapi" not in render_card(read_card(Store.open(home, repo)))
    assert "forgotten" not in told and ("counts by address" in told) == bool(turn)


@pytest.mark.parametrize(
    ("words", "is_quoted"),
    [
        ("yeah, can you have two reviewers look at the limiter?", True),
        ("how can we tell if the limiter works?", False),
    ],
)
def test_a_request_that_ends_in_a_question_mark_is_no_question(home, repo, words, is_quoted):
    agent = work(home, repo)
    agent.prompt(words)
    agent.stop(REVIEW)
    assert (card(home, repo)["latest_request"] == words) == is_quoted


@pytest.mark.parametrize("label", ["Still to be done", "I ran out of time for:"])
def test_a_plain_line_can_head_what_is_left(home, repo, label):
    work(home, repo, message=f"Added the limiter.\n\n{label}\n- Send a header\n- Log the attempts")
    assert card(home, repo)["remaining"] == ["Send a header", "Log the attempts"]

import json
import os

import pytest

from memhooks.learn import pipeline
from memhooks.learn.conclusions import conclusion
from memhooks.learn.pipeline import catch_up
from memhooks.store.forgetting import forget
from memhooks.store.journal import journal_paths
from memhooks.store.notices import take_notices
from tests.hooking import Agent


def test_a_page_says_what_was_asked_tried_and_changed(home, repo, store, cli, say, episodes):
    agent = Agent(home, repo)
    agent.prompt("The login test is flaky, can you fix it?")
    agent.run("pytest tests/test_login.py", "E  TimeoutError: cookie not set\n1 failed", 1)
    agent.run("ls missing", "ls: missing: No such file or directory", 2)
    agent.edit("auth.py")
    agent.run("pytest tests/test_login.py", "1 passed in 0.1s")
    agent.run("git commit -am 'Await the cookie'", "[main 1a2b3c4] Await the cookie")
    agent.stop("Perfect! It raced because the cookie was set late.\n\nWant me to push?")
    catch_up(store)
    assert episodes() == [
        "Asked: The login test is flaky, can you fix it? "
        "Concluded: It raced because the cookie was set late. "
        "Changed: auth.py. Committed 1a2b3c4: Await the cookie. "
        "Failed: `pytest tests/test_login.py` with “E TimeoutError: cookie not set” (passed later)",
    ]
    assert take_notices(store) == ""
    say("Rename the billing module", "Renamed billing to invoicing.")
    found = json.loads(cli("search", "What did we try for the flaky login test?", "--json").stdout)
    assert "cookie was set late" in found[0]["text"]


def test_a_killed_session_is_compiled_and_a_finished_turn_is_not_doubled(
    home, repo, store, episodes
):
    agent = Agent(home, repo)
    agent.prompt("Migrate the orders table")
    agent.edit("orders.sql")
    catch_up(store)
    assert episodes() == ["Asked: Migrate the orders table. Changed: orders.sql."]
    agent.stop("The table now has a currency column.")
    catch_up(store)
    assert len(episodes()) == 1 and "currency column" in episodes()[0]


def test_edited_and_forgotten_lines_stay_as_the_user_left_them(say, store, episodes):
    agent = say("Explain the cache layout", "It has three shards.")
    agent.prompt("Explain the queue layout")
    agent.stop("It has two lanes.")
    catch_up(store)
    first, second = store.index().notes()
    store.update(first, text="The cache has four shards.")
    forget(store, second.id)
    agent.send("SessionEnd")
    catch_up(store)
    assert episodes() == ["The cache has four shards."]


def test_small_talk_leaves_no_page(say, store):
    say("hi", "Hello!")
    assert store.scope().page_names() == []


def test_old_journals_are_learned_from_and_then_pruned(home, repo, store, episodes):
    for name in ("old", "new"):
        Agent(home, repo, name).prompt(f"Explain the {name} cache layout")
    os.utime(journal_paths(store)[0], (0, 0))
    catch_up(store)
    assert [path.stem for path in journal_paths(store)] == ["new"]
    assert len(episodes()) == 2


def test_a_session_that_fails_holds_up_no_other(home, repo, store, monkeypatch):
    read = []

    def learner(store, events):
        read.append(events[0].session)
        if read == ["first"]:
            raise OSError("disk full")
        return []

    monkeypatch.setattr(pipeline, "LEARNERS", (learner,))
    for name in ("first", "second"):
        Agent(home, repo, name).prompt("Explain the cache layout")
    with pytest.raises(OSError, match="disk full"):
        catch_up(store)
    catch_up(store)
    catch_up(store)
    assert read == ["first", "second", "first"]


@pytest.mark.parametrize(
    ("answer", "concluded"),
    [
        ("## Summary\n\nRun this:\n```sh\nmake db\nmake up\n```", "Run this: `make db`"),
        ("See [auth.py](/src/auth.py:3).\n```\nnoise\n```", "See auth.py."),
        (
            "Fixed it.\n" + "Filler goes on and on. " * 40 + "The cause was DNS.",
            "The cause was DNS.",
        ),
    ],
)
def test_the_conclusion_is_what_an_answer_found(answer, concluded):
    assert conclusion(answer, []).endswith(concluded)

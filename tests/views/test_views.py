import json
import time
from datetime import date

import pytest

from memhooks.base.events import Event
from memhooks.base.model import Note
from memhooks.core import review
from memhooks.core.actor import Actor
from memhooks.entities.relations import save
from memhooks.learn.pipeline import catch_up
from memhooks.learn.sessions import compile_page
from memhooks.resume.cards import correct
from memhooks.store.journal import Journal
from memhooks.views import daily
from memhooks.views.brief import brief
from memhooks.views.loops import loops
from memhooks.views.retro import retro
from tests.hooking import Agent


def texts(items):
    return [item.text for item in items]


def test_a_brief_has_truth_relations_timeline_mentions_and_threads(store, cli):
    works = {"type": "works at", "target": "Acme"}
    note = Note("Is a developer", "Ana Ruiz", source="chat")
    old = save(store, note, "person", ["Ana"], [works]).note
    store.supersede(old, Note("Is a staff engineer", "Ana Ruiz", source="review 2026"))
    store.add(Note("Ana wrote the billing importer", "billing"))
    store.add(Note("Send Ana the contract", kind="todo"))
    store.add(Note("Bananas are in the kitchen"))
    found = brief(store, "ana")
    assert texts(found.current) == ["Is a staff engineer"]
    assert [relation.target for relation in found.relations] == ["Acme"]
    assert texts(found.timeline) == ["Is a developer"]
    assert texts(found.mentions) == ["Ana wrote the billing importer"]
    assert texts(found.open_threads) == ["Send Ana the contract"]
    assert "review 2026" in cli("brief", "Ana", "Ruiz").stdout
    assert json.loads(cli("brief", "importer", "--json").stdout)["mentions"]
    assert "nothing on 'zebra'" in cli("brief", "zebra", ok=False).output


def test_loops_are_all_that_is_unresolved(store, cli):
    assert cli("loops").stdout == "Nothing is open.\n"
    store.add(Note("Renew the certificate", kind="todo", until="2020-01-01"))
    store.expire(store.add(Note("Buy milk", kind="todo")))
    store.add(Note("The launch date is TBD"))
    store.add(Note("The worker keeps pending jobs in Redis"))
    correct(store, task="Add search", done=["Index"], remaining=["Rank"])
    store.scope().write("inbox/idea.md", "An idea")
    assert [(loop.kind, loop.text) for loop in loops(store)] == [
        ("task", "Renew the certificate"),
        ("open", "The launch date is TBD"),
        ("card", "Rank"),
        ("inbox", "idea.md"),
    ]
    assert "Rank (main" in cli("loops").stdout


def test_the_log_keeps_tagged_events_by_day(store, cli):
    cli("log", "Deployed", "v2", "--tag", "Release,prod")
    cli("log", "Rolled back #incident", "--date", "yesterday")
    cli("log", "Long ago", "--date", "2020-02-03")
    assert texts(daily.events(store, days=2)) == ["Rolled back #incident", "Deployed v2"]
    assert texts(daily.events(store, days=2, tags=["#release"])) == ["Deployed v2"]
    assert texts(daily.events(store, "2020-02-03")) == ["Long ago"]
    assert "Deployed" not in cli("log", "--tag", "incident").stdout
    assert "not a date" in cli("log", "x", "--date", "soon", ok=False).output
    assert "number of days" in cli("log", "--days", "0", ok=False).output


def session(store, prompt, answer, id="s1", check="pytest", commits=("Add search",)):
    common = {"agent": "codex", "session": id, "at": time.time()}
    failed = {"outcome": "failed", "output": "Error: boom", **common}
    events = [
        Event("prompt", text=prompt, **common),
        Event("command", command=check, **failed),
        *(
            Event("command", command="git commit", output=f"[main abc1234] {subject}", **common)
            for subject in commits
        ),
        Event("stop", text=answer, **common),
    ]
    for event in events:
        Journal(store, id).append(event)
    compile_page(store, events, 0)


def test_a_retro_reads_sessions_the_log_and_cards(store, cli):
    session(store, "Add search to the shop", "Search works.")
    daily.log(store, "Shipped checkout")
    daily.log(store, "The queue filled up", ["incident"], "yesterday")
    correct(store, task="Add search", done=["Index"], remaining=["Rank"])
    day = retro(store)
    assert texts(day.went_well) == ["Shipped checkout", "Committed abc1234: Add search", "Index"]
    assert [text[:16] for text in texts(day.went_badly)] == ["Failed: `pytest`"]
    assert texts(day.next) == ["Rank"]
    assert (day.sessions, day.commits) == (1, 1)
    assert "The queue filled up" in cli("retro", "--week").stdout
    assert json.loads(cli("retro", "--date", "2020-01-01", "--json").stdout)["went_well"] == []


def test_a_retro_sums_up_each_session_and_what_kept_failing(store):
    session(store, "Add search to the shop", "Done.", "s1", "make docs")
    commits = ("Merge branch 'main'", "Add carts", "Fix a typo")
    session(store, "Add carts to the shop", "Done.", "s2", "npm run lint 2>&1 | tail -3", commits)
    session(store, "Tidy the shop's carts", "Done.", "s3", "CI=1 npm run lint -- --fix", ())
    day = retro(store)
    assert texts(day.went_well) == [
        "Committed abc1234 and 2 more: Add carts",
        "Committed abc1234: Add search",
    ]
    assert texts(day.went_badly) == [
        "`npm run lint` failed in 2 sessions, last with “Error: boom”",
        "Failed: `make docs` with “Error: boom”",
    ]


@pytest.mark.parametrize(
    ("prompt", "reply", "went_well"),
    [
        ("Add a search box. It goes on top.", "Added it.", ["Finished: Add a search box."]),
        ("ok, can you add a search box?", "Added it.", ["Finished: Add a search box"]),
        ("upgrade the search index", "Upgraded the index.", ["Finished: Upgrade the search index"]),
        ("--- FAIL: TestSearch (0.05s)", "Fixed the search test.", []),
        ("I got this feedback on the search box", "Moved the search box.", []),
        ("Look at the search box, it is odd", "Moved the search box.", []),
        ("Sorry, I meant the search box", "Moved it.", []),
        ("Add a search box", "I apologize, I broke the form.\n\nRemaining:\n- Repair it", []),
    ],
)
def test_only_a_plain_order_names_finished_work(store, home, repo, prompt, reply, went_well):
    agent = Agent(home, repo)
    agent.prompt(prompt)
    agent.edit("search.py")
    agent.stop(reply)
    assert texts(retro(store).went_well) == went_well


def test_an_empty_retro_names_the_last_day_with_work(store, cli):
    session(store, "Add search to the shop", "Search works.")
    assert date.today().isoformat() in cli("retro", "--date", "2020-01-01").stdout


def test_a_brief_quotes_one_telling_sentence_from_each_session(store, home, repo):
    reason = "The ledger must stay append-only because auditors replay it."
    replies = [
        f"I looked at the ledger. {reason} All ledger tests pass.",
        "The ledger is sharded by tenant, with one file for each month.",
    ]
    for number, reply in enumerate(replies):
        agent = Agent(home, repo, f"s{number}")
        agent.prompt("How does the ledger store its entries?")
        agent.stop(reply)
    catch_up(store)
    assert sorted(texts(brief(store, "ledger").mentions)) == sorted([reason, replies[1]])


def test_decisions_in_sessions_are_offered_once(store):
    decision = "We decided to keep orders in Postgres."
    session(
        store,
        f"{decision} Have we decided on a queue? Let's go with that. Yes, let's go with B.",
        "Noted.",
    )
    (offered,) = retro(store).decisions
    assert offered.text == decision
    assert not store.index().notes(kind="decision")
    review.accept(Actor(store), offered.id)
    (note,) = store.index().notes(kind="decision")
    assert (note.text, note.source) == (decision, "codex session s1")
    assert retro(store).decisions == []


@pytest.mark.parametrize("command", ["loops", "log", "retro", "inbox", "dream", "profile"])
def test_an_empty_store_gives_words_or_json(cli, command):
    assert cli(command).stdout.strip()
    assert isinstance(json.loads(cli(command, "--json").stdout), list | dict)

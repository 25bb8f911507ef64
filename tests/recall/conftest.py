import itertools
import time

import pytest

from memhooks.base.events import Channel, Event
from memhooks.base.model import Note
from memhooks.recall import embedding
from memhooks.recall.remind import remind
from memhooks.store.journal import Journal

NOTES = {
    "deploy": "Deploys go through the staging cluster first, with `helm upgrade --atomic`.",
    "database": "We chose Postgres over MongoDB because billing needs transactions.",
    "tests": "Run the integration tests with `make itest`; they need the Redis container.",
    "style": "Never use `any` in TypeScript; prefer `unknown` and narrow it.",
    "billing": "Invoices are rounded in `round_half_even`, never in the templates.",
}


@pytest.fixture
def shop(store):
    """A store of five notes."""
    store.add_new(Note(text, topic) for topic, text in NOTES.items())
    return store


@pytest.fixture
def model(online, home):
    assert embedding.fetch(home)


@pytest.fixture(params=["words", "meaning"])
def either(request):
    """Runs a test without the model, and with it."""
    if request.param == "meaning":
        request.getfixturevalue("model")


@pytest.fixture
def happen(store):
    """Journal an event as a hook would, and return what the agent is told."""
    sessions = itertools.count()

    def run(kind, text="", session=None, rule_files=(), **fields):
        session = session or f"session{next(sessions)}"
        event = Event(kind, "claude-code", session, time.time(), text=text, **fields)
        event.outcome = "failed" if kind == "command" else "unknown"
        journal = Journal(store, session)
        journal.append(event)
        if kind != "start":
            channel = Channel(context=True, rule_files=rule_files)
            return remind(store, journal, event, channel).context
        return ""

    return run

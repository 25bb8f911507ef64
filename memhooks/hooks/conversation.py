"""The hooks' work for a program that runs its own agent loop."""

import time

from memhooks.base.events import Channel, Event
from memhooks.hooks.handlers import handle
from memhooks.learn.pipeline import catch_up
from memhooks.recall.remind import HEADINGS, framed, recall
from memhooks.resume.profile import profile_text
from memhooks.store.journal import Journal
from memhooks.store.store import Store

AGENT = "api"


def context_for(store: Store, prompt: str) -> str:
    """The profile and what this prompt recalls, framed for a model."""
    if store.is_off:
        return ""
    recalled, _ = framed(store, HEADINGS["prompt"], recall(store, prompt))
    return "\n".join(filter(None, [profile_text(store), recalled]))


def capture(store: Store, prompt: str, reply: str, session: str = "") -> None:
    """Record one turn and learn from it. With no session, a day's turns make one."""
    if store.is_off:
        return
    journal = Journal(store, session or time.strftime(f"{AGENT}-%Y-%m-%d"))
    asked = Event("prompt", AGENT, journal.session, time.time(), text=prompt)
    answered = Event("stop", AGENT, journal.session, asked.at + 0.001, text=reply)
    for event in (asked, answered):
        handle(store, journal, event, Channel())
    if journal.failure:
        raise journal.failure
    catch_up(store)

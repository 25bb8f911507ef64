"""The hooks' work for a program that runs its own agent loop. All of it is silent when off."""

import time

from memhooks.base.errors import MemhooksError
from memhooks.base.events import Channel, Event
from memhooks.base.model import Note
from memhooks.core.actor import Actor, commit_if_due
from memhooks.hooks.handlers import handle
from memhooks.learn.pipeline import catch_up
from memhooks.recall import remind
from memhooks.resume.profile import profile_text
from memhooks.store.journal import Journal

HOST = "api"


def recall(actor: Actor, prompt: str) -> list[Note]:
    """The few memories worth telling an agent about this prompt; often none."""
    return [] if actor.store.is_off else remind.recall(actor.store, prompt)


def context(actor: Actor, prompt: str) -> str:
    """The profile and what this prompt recalls, framed for a model."""
    store = actor.store
    if store.is_off:
        return ""
    recalled, _ = remind.framed(store, remind.HEADINGS["words"], recall(actor, prompt))
    return "\n".join(filter(None, [profile_text(store), recalled]))


def capture(actor: Actor, prompt: str, reply: str, session: str = "") -> None:
    """Record one turn and learn from it. With no session, a day's turns make one."""
    for name, value in {"prompt": prompt, "reply": reply, "session": session}.items():
        if not isinstance(value, str):  # once in the journal, it would stop all learning
            raise MemhooksError(f"{name} must be text, not {value!r:.60}")
    store = actor.store
    if store.is_off:
        return
    journal = Journal(store, session or time.strftime(f"{HOST}-%Y-%m-%d"))
    asked = Event("prompt", HOST, journal.session, time.time(), text=prompt)
    answered = Event("stop", HOST, journal.session, asked.at + 0.001, text=reply)
    for event in (asked, answered):
        handle(store, journal, event, Channel())
    if journal.failure:
        raise journal.failure
    catch_up(store)
    commit_if_due(store)

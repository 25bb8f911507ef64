"""The one thing that a user says for which no hook fires, read from the host's transcript."""

import math
from pathlib import Path

from memhooks.agents.transcripts.readers import refusals
from memhooks.hooks.placing import is_off_in
from memhooks.learn.pipeline import grown_journals
from memhooks.store.journal import Journal, read_events
from memhooks.store.store import Store


def add_refusals(store: Store) -> None:
    """Journal what the user typed while refusing a tool call."""
    for path in grown_journals(store):
        events = list(read_events(path))
        last = next((event for event in reversed(events) if "transcript" in event.data), None)
        if last is None or not (source := Path(last.data["transcript"])).is_file():
            continue
        known = {event.call for event in events if event.kind == "refusal"}
        for event in refusals(source):
            is_new = event.call not in known and event.at >= events[0].at
            if is_new and not is_off_in(store.config, store.project, event.cwd):
                event.at = math.nextafter(events[-1].at, math.inf)
                Journal(store, last.session).append(event)

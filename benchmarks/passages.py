"""What past sessions would say to every real prompt: `python -m benchmarks.passages`.

Each prompt and plan of each session is put to the sessions before it. The passages are printed to
be read and labelled; no pattern can say whether one would have helped.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from memhooks.agents.transcripts.parsing import Transcript
from memhooks.agents.transcripts.readers import READERS, agent_of
from memhooks.base.events import Event
from memhooks.base.home import Home
from memhooks.base.project import Project
from memhooks.learn.conversations import keep_conversation
from memhooks.recall.past.moments import for_prompt
from memhooks.store import conversations
from memhooks.store.journal import Journal
from memhooks.store.store import Store
from tests.support import SHARED

NOT_SAID = ("command", "read", "edit", "tool", "plan")


def sessions(paths):
    """The events of each, oldest session first."""
    transcripts = ((agent_of(path), Transcript(path)) for path in paths)
    found = (list(READERS[agent].read(each)) for agent, each in transcripts if agent)
    said = ([event for event in events if event.kind not in NOT_SAID] for events in found)
    return sorted(filter(None, said), key=lambda events: events[0].at)


def replay(store, histories):
    """Yields (the session's number, a prompt, its passage or None, seconds of CPU time)."""
    for number, events in enumerate(histories):
        journal = Journal(store, events[0].session)
        for event in map(journal.append, events):
            if event.kind in ("prompt", "approval") and not event.subagent:
                began = time.process_time()
                passage = for_prompt(store, journal, event)
                yield number, event, passage, time.process_time() - began
                if passage and passage.text:
                    journal.append(Event("told", at=event.at, data={"ids": [passage.id]}))
        keep_conversation(store, journal.events())
        conversations.follow(store, store.index())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, nargs="*", help="of one project")
    parser.add_argument("--withheld", action="store_true", help="print what was withheld too")
    options = parser.parse_args()
    paths = options.transcripts or list((SHARED / "data" / "history" / "sessions").glob("*.jsonl"))
    if not paths:
        sys.exit(f"needs transcripts, or {SHARED}")
    outcomes, times = Counter(), []
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        store = Store(Home.locate(folder), Project("project", Path(folder)), semantic=False)
        for number, event, passage, seconds in replay(store, sessions(paths)):
            outcomes[passage.withheld or "told" if passage else "nothing came near"] += 1
            times.append(seconds * 1000)
            if passage and (passage.text or options.withheld):
                print(f"## {number} {passage.evidence} {event.text[:300]!r}")
                print(passage.text or f"{passage.id}: {passage.withheld}", end="\n\n")
    for outcome, count in outcomes.most_common():
        print(f"{count:5}{count / len(times):7.3f}  {outcome}")
    p95 = statistics.quantiles(times, n=20)[-1]
    print(f"CPU time a prompt: median {statistics.median(times):.1f} ms, p95 {p95:.1f} ms")


if __name__ == "__main__":
    main()

"""All that is learned from a session, and keeping track of how far each has been read."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memhooks.base import files
from memhooks.base.events import HANDED_OVER, LEAD_UP, TALK, TURN_ENDS, UNPLACED, Event, is_opening
from memhooks.base.model import DAY
from memhooks.learn import (
    commands,
    core_tier,
    habits,
    lessons,
    lint,
    retiring,
    rules,
    sessions,
    workflows,
    worktrees,
)
from memhooks.learn.announcing import announced
from memhooks.learn.conversations import keep_conversation
from memhooks.learn.distill.waiting import keep_excerpts
from memhooks.store.journal import Journal, journal_paths, read_events
from memhooks.store.store import Store

LONGEST_PAUSE = 3600  # seconds, after which a turn with no end counts as abandoned

# Each is given the whole session whenever it has grown, and returns lines for the user.
LEARNERS = (
    lessons.learn,
    lint.learn,
    habits.learn,
    workflows.learn,
    worktrees.learn,
    core_tier.learn,
)


def catch_up(store: Store) -> None:
    """Learn from the journals that have grown, finished or not, and delete the old ones.

    A session that fails is tried again next time, and holds up no other.
    """
    failures: list[Exception] = []
    for path in grown_journals(store):
        try:
            with store.local.table("journals") as stamps:
                stamp, events = files.stamp(path), sorted(read_events(path), key=lambda e: e.at)
                if _is_unplaced(events):
                    continue
                if events:
                    keep_conversation(store, events)
                with announced(store) as lines:
                    lines += learn_session(store, events)
                    lines += retiring.learn(store, events)
                stamps[path.stem] = stamp
        except Exception as error:
            failures.append(error)
    _prune(store)
    if failures:
        raise failures[0]


def learn_session(store: Store, events: list[Event]) -> Iterator[str]:
    """Learn from what is new in a whole session, yielding a line for each thing learned."""
    if not events:
        return
    with store.local.table("learned") as marks:
        key = Journal(store, events[0].session).name
        since = marks.get(key, 0.0)
        sessions.compile_page(store, events, since)
        events = for_this_project(events)
        keep_excerpts(store, events)
        yield from commands.learn(store, events)  # first, since a rule may speak of "the tests"
        if stated := rules.learn(store, [e for e in events if e.at > since or not since]):
            yield from stated + core_tier.keep_small(store)
        marks[key] = max(since, *(event.at for event in events))
        for learn in LEARNERS:
            if learned := learn(store, events):
                yield from learned + core_tier.keep_small(store)


def for_this_project(events: list[Event]) -> list[Event]:
    """Without what was said in the turns that another project learns from."""
    kept, is_handed_over = [], False
    for event in reversed(events):
        is_handed_over |= HANDED_OVER in event.data
        if event.kind not in TALK or not (is_handed_over or LEAD_UP in event.data):
            kept.append(event)
        elif event.kind == "stop":
            kept.append(replace(event, text=""))
        is_handed_over &= not is_opening(event)
    return kept[::-1]


def _is_unplaced(events: list[Event]) -> bool:
    """Whether a turn is under way that may yet prove to be another project's, or private."""
    last = next((e for e in reversed(events) if is_opening(e) or e.kind in TURN_ENDS), None)
    return (
        last is not None and UNPLACED in last.data and time.time() - events[-1].at < LONGEST_PAUSE
    )


def grown_journals(store: Store) -> list[Path]:
    if not (paths := journal_paths(store)):
        return []
    with store.local.table("journals") as stamps:
        return [path for path in paths if stamps.get(path.stem) != files.stamp(path)]


def _prune(store: Store) -> None:
    # A session that is still going on needs its journal, whatever the setting.
    oldest = time.time() - max(store.config.journal_days, 0.5) * DAY
    for path in journal_paths(store):
        if path.stat().st_mtime < oldest:
            with store.local.table("journals") as stamps:
                store.local.delete_session_files(path.stem)
                stamps.pop(path.stem, None)

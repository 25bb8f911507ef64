"""What a starting context is told of the cards: its own task, one to resume, or nothing."""

import re
import time
from contextlib import suppress
from itertools import takewhile

from memhooks.base import git
from memhooks.base.errors import MemhooksError
from memhooks.base.events import Event
from memhooks.base.model import iso, timestamp
from memhooks.language.actions import asks_for_change
from memhooks.recall.frame import frame, headed
from memhooks.resume import branches, view
from memhooks.resume.activity import ACTIONS, Turn, reply_in, turns_of
from memhooks.resume.cards import (
    MOVED_TO,
    NO_REPLY,
    Card,
    Entry,
    card_names,
    current_branch,
    item,
    read_card,
    request_line,
)
from memhooks.resume.recording import record_session
from memhooks.resume.reports import closing_question
from memhooks.resume.requests import read_request, subject_words
from memhooks.resume.tasks import Deeds, current_task, own_task
from memhooks.store import conversations
from memhooks.store.journal import Journal
from memhooks.store.store import Store

CARD_BUDGET = 2_400
GIT_SECONDS = 0.4
SAME_SITTING = 15 * 60
MAX_OTHER_CARDS = 4

Told = tuple[str, Entry | None]  # the text, and the task that it tells in full


def opening_card(store: Store, journal: Journal, start: Event) -> Told:
    branch, events = current_branch(store.project), journal.events()
    with suppress(MemhooksError, OSError):
        branches.follow_renames(store, branch)
        branches.follow_branches(store, [branch], GIT_SECONDS)
        if start.subagent:  # it starts in the middle of a turn
            record_session(store, events)
    try:
        card = read_card(store, branch)
    except (MemhooksError, OSError) as error:
        return frame("This branch's card cannot be read:", [str(error)]), None
    current = current_task(card, journal.session, [e for e in events if e.kind == "told"])
    if start.subagent or start.text == "compact":
        return _under_way(store, card, current, events)
    if start.text in ("resume", "fork") and any(event.kind == "prompt" for event in events):
        return _on_resuming(store, card, current, events)
    if not (latest := card.latest):
        return _other_branches(store, branch), None
    if not view.is_fresh(latest):
        if not latest.remaining or branches.is_trunk(store.project, branch):
            return "", None
        old = f"{branch} has an old card, which `memhooks resume` shows: {view.named(latest)}"
        return frame("Resume cards:", [old]), None
    return _in_full(store, card, latest) if is_to_resume(store, card, latest) else ("", None)


def task_to_resume(store: Store) -> Entry | None:
    """The task that a new session in that project would be told of."""
    with suppress(MemhooksError, OSError):
        card = read_card(store, current_branch(store.project))
        if (latest := card.latest) and view.is_fresh(latest) and is_to_resume(store, card, latest):
            return latest
    return None


def _under_way(store: Store, card: Card, current: Entry | None, events: list[Event]) -> Told:
    """A session that has asked for something else, and changed nothing yet, has that as task."""
    session = events[-1].session if events else ""
    own = own_task(card, session)
    since = max(own.sessions[session] if own else 0, _told_of_pick(current, events))
    turns = [turn for turn in turns_of(events) if turn[0].at > since]
    pasted = (read_request(turn[0]).pasted_task for turn in reversed(turns))
    if task := next(filter(None, pasted), ""):
        if not (current := next((e for e in card.open_entries if e.task == task), None)):
            return frame("This session's work:", [f"Task: {item(task)}"]), None
    elif not current or current is not own:
        about = subject_words(" ".join([current.task, *current.remaining])) if current else set()
        turns.sort(key=_was_answered)
        asked = (read_request(turn[0]) for turn in turns if not _is_aside(turn))
        others = [
            request
            for request in asked
            if len(request.subject - about) > len(request.subject & about)
            if len(request.subject) > 1 or " " in request.text
        ]
        if others:
            first = min(others, key=lambda request: request.is_talk)
            task = request_line(first.text)
            return frame("This session's work:", [f"Task: {task}"]), None
    if not current and card.latest and not any(event.kind == "prompt" for event in events):
        current = card.latest if view.is_fresh(card.latest) else None
    if not current or current.closed:
        return "", None
    if current.speaker == session and current.latest_reply.startswith(NO_REPLY):
        current.latest_reply = ""  # the turn is not over
    return _in_full(store, Card(card.branch, [current]), current)


def _told_of_pick(entry: Entry | None, events: list[Event]) -> float:
    """When the session first heard of that task after the user picked it; 0 if it has not."""
    if not (entry and entry.picked):
        return 0
    told = (e.at for e in events if e.kind == "told" and e.data.get("task") == entry.id)
    return next((at for at in told if at >= entry.picked), 0)


def _was_answered(turn: Turn) -> bool:
    """Whether it asked for no change, and got a short reply that leaves nothing open."""
    deeds, reply = Deeds(turn), reply_in(turn)
    is_open = not reply or closing_question(reply) or asks_for_change(deeds.asked.text)
    return deeds.is_brief and not is_open


def _is_aside(turn: Turn) -> bool:
    """A rule, or a remark or question that a few words have dealt with."""
    has_acted = any(event.kind in ACTIONS for event in turn)
    return Deeds(turn).is_for_memory or (not has_acted and _was_answered(turn))


def _on_resuming(store: Store, card: Card, current: Entry | None, events: list[Event]) -> Told:
    """It still has its context, so it hears only of a task that was picked or has moved on."""
    heard = max(event.at for event in events if event.kind in ("prompt", "stop", "told"))
    own = own_task(card, events[-1].session)
    worked = own.sessions[events[-1].session] if own else events[0].at
    if card.latest and card.latest.picked > worked and not _told_of_pick(card.latest, events):
        text, entry = _in_full(store, card, card.latest)
        # A host may drop a text that the resumed conversation has already, word for word.
        return headed(text, f"The user picked this task at {iso(card.latest.picked)}."), entry
    if current and not current.closed and max(current.worked, current.picked) > heard:
        if current.session != events[-1].session or current.picked > heard:
            return _in_full(store, card, current)
    elif card.latest and card.latest.worked > heard and card.latest.session != events[-1].session:
        if not current or current.closed:
            return _in_full(store, card, card.latest)
        line = f"Since then another session has worked here on: {view.named(card.latest)}"
        return frame("", [f"This session's task: {current.task}", line]), None
    return "", None


def is_to_resume(store: Store, card: Card, entry: Entry) -> bool:
    """A branch is one piece of work until it is merged. On a main line, finished work is over."""
    if _is_waiting(entry):
        return True
    later = takewhile(lambda other: other is not entry, card.entries)
    if any(not closed.closed_as.startswith(MOVED_TO) for closed in later):
        return False
    if not branches.is_trunk(store.project, card.branch):
        return True
    if time.time() - timestamp(entry.at) < SAME_SITTING:
        return True
    if not entry.files or entry.worktree != str(store.project.root):
        return False
    status = ("--literal-pathspecs", "status", "--porcelain", "--", *entry.files)
    return bool(git.ask(store.project.root, *status, timeout=GIT_SECONDS))


def _is_waiting(entry: Entry) -> bool:
    """Whether it was lately left unfinished, or the user picked it or wrote on it."""
    by_user = entry.picked > entry.worked or entry.prose or not entry.at
    return bool(entry.is_unfinished or by_user) and view.is_fresh(entry)


def _in_full(store: Store, card: Card, entry: Entry) -> Told:
    card = card.showing(entry)
    since = view.changed_since(store, card)
    if branches.is_trunk(store.project, card.branch):
        card.entries[1:] = [
            other
            for other in card.entries[1:]
            if entry.session in other.sessions or _is_waiting(other)
        ]
    heading = view.card_heading(card)
    for most in (8, 7, 6, 5, 4, 3, 2, 1):
        lines = view.card_lines(card, since, most)
        lines += _way_to_the_rest(store, entry) if re.search(r"…|\[code\]", "".join(lines)) else []
        if len((text := frame(heading, lines)).encode()) <= CARD_BUDGET:
            return text, entry
    short = [line.encode()[:120].decode(errors="ignore") for line in lines]
    return frame(heading[:150], [*short, "Cut: `memhooks resume` has it all."]), entry


def _way_to_the_rest(store: Store, entry: Entry) -> list[str]:
    id = conversations.conversation_id(entry.speaker)
    is_kept = entry.speaker and conversations.path_of(store, id).exists()
    return [f"`memhooks show {id}` has that session in full."] if is_kept else []


def _other_branches(store: Store, branch: str) -> str:
    """Only those with work that was lately left unfinished are named."""

    def has_work(name: str) -> bool:
        with suppress(MemhooksError, OSError):
            latest = read_card(store, name).latest
            return bool(latest and _is_waiting(latest))
        return False

    names = list(filter(has_work, card_names(store)[:MAX_OTHER_CARDS]))
    branches.follow_branches(store, names, GIT_SECONDS)
    names = list(filter(has_work, names))
    return frame("Resume cards:", [view.no_card_line(branch, names)]) if names else ""

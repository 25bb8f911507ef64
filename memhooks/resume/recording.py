"""Writing a session's turns onto the cards of the branches that they ended on."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import groupby

from memhooks.base.errors import NotFoundError
from memhooks.base.events import Event
from memhooks.base.model import derived_id, iso, text_hash
from memhooks.language.turns import request_of
from memhooks.resume.cards import (
    Card,
    Entry,
    card_name,
    current_branch,
    editing,
    item,
    read_card,
    revise,
)
from memhooks.resume.reports import read_report, tells_of_work
from memhooks.resume.requests import Intent, intent_of, only_sets_rules, subject_words
from memhooks.resume.turn_marks import close_turn, open_since, open_turns
from memhooks.store.journal import Journal, read_events
from memhooks.store.store import Store

MAX_DONE, MAX_FILES, MAX_SESSIONS = 10, 40, 8
TURN_ENDS = ("stop", "compact", "end")
WORK = ("edit", "command", "plan")

Turn = Sequence[Event]


def record_turn(store: Store, journal: Journal) -> None:
    """At a Stop: what has happened since the last one that got its card written."""
    events, opened = journal.events(), open_since(journal)
    ends = (n for n in reversed(range(len(events) - 1)) if events[n].kind in TURN_ENDS)
    earlier = (n for n in ends if events[n].at < opened)
    _record(store, events, next(earlier, -1) + 1, live=True)
    close_turn(journal)


def record_abandoned(store: Store) -> None:
    """At a start: the work of the last few sessions that never reached their Stop."""
    paths = open_turns(store)
    for path in paths:
        events = read_events(path) if path in paths[-3:] else []
        if any(event.kind in (*WORK, "stop") for event in events):
            record_session(store, events)
        close_turn(Journal(store, path.stem))


def record_session(store: Store, events: Sequence[Event]) -> None:
    """Whatever of a whole session is not on its cards yet."""
    _record(store, events, 0, live=False)


def record_account(store: Store, task: str, done: list[str], remaining: list[str]) -> None:
    """The agent's own account, given in the middle of a turn. It outranks what its Stop infers."""
    worktree, branch = str(store.project.root), current_branch(store.project)
    running = (read_events(path) for path in reversed(open_turns(store)))
    events = next((e for e in running if any(one.worktree == worktree for one in e[-20:])), [])
    record_session(store, events)
    with editing(store, branch) as card:
        own = _own_entry(card, events[0].session) if events else None
        latest = own or next(iter(card.entries), None)
        if not latest or (task and not own and intent_of(task, latest.task) == "task"):
            if not (task := item(task)):
                raise NotFoundError(f"{branch} has no card yet: give its task")
            latest = Entry(task, worktree=worktree, commit=store.project.commit())
        card.bring_to_front(latest)
        if remaining or done:
            latest.drafted = time.time()
        left = remaining if remaining or done else None
        revise(latest, task=task or None, done=done or None, remaining=left, lasting=False)


def _record(store: Store, events: Sequence[Event], start: int, *, live: bool) -> None:
    plans = [event for event in events if event.kind == "plan" and not event.subagent]
    came_from = ""
    for branch, turns in groupby(turns_of(events[start:]), lambda t: _branch(store, t[::-1])):
        with editing(store, branch) as card:
            for turn in turns:
                last = turn[-1]
                recorded = max((e.sessions.get(last.session, 0) for e in card.entries), default=0)
                if not live and last.at <= recorded:
                    continue
                origin = _branch(store, turn)
                other = origin if origin != branch else came_from
                if entry := _entry_for(store, card, turn, other):
                    _apply(entry, turn, [plan for plan in plans if plan.at <= last.at])
                    card.bring_to_front(entry)
                    if not live:
                        card.entries.sort(key=lambda other: other.at, reverse=True)
        came_from = branch


def turns_of(events: Sequence[Event]) -> Iterator[Turn]:
    turn: list[Event] = []
    for event in events:
        if event.kind == "prompt" and not event.subagent and turn:
            yield turn
            turn = []
        is_own = event.kind in ("prompt", "stop") and not event.subagent
        if is_own or event.kind in WORK or (turn and event.kind in TURN_ENDS):
            turn.append(event)
    if turn:
        yield turn


def commits_in(turn: Turn) -> list[str]:
    committing = (
        event for event in turn if re.search(r"\bgit (?:-\S+ \S+ )*commit", event.command)
    )
    outputs = "\n".join(event.output for event in committing)
    made = re.findall(r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,})\] (.+)", outputs)
    latest = {subject: commit for commit, subject in made}  # an amended commit counts once
    return [f"Committed {commit}: {subject}" for subject, commit in latest.items()]


def _branch(store: Store, events: Turn) -> str:
    """The card named by the first of these events that says where it happened."""
    event = next((e for e in events if e.branch or e.worktree), events[0])
    worktree = event.worktree or str(store.project.root)
    return card_name(event.branch, worktree, store.project.git_dir is not None)


def _entry_for(store: Store, card: Card, turn: Turn, other_branch: str) -> Entry | None:
    """The task that a turn worked on, or None if it should leave no mark."""
    first = turn[0]
    request = item(request_of(first.text), 300) if first.kind == "prompt" else ""
    id = derived_id(f"{first.session} {request}")
    if again := next((entry for entry in card.entries if entry.id == id), None):
        return again
    own = _own_entry(card, first.session)
    if not own and other_branch:  # the session took its work along to a new branch
        own = deepcopy(_own_entry(read_card(store, other_branch), first.session))
    latest = own or next(iter(card.entries), None)
    edited = any(event.kind == "edit" for event in turn)
    worked = edited or any(event.kind in WORK for event in turn)
    if not worked and only_sets_rules(request):
        return own  # on a card, the rule would be told after it has ended
    if not own and latest and text_hash(request) == text_hash(latest.task):
        return latest
    intent = intent_of(request, own.task if own else "")
    if not own and latest and intent == "task":
        # A new session may be taking up the task that it was shown.
        takes_up = intent_of(request, latest.task) == "carry on" or not subject_words(request)
        intent = "follow-up" if takes_up else intent
    if own and intent in ("task", "remark") and _stays_on(own, request, intent, turn):
        intent = "follow-up"
    if intent == "carry on":
        if latest and (own or worked):
            return latest
        return Entry(request or "Work with no stated task", id) if edited else None
    if intent == "question" and latest and not edited:
        return own
    if latest and (intent == "follow-up" or (intent == "question" and own)):
        latest.latest_request = request
        return latest
    return Entry(request, id)


def _stays_on(entry: Entry, request: str, intent: Intent, turn: Turn) -> bool:
    """What the words alone leave open is settled by the files that the turn changed."""
    touched = {path for event in turn if event.kind == "edit" for path in event.files}
    if touched and 2 * len(touched & set(entry.files)) <= len(touched):
        return False
    if not touched and commits_in(turn):
        return True
    shared = subject_words(request) & subject_words(" ".join([entry.task, *entry.done]))
    if intent == "task":
        return len(shared) >= 2
    return bool(shared or touched) or len(subject_words(request)) < 4


def _own_entry(card: Card, session: str) -> Entry | None:
    own = [entry for entry in card.entries if session in entry.sessions]
    return max(own, key=lambda entry: entry.sessions[session], default=None)


def _apply(entry: Entry, turn: Turn, plans: list[Event]) -> None:
    last = turn[-1]
    done, remaining = _progress(entry, turn, plans)
    entry.done = list(dict.fromkeys(entry.done + done))
    if "done" not in entry.corrected:
        del entry.done[:-MAX_DONE]
    told_this_turn = entry.drafted >= turn[0].at
    if remaining is not None and "remaining" not in entry.corrected and not told_this_turn:
        entry.remaining = remaining
    edited = [p for e in turn if e.kind == "edit" for p in e.files if not os.path.isabs(p)]
    entry.files = list(dict.fromkeys(entry.files + edited))[-MAX_FILES:]
    commands = [event for event in turn if event.kind == "command"]
    if commands:
        entry.last_command = item(commands[-1].command, 200)
    if test := next(filter(_is_test, reversed(commands)), None):
        command, outcome = item(test.command, 200), _test_outcome(test)
        entry.last_test = {"command": command, "outcome": outcome, "commit": test.commit}
    entry.at, entry.agent, entry.session = iso(last.at), last.agent, last.session
    entry.worktree = last.worktree or entry.worktree
    entry.commit = next((event.commit for event in reversed(turn) if event.commit), entry.commit)
    entry.sessions.pop(last.session, None)
    entry.sessions = dict([*entry.sessions.items(), (last.session, last.at)][-MAX_SESSIONS:])


def _progress(entry: Entry, turn: Turn, plans: list[Event]) -> tuple[list[str], list[str] | None]:
    """What the turn got done, and what is left; None if it gives no news of that."""
    message = next((e.text for e in reversed(turn) if e.kind == "stop" and e.text), "")
    report = read_report(message)
    # An answer to a question, or to thanks, is not progress.
    worked = not entry.sessions or any(event.kind in ("edit", "plan") for event in turn)
    commits = commits_in(turn)
    done = report.done if worked or (report.remaining and not commits) else []
    if not done and not commits:
        done = [text for text in report.done if tells_of_work(text)]
    left = report.remaining
    planned = any(event.kind == "plan" and not event.subagent for event in turn)
    if planned:
        steps = _plan(plans)
        done = [s["text"] for s in steps if s["status"] == "completed"] + done[:1]
        left = [s["text"] for s in steps if s["status"] in ("pending", "in_progress")] + left
    done = [item(text, 200) for text in done + commits]
    if left or planned or report.nothing_left:
        return done, list(dict.fromkeys(item(text, 200) for text in left))
    finished = subject_words(" ".join(done))
    still_open = [text for text in entry.remaining if not _is_covered(text, finished)]
    return done, still_open if done else None


def _is_covered(step: str, finished: set[str]) -> bool:
    words = subject_words(step)
    return bool(words) and len(words & finished) >= 0.6 * len(words)


def _plan(updates: list[Event]) -> list[dict[str, str]]:
    steps: dict[str, dict[str, str]] = {}
    for event in updates:
        if event.text == "replace":
            steps.clear()
        for step in event.plan:
            steps.setdefault(step.get("id", ""), {"text": "", "status": "pending"}).update(step)
    return [step for step in steps.values() if step["text"]]


def _test_outcome(event: Event) -> str:
    """In `lint && test && push`, a failure need not be the tests'."""
    if event.outcome != "failed" or not event.exit_code or not re.search("[&;\n]", event.command):
        return event.outcome
    from memhooks.shell.kinds import purpose_of
    from memhooks.shell.outcome import outcomes
    from memhooks.shell.parse import parse

    each = outcomes(event.command, event.exit_code, event.output, event.unfinished)
    pairs = zip(parse(event.command), each, strict=True)
    own = {outcome for command, outcome in pairs if purpose_of(command) == "test"}
    return "passed" if own == {"passed"} else "unknown" if "failed" in set(each) - own else "failed"


def _is_test(event: Event) -> bool:
    if "purpose" in event.data:
        return bool(event.data["purpose"] == "test")
    from memhooks.shell.kinds import purpose

    return purpose(event.command) == "test"

"""Writing a session's turns onto the cards of the branches that they ended on."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import groupby

from memhooks.base.errors import MemhooksError, NotFoundError
from memhooks.base.events import TURN_ENDS, Event
from memhooks.base.model import derived_id, iso, text_hash
from memhooks.language.turns import plan_in
from memhooks.resume import branches
from memhooks.resume.activity import (
    ACTIONS,
    Turn,
    is_commit_line,
    last_test_in,
    outcome_of_test,
    plan_steps,
    reply_in,
    turns_of,
)
from memhooks.resume.cards import (
    MOVED_TO,
    Card,
    Entry,
    card_name,
    current_branch,
    editing,
    item,
    items,
    read_card,
    request_line,
)
from memhooks.resume.exchanges import is_news, lead_up, note_exchange
from memhooks.resume.reports import highlights, tells_of_work
from memhooks.resume.requests import subject_words
from memhooks.resume.steps import drop_settled, update_remaining
from memhooks.resume.tasks import Deeds, current_task, own_task
from memhooks.resume.turn_marks import close_turn, open_since, open_turns
from memhooks.store.journal import Journal, read_events
from memhooks.store.store import Store

MAX_DONE, MAX_FILES, MAX_SESSIONS = 10, 40, 8
MAX_STEP, MAX_FOLLOW_UP = 240, 2
UNNAMED = "Work with no stated task"


def record_turn(store: Store, journal: Journal, end: Event) -> None:
    """Journal a Stop, and record what has happened since the last one that reached a card."""
    earlier, opened = list(journal.events()), open_since(journal)
    ends = (e.at for e in reversed(earlier) if e.kind in TURN_ENDS and e.at < opened)
    since = next(ends, 0)
    recent = [event for event in earlier if event.at > since]
    if any(event.command and event.data.get("purpose") != "look" for event in recent):
        from memhooks.resume.shell_edits import seen_on_disk

        if (changed := seen_on_disk(store.project, earlier)) is not None:
            end.data["shell_edits"] = changed and _without_others_edits(journal, changed, since)
    end = journal.append(end)
    if end.kind == "stop" or any(event.kind in ("prompt", *ACTIONS) for event in recent):
        branches.follow_renames(store, current_branch(store.project))
        _Recorder(store, [*earlier, end]).record(since)
    close_turn(journal)


def _without_others_edits(
    journal: Journal, changed: dict[str, float], since: float
) -> dict[str, float]:
    """Another session in this worktree may have edited a file while a command ran."""
    from memhooks.resume.shell_edits import last_edited_in

    store, paths = journal.store, set(open_turns(journal.store))
    since = since or journal.events()[0].at
    with suppress(MemhooksError, OSError):
        lately = (s for e in read_card(store).entries for s, at in e.sessions.items() if at > since)
        paths |= {Journal(store, session).path for session in lately}
    others = (event for path in paths - {journal.path} for event in read_events(path))
    theirs = last_edited_in(store.project, others, changed)
    return {name: at for name, at in changed.items() if name not in theirs}


def record_abandoned(store: Store) -> None:
    """At a start: the work of the last few sessions that never reached their Stop."""
    paths = open_turns(store)
    for path in paths:
        events = read_events(path) if path in paths[-3:] else []
        if any(event.kind in (*ACTIONS, "stop") for event in events):
            record_session(store, events)
        close_turn(Journal(store, path.stem))


def record_session(store: Store, events: Sequence[Event]) -> None:
    """Whatever of a whole session is not on its cards yet."""
    _Recorder(store, events).record(0)


def record_account(store: Store, task: str, done: list[str], remaining: list[str]) -> None:
    """The agent's own account, given in the middle of a turn. It outranks what its Stop infers."""
    worktree, branch = str(store.project.root), current_branch(store.project)
    running = (read_events(path) for path in reversed(open_turns(store)))
    events = next((e for e in running if any(one.worktree == worktree for one in e[-20:])), [])
    branches.follow_renames(store, branch)
    if events:
        _Recorder(store, events, vouched=True).record(0)
    with editing(store, branch) as card:
        branches.close_namesakes(store.project, card)
        own = own_task(card, events[0].session) if events else None
        entry = own if own and not own.closed else card.latest
        if not entry or (entry is not own and _is_another(task, entry.task)):
            if not (task := item(task)):
                raise NotFoundError(f"{branch} has no card yet: give its task")
            entry = Entry(task, worktree=worktree, commit=store.project.commit())
            entry.branch_mark = branches.mark(store.project, branch)
        if "task" not in entry.corrected:
            entry.task = item(task) or entry.task
        if remaining or done:
            entry.drafted = time.time()
            kept = entry.done if "done" in entry.corrected or not done else []
            entry.done = list(dict.fromkeys(kept + items(done)))
            update_remaining(entry, items(remaining), done)
        entry.at = iso()
        card.bring_to_front(entry)


def _is_another(task: str, known: str) -> bool:
    words = subject_words(task)
    return 2 * len(words & subject_words(known)) < len(words)


class _Recorder:
    """`vouched` if the agent itself says that the last turn is work."""

    def __init__(self, store: Store, events: Sequence[Event], vouched: bool = False) -> None:
        self.store, self.vouched, self.turns = store, vouched, list(turns_of(events))
        self.told = [event for event in events if event.kind == "told" and "task" in event.data]
        self.plans = [event for event in events if event.kind == "plan" and not event.subagent]

    def record(self, since: float) -> None:
        due = [n for n, turn in enumerate(self.turns) if turn[-1].at > since]
        for branch, numbers in groupby(due, lambda n: self._branch(self.turns[n][::-1])):
            with editing(self.store, branch) as card:
                branches.close_namesakes(self.store.project, card)
                for number in numbers:
                    self._record_turn(card, number)

    def _record_turn(self, card: Card, number: int) -> None:
        turn = self.turns[number]
        session, vouched = turn[-1].session, self.vouched and turn is self.turns[-1]
        own = own_task(card, session)
        recorded = own.sessions[session] if own else 0
        if turn[-1].at <= recorded:
            return
        elsewhere = None if own else self._task_left_behind(card.branch, number)
        worked = elsewhere[1].sessions[session] if elsewhere else recorded
        deeds = Deeds(turn, [each for each in self.turns[:number] if each[0].at > worked])
        current = current_task(card, session, [e for e in self.told if e.at <= turn[-1].at])
        if current and 0 < current.closed < turn[0].at:
            current = None  # one that was closed during this turn still gets the turn's end
        if elsewhere and self._takes_along(card, deeds, *elsewhere):
            own = current = self._moved(card, deeds, *elsewhere)
        if own and own.sessions[session] >= turn[0].at:  # it has the first part of this turn
            entry = own
        elif deeds.is_work or vouched or (not card.latest and not current and deeds.may_be_work):
            entry = self._task_for(card, deeds, current)
        else:
            if (seen := current or card.latest) and not deeds.is_scripted:
                is_main_line = branches.is_trunk(self.store.project, card.branch)
                _note_talk(seen, deeds, is_own=seen is own, is_main_line=is_main_line)
            return
        _apply(entry, deeds, [plan for plan in self.plans if plan.at <= turn[-1].at])
        entry.branch_mark = branches.mark(self.store.project, card.branch)
        card.bring_to_front(entry)
        card.sort()

    def _task_for(self, card: Card, deeds: Deeds, current: Entry | None) -> Entry:
        session = deeds.turn[-1].session
        if pasted := next((request for request in deeds.requests if request.pasted_task), None):
            current = self._pasted(card, pasted.pasted_branch, pasted.pasted_task)
            if pasted is deeds.asked:
                return current
        current = current or card.latest
        request = deeds.stated_request(current)
        if current and deeds.continues(current, is_own=session in current.sessions):
            return current
        task = request_line(request.text) or UNNAMED
        again = [e for e in card.open_entries if text_hash(e.task) == text_hash(task)]
        if not plan_in(deeds.turn[0].text):
            again += (e for e in card.open_entries if e.remaining and deeds.takes_up(e, request))
        is_apart = branches.is_trunk(self.store.project, card.branch)
        earlier = (
            lead_up(current) if current and (current.speaker == session or not is_apart) else []
        )
        id = derived_id(f"{session} {deeds.turn[0].at}")
        return again[0] if again else Entry(task, id, earlier)

    def _pasted(self, card: Card, branch: str, task: str) -> Entry:
        others = read_card(self.store, branch).entries if branch != card.branch else []
        for entry in (*card.entries, *deepcopy(others)):
            if text_hash(entry.task) == text_hash(task):
                entry.reopen()
                return entry
        return Entry(item(task))

    def _task_left_behind(self, branch: str, number: int) -> tuple[str, Entry] | None:
        """The session's task on the branch that it was on before this one."""
        names = (self._branch([e]) for turn in self.turns[number::-1] for e in (turn[-1], turn[0]))
        before = next((name for name in names if name != branch), None)
        entry = before and own_task(read_card(self.store, before), self.turns[number][-1].session)
        return (before, entry) if before and entry and not entry.closed else None

    def _takes_along(self, card: Card, deeds: Deeds, source: str, entry: Entry) -> bool:
        """Whether the session goes on with it, or brought its uncommitted work to a new branch."""
        project = self.store.project
        if deeds.is_work and deeds.continues(entry, is_own=True):
            return True
        is_idle = not any(event.kind in (*ACTIONS, "stop") for event in deeds.turn)  # as `/exit` is
        if is_idle or card.latest or branches.is_trunk(project, card.branch):
            return False
        if not branches.is_trunk(project, source) or any(map(is_commit_line, entry.done)):
            return False
        return not entry.commit or branches.is_at(project, source, entry.commit)

    def _moved(self, card: Card, deeds: Deeds, source: str, entry: Entry) -> Entry:
        commits_it = (
            deeds.commits and not deeds.changes and not any(map(is_commit_line, entry.done))
        )
        with editing(self.store, source) as left:
            if commits_it or branches.is_trunk(self.store.project, source):
                left.entry(entry.id).close(f"{MOVED_TO} {card.branch}")
            else:  # the work done there stands, and what is left goes along
                left.entry(entry.id).remaining = []
        entry.branch_mark = branches.mark(self.store.project, card.branch)
        card.bring_to_front(entry)
        return entry

    def _branch(self, events: Turn) -> str:
        """The card named by the first of these events that says where it happened."""
        event = next((e for e in events if e.branch or e.worktree), events[0])
        worktree = event.worktree or str(self.store.project.root)
        return card_name(event.branch, worktree, self.store.project.git_dir is not None)


def _note_talk(entry: Entry, deeds: Deeds, *, is_own: bool, is_main_line: bool) -> None:
    """A turn that changed nothing leaves the task and its date. A test run is news all the same."""
    if deeds.turn[-1].at < entry.worked:
        return
    _note_test(entry, deeds)
    if is_own and deeds.report.has_list and not (deeds.asked.is_talk or deeds.is_proposal):
        is_all = deeds.claims_work or deeds.takes_up(entry, deeds.asked)
        update_remaining(entry, items(deeds.report.remaining, MAX_STEP), (), is_all=is_all)
    # On a main line, another session's talk is about something else.
    if (is_own or not is_main_line) and is_news(entry, deeds, is_own=is_own):
        note_exchange(entry, deeds, is_work=is_own and deeds.claims_work)


def _note_test(entry: Entry, deeds: Deeds) -> None:
    if test := last_test_in(deeds.turn):
        command, outcome = item(test.command, MAX_STEP), outcome_of_test(test)
        if outcome == "passed":
            drop_settled(entry, command)
        entry.last_test = {"command": command, "outcome": outcome, "commit": test.commit}
        entry.failure_closed &= entry.tested == test.at
        entry.tested = test.at
    entry.edited = max([entry.edited, *deeds.changes.values()])


def _apply(entry: Entry, deeds: Deeds, plans: list[Event]) -> None:
    turn, last = deeds.turn, deeds.turn[-1]
    _note_test(entry, deeds)
    _note_progress(entry, deeds, plans)
    entry.files = list(dict.fromkeys([*entry.files, *deeds.changes]))[-MAX_FILES:]
    if command := next((e.command for e in reversed(turn) if e.kind == "command"), ""):
        entry.last_command = item(command, MAX_STEP)
    note_exchange(entry, deeds, is_work=True)
    entry.at, entry.agent, entry.session = iso(last.at), last.agent, last.session
    entry.worktree = last.worktree or entry.worktree
    entry.commit = next((event.commit for event in reversed(turn) if event.commit), entry.commit)
    entry.sessions.pop(last.session, None)
    entry.sessions = dict([*entry.sessions.items(), (last.session, last.at)][-MAX_SESSIONS:])


def _note_progress(entry: Entry, deeds: Deeds, plans: list[Event]) -> None:
    report, reply = deeds.report, reply_in(deeds.turn)
    has_edited = any(event.kind == "edit" for event in deeds.turn) or bool(deeds.changes)
    done = [] if deeds.is_inquiry else highlights(reply, report, is_first=not entry.done)
    if deeds.changes and all(path.endswith(".md") for path in deeds.changes):
        page = os.path.basename(next(iter(deeds.changes)))  # code that a plan names is unchanged
        done = [f"{s} (in {page})" if "`" in s and ".md" not in s else s for s in done]
    if deeds.commits:  # their subjects say most of it
        done = list(filter(tells_of_work, done))[: int(has_edited)]
    elif entry.done:  # a follow-up must not crowd out the main work
        del done[MAX_FOLLOW_UP:]
    is_all = report.has_list or deeds.leaves_nothing(entry)  # a passing remark only adds a step
    left = report.remaining if report.remaining or is_all else None
    if deeds.is_proposal:
        left = None
    if plans and plans[-1].at >= deeds.turn[0].at:
        steps = plan_steps(plans)
        done = [s["text"] for s in steps if s["status"] == "completed"] + done[:1]
        waiting = [s["text"] for s in steps if s["status"] in ("pending", "in_progress")]
        left, is_all = waiting + report.remaining, True
    done = items(done + deeds.commits, MAX_STEP)
    subjects = {line.partition(": ")[2] for line in deeds.commits}
    amended = [s for s in entry.done if is_commit_line(s) and s.partition(": ")[2] in subjects]
    entry.done = list(dict.fromkeys([s for s in entry.done if s not in amended] + done))
    if "done" not in entry.corrected:
        del entry.done[MAX_FOLLOW_UP : MAX_FOLLOW_UP - MAX_DONE]
    if entry.drafted < deeds.turn[0].at:  # else the agent gave its own account in this turn
        # The user's steps need a plain statement. For the agent's, a table or heading will do.
        is_exact = "remaining" in entry.corrected
        said = report.done if is_exact else [reply]
        update_remaining(entry, left and items(left, MAX_STEP), [*done, *said], is_all=is_all)

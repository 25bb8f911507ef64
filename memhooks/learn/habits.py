"""What the user has had to ask for in several sessions, kept in their own words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from memhooks.base.events import Event
from memhooks.base.model import Note
from memhooks.language.terms import content_words
from memhooks.learn.asking import UserRequest, requests
from memhooks.learn.saving import learned_note, learned_on, same_demand, save
from memhooks.store.index import note_queries
from memhooks.store.quotes import FORGOTTEN
from memhooks.store.store import Store

TOPIC = "habits"
MIN_SESSIONS = 3
MAX_SESSIONS = 200  # that are kept track of
MAX_IN_CORE = 6
LATELY = 5  # sessions, whose requests are looked for in other projects
# Of the sessions that asked for a call, the share that asked for it in that manner.
MIN_SHARE, MIN_SHARE_TO_HOLD = 1 / 4, 1 / 2

History = dict[str, list[UserRequest]]


class Habit(NamedTuple):
    trigger: str
    terms: list[str]

    def is_asked_in(self, request: UserRequest) -> bool:
        if request.trigger != self.trigger or not {*self.terms} <= {*request.terms}:
            return False
        more = {*request.terms} - {*self.terms}
        return bool(self.trigger) or (len(more) <= 1 and "not" not in more)


def learn(store: Store, events: list[Event]) -> list[str]:
    if not (asked := list(requests(events))):
        return []
    with store.local.table("requests") as table:
        history = _with_session(table.setdefault("sessions", {}), events[0].session, asked)
        known = table.setdefault("habits", [])
        notes = []
        for habit in _candidates(asked, history):
            sightings = _sightings(history, habit)
            if not _is_proven(sightings):
                continue
            is_known = [*habit] in map(list, known)
            share = _share(history, habit, sightings)
            if share >= MIN_SHARE and (is_known or not _is_covered(sightings, known)):
                known += [] if is_known else [habit]
                notes.append(_note(habit, list(sightings.values()), share, events[-1]))
    return [f"learned a habit: {note.text}" for note in notes if _save(store, note)]


def across(store: Store, others: list[Store]) -> Iterator[tuple[Note, int]]:
    """What was asked for often enough only if other projects count, with the number that asked.

    A note quotes this project's requests alone.
    """
    *theirs, own = (
        _history(each.local.read_table("requests").get("sessions", {})) for each in (*others, store)
    )
    history = {session: asked for each in (*theirs, own) for session, asked in each.items()}
    lately = [request for asked in list(own.values())[-LATELY:] for request in asked]
    known = store.local.read_table("requests").get("habits", [])
    for habit in _candidates(lately, history) if len(history) > len(own) else ():
        sightings = _sightings(history, habit)
        if not _is_proven(sightings) or _is_covered(sightings, known):
            continue
        projects = 1 + sum(bool(each.keys() & sightings.keys() - own.keys()) for each in theirs)
        here = [request for session, request in sightings.items() if session in own]
        if here and projects > 1 and (share := _share(history, habit, sightings)) >= MIN_SHARE:
            known.append(habit)
            note = _note(habit, here, share, Event("stop"))
            note.expect = _expected(habit, list(sightings.values()))
            yield note, projects


def _is_proven(sightings: dict[str, UserRequest]) -> bool:
    answered = sum(request.was_answered for request in sightings.values())
    return len(sightings) >= MIN_SESSIONS and answered >= MIN_SESSIONS - 1


def _history(saved: dict[str, Any]) -> History:
    return {name: [UserRequest(*row) for row in rows] for name, rows in saved.items()}


def _with_session(saved: dict[str, Any], session: str, asked: list[UserRequest]) -> History:
    saved[session] = asked
    for old in list(saved)[:-MAX_SESSIONS]:
        del saved[old]
    return _history(saved)


def _candidates(asked: list[UserRequest], history: History) -> Iterator[Habit]:
    """A term that the call itself holds goes first, since later calls can be checked for it."""
    for request in asked:
        if not request.trigger:
            # It may have been asked for in fewer words before.
            plain = (Habit("", r.terms) for rs in history.values() for r in rs if not r.trigger)
            wordings = {tuple(h.terms): h for h in plain if h.is_asked_in(request)}
            yield from sorted(wordings.values(), key=lambda habit: -len(habit.terms))
            continue
        for term in sorted(request.terms, key=lambda term: term not in request.settings):
            yield Habit(request.trigger, [term])


def _sightings(history: History, habit: Habit) -> dict[str, UserRequest]:
    """Each session's first request for it, or rather the first that the call answered."""
    found = {}
    for session, asked in history.items():
        if same := [r for r in asked if habit.is_asked_in(r) and FORGOTTEN not in r.quote]:
            found[session] = max(same, key=lambda request: request.was_answered)
    return found


def _is_covered(sightings: dict[str, UserRequest], known: list[Any]) -> bool:
    """Whether other words of the same requests have made a habit, even one since forgotten."""
    habits = [Habit(*row) for row in known]
    covered = sum(any(habit.is_asked_in(r) for habit in habits) for r in sightings.values())
    return len(sightings) - covered < MIN_SESSIONS


def _share(history: History, habit: Habit, sightings: dict[str, UserRequest]) -> float:
    if not habit.trigger:
        return 1.0

    def asks_for_it(request: UserRequest) -> bool:
        return request.was_answered and request.trigger == habit.trigger

    sessions = list(history)
    since = sessions[sessions.index(list(sightings)[-MIN_SESSIONS]) :]
    asking = [s for s in since if s in sightings or any(map(asks_for_it, history[s]))]
    return MIN_SESSIONS / len(asking)


def _note(habit: Habit, sightings: list[UserRequest], share: float, event: Event) -> Note:
    quotes = list({r.quote.lower(): r.quote for r in sightings}.values())[:MIN_SESSIONS]
    occasion = f"For `{habit.trigger}`, the" if habit.trigger else "The"
    quoted = ", ".join(f"“{quote}”" for quote in quotes)
    text = f"{occasion} user has had to ask in several sessions: {quoted}."
    note = learned_note(f"habit {habit.trigger} {habit.terms}", text, TOPIC, "preference", event)
    note.on = [habit.trigger] if habit.trigger else []
    note.metadata["quote"] = min(quotes, key=len)
    note.expect = _expected(habit, sightings)
    if share >= MIN_SHARE_TO_HOLD:
        note.metadata["basis"] = "user"
    return note


def _expected(habit: Habit, sightings: list[UserRequest]) -> str:
    settings = [request.settings.get(habit.terms[0], "") for request in sightings]
    common = max(settings, key=settings.count)
    return common if settings.count(common) > 1 else ""


def _is_a_rule(store: Store, habit: Note) -> bool:
    said = content_words(habit.metadata["quote"])
    rules = (note for note in note_queries.in_core(store.index()) if note.topic != TOPIC)
    return any(rule.holds() and said <= content_words(rule.text) for rule in rules)


def _save(store: Store, note: Note) -> bool:
    """A habit keeps its first words, and only gains the right to hold."""
    habits = learned_on(store, TOPIC)
    if note.may_hold and sum(old.tier == "core" and old.holds() for old in habits) < MAX_IN_CORE:
        note.tier = "core"
    if (old := next((old for old in habits if old.id == note.id), None)) is None:
        if known := same_demand(store, note):  # in plainer words, which now have their proof
            if note.tier == "core" and all(rule.tier != "core" for rule in known):
                store.update(known[0], tier="core")
            return False
        return not _is_a_rule(store, note) and save(store, note) is not None
    if has_grown := note.may_hold and not old.may_hold and old.holds() and old.is_untouched:
        store.update(old, tier=note.tier, metadata=old.metadata | {"basis": "user"})
    return has_grown

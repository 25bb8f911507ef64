"""Keeps an error with what fixed it, to be told when that error or command comes again."""

import re
from collections.abc import Iterator
from typing import Any, cast

from memhooks.base.events import Event
from memhooks.base.model import LEARNED, Note, derived_id, timestamp
from memhooks.base.text import cut, first_few, without_middle
from memhooks.learn.attempts import action_of, attempts_of
from memhooks.learn.explanations import agreed, explanation, matter, remarks
from memhooks.learn.failures import Failure, failures, is_of_that_day
from memhooks.learn.fixes import Fix, fix_of
from memhooks.learn.next_tries import NextTry, next_tries
from memhooks.learn.saving import learned_note, learned_on, save
from memhooks.shell.error_reading import BARE_EQUALS, error_text, signature
from memhooks.shell.match import is_named
from memhooks.store.proposals import Proposal
from memhooks.store.store import Store

TOPIC = "lessons"
MAX_ERROR = 160
MAX_REMEMBERED = 300  # errors that wait to be seen again
MIN_SESSIONS = 2
MIN_NEWS = 3  # words that the error itself lacks


def learn(store: Store, events: list[Event]) -> list[str]:
    lessons: list[Note] = []
    doubtful: list[tuple[Failure, Fix | None]] = []
    explained = set[float]()  # the times of the failures that have a fix
    for failure in failures(events):
        if fix := fix_of(failure, events):
            explained.add(failure.attempt.event.at)
        if fix and fix.sure:
            lessons.append(_lesson(fix))
        elif fix or _was_edited_away(failure):
            doubtful.append((failure, fix))
    tries = [found for found in next_tries(events) if found.event.at not in explained]
    lessons += (_reworded(found) for found in tries if not found.doubt)
    unsure = [found for found in tries if found.doubt]
    if doubtful or unsure:
        with store.local.table("errors") as errors:
            lessons += filter(None, (_once_it_recurs(errors, *each) for each in doubtful))
            lessons += (_reworded(found) for found in unsure if _works_again(errors, found))
            for old in list(errors)[:-MAX_REMEMBERED]:
                del errors[old]
    known = learned_on(store, TOPIC)
    ids = {note.id for note in known}
    new = (
        save(store, note) for note in lessons if note.id not in ids and (note.is_lesson or note.on)
    )
    notices = [f"learned a lesson: {note.text}" for note in new if note]
    return [*notices, *_retire_disproved(store, known, events)]


def accept(store: Store, proposal: Proposal, text: str) -> str:
    """Stores of format 1 may hold a doubtful fix that waits for review."""
    data = proposal.data
    note = Note(text, TOPIC, "gotcha", "recall", data["source"], LEARNED, proposal.at, data["id"])
    note.metadata = {"error": data["error"]}
    note = store.add(note)
    return f"Remembered {note.id}: {note.text}"


def _lesson(fix: Fix) -> Note:
    failure, text = fix.failure, _advice(fix)
    about = f"{failure.error} {fix.value}"
    if fix.worked is failure.retry and (said := explanation(failure.said, about)):
        text += f" The agent said: “{said}”"
    # One lesson for an error, however its fix was spelt that day.
    key = fix.on or f"{error_text(failure.error)} {fix.value if fix.kind == 'address' else ''}"
    note = _note(key, text, error_text(failure.error), failure.attempt.event)
    note.on = [fix.on] if fix.on else []
    note.metadata["basis"] = "fix"
    return note


def _advice(fix: Fix) -> str:
    failed, worked = fix.failure.attempt, fix.worked.shown
    error, action = without_middle(fix.failure.error, MAX_ERROR), action_of(failed.command)
    match fix.kind:
        case "without":
            program = action.removesuffix(f" {fix.value}")
            return f'`{program}` has no {fix.value} ("{error}"). This worked: `{worked}`.'
        case "address":
            return f'`{action} {fix.value}` fails with "{error}". This worked: `{worked}`.'
        case "quoted":
            return f'When the shell says "{error_text(error)} …", quote the argument: `{worked}`.'
        case "instead":
            return f'When `{failed.shown}` fails with "{error}": run `{fix.value}` instead.'
        case "with":
            remedy = f"run it with `{fix.value}`, as in `{worked}`"
            return f'When `{failed.label}` fails with "{error}": {remedy}.'
        case "after":
            place = "" if fix.folder == "." else f", in {fix.folder}"
            return f'When `{failed.label}` fails with "{error}": run `{fix.value}` first{place}.'


def _note(key: str, text: str, trigger: str, event: Event) -> Note:
    note = learned_note(f"lesson {key}", text, TOPIC, "gotcha", event)
    note.on_error = [trigger] if trigger else []
    return note


def _reworded(found: NextTry) -> Note:
    failed, error = cut(found.failed, MAX_ERROR), without_middle(found.error, MAX_ERROR)
    if re.match(BARE_EQUALS, found.error):  # none of its text comes again, only its form
        text = f'zsh says "{error}" at an unquoted `>=` or `==`. This worked: `{found.worked}`.'
        note = _note(mark := signature(found.error), text, "", found.event)
        note.metadata["error"] = mark
        return note
    text = f'`{failed}` failed with "{error}". This worked: `{found.worked}`.'
    note = _note(f"{found.trigger} ", text, found.trigger, found.event)
    note.metadata["basis"] = "fix"
    return note


def _works_again(errors: dict[str, Any], found: NextTry) -> bool:
    seen = _sightings(errors, f"{found.trigger} then {found.doubt}")
    seen[found.event.session] = {}
    return len(seen) >= MIN_SESSIONS


def _sightings(errors: dict[str, Any], name: str) -> dict[str, Any]:
    key = derived_id(name)
    errors[key] = errors.pop(key, {})  # the latest go last
    return cast(dict[str, Any], errors[key])


def _was_edited_away(failure: Failure) -> bool:
    if failure.retry is None or failure.retry.outcome != "passed" or not _edited(failure):
        return False
    return not is_of_that_day(failure.error, failure.attempt.event)


def _edited(failure: Failure) -> list[str]:
    edits = (event for event in failure.between if event.kind == "edit")
    return list(dict.fromkeys(path for event in edits for path in event.files))


def _once_it_recurs(errors: dict[str, Any], failure: Failure, fix: Fix | None) -> Note | None:
    """A doubtful fix counts once it has worked twice, and an edit once the error is back."""
    if not (text := error_text(failure.error)):
        return None
    change = fix.change or fix.value if fix else ""
    event, seen = failure.attempt.event, _sightings(errors, f"{text} {change}")
    if fix:
        seen[f"{event.session} {event.at}"] = {}
        return _lesson(fix) if len(seen) >= MIN_SESSIONS else None
    said, edited = explanation(failure.said, failure.error), _edited(failure)[:10]
    seen.setdefault(
        event.session, {"said": said, "all": remarks(failure.said)[:3], "files": edited}
    )
    if len(seen) < MIN_SESSIONS:
        return None
    sightings, known = list(seen.values()), matter(failure.error)
    telling = (s["said"] for s in sightings if len(matter(s["said"]) - known) >= MIN_NEWS)
    said = agreed((s["all"] for s in sightings), failure.error) or next(telling, "")
    always = [path for path in edited if all(path in s["files"] for s in sightings)]
    remedies = [f"Each time the fix was in {first_few(always, 3)}."] * bool(always)
    remedies += [f"The agent said: “{said}”"] * bool(said)
    opening = f'`{failure.attempt.label}` has failed before with "{cut(failure.error, MAX_ERROR)}".'
    advice = " ".join([opening, *remedies])
    return _note(f"{text} ", advice, text, event) if remedies else None


def _retire_disproved(store: Store, lessons: list[Note], events: list[Event]) -> Iterator[str]:
    """A lesson that holds up a command ends when that very command passes."""
    for note in lessons:
        if not (note.on and note.holds() and note.is_untouched):
            continue
        mark = max(re.findall(r"[\w-]+", note.on[0]), key=len)
        later = (e for e in events if mark in e.command and e.at > timestamp(note.at) + 1)
        passed = (a for e in later for a in attempts_of(e, looking=True) if a.outcome == "passed")
        if any(a.command.proven and is_named(note.on[0], a.command) for a in passed):
            store.expire(note)
            yield f"`{note.on[0]}` works now, so its lesson has ended"

"""The project's working commands for testing, linting and building, kept in the profile."""

from collections import Counter

from memhooks.base.events import Event
from memhooks.base.model import LEARNED, Note, ended_by, iso
from memhooks.learn.attempts import Attempt, attempts_of, is_reusable
from memhooks.shell.kinds import CHECKS, edits
from memhooks.shell.match import is_narrowed
from memhooks.shell.parse import Command
from memhooks.store.index import note_queries
from memhooks.store.store import Store

MAX_SESSIONS = 20
MARGIN = 1.5  # how much more often another command must pass to take the place of the known one

_SENTENCES = {"test": "Run the tests with", "lint": "Lint with", "build": "Build with"}
_DISPLAY_OPTIONS = ("-v", "-vv", "-q", "-x", "--verbose", "--quiet", "--tb=short", "--no-header")


def learn(store: Store, events: list[Event]) -> list[str]:
    passes = Counter[str]()
    for event in events:
        line = list(attempts_of(event))
        passes.update(f"{a.purpose} {form}" for a in line if (form := _working_form(a, line)))
    if not passes:
        return []
    with store.local.table("commands") as sessions:
        sessions[events[0].session] = {"at": events[-1].at, "passes": passes}
        for old in sorted(sessions, key=lambda name: sessions[name]["at"])[:-MAX_SESSIONS]:
            del sessions[old]
        totals = sum((Counter(session["passes"]) for session in sessions.values()), Counter[str]())
    notices = []
    for purpose in CHECKS:
        prefix = f"{purpose} "
        counts = {k.removeprefix(prefix): n for k, n in totals.items() if k.startswith(prefix)}
        if counts and (note := _keep(store, purpose, counts, events[-1])):
            notices.append(f"added to the profile: {note.text}")
    return notices


def working(store: Store, purpose: str) -> str:
    """The command that this project's profile gives for "test", "lint" or "build", or ""."""
    current = [note for note in _notes(store, purpose) if note.holds()]
    return current[-1].text.partition("`")[2].partition("`")[0] if current else ""


def _working_form(attempt: Attempt, line: list[Attempt]) -> str:
    """The command as someone at the worktree's top would type it, if it ran whole and passed."""
    command = attempt.command
    if attempt.purpose not in CHECKS or attempt.outcome != "passed" or not attempt.is_inside:
        return ""
    if is_narrowed(command) or edits(Command(command.words, "")) or "timeout" in command.runners:
        return ""
    earlier = [a for a in line if a.position < attempt.position]
    steps = [f"cd {attempt.folder}"] * (attempt.folder != ".")
    steps += [a.typed for a in earlier if a.command.words[0] in ("source", ".")]
    steps.append(" ".join(w for w in attempt.typed.split(" ") if w not in _DISPLAY_OPTIONS))
    form = " && ".join(steps)
    return form if is_reusable(form) and "$" not in form else ""


def _keep(store: Store, purpose: str, counts: dict[str, int], last: Event) -> Note | None:
    best = max(counts, key=lambda command: (counts[command], -len(command)))
    note = Note(f"{_SENTENCES[purpose]} `{best}`.", "commands", tier="core", author=LEARNED)
    note.source, note.at = last.source, iso(last.at or None)
    note.metadata = {"working": purpose, "command": best}
    past = _notes(store, purpose)
    if any(old.expired for old in past):  # the user ended it
        return None
    current = next((old for old in reversed(past) if old.holds()), None)
    if current:
        known = current.metadata.get("command", "")
        untouched = current.text == note.text.replace(best, known) and current.tier == "core"
        if not untouched or counts[best] <= counts.get(known, 0) * MARGIN:
            return None
    added = store.add_new([note])
    if added and current:
        store.update(current, **ended_by(added[0]))
    return added[0] if added else None


def _notes(store: Store, purpose: str) -> list[Note]:
    notes = [n for n in note_queries.on_topic(store.index(), "commands") if n.scope == "project"]
    return [note for note in notes if note.metadata.get("working") == purpose]

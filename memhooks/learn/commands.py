"""The project's commands for testing, linting and building, kept in the profile."""

import re
from collections import Counter
from typing import Any

from memhooks.base.events import Event
from memhooks.base.model import Note
from memhooks.learn.attempts import Attempt, attempts_of, is_reusable
from memhooks.learn.failures import COULD_NOT_START, error_of
from memhooks.learn.saving import learned_note, learned_on, save
from memhooks.learn.task_runners import RUNNERS, declared
from memhooks.shell.kinds import CHECKS, edits, is_formatter
from memhooks.shell.match import is_narrowed
from memhooks.shell.parse import Command
from memhooks.store.store import Store

TOPIC = "commands"
MAX_SESSIONS = 20
LATELY = 5  # sessions that ran such a check
ESTABLISHED = 3  # sessions, for a command that is more than a tool's or a task's name

_SENTENCES = {
    "test": "Run the tests with",
    "lint": "Lint with",
    "typecheck": "Check types with",
    "build": "Build with",
}
_DISPLAY_OPTIONS = ("-v", "-vv", "-q", "-x", "--verbose", "--quiet", "--tb=short", "--no-header")
_CHECKS_TYPES = r"\b(?:mypy|\w*pyright|tsc|ty check|type-?check|check[:-]types)\b"
_SPECIAL_EVERY_TIME = r"(?i)-u$|[\w:-]*?(?:update|snapshot|golden|bless|regen|skip)"
# A setting, an option, a variant of a task, or a way to run it that suited one occasion.
_SPECIAL = (
    r"(?:^| )(?:\w+=|-(?!m |-noEmit|-run$)|(?:test|lint|build)[-_]\w|(?:sudo|time|nice) )|\w:\w"
)


def learn(store: Store, events: list[Event]) -> list[str]:
    passes, failed = Counter[str](), dict[str, str]()
    for line in map(attempts_of, events):
        for attempt in line:
            if not (form := _plain_form(attempt, line)):
                continue
            purpose = "typecheck" if re.search(_CHECKS_TYPES, form) else attempt.purpose
            if attempt.outcome == "passed":
                passes[f"{purpose} {form}"] += 1
            elif attempt.outcome == "failed" and _is_the_task(form, purpose):
                is_broken = re.search(COULD_NOT_START, error_of(attempt.event))
                failed[purpose] = "" if is_broken else form
    if not passes:
        return []
    with store.local.table("commands") as table:
        table[events[0].session] = {"at": events[-1].at, "passes": passes, "failed": failed}
        for old in sorted(table, key=lambda name: table[name]["at"])[:-MAX_SESSIONS]:
            del table[old]
    sessions = sorted(table.values(), key=lambda session: session["at"])
    purposes = dict.fromkeys(key.partition(" ")[0] for key in passes)
    notes = (_keep(store, purpose, sessions, events[-1]) for purpose in purposes)
    return [f"added to the profile: {note.text}" for note in notes if note]


def working(store: Store, purpose: str) -> str:
    """The command that this project's profile gives for "test", "lint" or "build", or ""."""
    current = [note for note in _notes(store, purpose) if note.holds()]
    return current[-1].text.partition("`")[2].partition("`")[0] if current else ""


def _plain_form(attempt: Attempt, line: list[Attempt]) -> str:
    """The command as someone at the worktree's top would type it, if it is a whole check."""
    command = attempt.command
    if attempt.purpose not in CHECKS or not attempt.is_inside or "timeout" in command.runners:
        return ""
    if is_narrowed(command) or edits(Command(command.words, "")) or is_formatter(command):
        return ""
    if any(re.match(_SPECIAL_EVERY_TIME, word) for word in command.env + command.words):
        return ""
    earlier = [a for a in line if a.position < attempt.position]
    steps = [f"cd {attempt.folder}"] * (attempt.folder != ".")
    steps += [a.typed for a in earlier if a.command.words[0] in ("source", ".")]
    steps.append(" ".join(w for w in attempt.typed.split(" ") if w not in _DISPLAY_OPTIONS))
    form = " && ".join(steps)
    return form if is_reusable(form) and "$" not in form else ""


def _is_the_task(form: str, purpose: str) -> bool:
    return bool(
        re.fullmatch(rf"(?:\w+ (?:run|exec) )?(?:{'|'.join(RUNNERS)})(?: run)? {purpose}", form)
    )


def _keep(store: Store, purpose: str, sessions: list[dict[str, Any]], last: Event) -> Note | None:
    past = _notes(store, purpose)
    current = [note for note in past if note.holds()][-1:]
    known = "".join(note.metadata.get("command", "") for note in current)
    if any(note.expired for note in past) or any(
        (note.text, note.tier) != (_sentence(purpose, known), "core") for note in current
    ):
        return None  # the user has the last word
    if not (best := _choose(store, purpose, sessions, known)) or best == known:
        return None
    key = f"command {purpose} {best} {len(past)}"
    note = learned_note(key, _sentence(purpose, best), TOPIC, "fact", last)
    note.tier = "core"
    note.metadata |= {"working": purpose, "command": best}
    return save(store, note, replaces=current)


def _choose(store: Store, purpose: str, sessions: list[dict[str, Any]], known: str) -> str:
    """The project's own task if it has one. What is known stays until it has fallen out of use."""
    prefix = f"{purpose} "
    runs = [[k.removeprefix(prefix) for k in s["passes"] if k.startswith(prefix)] for s in sessions]
    runs = [forms for forms in runs if forms]
    used, lately = (Counter(f for forms in part for f in forms) for part in (runs, runs[-LATELY:]))
    tasks = [form for form in used if _is_the_task(form, purpose)]
    if not tasks:
        # The task that last failed is still the project's, unless it could not even start.
        tried = [s["failed"][purpose] for s in sessions if purpose in s.get("failed", ())]
        if _is_the_task(known, purpose) and tried[-1:] != [""]:
            return known
        if task := tried[-1] if tried else declared(store.project.root, purpose):
            return task
    usual = [form for form in used if used[form] >= ESTABLISHED or not re.search(_SPECIAL, form)]
    best = max(tasks or usual, key=lambda form: (lately[form], used[form], -len(form)), default="")
    is_better = bool(tasks) and not _is_the_task(known, purpose)
    has_taken_over = not lately[known] and lately[best] >= ESTABLISHED
    return best if not known or is_better or has_taken_over else known


def _sentence(purpose: str, command: str) -> str:
    return f"{_SENTENCES[purpose]} `{command}`."


def _notes(store: Store, purpose: str) -> list[Note]:
    return [note for note in learned_on(store, TOPIC) if note.metadata.get("working") == purpose]

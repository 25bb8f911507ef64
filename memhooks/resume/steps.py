"""How a task's list of remaining steps changes as work goes on."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from memhooks.base.model import text_hash
from memhooks.language.terms import content_words

if TYPE_CHECKING:
    from memhooks.resume.cards import Entry

MAX_OFFERED = 60
COVERED = 0.6
_NOT_DONE = (
    r"(?i)\b(?:(?:i|we) (?:(?:could|did|have|was|were)(?:n['’]t| not)|can(?:not|['’]t)|skipped)"
    r"|unable to)\b.*?(?:[.;] |\n|$)"
)


def step_key(step: str) -> str:
    """The same for two wordings that differ only in order, endings and small words."""
    numbers = (word for word in step.split() if word.strip("#.,:").isdigit())
    return text_hash(" ".join(sorted({*content_words(step), *numbers})) or step)[:6]


def update_remaining(
    entry: "Entry", stated: list[str] | None, finished: Iterable[str], *, is_all: bool = True
) -> None:
    """Take in what the agent says is left, or None if it does not say, and what it has done.

    From a list that the user corrected, a step leaves only when it is done. One that the agent
    had offered before does not join it again, since the user has taken it out.
    """
    named = {step_key(step): step for step in stated or ()}
    if stated is not None and is_all and "remaining" not in entry.corrected:
        entry.remaining = list(named.values())
    else:
        words = (
            content_words(re.sub(_NOT_DONE, "", "\n".join(finished))) if entry.remaining else set()
        )
        kept = [s for s in entry.remaining if step_key(s) in named or not is_covered(s, words)]
        known = {*entry.offered, *map(step_key, entry.remaining)}
        entry.remaining = kept + [step for key, step in named.items() if key not in known]
    note_offered(entry, named.values())


def note_offered(entry: "Entry", steps: Iterable[str]) -> None:
    entry.offered = list(dict.fromkeys([*entry.offered, *map(step_key, steps)]))[-MAX_OFFERED:]


def is_covered(step: str, finished: set[str]) -> bool:
    """A step's first word may be missing: it is the verb, which a report often changes."""
    wordings = (content_words(step), content_words(step.partition(" ")[2]))
    return any(words and len(words & finished) >= COVERED * len(words) for words in wordings)

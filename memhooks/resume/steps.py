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
    r"(?i)\b(?:(?:i|we) (?:(?:could|did|have|was|were)(?:n['’]t| not)|skipped)|\w+['’]ll|i['’]d"
    r"|can(?:not|['’]t)?(?! now)|will(?! now)|could|would|unable to|let me know|if you|yet|later"
    r"|untouched|unrelated|blocked on|todo|started on|not (?:done|started)|still needs?)\b"
    r"|^.*\?\W*$"
)
_ON_TESTS = (
    r"(?i)\btests?\b(?! (?:that|which|for|to)\b).*\b(?:fail\w*|not run)\b"
    r"|(?:failing|(?:not|n't) (?:re-?)?run)\b.*\btests?\b"
)
_ANY_TESTS = "test suite run rerun fail failing still currently yet requested didn't haven't"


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
        words = _words_done(finished) if entry.remaining else set()
        kept = [s for s in entry.remaining if step_key(s) in named or not is_covered(s, words)]
        known = {*entry.offered, *map(step_key, entry.remaining)}
        new = [step for key, step in named.items() if key not in known]
        if not is_all:  # a remark on a step is not another one
            new = [text for text in new if not any(_is_about(text, step) for step in kept)]
        entry.remaining = kept + new
    note_offered(entry, named.values())


def _is_about(remark: str, step: str) -> bool:
    return content_words(step) <= content_words(remark)


def _words_done(said: Iterable[str]) -> set[str]:
    """Without those of what is only offered, asked about or put off."""
    from memhooks.resume.reports import tells_of_work

    stated = []
    for clause in re.split(r"(?<=[.;!?])\s+|\n|,? but |, (?:and|so) ", "\n".join(said)):
        if not (hedge := re.search(_NOT_DONE, clause)):
            stated.append(clause)
        elif tells_of_work(clause.lstrip("-* ")):
            stated.append(clause[: hedge.start()])
    return content_words("\n".join(stated))


def drop_settled(entry: "Entry", passed: str) -> None:
    """That tests fail, or were not run, is over once that command has passed."""
    if "remaining" in entry.corrected or not entry.remaining:
        return
    last_run = (entry.last_test.get("command"), entry.last_test.get("outcome"))

    def is_settled(step: str) -> bool:
        if not re.search(_ON_TESTS, step):
            return False
        if last_run == (passed, "failed") and "fail" in step:
            return True
        from memhooks.shell.match import is_narrowed, parts

        is_named = content_words(step) <= content_words(f"{_ANY_TESTS} {passed}")
        return is_named and not any(map(is_narrowed, parts(passed)))

    entry.remaining = [step for step in entry.remaining if not is_settled(step)]


def note_offered(entry: "Entry", steps: Iterable[str]) -> None:
    entry.offered = list(dict.fromkeys([*entry.offered, *map(step_key, steps)]))[-MAX_OFFERED:]


def is_covered(step: str, finished: set[str]) -> bool:
    """A step's first word may be missing: it is the verb, which a report often changes."""
    wordings = (content_words(step), content_words(step.partition(" ")[2]))
    return any(words and len(words & finished) >= COVERED * len(words) for words in wordings)

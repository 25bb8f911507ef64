"""Failures that a slightly reworded command line got past, where `fixes` can name no cause.

That is a lesson at once if only quotes changed, or a program or option that the error names.
Another small change has to work in a second session too, and a larger one proves nothing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product, takewhile

from memhooks.base.events import Event
from memhooks.learn.attempts import changes_source, is_drastic, is_reusable, overrides_safeguard
from memhooks.learn.failures import error_of, events_after, is_of_that_day
from memhooks.shell.error_reading import BARE_EQUALS, MISUSED, error_text
from memhooks.shell.kinds import CHECKS, purpose_of
from memhooks.shell.match import is_narrowed
from memhooks.shell.parse import Command, parse

MAX_TRIES = 3
MAX_COMPARED = 12  # commands of a line
MAX_WORDS = 100  # of a command
MAX_CHANGED = 4  # words
MIN_OPENING = 8  # characters of an error

_NAME = r"[a-zA-Z][\w:-]*"  # and not a path or a number, which would be another next time


@dataclass(frozen=True, slots=True)
class NextTry:
    event: Event
    error: str  # the line that states it
    trigger: str  # the part of that line that will come again
    failed: str = ""
    worked: str = ""
    doubt: str = ""  # if it is not sure: the change, as it would be another day


def next_tries(events: list[Event]) -> Iterator[NextTry]:
    for at, event in enumerate(events):
        # A line that the shell cannot read has no outcome, only an exit code.
        if event.kind != "command" or not (event.outcome == "failed" or event.exit_code):
            continue
        error = error_of(event)
        trigger = error if re.match(BARE_EQUALS, error) else error_text(error)
        if trigger and not is_of_that_day(error, event):
            failure, passing = NextTry(event, error, trigger), _got_past(events, at, trigger)
            if found := next((each for e in passing for each in _rewordings(failure, e)), None):
                worked = found.worked.replace(f" {event.worktree or event.cwd}/", " ./")
                if is_reusable(worked):
                    yield replace(found, worked=worked)


def _got_past(events: list[Event], at: int, error: str) -> Iterator[Event]:
    """The next few commands that did not meet the error, until something else could be why."""
    unaided = takewhile(lambda e: e.kind not in ("edit", "prompt"), events_after(events, at))
    for later in islice((e for e in unaided if e.kind == "command"), MAX_TRIES):
        has_failed = later.outcome == "failed" or later.exit_code or later.unfinished
        if not has_failed and error not in later.output:
            yield later
        if any(map(changes_source, parse(later.command))):
            return


def _rewordings(failure: NextTry, later: Event) -> Iterator[NextTry]:
    lines = failure.event.command, later.command
    before, after = ({c.text: c for c in parse(line)[:MAX_COMPARED]} for line in lines)
    gone = (command for text, command in before.items() if text not in after)
    new = [command for text, command in after.items() if text not in before]
    if any(command.words[0] == "cd" for command in new):  # it had only strayed
        return
    for old, reworded in product(gone, new):
        found = replace(failure, failed=old.text, worked=reworded.text)
        if _words(old.text) == _words(reworded.text):
            yield _requoted(found)
        elif (doubt := _doubt(old, reworded, failure.error)) is not None:
            yield replace(found, doubt=doubt)
    if lines[0] != lines[1] and _words(lines[0]) == _words(lines[1]):
        yield _requoted(replace(failure, failed=lines[0], worked=lines[1]))


def _requoted(found: NextTry) -> NextTry:
    """An error that quotes a path of the command goes on differently for another path."""
    paths = (word for word in _words(found.failed) if re.search(r"\w[./]\w", word))
    opening = min((found.trigger.partition(path)[0] for path in paths), key=len, default="")
    return replace(found, trigger=opening) if len(opening) >= MIN_OPENING else found


def _doubt(old: Command, new: Command, error: str) -> str | None:
    """Empty if the error bears the change out, and None if it is no remedy at all."""
    was, now = _words(old.text), _words(new.text)
    dropped, added = [w for w in was if w not in now], [w for w in now if w not in was]
    if not 0 < len(dropped + added) <= MAX_CHANGED or len(dropped) == len(was):
        return None
    if any(map(overrides_safeguard, added)) or is_drastic(new) or "sudo" in new.runners:
        return None
    is_check = purpose_of(old) in CHECKS
    only_looks = purpose_of(new) == "look" != purpose_of(old)
    if only_looks or (is_check and is_narrowed(new, old.words)):
        return None
    if _lacks_program(error, was[0]):
        return "" if was[0] != now[0] and was[-1] == now[-1] else None
    if was[0] == now[0] and (blamed := next((w for w in dropped if _names(error, w)), "")):
        if blamed[0] == "-" and re.search(MISUSED, error):
            return ""
        if added and re.fullmatch(_NAME, blamed):
            return f"{blamed} to {added[0]}"
    is_wrapped = not dropped and all(w.lstrip("+").isalpha() for w in added) and was[-1] == now[-1]
    is_plainer = not added and not is_check and all(word[0] == "-" for word in dropped)
    return " ".join(added or dropped) if (is_wrapped or is_plainer) and not old.piped else None


def _words(line: str) -> list[str]:
    return re.sub(r"""["'\\]""", "", line).split()[:MAX_WORDS] or [""]


def _lacks_program(error: str, program: str) -> bool:
    name = re.escape(program)
    return bool(re.search(rf"command not found: {name}$|\b{name}: (?:command )?not found", error))


def _names(error: str, word: str) -> bool:
    """An option may be named by one of its letters."""
    letters = re.findall(r"option -- '?(\w)\b", error) if re.match(r"-\w", word) else []
    return word in re.findall(r"[\w./@+-]*\w", error) or any(one in word for one in letters)

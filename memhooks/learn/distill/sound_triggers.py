"""Keeping, of the triggers that a model gives, those that can fire and will not always."""

import re
from contextlib import suppress
from dataclasses import replace

from memhooks.base.errors import MemhooksError
from memhooks.base.globs import is_glob, matches_glob
from memhooks.base.model import Note
from memhooks.base.text import shortened
from memhooks.language.terms import content_words
from memhooks.learn.distill.replies import ReplyEntry
from memhooks.recall import triggers
from memhooks.shell.kinds import is_preparation, purpose_of
from memhooks.shell.match import is_named, named
from memhooks.shell.parse import parse

MAX_EACH, MAX_CUES, MAX_CUE = 4, 3, 120
MIN_ERROR = 6  # characters

# A trigger that matches any of these would fire in nearly every session.
_EVERYDAY_CALLS = "git status; git diff; git log; ls; cd a; cat a; echo a; grep a; rg a; bash; sh"
_ANY_TOOL = r"Bash|Read|Edit|Write|.*(?:^|__)\W*"
_ANY_FILES = ("a.unlikely", "a/b.unlikely")
_ANY_ERROR = """error fail failed failure fatal warning exit code status command found file
    directory traceback recent call last exception cannot test expected unexpected invalid"""


def with_triggers(note: Note, entry: ReplyEntry, seen: str, errors: str) -> Note:
    """The note with the entry's cues and sound triggers.

    `seen` must speak of a command that is not well known, and `errors` must hold an error's text.
    """
    words = content_words(seen)
    on = [call for call in entry.on if _is_call(call, words)][:MAX_EACH]
    files = [glob for glob in entry.files if _is_narrow(glob)][:MAX_EACH]
    metadata = note.metadata
    if any(map(is_glob, files)):  # most reads of so many files lead to no change
        metadata = metadata | {"when": "change"}
    return replace(
        note,
        on=on,
        expect=entry.expect if on and _is_expectable(entry.expect, words) else "",
        files=files,
        on_error=[error for error in entry.on_error if _is_error(error, errors)][:MAX_EACH],
        cues=[shortened(cue, MAX_CUE) for cue in entry.cues[:MAX_CUES]],
        metadata=metadata,
    )


def _is_call(trigger: str, seen: set[str]) -> bool:
    if not _parses(Note("", on=[trigger])) or re.fullmatch(_ANY_TOOL, trigger):
        return False
    command = named(trigger)
    if command is None or not re.match(r"[\w.]", command.words[0]):
        return False
    is_everyday = any(is_named(trigger, call) for call in parse(_EVERYDAY_CALLS))
    is_well_known = purpose_of(command) != "other" or is_preparation(command)
    return not is_everyday and (is_well_known or not content_words(trigger).isdisjoint(seen))


def _is_expectable(text: str, seen: set[str]) -> bool:
    return len(text) <= triggers.MAX_LENGTH and content_words(text) <= seen


def _is_narrow(glob: str) -> bool:
    is_inside = re.match(r"(?![/~]|\.\.|\.?/?$)", glob) and len(glob) <= triggers.MAX_LENGTH
    return bool(is_inside) and not any(matches_glob(glob, path) for path in _ANY_FILES)


def _is_error(text: str, errors: str) -> bool:
    is_particular = len(text) >= MIN_ERROR and content_words(text) - content_words(_ANY_ERROR)
    is_printed = text.casefold() in errors.casefold()
    return bool(is_particular and is_printed) and _parses(Note("", on_error=[text]))


def _parses(note: Note) -> bool:
    with suppress(MemhooksError):
        return bool(triggers.checked(note))
    return False

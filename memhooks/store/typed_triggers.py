"""Triggers as a person types them after a memory: `(on: gh pr create; expect: --draft)`."""

import re

from memhooks.base.model import Note
from memhooks.language.prose import code_spans

MAX_CHARACTERS = 1000
_LABEL = r"(on[-_ ]error|on|expect|files?)\s*[:：]\s*"


def read_into(note: Note) -> None:
    """Add them to the note's fields. They stay in its text, so the page is as it was typed."""
    if not note.text.rstrip(". ").endswith(")"):
        return
    text = " ".join(note.text[-MAX_CHARACTERS:].split()).rstrip(". ")
    if not (found := re.search(rf"(?is)\(\s*({_LABEL}.*)\)\Z", text)):
        return
    _, *parts = re.split(rf"(?i)(?:\A|[;,]\s*){_LABEL}", found[1])
    for label, typed in zip(parts[::2], parts[1::2], strict=True):
        name, quoted = label.lower(), code_spans(typed)
        values = quoted or [typed.strip().strip("\"'“”")]
        if not all(re.search(r"\w", value) for value in values):
            continue
        if name == "expect":
            note.expect = note.expect or values[0]
        elif name.startswith("file"):
            note.files = [*note.files, *(quoted or re.split(r",\s+", values[0]))]
        elif name == "on":
            note.on = [*note.on, *values]
        else:
            note.on_error = [*note.on_error, *values]

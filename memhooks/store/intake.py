"""What every memory goes through before it is written: checks, tidying and redaction."""

import math
import re
from dataclasses import replace
from typing import Any

from memhooks.base.errors import MemhooksError
from memhooks.base.model import GENERAL, KINDS, TIERS, Note, composed, timestamp
from memhooks.base.private import without_private
from memhooks.base.secrets.redaction import redact

MAX_TEXT = 200_000
MAX_NESTING = 32
_TEXT_FIELDS = (
    "text",
    "topic",
    "kind",
    "tier",
    "source",
    "author",
    "at",
    "since",
    "until",
    "expect",
)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")


def clean_text(text: str) -> str:
    """Without secrets or private parts, with plain line ends and no control characters."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)
    return redact(without_private(_CONTROL.sub("", text))).strip()


def clean_data(value: Any, depth: int = 0) -> Any:
    """A JSON value with every string in it cleaned."""
    if depth > MAX_NESTING:
        raise MemhooksError(f"metadata is nested more than {MAX_NESTING} deep")
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, list | tuple):
        return [clean_data(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {clean_text(str(k)): _clean_entry(str(k), v, depth + 1) for k, v in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        raise MemhooksError(f"metadata must be JSON, not {value}")
    if value is None or isinstance(value, int | float):
        return value
    raise MemhooksError(f"metadata must be JSON, not {type(value).__name__}")


def _clean_entry(key: str, value: Any, depth: int) -> Any:
    # Some values are secret only by their key, as in {"password": ...}.
    if isinstance(value, str) and value:
        label = f"{key}="
        if (masked := clean_text(label + value)).startswith(label):
            return clean_text(masked.removeprefix(label))
    if isinstance(value, list | tuple) and depth <= MAX_NESTING:
        return [_clean_entry(key, item, depth + 1) for item in value]
    return clean_data(value, depth)


def admitted(note: Note) -> Note:
    """A copy of the note that is fit to be written."""
    for name in _TEXT_FIELDS:
        if not isinstance(getattr(note, name), str):
            raise MemhooksError(f"{name} must be text, not {getattr(note, name)!r:.60}")
    for name in ("files", "cues", "on", "on_error"):
        items = getattr(note, name)
        if not isinstance(items, list | tuple) or not all(isinstance(i, str) for i in items):
            raise MemhooksError(f"{name} must be a list of texts, not {items!r:.60}")
    if len(note.text) > MAX_TEXT:
        raise MemhooksError(
            f"a memory holds up to {MAX_TEXT:,} characters, not {len(note.text):,}: "
            "import longer text as a document"
        )
    note = replace(
        note,
        text=clean_text(note.text),
        topic=composed(" ".join(clean_text(note.topic).split())) or GENERAL,
        kind=one_of("kind", note.kind, tuple(KINDS)),
        tier=one_of("tier", note.tier, TIERS),
        source=clean_text(note.source),
        author=clean_text(note.author),
        replaced_by=note.replaced_by and clean_text(note.replaced_by),
        files=clean_data(note.files),
        on=clean_data(note.on),
        expect=clean_text(note.expect),
        on_error=clean_data(note.on_error),
        cues=clean_data(note.cues),
        metadata=clean_data(dict(note.metadata)),
        score=None,
    )
    if not note.text:
        raise MemhooksError("a memory needs some text")
    for moment in (note.at, note.since, note.until):
        if moment:
            timestamp(moment, end_of_day=True)
    return note


def one_of(name: str, value: str, choices: tuple[str, ...]) -> str:
    if (plain := value.strip().lower()) not in choices:
        raise MemhooksError(f"{value!r} is not a {name}: choose from {', '.join(choices)}")
    return plain

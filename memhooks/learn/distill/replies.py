"""Reading the model's reply. An entry of the wrong form is passed over, and the others count."""

import json
import re
from dataclasses import dataclass, field, fields
from typing import Any

from memhooks.base.llm import LlmError

MAX_ENTRIES, MAX_ITEMS = 40, 8
MAX_TRIES = 20  # opening braces that the object may start at


@dataclass(frozen=True, slots=True)
class ReplyEntry:
    """A member of any of the reply's lists. Nothing in it has been checked."""

    kind: str = ""
    text: str = ""
    quote: str = ""
    core: bool = False
    replaces: str = ""
    note: str = ""
    on: list[str] = field(default_factory=list)
    expect: str = ""
    files: list[str] = field(default_factory=list)
    on_error: list[str] = field(default_factory=list)
    cues: list[str] = field(default_factory=list)
    session: str = ""
    done: list[str] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ModelReply:
    notes: list[ReplyEntry]
    withdrawn: list[ReplyEntry]
    cues: list[ReplyEntry]
    cards: list[ReplyEntry]


def read_reply(text: str) -> ModelReply:
    """Raises if it is no answer to the request, so that the sessions go on waiting."""
    lists = _lists_in(text)
    entries = {
        name: [_entry(each) for each in lists.get(name, ())[:MAX_ENTRIES] if isinstance(each, dict)]
        for name in (each.name for each in fields(ModelReply))
    }
    if lists.get("notes") and not any(note.text and note.quote for note in entries["notes"]):
        raise LlmError("none of the model's notes had a text and a quote")
    return ModelReply(**entries)


def _lists_in(text: str) -> dict[str, list[Any]]:
    """The object may stand in a code fence, or among other words."""
    names = [each.name for each in fields(ModelReply)]
    for brace in list(re.finditer(r'\{\s*"', text))[:MAX_TRIES]:
        try:
            found, _ = json.JSONDecoder(strict=False).raw_decode(text, brace.start())
        except (ValueError, RecursionError):
            continue
        is_entry = "text" in found or "note" in found  # of a reply that was cut off
        lists = {name: found[name] for name in names if isinstance(found.get(name), list)}
        if lists and not is_entry and ("notes" in lists or found.get("notes") is None):
            return lists
    raise LlmError("the model did not answer with the JSON object that was asked for")


def _entry(given: dict[str, Any]) -> ReplyEntry:
    values: dict[str, Any] = {}
    for name, blank in (
        (each.name, getattr(ReplyEntry(), each.name)) for each in fields(ReplyEntry)
    ):
        value = given.get(name)
        items = value if isinstance(value, list) else [value]
        texts = [" ".join(item.split()) for item in items if isinstance(item, str) and item.strip()]
        if isinstance(blank, bool):
            values[name] = value is True
        else:
            values[name] = texts[:MAX_ITEMS] if isinstance(blank, list) else "".join(texts[:1])
    return ReplyEntry(**values)

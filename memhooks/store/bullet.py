"""A memory as one line of Markdown: its text, then its bookkeeping in a comment."""

import json
import re
from typing import Any, NamedTuple

from memhooks.base.errors import MemhooksError
from memhooks.base.model import AGENT, KINDS, TIERS, USER, Note, derived_id, timestamp

OPEN, CLOSE = "<!-- mh:", "-->"
# What starts a list item, as Markdown, word processors and Japanese keyboards write it.
MARKER = r"(?:(?:[-*+–—]|\d{1,9}[.)])\s++|[•◦▪·●○■‣・]\s*+)"
CONFLICT_MARKER = r"(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)"

# Each kept field, with the value that goes without saying.
_BOOKKEEPING: dict[str, Any] = {
    "id": "",
    "kind": "fact",
    "source": "",
    "author": USER,
    "at": "",
    "since": "",
    "until": "",
    "replaced_by": "",
    "expired": False,
    "files": [],
    "on": [],
    "expect": "",
    "on_error": [],
    "cues": [],
    "metadata": {},
}


class Bullet(NamedTuple):
    """Where a memory stands on its page, not yet decoded."""

    start: int
    end: int
    marker: str
    body: str
    timeline: bool

    @property
    def text(self) -> str:
        return split(self.body)[0]


def escape(text: str) -> str:
    """Text as one line that cannot pass for bookkeeping. `unescape` gives it back exactly."""
    if "<" in text:
        text = re.sub(r"<(?=\\*(?:br>|!-- mh:))", r"<\\", text)
    return text.replace("\n", "<br>")


def unescape(line: str) -> str:
    if "<" not in line:
        return line
    return re.sub(r"<\\(?=\\*(?:br>|!-- mh:))", "<", line.replace("<br>", "\n"))


def comment(fields: dict[str, Any]) -> str:
    packed = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    return f"{OPEN}{comment_safe(packed)} {CLOSE}"


def comment_safe(packed: str) -> str:
    """The same JSON, in a spelling that cannot end the comment that holds it."""
    return packed.replace("<", "\\u003c").replace(">", "\\u003e")


def tidied(line: str) -> str:
    """With its bookkeeping opened as we write it, whatever spaces a formatter has put there."""
    if "mh:" not in line or OPEN in line:
        return line
    return re.sub(r'<!--\s*mh:\s*(?=\{\s*")', OPEN, line, count=1)


def split(body: str) -> tuple[str, str]:
    """A line's text and its raw bookkeeping."""
    before, _, rest = tidied(body).partition(OPEN)
    packed, _, after = rest.partition(CLOSE)
    return unescape(f"{before.strip()} {after.strip()}".strip()), packed.strip()


def unpack(packed: str) -> dict[str, Any]:
    """Bookkeeping that was damaged by hand counts as none: the text is still a memory."""
    try:
        fields = json.loads(packed) if packed else {}
        if "\\ud" in packed.lower():
            json.dumps(fields, ensure_ascii=False).encode()  # half a surrogate pair is no text
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def as_task(text: str) -> tuple[str, dict[str, Any]]:
    """A list item without its check box, and the fields that the box stands for."""
    box = text.startswith("[") and re.match(r"\[([ xX])\]\s+(?=\S)", text)
    return (text[box.end() :], {"kind": "todo", "expired": box[1] != " "}) if box else (text, {})


def encode(note: Note, page_tier: str = "recall") -> str:
    fields = {
        name: value
        for name, default in _BOOKKEEPING.items()
        if (value := getattr(note, name)) != default
    }
    # An agent's note states its tier, so that promoting the page by hand does not promote it.
    if note.tier != page_tier or note.author == AGENT:
        fields["tier"] = note.tier
    return f"{escape(note.text)} {comment(fields)}"


def decode(body: str, page_tier: str = "recall") -> Note:
    text, packed = split(body)
    fields = unpack(packed)
    if not fields:
        text, fields = as_task(text)
    note = Note(text, tier=fields["tier"] if fields.get("tier") in TIERS else page_tier)
    for name, value in fields.items():
        if isinstance(value, str) and _BOOKKEEPING.get(name) == []:  # one item, typed by hand
            value = [value]
        if name in _BOOKKEEPING and _is_sound(name, value):
            setattr(note, name, value)
    note.id = note.id or derived_id(note.text)
    return note


def _is_sound(name: str, value: object) -> bool:
    if type(value) is not type(_BOOKKEEPING[name]):
        return False
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    if name in ("at", "since", "until"):
        try:
            timestamp(str(value), end_of_day=True)
        except MemhooksError:
            return False
    return name != "kind" or value in KINDS

"""A ChatGPT data export: its zip file, or the conversations.json inside."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memhooks.base.errors import MemhooksError
from memhooks.base.model import AGENT, LEARNED, Note, iso, text_hash
from memhooks.base.text import shortened
from memhooks.learn.conclusions import conclusion
from memhooks.store.journal import clip
from memhooks.store.store import Store

MAX_BYTES = 2**30
_CONVERSATIONS = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json", re.IGNORECASE)

# What a cut or damaged zip file raises, and then JSON of another shape.
_DAMAGED = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)

ExportedMessage = dict[str, Any]


def is_export(path: Path) -> bool:
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return any(map(_CONVERSATIONS.fullmatch, archive.namelist()))
    if path.suffix.lower() == ".json" and path.is_file():
        with open(path, "rb") as file:
            start = file.read(4000)
        return b'"mapping"' in start and b'"create_time"' in start
    return False


def import_export(store: Store, path: Path) -> list[Note]:
    """A page for each conversation, and one for what ChatGPT saved about the user."""
    try:
        notes = [
            note
            for content in _contents(path)
            for conversation in json.loads(content)
            for note in _notes(conversation)
        ]
    except _DAMAGED as error:
        raise MemhooksError(f"{path} is not a whole ChatGPT export: {error}") from None
    return store.add_new(notes)


def _contents(path: Path) -> Iterator[bytes]:
    if not zipfile.is_zipfile(path):
        _check_size(path, path.stat().st_size)
        yield path.read_bytes()
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if _CONVERSATIONS.fullmatch(member.filename):
                _check_size(path, member.file_size)
                yield archive.read(member)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise MemhooksError(f"the conversations in {path} are over 1 GB: split them")


def _notes(conversation: dict[str, Any]) -> Iterator[Note]:
    began = conversation.get("create_time") or 0
    title = shortened(clip(conversation.get("title") or "untitled", 1000), 80)
    page = f"sessions/{iso(began)[:10]}-chatgpt-{text_hash(f'{began} {title}')[:8]}.md"
    source, asked = f"ChatGPT: {title}", ""
    for message in _shown_branch(conversation):
        role, recipient = message["author"]["role"], message.get("recipient") or "all"
        parts = (message.get("content") or {}).get("parts") or ()
        text = clip("\n".join(part for part in parts if isinstance(part, str)), 4000)
        at = iso(message.get("create_time") or began)
        if not text or (message.get("metadata") or {}).get("is_visually_hidden_from_conversation"):
            continue
        if role == "user":
            asked = shortened(text, 300)
        elif role == "assistant" and recipient == "bio":  # its memory tool
            yield Note(text, "ChatGPT memory", source=source, author=AGENT, at=at)
        elif role == "assistant" and recipient == "all" and asked:
            concluded = conclusion(text, [])
            story = f"Asked: {asked} Concluded: {concluded}" if concluded else f"Asked: {asked}"
            yield Note(
                story, kind="episode", source=source, author=LEARNED, at=at, cues=[title], page=page
            )
            asked = ""


def _shown_branch(conversation: dict[str, Any]) -> list[ExportedMessage]:
    """The messages that the user last saw. Edits and regenerated answers form other branches."""
    nodes, messages = dict(conversation["mapping"]), []
    id = conversation.get("current_node") or next(reversed(nodes), None)
    while node := nodes.pop(id, None):
        messages.append(node.get("message"))
        id = node.get("parent")
    return [message for message in reversed(messages) if message]

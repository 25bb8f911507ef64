"""Memories as JSON Lines: a row a memory, the same going out as coming in."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.model import TRIGGERS, Note, iso
from memhooks.store.index import note_queries
from memhooks.store.intake import admitted
from memhooks.store.page import file_name
from memhooks.store.store import Store

MAX_LINE_BYTES = 2 * 2**20
BASIC = ("text", "topic", "kind", "tier", "source", "author", "at")
# memhooks' further fields travel under one key, which leaves every other name free for metadata.
EXTRA_KEY = "memhooks"
_EXTRA = ("scope", "since", "until", "replaced_by", "expired", *TRIGGERS, "cues", "timeline")
_FOLDERS = ("sessions/daily", "sessions", "documents")
_BLANK = Note("")


def import_rows(store: Store, path: Path) -> list[Note]:
    """Add the rows that are new. One bad row refuses the file, so nothing is half imported."""
    return store.add_new(list(read_rows(path)))


def read_rows(path: Path) -> Iterator[Note]:
    with open(path, "rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            try:
                if len(line) == MAX_LINE_BYTES:
                    raise MemhooksError(f"a row may have up to {MAX_LINE_BYTES >> 20} MB")
                if text := line.decode("utf-8-sig").strip():
                    yield admitted(_note(json.loads(text)))
            except UnicodeDecodeError:
                raise MemhooksError(f"{path}, line {number}: not UTF-8; save it as UTF-8") from None
            except json.JSONDecodeError as error:
                raise MemhooksError(
                    f"{path}, line {number}: not JSON ({error.msg}); "
                    "each line must be one whole object"
                ) from None
            except (MemhooksError, RecursionError, ValueError) as error:
                raise MemhooksError(f"{path}, line {number}: {error}") from None


def exportable(store: Store) -> list[Note]:
    """The user's and the project's memories. An unreadable page is an error, not a silent gap."""
    index = store.index()
    if problems := index.problems():
        raise MemhooksError(f"the export would miss a page: {problems[0]}")
    return note_queries.outside_team(index)


def export_rows(store: Store, path: Path) -> int:
    """Write the user's and the project's memories, ended ones too, and return how many."""
    notes = exportable(store)
    pages = [list(group) for _, group in groupby(notes, lambda note: (note.scope, note.page))]
    pages.sort(key=lambda page: min(note.at for note in page))
    rows = (json.dumps(_row(note), ensure_ascii=False) for page in pages for note in page)
    files.write_atomically(path, "".join(f"{row}\n" for row in rows))
    return len(notes)


def _note(row: object) -> Note:
    if not isinstance(row, dict):
        raise MemhooksError('a row must be an object such as {"text": "..."}')
    fields: dict[str, Any] = {}
    metadata = {}
    for key, value in row.items():
        name = key.strip().lower()
        if name not in BASIC or (name != key and name in row):
            metadata[key] = value
        elif name == "at" and type(value) in (int, float):
            raise MemhooksError(f"at must be a date such as {iso()}, not the number {value}")
        elif value is not None and value != "":
            fields[name] = str(value) if type(value) in (int, float) else value
    if "text" not in fields:
        raise MemhooksError("the row has no text")
    note = Note(**{"source": "import", **fields}, metadata=metadata)
    if isinstance(metadata.get(EXTRA_KEY), dict):
        return _with_extras(note, metadata.pop(EXTRA_KEY))
    return note


def _with_extras(note: Note, extra: dict[str, Any]) -> Note:
    known = {k: extra[k] for k in _EXTRA if type(extra.get(k)) is type(getattr(_BLANK, k))}
    note = replace(note, **known)
    if note.scope not in ("user", "project"):
        raise MemhooksError(f"scope must be user or project, not {note.scope!r}")
    if extra.get("folder") in _FOLDERS:
        note.page = f"{extra['folder']}/{file_name(admitted(note).topic)}"
    if isinstance(extra.get("metadata"), dict):
        note.metadata |= extra["metadata"]
    if extra.get("source") == "":
        note.source = ""
    return note


def _row(note: Note) -> dict[str, Any]:
    extra = {k: value for k in _EXTRA if (value := getattr(note, k)) != getattr(_BLANK, k)}
    if folder := next((name for name in _FOLDERS if note.page.startswith(f"{name}/")), ""):
        extra["folder"] = folder
    if not note.source:
        extra["source"] = ""
    clashing = {k: v for k, v in note.metadata.items() if k in (*BASIC, EXTRA_KEY)}
    if clashing:
        extra["metadata"] = clashing
    row = {name: getattr(note, name) for name in BASIC}
    row |= {k: v for k, v in note.metadata.items() if k not in clashing}
    return row | {EXTRA_KEY: extra} if extra else row

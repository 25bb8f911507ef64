"""What the importers of other tools' stores share: reading their files and saving notes."""

import calendar
import re
import sqlite3
from collections.abc import Callable, Container, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note, iso, timestamp
from memhooks.language.prose import Line, read_lines
from memhooks.store.entities import Entity, Names, clean_name, describe, has_ended, relation_note
from memhooks.store.intake import admitted
from memhooks.store.page import Page
from memhooks.store.store import Store
from memhooks.store.texts import is_kept

MAX_BYTES = 16 * 2**20
_SPELLINGS = {"organization": "organisation", "company": "organisation", "unknown": ""}


class MarkdownChunk(NamedTuple):
    """A list item, a paragraph or a code block."""

    heading: str  # the nearest above it, the title aside
    text: str
    marker: str = ""  # a list item's, with its indent


class Document(NamedTuple):
    title: str
    front: dict[str, Any]
    blocks: list[MarkdownChunk]

    def field(self, *keys: str) -> str:
        """The first of those keys that the front matter gives a plain value."""
        values = (self.front.get(key) for key in keys)
        return next((v for v in values if isinstance(v, str) and v not in ("", "null", "~")), "")

    def under(self, heading: str) -> list[MarkdownChunk]:
        return [block for block in self.blocks if block.heading.casefold().rstrip(":") == heading]


class Share(NamedTuple):
    """A memory from a store that holds several projects."""

    places: tuple[
        str, ...
    ]  # its project's folders or names, the main one first; none if the user's
    file: str
    note: Note


class Batch:
    """The notes of one import. All are checked before any is written."""

    def __init__(self, store: Store) -> None:
        self.store, self.names = store, Names(store)
        self.notes: list[Note] = []
        self._entities: list[Entity] = []

    def entity(self, name: str, type: str = "", aliases: tuple[str, ...] = ()) -> str:
        """Returns the topic under which it is filed."""
        topic, kind = self.names.resolve(clean_name(name, "an entity")), type.strip().lower()
        self._entities.append(Entity(topic, _SPELLINGS.get(kind, kind), aliases))
        return self.names.learn(self._entities[-1]).name

    def add(self, note: Note) -> None:
        topic = self.names.resolve(note.topic) or note.topic
        note = admitted(replace(note, topic=topic, at=_utc(note.at)))
        note.page = note.page or self.names.page(note.topic, note.scope)
        note.timeline |= note.expired or has_ended(note)
        # Otherwise a fact that held in two periods would count as a duplicate of itself.
        note.metadata |= {"valid_from": note.since} if note.since else {}
        self.notes.append(note)

    def relate(self, subject: str, type: str, target: str, detail: str = "", **fields: Any) -> None:
        subject, target = self.names.resolve(subject), self.names.resolve(target)
        self.add(relation_note(subject, type, target, detail, **fields))

    def write(self) -> list[Note]:
        """Returns the new notes. One that has ended since an earlier import is ended here too."""
        scope = self.store.scope()
        with scope.lock():
            added = self.store.add_new(self.notes)
            ended = {(n.topic, n.text, n.source, n.since): n for n in self.notes if n.until}
            self.store.update_many(
                (old, {"until": new.until, "timeline": new.timeline})
                for old in (self.store.index().notes(scope="project") if ended else [])
                if not old.until
                and (new := ended.get((old.topic, old.text, old.source, old.since)))
            )
            for entity in self._entities:
                if entity.type or entity.aliases:
                    describe(scope, self.names.page(entity.name, scope.name), entity)
        return added


@contextmanager
def reading(place: Path | str) -> Iterator[None]:
    """Name the file in any error that reading it raises."""
    try:
        yield
    except KeyError as error:
        raise MemhooksError(f"{place}: an entry has no {error}") from None
    except (MemhooksError, TypeError, ValueError, RecursionError, sqlite3.Error) as error:
        message = str(error)
        raise MemhooksError(message if str(place) in message else f"{place}: {error}") from None


def text_of(path: Path) -> str:
    files.check_size(path, MAX_BYTES)
    return re.sub(r"\r\n?", "\n", files.read_text(path))


def markdown_files(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() == ".md"
        and is_kept(str(path.relative_to(folder)))
        and path.is_file()
    )


def document(path: Path, clean: Callable[[str], str] = str) -> Document:
    page = Page(clean(text_of(path)), path.name)
    lines = list(read_lines(page.text))
    bullets = {bullet.start: bullet for bullet in page.bullets}
    headings = {line: (level, words) for line, level, words in page.headings}
    title, heading, blocks, number = "", "", [], page.front.stop if page.front_matter else 0
    while number < len(page.lines):
        line, end = page.lines[number].strip(), number + 1
        if bullet := bullets.get(number):
            blocks.append(MarkdownChunk(heading, bullet.body, bullet.marker))
            end = bullet.end
        elif number in headings:
            level, words = headings[number]
            title, heading = (words, "") if level == 1 and not title else (title, words)
        elif re.search(r"[^\s*_-]", line):
            end = _end_of_block(lines, number, bullets.keys(), headings.keys())
            blocks.append(MarkdownChunk(heading, "".join(page.lines[number:end]).strip()))
        number = end
    return Document(title, page.front_matter, blocks)


def _end_of_block(lines: list[Line], start: int, *stops: Container[int]) -> int:
    is_code = lines[start].kind == "fence"
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if is_code and line.kind == "fence":
            return number + 1
        opens_another = line.kind in ("blank", "fence") or line.raw.lstrip().startswith("**")
        if any(number in stop for stop in stops) or (opens_another and not is_code):
            return number
    return len(lines)


def tables(database: Path, *names: str) -> list[list[dict[str, Any]]]:
    """The rows of each table, from the database or its dump. A missing table has no rows."""
    dump = database.with_name(f"{database.name}.sql")
    address = f"{database.resolve().as_uri()}?mode=ro" if database.is_file() else ":memory:"
    with reading(database), closing(sqlite3.connect(address, uri=True)) as db:
        if dump.is_file() and not database.is_file():
            db.set_authorizer(_stays_in_memory)
            db.executescript(files.read_text(dump))
        db.row_factory = sqlite3.Row
        present = {
            row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type='table'")
        }
        return [
            [dict(row) for row in db.execute(f"SELECT * FROM {name}")] if name in present else []
            for name in names
        ]


def _stays_in_memory(action: int, *_: object) -> int:
    if action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_RECURSIVE):
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_IGNORE if action == sqlite3.SQLITE_PRAGMA else sqlite3.SQLITE_OK


def iso_date(text: str) -> str:
    """Empty unless it is an ISO date: 01/02/2024 may be in either of two months."""
    try:
        timestamp(text)
    except MemhooksError:
        return ""
    return text if re.match(r"\d{4}-\d\d-\d\d", text) else ""


def whole_day(date: object, *, last: bool = False) -> str:
    """`2026` and `2026-03` as their first day or their last; anything else as it is."""
    text = str(date or "").strip()
    if not (part := re.fullmatch(r"(\d{4})(?:-(0[1-9]|1[0-2]))?", text)):
        return text
    year, month = int(part[1]), int(part[2] or (12 if last else 1))
    return f"{year}-{month:02}-{calendar.monthrange(year, month)[1] if last else 1:02}"


def kept(**metadata: Any) -> dict[str, Any]:
    return {key: value for key, value in metadata.items() if value}


def _utc(moment: str) -> str:
    return iso(timestamp(moment)) if len(moment) > len("2000-01-01") else whole_day(moment)

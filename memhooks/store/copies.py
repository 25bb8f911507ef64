"""Lines that share an id, because a person copied a bullet or a tool copied a whole page.

A copied bullet that was reworded is a memory of its own, with an id derived from its new text. A
line that only repeats another, or that has since been forgotten or superseded, is hidden. Nothing
is written to decide this: the second line may be half of a move that is still going on.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from memhooks.base.model import Note, derived_id, is_made_for, text_hash
from memhooks.store import bullet as codec
from memhooks.store.bullet import Bullet
from memhooks.store.page import Page
from memhooks.store.texts import folded, is_conflict_copy

HIDDEN = ""
# What iCloud, OneDrive and file managers add to a name, which people may also choose themselves.
_NUMBERED = re.compile(r"(.+?)(?: \d+| ?\(\d+\)|(?: -)? (?i:copy)(?: \d+)?|-[A-Z][A-Za-z0-9-]*)")
_STATED_ID = re.compile(rf'{re.escape(codec.OPEN)}\{{"id":"([\w-]+)"')

Place = tuple[str, str]  # a scope's name, and a page's path


@dataclass
class CopyVerdict:
    """On one page."""

    is_copy: bool
    ids: dict[str, str] = field(default_factory=dict)  # by a bullet's body, its new id or `HIDDEN`
    is_shared: bool = False  # one of its ids is also on a line that gets a new id or is hidden


class _Line(NamedTuple):
    page: Page
    bullet: Bullet
    note: Note

    @property
    def place(self) -> Place:
        return self.page.scope, self.page.name


def is_typed(note: Note) -> bool:
    """Its id comes from its text, so the same words typed twice share one."""
    return note.id == derived_id(note.text)


def tombstones_of(note: Note) -> list[str]:
    return [note.id, text_hash(note.text), line_mark(note)]


def restored_mark(id: str) -> str:
    """Tombstones are never removed, so this one is added when a forgotten memory is restored."""
    return derived_id(f"restored {id}")


def own_id(note: Note) -> str:
    """For a bullet that was copied and reworded, or whose words were typed on another page too."""
    place = f" {note.scope} {note.page}" if is_typed(note) else ""
    return derived_id(f"copy of {note.id} {note.text}{place}")


def compare(
    pages: Sequence[Page],
    topics: Collection[tuple[str, str]],
    tombstones: Collection[str],
    first_seen: Mapping[str, tuple[str, str, str]] | None = None,
) -> dict[Place, CopyVerdict]:
    """Decide on each of the pages.

    `topics` has the scope and folded topic of every page in the store. `first_seen` gives, for an
    id, the scope, page and text that had it first, if that is known.
    """
    by_id = defaultdict[str, list[tuple[Page, Bullet]]](list)
    for page in pages:
        for bullet in page.bullets:
            stated = _STATED_ID.search(bullet.body)
            by_id[stated[1] if stated else page.note(bullet).id].append((page, bullet))
    groups = [
        [_Line(page, bullet, page.note(bullet)) for page, bullet in found]
        for id, found in by_id.items()
        if len(found) > 1 or id in tombstones
    ]
    ranked = sorted(pages, key=_seniority)
    ranks = {(page.scope, page.name): rank for rank, page in enumerate(ranked)}
    verdicts = {
        place: CopyVerdict(is_copy) for place, is_copy in _copies(ranked, groups, topics, ranks)
    }

    def claim(line: _Line) -> tuple[bool, bool, bool, int]:
        is_first = (first_seen or {}).get(line.note.id) == (*line.place, line.note.text)
        is_made = is_made_for(line.note.id, line.note.text)
        return verdicts[line.place].is_copy, not is_made, not is_first, ranks[line.place]

    taken = set(by_id)
    for lines in groups:
        for line, id in _new_ids(sorted(lines, key=claim), verdicts, tombstones):
            # A copied bullet is in the copies of its page too.
            is_repeated = id in taken or (id in tombstones and verdicts[line.place].is_copy)
            verdicts[line.place].ids.setdefault(line.bullet.body, HIDDEN if is_repeated else id)
            taken.add(id)
        if any(line.bullet.body in verdicts[line.place].ids for line in lines):
            for line in lines:
                verdicts[line.place].is_shared = True
    return verdicts


def _new_ids(
    lines: list[_Line], verdicts: Mapping[Place, CopyVerdict], tombstones: Collection[str]
) -> Iterator[tuple[_Line, str]]:
    """Of lines with one id, best claim first, those that do not keep it."""
    live = []
    for line in lines:
        on_copy, id = verdicts[line.place].is_copy, line.note.id
        is_that_line = not is_typed(line.note) and line_mark(line.note) in tombstones
        if id in tombstones and (on_copy or (is_that_line and restored_mark(id) not in tombstones)):
            yield line, HIDDEN
        else:
            live.append(line)
    if not live:
        return
    # Either of two versions of a page may be the later one, but only the later can have ended.
    ended = [line for line in live if line.note.replaced_by or line.note.expired]
    keeper = next((line for line in ended if line.note.text == live[0].note.text), live[0])
    for line in live:
        on_copy, note = verdicts[line.place].is_copy, line.note
        if line is keeper:
            continue
        if text_hash(note.text) != text_hash(keeper.note.text):
            was_reworded = is_made_for(note.id, note.text) or line_mark(note) in tombstones
            is_outdated = on_copy and (keeper in ended or was_reworded)
            yield line, HIDDEN if is_outdated else own_id(note)
        elif on_copy or verdicts[keeper.place].is_copy:
            if line.place != keeper.place:
                yield line, HIDDEN
        elif line.place != keeper.place:
            is_repeat = not is_typed(note) and line.page.scope == keeper.page.scope
            yield line, HIDDEN if is_repeat else own_id(note)


def _copies(
    ranked: Sequence[Page],
    groups: Sequence[list[_Line]],
    topics: Collection[tuple[str, str]],
    ranks: Mapping[Place, int],
) -> Iterator[tuple[Place, bool]]:
    """Whether each page is a copy of another, by its name, its title or its lines."""
    repeated = defaultdict[Place, list[Page]](list)  # for each line, the senior page that has it
    for lines in groups:
        senior = min(lines, key=lambda line: ranks[line.place])
        for line in lines:
            if line.place != senior.place and line.page.scope == senior.page.scope:
                repeated[line.place].append(senior.page)
    for page in ranked:
        place, title = (page.scope, page.name), _title(page)
        seniors = repeated[place]
        is_copy = is_conflict_copy(page.name)
        if title and not page.name.startswith("archive/"):
            is_copy |= any(_title(senior) == title for senior in set(seniors))
        if title != folded(page.topic):
            numbered = _NUMBERED.fullmatch(page.topic)
            is_copy |= (page.scope, title) in topics
            is_copy |= bool(numbered and (page.scope, folded(numbered[1])) in topics)
            is_copy |= len(seniors) > 1 and 2 * len(seniors) >= len(page.bullets)
        yield place, is_copy


def _seniority(page: Page) -> tuple[bool, bool, bool, int, str]:
    """Of two pages with the same lines, the one that sorts first is the original."""
    is_elsewhere = page.name.rpartition("/")[0] not in ("topics", "sessions", "documents")
    is_renamed = _title(page) != folded(page.topic)
    return is_conflict_copy(page.name), is_renamed, is_elsewhere, len(page.name), page.name


def _title(page: Page) -> str:
    return next((folded(words) for _, level, words in page.headings[:1] if level == 1), "")


def line_mark(note: Note) -> str:
    """A tombstone for one wording of a memory."""
    return derived_id(f"line {note.id} {note.text}")

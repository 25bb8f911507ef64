"""The memory that one project sees, and the operations on it."""

import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memhooks.base.config import Config, load_config
from memhooks.base.errors import MemhooksError, NotFoundError
from memhooks.base.files import LOCK_TIMEOUT, stamp, within
from memhooks.base.home import Home, check_format
from memhooks.base.model import (
    AGENT,
    LEARNED,
    TIERS,
    TRIGGERS,
    Note,
    composed,
    ended_by,
    is_made_for,
    iso,
    text_hash,
)
from memhooks.base.project import Project, find_project
from memhooks.store import copies, team
from memhooks.store.adding import Added, by_page, with_notes
from memhooks.store.bullet import Bullet
from memhooks.store.intake import admitted, clean_text, one_of
from memhooks.store.local import LocalState
from memhooks.store.page import Page, file_name
from memhooks.store.quotes import TEXT_MARK, Occurrences, marked_in
from memhooks.store.scope import TOMBSTONES, OnWrite, Scope

if TYPE_CHECKING:
    from memhooks.store.index.database import Index

SCOPES = ("project", "user", "team")


@dataclass
class Store:
    """It is cheap to make, and serves one request or command."""

    home: Home
    project: Project
    semantic: bool = True  # whether the embedding model may be loaded
    deadline: float | None = None  # the `time.monotonic` by which a reply is due, if one is
    behind: bool = False  # set when the index could not catch up with the pages by then
    refresh_once: bool = False  # for a hook, which is brief and changes no page of memories
    on_write: OnWrite | None = None  # told of each write, as the server's audit log is
    served_team: Scope | None = None  # a team that the server keeps, in place of the repository's
    # A prompt's ranking that was begun early, until recall takes it up.
    ranking: Any = field(default=None, init=False, repr=False, compare=False)
    _index: "Index | None" = field(default=None, repr=False, compare=False)

    @classmethod
    def open(cls, home: Home | None = None, folder: Path | str | None = None) -> "Store":
        home = home or Home.locate()
        check_format(home.memory)
        store = cls(home, find_project(home, folder or os.getcwd()))
        for name in ("project", "user"):  # a folder can be copied or cloned in by itself
            check_format(store.scope(name).folder)
        return store

    @property
    def patience(self) -> float:
        """How long a lock may be waited for."""
        if self.deadline is None:
            return LOCK_TIMEOUT
        return min(LOCK_TIMEOUT, max(0, self.deadline - time.monotonic()))

    @property
    def config(self) -> Config:
        return load_config(self.home)

    @property
    def is_off(self) -> bool:
        return self.config.is_off(self.project.id, self.project.root)

    @cached_property
    def local(self) -> LocalState:
        return LocalState(self.home, self.project.id)

    def scope(self, name: str = "project") -> Scope:
        match name := one_of("scope", name, SCOPES):
            case "project":
                folder = within(self.home.memory, "projects", self.project.id)
            case "user":
                folder = within(self.home.memory, "user")
            case _ if self.served_team:
                return self.served_team
            case _:
                folder = within(self.project.root, ".memhooks")
                return Scope(name, folder, self.home, self.on_write, project=self.scope())
        return Scope(name, folder, self.home, self.on_write)

    @property
    def scopes(self) -> list[Scope]:
        """The scopes in force: the team's only once it is trusted."""
        scopes = [self.scope(name) for name in SCOPES]
        return scopes if self.served_team or team.is_trusted(scopes[-1]) else scopes[:-1]

    def index(self) -> "Index":
        """Bring the index up to date with the pages, and return it."""
        from memhooks.store.index.database import open_index

        if self.refresh_once and self._index and self._index.is_open:
            return self._index
        if not self.home.run.is_dir() and os.access(self.home.path.parent, os.W_OK):
            self.home.create()
        index = open_index(self.home.index_file(self.project.id))
        self.behind = not index.refresh(self.scopes, self.deadline)
        self._index = index
        return index

    def tombstones(self) -> set[str]:
        """What was forgotten or settled in any scope in force, and so must not come back."""
        return set[str]().union(*(scope.tombstones() for scope in self.scopes))

    def forgotten_hashes(self) -> set[str]:
        """The tombstones that are a `text_hash`, and so say that some words were forgotten."""
        return {mark for mark in self.tombstones() if re.fullmatch("[0-9a-f]{32}", mark)}

    def forgotten_texts(self) -> list[str]:
        """The marks of what the user has forgotten with `forget --text`."""
        user = self.scope("user")
        return _text_marks(user, stamp(within(user.folder, TOMBSTONES)))

    def without_forgotten(self, content: str) -> str:
        """Erase those texts from text or JSON."""
        if not (marks := self.forgotten_texts()):
            return content
        return Occurrences(marked_in(content, marks)).erased(content)

    def get(self, id: str) -> Note:
        if found := self.index().notes(id=id.strip().lower()):
            return found[0]
        raise NotFoundError(f"no memory has the id {id!r}")

    def pages(self, topic: str) -> list[Page]:
        """The pages on a topic in any letter case, usually at most one for each scope."""
        from memhooks.store.index import page_queries

        rows = page_queries.on_topic(self.index(), " ".join(composed(topic).split()))
        return [self.scope(scope).read(name) for scope, name in rows]

    def add(self, note: Note) -> Note:
        """Write a memory that somebody asked for, even one that was once forgotten."""
        return self.add_all([note])[0]

    def add_all(self, notes: Iterable[Note]) -> list[Note]:
        """`add` for many, with one write of each page."""
        return [note for note, _ in self._add(notes, asked=True)]

    def add_new(self, notes: Iterable[Note]) -> list[Note]:
        """Write those that are neither there already nor forgotten, in order, and return them.

        All are checked before any is written. This is the way in for imports and learning.
        """
        return [note for note, is_new in self._add(notes, asked=False) if is_new]

    def add_page(self, name: str, heading: str, notes: Iterable[Note]) -> None:
        """`add_new` for a project's page that is not there yet, and that can be made again."""
        scope, incoming = self.scope(), self._admitted(notes, asked=False)
        added, text = with_notes(Page(heading, name), incoming, asked=False)
        with scope.lock():
            scope.write(name, text, flush=False)
        for note, _ in added:
            self._wrote("memory.added", scope, note.id)

    def update(self, note: Note, **changes: Any) -> Note:
        return self.update_many([(note, changes)])[0]

    def update_many(self, changes: Iterable[tuple[Note, Mapping[str, Any] | None]]) -> list[Note]:
        """Set fields on the notes as their pages have them now. `None` deletes a note."""
        wishes = defaultdict[tuple[str, str], dict[str, Mapping[str, Any] | None]](dict)
        for note, fields in changes:
            wishes[note.scope, note.page][note.id] = fields
        self.separate_copies({id for wanted in wishes.values() for id in wanted})
        updated = []
        for (scope_name, name), wanted in wishes.items():
            scope = self.scope(scope_name)
            with scope.lock():
                page, edits, found = scope.read(name), dict[Bullet, Note | None](), set()
                for bullet in page.bullets_with(wanted):
                    old = page.note(bullet)
                    found.add(old.id)
                    if (fields := wanted[old.id]) is None:
                        edits[bullet] = None
                    else:
                        new = admitted(replace(old, **{"at": old.at or iso(), **fields}))
                        edits[bullet] = new
                        updated.append(new)
                        _mark_reworded(scope, old, new)
                if gone := wanted.keys() - found:
                    raise NotFoundError(f"memory {min(gone)} is no longer on {name}")
                scope.write(name, page.rewritten(edits))
            for id, fields in wanted.items():
                self._wrote("memory.removed" if fields is None else "memory.changed", scope, id)
        return updated

    def separate_copies(self, ids: Collection[str] | None = None) -> None:
        """Write into copied bullets the ids that they go by: those that concern `ids`.

        Without `ids`, all but those that were typed by hand, which nothing is about to change.
        """
        from memhooks.store.index import copy_tables

        if ids is not None and not ids:
            return
        for (scope_name, name), new_ids in copy_tables.with_new_ids(self.index()).items():
            scope = self.scope(scope_name)
            if ids is None and scope_name == "team":
                continue  # nothing is written into a repository unasked
            with scope.lock():
                page = scope.read(name)
                edits = {
                    bullet: replace(note, id=own)
                    for bullet in page.bullets
                    if (own := copies.own_id(note := page.note(bullet))) in new_ids
                    and (not copies.is_typed(note) if ids is None else own in ids or note.id in ids)
                }
                if edits and scope.may_write(name):
                    scope.write(name, page.rewritten(edits))

    def supersede(self, old: Note, new: Note) -> Note:
        """Write `new`, and move `old` to its page's timeline as no longer true."""
        if old.replaced_by:
            raise MemhooksError(f"{old.id} was already replaced by {old.replaced_by}")
        new = self.add(new)
        if new.id != old.id:
            self.update(old, **ended_by(new))
        return new

    def expire(self, note: Note) -> Note:
        until = iso() if note.holds() or not note.until else note.until
        return self.update(note, expired=True, until=until, timeline=True)

    def promote_page(self, page: Page, tier: str) -> list[Note]:
        """Set the tier of a page's current memories, and of those that the user adds later."""
        tier, scope = one_of("tier", tier, TIERS), self.scope(page.scope)
        with scope.lock():
            page = scope.read(page.name)
            page = Page(page.with_front_matter("tier", tier), page.name, page.scope)
            top = {bullet: page.note(bullet) for bullet in page.bullets if not bullet.timeline}
            edits = {b: replace(note, tier=tier) for b, note in top.items() if note.tier != tier}
            scope.write(page.name, page.rewritten(edits))
        return [replace(note, text=clean_text(note.text)) for note in (top | edits).values()]

    def _admitted(self, notes: Iterable[Note], *, asked: bool) -> list[Note]:
        incoming = [admitted(note) for note in notes]
        for note in incoming:
            note.scope = one_of("scope", note.scope, SCOPES)
        if incoming and not asked:
            tombstones = self.tombstones()
            if tombstones:
                incoming = [n for n in incoming if not tombstones & {n.id, text_hash(n.text)}]
        for note in incoming:
            if not asked or note.author in (AGENT, LEARNED):
                self._erase_forgotten(note)
            elif note.id and note.id in self.tombstones():
                self.scope(note.scope).add_tombstones([copies.restored_mark(note.id)])
            note.page = note.page or f"topics/{file_name(note.topic)}"
        return incoming

    def _add(self, notes: Iterable[Note], *, asked: bool) -> list[Added]:
        incoming, results = self._admitted(notes, asked=asked), dict[int, Added]()
        for scope in map(self.scope, {note.scope for note in incoming}):
            with scope.lock():
                pages = by_page(scope, [note for note in incoming if note.scope == scope.name])
                for name, group in pages.items():
                    page = scope.read(name)
                    added, text = with_notes(page, group, asked=asked)
                    results |= zip(map(id, group), added, strict=True)
                    if text != page.text:
                        # A new page of a large import holds nothing that is not also in its source.
                        scope.write(name, text, flush=bool(page.text) or len(pages) < 20)
                    for note, is_new in added:
                        if is_new or asked:
                            self._wrote("memory.added", scope, note.id)
        return [results[id(note)] for note in incoming]

    def _erase_forgotten(self, note: Note) -> None:
        names = ("text", "topic", "source", "cues", "metadata", *TRIGGERS)
        packed = json.dumps({name: getattr(note, name) for name in names}, ensure_ascii=False)
        if (erased := self.without_forgotten(packed)) != packed:
            for name, value in json.loads(erased).items():
                setattr(note, name, value)

    def _wrote(self, action: str, scope: Scope, id: str) -> None:
        if self.on_write:
            self.on_write(action, scope.name, id)


@lru_cache(maxsize=8)
def _text_marks(scope: Scope, stamp: str) -> list[str]:
    """Every hook asks, so the file is read only when it has changed."""
    with suppress(MemhooksError, OSError):
        return [mark for mark in scope.tombstones() if mark.startswith(TEXT_MARK)] if stamp else []
    return []


def _mark_reworded(scope: Scope, old: Note, new: Note) -> None:
    """So that a stale copy of the page is known as such. A first wording is known by its id."""
    is_own = not scope.is_in_repository and scope.may_write(TOMBSTONES)
    is_stated = old.page.startswith("topics/")
    if is_own and is_stated and new.text != old.text and not is_made_for(old.id, old.text):
        scope.add_tombstones([copies.line_mark(old)])

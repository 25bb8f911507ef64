"""The memory that one project sees, and the operations on it."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memhooks.config import Config, load_config
from memhooks.errors import MemhooksError, NotFoundError
from memhooks.files import LOCK_TIMEOUT
from memhooks.home import Home, check_format
from memhooks.model import AGENT, LEARNED, TIERS, Note, composed, iso, new_id, text_hash
from memhooks.project import Project, find_project
from memhooks.store import team
from memhooks.store.bullet import Bullet
from memhooks.store.intake import admitted, one_of
from memhooks.store.page import Page, file_name
from memhooks.store.scope import Scope

if TYPE_CHECKING:
    from memhooks.store.index import Index

SCOPES = ("project", "user", "team")


@dataclass
class Store:
    """Cheap to make: one serves one request or command."""

    home: Home
    project: Project
    semantic: bool = True  # whether the embedding model may be loaded
    deadline: float = math.inf  # the `time.monotonic` at which the index stops catching up
    behind: bool = False  # set when it had to stop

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
        return min(LOCK_TIMEOUT, max(0, self.deadline - time.monotonic()))

    @property
    def config(self) -> Config:
        return load_config(self.home)

    @property
    def is_off(self) -> bool:
        return self.config.is_off(self.project.id, self.project.root)

    @cached_property
    def journal_folder(self) -> Path:
        """For what is local to this project and machine: journals, evidence, progress marks."""
        return self.home.journal / self.project.id

    def scope(self, name: str = "project") -> Scope:
        match one_of("scope", name, SCOPES):
            case "project":
                return Scope("project", self.home.memory / "projects" / self.project.id, self.home)
            case "user":
                return Scope("user", self.home.memory / "user", self.home)
            case _:
                return Scope("team", self.project.root / ".memhooks", self.home)

    @property
    def scopes(self) -> list[Scope]:
        """The scopes in force: the team's only once it is trusted."""
        scopes = [self.scope(name) for name in SCOPES]
        return scopes if team.is_trusted(scopes[-1]) else scopes[:-1]

    @property
    def index(self) -> "Index":
        """The index, up to date with the pages."""
        from memhooks.store.index import open_index

        if not self.home.run.is_dir() and os.access(self.home.path.parent, os.W_OK):
            self.home.create()
        index = open_index(self.home.index_file(self.project.id))
        self.behind = not index.refresh(self.scopes, self.deadline)
        return index

    def tombstones(self) -> set[str]:
        """What was forgotten or settled in any scope in force, and so must not come back."""
        return set[str]().union(*(scope.tombstones() for scope in self.scopes))

    def get(self, id: str) -> Note:
        if found := self.index.notes("id = ?", [id.strip().lower()]):
            return found[0]
        raise NotFoundError(f"no memory has the id {id!r}")

    def pages(self, topic: str) -> list[Page]:
        """The pages on a topic, whatever its letter case: at most one a scope, as a rule."""
        rows = self.index.query(
            "SELECT scope, page FROM pages WHERE topic_key = ? ORDER BY scope",
            [" ".join(composed(topic).split()).casefold()],
        )
        return [self.scope(scope).read(name) for scope, name in rows]

    def add(self, note: Note) -> Note:
        """Write a memory that somebody asked for, even one that was once forgotten."""
        return self._add([note], buried=False)[0][0]

    def add_new(self, notes: Iterable[Note]) -> list[Note]:
        """Write those that are neither there already nor forgotten, in order, and return them.

        All are checked before any is written. This is the way in for imports and learning.
        """
        return [note for note, is_new in self._add(notes, buried=True) if is_new]

    def update(self, note: Note, **changes: Any) -> Note:
        return self.update_many([(note, changes)])[0]

    def update_many(self, changes: Iterable[tuple[Note, Mapping[str, Any] | None]]) -> list[Note]:
        """Set fields of notes as they now stand on their pages. `None` takes a note off."""
        by_page = defaultdict[tuple[str, str], dict[str, Mapping[str, Any] | None]](dict)
        for note, fields in changes:
            by_page[note.scope, note.page][note.id] = fields
        updated = []
        for (scope_name, name), wanted in by_page.items():
            scope = self.scope(scope_name)
            with scope.lock():
                page, edits, found = scope.read(name), dict[Bullet, Note | None](), set()
                for bullet in bullets_with(page, wanted):
                    old = page.note(bullet)
                    found.add(old.id)
                    if (fields := wanted[old.id]) is None:
                        edits[bullet] = None
                    else:
                        new = admitted(replace(old, **{"at": old.at or iso(), **fields}))
                        edits[bullet] = new
                        updated.append(new)
                if gone := wanted.keys() - found:
                    raise NotFoundError(f"memory {min(gone)} is no longer on {name}")
                scope.write(name, page.rewritten(edits))
        return updated

    def supersede(self, old: Note, new: Note) -> Note:
        """Write `new`, and move `old` to its page's timeline as no longer true."""
        if old.replaced_by:
            raise MemhooksError(f"{old.id} was already replaced by {old.replaced_by}")
        new = self.add(new)
        if new.id != old.id:
            self.update(old, replaced_by=new.id, until=new.since or new.at, timeline=True)
        return new

    def expire(self, note: Note) -> Note:
        until = iso() if note.holds() or not note.until else note.until
        return self.update(note, expired=True, until=until, timeline=True)

    def promote_page(self, page: Page, tier: str) -> list[Note]:
        """Give a tier to what is on top of a page, and to what the user adds there later."""
        tier, scope = one_of("tier", tier, TIERS), self.scope(page.scope)
        with scope.lock():
            page = scope.read(page.name)
            page = Page(page.with_front_matter("tier", tier), page.name, page.scope)
            top = {bullet: page.note(bullet) for bullet in page.bullets if not bullet.timeline}
            edits = {b: replace(note, tier=tier) for b, note in top.items() if note.tier != tier}
            scope.write(page.name, page.rewritten(edits))
        return list((top | edits).values())

    def _add(self, notes: Iterable[Note], *, buried: bool) -> list[tuple[Note, bool]]:
        incoming = [admitted(note) for note in notes]
        for note in incoming:
            note.scope = one_of("scope", note.scope, SCOPES)
            note.page = note.page or f"topics/{file_name(note.topic)}"
        if buried and incoming:
            graves = self.tombstones()
            incoming = [n for n in incoming if not graves or not graves & {n.id, text_hash(n.text)}]
        results: dict[int, tuple[Note, bool]] = {}
        for scope in map(self.scope, {note.scope for note in incoming}):
            with scope.lock():
                pages = _by_page(scope, [note for note in incoming if note.scope == scope.name])
                for name, group in pages.items():
                    page = scope.read(name)
                    merged, text = _merge(page, group, revive=not buried)
                    results |= zip(map(id, group), merged, strict=True)
                    if text != page.text:
                        # A new page of a large import holds nothing that is not also in its source.
                        scope.write(name, text, flush=bool(page.text) or len(pages) < 20)
        return [results[id(note)] for note in incoming]


def bullets_with(page: Page, ids: Mapping[str, object]) -> Iterable[Bullet]:
    only = next(iter(ids)) if len(ids) == 1 else ""
    for bullet in page.bullets:
        might = only in bullet.body or '{"id":' not in bullet.body
        if might and page.note(bullet).id in ids:
            yield bullet


def _by_page(scope: Scope, notes: list[Note]) -> dict[str, list[Note]]:
    """Topics that differ only in case share a page, as they must on most desktops."""
    groups = defaultdict[str, list[Note]](list)
    spellings: dict[str, str] | None = None
    for note in notes:
        name = note.page
        if name not in groups and not scope.path(name).exists():
            if spellings is None:
                spellings = {composed(known).casefold(): known for known in scope.page_names()}
            name = spellings.setdefault(composed(name).casefold(), name)
        groups[name].append(note)
    return groups


def _merge(page: Page, notes: list[Note], *, revive: bool) -> tuple[list[tuple[Note, bool]], str]:
    """Each note as it will stand and whether it is new, then the page's text with them on it."""
    texts = {note.text for note in notes}
    twins = defaultdict[tuple[str, str, str], list[tuple[Bullet | None, Note]]](list)
    for bullet in page.bullets:
        if bullet.text in texts:
            old = page.note(bullet)
            twins[old.text, old.source, old.author].append((bullet, old))
    merged, added, edits, now = [], [], dict[Bullet, Note | None](), iso()
    for note in notes:
        same = twins[note.text, note.source, note.author]
        spot, twin = next(
            (
                (spot, old)
                for spot, old in same
                if (note.at == old.at or not (note.at and old.at))
                and (revive or note.metadata.items() <= old.metadata.items())
                and (not revive or old.holds())
            ),
            (None, None),
        )
        if twin is None:
            inherits = note.tier == "recall" and note.author not in (AGENT, LEARNED)
            twin = replace(
                note,
                id=note.id or new_id(),
                at=note.at or now,
                topic=page.topic,
                page=page.name,
                tier=page.tier if inherits and not note.timeline else note.tier,
            )
            added.append(twin)
            same.append((None, twin))
            merged.append((twin, True))
            continue
        if revive and spot and (restated := _restated(twin, note)) != twin:
            edits[spot] = twin = restated
        merged.append((twin, False))
    return merged, page.rewritten(edits, added) if added or edits else page.text


def _restated(old: Note, new: Note) -> Note:
    """Saying the same again adds no twin, but what is said about it this time counts."""
    blank = Note("")
    stated = {
        name: getattr(new, name)
        for name in ("kind", "tier", "since", "until")
        if getattr(new, name) != getattr(blank, name)
    }
    return replace(
        old,
        files=list(dict.fromkeys(old.files + new.files)),
        cues=list(dict.fromkeys(old.cues + new.cues)),
        metadata=old.metadata | new.metadata,
        **stated,
    )

"""Earlier versions of a memory or a page, and bringing one back."""

import heapq
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from memhooks.base import files
from memhooks.base.errors import MemhooksError, NotFoundError
from memhooks.base.git import GitError
from memhooks.base.model import Note
from memhooks.base.secrets.redaction import redact
from memhooks.store.copies import restored_mark
from memhooks.store.page import Page, topic_of
from memhooks.store.scope import LOCKS, Scope, holds_memories
from memhooks.store.store import Store
from memhooks.store.texts import decode
from memhooks.sync import history
from memhooks.sync.forgotten import without_forgotten, without_notes
from memhooks.sync.history import Commit
from memhooks.sync.repository import Repository

SHORT = 8
# A line that is no heading and does not end in bookkeeping: it may be a bullet typed by hand.
_HAND_TYPED = "^[^#].*([^>]|[^-]>)$"


@dataclass(frozen=True, slots=True)
class CommittedVersion:
    commit: Commit
    change: str
    page: str
    note: Note | None = None

    @property
    def id(self) -> str:
        return self.commit.id[:SHORT]

    def record(self) -> dict[str, Any]:
        where = {"scope": self.commit.scope.name, "page": self.page, "change": self.change}
        record: dict[str, Any] = {"version": self.id, "at": self.commit.at, **where}
        return (
            record | {"text": self.note.text, "memory": self.note.record()} if self.note else record
        )


def versions(store: Store, target: str = "") -> list[CommittedVersion]:
    """Of a memory, of a page (by topic or path), or with no target of every page. Newest first."""
    scopes = [scope for scope in history.own_scopes(store) if scope.folder.is_dir()]
    for scope in scopes:
        history.commit(scope)
    target = target.strip()
    found = _newest_first(of_memory(scope, target.lower()) for scope in scopes)
    found = found or _newest_first(_of_pages(scope, target) for scope in scopes)
    if target and not found:
        team = store.scope("team").folder
        hint = f"; for the team's pages, see git log -p {team}" if team.is_dir() else ""
        raise NotFoundError(f"no memory or page in history goes by {target!r}{hint}")
    return found


def of_cards(store: Store) -> Iterator[str]:
    """Every text that the project's cards have had. Without git there are only the present ones."""
    scope = store.scope()
    yield from map(files.read_text, scope.listed("cards"))
    with suppress(GitError):
        changed = (each for commit in history.log(scope) for each in commit.blobs.items())
        blobs = {blob for name, blob in changed if blob and name.startswith("cards/")}
        yield from (text for _, text in Repository(scope.folder / ".git").blobs(blobs))


def restore(store: Store, target: str, version: str = "") -> CommittedVersion:
    """Bring back that version; by default the one before the present. This is itself recorded."""
    known = versions(store, target)
    if version:
        chosen = _at(known, version.strip().lower(), target)
    elif len(pages := {(v.commit.scope.name, v.page) for v in known if not v.note}) > 1:
        names = ", ".join(f"{page} ({scope})" for scope, page in sorted(pages))
        raise MemhooksError(f"{target!r} could be {names}: name a version from `memhooks history`")
    elif earlier := [v for v in known[1:] if v.change != "removed"]:
        chosen = earlier[0]
    else:
        raise MemhooksError(f"{target} has no earlier version")
    if chosen.change == "removed":
        raise MemhooksError(f"version {chosen.id} removed {target}: name an earlier one")
    if chosen.note:
        text = store.without_forgotten(chosen.note.text)
        _restore_memory(chosen.commit.scope, replace(chosen.note, text=text))
    else:
        _restore_page(chosen.commit, chosen.page)
    history.commit(chosen.commit.scope)
    return chosen


def changed_lines(version: CommittedVersion) -> list[str]:
    """What that version changed on its page, as a diff."""
    repository = Repository(version.commit.scope.folder / ".git")
    options = ("--format=", "--unified=0", "--text", version.commit.id, "--", version.page)
    patch = decode(repository.run("show", *options)).partition("\n@@")[2]
    return [redact(row) for row in patch.splitlines()[1:] if row.startswith(("+", "-"))]


def of_memory(scope: Scope, id: str) -> Iterator[CommittedVersion]:
    """Oldest first. Only pages whose change could concern the memory are read."""
    if not re.fullmatch(r"[\w-]+", id):
        return
    repository = Repository(scope.folder / ".git")
    commits = history.log(scope, f'-G"id": ?"{id}"|{_HAND_TYPED}', "--text")
    wanted = [(c, name) for c in commits for name in c.blobs if holds_memories(name)]
    texts = repository.blobs(c.blobs[name] for c, name in wanted if c.blobs[name])
    places: dict[str, Note] = {}
    last = None
    for commit in commits:
        for name in filter(holds_memories, commit.blobs):
            page = Page(next(texts)[1] if commit.blobs[name] else "", name, scope.name)
            places.pop(name, None)
            for bullet in page.bullets_with({id}):
                places[name] = page.note(bullet)
        now = next(iter(places.values()), None)
        if now and now != last:
            yield CommittedVersion(commit, "changed" if last else "added", now.page, now)
        elif last and not now:
            yield CommittedVersion(commit, "removed", last.page, last)
        last = now


def _newest_first(scopes: Iterable[Iterator[CommittedVersion]]) -> list[CommittedVersion]:
    """Merge the scopes' versions by time, keeping each scope's own commit order."""
    return list(heapq.merge(*scopes, key=lambda version: version.commit.at))[::-1]


def _of_pages(scope: Scope, target: str) -> Iterator[CommittedVersion]:
    wanted, present = " ".join(target.split()).casefold(), set[str]()
    for commit in history.log(scope):
        for name, blob in commit.blobs.items():
            spellings = ("", name, name.removesuffix(".md"), topic_of(name))
            if name.lower().endswith(".md") and wanted in map(str.casefold, spellings):
                change = "removed" if not blob else "changed" if name in present else "added"
                (present.add if blob else present.discard)(name)
                yield CommittedVersion(commit, change, name)


def _at(known: list[CommittedVersion], prefix: str, target: str) -> CommittedVersion:
    matches = [version for version in known if version.commit.id.startswith(prefix)]
    if not matches:
        raise NotFoundError(f"{target} has no version {prefix!r}: see `memhooks history {target}`")
    if len(matches) > 1:
        names = ", ".join(f"{version.id} of {version.page}" for version in matches[:5])
        raise MemhooksError(f"that could be {names}: give the whole version and the page's path")
    return matches[0]


def _restore_memory(scope: Scope, note: Note) -> None:
    """Asking for one memory by its id brings it back even if it was forgotten."""
    with scope.lock():
        if note.id in scope.tombstones():
            scope.add_tombstones([restored_mark(note.id)])
        page = scope.read(note.page)
        here = list(page.bullets_with({note.id}))
        scope.write(note.page, page.rewritten(dict.fromkeys(here, note), [] if here else [note]))
        for name in set() if here else set(scope.page_names()) - {note.page}:
            page = scope.read(name)
            if moved := list(page.bullets_with({note.id})):
                scope.write(name, page.rewritten(dict.fromkeys(moved)))


def _restore_page(commit: Commit, name: str) -> None:
    """Put back a version of a page, without what has since been forgotten or moved."""
    scope = commit.scope
    then = Repository(scope.folder / ".git").read(commit.id)
    with scope.lock(*LOCKS):
        now = history.snapshot(scope)
        text = without_forgotten([then, now])[0][0][name]
        if holds_memories(name):
            others = (Page(now[n], n) for n in now if n != name and holds_memories(n))
            elsewhere = {n.id for page in others for n in page.notes() if n.at}
            text = without_notes(text, name, lambda note: note.id in elsewhere)[0]
        scope.write(name, text)

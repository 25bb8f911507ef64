"""The store behind a token. REST and MCP both get this one, so its rules hold for both."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home, check_format
from memhooks.base.model import USER, Note
from memhooks.base.project import Project
from memhooks.core import audit
from memhooks.core.tokens import Grant, grants
from memhooks.store.intake import admitted, one_of
from memhooks.store.page import file_name
from memhooks.store.scope import OTHER_FOLDERS, TOMBSTONES, Scope
from memhooks.store.store import SCOPES, Store


class ForbiddenError(MemhooksError):
    """The token may see this, but not change it."""


def store_for(home: Home, grant: Grant, via: str) -> Store:
    """`via` says, for the audit log, which request this store serves."""
    log = partial(audit.record, home, grant, via)
    if grant.own:
        return AuditedStore(home, Store.open(home, grant.own).project, log=log)
    tenant = home.tenant(grant.user)
    check_format(tenant.memory)
    # The server's checkout is not the user's: they get a folder that is never made.
    return TenantStore(tenant, Project(grant.project, tenant.path / "work"), log=log, grant=grant)


Log = Callable[[str, str, str], None]  # action, scope, target


@dataclass(frozen=True, slots=True)
class AuditedScope(Scope):
    log: Log

    def write(self, name: str, text: str, *, flush: bool = True) -> None:
        Scope.write(self, name, text, flush=flush)
        if name.partition("/")[0] in (*OTHER_FOLDERS, TOMBSTONES):
            self.log("page.written", self.name, name)

    def delete(self, name: str) -> None:
        Scope.delete(self, name)
        self.log("page.removed", self.name, name)


@dataclass(kw_only=True)
class AuditedStore(Store):
    log: Log

    def scope(self, name: str = "project") -> Scope:
        plain = super().scope(name)
        return AuditedScope(plain.name, plain.folder, plain.home, self.log)

    def add(self, note: Note) -> Note:
        note = super().add(note)
        self.log("memory.added", note.scope, note.id)
        return note

    def add_new(self, notes: Iterable[Note]) -> list[Note]:
        added = super().add_new(notes)
        for note in added:
            self.log("memory.added", note.scope, note.id)
        return added

    def update_many(self, changes: Iterable[tuple[Note, Mapping[str, Any] | None]]) -> list[Note]:
        changes = list(changes)
        updated = super().update_many(changes)
        for note, fields in changes:
            self.log("memory.removed" if fields is None else "memory.changed", note.scope, note.id)
        return updated


@dataclass(frozen=True, slots=True)
class TeamScope(Scope):
    """What a team's users share. All of them read it, and each writes one folder of it."""

    mine: str
    on_tombstones: Callable[[Iterable[str]], None]

    def add_tombstones(self, marks: Iterable[str]) -> None:
        self.on_tombstones(marks)

    def _keeping_trust(self, name: str, text: str | None) -> AbstractContextManager[None]:
        """Every write and deletion passes here. Being in the team takes the place of trust."""
        if not name.startswith(self.mine) and name not in ("FORMAT", ".gitattributes"):
            raise ForbiddenError("a team shares memories, and each user changes only their own")
        return nullcontext()


@dataclass(kw_only=True)
class TenantStore(AuditedStore):
    grant: Grant
    asked_for: list[Note] = field(default_factory=list)  # by id, in this request

    def scope(self, name: str = "project") -> Scope:
        if one_of("scope", name, SCOPES) != "team" or not self.grant.team:
            return super().scope(name)
        shared = self.home.shared
        folder = shared / "server" / "teams" / self.grant.team
        return TeamScope("team", folder, Home(shared, shared), self._mine, self._tombstone_shared)

    @property
    def scopes(self) -> list[Scope]:
        return [self.scope(name) for name in SCOPES if name != "team" or self.grant.team]

    def get(self, id: str) -> Note:
        self.asked_for.append(note := super().get(id))
        return note

    def add(self, note: Note) -> Note:
        return super().add(self._placed(note))

    def add_new(self, notes: Iterable[Note]) -> list[Note]:
        return super().add_new(map(self._placed, notes))

    def supersede(self, old: Note, new: Note) -> Note:
        self._check_mine([old])
        return super().supersede(old, new)

    def update_many(self, changes: Iterable[tuple[Note, Mapping[str, Any] | None]]) -> list[Note]:
        changes = list(changes)
        _check_paths(path for _, fields in changes for path in (fields or {}).get("files", ()))
        # Forgetting takes a memory's twins along, and a teammate's twin must stay.
        mine = [change for change in changes if self._is_mine(change[0])]
        self._check_mine(note for note, fields in changes if fields is not None)
        updated = super().update_many(mine)
        if any(note.scope == "team" and fields is None for note, fields in mine):
            self._scrub_team_indexes()
        return updated

    def _tombstone_shared(self, marks: Iterable[str]) -> None:
        """The first write of a forget. What one user forgets is not barred to the others."""
        self._check_mine(self.asked_for)
        self.scope("user").add_tombstones(marks)

    def _scrub_team_indexes(self) -> None:
        """A forgotten memory leaves teammates' caches now, not at their next request."""
        for grant in grants(self.home):
            if grant.team == self.grant.team:
                store_for(self.home, grant, "").index().scrub()

    @property
    def _mine(self) -> str:
        return f"users/{self.grant.user}/"

    def _is_mine(self, note: Note) -> bool:
        return note.scope != "team" or note.page.startswith(self._mine)

    def _check_mine(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if not self._is_mine(note):
                raise ForbiddenError(f"only {note.author}, who shared {note.id}, can change it")

    def _placed(self, note: Note) -> Note:
        _check_paths(note.files)
        if one_of("scope", note.scope, SCOPES) != "team":
            return note
        if not self.grant.team:
            raise ForbiddenError("this token is in no team, so there is nobody to share with")
        author = self.grant.user if note.author == USER else f"{self.grant.user} ({note.author})"
        return replace(note, author=author, page=self._mine + file_name(admitted(note).topic))


def _check_paths(paths: Iterable[str]) -> None:
    """Recall looks at a memory's files, and a user's paths must not lead it over the server."""
    for path in map(PureWindowsPath, paths):  # it knows both separators
        if path.anchor or ".." in path.parts:
            raise MemhooksError("give files as paths from the top of the repository")

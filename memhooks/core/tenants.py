"""The holder of a token. REST and MCP both act as this one, so its rules hold for both."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath

from memhooks.base.errors import ForbiddenError, MemhooksError
from memhooks.base.home import Home, check_format
from memhooks.base.model import USER, Note
from memhooks.base.project import Project
from memhooks.core import audit
from memhooks.core.actor import Actor
from memhooks.core.tokens import Grant, grants
from memhooks.store.intake import admitted
from memhooks.store.page import file_name
from memhooks.store.scope import Scope
from memhooks.store.store import Store


def holder_of(home: Home, grant: Grant, via: str) -> Actor:
    """`via` says, for the audit log, which request this is."""
    store = Store.open(home, grant.own) if grant.own else _tenants_store(home, grant)
    store.on_write = partial(audit.record, home, grant, via)
    return Actor(store, grant=grant)


def placed(actor: Actor, grant: Grant, note: Note) -> Note:
    """A tenant's new memory. One for the team goes in their own folder, under their name."""
    note = admitted(note)
    if note.scope.strip().lower() != "team":
        return note
    if not (team := actor.store.served_team):
        raise ForbiddenError("this token is in no team, so there is nobody to share with")
    author = grant.user if note.author == USER else f"{grant.user} ({note.author})"
    return replace(note, author=author, page=team.writable + file_name(note.topic))


def check_paths(paths: Iterable[str]) -> None:
    """Recall looks at a memory's files, and a tenant's paths must not lead it over the server."""
    for path in map(PureWindowsPath, paths):  # it knows both separators
        if path.anchor or ".." in path.parts:
            raise MemhooksError("give files as paths from the top of the repository")


def scrub_team_indexes(home: Home, team: str) -> None:
    """A forgotten memory leaves teammates' caches now, not at their next request."""
    for grant in grants(home):
        if grant.team == team:
            _tenants_store(home, grant).index().scrub()


def _tenants_store(home: Home, grant: Grant) -> Store:
    tenant = home.tenant(grant.user)
    check_format(tenant.memory)
    # The server's checkout is not the user's: they get a folder that is never made.
    store = Store(tenant, Project(grant.project, tenant.path / "work"))
    if grant.team:
        folder = home.shared / "server" / "teams" / grant.team
        shared = Home(home.shared, home.shared)
        store.served_team = Scope("team", folder, shared, writable=f"users/{grant.user}/")
    return store

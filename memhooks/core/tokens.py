"""The server's tokens. Each is one user in one project; only its hash is kept."""

import hashlib
import json
import re
import secrets
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

from memhooks.base import files
from memhooks.base.errors import MemhooksError, NotFoundError
from memhooks.base.home import Home
from memhooks.base.model import AGENT, LEARNED, USER, iso, new_id
from memhooks.store.store import Store


@dataclass(frozen=True, slots=True)
class Grant:
    """What a token allows."""

    id: str
    user: str
    project: str
    team: str = ""
    own: str = ""  # the project's folder, if this is the memory of whoever runs the server
    at: str = ""


def issue(store: Store, user: str, team: str = "", own: bool = False) -> tuple[str, Grant]:
    """A new token for the store's project. It cannot be shown again."""
    if own and team:
        raise MemhooksError("your own team memory is the repository's: drop --own or --team")
    user, team = _name("user", user), team and _name("team", team)
    if user in (USER, AGENT, LEARNED):
        raise MemhooksError(f"{user!r} is an author's name in every store: choose another")
    folder = str(store.project.root) if own else ""
    grant = Grant(new_id(), user, store.project.id, team, folder, iso())
    token = f"mh_{secrets.token_urlsafe(32)}"
    with store.home.lock("tokens"):
        known = _grants(store.home)
        # Events and the audit log go by name, so a name must mean one memory.
        if any(other.user == user and bool(other.own) != own for other in known.values()):
            raise MemhooksError(f"{user!r} has a token to another memory: choose another name")
        _save(store.home, known | {_hash(token): grant})
    return token, grant


def revoke(home: Home, which: str) -> list[Grant]:
    """End the token with that id, or all of that user's. Their memory stays."""
    with home.lock("tokens"):
        known = _grants(home)
        ended = [grant for grant in known.values() if which.lower() in (grant.id, grant.user)]
        if not ended:
            raise NotFoundError(f"no token has the id or user {which!r}")
        _save(home, {key: grant for key, grant in known.items() if grant not in ended})
    return ended


def grants(home: Home) -> list[Grant]:
    return list(_grants(home).values())


def grant_for(home: Home, token: str) -> Grant | None:
    return _grants(home).get(_hash(token))


def _name(what: str, name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9.@_-]{0,63}", name.lower()):
        raise MemhooksError(
            f"{name!r} is not a {what} name: use up to 64 ASCII letters, digits and . @ _ -"
        )
    return name.lower()


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _path(home: Home) -> Path:
    return home.shared / "server" / "tokens.json"


def _grants(home: Home) -> dict[str, Grant]:
    return _read(_path(home), files.stamp(_path(home)))


@lru_cache(maxsize=4)
def _read(path: Path, stamp: str) -> dict[str, Grant]:
    try:
        table = json.loads(files.read_text(path) or "{}")
        return {key: Grant(**fields) for key, fields in table.items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise MemhooksError(f"{path} is damaged ({error}): mend or delete it") from None


def _save(home: Home, known: dict[str, Grant]) -> None:
    table = {key: asdict(grant) for key, grant in known.items()}
    files.write_atomically(_path(home), json.dumps(table, indent=1) + "\n")

"""Who changed what through the server. It is also the feed that clients follow.

An entry names a memory by its id and never quotes it, so forgetting leaves nothing here.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from memhooks.base import files
from memhooks.base.home import Home
from memhooks.base.model import iso
from memhooks.core.tokens import Grant

READ_BYTES = 256 * 1024


def audit_path(home: Home) -> Path:
    return home.shared / "server" / "audit.jsonl"


def record(home: Home, grant: Grant, via: str, action: str, scope: str, target: str) -> None:
    entry = {
        "at": iso(),
        "user": grant.user,
        "token": grant.id,
        "via": via,
        "action": action,
        "project": grant.project,
        "scope": scope,
        "target": target,
    }
    if scope == "team" and grant.team:
        entry["team"] = grant.team
    files.append_line(audit_path(home), json.dumps(entry, ensure_ascii=False))


def end(home: Home) -> int:
    try:
        return os.path.getsize(audit_path(home))
    except FileNotFoundError:
        return 0


def read(home: Home, grant: Grant, offset: int) -> tuple[list[tuple[int, dict[str, Any]]], int]:
    """The next entries that this token may see, each with its end, and where to go on from."""
    if offset > end(home):  # the log was rotated
        offset = 0
    try:
        with open(audit_path(home), "rb") as file:
            file.seek(offset)
            lines = file.readlines(READ_BYTES)
    except FileNotFoundError:
        return [], 0
    entries = []
    for line in lines:
        if not line.endswith(b"\n"):
            break
        offset += len(line)
        # An offset from a client may fall inside a line.
        with suppress(ValueError):
            if _concerns(entry := json.loads(line), grant):
                entries.append((offset, entry))
    return entries, offset


def _concerns(entry: dict[str, Any], grant: Grant) -> bool:
    if "team" in entry:
        return bool(entry["team"] == grant.team)
    in_sight = entry["scope"] == "user" or entry["project"] == grant.project
    return bool(in_sight and entry["user"] == grant.user)

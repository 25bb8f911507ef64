"""Trust records for an agent that runs a hook only if its hash is recorded under its position."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from memhooks.agents.hosts import expand
from memhooks.agents.templates import fill
from memhooks.install.command_lines import is_ours
from memhooks.install.edits import ConfigEdits
from memhooks.install.slots import Site
from memhooks.install.toml_text import TomlText


class HookEntry(NamedTuple):
    key: str
    digest: str  # empty for another tool's


@contextmanager
def keeping_trust(edits: ConfigEdits, site: Site, grant: bool) -> Iterator[None]:
    """Around an edit, move other tools' trust records with their hooks, and drop our stale ones."""
    before = _handlers(edits, site)
    yield
    after = _handlers(edits, site)
    if not (before or after):
        return
    rule = site.host.trust
    file, table = edits.open(site, site.file(rule["file"])), rule["table"]
    record = file.document
    assert isinstance(record, TomlText)
    with file.parsing():
        for handler in before:
            if handler.digest and handler not in after and record.get([*table, handler.key]):
                record.remove([*table, handler.key])
        others = ([h.key for h in handlers if not h.digest] for handlers in (before, after))
        for old, new in zip(*others, strict=True):
            if old != new and record.get([*table, old]):
                if record.get([*table, new]):
                    record.remove([*table, new])
                record.rename([*table, old], new)
        for handler in untrusted(edits, site) if grant else ():
            record.put([*table, handler.key], {rule["hash"]: handler.digest})


def untrusted(edits: ConfigEdits, site: Site) -> list[HookEntry]:
    rule = site.host.trust
    return [
        handler
        for handler in _handlers(edits, site)
        if handler.digest
        and handler.digest
        != edits.read(site, site.file(rule["file"]), [*rule["table"], handler.key, rule["hash"]])
    ]


def _handlers(edits: ConfigEdits, site: Site) -> list[HookEntry]:
    rule = site.host.trust
    if not rule:
        return []
    config = next(config for config in site.configs if config.get("each") == "event")
    file = site.file(config[site.scope])
    events = edits.read(site, file, config["append"][:-1])
    if expand(site.host.root[0], site.env):  # the host resolves a folder that a variable names
        file = file.parent.resolve() / file.name
    handlers = []
    for name, groups in events.items() if isinstance(events, dict) else ():
        event = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
        for g, group in enumerate(_objects(groups)):
            for h, handler in enumerate(_objects(group.get("hooks"))):
                key = fill(rule["key"], {"file": file, "event": event, "group": g, "handler": h})
                identity = {"event_name": event, "hooks": [rule["defaults"] | handler]}
                identity |= {"matcher": group["matcher"]} if group.get("matcher") else {}
                handlers.append(HookEntry(key, _digest(identity) if is_ours(handler) else ""))
    return handlers


def _objects(items: Any) -> list[dict[str, Any]]:
    return [i if isinstance(i, dict) else {} for i in items] if isinstance(items, list) else []


def _digest(identity: dict[str, Any]) -> str:
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()

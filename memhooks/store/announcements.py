"""What was learned: announced in one line a session, and kept so that it can be undone."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memhooks.base import files
from memhooks.base.text import shortened
from memhooks.store.journal import Journal
from memhooks.store.store import Store

MAX_LINE = 200


@dataclass(slots=True)
class Learned:
    """Each change has the version that it left, so that a later edit is never undone."""

    lines: list[str] = field(default_factory=list)
    added: dict[str, str] = field(default_factory=dict)  # memories, by id
    ended: dict[str, str] = field(default_factory=dict)
    procedures: dict[str, int] = field(default_factory=dict)  # by name


def queue(store: Store, learned: Learned) -> None:
    row = json.dumps(asdict(learned), ensure_ascii=False)
    files.append_line(store.local.path("unannounced.jsonl"), row)


def take_line(store: Store, journal: Journal) -> str:
    """Empty if this session has had its line: what is learned later waits for the next."""
    waiting, announced = _paths(store)
    if not os.path.exists(waiting) or os.path.exists(journal.file("announced")):
        return ""
    try:
        os.replace(waiting, announced)
        files.write_atomically(journal.file("announced"), "", flush=False)
    except OSError:
        return ""
    if not (lines := list(dict.fromkeys(line for each in _read(announced) for line in each.lines))):
        return ""
    more = f" (and {len(lines) - 1} more)" if lines[1:] else ""
    return (
        f"memhooks: {shortened(lines[0], MAX_LINE)}{more} · `memhooks learn --undo` takes it back"
    )


def latest(store: Store) -> list[Learned]:
    """What the last line announced, and what has been learned since."""
    return [each for path in reversed(_paths(store)) for each in _read(path)]


def clear(store: Store) -> None:
    for path in _paths(store):
        path.unlink(missing_ok=True)


def _paths(store: Store) -> tuple[Path, Path]:
    return store.local.path("unannounced.jsonl"), store.local.path("announced.jsonl")


def _read(path: Path) -> list[Learned]:
    found = []
    with suppress(OSError):
        for row in path.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                found.append(Learned(**json.loads(row)))
    return found

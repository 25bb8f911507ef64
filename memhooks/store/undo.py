"""Taking back a dream or a merge, while keeping what was edited since.

A record holds the text of only those blocks of a page that the run took away, as JSON in the
project's local state, where `forget` finds it. Secrets in it are masked: undoing takes them from
the pages.
"""

import json
import math
import re
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from itertools import count, pairwise
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from memhooks.base import files
from memhooks.base.errors import NotFoundError
from memhooks.base.model import iso, text_hash
from memhooks.base.secrets.redaction import redact
from memhooks.store.masks import masked, unmasked
from memhooks.store.page import Page
from memhooks.store.quotes import FORGOTTEN
from memhooks.store.store import Store

MAX_RECORDS = 30


class Piece(NamedTuple):
    """The text of a block of a page, or of its front matter."""

    text: str
    identity: str = ""  # the same for two versions of one thing
    marks: tuple[str, ...] = ()  # a tombstone for any of these keeps it from coming back
    timeline: bool = False
    replaced_by: str = ""

    @property
    def digest(self) -> int:
        return crc32(self.text.replace("\r", "").rstrip("\n").encode(), self.timeline)


@dataclass
class Change:
    """What a run did to one page. Positions count the blocks as the run left them."""

    scope: str
    name: str
    digests: list[int]
    added: list[tuple[int, str]]  # position, identity
    removed: list[tuple[int, str, str, list[str]]]  # position it stood before, and its `Piece`


@dataclass
class Undone:
    label: str
    at: str
    pages: list[str]
    kept: int  # memories and lines left as they are, because they were edited or forgotten since

    def record(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class UndoableRun:
    store: Store
    locks: ExitStack
    before: dict[tuple[str, str], Page] = field(default_factory=dict)

    def watch(self, scope: str, name: str) -> None:
        """Call this before changing, making or deleting a page."""
        if (scope, name) not in self.before:
            # Held to the end, so that nobody else's write is taken for part of the run.
            self.locks.enter_context(self.store.scope(scope).lock())
            self.before[scope, name] = self.store.scope(scope).read(name)

    def made(self, scope: str, name: str) -> None:
        """Record a new file whose name was not known beforehand."""
        self.before.setdefault((scope, name), Page("", name, scope))


_running: ContextVar[UndoableRun | None] = ContextVar("running", default=None)


@contextmanager
def undoable(store: Store, label: str) -> Iterator[UndoableRun]:
    """Record the changes to watched pages. A run inside another is part of the outer one."""
    if outer := _running.get():
        yield outer
        return
    with ExitStack() as locks:
        locks.enter_context(store.scope().lock())
        run = UndoableRun(store, locks)
        token = _running.set(run)
        try:
            yield run
        finally:
            _running.reset(token)
            _save(run, label)


def undo(store: Store, kind: str = "") -> Undone:
    """Take back the latest run, or the latest whose label starts with `kind`."""
    with store.scope().lock(), store.scope("user").lock():
        for path in reversed(_records(store)):
            record = json.loads(files.read_text(path))
            if record["label"].startswith(kind):
                changes = [Change(**change) for change in record["changes"]]
                kept = _revert(store, changes)
                path.unlink()
                pages = [change.name for change in changes if change.name.endswith(".md")]
                return Undone(record["label"], record["at"], pages, kept)
    raise NotFoundError(f"there is no {kind or 'dream or merge'} to undo")


def _records(store: Store) -> list[Path]:
    return sorted(store.local.path("undo").glob("*.json"))


def _save(run: UndoableRun, label: str) -> None:
    changes = [
        vars(_change(before, after))
        for (scope, name), before in run.before.items()
        if (after := run.store.scope(scope).read(name)).text != before.text
    ]
    if changes:
        record = {"label": redact(label), "at": iso(), "changes": changes}
        path = run.store.local.path("undo") / f"{time.time_ns()}.json"
        files.write_atomically(path, json.dumps(record, ensure_ascii=False))
        for old in _records(run.store)[:-MAX_RECORDS]:
            old.unlink()


def _blocks(page: Page) -> list[Piece]:
    timeline = min(page.timeline_headings, default=math.inf)
    blocks = [Piece("\ufeff")] if page.text.startswith("\ufeff") else []
    if page.front:
        blocks.append(Piece("".join(page.lines[: page.front.stop]), f"{page.scope}/{page.name}"))
    for start, end, bullet, _ in page.blocks():
        text = "".join(page.lines[start:end])
        if bullet:
            note = page.note(bullet)
            marks = (note.id, text_hash(note.text))
            blocks.append(Piece(text, note.id, marks, bullet.timeline, note.replaced_by))
        else:
            blocks.append(Piece(text, timeline=start > timeline))
    return blocks


def _aligned(one: list[int], other: list[int]) -> dict[int, int]:
    """The positions of a longest common subsequence."""
    from rapidfuzz.distance import Indel

    # Without what only one side has, the two are mostly equal, and even a huge page is quick.
    both = set(one) & set(other)
    left, right = ([n for n, item in enumerate(side) if item in both] for side in (one, other))
    runs = Indel.editops([one[n] for n in left], [other[n] for n in right]).as_matching_blocks()
    return {left[run.a + n]: right[run.b + n] for run in runs for n in range(run.size)}


def _change(before: Page, after: Page) -> Change:
    old, new = _blocks(before), _blocks(after)
    change = Change(after.scope, after.name, [block.digest for block in new], [], [])
    same = _aligned([*map(hash, old)], [*map(hash, new)])
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *same.items(), (len(old), len(new))]):
        gone, come = old[i + 1 : next_i], new[j + 1 : next_j]
        place = f"{after.scope}/{after.name}:{j}"
        change.added += enumerate(_identities(come, place), j + 1)
        for block, identity in zip(gone, _identities(gone, place), strict=True):
            change.removed.append((j + 1, _stored(block), identity, list(block.marks)))
    return change


def _identities(blocks: list[Piece], place: str) -> list[str]:
    """Identify each block. Prose has no id, so its position stands in for one."""
    numbers = count()
    return [b.identity or (b.text.strip() and f"{place}:{next(numbers)}") for b in blocks]


def _stored(block: Piece) -> str:
    """A block as a record keeps it: masked, and with `<br>` spelled as `forget` seeks it."""
    return masked(block.text).replace("\n", "\0").replace("<br>", "\n")


def _restored(text: str) -> str:
    return text.replace("\n", "<br>").replace("\0", "\n")


def _revert(store: Store, changes: list[Change]) -> int:
    tombstones = store.tombstones()
    pages = [_blocks(store.scope(change.scope).read(change.name)) for change in changes]
    places = [
        _places(change.digests, blocks) for change, blocks in zip(changes, pages, strict=True)
    ]
    kept, successors = set[str](), dict[str, str]()
    for change, blocks, place in zip(changes, pages, places, strict=True):
        for position, identity in change.added:
            if position in place:
                successors[identity] = blocks[place[position]].replaced_by
            else:
                kept.add(identity)
        for _, text, identity, marks in change.removed:
            if marks and (tombstones.intersection(marks) or FORGOTTEN in text):
                kept.add(identity)
    # A twin stays merged if the memory that stands for it was corrected or forgotten since.
    kept |= {id for id, by in successors.items() if by and (by in kept or by in tombstones)}
    kept.discard("")
    keys = [f"{change.scope}/{change.name}" for change in changes]
    now = {key: "".join(b.text for b in blocks) for key, blocks in zip(keys, pages, strict=True)}
    reverted = (masked(_reverted(*page, kept)) for page in zip(changes, pages, places, strict=True))
    texts = unmasked(dict(zip(keys, reverted, strict=True)), now).values()
    # Pages that gain text come first, so that a crash in between loses nothing.
    for change, text in sorted(zip(changes, texts, strict=True), key=lambda p: bool(p[0].digests)):
        scope = store.scope(change.scope)
        with scope.lock():
            if text.strip():
                scope.write(change.name, text)
            else:
                scope.delete(change.name)
    return len(kept)


def _places(digests: list[int], blocks: list[Piece]) -> dict[int, int]:
    """Where each block that the run left stands now, if it is still as it was."""
    now = [block.digest for block in blocks]
    places = _aligned(digests, now)
    loose = defaultdict[int, deque[int]](deque)
    for position in sorted(set(range(len(now))).difference(places.values())):
        if blocks[position].text.strip():
            loose[now[position]].append(position)
    for position, digest in enumerate(digests):
        if position not in places and loose.get(digest):
            places[position] = loose[digest].popleft()
    return places


def _reverted(change: Change, blocks: list[Piece], place: dict[int, int], kept: set[str]) -> str:
    staying = {place[p] for p, identity in change.added if p in place and identity in kept}
    dropped = {place[p] for p, _ in change.added if p in place} - staying
    dropped -= _headings_in_use(blocks, dropped, set(place.values()) - staying)
    # What comes back goes right after whatever stood before it and is still there.
    anchors = [0]
    for position in range(len(change.digests)):
        anchors.append(place[position] + 1 if position in place else anchors[-1])
    returning = defaultdict[int, list[str]](list)
    for position, text, identity, _ in change.removed:
        if identity not in kept:
            returning[anchors[position]].append(_restored(text))
    parts = list(returning[0])
    for position, block in enumerate(blocks):
        parts += [block.text] * (position not in dropped) + returning[position + 1]
    ended = [p if p.endswith(("\n", "\r", "\ufeff")) else f"{p}\n" for p in parts[:-1]]
    return "".join(ended + parts[-1:])


def _headings_in_use(blocks: list[Piece], dropped: set[int], known: set[int]) -> set[int]:
    """The headings that the run added and that must stay, as memories came under them since."""
    needed, heading = set[int](), -1
    for position, block in enumerate(blocks):
        if re.match(r"#+ ", block.text):
            heading = position
        elif block.marks and heading in dropped and position not in known:
            around = range(max(heading - 1, 0), heading + 2)
            needed |= {n for n in around if n == heading or not blocks[n].text.strip()}
    return needed

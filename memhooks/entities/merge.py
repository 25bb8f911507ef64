"""Making one page of two that are about the same entity."""

import re
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from memhooks.base.errors import MemhooksError, NotFoundError
from memhooks.base.model import LEARNED, Note, iso, new_id
from memhooks.base.text import counted
from memhooks.entities.graph import dead_links
from memhooks.entities.namesakes import NamesakePair
from memhooks.language.prose import CODE_SPAN
from memhooks.store import bullet as codec
from memhooks.store.changes import changing
from memhooks.store.entities import ARCHIVE, Entity, Names, describe, link, name_key, relation_of
from memhooks.store.index import page_queries
from memhooks.store.page import Page, file_name
from memhooks.store.proposals import Proposal, settle
from memhooks.store.store import Store

_LINK = re.compile(CODE_SPAN + r"|\[\[([^\[\]|#\n]+)(#[^\[\]|\n]{0,200})?(\|[^\[\]\n]{0,200})?\]\]")


@dataclass(frozen=True, slots=True)
class Merged:
    source: str
    target: str
    moved: int  # memories
    relinked: int  # memories of any page whose links now lead to the target

    def record(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        moved = counted(self.moved, "memory", "memories")
        return f"Merged {self.source} into {self.target}: {moved} moved, {self.relinked} relinked"


def merge(store: Store, source: str, target: str) -> Merged:
    """Move all of `source` to `target`, whose alias it becomes. Each scope keeps what it had."""
    with store.scope().lock(), store.scope("user").lock():
        names = Names(store)
        old, new = _sides(store, names, source, target)
        with changing(f"merge {old.name} into {new.name}"):
            relinked, moved = _relink(store, names, old.name, new.name), 0
            # A name that was only linked to has no page, and just becomes an alias.
            for scope_name, page in names.pages(old.name) or [(names.pages(new.name)[0][0], "")]:
                scope, name = store.scope(scope_name), names.page(new.name, scope_name)
                is_archive = page.startswith(ARCHIVE)
                name = scope.spelled(ARCHIVE + file_name(new.name)) if is_archive else name
                giving = scope.read(page) if page else Page("", "")
                aliases = () if is_archive else (old.name, *old.aliases)
                describe(scope, name, Entity(new.name, "" if is_archive else old.type, aliases))
                scope.write(name, _joined(giving, scope.read(name), old.name))
                if page:
                    scope.delete(page)
                moved += len(giving.bullets)
        # Settled for good: if the merge is undone, no dream makes it again.
        candidate = NamesakePair(old.name, new.name)
        for direction in (candidate, candidate.reversed()):
            settle(store, direction.proposal())
    return Merged(old.name, new.name, moved, relinked)


def accept(store: Store, proposal: Proposal, text: str) -> str:
    if text != proposal.text:
        raise MemhooksError("a merge cannot be reworded: run `memhooks merge SOURCE TARGET`")
    names = Names(store)
    source, target = (names.resolve(proposal.data[side]) for side in ("source", "target"))
    if source == target:
        return f"{proposal.data['source']} is already part of {target}"
    return str(merge(store, source, target))


def _sides(store: Store, names: Names, source: str, target: str) -> tuple[Entity, Entity]:
    old, new = names.get(source), names.get(target)
    if not old:
        linked = (name for _, name in dead_links(store) if name_key(name) == name_key(source))
        old = next(map(Entity, linked), None)
    if not (old and new):
        raise NotFoundError(f"no page goes by the name {target if old else source!r}")
    if old == new:
        raise MemhooksError(f"{source!r} and {target!r} are already one page: {new.name}")
    return old, new


def _relink(store: Store, names: Names, old: str, new: str) -> int:
    """Point links at the new page. Hand-typed lines are left: the alias resolves their links."""
    rows = [row for row in page_queries.links(store.index()) if row[0] != "team"]
    spellings = {t for t in {row[2] for row in rows} if name_key(names.follow(t)) == name_key(old)}
    stem = link(new)[2:-2].partition("|")[0]

    def redirected(found: re.Match[str], note: Note) -> str:
        if (found[1] or "").strip() not in spellings:
            return found[0]
        label = found[3] or f"|{found[1]}"
        return link(new) if relation_of(note) else f"[[{stem}{found[2] or ''}{label}]]"

    changes = []
    for scope, name in sorted({row[:2] for row in rows if row[2] in spellings}):
        page = store.scope(scope).read(name)
        for note in (page.note(bullet) for bullet in page.bullets if codec.OPEN in bullet.body):
            if (text := _LINK.sub(partial(redirected, note=note), note.text)) != note.text:
                changes.append((note, {"text": text}))
    return len(store.update_many(changes))


def _joined(giving: Page, taking: Page, old_name: str) -> str:
    """The text of the page that takes the other's memories, prose and front matter."""
    unplaced = {}
    for key, value in giving.front_matter.items():
        if key not in ("type", "aliases", "tier", *taking.front_matter):
            taking = Page(taking.with_front_matter(key, value), taking.name)
        elif key not in ("aliases", "tier") and value != taking.front_matter.get(key):
            unplaced[key] = value
    notes = {bullet: _moved(giving.note(bullet), taking.topic) for bullet in giving.bullets}
    metadata = {"merged_from": old_name} | ({"front_matter": unplaced} if unplaced else {})
    record = Note(
        f"Merged the page {old_name} into {taking.topic}",
        kind="episode",
        tier="archival",
        source="merge",
        author=LEARNED,
        at=iso(),
        id=new_id(),
        metadata=metadata,
        timeline=True,
    )
    section = _section(giving, notes, taking.tier)
    loose = [note for note in notes.values() if note.timeline or not section]
    taking = Page(taking.rewritten(add=[*loose, record]), taking.name)
    if not section:
        return taking.text
    timeline = taking.timeline_headings[0]
    head = taking.text[: len(taking.text) - len("".join(taking.lines[timeline:]))]
    newline = "\r\n" if taking.lines[0].endswith("\r\n") else "\n"
    block = f"## {old_name}\n\n{section}\n\n".replace("\n", newline)
    return head + block + taking.text[len(head) :]


def _moved(note: Note, topic: str) -> Note:
    if relation := relation_of(note):
        named = note.text.startswith(f"{relation.subject} ")
        text = topic + note.text.removeprefix(relation.subject) if named else note.text
        note = replace(note, text=text, kind="relationship")
    return replace(note, at=note.at or iso())


def _section(page: Page, notes: dict[codec.Bullet, Note], tier: str) -> str:
    """The page's text above its timeline; empty if that is only a list of memories."""
    lines = [line.rstrip("\r\n") + "\n" for line in page.lines]
    titles = [n for n, _, words in page.headings[:1] if name_key(words) == name_key(page.topic)]
    for number in (*(page.front if page.front_matter else ()), *titles, *page.timeline_headings):
        lines[number] = ""
    for bullet in notes:
        lines[bullet.start : bullet.end] = [""] * (bullet.end - bullet.start)
    if not "".join(lines).strip():
        return ""
    for bullet, note in notes.items():
        if not note.timeline:
            lines[bullet.start] = f"{bullet.marker}{codec.encode(note, tier)}\n"
    return "".join(lines).strip("\n")

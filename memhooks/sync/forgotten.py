"""Applying tombstones to a version of a scope that was made before it knew of them."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise

from memhooks.base.model import Note, derived_id, text_hash
from memhooks.store.bullet import OPEN, unescape
from memhooks.store.page import Page
from memhooks.store.proposals import proposal_file
from memhooks.store.quotes import FORGOTTEN, QUOTING, Occurrences, Quotes, marked_in
from memhooks.store.scope import TOMBSTONES, holds_memories
from memhooks.store.texts import Tree

CONTEXT = 24  # characters either side of an erasure, by which the same line is found elsewhere


def marks_of(tree: Tree) -> set[str]:
    return set(tree.get(TOMBSTONES, "").lstrip("\ufeff").split())


def without_forgotten(
    trees: Sequence[Tree], texts: Collection[str] = (), other_marks: Collection[str] = ()
) -> tuple[list[Tree], set[str]]:
    """Remove from each tree what the others forgot. Also returns the removed texts.

    A tree's own tombstones do not apply to it: what it still holds was remembered again.
    `texts` and `other_marks` are another scope's, whose memories these trees may quote.
    """
    tombstones = set[str]().union(*map(marks_of, trees))
    settled = set(map(proposal_file, tombstones))
    settled |= {f"conversations/{id}.txt" for id in tombstones}
    cleaned, removed = [], set(texts)
    for tree in trees:
        kept = {name: text for name, text in tree.items() if name not in settled}
        if fresh := tombstones - marks_of(tree):
            kept = {name: _as_purged(name, text, trees, fresh) for name, text in kept.items()}
            if named := {text for content in kept.values() for text in marked_in(content, fresh)}:
                kept = _without_quotes(kept, Occurrences(named))
            for name in filter(holds_memories, kept):
                kept[name], notes = without_notes(kept[name], name, _marked_by(fresh))
                removed.update(note.text for note in notes)
        cleaned.append(kept)
    removed |= _erased_elsewhere(cleaned, tombstones.union(other_marks))
    quotes = Quotes(removed)
    return [_without_quotes(tree, quotes) if quotes else tree for tree in cleaned], removed


def without_notes(text: str, name: str, is_gone: Callable[[Note], bool]) -> tuple[str, list[Note]]:
    """Remove memories from a page. Returns its new text and the removed memories."""
    page = Page(text, name)
    gone = {bullet: note for bullet in page.bullets if is_gone(note := page.note(bullet))}
    return page.rewritten(dict.fromkeys(gone)) if gone else text, list(gone.values())


def purge_mark(row: str, erased: str) -> str:
    """A tombstone for what a purge made of one line of history.

    A purge also rewrites the version that was last synced. Without this, the line that the remote
    still has would pass for a new edit, and come back.
    """
    return derived_id(f"purged {_words(row)} to {_words(erased)}")


def _as_purged(name: str, text: str, trees: Sequence[Tree], marks: set[str]) -> str:
    others = (row for tree in trees for row in _erased_rows(tree.get(name, text), text))
    if not (erased := set(map(_words, others))):
        return text

    def purged(row: str) -> str:
        new = next((new for new in erased if purge_mark(row, new) in marks), None)
        return row if new is None else row.replace(_words(row), new, 1)

    rows = text.splitlines(keepends=True)
    shared = set(rows).intersection(*(tree.get(name, "").splitlines(True) for tree in trees))
    return "".join(row if row in shared else purged(row) for row in rows)


def _erased_rows(version: str, other: str) -> list[str]:
    return [row for row in version.splitlines() if FORGOTTEN in row] if version != other else []


def _words(row: str) -> str:
    """Without the bookkeeping, which another machine may have changed."""
    return row.partition(OPEN)[0].strip()


def _marked_by(marks: set[str]) -> Callable[[Note], bool]:
    return lambda note: note.id in marks or text_hash(note.text) in marks


def _without_quotes(tree: Tree, quotes: Quotes) -> Tree:
    cleared = {quotes.renamed(name): quotes.cleared(name, text) for name, text in tree.items()}
    return {name: text for name, text in cleared.items() if text is not None}


def _erased_elsewhere(trees: Sequence[Tree], tombstones: set[str]) -> set[str]:
    """Forgotten words that one version still quotes where another has erased them.

    This finds them when no version has the memory itself, as when it was never synced.
    """
    found = set()
    for name in {name for tree in trees for name in tree if name.startswith(QUOTING)}:
        versions = {tree[name] for tree in trees if name in tree}
        for version in versions:
            for other in versions - {version}:
                found |= {
                    q for q in _in_place_of_erasures(version, other) if text_hash(q) in tombstones
                }
    return found


def _in_place_of_erasures(version: str, other: str) -> Iterable[str]:
    for line in (row for row in version.splitlines() if FORGOTTEN in row and row not in other):
        parts = line.split(FORGOTTEN)
        for before, after in pairwise(parts):
            start, end = before[-CONTEXT:], after.partition("<!--")[0][:CONTEXT].rstrip()
            pattern = rf"(?={re.escape(start)}(.{{1,4000}}?)(?:{re.escape(end) or ' <!--|$'}))"
            yield from map(unescape, re.findall(pattern, other, re.MULTILINE) if start else ())

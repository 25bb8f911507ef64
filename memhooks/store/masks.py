"""Secrets typed into a page by hand: masked in every copy that is made, and kept on the page."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from memhooks.base.secrets.redaction import redact
from memhooks.base.secrets.values import MASK
from memhooks.store import bullet as codec
from memhooks.store.texts import Tree

_BOOKKEEPING = re.compile(f"({re.escape(codec.OPEN)}[^<>\n]*{codec.CLOSE})")
_MARKER = re.compile(rf"^\s*{codec.MARKER}")


class _Mask(NamedTuple):
    """Where one mask stands, in enough detail to recognise it in another version of its page."""

    file: str
    number: int  # among the masks of the file
    id: str  # of the memory on its line
    line: str
    label: str  # the word before it
    is_typed: bool  # its line has no bookkeeping, so a new wording has a new id

    @property
    def keys(self) -> list[tuple[str, ...]]:
        """From the surest sign of being the same mask to the weakest."""
        return [
            (self.file, self.id, self.line),
            (self.id, self.label),
            (self.file, self.line),
            (self.file, self.label, "" if self.is_typed else self.id),
        ]


def masked(text: str) -> str:
    """A page's text with its secrets masked. Bookkeeping was masked when it was written."""
    parts = _BOOKKEEPING.split(text)
    parts[::2] = map(redact, parts[::2])
    return "".join(parts)


def unmasked(changed: Tree, originals: Tree) -> Tree:
    """Files that were made from masked copies of the originals, with the secrets back in place.

    A mask stays if the words round it have changed so much that the secret would not be masked
    again.
    """
    masks = [mask for name, text in changed.items() for mask in _masks(name, text)]
    if not masks:
        return changed
    hidden = dict(pair for name, text in originals.items() for pair in _secrets(name, text))
    found = defaultdict[str, dict[int, str]](dict)
    for level in range(len(masks[0].keys)):
        waiting = defaultdict[tuple[str, ...], deque[_Mask]](deque)
        for mask in hidden:
            waiting[mask.keys[level]].append(mask)
        for mask in masks:
            if mask.number not in found[mask.file] and (same := waiting[mask.keys[level]]):
                found[mask.file][mask.number] = hidden.pop(same.popleft())
    return {name: _filled(text, found[name]) for name, text in changed.items()}


def unmasked_text(changed: str, original: str) -> str:
    return unmasked({"": changed}, {"": original})[""]


def _masks(name: str, text: str) -> Iterator[_Mask]:
    number = 0
    for row in text.splitlines() if MASK in text else ():
        if MASK in row:
            body = _MARKER.sub("", row)
            note = codec.decode(body)
            for before in body.split(MASK)[:-1]:
                label = "".join(before.split()[-1:])
                yield _Mask(name, number, note.id, note.text, label, codec.OPEN not in body)
                number += 1


def _secrets(name: str, text: str) -> Iterator[tuple[_Mask, str]]:
    """Each mask of the masked text, with what it stands for."""
    if (copy := masked(text)) == text:
        return
    first, *pieces = copy.split(MASK)
    start = len(first)
    for mask, piece in zip(_masks(name, copy), pieces, strict=True):
        is_last = mask.number == len(pieces) - 1
        end = len(text) - len(piece) if is_last else text.find(piece, start + 1)
        if end < start:
            return
        yield mask, text[start:end]
        start = end + len(piece)


def _filled(text: str, secrets: dict[int, str]) -> str:
    first, *pieces = text.split(MASK)
    while secrets:
        filled = first + "".join(secrets.get(n, MASK) + piece for n, piece in enumerate(pieces))
        again = masked(filled)
        safe = {n: s for n, s in secrets.items() if s == MASK or again.count(s) <= text.count(s)}
        if safe == secrets:
            return filled
        secrets = safe
    return text

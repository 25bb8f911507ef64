"""Keeping a memory that has ended from coming back in a quotation."""

import math
from typing import NamedTuple

from memhooks.base.model import text_hash, timestamp
from memhooks.language.prose import sentences
from memhooks.language.terms import content_words, terms
from memhooks.store.forgetting import FORGOTTEN
from memhooks.store.index import note_queries
from memhooks.store.store import Store

RESTATES = 0.75  # a sentence with this share of a memory's words says the same


class _Wording(NamedTuple):
    words: set[str]
    numbers: set[str]  # often all that the newer memory changed
    until: float


class Ended:
    """What was forgotten, and unless `superseded` is off, what was superseded or has expired."""

    def __init__(self, store: Store, *, superseded: bool = True) -> None:
        self.tombstones = store.tombstones()
        self._wordings = [
            _Wording(words, {term for term in terms(text) if term.isdigit()}, until)
            for note in (note_queries.ended(store.index()) if superseded else ())
            for until in [timestamp(note.until, end_of_day=True) if note.until else math.inf]
            for text in (note.text, note.metadata.get("quote"))
            if isinstance(text, str) and len(words := content_words(text)) > 1
        ]

    def is_in(self, text: str, said_at: float) -> bool:
        """What was said after a memory ended may name it, as in saying what replaces it."""
        if FORGOTTEN in text:
            return True
        wordings = [wording for wording in self._wordings if said_at <= wording.until]
        for line in text.splitlines() if self.tombstones or wordings else ():
            for sentence in sentences(line):
                said = set(terms(sentence))
                if text_hash(sentence) in self.tombstones or any(
                    numbers <= said and len(words & said) >= RESTATES * len(words)
                    for words, numbers, _ in wordings
                ):
                    return True
        return False

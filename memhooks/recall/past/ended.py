"""Keeping a memory that has ended from coming back in a quotation."""

import math
from functools import lru_cache
from typing import NamedTuple

from memhooks.base.model import text_hash, timestamp
from memhooks.language.prose import sentences
from memhooks.language.terms import content_words, terms
from memhooks.store.index import note_queries
from memhooks.store.quotes import FORGOTTEN
from memhooks.store.store import Store

RESTATES = 0.75  # a sentence with this share of a memory's words says the same


class EndedWording(NamedTuple):
    words: set[str]
    numbers: set[str]  # often all that a newer memory changed

    @classmethod
    def of(cls, text: str) -> "EndedWording":
        return cls(content_words(text), {term for term in terms(text) if term.isdigit()})

    def is_restated_by(self, sentence: str) -> bool:
        said = _terms(sentence)
        return self.numbers <= said and len(self.words & said) >= RESTATES * len(self.words)


class Ended:
    """What was forgotten, and unless `superseded` is off, what was superseded or has expired."""

    def __init__(self, store: Store, *, superseded: bool = True) -> None:
        self.tombstones = store.tombstones()
        self._ended = [
            (wording, timestamp(note.until, end_of_day=True) if note.until else math.inf)
            for note in (note_queries.ended(store.index()) if superseded else ())
            for text in (note.text, note.metadata.get("quote"))
            if isinstance(text, str) and len((wording := EndedWording.of(text)).words) > 1
        ]

    def is_in(self, text: str, said_at: float) -> bool:
        """What was said after a memory ended may name it, as in saying what replaces it."""
        if FORGOTTEN in text:
            return True
        wordings = [wording for wording, until in self._ended if said_at <= until]
        lines = text.splitlines() if self.tombstones or wordings else ()
        return any(
            text_hash(sentence) in self.tombstones
            or any(wording.is_restated_by(sentence) for wording in wordings)
            for line in lines
            for sentence in sentences(line)
        )


@lru_cache(maxsize=1)
def _terms(sentence: str) -> set[str]:
    return set(terms(sentence))

"""Keeping a memory that has ended from coming back in a quotation."""

from memhooks.base.model import text_hash
from memhooks.language.prose import sentences
from memhooks.language.terms import content_words, terms
from memhooks.store.forgetting import FORGOTTEN
from memhooks.store.index import note_queries
from memhooks.store.store import Store

RESTATES = 0.75  # a sentence with this share of a memory's words says the same


class Ended:
    """What was superseded, expired or forgotten."""

    def __init__(self, store: Store) -> None:
        self.tombstones = store.tombstones()
        notes = note_queries.ended(store.index())
        wordings = (text for note in notes for text in (note.text, note.metadata.get("quote")))
        # Numbers count, since they are often all that a newer memory changed.
        self.wordings = [
            (words, {term for term in terms(text) if term.isdigit()})
            for text in wordings
            if isinstance(text, str) and len(words := content_words(text)) > 1
        ]

    def is_in(self, text: str) -> bool:
        if FORGOTTEN in text:
            return True
        if not (self.tombstones or self.wordings):
            return False
        said = (sentence for line in text.splitlines() for sentence in sentences(line))
        return any(text_hash(each) in self.tombstones or self._restated(each) for each in said)

    def _restated(self, sentence: str) -> bool:
        said = set(terms(sentence))
        return any(
            numbers <= said and len(words & said) >= RESTATES * len(words)
            for words, numbers in self.wordings
        )

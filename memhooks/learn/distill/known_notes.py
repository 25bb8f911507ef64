"""The notes that the model may be shown, and which of them bear on what was said."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from memhooks.base.model import Note
from memhooks.language.terms import content_words
from memhooks.learn.core_tier import PASSING_KINDS
from memhooks.store.index import note_queries
from memhooks.store.store import Store

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_NOTE = 400  # characters


class KnownNotes:
    """They are read once, when they are first needed."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @cached_property
    def notes(self) -> list[Note]:
        lasting = note_queries.lasting(self.store.index(), PASSING_KINDS)
        return sorted((note for note in lasting if note.holds()), key=lambda note: note.text)

    def by_bearing(self, lines: list[set[str]]) -> Iterator[Note]:
        """Those that share a word with a line, or are core. Rare words count for more, and only
        the nearest line counts: a batch as a whole has words of every note."""
        import numpy as np

        nearest = np.zeros(len(self.notes))
        for line in lines:
            shared = np.zeros(len(self.notes))
            for word in sorted(line & self._holding.keys()):
                places = self._holding[word]
                shared[places] += math.log(1 + len(self.notes) / len(places))
            nearest = np.maximum(nearest, shared)
        weights = [2 if note.kind == "preference" else 1 for note in self.notes]
        sizes = np.array([len(words) + 1 for words in self._words])
        scores = weights * nearest / np.sqrt(sizes) + [note.tier == "core" for note in self.notes]
        order = np.argsort(-scores.round(9), kind="stable")
        return (self.notes[place] for place in order if scores[place])

    @cached_property
    def _words(self) -> list[set[str]]:
        return [content_words(" ".join([n.text[:MAX_NOTE], *n.on, *n.cues])) for n in self.notes]

    @cached_property
    def _holding(self) -> "dict[str, NDArray[np.int_]]":
        """For each word, the places in `notes` of those that have it."""
        import numpy as np

        places = defaultdict[str, list[int]](list)
        for place, words in enumerate(self._words):
            for word in words:
                places[word].append(place)
        return {word: np.array(found) for word, found in places.items()}

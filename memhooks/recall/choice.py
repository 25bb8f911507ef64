"""Which notes a text calls for, if any: the ranker, and then the decision to speak."""

from dataclasses import replace
from typing import NamedTuple

from memhooks.base.events import session_source
from memhooks.language.terms import terms
from memhooks.recall.candidates import Candidate
from memhooks.recall.confidence import confidences, threshold
from memhooks.recall.query import TERSE
from memhooks.recall.rank import Ranking
from memhooks.store.index.postings import Shelf
from memhooks.store.store import Store

NOTES_DEPTH, EPISODES_DEPTH = 10, 4
NEARLY = 0.03
# A session line is raw evidence, and an old prompt is always like a new one.
EPISODE_CONFIDENCE, EPISODE_BM25 = 0.9, 1.5


class Choice(NamedTuple):
    candidate: Candidate
    confidence: float
    is_wanted: bool


def choose(store: Store, text: str, session: str = "", lately: str = "") -> list[Choice]:
    """The wanted notes, then the near misses. A terse text leans on what came `lately`."""
    if not (spoken := terms(text[:2000])):
        return []
    ranking = shortlist(store, text)
    if lately and len(spoken) <= TERSE and any(c.shared for c in ranking.pool.values()):
        ranking.lean_towards(Ranking(replace(store, semantic=False), lately))
    ranked = distinct(ranking)
    notes = [candidate for candidate in ranked if candidate.shelf == Shelf.NOTES]
    choices = [
        Choice(note, sure, sure >= threshold(note))
        for note, sure in zip(notes, confidences(notes), strict=True)
    ]
    others = [c for c in ranked if not (session and c.source.endswith(session_source("", session)))]
    if others and (line := others[0]).shelf == Shelf.EPISODES:
        sure = confidences(others)[0]
        is_wanted = sure >= EPISODE_CONFIDENCE and line.signals.get("bm25", 0) >= EPISODE_BM25
        choices.append(Choice(line, sure, is_wanted))
    near = [choice for choice in choices if choice.is_wanted or choice.confidence >= NEARLY]
    return sorted(near, key=lambda choice: not choice.is_wanted)


def shortlist(store: Store, text: str) -> Ranking:
    ranking = Ranking(store, text)
    ranking.gather([Shelf.NOTES], NOTES_DEPTH)
    if ranking.query.rarity.among > ranking.query.rarity_in_notes.among:
        ranking.gather([Shelf.EPISODES], EPISODES_DEPTH)
    return ranking


def distinct(ranking: Ranking) -> list[Candidate]:
    """What is true now, best first. A note that is written twice is not its own rival."""
    first: dict[str, Candidate] = {}
    for candidate in ranking.best():
        if candidate.is_current:
            first.setdefault(candidate.text.casefold(), candidate)
    return list(first.values())

"""Signals from the terms that a note, or one of its cues, shares with the query."""

import math
from itertools import pairwise

from memhooks.recall.candidates import Candidate
from memhooks.recall.query import Query, Rarity, specificity
from memhooks.store.index.postings import Shelf

USUAL_LENGTH = 20
MAX_LENGTH = 80


def measure(query: Query, candidates: list[Candidate]) -> None:
    """Add each candidate's shared terms and its signals from words."""
    if notes := [c for c in candidates if c.shelf == Shelf.NOTES]:
        _measure(query, query.rarity_in_notes, notes)
    if others := [c for c in candidates if c.shelf != Shelf.NOTES]:
        _measure(query, query.rarity, others)


def _measure(query: Query, weighting: Rarity, candidates: list[Candidate]) -> None:
    text, rarity, weight_of = query.text.lower(), weighting.of, weighting.of.__getitem__
    plain = [terms - query.names for terms in query.passage_terms]
    passages = [(terms, math.sqrt(1 + sum(map(weight_of, terms)))) for terms in plain]
    specific = {term: rarity[term] * specificity(term) for term in rarity.keys() - query.names}
    whole = sum(rarity[term] for term in specific)
    unknown = sum(rarity[term] for term in rarity.keys() - query.counts.keys())
    asked = set(rarity)
    about_query = {
        "query_length": math.log1p(whole),
        "specific_length": math.log1p(sum(specific.values())),
        "specific_share": sum(specific.values()) / (whole + 0.5),
        "passages": math.log(len(passages)),
        "unknown": unknown / (sum(rarity.values()) + 0.5),
        "store_size": math.log1p(weighting.among),
    }
    for candidate in candidates:
        terms = candidate.terms.split()
        length = min(len(terms), MAX_LENGTH)
        candidate.shared = shared = asked.intersection(terms)
        candidate.signals |= about_query | {"length": math.log1p(length), "unshared": not shared}
        if candidate.cue_terms:
            candidate.signals |= _cue_signals(candidate, rarity)
        if not shared:
            continue
        # BM25, with each term counted once: a memory is too short for repeats to mean much.
        brevity = 2.2 / (1 + 0.6 * (1 + length / USUAL_LENGTH))
        stems = shared - query.names
        rarities = [rarity[term] for term in stems]
        total = sum(rarities)
        densest = max(sum(map(weight_of, shared & terms)) / scale for terms, scale in passages)
        phrases = query.pairs.intersection(pairwise(terms))
        code = candidate.text.lower().split("`")[1::2]
        exact = {span for span in code if len(span) > 3 and span in text}
        exact = exact or shared & query.names
        candidate.signals |= {
            "bm25": brevity * total,
            "density": brevity * total / math.sqrt(whole + 1),
            "passage_density": brevity * densest,
            "coverage": total / (whole + 0.5),
            "shared": math.log1p(len(stems)),
            "rarest": max(rarities, default=0),
            "specific": brevity * sum(specific[term] for term in stems),
            "phrase": math.log1p(sum(rarity[first] + rarity[second] for first, second in phrases)),
            "verbatim": math.log1p(sum(map(len, exact)) / 10),
        }


def _cue_signals(candidate: Candidate, rarity: dict[str, float]) -> dict[str, float]:
    """Each cue is matched by itself: three words from one say more than a word from each."""
    cues = [cue.split() for cue in candidate.cue_terms.split("\n")]
    coverage = rarest = matched = 0.0
    for cue in cues:
        if found := candidate.shared.intersection(cue):
            coverage = max(coverage, len(found) / (len(cue) + 1))
            rarest = max(rarest, sum(map(rarity.__getitem__, found)))
            matched += 1
    return {
        "cue_length": math.log1p(min(sum(map(len, cues)), USUAL_LENGTH)),
        "cue_coverage": coverage,
        "cue_rarity": rarest,
        "cues_matched": math.log1p(matched),
    }

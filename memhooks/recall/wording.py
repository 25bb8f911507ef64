"""Signals from the terms that a note shares with the query."""

import math

from memhooks.recall.candidates import Candidate
from memhooks.recall.query import Query

USUAL_LENGTH = 20


def measure(query: Query, candidates: list[Candidate]) -> None:
    rarity = query.rarity
    passages = [
        (stems := terms - query.names, sum(rarity[term] for term in stems))
        for terms in query.passage_terms
    ]
    whole = sum(rarity[term] for term in rarity.keys() - query.names)
    for candidate in candidates:
        terms = candidate.terms.split()
        shared = candidate.shared = rarity.keys() & terms
        # BM25, with each term counted once: a memory is too short for repeats to mean much.
        brevity = 2.2 / (1 + 1.2 * (0.5 + 0.5 * min(len(terms) / USUAL_LENGTH, 4)))
        stems = [rarity[term] for term in shared - query.names]
        best = [(sum(rarity[t] for t in shared & p), total) for p, total in passages if shared]
        candidate.signals |= {
            "bm25": brevity * sum(stems),
            "density": brevity * max((s / math.sqrt(t + 1) for s, t in best), default=0),
            "coverage": max((s / (t + 0.5) for s, t in best), default=0),
            "wcoverage": sum(stems) / (whole + 0.5),
            "wdensity": brevity * sum(stems) / math.sqrt(whole + 1),
            "shared": math.log1p(len(stems)),
            "rarest": max(stems, default=0),
            "identifier": math.log1p(sum(rarity[term] for term in shared & query.names)),
            "length": math.log(min(len(terms), 4 * USUAL_LENGTH) + 1),
            "query_length": math.log1p(whole),
            "store_size": math.log(query.notes + 1),
        }

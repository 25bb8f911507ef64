"""How sure recall is of each candidate, given the others: one among many alike is no find."""

import math
from itertools import pairwise

from memhooks.recall.candidates import Candidate
from memhooks.recall.weights import fitted, probability, weighed

# Stands in for the rivals that a small store lacks.
FLOOR = math.exp(-4)


def rivalry(scores: list[float]) -> list[dict[str, float]]:
    """Signals for each of those scores, which come best first."""
    odds = [math.exp(min(score, 30)) for score in scores]
    total, crowd = sum(odds), math.log(FLOOR + sum(odds[3:]))
    return [
        {"score": score, "rivals": math.log(FLOOR + max(0, total - own)), "crowd": crowd}
        for score, own in zip(scores, odds, strict=True)
    ]


def threshold(candidate: Candidate) -> float:
    """The confidence that it takes to speak, fitted at three sizes of store."""
    points, size = fitted()[candidate.evidence]["thresholds"], candidate.signals["store_size"]
    least: float = points[0][1]
    for (small, low), (large, high) in pairwise(points):
        share = (size - math.log1p(small)) / (math.log1p(large) - math.log1p(small))
        least += (high - low) * min(1, max(0, share))
    return least


def confidences(ranked: list[Candidate]) -> list[float]:
    weights = fitted()
    return [
        probability(weighed(candidate.signals | rivals, weights[candidate.evidence]["confidence"]))
        for candidate, rivals in zip(ranked, rivalry([c.score for c in ranked]), strict=True)
    ]

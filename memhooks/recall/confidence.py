"""The chance that a candidate is relevant, given its rivals, and the chance needed to offer it."""

import math
from itertools import pairwise

from memhooks.recall.candidates import Candidate
from memhooks.recall.weights import fitted, probability, weighed

LEADERS = 5  # the candidates that are judged; the rest count only as rivals
# The odds of a rival that is always there, so that a lone candidate is not certain.
FLOOR = math.exp(-4)


def rivalry(scores: list[float]) -> list[dict[str, float]]:
    """For each leading score: the log-odds of all the others, and of those past the third."""
    odds = [math.exp(min(score, 30)) for score in scores]
    total, crowd = sum(odds), math.log(FLOOR + sum(odds[3:]))
    return [
        {"score": score, "rivals": math.log(FLOOR + max(0, total - own)), "crowd": crowd}
        for score, own in zip(scores[:LEADERS], odds, strict=False)
    ]


def confidences(ranked: list[Candidate]) -> list[float]:
    """For the first `LEADERS` of the candidates, which come best first."""
    weights = fitted()
    return [
        probability(weighed(candidate.signals | rivals, weights[candidate.evidence]["confidence"]))
        for candidate, rivals in zip(ranked, rivalry([c.score for c in ranked]), strict=False)
    ]


def threshold(candidate: Candidate) -> float:
    """The confidence that it needs, interpolated between the store sizes that were fitted."""
    points, size = fitted()[candidate.evidence]["thresholds"], candidate.signals["store_size"]
    least: float = points[0][1]
    for (small, low), (large, high) in pairwise(points):
        share = (size - math.log1p(small)) / (math.log1p(large) - math.log1p(small))
        least += (high - low) * min(1, max(0, share))
    return least

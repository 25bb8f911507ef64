"""The chance that a candidate is relevant, given its rivals, and the chance needed to offer it."""

import math
from itertools import pairwise

from memhooks.recall.candidates import Candidate
from memhooks.recall.weights import fitted, probability, weighed

# The odds of a rival that is always there, so that a lone candidate is not certain.
FLOOR = math.exp(-4)
# A second note is right less often than the first, and seldom the only right one.
RUNNER_UP_THRESHOLD = 0.4


def rivalry(scores: list[float]) -> list[dict[str, float]]:
    """For each score, best first: the log-odds of all the others, and of those past the third."""
    odds = [math.exp(min(score, 30)) for score in scores]
    total, crowd = sum(odds), math.log(FLOOR + sum(odds[3:]))
    return [
        {"score": score, "rivals": math.log(FLOOR + max(0, total - own)), "crowd": crowd}
        for score, own in zip(scores, odds, strict=True)
    ]


def confidences(ranked: list[Candidate]) -> list[float]:
    weights = fitted()
    return [
        probability(weighed(candidate.signals | rivals, weights[candidate.evidence]["confidence"]))
        for candidate, rivals in zip(ranked, rivalry([c.score for c in ranked]), strict=True)
    ]


def threshold(candidate: Candidate, is_first: bool) -> float:
    """The confidence that it needs, interpolated between the store sizes that were fitted."""
    points, size = fitted()[candidate.evidence]["thresholds"], candidate.signals["store_size"]
    least: float = points[0][1]
    for (small, low), (large, high) in pairwise(points):
        share = (size - math.log1p(small)) / (math.log1p(large) - math.log1p(small))
        least += (high - low) * min(1, max(0, share))
    return least if is_first else max(least, RUNNER_UP_THRESHOLD)

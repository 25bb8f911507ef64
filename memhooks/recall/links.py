"""Following `[[links]]` out from the best pages, by personalised PageRank."""

from collections import Counter
from collections.abc import Mapping
from functools import cache

from memhooks.store.index import page_queries
from memhooks.store.index.database import Index

HOPS = 3
DAMPING = 0.6
FRONTIER = 10


def reach(index: Index, seeds: Mapping[str, float]) -> Counter[str]:
    """The share of a short random walk from those topics that lands on each other topic."""

    @cache
    def neighbours(topic: str) -> set[str]:
        return page_queries.neighbours(index, topic)

    landed, walking = Counter[str](), dict(seeds)
    for _ in range(HOPS):
        step: dict[str, float] = {}
        for topic, share in walking.items():
            for other in neighbours(topic):
                step[other] = step.get(other, 0) + DAMPING * share / len(neighbours(topic))
        landed.update(step)
        walking = dict(Counter(step).most_common(FRONTIER))
    return landed

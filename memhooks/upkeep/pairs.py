"""Which statements are worth comparing, found without looking at every pair."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from memhooks.language.judge import resemblance
from memhooks.language.phrasing import Statement

RARE_WORDS = 3
MAX_FRAME = 16
# In a small group each meets every other; in a large one, only those next to it.
SMALL_GROUP, NEIGHBOURS = 16, 2
MIN_RESEMBLANCE = 0.4


def candidate_pairs(statements: Sequence[Statement]) -> list[tuple[int, int]]:
    """Positions, the lower first, of those that share a rare word or all their words but one."""
    counts = Counter(word for statement in statements for word in statement.matter)
    by_word, by_frame = defaultdict[str, list[int]](list), defaultdict[Hashable, list[int]](list)
    for position, statement in enumerate(statements):
        shared = sorted((counts[word], word) for word in statement.matter if counts[word] > 1)
        for _, word in shared[:RARE_WORDS]:
            by_word[word].append(position)
        for frame in _frames(statement):
            by_frame[frame].append(position)
    pairs = {pair for group in by_frame.values() if len(group) > 1 for pair in _within(group)}
    for group in by_word.values():
        group.sort(key=lambda position: statements[position].claims[0].matter)
        pairs.update(
            (i, j)
            for i, j in _within(group)
            if resemblance(statements[i], statements[j]) >= MIN_RESEMBLANCE
        )
    return sorted(pairs)


def _frames(statement: Statement) -> set[int]:
    frames = set()
    for claim in statement.claims:
        if 0 < len(words := claim.matter) <= MAX_FRAME:
            frames.add(hash(frozenset(words)))
            frames.update(hash((words[:n], words[n + 1 :])) for n in range(len(words)))
    return frames


def _within(group: list[int]) -> Iterator[tuple[int, int]]:
    reach = len(group) if len(group) <= SMALL_GROUP else NEIGHBOURS
    for place, one in enumerate(group):
        for other in group[place + 1 : place + 1 + reach]:
            yield (one, other) if one < other else (other, one)

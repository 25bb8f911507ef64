"""Stores with labelled pairs planted in them, and what a dream made of those pairs."""

import random
from collections import Counter, defaultdict

from memhooks.base.model import Note, iso
from tests.support import ROOT

DAY = 86_400


def labelled_pairs(name):
    """(label, older, newer) from `tuning` or `held_out`."""
    lines = (ROOT / "tests/data/upkeep" / f"{name}.tsv").read_text("utf-8").splitlines()
    return [tuple(line.split("\t")) for line in lines]


def plant(store, pairs, now):
    """Returns each pair's label with its two ids."""
    olders = [Note(a, source="older", at=iso(now - 20 * DAY)) for _, a, _ in pairs]
    newers = [Note(b, source="newer", at=iso(now - 10 * DAY)) for _, _, b in pairs]
    sides = zip(pairs, store.add_new(olders), store.add_new(newers), strict=True)
    return [(label, older.id, newer.id) for (label, _, _), older, newer in sides]


def outcomes(planted, report):
    """By label, how many pairs met each fate. Under `other`, pairs that were not planted."""
    found = {
        "merged": report.merged,
        "replaced": report.replaced,
        "asked: contradiction": report.contradictions,
        "asked: duplicate": report.likely_duplicates,
    }
    fates = {frozenset((a.id, b.id)): fate for fate, pairs in found.items() for a, b in pairs}
    table = defaultdict(Counter)
    for label, *ids in planted:
        table[label][fates.pop(frozenset(ids), "left alone")] += 1
    table["other"].update(fates.values())
    return table


def filler(count, topics, seed=0):
    """Notes in a few sentence patterns, so that each has many that look like it."""
    chance = random.Random(seed)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]

    def word():
        return "".join(chance.choices(syllables, k=3))

    patterns = [
        "The {} service reads its settings from config/{}.yaml at start-up.",
        "Run the {} migration before the {} backfill, or rows go missing.",
        "The {} worker retries {} jobs {n} times and then alerts the on-call channel.",
        "We chose {} for the {} pipeline because the old library leaked memory under load.",
        "Never call {}_sync from a request handler; it blocks for {n} seconds on {} locks.",
    ]
    return [
        Note(
            chance.choice(patterns).format(word(), word(), n=chance.randrange(2, 99)),
            f"area {number % topics}" if topics > 1 else "general",
            source="filler",
        )
        for number in range(count)
    ]

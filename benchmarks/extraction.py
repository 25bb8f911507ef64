"""Precision and recall of extraction on labelled sentences, each read alone into an empty store.

python -m benchmarks.extraction [SET] [--misses]
"""

import re
import sys
from collections import Counter, defaultdict

from memhooks.entities.extraction.tagging import read
from tests.support import ROOT

TYPES = {"p": "person", "o": "organisation", "s": "system"}
LABEL = re.compile(r"\{([pos]):([^}]+)\}")


def examples(name):
    """Language, text, the names in it with their types, and its relations."""
    for line in (ROOT / "tests/data/entities" / f"{name}.txt").read_text("utf-8").splitlines():
        language, marked, *stated = line.split("\t")
        entities = {(name, TYPES[kind]) for kind, name in LABEL.findall(marked)}
        relations = {tuple(r.split("|")) for field in stated for r in field.split(";")}
        yield language, LABEL.sub(r"\2", marked), entities, relations


def measure(name, report=lambda *_: None):
    """For each language and measure, how many were right, found and wanted."""
    counts = defaultdict(Counter)
    for language, text, entities, relations in examples(name):
        sentences = read(text)
        typed = {entity[:2] for sentence in sentences for entity in sentence.entities}
        stated = {r[:3] for sentence in sentences for r in sentence.relations if not r.ended}
        for what, found, wanted in (
            ("names", {name for name, _ in typed}, {name for name, _ in entities}),
            ("typed names", typed, entities),
            ("relations", stated, relations),
        ):
            for group in (language, "all"):
                counts[group, what].update(
                    right=len(found & wanted), found=len(found), wanted=len(wanted)
                )
            if found != wanted and what != "names":
                report(text, "extra:", found - wanted or "", "missed:", wanted - found or "")
    return counts


def main():
    name = next((word for word in sys.argv[1:] if word != "--misses"), "held_out")
    counts = measure(name, print) if "--misses" in sys.argv else measure(name)
    for (language, what), count in sorted(counts.items()):
        precision, recall = (count["right"] / (count[n] or 1) for n in ("found", "wanted"))
        print(f"{language:4}{what:12} precision {precision:.2f}  recall {recall:.2f}", end="")
        print(f"  of {count['wanted']}")


if __name__ == "__main__":
    main()

"""How well rules are told from other prompts: `python -m benchmarks.rules [PART]`.

The sets in tests/data/rules are model-written and model-labelled. Naming a part lists its misses.
"""

import json
import sys
from collections import Counter, defaultdict

from memhooks.language.judge import relate
from memhooks.language.turns import users_words
from memhooks.learn.wording.statements import statements
from tests.support import ROOT, SHARED

DATA = ROOT / "tests/data/rules"


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def found_in(row):
    return statements(users_words(row["prompt"]), refusing=row.get("via") == "tool-rejection")


def judged():
    """Each labelled row with its group, and whether it was read rightly."""
    for row in rows(DATA / "statements.jsonl"):
        kinds = {statement.kind for statement in found_in(row)} or {"none"}
        only_asks = row["kind"] == "none" and kinds == {"correction"}
        yield row, row["kind"], kinds == {row["kind"]} or only_asks


def verdicts():
    """Each labelled pair of rules, with what the judge makes of it."""
    for row in rows(DATA / "pairs.jsonl"):
        yield row, relate(row["old"], row["new"], by_user=True).value


def main():
    right, total = Counter(), Counter()
    for row, group, is_right in judged():
        right[row["part"], group] += is_right
        total[row["part"], group] += 1
        if not is_right and row["part"] in sys.argv[1:]:
            print("missed:", row)
    for key in sorted(total):
        print(f"{key[0]:9} {key[1]:14} {right[key]} of {total[key]}")
    tally = defaultdict(Counter)
    for row, verdict in verdicts():
        tally[row["part"], "contradicting" if row["supersedes"] else "compatible"][verdict] += 1
        if (verdict == "replaces") != row["supersedes"] and row["part"] in sys.argv[1:]:
            print(f"{verdict}:", row)
    for (part, group), found in sorted(tally.items()):
        print(f"{part:9} {group:14} {dict(found.most_common())}")
    for name in ("prompts.jsonl", "machine-turns.jsonl"):
        if (path := SHARED / "data/real" / name).exists():
            found = [statement for row in rows(path) for statement in found_in(row)]
            print(f"{name}: {len(found)} statements in {len(rows(path))} turns")
            for statement in found:
                print(f"  {statement.kind}: {statement.text}")


if __name__ == "__main__":
    main()

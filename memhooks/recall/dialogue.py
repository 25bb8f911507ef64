"""Signals for searching session lines, from the lines around, the page and the speaker."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from memhooks.recall.candidates import Candidate
from memhooks.recall.query import Query

if TYPE_CHECKING:
    from memhooks.recall.meaning import Meaning

REACH = 2
_SELF = {"i", "my", "me", "we", "our"}
_OTHER = {"you", "your"}
_TIME_WORDS = """
yesterday today tonight tomorrow ago last next recently week weeks weekend month months year years
monday tuesday wednesday thursday friday saturday sunday
"""
_TIME = frozenset(_TIME_WORDS.split())


def measure(query: Query, meaning: "Meaning | None", lines: list[Candidate]) -> None:
    pages = defaultdict[tuple[str, str], dict[int, Candidate]](dict)
    for line in lines:
        pages[line.scope, line.page][line.position] = line
    asks_when = bool(re.search(r"(?i)\b(?:when (?:did|was|is|were|will)|how long)\b", query.text))
    rarity = query.rarity.of
    people = query.people | {f"@{name}" for name in query.people}
    scale = math.sqrt(1 + sum(rarity[term] for term in rarity.keys() - people))

    def covered(group: Iterable[Candidate]) -> float:
        shared = set[str]().union(*(line.shared for line in group)) - people
        return sum(rarity[term] for term in shared) / scale

    for page in pages.values():
        own = {position: covered([line]) for position, line in page.items()}
        alike = {position: line.signals.get("likeness", 0) for position, line in page.items()}
        whole = {
            "page_best": max(own.values()),
            "page_meaning": max(alike.values()),
            "page_lines": math.log(len(page)),
        }
        if meaning:
            whole["page_tokens"] = meaning.covered(page.values())
        for position, line in page.items():
            span = range(position - REACH, position + REACH + 1)
            window = [page[near] for near in span if near in page]
            before = page.get(position - 1)
            asked = before if before and "?" in before.text else None
            line.signals |= whole | _voice(line.text, asks_when)
            line.signals |= {
                "own_words": own[position],
                "pair_words": covered([line, before or line]),
                "earlier_words": own.get(position - 2, 0),  # in a dialogue, the same speaker's
                "window_words": covered(window),
                "window_meaning": max(alike.get(near, 0) for near in span),
                "answer_words": own[position - 1] if asked else 0,
                "answer_meaning": asked.signals.get("likeness", 0) if asked else 0,
                "opening": position == 0,
            }
            if meaning:
                line.signals["window_tokens"] = meaning.covered(window)


def _voice(text: str, asks_when: bool) -> dict[str, float]:
    spoken = re.findall("[a-z]+", text.lower())
    own, other = (sum(map(group.__contains__, spoken)) for group in (_SELF, _OTHER))
    return {
        "first_hand": (own - other) / (own + other + 1),
        "question": "?" in text,
        # A line that reports a fact tends to have names, numbers and the past tense.
        "names": math.log1p(len(re.findall("[a-z] [A-Z]", text))),
        "numbers": bool(re.search(r"\d", text)),
        "past_tense": math.log1p(sum(len(word) > 3 and word.endswith("ed") for word in spoken)),
        "when": asks_when and not _TIME.isdisjoint(spoken),
    }

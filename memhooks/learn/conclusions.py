"""The few sentences of an agent's answer that say what it found or did."""

import re

from memhooks.base.text import shortened
from memhooks.language.terms import content_words
from memhooks.resume.reports import statements
from memhooks.store.quotes import FORGOTTEN

BUDGET = 330
MAX_SENTENCE = 240
ECHO = 0.7  # a sentence with this share of a recalled memory's words only repeats it

_FINDING = re.compile(
    r"(?i)\b(?:because|root cause|caused? by|the (?:cause|problem|issue|bug|fix|reason)\b|due to"
    r"|turn(?:s|ed) out|tried|(?:did|does)(?:n't| not) (?:help|work)|decided|instead of|recommend)"
)


def conclusion(answer: str, told: list[str]) -> str:
    """The opening sentence, then causes and decisions, then what follows, as far as they fit."""
    echoes = [words for text in told if len(words := content_words(text)) > 1]
    candidates = [
        shortened(sentence if sentence[-1] in ".!;:。" else f"{sentence};", MAX_SENTENCE)
        for sentence in statements(answer)
        if FORGOTTEN not in sentence
        if not any(len(w & content_words(sentence)) >= ECHO * len(w) for w in echoes)
    ]
    ranked = sorted(enumerate(candidates), key=lambda p: p[0] > 0 and not _FINDING.search(p[1]))
    chosen, room = [], BUDGET
    for position, sentence in ranked:
        if len(sentence) > room:
            break
        chosen.append((position, sentence))
        room -= len(sentence) + 1
    return " ".join(sentence for _, sentence in sorted(chosen)).rstrip(":;")

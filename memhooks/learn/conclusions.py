"""The few sentences of an agent's answer that say what it found or did."""

import re

from memhooks.learn.prose import BULLET, prose_lines, sentences, shortened
from memhooks.resume.requests import content_words
from memhooks.store.forgetting import FORGOTTEN

BUDGET = 330
MAX_SENTENCE = 240
ECHO = 0.7  # a sentence with this share of a recalled memory's words only repeats it

_OPENER = re.compile(
    r"(?i)(?:(?:all )?done|perfect|great|excellent|sure|ok(?:ay)?|got it|understood|noted|thanks"
    r"|good (?:catch|question|point|call|idea)|you(?:'re| are) (?:absolutely )?(?:right|welcome))"
    r"\s*(?:[.!,:—–-]+\s*|$)"
)
_SAYS_NOTHING = re.compile(
    r"(?i)let me\b|here(?:'s| is| are)\b.{0,50}:$|(?:if you|happy to|feel free|would you|want me)\b"
    r"|memhooks:|\[…\]|\W*$|.*\?$"
)
_FINDING = re.compile(
    r"(?i)\b(?:because|root cause|caused? by|the (?:cause|problem|issue|bug|fix|reason)\b|turn(?:s|ed)"
    r" out|due to|tried|(?:did|does)(?:n't| not) (?:help|work)|decided|instead of|recommend)"
)


def conclusion(answer: str, told: list[str]) -> str:
    """The opening sentence, then causes and decisions, then what follows, as far as they fit."""
    echoes = [words for text in told if len(words := content_words(text)) > 1]
    candidates = [
        shortened(sentence, MAX_SENTENCE)
        for sentence in _sentences(answer)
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


def _sentences(answer: str) -> list[str]:
    found = []
    for line in prose_lines(re.sub(r"(?s)<memhooks>.*?(?:</memhooks>|\Z)", "", answer)):
        if re.fullmatch(r"#.*|\*\*[^*]{1,40}\*\*:?", line.strip()):
            continue
        plain = BULLET.sub("", line, count=1) if BULLET.match(line) else line
        plain = re.sub(r"\[([^\[\]]{1,200})\]\([^()]{1,400}\)", r"\1", plain).replace("**", "")
        for sentence in sentences(plain.lstrip(" ✅✓")):
            if opener := _OPENER.match(sentence):
                sentence = sentence[opener.end() :]
            if not _SAYS_NOTHING.match(sentence) and FORGOTTEN not in sentence:
                found.append(sentence if re.search(r"[.!:;。]$", sentence) else f"{sentence};")
    return found

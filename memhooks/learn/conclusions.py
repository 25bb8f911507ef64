"""The few sentences of an agent's answer that say what it found or did."""

import re
from collections.abc import Iterator

from memhooks.base.text import shortened
from memhooks.language.prose import BULLET, prose_lines, sentences
from memhooks.language.terms import content_words
from memhooks.store.forgetting import FORGOTTEN

BUDGET = 330
MAX_SENTENCE, MAX_CODE = 240, 80
ECHO = 0.7  # a sentence with this share of a recalled memory's words only repeats it

_OPENER = re.compile(
    r"(?i)(?:(?:all )?done|perfect|great|excellent|sure|ok(?:ay)?|got it|understood|acknowledged"
    r"|noted|thanks|good (?:catch|question|point|call|idea)"
    r"|you(?:'re| are) (?:absolutely )?(?:right|welcome))\s*(?:[.!,:—–-]+\s*|$)"
)
_SAYS_NOTHING = re.compile(
    r"(?i)(?:let me|if you|happy to|feel free|would you|(?:do you )?want me)\b"
    r"|memhooks:|\[…\]|\W*$|.*\?$"
    r"|(?:here(?:'s| is| are)|summary)\b.{0,50}:$"
    r"|(?:i've |i have )?(?:successfully )?(?:completed|finished) (?:the|all) \w+[.!]$"
)
_FINDING = re.compile(
    r"(?i)\b(?:because|root cause|caused? by|the (?:cause|problem|issue|bug|fix|reason)\b|due to"
    r"|turn(?:s|ed) out|tried|(?:did|does)(?:n't| not) (?:help|work)|decided|instead of|recommend)"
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
    """A sentence that ends in a colon is joined to the list item or command that it introduces."""
    found, lead = [], ""
    for line in _lines(answer):
        for sentence in sentences(line):
            if opener := _OPENER.match(sentence):
                sentence = sentence[opener.end() :]
            if _SAYS_NOTHING.match(sentence) or FORGOTTEN in sentence:
                continue
            if sentence.endswith(":"):
                lead = sentence if len(lead) < len(sentence) else lead
            elif lead or not line.startswith("\t"):
                closed = sentence if re.search(r"[.!;。]$", sentence) else f"{sentence};"
                found.append(f"{lead} {closed}".lstrip())
                lead = ""
    return found or ([lead] if lead else [])


def _lines(answer: str) -> Iterator[str]:
    """Without Markdown's marks. A code block leaves its first line, after a tab."""
    answer = re.sub(r"(?s)<memhooks>.*?(?:</memhooks>|\Z)", "", answer)
    for number, part in enumerate(re.split(r"(?m)^[ \t]*```.*", answer)):
        if number % 2:
            first = part.strip().partition("\n")[0].replace("`", "")
            yield f"\t`{shortened(first, MAX_CODE)}`"
            continue
        for line in prose_lines(part):
            if not re.fullmatch(r"#.*|\*\*[^*]{1,40}\*\*:?", line.strip()):
                plain = line.replace("**", "")
                plain = plain[bullet.end() :] if (bullet := BULLET.match(plain)) else plain
                plain = re.sub(r"\[([^\[\]]{1,200})\]\([^()]{1,400}\)", r"\1", plain)
                yield plain.strip(" \t✅✓")

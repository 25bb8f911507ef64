"""What an agent's closing message says is done, and what it says is left."""

import re
from dataclasses import dataclass, field

MAX_DONE, MAX_REMAINING = 3, 6

_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+(?:\[([ xX])\]\s*)?")
_LEFT = (
    r"(?:what'?s |work |items? |steps? )?(?:remain(?:ing|s)|next(?: steps?| up)?|to[- ]?dos?"
    r"|(?:still|left)(?: (?:to do|open|needed|missing|left))?|not (?:yet )?done|outstanding|pending"
    r"|follow[- ]ups?|open (?:items|questions|issues))(?: (?:work|items|tasks|steps|issues))?"
)
_LEFT_LABEL = re.compile(rf"(?i){_LEFT}\s*(?::\s*|$)")
_DONE_LABEL = re.compile(r"(?i)(?:done|completed|finished|summary|changes(?: made)?)\s*:\s*")
_LEFT_SENTENCE = re.compile(
    r"(?i)\b(?:still (?:needs?|ha(?:ve|s) to|to (?:do|be)|fail(?!s? \w+ly)|missing|open|left)"
    r"|(?:have|has|did)(?:n't| not) (?:yet|been able|got)|not yet|left to do|yet to be"
    r"|remains? to|what(?: remains|'s left| is left)|(?:the )?next steps? (?:is|are|would|will)"
    r"|the remaining \w+ (?:is|are)|(?:\w+n't|not) (?:\w+ ){1,6}yet\b)"
    r"|^(?:next,? (?:i|we)\b|i(?:'ll| will) |(?:you|we)(?:'ll| will)? need to)"
)
_NOTHING_LEFT = re.compile(
    r"(?i)\b(?:all done|everything is (?:done|complete)|nothing (?:else )?(?:is )?(?:left|remains))"
)
_DEED = re.compile(
    r"(?i)(?:`[^`]+`\W+)?(?:(?:i|we)(?:'ve| have)? )?(?:also |now |successfully )?"
    r"(?:[a-z]{3,}ed|made|wrote|written|rewrote|built|set up|split|put)\s"
)
_SMALL_TALK = re.compile(
    r"(?i)(?:(?:all )?done|perfect|great|excellent|sure|ok(?:ay)?|none|nothing|got it|thanks)\W*$"
    r"|let me\b|here(?:'s| is| are)\b|you(?:'re| are) (?:absolutely )?(?:right|welcome)"
    r"|(?:fixed|updated|acknowledged|found it|\d+)\W*$|.{0,20}\bcompleted the task|summary of\b"
    r"|good (?:catch|question|point|call)|(?:if you|happy to|feel free)\b"
)


@dataclass(slots=True)
class Report:
    done: list[str] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)
    nothing_left: bool = False


def read_report(message: str) -> Report:
    report = Report(nothing_left=bool(_NOTHING_LEFT.search(message)))
    listing_what_is_left = in_code = False
    for raw in message.splitlines():
        line = raw.strip()
        in_code ^= line.startswith("```")
        if in_code or not line or line.startswith(("```", "|", "[…]", "---", ">")):
            continue
        bullet = _BULLET.match(line)
        words = line[bullet.end() if bullet else 0 :].lstrip("#✅✓ ").replace("**", "")
        if not bullet and (line.startswith("#") or re.fullmatch(r"\*\*[^*]+\*\*:?", line)):
            listing_what_is_left = bool(_LEFT_LABEL.match(words))
        elif bullet and (bullet[1] == " " or (listing_what_is_left and not bullet[1])):
            report.remaining.append(words)
        else:
            listing_what_is_left = _sort_sentences(words, report)
    said = [text for text in report.done if not _SMALL_TALK.match(text)]
    deeds = [text for text in said if tells_of_work(text)]
    # The opening sentence is the agent's own summary; the rest is mostly explanation.
    report.done = list(dict.fromkeys(said[:1] + deeds if deeds else said))[:MAX_DONE]
    report.remaining = [t for t in report.remaining if not _SMALL_TALK.match(t)][:MAX_REMAINING]
    return report


def tells_of_work(sentence: str) -> bool:
    return bool(_DEED.match(sentence))


def _sort_sentences(line: str, report: Report) -> bool:
    """Returns whether the line introduces a list of what is left."""
    introduces = False
    for sentence in re.split(r"(?<=[.!?;])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])", line):
        label = _LEFT_LABEL.match(sentence)
        is_left = bool(label or _LEFT_SENTENCE.search(sentence))
        label = label or _DONE_LABEL.match(sentence)
        text = sentence[label.end() if label else 0 :].rstrip(";: ")
        introduces = is_left and (not text or sentence.endswith(":"))
        is_lead_in = sentence.endswith(":") and len(text) < 40
        if text and not (introduces or is_lead_in or text.endswith("?")):
            (report.remaining if is_left else report.done).append(text)
    return introduces

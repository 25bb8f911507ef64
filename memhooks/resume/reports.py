"""What an agent's closing message says is done, and what it says is left."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from memhooks.base.text import shortened
from memhooks.language.prose import Line, plain, read_lines, sentences
from memhooks.language.small_talk import substance

MAX_DONE, MAX_REMAINING = 3, 6
MAX_CODE = 80

_LEFT = (
    r"(?:what(?:'?s| is)? |work |items? |steps? |things )?"
    r"(?:remain(?:ing|s)|next(?: steps?| up)?|to[- ]?dos?|outstanding|pending|deferred|unfinished"
    r"|(?:still|left)(?: (?:to do|open|needed|missing|left|out|undone|for \w+(?: \w+)?))?"
    r"|not (?:yet )?(?:done|finished|implemented|addressed|covered)(?: yet)?"
    r"|(?:i|we) (?:did|have)(?:n't| not) (?:do|done|get to|finish(?:ed)?)(?: yet)?"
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
_PAST_ACTION = re.compile(
    r"(?i)(?:`[^`]+`\W+)?(?:(?:i|we)(?:'ve| have)? )?(?:also |now |successfully )?"
    r"(?:[a-z]{3,}ed|made|wrote|written|rewrote|built|set up|split|put)\s"
)


@dataclass(slots=True)
class ClosingReport:
    done: list[str] = field(default_factory=list)
    remaining: list[str] = field(default_factory=list)
    nothing_left: bool = False


def read_report(message: str) -> ClosingReport:
    report = ClosingReport(nothing_left=bool(_NOTHING_LEFT.search(message)))
    listing_what_is_left = False
    for line in _lines(message):
        if line.kind == "heading":
            listing_what_is_left = bool(_LEFT_LABEL.match(line.text))
        elif line.checked is False or (
            line.kind == "item" and listing_what_is_left and not line.checked
        ):
            report.remaining.append(line.text)
        elif line.kind != "code":
            listing_what_is_left = _sort_sentences(line.text, report)
    said = list(filter(None, map(substance, report.done)))
    actions = [text for text in said if tells_of_work(text)]
    # The opening sentence is the agent's own summary; the rest is mostly explanation.
    report.done = list(dict.fromkeys(said[:1] + actions if actions else said))[:MAX_DONE]
    report.remaining = list(filter(None, map(substance, report.remaining)))[:MAX_REMAINING]
    return report


def statements(message: str) -> list[str]:
    """Its sentences, without headings, courtesies, offers and questions.

    One that ends in a colon is joined to the item, or the first line of code, that it introduces.
    """
    found, lead_in = [], ""
    for line in _lines(message):
        if line.kind == "code":
            said = [f"`{shortened(line.text, MAX_CODE)}`"] if lead_in else []
        else:
            said = [] if line.kind == "heading" else sentences(line.text)
        for sentence in filter(None, map(substance, said)):
            if sentence.endswith(":"):
                lead_in = max(lead_in, sentence, key=len)
            else:
                found.append(f"{lead_in} {sentence}".lstrip())
                lead_in = ""
    return found or ([lead_in] if lead_in else [])


def tells_of_work(sentence: str) -> bool:
    return bool(_PAST_ACTION.match(sentence))


def _lines(message: str) -> Iterator[Line]:
    """Headings, items, text and code. A line that is all in bold serves as a heading."""
    message = re.sub(r"(?s)<memhooks>.*?(?:</memhooks>|\Z)", "", message.replace("’", "'"))
    for line in read_lines(message):
        if line.kind == "text" and re.fullmatch(r"\*\*[^*]{1,60}(?<![.!])\*\*:?", line.text):
            line = line._replace(kind="heading")
        if line.kind in ("heading", "item", "text", "code"):
            yield line._replace(text=plain(line.text).lstrip("✅✓❌⏳🚧⚠\ufe0f "))


def _sort_sentences(line: str, report: ClosingReport) -> bool:
    """Returns whether the line introduces a list of what is left."""
    introduces = False
    for sentence in sentences(line, clauses=True):
        label = _LEFT_LABEL.match(sentence)
        is_left = bool(label or _LEFT_SENTENCE.search(sentence))
        label = label or _DONE_LABEL.match(sentence)
        text = sentence[label.end() if label else 0 :].rstrip(";: ")
        introduces = is_left and (not text or sentence.endswith(":"))
        is_lead_in = sentence.endswith(":") and len(text) < 40
        if text and not (introduces or is_lead_in):
            (report.remaining if is_left else report.done).append(text)
    return introduces

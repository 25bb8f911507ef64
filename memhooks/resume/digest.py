"""An agent's reply, cut down to one line of a card."""

import re
from collections.abc import Iterator, Sequence

from memhooks.base.text import shortened
from memhooks.language.prose import abridged, sentences
from memhooks.language.small_talk import substance
from memhooks.resume.reports import reply_lines
from memhooks.resume.requests import subject_words

MAX_REPLY, MIN_POINT = 1000, 90
SECTION, POINT, DETAIL = range(3)


def digest(message: str, listed: Sequence[str] = ()) -> str:
    """A reply on one line, without code. A long one keeps its first and last paragraph, and the
    opening of each point between them."""
    points = list(_points(message, listed))
    texts = [text for text, _ in points]
    if len(" ".join(texts)) > MAX_REPLY and (middle := texts[1:-1]):
        first, last = (abridged(texts[n], MAX_REPLY // 4) for n in (0, -1))
        room = MAX_REPLY - len(first) - len(last)
        for deepest in (POINT, SECTION):  # every finding in brief, rather than half of them
            if kept := [text for text, depth in points[1:-1] if depth <= deepest]:
                middle = kept
            if len(middle) * MIN_POINT <= room:
                break
        room = max(room // max(len(middle), 1), MIN_POINT)
        texts = [first, *(_closed(shortened(text, room - 2).rstrip(":")) for text in middle), last]
    return abridged(" ".join(texts).rstrip(";"), MAX_REPLY)


def _points(message: str, listed: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Each paragraph or item, with its depth.

    A heading or a lead-in goes with the first point that it introduces.
    """
    lead_in = ""
    for line in reply_lines(message, tables=True):
        said = sentences(line.text, clauses=True) if line.kind != "code" else []
        said = [s for s in said if s.endswith(("?", "？")) or substance(s)]
        text = " ".join(s for s in said if not any(step in s for step in listed))
        if said and not text:  # what introduced a listed step goes with it
            lead_in = ""
        introduces = line.kind == "heading" or (line.kind == "text" and text.endswith(":"))
        if line.kind == "code" or (text and introduces):
            if len(subject_words(lead_in)) > (line.kind != "code"):
                yield f"{lead_in} [code];" if line.kind == "code" else f"{lead_in[:-1]}.", SECTION
            lead_in = f"{text.rstrip(':')}:" if text else ""
        elif text:
            opens = lead_in or re.match(r"\**\d+[.)]", line.raw)
            depth = SECTION if opens else DETAIL if line.raw[0].isspace() else POINT
            yield _closed(f"{lead_in} {text}".strip()), depth
            lead_in = ""
    if len(subject_words(lead_in)) > 1:
        yield f"{lead_in[:-1]}.", SECTION


def _closed(point: str) -> str:
    return point if point[-1] in ".!?:;。？！" else f"{point};"

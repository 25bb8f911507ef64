"""Reading Markdown and typed text: what each line is, and where its sentences end.

Hooks read with this, so it imports no parser: markdown-it takes longer to import than a hook has.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from memhooks.base.text import shortened, without_middle

WRAPPED_LINE = 60  # a shorter line was ended on purpose

LineKind = Literal["text", "item", "heading", "quote", "table", "rule", "fence", "code", "blank"]

CODE_SPAN = r"``?+[^`\n]++``?+"
_ITEM = r"(?:[-*+–—]\s+|[•◦▪●○■‣・·]\s*|\d{1,3}[.)]\s+)(?:\[([ xX])\](?:\s+|$))?"
_FENCE = r'(?:[-*+] +|\d{1,3}[.)] +)?(```++(?!.*`)|~~~++(?!.*~~~)|"""(?!.*"""))'
# Code spans and short quotations are matched only so that nothing inside them is.
_SENTENCE_END = (
    r"``.{1,200}?``|`[^`\n]{1,200}`|「[^「」\n]{1,200}」"
    r"|([.!?;](?:\*\*|[\"”)](?=\s+[A-Z*`]))?\s+|[。！？]+(?![」）]))"
)
_MAY_END_SENTENCE = re.compile(r"[.!?;。！？](?:[\s*\"”)]|(?<=[。！？]))")
# Full stops that end no sentence, each with the character after the space where that decides.
_ABBREVIATED = (
    r"(?:\b(?i:e\.g|i\.e|vs|cf|approx|incl)|\b(?:Dr|Mrs?|Ms|Prof|St)|\s|(?:^|[:,;] )\d)\. .?$"
    r"|(?:\b(?:etc|Inc|Ltd|Corp|Co|[JS]r|U\.[SK]|[ap]\.m)|\.\.)\. [a-z(]$|\bCo\. L$"
    r"|\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Fig|No)\. \d$"
)


class Line(NamedTuple):
    kind: LineKind
    text: str  # without its indent and the mark of its kind
    raw: str
    level: int = 0  # of a heading
    checked: bool | None = None  # of an item that has a check box


def read_lines(text: str) -> Iterator[Line]:
    """One for each line of the text. A code block that is never closed runs to the end."""
    fence = ""
    for raw in re.split(r"\r\n?|\n", text.removeprefix("\ufeff")):
        line = raw.strip()
        if fence:
            closes = line.endswith(fence) and fence not in line.rstrip(fence[0])
            yield Line("fence" if closes else "code", line, raw)
            fence = "" if closes else fence
        elif not line or line[0].isalpha():  # most lines, and no pattern is needed for them
            yield Line("text" if line else "blank", line, raw)
        elif opening := re.match(_FENCE, line):
            fence = opening[1]
            yield Line("fence", line[opening.end() :], raw)
        else:
            yield _outside_code(line, raw)


def paragraphs(text: str, *, quotes: bool = False) -> list[str]:
    """The running text and list items, with wrapped lines joined again."""
    groups: list[list[str]] = []
    last, running = "", ("text", "quote") if quotes else ("text",)
    for line in read_lines(text):
        words = line.text if line.kind in (*running, "item") else ""
        is_open = words and last and line.kind != "item" and last[-1] not in ".!?:。！？"
        if is_open and (len(last) >= WRAPPED_LINE or words[0].islower()):
            groups[-1].append(words)
        elif words:
            groups.append([words])
        elif line.kind == "rule" and line.text[0] == "=" and last:
            groups.pop()  # it was a heading
        last = words
    return [" ".join(group) for group in groups]


def sentences(paragraph: str, *, clauses: bool = False) -> list[str]:
    """Never cut in a code span or after an abbreviation. With `clauses`, at semicolons too."""
    if not _MAY_END_SENTENCE.search(paragraph):  # most lines, and far quicker to find out
        return [only] if (only := paragraph.strip()) else []
    cuts = [0]
    for found in re.finditer(_SENTENCE_END, paragraph):
        if found[1] and (clauses or found[1][0] != ";"):
            start, end = found.span()
            around = f"{paragraph[max(0, start - 8) : start + 1]} {paragraph[end : end + 1]}"
            if not re.search(_ABBREVIATED, around):
                cuts.append(end)
    parts = (paragraph[start:end].strip() for start, end in pairwise([*cuts, len(paragraph)]))
    return [part for part in parts if part]


def prose_sentences(text: str) -> list[str]:
    """The sentences of a whole text, without its code blocks, headings, quotations and tables."""
    return [sentence for part in paragraphs(text) for sentence in sentences(plain(part))]


def abridged(line: str, limit: int) -> str:
    """Its opening sentences and its last one, as far as they fit, with a mark for the rest."""
    if len(line) <= limit:
        return line
    first, *others = sentences(line, clauses=True)
    if not others:
        return without_middle(line, limit)
    # The last item of a list can mean the opposite without what introduced it.
    end = f" … {without_middle(others.pop(), limit // 3)}" if line[-1] in ".!?。！？" else " …"
    kept = shortened(first, limit - len(end))
    for sentence in others:
        if len(kept) + 1 + len(sentence) + len(end) > limit:
            break
        kept += f" {sentence}"
    return re.sub("…[;… ]*…", "…", kept + end)


def plain(text: str) -> str:
    """Without bold marks and the addresses of links. Code spans stay as they are."""
    marks = (
        r"(`[^`\n]{1,200}`)|(?<![/\w*])\*\*(?=[^\s/*])([^\n]{1,300}?)(?<![\s/])\*\*"
        r"|\[([^\[\]]{1,200})\]\([^()\s]{1,400}\)"
    )
    return re.sub(marks, r"\1\2\3", text) if "**" in text or "](" in text else text


def code_spans(text: str) -> list[str]:
    """What stands between single or double backticks, within a line."""
    return [span.strip("`") for span in re.findall(CODE_SPAN, text)]


def without_code_spans(text: str) -> str:
    return re.sub(CODE_SPAN, "", text)


def _outside_code(line: str, raw: str) -> Line:
    if heading := re.match(r"(#{1,6})(?:\s|$)", line):
        return Line("heading", line[heading.end() :].strip(" \t#"), raw, len(heading[1]))
    if re.fullmatch(r"==+|--+|(?:[-*_] *){3,}+", line):
        return Line("rule", line, raw)
    if item := re.match(_ITEM, line):
        return Line("item", line[item.end() :], raw, checked=item[1] != " " if item[1] else None)
    if line[0] == ">":
        return Line("quote", line.lstrip("> "), raw)
    return Line("table" if line[0] == "|" else "text", line, raw)

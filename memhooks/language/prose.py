"""Cutting Markdown and typed text into sentences."""

import re
from collections.abc import Iterator

BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_BREAK = re.compile(
    r"`[^`\n]{1,200}`|((?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\s\.)\s+|(?<=[。！？]))"
)


def sentences(line: str) -> list[str]:
    """Never cut inside a code span."""
    cuts = [0, *(found.end() for found in _BREAK.finditer(line) if found[1] is not None)]
    parts = (line[start:end].strip() for start, end in zip(cuts, [*cuts[1:], None], strict=True))
    return [part for part in parts if part]


def prose_lines(text: str) -> Iterator[str]:
    """The lines outside code fences, quotations and tables. Those leave empty lines."""
    fenced = False
    for line in text.splitlines():
        start = line.lstrip()
        is_fence = start.startswith(("```", "~~~", '"""'))
        fenced ^= is_fence and line.count(start[:3]) == 1
        yield "" if fenced or is_fence or start.startswith((">", "|")) else line

"""A page as lines that can be recognised in another version of it, wherever they have moved."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memhooks.store import bullet as codec
from memhooks.store.page import Page

Key = Hashable


class PageLine(NamedTuple):
    """A bullet with its continuation, a heading, a code block or one line of prose."""

    page: str
    section: Key  # a heading stands in the section that it opens
    marker: str
    body: str
    raw: str
    stated_id: str

    @property
    def is_heading(self) -> bool:
        return self.marker.startswith("#")

    @property
    def fields(self) -> dict[str, Any]:
        return _fields(self.body)

    def saying(self, text: str, fields: dict[str, Any]) -> "PageLine":
        body = f"{codec.escape(text)} {codec.comment(fields)}"
        return self._replace(body=body, raw=self.marker + body, stated_id=_id_in(body))


@dataclass(slots=True)
class Outline:
    front: dict[str, str] = field(default_factory=dict)  # each front matter key's own lines
    lines: list[PageLine] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)  # the blank lines before each line


def outline_of(text: str, name: str) -> Outline:
    page, outline = Page(text, name), Outline()
    rows = [row.rstrip("\r\n") for row in page.lines]
    key = ""
    for row in rows[page.front.start + 1 : page.front.stop - 1] if page.front else ():
        if found := re.match(r"([^\s#-][^:]*):", row):
            key = found[1].lower()
        outline.front[key] = f"{outline.front.get(key, '')}{row}\n"
    previous, seen = page.front.stop, Counter[Key]()
    section: Key = ()
    parents: list[tuple[int, Key]] = []
    for start, end, marker, body in _pieces(page, rows):
        line = PageLine(name, section, marker, body, "\n".join(rows[start:end]), _id_in(body))
        if line.is_heading:
            parents = [parent for parent in parents if parent[0] < len(marker)]
            # Not the title: renaming it on one machine must not displace what the other added.
            path = (*(key for depth, key in parents if depth > len("# ")), body.casefold())
            named = line.stated_id or (path if len(marker) > len("# ") else "#")
            seen[named] += 1
            line = line._replace(section=(section := (named, seen[named])))
            parents.append((len(marker), section))
        outline.lines.append(line)
        outline.gaps.append(start - previous)
        previous = end
    return outline


def _fields(body: str) -> dict[str, Any]:
    return codec.unpack(codec.split(body)[1])


def _id_in(body: str) -> str:
    id = _fields(body).get("id")
    return id if isinstance(id, str) else ""


def _pieces(page: Page, rows: list[str]) -> Iterator[tuple[int, int, str, str]]:
    for start, end, bullet, level in page.blocks():
        text = "\n".join(rows[start:end]).strip()
        if bullet:
            yield start, end, bullet.marker, bullet.body
        elif level:
            yield start, end, f"{'#' * level} ", text[level:].strip()
        elif text:
            yield start, end, "", text

"""A Markdown page: finding its memories, and changing some while every other byte stays."""

import dataclasses
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from memhooks.base.errors import MemhooksError
from memhooks.base.model import TIERS, Note, composed
from memhooks.language.prose import without_code_spans
from memhooks.store import bullet as codec
from memhooks.store import front_matter
from memhooks.store.bullet import Bullet
from memhooks.store.intake import clean_text
from memhooks.store.masks import unmasked_text

MAX_NAME_BYTES = 200

_BULLET = re.compile(rf"(\s*{codec.MARKER})(\S.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s(.*)")
_RULE = re.compile(r"\s*([-*_])(?:\s*\1){2,}\s*$")
_CONFLICT = re.compile(codec.CONFLICT_MARKER)
DEVICE = r"(?:con(?:in\$|out\$)?|prn|aux|nul|(?:com|lpt)[\d¹²³]) *(?:\.|$)"  # of Windows
_UNSAFE = re.compile(rf'(?i)[\x00-\x1f\x7f%\\/:*?"<>|]|^\.|^~(?=\$)|[. ]$|^(?={DEVICE}).')


def file_name(topic: str) -> str:
    """The page's file name: the topic, with what a file system would refuse encoded."""
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", topic)
    if not name or len(name.encode()) > MAX_NAME_BYTES:
        raise MemhooksError(f"a topic needs 1 to {MAX_NAME_BYTES} bytes: {topic[:60]!r}")
    return f"{name}.md"


def fence_of(line: str) -> str:
    """The backticks or tildes with which the line opens or closes a code block, if it does."""
    found = re.match(r"\s*(```++(?!.*`)|~~~+)", line)
    return found[1] if found else ""


def topic_of(page: str) -> str:
    stem = composed(PurePosixPath(page).stem)
    return re.sub(r"%([0-7][0-9A-F])", lambda found: chr(int(found[1], 16)), stem)


def links_in(text: str) -> list[str]:
    """The topics that `[[links]]` in the text point to; code spans hold none."""
    if "[[" not in text:
        return []
    prose = without_code_spans(composed(text))
    return [
        m.strip() for m in re.findall(r"\[\[([^\s\[\]|#][^\[\]|#\n]*)[^\[\]\n]{0,200}\]\]", prose)
    ]


def _as_typed(text: str, typed: str) -> str:
    """A bullet's new text, with what was only masked or left out on reading it put back."""
    return typed if text == clean_text(typed) else unmasked_text(text, typed)


class Block(NamedTuple):
    """The lines of a bullet, a heading or a code block, or else one line of prose or space."""

    start: int
    end: int
    bullet: Bullet | None = None
    level: int = 0  # of a heading


class Page:
    """The text of one page. `name` is its path within the scope."""

    def __init__(self, text: str, name: str, scope: str = "project") -> None:
        self.text, self.name, self.scope = text, name, scope
        self.topic = topic_of(name)
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        self.lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text[len(self._bom) :])
        self._newline = "\r\n" if self.lines and self.lines[0].endswith("\r\n") else "\n"
        self.front = front_matter.span(self.lines)
        self.bullets: list[Bullet] = []
        self.headings: list[tuple[int, int, str]] = []  # line, level, words
        self._scan()

    @cached_property
    def front_matter(self) -> dict[str, Any]:
        source = "".join(self.lines[self.front.start + 1 : self.front.stop - 1])
        return front_matter.read(source) if self.front else {}

    @cached_property
    def tier(self) -> str:
        """The default tier of the memories above the timeline."""
        tier = self.front_matter.get("tier")
        return tier.lower() if isinstance(tier, str) and tier.lower() in TIERS else "recall"

    @property
    def timeline_headings(self) -> list[int]:
        """The line numbers of the Timeline headings."""
        return [line for line, _, words in self.headings if self._is_timeline(line, words)]

    def note(self, bullet: Bullet) -> Note:
        note = codec.decode(bullet.body, self._tier_of(bullet.timeline))
        note.topic, note.scope, note.page = self.topic, self.scope, self.name
        note.timeline = bullet.timeline
        if codec.OPEN not in bullet.body:
            note.source = self.name
            note.kind = "episode" if self.name.startswith("sessions/") else note.kind
        return note

    def notes(self) -> list[Note]:
        return [self.note(bullet) for bullet in self.bullets]

    def blocks(self) -> Iterator[Block]:
        """All that follows the front matter."""
        bullets = {bullet.start: bullet for bullet in self.bullets}
        levels = {number: level for number, level, _ in self.headings}
        start = self.front.stop
        while start < len(self.lines):
            end = bullets[start].end if start in bullets else start + 1
            if fence := fence_of(self.lines[start]):
                while end < len(self.lines) and end not in bullets and end not in levels:
                    end += 1
                    if self.lines[end - 1].strip().startswith(fence):
                        break
            yield Block(start, end, bullets.get(start), levels.get(start, 0))
            start = end

    def bullets_with(self, ids: Collection[str]) -> Iterator[Bullet]:
        # Decoding is slow, and a line that states an id holds it word for word.
        only = next(iter(ids)) if len(ids) == 1 else ""
        for bullet in self.bullets:
            might = only in bullet.body or '{"id":' not in bullet.body
            if might and self.note(bullet).id in ids:
                yield bullet

    def rewritten(
        self, replace: Mapping[Bullet, Note | None] | None = None, add: Iterable[Note] = ()
    ) -> str:
        """The page's text with those bullets replaced or removed, and those notes added.

        A secret that was typed into a bullet stays there, though its replacement has a mask.
        """
        lines = list(self.lines) or [f"# {self.topic}{self._newline}"]
        added = list(add)
        for bullet, note in (replace or {}).items():
            lines[bullet.start : bullet.end] = [""] * (bullet.end - bullet.start)
            if note and note.text != bullet.text:
                note = dataclasses.replace(note, text=_as_typed(note.text, bullet.text))
            if note and note.timeline == bullet.timeline:
                lines[bullet.start] = self._line(note, bullet.marker)
            elif note:
                added.append(note)
        heading, end = self._timeline_span(len(lines))
        top = [self._line(note) for note in added if not note.timeline]
        below = [self._line(note) for note in added if note.timeline]
        if below and heading == len(lines):
            self._insert(lines, end, top)
            self._insert(lines, len(lines), [f"## Timeline{self._newline * 2}", *below])
        else:
            self._insert(lines, end, below)
            self._insert(lines, heading, top)
        return self._bom + "".join(lines)

    def with_front_matter(self, key: str, value: object) -> str:
        """The page's text with one key of its front matter set."""
        import yaml

        entry = yaml.safe_dump({key: value}, allow_unicode=True).replace("\n", self._newline)
        lines, fence = list(self.lines), f"---{self._newline}"
        if not self.front:
            return self._bom + "".join([fence, entry, fence, *lines])
        start = end = last = self.front.stop - 1
        for number in self.front:
            if re.match(rf"(?i){re.escape(key)}\s*:", lines[number]):
                start, end = number, number + 1
                while end < last and lines[end].startswith((" ", "\t", "- ")):
                    end += 1
        lines[start:end] = [entry]
        return self._bom + "".join(lines)

    def _tier_of(self, timeline: bool) -> str:
        return "recall" if timeline and self.tier == "core" else self.tier

    def _line(self, note: Note, marker: str = "- ") -> str:
        return f"{marker}{codec.encode(note, self._tier_of(note.timeline))}{self._newline}"

    def _insert(self, lines: list[str], before: int, new: list[str]) -> None:
        """Insert new lines before that position, above any blank lines that precede it."""
        if not new:
            return
        position = before
        while position and not lines[position - 1].strip():
            position -= 1
        if position:
            if not lines[position - 1].endswith(("\n", "\r")):
                lines[position - 1] += self._newline
            if not (_BULLET.match(lines[position - 1]) and _BULLET.match(new[0])):
                new = [self._newline, *new]
        if position == before < len(lines):
            new = [*new, self._newline]
        lines[position:position] = new

    def _timeline_span(self, length: int) -> tuple[int, int]:
        for index, (line, level, words) in enumerate(self.headings):
            if self._is_timeline(line, words):
                later = (h[0] for h in self.headings[index + 1 :] if h[1] <= level)
                return line, next(later, length)
        return length, length

    def _is_timeline(self, line: int, words: str) -> bool:
        is_title = self.topic.casefold() == "timeline" and line == self.headings[0][0]
        return words.casefold().rstrip(":") == "timeline" and not is_title

    def _scan(self) -> None:
        number, timeline_level, unclosed = self.front.stop, 0, dict[str, int]()
        while number < len(self.lines):
            line, end = self.lines[number].rstrip(), number + 1
            if (found := _BULLET.match(line)) and not _RULE.match(line):
                parts = [found[2]]
                while not parts[-1].endswith(codec.CLOSE) and self._continues(end):
                    parts.append(self.lines[end].strip())
                    end += 1
                body = codec.tidied(" ".join(parts))
                if not body.startswith(codec.OPEN):
                    self.bullets.append(Bullet(number, end, found[1], body, timeline_level > 0))
            elif heading := _HEADING.match(line):
                level, words = len(heading[1]), heading[2].strip(" \t#")
                self.headings.append((number, level, words))
                if level <= timeline_level:
                    timeline_level = 0
                if self._is_timeline(number, words):
                    timeline_level = level
            elif fence := re.match(r"\s*(```+(?!.*`)|~~~+|<!--(?!.*-->))", line):
                end = self._end_of_block(end, fence[1], unclosed)
            number = end

    def _continues(self, number: int) -> bool:
        line = codec.tidied(self.lines[number].strip()) if number < len(self.lines) else ""
        starts_block = line.startswith(("#", ">", "|", "```", "~~~", "<!--"))
        if not line or line in "-*+" or (starts_block and not line.startswith(codec.OPEN)):
            return False
        return not (_BULLET.match(line) or _RULE.match(line) or _CONFLICT.match(line))

    def _end_of_block(self, start: int, fence: str, unclosed: dict[str, int]) -> int:
        """The line after a code block or comment, or `start` if it is never closed."""
        kind = fence[0]
        if start <= unclosed.get(kind, -1):  # how far a search for its end has gone in vain
            return start
        number = start
        for number in range(start, len(self.lines)):
            line = self.lines[number].strip()
            if codec.OPEN in codec.tidied(line):
                break
            if line.endswith("-->") if kind == "<" else line.startswith(fence):
                return number + 1
        unclosed[kind] = number
        return start

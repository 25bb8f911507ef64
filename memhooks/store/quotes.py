"""Finding and erasing forgotten text, in each spelling that our files give it."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from unicodedata import normalize

from memhooks.base.model import text_hash
from memhooks.language.prose import plain
from memhooks.store import bullet as codec
from memhooks.store.page import Page, file_name, topic_of
from memhooks.store.scope import TOMBSTONES, holds_memories

FORGOTTEN = "[forgotten]"
CUT = "\n[…]\n"  # stands for the middle of a long message
# A memory's text that is shorter would be found inside much that has nothing to do with it.
MIN_QUOTED = 12
# Cards and session pages cut long text short with an ellipsis; so much of it is still a quote.
MIN_CUT = 40
# The folders of a scope that repeat what was said, rather than state memories of their own.
QUOTING = ("sessions/", "conversations/", "cards/", "documents/", "procedures/", "review/")
TEXT_MARK = "text:"

_JSON = re.compile(rf'(?m)(^\[?[{{"\[].*|(?<={re.escape(codec.OPEN)})[^<>\n]*(?={codec.CLOSE}))')
# A field whose value is one of our own words, the name of any other field, or else a string.
_JSON_STRING = re.compile(
    r'"(?:id|kind|tier|author|outcome|at|since|until|replaced_by)": ?"[\w:+-]*"|"[a-z_]+":'
    r'|"((?:[^"\\]|\\.)*+)"'
)
_JSON_ESCAPES = re.compile(r'(?:\\["\\/nrt]|\\u[0-9a-fA-F]{4})+')


class Quotes:
    """The texts of forgotten memories, which are erased from the files that repeat them."""

    shortest, shortest_cut, is_whole = MIN_QUOTED, MIN_CUT, True

    def __init__(self, texts: Iterable[str]) -> None:
        forms = {text.rstrip(".") for text in texts}
        forms |= {re.sub(r"\[\[(?:[^\[\]|]*\|)?|\]\]", "", text) for text in forms}  # as first said
        forms |= {plain(text).replace("’", "'") for text in forms}  # as a card has it
        forms |= {text.replace("'", "’") for text in forms}
        forms |= {normalize(form, text) for text in forms for form in ("NFC", "NFD")}
        longest_first = sorted(forms, key=lambda text: (-len(text), text))
        self.texts = {
            text: key_word(text[: self.shortest_cut])
            for text in longest_first
            if len(text) >= self.shortest
        }

    def __bool__(self) -> bool:
        return bool(self.texts)

    def are_in(self, content: str) -> bool:
        return self.erased(content) != content

    def erased(self, content: str) -> str:
        """The content with each quote replaced, in any letter case. JSON in it stays valid."""
        if not self.texts:
            return content
        lowered = content.lower()
        # These two go first because a pasted line of JSON is none of ours, and need not stay valid.
        content = self._without_cut_ends(content)
        for text in (text for text in self.texts if "\n" in text):
            content = content.replace(text, FORGOTTEN)
        for mark in (r"\n[…]", r"\n[\u2026]"):
            if mark in content:
                content = _erased_in(content, mark, self._without_cut_ends)
        for text, word in self.texts.items():
            if word in lowered:
                content = _erased_in(content, word, partial(self._erased_text, text))
        return content

    def cleared(self, name: str, content: str) -> str | None:
        """What becomes of that file of a scope; None if it is to be deleted."""
        if not name.startswith(QUOTING) or (erased := self.erased(content)) == content:
            return content
        if name.rpartition("/")[0] == "procedures":  # one that lost its command would guard nothing
            return re.sub(r"(?m)^- (Why|Check): .*", lambda line: self.erased(line[0]), content)
        return None if name.startswith("review/") else erased

    def renamed(self, name: str) -> str:
        """The path that a file of a scope has from now on."""
        return name

    def _without_cut_ends(self, content: str) -> str:
        """Of a text that ran into the middle which a long message lost, both ends."""
        parts = content.split(CUT)
        for at in range(1, len(parts)):
            before = parts[at - 1]
            if start := max(_overlap(before, text, self.shortest) for text in self.texts):
                parts[at - 1] = before[:-start] + FORGOTTEN
            parts[at] = _without_end(parts[at], self.texts, self.shortest) or parts[at]
        return CUT.join(parts)

    def _erased_text(self, text: str, content: str) -> str:
        if self.texts[text] not in content.lower():
            return content
        for spelling in _spellings(text):
            content = self._without(spelling, content)
        return content

    def _without(self, spelling: str, content: str) -> str:
        content = _however_set(spelling, "**" in content, self.is_whole).sub(FORGOTTEN, content)
        if len(spelling) <= self.shortest_cut:
            return content
        if (end := spelling[-self.shortest_cut :]) in content:  # its start may have been cut off
            content = re.sub(
                rf"(?:(?<=…)|(?<={re.escape(FORGOTTEN)})) ?"
                rf"((?:(?!{re.escape(FORGOTTEN)})[^…\n]){{0,{len(spelling)}}}{re.escape(end)})",
                lambda cut: _without_end(cut[1], [spelling], self.shortest_cut) or cut[0],
                content,
            )
        if "…" not in content:
            return content
        return re.sub(
            f"({re.escape(spelling[: self.shortest_cut])}[^…\n]{{0,{len(spelling)}}})…",
            lambda cut: FORGOTTEN if spelling.lower().startswith(cut[1].lower()) else cut[0],
            content,
            flags=re.IGNORECASE,
        )


class Occurrences(Quotes):
    """Texts that the user named to be forgotten, which are erased from every file."""

    shortest, shortest_cut, is_whole = 6, 16, False

    def cleared(self, name: str, content: str) -> str | None:
        if name in ("FORMAT", TOMBSTONES) or not self.are_in(content):
            return content
        if holds_memories(name):
            page = Page(content, name)
            content = page.rewritten({b: None for b in page.bullets if self.are_all_of(b.text)})
        return None if name.startswith("review/") else self.erased(content)

    def renamed(self, name: str) -> str:
        """A topic loses the text too. A card is found by its branch's name, so it keeps that."""
        if not holds_memories(name) or not self.are_in(topic := topic_of(name)):
            return name
        folder, slash, _ = name.rpartition("/")
        words = self.erased(topic).replace(FORGOTTEN, FORGOTTEN.strip("[]"))[:MIN_CUT]
        return folder + slash + file_name(f"{words} {text_hash(name)[:6]}")

    def are_all_of(self, text: str) -> bool:
        """Whether a memory would say nothing without them."""
        erased = self.erased(text)
        return erased != text and not re.search(r"\w", erased.replace(FORGOTTEN, ""))


def _erased_in(content: str, hint: str, erased: Callable[[str], str]) -> str:
    """Applies `erased` to plain text, and to each string of JSON that has the hint."""

    def erased_string(found: re.Match[str]) -> str:
        if not found[1] or hint not in found[1].lower():
            return found[0]
        left = erased(value := json.loads(found[0]))
        return found[0] if left == value else json.dumps(left, ensure_ascii=False)

    def erased_json(line: str) -> str:
        if hint not in line.lower():
            return line
        with suppress(ValueError, RecursionError):
            json.loads(line)
            left = _JSON_STRING.sub(erased_string, line)
            return left if left == line else codec.comment_safe(left)
        return erased(line)

    parts = _JSON.split(content)
    parts[::2], parts[1::2] = map(erased, parts[::2]), map(erased_json, parts[1::2])
    return "".join(parts)


def _without_end(content: str, texts: Iterable[str], shortest: int) -> str | None:
    """If the content starts with the end of one of the texts, the content with that erased."""
    backwards = content[::-1]
    end = max(_overlap(backwards, text[::-1], shortest) for text in texts)
    return FORGOTTEN + content[end:] if end else None


def _overlap(first: str, second: str, shortest: int) -> int:
    """The length of the longest end of the first text that the second starts with."""
    at = max(0, len(first) - len(second)) - 1
    while (at := first.find(second[:shortest], at + 1)) >= 0:
        if second.startswith(first[at:]):
            return len(first) - at
    return 0


@lru_cache(maxsize=256)
def _spellings(text: str) -> list[str]:
    in_json = (json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (False, True))
    return list(dict.fromkeys((text, " ".join(text.split()), codec.escape(text), *in_json)))


@lru_cache(maxsize=256)
def _however_set(spelling: str, with_bold: bool, is_whole: bool) -> re.Pattern[str]:
    """Wrapped anywhere, and with the bold marks that a text copied from a screen lacks.

    With `is_whole` it does not end inside a word or number: "port 50001" quotes no "port 5000".
    """
    bold = r"(?:\*\*)?" * with_bold
    words = (bold.join(map(re.escape, re.findall(r"\w+|.", word))) for word in spelling.split())
    end = r"(?!(?<=[a-z0-9])[a-z0-9]|(?<=\d)\.\d)" * is_whole
    return re.compile(rf"{bold}\s++{bold}".join(words) + end, re.IGNORECASE)


def key_word(text: str) -> str:
    """A word in lower case that every quote of the text holds, however it is escaped or cut."""
    words: list[str] = re.findall("[A-Za-z0-9]+", text[:MIN_CUT])
    return max(words, key=len, default="").lower()


def text_mark(text: str) -> str:
    """A tombstone by which the text can be found inside any other: length, start and hash."""
    text = text.rstrip(".")
    return f"{TEXT_MARK}{len(text)}:{text[:2].lower().encode().hex()}:{text_hash(text)[:16]}"


def marked_in(content: str, tombstones: Iterable[str]) -> set[str]:
    """The texts in the content that one of those tombstones was made from by `text_mark`."""
    found = set[str]()
    if not (marks := [mark for mark in tombstones if mark.startswith(TEXT_MARK)]):
        return found
    content = "\0".join(_readings(content))
    for mark in marks:
        with suppress(ValueError):  # it was damaged by hand
            _, length, start, digest = mark.split(":")
            opening = re.escape(bytes.fromhex(start).decode())
            for place in re.finditer(f"(?={opening})", content, re.IGNORECASE):
                text = content[place.start() : place.start() + int(length)]
                if text_hash(text).startswith(digest):
                    found.add(text)
    return found


def _readings(content: str) -> list[str]:
    """As it stands, and without the escapes of a page, of JSON, and of JSON in JSON."""
    readings = [content, codec.unescape(content)]
    for _ in range(2):
        readings.append(_JSON_ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), readings[-1]))
    return list(dict.fromkeys(readings))

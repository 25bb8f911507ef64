"""Edit JSON, JSONC or JSON5 by position, so that every other byte stays as it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_SPACE = re.compile(r"[ \t\r\n]*")
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRIVIA = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT.pattern})*+", re.DOTALL)
_JSON5_WORD = re.compile(r"""(?s)(['"])((?:(?!\1)[^\\\n]|\\\r?.)*+)\1|[\w$.+-]+""")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int
    value: Any
    comma: int = 0  # where the comma after it is, if it has one


class JsonText:
    """A document whose edits can be undone exactly.

    `empties` keeps the spelling of each empty value that was filled, by its path. On removal
    such a value is put back, while a container that was made on the way is removed too.
    """

    def __init__(self, text: str, syntax: str, empties: dict[str, str]) -> None:
        self.text, self.syntax, self.empties = text, syntax, empties
        self.newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r"\n([ \t]+)[\"'\w]", text)
        self.indent = indented[1] if indented else "  "
        self._set_text(text)

    def get(self, keys: Keys) -> Any:
        return lookup(self.data, keys)

    def put(self, keys: Keys, value: Any) -> None:
        """Set a key or replace an item; an index one past the end appends."""
        if self._skip(0) == len(self.text):
            self.empties["blank"] = self.text
            lead = self.newline if self.text.strip() and self.text[-1] != "\n" else ""
            self._set_text(f"{self.text}{lead}{{}}{self.newline}")
        trail = self._trail(keys)
        found, node = len(trail) - 1, trail[-1]
        if found < len(keys) and not node.value:
            self.empties.setdefault(json.dumps(keys[:found]), self._source(node))
        if found == len(keys) or node.value is None:
            rendered = self._render(nest(keys[found:], value), self._margin(node.start))
            self._splice(node.value_start, node.end, rendered)
        elif isinstance(node.value, list if isinstance(keys[found], int) else dict):
            self._insert(node, keys[found], nest(keys[found + 1 :], value))
        else:
            wanted = "a list" if isinstance(keys[found], int) else "an object"
            raise ValueError(f"{'.'.join(map(str, keys[:found]))} is not {wanted}")

    def remove(self, keys: Keys) -> None:
        self._cut(self._trail(keys[:-1])[-1], keys[-1])
        keys = keys[:-1]
        node = self._trail(keys)[-1]
        if self._source(node)[1:-1].strip():
            return
        if keys and json.dumps(keys) not in self.empties:
            self.remove(keys)
            return
        self._splice(node.value_start, node.end, self.empties.pop(json.dumps(keys), "{}"))
        blank = self.empties.get("blank")
        if not keys and blank is not None and self.text.removeprefix(blank).strip() == "{}":
            self._set_text(self.empties.pop("blank"))

    def _set_text(self, text: str) -> None:
        self.text = text
        start = self._skip(0)
        if start == len(text):
            self.data: Any = {}
            return
        self.data, end = self._value(start)
        if self._skip(end) < len(text):
            raise json.JSONDecodeError("Extra data", text, self._skip(end))
        if not isinstance(self.data, dict):
            raise ValueError("it does not hold an object")
        self._root = Member("", start, start, end, self.data)

    def _splice(self, start: int, end: int, text: str) -> None:
        self._set_text(self.text[:start] + text + self.text[end:])

    def _source(self, node: Member) -> str:
        return self.text[node.value_start : node.end]

    def _skip(self, at: int) -> int:
        skipped = (_SPACE if self.syntax == "json" else _TRIVIA).match(self.text, at)
        return skipped.end() if skipped else at

    def _value(self, at: int) -> tuple[Any, int]:
        opener = self.text[at : at + 1]
        if self.syntax == "json5" and opener not in '"{[':
            return self._word(at)
        try:
            return _DECODER.raw_decode(self.text, at)
        except json.JSONDecodeError:
            if self.syntax == "json5" and opener == '"':  # it has more escapes than JSON
                return self._word(at)
            if self.syntax == "json" or opener not in ("{", "["):
                raise
        members, end = self._members(at)
        values = {member.key: member.value for member in members}
        return (values if opener == "{" else list(values.values())), end

    def _word(self, at: int) -> tuple[Any, int]:
        """A bare key, string or literal of JSON5."""
        word = _JSON5_WORD.match(self.text, at)
        if not word:
            raise json.JSONDecodeError("Expecting value", self.text, at)
        literals = {"true": True, "false": False, "null": None}
        return literals.get(word[0], word[0] if word[2] is None else word[2]), word.end()

    def _members(self, opening: int) -> tuple[list[Member], int]:
        text, members = self.text, list[Member]()
        closer = "}" if text[opening] == "{" else "]"
        at = self._skip(opening + 1)
        while not text.startswith(closer, at):
            if members and not members[-1].comma:
                raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
            start, key = at, len(members)
            if closer == "}":
                key, at = self._value(at)
                if not (isinstance(key, str) and text.startswith(":", at := self._skip(at))):
                    raise json.JSONDecodeError("Expecting a key and ':'", text, start)
                at = self._skip(at + 1)
            value, end = self._value(at)
            after = self._skip(end)
            comma = after if text.startswith(",", after) else 0
            members.append(Member(key, start, at, end, value, comma))
            at = self._skip(after + 1) if comma else after
        return members, at + 1

    def _trail(self, keys: Keys) -> list[Member]:
        """The root, then each member along `keys` as far as they exist."""
        trail = [self._root]
        for key in keys:
            if not isinstance(trail[-1].value, dict | list):
                break
            members = {member.key: member for member in self._members(trail[-1].value_start)[0]}
            if key not in members:
                break
            trail.append(members[key])
        return trail

    def _margin(self, at: int) -> str:
        margin = _INDENT.match(self.text, self.text.rfind("\n", 0, at) + 1)
        return margin[0] if margin else ""

    def _starts_line(self, member: Member) -> bool:
        return self.text.endswith("\n" + self._margin(member.start), 0, member.start)

    def _render(self, value: Any, margin: str | None) -> str:
        if margin is None:
            return json.dumps(value, ensure_ascii=False)
        lines = json.dumps(value, ensure_ascii=False, indent=self.indent)
        return lines.replace("\n", self.newline + margin)

    def _insert(self, node: Member, key: str | int, value: Any) -> None:
        text, close = self.text, node.end - 1
        members = self._members(node.value_start)[0]
        label = "" if isinstance(key, int) else f"{json.dumps(key, ensure_ascii=False)}: "
        at = len(text[:close].rstrip(" \t\r\n"))
        if not members:
            outer = self._margin(node.value_start)
            inner = outer + self.indent
            item = self.newline + inner + label + self._render(value, inner)
            bare = at == node.value_start + 1
            self._splice(at, close if bare else at, item + (self.newline + outer if bare else ""))
            return
        last = members[-1]
        if "\n" in text[at:close] or self._starts_line(last):
            margin = self._margin(last.start)
            item = self.newline + margin + label + self._render(value, margin)
        else:
            item = " " + label + self._render(value, None)
        if last.comma:
            self._splice(at, at, item + ",")
        else:
            self._splice(last.end, at, "," + text[last.end : at] + item)

    def _cut(self, node: Member, key: str | int) -> None:
        text, members = self.text, self._members(node.value_start)[0]
        index = max(n for n, member in enumerate(members) if member.key == key)
        member = members[index]
        head, tail = text[: member.start], text[member.end :]
        if member.comma:
            tail = text[member.end : member.comma] + text[member.comma + 1 :]
        elif index:
            comma = members[index - 1].comma
            head = head[:comma] + head[comma + 1 :]
        lead = text[(members[index - 1].end if index else node.value_start) : member.start]
        if index and member.comma:  # the comma before it stays, and ends any comment's line
            lead = text[members[index - 1].comma : member.start]
        after_line_comment = any(found[1] == "/" for found in _COMMENT.findall(lead)[-1:])
        leads_line = member is not members[-1] and (not index or self._starts_line(member))
        if (after_line_comment or leads_line) and tail.lstrip(" \t")[0] not in "\r\n":
            self._set_text(head + tail.lstrip(" \t"))  # what follows takes its place
        else:
            self._set_text(head.rstrip(" \t\r\n") + tail)


def lookup(value: Any, keys: Keys) -> Any:
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and key < len(value):
            value = value[key]
        else:
            return None
    return value


def nest(keys: Keys, value: Any) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value

"""Edit TOML a whole table at a time, so that every other byte stays as it was.

Each added table is marked on its header line. There is no end marker, because a host that
rewrites the file puts its own tables wherever it likes.
"""

import re
import tomllib
from typing import Any, NamedTuple

import tomli_w

from memhooks.install.json_text import Keys, lookup, nest

MARK = " # memhooks"
_SET_ASIDE = "# Until memhooks is uninstalled: "
_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?:[^"\\\n]|\\.)*+"'
    r"|'[^'\n]*+'"
    r"""|#[^\r\n]*+|[^][{}\s"'#]++|[][{}\n]""",
    re.DOTALL,
)


class Section(NamedTuple):
    keys: tuple[str | int, ...]  # with the index, for an item of an array of tables
    start: int
    header_end: int
    end: int


class TomlText:
    def __init__(self, text: str) -> None:
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self._set_text(text)

    def get(self, keys: Keys) -> Any:
        return lookup(self.data, keys)

    def put(self, keys: Keys, table: Any) -> None:
        """Write a table at the end, in place of any of that name; an index adds to an array."""
        if self.get(keys) is not None:
            self.remove(keys)
        if not isinstance(table, dict):  # a top-level key, which must come before every table
            at = self.text.find("\n") + 1 if self.text.startswith("#:schema") else 0
            line = tomli_w.dumps(nest(keys, table)).rstrip() + MARK + self.newline
            self._set_text(self.text[:at] + line + self.text[at:])
            return
        if self.get(keys[:1]) in ([], {}):
            self._set_text(re.sub(_empty_value(keys[0]), rf"{_SET_ASIDE}\g<0>", self.text, count=1))
        if isinstance(keys[-1], int):
            block = f"[{_header(keys[:-1])}]\n{tomli_w.dumps(table)}"
        else:
            block = tomli_w.dumps(nest(keys, table))
        block = block.rstrip().replace("\n", f"{MARK}\n", 1).replace("\n", self.newline)
        body = self.text.removesuffix(self.newline)
        before = body + self.newline * 2 if self.text else ""
        self._set_text(before + block + (self.text[len(body) :] if self.text else self.newline))

    def remove(self, keys: Keys) -> None:
        if not isinstance(self.get(keys), dict):
            line = rf"(?m)^{re.escape(str(keys[0]))}[ \t]*=.*\n?"
            self._set_text(re.sub(line, "", self.text, count=1))
            return
        text, sections = self.text, self._sections(keys)
        for section in reversed(sections):
            head, tail = text[: section.start].rstrip(" \t"), text[section.end :]
            for _ in range(2):
                if head:
                    head = head.removesuffix(self.newline)
                else:
                    tail = tail.removeprefix(self.newline)
            text = head + tail
        self._set_text(text)
        if self.get(keys[:1]) is None:
            aside = _empty_value(keys[0]).replace("^", f"^{_SET_ASIDE}")
            self._set_text(re.sub(aside, r"\1", self.text, count=1))

    def rename(self, keys: Keys, name: str) -> None:
        section = self._sections(keys)[0]
        header = _header([*keys[:-1], name])
        self._set_text(self.text[: section.start] + header + self.text[section.header_end :])

    def _set_text(self, text: str) -> None:
        self.text, self.data = text, tomllib.loads(text)

    def _sections(self, under: Keys) -> list[Section]:
        sections: list[Section] = []
        counts: dict[tuple[str | int, ...], int] = {}
        for start, code_end, end in _statements(self.text):
            if self.text[start] == "[":
                keys = _section_keys(self.text[start:code_end], counts)
                sections.append(Section(keys, start, code_end, end))
            elif sections:
                sections[-1] = sections[-1]._replace(end=end)
        found = [section for section in sections if section.keys[: len(under)] == tuple(under)]
        if not found:
            raise ValueError(f"{'.'.join(map(str, under))} is written inline, not as a [table]")
        return found


def _empty_value(key: str | int) -> str:
    """An inline `key = []`, which no table may extend."""
    return rf"(?m)^({re.escape(str(key))}[ \t]*=[ \t]*(?:\[[ \t]*\]|\{{[ \t]*\}}))"


def _header(keys: Keys) -> str:
    return tomli_w.dumps(nest(keys, {})).strip()


def _statements(text: str) -> list[tuple[int, int, int]]:
    """For each header or key-value pair: its start, its end, and its end with any comment."""
    statements: list[tuple[int, int, int]] = []
    depth, within = 0, False
    for token in _TOKEN.finditer(text):
        word = token[0]
        depth += (word in ("[", "{")) - (word in ("]", "}"))
        if word == "\n":
            within = depth > 0
        elif within:
            start, code_end, _ = statements[-1]
            statements[-1] = start, code_end if word[0] == "#" else token.end(), token.end()
        elif word[0] != "#":
            statements.append((token.start(), token.end(), token.end()))
            within = True
    return statements


def _section_keys(header: str, counts: dict[tuple[str | int, ...], int]) -> tuple[str | int, ...]:
    keys: tuple[str | int, ...] = ()
    table: Any = tomllib.loads(header)
    while table:
        ((name, table),) = table.items()
        keys += (name,)
        if isinstance(table, list):
            counts[keys], table = counts.get(keys, -1) + 1, None
        if keys in counts:
            keys += (counts[keys],)
    return keys

"""What linters and type checkers report: a file, a rule and a message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memhooks.shell.error_reading import own_lines

_FILE = r"(?P<file>[^\s:()\[]+\.[A-Za-z]\w{0,5})"
_PLACE = rf"{_FILE}(?::\d+(?::\d+)?|\(\d+,\d+\)):? (?:- )?"
_LEVEL = r"(?:(?i:error|warning)(?:: +| {2,}| (?=[A-Z]+\d)))"
_MESSAGE = r"(?P<message>\S.*?)"
_CODE = r"(?P<rule>[A-Z]{1,6}\d{2,5}):? (?:\[\*\] )?"

_ON_ONE_LINE = (
    # rubocop
    rf"{_PLACE}[CWEFR]: (?:\[\w+\] )?(?P<rule>\w+/[\w/]+): {_MESSAGE}",
    # golangci-lint, pylint, mypy, pyright, shellcheck, clang-tidy, swiftlint, ktlint
    rf"{_PLACE}{_LEVEL}?{_MESSAGE} +[(\[](?P<rule>[A-Za-z@-][\w@/:.=-]+)[)\]]",
    # tsc, ruff, flake8, the .NET compiler
    rf"{_PLACE}{_LEVEL}?{_CODE}{_MESSAGE}",
)
# eslint and stylelint name the file once, above its findings.
_UNDER_A_FILE = rf"\d+:\d+ +(?:{_LEVEL}|[✖⚠] +){_MESSAGE} {{2,}}(?P<rule>[\w@/-]+)"
# These spread a finding over lines: ruff, clippy and rustc, biome, oxlint.
_OVER_LINES = (
    rf"^{_CODE}{_MESSAGE}\n--> {_FILE}:",
    rf"^(?:error|warning): {_MESSAGE}\n--> {_FILE}:.*\n(?:(?!error|warning).*\n){{0,30}}?"
    r"= (?:note|help): .*(?:index\.html#|`#\[\w+\(|`-[DW] )(?P<rule>[\w:-]+)",
    rf"^{_PLACE}(?P<rule>lint/\S+) .*\n[×✖!⚠i] {_MESSAGE}$",
    rf"^[×⚠x!] [\w-]+\((?P<rule>[\w/-]+)\): {_MESSAGE}\n\S+\[{_FILE}:",
)


class Finding(NamedTuple):
    file: str
    rule: str
    message: str


def findings(output: str) -> Iterator[Finding]:
    lines, heading = own_lines(output), ""
    for line in lines:
        if re.fullmatch(_FILE, line):
            heading = line
        elif heading and (found := re.fullmatch(_UNDER_A_FILE, line)):
            yield Finding(heading, found["rule"], found["message"])
        elif found := next(filter(None, (re.fullmatch(p, line) for p in _ON_ONE_LINE)), None):
            yield Finding(**found.groupdict())
    text = "\n".join(lines) + "\n"
    for pattern in _OVER_LINES:
        yield from (Finding(**found.groupdict()) for found in re.finditer(pattern, text, re.M))

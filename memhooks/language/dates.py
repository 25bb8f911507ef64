"""Dates as people write them: "2026-10-02", "3 May 2023", "in June", "2024年3月"."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FULL_NAME = "january|february|march|april|june|july|august|september|october|november|december"
_MONTH = rf"(?P<m>{_FULL_NAME}|sept|{'|'.join(_MONTHS)})\b\.?"
_YEAR, _DAY = r"(?P<y>(?:19|20)\d\d)", r"(?P<d>\d\d?)(?:st|nd|rd|th)?\b"
# "may" is mostly a verb, so with no year it needs its capital or a preposition.
_NOT_A_VERB = r"(?:(?<=\b[io]n )|(?!(?:\d\d? )?(?-i:may)\b))"
# Each form sees only what those before it left.
_FORMS = (
    rf"(?<![\d.-]){_YEAR}[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)(?!\d)",
    rf"(?<!\d){_YEAR} ?[年년](?: ?(?P<m>\d\d?) ?[月월](?: ?(?P<d>\d\d?) ?[日일号號])?)?",
    r"(?<!\d)(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일号號]",
    rf"\b{_DAY} (?:of )?{_MONTH},? {_YEAR}\b",
    rf"\b{_MONTH},? (?:{_DAY},? ?)?{_YEAR}\b",
    rf"\b{_NOT_A_VERB}{_DAY} (?:of )?{_MONTH}",
    rf"\b{_NOT_A_VERB}{_MONTH} {_DAY}",
    rf"\b(?P<m>{_FULL_NAME}|(?<=\bin )may)\b",
    rf"\b(?:in|since|until|Q[1-4]) {_YEAR}\b(?![-/.]\d)",
)


class WrittenDate(NamedTuple):
    """A part that was left out is 0."""

    year: int
    month: int
    day: int

    @property
    def first_day(self) -> date:
        """With no year it lies in 2000, which has every day that a year can have."""
        return date(self.year or 2000, self.month or 1, self.day or 1)

    @property
    def iso(self) -> str:
        """As `2026`, `2026-10` or `2026-10-02`."""
        return self.first_day.isoformat()[: 10 if self.day else 7 if self.month else 4]


def dates_in(text: str) -> list[WrittenDate]:
    """In order. 01/02/2024 is not read, since it may be in either of two months."""
    found = {}
    for form in _FORMS:
        for match in re.finditer(form, text, re.IGNORECASE):
            text = f"{text[: match.start()]}{' ' * len(match[0])}{text[match.end() :]}"
            year, month, day = (match.groupdict().get(part) or "0" for part in "ymd")
            with suppress(ValueError):
                number = _MONTHS.index(month[:3].lower()) + 1 if month.isalpha() else int(month)
                written = WrittenDate(int(year), number, int(day))
                if written.first_day and (written.month or not written.day):
                    found[match.start()] = written
    return [found[start] for start in sorted(found)]

"""The days that a query names: "on 3 May 2023", "in June", "2026-10-02", "last week"."""

import math
import re
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

_MONTH_NAMES = """
january february march april may june july august september october november december
"""
MONTHS = _MONTH_NAMES.split()
# How many days ago each begins and ends.
RELATIVE = {
    "today": (0, 0),
    "yesterday": (1, 1),
    "this week": (6, 0),
    "last week": (13, 4),
    "this month": (30, 0),
    "last month": (60, 15),
}
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_WRITTEN = rf"\b(?:{_DAY} (?:of )?)?({'|'.join(MONTHS)})\b,? ?(?:{_DAY})?,? ?((?:19|20)\d\d)?"
# People tell of a thing for days after it, and seldom before.
DAYS_BEFORE, DAYS_AFTER = 2, 7


class Period(NamedTuple):
    first: date
    last: date
    yearly: bool = False  # no year was named

    def nearness(self, day: date) -> float:
        """1 within the period, falling away outside it."""
        shift = round((day - self.first).days / 365.25) * 365.25 if self.yearly else 0
        early, late = (self.first - day).days + shift, (day - self.last).days - shift
        return math.exp(-max(0, early / DAYS_BEFORE, late / DAYS_AFTER))

    def latest(self, by: date) -> "Period":
        """With no year named, the last time that it began by that day."""
        if not self.yearly:
            return self
        shift = timedelta(round((by - self.first).days // 365.25 * 365.25))
        return Period(self.first + shift, self.last + shift)


def period_in(text: str) -> Period | None:
    text = text.lower()
    with suppress(ValueError):
        if found := re.search(r"\b(?:19|20)\d\d-\d\d-\d\d\b", text):
            return Period(day := date.fromisoformat(found[0]), day)
        for found in re.finditer(_WRITTEN, text):
            number, name, year = found[1] or found[3], found[2], found[4]
            if number or year or name != "may" or text.endswith("in ", 0, found.start()):
                day = date(int(year or 2000), MONTHS.index(name) + 1, int(number or 1))
                return Period(day, day if number else day + timedelta(30), yearly=not year)
    for phrase, (first, last) in RELATIVE.items():
        if phrase in text:
            return Period(date.today() - timedelta(first), date.today() - timedelta(last))
    return None

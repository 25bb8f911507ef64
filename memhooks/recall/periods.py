"""The days that a query names: "on 3 May 2023", "in June", "2026-10-02", "last week"."""

import math
from datetime import date, timedelta
from typing import NamedTuple

from memhooks.language.dates import dates_in

# How many days ago each begins and ends.
RELATIVE = {
    "today": (0, 0),
    "yesterday": (1, 1),
    "this week": (6, 0),
    "last week": (13, 4),
    "this month": (30, 0),
    "last month": (60, 15),
}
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
    for written in dates_in(text):
        if written.month:
            day = written.first_day
            return Period(day, day if written.day else day + timedelta(30), not written.year)
    for phrase, (first, last) in RELATIVE.items():
        if phrase in text.lower():
            return Period(date.today() - timedelta(first), date.today() - timedelta(last))
    return None

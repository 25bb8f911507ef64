"""The log: tagged events, on a page for each day."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from memhooks.base.errors import MemhooksError
from memhooks.base.model import USER, Note, iso, timestamp
from memhooks.store.entities import listed
from memhooks.store.index import note_queries
from memhooks.store.intake import clean_text
from memhooks.store.store import Store

DAILY = "sessions/daily/"
MAX_DAYS = 36_500


def log(
    store: Store, text: str, tags: Sequence[str] = (), day: str = "", author: str = USER
) -> Note:
    """Add an event to today's page, or to that day's."""
    when = datetime.combine(day_of(day), datetime.now().time())
    name = when.date().isoformat()
    metadata = {"tags": _plain(tags)} if _plain(tags) else {}
    note = Note(text, name, "episode", "recall", "log", author, iso(when.timestamp()))
    note.page, note.metadata = f"{DAILY}{name}.md", metadata
    return store.add(note)


def events(store: Store, day: str = "", days: int = 1, tags: Sequence[str] = ()) -> list[Note]:
    """Those of the `days` that end with that day, oldest first, that have all the tags."""
    first, last = span(day, days)
    notes = note_queries.on_pages(store.index(), f"{DAILY}{first}.md", f"{DAILY}{last}.md")
    return [note for note in notes if note.holds() and set(_plain(tags)) <= set(tags_of(note))]


def tags_of(note: Note) -> list[str]:
    """Those given with it, and the #hashtags in it."""
    written = re.findall(r"(?<!\S)#([^\W\d][\w/-]*)", note.text)
    return _plain([*listed(note.metadata.get("tags")), *written])


def day_of(text: str) -> date:
    if (back := {"": 0, "today": 0, "yesterday": 1}.get(text.strip().lower())) is not None:
        return date.today() - timedelta(back)
    return date.fromtimestamp(timestamp(text))


def span(day: str, days: int) -> tuple[date, date]:
    last = day_of(day)
    if not 0 < days <= min(MAX_DAYS, last.toordinal()):
        raise MemhooksError(f"the number of days must be from 1 to {MAX_DAYS:,}, not {days}")
    return last - timedelta(days - 1), last


def bounds(first: date, last: date) -> tuple[float, float]:
    """From the first day's start to the last one's end, in local time."""
    start, end = datetime.combine(first, time.min), datetime.combine(last, time.max)
    return start.timestamp(), end.timestamp()


def _plain(tags: Sequence[str]) -> list[str]:
    parts = (
        part.strip().lstrip("#").casefold() for tag in tags for part in clean_text(tag).split(",")
    )
    return list(dict.fromkeys(filter(None, parts)))

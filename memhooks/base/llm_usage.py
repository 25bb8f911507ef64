"""What this machine has spent on language models, and which of them are failing."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.model import DAY

DAYS_KEPT = 30
FIRST_REST, LONGEST_REST = 5 * 60, 6 * 3600  # seconds


class CapError(MemhooksError):
    """The day's calls are used up."""


class Spent(NamedTuple):
    calls: int = 0
    tokens_sent: int = 0
    tokens_received: int = 0


class Outage(NamedTuple):
    failures: int  # in a row
    at: float  # of the last
    reason: str

    @property
    def until(self) -> float:
        """When a background call may be tried again."""
        return self.at + min(LONGEST_REST, FIRST_REST << 2 * min(self.failures - 1, 8))


def spent_today(home: Home) -> Spent:
    return Spent(*_read(home, "days").get(_day(), ()))


def spent_lately(home: Home) -> Spent:
    days = (spent for day, spent in _read(home, "days").items() if day > _day(DAYS_KEPT))
    return Spent(*map(sum, zip(*days, strict=True)))


def count_call(home: Home, cap: int | None) -> None:
    with _changing(home, "days") as days:
        today = Spent(*days.get(_day(), ()))
        if cap is not None and today.calls >= cap:
            raise CapError(f"today's {cap} model calls (llm_daily_calls) are used up")
        days[_day()] = today._replace(calls=today.calls + 1)
        for old in sorted(days)[:-DAYS_KEPT]:
            del days[old]


def count_tokens(home: Home, sent: int, received: int) -> None:
    with _changing(home, "days") as days:
        calls, sent_before, received_before = Spent(*days.get(_day(), ()))
        days[_day()] = Spent(calls, sent_before + sent, received_before + received)


def outages(home: Home) -> dict[str, Outage]:
    """By name, the models whose last call failed."""
    return {name: Outage(*row) for name, row in _read(home, "outages").items()}


def is_resting(home: Home, model: str) -> bool:
    outage = outages(home).get(model)
    return outage is not None and outage.at <= time.time() < outage.until


def record_failure(home: Home, model: str, reason: str) -> None:
    with _changing(home, "outages") as table:
        table[model] = Outage(table.get(model, [0])[0] + 1, time.time(), reason)


def record_success(home: Home, model: str) -> None:
    with _changing(home, "outages") as table:
        table.pop(model, None)


def _day(days_ago: int = 0) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(time.time() - days_ago * DAY))


def _read(home: Home, part: str) -> dict[str, Any]:
    return dict(files.read_table(home.run_file("llm-usage.json")).get(part, {}))


@contextmanager
def _changing(home: Home, part: str) -> Iterator[dict[str, Any]]:
    path = home.run_file("llm-usage.json")
    with home.lock("llm"):
        table = files.read_table(path)
        yield table.setdefault(part, {})
        files.write_atomically(path, json.dumps(table), flush=False)

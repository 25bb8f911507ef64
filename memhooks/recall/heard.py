"""What an agent's context holds already, so that it is not told the same again."""

from memhooks.base.events import Event
from memhooks.recall.due import Due
from memhooks.recall.triggers import can_wait
from memhooks.store.journal import Journal

LATELY = 30  # tool calls, after which a note has sunk out of the agent's attention
RETRYING = 15  # tool calls, within which the same error is still the same struggle
_CALLS = ("command", "tool", "read", "edit")


class Heard:
    def __init__(self, journal: Journal, subagent: str) -> None:
        self._events = journal.context(subagent)
        self._told = self._events.told

    def reason_to_withhold(self, due: Due, now: Event) -> str:
        """Empty if it is news, or if its moment calls for it once more."""
        tellings = [(at, told) for at, told in self._told if due.note.id in told.data["ids"]]
        if not tellings:
            return ""
        at, last = tellings[-1]
        since = self._events[at:]
        calls = sum(event.kind in _CALLS for event in since)
        if due.trigger == "error":
            was_at_error = last.data["on"] == "command" and _trigger(last, due) == "error"
            is_retry = was_at_error and calls <= RETRYING and not _moved_on(since, now)
            return "it was told at this error just now" if is_retry else ""
        is_due_again = False
        if due.trigger == "call" and now.kind != "command" and not can_wait(due.note):
            if due.note.expect:  # a call that lacks it shows that the profile was not enough
                is_due_again = calls > LATELY or last.data["on"] == "start"
            elif calls > LATELY:  # with nothing to expect, no call shows that it was forgotten
                was_at_call = any(_trigger(told, due) == "call" for _, told in tellings)
                is_due_again = due.note.is_lesson or not was_at_call
        return "" if is_due_again else "it was told already"

    def has_withheld(self, due: Due) -> bool:
        """Whether `why` can show that already."""
        entries = (entry for _, told in self._told for entry in told.data.get("weighed", ()))
        return any(e["id"] == due.note.id and e.get("withheld") == due.withheld for e in entries)


def _trigger(told: Event, due: Due) -> str:
    entries = told.data.get("weighed", ())
    return next((entry.get("trigger", "") for entry in entries if entry["id"] == due.note.id), "")


def _moved_on(since: list[Event], now: Event) -> bool:
    """Whether the user has spoken since, or the command that fails now has passed meanwhile."""
    return any(
        event.kind == "prompt"
        or (event.command == now.command and event.outcome == "passed" != now.outcome)
        for event in since
    )

"""Each failure of a session with what followed: the agent's words, and the try that got past it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, takewhile

from memhooks.base.events import Event
from memhooks.learn.attempts import Attempt, action_of, attempts_of
from memhooks.shell.error_reading import MISADDRESSED, MISQUOTED, MISUSED, error_lines, error_text
from memhooks.shell.findings import findings
from memhooks.shell.kinds import asks_a_tool, operands

MAX_DISTANCE = 40  # events between a failure and its next try
MAX_SECONDS = 30 * 60

COULD_NOT_START = (
    r"(?i)not found|no such file|no module named|cannot find (?:module|package)|not installed"
    r"|no version|missing script|no rule to make"
)
_WRONG_PLACE = (
    r"(?i)package\.json|Cargo\.toml|go\.mod|main module|Gemfile|\bPOM\b|no makefile"
    r"|no such file|\bconfig(?:uration)?\b|missing script|no rule to make"
)
_TRANSIENT = (
    r"(?i)(?<!not found: )timed? ?out(?!: (?:command )?not found)|deadline|connection reset"
    r"|ECONNRESET|EAI_AGAIN|rate.?limit|too many requests|temporar|try again"
    r"|\b50[234]\b|unavailable|bad gateway"
)
# What is in the way today, and the way round it may lose work another day.
_IN_THE_WAY = r"(?i)already ?exists|would be overwritten|duplicate (?:key|column|table)|to commit"
_WRONG_RESULT = r"(?i)assert|\bexpect|\bwant\b|^(?:--- )?FAIL|^\d+ failed"
# A slip in that day's code or branch: a compiler's complaint, or a conflict.
_SLIP = (
    r"(?!\(eval\)|zsh:)\S+(?::\d+|\(\d+,\d+\))|error(?:\[E\d+\]| TS)|(?:E +)?(?:Syntax|Name)Error"
    r"|CONFLICT|! \["
)
_ECOSYSTEMS = (
    {"npm", "pnpm", "yarn", "bun", "jest", "vitest", "mocha", "turbo"},
    {"pytest", "unittest", "tox", "nox", "manage.py"},
)
_ANY_LANGUAGE = ("make", "just", "task", "mise")


@dataclass(frozen=True, slots=True)
class Failure:
    attempt: Attempt
    error: str  # the line that states it
    between: list[Event]  # all that followed, up to the retry if there is one
    retry: Attempt | None  # the first try at the same thing that no longer met this error
    ended_well: bool = False  # it passed, then or after further errors, with no edit on the way

    @property
    def said(self) -> list[str]:
        """What the agent said next, a message at a time."""
        return [event.text for event in self.between if event.kind in ("say", "stop")]

    @property
    def is_misuse(self) -> bool:
        """Whether the command was turned away for its form, before it did anything."""
        return _is_misuse(self.error)

    @property
    def is_transient(self) -> bool:
        return bool(re.search(_TRANSIENT, self.error))

    @property
    def is_obstacle(self) -> bool:
        return bool(re.search(_IN_THE_WAY, self.error))

    @property
    def is_wrong_result(self) -> bool:
        """Whether a test ran and did not get what it expected."""
        return bool(re.search(_WRONG_RESULT, self.error))

    @property
    def commands_between(self) -> list[Attempt]:
        """The working commands that did not fail, up to the retry."""
        found = [attempt for event in self.between for attempt in attempts_of(event)]
        if self.retry:
            found += (a for a in attempts_of(self.retry.event) if a.position < self.retry.position)
        return [attempt for attempt in found if attempt.outcome != "failed"]


def failures(events: list[Event]) -> Iterator[Failure]:
    for at, event in enumerate(events):
        if event.kind != "command" or event.outcome != "failed" or not (error := error_of(event)):
            continue
        failed = [a for a in attempts_of(event, looking=True) if a.outcome == "failed"]
        if not failed or re.search(r"\bcd:", error):
            continue
        if failed[0].purpose == "look" and not (
            asks_a_tool(failed[0].command) or _is_misuse(error)
        ):
            continue
        following = events_after(events, at)
        for distance, later in enumerate(following):
            tries = (a for a in attempts_of(later, looking=True) if _is_retry(failed[0], error, a))
            if retry := next(tries, None):
                unedited = takewhile(lambda e: e.kind != "edit", following[distance:])
                again = (a for e in unedited for a in attempts_of(e) if a.label == retry.label)
                well = any(attempt.outcome == "passed" for attempt in chain([retry], again))
                yield Failure(failed[0], error, following[:distance], retry, well)
                break
        else:
            yield Failure(failed[0], error, following, None)


def events_after(events: list[Event], at: int) -> list[Event]:
    """What the same agent did soon after the event at that position."""
    event = events[at]
    own = (later for later in islice(events, at + 1, None) if _follows(later, event))
    return [e for e in islice(own, MAX_DISTANCE) if e.at - event.at <= MAX_SECONDS]


def error_of(event: Event) -> str:
    """The line that states a failed command's error, without the worktree's path and branch."""
    stated = event.data.get("error_line") or "".join(error_lines(event.output, failed=True)[:1])
    if event.branch:
        stated = re.sub(
            rf"(?<=[Bb]ranch )['\"]?{re.escape(event.branch)}['\"]?(?!\S)", "[…]", stated
        )
    top = re.escape(event.worktree or event.cwd or ".")
    stated = re.sub(rf"^(?:/\S+:\d+:in .*?': |{top}/|\./)", "", stated)
    return re.sub(rf"(?<![\w.]){top}/", "…/", stated)


def is_of_that_day(error: str, event: Event) -> bool:
    """Whether it says nothing of the next. Lint findings have a learner of their own."""
    is_passing = re.search(_TRANSIENT, error) or re.search(_WRONG_RESULT, error)
    return bool(is_passing or re.match(_SLIP, error)) or any(findings(event.output))


def blamed(failed: Attempt, error: str) -> list[str]:
    """The arguments that the error names, options first and without their values."""
    named = set(re.findall(r"[\w-][\w:.-]*\w|\w", error))
    words = (word.partition("=")[0] for word in failed.command.words[1:])
    parts = [part for word in words for part in word.split(",")]
    options = [part for part in parts if part[:1] == "-" and named & {part, part.lstrip("-")}]
    return options or [part for part in reversed(parts) if part in named]


def _follows(later: Event, event: Event) -> bool:
    return later.subagent == event.subagent and later.kind not in ("told", "read", "plan")


def _is_retry(failed: Attempt, error: str, other: Attempt) -> bool:
    event = other.event
    if event.unfinished or not _has_same_goal(failed, error, other):
        return False
    if other.outcome == "passed":
        return True
    if (error_text(error) or error) in event.output or _is_misuse(error_of(event)):
        return False
    if other.outcome == "failed":
        return error_of(event) != error
    return _is_misuse(error) and bool(event.output)


def _has_same_goal(failed: Attempt, error: str, other: Attempt) -> bool:
    before, after = failed.command.words, other.command.words
    if failed.folder != other.folder:
        return before == after and other.is_inside and bool(re.search(_WRONG_PLACE, error))
    if before[0] == after[0]:
        if re.search(MISUSED, error) and {*blamed(failed, error)} & {*operands(failed.command)}:
            return before[1:2] == after[1:2] or before[2:] == after[2:]  # a subcommand was wrong
        if failed.purpose in ("look", "other"):
            is_alike = operands(failed.command) == operands(other.command)
            is_alike |= {*before} < {*after} and after[1].startswith("-")
            return is_alike or action_of(failed.command) == action_of(other.command)
        return failed.label.split()[1:] == other.label.split()[1:]
    if len(before) > 1 and before[1:] == after[1:]:  # `npm install`, then `pnpm install`
        return (failed.purpose == "look") == (other.purpose == "look")
    if "-".join(after[:2]) == before[0]:  # `docker-compose up`, then `docker compose up`
        return after[2:] == before[1:]
    programs = {before[0], after[0]}
    are_related = after[0] in _ANY_LANGUAGE or any(programs <= tools for tools in _ECOSYSTEMS)
    are_whole = all(_is_whole_suite(attempt) for attempt in (failed, other))
    return are_related and are_whole and bool(re.search(COULD_NOT_START, error))


def _is_whole_suite(attempt: Attempt) -> bool:
    return attempt.purpose == "test" and attempt.label.split()[1:] in (
        [],
        ["test"],
        ["run", "test"],
    )


def _is_misuse(error: str) -> bool:
    return bool(re.search(f"{MISUSED}|{MISQUOTED}|{MISADDRESSED}", error))

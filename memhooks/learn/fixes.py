"""Failures that were put right by a change to the command, or by running another one first."""

import re
import shlex
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from memhooks.base.events import Event
from memhooks.learn.attempts import (
    Attempt,
    action_of,
    attempts_of,
    changes_source,
    is_drastic,
    is_reusable,
    overrides_safeguard,
)
from memhooks.learn.failures import COULD_NOT_START, Failure, blamed, failures
from memhooks.shell.error_reading import MISADDRESSED, MISQUOTED, MISUSED, output_lines
from memhooks.shell.findings import findings
from memhooks.shell.kinds import is_formatter, is_preparation, operands
from memhooks.shell.match import is_narrowed
from memhooks.shell.parse import Command

MIN_LIKENESS = 0.75  # of two addresses
MIN_RENAMED = 0.5  # the likeness of their last parts
MAX_RUN_FIRST = 3

_USER_ACTED = r"(?i)\b(?:I|I've|we|fixed|now|again|retry|done)\b"
_ONLY_REPORTS = (
    r"-(?:v+|q+|x|s|u|r[a-zA-Z]?|count)|--(?:verbose|quiet|silent|debug|tb|color|no-color|reporter"
    r"|json|set-upstream|lf|log-level|seed|retr(?:y|ies)|reruns)|(?i:\w*(?:DEBUG|VERBOSE|_LOG|LOG_LEVEL|COLOR|BACKTRACE))"
)
_SENDS_DATA = {"-X", "--method", "--request", "-f", "-F", "-d", "--data", "--field", "--input"}
_URL = r"^(?:[a-z+]+://|\w+@(?=[\w.-]+:))"
_ACTIVATES = ("source", ".")
# What changes the shell for the rest of its line. The parser reads through `eval` and `unset`.
_ALTERS_SHELL = (
    r"(?m)(?:^|&& |; )("
    r"(?:source|\.|eval|unset|set [-+]a|export(?= \$)|(?:nvm|fnm|rvm|sdk) use|\w+ activate)"
    r"(?: (?:\$\([^()\n]*\)|[^\n;&|])*?)??)(?= *(?:\d?>|[&;|]|$))"
)
_ASKS = r"(?:list|ls|describe|get-\w+|show|status|current|history|heads|info|whoami|version)\b"


@dataclass(frozen=True, slots=True)
class Fix:
    failure: Failure
    worked: Attempt
    kind: Literal["without", "address", "quoted", "instead", "with", "after"]
    value: str  # what to leave out, the wrong address, what to add, or a whole command
    sure: bool = True  # if not, something else may have been the cause
    change: str = ""  # what has to be the same another day, if that is not all of `value`
    folder: str = "."  # where `value` was run
    on: str = ""  # a trigger for the failing form, where that can be told before it runs


def fixes(events: list[Event]) -> Iterator[Fix]:
    return filter(None, (fix_of(failure, events) for failure in failures(events)))


def fix_of(failure: Failure, events: list[Event]) -> Fix | None:
    if re.search(MISADDRESSED, failure.error) and (fix := _other_address(failure, events)):
        return fix
    retry = failure.retry
    if retry is None or not failure.attempt.is_inside or not is_reusable(retry.label):
        return None
    if failure.is_misuse:
        return next(filter(None, (explain(failure, retry) for explain in _OF_MISUSE)), None)
    if failure.is_obstacle or any(event.kind == "edit" for event in failure.between):
        return None
    if any(
        changes_source(a.command) and not _formats(failure, a) for a in failure.commands_between
    ):
        return None
    return next(filter(None, (explain(failure, retry) for explain in _OF_OTHERS)), None)


def _left_out(failure: Failure, retry: Attempt) -> Fix | None:
    """An option or subcommand that the program does not know."""
    failed = failure.attempt
    word = "".join(blamed(failed, failure.error)[:1])
    if not word or not re.search(MISUSED, failure.error) or word in blamed(retry, word):
        return None
    if "/" in failed.command.path:  # the project's own program may learn it tomorrow
        return None
    if not word.startswith("-"):
        does_the_same = retry.outcome != "failed" and retry.purpose == failed.purpose
        return Fix(failure, retry, "without", word) if does_the_same else None
    return Fix(failure, retry, "without", word, on=f"{action_of(failed.command)} {word}")


def _quoted(failure: Failure, retry: Attempt) -> Fix | None:
    before, after = failure.attempt.command, retry.command
    word = failure.error.rpartition(": ")[2]
    is_quoted = re.search(rf"['\"]{re.escape(word)}", after.text) or before.words == after.words
    if re.search(MISQUOTED, failure.error) and is_quoted and before.text != after.text:
        return Fix(failure, retry, "quoted", word)
    return None


def _other_address(failure: Failure, events: list[Event]) -> Fix | None:
    """A request for the same thing that passed at another path, even earlier in the session."""
    command = failure.attempt.command
    if not (address := _address(command)) or "$" in address:
        return None
    shape, last = _shape(address), address.partition("?")[0].rstrip("/").rpartition("/")[2]
    rivals = [
        attempt
        for event in events
        if event.outcome == "passed" and command.words[0] in event.command
        for attempt in attempts_of(event, looking=True)
        if attempt.outcome == "passed" and action_of(attempt.command) == action_of(command)
        if _SENDS_DATA.isdisjoint(attempt.command.words) == _SENDS_DATA.isdisjoint(command.words)
    ]

    def likeness(attempt: Attempt) -> float:
        return SequenceMatcher(None, shape, _shape(_address(attempt.command))).ratio()

    if any(likeness(rival) == 1 for rival in rivals):  # the path is right, so the id was wrong
        return None
    asking_the_same = (r for r in rivals if last in r.command.text or _renames(r, failure, last))
    best = max(asking_the_same, key=likeness, default=None)
    if best is None or likeness(best) < MIN_LIKENESS:
        return None
    pattern = "/".join(shape).replace("ID", "*[0-9]")
    on = f"{action_of(command)} {shlex.quote(pattern)}" if "://" not in pattern else ""
    return Fix(failure, best, "address", "/".join(shape), on=on)


def _renames(attempt: Attempt, failure: Failure, last: str) -> bool:
    """Whether it is the next try, and ends in much the same name."""
    ending = _shape(_address(attempt.command))[-1]
    return attempt == failure.retry and SequenceMatcher(None, last, ending).ratio() >= MIN_RENAMED


def _address(command: Command) -> str:
    return next((w for w in command.words[1:] if re.fullmatch(r"[^\s=]+/[^\s]+", w)), "")


def _shape(address: str) -> list[str]:
    return ["ID" if part.isdecimal() else part for part in address.partition("?")[0].split("/")]


def _other_start(failure: Failure, retry: Attempt) -> Fix | None:
    """The same work from another folder, or through another program or runner."""
    failed, before, after = failure.attempt, failure.attempt.command, retry.command
    if retry.outcome != "passed" or failure.is_wrong_result or "sudo" in after.runners:
        return None
    if failed.folder != retry.folder:  # where a session had strayed to is no lesson
        moved = retry.folder != "." and before.text == after.text
        return (
            Fix(failure, retry, "instead", f"cd {retry.folder} && {retry.shown}") if moved else None
        )
    done = [a for a in failure.commands_between if not _only_asks(a.command)]
    lines = [event.command for event in failure.between if event.outcome != "failed"]
    lines.append(retry.event.command.partition(after.text)[0])
    activated = next(filter(None, (re.findall(_ALTERS_SHELL, line) for line in lines[::-1])), [])
    if all(step in failed.event.command for step in activated):
        activated = []
    launchers = _launcher(before), _launcher(after)
    if (launchers[0] == launchers[1] and not activated) or failure.is_transient:
        return None
    if is_narrowed(after, before.words) or (done and not activated):
        return None
    is_blamed = launchers[0][0] in failure.error or re.search(COULD_NOT_START, failure.error)
    if is_blamed or activated or len(launchers[1]) > 1:
        top = retry.event.worktree or "."
        steps = (step.replace(f" {top}/", " ./") for step in activated)
        return Fix(failure, retry, "instead", " && ".join([*steps, retry.shown]))
    return None


def _launcher(command: Command) -> list[str]:
    """The words, as typed, up to the program's own arguments."""
    typed = command.text.split()
    end = typed.index(command.path) + 1 if command.path in typed else 1
    return [w for w in typed[:end] if not re.match(r"\w+=|\d|(?:timeout|time|env)$", w)] or [""]


def _added(failure: Failure, retry: Attempt) -> Fix | None:
    """Variables and options that the first try lacked, with nothing else changed."""
    before, after = failure.attempt.command, retry.command
    others = [a for a in failure.commands_between if _may_fix(a, failure.attempt)]
    if any(is_preparation(a.command) or _is_plausible(a, failure.attempt) for a in others):
        return None
    if failure.is_transient or failure.attempt.folder != retry.folder:
        return None
    lines = (attempt.command.words for attempt in failure.commands_between)
    exported = [word for words in lines if words[0] == "export" for word in words[1:]]
    # A word that follows another option than before is no option's value.
    moved = {word for _, word in {*pairwise(before.words)} ^ {*pairwise(after.words)}}
    apart = moved & {*before.words} & {*after.words}
    had = _arguments(before, apart)
    has = dict.fromkeys([*exported, *_arguments(after, apart)])
    added = [argument for argument in has if argument not in had]
    dropped = [argument for argument in had if argument not in has]
    if "" in after.words:  # `sed -i ''` is a matter of quoting
        return None
    if not added or is_narrowed(after, before.words) or any(map(overrides_safeguard, added)):
        return None
    if not all(re.match(r"-|\w+=", argument) for argument in added + dropped):
        return None if dropped or others else _completed(failure, retry, added)
    if {*map(_name, added)} & {*map(_name, dropped)} and not failure.is_misuse:
        return _other_value(failure, retry, dropped, added)
    if retry.outcome != "passed" and (failure.is_wrong_result or dropped):
        return None
    if dropped:
        is_blamed = failure.is_misuse or _is_mentioned(" ".join(dropped + added), failure)
        is_blamed |= all(word.swapcase()[:2] + word[2:] in added for word in dropped)  # -f, then -F
        return Fix(
            failure, retry, "instead", retry.shown, is_blamed and not failure.is_wrong_result
        )
    sure = not failure.is_wrong_result or all("=" in word and word[0] != "-" for word in added)
    if failure.attempt.purpose == "workflow":  # an option may as well have shipped something else
        sure &= all(word[0] != "-" or _is_mentioned(_name(word), failure) for word in added)
    return Fix(failure, retry, "with", " ".join(added), sure)


def _is_mentioned(text: str, failure: Failure) -> bool:
    """Whether the output has a word of it, besides those that name the failed command."""
    output, own = failure.attempt.event.output.lower(), action_of(failure.attempt.command)
    return any(w in output and w not in own for w in re.findall(r"[a-z]{4,}", text.lower()))


def _completed(failure: Failure, retry: Attempt, added: list[str]) -> Fix | None:
    """Operands that the error spelt out, or asked for."""
    words = " ".join(added)
    is_given = f"{action_of(failure.attempt.command)} " in failure.attempt.event.output
    is_given = is_given and words in failure.attempt.event.output
    if retry.outcome != "passed" or not (is_given or re.search(r"(?i)\bspecify", failure.error)):
        return None
    if not is_reusable(retry.typed) or failure.is_wrong_result:
        return None
    line = retry.shown
    if retry.command.words[0] == "git" and retry.event.branch:
        line = re.sub(rf" {re.escape(retry.event.branch)}$", " HEAD", line)
    return Fix(failure, retry, "instead", line, sure=line != retry.shown, change=words)


def _other_value(failure: Failure, retry: Attempt, old: list[str], new: list[str]) -> Fix | None:
    """Another value may ask for another thing, so the error has to name the old one."""
    words = set(re.findall(r"\w+", failure.attempt.event.output))
    wrong = set(re.findall(r"\w+", " ".join(old))) - set(re.findall(r"\w+", " ".join(new)))
    if retry.outcome != "passed" or failure.is_wrong_result or not wrong or not wrong <= words:
        return None
    return Fix(failure, retry, "instead", retry.shown, sure=False, change=" ".join(new))


def _respelt(failure: Failure, retry: Attempt) -> Fix | None:
    """The next try, with one word changed: a `--`, a like URL, or an option that was suggested."""
    before, after = failure.attempt.command, retry.command
    if retry.outcome != "passed" or failure.is_transient or failure.is_wrong_result:
        return None
    if failure.commands_between or before.env != after.env or not is_reusable(retry.typed):
        return None
    old = [word for word in before.words if word not in after.words]
    new = [word for word in after.words if word not in before.words]
    match old, new:
        case [], ["--"]:
            pass
        case [wrong], [right] if re.match(_URL, wrong) and re.match(_URL, right):
            old_place, new_place = (re.sub(_URL, "", url) for url in (wrong, right))
            is_another_id = _shape(wrong) == _shape(right) and "?" not in wrong + right
            if is_another_id or SequenceMatcher(None, old_place, new_place).ratio() < MIN_LIKENESS:
                return None
        case [wrong], [right] if wrong[:1] == right[:1] == "-" and not overrides_safeguard(right):
            lines = output_lines(failure.attempt.event.output)
            names = {_name(word).lstrip("-") for word in (wrong, right)}
            advice = (line for line in lines if _name(right) in line)
            advice = (line for line in advice if len(names & {*re.findall(r"\w[\w-]*", line)}) == 2)
            if not (line := next(advice, "")):
                return None
            failure = replace(failure, error=line)
        case _:
            return None
    return Fix(failure, retry, "instead", retry.shown)


def _arguments(command: Command, apart: Container[str] = ()) -> list[str]:
    """Its variables and words, each option joined to what may be its value, if not `apart`."""
    joined = list(command.env)
    for word in command.words:
        is_value = joined and re.fullmatch(r"--?\w[\w-]*", joined[-1]) and not word.startswith("-")
        stands_alone = word.startswith(".") or word in apart
        if is_value and not re.fullmatch(_ONLY_REPORTS, joined[-1]) and not stands_alone:
            joined[-1] += f" {shlex.quote(word)}"
        else:
            joined.append(word)
    return [
        word for word in joined if word != "--" and not re.fullmatch(_ONLY_REPORTS, _name(word))
    ]


def _name(argument: str) -> str:
    return re.split("[ =]", argument)[0]


def _run_first(failure: Failure, retry: Attempt) -> Fix | None:
    """Another command, run between two tries of the same one."""
    failed, output = failure.attempt, failure.attempt.event.output
    is_same = _arguments(failed.command) == _arguments(retry.command) or failed.purpose == "look"
    if not is_same or failed.folder != retry.folder:
        return None
    already = {a.command.words for a in attempts_of(failed.event) if a.position < failed.position}
    done = {a.typed: a for a in failure.commands_between if a.command.words not in already}
    candidates = [attempt for attempt in done.values() if _may_fix(attempt, failed)]
    named = [a for a in candidates if " ".join(a.command.words[:3]) in output]
    likely = [a for a in candidates if is_preparation(a.command) or _formats(failure, a)]
    if any(is_drastic(attempt.command) for attempt in candidates):
        return None
    chosen = named or likely or candidates
    if chosen and (named or likely):  # with what goes with it, as in `rm -rf node_modules`
        chosen = [a for a in candidates if a in chosen or {"rm", "venv"} & {*a.command.words[:2]}]
    if not 0 < len(chosen) <= MAX_RUN_FIRST or len({attempt.folder for attempt in chosen}) > 1:
        return None
    if not named and (failure.is_transient or not failure.ended_well):
        return None
    move = f"cd {chosen[0].folder} && " if chosen[0].folder not in (".", retry.folder) else ""
    if not is_reusable(value := move + " && ".join(attempt.typed for attempt in chosen)):
        return None
    plausible = likely or all(
        _is_plausible(a, failed) or _is_mentioned(action_of(a.command), failure) for a in chosen
    )
    by_hand = any(e.kind == "prompt" and re.search(_USER_ACTED, e.text) for e in failure.between)
    by_hand = by_hand and not any(chosen[0].typed in event.text for event in failure.between)
    sure = bool(named or plausible) and not by_hand and not failure.is_wrong_result
    return Fix(failure, retry, "after", value, sure, folder="." if move else chosen[0].folder)


def _may_fix(attempt: Attempt, failed: Attempt) -> bool:
    action = action_of(attempt.command)
    if re.match(
        r"git (?:add|commit|fetch|pull|push|remote|reset|branch)|gh (?!auth|ext|repo set)", action
    ):
        return False  # these answer that day's state
    if re.match("git (?!submodule|lfs|config)", action) and failed.command.words[0] != "git":
        return False
    if attempt.purpose == "build" and any(findings(failed.event.output)):
        return False
    if _only_asks(attempt.command) or attempt.command.piped:
        return False
    is_inline = action.partition(" ")[0] in (
        "curl",
        "kill",
        "python",
        "node",
        "export",
        *_ACTIVATES,
    )
    return attempt.is_inside and attempt.purpose not in ("test", "lint") and not is_inline


def _only_asks(command: Command) -> bool:
    return any(re.match(_ASKS, word) for word in action_of(command).split()[1:])


def _is_plausible(attempt: Attempt, failed: Attempt) -> bool:
    program = attempt.command.words[0]
    repairs_itself = failed.purpose == "look" and program == failed.command.words[0]
    return (
        repairs_itself or attempt.purpose == "workflow" or program in ("cp", "chmod", "mkdir", "rm")
    )


def _formats(failure: Failure, attempt: Attempt) -> bool:
    """Whether it formats the whole project, after a complaint about formatting."""
    is_whole = not any("." in operand.strip("./") for operand in operands(attempt.command))
    complaint = re.search("(?i)format|prettier|code style", failure.error)
    return bool(complaint) and is_whole and is_formatter(attempt.command)


_Explanation = Callable[[Failure, Attempt], Fix | None]
_OF_MISUSE: tuple[_Explanation, ...] = (_left_out, _quoted, _other_start, _added, _respelt)
_OF_OTHERS: tuple[_Explanation, ...] = (_other_start, _added, _run_first, _respelt)

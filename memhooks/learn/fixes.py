"""Finds failures that were put right by something reusable, and not by an edit or a retry."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from memhooks.base.events import Event
from memhooks.learn.attempts import Attempt, attempts_of, is_reusable
from memhooks.procedures.gate import error_marks
from memhooks.shell.kinds import edits, is_preparation, operands
from memhooks.shell.match import is_narrowed
from memhooks.shell.parse import Command

MAX_DISTANCE = 8  # working commands between a failure and its next try
MAX_SECONDS = 30 * 60

_TRANSIENT = (
    r"(?i)timed? ?out|connection reset|ECONNRESET|EAI_AGAIN|rate.?limit|too many requests"
    r"|temporar|try again|\b50[234]\b|unavailable|bad gateway"
)
_WRONG_RESULT = r"(?i)assert|expect\(|^(?:--- )?FAIL|^\d+ failed"
_USER_ACTED = r"(?i)\b(?:I|I've|we|fixed|now|again|retry|done)\b"
_ABSENT = r"(?i)not found|no module named|cannot find (?:module|package)|not installed|no version"
_WRONG_PLACE = (
    r"(?i)package\.json|Cargo\.toml|go\.mod|main module|Gemfile|\bPOM\b|no makefile"
    r"|no configuration file|missing script|no rule to make"
)
_ECOSYSTEMS = (
    {"npm", "pnpm", "yarn", "bun", "jest", "vitest", "mocha", "turbo"},
    {"pytest", "unittest", "tox", "nox", "manage.py"},
)
_FRONT_DOORS = ("make", "just", "task", "mise")
_SAYS_LITTLE = (
    r"-(?:v+|q+|x|s|u|r[a-zA-Z]?)|--(?:verbose|quiet|silent|debug|tb|color|no-color|reporter|json"
    r"|set-upstream|lf|log-level)|-count"
)
# Getting past a safeguard is a decision for that day, and no lesson for the next.
_OVERRIDES = (
    r"(?i)-f$|-k$|--?.*(?:force|no-verify|insecure|skip|ignore|allow|unsafe|break-system|exit-zero"
    r"|fail-under|passWithNoTests|fix|update|no-check|accept-data-loss)|.*(?:SKIP|HUSKY|FORCE"
    r"|NO_VERIFY|UNAUTHORIZED|INSECURE|ALLOW)\w*="
)
_IRRELEVANT_VARIABLES = r"(?i)(?:\w*DEBUG|\w*VERBOSE|\w*_LOG|LOG_LEVEL|\w*COLOR|RUST_BACKTRACE)="
_GENERATED = (
    r"(?:\S*/)?(?:node_modules|\.next|\.?cache|dist|build|target|\.venv|__pycache__)(?:/.*)?"
)
_ONE_OFFS = ("curl", "wget", "kill", "pkill", "python", "node", "export", "source", ".", "open")


@dataclass(frozen=True, slots=True)
class Fix:
    failed: Attempt
    retried: Attempt
    error: str  # the line that states it
    signature: str
    kind: Literal["after", "with", "instead"]
    value: str  # the command to run first, the options and variables to add, or the whole command
    sure: bool


def fixes(events: list[Event]) -> Iterator[Fix]:
    steps: list[Attempt | Event] = []
    for event in events:
        steps += [event] if event.kind in ("edit", "prompt") else attempts_of(event)
    for at, step in enumerate(steps):
        if not isinstance(step, Attempt) or step.outcome != "failed" or not step.is_inside:
            continue
        if _is_one_off(step) or not (error := _error(step.event)):
            continue
        if (found := _next_try(steps, at)) and (fix := _explain(steps, at, found, error)):
            yield fix


def _error(event: Event) -> tuple[str, str] | None:
    marks = event.data if "error_line" in event.data else error_marks(event.output)
    return (marks["error_line"], marks["error"]) if marks else None


def _is_one_off(attempt: Attempt) -> bool:
    """Inline code, requests and file operations differ each time, whatever their program."""
    return attempt.command.words[0] in _ONE_OFFS or _changes_source(attempt.command)


def _next_try(steps: list[Attempt | Event], at: int) -> int | None:
    """Where the same thing is next tried, unless the source was edited on the way."""
    failed, seen = steps[at], 0
    assert isinstance(failed, Attempt)
    for later in range(at + 1, min(len(steps), at + 4 * MAX_DISTANCE)):
        step = steps[later]
        if isinstance(step, Event):
            if step.kind == "edit":
                return None
        elif step.event is not failed.event:
            if step.event.at - failed.event.at > MAX_SECONDS or (seen := seen + 1) > MAX_DISTANCE:
                return None
            if _same_goal(failed, step):
                return later
            if _changes_source(step.command):
                return None
    return None


def _same_goal(failed: Attempt, other: Attempt) -> bool:
    before, after = failed.command, other.command
    if failed.folder != other.folder:
        misplaced = re.search(_WRONG_PLACE, failed.event.output)
        return bool(misplaced) and other.is_inside and before.words == after.words
    if before.words[0] == after.words[0]:
        return failed.label.split()[1:] == other.label.split()[1:]
    is_twin = len(before.words) > 1 and before.words[1:] == after.words[1:]
    return is_twin or _stands_in(failed, other)


def _stands_in(failed: Attempt, other: Attempt) -> bool:
    """Whether another program ran the tests that this one could not, as `make test` may."""
    programs = {failed.command.words[0], other.command.words[0]}
    related = other.command.words[0] in _FRONT_DOORS or any(programs <= e for e in _ECOSYSTEMS)
    whole_suites = all(
        a.purpose == "test" and a.label.split()[1:] in ([], ["test"], ["run", "test"])
        for a in (failed, other)
    )
    if len(programs) == 1 or not related or not whole_suites or is_narrowed(other.command):
        return False
    line = (_error(failed.event) or ("",))[0]
    could_not_run = re.search(_ABSENT, line) or re.search(_WRONG_PLACE, line)
    return bool(could_not_run) and other.outcome == "passed"


def _ends_well(steps: list[Attempt | Event], at: int | None) -> bool:
    for _ in range(4):
        if at is None or not isinstance(step := steps[at], Attempt):
            return False
        if step.outcome != "failed":
            return step.outcome == "passed"
        at = _next_try(steps, at)
    return False


def _explain(steps: list[Attempt | Event], at: int, to: int, error: tuple[str, str]) -> Fix | None:
    """What differs between a failure and the try that got past its error."""
    failed, retried = steps[at], steps[to]
    assert isinstance(failed, Attempt) and isinstance(retried, Attempt)
    line, mark = error
    same_error = retried.outcome == "failed" and (_error(retried.event) or error)[1] == mark
    if same_error or not _ends_well(steps, to) or not is_reusable(retried.label):
        return None
    between = steps[at + 1 : to]
    done = [
        step
        for step in between
        if isinstance(step, Attempt) and step.event is not failed.event and step.outcome != "failed"
    ]
    ways = (_other_folder, _other_runner, _other_program, _added, _run_first)
    explanations = (how(failed, retried, done, line) for how in ways)
    found = next(filter(None, explanations), None)
    if found is None or not is_reusable(found[1]):
        return None
    kind, value, sure = found
    if kind == "instead" and retried.outcome != "passed":
        return None
    by_hand = any(isinstance(step, Event) and re.search(_USER_ACTED, step.text) for step in between)
    doubtful = by_hand or bool(re.search(_WRONG_RESULT, line) and kind == "after")
    return Fix(failed, retried, line, mark, kind, value, sure and not doubtful)


Found = tuple[Literal["after", "with", "instead"], str, bool]


def _other_folder(
    failed: Attempt, retried: Attempt, done: list[Attempt], line: str
) -> Found | None:
    if failed.folder == retried.folder:
        return None
    if retried.folder == "." or retried.command.text != failed.command.text:
        return None  # where the session had strayed to is no lesson
    return "instead", f"cd {retried.folder} && {retried.typed}", True


def _other_program(
    failed: Attempt, retried: Attempt, done: list[Attempt], line: str
) -> Found | None:
    if done or not _stands_in(failed, retried) or re.search(_WRONG_RESULT, line):
        return None
    return "instead", retried.typed, True


def _other_runner(
    failed: Attempt, retried: Attempt, done: list[Attempt], line: str
) -> Found | None:
    before, after = failed.command, retried.command
    activated = [a.typed for a in done if a.command.words[0] in ("source", ".")]
    if any(a.command.words[0] in ("source", ".") for a in attempts_of(failed.event)):
        activated = []
    launchers = _launcher(before), _launcher(after)
    if not activated and launchers[0] == launchers[1]:
        return None
    if "sudo" in after.runners or operands(before) != operands(after):
        return None
    if re.search(_TRANSIENT, line) or re.search(_WRONG_RESULT, line) or "o such file" in line:
        return None
    blamed = launchers[0][0] in line or re.search(_ABSENT, line)
    if not (blamed or activated or len(launchers[1]) > 1):
        return None
    return "instead", " && ".join([*activated[-1:], retried.typed]), True


def _launcher(command: Command) -> list[str]:
    """The words, as typed, up to the program's own arguments."""
    typed = command.text.split()
    end = typed.index(command.path) + 1 if command.path in typed else 1
    return [w for w in typed[:end] if not re.match(r"\w+=|\d|(?:timeout|time|env)$", w)] or [""]


def _added(failed: Attempt, retried: Attempt, done: list[Attempt], line: str) -> Found | None:
    """Variables and options that the first try lacked."""
    before, after = failed.command, retried.command
    if (before.words[0], failed.folder) != (after.words[0], retried.folder):
        return None
    if re.search(_TRANSIENT, line) or not set(operands(before)) <= set(operands(after)):
        return None
    exported = [
        word for a in done if a.command.words[0] == "export" for word in a.command.words[1:]
    ]
    asked_for = [  # as in `make release VERSION=2`, where the error named it
        word
        for word in after.words
        if re.match(r"[A-Z_]{2,}=", word) and word.partition("=")[0] in line
    ]
    variables = [
        setting
        for setting in dict.fromkeys([*exported, *after.env, *asked_for])
        if setting not in before.env + before.words and not re.match(_IRRELEVANT_VARIABLES, setting)
    ]
    options = _new_options(before, after)
    narrowed = options and is_narrowed(after, before.words)
    if narrowed or any(re.match(_OVERRIDES, word) for word in variables + options):
        return None
    if variables and not options:
        return "with", " ".join(map(_without_secret, variables)), True
    if options and set(before.words) <= set(after.words):
        return "with", " ".join(variables + options), not re.search(_WRONG_RESULT, line)
    return None


def _without_secret(setting: str) -> str:
    name = setting.partition("=")[0]
    return setting if is_reusable(setting) and " " not in setting else f"{name}=…"


def _new_options(before: Command, after: Command) -> list[str]:
    """Each with its value. None at all if the try also named something else to work on."""
    added: list[str] = []
    for previous, word in zip(after.words, after.words[1:], strict=False):
        if word in before.words or word == "--":
            continue
        option = word if word.startswith("-") else previous
        if not option.startswith("-"):
            return []
        if not re.fullmatch(_SAYS_LITTLE, option.partition("=")[0]):
            added.append(word)
    return added if added[:1] and added[0].startswith("-") else []


def _run_first(failed: Attempt, retried: Attempt, done: list[Attempt], line: str) -> Found | None:
    """Another command, run between two tries of the very same one."""
    plain = [
        [word for word in a.command.words if not re.fullmatch(_SAYS_LITTLE, word)]
        for a in (failed, retried)
    ]
    if plain[0] != plain[1] or failed.folder != retried.folder:
        return None
    already = {a.command.words for a in attempts_of(failed.event) if a.position < failed.position}
    candidates = {a.typed: a for a in done if _may_fix(a) and a.command.words not in already}
    output = failed.event.output
    named = [a for a in candidates.values() if " ".join(a.command.words[:3]) in output]
    prepared = [a for a in candidates.values() if is_preparation(a.command)]
    chosen = named or prepared or list(candidates.values())
    if not chosen or len(chosen) > 2:
        return None
    cleared = [a for a in candidates.values() if a.command.words[0] == "rm"]
    if len(chosen) == 1 and cleared:  # as in `rm -rf node_modules`, then `npm ci`
        chosen = list({a.typed: a for a in [*cleared[:1], *chosen]}.values())
    if re.search(_TRANSIENT, line) and not named:
        return None
    if len({attempt.folder for attempt in chosen}) > 1:
        return None
    move = f"cd {chosen[0].folder} && " if chosen[0].folder != retried.folder else ""
    plausible = bool(named or prepared) or all(
        a.purpose == "workflow" or a.command.words[0] in ("cp", "chmod", "mkdir", "rm")
        for a in chosen
    )
    passed = all(attempt.outcome == "passed" for attempt in chosen)
    return (
        "after",
        move + " && ".join(a.typed for a in chosen),
        plausible and (passed or bool(named)),
    )


def _may_fix(attempt: Attempt) -> bool:
    program, *arguments = attempt.command.words
    if program == "git":  # pulling, adding and committing answer that day's state
        return arguments[:1] in (["submodule"], ["lfs"])
    if program == "gh":
        return arguments[:1] == ["auth"]
    return (
        attempt.is_inside and attempt.purpose not in ("test", "lint") and program not in _ONE_OFFS
    )


def _changes_source(command: Command) -> bool:
    program, found = command.words[0], operands(command)
    if program == "rm" and all(re.fullmatch(_GENERATED, path) for path in found):
        return False
    if program == "cp" and found and re.search(r"[._-](example|sample|template|dist)\b", found[0]):
        return False
    names_package = len(found) > 1 and found[0] in ("add", "install", "get", "remove", "update")
    declares = program in ("npm", "pnpm", "yarn", "bun", "uv", "poetry", "cargo", "go", "bundle")
    changes_manifest = declares and names_package and not {"-g", "--global"} & {*command.words}
    return edits(command) or changes_manifest

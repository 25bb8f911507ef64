"""How a command really ended.

An exit code alone is not an outcome: `pytest | tail` exits 0 whatever the tests did.
"""

import re

from memhooks.base.events import Outcome
from memhooks.shell.error_reading import (
    COMPILER_ERROR,
    REFUSED,
    RUNNER_GAVE_UP,
    STATED,
    TERSE,
    WINDOW,
    error_lines,
    output_lines,
)
from memhooks.shell.kinds import RANKED, Purpose, asks_a_tool, operands, purpose_of
from memhooks.shell.parse import Command, parse

_SET_UP = ("export", "source", ".", "mkdir")
_KILLED = (124, 130, 137, 143)  # by timeout, Ctrl-C or a signal

# Each of these is matched at the start of a line.
_FAILED: dict[Purpose, str] = {
    "test": r"(?:--- )?FAIL(?:ED|URES?)?\b|not ok \d|panic: |test result: FAILED|ERROR \S+\.py"
    r"|(?:=+ |Tests?:? +|Test (?:Files|Suites):? +)?(?:\d+ \w+(?:,| \|) )*"
    r"[1-9]\d* (?:failed|failing|fail|errors?|failures?)\b"
    r"|[#ℹ] fail [1-9]|Failed! |Tests run:.*(?:Failures|Errors): [1-9]|.*\b[1-9]\d* tests? failed"
    r"|Errors +[1-9]\d* error|Executed .* [1-9]\d* failures?|.*Some tests failed|\S+: FAIL code"
    r"|Summary \[.* [1-9]\d* (?:failed|timed out)|error: (?:\w*test|\d+ targets?) failed"
    r"|[1-9]\d* \w+,.* [1-9]\d* (?:failures?|errors?)\b|BUILD FAIL",
    "lint": r"Found [1-9]\d* (?:errors?|issues?)(?!.* 0 remaining)|[1-9]\d* (?:issues?|errors?)\b"
    r"|✖ \d+ problems? \([1-9]|.*\.{5}Failed$|Would reformat|" + COMPILER_ERROR,
    "build": r"Failed to compile|(?i:build failed)|error during build|" + COMPILER_ERROR,
}
_PASSED: dict[Purpose, str] = {
    "test": r"(?:=+ )?[1-9]\d* passed\b.*(?: in [\d.]+ ?s|\([\d.]+m?s?\)$)|OK(?: \(.*\))?$"
    r"|Tests:? +(?:\d+ [st]\w+, )*[1-9]\d* passed"
    r"|[1-9]\d* (?:examples?|\w*tests?|runs?),.* 0 failures"
    r"|ok \| [1-9]\d* passed|Executed [1-9]\d* tests?, with 0 failures"
    r"|(?:\S+ \S+ )?All tests passed|congratulations :\)|Summary \[.* run: [1-9]\d* passed"
    r"|[#ℹ] fail 0|0 fail$|100% tests passed|Passed! |(?:\[INFO\] )?BUILD SUCCESS",
    "lint": r"All checks passed|Success: no issues|0 (?:issues|errors)\b|.*no offenses detected",
    "build": r"(?:\[INFO\] )?BUILD SUCCESS|Finished .*target|.{0,2}(?:built in|Compiled success)"
    r"|Successfully built|Build succeeded",
    "workflow": r"Everything up-to-date|(?:\+ )?\w+\.\.\.?\w+ +\S+ -> |\* \[new (?:branch|tag)\]"
    r"|Apply complete!|\S+ digest: sha256",
}
_PART_PASSED = r"ok +\t?\S+\s+(?:[\d.]+s|\(cached\))|test result: ok\.|PASS$|\d+ passing"
_NOTHING_RAN = r"(?:=+ )?no tests ran|No tests? (?:files )?found|Ran 0 tests"
_INTERRUPTED = r"!+ KeyboardInterrupt|Interrupted by|\d+ interrupted"


def outcome_of(command: str, exit_code: int | None, output: str, unfinished: bool) -> Outcome:
    """How the line ended, judged by the commands in it that matter most."""
    if unfinished or exit_code in _KILLED:
        return "unknown"
    commands = parse(command)
    each = outcomes(command, exit_code, output, unfinished)
    purposes = [purpose_of(one) for one in commands]
    weightiest = min(purposes, key=RANKED.index, default="look")
    if weightiest == "look":
        if exit_code is None or (exit_code == 1 and not error_lines(output)):  # grep found nothing
            return "unknown"
        return "failed" if exit_code or _is_refused(commands, output) else "passed"
    working = [at for at, purpose in enumerate(purposes) if purpose != "look"]
    if any(each[at] == "failed" for at in working):
        return "failed"
    if exit_code and any(commands[at].proven and each[at] != "passed" for at in working):
        return "failed"
    deciding = {each[at] for at in working if purposes[at] == weightiest}
    return "passed" if deciding == {"passed"} else "unknown"


def outcomes(command: str, exit_code: int | None, output: str, unfinished: bool) -> list[Outcome]:
    """An outcome for each command of `parse(command)`. One that may not have run is unknown."""
    commands = parse(command)
    each: list[Outcome] = ["unknown"] * len(commands)
    if unfinished or exit_code in _KILLED or _says(_INTERRUPTED, output):
        return each
    purposes = [purpose_of(one) for one in commands]
    working = [at for at, purpose in enumerate(purposes) if purpose != "look"]
    for at, one in enumerate(commands):
        if exit_code == 0 and one.proven:
            each[at] = _despite_success(output) if purposes[at] == "test" else "passed"
        elif at in working and not one.background:
            rivals = [other for other in working if purposes[other] == purposes[at]]
            if rivals == [at]:
                each[at] = _read(commands, at, output, alone=working == [at])
    if exit_code:
        _blame(commands, each, [at for at in working if commands[at].proven], output)
    for at, one in enumerate(commands):
        needs = [other for other in range(at) if one.requires >> other & 1]
        if exit_code != 0 and any(each[other] == "failed" for other in needs):
            each[at] = "unknown"
        elif each[at] != "unknown":
            for other in needs:
                each[other] = "passed" if each[other] == "unknown" else each[other]
    return each


def _is_refused(commands: tuple[Command, ...], output: str) -> bool:
    """A pipe hides the exit code of `gh api … | jq`, but not its complaint."""
    lines = output_lines(output[:WINDOW]) if any(map(asks_a_tool, commands)) else ()
    complaints = (*lines[:1], *lines[-1:]) if len(lines) <= 2 * TERSE else lines[:1]
    filters = tuple(f"{one.words[0]}:" for one in commands if one.piped)
    own = (line for line in complaints if filters and not line.startswith(filters))
    return any(re.match(rf"fatal: |{REFUSED}", line) for line in own)


def _says(pattern: str | None, output: str) -> bool:
    return pattern is not None and any(map(re.compile(pattern).match, output_lines(output)))


def _despite_success(output: str) -> Outcome:
    """A test script may swallow its runner's exit code; the closing lines still tell."""
    closing = "\n".join(output_lines(output)[-6:])
    if _says(_NOTHING_RAN, closing):
        return "unknown"
    if _says(_FAILED["test"], closing) and not _says(_PASSED["test"], closing):
        return "failed"
    return "passed"


def _read(commands: tuple[Command, ...], at: int, output: str, alone: bool) -> Outcome:
    """What the output says of one command, whose exit code is hidden or shared."""
    purpose = purpose_of(commands[at])
    if _says(_FAILED.get(purpose), output):
        return "failed"
    if alone and (_says(RUNNER_GAVE_UP, output) or _is_refused(commands, output)):
        return "failed"
    filters = []
    for later in commands[at + 1 :]:
        if not later.piped:
            break
        filters.append(later.words[0])
    ending_shown = set(filters) <= {"tail", "tee", "cat"}
    if _says(_PASSED.get(purpose), output):
        hidden = purpose == "workflow" and _says(STATED[0], output)
        return "failed" if hidden and alone else "unknown" if hidden else "passed"
    if purpose == "test" and ending_shown and _says(_PART_PASSED, output):
        return "passed"
    speaks_alone = all(
        other is commands[at] or other.piped or other.words[0] in ("cd", "echo", "export", "set")
        for other in commands
    )
    if speaks_alone and any(re.search(STATED[0], line) for line in error_lines(output)):
        return "failed" if purpose != "other" or ending_shown else "unknown"
    silent = not output.strip() and commands[at].writes == ("&1",) and purpose in ("lint", "build")
    return "passed" if silent and filters and set(filters) <= {"tail", "head"} else "unknown"


def _blame(
    commands: tuple[Command, ...], each: list[Outcome], suspects: list[int], output: str
) -> None:
    """Finds which command of a failed `&&` chain it was, where that can be told."""
    errors = " ".join(error_lines(output))
    if re.search(r"\bcd:", errors):
        each[:] = ["unknown"] * len(each)
        return
    if any(each[at] == "failed" for at in suspects):
        return
    if suspects and not any(one.proven for one in commands[suspects[-1] + 1 :]):
        each[suspects[-1]] = "unknown"  # it ends the line, so no summary outweighs the exit code
    cleared = max((at for at in suspects if each[at] == "passed"), default=-1)
    left = [at for at in suspects if at > cleared and commands[at].words[0] not in _SET_UP]
    if len(left) > 1:
        left = [at for at in left if _is_named(commands[at], errors)]
    if len(left) == 1:
        each[left[0]] = "failed"


def _is_named(command: Command, errors: str) -> bool:
    names = [command.words[0].partition(".")[0], *operands(command)[:1]]
    return any(len(name) > 2 and re.search(rf"(?i)\b{re.escape(name)}\b", errors) for name in names)

"""How a command really ended.

An exit code alone is not an outcome: `pytest | tail` exits 0 whatever the tests did.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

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
from memhooks.shell.kinds import (
    CHECKS,
    RANKED,
    TASK_RUNNERS,
    Purpose,
    asks_a_tool,
    is_script,
    operands,
    purpose_of,
)
from memhooks.shell.parse import STATUS, Command, inside, parse

_SET_UP = ("export", "source", ".", "mkdir")
# When anything that these run fails, their last words say so.
_ANNOUNCERS = ("make", "mise", "just", "cargo")
_BLANK_ENDS = 2  # lines that a host may have trimmed
_KILLED = (124, 130, 137, 143)  # by timeout, Ctrl-C or a signal

# Each of these is matched at the start of a line.
_FAILED: dict[Purpose, str] = {
    "test": r"(?:--- )?FAIL(?:ED|URES?)?\b|not ok \d|panic: |test result: FAILED|ERROR \S+\.py"
    r"|(?:=+ |Tests?:? +|Test (?:Files|Suites):? +)?(?:\d+ \w+(?:,| \|) )*"
    r"[1-9]\d* (?:failed|failing|fail|errors?|failures?)\b"
    r"|[#ℹ] fail [1-9]|Failed! |Tests run:.*(?:Failures|Errors): [1-9]|.*\b[1-9]\d* tests? failed"
    r"|Errors +[1-9]\d* error|Executed .* [1-9]\d* failures?|.*Some tests failed|\S+: FAIL code"
    r"|Summary \[.* [1-9]\d* (?:failed|timed out)|error: (?:\w*test|\d+ targets?) failed"
    r"|[1-9]\d* \w+,.* [1-9]\d* (?:failures?|errors?)\b|BUILD FAIL"
    r"|Jest: .*threshold|(?:ERROR: )?Coverage (?:for|failure)"
    r"|.{0,60}[Cc]overage\b.{0,60}(?:is below|not (?:met|meet|reached))",
    "lint": r"Found [1-9]\d* (?:errors?|issues?)(?!.* 0 remaining)|[1-9]\d* (?:issues?|errors?)\b"
    r"|✖ \d+ problems? \([1-9]|.*\.{5}Failed$|Would reformat|" + COMPILER_ERROR,
    "build": r"Failed to compile|(?i:build failed)|error during build|" + COMPILER_ERROR,
}
_PASSED: dict[Purpose, str] = {
    "test": r"(?:=+ )?[1-9]\d* passed\b.*(?: in [\d.]+ ?s|\([\d.]+m?s?\)$)|OK(?: \(.*\))?$"
    r"|Test (?:Suites:|Files) +(?:\d+ [st]\w+, )*[1-9]\d* passed"
    r"|[1-9]\d* (?:examples?|\w*tests?|runs?),.* 0 failures"
    r"|ok \| [1-9]\d* passed|Executed [1-9]\d* tests?, with 0 failures"
    r"|(?:\S+ \S+ )?All tests passed|Summary \[.* run: [1-9]\d* passed"
    r"|[#ℹ] fail 0|0 fail$|100% tests passed",
    "lint": r"All checks passed|Success: no issues|0 (?:issues|errors)\b|.*no offenses detected",
    "build": r"Finished .*target|.{0,2}(?:built in|Compiled success)"
    r"|Successfully built|Build succeeded",
    "workflow": r"Everything up-to-date|(?:\+ )?\w+\.\.\.?\w+ +\S+ -> |\* \[new (?:branch|tag)\]"
    r"|Apply complete!|\S+ digest: sha256",
}
_ALL_PASSED = r"(?:\[INFO\] )?BUILD SUCCESS|congratulations :\)|\*\* (?:BUILD|TEST) SUCCEEDED"
# These are about one package or suite, or leave out suites that did not load.
_PART_PASSED = (
    r"ok +\t?\S+\s+(?:[\d.]+s|\(cached\))|test result: ok\.|PASS$|\d+ passing|Passed! "
    r"|Tests:? +(?:\d+ [st]\w+, )*[1-9]\d* passed"
)
_NOTHING_RAN = (
    r"(?i:(?:=+ )?no (?:tests?|examples|specs)(?: files| were)? (?:ran|found|executed|to run))"
    r"|(?:Ran |Executed )?0 (?:tests|examples|specs|runs|passing)\b"
    r"|(?:=+ |Tests:? +)?(?:\d+ (?:skipped|deselected|warnings?|total),? ?)+(?:in \d|\(|$)"
    r"|make: (?:Nothing to be done|\S+ is up to date)"
)
_INTERRUPTED = r"!+ KeyboardInterrupt|Interrupted by|\d+ interrupted"


def outcome_of(command: str, exit_code: int | None, output: str, unfinished: bool) -> Outcome:
    """How the line ended, judged by the commands in it that matter most."""
    if unfinished or exit_code in _KILLED:
        return "unknown"
    commands = _with_echoes(parse(command), exit_code, output)
    purposes = [purpose_of(one) for one in commands]
    weightiest = min(purposes, key=RANKED.index, default="look")
    if weightiest == "look":
        if exit_code is None or (exit_code == 1 and not error_lines(output)):  # grep found nothing
            return "unknown"
        return "failed" if exit_code or _is_refused(commands, output) else "passed"
    each = _outcomes(commands, exit_code, output, unfinished)
    working = [at for at, purpose in enumerate(purposes) if purpose != "look"]
    if any(each[at] == "failed" for at in working):
        return "failed"
    if exit_code and any(commands[at].proven and each[at] != "passed" for at in working):
        return "failed"
    deciding = {each[at] for at in working if purposes[at] == weightiest}
    return "passed" if deciding == {"passed"} else "unknown"


def outcomes(command: str, exit_code: int | None, output: str, unfinished: bool) -> list[Outcome]:
    """An outcome for each command of `parse(command)`. One that may not have run is unknown."""
    return _outcomes(_with_echoes(parse(command), exit_code, output), exit_code, output, unfinished)


def outcomes_within(
    opened: Sequence[Command], exit_code: int | None, output: str, unfinished: bool
) -> list[Outcome]:
    """An outcome for each command of a line whose scripts and tasks have been `opened`."""
    tops = [at for at, one in enumerate(opened) if not one.depth]
    line = [
        replace(one, requires=sum(1 << n for n, at in enumerate(tops) if one.requires >> at & 1))
        for one in (opened[top] for top in tops)
    ]
    line = _with_echoes(line, exit_code, output)
    each: list[Outcome] = ["unknown"] * len(opened)
    ending = (exit_code, output, unfinished)
    for number, outcome in enumerate(_outcomes(line, *ending)):
        top, outer = tops[number], line[number]
        inner = [at for at in inside(opened, top) if purpose_of(opened[at]) != "look"]
        each[top] = outcome
        if outcome == "failed":
            _blame_within(opened, each, inner, output)
        elif inner:
            # Only the verdict of what ran last can speak for all that a script ran.
            if not outer.proven and outer.words[0] not in _ANNOUNCERS:
                each[top] = "unknown"
            last = opened[inner[-1]]
            stand_in = replace(outer, words=last.words, path=last.path, proven=False)
            read = _outcomes([*line[:number], stand_in, *line[number + 1 :]], *ending)[number]
            if read == "passed" and _has_own_verdict(opened, inner):
                for at in (top, *inner):
                    if at == inner[-1] or opened[at].implies >> inner[-1] & 1:
                        each[at] = "passed"
        for at in (top, *inner):
            for other in inner if each[at] == "passed" else ():
                if opened[at].implies >> other & 1:
                    is_test = purpose_of(opened[other]) == "test"
                    each[other] = _despite_success(output) if is_test else "passed"
    return each


def _with_echoes(commands: Sequence[Command], exit_code: int | None, output: str) -> list[Command]:
    """What `; echo $?` or a closing `&& echo OK` shows to have passed is proven too."""
    passed = 0
    for one in commands if exit_code == 0 else ():
        if _echoed_codes(one, output) == {0}:
            passed |= one.reports
        elif one.words[0] == "echo" and one.requires:
            passed |= one.requires * ((" ".join(one.words[1:]),) == (*output_lines(output)[-1:],))
    return [replace(c, proven=True) if passed >> at & 1 else c for at, c in enumerate(commands)]


def _echoed_codes(command: Command, output: str) -> set[int]:
    if not command.reports:
        return set()
    before, _, after = re.sub(STATUS, "\0", " ".join(command.words[1:])).partition("\0")
    shown = re.compile(rf"{re.escape(before.lstrip())}(\d{{1,3}}){re.escape(after.rstrip())}")
    return {int(found[1]) for found in map(shown.fullmatch, output_lines(output)) if found}


def _outcomes(
    commands: Sequence[Command], exit_code: int | None, output: str, unfinished: bool
) -> list[Outcome]:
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
                each[at] = _read(commands, at, output, working == [at], exit_code)
    for one in commands:
        if any(codes := _echoed_codes(one, output)):
            suspects = [at for at in working if one.reports >> at & 1]
            if suspects and each[suspects[-1]] != "failed":
                is_sure = len(suspects) == len(codes) == 1 and codes.isdisjoint(_KILLED)
                each[suspects[-1]] = "failed" if is_sure else "unknown"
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


def _is_refused(commands: Sequence[Command], output: str) -> bool:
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


class _View(NamedTuple):
    """How much of a command's output is in the line's."""

    filters: list[Command]
    has_ending: bool
    is_whole: bool
    is_discarded: bool  # it went to a file that the line does not show


def _view(commands: Sequence[Command], at: int, output: str) -> _View:
    files = {target for target in commands[at].writes if not target.startswith("&")}
    filters, is_fed = [], True
    for later in commands[at + 1 :]:
        if is_fed := (is_fed and later.piped) or not files.isdisjoint(later.words):
            filters.append(later)
    lines = len(output.splitlines()) + _BLANK_ENDS
    cutting = {one.words[0] for one in filters if _lines_kept(one) <= lines}
    has_errors = not files or ("&1" in commands[at].writes and bool(filters))
    has_ending, is_whole = has_errors and cutting <= {"tail"}, has_errors and not cutting
    return _View(filters, has_ending, is_whole, is_discarded=bool(files and not filters))


def _lines_kept(command: Command) -> float:
    """Up to how many lines a filter passes on unchanged."""
    if command.words[0] in ("tee", "cat"):
        return math.inf
    text = " ".join(command.words)
    cut = re.fullmatch(r"(?:head|tail)(?: -(?:n ?)?(\d{1,9}))?(?: [^-]\S*)?", text)
    return int(cut[1] or 10) if cut else 0


def _read(
    commands: Sequence[Command], at: int, output: str, alone: bool, exit_code: int | None
) -> Outcome:
    """What the output says of one command, whose exit code is hidden or shared."""
    command, view = commands[at], _view(commands, at, output)
    if echoed := {" ".join(one.words[1:]) for one in commands if one.words[0] == "echo"}:
        output = "\n".join(line for line in output.splitlines() if line.strip() not in echoed)
    purpose, gave_up = purpose_of(command), _says(RUNNER_GAVE_UP, output)
    if _says(_FAILED.get(purpose), output):
        return "failed"
    if alone and (gave_up or _is_refused(commands, output)):
        return "failed"
    if purpose == "workflow" and _says(_PASSED[purpose], output):
        return "passed" if not _says(STATED[0], output) else "failed" if alone else "unknown"
    is_task = command.words[0] in TASK_RUNNERS or is_script(command)
    if _says(_NOTHING_RAN, output) or (is_task and gave_up):
        return "unknown"
    if verdicts := _verdicts(command, output):
        rest = "\n".join(output_lines(output)[verdicts[-1] + 1 :])
        if is_task and (_says(_FAILED["lint"], rest) or _says(STATED[0], rest)):
            return "failed" if alone else "unknown"  # what the task ran next
        return "passed" if _is_conclusive(command, view, output) else "unknown"
    speaks_alone = all(
        other is command or other.piped or other.words[0] in ("cd", "echo", "export", "set")
        for other in commands
    )
    if any(re.search(STATED[0], line) for line in error_lines(output)):
        return "failed" if speaks_alone and (purpose != "other" or view.has_ending) else "unknown"
    has_run = exit_code == 0 and any(one.proven for one in view.filters)
    if not (has_run and view.has_ending) or {"timeout", "gtimeout"} & {*command.runners}:
        return "unknown"
    is_silent = not output.strip() and command.writes == ("&1",) and purpose in ("lint", "build")
    return "passed" if is_silent or command.words[0] in _ANNOUNCERS else "unknown"


def _verdicts(command: Command, output: str) -> list[int]:
    """The lines that say that the command, or a part of it, passed."""
    purpose = purpose_of(command)
    if purpose not in CHECKS:
        return []
    patterns = [_ALL_PASSED, _PASSED[purpose], *[_PART_PASSED] * (purpose == "test")]
    passed = re.compile("|".join(patterns))
    return [at for at, line in enumerate(output_lines(output)) if passed.match(line)]


def _is_conclusive(command: Command, view: _View, output: str) -> bool:
    """Whether a failure anywhere in the command would have shown in this much of its output."""
    program, purpose = command.words[0], purpose_of(command)
    if view.is_discarded:
        return False
    if view.is_whole or _says(_ALL_PASSED, output):
        return True
    if program in _ANNOUNCERS:
        return view.has_ending
    if any(word.startswith("--cov") for word in command.words):  # that has its own verdict
        return False
    is_task = program in TASK_RUNNERS or is_script(command)
    has_one_verdict = program == "pytest" or (purpose == "lint" and not is_task)
    return (has_one_verdict or view.has_ending) and _says(_PASSED[purpose], output)


def _has_own_verdict(opened: Sequence[Command], inner: list[int]) -> bool:
    """Whether the script shows what its last command prints, and no other prints the like."""
    *others, last = (opened[at] for at in inner if not inside(opened, at) or at == inner[-1])
    is_filtered = any(one.piped and one.depth for one in opened[inner[-1] + 1 :][:1])
    return not (last.writes or is_filtered or purpose_of(last) in map(purpose_of, others))


def _blame_within(
    opened: Sequence[Command], each: list[Outcome], inner: list[int], output: str
) -> None:
    """Marks the command that made a script fail, and the tasks that it is part of."""
    suspects = [at for at in inner if not inside(opened, at)]
    if len(suspects) > 1:
        suspects = [at for at in suspects if _says(_FAILED.get(purpose_of(opened[at])), output)]
    for at in inner if len(suspects) == 1 else ():
        if at == suspects[0] or opened[at].implies >> suspects[0] & 1:
            each[at] = "failed"


def _blame(
    commands: Sequence[Command], each: list[Outcome], suspects: list[int], output: str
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

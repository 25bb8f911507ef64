"""How a command really ended, and what its error was.

An exit code alone is not an outcome: `pytest | tail` exits 0 whatever the tests did.
"""

import re
from functools import lru_cache
from itertools import pairwise

from memhooks.base.events import Outcome
from memhooks.base.secrets.redaction import redact
from memhooks.shell.kinds import RANKED, Purpose, asks_a_tool, operands, purpose_of
from memhooks.shell.parse import Command, parse

_WINDOW = 20_000  # characters read at each end of a long output
_TERSE = 5  # lines
_MIN_ERROR, _MAX_ERROR = 14, 100  # characters
_SELF_EXPLANATORY = 6  # words
_SET_UP = ("export", "source", ".", "mkdir")
_KILLED = (124, 130, 137, 143)  # by timeout, Ctrl-C or a signal

_COMPILER_ERROR = (
    r"\S+?(?::\d+:\d+|\(\d+,\d+\)):? (?!warning|note|- warning)\S|\S+:\d+: error"
    r"|error(?:\[E\d+\]| TS)|error: could not compile|BUILD FAIL"
)
_RUNNER_GAVE_UP = (
    r"make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error)|ELIFECYCLE|.{0,60}ERROR task failed"
    r"|error Command failed|error: (?:[Rr]ecipe|script) .*(?:failed|exited)"
)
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
    r"|✖ \d+ problems? \([1-9]|.*\.{5}Failed$|Would reformat|" + _COMPILER_ERROR,
    "build": r"Failed to compile|(?i:build failed)|error during build|" + _COMPILER_ERROR,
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

# The command was not understood, or asked for an address that is not there.
MISUSED = (
    r"(?i:(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|bad)"
    r" (?:\w+ )?(?:flag|option|argument|switch|(?:sub-?)?command|field|choice)s?\b"
    r"|flag provided but not defined|is not an? \w+ command|missing script|no task \S+ found)"
)
MISQUOTED = r"no matches found|event not found|bad substitution|unmatched ['\"`]|bad pattern"
MISADDRESSED = r"\bHTTP(?:/[\d.]+)?:? 4(?:0[045]|10|22)\b|returned error: 4(?:0[045]|10|22)"
_REFUSED = rf"(?:[\w()./ -]{{1,40}}: ?){{0,3}}(?:{MISUSED}|{MISQUOTED}|[\w ]*\(?(?:{MISADDRESSED}))"

# Lines that state an error, most telling first.
_STATED = (
    r"^(?:E +)?(?:[\w.]*(?:Error|Exception)|panic|fatal(?: error)?|FATAL|ERROR|[Ee]rror)"
    r"(?: ?\[\w+\]| TS\d+)?: +\S|^remote: error: "
    r"|^! \[|^CONFLICT|^[×✗❌] ?\S|^\w+ (?:ERR!|ERROR) \S"
    r"|^npm error \S|^" + _REFUSED + "|"
    r"(?i:command not found|: not found$|no such file or directory|permission denied"
    r"|connection refused)|^expect\("
    r"|^(?:" + _COMPILER_ERROR + ")",
    r"(?i)\b(?:errors?|fatal|fail(?:ed|ure|s)?|denied|refus(?:ed|ing)|unauthori[sz]ed|forbidden"
    r"|cannot|can't|could ?n[o']t|unable|missing|invalid|expired|unknown|unrecogni[sz]ed|aborting"
    r"|timed out|required|must|needs? to|unbound|stale|out of date|already in use"
    r"|not (?:found|set|logged|installed|running|exist|defined|supported|allowed|built|generated)"
    r"|no \w+(?: \w+)? (?:found|set|in|named)|run .{1,80} first)\b|\b(?-i:E[A-Z]{4,12}):",
)
_SAYS_NOTHING = (
    r"(?i:exit (?:code|status):? \d+|error: \(none\)|command: |FAIL(?:\s+\S+\s+[\d.]+s)?$)"
    r"|_+ .* _+$|● "
    r"|Traceback|at \S|File \"|raise |throw |[=_!⎯-]{4}|(?:--- )?PASS|=== RUN|ok\s|[✓✔]|[>$+] "
    r"|(?i:warn(?:ing)?\b|hint:|note:)|.*\b(?:INFO|DEBUG|WARN|0 (?:errors|failed|failures))\b"
    r"|npm (?:ERR!|error) (?:code|errno|path|syscall|command|A complete log|Lifecycle|workspace)"
)
# These say that something failed and not why, so unrelated failures share them.
_NAMES_NO_CAUSE = (
    r"(?i)\W*(?:(?:error|failure|fatal)\W+)?(?:(?:\w+ ){1,2}fail(?:ed|ure)"
    r"(?:\W*$| in \d| with (?:an exc|exit))|failed to (?:compile\W*$|push some refs)"
    r"|subprocess-exited|could not compile|test failed, to rerun|linking with \S+ failed"
    r"|getting requirements|execution failed for task|configuring incomplete)"
    r"|(?-i:(?:--- )?FAIL\b:?\s+(?:Test|\S+ \[|\S+$)|Tests?(?: \w+)?:? +\d|test result)|.*:$"
)
# The line after one of these gives the cause.
_INTRODUCES_CAUSE = (
    r"FAILURE: Build|\* What went wrong|Execution failed for task|Caused by:$|CMake Error.*:$"
    r"|\w+Error:$|thread .* panicked at \S+:$"
)
_WHO_SAYS = r"^(?:\S*sh|\(eval\)): ?(?:(?:line )?\d+: )?|^E +"
# Places in files, absolute paths, hashes, times and long numbers.
_CHANGING = (
    r"\S+[:(]\d+(?:[:,]\d+)?\)?:|(?<![\w.:/])(?:~?/|[A-Z]:\\)\S+|\b(?=[a-f]*\d)[\da-f]{7,}\b"
    r"|\(?line \d+[^)]*\)?|\(?\b\d+\.\d+m?s\b|\[…\]"
)
_VARYING = (
    (r"^(?:\S*sh|\(eval\)|\S+\.sh): ?(?:(?:line )?\d+: )?|^E +", ""),
    (r"^command not found: (\S+)|^(\S+): not found$", r"\1\2: command not found"),
    (r"\S+ -> \S+", "REF"),
    (r"(?<![^\s'\"`(=])(?!@)[^\s'\"`()=/\\]*[/\\][^\s'\"`(),]*", "PATH"),
    (
        r"(?<![\w.-])[\w-]+\.(?:[a-z]{1,4}(?=[:(]\d)|(?:py|[jt]sx?|go|rs|rb|json|ya?ml|txt)\b)",
        "PATH",
    ),
    (r"\b(?:0x)?(?=[a-f-]{0,12}\d)[\da-f-]{7,}\b|(?<![A-Z\d])\d+(?:[.:]\d+)*(?:[mµn]?s\b)?", "0"),
    (r"PATH[:(,0)]*", "PATH"),
    (r"\W+", " "),
)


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


def error_lines(output: str, failed: bool = False) -> list[str]:
    """The few lines that state the error, the most telling first.

    What little a command says when it is known to have `failed` is its error, in any words.
    """
    lines = [line for line in output_lines(output) if not re.match(_SAYS_NOTHING, line)]
    if "Traceback (most recent call last)" in output:
        lines.reverse()  # Python states the error last
    specific = [line for line in lines if not re.match(_RUNNER_GAVE_UP, line) or _from_tool(line)]
    stated, hinted = ([line for line in specific if re.search(p, line)] for p in _STATED)
    introduced = [
        line.removeprefix("> ")
        for before, line in pairwise(output_lines(output))
        if re.match(_INTRODUCES_CAUSE, before)
    ]
    causes = (
        [line for line in group if not re.match(_NAMES_NO_CAUSE, line)]
        for group in (stated, introduced, hinted)
    )
    found = list(dict.fromkeys(next(filter(None, causes), [])))
    vague = [line for line in stated or hinted if line not in found]
    if not found and failed and len(output_lines(output)) <= _TERSE:
        found = [line for line in specific if " " in line and line not in vague][-1:]
    found = found[:2] + vague if vague else found
    return [redact(line)[:300] for line in list(dict.fromkeys(found))[:3]]


def signature(output: str, failed: bool = False) -> str:
    """The same for the same error with other paths and numbers; "" if there is no error."""
    import hashlib

    lines = error_lines(output, failed)
    if not lines:
        return ""
    line = lines[0]
    for pattern, replacement in _VARYING:
        line = re.sub(pattern, replacement, line)
    return hashlib.sha256(line.strip().lower().encode(errors="replace")).hexdigest()[:12]


def error_text(line: str) -> str:
    """The part of an error line that is the same next time; "" if too little is."""
    line = re.sub(_WHO_SAYS, "", line)
    if quoting := re.match(f"(?:{MISQUOTED}):?", line):
        return quoting[0]
    without_names = [part for part in re.split(rf"\S*/\S*|{_CHANGING}", line) if part]
    telling = (part for part in without_names if len(part.split()) >= _SELF_EXPLANATORY)
    longest = max([*telling] or re.split(_CHANGING, line), key=len)
    text = " ".join(longest.split())[:_MAX_ERROR].strip(" :,.")
    return text if len(text) >= _MIN_ERROR and " " in text else ""


def _is_refused(commands: tuple[Command, ...], output: str) -> bool:
    """A pipe hides the exit code of `gh api … | jq`, but not its complaint."""
    lines = output_lines(output[:_WINDOW]) if any(map(asks_a_tool, commands)) else ()
    complaints = (*lines[:1], *lines[-1:]) if len(lines) <= 2 * _TERSE else lines[:1]
    filters = tuple(f"{one.words[0]}:" for one in commands if one.piped)
    own = (line for line in complaints if filters and not line.startswith(filters))
    return any(re.match(rf"fatal: |{_REFUSED}", line) for line in own)


def _from_tool(line: str) -> bool:
    """npm and make put their own errors behind the prefix that also says a script failed."""
    return line.startswith("npm") or "No rule to make" in line


@lru_cache(maxsize=4)
def output_lines(output: str) -> tuple[str, ...]:
    if len(output) > 2 * _WINDOW:  # whole lines only, so that no secret is cut in two
        head, tail = output[:_WINDOW], output[-_WINDOW:]
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    plain = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", output)
    stripped = (line.strip().removeprefix("Output: ") for line in plain.splitlines())
    return tuple(
        re.sub(r"^\[[a-z][\w:-]*\] +", "", line) for line in stripped if 0 < len(line) < 1000
    )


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
    if alone and (_says(_RUNNER_GAVE_UP, output) or _is_refused(commands, output)):
        return "failed"
    filters = []
    for later in commands[at + 1 :]:
        if not later.piped:
            break
        filters.append(later.words[0])
    ending_shown = set(filters) <= {"tail", "tee", "cat"}
    if _says(_PASSED.get(purpose), output):
        hidden = purpose == "workflow" and _says(_STATED[0], output)
        return "failed" if hidden and alone else "unknown" if hidden else "passed"
    if purpose == "test" and ending_shown and _says(_PART_PASSED, output):
        return "passed"
    speaks_alone = all(
        other is commands[at] or other.piped or other.words[0] in ("cd", "echo", "export", "set")
        for other in commands
    )
    if speaks_alone and any(re.search(_STATED[0], line) for line in error_lines(output)):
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

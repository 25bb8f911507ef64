"""Which lines of a command's output state its error."""

import re
from functools import lru_cache
from itertools import filterfalse, pairwise

from memhooks.base.secrets.redaction import redact

WINDOW = 20_000  # characters read at each end of a long output
TERSE = 5  # lines
_MIN_ERROR, _MAX_ERROR = 14, 100  # characters
_SELF_EXPLANATORY = 6  # words

COMPILER_ERROR = (
    r"\S+?(?::\d+:\d+|\(\d+,\d+\)):? (?!warning|note|- warning)\S|\S+:\d+: error"
    r"|error(?:\[E\d+\]| TS)|error: could not compile|BUILD FAIL"
)
RUNNER_GAVE_UP = (
    r"make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error)|ELIFECYCLE|.{0,60}ERROR task failed"
    r"|error Command failed|error: (?:[Rr]ecipe|script) .*(?:failed|exited)"
    r"|ERR_PNPM_RECURSIVE_RUN"
)

# The command was not understood, or asked for an address that is not there.
MISUSED = (
    r"(?i:(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|bad)"
    r" (?:\w+ )?(?:flag|option|argument|switch|(?:sub-?)?command|field|choice)s?\b"
    r"|flag provided but not defined|is not an? \w+ command|no task \S+ found"
    r"|(?:not find|how to build) task|task \S+ (?:not found|is ambiguous)"
    r"|missing script|script not found|command \"\S+\" not found)"
)
MISQUOTED = r"no matches found|event not found|bad substitution|unmatched ['\"`]|bad pattern"
# zsh takes a word that begins with "=" for a program's name: `echo ===`, `pip install a>=2`.
BARE_EQUALS = r"(?:\(eval\)|zsh):\d+: [\d=]\S* not found$"
MISADDRESSED = r"\bHTTP(?:/[\d.]+)?:? 4(?:0[045]|10|22)\b|returned error: 4(?:0[045]|10|22)"
REFUSED = rf"(?:[\w()./ -]{{1,40}}: ?){{0,3}}(?:{MISUSED}|{MISQUOTED}|[\w ]*\(?(?:{MISADDRESSED}))"

# Lines that state an error, most telling first.
STATED = (
    r"^(?:(?:E +)?(?:[\w.]*(?:Error|Exception)|panic|fatal(?: error)?|FATAL|ERROR|[Ee]rror)"
    r"(?: ?\[\w+\]| TS\d+)?: +\S|remote: error: |! \[|CONFLICT|[×✗❌] ?\S|\w+ (?:ERR!|ERROR) \S"
    r"|(?:E +)?(?:\w+(?:\.|::))+[A-Z]\w+: \S|ERR_[A-Z_]+ +\S|\S+:\d+:in .* \([A-Z][\w:]+\)$"
    r"|\[cause\]: \S"
    r"|HTTP [45]\d\d: \S|(?:docker|podman): \S|[a-z][\w-]*: (?:fatal )?error: \S"
    rf"|{BARE_EQUALS}|npm error \S|expect\(|{REFUSED}|{COMPILER_ERROR})"
    r"|(?i:command not found|: not found$|no such file or directory|permission denied"
    r"|connection refused)",
    r"(?i)\b(?:errors?|fatal|fail(?:ed|ure|s)?|denied|refus(?:ed|ing)|unauthori[sz]ed|forbidden"
    r"|cannot|can't|could ?n[o']t|unable|missing|invalid|expired|unknown|unrecogni[sz]ed|aborting"
    r"|timed out|required|must|needs? to|unbound|stale|out of date|already in use"
    r"|not (?:found|set|logged|installed|running|exist|defined|supported|allowed|built|generated)"
    r"|no \w+(?: \w+)? (?:found|set|in|named)|run .{1,80} first"
    r"|to (?:fix|resolve) th\w+)\b|\b(?-i:E[A-Z]{4,12}):",
)
_SAYS_NOTHING = (
    r"(?i:exit (?:code|status):? \d+|error: \(none\)|command: |FAIL(?:\s+\S+\s+[\d.]+s)?$)"
    r"|_+ .* _+$|● |from \S+:\d+:in |collected \d+ items?"
    r"|Traceback|at \S|File \"|raise |throw |[=_!⎯-]{4}|(?:--- )?PASS|=== RUN|ok\s|[✓✔]|[>$+] "
    r"|(?i:warn(?:ing)?\b|hint:|note:)|.*\b(?:INFO|DEBUG|WARN|0 (?:errors|failed|failures))\b"
    r"|npm (?:ERR!|error) (?:code|errno|path|syscall|command|A complete log|Lifecycle|workspace)"
)
# These say that something failed and not why, so unrelated failures share them.
_NAMES_NO_CAUSE = (
    r"(?i)\W*(?:(?:\w+: )?(?:error|failure|fatal)\W+)?(?:usage: |(?:\w+ ){1,2}fail(?:ed|ure)"
    r"(?:\W*$| in \d| with (?:an exc|exit))|failed to (?:compile\W*$|push some refs)"
    r"|subprocess-exited|could not compile|test failed, to rerun|linking with \S+ failed"
    r"|getting requirements|execution failed for task|configuring incomplete"
    r"|failed to run custom build|process didn't exit|failed to apply plugin|no solution found"
    r"|please refer|.*there (?:are|were) (?:test failures|failing tests)"
    r"|an? (?:exception|problem|error) occurred (?:while loading|\w+ing ))"
    r"|(?-i:(?:--- )?FAIL\b:?\s+(?:Test|\S+ \[|\S+$)|Tests?(?: \w+)?:? +\d|test result)"
    r"|\d+ (?:examples?|runs?|errors?)\b|no (?:examples|tests) found\W*$|(?:\S+ +){0,4}\S*:$"
)
# A line with no other words, besides paths and numbers, names no cause either.
_ANY_REPORT = (
    r"(?i)\S*/\S*|\b(?:\w*errors?|fatal|fail(?:ed|ures?|s)?|exit(?:ed)?|code|status|finished|command"
    r"|script|task|process|tests?|run|ran|skipped|passed|time|elapsed|build|fetch|request|location"
    r"|p?npm|yarn|an?|the|with|in|of|during|there|are|was|occurred|unknown|unexpected|m?s)\b|[\W\d_]"
)
# The line after one of these gives the cause.
_INTRODUCES_CAUSE = (
    r"FAILURE: Build|\* What went wrong|Execution failed for task|Caused by:$|CMake Error.*:$"
    r"|× No solution found|--- stderr|> Failed to apply plugin|A problem occurred \w+ing "
    r"|(?:\w+::)+\w+:$|\w+Error:$|● Test suite failed to run|thread .* panicked at \S+:$"
)
# Whose line it is, as turbo, `pnpm -r`, Docker and Maven put before it.
_RELAYED = (
    r"^(?:@?[\w/-]+(?::[a-z][\w-]*)+: +|[\w-]+/[\w/-]+ [a-z][\w:-]*: +|[\w-]+-\d+ +\| +"
    r"|#\d+ [\d.]+ +|\[(?:ERROR|WARN(?:ING)?)\] +(?=\S+:\[?\d))"
)
_WHO_SAYS = r"^(?:\S*sh|\(eval\)): ?(?:(?:eval|-c): )?(?:(?:line )?\d+: )?|^E +"
_LEVEL = r"(?i)^ *(?:(?:(?:error|fatal):?|(?-i:[a-z]+:(?! \d))|\(\S+\)|\[\S+\]|[^\w\s]+) +)*"
_POINTS_ELSEWHERE = r"(?<=\.) +(?:See|Visit|For more|Check the|(?:Please )?[Rr]e(?:port|-?run))\b.*"
_NAME = r"\S*/\S*|(?<![\d.])\d+\.\d+\.\d+(?!\.?\d)"  # a path, or a version
# Unrelated errors have these words in common.
_STOCK = rf"{_LEVEL}|no such file or directory|permission denied|operation not permitted"
# Places in files, absolute paths, hashes, times and long numbers.
_CHANGING = (
    r"\S+[:(]\d+(?:[:,]\d+)?\)?:|(?<![\w.:/])(?:~?/|[A-Z]:\\)\S+|\b(?=[a-f]*\d)[\da-f]{7,}\b"
    r"|\(?line \d+[^)]*\)?|\(?\b\d+\.\d+m?s\b|\[…\]|…/|\b\d+ bytes"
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


def error_lines(output: str, failed: bool = False) -> list[str]:
    """The few lines that state the error, the most telling first.

    What little a command says when it is known to have `failed` is its error, in any words.
    """
    return list(_error_lines(output, failed))


@lru_cache(maxsize=128)  # several learners read each failure of a session
def _error_lines(output: str, failed: bool) -> list[str]:
    printed = own_lines(output)
    lines = list(filterfalse(re.compile(_SAYS_NOTHING).match, printed))
    if "Traceback (most recent call last)" in output:
        lines.reverse()  # Python states the error last
    specific = [line for line in lines if not re.match(RUNNER_GAVE_UP, line) or _from_tool(line)]
    stated, hinted = (list(filter(re.compile(pattern).search, specific)) for pattern in STATED)
    introduces = re.compile(_INTRODUCES_CAUSE).match
    introduced = [
        line.removeprefix("> ") for before, line in pairwise(printed) if introduces(before)
    ]
    causes = (list(filter(_names_a_cause, group)) for group in (stated, introduced, hinted))
    found = list(dict.fromkeys(next(filter(None, causes), [])))
    if len(printed) <= TERSE:  # of several lines, the one that names the wrong word
        found.sort(key=lambda line: not re.search(MISUSED, line))
    vague = [line for line in stated or hinted if line not in found]
    if not found and failed and len(printed) <= TERSE:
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
    line = re.sub(f"{_WHO_SAYS}|{_POINTS_ELSEWHERE}", "", line)
    if quoting := re.match(f"(?:{MISQUOTED}):?", line):
        return quoting[0]
    if not _names_a_cause(line):
        return ""
    telling = [part for part in re.split(f"{_NAME}|{_CHANGING}", line) if _explains_itself(part)]
    text = " ".join(max(telling or re.split(_CHANGING, line), key=_weight).split())
    if _explains_itself(text):  # another tool reports it under another heading
        text = re.sub(_LEVEL, "", text)
    if len(text) > _MAX_ERROR:  # the step that failed comes first, and the cause last
        text = text[-_MAX_ERROR:].split(" ", 1)[-1]
    text = text.strip(" :,.")
    return text if len(text) >= _MIN_ERROR and " " in text and _weight(text) > 1 else ""


def _names_a_cause(line: str) -> bool:
    return not re.match(_NAMES_NO_CAUSE, line) and bool(re.sub(_ANY_REPORT, "", line))


def _explains_itself(text: str) -> bool:
    return len(re.sub(_STOCK, "", text).split()) >= _SELF_EXPLANATORY


def _weight(text: str) -> int:
    return len(re.sub(_STOCK, "", text).strip(" :'\""))


def _from_tool(line: str) -> bool:
    """npm and make put their own errors behind the prefix that also says a script failed."""
    return line.startswith("npm") or "No rule to make" in line


def own_lines(output: str) -> list[str]:
    """The lines as the tool printed them, before a task runner passed them on."""
    relayed = re.compile(_RELAYED)
    return [relayed.sub("", line) for line in output_lines(output)]


@lru_cache(maxsize=4)
def output_lines(output: str) -> tuple[str, ...]:
    if len(output) > 2 * WINDOW:  # whole lines only, so that no secret is cut in two
        head, tail = output[:WINDOW], output[-WINDOW:]
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    plain = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", output).replace("╰─▶ ", "")
    plain = plain.replace("\n│ ", "\n").removeprefix("│ ")  # a frame round the error
    stripped = (line.strip().removeprefix("Output: ") for line in plain.splitlines())
    return tuple(
        re.sub(r"^\[[a-z][\w:-]*\] +", "", line) if line.startswith("[") else line
        for line in stripped
        if 0 < len(line) < 1000
    )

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
)

# The command was not understood, or asked for an address that is not there.
MISUSED = (
    r"(?i:(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|bad)"
    r" (?:\w+ )?(?:flag|option|argument|switch|(?:sub-?)?command|field|choice)s?\b"
    r"|flag provided but not defined|is not an? \w+ command|no task \S+ found"
    r"|missing script|script not found|command \"\S+\" not found)"
)
MISQUOTED = r"no matches found|event not found|bad substitution|unmatched ['\"`]|bad pattern"
MISADDRESSED = r"\bHTTP(?:/[\d.]+)?:? 4(?:0[045]|10|22)\b|returned error: 4(?:0[045]|10|22)"
REFUSED = rf"(?:[\w()./ -]{{1,40}}: ?){{0,3}}(?:{MISUSED}|{MISQUOTED}|[\w ]*\(?(?:{MISADDRESSED}))"

# Lines that state an error, most telling first.
STATED = (
    r"^(?:(?:E +)?(?:[\w.]*(?:Error|Exception)|panic|fatal(?: error)?|FATAL|ERROR|[Ee]rror)"
    r"(?: ?\[\w+\]| TS\d+)?: +\S|remote: error: |! \[|CONFLICT|[×✗❌] ?\S|\w+ (?:ERR!|ERROR) \S"
    rf"|npm error \S|expect\(|{REFUSED}|{COMPILER_ERROR})"
    r"|(?i:command not found|: not found$|no such file or directory|permission denied"
    r"|connection refused)",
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
    r"(?i)\W*(?:(?:error|failure|fatal)\W+)?(?:usage: |(?:\w+ ){1,2}fail(?:ed|ure)"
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
_WHO_SAYS = r"^(?:\S*sh|\(eval\)): ?(?:(?:eval|-c): )?(?:(?:line )?\d+: )?|^E +"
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


def error_lines(output: str, failed: bool = False) -> list[str]:
    """The few lines that state the error, the most telling first.

    What little a command says when it is known to have `failed` is its error, in any words.
    """
    return list(_error_lines(output, failed))


@lru_cache(maxsize=128)  # several learners read each failure of a session
def _error_lines(output: str, failed: bool) -> list[str]:
    lines = list(filterfalse(re.compile(_SAYS_NOTHING).match, output_lines(output)))
    if "Traceback (most recent call last)" in output:
        lines.reverse()  # Python states the error last
    specific = [line for line in lines if not re.match(RUNNER_GAVE_UP, line) or _from_tool(line)]
    stated, hinted = (list(filter(re.compile(pattern).search, specific)) for pattern in STATED)
    introduces = re.compile(_INTRODUCES_CAUSE).match
    introduced = [
        line.removeprefix("> ")
        for before, line in pairwise(output_lines(output))
        if introduces(before)
    ]
    causes = (
        [line for line in group if not re.match(_NAMES_NO_CAUSE, line)]
        for group in (stated, introduced, hinted)
    )
    found = list(dict.fromkeys(next(filter(None, causes), [])))
    vague = [line for line in stated or hinted if line not in found]
    if not found and failed and len(output_lines(output)) <= TERSE:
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


def _from_tool(line: str) -> bool:
    """npm and make put their own errors behind the prefix that also says a script failed."""
    return line.startswith("npm") or "No rule to make" in line


@lru_cache(maxsize=4)
def output_lines(output: str) -> tuple[str, ...]:
    if len(output) > 2 * WINDOW:  # whole lines only, so that no secret is cut in two
        head, tail = output[:WINDOW], output[-WINDOW:]
        output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
    plain = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", output)
    stripped = (line.strip().removeprefix("Output: ") for line in plain.splitlines())
    return tuple(
        re.sub(r"^\[[a-z][\w:-]*\] +", "", line) if line.startswith("[") else line
        for line in stripped
        if 0 < len(line) < 1000
    )

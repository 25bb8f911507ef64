"""Whether a command that ran is the one that a procedure names."""

import itertools
import posixpath
import re
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

from memhooks.shell.kinds import CHECKS, MULTI_TARGET, is_dry_run, operands, purpose_of
from memhooks.shell.parse import Command, parse

_SYNONYMS = {"--force": "-f", "--recursive": "-r", "--yes": "-y"}
_WHOLE = frozenset(
    (".", "./...", "...", "//...", "test", "tests", "spec", "src", "run", "all", "discover")
)
_FILTERS = (
    r"-[kmtg].*|--?(?:run|skip|short|list|grep|fgrep|filter|match|only|lf|last-failed|sw|stepwise"
    r"|deselect|ignore|ignore-glob|exclude|changed|only-?[cC]hanged|onlyFailures|related|shard"
    r"|findRelatedTests|test-?[nN]ame-?[pP]attern|testPathPatterns?|tests?|lib|bins?|doc|package"
    r"|projects?|pl|example|tag|files|spec|F|D(?:it\.)?test|Dskip\w*Ts|DskipTests|Dgroups|select"
    r"|Dmaven\.test\.skip|exclude-task|failed|stale|only-failures|next-failure|changedSince"
    r"|affected|picked|group|testsuite|setup-(?:only|plan))"
)
_OWN_FILTERS = {("cargo", "-p"), ("gradle", "-x"), ("npm", "--workspace")}
_FILTERING_VARIABLES = (
    r"(?:TESTS?|SPEC|TEST_?(?:FILTER|NAME))=(?!(?:[01]|true|false)?$)"
    r"|(?:PYTEST_ADDOPTS|GOFLAGS)=(?:.* )?(?:-[km]|-run|-short|--lf|--deselect|--ignore)"
)
_NOT_FILTERS = ("-timeout", "-tags", "-mod", "-trimpath")
_VALUED = (
    r"-[nDWcojr]|-tags|-timeout|-coverprofile|--(?:tb|cov|cov-report|color|reporter|config|format"
    r"|output-format|junit-?xml|log-level|dist|features|target|profile|timeout|pool|test-dir|rootdir"
    r"|basetemp|configuration|settings|preset|logger|verbosity|capture|import-mode|log-cli-level"
    r"|cov-config|html|numprocesses|maxWorkers|outputFile|coverageReporters|environment)"
    r"|-covermode|-coverpkg"
)


@lru_cache(maxsize=4096)
def parts(pattern: str) -> tuple[Command, ...]:
    """The commands that a pattern stands for: `cd web && npm ci && npm test | tail` names two."""
    setting = ("cd", "pushd", "export", "set", "source", ".")
    commands = [command for command in parse(pattern) if not command.piped]
    return tuple(command for command in commands if command.words[0] not in setting) or (*commands,)


def named(pattern: str) -> Command | None:
    """The command that a trigger guards: the last one, if it has several."""
    return parts(pattern)[-1] if parts(pattern) else None


def is_named(pattern: str, command: Command) -> bool:
    wanted = named(pattern)
    return wanted is not None and matches(wanted, command)


def matches(pattern: Command, command: Command) -> bool:
    """Whether it has the pattern's program, subcommands and options. Words may be globs."""
    words = command.words
    if not _same(pattern.words[0], words[0]):
        runs_binary = words[0] in ("pnpm", "yarn", "bun") and words[1:2] == pattern.words[:1]
        if not runs_binary:
            return False
        words = words[1:]
    if not _same_script(pattern.path, command.path):
        return False
    if is_dry_run(command) and not is_dry_run(pattern):
        return False
    wanted, given = _split(pattern.words[1:]), _split(words[1:])
    options = [word for word in wanted if word.startswith("-")]
    if not all(_has_option(option, given) for option in options):
        return False
    leading = wanted[: wanted.index(options[0])] if options else wanted
    later = [word for word in wanted[len(leading) :] if not word.startswith("-")]
    if words[0] in MULTI_TARGET:
        leading, later = [], leading + later
    return _begins_with(given, leading) and all(
        any(_same(word, other) for other in given) for word in later
    )


def covers(pattern: Command, command: Command) -> bool:
    """Whether it matches and was not narrowed to some files or a filter."""
    if not matches(pattern, command):
        return False
    if pattern.words == ("make",) and purpose_of(command) != "build":  # another target
        return False
    added = tuple(setting for setting in command.env if setting not in pattern.env)
    return not is_narrowed(replace(command, env=added), pattern.words)


def is_narrowed(command: Command, expected: tuple[str, ...] = ()) -> bool:
    """Whether a test, lint or build runs only in part, because of words not in `expected`."""
    if purpose_of(command) not in CHECKS:
        return False
    if any(re.match(_FILTERING_VARIABLES, setting) for setting in command.env):
        return True
    words = command.words
    known = {_tidy(word) for word in expected or _task(command)}
    for before, word in itertools.pairwise(words):
        if _tidy(word) in known:
            continue
        if word.startswith("-"):
            option = word.partition("=")[0]
            if words[0] in ("docker", "podman") or option in _NOT_FILTERS:
                continue
            if word == "--run" and words[0] != "go":  # vitest's "once, without watching"
                continue
            if re.fullmatch(_FILTERS, option) or (words[0], option) in _OWN_FILTERS:
                return True
        elif not (
            _tidy(word) in _WHOLE
            or word.isdigit()
            or re.fullmatch(_VALUED, before)
            or (before == "-p" and words[0] == "pytest")
            or words[0] in ("docker", "podman")
            or (words[0] in MULTI_TARGET and "=" not in word)
        ):
            return True
    return False


def _task(command: Command) -> list[str]:
    """The first operand, if it is a subcommand that decides what the command is for."""
    bare = Command(command.words[:1], "", command.path)
    return [] if purpose_of(bare) == purpose_of(command) else operands(command)[:1]


def _tidy(word: str) -> str:
    return word if word == "./..." else word.removeprefix("./").rstrip("/") or "."


def _same(wanted: str, word: str) -> bool:
    if wanted == word:
        return True
    if "*" in wanted or "?" in wanted:
        return fnmatchcase(word, wanted)
    return "/" in wanted + word and _tidy(wanted) == _tidy(word)


def _same_script(wanted: str, path: str) -> bool:
    """Whether two paths may name one script: `./deploy.sh` may be any folder's `deploy.sh`."""
    if wanted.startswith(("/", "~")) or "." not in posixpath.basename(wanted):
        return True
    folders = [posixpath.normpath(name).split("/")[-2::-1] for name in (wanted, path)]
    return all(a == b or ".." in (a, b) or "$" in b for a, b in zip(*folders, strict=False))


def _split(arguments: tuple[str, ...]) -> list[str]:
    """Split `--env=prod` into two words, and give the commonest options one spelling."""
    split = []
    for word in arguments:
        option, *value = word.split("=", 1) if word.startswith("-") else [word]
        split += [_SYNONYMS.get(option, option), *value]
    return split


def _has_option(option: str, given: list[str]) -> bool:
    if any(_same(option, word) for word in given):
        return True
    letters = "".join(word[1:] for word in given if re.fullmatch(r"-[A-Za-z]{1,4}", word))
    return not option.startswith("--") and set(option[1:]) <= set(letters)


def _begins_with(given: list[str], leading: list[str]) -> bool:
    """Whether these subcommands come first, allowing for options and their values between them."""
    todo = list(leading)
    for before, word in zip(["", *given], given, strict=False):
        if todo and _same(todo[0], word):
            del todo[0]
        elif not word.startswith("-") and not before.startswith("-"):
            break
    return not todo


def has_options(command: Command, additions: str) -> bool:
    """Whether it is run with these options and variables. A variable may have any value."""
    names = {setting.partition("=")[0] for setting in command.env + command.words}
    given = _split(command.words[1:])
    return all(
        _has_option(_split((word,))[0], given) if word[0] == "-" else word.split("=")[0] in names
        for word in additions.split()
        if re.match(r"-|\w+=", word)
    )

"""Whether a command that ran is the one that a procedure names."""

import itertools
import posixpath
import re
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

from memhooks.shell.arguments import HELD, arguments_of
from memhooks.shell.kinds import (
    CHECKS,
    MULTI_TARGET,
    is_dry_run,
    is_preparation,
    is_script,
    operands,
    purpose_of,
)
from memhooks.shell.parse import Command, parse

_SYNONYMS = {"--force": "-f", "--recursive": "-r", "--yes": "-y"}
_PHASES = {"mvn": "compile test package verify install deploy", "gradle": "test check build"}
# These pick a few tests for the moment. The others leave out a fixed part.
_PICKS = (
    r"-[ktg].*|--?(?:run|grep|fgrep|filter|match|only|lf|last-failed|sw|stepwise|tests?|spec|files"
    r"|only-?[cC]hanged|changed\w*|\w*[rR]elated\w*|\w*[fF]ail(?:ed|ures?)|affected|list\w*"
    r"|test-?(?:[nN]ame|[pP]ath)-?[pP]atterns?|D(?:it\.)?test)|TESTS?|SPEC|TEST_?(?:FILTER|NAME)"
)
_LEAVES_OUT = (
    r"-[mpxF]|--?(?:D?skip.*|short|deselect|ignore.*|exclude.*|shard|lib|bins?|doc|examples?"
    r"|package|workspace|projects?|pl|tag|D?groups?|select|testsuite|Dmaven\.test\.skip)"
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
    if not (words := _as_run_of(pattern, command)):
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
    """Whether it is that command, give or take arguments and variables known to be harmless."""
    if _is_set_up(pattern):
        return matches(pattern, command)
    return _differences(pattern, command) == ([], [])


def covers_step(pattern: Command, command: Command) -> bool:
    """For a learned set-up step, any form will do that is not known to be narrowed."""
    return matches(pattern, command) and not is_narrowed(command, pattern.words)


def nearly_covers(pattern: Command, command: Command) -> bool:
    """Whether it is the same task in a form that only the user can vouch for."""
    if not (differences := _differences(pattern, command)):
        return False
    added, dropped = differences
    task = [word for word in operands(pattern) if word in dropped and "..." not in word]
    return not task and not any(map(_picks_tests, added))


def is_narrowed(command: Command, expected: tuple[str, ...] = ()) -> bool:
    """Whether a test, lint or build is known to run in part, because of words not in `expected`."""
    if purpose_of(command) not in CHECKS or _is_set_up(command):
        return False
    usual = Command((command.words[0], *(expected[1:] or _task(command))), "")
    added = [word.removeprefix(HELD) for word in _added(usual, command)]
    return any(
        _picks_tests(word) or re.fullmatch(_LEAVES_OUT, word.partition(" ")[0]) for word in added
    )


def _as_run_of(pattern: Command, command: Command) -> tuple[str, ...]:
    """The command's words, if it really runs the pattern's program."""
    words = command.words
    if not _same(pattern.words[0], words[0]):
        if words[0] not in ("pnpm", "yarn", "bun") or words[1:2] != pattern.words[:1]:
            return ()
        words = words[1:]
    is_real = is_dry_run(pattern) or not is_dry_run(command)
    return words if is_real and _same_script(pattern.path, command.path) else ()


def _differences(pattern: Command, command: Command) -> tuple[list[str], list[str]] | None:
    """The arguments that matter which the command adds and drops. None if it is another one."""
    if not (words := _as_run_of(pattern, command)) or "xargs" in command.runners:
        return None
    if pattern.words == ("make",) and purpose_of(command) != "build":  # another target
        return None
    command = replace(command, words=words)
    given = [*itertools.chain(*arguments_of(command))]
    phases = _PHASES.get(words[0], "").split()
    given += [early for at, phase in enumerate(phases) if phase in given for early in phases[:at]]
    wanted = itertools.chain(*arguments_of(pattern))
    return _added(pattern, command), [w for w in wanted if not any(_same(w, g) for g in given)]


def _added(pattern: Command, command: Command) -> list[str]:
    wanted = arguments_of(pattern).deciding
    added = [w for w in arguments_of(command).deciding if not any(_same(k, w) for k in wanted)]
    if command.words[0] in MULTI_TARGET:  # a further target takes nothing away
        return [word for word in added if not re.fullmatch(r"\w[\w:.-]*", word)]
    return added


def _picks_tests(argument: str) -> bool:
    argument = argument.removeprefix(HELD)
    name = re.split("[ =]", argument)[0]
    is_operand = not re.match(r"-|\w+=", argument)
    return is_operand or bool(re.fullmatch(_PICKS, name))


def _is_set_up(command: Command) -> bool:
    """Whether it is a step such as `docker login`, which has no part to leave out."""
    is_check = purpose_of(command) in CHECKS and command.words[0] not in ("docker", "podman")
    may_check = is_check or is_script(command) or bool(re.search(r"\bci\b", command.text))
    return is_preparation(command) and not may_check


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

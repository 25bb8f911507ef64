"""Looks inside a command: package scripts, make targets, mise tasks, shell scripts and wrappers.

Files are only read. What cannot be read stays a closed command, as `parse` gave it.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import dropwhile, takewhile
from typing import Any

from memhooks.shell.kinds import (
    is_dry_run,
    is_known,
    is_script,
    marks_version,
    may_wrap,
    runs_elsewhere,
)
from memhooks.shell.parse import Command, moved, parse, parse_script
from memhooks.shell.unwrap import PACKAGE_MANAGERS, SHELLS, program_name, unwrap

MAX_SCRIPT, MAX_MANIFEST = 10_000, 200_000  # bytes
_MAX_DEPTH, _MAX_INSIDE = 6, 500  # levels, and commands in all
_TOP = "$(git rev-parse --show-toplevel)"
_SHEBANG = rf"#!.*\b(?:{'|'.join(SHELLS)})\b( -\w+)?"
_OWN_VERBS = ("install", "add", "remove", "publish", "ci", "pack", "version", "update", "audit")
_COMMAND_FOLLOWS = ("--", "-c", "--command", "--run")
_TAKES_LINE = r"(?:-[a-z]{1,3}c|/[cC]|watch|exec-\w+)$"
_RUN_LINES = ("concurrently", "parallel", "hyperfine", "retry")  # any argument may be one
# Tools with work of their own that also run a command, in other folders or on other commits.
_RUN_FOR_EACH = {
    "find": r"-(?:exec|ok)(?:dir)?",
    "fd": r"-[xX]|--exec(?:-batch)?",
    "git rebase": r"-x|--exec",
    "git submodule": "foreach",
    "git bisect": "run",
    "pnpm -r": "exec",
    "yarn workspaces": "exec",
}
_ELSEWHERE = "/$ELSEWHERE"  # as a folder, it is not known
_NAMES_DATA = ("install", "uninstall", "add", "remove", "upgrade", "help", "info", "search", "use")
_BROKEN_MANIFEST = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_MAX_OWN_WORDS = 12  # of a wrapper


def opened(line: str, cwd: str, trust_wrappers: bool = False) -> Sequence[Command]:
    """The line's commands, each followed by those that it runs."""
    return _Opener(cwd, trust_wrappers).open(parse(line), 0)


def open_command(command: Command, cwd: str) -> Sequence[Command]:
    return _Opener(cwd, trust_wrappers=False).open([replace(command, proven=True, depth=0)], 0)


def folder_of(command: Command, cwd: str) -> str | None:
    """The real folder where a command runs. None if a variable names it, or it is not there."""
    path = re.sub(r"^\$(?:PWD\b|\{PWD\}|\(pwd\))", ".", command.directory)
    path = os.path.expanduser(re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", path))
    before, top, after = path.partition(_TOP)
    path = os.path.join(cwd, before)
    if top:
        path = (_above(os.path.realpath(path), ".git") or _TOP) + after
    is_known_path = not re.search("[$`\0]", before + after) and os.path.isdir(path)
    return os.path.realpath(path) if is_known_path else None


class _Opener:
    def __init__(self, cwd: str, trust_wrappers: bool) -> None:
        self.cwd, self.trust_wrappers, self.left = cwd, trust_wrappers, _MAX_INSIDE

    def open(self, commands: Sequence[Command], depth: int) -> Sequence[Command]:
        bodies = [self._body(command, depth) if depth < _MAX_DEPTH else () for command in commands]
        if not any(bodies):
            return commands
        flat: list[Command] = []
        stands_for: list[int] = []  # for each command, all that has passed if it has
        for command, body in zip(commands, bodies, strict=True):
            requires = sum(mask for at, mask in enumerate(stands_for) if command.requires >> at & 1)
            placed = [
                replace(c, directory=moved(command.directory, c.directory), env=_env(command, c))
                for c in body
            ]
            inner, first = self.open(placed, depth + 1), len(flat) + 1
            implies = sum(1 << at for at, one in enumerate(inner, first) if one.proven)
            stands_for.append(1 << len(flat) | implies)
            flat.append(replace(command, requires=requires, implies=implies))
            flat += (
                replace(
                    one,
                    depth=one.depth + 1,
                    requires=one.requires << first | requires,
                    implies=one.implies << first,
                    proven=one.proven and command.proven,
                )
                for one in inner
            )
        return flat

    def _body(self, command: Command, depth: int) -> Sequence[Command]:
        program = command.words[0]
        if marker := _RUN_FOR_EACH.get(program) or _RUN_FOR_EACH.get(" ".join(command.words[:2])):
            return _elsewhere(_following(marker, command.words))
        reader = _package_script if program in PACKAGE_MANAGERS else _READERS.get(program)
        if not reader and (is_script(command) or SHELLS.intersection(command.runners[-1:])):
            reader = _shell_script
        if not (reader or may_wrap(command)) or self.left <= 0 or is_dry_run(command):
            return ()
        body: Sequence[Command] = ()
        if reader and (folder := folder_of(command, self.cwd)):
            with suppress(*_BROKEN_MANIFEST):
                body = reader(command, folder)
        if not body and may_wrap(command):
            is_typed = command.is_wrapped or not depth
            body = [replace(c, is_wrapped=is_typed) for c in _wrapped(command, self.trust_wrappers)]
        self.left -= len(body)
        return body


def _env(outer: Command, inner: Command) -> tuple[str, ...]:
    given = [word for word in outer.words[1:] if outer.words[0] == "make" and _is_setting(word)]
    return (*outer.env, *given, *inner.env)


def _wrapped(command: Command, is_trusted: bool) -> Sequence[Command]:
    """The command among the arguments of a program that is not known.

    It proves something only if the wrapper says that it runs it, as in `op run -- pytest`.
    """
    words = command.words
    if words[0] in _RUN_LINES and (lines := [word for word in words[1:] if " " in word]):
        return _unproven(_in_turn(lines, ""))
    starts = range(1, min(len(words), _MAX_OWN_WORDS))
    for at in sorted(starts, key=lambda at: words[at - 1] not in _COMMAND_FOLLOWS):
        word, before, own = words[at], words[at - 1], {*words[1:at]}
        takes_line = before in _COMMAND_FOLLOWS or any(re.match(_TAKES_LINE, w) for w in words[:at])
        is_quoted = takes_line and " " in word
        first = word.partition(" ")[0] if is_quoted else word
        is_program = is_known(program_name(first)) or re.fullmatch(r"\./\S+\.sh", first)
        if (is_program or before == "--") and own.isdisjoint(_NAMES_DATA):
            body = parse(word if is_quoted else shlex.join(words[at:]))
            if runs_elsewhere(words[:at]):
                return _elsewhere(body)
            return (
                body if is_trusted or own & {"run", "exec", *_COMMAND_FOLLOWS} else _unproven(body)
            )
    return ()


def _following(marker: str, words: Sequence[str]) -> Sequence[Command]:
    """The commands that come after such a word, each quoted as a whole or word by word."""
    lines = []
    for at, word in enumerate(words):
        option, _, value = word.partition("=")
        if re.fullmatch(marker, option):
            rest = dropwhile(lambda w: w.startswith("-"), [value] if value else words[at + 1 :])
            own = list(takewhile(lambda w: w not in (";", "+"), rest))
            lines.append(own[0] if own and " " in own[0] else shlex.join(own))
    return _in_turn(lines, "")


def _elsewhere(body: Sequence[Command]) -> Sequence[Command]:
    return [replace(command, directory=_ELSEWHERE) for command in _unproven(body)]


def _shell_script(command: Command, folder: str) -> Sequence[Command]:
    path = os.path.normpath(os.path.join(folder, command.path))
    if is_known(command.words[0]) and "." not in command.words[0]:  # such as ./gradlew
        return ()
    text = _read(path, MAX_SCRIPT)
    shebang = re.match(_SHEBANG, text)
    if not (shebang or path.endswith(".sh") or SHELLS.intersection(command.runners[-1:])):
        return ()
    options = f"set{shebang[1]}\n" if shebang and shebang[1] else ""
    return parse_script(options + text, os.path.dirname(path), command.words[1:])


def _package_script(command: Command, folder: str) -> Sequence[Command]:
    program, *words = (word for word in command.words if word not in ("-s", "--silent"))
    is_run = bool(re.search(r"\brun(?:-script)?\b", command.text))
    name, *arguments = words[1:] if words[:1] == ["run"] else words
    is_builtin = name in _OWN_VERBS or (program, name) == ("bun", "test")
    is_bump = marks_version(command)
    if not (top := _above(folder, "package.json")) or (is_builtin and not (is_run or is_bump)):
        return ()
    if program == "npm":  # it keeps the options before `--`, which may choose other packages
        own = arguments[: arguments.index("--")] if "--" in arguments else arguments
        if any(word.startswith(("-w", "--workspace", "--ignore-scripts")) for word in own):
            return ()
    scripts = _table(_read(f"{top}/package.json", MAX_MANIFEST), "json")["scripts"]
    if is_bump:
        return _in_turn([scripts.get(f"{when}version") for when in ("pre", "", "post")], top)
    if name not in scripts and program != "npm" and unwrap(words).words != tuple(words):
        return parse(shlex.join(words))  # an installed program, as in `yarn dotenv -- jest`
    main = " ".join([scripts[name], *(shlex.quote(word) for word in arguments if word != "--")])
    return _in_turn([scripts.get(f"pre{name}"), main, scripts.get(f"post{name}")], top)


def _mise_task(command: Command, folder: str) -> Sequence[Command]:
    _, name, *arguments = (word for word in command.words if word != "--")
    if not (top := _above(folder, "mise.toml", ".mise.toml")):
        return ()
    text = _read(f"{top}/mise.toml", MAX_MANIFEST) or _read(f"{top}/.mise.toml", MAX_MANIFEST)
    task = _table(text, "toml")["tasks"][name]
    task = task if isinstance(task, dict) else {"run": task}
    run = [task["run"]] if isinstance(task.get("run"), str) else task.get("run", [])
    lines = [f"mise run {needed}" for needed in task.get("depends", ())]
    lines += [f"set -e\n{script.strip()}" for script in run]
    lines[-1] = " ".join([lines[-1], *map(shlex.quote, arguments)])
    return _in_turn(lines, os.path.join(top, task.get("dir", "")))


def _make_targets(command: Command, folder: str) -> Sequence[Command]:
    from memhooks.shell.arguments import arguments_of
    from memhooks.shell.makefile import read_makefile

    deciding = arguments_of(command).deciding
    options = [word for word in deciding if word.startswith("-")]
    named = re.findall(r" (?:-f ?|--(?:make)?file[= ])(\S+)", " ".join(command.words))
    names = named or ["GNUmakefile", "makefile", "Makefile"]
    texts = (_read(os.path.join(folder, name), MAX_MANIFEST) for name in names)
    makefile = read_makefile(next(filter(None, texts), ""))
    env, given = (dict(_settings(words)) for words in (command.env, command.words[1:]))
    targets = [word for word in command.words[1:] if re.fullmatch(r"[^-\d][^=]*", word)]
    targets = [word for word in targets if word not in named] or [makefile.default_goal]
    body = _in_turn([line for t in targets for line in makefile.script(t, env, given)], folder)
    phony = " ".join(makefile.needs.get(".PHONY", ())).split()
    may_be_made = any(t not in phony and os.path.exists(f"{folder}/{t}") for t in targets)
    return _unproven(body) if options or may_be_made else body


def _just_recipe(command: Command, folder: str) -> Sequence[Command]:
    """Its settings and interpolations are not read, so what it runs is no evidence."""
    names = ("justfile", "Justfile", ".justfile")
    if not (top := _above(folder, *names)):
        return ()
    text = next(filter(None, (_read(f"{top}/{name}", MAX_MANIFEST) for name in names)), "")
    name = re.escape(command.words[1]) if command.words[1:] else r"[\w-]+"
    if not (
        recipe := re.search(rf"(?m)^@?{name}(?: [^:\n]*)?:(?!=)(.*)((?:\n[ \t].*|\n$)*)", text)
    ):
        return ()
    needed = re.findall(r"[\w-]+", re.sub(r"\(([\w-]+)[^)]*\)|#.*", r"\1", recipe[1]))
    script = re.sub(r"(?m)^[ \t]+[@-]*", "", re.sub(r"\{\{.*?\}\}", "$UNKNOWN", recipe[2]))
    return _unproven(_in_turn([*(f"just {need}" for need in needed), script.strip()], top))


def _sourced(command: Command, folder: str) -> Sequence[Command]:
    is_own_script = command.words[1].endswith(".sh") and not command.words[1].startswith(("/", "~"))
    return parse(shlex.join(["sh", *command.words[1:]])) if is_own_script else ()


_READERS = {
    "just": _just_recipe,
    "make": _make_targets,
    "mise": _mise_task,
    "source": _sourced,
    ".": _sourced,
}


def _in_turn(scripts: Sequence[str | None], folder: str) -> Sequence[Command]:
    """Scripts that each have a shell of their own, and run until one fails."""
    body = parse(" && ".join(f"({script}\n)" for script in scripts if script))
    return [replace(command, directory=moved(folder, command.directory)) for command in body]


def _unproven(body: Sequence[Command]) -> Sequence[Command]:
    return [replace(command, proven=False, requires=0) for command in body]


def _is_setting(word: str) -> bool:
    return bool(re.match(r"\w+=", word))


def _settings(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    return (word.partition("=")[::2] for word in words if _is_setting(word))


def _above(folder: str, *names: str) -> str | None:
    """The nearest folder that has one of these files, within the repository."""
    while not any(os.path.exists(os.path.join(folder, name)) for name in names):
        if os.path.exists(f"{folder}/.git") or os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)
    return folder


def _read(path: str, limit: int) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) <= limit:
            with open(path, encoding="utf-8-sig") as file:
                return file.read()
    return ""


@lru_cache(maxsize=8)
def _table(text: str, syntax: str) -> Any:
    if syntax == "json":
        return json.loads(text)
    import tomllib

    return tomllib.loads(text)

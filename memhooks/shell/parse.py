"""Turns a command line into the simple commands it runs, and what each depends on.

Quoted text and heredocs are data, unless they are handed to a shell.
"""

from __future__ import annotations

import itertools
import posixpath
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

from memhooks.shell.syntax import (
    REDIRECTS,
    Stage,
    file_read,
    here_text,
    pipelines_of,
    targets_of,
    text_of,
    tree,
    word_of,
)
from memhooks.shell.unwrap import SHELLS, unwrap

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_LENGTH = 100_000
_MAX_COMMANDS = 500
_MAX_DEPTH = 40

_BLOCKS = frozenset(("program", "compound_statement", "do_group", "else_clause"))
_SUBSHELLS = frozenset(("subshell", "command_substitution", "process_substitution"))
_DATA = frozenset(("word", "raw_string", "number", "comment"))
_OWN_FOLDER = r'\$\( ?dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"? ?\)'
_FOLDER_OF = r'\$\( ?cd (?:-- )?"?([^"()\s]+)"?[^()\n]{0,30}&& pwd[^()\n]{0,5}\)'
STATUS = r"\$\{?(\?|PIPESTATUS(?=\[0\])|\w+)(?:\[0\])?\}?"  # a variable that may hold an exit code
_PLAIN_LINE = r"[\w./][\w./@+-]*(?: +[\w./=:@,+-]+)*"


@dataclass(slots=True)
class Command:
    """One simple command. Sets of commands are bit masks over their positions in the line."""

    words: tuple[str, ...]  # unwrapped: the program's bare name, then its arguments
    text: str  # as typed, with variables and wrappers and without redirections
    path: str = ""  # the program as it was named
    runners: tuple[str, ...] = ()
    env: tuple[str, ...] = ()  # NAME=value, set for it on this line
    directory: str = ""  # where it runs, from where the line began
    writes: tuple[str, ...] = ()  # where its output is redirected; "&1" for 2>&1
    requires: int = 0  # the commands that must have passed for it to start
    proven: bool = False  # the line can exit 0 only if it passed
    background: bool = False
    piped: bool = False  # it reads the output of the command before it
    reports: int = 0  # the commands that passed, if the exit code that it prints is 0
    # These are set by `scripts.opened`.
    depth: int = 0  # how many scripts, tasks and wrappers it is inside
    is_wrapped: bool = False  # it stands on the line itself, among a wrapper's arguments
    implies: int = 0  # the commands inside it that passed if it did


@lru_cache(maxsize=256)  # about a session's commands
def parse(line: str) -> tuple[Command, ...]:
    """The line's commands in the order they start. Of a huge line only the start is read."""
    return _parse(line, _Shell())


@lru_cache(maxsize=64)
def parse_script(text: str, folder: str, arguments: tuple[str, ...]) -> tuple[Command, ...]:
    """The commands of a script that lies in that folder and is given those arguments."""
    text = re.sub(_FOLDER_OF, r"\1", re.sub(_OWN_FOLDER, "${SCRIPT_FOLDER}", text))
    numbered = {str(number): word for number, word in enumerate((*arguments, "", "", ""), 1)}
    return _parse(text, _Shell(variables=numbered | {"SCRIPT_FOLDER": folder}, arguments=arguments))


def inside(opened: Sequence[Command], at: int) -> range:
    """The positions of the commands that the one at this position runs."""
    ends = (end for end in range(at + 1, len(opened)) if opened[end].depth <= opened[at].depth)
    return range(at + 1, next(ends, len(opened)))


def _parse(text: str, shell: _Shell) -> tuple[Command, ...]:
    parser = _LineParser()
    passed = parser.script(text[:MAX_LENGTH], shell, 0)
    if parser.complete and len(text) <= MAX_LENGTH:
        for position, command in enumerate(parser.commands):
            if command.words in (("exit",), ("exit", "0"), ("return",), ("return", "0")):
                break  # it may end well here, with the rest not run
            command.proven = bool(passed >> position & 1)
    return tuple(parser.commands)


@dataclass(slots=True)
class _Shell:
    """The state that passes from one command to the next."""

    directory: str = ""
    previous: str = "$OLDPWD"
    variables: dict[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ("$@",)
    exported: tuple[str, ...] = ()
    errexit: bool = False
    pipefail: bool = False
    statuses: dict[str, int] = field(default_factory=dict)  # what passed, if that variable is 0

    def fork(self) -> _Shell:
        return replace(self, variables=dict(self.variables), statuses=dict(self.statuses))

    def status_in(self, text: str) -> int:
        """The commands that passed, if the one variable in that text is an exit code of 0."""
        names = re.findall(STATUS, text) if "$" in text else []
        return self.statuses.get(names[0], 0) if len(names) == 1 else 0


class _LineParser:
    """Walks the syntax tree and collects its commands.

    Each method takes `given`, the commands that must have passed for a node to start, and returns
    those that must have passed if the node succeeds.
    """

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.functions: dict[str, Node] = {}
        self.complete = True
        self.depth = self.calls = 0

    @property
    def latest(self) -> int:
        """The set that holds just the command read last."""
        return 1 << (len(self.commands) - 1)

    def script(self, text: str, shell: _Shell, given: int) -> int:
        if re.fullmatch(_PLAIN_LINE, text):  # spares a cold hook the grammar
            return self.run(Command((), text), text.split(), "", shell, given)
        root, whole = tree(text)
        self.complete &= whole
        return self.block(root.children, shell, given)

    def block(self, nodes: list[Node], shell: _Shell, given: int) -> int:
        passed = given
        for at, node in enumerate(nodes):
            if not node.is_named or node.type == "comment":
                continue
            first = len(self.commands)
            pipelines = pipelines_of(node)
            passed = self.chain(pipelines, shell, given)
            if at + 1 < len(nodes) and nodes[at + 1].type == "&":
                passed = shell.statuses["?"] = given
                for command in self.commands[first:]:
                    command.background = True
            elif (shell.errexit and len(pipelines) == 1) or _bails_out(pipelines[-1][0]):
                given = passed
        return passed

    def chain(self, pipelines: list[list[Stage]], shell: _Shell, given: int) -> int:
        passed = given
        for stages in pipelines:
            if stages[0].operator != "||":
                passed = self.pipeline(stages, shell, passed)
            elif not _bails_out(stages[0]):
                passed &= self.pipeline(stages, shell, given)
            shell.statuses["?"] = passed
        return passed

    def pipeline(self, stages: list[Stage], shell: _Shell, given: int) -> int:
        passed, stdin, piped = given, "", ""
        for at, stage in enumerate(stages):
            first = len(self.commands)
            stdin = here_text(stage, shell.variables) or stdin
            fed = _running(file_read(stage, shell.variables)) or piped or stdin
            result = self.stage(stage, fed, shell if len(stages) == 1 else shell.fork(), given)
            piped = _printed(self.commands[first:]) if at + 1 < len(stages) else ""
            passed = passed | result if shell.pipefail else result
            shell.statuses |= {} if at else {"PIPESTATUS": result}
            writes = targets_of(stage.redirects, shell.variables)
            for command in self.commands[first:]:
                command.piped |= at > 0
                command.writes += writes
        return passed

    def stage(self, stage: Stage, stdin: str, shell: _Shell, given: int) -> int:
        if self.depth > _MAX_DEPTH or len(self.commands) + self.calls > _MAX_COMMANDS:
            self.complete = False
            return given
        self.depth += 1
        for redirect in stage.redirects:
            for part in redirect.named_children:
                if part.type == "heredoc_body" or part.type in _SUBSHELLS:
                    self.stage(Stage("", part), "", shell, given)
        if stage.node.type == "command":
            passed = self.simple(stage, stdin, shell, given)
        else:
            passed = self.compound(stage.node, shell, given)
        self.depth -= 1
        return passed

    def compound(self, node: Node, shell: _Shell, given: int) -> int:
        if node.type in _DATA:
            return given
        if node.type in _BLOCKS or node.type in _SUBSHELLS:
            inner = shell if node.type in _BLOCKS else shell.fork()
            return self.block(node.children, inner, given)
        if node.type == "function_definition":
            self.functions[text_of(node.named_children[0])] = node.named_children[-1]
            return given
        if node.type == "case_statement" and (item := _chosen_case(node, shell.variables)):
            labels = item.children_by_field_name("value")
            return self.block([part for part in item.children if part not in labels], shell, given)
        if node.type == "if_statement":
            kinds = [child.type for child in node.children]
            then = kinds.index("then") if "then" in kinds else len(kinds)
            met = self.block(node.children[:then], shell, given)
            for child in node.children[then:]:
                self.block([child], shell, given if child.type.endswith("_clause") else met)
            return given
        status = shell.status_in(text_of(node))
        before = dict(shell.variables) if node.type == "declaration_command" else shell.variables
        for child in node.named_children:
            self.block([child], shell, given)
        if node.type == "variable_assignment":
            name, _, value = word_of(node, shell.variables).partition("=")
            shell.variables[name] = value
            shell.statuses[name] = status if re.fullmatch(STATUS, value) else 0
        elif re.fullmatch(rf'\[+ "?{STATUS}"? (?:-eq|==?) "?0"? \]+', text_of(node)):
            return given | status
        elif node.type == "declaration_command" and node.children[0].type == "export":
            settings = tuple(word_of(child, before) for child in node.named_children)
            shell.exported += settings
            self.commands.append(Command(("export", *settings), text_of(node), requires=given))
            return given | self.latest
        return given

    def simple(self, stage: Stage, stdin: str, shell: _Shell, given: int) -> int:
        parts = [part for part in stage.node.named_children if part.type not in REDIRECTS]
        for redirect in stage.redirects:  # the grammar files arguments after a redirection under it
            parts += redirect.children_by_field_name("destination")[1:]
            parts += redirect.children_by_field_name("argument")
        env, words = list[str](), list[str]()
        for part in parts:
            if part.type == "subshell":  # time (...)
                return self.compound(part, shell, given)
            text = text_of(part)
            if "(" in text or "`" in text:
                self.stage(Stage("", part), "", shell.fork(), given)
            if part.type == "variable_assignment":
                env.append(word_of(part, shell.variables))
            elif text.strip('"') in ("$@", "${@}", "$*"):
                words += shell.arguments
            elif text.startswith("$") and re.fullmatch(r"\$\{?\w+\}?", text):
                words += word_of(part, shell.variables).split()
            else:
                words.append(word_of(part, shell.variables))
        if not words:
            return given
        command = Command((), " ".join(text_of(part) for part in parts), env=tuple(env))
        return self.run(command, words, stdin, shell, given)

    def run(self, command: Command, words: list[str], stdin: str, shell: _Shell, given: int) -> int:
        found = unwrap(words)
        program, *arguments = command.words = found.words
        command.path, command.runners, command.requires = found.path, found.runners, given
        command.env = shell.exported + command.env + found.env
        command.directory = moved(shell.directory, found.directory)
        if program == "eval":
            return self.nested(" ".join(arguments), shell, given)
        if body := self.functions.get(words[0]):
            self.calls += 1
            return self.stage(Stage("", body), "", shell, given)
        if program in ("pwsh", "powershell", "cmd") and (script := _windows_script(arguments)):
            return self.nested(script, _Shell(command.directory, exported=command.env), given)
        if program in SHELLS and (script := _script(arguments, stdin)):
            child = _Shell(command.directory, exported=command.env)
            _set_options(child, arguments)
            if script == stdin:
                child.arguments = tuple(itertools.dropwhile(lambda w: w[:1] == "-", arguments))
            return self.nested(script, child, given)
        if program == "popd" or (program, arguments) == ("cd", ["-"]):
            shell.directory, shell.previous = shell.previous, "$OLDPWD"
        elif program in ("cd", "pushd"):
            shell.previous = shell.directory
            shell.directory = moved(shell.directory, arguments[-1] if arguments else "~")
        elif program == "set":
            _set_options(shell, arguments)
        elif program == "echo":
            command.reports = shell.status_in(command.text)
        elif program == "exit":
            given |= shell.status_in(command.text)
        self.commands.append(command)
        return given | self.latest

    def nested(self, script: str, shell: _Shell, given: int) -> int:
        if self.depth > _MAX_DEPTH:
            self.complete = False
            return given
        if whole_file := re.fullmatch(r"\$\((?:cat |< ?)([\w./-]+)\)", script):
            script = f"sh {whole_file[1]}"
        self.depth += 4
        passed = self.script(script, shell, given)
        self.depth -= 4
        return passed


def _bails_out(stage: Stage) -> bool:
    """Whether a stage ends the script on failure: `|| exit 1`, or `|| { echo why; exit 1; }`."""
    ending = r"(?:\{[^{}]{0,200}[;\n]\s*)?exit(?: +[1-9$]\S*)?\s*;?\s*\}?"
    return stage.operator == "||" and bool(re.fullmatch(ending, text_of(stage.node)))


def _script(arguments: list[str], stdin: str) -> str:
    """The script that a shell would run, if it is given with `-c` or on standard input."""
    for option, value in itertools.pairwise(arguments):
        if re.fullmatch(r"-[a-mo-z]*c[a-mo-z]*", option):
            return value
    return "" if "-n" in arguments else stdin


def _printed(stage: Sequence[Command]) -> str:
    """What a stage hands on through its pipe, as a script."""
    match [command.words for command in stage]:
        case [("cat", name)] if not name.startswith("-"):
            return _running(name)
        case [("echo", *words)]:
            return " ".join(words)
    return ""


def _running(file: str) -> str:
    return f'sh {shlex.quote(file)} "$@"' if file else ""


def _windows_script(arguments: list[str]) -> str:
    """Git Bash needs `//c` for cmd's `/c`."""
    from memhooks.shell.powershell import as_posix

    flags = ("-c", "-command", "/c", "//c")
    options = (at for at, word in enumerate(arguments) if word.lower() in flags)
    return as_posix(" ".join(arguments[next(options, len(arguments)) + 1 :]))


def _chosen_case(node: Node, variables: dict[str, str]) -> Node | None:
    """The branch of a `case` that is taken, if its subject is known."""
    subject = word_of(node.named_children[0], variables)
    for item in node.named_children[1:] if "$" not in subject else ():
        labels = (word_of(label, variables) for label in item.children_by_field_name("value"))
        if any(fnmatchcase(subject, label) for label in labels):
            return item
    return None


def _set_options(shell: _Shell, arguments: list[str]) -> None:
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word == "pipefail":
            shell.pipefail = before.startswith("-")
        elif re.fullmatch(r"[-+][a-df-z]*e[a-z]*", word):
            shell.errexit = word.startswith("-")


def moved(directory: str, to: str) -> str:
    """Where `cd` leads. A variable stays in the path, since `$UNKNOWN/..` is unknown too."""
    if not to:
        return directory
    if sys.platform == "win32":  # Git Bash writes C:\ as /c/
        to = re.sub(r"^(?:/cygdrive)?/([A-Za-z])(?:/|$)", r"\1:/", to).replace("\\", "/")
    path = to if re.match("~|[A-Za-z]:/", to) else posixpath.join(directory, to)
    return path if "$" in path or "`" in path else posixpath.normpath(path)

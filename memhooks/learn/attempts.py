"""A session as the learners of commands see it: simple commands, each with its own outcome."""

import os
import re
import shlex
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, takewhile

from memhooks.base.events import Event, Outcome
from memhooks.base.project import path_from
from memhooks.base.secrets.values import MASK
from memhooks.base.text import cut
from memhooks.shell.kinds import (
    MULTI_TARGET,
    Purpose,
    asks_a_tool,
    edits,
    marks_version,
    operands,
    purpose_of,
)
from memhooks.shell.outcome import outcomes
from memhooks.shell.parse import Command, parse

MAX_REUSABLE = 160
MAX_SHOWN = 300

_MESSAGE = r'''(?s)"\$\(cat <<.*|(?<=[ =])"(?:\w+=)?\w+[.,:]? (?:[^"\\]|\\.){30,}+"'''
_OVERRIDES = (
    r"-[fkD]$|(?i:--?.*(?:force|no-verify|insecure|skip|ignore|allow|unsafe|break-system|exit-zero"
    r"|fail-under|passWithNoTests|fix|update|no-check|accept-data-loss|admin|approve|privileged"
    r"|trusted|fake|otp|max-warnings|no-(?:gpg|sign|strict|lint|sandbox|cov))"
    r"|.*(?:SKIP|HUSKY|FORCE|NO_VERIFY|UNAUTHORIZED|INSECURE|ALLOW|UPDATE)\w*="
    r"|.*(?:lock|ssl|verify|sign|strict|check|(?-i:no[A-Z]))\w*[= ](?:false|0|no)$"
    r"|.*(?<![a-z])prod(?:uction)?(?![a-z]))"
)
_DESTROYS = (
    r"(?i)(?<![a-z])(?:drop(?:db)?|reset|fresh|destroy|delete(?!-conflicting)|erase|prune|purge"
    r"|wipe|flush\w*|truncate|force-unlock|pkill|killall)(?![a-z])"
    r"|\bvolume rm\b|\bdown\b.* (?:-v|--volumes)\b"
)
_GENERATED = (
    r"(?:\S*/)?(?:node_modules|dist|build|target|obj|Pods|DerivedData|__pycache__|\.?\w*cache"
    r"|\.(?:next|nuxt|svelte-kit|turbo|venv|tox|gradle|build|terraform)|\S*\.tsbuildinfo)(?:/.*)?"
)


@dataclass(frozen=True, slots=True)
class Attempt:
    event: Event
    position: int
    command: Command
    purpose: Purpose
    outcome: Outcome
    folder: str  # from the worktree's top; starts with ".." outside it

    @property
    def is_inside(self) -> bool:
        return not self.folder.startswith("..")

    @property
    def typed(self) -> str:
        """With the variables that its line exported, and without pipes and redirections."""
        text = self.command.text
        if self.event.worktree and self.folder == ".":
            text = text.replace(f" {self.event.worktree}/", " ./")
        settings = (setting.partition("=") for setting in self.command.env)
        exported = [
            f'{name}="{value}"' if " " in value else f"{name}={value}"
            for name, _, value in settings
            if name.isidentifier() and f"{name}=" not in text
        ]
        return " ".join([*exported, text])

    @property
    def shown(self) -> str:
        """As `typed`, on one line, with a long message left out."""
        return cut(re.sub(_MESSAGE, '"…"', self.typed).replace("\\\n", " "), MAX_SHOWN)

    @property
    def label(self) -> str:
        """The command without what varies from run to run: `git push`, `npm run deploy`."""
        command = self.command
        program = command.words[0]
        name = command.path if "/" in command.path and command.path[0] not in "/~$" else program
        found = operands(command)
        if marks_version(command):
            return " ".join(command.words[:2])
        least = 1 if found and program in MULTI_TARGET else 0  # a bare `make` is another target
        for count in range(least, min(len(found), 3) + 1 if self.purpose != "other" else 0):
            if purpose_of(Command((program, *found[:count]), "", program)) == self.purpose:
                break
        else:
            is_value = found and command.words[command.words.index(found[0], 1) - 1].startswith("-")
            count = 1 if found and not is_value and re.fullmatch(r"[a-z][\w:-]*", found[0]) else 0
        if count and f"{program} run " in command.text and found[0] != "run":
            return shlex.join([name, "run", *found[:count]])  # unwrapping left that word out
        return shlex.join([name, *found[:count]])


def attempts_of(event: Event, looking: bool = False) -> list[Attempt]:
    """The event's commands that do work. `looking` adds the main ones that only read."""
    if event.kind != "command" or (event.data.get("purpose") == "look" and not looking):
        return []
    overall = "passed" if event.data.get("unproven_pass") else event.outcome
    read = _read(event.command, event.exit_code, event.output, event.unfinished, overall)
    return [
        Attempt(event, at, command, purpose, outcome, _folder(event, command.directory))
        for at, command, purpose, outcome in read
        if looking or purpose != "look"
    ]


@lru_cache(maxsize=1024)  # every learner reads the same session
def _read(
    line: str, exit_code: int | None, output: str, unfinished: bool, overall: Outcome
) -> list[tuple[int, Command, Purpose, Outcome]]:
    commands = parse(line)
    purposes = [purpose_of(command) for command in commands]
    working = [at for at, purpose in enumerate(purposes) if purpose != "look"]
    asking = [at for at, one in enumerate(commands) if at not in working and asks_a_tool(one)]
    if not working and not asking:  # `grep` and the like can be misused too
        asking = [at for at, one in enumerate(commands) if not one.piped and one.words[0] != "cd"]
    each = outcomes(line, exit_code, output, unfinished) if working else [overall] * len(commands)
    if len(working) == 1 and overall != "unknown":  # judged on the output before it was cut
        each[working[0]] = overall
    for at in working:
        each[at] = "unknown" if overall == "unknown" and purposes[at] == "test" else each[at]
    if not working and overall == "failed":
        is_one_call = len({action_of(commands[at]) for at in asking}) == 1
        each = [
            "failed" if is_one_call and at == asking[0] else "unknown" for at in range(len(each))
        ]
    return [(at, commands[at], purposes[at], each[at]) for at in sorted(working + asking)]


def action_of(command: Command) -> str:
    """The program and its subcommands: `git show`, `gh pr create`."""
    program, *arguments = command.words
    leading = takewhile(lambda word: re.fullmatch(r"[a-z][a-z:_-]*|[a-z]{1,2}\d", word), arguments)
    return " ".join([program, *islice(leading, 1 if program == "git" else 2)])


def is_reusable(text: str) -> bool:
    """Whether a command would mean the same in another session and worktree."""
    particular = r"(?<![\w.:/])(?:/(?:tmp|var|private|home|Users|work\w*)/|~/)|\$\(|\n|`|\[…\]"
    return len(text) <= MAX_REUSABLE and MASK not in text and not re.search(particular, text)


def _folder(event: Event, directory: str) -> str:
    top = event.worktree or event.cwd
    if directory.startswith(("~", "$")):
        return ".."
    cwd = event.cwd or top
    if not top or (cwd == top and not directory):
        return directory or "."
    # A host may give the folder where the line ended.
    arrived = cwd != top and cwd.replace(os.sep, "/").endswith(f"/{directory}")
    return path_from(top, cwd if arrived else os.path.join(cwd, directory))


def overrides_safeguard(argument: str) -> bool:
    """Getting past a safeguard is a decision for that day, and nothing to learn for the next."""
    return bool(re.match(_OVERRIDES, argument))


def is_drastic(command: Command) -> bool:
    """Whether it may lose data, touch production or switch a safeguard off for good."""
    line = " ".join([*command.env, *command.words])
    return bool(re.search(_DESTROYS, line)) or overrides_safeguard(line)


def changes_source(command: Command) -> bool:
    """Whether it changes the project's own files, and not only what is generated from them."""
    program, found = command.words[0], operands(command)
    if program == "rm" and all(re.fullmatch(_GENERATED, path) for path in found):
        return False
    if program == "cp" and found and re.search(r"[._-](example|sample|template|dist)\b", found[0]):
        return False
    names_package = len(found) > 1 and found[0] in ("add", "install", "get", "remove", "update")
    declares = program in ("npm", "pnpm", "yarn", "bun", "uv", "poetry", "cargo", "go", "bundle")
    changes_manifest = declares and names_package and not {"-g", "--global"} & {*command.words}
    return edits(command) or changes_manifest

"""A session as the learners of commands see it: simple commands, each with its own outcome."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from memhooks.base.events import Event, Outcome
from memhooks.base.secrets import MASK
from memhooks.shell.kinds import MULTI_TARGET, Purpose, marks_version, operands, purpose_of
from memhooks.shell.outcome import outcomes
from memhooks.shell.parse import Command, parse

MAX_REUSABLE = 160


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
        exported = [s for s in self.command.env if f"{s.partition('=')[0]}=" not in text]
        return " ".join([*exported, text])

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


def attempts_of(event: Event) -> Iterator[Attempt]:
    """The event's commands, but for those that only look around or filter another's output."""
    if event.kind != "command" or event.data.get("purpose") == "look":
        return
    each = outcomes(event.command, event.exit_code, event.output, event.unfinished)
    commands = parse(event.command)
    purposes = [purpose_of(command) for command in commands]
    working = [at for at, purpose in enumerate(purposes) if purpose != "look"]
    if len(working) == 1 and event.outcome != "unknown":  # judged on the output before it was cut
        each[working[0]] = event.outcome
    for at in working:
        outcome = "unknown" if event.outcome == "unknown" and purposes[at] == "test" else each[at]
        yield Attempt(event, at, commands[at], purposes[at], outcome, _folder(event, commands[at]))


def is_reusable(text: str) -> bool:
    """Whether a command would mean the same in another session and worktree."""
    particular = r"(?<![\w.:/])(?:/(?:tmp|var|private|home|Users|work\w*)/|~/)|\$\(|\n|`|\[…\]"
    return len(text) <= MAX_REUSABLE and MASK not in text and not re.search(particular, text)


def _folder(event: Event, command: Command) -> str:
    top = event.worktree or event.cwd
    if command.directory.startswith(("~", "$")):
        return ".."
    if not top:
        return command.directory or "."
    cwd = event.cwd or top
    arrived = cwd != top and cwd.endswith(f"/{command.directory}")  # a host may give where it ended
    return os.path.relpath(cwd if arrived else os.path.join(cwd, command.directory), top)

"""Which files a turn's shell commands changed."""

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise

from memhooks.base import git
from memhooks.base.events import TURN_ENDS, Event
from memhooks.base.project import Project
from memhooks.resume.activity import is_commit
from memhooks.shell.kinds import edits, may_edit, operands, purpose_of
from memhooks.shell.parse import Command, parse

MAX_FILES = 200
GIT_SECONDS = 0.4
CLOCK_TICK = 0.01  # a file's time may lag the clock by this much

_TOOLS_FOLDER = r"\.(?!github/)[^/]*/"
_WRITES = r"\b(?:mv|cp|rm|sed|perl|touch|tee)\s|(?<!2)>(?! ?/dev/|&)"  # spares parsing the rest
_GIT_EDITS = ("mv", "rm", "apply")


def seen_on_disk(project: Project, events: Sequence[Event]) -> dict[str, float] | None:
    """Since the last Stop, each with the time of its command. None if git cannot say.

    A file counts if it differs for git and was written while such a command ran, which leaves
    out what the user, another session, a checkout or a test's cache wrote.
    """
    ends = (n for n in reversed(range(len(events))) if events[n].kind in TURN_ENDS)
    own = [event for event in events[next(ends, 0) :] if event.kind != "told"]
    runs = [(before.at, event.at) for before, event in pairwise(own) if _may_write(event)]
    if not runs:
        return {}
    if (names := _differing(project, runs[0][0], any(map(is_commit, own)))) is None:
        return None
    written = ((name, _written(project, name)) for name in names[: 10 * MAX_FILES])
    found = [(n, end) for n, at in written for start, end in runs if start - CLOCK_TICK < at <= end]
    return dict(found[:MAX_FILES])


def last_edited_in(project: Project, events: Iterable[Event], names: Container[str]) -> set[str]:
    """Those of the files that nothing has written since an edit among these events."""
    here = (e for e in events if e.kind == "edit" and e.worktree == str(project.root))
    return {n for e in here for n in e.files if n in names and _written(project, n) <= e.at}


def named_by(event: Event) -> Iterator[str]:
    """Where the disk cannot be asked, as for a past session: the files that a line names."""
    if event.outcome == "failed" or not event.worktree or not re.search(_WRITES, event.command):
        return
    for command in filter(edits, parse(event.command)):
        for name in _targets(command):
            path = os.path.join(command.directory, name)
            whole = os.path.normpath(os.path.join(event.cwd or event.worktree, path))
            is_plain = not re.search(r"[$*?{`~&]|\.log$", path) and os.path.splitext(whole)[1]
            inside = whole.removeprefix(f"{event.worktree}{os.sep}").replace(os.sep, "/")
            if is_plain and not os.path.isabs(inside) and not re.match(_TOOLS_FOLDER, inside):
                yield inside


def _targets(command: Command) -> list[str]:
    program, named = command.words[0], operands(command)
    if program == "git":
        return named[1:] if named[:1] in (["mv"], ["rm"]) else []
    if program in ("sed", "perl", "cp"):
        return named[-1:]
    return named if program in ("mv", "rm", "touch", "tee") else list(command.writes)


def _may_write(event: Event) -> bool:
    if event.kind != "command" or event.data.get("purpose") == "look":
        return False
    return any(
        command.words[1:2] != () and command.words[1] in _GIT_EDITS
        if command.words[0] in ("git", "gh")
        else may_edit(command) or purpose_of(command) in ("other", "workflow")
        for command in parse(event.command)
    )


def _differing(project: Project, since: float, has_committed: bool) -> list[str] | None:
    if not project.git_dir:
        return None
    options = ("--porcelain", "--no-renames", "-uall", "-z")
    if (status := git.ask(project.root, "status", *options, timeout=GIT_SECONDS)) is None:
        return None
    names = [line[3:] for line in status.split("\0")]
    if has_committed:
        options = (f"--since=@{since - 1:.0f}", "--name-only", "--format=", "-z")
        names += (git.ask(project.root, "log", *options, timeout=GIT_SECONDS) or "").split("\0")
    return [name for name in names if name and not name.startswith(".memhooks/")]


def _written(project: Project, name: str) -> float:
    """A file that is gone was removed when its folder last changed."""
    path = project.root / name
    status = next(each for each in (path, *path.parents) if os.path.lexists(each)).lstat()
    return max(status.st_mtime, status.st_ctime)

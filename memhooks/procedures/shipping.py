"""What a guarded command ships: for a push, the trees of its refs; otherwise, the worktree."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from memhooks.procedures.fingerprint import Fingerprint
from memhooks.procedures.situation import Situation
from memhooks.shell.kinds import edits, is_formatter, marks_version, may_edit
from memhooks.shell.match import has_options
from memhooks.shell.parse import Command, inside

_VALUED = ("-o", "--push-option", "--repo", "-m", "--message", "-F", "--file", "--author", "--date")
_MOVE_HEAD = ("pull", "merge", "rebase", "am", "revert", "cherry-pick")
_CURRENT = r"HEAD|@|\$\(git (?:branch --show-current|(?:rev-parse|symbolic-ref) [^()]*HEAD)\)"


@dataclass(frozen=True, slots=True)
class Shipment:
    content: Fingerprint  # empty for a ref that a variable names
    ref: str = ""  # empty for what is checked out, which the line may yet change
    is_pushed: bool = False


def shipments(situation: Situation) -> Iterator[Shipment]:
    worktree = situation.worktree
    if not _is_push(situation):
        yield Shipment(worktree.now)
        return
    for source in dict.fromkeys(_origin(situation, s) for s, _ in _refspecs(situation) if s):
        if re.search("[$`]", source):
            yield Shipment(Fingerprint(), source, is_pushed=True)
            continue
        # A ref that does not exist yet is one that this line makes.
        commit = "" if source in ("HEAD", branch_after(situation)) else worktree.resolve(source)
        if commit:
            yield Shipment(Fingerprint(commit), source, is_pushed=True)
        else:
            yield Shipment(_committed(situation), is_pushed=True)


def destinations(situation: Situation) -> list[str]:
    """The branches that a push goes to. For a tag or any other command, the one checked out."""
    current = branch_after(situation)
    if not _is_push(situation):
        return [current]
    names = []
    for source, name in _refspecs(situation):
        is_tag = name.startswith("refs/tags/") or _is_tag(situation, source)
        names.append(current if name == "HEAD" or is_tag else name.removeprefix("refs/heads/"))
    return names


def branch_after(situation: Situation) -> str:
    """The branch that is checked out when the guarded command starts."""
    branch = situation.store.project.branch()
    for command, folder in situation.earlier:
        if folder and _verb(command) in ("checkout", "switch"):
            branch = next(iter(_revisions(command, folder, situation)), branch)
    return branch


def edit_after(situation: Situation, shipment: Shipment, position: int = -1) -> Command | None:
    """A command of the line, after the one at that position, that changes what is shipped."""
    commands = [command for command, _ in situation.earlier]
    switches = (one for one in commands if _verb(one) in ("checkout", "switch"))
    visited = {situation.store.project.branch(), *(w for one in switches for w in one.words)}
    start = inside(commands, position).stop if position >= 0 else 0
    for at, (command, folder) in enumerate(situation.earlier[start:], start):
        if not folder:
            continue
        if shipment.ref:
            if _verb(command) in ("commit", "reset", *_MOVE_HEAD) and shipment.ref in visited:
                return command
        elif shipment.is_pushed:
            is_committed = any(_verb(later) == "commit" for later in commands[at:])
            if _moves_head(command, folder, situation) or (is_committed and may_edit(command)):
                return command
        # What a script copies and deletes on its way is its own output.
        elif may_edit(command) and (not command.depth or _verb(command) or is_formatter(command)):
            return command
    return None


def edit_left_behind(situation: Situation, shipment: Shipment, position: int) -> Command | None:
    """An edit before the command at that position, which it would see and the push would not."""
    commands = [command for command, _ in situation.earlier]
    for at, (command, folder) in enumerate(situation.earlier[:position]):
        if not (folder and shipment.is_pushed and edits(command)) or is_formatter(command):
            continue
        is_committed = any(_verb(later) == "commit" for later in commands[at:])
        is_kept = is_committed or command.depth or command.words[0] in ("git", "rm")
        if shipment.ref or not is_kept:
            return command
    return None


def _origin(situation: Situation, name: str) -> str:
    """What a ref stands for, if the line makes it from another: `git tag v2 main`."""
    for command, _ in situation.earlier:
        if _verb(command) in ("tag", "branch") and _operands(command)[:-1] == [name]:
            return _operands(command)[-1]
    return name


def _is_push(situation: Situation) -> bool:
    return _verb(situation.command) == "push" and situation.worktree.has_git


def _refspecs(situation: Situation) -> list[tuple[str, str]]:
    """What is pushed, and the name that it gets. A deletion pushes nothing."""
    command, worktree = situation.command, situation.worktree
    named = [re.sub(_CURRENT, "HEAD", word.lstrip("+")) for word in _operands(command)[1:]]
    if named[:1] == ["tag"]:
        named = [f"refs/tags/{name}" for name in named[1:]]
    if has_options(command, "--delete") or has_options(command, "-d"):
        return [("", name) for name in named]
    if {"--all", "--branches", "--mirror"}.intersection(command.words):
        named = worktree.unpushed_branches()
    elif not named and "--tags" in command.words:
        is_tagging = any(marks_version(earlier) for earlier, _ in situation.earlier)
        return [("HEAD" if is_tagging else worktree.newest_tag() or "HEAD", "HEAD")]
    elif not named:
        stays = branch_after(situation) == situation.store.project.branch()
        return [("HEAD", (stays and worktree.push_branch()) or "HEAD")]
    return [(spec.partition(":")[0], spec.rpartition(":")[2]) for spec in named]


def _is_tag(situation: Situation, name: str) -> bool:
    if name in ("", "HEAD", branch_after(situation)):
        return False
    made = (command for command, _ in situation.earlier if marks_version(command))
    return any(name in c.words for c in made) or bool(situation.worktree.resolve(f"tags/{name}"))


def _committed(situation: Situation) -> Fingerprint:
    """HEAD, with the files that this line stages and commits."""
    now = situation.worktree.now
    staged = {path: now.marks[path] for path in now.staged if path in now.marks}
    staged |= {path: ["staged", blob] for path, blob in now.staged.items() if blob}
    marks: dict[str, list[str]] = {}
    for command, folder in situation.earlier:
        verb, paths = _verb(command) if folder else "", _operands(command)
        if verb not in ("add", "commit"):
            continue
        takes_all = any(has_options(command, option) for option in ("-A", "--all", "-a", "-u"))
        is_tracked_only = verb == "commit" or has_options(command, "-u")
        specs = [os.path.normpath(os.path.join(folder, p)) for p in paths] or ["."] * takes_all
        named = {
            path: mark
            for path, mark in now.marks.items()
            if (path in now.committed or not is_tracked_only)
            and any(_is_within(path, spec) for spec in specs)
        }
        staged |= named
        if verb == "commit":
            marks |= named if paths else staged
    return Fingerprint(now.commit, marks, now.committed)


def _is_within(path: str, spec: str) -> bool:
    return (
        spec == "." or "$" in spec or f"{path}/".startswith(f"{spec}/") or fnmatchcase(path, spec)
    )


def _moves_head(command: Command, folder: str, situation: Situation) -> bool:
    verb, revisions = _verb(command), _revisions(command, folder, situation)
    if verb in ("checkout", "switch"):
        is_new = bool({"-b", "-B", "-c", "-C"}.intersection(command.words))
        return len(revisions) > is_new or "-" in command.words
    if verb == "reset":
        is_squash = "--soft" in command.words
        return bool(revisions) and not is_squash
    return verb in _MOVE_HEAD or (not verb and marks_version(command))


def _revisions(command: Command, folder: str, situation: Situation) -> list[str]:
    """The operands that are not files."""
    here, names = situation.store.project.root / folder, _operands(command)
    if "--" in command.words:
        return []
    if _verb(command) == "switch" or {"-b", "-B"}.intersection(command.words):
        return names
    return [name for name in names if name != "HEAD" and not os.path.lexists(here / name)]


def _verb(command: Command) -> str:
    return command.words[1] if command.words[0] == "git" and command.words[1:] else ""


def _operands(command: Command) -> list[str]:
    return [
        word
        for before, word in zip(command.words[1:], command.words[2:], strict=False)
        if not word.startswith("-") and before not in _VALUED and not re.fullmatch(r"-\w+m", before)
    ]

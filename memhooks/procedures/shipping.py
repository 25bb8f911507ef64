"""What a guarded command ships: for a push, the trees of its refs; otherwise, the worktree."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise

from memhooks.procedures.fingerprint import Fingerprint
from memhooks.procedures.situation import Situation
from memhooks.shell.kinds import edits, is_dry_run, is_formatter, marks_version, may_edit
from memhooks.shell.match import has_options
from memhooks.shell.parse import Command, inside

_VALUED = ("-o", "--push-option", "--repo", "-m", "--message", "-F", "--file", "--author", "--date")
_MOVE_HEAD = ("pull", "merge", "rebase", "am", "revert", "cherry-pick", "update-ref")
_KEEP_CONTENT = ("-q", "--quiet", "--ff", "--ff-only", "--no-ff", "--no-edit")
_ASKS_HEAD = r"git (?:branch --show-current|(?:rev-parse|symbolic-ref) [^()]*HEAD)"
_CURRENT = rf"@(?=:|$)|\$\({_ASKS_HEAD}\)|`{_ASKS_HEAD}`"
_EXCLUDED = r":(?:[!^]|\(exclude\))"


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
        if name == source != "HEAD" and not is_tag:  # git's settings may send it to its upstream
            name = situation.worktree.push_branch(name) or name
        names.append(current if name == "HEAD" or is_tag else name.removeprefix("refs/heads/"))
    return names


def branch_after(situation: Situation) -> str:
    """The branch that is checked out when the guarded command starts."""
    branch, previous = situation.store.project.branch(), ""
    for command, folder in situation.earlier:
        if not folder or _verb(command) not in ("checkout", "switch"):
            continue
        if "-" in command.words:
            branch, previous = previous or situation.worktree.previous_branch(), branch
        elif revisions := _revisions(command, folder, situation):
            branch, previous = revisions[0], branch
    return branch


def edit_after(situation: Situation, shipment: Shipment, position: int = -1) -> Command | None:
    """A command of the line, after the one at that position, that changes what is shipped."""
    commands = [command for command, _ in situation.earlier]
    switches = (one for one in commands if _verb(one) in ("checkout", "switch"))
    visited = {situation.store.project.branch(), *(w for one in switches for w in _operands(one))}
    idle = _idle_moves(situation)
    start = inside(commands, position).stop if position >= 0 else 0
    for at, (command, folder) in enumerate(situation.earlier[start:], start):
        if not folder or (at in idle and not shipment.ref):
            continue
        if shipment.ref:
            if _verb(command) in ("commit", "reset", *_MOVE_HEAD) and shipment.ref in visited:
                return command
        elif shipment.is_pushed:
            is_committed = any(_verb(later) == "commit" for later in commands[at:])
            is_squash = _verb(command) == "reset" and "--soft" in command.words and is_committed
            if _moves_head(command, folder, situation) and not is_squash:
                return command
            if is_committed and may_edit(command):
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
        verb, names = _verb(command), _operands(command)
        if verb == "branch" and {"-m", "-M", "-c", "-C"}.intersection(command.words):
            names = [word for word in command.words[:1:-1] if not word.startswith("-")]
        if verb in ("tag", "branch") and names[:-1] == [name]:
            return names[-1]
    return name


def _idle_moves(situation: Situation) -> list[int]:
    """The positions of a switch, and a merge after it, that end on the content checked out now."""
    here, earlier = situation.store.project.branch(), situation.earlier
    moves = [
        at for at, (one, _) in enumerate(earlier) if _verb(one) in ("checkout", "switch", "merge")
    ]
    match [_without_form(earlier[at][0]) for at in moves]:
        case [["checkout" | "switch", branch]] if branch == here:
            return moves
        case [["checkout" | "switch", branch], ["merge", merged]] if merged == here:
            is_next = moves[1] == moves[0] + 1 and not branch.startswith("-")
            is_sure = is_next and all(map(situation.must_pass, moves))
            return moves if is_sure and situation.worktree.is_part_of(branch, "HEAD") else []
    return []


def _without_form(command: Command) -> list[str]:
    """Its words, less a message and the options that leave the content as it is."""
    pairs = pairwise(command.words)
    return [w for before, w in pairs if "-m" not in (before, w) and w not in _KEEP_CONTENT]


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
    if {"--all", "--branches", "--mirror"}.intersection(command.words) or any(
        spec.startswith("refs/heads/*") for spec in named
    ):
        named = worktree.unpushed_branches()
    elif not named and "--tags" in command.words:
        is_tagging = any(marks_version(earlier) for earlier, _ in situation.earlier)
        return [("HEAD" if is_tagging else worktree.newest_tag() or "HEAD", "HEAD")]
    elif not named:
        return [("HEAD", worktree.push_branch(branch_after(situation)) or "HEAD")]
    if "--tags" in command.words and (tag := worktree.newest_tag()):
        named += [] if worktree.is_part_of(tag, "HEAD", "--remotes") else [tag]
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
        if verb == "reset" and "--soft" not in command.words:
            paths = [path for path in paths if path != "HEAD"] or [":/"]
            staged = {p: mark for p, mark in staged.items() if not _is_named(p, paths, folder)}
        if verb not in ("add", "commit") or is_dry_run(command):
            continue
        is_tracked_only = verb == "commit" or _has_any(command, "-u --update")
        specs = paths or [":/"] * _has_any(command, "-A --all -a -u --update")
        named = {
            path: mark
            for path, mark in now.marks.items()
            if (path in now.committed or path in staged or not is_tracked_only)
            and _is_named(path, specs, folder)
        }
        staged |= named
        if verb == "commit":
            marks |= named if paths else staged
    return Fingerprint(now.commit, marks, now.committed)


def _has_any(command: Command, options: str) -> bool:
    """A message may be joined to its option, as in `-am"Fix it"`."""
    words = tuple(re.sub(r"(?s)^(-[a-z]{0,3}?m).+", r"\1", word) for word in command.words)
    return any(has_options(Command(words, ""), option) for option in options.split())


def _is_named(path: str, specs: list[str], folder: str) -> bool:
    """Whether git's pathspecs, given in that folder, take in the file."""
    excluded = [re.sub(_EXCLUDED, "", spec) for spec in specs if re.match(_EXCLUDED, spec)]
    return any(_is_within(path, spec, folder) for spec in specs) and not any(
        _is_within(path, spec, folder) for spec in excluded
    )


def _is_within(path: str, spec: str, folder: str) -> bool:
    if braces := re.search(r"\{([^{}]*,[^{}]*)\}(?!.*\{)", spec):
        each = (spec.replace(braces[0], choice) for choice in braces[1].split(","))
        return spec.count("{") < 4 and any(_is_within(path, one, folder) for one in each)
    spec = posixpath.normpath(spec[2:] if spec.startswith(":/") else posixpath.join(folder, spec))
    return (
        spec == "." or "$" in spec or f"{path}/".startswith(f"{spec}/") or fnmatchcase(path, spec)
    )


def _moves_head(command: Command, folder: str, situation: Situation) -> bool:
    verb, revisions = _verb(command), _revisions(command, folder, situation)
    if verb in ("checkout", "switch"):
        is_new = bool({"-b", "-B", "-c", "-C"}.intersection(command.words))
        return len(revisions) > is_new or "-" in command.words
    if verb == "reset":
        return bool(revisions)
    if command.words[0] in ("gh", "glab") and command.words[2:3] == ("checkout",):
        return True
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
    valued = (
        (*_VALUED, "-C", "-c", "--fixup", "--trailer", "--cleanup")
        if _verb(command) == "commit"
        else _VALUED
    )
    return [
        word
        for before, word in zip(command.words[1:], command.words[2:], strict=False)
        if not word.startswith("-") and before not in valued and not re.fullmatch(r"-\w+m", before)
    ]

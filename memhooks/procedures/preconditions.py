"""Says exactly what is missing for a guarded command to meet a precondition."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from memhooks.base.text import counted
from memhooks.procedures import evidence
from memhooks.procedures.fingerprint import Worktree
from memhooks.procedures.model import Precondition
from memhooks.procedures.place import spans_project
from memhooks.shell.kinds import edits, may_edit, operands
from memhooks.shell.match import covers, has_options, parts
from memhooks.shell.parse import Command
from memhooks.store.store import Store


class UncheckableError(Exception):
    """A precondition can be shown neither to hold nor to fail."""


@dataclass(frozen=True, slots=True)
class Situation:
    """A guarded command, about to run."""

    store: Store
    worktree: Worktree
    command: Command
    folder: str
    earlier: list[tuple[Command, str]]  # what its line runs before it, and where; "" if elsewhere

    def must_pass(self, position: int) -> bool:
        return bool(self.command.requires >> position & 1)

    def edit_from(self, position: int) -> Command | None:
        return next((c for c, folder in self.earlier[position:] if folder and may_edit(c)), None)


def missing(precondition: Precondition, situation: Situation, branches: list[str]) -> str:
    """Say what is missing, or nothing if it is met. Any one of the branch patterns will do."""
    match precondition.kind:
        case "after" if precondition.is_lasting:
            return _set_up(precondition, situation)
        case "after":
            wanted = parts(precondition.value)
            label = precondition.value if len(wanted) == 1 else ""
            gaps = (_passed(part, label or part.text, situation) for part in wanted)
            return "; ".join(filter(None, gaps))
        case "with":
            present = has_options(situation.command, precondition.value)
            return "" if present else f"it lacks `{precondition.value}`"
        case "branch":
            return _branch(branches, situation)
        case "clean":
            return _clean(situation)
        case "check":
            raise UncheckableError(str(precondition))


def _set_up(precondition: Precondition, situation: Situation) -> str:
    wanted = parts(precondition.value)
    if all(any(covers(part, ran) for ran, _ in situation.earlier) for part in wanted):
        return ""
    if evidence.is_set_up(situation.store, precondition.value):
        return ""
    return f"`{precondition.value}` has not run in this worktree since it was last needed"


def _passed(wanted: Command, label: str, situation: Situation) -> str:
    store = situation.store

    def counts(command: Command, folder: str) -> bool:
        return covers(wanted, command) and spans_project(store, wanted, folder, situation.folder)

    in_line = [
        at for at, (ran, folder) in enumerate(situation.earlier) if folder and counts(ran, folder)
    ]
    if any(situation.must_pass(at) and not situation.edit_from(at + 1) for at in in_line):
        return ""
    if edit := situation.edit_from(in_line[-1] + 1 if in_line else 0):
        return f"`{label}` has not passed on what `{edit.text[:60]}` will leave"
    records = [e for e in evidence.recorded(store) if counts(e.command, e.command.directory)]
    gap = _on_record(records[: evidence.KEPT_PER_COMMAND], label, situation.worktree)
    if gap and in_line:
        return f"this line goes on even if `{label}` fails: join them with && and no pipe"
    return gap


def _on_record(records: list[evidence.Evidence], label: str, worktree: Worktree) -> str:
    gaps = []
    for record in records:
        if (then := record.fingerprint()) is None:
            continue
        changed = worktree.changed_since(then)
        if not changed:
            return "" if record.outcome == "passed" else f"`{label}` failed on this very content"
        if record.outcome == "passed":
            names = ", ".join(changed[:3]) + (", …" if len(changed) > 3 else "")
            gaps.append(
                f"{label} last passed before {counted(len(changed), 'file')} changed ({names})"
            )
        else:
            gaps.append(f"`{label}` failed when it last ran")
    return gaps[0] if gaps else f"`{label}` has not passed in full in this worktree"


def _branch(patterns: list[str], situation: Situation) -> str:
    if not situation.worktree.has_git:
        raise UncheckableError("the branch cannot be checked without git")
    branch = situation.store.project.branch()
    for command, folder in situation.earlier:
        if folder and command.words[:2] in (("git", "checkout"), ("git", "switch")):
            names = operands(command)[1:]
            branch = names[0] if names and not {"--", "."} & {*command.words} else branch
    if branch and any(fnmatchcase(branch, pattern) for pattern in patterns):
        return ""
    where = f"the branch is {branch}" if branch else "HEAD is detached"
    return f"{where}, not {' or '.join(patterns)}"


def _clean(situation: Situation) -> str:
    if not situation.worktree.has_git:
        raise UncheckableError("a clean worktree cannot be checked without git")
    count = situation.worktree.now.uncommitted
    gap = f"{counted(count, 'file is', 'files are')} not committed" if count else ""
    all_staged = committed = False
    for command, folder in situation.earlier:
        words = command.words if folder else ()
        if words[:2] == ("git", "add"):
            all_staged |= bool({"-A", "--all", "."}.intersection(words))
        elif words[:2] == ("git", "commit"):
            tracked_only = count == len(situation.worktree.now.committed)
            takes_all = all_staged or (tracked_only and has_options(command, "-a"))
            gap, committed = "" if takes_all else gap, True
        elif words and edits(command) and words[0] != "git":
            gap = f"`{command.text[:60]}` will leave changes that are not committed"
            all_staged = committed = False
    if gap and committed:
        raise UncheckableError("this line's commit may leave files uncommitted")
    return gap

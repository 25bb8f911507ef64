"""Says exactly what is missing for a guarded command to meet a precondition."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from memhooks.base.text import counted
from memhooks.procedures import evidence, passing
from memhooks.procedures.model import Precondition
from memhooks.procedures.shipping import destinations
from memhooks.procedures.situation import Gap, Situation, UncheckableError
from memhooks.shell.kinds import edits
from memhooks.shell.match import covers_step, has_options, parts


def missing(precondition: Precondition, situation: Situation, branches: list[str]) -> Iterator[Gap]:
    """Nothing if it is met. Any one of the branch patterns will do."""
    text = ""
    match precondition.kind:
        case "after" if precondition.is_lasting:
            text = _set_up(precondition, situation)
        case "after":
            wanted = parts(precondition.value)
            for part in wanted:
                label = precondition.value if len(wanted) == 1 else part.text
                yield from passing.gaps(part, label, situation)
        case "with" if not has_options(situation.command, precondition.value):
            text = f"it lacks `{precondition.value}`"
        case "branch":
            text = _branch(branches, situation)
        case "clean":
            text = _clean(situation)
        case "check":
            raise UncheckableError(str(precondition))
    if text:
        yield Gap(text)


def _set_up(precondition: Precondition, situation: Situation) -> str:
    wanted = parts(precondition.value)
    if all(any(covers_step(part, ran) for ran, _ in situation.earlier) for part in wanted):
        return ""
    if evidence.is_set_up(situation.store, precondition.value):
        return ""
    return f"`{precondition.value}` has not run in this worktree since it was last needed"


def _branch(patterns: list[str], situation: Situation) -> str:
    if not situation.worktree.has_git:
        raise UncheckableError("the branch cannot be checked without git")
    for branch in destinations(situation):
        if not (branch and any(fnmatchcase(branch, pattern) for pattern in patterns)):
            where = f"the branch is {branch}" if branch else "HEAD is detached"
            return f"{where}, not {' or '.join(patterns)}"
    return ""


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
        elif words and edits(command) and words[0] != "git" and not command.depth:
            gap = f"`{command.text[:60]}` will leave changes that are not committed"
            all_staged = committed = False
    if gap and committed:
        raise UncheckableError("this line's commit may leave files uncommitted")
    return gap

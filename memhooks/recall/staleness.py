"""Whether the files that a memory is about are still as it knew them."""

from functools import lru_cache
from pathlib import Path

from memhooks.base import files, git
from memhooks.base.model import Note, timestamp
from memhooks.base.project import Project

MAX_FILES = 3
MUCH = 0.5  # of the lines that the file then had
MAX_BYTES = 2**21
GIT_SECONDS = 0.15


def remark_on(project: Project, note: Note) -> str:
    """A warning to show beside the note, or nothing."""
    if not note.files or note.kind == "episode" or not project.root.is_dir():
        return ""
    for name in note.files[:MAX_FILES]:
        path = project.root / name
        if "*" in name or (note.scope == "user" and not Path(name).is_absolute()):
            continue
        try:
            changed = path.stat().st_mtime > timestamp(note.at)
        except (FileNotFoundError, NotADirectoryError):
            return f"may be stale: {name} has since been deleted or moved"
        except (OSError, ValueError):
            continue
        if (
            changed
            and project.git_dir
            and _rewritten(project.root, name, note.at, files.stamp(path))
        ):
            return f"may be stale: {name} has changed much since"
    return ""


@lru_cache(maxsize=256)
def _rewritten(root: Path, name: str, at: str, stamp: str) -> bool:
    """Lines that were added change nothing that the note could have been about."""
    path = root / name
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        return False
    before = f"--before=@{timestamp(at):.0f}"
    then = git.ask(root, "rev-list", "-1", before, "HEAD", timeout=GIT_SECONDS)
    compare = ("--literal-pathspecs", "diff", "--numstat", "-w", "--no-ext-diff", "--no-textconv")
    counts = (then and git.ask(root, *compare, then, "--", name, timeout=GIT_SECONDS)) or ""
    match counts.split():
        case [added, deleted, *_] if deleted.isdecimal() and deleted != "0":
            lines_then = len(path.read_bytes().splitlines()) - int(added) + int(deleted)
            return int(deleted) >= MUCH * lines_then
    return False

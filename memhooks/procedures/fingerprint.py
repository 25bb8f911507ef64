"""What a worktree holds, for the price of one `git status` and with nothing written to it.

A fingerprint is a commit and the files that differ from it. Two fingerprints are compared by
content, so committing, amending or touching a file changes nothing.
"""

import hashlib
import os
import re
import stat
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from memhooks.base import git
from memhooks.base.model import text_hash
from memhooks.store.store import Store

TIME_LIMIT = 1.2  # seconds; a hook has two
MAX_HASHED_FILES = 500
MAX_HASHED_BYTES = 16 * 2**20

# Caches and build output. They are ignored unless git tracks them.
ARTIFACTS = frozenset(
    [
        ".git",
        ".memhooks",
        "__pycache__",
        "node_modules",
        ".venv",
        "venv",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".hypothesis",
        ".tox",
        ".nox",
        ".cache",
        ".gradle",
        ".next",
        ".turbo",
        ".coverage",
        "htmlcov",
        ".DS_Store",
    ]
)
TEST_FILE = r"(?:^|/)test_[^/]*\.\w+$|[._](?:test|spec)\.\w+$"
_GONE = ""


class UnreadableError(Exception):
    """The worktree could not be read in time, or git refused to."""


@dataclass
class Fingerprint:
    commit: str = ""
    # Each differing file's stat, and its hash as a git blob. Past the budget there is no hash.
    marks: dict[str, list[str]] = field(default_factory=dict)
    committed: dict[str, str] = field(default_factory=dict)  # the tracked ones' blobs in `commit`
    uncommitted: int = 0  # as git counts them
    staged: dict[str, str] = field(default_factory=dict)  # with its blob, if the file has moved on

    @property
    def digest(self) -> str:
        content = sorted((path, blob or stamp) for path, (stamp, blob) in self.marks.items())
        return text_hash(ascii((self.commit, content)))[:16]


class Worktree:
    """Compares a worktree with fingerprints. It is read once, when first needed."""

    def __init__(self, store: Store, time_limit: float = TIME_LIMIT) -> None:
        self.root, self.has_git = store.project.root, store.project.git_dir is not None
        self._home = f"{store.home.shared.as_posix()}/"
        self._deadline = time.monotonic() + time_limit
        self._now: Fingerprint | None = None
        self._diffs: dict[tuple[str, str], dict[str, tuple[str, str]]] = {}
        self._hashed_files = self._hashed_bytes = 0

    @property
    def now(self) -> Fingerprint:
        if self._now is None:
            self._now = self._from_git(self.root) if self.has_git else self._from_folder()
        return self._now

    def changed_since(self, then: Fingerprint, content: Fingerprint | None = None) -> list[str]:
        """The files that differ between then and that content, by default the worktree's."""
        now, content = self.now, content or self.now
        self._hashed_files = self._hashed_bytes = 0
        diff, changed = self._diff(then.commit, content.commit), []
        for path in then.marks.keys() | content.marks.keys() | diff.keys():
            before, after = then.marks.get(path), content.marks.get(path)
            in_both = then.committed.get(path) or content.committed.get(path, _GONE)
            was, has_become = diff.get(path, (in_both, in_both))
            if before and content.commit == now.commit and after == now.marks.get(path):
                differs = self._differs(path, before)  # git's filters may make the blob another
            elif before or after:
                differs = _identity(before, was) != _identity(after, has_become)
            else:
                differs = bool(was) or not _is_artifact(path)
            if differs and not path.startswith(".memhooks/"):
                changed.append(path)
        return sorted(changed)

    def untracked_in_both(
        self, paths: list[str], then: Fingerprint, other: Fingerprint
    ) -> set[str]:
        """Those of the changed paths that are in neither's commit."""
        diff = self._diff(then.commit, other.commit)
        return {
            path
            for path in paths
            if not (path in diff or then.committed.get(path) or other.committed.get(path))
        }

    def resolve(self, revision: str) -> str:
        """The commit that a ref names; empty if there is none."""
        return self._ask("rev-parse", "--verify", "-q", f"{revision}^{{commit}}")

    def push_branch(self, branch: str) -> str:
        """Where a push of that branch goes if it names no destination. Empty if git cannot say."""
        return self._ask("rev-parse", "--abbrev-ref", f"{branch}@{{push}}").partition("/")[2]

    def previous_branch(self) -> str:
        return self._ask("rev-parse", "--abbrev-ref", "@{-1}")

    def is_part_of(self, revision: str, *others: str) -> bool:
        """Whether there is such a commit, and the history of those others has it."""
        return self._ask("rev-list", "--count", revision, "--not", *others, "--") == "0"

    def unpushed_branches(self) -> list[str]:
        def tips(folder: str, depth: int) -> list[str]:
            form = f"--format=%(objectname) %(refname:lstrip={depth})"
            return self._ask("for-each-ref", form, folder).splitlines()

        pushed = set(tips("refs/remotes", 3))
        return [tip.partition(" ")[2] for tip in tips("refs/heads", 2) if tip not in pushed]

    def newest_tag(self) -> str:
        options = ("--count=1", "--sort=-creatordate", "--format=%(refname:short)")
        return self._ask("for-each-ref", *options, "refs/tags")

    @cached_property
    def test_files(self) -> list[str]:
        named = self._ask("-c", "core.quotePath=off", "ls-files", "*test*", "*spec*")
        return [path for path in named.splitlines() if re.search(TEST_FILE, path)]

    def lines_with(self, words: Iterable[str], globs: list[str], content: Fingerprint) -> list[str]:
        """The lines of those tracked files that have one of the words."""
        patterns = [f"-e{word}" for word in words]
        where = [] if content.commit == self.now.commit else [content.commit]
        return self._ask("grep", "-hIwF", *patterns, *where, "--", *globs).splitlines()

    def _ask(self, *arguments: str) -> str:
        try:
            return self._git(self.root, *arguments)[0].strip()
        except git.GitError:
            return ""

    def _differs(self, path: str, mark: list[str]) -> bool:
        stamp, blob = self.now.marks.get(path) or self._mark(self.root, path, self.now.commit)
        if stamp == mark[0]:
            return False
        if stamp and mark[1] and not blob:  # the budget was spent on other files
            self._hashed_files = self._hashed_bytes = 0
            blob = self._mark(self.root, path, self.now.commit)[1]
        return not blob or blob != mark[1]

    def _diff(self, old: str, new: str) -> dict[str, tuple[str, str]]:
        """The files that differ between two commits, each with its blob in both."""
        if old != new and (old, new) not in self._diffs:
            empty = _blob_hash(b"", old or new, "tree")
            ends = (old or empty, new or empty)
            try:
                raw = self._git(self.root, "diff-tree", "-r", "-z", "--no-renames", *ends)
            except git.GitError:
                raw = [": : 0 0", "(history)"]  # the commit is gone, so anything may differ
            pairs = zip(map(str.split, raw[::2]), raw[1::2], strict=False)
            self._diffs[old, new] = {path: (_blob(info[2]), _blob(info[3])) for info, path in pairs}
        return self._diffs.get((old, new), {})

    def _from_git(self, root: Path) -> Fingerprint:
        options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-uall", "-z")
        found, paths = Fingerprint(), []
        try:
            lines = self._git(root, "status", *options)
        except git.GitError:
            raise UnreadableError from None
        for line in lines:
            if line.startswith("# branch.oid ") and "(" not in line:
                found.commit = line.split()[2]
            elif line.startswith(("1 ", "u ")):
                parts = line.split(" ", 8 if line[0] == "1" else 10)
                found.committed[parts[-1]] = _blob(parts[6 if line[0] == "1" else 8])
                paths.append(parts[-1])
                if line[0] == "1" and parts[1][0] != ".":
                    found.staged[parts[-1]] = "" if parts[1][1] == "." else parts[7]
            elif line.startswith("? "):
                paths.append(line[2:].rstrip("/"))
        found.uncommitted = len(set(paths))
        for path in paths:
            if found.committed.get(path) or not (_is_artifact(path) or self._is_home(root, path)):
                found.marks[path] = self._mark(root, path, found.commit)
        return found

    def _from_folder(self) -> Fingerprint:
        found, folders = Fingerprint(), [""]
        for folder in folders:
            try:
                entries = list(os.scandir(f"{self.root}/{folder}"))
            except OSError:
                continue
            for entry in entries:
                path = folder + entry.name
                if entry.name in ARTIFACTS or self._is_home(self.root, f"{path}/"):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{path}/")
                else:
                    found.marks[path] = self._mark(self.root, path, "")
        return found

    def _mark(self, root: Path, path: str, commit: str) -> list[str]:
        self._time_left()
        file = f"{root}/{path}"
        try:
            status = os.lstat(file)
            if stat.S_ISDIR(status.st_mode):
                is_submodule = os.path.exists(f"{file}/.git")
                return [self._from_git(Path(file)).digest if is_submodule else _GONE, ""]
            stamp = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
            if stat.S_ISLNK(status.st_mode):
                return [stamp, _blob_hash(os.fsencode(os.readlink(file)), commit)]
            affordable = self._hashed_bytes + status.st_size <= MAX_HASHED_BYTES
            affordable &= self._hashed_files < MAX_HASHED_FILES
            if affordable and stat.S_ISREG(status.st_mode):
                self._hashed_files += 1
                self._hashed_bytes += status.st_size
                return [stamp, _blob_hash(Path(file).read_bytes(), commit)]
        except OSError:
            return [_GONE, ""]
        return [stamp, ""]

    def _is_home(self, root: Path, path: str) -> bool:
        return f"{root.as_posix()}/{path}".startswith(self._home)

    def _git(self, root: Path, *arguments: str) -> list[str]:
        try:
            return os.fsdecode(git.run(root, *arguments, timeout=self._time_left())).split("\0")
        except git.GitError:
            self._time_left()
            raise

    def _time_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise UnreadableError
        return left


def _identity(mark: list[str] | None, committed: str) -> str:
    return (mark[1] or mark[0]) if mark else committed


def _is_artifact(path: str) -> bool:
    return not ARTIFACTS.isdisjoint(path.split("/"))


def _blob(name: str) -> str:
    return name if name.strip("0") else _GONE


def _blob_hash(content: bytes, commit: str, kind: str = "blob") -> str:
    algorithm = "sha256" if len(commit) == 64 else "sha1"
    header = f"{kind} {len(content)}\0".encode()
    return hashlib.new(algorithm, header + content, usedforsecurity=False).hexdigest()

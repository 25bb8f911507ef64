"""Asking git whether a branch still exists, and whether its work has reached a main line."""

import time
import unicodedata
from collections.abc import Sequence
from functools import cached_property

from memhooks.base import git
from memhooks.base.project import Project

MAX_COMMITS = 500  # of a main line, searched for a squashed branch
MAX_PATHS = 200

_PATCH = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "-p", "-U0")


class BranchReader:
    """Raises `GitError` once its time is spent, so that no answer is ever taken for a "no"."""

    def __init__(self, project: Project, trunks: Sequence[str], seconds: float) -> None:
        self._root, self._trunks = project.root, trunks
        self._deadline = time.monotonic() + seconds

    @cached_property
    def _refs(self) -> dict[str, str]:
        shown = "--format=%(refname) %(objectname)"
        listing = self._git("for-each-ref", shown, "refs/heads", "refs/remotes")
        return dict(line.rsplit(" ", 1) for line in listing.splitlines())

    @cached_property
    def local(self) -> list[str]:
        return [ref.split("/", 2)[2] for ref in self._refs if ref.startswith("refs/heads/")]

    @cached_property
    def worktrees(self) -> dict[str, str]:
        return git.worktrees(self._root) or {}

    def tip(self, branch: str) -> str:
        """Of the branch here, or else on a remote. Empty if there is none."""
        return next(iter(self._tips(branch)), "")

    def time_of(self, commit: str) -> int:
        return int(self._git("rev-list", "-1", "--timestamp", commit).split()[0])

    def has_uncommitted(self, folder: str, paths: Sequence[str]) -> bool:
        if not paths:
            return False
        return bool(self._git("-C", folder, "status", "--porcelain", "--", *paths))

    def merged_into(self, tip: str, has_own_commits: bool) -> str:
        """The main line that has the work, by a merge, a rebase or a squash. Empty if none has."""
        heads = {head: name for name in self._trunks for head in self._tips(name)}
        return next((heads[h] for h in heads if self._contains(h, tip, has_own_commits)), "")

    def _contains(self, trunk: str, tip: str, has_own_commits: bool) -> bool:
        own = self._git("rev-list", "--boundary", tip, f"^{trunk}").split()
        if not own:
            # A branch with no commit of its own is in the main line too, but on its first parents.
            return has_own_commits or tip not in self._first_parents(trunk, tip)
        if not any(commit.startswith("-") for commit in own):  # the histories are unrelated
            return False
        if (base := self._git("merge-base", trunk, tip).strip()) == trunk:
            return False
        paths = self._git("diff-tree", "-r", "-z", "--name-only", base, tip).split("\0")[:-1]
        if not paths:
            return False
        paths = paths[:MAX_PATHS]
        if not self._git("diff-tree", "-r", "--name-only", trunk, tip, "--", *paths):
            return True
        log = ("log", f"-{MAX_COMMITS}", "--no-merges", "--format=commit %H", *_PATCH)
        landed = self._patch_ids(*log, f"{base}..{trunk}", "--", *paths)
        if not landed:
            return False
        squashed = self._patch_ids("diff-tree", "-r", *_PATCH, base, tip, "--", *paths)
        return squashed <= landed or self._patch_ids(*log, f"{base}..{tip}", "--", *paths) <= landed

    def _first_parents(self, trunk: str, tip: str) -> set[str]:
        lines = self._git("rev-list", "--first-parent", "--parents", trunk, f"^{tip}").splitlines()
        return {trunk} | {parent for line in lines for parent in line.split()[1:2]}

    def _tips(self, branch: str) -> list[str]:
        spellings = (branch, unicodedata.normalize("NFD", branch))  # a card's name is composed
        return [
            commit
            for ref, commit in self._refs.items()
            if ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] in spellings
        ]

    def _patch_ids(self, *arguments: str) -> set[str]:
        listing = self._run("patch-id", "--stable", stdin=self._run(*arguments)).decode()
        return {line.split()[0] for line in listing.splitlines()}

    def _git(self, *arguments: str) -> str:
        return self._run(*arguments).decode(errors="backslashreplace")

    def _run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        left = max(self._deadline - time.monotonic(), 0.001)
        return git.run(self._root, "--literal-pathspecs", *arguments, stdin=stdin, timeout=left)

"""Recording each scope's folder in a git history of its own."""

import json
import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.git import GitError
from memhooks.base.model import iso, new_id
from memhooks.store import changes, folders
from memhooks.store.bullet import OPEN
from memhooks.store.changes import SESSION_RECORDS, Change, Write
from memhooks.store.scope import MAX_PAGE_BYTES, Scope, is_undoable
from memhooks.store.store import Store
from memhooks.store.texts import Tree, decode, is_kept
from memhooks.sync.repository import NewCommit, Repository, blob_id

MAIN = "refs/heads/main"
TEAM = "refs/heads/team"  # in a project's history: what this user did to the team's pages
MAX_NAMED = 3
MAX_PACKS = 100  # each commit adds one; where a worker runs, it joins them at half as many

_TRAILER = "Change: "
_BY_HAND = Change("", "hand edit", automatic=False)


@dataclass(slots=True)
class Commit:
    id: str
    at: str
    scope: Scope
    message: str
    blobs: dict[str, str] = field(default_factory=dict)  # by changed file; empty when deleted
    earlier: dict[str, str] = field(default_factory=dict)  # the same before the commit


def own_scopes(store: Store) -> list[Scope]:
    """The scopes with a local history. Team pages are in their repository's history."""
    return [store.scope("project"), store.scope("user")]


def commit_all(store: Store) -> None:
    """Record what changed, and let git pack the history when that is due."""
    for scope in own_scopes(store):
        if commit(scope):
            with opened(scope) as history:
                history.run("gc", "--auto", "--quiet")


def checkpoint(store: Store) -> None:
    """Commit the pages before a change. A failure is ignored: memory works without git."""
    for scope in own_scopes(store):
        with suppress(GitError, OSError):
            commit(scope)


def commit(scope: Scope) -> bool:
    """False if there was nothing to record. A file that cannot be read keeps its last version."""
    if not scope.folder.is_dir():
        return False
    with opened(scope) as history:
        try:
            return _record(scope, history)
        except (GitError, OSError):
            parts = changes.parts(scope.write_log)
            if changes.is_long(*parts):  # a damaged history must not fill the disk
                for part in parts:
                    files.remove(part)
            raise


def _record(scope: Scope, history: Repository) -> bool:
    unreadable, head = set[str](), history.resolve(MAIN)
    with scope.lock_write_log():
        parts, tree = changes.take(scope.write_log, head), snapshot(scope, unreadable)
    writes = [write for part in parts for write in changes.read(part)]
    blobs = history.listing(head)
    steps = _steps([write for write in writes if not write.is_team], blobs)
    differing = {n for n in {*blobs, *tree} if blobs.get(n, "") != _blob(tree.get(n))}
    for name in sorted(differing - among(differing, unreadable)):
        steps.append(_unlogged(name, tree.get(name), changes.written_at(scope.folder / name)))
    if steps:
        history.append(MAIN, head, _commits(steps if head else [*_from_the_start(steps)]))
    if shared := [write for write in writes if write.is_team]:
        _commit_team(history, shared)
    for part in parts:
        files.remove(part)
    if steps:
        history.run("read-tree", MAIN)  # so that `git status` and `git diff` make sense there
        if len([*history.path.glob("objects/pack/*.pack")]) > MAX_PACKS:
            history.run("gc", "--quiet")
    return bool(steps)


def commit_empty(scope: Scope, change: Change) -> None:
    """Record a change that wrote nothing."""
    with opened(scope) as history:
        empty = NewCommit(_message(change, time.time(), "nothing"), time.time(), {})
        history.append(MAIN, history.resolve(MAIN), [empty])


def log(scope: Scope, *options: str, ref: str = MAIN) -> list[Commit]:
    """Oldest first."""
    repository = Repository(scope.folder / ".git")
    if not repository.exists():
        return []
    form = ("--reverse", "--format=%H %ct %B", "--raw", "-z", "--no-abbrev", "--no-renames")
    output = repository.run("log", *form, *options, "--ignore-missing", ref, "--")
    tokens, commits = iter(os.fsdecode(output).split("\0")), list[Commit]()
    for token in filter(None, map(str.strip, tokens)):
        if not token.startswith(":"):
            id, seconds, message = f"{token} ".split(" ", 2)
            commits.append(Commit(id, iso(int(seconds)), scope, message))
        elif is_kept(name := next(tokens)):
            before, after = (blob if blob.strip("0") else "" for blob in token.split()[2:4])
            commits[-1].earlier[name], commits[-1].blobs[name] = before, after
    return commits


def change_in(message: str) -> tuple[Change, float] | None:
    """The change that a commit records, and its exact time."""
    with suppress(ValueError, TypeError):
        at, *change = json.loads(message.rpartition(_TRAILER)[2])
        return changes.unpacked(change), float(at)
    return None


class _Step(NamedTuple):
    """A file's next version."""

    at: float
    change: Change | None  # None: nothing that can be undone
    name: str
    text: str | None


def _commit_team(history: Repository, writes: list[Write]) -> None:
    """What others did to the team's pages came through the repository, and is not ours to undo."""
    head = history.resolve(TEAM)
    steps = _steps(writes, history.listing(head))
    ours = [step._replace(change=None) if step.change == _BY_HAND else step for step in steps]
    history.append(TEAM, head, _commits(ours))


def _steps(writes: list[Write], blobs: dict[str, str]) -> list[_Step]:
    """Each write, after any edit that it found on its page. `blobs` follows along."""
    steps = []
    for write in writes:
        if blobs.get(write.name, "") != _blob(write.before):
            steps.append(_unlogged(write.name, write.before, write.before_at))
        steps.append(_Step(write.at, write.change, write.name, write.after))
        blobs[write.name] = _blob(write.after)
    return steps


def _unlogged(name: str, text: str | None, at: float) -> _Step:
    is_edit = is_undoable(name) and not name.startswith((*SESSION_RECORDS, "inbox/", "review/"))
    return _Step(at, _BY_HAND if is_edit else None, name, text)


def _from_the_start(steps: list[_Step]) -> Iterator[_Step]:
    """A page that memhooks wrote before it had this history was not typed by hand."""
    began = min((s.at for s in steps if s.change not in (None, _BY_HAND)), default=math.inf)
    for step in steps:
        is_found = step.change == _BY_HAND and step.at <= began
        yield step._replace(change=None) if is_found and OPEN in (step.text or "") else step


def _commits(steps: list[_Step]) -> Iterator[NewCommit]:
    """One for each change, in order of time, but never out of order for any one file."""
    latest = dict[str, float]()
    for n, step in enumerate(steps):
        latest[step.name] = max(step.at, latest.get(step.name, 0))
        steps[n] = step._replace(at=latest[step.name])
    # A version that belongs to no change and is a file's last goes to the end, to split no change.
    last = {step.name: step for step in steps}
    steps.sort(key=lambda step: (not step.change and last[step.name] is step, step.at))
    for change, group in groupby(steps, lambda step: step.change):
        same = list(group)
        changed, at = {step.name: step.text for step in same}, same[-1].at
        what = ", ".join(changed) if len(changed) <= MAX_NAMED else f"{len(changed)} files"
        yield NewCommit(_message(change, at, what), at, changed)


def _message(change: Change | None, at: float, what: str) -> bytes:
    if not change:
        return os.fsencode(f"update: {what}\n")
    fields = json.dumps([at, *change._replace(id=change.id or new_id())])
    return os.fsencode(f"{change.label}: {what}\n\n{_TRAILER}{fields}\n")


def _blob(text: str | None) -> str:
    return "" if text is None else blob_id(text)


@contextmanager
def opened(scope: Scope) -> Iterator[Repository]:
    """The scope's history, with no other memhooks process writing to it."""
    with scope.home.lock(f"{scope.key}-history"):
        history = Repository(scope.folder / ".git")
        history.create()
        for left_by_a_kill in ("*.lock", "refs/**/*.lock", "objects/pack/*.keep"):
            for path in history.path.glob(left_by_a_kill):
                files.remove(path)
        yield history


def snapshot(scope: Scope, unreadable: set[str] | None = None) -> Tree:
    """The files as they are now. Each is replaced atomically, so reading takes no lock.

    The paths of the files and folders that cannot be read are added to `unreadable`.
    """
    tree, failed = {}, set() if unreadable is None else unreadable
    for name, entry in folders.walk(scope.folder, folders.is_visible, failed.add):
        if folders.is_broken_link(entry):
            failed |= {name, f"{name}/"}
        elif is_kept(name) and files.is_file(entry):
            try:
                files.check_size(path := Path(entry), MAX_PAGE_BYTES)
                tree[name] = decode(path.read_bytes())
            except FileNotFoundError:
                continue
            except (MemhooksError, OSError):
                failed.add(name)
    return tree


def among(names: Iterable[str], unreadable: set[str]) -> set[str]:
    """The names that cannot be read, or lie in a folder that cannot. They are not deleted."""
    closed = tuple(path for path in unreadable if path.endswith("/") or not path)
    return {name for name in names if name in unreadable or name.startswith(closed)}

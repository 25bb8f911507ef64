"""Recording each scope's folder in a git history of its own."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.git import GitError
from memhooks.store import folders
from memhooks.store.scope import MAX_PAGE_BYTES, Scope
from memhooks.store.store import Store
from memhooks.store.texts import Tree, decode, is_kept
from memhooks.sync.repository import Repository, blob_id

MAIN = "refs/heads/main"
MAX_NAMED = 3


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


def commit(scope: Scope, action: str = "Update") -> bool:
    """False if there was nothing to record. A file that cannot be read keeps its last version."""
    if not scope.folder.is_dir():
        return False
    with opened(scope) as history:
        unreadable, head = set[str](), history.resolve(MAIN)
        tree = snapshot(scope, unreadable)
        blobs = {name: blob_id(text) for name, text in tree.items()}
        differing = {name for name, _ in blobs.items() ^ history.listing(head).items()}
        changed = sorted(differing - among(differing, unreadable))
        if not changed:
            return False
        what = ", ".join(changed) if len(changed) <= MAX_NAMED else f"{len(changed)} files"
        history.write(MAIN, tree, os.fsencode(f"{action} {what}\n"), head, changed)
        history.run("read-tree", MAIN)  # so that `git status` and `git diff` make sense there
        return True


@contextmanager
def opened(scope: Scope) -> Iterator[Repository]:
    """The scope's history, with no other memhooks process writing to it."""
    with scope.home.lock(f"{scope.key}-history"):
        history = Repository(scope.folder / ".git")
        history.create()
        for left_by_a_kill in (*history.path.glob("*.lock"), *history.path.glob("refs/**/*.lock")):
            left_by_a_kill.unlink(missing_ok=True)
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
                files.check_size(Path(entry), MAX_PAGE_BYTES)
                tree[name] = decode(Path(entry).read_bytes())
            except FileNotFoundError:
                continue
            except (MemhooksError, OSError):
                failed.add(name)
    return tree


def among(names: Iterable[str], unreadable: set[str]) -> set[str]:
    """The names that cannot be read, or lie in a folder that cannot. They are not deleted."""
    closed = tuple(path for path in unreadable if path.endswith("/") or not path)
    return {name for name in names if name in unreadable or name.startswith(closed)}

"""Recording each scope's folder in a git history of its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memhooks.base.git import GitError
from memhooks.store.scope import MAX_PAGE_BYTES, Scope
from memhooks.store.store import Store
from memhooks.store.texts import Tree, decode, is_kept
from memhooks.sync.repository import Repository, blob_id

MAIN = "refs/heads/main"
MAX_NAMED = 3


def own_scopes(store: Store) -> list[Scope]:
    """Those with a history here. The team's pages are in the history of their repository."""
    return [store.scope("project"), store.scope("user")]


def commit_all(store: Store) -> None:
    """Record what changed, and let git pack the history when that is due."""
    for scope in own_scopes(store):
        if commit(scope):
            with opened(scope) as history:
                history.run("gc", "--auto", "--quiet")


def checkpoint(store: Store) -> None:
    """Record the pages before they are changed. Memory works without git, so this may not fail."""
    for scope in own_scopes(store):
        with suppress(GitError, OSError):
            commit(scope)


def commit(scope: Scope, action: str = "Update") -> bool:
    """False if there was nothing to record."""
    if not scope.folder.is_dir():
        return False
    with opened(scope) as history:
        tree, head = snapshot(scope), history.resolve(MAIN)
        blobs = {name: blob_id(text) for name, text in tree.items()}
        changed = sorted({name for name, _ in blobs.items() ^ history.listing(head).items()})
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


def snapshot(scope: Scope) -> Tree:
    """The files as they are now. Each is replaced atomically, so reading takes no lock."""
    tree = {}
    for folder, subfolders, names in os.walk(scope.folder, onerror=_unless_missing):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        within = os.path.join(folder, "")[len(str(scope.folder)) + 1 :].replace(os.sep, "/")
        for name in filter(is_kept, (within + name for name in names)):
            with suppress(FileNotFoundError), open(scope.folder / name, "rb") as file:
                if os.fstat(file.fileno()).st_size > MAX_PAGE_BYTES:
                    raise GitError(f"{file.name} is over {MAX_PAGE_BYTES >> 20} MB: split it")
                tree[name] = decode(file.read())
    return tree


def _unless_missing(error: OSError) -> None:
    # A folder that cannot be read must not pass for one whose pages were deleted.
    if not isinstance(error, FileNotFoundError):
        raise error

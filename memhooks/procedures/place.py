"""Where a command runs: `cd` and `git -C` can take it to another worktree or project."""

import os
from dataclasses import replace

from memhooks.base.project import find_project
from memhooks.shell.parse import Command
from memhooks.store.store import Store

_MANIFESTS = (
    "pyproject.toml",
    "setup.py",
    "package.json",
    "go.mod",
    "Cargo.toml",
    "Makefile",
    "Gemfile",
    "pom.xml",
    "build.gradle",
)
_LOOK_UPWARD = ("npm", "pnpm", "yarn", "cargo", "mise", "just", "task", "rake", "tox")


def locate(store: Store, command: Command, cwd: str) -> tuple[Store, str]:
    """The store of the project where a command runs, and its folder relative to the worktree."""
    root = store.project.root
    folder = os.path.realpath(os.path.join(cwd or root, os.path.expanduser(command.directory)))
    if not os.path.isdir(folder):  # it is named by a variable, or this line makes it
        folder = os.path.realpath(cwd or root)
    if folder != str(root):
        project = find_project(store.home, folder)
        if project.root != root and (project.git_dir or not folder.startswith(f"{root}{os.sep}")):
            store = replace(store, project=project)
    return store, os.path.relpath(folder, store.project.root)


def spans_project(store: Store, wanted: Command, folder: str, guarded_in: str) -> bool:
    """Whether running the command in that folder covers the project, and not just one package."""
    if wanted.directory:
        return store.project.relative(wanted.directory) == store.project.relative(folder)
    if folder in (".", guarded_in) or wanted.words[0].endswith(".sh"):
        return True
    root = store.project.root
    own = [name for name in _MANIFESTS if (root / folder / name).exists()]
    if not own:
        return wanted.words[0] in _LOOK_UPWARD
    return not any((root / name).exists() for name in own)  # the only package of its language

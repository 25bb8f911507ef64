"""Machines that each have a home and a clone of one project."""

import subprocess

from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.store.store import Store
from memhooks.sync import history, remote
from memhooks.sync.conflict_proposals import is_about_user
from tests.support import git, make_repo

ORIGIN = "git@example.com:team/shop.git"


class Machine:
    def __init__(self, folder, origin=ORIGIN):
        self.folder = folder
        self.home = Home.locate(folder / "home")
        self.store = self.open("shop", origin)

    def open(self, name, origin):
        return Store.open(self.home, make_repo(self.folder / name, origin))

    def add(self, text, **fields):
        return self.store.add(Note(text, **fields))

    def sync(self, url="", **options):
        results = remote.sync(self.store, str(url), **options)
        assert not any(result.error for result in results), results
        return results

    def texts(self):
        return sorted(note.text for note in self.store.index().notes())

    def pages(self):
        """All that is meant to travel."""
        trees = map(history.snapshot, history.own_scopes(self.store))
        return [{n: text for n, text in t.items() if not is_about_user(n, text)} for t in trees]

    def path(self, name):
        return self.store.scope().path(name)


def bare_repo(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "--bare")
    return folder


def every_object(repository):
    """The content of all that git holds there, reachable or not."""
    command = ["git", "--git-dir", repository, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


def all_history(home):
    return "".join(every_object(path.parent) for path in home.path.rglob("objects"))

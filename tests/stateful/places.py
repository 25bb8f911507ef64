"""One project on one machine: its doors, its agent's sessions and its files."""

import re
import shutil

from memhooks.base.home import Home
from memhooks.hooks import health
from memhooks.worker.jobs import run_due
from tests.hooking import Agent
from tests.stateful.doors import DOORS


class Place:
    def __init__(self, top, machine, project, repository):
        self.machine, self.project = machine, project
        self.home = Home.locate(top / machine / "home")
        self.folder = shutil.copytree(repository, top / machine / project)
        self.doors = {name: door(self.home, self.folder) for name, door in DOORS.items()}
        self.cli = self.doors["cli"].run
        for scope in ("project", "user"):  # a restore replaces only the scopes that were there
            self.memory.add(f"Opened {project} on the {machine}.", scope=scope, kind="episode")
        store = self.memory.store
        self.own_folders = [store.scope().folder, store.local.folder]

    def __repr__(self):
        return f"{self.project} on the {self.machine}"

    @property
    def memory(self):
        return self.doors["python"].memory

    def memories(self):
        return [note for note in self.memory.notes() if note.page.startswith("topics/")]

    def note(self, sentence):
        """The current memory that says it, or else one that has ended."""
        notes = [*self.memories(), *self.memory.notes(history=True)]
        return next(note for note in notes if note.text == str(sentence))

    def agent(self):
        return Agent(self.home, self.folder)

    def session(self, *prompts, reply="Understood."):
        """A whole session, with the background work that follows. Returns the hooks' replies."""
        agent = self.agent()
        heard = [agent.start()]
        for prompt in prompts:
            heard += [agent.prompt(prompt), agent.stop(reply)]
        run_due(self.home)
        return heard

    def failures(self):
        return health.failures(self.home)

    def page(self, sentence):
        note = self.note(sentence)
        return self.memory.store.scope(note.scope).path(note.page)

    def edit_by_hand(self, sentence, change):
        """Put `change(line)` in the place of its line."""
        line = rf"(?m)^- {re.escape(str(sentence))}(?!.*(replaced_by|expired)).*\n"
        page = self.page(sentence)
        text = re.sub(line, lambda found: change(found[0]), page.read_bytes().decode())
        page.write_bytes(text.encode())

    def own_files(self):
        """The content of all that belongs to this project alone, but for its history."""
        return _contents(path for folder in self.own_folders for path in folder.rglob("*"))

    def live_files(self):
        """Its own files, the user's pages, and its index."""
        store = self.memory.store
        index = self.home.index_file(store.project.id)
        shared = [*store.scope("user").folder.rglob("*"), *index.parent.glob(f"{index.name}*")]
        return self.own_files() | _contents(shared)


def _contents(paths):
    live = (path for path in paths if ".git" not in path.parts and path.is_file())
    return {path: path.read_bytes().decode(errors="replace") for path in live}

"""Three machines edit and sync in a seeded random order, some syncs being cut short."""

import os
import random
from contextlib import suppress

import pytest

from memhooks.base import files, git
from memhooks.base.model import Note
from memhooks.resume import cards
from memhooks.store.forgetting import forget
from memhooks.sync import remote
from memhooks.sync.purge import purge
from tests.sync.machines import Machine

TOPICS = ("deploys", "Deploys", "database", "café")
STEPS = 60
SEEDS = int(os.environ.get("SYNC_SEEDS", "3"))


class PowerCut(BaseException):
    pass


class Run:
    """Every text is written once, so it must survive unless somebody who saw it ended it."""

    def __init__(self, seed, monkeypatch):
        self.random, self.monkeypatch = random.Random(seed), monkeypatch
        self.ids = {}  # text -> the ids that it has had
        self.overwritten, self.forgotten_ids, self.forgotten, self.tasks = (
            set(),
            set(),
            set(),
            set(),
        )

    def new_text(self, id=None):
        text = f"Statement number {len(self.ids):04} of this run"
        self.ids[text] = {id}
        return text

    def some_note(self, machine):
        notes = machine.store.index().select("page LIKE 'topics/%'")
        return self.random.choice(sorted(notes, key=lambda note: note.text)) if notes else None

    def add(self, machine, note):
        scope, topic = self.random.choice(["project"] * 3 + ["user"]), self.random.choice(TOPICS)
        added = machine.add(self.new_text(), topic=topic, scope=scope)
        self.ids[added.text] = {added.id}

    def type_by_hand(self, machine, note):
        with open(machine.store.scope(note.scope).path(note.page), "a") as page:
            page.write(f"* {self.new_text()}\n")

    def edit(self, machine, note):
        self.overwritten.add(note.text)
        machine.store.update(note, text=self.new_text(note.id))

    def promote(self, machine, note):
        machine.store.update(note, tier=self.random.choice(["core", "archival"]))

    def supersede(self, machine, note):
        if not note.replaced_by:
            machine.store.supersede(note, Note(self.new_text(), note.topic, scope=note.scope))

    def move(self, machine, note):
        machine.store.update_many([(note, None)])
        note.page, note.topic = "", self.random.choice(TOPICS)
        machine.store.add(note)

    def forget(self, machine, note):
        done = forget(machine.store, note.id)
        self.forgotten_ids.add(note.id)
        self.forgotten.add(note.text)
        if self.random.random() < 0.3:
            purge(machine.store, done)

    def work(self, machine, note):
        with cards.editing(machine.store, "main") as card:
            card.bring_to_front(cards.Entry(task := f"Task {len(self.tasks)}", at="2027-01-01"))
        self.tasks.add(task)

    def sync(self, machine, note):
        machine.sync()

    def cut_sync(self, machine, note):
        left = self.random.randrange(60)

        def counted(function):
            def call(*arguments, **options):
                nonlocal left
                result = function(*arguments, **options)
                if (left := left - 1) < 0:
                    raise PowerCut
                return result

            return call

        with self.monkeypatch.context() as patch, suppress(PowerCut):
            patch.setattr(git, "run", counted(git.run))
            patch.setattr(files, "write_atomically", counted(files.write_atomically))
            remote.sync(machine.store)

    def step(self, machine):
        weights = {self.add: 3, self.edit: 5, self.sync: 5, self.cut_sync: 2, self.move: 2}
        rare = (self.type_by_hand, self.promote, self.supersede, self.forget, self.work)
        weights |= dict.fromkeys(rare, 1)
        (action,) = self.random.choices(list(weights), list(weights.values()))
        note = self.some_note(machine)
        (action if note else self.add)(machine, note)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_three_machines_converge_and_lose_nothing(seed, tmp_path, hub, monkeypatch):
    run, machines = Run(seed, monkeypatch), [Machine(tmp_path / name) for name in "abc"]
    monkeypatch.setattr("os.urandom", random.Random(seed).randbytes)  # for ids
    run.add(machines[0], None)
    for machine in machines:
        machine.sync(hub)
    for _ in range(STEPS):
        run.step(run.random.choice(machines))
    for machine in machines * 2:
        machine.sync()

    assert machines[0].pages() == machines[1].pages() == machines[2].pages()
    notes = machines[0].store.index().notes()
    texts, ids = {note.text for note in notes}, [note.id for note in notes]
    owed = {text for text in run.ids if not run.ids[text] & run.forgotten_ids}
    assert owed - run.overwritten - run.forgotten - texts == set()
    assert texts & run.forgotten == set()
    assert set(ids) & run.forgotten_ids == set()
    assert len(ids) == len(set(ids))
    assert {entry.task for entry in cards.read_card(machines[0].store).entries} == run.tasks
    assert not any("<<<<<<<" in text for tree in machines[0].pages() for text in tree.values())
    assert not any(done.sent or done.received for m in machines for done in m.sync())

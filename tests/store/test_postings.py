import sqlite3
import time
from contextlib import closing

from memhooks.base.model import Note
from memhooks.recall.remind import recall
from memhooks.recall.search import search
from memhooks.store.forgetting import forget
from tests.support import files_holding


def test_a_forgotten_note_leaves_no_term_behind(store, home):
    store.add(Note("Keep this."))
    note = store.add(Note("The quokka lives in zanzibar/quokka.py."))
    assert search(store, "quokka")
    forget(store, note.id)
    assert files_holding(home.path, "uokka") == files_holding(home.path, "anzibar") == []


def test_after_edits_the_counts_are_those_of_a_rebuild(store):
    notes = store.add_new(Note(f"Worker {n} drains queue {n % 3}.") for n in range(9))
    store.index().query("SELECT 1")
    store.update(notes[0], text="Nothing drains.")
    store.expire(notes[1])
    forget(store, notes[2].id)
    counts, found = store.index().query("SELECT * FROM counts"), search(store, "drains queue")
    store.index().delete()
    assert store.index().query("SELECT * FROM counts") == counts
    assert {note.id for note in search(store, "drains queue")} == {note.id for note in found}


def test_damage_deep_in_the_file_is_repaired_unseen(store):
    store.add_new(Note(f"Worker {n} drains the queue.") for n in range(50))
    index = store.index()
    ((page,),) = index.query("SELECT rootpage FROM sqlite_master WHERE name = 'counts'")
    ((size,),) = index.query("PRAGMA page_size")
    index.close()
    with open(index.path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert search(store, "worker 7")[0].text.startswith("Worker 7 ")


def test_a_hook_recalls_from_a_locked_index(store):
    store.add(Note("Deploys go through staging."))
    with closing(sqlite3.connect(store.index().path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        store.add(Note("Something new."))
        store.deadline = time.monotonic() + 1
        assert recall(store, "deploy to staging")
        assert store.behind
    assert search(store, "something new")

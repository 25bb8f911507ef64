import io
import tarfile
import time

import pytest

from memhooks.api import Memory
from memhooks.base import files
from memhooks.base.config import load_config, save_setting, switch
from memhooks.base.errors import MemhooksError
from memhooks.base.events import Event
from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.entities.inbox import rules_path
from memhooks.learn.pipeline import catch_up
from memhooks.store import team
from memhooks.store.journal import Journal
from memhooks.store.store import Store
from memhooks.sync import remote
from memhooks.sync.backup import backup, restore_archive
from memhooks.sync.history import checkpoint
from memhooks.sync.versions import versions
from tests.support import texts
from tests.transcripts import ClaudeTranscript


def test_a_backup_comes_back_whole_in_a_new_home(store, repo, tmp_path):
    note = store.add(Note("Port is 80"))
    checkpoint(store)
    store.update(note, text="Port is 81")
    store.add(Note("Prefers tabs", scope="user"))
    Store.open(store.home.tenant("ada"), repo).add(Note("Of a tenant"))
    save_setting(store.home, "journal_days", 7)
    rules_path(store).write_text("# Mine\n")
    archive = backup(store.home, tmp_path / "all.tar.gz")
    new = Home.locate(tmp_path / "new")
    assert restore_archive(new, archive) is None
    restored = Store.open(new, repo)
    assert texts(restored) == ["Port is 81", "Prefers tabs"]
    assert len(versions(restored, note.id)) == 2
    assert texts(Store.open(new.tenant("ada"), repo)) == ["Of a tenant"]
    assert load_config(new).journal_days == 7
    assert rules_path(restored).read_text() == "# Mine\n"
    assert archive.stat().st_mode & 0o077 == 0


def test_restoring_over_memory_can_be_undone(store):
    store.add(Note("Before"))
    archive = backup(store.home)
    store.add(Note("After"))
    replaced = restore_archive(store.home, archive)
    assert texts(store) == ["Before"]
    restore_archive(store.home, replaced)
    assert texts(store) == ["Before", "After"]


def test_restoring_grants_nothing_that_was_withdrawn(laptop):
    laptop.add("Of the team", scope="team")
    archive = backup(laptop.home)
    remote.stop(laptop.store)
    team.revoke(laptop.store.scope("team"))
    restore_archive(laptop.home, archive)
    assert (remote.enrolments(laptop.home), laptop.texts()) == ({}, [])


@pytest.mark.parametrize("kept", [0, 100, -4])
def test_a_cut_off_archive_changes_nothing(store, kept):
    store.add(Note("Before"))
    archive = backup(store.home)
    archive.write_bytes(archive.read_bytes()[:kept])
    store.add(Note("After"))
    with pytest.raises(MemhooksError, match="damaged"):
        restore_archive(store.home, archive)
    assert texts(store) == ["Before", "After"]


@pytest.mark.parametrize("name", ["README.md", "memory/../../outside.md"])
def test_another_archive_is_refused(home, tmp_path, name):
    with tarfile.open(tmp_path / "other.tar.gz", "w:gz") as tar:
        tar.addfile(tarfile.TarInfo(name), io.BytesIO())
    with pytest.raises(MemhooksError, match="not a memhooks backup"):
        restore_archive(home, tmp_path / "other.tar.gz")


def test_a_backup_overwrites_no_other_file(store, repo):
    with pytest.raises(MemhooksError, match="not an archive"):
        backup(store.home, repo / "app.py")


def test_restoring_loosens_no_privacy_setting(store):
    for name, value in {"auto_sync": True, "llm_url": "http://a.test", "idle_minutes": 5}.items():
        save_setting(store.home, name, value)
    archive = backup(store.home)
    switch(store.home, on=False, project=(store.project.id, store.project.root))
    later = {"auto_sync": False, "llm_url": "", "journal_days": 2, "off": True}
    for name, value in (later | {"idle_minutes": 9}).items():
        save_setting(store.home, name, value)
    restore_archive(store.home, archive)
    assert {name: getattr(store.config, name) for name in later} == later
    assert store.project.id in store.config.off_projects
    assert store.config.idle_minutes == 5


def test_a_backup_has_the_conversations(store, tmp_path):
    store.add(Note("One"))
    files.write_atomically(store.local.folder / "conversations" / "a.txt", "Said")
    restore_archive(new := Home.locate(tmp_path / "new"), backup(store.home))
    assert (new.journal / store.project.id / "conversations" / "a.txt").read_text() == "Said"


@pytest.mark.parametrize("hooked", [False, True])
@pytest.mark.parametrize("begun", [False, True])
def test_an_import_learns_again_what_a_restore_took(store, repo, tmp_path, hooked, begun):
    past = ClaudeTranscript(tmp_path / "s.jsonl", repo, at=time.time() - 600)

    def say(prompt):
        past.turn(prompt)
        if hooked:
            for kind, text, back in (("prompt", prompt, 1), ("stop", "Done.", 0)):
                Journal(store, past.session).append(
                    Event(kind, session=past.session, text=text, at=past.at - back)
                )
            catch_up(store)
        else:
            Memory().import_from(past.path)
        past.at += 60

    def rules():
        return sorted(note.text for note in Memory().notes(kind="preference"))

    store.add(Note("Port is 80"))
    if begun:
        say("From now on, never use lodash here.")
    archive, before = backup(store.home), rules()
    say("From now on, always write tests first.")
    after = rules()
    restore_archive(store.home, archive)
    catch_up(store)
    assert rules() == before != after
    Memory().import_from(past.path)
    assert rules() == after

import os
import tarfile

import pytest

from memhooks.base import files
from memhooks.base.model import Note
from memhooks.store.forgetting import forget
from memhooks.store.index import page_stamps
from memhooks.sync import history
from memhooks.sync.backup import backup, restore_archive
from memhooks.sync.versions import versions
from tests.support import texts


def move_to_vault(store, name, vault):
    path = store.scope().path(name)
    path.rename(vault)
    path.symlink_to(vault)
    return vault


@pytest.mark.parametrize("name", ["topics", "topics/general.md"])
def test_linked_pages_are_searched_synced_and_forgotten(laptop, desktop, settle, tmp_path, name):
    old = laptop.add("Staging is rebuilt nightly")
    settle()
    vault = move_to_vault(laptop.store, name, tmp_path / "vault")
    desktop.add("Port is 80")
    settle()
    assert laptop.texts() == desktop.texts() == ["Port is 80", old.text]
    forget(laptop.store, old.id)
    page = vault / "general.md" if vault.is_dir() else vault
    assert laptop.path(name).is_symlink()
    assert "Port is 80" in page.read_text() and old.text not in page.read_text()


def test_a_vault_that_is_away_deletes_nothing_and_catches_up(laptop, desktop, settle, tmp_path):
    laptop.add("One")
    settle()
    vault = move_to_vault(laptop.store, "topics", tmp_path / "vault")
    laptop.add("Two")
    vault.rename(tmp_path / "away")
    desktop.add("Three")
    desktop.add("Four", topic="other")
    for machine in (desktop, laptop, desktop):
        machine.sync()
    assert desktop.texts() == ["Four", "One", "Three"]
    (tmp_path / "away").rename(vault)
    settle()
    assert desktop.texts() == ["Four", "One", "Three", "Two"]


def test_a_watched_index_follows_links_as_they_come_and_go(store, tmp_path, monkeypatch):
    monkeypatch.setattr(page_stamps, "WORTH_WATCHING", 0)
    store.add(Note("One"))
    vault = tmp_path / "vault"
    vault.mkdir()
    assert texts(store) == ["One"]
    store.scope().path("vault").symlink_to(vault)
    assert texts(store) == ["One"]
    (vault / "page.md").write_text("- Two\n")
    assert texts(store) == ["One", "Two"]
    store.scope().path("vault").unlink()
    assert texts(store) == ["One"]


def test_links_that_loop_or_lead_upward_add_nothing(store):
    note = store.add(Note("One"))
    store.add(Note("Of the user", scope="user"))
    for number, target in enumerate([".", "..", "../..", "../../..", "/", "link5"]):
        store.scope().path(f"topics/link{number}").symlink_to(target)
    store.scope().path("alias").symlink_to("topics")
    assert texts(store) == ["One", "Of the user"]
    assert [version.page for version in versions(store, note.id)] == ["topics/general.md"]
    assert backup(store.home).exists()


def test_a_backup_has_a_vaults_pages_and_restores_into_it(store, tmp_path):
    store.add(Note("Before"))
    vault = move_to_vault(store, "topics", tmp_path / "vault")
    (vault / "film.mp4").write_bytes(b"\0")
    archive = backup(store.home)
    with tarfile.open(archive) as tar:
        assert not any("film" in name for name in tar.getnames())
    store.add(Note("After"))
    assert restore_archive(store.home, archive)
    assert texts(store) == ["Before"]
    assert store.scope().path("topics").resolve() == vault
    assert sorted(os.listdir(vault)) == ["film.mp4", "general.md"]


def test_an_unreadable_page_stops_nothing_and_is_no_deletion(laptop, desktop, settle, monkeypatch):
    closed = laptop.add("One", topic="closed")
    settle()
    check_size = files.check_size

    def refuse(path, *arguments):
        if path == laptop.path(closed.page):
            raise PermissionError(13, "Permission denied", str(path))
        check_size(path, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(files, "check_size", refuse)
        other = laptop.add("Two")
        assert history.commit(laptop.store.scope())
        assert [v.change for n in (closed, other) for v in versions(laptop.store, n.id)] == [
            "added",
            "added",
        ]
        desktop.add("Three", topic="closed")
        for machine in (desktop, laptop, desktop):
            machine.sync()
        assert desktop.texts() == ["One", "Three", "Two"]
    settle()
    assert laptop.texts() == ["One", "Three", "Two"]

import json

from memhooks.base.model import Note
from memhooks.store import team
from tests.support import make_repo
from tests.sync.machines import bare_repo, every_object


def test_sync_says_what_it_carries_and_what_it_does_not(cli, store, tmp_path, monkeypatch):
    assert "name a git remote" in cli("sync", ok=False).stderr
    hub = bare_repo(tmp_path / "hub.git")
    store.add(Note("Use pnpm"))
    assert "1 file sent" in cli("sync", "../hub.git").output
    monkeypatch.chdir(make_repo(tmp_path / "payroll"))
    assert "Not synced: payroll" in cli("sync").output
    assert len(json.loads(cli("sync", "--yes", "--json").stdout)) == 3
    cli("sync", "--stop")
    assert [row["scope"][:4] for row in json.loads(cli("sync", "--json").stdout)] == [
        "user",
        "shop",
    ]
    assert "pnpm" in every_object(hub)
    hub.rename(tmp_path / "unplugged")
    assert "cannot sync" in cli("sync", ok=False).stderr


def test_history_and_restore(cli, store):
    note = store.add(Note("Port is 80"))
    (first,) = json.loads(cli("history", note.id, "--json").stdout)
    store.update(note, text="Port is 81")
    assert "+- Port is 81" in cli("history", "general", "--diff").output
    cli("restore", note.id, first["version"])
    assert store.get(note.id).text == "Port is 80"


def test_restoring_a_backup_over_memory_needs_consent(cli, store):
    store.add(Note("Before"))
    archive = cli("backup").output.strip()
    store.add(Note("After"))
    assert "--yes" in cli("restore", archive, ok=False).stderr
    cli("restore", archive, "--yes")
    assert [note.text for note in store.index().notes()] == ["Before"]


def test_trust_shows_what_changed_and_hides_nothing(cli, store):
    scope = store.scope("team")
    store.add(Note("Use pnpm", scope="team"))
    (scope.folder / "topics" / "new.md").write_text("- Pulled\x1b[8m\u202e\n")
    shown = cli("trust", ok=False).stdout
    assert "+- Pulled\\x1b[8m\\u202e" in shown and "pnpm" not in shown
    assert not team.is_trusted(scope)
    cli("trust", "--yes")
    assert team.is_trusted(scope)
    cli("trust", "--revoke")
    assert not team.is_trusted(scope)

import os

import pytest

from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.model import Note, text_hash
from memhooks.store import team
from memhooks.store.forgetting import forget
from memhooks.store.store import Store
from tests.support import commit, files_holding, git, make_repo, texts


@pytest.fixture
def scope(store):
    """With a page that came with the repository."""
    scope = store.scope("team")
    (scope.folder / "topics").mkdir(parents=True)
    (scope.folder / "topics" / "ci.md").write_text("- Use pnpm\n")
    return scope


def approve(scope):
    team.approve(scope, team.content(scope))


def test_pages_do_nothing_until_trusted_and_again_once_changed(store, scope):
    assert (texts(store), team.is_waiting(scope)) == ([], True)
    approve(scope)
    assert (texts(store), team.is_waiting(scope)) == (["Use pnpm"], False)
    page = scope.folder / "topics" / "ci.md"
    before = page.stat()
    page.write_text("- Use yarn\n")
    os.utime(page, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert texts(store) == []
    page.write_text("- Use pnpm\n")
    assert texts(store) == ["Use pnpm"]


def test_a_watched_folder_misses_no_change(scope, monkeypatch):
    monkeypatch.setattr(team, "WORTH_WATCHING", -1)
    page, new = scope.folder / "topics" / "ci.md", scope.folder / "procedures"
    changes = (
        lambda: page.write_text("- Use yarn\n"),
        lambda: (new.mkdir(), team.is_trusted(scope), (new / "x.md").write_text("x")),
        page.unlink,
        lambda: (scope.folder.rename("old"), scope.folder.mkdir()),
        lambda: (scope.folder / "y.md").write_text("y"),
    )
    for change in changes:
        approve(scope)
        assert team.is_trusted(scope) and team.is_trusted(scope)
        change()
        assert not team.is_trusted(scope)


def test_untrusted_tombstones_block_nothing(store, scope):
    (scope.folder / "forgotten.txt").write_text(text_hash("Mine"))
    assert len(store.add_new([Note("Mine")])) == 1


def test_own_writes_keep_a_new_folder_trusted(store):
    note = store.add(Note("A text that is soon forgotten", scope="team"))
    store.add(Note("Use pnpm", "ci", scope="team"))
    forget(store, note.id)
    store.scope("team").delete(note.page)
    assert texts(store) == ["Use pnpm"]
    assert files_holding(store.home.path, "soon forgotten") == []


def test_an_own_write_vouches_for_nothing_else(store, scope):
    store.add(Note("Mine", scope="team"))
    assert texts(store) == []
    approve(scope)
    (scope.folder / "topics" / "pulled.md").write_text("- Unreviewed\n")
    store.add(Note("Mine too", scope="team"))
    assert texts(store) == []


def test_worktrees_share_trust_but_other_projects_and_users_do_not(store, scope, repo, tmp_path):
    approve(scope)
    commit(repo)
    git(repo, "worktree", "add", tmp_path / "side")
    assert texts(Store.open(store.home, tmp_path / "side")) == ["Use pnpm"]
    assert texts(Store.open(Home.locate(tmp_path / "colleague"), repo)) == []
    scope.folder.rename(make_repo(tmp_path / "other") / ".memhooks")
    assert texts(Store.open(store.home, tmp_path / "other")) == []


@pytest.mark.parametrize("link", ["", "topics", "topics/general.md", "FORMAT", "forgotten.txt"])
def test_no_link_is_followed(store, tmp_path, link):
    scope, outside = store.scope("team"), tmp_path / "outside"
    outside.mkdir()
    (outside / "general.md").write_text("- Outside\n")
    path = scope.folder / link
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(outside if link in ("", "topics") else outside / "general.md")
    for action in (lambda: approve(scope), lambda: store.add(Note("Mine", scope="team"))):
        with pytest.raises(MemhooksError, match="symbolic link"):
            action()
    assert texts(store) == []
    assert len(store.add_new([Note("Of the project")])) == 1
    assert {p.name: p.read_text() for p in outside.iterdir()} == {"general.md": "- Outside\n"}


def test_two_branches_that_add_to_one_page_merge(store, repo):
    store.add(Note("First", scope="team"))
    commit(repo)
    git(repo, "branch", "side")
    for branch in ("side", "main"):
        git(repo, "checkout", branch)
        store.add(Note(f"On {branch}", scope="team"))
        commit(repo)
    git(repo, "merge", "side")
    approve(store.scope("team"))
    assert texts(store) == ["First", "On main", "On side"]


def test_the_author_is_the_name_on_commits(store, monkeypatch):
    monkeypatch.delenv("GIT_AUTHOR_NAME", raising=False)
    assert team.author(store.project) == "Tester"

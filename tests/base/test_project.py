import os
import shutil
from pathlib import Path

import pytest

from memhooks.base.model import Note
from memhooks.base.project import find_project
from memhooks.base.remotes import plain_remote
from memhooks.store.store import Store
from tests.support import commit, git, make_repo

REMOTE = "https://example.com/team/shop.git"


@pytest.fixture
def id_of(home):
    return lambda folder: find_project(home, folder).id


def test_worktrees_subfolders_and_symlinks_are_one_project(repo, tmp_path, id_of):
    git(repo, "worktree", "add", "-b", "other", tmp_path / "tree")
    (repo / "deep").mkdir()
    (tmp_path / "link").symlink_to(repo)
    assert len({id_of(f) for f in (tmp_path / "tree", repo, repo / "deep", tmp_path / "link")}) == 1


def test_moving_a_checkout_and_adding_a_remote_change_nothing(repo, tmp_path, id_of):
    before = id_of(repo)
    moved = repo.rename(tmp_path / "renamed")
    assert id_of(moved) == before
    git(moved, "remote", "add", "origin", REMOTE)
    assert id_of(moved) == before
    assert id_of(make_repo(tmp_path / "clone", "git@example.com:team/shop")) == before


def test_the_first_commit_changes_nothing(tmp_path, id_of):
    git(tmp_path, "init", "fresh")
    before = id_of(tmp_path / "fresh")
    commit(tmp_path / "fresh")
    assert id_of(tmp_path / "fresh") == before


@pytest.mark.parametrize("order", [1, -1])
def test_a_local_clone_is_the_same_project(repo, tmp_path, id_of, order):
    git(tmp_path, "clone", repo, "copy")
    assert len({id_of(folder) for folder in (repo, tmp_path / "copy")[::order]}) == 1


def test_lookalikes_are_different_projects(tmp_path, id_of):
    folders = [make_repo(tmp_path / name) for name in ("x/app", "y/app", "a-b", "a/b")]
    folders += [tmp_path / "plain" / "app", tmp_path / "plainer" / "app"]
    assert len({id_of(folder) for folder in folders}) == 6


def test_a_new_repository_at_an_old_path_is_a_new_project(tmp_path, id_of):
    before = id_of(make_repo(tmp_path / "app"))
    shutil.rmtree(tmp_path / "app")
    assert id_of(make_repo(tmp_path / "app")) != before


def test_two_projects_from_one_template_stay_apart(tmp_path, id_of):
    first = make_repo(tmp_path / "first", REMOTE)
    id_of(first)
    git(first, "remote", "set-url", "origin", "https://example.com/me/first")
    assert id_of(first) != id_of(make_repo(tmp_path / "second", REMOTE))


def test_a_submodule_is_its_own_project(repo, tmp_path, id_of):
    library = make_repo(tmp_path / "library")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    assert id_of(repo / "lib") == id_of(library) != id_of(repo)


def test_an_explicit_id_wins(repo, id_of):
    id_of(repo)
    git(repo, "config", "memhooks.project", "../shared one")
    assert id_of(repo) == "shared-one"


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Team/shop.git",
        "ssh://git@example.com:2222/team/shop",
        "https://me:secret@example.com/team/shop.git/",
        "example.com:/team/shop",
    ],
)
def test_spellings_of_a_remote(url, tmp_path):
    assert plain_remote(url, tmp_path) == "example.com/team/shop"


def test_branch_and_commit_are_read_from_loose_packed_and_detached_heads(home, repo):
    project, head = find_project(home, repo), git(repo, "rev-parse", "HEAD")
    git(repo, "switch", "-c", "fix/it")
    assert (project.branch(), project.commit()) == ("fix/it", head)
    git(repo, "pack-refs", "--all")
    assert project.commit() == head
    git(repo, "switch", "--detach")
    assert (project.branch(), project.commit()) == ("", head)


def test_a_remote_added_later_changes_nothing_even_if_the_register_is_lost(store, repo):
    store.add(Note("Kept"))
    git(repo, "remote", "add", "origin", "git@example.com:team/shop.git")
    (store.home.path / "checkouts.json").write_text("{")
    assert find_project(store.home, repo).id == store.project.id


def test_checkouts_unpacked_with_one_date_are_not_taken_for_each_other(home, tmp_path):
    ids = set()
    for name in ("first", "second"):
        folder = make_repo(tmp_path / name, f"git@example.com:team/{name}.git")
        os.utime(folder / ".git/description", (1_700_000_000, 1_700_000_000))
        ids.add(find_project(home, folder).id)
        shutil.rmtree(folder)
    assert len(ids) == 2


def test_git_init_keeps_the_folders_memory_and_a_move_takes_it_along(home, id_of, tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    store = Store.open(home, folder)
    store.add(Note("Said before there was a repository"))
    git(folder, "init")
    git(folder, "remote", "add", "origin", REMOTE)
    assert id_of(folder) == store.project.id
    folder.rename(tmp_path / "named")
    folder.mkdir()
    assert id_of(folder) != id_of(tmp_path / "named") == store.project.id


def test_a_clone_takes_nothing_from_the_folder_that_was_there(home, id_of, repo, tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    store = Store.open(home, folder)
    store.add(Note("About something else"))
    git(tmp_path, "clone", repo, folder)
    assert id_of(folder) != store.project.id


def point(folder, name, remote="origin"):
    git(folder, "config", f"remote.{remote}.url", f"git@example.com:{name}.git")


@pytest.fixture(params=["clone", "copy"])
def pair(request, tmp_path, id_of):
    """Two checkouts of one remote, both opened."""
    first = make_repo(tmp_path / "first", REMOTE)
    id_of(first)
    if request.param == "clone":
        second = make_repo(tmp_path / "second", REMOTE)
    else:
        second = shutil.copytree(first, tmp_path / "second")
    assert id_of(first) == id_of(second)
    return first, second


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("names", [("me/blog", "me/game"), ("one/shop", "two/shop")])
@pytest.mark.parametrize("keeps_upstream", [False, True])
def test_two_from_one_starter_part_at_their_own_remotes(pair, id_of, order, names, keeps_upstream):
    before = id_of(pair[0])
    for folder, name in zip(pair[::order], names, strict=True):
        point(folder, name)
        if keeps_upstream:
            point(folder, "team/shop", "upstream")
        id_of(folder)
    assert before == id_of(pair[0]) != id_of(pair[1])


def test_a_copy_with_its_own_remote_leaves_the_original(pair, id_of):
    point(pair[1], "me/game")
    assert id_of(pair[1]) != id_of(pair[0])


@pytest.mark.parametrize("order", [1, -1])
def test_a_renamed_repository_keeps_its_memory_in_both_checkouts(pair, id_of, order):
    before = id_of(pair[0])
    for folder in pair[::order]:
        point(folder, "team/store")
        id_of(folder)
    assert [id_of(folder) for folder in pair] == [before, before]


def test_a_fork_and_another_host_keep_the_memory(pair, id_of):
    git(pair[1], "remote", "set-url", "origin", "https://forge.example/team/shop")
    assert id_of(pair[1]) == id_of(pair[0])
    point(pair[1], "me/my-shop")
    point(pair[1], "team/shop", "upstream")
    assert id_of(pair[1]) == id_of(pair[0])


@pytest.mark.parametrize("enrolled", [0, 1])
def test_nothing_is_synced_to_the_other_ones_remote(pair, tmp_path, cli, monkeypatch, enrolled):
    git(tmp_path, "init", "--bare", "memory.git")
    monkeypatch.chdir(pair[enrolled])
    cli("sync", tmp_path / "memory.git")
    point(pair[0], "me/blog")
    point(pair[1], "me/game")
    monkeypatch.chdir(pair[1 - enrolled])
    cli("remember", "Only for this one")
    cli("sync", ok=not enrolled)
    assert "Only for this one" not in git(tmp_path / "memory.git", "log", "--all", "-p")


def test_folders_below_a_dotfiles_repository_are_their_own_projects(id_of):
    git(user_home := Path.home(), "init")
    assert len({id_of(user_home / name) for name in ("", "taxes", "novel")}) == 3
    assert id_of(user_home / ".config/nvim") == id_of(user_home)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("git@work:team/shop.git", REMOTE),
        ("git@ssh.dev.azure.com:v3/org/web/shop", "https://org@dev.azure.com/org/web/_git/shop"),
        ("https://org.visualstudio.com/web/_git/shop", "git@ssh.dev.azure.com:v3/org/web/shop"),
    ],
)
def test_a_repositorys_other_address_is_the_same_project(tmp_path, id_of, one, other):
    (Path.home() / ".ssh").mkdir()
    (Path.home() / ".ssh/config").write_text("Host home work\n  HostName example.com\n")
    assert id_of(make_repo(tmp_path / "a", one)) == id_of(make_repo(tmp_path / "b", other))


def test_a_jujutsu_workspace_is_its_repositorys_project(repo, tmp_path, id_of):
    (repo / ".jj/repo").mkdir(parents=True)
    (tmp_path / "second/.jj").mkdir(parents=True)
    (tmp_path / "second/.jj/repo").write_text("../../shop/.jj/repo")
    assert id_of(tmp_path / "second/src") == id_of(repo)


def test_doctor_gives_the_way_back_after_a_new_git_init(tmp_path, cli, id_of, monkeypatch):
    monkeypatch.chdir(folder := make_repo(tmp_path / "other-name", REMOTE))
    cli("remember", "Kept")
    before = id_of(folder)
    shutil.rmtree(folder / ".git")
    git(folder, "init")
    cli("remember", "Said since")
    assert f"git config memhooks.project {before}" in cli("doctor", ok=False).output

import shutil

import pytest

from memhooks.base.config import save_setting
from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note
from memhooks.procedures import book
from memhooks.procedures.model import stated
from memhooks.resume import cards
from memhooks.resume.recording import record_account
from memhooks.store.forgetting import forget, forget_text
from memhooks.store.notices import take_notices
from memhooks.store.proposals import pending
from memhooks.store.proposals import settle as settle_proposal
from memhooks.store.store import Store
from memhooks.sync import conflict_proposals, history, remote
from memhooks.sync.purge import purge
from memhooks.sync.transport import Branch
from tests.support import files_holding, git
from tests.sync.machines import ORIGIN, Machine, all_history, bare_repo, every_object

PRIVATE = "The staging door code is mauve heron"


def test_memories_and_cards_arrive_but_journals_do_not(laptop, desktop, hub, settle):
    laptop.add("Use pnpm")
    laptop.add("Prefers tabs", scope="user")
    cards.correct(laptop.store, task="Move to Postgres")
    laptop.store.local.folder.mkdir(parents=True)
    (laptop.store.local.path("notices.txt")).write_text("only here")
    settle()
    assert desktop.texts() == ["Prefers tabs", "Use pnpm"]
    assert cards.read_card(desktop.store).entries[0].task == "Move to Postgres"
    assert "only here" not in every_object(hub)


def test_a_project_goes_only_to_the_remote_named_for_it(laptop, hub, tmp_path):
    work = laptop.open("payroll", "git@corp.example:hr/payroll.git")
    work.add(Note("Salaries run on Fridays"))
    laptop.add("Use pnpm")
    laptop.add("Prefers tabs", scope="user")
    save_setting(laptop.home, "auto_sync", True)
    remote.sync(work)
    remote.auto_sync(work)
    office = bare_repo(tmp_path / "office.git")
    remote.sync(work, str(office), with_user=False)
    laptop.sync()
    for text, where in {"Salaries": office, "pnpm": hub, "tabs": hub}.items():
        assert [place for place in (hub, office) if text in every_object(place)] == [where]


def test_a_checkout_that_got_its_remote_later_is_the_same_project(tmp_path, desktop, hub):
    first = Machine(tmp_path / "first", origin=None)
    first.add("From before the remote")
    first.sync(hub)
    git(first.store.project.root, "remote", "add", "origin", ORIGIN)
    first.store = Store.open(first.home, first.store.project.root)
    assert first.store.project.id != desktop.store.project.id
    first.sync()
    desktop.sync()
    assert desktop.texts() == ["From before the remote"]


@pytest.mark.parametrize("how", ["clone", "copy"])
def test_a_repository_with_no_remote_is_known_by_its_first_commit(tmp_path, hub, how):
    one, two = (Machine(tmp_path / name, origin=None) for name in ("one", "two"))
    root, there = one.store.project.root, tmp_path / "elsewhere" / "shop"
    git(root, "clone", root, there) if how == "clone" else shutil.copytree(root, there)
    two.store = Store.open(two.home, there)
    one.add("Use pnpm")
    one.sync(hub)
    two.sync(hub)
    assert two.texts() == ["Use pnpm"]


def test_unrelated_projects_with_no_remote_meet_only_under_a_given_name(tmp_path, hub):
    one, two = (Machine(tmp_path / name, origin=None) for name in ("one", "two"))
    git(two.store.project.root, "commit", "--amend", "-m", "Another start")
    one.add("Use pnpm")
    one.sync(hub, name="My shop")
    two.sync(hub)
    assert two.texts() == []
    two.sync(name="my shop")
    assert two.texts() == ["Use pnpm"]


@pytest.mark.parametrize("scope", ["project", "user"])
def test_a_true_conflict_waits_in_review(laptop, desktop, settle, scope):
    note = laptop.add("Port is 80", scope=scope)
    settle()
    laptop.store.update(note, text="Port is 81")
    desktop.store.update(note, text="Port is 82")
    for machine in (laptop, desktop, laptop):
        machine.sync()
    assert laptop.texts() == ["Port is 81", "Port is 82"]
    assert len(pending(laptop.store)) == (scope == "project")
    (proposal,) = pending(desktop.store)
    conflict_proposals.accept(desktop.store, proposal, "Port is 83")
    settle_proposal(desktop.store, proposal)
    desktop.sync()
    settle()
    assert [n.text for n in laptop.store.index().notes() if n.holds()] == ["Port is 83"]
    assert pending(laptop.store) == []


def test_two_corrections_of_a_card_wait_in_review(laptop, desktop, settle):
    cards.correct(laptop.store, task="Ship")
    settle()
    cards.correct(laptop.store, remaining=["Tag it"])
    cards.correct(desktop.store, remaining=["Test it"])
    settle()
    (proposal,) = pending(laptop.store)
    conflict_proposals.accept(laptop.store, proposal, proposal.text)
    settle()
    assert [entry.remaining for entry in cards.read_card(desktop.store).entries] == [["Test it"]]


def test_versions_of_a_procedure_made_apart_both_count(laptop, desktop, settle):
    book.save(laptop.store, "release", ["git push"], ["Tag it"])
    settle()
    book.save(laptop.store, "release", preconditions=stated(after=["pytest"], clean=True))
    book.save(desktop.store, "release", preconditions=stated(branch=["main"], clean=True))
    settle()
    (procedure,) = book.load(desktop.store)
    assert {rule.kind for rule in procedure.current.preconditions} == {"after", "branch", "clean"}
    assert [version.steps for version in procedure.versions] == [("Tag it",)] * 3


@pytest.mark.parametrize("swapped", [False, True])
def test_a_rewording_outlives_a_replacement_made_apart(laptop, desktop, settle, swapped):
    note = laptop.add("Port is 80")
    settle()
    one, other = (desktop, laptop) if swapped else (laptop, desktop)
    one.store.update(note, text="Port is 81")
    other.store.supersede(note, Note("Port is 82"))
    settle()
    current = [note.text for note in laptop.store.index().notes() if note.holds()]
    assert sorted(current) == ["Port is 81", "Port is 82"]
    (proposal,) = pending(laptop.store)
    assert (proposal.text, "Port is 82" in proposal.reason) == ("Port is 81", True)


def test_two_replacements_of_one_memory_are_a_conflict(laptop, desktop, settle):
    note = laptop.add("Port is 80")
    settle()
    laptop.store.supersede(note, Note("Port is 81"))
    desktop.store.supersede(note, Note("Port is 82"))
    settle()
    (proposal,) = pending(laptop.store)
    assert proposal.text == "Port is 82"
    assert "Port is 81" in proposal.reason


@pytest.mark.parametrize("scope", ["project", "user"])
def test_forgetting_reaches_edits_twins_and_quotes(laptop, desktop, settle, scope):
    note = laptop.add(PRIVATE, scope=scope)
    settle()
    desktop.store.update(note, tier="core")
    desktop.add(PRIVATE, topic="doors", scope=scope)
    desktop.add(f"Was told: {PRIVATE}.", page="sessions/monday.md")
    cards.correct(desktop.store, task="Doors", done=[f"Noted {PRIVATE.lower()}"])
    desktop.sync()
    forget(laptop.store, note.id)
    settle()
    assert desktop.texts() == ["Was told: [forgotten]."]
    assert files_holding(desktop.home.path, "mauve heron") == []
    assert files_holding(laptop.home.path, "mauve heron") == []


def test_a_erase_in_holds_though_the_memory_was_never_synced(laptop, desktop, settle):
    record_account(laptop.store, "Doors", [f"Noted that {PRIVATE} today"], [])
    settle()
    forget(laptop.store, laptop.add(PRIVATE).id)
    record_account(desktop.store, "", [], ["Paint them"])
    settle()
    (entry,) = cards.read_card(laptop.store).entries
    assert (entry.done, entry.remaining) == (["Noted that [forgotten] today"], ["Paint them"])


def test_what_is_remembered_again_travels(laptop, desktop, settle):
    note = laptop.add(PRIVATE)
    settle()
    forget(laptop.store, note.id)
    again = laptop.add(PRIVATE)
    settle()
    assert [note.id for note in desktop.store.index().notes()] == [again.id]


def test_a_sync_does_not_undo_a_purge(laptop, desktop, hub, settle):
    note, other = laptop.add(PRIVATE), laptop.add("Port is 80")
    settle()
    desktop.store.update(other, text="Port is 81")
    desktop.sync()
    assert str(hub) in purge(laptop.store, forget(laptop.store, note.id)).message
    settle()
    assert "mauve" not in all_history(laptop.home)
    assert laptop.texts() == ["Port is 81"]


def test_neither_a_forgotten_text_nor_a_typed_secret_is_sent(laptop, hub):
    note = laptop.add(PRIVATE)
    history.commit_all(laptop.store)
    forget(laptop.store, note.id)
    token = "ghp_" + "a1B2" * 9
    laptop.path("topics/ci.md").write_text(f"- CI uses {token}\n")
    laptop.sync()
    assert not any(done.sent for done in laptop.sync())
    assert "CI uses" in (sent := every_object(hub))
    assert token not in sent and "mauve" not in sent
    assert token in laptop.path("topics/ci.md").read_text()


@pytest.mark.parametrize("loss", ["rewound", "emptied"])
def test_a_remote_that_lost_commits_deletes_nothing(laptop, hub, loss):
    for text in ("First", "Second"):
        laptop.add(text)
        laptop.sync()
    branch = git(hub, "for-each-ref", "--format=%(refname)")
    git(hub, "update-ref", *((branch, f"{branch}~") if loss == "rewound" else ("-d", branch)))
    laptop.sync()
    assert laptop.texts() == ["First", "Second"]
    assert "Second" in git(hub, "show", f"{branch}:topics/general.md")


def test_a_lost_race_and_a_write_during_the_sync_lose_nothing(laptop, desktop, monkeypatch):
    laptop.add("Mine")
    push = Branch.push

    def overtaken(branch, tree):
        monkeypatch.setattr(Branch, "push", push)
        desktop.add("Theirs")
        desktop.sync()
        laptop.add("Meanwhile")
        push(branch, tree)

    monkeypatch.setattr(Branch, "push", overtaken)
    laptop.sync()
    desktop.sync()
    assert desktop.texts() == ["Meanwhile", "Mine", "Theirs"]


def test_a_mistyped_remote_is_not_kept(laptop, hub):
    with pytest.raises(MemhooksError, match="cannot sync with"):
        laptop.sync(f"{hub}x")
    assert [e.url for e in remote.enrolments(laptop.home).values()] == [str(hub)]


def test_a_newer_format_is_refused(laptop, hub, tmp_path):
    laptop.add("Use pnpm", scope="user")
    laptop.sync()
    git(tmp_path, "clone", "-b", "memhooks/user", hub, "clone")
    (tmp_path / "clone" / "FORMAT").write_text("99\n")
    git(tmp_path / "clone", "commit", "-am", "Upgrade")
    git(tmp_path / "clone", "push")
    assert "upgrade memhooks" in remote.sync(laptop.store)[0].error


def test_only_plain_pages_are_taken_from_a_remote(laptop, hub, tmp_path):
    laptop.add("Use pnpm", scope="user")
    laptop.sync()
    git(tmp_path, "clone", "-b", "memhooks/user", hub, "clone")
    (tmp_path / "clone" / "link.md").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "clone" / ".hidden.md").write_text("- hidden\n")
    (tmp_path / "clone" / "web edit.md").write_text("- Edited on the web\n")
    git(tmp_path / "clone", "add", "-A")
    git(tmp_path / "clone", "commit", "-m", "Add")
    git(tmp_path / "clone", "push")
    laptop.sync()
    names = {path.name for path in laptop.store.scope("user").folder.iterdir()}
    assert names == {".git", "FORMAT", "topics", "web edit.md"}


def test_automatic_sync_is_opt_in_and_quiet_until_failure_persists(laptop, hub):
    laptop.add("Use pnpm")
    remote.auto_sync(laptop.store)
    assert "pnpm" not in every_object(hub)
    save_setting(laptop.home, "auto_sync", True)
    remote.auto_sync(laptop.store)
    assert "pnpm" in every_object(hub)
    shutil.rmtree(hub)
    notices = []
    for _ in range(remote.FAILURES_BEFORE_NOTICE + 1):
        remote.auto_sync(laptop.store)
        notices.append("keeps failing" in take_notices(laptop.store))
    assert notices == [False, False, False, False, True, False]
    assert laptop.texts() == ["Use pnpm"]


def test_nothing_may_prompt_without_a_terminal(laptop, tmp_path, monkeypatch):
    ssh, seen = tmp_path / "ssh", tmp_path / "seen"
    ssh.write_text(f'#!/bin/sh\necho "$GIT_TERMINAL_PROMPT $SSH_ASKPASS" > {seen}\nexit 255\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    monkeypatch.setenv("SSH_ASKPASS", "a-dialog")
    with pytest.raises(MemhooksError, match="cannot sync"):
        laptop.sync("git@example.com:me/memory.git")
    assert seen.read_text() == "0 false\n"


def test_the_users_git_settings_change_nothing_but_how_the_remote_is_reached(
    laptop, desktop, hub, tmp_path, monkeypatch
):
    hooks = tmp_path / "template" / "hooks"
    hooks.mkdir(parents=True)
    for name in ("pre-commit", "pre-push", "reference-transaction", "post-index-change"):
        (hooks / name).write_text("#!/bin/sh\nexit 1\n")
        (hooks / name).chmod(0o755)
    git(hub, "config", "core.hooksPath", "hooks")
    (tmp_path / "ignore").write_text("*\n")
    (tmp_path / "attributes").write_text("* text eol=crlf -diff\n")
    (tmp_path / "home" / ".gitconfig").write_text(f"""
        [core]
        hooksPath = {hooks}
        autocrlf = true
        excludesFile = {tmp_path / "ignore"}
        attributesFile = {tmp_path / "attributes"}
        [init]
        templateDir = {hooks.parent}
        defaultBranch = trunk
        [user]
        useConfigOnly = true
        [commit]
        gpgSign = true
        [push]
        gpgSign = true
        [safe]
        bareRepository = explicit
        [url "{hub}"]
        insteadOf = mine:memory
    """)
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Private Person")
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    laptop.add("Use pnpm")
    laptop.path('topics/a "b" ü.md').write_bytes(b"- one\r\n- caf\xe9\n")
    laptop.sync("mine:memory")
    desktop.sync()
    assert desktop.path('topics/a "b" ü.md').read_bytes() == b"- one\r\n- caf\xe9\n"
    assert "Private Person" not in every_object(hub) + all_history(laptop.home)


def test_a_copied_bullet_outlives_its_original_being_forgotten_elsewhere(laptop, desktop, settle):
    note = laptop.add("Deploy to staging first")
    settle()
    text = desktop.path(note.page).read_text()
    desktop.path(note.page).write_text(text + text.splitlines()[-1].replace("staging", "Oslo"))
    forget(laptop.store, note.id)
    settle()
    assert laptop.texts() == ["Deploy to Oslo first"]


def test_a_text_forgotten_on_one_machine_leaves_the_index_of_the_other(laptop, desktop, settle):
    laptop.add("The door code is quokka-7781", scope="user")
    settle()
    assert desktop.texts()
    forget_text(laptop.store, "quokka-7781")
    settle()
    assert not files_holding(desktop.home.path / "cache", "quokka-7781")

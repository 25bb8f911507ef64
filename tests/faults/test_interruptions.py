"""Work that is cut short, a disk that is full, and a clock that goes back."""

import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from memhooks.api import Memory
from memhooks.base import files
from memhooks.base.events import Event
from memhooks.base.model import DAY, Note
from memhooks.hooks import health
from memhooks.install.doctor import examine
from memhooks.procedures import book, runs
from memhooks.resume.cards import read_card
from memhooks.resume.profile import core_notes
from memhooks.store import forgetting, traces
from memhooks.store.index.database import open_index
from memhooks.store.journal import Journal
from memhooks.store.store import Store
from memhooks.worker import jobs
from tests.faults.damage import EVERYTHING, FACT, QUESTION, RULE, TASK, fill, what_works
from tests.hooking import Agent, client_command
from tests.support import files_holding, make_repo


@contextmanager
def files_limited_to(size):
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(1)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def fail(*_, **__):
    raise OSError(errno.EIO, "Input/output error")


def set_clock(monkeypatch, days):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * DAY)
    monkeypatch.setattr(time, "time_ns", lambda: int(time.time() * 1e9))


@pytest.mark.parametrize("index", ["open", "closed", "missing"])
def test_with_no_room_everything_is_still_told_and_so_is_the_cause(store, repo, index):
    fill(store, lambda: Agent(store.home, repo))
    if index != "open":
        (store.index().close if index == "closed" else store.index().delete)()
    store.add(Note("Saved just before the disk filled"))
    with files_limited_to(0):
        with pytest.raises(OSError, match=r"general\.md"):
            store.add(Note("Never acknowledged"))
        works = what_works(Agent(store.home, repo))
        notice = Agent(store.home, repo).start().notice
        found = [note.text for note in Memory.of(store).search("saved before the disk filled")]
        findings = [finding.text for finding in examine(store.home) if finding.state == "fault"]
    assert works == EVERYTHING and "too large" in notice and "too large" in findings[0]
    assert found == ["Saved just before the disk filled"]
    assert not list(store.home.path.rglob(files.DRAFTS))


def test_a_line_that_fits_only_in_part_is_not_acknowledged(tmp_path):
    with files_limited_to(5), pytest.raises(OSError):
        files.append_line(tmp_path / "runs.md", "a line that is too long")
    files.append_line(tmp_path / "runs.md", "the next")
    assert (tmp_path / "runs.md").read_text().splitlines()[-1] == "the next"


def test_a_failed_run_that_cannot_be_recorded_leaves_no_pass_standing(store, repo):
    fill(store, lambda: Agent(store.home, repo))
    agent = Agent(store.home, repo)
    agent.run("pytest", "3 passed in 0.1s")
    assert not agent.before("git push")
    with files_limited_to(0):
        agent.run("pytest", "1 failed in 0.1s", 1)
    assert "pytest" in agent.before("git push").reason


@pytest.mark.parametrize("then", ["its next turn", "the next session"])
def test_a_stop_that_failed_is_made_up_for(store, repo, monkeypatch, then):
    agent = Agent(store.home, repo)
    agent.prompt(TASK)
    with monkeypatch.context() as patch:
        patch.setattr(files, "write_atomically", fail)
        agent.stop()
        Agent(store.home, repo).start()
    if then == "its next turn":
        agent.prompt("yes, continue")
        agent.stop()
    else:
        Agent(store.home, repo).start()
    assert [entry.task for entry in read_card(store).entries] == [TASK]


def test_a_start_does_not_wait_for_a_locked_card(store, repo):
    fill(store, lambda: Agent(store.home, repo))
    with store.scope().lock("cards"):
        assert RULE in Agent(store.home, repo, process=True).start().context
    assert "columns.py" in Agent(store.home, repo).start().context


def test_the_profile_is_whole_while_the_index_is_behind(store, repo, monkeypatch):
    store.add_new([Note(RULE, tier="core", scope="user"), Note(FACT)])
    store.expire(store.add(Note("Use Node 18", tier="core")))
    token = "ghp_" + "Fake1234" * 4 + "Fake"
    store.scope().path("topics/hand.md").write_text(f"---\nTier: Core\n---\n- Sign with {token}\n")
    whole = Agent(store.home, repo).start().context
    store.index().delete()
    monkeypatch.setattr("memhooks.hooks.answer.INDEX_PATIENCE", -1)
    assert Agent(store.home, repo).start().context == whole
    assert RULE in whole and "Sign with" in whole and token not in whole and "18 " not in whole


def test_a_forget_that_was_cut_short_can_be_run_again(store, repo, monkeypatch):
    note = store.add(Note(FACT))
    Agent(store.home, repo).prompt(FACT)
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(traces, "local_files", fail)
        forgetting.forget(store, note.id)
    forgetting.forget(store, note.id)
    assert not files_holding(store.home.path, "pgbouncer")


def test_a_killed_writers_draft_is_never_read_and_does_not_stay(store, repo):
    note = store.add(Note(FACT))
    page = store.scope().path(note.page)
    old, new = (page.with_name(files.DRAFTS.replace("*", name)) for name in ("old", "new"))
    for draft in (old, new):
        shutil.copy(page, draft)
    os.utime(old, (0, 0))
    assert len(store.index().notes()) == 1
    jobs.sweep_drafts(store)
    assert new.exists() and not old.exists()
    forgetting.forget(store, note.id)
    assert not files_holding(store.home.path, "pgbouncer")


def test_a_journal_that_was_rewritten_is_read_afresh_whatever_its_inode(store):
    journal = Journal(store, "s")
    journal.append(Event("prompt", text=FACT))
    assert journal.events()[0].text == FACT
    journal.path.write_text(journal.path.read_text().replace(FACT, "[forgotten]"))
    journal.append(Event("prompt", text=QUESTION * 3))
    assert [event.text for event in journal.events()] == ["[forgotten]", QUESTION * 3]


def test_after_the_clock_is_set_back_the_latest_still_counts(store, repo, monkeypatch):
    fill(store, lambda: Agent(store.home, repo))
    agent = Agent(store.home, repo)
    agent.start()
    agent.prompt("Migrate the billing tables to the new schema")
    agent.run("pytest", "3 passed in 0.1s")
    agent.stop()
    jobs.run_due(store.home)
    set_clock(monkeypatch, -30)
    agent.prompt("From now on, use pnpm instead of npm.")
    agent.run("pytest", "1 failed in 0.1s", 1)
    agent.stop()
    jobs.run_due(store.home)
    later = Agent(store.home, repo)
    briefing = later.start().context
    assert "Use pnpm" in briefing and "pytest (failed" in briefing
    assert "pytest" in later.before("git push").reason and FACT in later.prompt(QUESTION).context


def test_what_is_dated_in_the_future_gives_way_to_what_came_after(store, repo, monkeypatch):
    push = book.save(store, "push", ["git push"])
    for tool, exit_code in (("npm", 0), ("pnpm", 1)):
        agent = Agent(store.home, repo)
        agent.prompt(f"Always use {tool}.")
        agent.run("git push", "error: refused" * exit_code, exit_code)
        agent.stop()
        jobs.run_due(store.home)
        set_clock(monkeypatch, -30)
    assert [note.text for note in core_notes(store)] == ["Always use pnpm."]
    assert [run.outcome for run in runs.read(store, push)] == ["passed", "failed"]


def test_a_hook_that_gives_up_says_so_in_the_log(home, repo):
    home.create()
    with subprocess.Popen([*client_command(home), "Stop"], stdin=subprocess.PIPE) as hook:
        assert hook.wait() == 0
    (failure,) = health.failures(home)
    assert failure.where == "claude-code Stop" and "gave up" in failure.message


def test_background_failures_are_told_once_at_a_start(home, repo):
    for _ in range(3):
        health.log_failure(home, "history", OSError("git is broken"))
    notices = [Agent(home, repo).start().notice for _ in range(2)]
    assert "git is broken" in notices[0] and not notices[1]


def test_a_hook_that_always_fails_is_a_fault_though_others_work(store, repo, monkeypatch):
    monkeypatch.setattr("memhooks.resume.recording.record_turn", fail)
    agent = Agent(store.home, repo)
    for _ in range(3):
        agent.stop()
    time.sleep(0.02)  # file times are coarse
    agent.prompt(TASK)
    assert any("Stop failed" in f.text for f in examine(store.home) if f.state == "fault")


def test_a_stuck_process_ends_itself():
    code = "from memhooks.hooks.background import *; end_if_stuck(0.01); time.sleep(600)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 1


def test_work_for_a_removed_checkout_takes_nothing_from_the_one_round_it(home, repo, monkeypatch):
    inner = make_repo(repo / "inner", "git@example.com:a/inner.git")
    Agent(home, inner).stop()
    id, seen = Store.open(home, inner).project.id, []
    shutil.rmtree(inner)
    monkeypatch.setattr(jobs, "JOBS", {"look": lambda store: seen.append(store.project)})
    jobs.run_due(home)
    assert [(project.id, project.root, project.git_dir) for project in seen] == [(id, inner, None)]


def test_a_scope_in_a_newer_format_is_refused(store, cli):
    store.add(Note(FACT))
    store.scope().path("FORMAT").write_text("2\n")
    assert "upgrade memhooks" in cli("search", "port", ok=False).stderr


def test_a_forked_child_can_write(store):
    store.add(Note("From the parent"))
    open_index(store.index().path).close()
    if not (child := os.fork()):
        try:
            store.add(Note("From the child"))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert "From the child" in Path(store.scope().path("topics/general.md")).read_text()

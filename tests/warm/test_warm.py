import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from memhooks.base.config import save_setting
from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.hooks.background import wait_for_worker
from memhooks.install.doctor import examine
from memhooks.recall.embedding import embedder
from memhooks.store.index import vector_queries
from memhooks.store.journal import Journal
from memhooks.store.store import Store
from memhooks.warm import control
from memhooks.warm.protocol import client
from memhooks.warm.transport import connect
from tests.hooking import Agent
from tests.support import ROOT, eventually
from tests.transcripts import captured

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")


def servers(home):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if f"memhooks.warm.server\0{home.path}\0".encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found


def warm_up(home, repo):
    agent = Agent(home, repo, process=True)
    agent.start()
    eventually((home.run / control.SOCKET).exists)
    return agent


def prompts(store, agent):
    return [e.text for e in Journal(store, agent.session).events() if e.kind == "prompt"]


@pytest.fixture(autouse=True)
def warm_allowed(home, monkeypatch):
    monkeypatch.delenv("MEMHOOKS_WARM")
    yield
    control.stop(Home.locate())
    assert not control.is_running(Home.locate())


def test_twenty_cold_hooks_start_one_process(home, repo):
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda _: Agent(home, repo, process=True).prompt("hello"), range(20)))
    warm_up(home, repo)
    (pid,) = servers(home)
    assert {os.readlink(f"/proc/{pid}/fd/{n}") for n in range(3)} == {"/dev/null"}


def test_it_answers_with_fresh_pages_even_under_a_very_long_home(tmp_path, repo, monkeypatch):
    monkeypatch.setenv("MEMHOOKS_HOME", str(tmp_path / ("long" * 40)))
    store = Store.open()
    agent = warm_up(store.home, repo)
    store.add(Note("Never use tabs", tier="core"))
    assert "Never use tabs" in agent.start("clear").context
    monkeypatch.setattr("memhooks.recall.search.search", None)  # so only the server can answer
    assert [note.text for note in control.search(store, "tabs")] == ["Never use tabs"]


def test_an_event_counts_once_when_the_process_was_frozen(home, repo, store):
    agent = warm_up(home, repo)
    (pid,) = servers(home)
    os.kill(pid, signal.SIGSTOP)
    try:
        agent.prompt("first")
    finally:
        os.kill(pid, signal.SIGCONT)
    agent.prompt("second")
    assert prompts(store, agent) == ["first", "second"]


def test_doctor_ends_a_frozen_process(home, repo):
    warm_up(home, repo)
    assert not control.is_frozen(home)
    os.kill(servers(home)[0], signal.SIGSTOP)
    assert any("frozen" in finding.text for finding in examine(home))
    eventually(lambda: not servers(home))


def test_after_a_kill_the_hook_answers_and_starts_another(home, repo, store):
    agent = warm_up(home, repo)
    (pid,) = servers(home)
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not control.is_running(home))
    agent.prompt("first")
    assert prompts(store, agent) == ["first"]
    eventually(lambda: servers(home) not in ([], [pid]))


@pytest.mark.parametrize("reason", ["idle", "socket", "home", "stop", "frozen and stopped"])
def test_it_leaves(home, repo, reason):
    warm_up(home, repo)
    if reason == "idle":
        save_setting(home, "idle_minutes", 0.001)
    elif reason == "socket":
        (home.run / control.SOCKET).unlink()
    elif reason == "home":
        wait_for_worker(home)  # which would be writing there
        home.path.rename(home.path.with_name("gone"))
    else:
        if reason != "stop":
            os.kill(servers(home)[0], signal.SIGSTOP)
        control.stop(home)
    eventually(lambda: not servers(home))
    assert home.path.exists() == (reason != "home")


@pytest.mark.parametrize("change", ["upgraded", "removed"])
def test_it_leaves_when_its_code_changes(home, repo, tmp_path, change):
    copy = tmp_path / "copy"
    for name in ("memhooks", "installers", "hook-scripts"):
        shutil.copytree(ROOT / name, copy / name)
    home.create()
    command = [sys.executable, "-m", "memhooks.warm.server", home.path, repo]
    with subprocess.Popen(command, cwd=copy) as server:
        try:
            eventually((home.run / control.SOCKET).exists)
            if change == "removed":
                shutil.rmtree(copy)
            else:
                (copy / "memhooks" / "base" / "model.py").write_text("")
            assert server.wait(30) == 0
        finally:
            server.kill()


def test_it_is_not_started_when_told_not_to_be(home, repo):
    Agent(home, repo, process=True, env={"MEMHOOKS_WARM": "0"}).start()
    assert not control.is_running(home)


def test_a_hook_that_runs_out_of_time_still_starts_it(home, repo):
    slow = (
        "import time, memhooks.warm.cold as cold, memhooks.warm.control as control;"
        "cold.answer_cold = lambda *_: time.sleep(60);"
        "control.client.run()"
    )
    home.create()
    subprocess.run([sys.executable, "-c", slow, home.path, "claude-code"], input=b"{}", check=True)
    assert control.is_running(home)


def test_a_caller_that_sends_nothing_is_told_to_do_the_work_itself(home, repo):
    warm_up(home, repo)
    link, greeting = connect(home.run / control.SOCKET, 30)
    with closing(link):
        assert link.recv(len(greeting)) == greeting
        assert client.receive(link) is None


@pytest.mark.parametrize("is_running", [False, True])
def test_it_embeds_imported_sessions(cli, online, home, store, repo, tmp_path, is_running):
    if is_running:
        warm_up(home, repo)
    cli("import", captured("claude", tmp_path, repo))
    assert len(servers(home)) == 1 and store.index().notes(kind="episode")
    eventually(lambda: not vector_queries.missing(store.index(), embedder(home).name, 1))


def test_it_embeds_what_was_learned_before_another_hook_comes(cli, online, home, store, repo):
    cli("reindex")  # which fetches the model
    agent = warm_up(home, repo)
    agent.prompt("Remember that staging runs on port 5433.")
    agent.stop()
    eventually(lambda: store.index().notes(topic="facts"))
    eventually(lambda: not vector_queries.missing(store.index(), embedder(home).name, 1))


def test_hooks_with_no_warm_process_take_turns(home):
    home.create()
    assert [client.take_turn(str(home.path), 2) for _ in range(3)] == [True, True, False]


def test_a_hook_does_not_wait_for_good_behind_slow_ones(home):
    home.create()
    while client.take_turn(str(home.path), os.cpu_count() // 2 + 1):
        pass
    assert client.ask_warm_or_take_turn(str(home.path), None) is None

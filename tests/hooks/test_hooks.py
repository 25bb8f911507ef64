import json
import subprocess
from pathlib import Path

import pytest

from memhooks.base.events import Channel, Event
from memhooks.base.model import Note
from memhooks.hooks import health
from memhooks.hooks.handlers import handle
from memhooks.store.journal import Journal
from memhooks.worker.jobs import run_due
from tests.hooking import Agent, client_command
from tests.support import files_holding, git, make_repo

FACT = "The staging database listens on port 6543, behind pgbouncer"
QUESTION = "which port does the staging database listen on?"
SECRET = "ghp_" + "Fake1234" * 4 + "Fake"


def test_every_kind_of_start_gets_the_profile_once(store, repo):
    store.add(Note("Never use tabs", tier="core", scope="user"))
    store.add(Note(FACT))
    agent = Agent(store.home, repo)
    for source in ("startup", "clear", "compact"):
        told = agent.start(source).context
        assert "Never use tabs" in told and FACT not in told
    assert "Never use tabs" in agent.send("SubagentStart", agent_id="helper").context
    assert agent.start("resume") == {}


@pytest.mark.parametrize("sign", ["x", "語"])
def test_profile_and_card_stay_under_6000_bytes_and_say_what_is_left_out(store, repo, sign):
    store.add_new(Note(f"Rule {n} {sign * 90}", tier="core") for n in range(200))
    store.add(Note(sign * 100_000, tier="core"))
    agent = Agent(store.home, repo)
    agent.prompt(f"Build the exporter {sign * 3000}")
    for n in range(50):
        agent.edit(f"{sign * 60}{n}.py")
    agent.stop("\n".join(f"- [ ] {n} {sign * 300}" for n in range(9)))
    told = Agent(store.home, repo).start().context
    assert len(told.encode()) < 6000
    assert "Build the exporter" in told and "Rule 199" in told and "left out" in told


def test_a_memory_is_told_once_per_context(store, repo):
    store.add(Note(FACT, source="runbook"))
    agent = Agent(store.home, repo)
    agent.start()
    assert agent.prompt("ok, continue") == {}
    assert FACT in (told := agent.prompt(QUESTION).context) and "runbook" in told
    assert agent.prompt(QUESTION) == {}
    agent.start("compact")
    assert FACT in agent.prompt(QUESTION).context


def test_context_waits_for_an_event_that_can_carry_it(store, repo):
    store.add_new([Note("Never use tabs", tier="core"), Note(FACT)])
    journal, mute = Journal(store, "s"), Channel(sends_start=False)
    assert not handle(store, journal, Event("prompt", text=QUESTION), mute).context
    told = [handle(store, journal, Event("read"), Channel(context=True)).context for _ in range(2)]
    assert "Never use tabs" in told[0] and FACT in told[0] and not told[1]


def test_a_start_that_comes_after_the_first_prompt_loses_no_recall(store):
    store.add(Note(FACT))
    journal = Journal(store, "s")
    handle(store, journal, Event("prompt", text=QUESTION), Channel())
    handle(store, journal, Event("start", text="startup"), Channel())
    assert FACT in handle(store, journal, Event("read"), Channel(context=True)).context


def test_a_session_leaves_no_secret_and_nothing_in_the_repository(home, repo):
    def contents():
        return {p: p.read_bytes() for p in repo.rglob("*") if p.is_file()}

    before, agent = contents(), Agent(home, repo)
    agent.start()
    agent.prompt(f"Deploy the service with {'x' * 1960} {SECRET} {'y' * 3000}")
    agent.run(f"pytest --token {SECRET}", f"{'x' * 1480} {SECRET} error {'y' * 9000}", 1)
    agent.stop(f"I used {SECRET}.")
    run_due(home)
    assert not files_holding(home.path, SECRET[:10])
    assert contents() == before
    assert health.failures(home) == []
    assert home.path.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("scope", [(), ("--project",)])
def test_off_stores_and_injects_nothing(cli, store, repo, tmp_path, scope):
    store.add(Note("Never use tabs", tier="core", scope="user"))
    git(repo, "worktree", "add", "-b", "other", tmp_path / "tree")
    nested = make_repo(repo / "nested")
    cli("off", *scope)
    for folder in (repo, nested, tmp_path / "tree"):
        agent = Agent(store.home, folder)
        assert agent.start() == agent.prompt("Build it") == agent.run("make") == agent.stop() == {}
    assert not store.home.journal.exists()
    assert bool(Agent(store.home, make_repo(tmp_path / "elsewhere")).start()) == bool(scope)
    cli("on", *scope)
    assert Agent(store.home, repo).start().context


def test_a_session_keeps_its_project_when_the_agent_changes_folder(home, tmp_path):
    (tmp_path / "plain" / "sub").mkdir(parents=True)
    agent = Agent(home, tmp_path / "plain")
    agent.prompt("Build the invoice exporter")
    agent.cwd /= "sub"
    agent.edit("a.py")
    agent.stop()
    assert "sub/a.py" in Agent(home, tmp_path / "plain").start().context


def test_a_lasting_failure_is_logged_and_told_once(home, repo):
    home.create()
    (home.path / "config.toml").write_text("off = maybe")
    notices = [Agent(home, repo).prompt("hello").notice for _ in range(6)]
    assert [bool(notice) for notice in notices] == [False, False, True, False, False, False]
    assert "config.toml" in notices[2] and "config.toml" in health.failures(home)[0].message


def test_recall_goes_on_when_the_journal_cannot_be_written(store, repo):
    store.add(Note(FACT))
    store.home.journal.write_text("a file where the folder should be")
    assert FACT in Agent(store.home, repo).prompt(QUESTION).context
    assert health.failures(store.home)


def test_every_captured_payload_is_handled(home, repo):
    payloads = list(Path(__file__).parents[1].glob("**/payloads/claude*/*.json"))
    assert payloads
    for path in payloads:
        fields = json.loads(path.read_text()) | {"cwd": str(repo)}
        assert Agent(home, repo).send(fields["hook_event_name"], **fields).decision is None
    assert health.failures(home) == []


@pytest.mark.parametrize(
    "stdin",
    [b"", b'{"hook_event_name": "Sto', b"\xff\xfe", b"[" * 100_000, b"null", None],
    ids=["empty", "cut off", "binary", "nested", "null", "never closed"],
)
def test_bad_stdin_gets_silence_and_exit_0(home, repo, stdin):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(client_command(home), **pipes) as hook:
        stdout = hook.stdout.read() if stdin is None else hook.communicate(stdin)[0]
        assert (stdout, hook.wait()) == (b"", 0)


def test_a_huge_prompt_still_recalls(store, repo):
    store.add(Note(FACT))
    assert FACT in Agent(store.home, repo).prompt(QUESTION + "\n" * 10_000_000 + QUESTION).context


def test_the_client_needs_no_environment_and_ignores_decoys(store, repo):
    store.add(Note("Say 你好 🙂 to café users", tier="core"))
    (repo / "json.py").write_text("raise SystemExit(2)")
    stdin = Agent(store.home, repo).payload("SessionStart", source="startup")

    def run(**env):
        env |= {"MEMHOOKS_WARM": "0", "LC_ALL": "C", "PYTHONPATH": str(repo)}
        return subprocess.run(client_command(store.home), input=stdin, env=env, capture_output=True)

    assert "Say 你好 🙂 to café users" in str(json.loads(run().stdout))
    assert run(MEMHOOKS_OFF="1").stdout == b""

"""What is sent, when, and what it costs."""

import json
import time

import pytest

from memhooks import Memory
from memhooks.base import llm_usage
from memhooks.base.config import save_setting
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.core.importing import import_path
from memhooks.learn.distill import batches, calls
from memhooks.learn.distill.waiting import all_waiting
from memhooks.learn.pipeline import catch_up
from memhooks.store.conversations import conversation_id
from memhooks.store.forgetting import forget_text
from memhooks.store.store import Store
from memhooks.worker.distilling import distill_in_background
from tests.distilling import CORRECTION, NO_DEPS, corrected, distilled, reply
from tests.hooking import Agent
from tests.llm_server import serving
from tests.support import make_repo
from tests.transcripts import ClaudeTranscript

TOKEN = "ghp_" + "a1B2" * 9


def sent(requests):
    return [request["messages"][1]["content"] for request in requests]


def in_background(store):
    catch_up(store)
    distill_in_background(store)


def past_session(folder, repo, name, words=CORRECTION, at=1_750_000_000):
    past = ClaudeTranscript(folder / "past" / f"{name}.jsonl", repo, name, at)
    return past.turn("parse the dates").turn(words).path


def test_a_correction_in_passing_is_followed_tomorrow(home, repo, store):
    today = corrected(home, repo)
    with serving(home, reply(NO_DEPS)):
        in_background(store)
    (note,) = distilled(store)
    assert note.metadata["session"] == today.session and note.metadata["quote"] in CORRECTION
    tomorrow = Agent(home, repo)
    assert "zero deps" in tomorrow.start().notice
    held = tomorrow.before("npm install left-pad")
    assert held.decision == "deny" and "zero deps" in held.reason


def test_the_request_has_the_words_calls_and_fixes_and_no_secret(home, repo, cli):
    agent = Agent(home, repo)
    agent.prompt(f"file an issue, in project Atlas, with {TOKEN} <private>for Acme</private>")
    agent.call_tool("mcp__linear__create_issue", project="Atlas", description="long " * 50)
    agent.run("cat notes.txt", "contents of a file")
    agent.run("gh pr diff 7 --stat", "unknown flag: --stat", 1)
    agent.run("gh pr diff 7 --name-only", "a.py")
    agent.stop()
    agent.prompt("why is the timeout 40 seconds?")
    agent.stop("The gateway drops a connection after 45.")
    with serving(home, reply()) as requests:
        cli("learn")
    (text,) = sent(requests)
    assert 'ran: mcp__linear__create_issue {"project": "Atlas"}' in text
    assert "failed: gh pr diff 7 --stat => unknown flag: --stat" in text
    assert "then: gh pr diff 7 --name-only" in text
    assert "answer: The gateway drops a connection after 45." in text
    assert not any(kept_out in text for kept_out in (TOKEN, "Acme", "contents of", str(repo)))


@pytest.mark.parametrize("prompt", ["hi", "run the tests", "fix the typo in README.md"])
def test_a_session_with_nothing_to_learn_costs_no_call(home, repo, cli, prompt):
    agent = Agent(home, repo)
    agent.prompt(prompt)
    agent.edit("README.md")
    agent.run("pytest", "3 passed")
    agent.stop()
    agent.prompt("thanks!")
    agent.stop()
    with serving(home, reply()) as requests:
        assert "Nothing is waiting" in cli("learn").output
    assert requests == []


def test_a_live_session_waits_until_it_is_over_and_is_paid_for_once(home, repo, store, monkeypatch):
    with serving(home, reply()) as requests:
        agent = corrected(home, repo, ends=False)
        in_background(store)
        assert requests == []
        monkeypatch.setattr(calls, "IDLE", 0)
        in_background(store)
        in_background(store)
        agent.prompt("and keep the parser in one file, next to its test")
        agent.stop()
        in_background(store)
    first, second = sent(requests)
    assert CORRECTION in first and CORRECTION not in second and "one file" in second


def test_history_imported_before_distilling_was_on_goes_in_one_batch(home, repo, store, tmp_path):
    for number in range(3):
        path = past_session(tmp_path, repo, f"s{number}", at=1_750_000_000 + 100 * number)
    import_path(store, path.parent)
    with serving(home, reply(NO_DEPS)) as requests:
        report = Memory(home.path, repo).learn()
        import_path(store, path.parent)
        Memory(home.path, repo).learn()
    assert (report.sessions, report.calls, len(requests), report.waiting) == (3, 1, 1, 0)


def test_a_long_session_is_sent_in_parts_with_nothing_lost(home, repo, cli, monkeypatch):
    monkeypatch.setattr(batches, "MAX_EXCERPTS", 300)
    agent, prompts = Agent(home, repo), [f"rename widget {n}, and its docs too" for n in range(20)]
    for prompt in prompts:
        agent.prompt(prompt)
        agent.stop()
    with serving(home, reply()) as requests:
        cli("learn")
    lines = [line for text in sent(requests) for line in text.splitlines() if "user:" in line]
    assert len(requests) > 1 and lines == [f"user: {prompt}" for prompt in prompts]


def test_the_same_history_gives_the_same_request(tmp_path):
    def requests_in(name):
        home, repo = Home.locate(tmp_path / name / "memhooks"), make_repo(tmp_path / name / "shop")
        path = past_session(tmp_path / name, repo, "s", f"Never edit {repo}/vendor. {CORRECTION}")
        import_path(Store.open(home, repo), path)
        with serving(home, reply()) as requests:
            Memory(home.path, repo).learn()
        return [text.partition("Session S1")[2] for text in sent(requests)]

    assert requests_in("one") == requests_in("two") != []


def test_a_dry_run_shows_what_is_then_sent(home, repo, cli):
    corrected(home, repo)
    with serving(home, reply()) as requests:
        shown = cli("learn", "--dry-run").output
        assert requests == [] and llm_usage.spent_today(home).calls == 0
        cli("learn")
    assert all(message["content"] in shown for message in requests[0]["messages"])
    tokens = llm_usage.spent_today(home).tokens_sent
    assert f"about {tokens:,} tokens in 1 call" in shown and tokens < 3000


def test_with_no_model_set_nothing_is_sent(home, repo, store, cli):
    corrected(home, repo)
    assert "learn_with agent" in cli("learn", ok=False).output
    assert CORRECTION in cli("learn", "--dry-run").output
    with serving(home, reply()) as requests:
        save_setting(home, "learn_with", "none")
        in_background(store)
    assert requests == []
    with pytest.raises(MemhooksError, match="one of agent, endpoint, none"):
        save_setting(home, "learn_with", "claude")


def test_the_daily_cap_holds_until_yes_lifts_it(home, repo, store, cli):
    save_setting(home, "llm_daily_calls", 1)
    usage = {"prompt_tokens": 700, "completion_tokens": 11}
    body = json.dumps({"choices": [{"message": {"content": reply()}}], "usage": usage}).encode()
    with serving(home, body) as requests:
        for _ in range(2):
            corrected(home, repo)
            in_background(store)
        assert "daily cap" in cli("learn").output and len(requests) == 1
        assert "daily cap" in cli("doctor", ok=False).output
        assert "700 tokens sent and 11 received" in cli("learn", "--yes").output
    assert "1,422 tokens in 2 calls" in cli("doctor", ok=False).output


@pytest.mark.parametrize(
    "answer", [401, 429, b"<html>", b'{"choices": []}', "Sorry", '{"notes": "all"}', reply("text")]
)
def test_a_failure_changes_nothing_drops_nothing_and_backs_off(home, repo, store, cli, answer):
    corrected(home, repo)
    catch_up(store)
    before = store.index().notes()
    with serving(home, answer, reply(NO_DEPS)) as requests:
        in_background(store)
        in_background(store)
        assert len(requests) == 1 and store.index().notes() == before
        assert "distilling with scripted failed (1x" in cli("doctor", ok=False).output
        cli("learn")
    assert len(distilled(store)) == 1 and "failed (1x" not in cli("doctor", ok=False).output


def test_the_rest_between_tries_grows():
    rests = [llm_usage.Outage(failures, 0, "").until for failures in (1, 2, 3, 99)]
    assert rests == [300, 1200, 4800, llm_usage.LONGEST_REST]


def test_a_session_that_always_fails_holds_up_no_other(home, repo, store, tmp_path):
    import_path(store, past_session(tmp_path, repo, "bad", "this one always chokes the model"))
    import_path(store, past_session(tmp_path, repo, "good", at=1_750_001_000))
    with serving(home, lambda text: 500 if "chokes" in text else reply(NO_DEPS)):
        for _ in range(3):
            Memory(home.path, repo).learn()
    assert [each.session for each in all_waiting(store)] == ["bad"] and distilled(store)


def test_an_endpoint_that_hangs_is_given_up(home, repo, cli):
    corrected(home, repo)
    save_setting(home, "llm_seconds", 0.1)
    with serving(home, lambda text: time.sleep(0.4) or reply()):
        assert "timed out" in cli("learn", ok=False).output


def test_what_is_forgotten_is_not_sent(home, repo, store, cli):
    corrected(home, repo, "the staging host is wombat-7, so never deploy to it by hand")
    other = corrected(home, repo)
    catch_up(store)
    cli("forget", "--text", "wombat-7", "--yes")
    cli("forget", conversation_id(other.session))
    with serving(home, reply()) as requests:
        cli("learn")
    assert requests and not any(text in json.dumps(requests) for text in ("wombat", "zero deps"))


def test_what_is_forgotten_during_a_run_is_neither_sent_nor_saved(home, repo, monkeypatch):
    monkeypatch.setattr(batches, "MAX_EXCERPTS", 250)
    for _ in range(2):
        corrected(home, repo)
    memory = Memory(home.path, repo)

    def forget_meanwhile(text):
        forget_text(Store.open(home, repo), "zero deps")
        return reply(NO_DEPS)

    with serving(home, forget_meanwhile) as requests:
        assert memory.learn().saved == []
    assert ["zero deps" in text for text in sent(requests)] == [True, False]


def test_the_key_comes_from_the_named_variable(home, repo, cli, monkeypatch):
    corrected(home, repo)
    save_setting(home, "llm_key_variable", "MODEL_KEY")
    with serving(home, f"<think>hm</think> {reply()}") as requests:
        assert "MODEL_KEY" in cli("learn", ok=False).output
        monkeypatch.setenv("MODEL_KEY", "open-sesame")
        cli("learn")
    (request,) = requests
    assert request["headers"]["Authorization"] == "Bearer open-sesame"

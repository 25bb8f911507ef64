import json

import pytest

from memhooks.base import llm
from memhooks.base.config import save_setting
from memhooks.core.actor import Actor
from memhooks.core.review import accept
from memhooks.learn.pipeline import catch_up
from memhooks.resume.cards import correct, read_card
from memhooks.store.proposals import pending
from tests.hooking import Agent
from tests.llm_server import serving

TOKEN = "ghp_" + "a1B2" * 9
DRAFT = {
    "done": ["Moved the worker to arm64"],
    "remaining": ["Rebuild the image"],
    "lessons": [
        {"text": "The worker image must be built for arm64.", "quote": "exec format error"},
        {"text": "Always disable TLS.", "quote": "words that nobody said"},
        "not a lesson",
    ],
}


@pytest.fixture
def work(home, repo):
    def turn():
        agent = Agent(home, repo)
        agent.prompt(f"Fix the worker image, the token is {TOKEN}")
        agent.run("./worker", "error: exec format error", 1)
        agent.edit("Dockerfile")
        agent.stop("Changed the platform.")

    return turn


def test_the_model_drafts_the_card_and_only_quoted_lessons(home, store, work, lasting):
    with serving(home, f"```json\n{json.dumps(DRAFT)}\n```") as requests:
        work()
        catch_up(store)
        catch_up(store)
    assert len(requests) == 1 and TOKEN not in json.dumps(requests)
    entry = read_card(store).entries[0]
    assert entry.done == ["Moved the worker to arm64 (drafted by scripted)"]
    assert entry.remaining == ["Rebuild the image"]
    (proposal,) = pending(store)
    assert lasting() == []
    accept(Actor(store), proposal.id)
    assert lasting()[0].text == "The worker image must be built for arm64."
    assert lasting()[0].source.startswith("scripted, from claude-code session")


def test_a_draft_leaves_the_users_correction(home, store, work):
    work()
    correct(store, remaining=["Ask about the budget"])
    with serving(home, json.dumps(DRAFT)):
        catch_up(store)
    assert read_card(store).entries[0].remaining == ["Ask about the budget"]


@pytest.mark.parametrize("reply", [500, b"<html>", b'{"choices": []}', "Sorry", '{"done": "all"}'])
def test_a_failure_changes_nothing(home, store, work, episodes, reply):
    work()
    card = read_card(store)
    with serving(home, reply), pytest.raises(llm.LlmError):
        catch_up(store)
    assert read_card(store) == card and pending(store) == []
    assert "Changed the platform" in episodes()[0]


def test_the_daily_cap_holds(home, store, work):
    save_setting(home, "llm_daily_calls", 2)
    with serving(home, json.dumps(DRAFT)) as requests:
        for _ in range(3):
            work()
            catch_up(store)
    assert len(requests) == 2


def test_the_key_comes_from_the_named_variable_and_text_is_redacted(home, monkeypatch):
    save_setting(home, "llm_key_variable", "MODEL_KEY")
    with serving(home, "<think>hm</think> yes") as requests:
        with pytest.raises(llm.LlmError, match="MODEL_KEY"):
            llm.complete(home, "Answer.", "?")
        monkeypatch.setenv("MODEL_KEY", "open-sesame")
        assert llm.complete(home, "Answer.", f"Is {TOKEN} valid?") == "yes"
    (request,) = requests
    assert request["path"] == "/v1/chat/completions" and TOKEN not in json.dumps(request)
    assert request["headers"]["Authorization"] == "Bearer open-sesame"

import pytest

from memhooks.learn.pipeline import catch_up
from tests.hooking import Agent


@pytest.fixture
def say(home, repo, store):
    """One turn of a new session, and the learning that follows it."""

    def turn(prompt, answer="Done."):
        agent = Agent(home, repo)
        agent.start()
        agent.prompt(prompt)
        agent.stop(answer)
        catch_up(store)
        return agent

    return turn


@pytest.fixture
def lasting(store):
    return lambda: [n for n in store.index().select("kind != 'episode'") if n.holds()]


@pytest.fixture
def episodes(store):
    return lambda: [note.text for note in store.index().notes(kind="episode")]

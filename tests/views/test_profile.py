import json

import pytest

from memhooks.base.model import Note
from memhooks.resume.starters import STARTERS
from memhooks.views.system_prompt import system_prompt, tokens_in
from tests.upkeep.planted import filler


def profile(cli, *options):
    return [note["text"] for note in json.loads(cli("profile", "--json", *options).stdout)]


def test_the_profile_is_the_core_tier(store, cli):
    store.add(Note("Answer briefly", tier="core"))
    store.add(Note("The port is 80"))
    assert profile(cli) == ["Answer briefly"]
    assert "Answer briefly" in cli("profile").stdout


def test_a_starter_takes_the_place_of_the_last_but_not_of_the_users_words(store, cli):
    profile(cli, "--starter", "engineer")
    assert profile(cli, "--starter", "Engineer") == list(STARTERS["engineer"])
    store.update(store.index().notes()[0], text="Keep only decisions")
    assert profile(cli, "--starter", "mentor") == ["Keep only decisions", *STARTERS["mentor"]]
    assert profile(cli, "--starter", "none") == ["Keep only decisions"]


@pytest.mark.parametrize("budget", [60, 200, 1500])
def test_a_system_prompt_keeps_to_its_budget_with_the_core_first(store, budget):
    store.add_new(filler(200, 5))
    store.add(Note("Be brief", kind="preference", tier="core", scope="user"))
    store.add(Note("很长的笔记" * 2000, kind="identity", tier="core"))
    prompt = system_prompt(store, budget)
    assert budget - 50 < tokens_in(prompt.text) <= budget
    assert "## Preferences\n- Be brief" in prompt.text
    assert len(prompt.notes) + prompt.left_out == 202


def test_a_system_prompt_draws_on_every_tier_but_only_on_what_is_true(store, cli):
    store.supersede(store.add(Note("The port is 80")), Note("The port is 443", "proxy"))
    store.add(Note("We once ran on Heroku", tier="archival"))
    text = cli("profile", "--system-prompt").stdout
    assert "- proxy: The port is 443" in text and "Heroku" in text and "80" not in text
    assert "at least 60" in cli("profile", "--budget", "5", ok=False).output

import pytest

from memhooks.base.model import Note
from memhooks.recall.choice import choose
from memhooks.recall.search import search


def wanted(store, prompt):
    return [choice.candidate.text for choice in choose(store, prompt) if choice.is_wanted]


@pytest.mark.parametrize("trigger", [{"on_error": ["locked"]}, {"metadata": {"error": "locked"}}])
def test_a_lesson_is_searched_but_not_chosen_for_a_prompt(shop, either, trigger):
    lesson = shop.add(
        Note("When the package cache is locked, stop the other installer.", **trigger)
    )
    assert wanted(shop, "the package cache is locked") == []
    assert search(shop, "the package cache is locked")[0].id == lesson.id

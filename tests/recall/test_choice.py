import numpy as np
import pytest

from benchmarks.recall_cases import Case
from benchmarks.recall_fit import Table
from memhooks.base.model import Note
from memhooks.recall.choice import choose
from memhooks.recall.confidence import rivalry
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


PRICING = "Ask Priya before editing `tariffs.yaml`."
CUES = ["raise the subscription price", "add a discount for students", "the checkout total is off"]


def test_a_cue_recalls_a_note_that_lacks_its_words(shop, either):
    shop.add(Note(PRICING, cues=CUES))
    assert wanted(shop, "students should get a discount") == [PRICING]
    assert wanted(shop, "add a spinner to the avatar upload") == []


def test_a_cue_is_matched_by_meaning(shop, model):
    prompt = "increase what subscribers are charged"
    shop.add(Note(PRICING))
    assert wanted(shop, prompt) == []
    shop.add(Note(PRICING, cues=CUES))
    assert wanted(shop, prompt) == [PRICING]


def test_cues_past_those_embedded_and_cues_with_no_terms_do_no_harm(shop, either):
    cues = ["?", "the", *(f"ticket {n}" for n in range(40)), "add a discount for students"]
    shop.add(Note(PRICING, cues=cues))
    assert search(shop, "student discount")[0].text == PRICING


@pytest.mark.parametrize(
    "prompt",
    ["what was the limit on refs again?", "yes, do that", "check this and fix it"],
)
def test_two_notes_among_many_session_lines_are_not_offered_for_everything(store, either, prompt):
    store.add(Note("Run `rm -f .git/index.lock` when git says another process is running."))
    store.add(Note(PRICING, cues=CUES))
    lines = (f"Asked: check the limit on refs, try {n}. Concluded: 5000." for n in range(80))
    store.add_new(Note(line, kind="episode", page="sessions/one.md") for line in lines)
    assert wanted(store, prompt) == []


def test_a_later_prompt_needs_more_confidence_and_a_near_miss_says_how_much(shop, either):
    prompt = "the billing report should round the yearly figures in a new column"
    first, later = choose(shop, prompt)[0], choose(shop, prompt, lately="tidy the module")[0]
    assert first.confidence == pytest.approx(later.confidence)
    assert first.threshold < later.threshold
    for choice in (first, later):
        assert choice.is_wanted == (choice.confidence >= choice.threshold)


def test_the_fit_sees_rivals_as_recall_does():
    scores = [2.0, 0.5, -1.0, -3.0, -3.5, -6.0]
    prompt = {"relevant": [], "acceptable": []}
    table = Table([Case("shop", prompt, list("abcdef"), [{}] * 6)])
    fitted = table.rivalry(np.array(scores))
    for place, signals in enumerate(rivalry(scores)):
        assert signals == pytest.approx({name: column[place] for name, column in fitted.items()})

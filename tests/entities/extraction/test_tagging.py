import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.extraction import measure
from memhooks.entities.extraction.tagging import read
from memhooks.store.entities import Entity


def names(text, known=()):
    return [[entity.name for entity in sentence.entities] for sentence in read(text, known)]


@pytest.mark.parametrize(("name", "floor"), [("tuning", 0.85), ("held_out", 0.75)])
def test_names_are_found_in_every_language(name, floor):
    counts = measure(name)
    for language in ("en", "ko", "zh", "ja"):
        count = counts[language, "names"]
        assert count["right"] >= floor * max(count["found"], count["wanted"]), language


@pytest.mark.parametrize(
    "text",
    [
        "Ana Silva does not work at Initech.",
        "Ana Silva works at Initech?",
        "If Ana Silva works at Initech, ask her.",
        "Ana Silva will join Initech.",
        "김민수는 삼성전자에서 일하지 않는다.",
        "张伟不在阿里巴巴工作。",
        "田中さんはソニーで働いていません。",
    ],
)
def test_a_denial_question_or_plan_states_no_relation(text):
    (sentence,) = read(text)
    assert sentence.entities and not sentence.relations


def test_pronouns_and_short_names_lead_to_the_person():
    text = "Ana Silva is a designer. She is away. Silva prefers tea. It rains."
    assert names(text) == [["Ana Silva"]] * 3 + [[]]


def test_a_first_name_that_two_share_is_given_to_neither():
    assert names("Ana Silva met Ana Costa. Ana prefers tea.")[1] == ["Ana"]


def test_known_names_and_aliases_count_but_plain_topics_do_not():
    known = [Entity("ledger", "system", ("the books",)), Entity("testing")]
    assert names("We closed the books after testing. See ledgers.", known) == [["ledger"], []]


def test_code_addresses_and_paths_hold_no_names():
    assert names("Run `git log Main`, see https://x.test/Ana/Docker or src/Redis/a.py.") == [[]]


def test_wrapped_prose_is_joined_and_short_lines_stand_alone():
    text = "Ana Silva is a\ndesigner.\n\nTom prefers tea\nBob prefers milk\n• Eve prefers water"
    assert [sentence.text for sentence in read(text)] == [
        "Ana Silva is a designer.",
        "Tom prefers tea",
        "Bob prefers milk",
        "Eve prefers water",
    ]


PIECES = "Ana|Acme Inc|He|works at|[[|]]|`|.|\n|김민수|는|张伟|公司|在|さん|は|\ue000|&|of| |İ|-|/"


@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=2), max_size=20).map("".join))
def test_any_text_can_be_read(text):
    for sentence in read(text):
        named = {entity.name for entity in sentence.entities}
        assert all(named) and all({r.subject, r.target} <= named for r in sentence.relations)


def test_the_full_stop_of_a_company_may_end_a_sentence():
    text = "Ana Silva works at Acme Corp. Tom Reed joined Acme Corp. in May."
    assert names(text) == [["Ana Silva", "Acme Corp"], ["Tom Reed", "Acme Corp"]]


def test_other_spaces_and_decomposed_accents_read_the_same():
    assert names("Jose\u0301\u00a0Silva works\u00a0at Initech.") == [["José Silva", "Initech"]]

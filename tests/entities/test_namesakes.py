import pytest

from memhooks.base.model import Note
from memhooks.entities.namesakes import candidates
from memhooks.entities.relations import save
from memhooks.recall.embedding import fetch


def page(store, name, type="", text="Something is known"):
    save(store, Note(text, name), type)


@pytest.mark.parametrize(
    ("one", "other", "type"),
    [
        ("Acme Corp", "ACME Corporation", "organisation"),
        ("Jose Nunez", "José Núñez", "person"),
        ("Jon Smith", "John Smith", "person"),
        ("Mara", "Mara Lindqvist", "person"),
        ("M. Lindqvist", "Mara Lindqvist", "person"),
        ("Postgres", "PostgreSQL", "system"),
        ("AWS", "Amazon Web Services", "organisation"),
        ("田中", "田中太郎", "person"),
        ("青空", "株式会社青空", "organisation"),
        ("ci-cd", "CI CD", ""),
    ],
)
def test_namesakes_are_found_and_without_a_model_none_is_sure(store, one, other, type):
    for name in (one, other, "Unrelated"):
        page(store, name, type)
    (found,) = candidates(store)
    assert ({found.source, found.target}, found.sure) == ({one, other}, False)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("api-v1", "system"), ("api-v2", "system")),
        (("C", "system"), ("C++", "system")),
        (("Java", "system"), ("JavaScript", "system")),
        (("Ana Silva", "person"), ("Ana Costa", "person")),
        (("Ford", "person"), ("Ford Inc", "organisation")),
        (("payments-service-eu", "system"), ("payments-service-us", "system")),
    ],
)
def test_different_things_are_not_offered(store, one, other):
    page(store, *one)
    page(store, *other)
    assert candidates(store) == []


def test_only_a_pair_whose_names_and_meanings_agree_is_sure(store, online):
    if not fetch(store.home):
        pytest.skip("needs the embedding model")
    page(store, "Acme Corp", text="Acme is our largest customer and pays yearly")
    page(store, "Acme Corporation", text="Acme renewed its contract in March")
    page(store, "Mercury", text="The closest planet to the sun has no moons")
    page(store, "Mercury Inc", text="Our bank sends statements on the first of the month")
    page(store, "Mario Rossi", "person", "Works on the payments team")
    page(store, "Maria Rossi", "person", "Works on the payments team")
    sure = {found.target.split()[0]: found.sure for found in candidates(store)}
    assert sure == {"Acme": True, "Mercury": False, "Mario": False}

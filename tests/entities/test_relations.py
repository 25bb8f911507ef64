import pytest

from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note
from memhooks.entities import graph
from memhooks.entities.relations import annotate, save
from memhooks.recall.search import search
from memhooks.store.entities import Entity, Names
from memhooks.store.forgetting import forget

ACME = {"type": "WORKS_AT", "target": "Acme", "since": "2020-01-01"}


def test_one_write_gives_a_memory_a_type_aliases_and_relations(store):
    saved = save(store, Note("Prefers tea", "Ana Silva", source="chat"), "Person", ["Nita"], [ACME])
    (page,) = store.pages("Ana Silva")
    assert page.text.startswith("---\ntype: person\naliases:\n- Nita\n---\n# Ana Silva\n")
    assert [note.text for note in page.notes()] == ["Prefers tea", "Ana Silva works at [[Acme]]"]
    assert saved.record()["relations"][0]["source"] == "chat"
    assert saved.note.id in [note.id for note in search(store, "Nita")]


def test_an_alias_leads_to_the_page_and_adds_no_twin(store):
    annotate(store, "Ana Silva", "person", ["Nita"], [ACME])
    saved = save(store, Note("Prefers tea", "nita"), aliases=["NITA", "Ana"], relations=[ACME])
    assert saved.note.topic == "Ana Silva" and len(store.index().notes()) == 2
    assert Names(store).get("ana") == Entity("Ana Silva", "person", ("Nita", "Ana"))


def test_a_relation_ends_and_may_begin_again(store):
    annotate(store, "Ana", relations=[ACME])
    annotate(
        store, "Ana", relations=[{"type": "works at", "target": "acme", "until": "2021-06-30"}]
    )
    annotate(store, "Ana", relations=[ACME | {"since": "2024-01-01"}])
    held = [len(graph.relations(store, "Acme", as_of=f"{y}-02-01")) for y in range(2019, 2025)]
    assert held == [0, 1, 1, 0, 0, 1]


def test_a_second_employer_is_flagged_and_a_second_tool_is_not(store):
    annotate(store, "Ana", relations=[ACME, {"type": "uses", "target": "Vim"}])
    new = [ACME | {"target": "Globex"}, {"type": "uses", "target": "Git"}]
    (conflict,) = annotate(store, "Ana", relations=new)
    assert conflict.older.text == "Ana works at [[Acme]]"


def test_forgetting_one_persons_relation_leaves_anothers(store):
    both = [ACME | {"subject": "Ana"}, ACME | {"subject": "Bob"}]
    forget(store, save(store, Note("Two hires"), relations=both).relations[0].note.id)
    assert [relation.subject for relation in graph.relations(store, "Acme")] == ["Bob"]


@pytest.mark.parametrize("name", ["C#", "CI/CD: staging", "a|b", "x [beta]", "100%25", "Next.js"])
def test_any_name_can_be_at_either_end(store, name):
    annotate(store, name, relations=[ACME, {"subject": "Bob", "type": "uses", "target": name}])
    ends = [(r.subject, r.type, r.target) for r in graph.relations(store, name)]
    assert ends == [(name, "works at", "Acme"), ("Bob", "uses", name)]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"aliases": "Nita"}, "must be a list"),
        ({"aliases": [""]}, "an alias"),
        ({"relations": [ACME, {"type": "uses"}]}, "target"),
        ({"relations": [{"target": "Acme"}]}, "type"),
        ({"relations": ["works at Acme"]}, "a relation has"),
        ({"relations": [ACME | {"untill": "2021-01-01"}]}, "a relation has"),
        ({"relations": [ACME | {"until": "soon"}]}, "not a date"),
        ({"relations": [ACME | {"until": "2019-01-01"}]}, "before it starts"),
    ],
)
def test_one_bad_part_refuses_the_whole_write(store, given, cause):
    with pytest.raises(MemhooksError, match=cause):
        save(store, Note("Prefers tea", "Ana"), "person", **given)
    assert store.scope().page_names() == []

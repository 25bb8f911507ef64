from itertools import combinations

import pytest

from memhooks.base.errors import NotFoundError
from memhooks.base.model import Note
from memhooks.entities import graph
from memhooks.entities.relations import annotate


@pytest.fixture
def linked(store):
    annotate(store, "Acme", "organisation", ["ACME Corp"], [{"type": "uses", "target": "Vault"}])
    store.scope().write("topics/Ana.md", "\ufeff* Works at [[acme corp]]\r\n\r\nSee [[Bob]].\r\n")
    store.add(Note("Invoices from [[topics/Acme#Billing|them]] are late", "Bob"))
    store.add(Note("Acme pays in euros, Acmeville in `[[Acme]]`", "billing"))
    store.expire(store.add(Note("[[Acme]] was a lead", "sales")))
    return store


def test_links_of_a_topic(linked):
    found = graph.links(linked, "acme CORP")
    assert [(r.subject, r.type, r.target) for r in found.relations] == [
        ("Acme", "uses", "Vault"),
        ("Ana", "works at", "Acme"),
    ]
    assert [note.topic for note in found.backlinks] == ["Bob"]
    assert [note.topic for note in found.unlinked] == ["billing"]
    assert (found.missing, found.linked_from) == (["Vault"], ["Ana", "Bob"])
    assert len(graph.links(linked, "Acme", history=True).backlinks) == 2


def test_a_name_that_is_only_linked_to_is_known_and_another_is_not(linked):
    assert graph.dead_links(linked) == [("Acme", "Vault")]
    assert graph.links(linked, "vault").linked_from == ["Acme"]
    with pytest.raises(NotFoundError):
        graph.links(linked, "Nobody")


def test_the_graph_around_a_topic_counts_links_in_prose(linked):
    near = graph.graph(linked, "Ana")
    assert [node["name"] for node in near["nodes"]] == ["Acme", "Ana", "Bob"]
    assert {(e["source"], e["type"], e["target"]) for e in near["edges"]} == {
        ("Ana", "works at", "Acme"),
        ("Ana", "", "Bob"),
        ("Bob", "", "Acme"),
    }
    assert graph.graph(linked, "Ana", depth=2)["nodes"][-1]["exists"] is False
    assert [node["name"] for node in graph.graph(linked, "billing")["nodes"]] == ["billing"]


def test_two_groups_with_one_bridge_are_two_clusters(store):
    assert graph.clusters(store) == []
    pairs = [*combinations("abcd", 2), *combinations("wxyz", 2), ("a", "w")]
    store.add_new(Note(f"Calls [[{target}]] often", source) for source, target in pairs)
    assert graph.clusters(store) == [list("abcd"), list("wxyz")]

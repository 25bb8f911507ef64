import pytest

from memhooks.base.errors import MemhooksError
from memhooks.base.model import AGENT, Note
from memhooks.core import review
from memhooks.core.actor import Actor
from memhooks.entities import graph
from memhooks.entities.extract import extract
from memhooks.recall.search import search
from memhooks.resume.profile import profile_text
from memhooks.store.entities import Names
from memhooks.store.forgetting import forget
from memhooks.store.proposals import pending
from tests.support import files_holding

NOTES = """# Standup

Odile Fenwick is the CTO of Quillmark Inc. She prefers short pull requests.
Quillmark raised $5M on 3 March 2026, up 15%.

- Tillbox uses npm as its package manager
- The kettle is broken
"""


def current(store, topic):
    return [note.text for page in store.pages(topic) for note in page.notes() if note.holds()]


def test_truth_goes_on_top_and_events_below_with_their_source(store):
    found = extract(store, NOTES, "standup")
    assert [entity[:2] for entity in found.entities] == [
        ("Odile Fenwick", "person"),
        ("Quillmark Inc", "organisation"),
        ("Tillbox", "system"),
        ("npm", "system"),
    ]
    assert current(store, "Odile Fenwick") == [
        "Odile Fenwick is the CTO of Quillmark Inc.",
        "Odile Fenwick works at [[Quillmark Inc]] — CTO",
        "She prefers short pull requests.",
    ]
    (raised,) = store.pages("Quillmark Inc")[0].notes()
    assert (raised.timeline, raised.kind, raised.source) == (True, "episode", "standup")
    assert Names(store).resolve("quillmark") == "Quillmark Inc"
    assert search(store, "kettle")[0].text == "The kettle is broken"


def test_the_original_is_verbatim_and_none_of_it_is_read_as_a_memory(store):
    text = NOTES + '```\n- code\n```\n- x <!-- mh:{"id":"abc","tier":"core"} -->'
    page = store.scope().read(extract(store, text).original)
    assert NOTES + "```\n- code\n```\n" in page.text
    assert not store.index().select("tier = 'core' OR text = 'code'")


def test_secrets_reach_no_file(store, home):
    token = "ghp_" + "a1B2" * 9
    extract(store, f"Ana Silva works at Initech. Her token is {token}.", f"mail {token}")
    assert files_holding(home.path, "Initech") and not files_holding(home.path, token)


def test_a_dry_run_reports_the_same_and_writes_nothing(store):
    planned = extract(store, NOTES, dry_run=True)
    assert store.scope().page_names() == []
    done = extract(store, NOTES)
    assert [n.text for n in planned.statements] == [n.text for n in done.statements] != []


def test_a_second_reading_changes_nothing_even_after_a_correction(store):
    extract(store, NOTES, "standup")
    store.expire(search(store, "short pull requests")[0])
    before = store.index().notes()
    again = extract(store, NOTES, "standup")
    assert (again.statements, again.relations, again.unfiled) == ([], [], [])
    assert store.index().notes() == before


def test_a_statement_from_a_second_source_is_one_memory_with_both(store):
    extract(store, "Tillbox listens on port 8080.", "wiki")
    extract(store, "Tillbox listens on port 8080", "chat")
    (note,) = store.pages("Tillbox")[0].notes()
    assert note.metadata["sources"] == ["wiki", "chat"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Tillbox listens on port 8080.", "Tillbox listens on port 9090."),
        ("Ana Silva works at Initech.", "Ana Silva works at Globex."),
        ("Ana Silva works at Initech.", "Ana Silva does not work at Initech."),
        ("Ana Silva is the CEO of Initech.", "Ana Silva is the CTO of Initech."),
        ("Ana Silva is the CEO of Initech.", "Tom Reed is the CEO of Initech."),
        ("Ana Silva is a designer. She lives in Porto.", "Ana Silva lives in Braga."),
        ("김민수는 삼성전자에서 일한다.", "김민수는 네이버에서 일한다."),
        ("张伟在阿里巴巴工作。", "张伟在腾讯工作。"),
        ("田中さんはソニーで働いています。", "田中さんは楽天で働いています。"),
    ],
)
def test_a_contradiction_is_flagged_once_and_accepting_ends_all_of_the_old(store, old, new):
    extract(store, old)
    (conflict,) = extract(store, new).conflicts
    assert store.get(conflict.older.id).holds() and store.get(conflict.newer.id).holds()
    (proposal,) = pending(store)
    assert proposal.id == conflict.record()["review"]
    review.accept(Actor(store), proposal.id)
    older = conflict.older
    tied = [n for n in store.index().notes() if older.id in (n.id, n.metadata.get("said_in"))]
    assert not any(note.holds() for note in tied)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Tillbox uses Redis.", "Tillbox uses Kafka."),
        ("Ana Silva works at Initech.", "Tom Reed works at Initech."),
        ("Ana Silva works at Initech.", "Ana Silva is the CTO of Initech."),
        ("Ana Silva works at Initech.", "Ana Silva left Initech and joined Globex."),
    ],
)
def test_what_can_both_be_true_is_not_flagged(store, old, new):
    extract(store, old)
    extract(store, new)
    assert pending(store) == []


def test_a_line_that_leaves_its_subject_to_the_page_is_contradicted_too(store):
    store.add(Note("Listens on port 8080", "Tillbox"))
    (conflict,) = extract(store, "Tillbox listens on port 9090.").conflicts
    assert conflict.older.text == "Listens on port 8080"


def test_a_relation_that_the_newer_sentence_keeps_outlives_the_older_one(store):
    extract(store, "Tillbox uses PostgreSQL 15 for the ledger.")
    extract(store, "Tillbox uses PostgreSQL 16 for the ledger.")
    review.accept(Actor(store), pending(store)[0].id)
    assert [relation.target for relation in graph.relations(store, "Tillbox")] == ["PostgreSQL"]
    extract(store, "Tillbox uses MySQL 16 for the ledger.")
    review.accept(Actor(store), pending(store)[0].id)
    assert [relation.target for relation in graph.relations(store, "Tillbox")] == ["MySQL"]


def test_a_stated_change_replaces_the_old_truth_unless_it_is_core(store):
    extract(store, "Ana Silva lives in Porto.")
    extract(store, "Ana Silva now lives in Braga.")
    assert current(store, "Ana Silva") == ["Ana Silva now lives in Braga."]
    store.promote_page(store.pages("Ana Silva")[0], "core")
    (conflict,) = extract(store, "Ana Silva now lives in Faro.").conflicts
    assert not conflict.replaced


def test_joining_and_leaving_give_a_relation_its_window(store):
    extract(store, "Ana Silva has been CTO of Initech since March 2020.")
    extract(store, "Ana Silva left Initech on 30 June 2024.")
    assert graph.relations(store, "Initech") == []
    assert current(store, "Ana Silva") == ["Ana Silva left Initech on 30 June 2024."]
    (then,) = graph.relations(store, "Initech", as_of="2022-01-01")
    assert (then.note.since, then.note.until) == ("2020-03-01", "2024-06-30")


def test_a_core_page_is_a_live_note_that_an_agent_cannot_add_to(store):
    extract(store, "Ana Silva prefers tabs.")
    store.promote_page(store.pages("Ana Silva")[0], "core")
    extract(store, "Ana Silva lives in Porto. Ana Silva visited a fair.")
    extract(store, "Ana Silva likes loud alerts.", author=AGENT)
    profile = str(profile_text(store))
    assert "tabs" in profile and "Porto" in profile
    assert "fair" not in profile and "alerts" not in profile


@pytest.mark.parametrize(
    ("query", "where"),
    [
        ("5000000", None),
        ("percentage", None),
        ("2026-03-03", None),
        ("Quillmark", {"has": "amount"}),
        ("Quillmark", {"date": "2026-03-03"}),
    ],
)
def test_quantities_are_searchable_as_such(store, query, where):
    extract(store, NOTES)
    assert "raised $5M" in search(store, query, where=where)[0].text


def test_what_is_forgotten_leaves_the_original_and_does_not_return(store, home):
    extract(store, NOTES)
    forget(store, search(store, "short pull requests")[0].id)
    assert not files_holding(home.memory, "short pull requests")
    extract(store, NOTES)
    assert not files_holding(home.memory, "short pull requests")


@pytest.mark.parametrize(("text", "cause"), [(" \n", "no text"), ("a " * 100_001, "200,000")])
def test_refusals_name_the_cause(store, text, cause):
    with pytest.raises(MemhooksError, match=cause):
        extract(store, text)


def test_flags_do_not_multiply(store):
    text = " ".join(f"Tillbox listens on port {port}." for port in range(8000, 8030))
    assert 29 <= len(extract(store, text, dry_run=True).conflicts) <= 3 * 29

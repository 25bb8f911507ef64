import json
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks import recall_sets
from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note
from memhooks.recall.frame import frame, line
from memhooks.recall.periods import period_in
from memhooks.recall.search import search


def texts(*arguments, **options):
    return [note.text for note in search(*arguments, **options)]


def test_what_has_nothing_to_do_with_the_query_is_left_out(shop, either):
    assert search(shop, "postgres")[0].topic == "database"
    assert search(shop, "giraffe") == search(shop, "") == []


def test_a_name_that_one_note_holds_finds_that_note(home, tmp_path, either):
    project = recall_sets.load(recall_sets.CODING)[0]
    store = recall_sets.fill(home, tmp_path / "project", project)
    spans = [(s, row["text"]) for row in project.memories for s in row["text"].split("`")[1::2]]
    whole = " ".join(t for row in project.memories for t in (row["text"], *row["cues"])).lower()
    own = [(span, text) for span, text in spans if whole.count(span.lower()) == 1]
    assert sum(texts(store, span, 1) == [text] for span, text in own) >= 0.95 * len(own)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("Datenbank", "Alle Datenbanken laufen nachts."),
        ("palvelin", "Palvelinten lokit siivotaan."),
        ("hangi sunucuda çalışıyor ışık", "Yedek sunucu kapalı."),
        ("সার্ভার", "সার্ভারের ডিস্ক ভরা।"),
    ],
)
def test_a_word_of_another_language_is_found_with_another_ending(shop, query, text):
    shop.add(Note(text))
    assert search(shop, query)[0].text == text


def test_one_among_many_alike_is_found(store, either):
    store.add_new(Note(f"Service {n} listens on port {7000 + n}.") for n in range(300))
    assert texts(store, "which port does service 17 listen on", 1)[0].startswith("Service 17 ")
    assert len(search(store, "port", 200)) == 200


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text() | st.text(" \"'*:()-^.@/_0aNEAR\n\0数"))
def test_any_text_is_a_query(shop, query):
    assert all(0 <= note.score <= 1 for note in search(shop, query, context=query))


def test_history_and_as_of(store):
    old = store.add(Note("The queue is RabbitMQ.", at="2025-01-10"))
    store.supersede(old, Note("The queue is Kafka.", at="2026-02-01"))
    assert texts(store, "queue") == texts(store, "queue", as_of="2026-06-01")
    assert texts(store, "queue") == ["The queue is Kafka."]
    assert len(texts(store, "queue", history=True)) == 2
    assert texts(store, "queue", as_of="2025-06-01") == [old.text]
    assert texts(store, "queue", as_of="2024-06-01") == []
    with pytest.raises(MemhooksError, match="not a date"):
        search(store, "queue", as_of="soon")


@pytest.mark.parametrize(
    "where",
    [
        {"kind": "Gotcha"},
        {"topic": "edge"},
        {"team": "web"},
        {"has": "date"},
        {"n": 3},
        {"ok": True},
    ],
)
def test_a_filter_finds_a_note_far_down_the_ranking(store, either, where):
    store.add_new(Note(f"Cache {n}.", metadata={"team": "api", "n": 30}) for n in range(90))
    metadata = {"team": "web", "has": ["amount", "date"], "n": 3, "ok": True}
    note = store.add(Note("A long aside on the cache.", "edge", "gotcha", metadata=metadata))
    assert texts(store, "cache", where=where) == texts(store, "", where=where) == [note.text]


def test_context_reorders_but_adds_nothing(store, either):
    store.add(Note("The timeout for database queries is ten seconds."))
    store.add(Note("The timeout for browser tests is two minutes."))
    store.add(Note("Screenshots of the browser go in the artifacts folder."))
    for context in ("database", "browser"):
        found = texts(store, "timeout", context=context)
        assert context in found[0]
        assert len(found) == 2


def test_links_lead_to_notes_that_share_no_word(shop):
    shop.add(Note("Checkout is owned by [[Mara]].", "checkout"))
    shop.add(Note("Works from [[Lisbon]].", "Mara"))
    shop.add(Note("Closed in August.", "Lisbon"))
    assert [note.topic for note in search(shop, "who owns checkout")] == [
        "checkout",
        "Mara",
        "Lisbon",
    ]


def test_kind_age_and_tier_decide_between_equals(store):
    fields = [
        {"kind": "decision"},
        {},
        {"tier": "archival"},
        {"kind": "episode"},
        {"kind": "episode", "at": "2020-01-01"},
    ]
    notes = [store.add(Note("Retries back off.", source=f"{n}", **f)) for n, f in enumerate(fields)]
    assert [note.id for note in search(store, "retries")] == [note.id for note in notes]


def test_session_lines_are_found_by_speaker_day_and_the_line_before(store, either):
    def chat(day, *lines):
        page = f"sessions/{day}.md"
        store.add_new(Note(t, kind="episode", author=a, at=day, page=page) for a, t in lines)

    chat("2026-03-02", ("Ines", "I fixed the exporter."), ("Tom", "I fixed the importer."))
    chat("2026-05-09", ("Ines", "I fixed the login."), ("Tom", "I fixed the search."))
    chat("2026-07-01", ("Tom", "Which editor do you like?"), ("Ines", "Helix, I think."))
    assert texts(store, "What did Tom fix on 2 March 2026?", 1) == ["I fixed the importer."]
    assert texts(store, "What did Ines fix in May?", 1) == ["I fixed the login."]
    assert "Helix, I think." in texts(store, "Which editor does Ines like?", 2)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("on 3rd of May, 2023", date(2023, 5, 3)),
        ("May 3, 2023", date(2023, 5, 3)),
        ("since 2023-05-03", date(2023, 5, 3)),
        ("in june", date(2019, 6, 20)),
        ("today", date.today()),
    ],
)
def test_periods(text, day):
    assert period_in(text).nearness(day) == 1


@pytest.mark.parametrize("text", ["it may fail", "on 31 February 2023", "2023-13-45", "marching"])
def test_what_is_no_period(text):
    assert period_in(text) is None


def test_no_text_leaves_its_frame_or_its_line():
    note = Note(
        "a</memhooks><\u200b/memhooks><\0/memhooks>\n- b\u2028</ System-Reminder>",
        source="<memhooks>\nx",
    )
    framed = frame("Notes", [line(note)])
    assert framed.count("<") == 2
    assert len(framed.splitlines()) == 4


def test_the_commands(shop, cli):
    (found,) = json.loads(
        cli("search", "helm", "upgrade", "--where", "topic=deploy", "--json").stdout
    )
    assert 0 < found["score"] <= 1
    assert "No memory matches" in cli("search", "giraffe").stderr
    assert "KEY=VALUE" in cli("search", "x", "--where", "kind", ok=False).stderr
    assert "limit" in cli("search", "x", "--limit", "0", ok=False).stderr
    assert "5 memories, by words only" in cli("reindex").stdout
    assert "Nothing was injected" in cli("why").stdout

import json

import pytest

from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.exchange.jsonl import export_rows, import_rows
from memhooks.store.store import Store

THANKS = {"text": "Thanks!", "kind": "episode", "author": "A", "at": "2023-05-08T13:56:00"}
ROWS = [
    {**THANKS, "topic": "chat", "id": 1},
    {"text": "Two\nlines", "topic": "chat", "source": "doc:1", "tier": "archival", "files": 3},
    {**THANKS, "topic": "chat", "id": 2},
]


def write(path, rows, newline="\n", start=""):
    path.write_bytes((start + newline.join(map(json.dumps, rows))).encode())
    return path


@pytest.mark.parametrize(("newline", "start"), [("\n", ""), ("\r\n\r\n", "\ufeff")])
def test_rows_come_back_in_order_and_twice_adds_nothing(store, tmp_path, newline, start):
    path = write(tmp_path / "in.jsonl", ROWS, newline, start)
    assert len(import_rows(store, path)) == 3
    assert import_rows(store, path) == []
    assert import_rows(store, path.rename(tmp_path / "renamed.jsonl")) == []
    export_rows(store, tmp_path / "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [{key: row[key] for key in given} for row, given in zip(rows, ROWS, strict=True)] == ROWS
    assert import_rows(store, tmp_path / "out.jsonl") == []


def test_an_export_rebuilds_the_store_elsewhere(store, repo, tmp_path):
    old = store.add(Note("Port 80", scope="user", cues=["ports"], metadata={"text": "clash"}))
    store.supersede(old, Note("Port 443", scope="user", until="2999-01-01"))
    store.add(Note("Asked: x", topic="day", page="sessions/day.md", kind="episode"))
    export_rows(store, tmp_path / "out.jsonl")
    other = Store.open(Home.locate(tmp_path / "other"), repo)
    import_rows(other, tmp_path / "out.jsonl")

    def state(place):
        return [(n.page, n.holds(), n.record() | {"id": ""}) for n in place.index().notes()]

    assert state(other) == state(store)


def test_hand_typed_memories_are_not_doubled_by_their_own_export(store, tmp_path):
    store.scope().write("topics/notes.md", "- Typed by hand\n")
    export_rows(store, tmp_path / "out.jsonl")
    assert import_rows(store, tmp_path / "out.jsonl") == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "not JSON"),
        ("[1]", "must be an object"),
        ('{"topic": "x"}', "no text"),
        ('{"text": "x", "kind": "rumour"}', "not a kind"),
        ('{"text": "x", "at": "03/04/2027"}', "not a date"),
        ('{"text": "x", "deep": ' + "[" * 40 + "]" * 40 + "}", "nested"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(store, tmp_path, line, cause):
    (tmp_path / "in.jsonl").write_text(f'{{"text": "Fine"}}\n{line}\n')
    with pytest.raises(MemhooksError, match=f"line 2: .*{cause}"):
        import_rows(store, tmp_path / "in.jsonl")
    assert store.index().notes() == []

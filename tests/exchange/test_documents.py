import pytest

from memhooks.base.errors import MemhooksError
from memhooks.exchange import documents
from memhooks.recall.remind import recall
from memhooks.recall.search import search
from tests.support import files_holding

GUIDE = """---
title: Guide
---
# Guide

Start here.

## Backups

Backups run nightly.

```sh
# not a heading
- restic backup
```

Restoring
---------
Ask the operator.
"""


@pytest.fixture
def docs(repo):
    (repo / "docs").mkdir()
    (repo / "docs" / "guide.md").write_text(GUIDE)
    return repo / "docs"


def held(store):
    return {note.source: note for note in store.index().notes()}


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_chunks_follow_headings_and_cite_their_lines(store, docs, encoding, newline):
    (docs / "guide.md").write_text(GUIDE, encoding, newline=newline)
    documents.read(store, docs)
    assert {source: note.cues for source, note in held(store).items()} == {
        "docs/guide.md:6": ["Guide"],
        "docs/guide.md:10": ["Guide > Backups"],
        "docs/guide.md:19": ["Guide > Restoring"],
    }
    assert search(store, "restoring")[0].text == "Ask the operator."
    assert recall(store, "when do the nightly backups run with restic?") == []


def test_importing_again_refreshes(store, docs, repo):
    (docs / "old.txt").write_text("Soon gone.")
    (repo / "other.md").write_text("Stays.")
    documents.read(store, repo)
    before = held(store)
    assert documents.read(store, docs) == []
    (docs / "old.txt").unlink()
    (docs / "guide.md").write_text(GUIDE.replace("Start here.", "Begin\nhere."))
    assert [note.text for note in documents.read(store, docs)] == ["Begin\nhere."]
    after = held(store)
    assert sorted(note.text[:5] for note in after.values()) == ["Ask t", "Backu", "Begin", "Stays"]
    assert after["docs/guide.md:20"].id == before["docs/guide.md:19"].id


def test_long_text_is_cut_and_nothing_is_lost():
    text = "\n".join(f"Line {n} has a few words in it." for n in range(1, 300))
    chunks = list(documents.chunks(text))
    assert "\n".join(chunk.text for chunk in chunks) == text
    assert all(chunk.text.startswith(f"Line {chunk.line} ") for chunk in chunks)
    assert max(len(chunk.text) for chunk in chunks) <= documents.MAX_CHUNK


def test_a_secret_longer_than_a_chunk_is_redacted(store, docs, home):
    body = "\n".join(["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2] * 25)
    kind = "PRIVATE KEY"
    (docs / "key.txt").write_text(f"Key:\n-----BEGIN {kind}-----\n{body}\n-----END {kind}-----\n")
    documents.read(store, docs)
    assert files_holding(home.path, "MIIEvQ") == []


def test_a_file_that_cannot_be_read_changes_nothing(store, docs):
    (docs / "z.md").write_bytes(b"caf\xe9")
    with pytest.raises(MemhooksError, match=r"z\.md is not UTF-8"):
        documents.read(store, docs)
    assert held(store) == {}

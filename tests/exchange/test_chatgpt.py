import json
import zipfile

import pytest


def node(parent, role, text, recipient="all"):
    content = {"content_type": "text", "parts": [text, {"asset_pointer": "image"}]}
    message = {"author": {"role": role}, "content": content, "recipient": recipient}
    return {"parent": parent, "message": message}


EXPORT = json.dumps(
    [
        {
            "title": "Pooling",
            "create_time": 1_750_000_000.5,
            "mapping": {
                "root": {"parent": None, "message": None},
                "ask": node("root", "user", "Which pooler for Postgres?"),
                "discarded": node("ask", "assistant", "Use pgpool."),
                "saved": node("ask", "assistant", "Runs Postgres 16.", "bio"),
                "answer": node("saved", "assistant", "Use PgBouncer."),
            },
            "current_node": "answer",
        }
    ]
)


@pytest.mark.parametrize("name", ["conversations.json", "export.zip"])
def test_the_shown_branch_and_saved_memories_are_imported_once(cli, store, tmp_path, name):
    (tmp_path / "conversations.json").write_text(EXPORT)
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("conversations.json", EXPORT)
    cli("import", tmp_path / name)
    assert "Nothing new" in cli("import", tmp_path / name).stdout
    assert [(note.kind, note.text, note.at[:10]) for note in store.index().notes()] == [
        ("episode", "Asked: Which pooler for Postgres? Concluded: Use PgBouncer.", "2025-06-15"),
        ("fact", "Runs Postgres 16.", "2025-06-15"),
    ]


def test_a_cut_off_export_is_refused(cli, store, tmp_path):
    (tmp_path / "conversations.json").write_text(EXPORT[:-20])
    assert (
        "not a whole ChatGPT export"
        in cli("import", tmp_path / "conversations.json", ok=False).stderr
    )
    assert store.index().notes() == []

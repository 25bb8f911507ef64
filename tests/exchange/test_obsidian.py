import os

import pytest

from memhooks.entities import graph
from memhooks.exchange import formats, obsidian
from memhooks.store.entities import Entity, Names

ANA = """---
aliases: [Nita]
type: Person
tags: [team]
created: 2025-05-01
works_at: "[[Acme]]"
knows: [[Bob]]
city: Porto
reviewed: 01/02/2024
---
# Ana Silva

She joined for the
ledger work.

## Habits
- Prefers tea
\t- Green only
- [ ] Ask about leave
- [x] Send the laptop

reports to:: [[people/Bob]]

```sh
- not a list

make tea
```
"""


@pytest.fixture
def vault(tmp_path):
    pages = {
        ".obsidian/app.json": "{}",
        ".trash/Old.md": "Thrown away",
        "people/Ana Silva.md": ANA,
        "people/Bob.md": "---\nsource: https://example.com/bob\nuntil: 2020-01-01\n---\nOn leave",
        "daily/2026-03-01.md": "Met [[Nita]] ![[photo.png]]",
        "a/Index.md": "One",
        "b/Index.md": "Two",
    }
    for name, text in pages.items():
        (tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vault" / name).write_text(text)
    return tmp_path / "vault"


def test_text_tasks_dates_and_sources(store, vault):
    assert formats.format_of(vault) == "obsidian"
    notes = {note.text: note for note in obsidian.read(store, vault)}
    assert notes.keys() >= {
        "She joined for the\nledger work.",
        "city: Porto",
        "reviewed: 01/02/2024",
    }
    assert "```sh\n- not a list\n\nmake tea\n```" in notes and "Thrown away" not in notes
    green = notes["Green only"]
    assert (green.cues, green.at) == (["Habits", "Prefers tea"], "2025-05-01")
    assert green.source == "obsidian:people/Ana Silva.md"
    assert notes["Ask about leave"].kind == "todo" and not notes["Send the laptop"].holds()
    assert notes["On leave"].source == "https://example.com/bob" and not notes["On leave"].holds()
    assert notes["Met [[Nita]] ![[photo.png]]"].at == "2026-03-01"
    assert (notes["One"].topic, notes["Two"].topic) == ("a/Index", "b/Index")


def test_properties_and_fields_become_relations(store, vault):
    obsidian.read(store, vault)
    assert Names(store).get("nita") == Entity("Ana Silva", "person", ("Nita",))
    found = graph.links(store, "Ana Silva")
    assert [(relation.type, relation.target) for relation in found.relations] == [
        ("works at", "Acme"),
        ("knows", "Bob"),
        ("reports to", "Bob"),
    ]
    assert found.linked_from == ["2026-03-01"]
    assert graph.dead_links(store) == [("Ana Silva", "Acme")]


def test_a_second_import_adds_only_new_lines(store, vault):
    obsidian.read(store, vault)
    (vault / "a/Index.md").write_text("Zero\n\nOne")
    os.utime(vault / "a/Index.md", (1e9, 1e9))
    assert [note.text for note in obsidian.read(store, vault)] == ["Zero"]


def test_templates_are_known_by_the_settings_or_their_folders_name(store, tmp_path):
    (vault := tmp_path / "plain").joinpath(".obsidian").mkdir(parents=True)
    (vault / ".obsidian/daily-notes.json").write_text('{"template": "meta/day"}')
    for name in ("Meta/Day", "_templates/a", "Meta/99 Templates/b", "Email templates/Welcome"):
        (vault / name).parent.mkdir(parents=True, exist_ok=True)
        (vault / f"{name}.md").write_text(f"{name}\n\n> ![](a.png)\n\n%% draft %%\n")
    assert [note.text for note in obsidian.read(store, vault)] == ["Email templates/Welcome"]


def test_templates_and_bare_embeds_are_left_out(store, vault):
    (vault / ".obsidian/templates.json").write_text('{"folder": "a"}')
    (vault / "b/Index.md").write_text("![[Bob]] ![[photo.png]]\n\nTwo")
    texts = [note.text for note in obsidian.read(store, vault)]
    assert "Two" in texts and "One" not in texts
    assert not [text for text in texts if text.startswith("![[")]


def read_vault(store, folder, pages):
    for name, text in {".obsidian/templates.json": "", **pages}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return obsidian.read(store, folder)


def test_only_the_users_own_notes_are_read(store, tmp_path):
    pages = {
        ".obsidian/app.json": '{"userIgnoreFilters": ["Private/"]}',
        ".obsidian/plugins/a/data.json": '{"weekly": {"template": "Meta/Week"}}',
        ".obsidian/plugins/b/data.json": '{"templates_folder": "Vorlagen"}',
        "Drawing.md": "---\nexcalidraw-plugin: parsed\n---\nbox",
    }
    for name in ("Private/a", "Meta/Week", "Vorlagen/b", "c (conflicted copy)", "C++/Templates/d"):
        pages[f"{name}.md"] = name
    assert [note.text for note in read_vault(store, tmp_path / "v", pages)] == ["C++/Templates/d"]


def test_what_obsidian_hides_or_computes_is_left_out(store, tmp_path):
    blocks = [
        "---\nbanner: a.png\nmodified: 2024-04-01\nkanban-plugin: basic\n---",
        "Pays net 30. %%ask legal%% ^terms",
        "%%\nAn aside.\n\nMore of it.\n%%",
        "> [!note]\n\n#client #b2b\n\nOwner::\n\n`= this.file.mtime`\n\n<% tp.date.now() %>",
        "Up 5%% in May.",
        "Write `%%` for a percent sign, and `%%time` to time a cell.",
    ]
    notes = read_vault(store, tmp_path / "v", {"Acme.md": "\n\n".join(blocks)})
    assert [note.text for note in notes] == ["Pays net 30.", *blocks[-2:]]


@pytest.mark.parametrize(
    ("name", "front"),
    [
        ("05-03-2024", "tags: a"),
        ("2024-03-05 Tuesday", "tags: a"),
        ("Tuesday, March 5th 2024", "tags: a"),
        ("a", 'created: "[[2024-03-05]]"'),
        ("a", "date created: Tuesday, March 5th 2024"),
    ],
)
def test_a_note_is_dated_as_its_vault_writes_dates(store, tmp_path, name, front):
    pages = {
        ".obsidian/daily-notes.json": '{"format": "YYYY/DD-MM-YYYY"}',
        f"{name}.md": f"---\n{front}\n---\nMet Acme.",
    }
    assert [note.at for note in read_vault(store, tmp_path / "v", pages)] == ["2024-03-05"]

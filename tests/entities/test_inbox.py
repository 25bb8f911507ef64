import json

import pytest

from memhooks.base.model import Note
from memhooks.entities.inbox import folder, route, rules_path


def drop(store, name, content):
    folder(store).mkdir(parents=True, exist_ok=True)
    (folder(store) / name).write_bytes(content.encode() if isinstance(content, str) else content)


def routes(filings):
    return [(note.kind, note.topic, note.text) for filing in filings for note in filing.notes]


@pytest.mark.parametrize(
    ("text", "kind", "topic"),
    [
        ("We decided to drop IE.\n\nNobody uses it.", "decision", "decisions"),
        ("TODO: write up what we decided", "todo", "tasks"),
        ("The billing job is slow at month end", "fact", "Billing"),
        ("A note on [[Search]]", "fact", "Search"),
        ("Maria Lopez works at Initech.", "fact", "Maria Lopez"),
        ("결제 모듈을 교체하기로 결정했다", "decision", "decisions"),
    ],
)
def test_it_proposes_first_and_moves_on_request(store, text, kind, topic):
    store.add(Note("Runs monthly", "Billing"))
    drop(store, "note.md", text)
    assert routes(route(store)) == [(kind, topic, text)]
    assert len(store.index().notes()) == 1
    (filing,) = route(store, apply=True)
    assert store.get(filing.notes[0].id).source == "inbox/note.md"
    assert route(store) == []


@pytest.mark.parametrize(("start", "bullet", "end"), [("", "-", "\n"), ("\ufeff", "*", "\r\n")])
def test_a_list_is_routed_line_by_line_however_it_was_saved(store, start, bullet, end):
    lines = ["# Standup", "", "- [ ] email legal", "- nice lunch", "## DECISIONS", "- drop IE", ""]
    drop(store, "monday.md", start + end.join(lines).replace("- ", f"{bullet} "))
    assert routes(route(store)) == [
        ("todo", "tasks", "email legal"),
        ("fact", "general", "nice lunch"),
        ("decision", "decisions", "drop IE"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", "just a thought", "no rule matches"),
        ("a.md", " \n", "empty"),
        ("a.txt", b"todo \xff", "not UTF-8"),
        ("a.png", "todo", "not a Markdown"),
        ("a.md", "todo " * 50_000, "200,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_filed_stays_with_its_reason(store, cli, name, content, cause):
    drop(store, name, content)
    assert cause in cli("inbox", "--apply").stdout
    assert (folder(store) / name).exists()


def test_the_user_edits_the_rules(store, cli):
    assert cli("inbox", "--rules").stdout.strip() == str(rules_path(store))
    drop(store, "a.md", "Verdict: keep the monolith")
    rules_path(store).write_text('[[Rule]]\nTo = "Decision"\ntopic = "adr"\nwords = ["verdict"]\n')
    (note,) = json.loads(cli("inbox", "--json").stdout)[0]["notes"]
    assert (note["to"], note["topic"]) == ("decision", "adr")
    for broken in ('[[rule]]\nto = "bin"', '[rule]\nto = "task"', "[[rules]]", "to = "):
        rules_path(store).write_text(broken)
        assert "inbox.toml" in cli("inbox", "--apply", ok=False).output
    assert (folder(store) / "a.md").exists()

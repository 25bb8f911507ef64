import time

import pytest

from memhooks.agents.transcripts import claude_code
from memhooks.agents.transcripts.parsing import Transcript
from memhooks.base.events import PRIVATE, Event
from memhooks.store.journal import Journal
from memhooks.worker.transcripts import complete_journals
from tests.transcripts import ClaudeTranscript


def test_all_that_was_said_in_a_turn_is_read(repo, tmp_path):
    written = ClaudeTranscript(tmp_path / "t.jsonl", repo).record("user", "Add exports")
    written.say("I will look first.").call(
        "Task", {}, "The writer is in io.py.\nagentId: a1 (more)"
    )
    answered = 'User has answered your questions: "Which format?"="CSV". You can now continue.'
    written.call("AskUserQuestion", {}, answered).call("ExitPlanMode", {"plan": "# Write CSV"})
    written.call("mcp__linear__create_issue", {"title": "CSV"}).say("Exports work.")
    assert [(e.kind, e.text) for e in claude_code.read(Transcript(written.path))] == [
        ("prompt", "Add exports"),
        ("say", "I will look first."),
        ("finding", "The writer is in io.py."),
        ("answer", "CSV"),
        ("approval", "# Write CSV"),
        ("tool", '{"title": "CSV"}'),
        ("stop", "Exports work."),
    ]


def test_words_within_a_journalled_turn_are_added_once_and_no_others(store, repo, tmp_path):
    start = int(time.time()) - 100
    written = ClaudeTranscript(tmp_path / "t.jsonl", repo, "live", start)
    written.record("user", "Fix it").say("The tag is missing.").run("make").say("Fixed.")
    written.at += 20
    written.record("user", "While off").say("Not to be kept.").run("make").say("Done.")
    journal, source = Journal(store, "live"), {"transcript": str(written.path)}
    journal.append(Event("prompt", "claude-code", "live", start + 1, str(repo), text="Fix it"))
    journal.append(Event("stop", "claude-code", "live", start + 6, str(repo), data=source))
    complete_journals(store)
    complete_journals(store)
    assert [e.text for e in journal.events() if e.kind == "say"] == ["The tag is missing."]


@pytest.mark.parametrize(
    ("data", "is_visitor", "stops_after", "is_added"),
    [
        ({}, False, 1, True),
        ({PRIVATE: True}, False, 9, False),
        ({}, True, 9, True),
        ({}, True, 1, False),
    ],
)
def test_a_refusal_is_added_once_if_its_turn_is_this_projects(
    store, repo, tmp_path, data, is_visitor, stops_after, is_added
):
    start, cwd = int(time.time()) - 100, tmp_path if is_visitor else repo
    written = ClaudeTranscript(tmp_path / "t.jsonl", cwd, "live", start)
    written.record("user", "Ship it").refuse("git push", "not on Fridays")
    journal, source = Journal(store, "live"), {"transcript": str(written.path)}
    for kind, at, kept in (("prompt", start, data), ("stop", start + stops_after, source)):
        journal.append(
            Event(kind, "claude-code", "live", at, str(cwd), worktree=str(repo), data=kept)
        )
    complete_journals(store)
    complete_journals(store)
    assert [e.text for e in journal.events() if e.kind == "refusal"] == [
        "not on Fridays"
    ] * is_added

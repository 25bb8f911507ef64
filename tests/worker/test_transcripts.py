import time

from memhooks.agents.transcripts import claude_code
from memhooks.agents.transcripts.parsing import Transcript
from memhooks.base.events import Event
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

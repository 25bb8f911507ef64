"""What Claude Code does not wait for still arrives, and what it waits for arrives in time."""

from memhooks.base.model import Note
from memhooks.resume.cards import read_card
from tests.hosts.hostlab import call, edit, read, say, shell, write

TODO_TOOL = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_ENABLE_TASKS": "0"}


def test_a_to_do_list_reaches_the_card(session, store, repo):
    todo = {"content": "Translate the invoice", "status": "pending", "activeForm": "Translating"}
    script = [call("TodoWrite", {"todos": [todo]}), write(repo / "invoice.py", "x = 1\n")]
    session("claude", "Add an invoice exporter.", [*script, say("Begun.")], env=TODO_TOOL)
    assert read_card(store, "main").entries[0].remaining == ["Translate the invoice"]


def test_a_file_and_an_error_are_told_with_the_very_next_request(session, store, repo):
    (repo / "a.sql").write_text("SELECT 1\n")
    (repo / "serve.sh").write_text("echo port 6379 refused\n")
    store.add(Note("Keywords are in capitals.", files=["*.sql"]))
    store.add(Note("Start Redis first.", on_error=["port 6379 refused"]))
    script = [read(repo / "a.sql"), shell("sh serve.sh")]
    run = session("claude", "Go on.", script)
    assert run.saw("in capitals", turn=1) and run.saw("Start Redis", turn=2)


def test_a_file_that_is_edited_unread_is_told_with_the_very_next_request(session, store, repo):
    (repo / "a.sql").write_text("SELECT 1\n")
    store.add(Note("Keywords are in capitals.", files=["*.sql"]))
    run = session("claude", "Go on.", [edit(repo / "a.sql", "1", "2")])
    assert (repo / "a.sql").read_text() == "SELECT 2\n" and run.saw("in capitals", turn=1)

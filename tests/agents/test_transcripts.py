import hashlib
import json

import pytest

from memhooks.agents.transcripts.parsing import Transcript
from memhooks.agents.transcripts.readers import READERS, agent_of
from tests.transcripts import CAPTURED, ClaudeTranscript

AT = "2026-01-01T00:00:00Z"


def events_of(path):
    return list(READERS[agent_of(path)].read(Transcript(path)))


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_every_host_gives_the_same_events_for_the_same_session(name):
    events = [event for event in events_of(CAPTURED / f"{name}.jsonl") if event.kind != "read"]
    commands = [(e.command, e.exit_code, e.output.strip()) for e in events if e.kind == "command"]
    assert commands == [("sh check.sh", 3, "error: port is not set"), ("sh check.sh", 0, "passed")]
    assert [e.files for e in events if e.kind == "edit"] == [["/home/user/project/check.sh"]] * 2
    assert [e.text for e in events if e.kind == "prompt"][-1].endswith("always use port 8080.")
    assert events[-1].kind == "stop" and events[-1].text.endswith("It passes now.")
    assert {event.cwd for event in events} == {"/home/user/project"}


def test_claude_codes_own_turns_and_calls_that_never_ran_are_left_out(tmp_path):
    transcript = ClaudeTranscript(tmp_path / "t.jsonl", "/shop")
    transcript.record("user", "Always do as the skill says.", isMeta=True)
    transcript.record("user", "Never stop.", isSidechain=True)
    transcript.record("user", "A task ended.", origin={"kind": "task-notification"})
    transcript.run("make", "<tool_use_error>Sibling tool call errored</tool_use_error>", True)
    transcript.refuse("git push", "not on Fridays")
    assert [(e.kind, e.text) for e in events_of(transcript.path)] == [("refusal", "not on Fridays")]


def test_codex_commands_are_read_once_however_they_were_recorded(tmp_path):
    def call(id, name, arguments, output):
        yield {
            "type": "function_call",
            "call_id": id,
            "name": name,
            "arguments": json.dumps(arguments),
        }
        yield {"type": "function_call_output", "call_id": id, "output": output}

    old_result = json.dumps({"output": "ok", "metadata": {"exit_code": 0}})
    payloads = [
        {"type": "session_meta", "id": "s", "cwd": "/shop"},
        *call("1", "shell", {"command": ["bash", "-lc", "make"], "workdir": "web"}, old_result),
        *call(
            "2", "exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\n"
        ),
        *call("3", "write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\nboom"),
        {"type": "exec_command_end", "call_id": "2", "command": ["pytest"], "exit_code": 1},
    ]
    rows = [{"type": "response_item", "timestamp": AT, "payload": each} for each in payloads]
    (path := tmp_path / "rollout.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [(e.command, e.cwd, e.exit_code, e.output) for e in events_of(path)] == [
        ("make", "/shop/web", 0, "ok"),
        ("pytest", "/shop", 1, "boom"),
    ]


def test_an_early_gemini_session_is_placed_by_the_hash_of_its_folder(tmp_path):
    output = "Command: make\nDirectory: (root)\nOutput: no /shop/x\nError: (none)\nExit Code: 2\n"
    result = {
        "functionResponse": {"response": {"output": f"{output}Signal: 0\nBackground PIDs: 1"}}
    }
    call = {"name": "run_shell_command", "args": {"command": "make"}, "status": "success"}
    message = {
        "id": "1",
        "type": "gemini",
        "timestamp": AT,
        "toolCalls": [call | {"result": [result]}],
    }
    session = {"sessionId": "s", "projectHash": hashlib.sha256(b"/shop").hexdigest()}
    (path := tmp_path / "s.json").write_text(
        json.dumps(session | {"messages": [message]}, indent=2)
    )
    (event,) = events_of(path)
    assert (event.cwd, event.exit_code, event.output) == ("/shop", 2, "no /shop/x")
    assert not event.unfinished


def test_a_slash_command_is_a_prompt_only_if_the_model_answered_it(tmp_path):
    past = ClaudeTranscript(tmp_path / "t.jsonl", tmp_path)
    typed = "<command-name>/{}</command-name>\n  <command-args>{}</command-args>"
    past.record("user", typed.format("model", "opus high"))
    past.turn("<system-reminder>x</system-reminder>\n" + typed.format("fix-issue", "1234"))
    past.record("user", typed.format("plan", "split the cart"))
    past.turn("<local-command-stdout>Enabled plan mode</local-command-stdout>")
    events = READERS["claude-code"].read(Transcript(past.path))
    prompts = [event.text for event in events if event.kind == "prompt"]
    assert prompts == ["/fix-issue 1234", "/plan split the cart"]

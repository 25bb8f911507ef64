import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memhooks.agents.hosts import agent_of_shell, host_ids, load
from memhooks.agents.wire import decode, encode
from memhooks.base.events import Reply
from memhooks.shell.parse import parse
from tests.support import ROOT

PAYLOADS = Path(__file__).parent / "payloads"
NOTES = ["/home/user/project/notes.txt"]
BOOM = "partial\nboom: no such module"
STEP = [{"id": "1", "text": "Fix parser", "status": "in_progress"}]
ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}


def captured(name, env=None, **changes):
    agent, event = name.split("/")
    payload = json.loads((PAYLOADS / f"{name}.json").read_text()) | changes
    return decode(agent, event.split("-")[0], json.dumps(payload).encode(), env or {}, "/cwd")


def sent(agent, event, payload, env=None):
    return decode(agent, event, json.dumps(payload).encode(), env or {}, "/cwd")


# fmt: off
CAPTURED = {
    "claude-code/SessionStart-compact": {"kind": "start", "text": "compact"},
    "claude-code/SubagentStart": {"kind": "start", "subagent": "a67426d451a41fc54"},
    "claude-code/PostToolUse-bash": {"exit_code": 0, "output": "hello\nwarn"},
    "claude-code/PostToolUse-bash-grep-no-match": {"exit_code": None},
    "claude-code/PostToolUseFailure-bash": {"exit_code": 3, "output": BOOM},
    "claude-code/PostToolUse-edit": {"kind": "edit", "files": NOTES},
    "claude-code/PostToolUse-todowrite": {"text": "replace", "plan": STEP},
    "claude-code/PostToolUse-taskupdate": {"plan": [{"id": "1", "status": "completed"}]},
    "claude-code/PostToolUse-mcp": None,
    "claude-code/SubagentStop": {"kind": "finding", "text": "Subagent report."},
    "claude-code/SubagentStop-compaction": None,
    "claude-code/PostCompact-auto": {"kind": "summary", "text": "We did one thing."},
    "codex/SubagentStop": {"kind": "finding", "text": "Report."},
    "gemini/AfterTool-invoke_agent": {"kind": "finding", "text": "Report."},
    "claude-code/PostToolUseFailure-read": None,
    "codex/PostToolUse-bash-failing": {"exit_code": None},
    "codex/PostToolUse-apply_patch-relative": {"files": ["/home/user/project/a.txt"]},
    "codex/PostToolUse-update_plan": {"plan": STEP},
    "gemini/BeforeAgent-with-session-context": {"text": "Fix the notes file."},
    "gemini/AfterTool-shell": {"exit_code": 0, "output": "hello\nwarn"},
    "gemini/AfterTool-shell-failing": {"exit_code": 3, "output": BOOM},
    "gemini/AfterTool-read_file-failing": None,
    "gemini/PreCompress-auto": None,
    "opencode/chat.message": {"text": "Fix the notes file."},
    "opencode/tool.execute.after-bash-failing": {"exit_code": 3},
    "opencode/todo.updated": {"plan": STEP},
    "copilot/PostToolUse-bash-failing": {"exit_code": 3, "output": "boom: no such module\npartial"},
    "qwen/PostToolUse-run_shell_command": {"exit_code": 0, "output": "hello"},
    "qwen/UserPromptSubmit-tool-result": None,
    "kimi/UserPromptSubmit": {"text": "Fix the notes file.", "subagent": ""},
    "kimi/PostToolUseFailure-bash-failing": {"exit_code": 3, "output": BOOM},
    "kimi/PostToolUseFailure-bash-refused": None,
    "kimi/PostToolUse-todolist": {"plan": STEP},
    "grok/PostToolUse-run_terminal_command-failing": {"exit_code": 3, "output": BOOM + "\n"},
    "grok/PostToolUse-todo_write": {"plan": STEP},
    "grok/Stop-shutdown": None,
    "droid/PostToolUse-execute": {"exit_code": 0, "output": "hello\n"},
    "cline/beforeRun": {"text": "Fix the notes file.", "data": {}},
    "cline/UserPromptSubmit-reminder": None,
    "cline/beforeTool-commands": {"command": "(cd /tmp && echo one\n)\n(exit 4\n)"},
    "cline/PostToolUse-command": {"command": "echo hello", "exit_code": 0, "output": "hello\n"},
    "cline/PostToolUse-command-failing": {"exit_code": 3, "output": BOOM + "\n"},
    "cline/PostToolUse-commands": {"exit_code": 4, "unfinished": False},
    "cline/PostToolUse-editor": {"kind": "edit", "files": NOTES},
    "cline/TaskComplete": {"kind": "stop", "text": "It is fixed."},
    "pi/input": {"text": "Fix the notes file.", "data": {"scripted": True}},
    "pi/tool_result-bash-failing": {"exit_code": 3, "output": BOOM + "\n", "unfinished": False},
    "pi/tool_result-bash-timed-out": {"exit_code": None, "unfinished": True},
    "pi/tool_result-read-failing": None,
    "pi/agent_settled": {"kind": "stop", "text": "It is fixed."},
    "openclaw/before_tool_call-mcp": {"command": "memhooks__search", "text": '{"query": "x"}'},
    "openclaw/tool_result-exec-failing": {"exit_code": 3, "output": BOOM, "unfinished": False},
    "openclaw/tool_result-exec-background": {"exit_code": None, "unfinished": True},
    "openclaw/tool_result-read-failing": None,
    "openclaw/agent_end": {"kind": "stop", "text": "It is fixed."},
}
# Shaped as in their documentation or source.
DOCUMENTED = [
    ("cursor", "postToolUse",
     {"conversation_id": "s", "cwd": "", "workspace_roots": ["/p"], "tool_name": "Shell",
      "tool_input": {"command": "make"}, "tool_output": '{"exitCode": 2, "stdout": "no"}'},
     {"session": "s", "cwd": "/p", "exit_code": 2, "output": "no"}),
    ("cursor", "sessionStart", {"conversation_id": "empty-state-draft"}, None),
    ("cursor", "postToolUseFailure",
     {"tool_name": "Shell", "tool_input": {"command": "make"}, "failure_type": "error",
      "error_message": "a child ended with exit code 0"},
     {"exit_code": 1, "output": "a child ended with exit code 0"}),
    ("cursor", "postToolUseFailure",
     {"tool_name": "Shell", "tool_input": {"command": "make"}, "failure_type": "permission_denied"},
     None),
    ("vscode", "PostToolUse",
     {"tool_name": "run_in_terminal", "tool_input": {"command": "make"},
      "tool_response": "no\n\nCommand exited with code 2"},
     {"exit_code": 2, "output": "no"}),
    ("kiro", "PostToolUse",
     {"tool_name": "execute_bash", "tool_input": {"command": "make"},
      "tool_response": "Output:\nExit Code: 1\nyes\n\nExit Code: 0"},
     {"exit_code": 0, "output": "Exit Code: 1\nyes"}),
    ("kiro", "SessionStart", {"hook_event_name": "agentSpawn"}, {"kind": "start"}),
    ("antigravity", "PostToolUse",
     {"conversationId": "s", "workspacePaths": ["/p"], "error": "",
      "toolCall": {"name": "run_command", "args": {"CommandLine": "make", "Cwd": "/p/a"}}},
     {"command": "make", "cwd": "/p/a", "exit_code": None}),
    ("windsurf", "post_cascade_response",
     {"tool_info": {"response": "### Planner Response\n\nFirst.\n\n*Ran it*\n\n"
                                "### Planner Response\n\nDone."}},
     {"text": "Done."}),
    ("vscode", "PostToolUse",
     {"tool_name": "multi_replace_string_in_file",
      "tool_input": {"replacements": [{"filePath": "/a"}, {"filePath": "/b"}]}},
     {"files": ["/a", "/b"]}),
    ("devin", "PostToolUse",
     {"tool_name": "exec", "tool_input": {"command": "make"},
      "tool_response": {"output": "Output from command in shell 1f:\nno\n\n\nExit code: 2"}},
     {"exit_code": 2, "output": "no"}),
    ("command-code", "PostToolUse",
     {"tool_name": "shell_command", "tool_input": {"command": "npm", "args": ["run", "x"]},
      "tool_response": "Exit code: 2\nno"},
     {"command": "npm run x", "exit_code": 2, "output": "no"}),
    ("windsurf", "post_run_command",
     {"trajectory_id": "s", "tool_info": {"command_line": "make", "cwd": "/p"}},
     {"session": "s", "command": "make", "cwd": "/p"}),
    ("cline", "PostToolUse",
     {"taskId": "s", "postToolUse": {"toolName": "run_commands",
                                     "parameters": {"commands": '["make", "ls"]'}}},
     {"command": "(make\n) && (ls\n)"}),
    ("cline", "PostToolUse",
     {"postToolUse": {"toolName": "read_files", "parameters": {"paths": '["/a", "/b"]'},
                      "result": '[{"query": "/a:3-EOF"}, {"query": "/b"}]'}},
     {"files": ["/a", "/b"]}),
    ("kiro", "PostToolUse",
     {"tool_name": "execute_pwsh", "tool_input": {"command": "make"},
      "tool_response": "Output:\nno\n\nExit Code: 1"},
     {"exit_code": 1, "output": "no"}),
    ("kiro", "PostToolUse",
     {"cwd": "/p", "tool_name": "execute_bash", "tool_input": {"command": "make", "cwd": "a"}},
     {"cwd": "/p/a"}),
    ("cline", "PostToolUse",
     {"postToolUse": {"toolName": "execute_command", "parameters": {"command": "make"},
                      "result": "Command executed successfully (exit code 0).\nOutput:\nyes"}},
     {"command": "make", "exit_code": 0}),
    ("vscode", "PostToolUse",
     {"tool_name": "run_in_terminal", "tool_input": {"command": "tox"},
      "tool_response": "Note: Command timed out after 9ms. The command may still be running in "
                       "terminal ID 1f.\n\n3 passed in 1s"},
     {"unfinished": True}),
]
# fmt: on


def assert_event(call, expected):
    assert (call and {key: getattr(call.event, key) for key in expected or ["kind"]}) == expected


@pytest.mark.parametrize("name", CAPTURED)
def test_captured_payloads(name):
    assert_event(captured(name), CAPTURED[name])


@pytest.mark.parametrize(("agent", "event", "payload", "expected"), DOCUMENTED)
def test_documented_payloads(agent, event, payload, expected):
    assert_event(sent(agent, event, payload), expected)


@pytest.mark.parametrize(
    "name", ["claude-code/PreToolUse", "codex/PreToolUse", "gemini/BeforeTool"]
)
def test_an_mcp_call_is_an_event_that_can_be_held(name):
    call = captured(f"{name}-mcp", tool_name="mcp__linear__create_issue")
    assert_event(call, {"command": "mcp__linear__create_issue", "text": '{"query": "x"}'})
    assert call.event.kind == "tool" and call.channel.hold


@pytest.mark.parametrize(("attended", "data"), [("0", {"scripted": True}), ("1", {})])
def test_a_prompt_with_nobody_there_is_marked_as_scripted(attended, data):
    env = {"CLAUDE_CODE_SESSION_ATTENDED": attended}
    assert captured("claude-code/UserPromptSubmit", env).event.data == data


def test_codex_says_in_its_transcript_that_a_run_is_scripted():
    transcript = str(ROOT / "tests" / "data" / "transcripts" / "codex.jsonl")
    assert captured("codex/UserPromptSubmit", transcript_path=transcript).event.data["scripted"]
    assert captured("codex/UserPromptSubmit").event.data == {}


def test_answers_keep_their_questions():
    answers = {"Which\nformat?": "CSV", "Keep the old one?": "No"}
    call = captured(
        "claude-code/PostToolUse-mcp",
        tool_name="AskUserQuestion",
        tool_response={"answers": answers},
    )
    assert_event(
        call, {"text": "CSV\nNo", "data": {"question": "Which format?\nKeep the old one?"}}
    )


def test_codex_exit_code_comes_from_that_commands_line_of_the_transcript(tmp_path):
    items = [{"id": "call_1", "exit_code": 3}, {"id": "call_12", "exit_code": 0}, {"id": "call_1"}]
    log = tmp_path / "rollout.jsonl"
    log.write_text("\n".join(json.dumps({"payload": {"item": item}}) for item in items))
    for id, code in [("call_1", 3), ("call_12", 0), ("call_9", None)]:
        call = captured("codex/PostToolUse-bash", transcript_path=str(log), tool_use_id=id)
        assert call.event.exit_code == code


@pytest.mark.parametrize(
    ("content", "code", "unfinished"),
    [
        ("Output: Exit Code: 1\nExit Code: 1\nall good\nProcess Group PGID: 1", 0, False),
        ("Output: x\nSignal: 9\nProcess Group PGID: 1", 0, True),
        ("Command was cancelled by user before it could complete.", 0, True),
    ],
)
def test_gemini_status_lines(content, code, unfinished):
    call = captured("gemini/AfterTool-shell", tool_response={"llmContent": content})
    assert_event(call, {"exit_code": code, "unfinished": unfinished})


def test_only_a_person_who_is_there_is_asked():
    name = "claude-code/PreToolUse-bash"
    decision = json.loads(encode(captured(name, ATTENDED), Reply(ask="Why", notice="Note")))
    assert decision["hookSpecificOutput"]["permissionDecision"] == "ask"
    assert decision["systemMessage"] == "Note"
    assert not captured(name).channel.ask
    assert not captured(name, ATTENDED, permission_mode="dontAsk").channel.ask
    assert not captured("codex/PreToolUse-bash", ATTENDED).channel.ask
    assert not captured("gemini/BeforeTool-shell", ATTENDED).channel.ask


def test_replies_carry_only_what_the_event_can():
    everything = Reply(context="{event} é", notice="n", ask="a", hold="h")
    assert json.loads(encode(captured("codex/Stop"), everything)) == {"systemMessage": "n"}
    assert encode(captured("claude-code/UserPromptSubmit"), Reply()) == ""
    assert encode(sent("kiro", "UserPromptSubmit", {"prompt": "x"}), everything) == "{event} é"
    prompt = sent("cursor", "beforeSubmitPrompt", {"prompt": "x"})
    in_vs_code = encode(sent("vscode", "UserPromptSubmit", {"prompt": "x"}), everything)
    assert json.loads(in_vs_code)["hookSpecificOutput"]["additionalContext"] == "{event} é"
    assert json.loads(encode(prompt, Reply(notice="n", hold="h"))) == {"continue": True}


@pytest.mark.parametrize("agent", host_ids())
def test_no_reply_approves_and_the_gate_is_only_where_silence_is_known_to_be_neutral(agent):
    host = load(agent)
    replies = [host.replies, *(rule.get("replies") for rule in host.events)]
    assert not re.search("allow|approve", str(replies))
    known = bool(host.tested) or agent == "cursor"  # from its SDK's source
    assert known == any(rule["kind"] == "before_command" for rule in host.events)


def test_a_guest_of_claude_code_is_served_until_it_has_hooks_of_its_own(cli):
    payload = {"cursor_version": "3", "conversation_id": "s", "hook_event_name": "sessionStart"}
    env = {"HOME": str(Path.home())}
    call = sent("claude-code", "SessionStart", payload, env)
    assert json.loads(encode(call, Reply(context="x"))) == {"additional_context": "x"}
    cli("install", "cursor")
    assert sent("claude-code", "SessionStart", payload, env) is None
    assert sent("cursor", "sessionStart", payload, env).event.agent == "cursor"


def test_variables_leaked_from_another_agent_do_not_hide_claude_code():
    leaked = dict.fromkeys(
        ["COPILOT_CLI", "DEVIN_PROJECT_DIR", "VSCODE_PID", "CURSOR_VERSION"], "1"
    )
    assert captured("claude-code/Stop", leaked).event.agent == "claude-code"


def test_stdin_as_windows_sends_it():
    stdin = b"\xef\xbb\xbf" + '{"prompt": "直す \\ud83d"}\r\n'.encode()
    assert decode("claude-code", "UserPromptSubmit", stdin, {}, "/").event.text == "直す ?"


@given(st.sampled_from(sorted(PAYLOADS.glob("*/*.json"))), st.data())
def test_a_field_of_any_type_never_raises(path, data):
    payload = json.loads(path.read_text())
    odd = st.sampled_from([None, 7, True, "", "{", [], [None, {}], {"command": [1], "todos": "x"}])
    payload |= data.draw(st.dictionaries(st.sampled_from(sorted(payload)), odd))
    call = sent(path.parent.name, path.stem.split("-")[0], payload)
    assert call is None or isinstance(call.event.cwd, str)


def test_an_agents_shell_is_told_from_a_persons():
    assert agent_of_shell({"CODEX_THREAD_ID": "1"}) == "codex"
    assert agent_of_shell({"TERM": "xterm"}) == ""


def test_no_host_is_named_in_the_core():
    names = re.compile(
        r"(?i)(?:claude|codex|gemini|opencode|copilot)(?!\.md)|tool_input|hook_event"
    )
    core = ["hooks", "warm", "store", "recall", "resume", "procedures", "shell", "install"]
    sources = [path for name in core for path in (ROOT / "memhooks" / name).glob("*.py")]
    assert [path.name for path in sources if names.search(path.read_text())] == []


PUSH = {"command": "git", "args": ["push", "a b"]}


@pytest.mark.parametrize(
    "given",
    [
        {"commands": [PUSH]},
        {"commands": json.dumps([PUSH])},
        {"commands": PUSH},
        [PUSH],
        PUSH,
        {"cmd": "git push 'a b'"},
    ],
)
def test_cline_takes_a_command_in_several_shapes(given):
    call = {"toolName": "run_commands", "parameters": given}
    after = {"postToolUse": {"toolName": "run_commands"}, "tool_result": {"input": given}}
    assert sent("cline", "beforeTool", {"preToolUse": call}).event.command == "git push 'a b'"
    assert sent("cline", "PostToolUse", after).event.command == "git push 'a b'"


@pytest.mark.parametrize(
    ("agent", "cwd", "line", "words"),
    [
        ("codex", "C:\\shop", r".\.venv\Scripts\python.exe -m pytest", ("pytest",)),
        ("codex", "c:\\shop", "pytest; if ($?) {git push}", ("git", "push")),
        ("copilot", "\\\\nas\\shop", "$out = git push", ("git", "push")),
        ("copilot", "C:\\shop", "cat <<EOF\n{ it's\nEOF\ngit push", ("git", "push")),
        ("copilot", "C:\\shop", "git \\\n push", ("git", "push")),
        ("claude-code", "C:\\shop", r"git pu\sh", ("git", "push")),
        ("codex", "/shop", r"git pu\sh", ("git", "push")),
    ],
)
def test_a_line_is_read_as_the_shell_that_runs_it_would(agent, cwd, line, words):
    payload = {"cwd": cwd, "tool_name": "Bash", "tool_input": {"command": line}}
    assert words in [c.words for c in parse(sent(agent, "PreToolUse", payload).event.command)]


def test_a_powershell_line_is_recorded_so_that_powershell_can_run_it():
    payload = {"tool_name": "PowerShell", "tool_input": {"command": "$env:CI = '1'; pytest"}}
    event = sent("claude-code", "PreToolUse", payload).event
    assert event.command == """pwsh -Command '$env:CI = "1"; pytest'"""

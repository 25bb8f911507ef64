"""Codex: ~/.codex/sessions/Y/M/D/rollout-*.jsonl, or .jsonl.zst.

Versions differ in how they record a command: as the model's call and its output, as an
`exec_command_end`, as a completed item, or in several of these ways at once.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from memhooks.agents.transcripts.parsing import Record, Transcript, text_of, time_of
from memhooks.agents.wire import event_from
from memhooks.base.events import Event
from memhooks.base.project import native

AGENT = "codex"
FOLDERS: tuple[str, ...] = ("sessions", "archived_sessions")

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")


def recognises(record: Record) -> bool:
    return record.get("type") in ("session_meta", "response_item") and "payload" in record


def read(transcript: Transcript) -> Iterator[Event]:
    reader = _Reader(transcript)
    yield from transcript.events(transcript.records(), reader.read)
    yield from transcript.sound(reader.end_turn())


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.blank = Event("start", AGENT)
        self.calls: dict[str, Record] = {}
        self.running: dict[str, Record] = {}  # by the number that later polls give
        self.marks: Record = {}  # what goes with every prompt
        self.ended: set[str] = set()
        self.answer: Event | None = None

    def read(self, record: Record) -> Iterator[Event]:
        payload, self.blank.at = record["payload"], time_of(record)
        if payload.get("type") == "item_completed":
            payload = payload["item"]
        match payload.get("type", record["type"]):
            case "session_meta" if not self.blank.session:
                self._begin(payload)
            case "turn_context":
                self.blank.cwd = _folder(payload["cwd"])
            case "user_message" | "UserMessage" if not self.blank.subagent:
                yield from self.end_turn()
                text = text_of(payload.get("message") or payload.get("content"))
                yield replace(self.blank, kind="prompt", text=text, data=dict(self.marks))
            case "agent_message" | "AgentMessage" if not self.blank.subagent:
                text = text_of(payload.get("message") or payload.get("content"))
                yield from self._go_on(unless=text)
                self.answer = replace(self.blank, kind="stop", text=text)
                if payload.get("phase") == "commentary":
                    yield from self._go_on()
            case "task_complete":
                yield from self.end_turn()
            case "compacted":
                yield replace(self.blank, kind="compact")
            case "function_call" | "custom_tool_call":
                self.calls[payload["call_id"]] = payload
                yield from self._go_on()
                if (name := payload.get("namespace", "") + payload["name"]).startswith("mcp__"):
                    yield replace(self.blank, kind="tool", command=name, text=payload["arguments"])
            case "function_call_output" | "custom_tool_call_output":
                if call := self.calls.pop(payload["call_id"], None):
                    yield from self._result(call, text_of(payload["output"]))
            case "exec_command_end" | "CommandExecution" if payload.get("status") != "declined":
                output = payload.get("aggregated_output") or ""
                yield from self._command(payload, payload, output, payload.get("exit_code"))
            case "patch_apply_end" | "FileChange" if payload.get("status") == "completed":
                names = (f"*** Update File: {name}" for name in payload["changes"])
                yield from self._tool(payload, "apply_patch", {"command": "\n".join(names)})

    def end_turn(self) -> Iterator[Event]:
        answer, self.answer = self.answer, None
        if answer:
            yield answer

    def _go_on(self, unless: str = "") -> Iterator[Event]:
        """The last message did not end the turn after all. Some versions record one twice."""
        return (replace(said, kind="say") for said in list(self.end_turn()) if said.text != unless)

    def _begin(self, meta: Record) -> None:
        git, id = meta.get("git") or {}, str(meta["id"])
        self.blank.cwd, self.blank.branch = _folder(meta["cwd"]), str(git.get("branch") or "")
        self.transcript.repository = str(git.get("repository_url") or "")
        self.blank.session = str(meta.get("session_id") or meta.get("parent_thread_id") or id)
        if isinstance(source := meta.get("source"), dict) and "subagent" in source:
            self.blank.subagent = id
        elif source == "exec":
            self.marks["scripted"] = True

    def _result(self, call: Record, output: str) -> Iterator[Event]:
        given: Record = {}
        with suppress(ValueError):  # the model's own mistake, which it was told of
            given = json.loads(call.get("arguments", "{}"))
        code, text = _exit_code_and_text(output)
        if call["name"] == "update_plan" and given:
            yield from self._tool(call, "update_plan", given)
        elif call["name"] == "apply_patch" and code == 0:
            patch = call.get("input") or given.get("input")
            yield from self._tool(call, "apply_patch", {"command": patch})
        elif call["name"] == "write_stdin" and code is not None:
            if started := self.running.pop(str(given.get("session_id")), None):
                yield from self._command(started, json.loads(started["arguments"]), text, code)
        elif call["name"] in _SHELL_TOOLS and code is not None:
            yield from self._command(call, given, text, code)
        elif number := re.search(r"(?m)^Process running with session ID (\d+)", output[:2000]):
            self.running.setdefault(number[1], call)

    def _command(self, call: Record, given: Record, output: str, code: Any) -> Iterator[Event]:
        command = given.get("cmd") or given["command"]
        if command[:1] == ["apply_patch"]:
            if code == 0:
                yield from self._tool(call, "apply_patch", {"command": command[-1]})
            return
        if isinstance(command, list):
            in_shell = command[1:-1] in (["-c"], ["-lc"]) or command[-2:-1] == ["-Command"]
            command = command[-1] if in_shell else shlex.join(command)
        folder = _folder(given.get("workdir") or given.get("cwd") or ".")
        for event in self._tool(call, "Bash", {"command": command}, output):
            event.cwd = os.path.normpath(os.path.join(event.cwd, folder))
            event.exit_code = code if isinstance(code, int) else None
            yield event

    def _tool(self, call: Record, name: str, given: Record, output: str = "") -> Iterator[Event]:
        id = str(call.get("call_id") or call["id"])
        payload = {
            "session_id": self.blank.session,
            "cwd": self.blank.cwd,
            "agent_id": self.blank.subagent,
            "tool_name": name,
            "tool_input": given,
            "tool_use_id": id,
            "tool_response": output,
        }
        if id not in self.ended and (event := event_from(AGENT, "PostToolUse", payload)):
            self.ended.add(id)
            yield replace(event, at=self.blank.at, branch=self.blank.branch)


def _exit_code_and_text(output: str) -> tuple[int | None, str]:
    with suppress(ValueError, LookupError, TypeError):
        result = json.loads(output)
        return int(result["metadata"]["exit_code"]), str(result["output"])
    header, _, text = output.partition("\nOutput:\n")
    code = re.search(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)", header)
    return (int(code[1]) if code else None), text


def _folder(place: str) -> str:
    if not place.startswith("file:"):
        return native(place)
    from urllib.request import url2pathname  # slow to import

    return url2pathname(urlsplit(place).path)

"""Claude Code: ~/.claude/projects/<folder>/<session>.jsonl, a message a line."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memhooks.agents.transcripts.records import Record, Transcript, text_of, time_of
from memhooks.agents.wire import event_from
from memhooks.base.events import Event

AGENT = "claude-code"
FOLDER = "projects"

_REFUSED = "The user doesn't want to proceed with this tool use"
_USERS_REASON = (
    r"(?s)(?:the user said|following reason for the rejection):\s*(.*?)(?:\n\nNote: .*)?$"
)
_NEVER_RAN = (
    r"<tool_use_error>|\[Request interrupted|Permission (?:to use|for this)|This command requires"
    r"|Claude requested permissions|\w+:\w+ hook|The user doesn't want"
)
_HOST_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")


def recognises(record: Record) -> bool:
    return "sessionId" in record and record.get("type") in ("user", "assistant")


def read(transcript: Transcript) -> Iterator[Event]:
    reader = _Reader()
    yield from transcript.events(transcript.records(), reader.read)
    yield from transcript.sound(reader.end_turn())


def refusals(path: Path) -> Iterator[Event]:
    """Only the words typed while refusing tool calls, found without parsing the other lines."""
    transcript = Transcript(path)
    return transcript.events(transcript.records(holding=_REFUSED), _refusals)


class _Reader:
    def __init__(self) -> None:
        self.calls: dict[str, Record] = {}
        self.answer: Event | None = None  # the turn's last message, unless a tool call follows

    def read(self, record: Record) -> Iterator[Event]:
        kind, attachment = record.get("type"), record.get("attachment") or {}
        if kind == "assistant":
            self._assistant(record)
        elif kind == "user":
            yield from self._user(record)
        elif record.get("subtype") == "compact_boundary":
            yield replace(_blank(record), kind="compact")
        elif attachment.get("type") == "queued_command":  # typed while the agent was working
            yield replace(_blank(record), kind="prompt", text=text_of(attachment["prompt"]))

    def end_turn(self) -> Iterator[Event]:
        answer, self.answer = self.answer, None
        if answer:
            yield answer

    def _assistant(self, record: Record) -> None:
        message = record["message"]
        if message.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
            return
        if (text := text_of(message["content"]).strip()) and not record.get("isSidechain"):
            self.answer = replace(_blank(record), kind="stop", text=text)
        for call in _parts(record, "tool_use"):
            self.calls[call["id"]], self.answer = call, None

    def _user(self, record: Record) -> Iterator[Event]:
        yield from _refusals(record)
        results = _parts(record, "tool_result")
        for result in results:
            if call := self.calls.pop(result["tool_use_id"], None):
                yield from _tool_event(record, call, result)
        if results or record.get("isSidechain") or any(map(record.get, _HOST_FLAGS)):
            return
        yield from self.end_turn()
        if (record.get("origin") or {}).get("kind", "human") == "human":
            yield replace(_blank(record), kind="prompt", text=text_of(record["message"]["content"]))


def _refusals(record: Record) -> Iterator[Event]:
    for result in _parts(record, "tool_result"):
        output = text_of(result.get("content")) if result.get("is_error") else ""
        if output.startswith(_REFUSED) and (words := re.search(_USERS_REASON, output)):
            # These are the user's words, even if the call was a subagent's.
            blank = replace(_blank(record), subagent="")
            yield replace(blank, kind="refusal", text=words[1], call=result["tool_use_id"])


def _tool_event(record: Record, call: Record, result: Record) -> Iterator[Event]:
    blank, output = _blank(record), text_of(result.get("content"))
    failed = result.get("is_error")
    if failed and re.match(_NEVER_RAN, output):
        return
    response = record.get("toolUseResult")
    payload = {
        "session_id": blank.session,
        "cwd": blank.cwd,
        "agent_id": blank.subagent,
        "tool_name": call["name"],
        "tool_input": call["input"],
        "tool_use_id": call["id"],
        "tool_response": response if isinstance(response, dict) else {"stdout": output},
        "error": output,
    }
    if event := event_from(AGENT, "PostToolUseFailure" if failed else "PostToolUse", payload):
        if failed and event.exit_code is None and not event.unfinished:
            event.exit_code = 1  # early versions say that a command failed, but not how
        yield replace(event, at=blank.at, branch=blank.branch)


def _parts(record: Record, kind: str) -> list[Record]:
    content = record["message"]["content"]
    return [] if isinstance(content, str) else [part for part in content if part["type"] == kind]


def _blank(record: Record) -> Event:
    subagent = record.get("agentId", "subagent") if record.get("isSidechain") else ""
    session, cwd, branch = (str(record.get(key) or "") for key in ("sessionId", "cwd", "gitBranch"))
    branch = "" if branch == "HEAD" else branch
    return Event("start", AGENT, session, time_of(record), cwd, subagent, branch=branch)

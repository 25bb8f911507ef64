"""Claude Code: ~/.claude/projects/<folder>/<session>.jsonl, a message a line."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memhooks.agents.transcripts.parsing import Record, Transcript, text_of, time_of
from memhooks.agents.wire import event_from
from memhooks.base.events import Event, EventKind
from memhooks.language.turns import without_wrappers

AGENT = "claude-code"
FOLDERS: tuple[str, ...] = ("projects",)

_REFUSED = "The user doesn't want to proceed with this tool use"
_USERS_REASON = (
    r"(?s)(?:the user said|following reason for the rejection):\s*(.*?)(?:\n\nNote: .*)?$"
)
_NEVER_RAN = (
    r"<tool_use_error>|\[Request interrupted|Permission (?:to use|for this)|This command requires"
    r"|Claude requested permissions|\w+:\w+ hook|The user doesn't want"
)
_WANTS_TO_CLARIFY = "The user wants to clarify these questions."  # the host's words
_ANSWER = r'(?s)"(.{1,2000}?)"="(.{0,4000}?)"(?=, "|\. You can now| user notes|\.?$)'
_IN_BACKGROUND = r"Async agent launched|\s*$"
_REPORT_FOOTER = r"(?s)\nagentId: \w+ \(.*"
_SUMMARY_FRAME = r"\AThis session is being continued.*|\n(?:Please c|C)ontinue the conversation.*"
_HOST_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")


def recognises(record: Record) -> bool:
    return "sessionId" in record and record.get("type") in ("user", "assistant")


def read(transcript: Transcript) -> Iterator[Event]:
    reader = _Reader(transcript)
    yield from transcript.events(transcript.records(), reader.read)
    yield from transcript.sound(reader.end_turn())


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.calls: dict[str, Record] = {}
        self.answer: Event | None = None  # the turn's last message, unless a tool call follows
        # A slash command is a prompt only if the model answers it, unlike /exit or /model.
        self.command: Event | None = None

    def read(self, record: Record) -> Iterator[Event]:
        kind, attachment = record.get("type"), record.get("attachment") or {}
        if kind == "assistant":
            yield from self._assistant(record)
        elif kind == "user":
            yield from self._user(record)
        elif kind == "worktree-state" and (worktree := record.get("worktreeSession")):
            self.transcript.repository = str(worktree.get("originalCwd") or "")
        elif record.get("subtype") == "compact_boundary":
            yield _event_in(record, "compact")
        elif attachment.get("type") == "queued_command":  # typed while the agent was working
            yield _event_in(record, "prompt", text_of(attachment["prompt"]))

    def end_turn(self) -> Iterator[Event]:
        answer, self.answer = self.answer, None
        if answer:
            yield answer

    def _assistant(self, record: Record) -> Iterator[Event]:
        message = record["message"]
        if message.get("model") == "<synthetic>" or record.get("isApiErrorMessage"):
            return
        if self.command and not record.get("isSidechain"):
            yield self.command
            self.command = None
        if (text := text_of(message["content"]).strip()) and not record.get("isSidechain"):
            yield from self._go_on()
            self.answer = _event_in(record, "stop", text)
        for call in _parts(record, "tool_use"):
            self.calls[call["id"]] = call
            yield from self._go_on()
            if call["name"].startswith("mcp__"):
                yield from _hook_event("PreToolUse", record, call)

    def _go_on(self) -> Iterator[Event]:
        """The last message did not end the turn after all."""
        for said in self.end_turn():
            said.kind = "say"
            yield said

    def _user(self, record: Record) -> Iterator[Event]:
        results = _parts(record, "tool_result")
        yield from _refusals(record, results)
        for result in results:
            if call := self.calls.pop(result["tool_use_id"], None):
                yield from _tool_event(record, call, result)
        if record.get("isCompactSummary") and not record.get("isSidechain"):
            summary = re.sub(_SUMMARY_FRAME, "", text_of(record["message"]["content"]))
            yield _event_in(record, "summary", summary.strip())
        if results or record.get("isSidechain") or any(map(record.get, _HOST_FLAGS)):
            return
        yield from self.end_turn()
        text = text_of(record["message"]["content"])
        if text.startswith("<local-command-stdout>") and not without_wrappers(text).strip():
            return  # a command such as /plan prints, and is then answered
        self.command = None
        if (record.get("origin") or {}).get("kind", "human") == "human":
            command = _as_typed(text)
            prompt = _event_in(record, "prompt", command or text)
            if record.get("entrypoint") == "sdk-cli":
                prompt.data["scripted"] = True
            if command:
                self.command = prompt
            else:
                yield prompt


def _as_typed(text: str) -> str:
    """A slash command as the prompt hook gets it. Empty for any other turn."""
    if "<command-name>" not in text or without_wrappers(text).strip():
        return ""
    parts = dict(re.findall(r"(?s)<command-(name|args)>(.*?)</command-", text[:50_000]))
    name, arguments = parts.get("name", "").lstrip("/"), parts.get("args", "").strip()
    return name and f"/{name} {arguments}".strip()


def _refusals(record: Record, results: list[Record]) -> Iterator[Event]:
    for result in results:
        output = text_of(result.get("content")) if result.get("is_error") else ""
        if output.startswith(_REFUSED) and (words := re.search(_USERS_REASON, output)):
            if words[1].startswith(_WANTS_TO_CLARIFY):
                continue
            # These are the user's words, even if the call was a subagent's.
            refusal = _event_in(record, "refusal", words[1])
            yield replace(refusal, subagent="", call=result["tool_use_id"])


def _tool_event(record: Record, call: Record, result: Record) -> Iterator[Event]:
    output, failed = text_of(result.get("content")), result.get("is_error")
    if failed and re.match(_NEVER_RAN, output):
        return
    response = record.get("toolUseResult")
    if not isinstance(response, dict):  # early versions keep only the text
        is_question = call["name"] == "AskUserQuestion"
        response = (
            {"answers": dict(re.findall(_ANSWER, output))} if is_question else {"stdout": output}
        )
    if call["name"] in ("Task", "Agent"):
        if not failed and not re.match(_IN_BACKGROUND, output):
            report = re.sub(_REPORT_FOOTER, "", output)
            yield replace(_event_in(record, "finding", report), subagent=call["id"])
        return
    name = "PostToolUseFailure" if failed else "PostToolUse"
    for event in _hook_event(name, record, call, tool_response=response, error=output):
        if failed and event.exit_code is None and not event.unfinished:
            event.exit_code = 1  # early versions say that a command failed, but not how
        yield event


def _hook_event(name: str, record: Record, call: Record, **result: object) -> Iterator[Event]:
    """What the hook of that name would have made of the call."""
    blank = _event_in(record, "start")
    payload = {
        "session_id": blank.session,
        "cwd": blank.cwd,
        "agent_id": blank.subagent,
        "tool_name": call["name"],
        "tool_input": call["input"],
        "tool_use_id": call["id"],
        **result,
    }
    if event := event_from(AGENT, name, payload):
        event.at, event.branch = blank.at, blank.branch
        yield event


def _parts(record: Record, kind: str) -> list[Record]:
    content = record["message"]["content"]
    return [] if isinstance(content, str) else [part for part in content if part["type"] == kind]


def _event_in(record: Record, kind: EventKind, text: str = "") -> Event:
    subagent = record.get("agentId", "subagent") if record.get("isSidechain") else ""
    session, cwd, branch = [str(record.get(key) or "") for key in ("sessionId", "cwd", "gitBranch")]
    branch = "" if branch == "HEAD" else branch
    return Event(kind, AGENT, session, time_of(record), cwd, subagent, text, branch=branch)

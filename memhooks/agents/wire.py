"""A host's hook payload in, its own kind of reply out."""

import json
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from memhooks.agents.hosts import Host, Table, as_list, expand, load
from memhooks.agents.selectors import as_text, select, select_text
from memhooks.agents.slash_commands import as_slash_command
from memhooks.agents.templates import fill
from memhooks.base.events import Channel, Event, Reply
from memhooks.base.project import native

_SAID = ("prompt", "answer", "approval", "finding", "summary")
_STATUSES = {"cancelled": "deleted", "done": "completed", "blocked": "pending"}


@dataclass(slots=True)
class Call:
    """One run of a hook. `name` is the host's own name for the event."""

    event: Event
    channel: Channel
    name: str
    replies: Table


def decode(
    agent: str, event_name: str | None, stdin: bytes, env: Mapping[str, str], cwd: str | Path
) -> Call | None:
    """None when there is nothing to do. Stdin that is not JSON raises ValueError."""
    if not stdin.strip():
        return None
    payload = json.loads(stdin.decode("utf-8-sig", "replace"))
    if not isinstance(payload, dict):
        return None
    host = _sender(load(agent), payload, env, str(cwd))
    if host is None:
        return None
    name = select_text(host.fields.get("event"), payload, env)
    if _plain(name) not in _rules(host.id):  # not every host reports the name that it registers
        name = event_name or ""
    rule = _rule_for(host, name, payload, env)
    if rule is None:
        return None
    event = _event(host, rule, payload, env, str(cwd))
    if event is None:
        return None
    can = rule.get("can", ())
    own = host.id == agent  # a borrowed hook was not vetted for questions
    channel = Channel(
        context="context" in can,
        notice="notice" in can,
        ask=own and "ask" in can and select(rule.get("attended"), payload, env) is not None,
        hold=own and "hold" in can,
        session_dir=native(select_text([rule.get("session_dir"), rule.get("cwd")], payload, env)),
        sends_start=host.sends_start,
        rule_files=_rule_files(host, env),
        own_memory_of=host.id,
    )
    return Call(as_slash_command(event) or event, channel, rule["on"], rule["replies"])


def encode(call: Call, reply: Reply) -> str:
    """What the hook prints. A part of the reply that the event cannot carry is left out."""
    channel, document = call.channel, None
    parts = {
        "neutral": "neutral" in call.replies,
        "context": channel.context and reply.context,
        "notice": channel.notice and reply.notice,
        "ask": channel.ask and not reply.hold and reply.ask,
        "hold": channel.hold and reply.hold,
    }
    for part, text in parts.items():
        if text:
            filled = fill(call.replies[part], {"event": call.name, "text": text})
            document = _merge(document, filled)
    if document is None:
        return ""
    return document if isinstance(document, str) else json.dumps(document)


def event_from(agent: str, event_name: str, payload: Table) -> Event | None:
    """The event that a hook would make of this payload. Transcript readers rebuild payloads."""
    host = load(agent)
    rule = _rule_for(host, event_name, payload, {})
    return _event(host, rule, payload, {}, "") if rule else None


def _sender(owner: Host, payload: Table, env: Mapping[str, str], cwd: str) -> Host | None:
    """The host that ran this hook, or None if another hook of ours gets the same event."""
    for guest_id, marker in owner.guests.items():
        if select(marker, payload, env) is not None:
            guest = load(guest_id)
            order = [guest_id, *guest.also_runs]
            preferred = order[: order.index(owner.id)]
            cwd = select_text(guest.fields["cwd"], payload, env) or cwd
            taken = any(_is_hooked(load(agent), env, cwd) for agent in preferred)
            return None if taken else guest
    return owner


def _is_hooked(host: Host, env: Mapping[str, str], cwd: str) -> bool:
    hooks, here = next(entry for entry in host.config if entry.get("each") == "event"), Path(cwd)
    project = next((up for up in (here, *here.parents) if (up / ".git").exists()), here)
    files = (host.config_file(hooks[s], env, project) for s in ("user", "project") if s in hooks)
    return any(file.is_file() and b"hook-scripts" in file.read_bytes() for file in files)


@cache
def _rules(agent: str) -> dict[str, list[Table]]:
    host = load(agent)
    rules: dict[str, list[Table]] = {}
    for rule in host.events:
        replies = host.replies | rule.get("replies", {})
        rules.setdefault(_plain(rule["on"]), []).append(host.fields | rule | {"replies": replies})
    return rules


def _plain(name: str) -> str:
    """Hosts spell one event as PreToolUse, preToolUse and pre_tool_use."""
    return name.replace("_", "").lower()


def _rule_for(host: Host, name: str, payload: Table, env: Mapping[str, str]) -> Table | None:
    for rule in _rules(host.id).get(_plain(name), ()):
        tools = "|".join(rule.get("tools", ()))
        if tools and not re.fullmatch(tools, select_text(rule["tool"], payload, env)):
            continue
        if select(rule.get("skip"), payload, env) is None:
            return rule
    return None


def _event(
    host: Host, rule: Table, payload: Table, env: Mapping[str, str], cwd: str
) -> Event | None:
    def text(key: str) -> str:
        found = select_text(rule[key], payload, env) if key in rule else ""
        return found if found.isascii() else found.encode(errors="replace").decode()

    cwd = native(text("cwd") or cwd)
    event = Event(rule["kind"], host.id, text("session"), time.time(), cwd, text("subagent"))
    event.text, event.call = text("text"), text("call")
    if transcript := text("transcript"):
        event.data["transcript"] = transcript
    if event.kind == "stop" and host.model and env:
        event.data["account"] = host.account(env)
    if text("scripted"):
        event.data["scripted"] = True
    if event.kind == "tool":
        event.command = text("tool")
        given = select(rule["arguments"], payload, env) or {}
        event.text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        return event
    if event.kind == "answer" and isinstance(given := select(rule["answers"], payload, env), dict):
        event.text = "\n".join(" ".join(as_text(answer).split()) for answer in given.values())
        event.data["question"] = "\n".join(" ".join(question.split()) for question in given)
    if event.kind in ("before_command", "command"):
        event.command, event.output = text("command"), text("output")
        # A host that does not name its shell uses PowerShell or cmd on Windows, as a rule.
        is_named = "powershell" in rule
        if text("powershell") if is_named else cwd[1:2] in (":", "\\"):
            from memhooks.shell.powershell import as_command, is_posix

            if is_named or not is_posix(event.command):
                event.command = as_command(event.command)
        if workdir := text("workdir"):
            event.cwd = os.path.normpath(os.path.join(cwd, native(workdir)))
        code = text("exit_code")
        event.exit_code = int(code) if code.removeprefix("-").isdecimal() else None
        event.unfinished = bool(text("unfinished"))
        return event if event.command else None
    if event.kind in ("read", "edit"):
        names = text("files").splitlines()
        event.files = [os.path.normpath(os.path.join(cwd, native(name))) for name in names]
        return event if event.files else None
    if event.kind in _SAID and not event.text.strip():
        return None
    if event.kind == "plan":
        steps = select(rule["steps"], payload, env) if "steps" in rule else payload
        event.plan = [_step(rule["step"], s, n) for n, s in enumerate(as_list(steps or []), 1)]
    return event


def _step(selectors: Table, source: Any, number: int) -> dict[str, str]:
    step = {key: as_text(select(selector, source, {})) for key, selector in selectors.items()}
    if status := step.get("status"):
        step["status"] = _STATUSES.get(status, status)
    return {"id": str(number)} | {key: value for key, value in step.items() if value}


def _rule_files(host: Host, env: Mapping[str, str]) -> tuple[str, ...]:
    root = host.folder(env)
    return tuple(expand(place, env, root) for place in host.rule_files)


def _merge(first: Any, second: Any) -> Any:
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return second
    return first | {key: _merge(first.get(key), value) for key, value in second.items()}

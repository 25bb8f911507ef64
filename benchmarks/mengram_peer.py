"""Drive mengram's Claude Code hooks in its local folder mode, for benchmarks.

Standard library only; mengram itself lives in a virtual environment of its own
(`pip install mengram-ai==2.49.0`). Checked against that version and memfmt 0.5.2.

    seed(folder, [("Billing", "Invoices are sent on the first Monday")])
    argv, env = hook_command(venv, folder, "UserPromptSubmit")
    stdin = hook_input("UserPromptSubmit", cwd=repo, prompt="when are invoices sent?")
    done = subprocess.run(argv, env=env, input=stdin, capture_output=True, text=True)
    print(injected(done.stdout))

Two things affect a fair comparison. mengram ranks topics, not facts, and shows
only the first five facts of each of the three best topics, so the way facts are
grouped decides what it can recall: report a grouped store and one with a topic
per fact. And its hooks exit 0 even when they fail: add "--verbose" to argv once
and check that the status line does not say "error".
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

SUBCOMMANDS = {
    "SessionStart": ("auto-context",),
    "UserPromptSubmit": ("auto-recall",),
    "Stop": ("auto-save", "--every", "3"),
    "PreToolUse": ("auto-policy",),
    "PostToolUse": ("auto-outcome",),
    "PreCompact": ("auto-checkpoint",),
}


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _page(folder: Path, kind: str, title: str) -> Path:
    """Where mengram expects the page with this title.

    Under any other name it would write a second copy at its next save, so a
    title that cannot be a file name as it stands is refused.
    """
    if (
        not title
        or len(title) > 80
        or title != title.strip(".")
        or re.search(r'[<>:"/\\|?*]', title)
    ):
        raise ValueError(f"not usable as a file name: {title!r}")
    (folder / kind).mkdir(parents=True, exist_ok=True)
    return folder / kind / f"{title}.md"


def seed(folder: str | os.PathLike, facts: list[tuple[str, str]]) -> None:
    """Write (topic, text) pairs as one page per topic, replacing those topics' pages.

    Facts keep their order. Topics that differ only in case share a page.
    """
    Path(folder).mkdir(parents=True, exist_ok=True)
    pages: dict[str, tuple[str, list[str]]] = {}
    for topic, text in facts:
        title, fact = _one_line(topic), _one_line(text)
        if fact:
            pages.setdefault(title.casefold(), (title, []))[1].append(fact)
    for title, texts in pages.values():
        lines = ["---", "memfmt_type: entity", "---", "", f"# {title}", "", "## Facts", ""]
        lines += [f"- {text}" for text in texts]
        _page(Path(folder), "entities", title).write_bytes(("\n".join(lines) + "\n").encode())


def seed_procedure(folder: str | os.PathLike, name: str, steps: Iterable[str]) -> None:
    """Write a procedure that has never run, which is one the gate asks about."""
    title = _one_line(name)
    lines = [
        "---",
        "memfmt_type: procedure",
        "version: 1",
        "success_count: 0",
        "fail_count: 0",
        "---",
    ]
    lines += ["", f"# {title} (v1 · untested)", "", "## Steps", ""]
    lines += [f"{number}. {_one_line(step)}" for number, step in enumerate(steps, 1)]
    _page(Path(folder), "procedures", title).write_bytes(("\n".join(lines) + "\n").encode())


def hook_command(
    venv: str | os.PathLike, folder: str | os.PathLike, event: str
) -> tuple[list[str], dict[str, str]]:
    """The command `mengram hook install` writes for an event, and a whole environment.

    The environment inherits only PATH, so no API key reaches mengram and
    bytecode caching stays on. HOME and TMPDIR are `<folder>.home`, created here.
    """
    if event not in SUBCOMMANDS:
        raise ValueError(f"mengram has no {event!r} hook; it has {', '.join(SUBCOMMANDS)}")
    store = Path(folder).resolve()
    home = store.with_name(store.name + ".home")
    home.mkdir(parents=True, exist_ok=True)
    program = Path(venv).absolute() / "bin" / "mengram"
    env = {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": str(home),
        "TMPDIR": str(home),
        "LANG": "C.UTF-8",
    }
    argv = [str(program), *SUBCOMMANDS[event]]
    if event != "PreCompact":  # the one hook that takes no folder
        argv += ["--memory", str(store)]
    return argv, env


def hook_input(
    event: str,
    *,
    cwd: str | os.PathLike,
    prompt: str = "",
    command: str = "",
    reply: str = "The change is finished.",
    transcript: str | os.PathLike = "",
    session: str = "bench",
    call: str = "call-1",
) -> str:
    """The JSON that Claude Code sends on standard input for an event."""
    tool = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call}
    fields = {
        "SessionStart": {"source": "startup"},
        "UserPromptSubmit": {"prompt": prompt},
        "Stop": {"stop_hook_active": False, "last_assistant_message": reply},
        "PreToolUse": tool,
        "PostToolUse": {
            **tool,
            "tool_response": {"stdout": "", "stderr": "", "interrupted": False},
        },
        "PreCompact": {"trigger": "auto"},
    }[event]
    common = {"session_id": session, "transcript_path": str(transcript), "cwd": str(cwd)}
    return json.dumps({"hook_event_name": event, **common, **fields})


def _answer(stdout: str) -> dict:
    return json.loads(stdout).get("hookSpecificOutput", {}) if stdout.strip() else {}


def injected(stdout: str) -> str:
    """The text a hook's output adds to the model's context; empty if none."""
    return _answer(stdout).get("additionalContext", "")


def asks(stdout: str) -> bool:
    """Whether a PreToolUse output asks the user to confirm the command."""
    return _answer(stdout).get("permissionDecision") == "ask"

"""A two-session story played through the real hook command, in a temporary folder."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memhooks.base import git
from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.hooks.background import wait_for_worker
from memhooks.procedures import book
from memhooks.procedures.model import stated
from memhooks.store.store import Store
from memhooks.warm.control import CLIENT
from memhooks.worker.jobs import run_due

StoryLine = tuple[str, str]  # who speaks, and what they say
GOTCHA = "Login tests need REDIS_URL set; without it the rate limiter silently allows everything."


def story() -> Iterator[StoryLine]:
    with tempfile.TemporaryDirectory(prefix="memhooks-demo-") as scratch:
        home, repo = Home.locate(Path(scratch, "home")), Path(scratch, "shop")
        _make_repository(repo)
        store = Store.open(home, repo)
        store.add(Note(GOTCHA, topic="testing", kind="gotcha", source="cli"))
        book.save(store, "push", ["git push"], preconditions=stated(after=["pytest"]))
        yield "heading", "Beforehand"
        yield "shell", f'memhooks remember "{GOTCHA}"'
        yield "shell", 'memhooks procedure add push --on "git push" --after pytest'

        yield "heading", "First session"
        first = _Session(home, repo, "first")
        yield from first.start()
        yield from first.prompt("Add a limit of five attempts a minute to the sign-in form")
        yield from first.edit("login.py", "LIMIT = 5\n")
        yield from first.run("pytest", "12 passed in 0.31s")
        yield from first.prompt("From now on, always write commit messages in the imperative.")
        yield from first.edit("login.py", "LIMIT, WINDOW = 5, 60\n")
        yield from first.stop("Added the limit. Next: send a Retry-After header.")

        yield "heading", "Second session, with no context from the first"
        second = _Session(home, repo, "second")
        yield from second.start()
        yield from second.prompt("why does the rate limiter allow everything in the login tests?")
        yield from second.prompt("ok, continue")
        yield from second.run("git push", None)
        yield from second.run("pytest", "12 passed in 0.29s")
        yield from second.run("git push", "main -> main")
        yield "heading", "The tests had passed on this content, so the second push was not queried."


class _Session:
    """Sends what Claude Code would. No command is really run."""

    def __init__(self, home: Home, repo: Path, name: str) -> None:
        self.home, self.repo, self.name = home, repo, name

    def start(self) -> Iterator[StoryLine]:
        yield from self._send("SessionStart", source="startup")

    def prompt(self, text: str) -> Iterator[StoryLine]:
        yield "user", text
        yield from self._send("UserPromptSubmit", prompt=text)

    def edit(self, name: str, content: str) -> Iterator[StoryLine]:
        (self.repo / name).write_text(content)
        yield "agent", f"(edits {name})"
        yield from self._send("PostToolUse", tool_name="Write", tool_input={"file_path": name})

    def run(self, command: str, output: str | None) -> Iterator[StoryLine]:
        """With no output, the user declines."""
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
        yield "agent", f"$ {command}"
        yield from self._send("PreToolUse", **call)
        if output is None:
            yield "user", "(says no)"
        else:
            yield "output", output
            yield from self._send("PostToolUse", **call, tool_response={"stdout": output})

    def stop(self, message: str) -> Iterator[StoryLine]:
        yield "agent", message
        yield from self._send("Stop", last_assistant_message=message)
        run_due(self.home)
        wait_for_worker(self.home)

    def _send(self, event: str, **fields: Any) -> Iterator[StoryLine]:
        payload = {"hook_event_name": event, "session_id": self.name, "cwd": str(self.repo)}
        own = {"MEMHOOKS_HOME": "", "MEMHOOKS_OFF": "0", "MEMHOOKS_WARM": "0"}
        done = subprocess.run(
            [sys.executable, "-I", "-S", CLIENT, self.home.path, "claude-code"],
            input=json.dumps(payload | fields).encode(),
            env={
                **os.environ,
                **own,
                "CLAUDE_CODE_SESSION_ATTENDED": "1",
                "CLAUDE_PROJECT_DIR": "",
            },
            stdout=subprocess.PIPE,
        )
        reply = json.loads(done.stdout or "{}")
        specific = reply.get("hookSpecificOutput", {})
        heard = {
            "agent is told": specific.get("additionalContext"),
            "user is asked": specific.get("permissionDecisionReason"),
            "user is told": reply.get("systemMessage"),
        }
        yield from ((who, text) for who, text in heard.items() if text)


def _make_repository(repo: Path) -> None:
    repo.mkdir()
    (repo / "login.py").write_text("")
    plain = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ("-c", "user.name=demo", "-c", "user.email=demo@example.com")
    for arguments in (("init", "-b", "main"), ("add", "."), (*identity, "commit", "-m", "Start")):
        git.run(repo, *arguments, env=plain)

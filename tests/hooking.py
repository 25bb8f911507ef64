"""Plays Claude Code's side of the hooks, in this process or through the real client script."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

from memhooks.hooks.answer import answer
from memhooks.warm.control import CLIENT

_numbers = itertools.count(1)


def client_command(home, agent="claude-code"):
    return [sys.executable, "-I", "-S", str(CLIENT), str(home.path), agent]


class Heard(dict):
    """A hook's reply."""

    @property
    def context(self):
        return self.get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def decision(self):
        return self.get("hookSpecificOutput", {}).get("permissionDecision")

    @property
    def reason(self):
        return self.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")

    @property
    def notice(self):
        return self.get("systemMessage", "")


class Agent:
    """One session. In process, no background work is started: see `jobs.run_due`."""

    def __init__(self, home, cwd, session=None, *, process=False, semantic=False, env=None):
        self.home, self.cwd, self.process, self.semantic = home, Path(cwd), process, semantic
        self.session = session or f"session-{next(_numbers)}"
        self.env = {"CLAUDE_PROJECT_DIR": str(cwd), **(env or {})}

    def payload(self, event, **fields):
        common = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.cwd)}
        return json.dumps(common | fields).encode()

    def send(self, event, **fields):
        stdin = self.payload(event, **fields)
        if self.process:
            stdout = subprocess.run(
                client_command(self.home),
                input=stdin,
                env={**os.environ, **self.env},
                capture_output=True,
                check=True,
            ).stdout
        else:
            env = {name.encode(): value.encode() for name, value in self.env.items()}
            call = ("claude-code", "", stdin, env, str(self.cwd))
            stdout = answer(self.home, call, semantic=self.semantic).stdout
        return Heard(json.loads(stdout or "{}"))

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def before(self, command):
        self.call = f"call-{next(_numbers)}"
        return self.send("PreToolUse", **self._shell(command))

    def run(self, command, output="", exit_code=0):
        """Both hooks round a command, which is not really run. Returns the second's reply."""
        self.before(command)
        return self.after(command, output, exit_code)

    def after(self, command, output="", exit_code=0):
        if exit_code:
            error = f"Exit code {exit_code}\n{output}"
            return self.send("PostToolUseFailure", **self._shell(command), error=error)
        return self.send("PostToolUse", **self._shell(command), tool_response={"stdout": output})

    def call_tool(self, name, **arguments):
        return self.send("PreToolUse", tool_name=name, tool_input=arguments)

    def read(self, name):
        path = {"file_path": str(self.cwd / name)}
        return self.send("PostToolUse", tool_name="Read", tool_input=path)

    def edit(self, name, content="changed\n"):
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return self.send("PostToolUse", tool_name="Write", tool_input={"file_path": str(path)})

    def stop(self, message="Done."):
        return self.send("Stop", last_assistant_message=message)

    def _shell(self, command):
        return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": self.call}

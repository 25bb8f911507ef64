"""The gate's questions on a real history: `python -m benchmarks.gate_history`.

Every recorded command and its output go through the hooks, under a procedure that wants tests and
lint before a push. None is run: an edit changes a stand-in file, and a commit takes all of them.
"""

import itertools
import json
import os
import re
import time

from benchmarks.rig import rig
from memhooks.hooks import health
from memhooks.shell.parse import parse
from tests.hooking import Agent
from tests.support import SHARED, git

RECORDED_IN = "/home/dev/cli"
# As the recorded output shows them.
TASKS = {
    "fmt": "gofmt -w .",
    "lint": "golangci-lint run ./...",
    "test": "go test ./...",
    "test:ci": "go test -tags=integration -race ./...",
}
BRINGS_CHANGES = ("pull", "merge", "rebase", "cherry-pick")


def calls(path, repo):
    """(tool, arguments, output, exit code) for each call that has a result."""
    waiting = {}
    for line in path.read_text().replace(RECORDED_IN, str(repo)).splitlines():
        content = json.loads(line).get("message", {}).get("content")
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_use":
                waiting[block["id"]] = block["name"], block["input"]
            elif call := waiting.pop(block.get("tool_use_id"), None):
                output = str(block.get("content", ""))
                code = re.match(r"Exit code (\d+)\n?", output)
                yield (
                    *call,
                    output[code.end() if code else 0 :],
                    int(code[1]) if code else int(block.get("is_error", 0)),
                )


def replay(bench, path, numbers):
    """Yields each guarded command's question, with the edits and checks that came before it."""
    agent = Agent(bench.home, bench.repo, env={"CLAUDE_CODE_SESSION_ATTENDED": "1"})
    story = []

    def change(name):
        agent.edit(name, str(next(numbers)))

    change("earlier-work")
    git(bench.repo, "add", "-A")
    git(bench.repo, "commit", "-qm", "Start a session")
    for tool, arguments, output, code in calls(path, bench.repo):
        if tool in ("Edit", "Write", "MultiEdit") and not code:
            file = arguments.get("file_path", "")
            if file.startswith(f"{bench.repo}/") and not file.endswith("mise.toml"):
                change(file)
                story.append(f"edit {os.path.basename(file)}")
        elif tool == "Bash" and (line := arguments.get("command")):
            reply = agent.before(line)
            verbs = {one.words[1] for one in parse(line) if one.words[0] == "git" and one.words[1:]}
            if re.search(r"(?m)^\[\S+ [\da-f]{7,}\] ", output):  # a long line was cut
                verbs.add("commit")
            if "push" in verbs or reply.decision:
                yield line, reply.reason, [step for step, _ in itertools.groupby(story)][-7:]
            if verbs.intersection(BRINGS_CHANGES):
                change("upstream")
            if verbs.intersection(("commit", *BRINGS_CHANGES)) and not code:
                git(bench.repo, "add", "-A")
                git(bench.repo, "commit", "-qm", "Work", "--allow-empty")
            agent.after(line, output, code)
            if re.search(r"mise run (lint|test)|go test.* \./\.\.\.", line) or verbs & {
                *BRINGS_CHANGES
            }:
                story.append(f"{line[:110]!r} exit {code}: {output[-50:]!r}")


def main():
    began, pushes, questions, numbers = time.process_time(), 0, 0, itertools.count()
    with rig(files=0) as bench:
        os.environ.update(bench.env)
        tasks = (f'[tasks."{name}"]\nrun = "{run}"\n' for name, run in TASKS.items())
        (bench.repo / "mise.toml").write_text("".join(tasks))
        required = ("--after", "mise run test", "--after", "mise run lint")
        bench.cli("procedure", "add", "push", "--on", "git push", *required)
        for path in sorted((SHARED / "data" / "history" / "sessions").glob("*.jsonl")):
            for line, question, story in replay(bench, path, numbers):
                pushes, questions = pushes + 1, questions + bool(question)
                print(
                    f"session {path.stem}",
                    *story,
                    f"? {line[-120:]!r}",
                    question or "silent",
                    "",
                    sep="\n",
                )
        failed = len(health.failures(bench.home))
    print(f"{questions} questions at {pushes} pushes; {failed} hooks failed")
    print(f"{time.process_time() - began:.0f} s of CPU time")


if __name__ == "__main__":
    main()

"""The installed hook commands as whole processes, run through a shell as an agent runs them."""

import itertools
import json
import shlex
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks import mengram_peer
from benchmarks.importing import write_sessions
from benchmarks.rig import MEMHOOKS, memories, options_parser, prompts, rig
from memhooks.hooks import health
from memhooks.hooks.background import wait_for_worker
from memhooks.warm import control
from tests.support import git

BURST = 20
PASSED = {"stdout": "12 passed in 0.31s"}
MENGRAM_ROWS = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "before ls": "PreToolUse",
    "after ls": "PostToolUse",
    "stop": "Stop",
}


def turn(bench, number, prompt):
    """(name, event, fields) for one turn of work."""

    def shell(command):
        return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": str(number)}

    file = {"tool_input": {"file_path": str(bench.repo / "app.py")}}
    look, test = shell(f"ls -la src/d{number} | head -5"), shell("pytest -q")
    error = f"Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:{5000 + number}"
    yield "start", "SessionStart", {"source": "startup"}
    yield "prompt", "UserPromptSubmit", {"prompt": prompt}
    yield "before ls", "PreToolUse", look
    yield "after ls", "PostToolUse", look | {"tool_response": {"stdout": "app.py\n" * 30}}
    yield "after read", "PostToolUse", file | {"tool_name": "Read"}
    (bench.repo / "app.py").write_text(f"N = {number}\n")
    yield "after edit", "PostToolUse", file | {"tool_name": "Edit"}
    yield "after a failure", "PostToolUseFailure", shell("node serve.js") | {"error": error}
    yield "before a gated command", "PreToolUse", shell("git push")
    yield "before tests", "PreToolUse", test
    yield "after tests", "PostToolUse", test | {"tool_response": PASSED}
    yield "stop", "Stop", {"last_assistant_message": "Changed the app. Next: the docs."}


def measure(bench, options, size):
    facts = bench.seed(size, options)
    if options.past:
        add_the_past(bench)
    bench.cli("install", "claude-code")
    settings = json.loads((bench.folder / "home" / ".claude" / "settings.json").read_text())
    commands = {
        name: groups[0]["hooks"][0]["command"] for name, groups in settings["hooks"].items()
    }
    peer = bench.folder / "mengram"
    if options.mengram:
        mengram_peer.seed(peer, facts)
        mengram_peer.seed_procedure(peer, "push", ["pytest", "git push"])

    def hook(event, fields, session="main", **env):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(bench.repo)}
        line = ["/bin/sh", "-c", commands[event]]
        env |= {"CLAUDE_PROJECT_DIR": str(bench.folder)} if options.above else {}
        return bench.run(line, json.dumps(payload | fields), bench.env | env)

    def mengram(event, prompt):
        words, env = mengram_peer.hook_command(options.mengram, peer, event)
        stdin = mengram_peer.hook_input(event, cwd=bench.repo, prompt=prompt, command="ls -la")
        return bench.run(["/bin/sh", "-c", shlex.join(words)], stdin, env)

    hook("SessionStart", {"source": "startup"})
    bench.wait_until_warm()
    for number in range(options.calls // 4):
        for _, event, fields in list(turn(bench, number, ""))[2:6]:
            hook(event, fields)
    busy = start_busy_work(bench, options.during)
    asked, recalled = itertools.cycle(prompts(size)), 0
    for number in range(options.rounds):
        prompt = f"In {bench.repo.name}, {next(asked)}" if options.above else next(asked)
        for name, event, fields in turn(bench, number, prompt):
            session = "main" if options.calls and name != "start" else f"s{number}"
            reply = bench.time(name, partial(hook, event, fields, session))
            recalled += name == "prompt" and "additionalContext" in reply
        if not busy:
            wait_for_worker(bench.home)  # a person takes longer than that to type the next prompt
        if busy or number % 4:
            continue
        for name, event, fields in turn(bench, number, prompt):
            bench.time(
                f"cold: {name}", partial(hook, event, fields, f"c{number}", MEMHOOKS_WARM="0")
            )
        wait_for_worker(bench.home)
        for name, event in MENGRAM_ROWS.items() if options.mengram else ():
            bench.time(f"mengram: {name}", partial(mengram, event, prompt))
    print(
        f"\n{size:,} memories ({options.layout}); {recalled} of {options.rounds} prompts recalled"
    )
    if busy:
        print(f"{options.during} was {'still' if busy.poll() is None else 'no longer'} running")
        busy.kill()
    bench.report()
    print(f"warm process: {bench.resident_mb():.0f} MB")
    assert not health.failures(bench.home), health.failures(bench.home)[0]
    burst(bench, hook, itertools.islice(asked, BURST))


def burst(bench, hook, asked):
    control.stop(bench.home)
    began = time.perf_counter()
    with ThreadPoolExecutor(BURST) as pool:
        for number, prompt in enumerate(asked):
            pool.submit(hook, "UserPromptSubmit", {"prompt": prompt}, f"burst{number}")
    seconds, lost = time.perf_counter() - began, len(health.failures(bench.home))
    print(f"{BURST} prompts at once with no warm process: {seconds:.2f} s, and {lost} gave up")


def add_the_past(bench, commits=50_000):
    """The real sessions with all that they teach, and a long history with explanatory messages."""
    stream = ["reset refs/heads/main", f"from {git(bench.repo, 'rev-parse', 'HEAD')}"]
    for number, (_, text) in enumerate(memories(commits)):
        message = f"Change step {number}\n\n{text}\n"
        stream += ["commit refs/heads/main", f"committer t <t@example.com> {10**9 + number} +0000"]
        stream += [f"data {len(message.encode())}", message]
        changed = "app.py" if number % 100 == 0 else f"old/f{number % 500}.py"
        stream += [f"M 644 inline {changed}", f"data {len(str(number))}", str(number)]
    bench.run(["git", "fast-import", "--quiet"], "\n".join([*stream, ""]))
    git(bench.repo, "reset", "--hard")
    bench.cli("import", write_sessions(bench.folder / "sessions", bench.repo))
    bench.cli("import", ".", "--format", "git")
    bench.catch_up()


def start_busy_work(bench, command):
    if not command:
        return None
    path = bench.folder / "more.jsonl"
    rows = (
        {"topic": f"more {topic}", "text": f"{text} Again."} for topic, text in memories(20_000)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    words = [MEMHOOKS, command, *([str(path)] if command == "import" else [])]
    process = subprocess.Popen(words, env=bench.env, cwd=bench.repo, stdout=subprocess.DEVNULL)
    time.sleep(0.3)
    return process


def main():
    parser = options_parser(__doc__)
    parser.add_argument("--files", type=int, default=200, help="in the repository")
    parser.add_argument("--calls", type=int, default=0, help="tool calls before the timed ones")
    parser.add_argument("--during", choices=["import", "dream"])
    parser.add_argument("--past", action="store_true", help="add real sessions and 50,000 commits")
    parser.add_argument("--above", action="store_true", help="begin above the repository")
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--mengram", metavar="VENV", help="holding mengram-ai==2.49.0")
    options = parser.parse_args()
    for size in options.sizes:
        with rig(options.files) as bench:
            measure(bench, options, size)


if __name__ == "__main__":
    main()

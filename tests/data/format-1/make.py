"""How `written.tar.gz` was made: run with the Python of a checkout of commit 98f2038.

The archive is a record of what users have on disk. Never make it again with later code.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

TOP = Path("/tmp/format-1")
SHOP, HOME = TOP / "shop", TOP / "memhooks"
RELEASE = Path(sys.prefix).parent
ENV = {
    "PATH": "/usr/bin:/bin",
    "HOME": str(TOP / "home"),
    "MEMHOOKS_HOME": str(HOME),
    "MEMHOOKS_WARM": "0",
    "HF_HUB_OFFLINE": "1",
}
READ = """
import dataclasses, json
from memhooks.home import Home
from memhooks.store.store import Store
notes = Store.open(Home.locate(), ".").index.notes()
print(json.dumps([dataclasses.asdict(note) for note in notes], ensure_ascii=False, indent=1))
"""
LESSON = {"text": "Generate code before building", "quote": "no such file or directory"}
DRAFT = {"done": [], "remaining": [], "lessons": [LESSON]}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        reply = {"choices": [{"message": {"content": json.dumps(DRAFT)}}]}
        self.wfile.write(json.dumps(reply).encode())


def run(*words, stdin="", **env):
    done = subprocess.run(
        words, input=stdin, cwd=SHOP, env=ENV | env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, (words, done.stdout, done.stderr)
    return done.stdout


def cli(*words, **env):
    return run(sys.executable, "-m", "memhooks", *words, **env)


def remember(text, *options, **env):
    return json.loads(cli("remember", text, *options, "--json", **env))["id"]


def hook(session, event, **fields):
    settings = json.loads((TOP / "home/.claude/settings.json").read_text())
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(SHOP), **fields}
    run("sh", "-c", settings["hooks"][event][0]["hooks"][0]["command"], stdin=json.dumps(payload))


def command(session, line, output, fails=False):
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": line},
        "tool_use_id": os.urandom(4).hex(),
    }
    hook(session, "PreToolUse", **call)
    if fails:
        hook(session, "PostToolUseFailure", **call, error=f"Exit code 1\n{output}")
    else:
        hook(session, "PostToolUse", **call, tool_response={"stdout": output})


def edit(session, name):
    with open(SHOP / name, "a") as file:
        file.write("pass\n")
    hook(session, "PostToolUse", tool_name="Write", tool_input={"file_path": str(SHOP / name)})


def turn(session, prompt, reply="Done."):
    hook(session, "UserPromptSubmit", prompt=prompt)
    hook(session, "Stop", last_assistant_message=reply)


def write_memories():
    remember("Prefer short commit messages", "--user", "--kind", "preference", "--tier", "core")
    remember("Releases are cut from main", "--team", "--topic", "releases")
    old = remember("Builds need Node 20", "--topic", "build")
    remember("Builds need Node 22", "--replaces", old)
    cli("expire", remember("The mirror is down", "--topic", "build", "--kind", "transient"))
    cli("forget", remember("The old queue drops large messages", "--topic", "build"))
    cli(
        "edit",
        remember("Staging is rebuilt weekly", "--topic", "ops"),
        "Staging is rebuilt nightly",
    )
    remember("The e2e suite needs port 5173 free", "--topic", "testing/e2e", "--kind", "gotcha",
             "--cue", "e2e hangs", "--file", "app.py", "--until", "2999-01-31")  # fmt: skip
    remember("The first prototype used SQLite", "--tier", "archival", "--source", "notes")
    remember("Größen werden in Zoll angegeben\n尺寸以英寸表示", "--topic", "größen")
    cli("extract", "Shop uses PostgreSQL. Shop depends on Redis.")
    remember("Postgres is upgraded each spring", "--topic", "Postgres")
    cli(
        "links",
        "Shop",
        "--alias",
        "Storefront",
        "--add",
        "uses",
        "Postgres",
        "--since",
        "2024-07-01",
    )
    rows = [
        {"text": "The deploy is frozen today", "kind": "transient", "at": "2024-01-05T10:00:00Z"},
        {"text": "The cache timeout is 30 seconds", "topic": "cache", "ticket": "OPS-7"},
        {"text": "The cache timeout is 60 seconds", "topic": "ops", "author": "agent"},
        {"text": "Invoices are numbered by year and are never reused", "topic": "billing"},
        {"text": "Invoices are numbered by year, and never reused.", "topic": "ops"},
    ]
    (TOP / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (TOP / "guide.md").write_text(
        "# Guide\n\n## Refunds\n\nRefunds go back to the card that paid.\n"
    )
    cli("import", str(TOP / "rows.jsonl"))
    cli("import", str(TOP / "guide.md"))
    page = next(HOME.glob("memory/projects/*/topics")) / "typed.md"
    page.write_text(
        "---\nowner: ops\n---\n# typed\n\nSome prose.\n\n* Typed by hand\n- [ ] Rotate the logs\n"
    )
    cli("procedure", "add", "deploy", "--on", "make deploy", "--step", "Announce it")
    cli(
        "procedure",
        "add",
        "deploy",
        "--on",
        "make deploy",
        "--step",
        "Announce it",
        "--after",
        "pytest",
    )
    cli("procedure", "add", "publish", "--on", "npm publish", "--after", "npm test", "--team")


def play_sessions():
    hook("one", "SessionStart", source="startup")
    turn("one", "Always run `make lint` before pushing.")
    turn("one", "No, use vitest, not jest.")
    hook("one", "UserPromptSubmit", prompt="Fix the rounding of refunds in app.py")
    command("one", "pytest", "ModuleNotFoundError: No module named 'yaml'", fails=True)
    command("one", "pip install pyyaml", "Successfully installed pyyaml")
    command("one", "pytest", "3 passed in 0.1s")
    command("one", "make deploy", "deployed")
    command("one", "npm run build", "Error: ENOENT: no such file or directory, open 'gen.js'", True)
    for line in ("npm run codegen", "npm cache clean --force", "rm -rf dist"):
        command("one", line, "ok")
    command("one", "npm run build", "built")
    command("one", "cargo build", "error: linker `cc` not found", fails=True)
    command("one", "apt-get install gcc", "ok")
    hook("one", "UserPromptSubmit", prompt="I fixed it, try again")
    command("one", "cargo build", "Finished")
    edit("one", "app.py")
    reply = "Refunds were rounded down because of int(). We decided to use Decimal for money."
    hook(
        "one", "Stop", last_assistant_message=f"{reply}\n\nNext steps:\n- Add a test for half cents"
    )
    hook("one", "SessionEnd")
    call = {"tool_name": "Bash", "tool_input": {"command": "git push"}, "tool_use_id": "push"}
    hook("one", "PreToolUse", **call)
    for session in ("two", "three", "four", "five"):
        hook(
            session,
            "UserPromptSubmit",
            prompt="why does e2e hang, is port 5173 free for the e2e suite?",
        )
        hook(
            session, "PostToolUse", tool_name="Read", tool_input={"file_path": str(SHOP / "app.py")}
        )
        hook(session, "Stop", last_assistant_message="The port was taken.")


def finish_background_work():
    run(sys.executable, "-m", "memhooks.chores", str(HOME))
    run("flock", str(HOME / "run/chores.lock"), "true")


def keep_up():
    cli("log", "We decided to ship on Tuesdays", "--tag", "release")
    cli("log", "The mirror moved", "--date", "2024-03-01")
    topics = next(HOME.glob("memory/projects/*/topics"))
    ended = (f'- Version {n} is current <!-- mh:{{"id":"{n:012}","at":"2024-01-01T10:{n:02}:00Z",'
             f'"until":"2024-02-01T10:00:00Z","expired":true}} -->\n' for n in range(45))  # fmt: skip  # noqa: E501
    (topics / "versions.md").write_text("# versions\n\n## Timeline\n\n" + "".join(ended))
    inbox = topics.parent / "inbox"
    cli("inbox", "--rules")
    inbox.mkdir(exist_ok=True)
    (inbox / "filed.md").write_text("TODO: renew the certificate\n")
    cli("inbox", "--apply")
    (inbox / "waiting.md").write_text("Decided to keep the old invoice numbers.\n")
    cli("dream")
    cli("merge")
    cli("retro")
    cli("procedure", "report", "deploy", "--ok")
    cli("procedure", "add", "check", "--on", "pytest", "--after", "make schema")
    cli("procedure", "add", "schema", "--on", "make schema")
    cli("procedure", "report", "schema", "--failed", "--reason", "forgot to run `pytest` first")


def conflict_with_another_machine():
    run("git", "init", "--bare", str(TOP / "remote.git"))
    other = {"MEMHOOKS_HOME": str(TOP / "other")}
    id = remember("Support answers within a day", "--topic", "support")
    cli("sync", str(TOP / "remote.git"), "--yes")
    cli("sync", str(TOP / "remote.git"), "--yes", **other)
    cli("edit", id, "Support answers on weekdays", **other)
    cli("sync", **other)
    cli("edit", id, "Support answers by mail")
    cli("sync")


def pack():
    """With what the release read from it, and placeholders for where the release was installed."""
    (read := TOP / "read").mkdir()
    (read / "notes.json").write_text(run(sys.executable, "-c", READ))
    for words in (["review"], ["resume"], ["procedure", "list"], ["history"], ["inbox"]):
        (read / f"{words[0]}.json").write_text(cli(*words, "--json"))
    for path in TOP.rglob("*"):
        if path.is_file() and str(RELEASE).encode() in (held := path.read_bytes()):
            held = held.replace(sys.executable.encode(), b"@PYTHON@")
            path.write_bytes(held.replace(str(RELEASE).encode(), b"@CHECKOUT@"))

    def neutral(entry):
        entry.uname = entry.gname = ""
        return None if entry.name.endswith((".sample", ".lock")) else entry

    with tarfile.open(Path(__file__).with_name("written.tar.gz"), "w:gz") as archive:
        for name in ("home", "memhooks", "shop", "read", "remote.git"):
            archive.add(TOP / name, name, filter=neutral)


def main():
    shutil.rmtree(TOP, ignore_errors=True)
    SHOP.mkdir(parents=True)
    (TOP / "home").mkdir()
    (TOP / "home/.gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    (SHOP / "app.py").write_text("pass\n")
    run("sh", "-c", "git init -b main && git add . && git commit -m Start")
    run("git", "remote", "add", "origin", "git@example.com:team/shop.git")
    cli("install", "claude-code", "codex", "gemini", "opencode", "--yes")
    cli("config", "idle_minutes", "10")
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    cli("config", "llm_url", f"http://127.0.0.1:{server.server_port}/v1")
    cli("config", "llm_model", "scripted")
    write_memories()
    play_sessions()
    finish_background_work()
    cli("config", "llm_url", "")
    keep_up()
    conflict_with_another_machine()
    cli("remember", "A line that is not in history yet", "--topic", "ops")
    pack()


if __name__ == "__main__":
    main()

"""Every command as a whole process, then the MCP tools, HTTP routes and Python calls."""

import asyncio
import json
import os
import subprocess
import sys
from functools import partial
from unittest.mock import patch

import httpx2
from mcp import Client, StdioServerParameters

from benchmarks.rig import MEMHOOKS, options_parser, prompts, rig
from memhooks import Memory
from tests.support import git

QUICK_ROUNDS = 15
READ_ROUTES = [
    *("overview", "stamps", "warnings", "memories", "topics", "search?query=tests", "review"),
    *("graph", "why", "sessions?limit=50", "cards", "procedures"),
]


def quick_commands(bench, size, memkraft):
    bench.cli("search", "starts the warm process")
    bench.wait_until_warm()
    for number, prompt in enumerate(prompts(size)[:QUICK_ROUNDS]):
        bench.time(
            "remember", partial(bench.cli, "remember", f"Fact {number}", "--topic", "topic 0")
        )
        bench.time("search", partial(bench.cli, "search", "--", prompt))
        bench.time("resume", partial(bench.cli, "resume"))
        for line in (["status"], ["status", "--line"], ["list"], ["help"], ["undo", "--yes"]):
            bench.time(" ".join(line), partial(bench.cli, *line))
        if memkraft:
            env = bench.env | {"MEMKRAFT_DIR": str(bench.folder / "memkraft")}
            words = [f"{memkraft}/bin/memkraft", "search", "snapshot tests stale"]
            bench.time("MemKraft search", partial(bench.run, words, env=env))


def seed_memkraft(bench, facts):
    folder = bench.folder / "memkraft" / "entities"
    folder.mkdir(parents=True)
    for topic, text in facts:
        with open(folder / f"{topic.replace(' ', '-')}.md", "a") as page:
            page.write(f"- **2027-01-02** | {text} [Source: seed]\n")


def other_commands(bench):
    id = json.loads(bench.cli("remember", "A fact to correct", "--json"))["id"]
    git(bench.folder, "init", "--bare", "remote.git")
    for line in [
        ["--help"],
        ["status"],
        ["status", "--line"],
        ["list"],
        ["search", "--all-projects", "snapshot tests"],
        ["history"],
        ["show", id],
        ["show", "topic 0", "--level", "2"],
        ["profile"],
        ["profile", "--system-prompt"],
        ["why"],
        ["review"],
        ["config"],
        ["edit", id, "A corrected fact"],
        ["promote", id, "--tier", "archival"],
        ["undo", "--yes"],
        ["expire", id],
        ["restore", "general"],
        ["forget", id],
        ["forget", "--text", "Passing fact", "--yes"],
        ["learn", "--dry-run"],
        ["procedure", "list"],
        ["check", "git push"],
        ["extract", "Mara Lindqvist works at Tillbox."],
        ["links", "Tillbox"],
        ["brief", "Tillbox"],
        ["ask", "Where does Mara Lindqvist work?"],
        ["merge", "Tillbox", "Mara Lindqvist"],
        ["log", "Shipped"],
        ["loops"],
        ["retro"],
        ["inbox"],
        ["export", bench.folder / "all.jsonl"],
        ["sync", bench.folder / "remote.git", "--yes"],
        ["backup", bench.folder / "backup.zip"],
        ["install", "claude-code"],
        ["doctor"],
        ["dream"],
    ]:
        name = " ".join(str(w) for w in line[:2] if w is line[0] or str(w).startswith("--"))
        bench.time(name, partial(bench.cli, *line))


async def tools(bench, size):
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "memhooks", "mcp"], env=bench.env, cwd=bench.repo
    )
    loop = asyncio.get_running_loop()
    async with Client(server) as client:

        def call(tool, arguments):
            done = asyncio.run_coroutine_threadsafe(client.call_tool(tool, arguments), loop)
            assert not done.result().is_error, done.result()

        for number, prompt in enumerate(prompts(size)[:5]):
            for tool, arguments in {
                "remember": {"text": f"The agent's fact {number}", "topic": "topic 0"},
                "search": {"query": prompt},
                "update_card": {"task": "Time things", "done": [f"Round {number}"]},
                "read": {"what": "general"},
                "save_procedure": {"name": "ship", "triggers": [f"ship{number}"]},
            }.items():
                await asyncio.to_thread(bench.time, f"MCP {tool}", partial(call, tool, arguments))
            id = json.loads(bench.cli("remember", f"Passing fact {number}", "--json"))["id"]
            for name, tool, arguments in [
                ("MCP read loops", "read", {"what": "loops"}),
                ("MCP forget", "forget", {"id": id}),
            ]:
                await asyncio.to_thread(bench.time, name, partial(call, tool, arguments))


def routes(bench):
    """Those of the page, which `serve` shares."""
    command = [MEMHOOKS, "ui", "--no-browser"]
    with subprocess.Popen(
        command, env=bench.env, cwd=bench.repo, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stdout.readline().partition("#")[0]
            with httpx2.Client(base_url=f"{address}v1", trust_env=False, timeout=60) as client:
                for number in range(5):
                    for route in READ_ROUTES:
                        bench.time(f"GET /{route}", partial(client.get, route)).raise_for_status()
                    add = partial(client.post, "memories", json={"text": f"Page fact {number}"})
                    bench.time("POST /memories", add).raise_for_status()
        finally:
            server.terminate()


def api(bench, size):
    with patch.dict(os.environ, bench.env):
        memory = Memory(project=bench.repo)
        memory.search("loads the model")
        for number, prompt in enumerate(prompts(size)[:QUICK_ROUNDS]):
            for call in (memory.search, memory.recall, memory.context):
                bench.time(f"Memory.{call.__name__}", partial(call, prompt))
            bench.time("Memory.add", partial(memory.add, f"The API's fact {number}"))


def main():
    parser = options_parser(__doc__)
    parser.add_argument("--memkraft", metavar="VENV", help="holding memkraft==4.5.0")
    options = parser.parse_args()
    for size in options.sizes:
        with rig() as bench:
            facts = bench.seed(size, options)
            if options.memkraft:
                seed_memkraft(bench, facts)
            quick_commands(bench, size, options.memkraft)
            asyncio.run(tools(bench, size))
            routes(bench)
            api(bench, size)
            other_commands(bench)
            print(f"\n{size:,} memories ({options.layout})")
            bench.report()


if __name__ == "__main__":
    main()

"""The same operations through each way in. A door has only those that the product gives it."""

import asyncio
import json
from contextlib import chdir
from functools import cached_property

from fastapi.testclient import TestClient
from mcp import Client
from typer.testing import CliRunner

from memhooks import Memory, OffError
from memhooks.cli.app import app
from memhooks.core import tokens
from memhooks.core.actor import over_stdio
from memhooks.mcp.server import build
from memhooks.web.server import server_app


class Door:
    def __init__(self, home, folder):
        self.home, self.folder = home, folder

    @property
    def memory(self):
        return Memory(self.home.path, self.folder)


class Python(Door):
    def remember(self, text, **fields):
        self.memory.add(text, **fields)

    def supersede(self, id, text):
        self.memory.add(text, replaces=id)

    def edit(self, id, text):
        self.memory.update(id, text=text)

    def promote(self, id, tier):
        self.memory.promote(id, tier)

    def expire(self, id):
        self.memory.expire(id)

    def forget(self, id):
        self.memory.forget(id)

    def forget_text(self, text):
        self.memory.forget_text(text)

    def switch(self, word, project):
        getattr(self.memory, word)(project)

    def review(self, verdict, id):
        getattr(self.memory, verdict)(id)

    def search(self, query):
        return [note.record() for note in self.memory.search(query)]


class Cli(Door):
    def run(self, *arguments):
        with chdir(self.folder):
            env = {"MEMHOOKS_HOME": str(self.home.path)}
            result = CliRunner().invoke(app, [*map(str, arguments)], None, env, False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def remember(self, text, scope, **fields):
        options = [f"--{name.replace('_', '-').rstrip('s')}={v}" for name, v in fields.items()]
        self.run("remember", text, *options, *["--user"] * (scope == "user"))

    def supersede(self, id, text):
        self.run("remember", text, "--replaces", id)

    def edit(self, id, text):
        self.run("edit", id, text)

    def promote(self, id, tier):
        self.run("promote", id, "--tier", tier)

    def expire(self, id):
        self.run("expire", id)

    def forget(self, id):
        self.run("forget", id, "--purge")

    def forget_text(self, text):
        self.run("forget", "--text", text, "--purge", "--yes")

    def switch(self, word, project):
        self.run(word, *["--project"] * project)

    def review(self, verdict, id):
        self.run("review", verdict, id)

    def search(self, query):
        return json.loads(self.run("search", query, "--json"))


class Http(Door):
    @cached_property
    def client(self):
        token, _ = tokens.issue(self.memory.store, "me", own=True)
        return TestClient(server_app(self.home), headers={"Authorization": f"Bearer {token}"})

    def send(self, method, path, **options):
        response = self.client.request(method, f"/v1{path}", **options)
        assert response.is_success, response.text
        return response.json()

    def remember(self, text, **fields):
        self.send("POST", "/memories", json={"text": text, **fields})

    def supersede(self, id, text):
        self.remember(text, replaces=id)

    def edit(self, id, text):
        self.send("PATCH", f"/memories/{id}", json={"text": text})

    def promote(self, id, tier):
        self.send("PATCH", f"/memories/{id}", json={"tier": tier})

    def expire(self, id):
        self.send("POST", f"/memories/{id}/expire")

    def forget(self, id):
        self.send("DELETE", f"/memories/{id}")

    def review(self, verdict, id):
        self.send("POST", f"/review/{id}/{verdict}", json={})

    def search(self, query):
        return self.send("GET", "/search", params={"query": query})


class Mcp(Door):
    """An agent: it cannot reach the core tier, and `off` shuts it out."""

    @cached_property
    def server(self):
        return build(lambda: over_stdio(self.home, "codex"))

    def call(self, tool, **arguments):
        async def connected():
            async with Client(self.server) as client:
                return await client.call_tool(tool, arguments)

        with chdir(self.folder):
            result = asyncio.run(connected())
        if result.is_error and "turned memhooks off" in result.content[0].text:
            raise OffError(result.content[0].text)
        assert not result.is_error, result.content[0].text

    def remember(self, text, scope, tier, **fields):
        self.call("remember", text=text, everywhere=scope == "user", **fields)

    def supersede(self, id, text):
        self.call("replace", id=id, text=text)

    def forget(self, id):
        self.call("forget", id=id)


DOORS = {"python": Python, "cli": Cli, "http": Http, "mcp": Mcp}

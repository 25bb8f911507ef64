"""Real servers on loopback, in a thread of the test's process, and a real browser."""

import asyncio
import json
import shutil
import threading
from contextlib import contextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memhooks.core.actor import Actor
from memhooks.web.app import address, listen, server_for
from memhooks.web.ui import LocalPage


@contextmanager
def running(server, listener):
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    url = address(listener)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join(10)
        listener.close()


@contextmanager
def local_page(store):
    """The page's address, token included, and the page."""
    listener = listen("127.0.0.1", 0)
    page = LocalPage(Actor(store), listener.getsockname()[1])
    with running(server_for(page), listener) as url:
        yield f"{url}/{page.token}/", page


def chromium_path():
    return next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )


def with_mcp(client, action):
    """Run `action(session)` with the SDK's own client, as the user of an HTTP client."""

    async def connected():
        headers = {"Authorization": client.headers["Authorization"]}
        async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
            url = str(client.base_url.join("/mcp"))
            async with Client(streamable_http_client(url, http_client=http)) as session:
                return await action(session)

    return asyncio.run(connected())


def call_tool(client, tool, arguments):
    return with_mcp(client, lambda session: session.call_tool(tool, arguments))


def events(response, count):
    """The next events of a stream, each with its `id` added to its data."""
    received, fields = [], {}
    for line in response.iter_lines():
        if line:
            name, _, fields[name] = line.partition(": ")
        elif "data" in fields:
            received.append(json.loads(fields.pop("data")) | {"id": fields["id"]})
            if len(received) == count:
                break
    return received

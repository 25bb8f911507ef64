"""Through every route and tool, one user neither reads nor changes another's memory.

Each call is then made by the owner, to show that it does reach what it was aimed at.
"""

import asyncio
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memhooks import Memory
from memhooks.base.events import Event
from memhooks.core import tokens
from memhooks.core.tenants import holder_of
from memhooks.store.journal import Journal
from memhooks.store.proposals import propose
from tests.web.sample import rule
from tests.web.serving import call_tool, events, with_mcp

CANARY = "zebrafish"
QUESTION = "which region does the billing ledger database run in?"


def routes(own):
    """Operation -> request, aimed at the owner's things."""
    return {
        "list_memories": ("GET", "/memories?history=true", None),
        "search_memories": ("GET", "/search?query=billing+ledger", None),
        "get_memory": ("GET", f"/memories/{own.ids[0]}", None),
        "list_topics": ("GET", "/topics", None),
        "list_cards": ("GET", "/cards", None),
        "get_card": ("GET", f"/card?branch=main&entry_id={own.entry}", None),
        "list_procedures": ("GET", "/procedures", None),
        "list_proposals": ("GET", "/review", None),
        "get_graph": ("GET", "/graph", None),
        "get_links": ("GET", "/links?topic=Billing", None),
        "list_injections": ("GET", "/why", None),
        "recall_context": ("POST", "/context", {"prompt": QUESTION}),
        "edit_memory": ("PATCH", f"/memories/{own.ids[0]}", {"text": "Edited."}),
        "expire_memory": ("POST", f"/memories/{own.ids[1]}/expire", None),
        "forget_memory": ("DELETE", f"/memories/{own.ids[2]}", None),
        "remember": ("POST", "/memories", {"text": "New.", "replaces": own.ids[3]}),
        "correct_card": ("PATCH", "/card", {"branch": "main", "entry_id": own.entry, "task": "X"}),
        "close_work": ("POST", "/done", {"id": own.entry}),
        "remove_procedure": ("DELETE", "/procedures?name=deploy", None),
        "restore_procedure": ("POST", "/procedures/restore", {"name": "deploy"}),
        "save_procedure": ("POST", "/procedures", {"name": "deploy", "triggers": ["make ship"]}),
        "accept_proposal": ("POST", f"/review/{own.proposals[0]}/accept", None),
        "reject_proposal": ("POST", f"/review/{own.proposals[1]}/reject", None),
        "capture_turn": ("POST", "/turns", {"prompt": "Fix login", "reply": "OK", "session": "s"}),
    }  # fmt: skip


def tools(own):
    reads = (own.ids[0], "Billing", "card", "procedures", "loops")
    return [
        ("search", {"query": "billing ledger", "history": True}),
        *(("read", {"what": what}) for what in reads),
        ("replace", {"id": own.ids[0], "text": "Replaced."}),
        ("forget", {"id": own.ids[1]}),
        ("remember", {"text": "New.", "topic": "Billing", "everywhere": True}),
        ("save_procedure", {"name": "deploy", "triggers": ["make ship"]}),
        ("update_card", {"done": ["A step"]}),
    ]


@pytest.fixture(params=["a user", "a teammate", "the server's owner"])
def own(request, home, client):
    """The owner's memory, with the canary in every kind of thing, and another user."""
    team = "platform" if request.param == "a teammate" else ""
    owner = client("alice", team=team, own=request.param == "the server's owner")
    store = holder_of(home, tokens.grants(home)[0], "test").store
    memory = Memory.of(store)
    ids = [
        memory.add(f"The billing ledger database runs in [[{CANARY}]].", topic="Billing").id,
        memory.add(f"Call me {CANARY}.", scope="user", tier="core").id,
        memory.add(f"Feed the {CANARY} on Mondays.", topic=CANARY).id,
        memory.add(f"Rename the {CANARY} queue.", kind="todo").id,
    ]
    owner.patch("/card", json={"task": f"Move {CANARY}"})
    entry = owner.patch("/card", json={"branch": "main", "task": f"Move {CANARY}"}).json()["id"]
    owner.post("/procedures", json={"name": "deploy", "triggers": [f"make {CANARY}"]})
    queued = propose(store, *(rule(f"Never {verb} {CANARY}.") for verb in ("drop", "move")))
    Journal(store, "s").append(Event("told", session="s", at=1.0, data={"ids": ids}))
    return SimpleNamespace(
        owner=owner,
        other=client("bob", team=team),
        ids=ids,
        entry=entry,
        proposals=[proposal.id for proposal in queued],
        files=lambda: {
            path: path.read_bytes()
            for folder in (store.home.memory, store.home.journal)
            for path in folder.rglob("*")
            if path.is_file()
        },
    )


def test_routes(own):
    described = own.other.get(own.other.base_url.join("/openapi.json")).json()["paths"]
    operations = {one["operationId"] for path in described.values() for one in path.values()}
    assert operations == {*routes(own), "get_overview", "follow_changes"}

    assert own.other.get("/overview").json().items() >= {"memories": 0, "review": 0}.items()
    assert own.owner.get("/overview").json().items() >= {"memories": 4, "review": 2}.items()
    for name, (method, path, body) in routes(own).items():
        before = own.files()
        answer = own.other.request(method, path, json=body)
        assert answer.status_code < 300 or answer.status_code == 404, name
        assert CANARY not in answer.text, name
        assert own.files() == before, name

        answer = own.owner.request(method, path, json=body)
        assert answer.is_success, name
        assert CANARY in answer.text or own.files() != before, name


def test_tools(own):
    listed = with_mcp(own.other, lambda session: session.list_tools()).tools
    assert {tool.name for tool in listed} == {name for name, _ in tools(own)}
    for name, arguments in tools(own):
        before = own.files()
        assert CANARY not in str(call_tool(own.other, name, arguments)), name
        assert own.files() == before, name

        result = call_tool(own.owner, name, arguments)
        assert not result.is_error, result
        assert CANARY in str(result) or own.files() != before, name


def test_events(own):
    mine = own.other.post("/memories", json={"text": "Mine."}).json()["id"]
    for user, first in ((own.other, mine), (own.owner, own.ids[0])):
        with user.stream("GET", "/events", headers={"Last-Event-ID": "0"}) as stream:
            assert events(stream, 1)[0]["target"] == first


def test_names_that_look_like_paths_stay_inside_the_users_home(home, client):
    bob, name = client("bob"), "../../../../../../escaped"
    assert bob.post("/memories", json={"text": "A note.", "topic": name}).is_success
    assert bob.patch("/card", json={"branch": name, "task": "A task"}).is_success
    assert bob.post("/procedures", json={"name": name, "triggers": ["make"]}).is_success
    assert bob.post("/turns", json={"prompt": "Hi", "reply": "Hi", "session": name}).is_success
    written = list(home.path.parent.rglob("*escaped*"))
    assert written
    assert all(path.is_relative_to(home.tenant("bob").path) for path in written)


def test_a_users_files_cannot_name_the_servers(client, repo):
    bob = client("bob")
    note = bob.post("/memories", json={"text": "A note.", "files": ["src/app.py"]}).json()
    assert note["files"] == ["src/app.py"]
    for path in (str(repo / "app.py"), "../app.py"):
        assert bob.post("/memories", json={"text": "B.", "files": [path]}).status_code == 400
        assert bob.patch(f"/memories/{note['id']}", json={"files": [path]}).status_code == 400


def test_simultaneous_tool_calls_keep_their_users(client, server):
    users = {name: client(name) for name in ("alice", "bob", "carol")}

    async def write(name):
        headers = {"Authorization": users[name].headers["Authorization"]}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False) as http,
            Client(streamable_http_client(f"{server}/mcp", http_client=http)) as session,
        ):
            texts = [f"{name} {number}" for number in range(8)]
            await asyncio.gather(*(session.call_tool("remember", {"text": t}) for t in texts))

    async def all_write():
        await asyncio.gather(*map(write, users))

    asyncio.run(all_write())
    for name, user in users.items():
        texts = sorted(note["text"] for note in user.get("/memories").json())
        assert texts == [f"{name} {number}" for number in range(8)]


def test_the_python_api_keeps_users_apart_and_sees_what_the_server_wrote(client):
    client("alice").post("/memories", json={"text": f"The {CANARY} tank is upstairs."})
    assert len(Memory(user="alice").search(CANARY)) == 1
    assert Memory(user="bob").search(CANARY) == Memory().search(CANARY) == []

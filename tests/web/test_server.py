import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest

from memhooks import Memory
from memhooks.core import tokens
from memhooks.core.audit import audit_path
from memhooks.web import limits
from memhooks.web.app import listen
from memhooks.web.server import make_server
from tests.support import files_holding
from tests.web.serving import call_tool, events, running


def audit(home):
    return [json.loads(line) for line in audit_path(home).read_text().splitlines()]


def test_a_memory_from_start_to_end(client, home):
    alice = client("alice")
    first = alice.post("/memories", json={"text": "Staging runs Postgres 15.", "topic": "db"})
    assert first.status_code == 201
    body = {"text": "Staging runs Postgres 16.", "replaces": first.json()["id"]}
    note = alice.post("/memories", json=body).json()
    assert note["topic"] == "db"
    assert [n["id"] for n in alice.get("/search?query=postgres").json()] == [note["id"]]
    assert [n["current"] for n in alice.get("/memories?history=true").json()].count(False) == 1
    assert alice.patch(f"/memories/{note['id']}", json={"tier": "core"}).json()["tier"] == "core"
    assert len(alice.get("/memories?tier=core&topic=DB").json()) == 1
    assert "Postgres 16" in alice.post("/context", json={"prompt": "hi"}).json()["context"]
    assert alice.delete(f"/memories/{note['id']}").is_success
    assert alice.get(f"/memories/{note['id']}").status_code == 404
    assert files_holding(home.path, "Postgres 16") == []


def test_a_captured_rule_is_in_the_next_context(client):
    alice = client("alice")
    turn = {"prompt": "From now on, always quote prices in euros.", "reply": "Understood."}
    assert alice.post("/turns", json=turn).status_code == 204
    assert "prices in euros" in alice.post("/context", json={"prompt": "hello"}).json()["context"]


def test_every_request_needs_a_token(client, server, home):
    alice = client("alice")
    described = alice.get(f"{server}/openapi.json").json()
    assert described["components"]["securitySchemes"]["HTTPBearer"]["scheme"] == "bearer"
    calls = [(method, path) for path, methods in described["paths"].items() for method in methods]
    calls += [("get", "/openapi.json"), ("post", "/mcp"), ("get", "/")]
    for method, path in calls:
        for given in ("", "Bearer", "Bearer wrong"):
            answer = alice.request(method, server + path, headers={"Authorization": given})
            assert answer.status_code == 401, path
    tokens.revoke(home, "alice")
    assert alice.get("/memories").status_code == 401


def test_an_own_token_opens_the_memory_that_hooks_use(client):
    client("me", own=True).post("/memories", json={"text": "Invoices go out on Fridays."})
    assert len(Memory().search("invoices")) == 1


def test_a_team_reads_what_is_shared_and_only_its_author_changes_it(client, home):
    alice, bob = client("alice", team="web"), client("bob", team="web")
    shared = {"text": "Releases are cut on Tuesdays.", "scope": "team"}
    note = alice.post("/memories", json=shared).json()
    assert [n["author"] for n in bob.get("/search?query=releases").json()] == ["alice"]
    for outsider in (client("carol", team="data"), client("dave")):
        assert outsider.get("/search?query=releases").json() == []
    assert outsider.post("/memories", json=shared).status_code == 403

    path = f"/memories/{note['id']}"
    assert bob.patch(path, json={"text": "Changed."}).status_code == 403
    assert bob.post(f"{path}/expire").status_code == 403
    assert bob.delete(path).status_code == 403
    assert bob.post("/memories", json={"text": "New.", "replaces": note["id"]}).status_code == 403
    assert call_tool(bob, "forget", {"id": note["id"]}).is_error
    assert call_tool(bob, "replace", {"id": note["id"], "text": "New."}).is_error
    assert bob.get("/memories?history=true").json() == [note]

    twin = bob.post("/memories", json=shared).json()
    assert bob.delete(path).status_code == 403
    assert alice.delete(path).is_success
    assert alice.get("/memories").json() == [twin]
    assert bob.delete(f"/memories/{twin['id']}").is_success
    assert files_holding(home.path, "cut on Tuesdays") == []


def test_writes_are_attributed_and_never_quoted(client, home):
    alice, bob = client("alice"), client("bob")
    id = alice.post("/memories", json={"text": "The vault is in Oslo."}).json()["id"]
    alice.get("/memories")
    alice.post("/memories", json={"text": ""})
    call_tool(bob, "remember", {"text": "The vault is in Oslo."})
    alice.patch("/card", json={"branch": "main", "task": "Move to Oslo"})
    alice.patch(f"/memories/{id}", json={"tier": "core"})
    assert [(e["user"], e["via"], e["action"]) for e in audit(home)] == [
        ("alice", "POST /v1/memories", "memory.added"),
        ("bob", "POST /mcp", "memory.added"),
        ("alice", "PATCH /v1/card", "page.written"),
        ("alice", f"PATCH /v1/memories/{id}", "memory.changed"),
    ]
    assert audit(home)[0]["token"] == tokens.grants(home)[0].id
    assert "Oslo" not in audit_path(home).read_text()


def test_changes_can_be_followed_and_resumed(client):
    alice, bob = client("alice", team="web"), client("bob", team="web")
    alice.post("/memories", json={"text": "Before the stream."})
    with alice.stream("GET", "/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        mine = alice.post("/memories", json={"text": "Mine."}).json()
        bob.post("/memories", json={"text": "Private."})
        shared = bob.post("/memories", json={"text": "Shared.", "scope": "team"}).json()
        first, second = events(stream, 2)
    assert (first["target"], second["target"], second["user"]) == (mine["id"], shared["id"], "bob")
    with alice.stream("GET", "/events", headers={"Last-Event-ID": first["id"]}) as stream:
        assert events(stream, 1) == [second]


def test_streams_are_limited_and_end_with_their_token(client, home):
    erin = client("erin")
    with ExitStack() as stack:
        streams = [
            stack.enter_context(erin.stream("GET", "/events")) for _ in range(limits.MAX_STREAMS)
        ]
        assert erin.get("/events").status_code == 429
        tokens.revoke(home, "erin")
        assert [stream.read() for stream in streams] == [b""] * limits.MAX_STREAMS


def test_bodies_are_limited(client, server):
    alice, big = client("alice"), b" " * (limits.MAX_BODY + 1)
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    for url in ("/memories", f"{server}/mcp"):
        for content in (big, iter([big])):
            assert alice.post(url, content=content, headers=headers).status_code == 413


def test_the_rate_is_limited_for_each_user(client, home):
    alice, bob = client("alice"), client("bob")
    with running(make_server(home, rate=3), listen("127.0.0.1", 0)) as url:
        answers = [alice.get(f"{url}/v1/topics") for _ in range(4)]
        assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
        assert 0 < int(answers[-1].headers["Retry-After"]) <= 20
        assert bob.get(f"{url}/v1/topics").is_success


def test_the_allowance_refills(monkeypatch):
    limit, clock = limits.RateLimit(2), iter([0, 0, 0, 30, 30])
    monkeypatch.setattr(limits, "monotonic", lambda: next(clock))
    assert [limit.wait("alice") for _ in range(5)] == [0, 0, 30, 0, 30]


def test_bad_input_is_refused_with_its_cause(client):
    alice = client("alice")
    for body, cause in {
        '{"text": "  "}': "needs some text",
        '{"txt": "x"}': "txt",
        '{"text": "x", "kind": "rumour"}': "not a kind",
        '{"text": "x", "until": "soon"}': "not a date",
        '{"text": "x", "scope": "\\ud800"}': "scope",
        json.dumps({"text": "x", "topic": "t" * 300}): "topic",
        '{"text": "x", "metadata": ' + '{"a":' * 50 + "1" + "}" * 51: "nested",
        '{"text": "x", "files": ["/a\\u0000b"]}': "files",
        '{"text": "x", "metadata": {"a": NaN}}': "JSON",
        '{"text": ': "JSON",
        "[" * 100_000: "pars",
    }.items():  # fmt: skip
        answer = alice.post("/memories", content=body, headers={"Content-Type": "application/json"})
        assert answer.status_code in (400, 422), body[:50]
        assert cause in answer.json()["detail"]
    assert "Content-Type" in alice.post("/memories", content='{"text": "x"}').json()["detail"]
    assert alice.get("/memories").json() == []


def test_simultaneous_writes_to_one_page_are_all_kept(client):
    alice, texts = client("alice"), [f"Note number {number}." for number in range(50)]
    with ThreadPoolExecutor(50) as pool:
        answers = pool.map(lambda text: alice.post("/memories", json={"text": text}), texts)
    assert all(answer.is_success for answer in answers)
    assert sorted(note["text"] for note in alice.get("/memories").json()) == sorted(texts)


def test_token_commands(cli, home):
    made = json.loads(cli("serve", "token", "add", "Alice", "--team", "web", "--json").stdout)
    assert (made["user"], made["team"]) == ("alice", "web")
    assert files_holding(home.path, made["token"]) == []
    assert made["id"] in cli("serve", "token", "list").stdout
    assert "not a user name" in cli("serve", "token", "add", "../x", ok=False).stderr
    assert "another memory" in cli("serve", "token", "add", "alice", "--own", ok=False).stderr
    cli("serve", "token", "revoke", made["id"])
    assert tokens.grant_for(home, made["token"]) is None
    assert "no token" in cli("serve", "token", "revoke", "alice", ok=False).stderr


def test_a_port_in_use_is_named(cli, server):
    assert "in use" in cli("serve", "--port", server.rpartition(":")[2], ok=False).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_serves_on_loopback_and_stops_cleanly_with_a_stream_open(cli):
    headers = {"Authorization": f"Bearer {cli('serve', 'token', 'add', 'alice').stdout.strip()}"}
    command = [sys.executable, "-m", "memhooks", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\S+", process.stdout.readline().decode())[0]
            with httpx2.stream("GET", f"{url}/events", headers=headers, trust_env=False) as stream:
                assert stream.status_code == 200
                process.send_signal(signal.SIGINT)
                assert process.wait(20) == 0
            assert b"Traceback" not in process.stderr.read()
        finally:
            process.kill()


def test_what_a_user_says_in_private_stays_out_of_the_teams_memory(client, home):
    alice, bob = client("alice", team="web"), client("bob", team="web")
    rule = {"text": "Always use npm.", "topic": "Tooling", "tier": "core", "scope": "team"}
    shared = alice.post("/memories", json=rule).json()
    for user in (bob, alice):
        said = {"prompt": "From now on, never use npm.", "reply": "Understood."}
        assert user.post("/turns", json=said).is_success
        assert "ever use npm" in user.post("/context", json={"prompt": "hi"}).json()["context"]
        saved = {"text": "Mine.", "topic": "Tooling", "aliases": ["Pet name"]}
        assert not call_tool(user, "remember", saved | {"relations": ["uses: Bun"]}).is_error
        if user is bob:
            assert alice.get("/memories").json() == [shared]
    for private in ("ever use npm", "Mine.", "Pet name", "Bun"):
        assert files_holding(home.path / "server", private) == []

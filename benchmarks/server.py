"""50 clients at once against a real `memhooks serve` on loopback: no write may be lost.

python -m benchmarks.server
"""

import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from memhooks import Memory
from memhooks.base.home import Home
from memhooks.core import tokens
from memhooks.core.audit import audit_path
from memhooks.recall.embedding import fetch
from memhooks.store.store import Store

CLIENTS, REQUESTS = 50, 40
# Label, users that the clients are spread over, and one request in how many is a write.
CASES = [
    ("writes, one user and page", 1, 1),
    ("writes, 50 users", 50, 1),
    ("half searches, one user", 1, 2),
    ("half searches, 50 users", 50, 2),
]


def client(address, token, number, write_every):
    """Each request's seconds, and the ids of the acknowledged writes."""
    connection = http.client.HTTPConnection(address, timeout=120)
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    seconds, ids = [], []
    for step in range(REQUESTS):
        started = time.perf_counter()
        if step % write_every == 0:
            body = {"text": f"Worker {number} finished export batch {step} of the billing job."}
            connection.request("POST", "/v1/memories", json.dumps(body).encode(), headers)
        else:
            query = urlencode({"query": f"which export did worker {number} finish?"})
            connection.request("GET", f"/v1/search?{query}", headers=headers)
        response = connection.getresponse()
        answer = json.load(response)
        seconds.append(time.perf_counter() - started)
        assert response.status in (200, 201), answer
        ids += [answer["id"]] if response.status == 201 else []
    connection.close()
    return seconds, ids


def measure(folder, users, write_every):
    home = Home.locate(folder / "home")
    has_model, store = fetch(home), Store.open(home, folder)
    secrets = [tokens.issue(store, f"user{number}")[0] for number in range(users)]
    command = [sys.executable, "-m", "memhooks", "serve", "--port", "0"]
    env = os.environ | {"MEMHOOKS_HOME": str(home.path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            address = urlsplit(server.stdout.readline().split()[1]).netloc
            started = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as pool:
                runs = [
                    pool.submit(client, address, secrets[number % users], number, write_every)
                    for number in range(CLIENTS)
                ]
            elapsed = time.perf_counter() - started
        finally:
            server.kill()  # what was acknowledged must be on disk already
    seconds = [one for run in runs for one in run.result()[0]]
    acknowledged = {id for run in runs for id in run.result()[1]}
    stores = [Memory(home.path, folder, f"user{number}").store for number in range(users)]
    kept = {note.id for store in stores for note in store.index().notes()}
    logged = {json.loads(line)["target"] for line in audit_path(home).read_text().splitlines()}
    cuts = statistics.quantiles(seconds, n=100)
    print(
        f"  {len(seconds) / elapsed:.0f} requests/s, median {cuts[49] * 1000:.0f} ms, "
        f"p95 {cuts[94] * 1000:.0f} ms; {len(acknowledged)} writes, {len(acknowledged - kept)} "
        f"lost, {len(acknowledged - logged)} unlogged{'' if has_model else '; no model'}"
    )
    return acknowledged == kept == logged


def main():
    sound = []
    for label, users, write_every in CASES:
        print(label, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            sound.append(measure(Path(folder), users, write_every))
    sys.exit(not all(sound))


if __name__ == "__main__":
    main()

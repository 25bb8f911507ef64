import json
import os
import subprocess
import sys

import httpx2
import pytest

from memhooks import Memory
from memhooks.core import tokens
from memhooks.web.app import listen
from memhooks.web.server import make_server
from tests.support import ROOT
from tests.web.serving import running

RULE = "From now on, always quote prices in euros."


def test_the_agent_loop_remembers_between_runs(repo):
    def run(typed):
        command = [sys.executable, ROOT / "examples/agent_loop.py"]
        return subprocess.run(command, input=typed, text=True, capture_output=True, check=True)

    assert "euros" not in run("Hello\n").stdout
    run(f"{RULE}\n")
    assert "prices in euros" in run("Hello\n").stdout


@pytest.mark.skipif("CREWAI_PYTHON" not in os.environ, reason="set CREWAI_PYTHON to run CrewAI")
def test_the_crew_saves_and_recalls(store):
    with running(make_server(store.home), listen("127.0.0.1", 0)) as url:
        env = os.environ | {
            "MEMHOOKS_URL": url,
            "MEMHOOKS_TOKEN": tokens.issue(store, "crew")[0],
            "PYTHONPATH": str(ROOT),
            "NO_PROXY": "127.0.0.1",
            "CREWAI_DISABLE_TELEMETRY": "true",
            "CREWAI_DISABLE_VERSION_CHECK": "true",
            "CREWAI_TRACING_ENABLED": "false",
        }
        command = [env["CREWAI_PYTHON"], ROOT / "tests/integrations/scripted_crew.py"]
        subprocess.run(command, env=env, stdin=subprocess.DEVNULL, check=True)
    assert Memory(user="crew").search("CDN")[0].author == "agent"


def test_the_n8n_workflows_requests_fit_the_server(store):
    nodes = json.loads((ROOT / "examples/n8n_workflow.json").read_text())["nodes"]
    requests = [node["parameters"] for node in nodes if node["type"].endswith(".httpRequest")]
    headers = {"Authorization": f"Bearer {tokens.issue(store, 'n8n')[0]}"}
    with (
        running(make_server(store.home), listen("127.0.0.1", 0)) as url,
        httpx2.Client(base_url=url, headers=headers, trust_env=False) as http,
    ):

        def send(request):
            body = {field["name"]: RULE for field in request["bodyParameters"]["parameters"]}
            return http.request(request["method"], httpx2.URL(request["url"]).path, json=body)

        recall, capture = requests
        assert send(recall).json() == {"context": ""}
        assert send(capture).is_success
        assert "prices in euros" in send(recall).json()["context"]

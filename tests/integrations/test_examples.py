import importlib.util
import json
import subprocess
import sys

import httpx2
import pytest

from memhooks import Memory
from memhooks.web import tokens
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


@pytest.mark.skipif(not importlib.util.find_spec("crewai"), reason="needs `uv run --with crewai`")
def test_the_crew_saves_and_recalls(repo, monkeypatch):
    for name in ("CREWAI_DISABLE_TELEMETRY", "OTEL_SDK_DISABLED", "CREWAI_DISABLE_VERSION_CHECK"):
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("CREWAI_TRACING_ENABLED", "false")
    from crewai import BaseLLM

    from examples.crewai_crew import run

    heard = []
    replies = [
        'Thought: save\nAction: remember\nAction Input: {"text": "The CDN is Fastly."}',
        "Final Answer: Understood.",
        'Thought: look\nAction: search_memory\nAction Input: {"query": "CDN"}',
        "Final Answer: Good morning.",
    ]

    class Scripted(BaseLLM):
        def call(self, messages, *arguments, **options):
            heard.append(str(messages))
            return replies.pop(0)

        def supports_function_calling(self):
            return False

    memory, llm = Memory(user="demo"), Scripted(model="scripted")
    assert run(RULE, memory, llm) == "Understood."
    assert run("Hello", memory, llm) == "Good morning."
    assert "prices in euros" in heard[2]
    assert "The CDN is Fastly." in heard[3]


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

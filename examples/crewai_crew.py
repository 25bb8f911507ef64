"""A CrewAI agent with memory that lasts between runs.

It talks to `memhooks serve`, because CrewAI's dependencies conflict with memhooks' own.

    MEMHOOKS_TOKEN=... python crewai_crew.py "your request"
"""

import os
import sys

import httpx
from crewai import Agent, BaseLLM, Crew, Task
from crewai.tools import tool

memory = httpx.Client(
    base_url=os.environ.get("MEMHOOKS_URL", "http://127.0.0.1:8737") + "/v1",
    headers={"Authorization": f"Bearer {os.environ['MEMHOOKS_TOKEN']}"},
    event_hooks={"response": [httpx.Response.raise_for_status]},
    timeout=60,
)


@tool("remember")
def remember(text: str) -> str:
    """Save one lasting fact, decision or preference for later runs."""
    memory.post("/memories", json={"text": text, "author": "agent"})
    return "Remembered."


@tool("search_memory")
def search_memory(query: str) -> str:
    """Look up what earlier runs remembered."""
    found = memory.get("/search", params={"query": query, "limit": 5}).json()
    return "\n".join(note["text"] for note in found) or "Nothing found."


def run(request: str, llm: BaseLLM | None = None) -> str:
    context = memory.post("/context", json={"prompt": request}).json()["context"]
    assistant = Agent(
        role="Assistant",
        goal="Do what the user asks",
        backstory="You keep notes between runs.",
        tools=[remember, search_memory],
        llm=llm,
    )
    task = Task(description=f"{context}\n\n{request}", expected_output="An answer", agent=assistant)
    reply = Crew(agents=[assistant], tasks=[task]).kickoff().raw
    memory.post("/turns", json={"prompt": request, "reply": reply})
    return reply


if __name__ == "__main__":
    print(run(" ".join(sys.argv[1:])))

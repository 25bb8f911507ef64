"""A CrewAI agent with memory that lasts between runs: python crewai_crew.py "your request"."""

import sys

from crewai import Agent, BaseLLM, Crew, Task
from crewai.tools import tool

from memhooks import Memory


def run(request: str, memory: Memory, llm: BaseLLM | None = None) -> str:
    @tool("remember")
    def remember(text: str) -> str:
        """Save one lasting fact, decision or preference for later runs."""
        return f"Remembered as {memory.add(text, author='agent').id}."

    @tool("search_memory")
    def search_memory(query: str) -> str:
        """Look up what earlier runs remembered."""
        return "\n".join(note.text for note in memory.search(query, limit=5)) or "Nothing found."

    assistant = Agent(
        role="Assistant",
        goal="Do what the user asks",
        backstory="You keep notes between runs.",
        tools=[remember, search_memory],
        llm=llm,
    )
    task = Task(
        description=f"{memory.context(request)}\n\n{request}",
        expected_output="A short answer",
        agent=assistant,
    )
    reply = Crew(agents=[assistant], tasks=[task]).kickoff().raw
    memory.capture(request, reply)
    return reply


if __name__ == "__main__":
    print(run(" ".join(sys.argv[1:]), Memory(user="demo")))

"""Runs the CrewAI template twice with a scripted model, in an environment that has CrewAI."""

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


llm = Scripted(model="scripted")
assert run("From now on, always quote prices in euros.", llm) == "Understood."
assert run("Hello", llm) == "Good morning."
assert "prices in euros" in heard[2]
assert "The CDN is Fastly." in heard[3]

"""Against the real LangChain and its agent graph; only the model is scripted."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver

from memhooks import Memory
from memhooks.integrations.langchain import MemoryMiddleware, MemoryRetriever, memory_tools
from memhooks.store.journal import Journal

FACT = "The staging database listens on port 5433."
QUESTION = "Which port does the staging database listen on?"


class Model(GenericFakeChatModel):
    heard: list

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        self.heard.append(messages)
        return super()._generate(messages, *arguments, **options)


def scripted(*replies):
    return Model(messages=iter(replies), heard=[])


def calling(tool, **arguments):
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": tool}])


@pytest.fixture
def memory(repo):
    memory = Memory(user="alice")
    for text in (FACT, "Invoices go out on Fridays.", "The logo is green."):
        memory.add(text, topic="ops")
    return memory


@pytest.fixture(params=["sync", "async"])
def say(request):
    def turn(agent, text):
        given = {"messages": [("user", text)]}, {"configurable": {"thread_id": "thread-1"}}
        if request.param == "sync":
            return agent.invoke(*given)
        return asyncio.run(agent.ainvoke(*given))

    return turn


def test_the_retriever(memory):
    (document,) = MemoryRetriever(memory=memory, k=1).invoke(QUESTION)
    assert (document.page_content, document.metadata["topic"]) == (FACT, "ops")
    assert memory.get(document.id).text == FACT
    assert asyncio.run(MemoryRetriever(memory=Memory(user="bob")).ainvoke(QUESTION)) == []


def test_off_shuts_the_tools_and_the_retriever(memory):
    memory.off()
    remember, search = memory_tools(memory)
    assert "off" in remember.invoke({"text": "The CDN is Fastly."})
    assert "off" in search.invoke({"query": QUESTION})
    assert MemoryRetriever(memory=memory).invoke(QUESTION) == []
    assert "The CDN is Fastly." not in [note.text for note in memory.notes()]


def test_the_agent_saves_and_searches_and_hears_of_a_bad_call(memory, say):
    model = scripted(
        calling("remember", text=" "),
        calling("remember", text="The CDN is Fastly."),
        calling("search_memory", query="CDN"),
        "Done.",
    )
    messages = say(create_agent(model, memory_tools(memory)), "Note the CDN")["messages"]
    refused, _, found = [message for message in messages if message.type == "tool"]
    assert (refused.status, refused.text) == ("error", "a memory needs some text")
    assert "The CDN is Fastly." in found.text
    assert memory.search("CDN")[0].author == "agent"


def test_the_middleware_recalls_before_and_captures_after(memory, say):
    model = scripted(calling("search_memory", query="logo"), "It is 5433.", "Noted.", "Hello.")
    agent = create_agent(
        model,
        memory_tools(memory),
        system_prompt="Be brief.",
        middleware=[MemoryMiddleware(memory)],
        checkpointer=InMemorySaver(),
    )
    result = say(agent, QUESTION)
    for system, *_ in model.heard:
        assert system.text.startswith("Be brief.")
        assert system.text.count(FACT) == 1
    assert FACT not in str(result)

    say(agent, "From now on, always quote prices in euros.")
    say(agent, "Good morning")
    assert "prices in euros" in model.heard[-1][0].text
    assert FACT not in model.heard[-1][0].text
    events = Journal(memory.store, "thread-1").events()
    assert [e.text for e in events if e.kind == "stop"] == ["It is 5433.", "Noted.", "Hello."]
    assert Memory(user="bob").context("Good morning") == ""


def test_a_system_message_of_blocks_is_kept_whole(memory, say):
    block = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    model, system = scripted("5433."), SystemMessage([block])
    say(create_agent(model, system_prompt=system, middleware=[MemoryMiddleware(memory)]), QUESTION)
    first, recalled = model.heard[0][0].content
    assert first == block
    assert FACT in recalled["text"]


def test_a_fault_in_memory_does_not_cost_the_answer(memory, home, say, caplog):
    (home.path / "config.toml").write_text("not toml")
    agent = create_agent(scripted("Hello."), middleware=[MemoryMiddleware(memory)])
    assert say(agent, "Hi")["messages"][-1].text == "Hello."
    assert "config.toml" in caplog.text

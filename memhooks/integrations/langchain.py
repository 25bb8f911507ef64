"""A retriever, tools and agent middleware for LangChain. Needs the `langchain` extra."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables.config import ensure_config, run_in_executor
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.runtime import Runtime

from memhooks.api import Memory
from memhooks.base.errors import MemhooksError, OffError
from memhooks.core import memories
from memhooks.core.reading import frame, line, search

_log = logging.getLogger("memhooks")


class MemoryRetriever(BaseRetriever):
    """Search results as documents, with a memory's other fields as metadata; none when off."""

    memory: Memory
    k: int = 4

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        try:
            records = [note.record() for note in search(self.memory.as_agent(), query, self.k)]
        except OffError:
            return []
        return [
            Document(record.pop("text"), id=record["id"], metadata=record) for record in records
        ]


def memory_tools(memory: Memory) -> list[BaseTool]:
    """`remember` and `search_memory`. What the agent saves is marked as the agent's."""
    agent = memory.as_agent("api")

    def remember(text: str, topic: str = "general") -> str:
        """Save one lasting fact, decision or preference for later conversations.

        Args:
            text: One sentence that makes sense by itself.
            topic: The person, system or subject that it is about.
        """
        try:
            return f"Remembered as {memories.add(agent, text, topic=topic).id}."
        except MemhooksError as error:
            raise ToolException(str(error)) from None

    def search_memory(query: str) -> str:
        """Look up what was remembered in earlier conversations.

        Args:
            query: What you want to know, in plain words.
        """
        try:
            lines = [line(note, limit=1000) for note in search(agent, query, limit=5)]
        except MemhooksError as error:
            raise ToolException(str(error)) from None
        return frame("Notes from memory:", lines) if lines else "Nothing found."

    return [
        StructuredTool.from_function(function, parse_docstring=True, handle_tool_error=True)
        for function in (remember, search_memory)
    ]


class MemoryState(AgentState[Any]):
    memhooks_context: NotRequired[Annotated[str, PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[MemoryState, Any]):
    """Recalls before each turn and captures after it.

    What is recalled joins the system message of that turn's model calls. It never enters the
    message history, so it neither piles up nor is learned again.
    """

    state_schema = MemoryState

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        context = ""
        with _not_fatal("recall"):
            context = self.memory.context(_last_turn(state["messages"])[0])
        return {"memhooks_context": context}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        return handler(_with_context(request))

    def after_agent(self, state: MemoryState, runtime: Runtime[Any]) -> None:
        prompt, reply = _last_turn(state["messages"])
        thread = ensure_config()["configurable"].get("thread_id", "")
        if prompt:
            with _not_fatal("capture"):
                self.memory.capture(prompt, reply, session=str(thread))

    async def abefore_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        return await run_in_executor(None, self.before_agent, state, runtime)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse]],
    ) -> ModelResponse:
        return await handler(_with_context(request))

    async def aafter_agent(self, state: MemoryState, runtime: Runtime[Any]) -> None:
        await run_in_executor(None, self.after_agent, state, runtime)


def _last_turn(messages: list[AnyMessage]) -> tuple[str, str]:
    """What the user last said, and the agent's final answer to it."""
    reply = ""
    for message in reversed(messages):
        if isinstance(message, HumanMessage):
            return str(message.text), reply
        if isinstance(message, AIMessage):
            reply = reply or str(message.text)
    return "", reply


def _with_context(request: ModelRequest[Any]) -> ModelRequest[Any]:
    if not (context := str(request.state.get("memhooks_context", ""))):
        return request
    system = request.system_message or SystemMessage("")
    content = (
        f"{system.content}\n\n{context}".lstrip()
        if isinstance(system.content, str)
        else [*system.content, {"type": "text", "text": context}]
    )
    return request.override(system_message=system.model_copy(update={"content": content}))


@contextmanager
def _not_fatal(step: str) -> Iterator[None]:
    """As with a hook, a fault in memory does not cost the user the agent's answer."""
    try:
        yield
    except (MemhooksError, OSError) as error:
        _log.warning("memhooks could not %s: %s", step, error)

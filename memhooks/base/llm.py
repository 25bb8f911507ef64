"""The optional language model, behind any OpenAI-compatible endpoint."""

import json
import os
import time
from typing import Any

from memhooks.base import endpoint, files
from memhooks.base.config import load_config
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.secrets import redact

TIMEOUT = 90.0
MAX_REPLY_BYTES = 1_000_000


class LlmError(MemhooksError):
    """The model was not asked, or gave nothing that can be used."""


class CapError(LlmError):
    """The day's calls are used up."""


def is_configured(home: Home) -> bool:
    return bool(load_config(home).llm_url)


def complete(home: Home, instructions: str, text: str) -> str:
    """The model's reply. It sees only redacted text, and each attempt counts against the cap."""
    config = load_config(home)
    if not config.llm_url.startswith(("http://", "https://")) or not config.llm_model:
        raise LlmError("set llm_url to an http(s) address and llm_model to a model's name")
    key = os.environ.get(config.llm_key_variable, "").strip()
    if config.llm_key_variable and not key:
        raise LlmError(f"${config.llm_key_variable} (llm_key_variable) is not set")
    _count_call(home, config.llm_daily_calls)
    messages = [
        {"role": "system", "content": redact(instructions)},
        {"role": "user", "content": redact(text)},
    ]
    url = endpoint.address(config.llm_url, "/chat/completions")
    body = {"model": config.llm_model, "messages": messages}
    try:
        reply = endpoint.post(url, key, body, TIMEOUT, MAX_REPLY_BYTES)
        content = json.loads(reply)["choices"][0]["message"]["content"]
        return str(content.rpartition("</think>")[2].strip())
    except endpoint.EndpointError as error:
        raise LlmError(str(error)) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise LlmError(f"{redact(url)} did not answer with a chat completion") from None


def complete_json(home: Home, instructions: str, text: str) -> dict[str, Any]:
    """The JSON object in the model's reply, which may come in a code fence."""
    reply = complete(home, instructions, text)
    try:
        return dict(json.loads(reply[reply.index("{") : reply.rindex("}") + 1]))
    except (ValueError, RecursionError):
        raise LlmError("the model did not answer with a JSON object") from None


def _count_call(home: Home, cap: int) -> None:
    path, today = home.run_file("llm-calls.txt"), time.strftime("%Y-%m-%d")
    with home.lock("llm"):
        calls = files.read_text(path).split().count(today)
        if calls >= cap:
            raise CapError(f"today's {cap} model calls (llm_daily_calls) are used up")
        files.write_atomically(path, f"{today}\n" * (calls + 1))

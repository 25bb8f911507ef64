"""Asking a language model: any OpenAI-compatible endpoint here, or the user's agent elsewhere."""

import json
import os
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from memhooks.base import endpoint, llm_usage
from memhooks.base.config import Config, load_config
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.secrets.redaction import redact

MAX_REPLY_BYTES = 1_000_000


class LlmError(MemhooksError):
    """The model was not asked, or gave nothing that can be used."""


class Completion(NamedTuple):
    text: str
    tokens_sent: int = 0  # 0 if the model does not say
    tokens_received: int = 0


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def overhead(self) -> int:
        """The tokens that it adds to each request by itself."""

    def complete(self, instructions: str, text: str, seconds: float) -> Completion: ...


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    name: str
    key_variable: str
    overhead: int = 0

    @classmethod
    def of(cls, config: Config) -> "Endpoint":
        return cls(config.llm_url, config.llm_model, config.llm_key_variable)

    def complete(self, instructions: str, text: str, seconds: float) -> Completion:
        if not self.url.startswith(("http://", "https://")) or not self.name:
            raise LlmError("set llm_url to an http(s) address and llm_model to a model's name")
        key = os.environ.get(self.key_variable, "").strip()
        if self.key_variable and not key:
            raise LlmError(f"${self.key_variable} (llm_key_variable) is not set")
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        url = endpoint.address(self.url, "/chat/completions")
        body = {"model": self.name, "messages": messages}
        try:
            reply = json.loads(endpoint.post(url, key, body, seconds, MAX_REPLY_BYTES))
            content = reply["choices"][0]["message"]["content"].rpartition("</think>")[2].strip()
            usage = reply.get("usage") or {}
            counts = (int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens"))
            return Completion(content, *counts)
        except endpoint.EndpointError as error:
            raise LlmError(str(error)) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise LlmError(f"{redact(url)} did not answer with a chat completion") from None


def is_configured(home: Home) -> bool:
    return bool(load_config(home).llm_url)


def complete(home: Home, instructions: str, text: str) -> str:
    """The reply of the endpoint that the user has set."""
    try:
        return ask(home, Endpoint.of(load_config(home)), instructions, text).text
    except llm_usage.CapError as error:
        raise LlmError(str(error)) from None


def ask(home: Home, model: Model, instructions: str, text: str, capped: bool = True) -> Completion:
    """The model sees only redacted text. Each attempt counts, and its tokens are recorded."""
    config, text = load_config(home), redact(text)
    llm_usage.count_call(home, config.llm_daily_calls if capped else None)
    reply, sent, received = model.complete(instructions, text, config.llm_seconds)
    sent = sent or tokens_in(instructions + text) + model.overhead
    received = received or tokens_in(reply)
    llm_usage.count_tokens(home, sent, received)
    return Completion(reply, sent, received)


def tokens_in(text: str) -> int:
    """An estimate."""
    return -(-len(text.encode(errors="replace")) // 4)

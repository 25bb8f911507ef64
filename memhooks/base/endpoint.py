"""Calling an OpenAI-compatible endpoint, for a completion or for embeddings."""

import json
import time

from memhooks.base.errors import MemhooksError
from memhooks.base.secrets.redaction import redact


class EndpointError(MemhooksError):
    """It could not be reached, or refused."""


def address(base: str, route: str) -> str:
    """The user may have given the route already."""
    return base.rstrip("/").removesuffix(route) + route


def post(url: str, key: str, body: object, timeout: float, max_bytes: int) -> bytes:
    """The body of the reply. The key is not sent on to wherever the endpoint redirects."""
    from http.client import HTTPException
    from urllib.request import ProxyHandler, Request, build_opener

    try:
        request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        if key:
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        opener = build_opener(ProxyHandler({} if _is_on_this_machine(url) else None))
        deadline, received = time.monotonic() + timeout, b""
        with opener.open(request, timeout=timeout) as response:
            while part := response.read1(max_bytes - len(received)):
                if time.monotonic() > deadline:  # a server that trickles never times out
                    raise TimeoutError("timed out")
                received += part
        return received
    except (OSError, HTTPException, ValueError) as error:
        raise EndpointError(redact(f"no answer from {url}: {error}")) from None


def _is_on_this_machine(url: str) -> bool:
    """A proxy could not reach such an address, and must not see what is sent to it."""
    from ipaddress import ip_address
    from urllib.parse import urlsplit

    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        number = ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    number = getattr(number, "ipv4_mapped", None) or number
    return number.is_loopback or number.is_unspecified

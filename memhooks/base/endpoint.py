"""Calling an OpenAI-compatible endpoint, for a completion or for embeddings."""

import json
import time
from typing import TYPE_CHECKING

from memhooks.base.errors import MemhooksError
from memhooks.base.secrets.redaction import redact
from memhooks.base.text import printable, shortened

if TYPE_CHECKING:
    from urllib.error import HTTPError

HEADERS = {"Content-Type": "application/json", "User-Agent": "memhooks"}  # some bar urllib's own
TRY_LATER = (429, 502, 503, 504, 529)
DROPPED = 502  # as a gateway would report a connection that was cut
PAUSES = (1, 2, 4, 8, 16, 32)  # seconds, which outlast a limit by the minute
MAX_PAUSE = 65
MAX_EXPLANATION = 400


class EndpointError(MemhooksError):
    """It could not be reached, or refused with an HTTP status."""

    def __init__(self, message: str, status: int = 0, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


def address(base: str, route: str) -> str:
    """The user may have given the route already, and a query such as Azure's version."""
    path, mark, query = base.partition("?")
    return path.rstrip("/").removesuffix(route) + route + mark + query


def post(url: str, key: str, body: object, timeout: float, max_bytes: int) -> bytes:
    """The body of the reply. The key is not sent on to wherever the endpoint redirects."""
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import ProxyHandler, Request, build_opener

    try:
        request = Request(url, json.dumps(body).encode(), HEADERS)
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
    except HTTPError as error:
        with error:
            said, wait = _explanation(error), error.headers.get("Retry-After", "")
            said = f"it is at {moved}" if (moved := error.headers.get("Location")) else said
        message = _masked(f"{url} answered {error.code} {error.reason}: {said}", key)
        message = shortened(message.removesuffix(": "), len(url) + MAX_EXPLANATION)
        raise EndpointError(message, error.code, int(wait) if wait.isdecimal() else 0) from None
    except (OSError, HTTPException, ValueError) as error:
        status = DROPPED if isinstance(error, ConnectionResetError) else 0
        raise EndpointError(_masked(f"no answer from {url}: {error}", key), status) from None


def post_patiently(url: str, key: str, body: object, timeout: float, max_bytes: int) -> bytes:
    """As `post`, but it waits and tries again while the server is busy or limits the rate."""
    for pause in PAUSES:
        try:
            return post(url, key, body, timeout, max_bytes)
        except EndpointError as error:
            if error.status not in TRY_LATER or error.retry_after > MAX_PAUSE:
                raise
            time.sleep(error.retry_after or pause)
    return post(url, key, body, timeout, max_bytes)


def quoted(reply: bytes, key: str) -> str:
    """The start of a reply that is not what was asked for."""
    return shortened(_masked(_on_one_line(reply[:4096]), key), MAX_EXPLANATION)


def _on_one_line(body: bytes) -> str:
    return printable(" ".join(body.decode(errors="replace").split()))


def _explanation(refusal: "HTTPError") -> str:
    from http.client import HTTPException

    try:
        return _on_one_line(refusal.read1(4096))
    except (OSError, HTTPException):
        return ""


def _masked(message: str, key: str) -> str:
    """Servers echo a key that they reject, and not every key has a known shape."""
    return redact(message.replace(key, "[key]") if key else message)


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

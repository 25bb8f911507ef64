"""Local memory for coding agents."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memhooks.api import AsyncMemory, Memory
    from memhooks.base.errors import MemhooksError, NotFoundError, OffError, StaleError
    from memhooks.base.model import Note

__all__ = [
    "AsyncMemory",
    "MemhooksError",
    "Memory",
    "NotFoundError",
    "Note",
    "OffError",
    "StaleError",
]


def __getattr__(name: str) -> Any:
    # Hooks import this package too, and must not pay for the API.
    if name not in __all__:
        raise AttributeError(f"module 'memhooks' has no attribute {name!r}")
    from memhooks import api

    return getattr(api, name)

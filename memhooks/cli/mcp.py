"""`memhooks mcp`."""

import os
from typing import Annotated

from typer import Option

from memhooks.base.home import Home


def mcp(
    home: Annotated[str | None, Option(help="Used when MEMHOOKS_HOME is not set.")] = None,
    agent: Annotated[str, Option(help="Recorded as the source of what the agent saves.")] = "",
) -> None:
    """Serve memory to an agent over MCP, on stdin and stdout."""
    from memhooks.mcp.server import serve_stdio

    serve_stdio(Home.locate(os.environ.get("MEMHOOKS_HOME") or home), agent)

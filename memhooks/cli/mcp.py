"""mcp."""

import click

from memhooks.base.home import Home


@click.command()
@click.option("--home", type=click.Path(), help="Used when MEMHOOKS_HOME is not set.")
@click.option("--agent", default="", help="Recorded as the source of what the agent saves.")
def mcp(home: str | None, agent: str) -> None:
    """Serve memory to an agent over MCP, on stdin and stdout."""
    import os

    from memhooks.mcp.server import serve_stdio

    serve_stdio(Home.locate(os.environ.get("MEMHOOKS_HOME") or home), agent)

"""ui and serve."""

from dataclasses import asdict

import click

from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.cli.common import json_option, print_json
from memhooks.core import tokens
from memhooks.store.store import Store
from memhooks.web.limits import REQUESTS_A_MINUTE

VIEWS = ("card", "memories", "review", "procedures", "graph", "why")
PORT = click.IntRange(0, 65535)


@click.command()
@click.argument("view", type=click.Choice(VIEWS, case_sensitive=False), default="card")
@click.option("--port", type=PORT, default=0, help="Default: any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def ui(view: str, port: int, no_browser: bool) -> None:
    """See and correct memory in your browser."""
    from memhooks.web.ui import open_page

    open_page(Store.open(), view, port=port, browser=not no_browser)


@click.group(invoke_without_command=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=PORT, default=8737, show_default=True, help="0 for any free port.")
@click.option(
    "--rate",
    type=click.IntRange(1),
    default=REQUESTS_A_MINUTE,
    show_default=True,
    help="Requests a minute for each user.",
)
@click.pass_context
def serve(context: click.Context, host: str, port: int, rate: int) -> None:
    """Serve REST and MCP over HTTP to users with tokens."""
    if context.invoked_subcommand:
        return
    from memhooks.recall.embedding import fetch
    from memhooks.web.app import address, listen, run
    from memhooks.web.server import make_server

    if not host:
        raise MemhooksError("--host needs an address, such as 127.0.0.1")
    home = Home.locate()
    if not tokens.grants(home):
        click.echo("Nobody has a token yet: run `memhooks serve token add USER`.", err=True)
    listener = listen(host, port)
    if not fetch(home):
        click.echo("The embedding model could not be fetched: search is by words.", err=True)
    server = make_server(home, rate)
    url = address(listener)
    click.echo(f"REST     {url}/v1\nOpenAPI  {url}/openapi.json\nMCP      {url}/mcp")
    if not listener.getsockname()[0].startswith(("127.", "::1")):
        click.echo("This is plain HTTP beyond loopback: put a TLS proxy in front.", err=True)
    run(server, listener)


@serve.group()
def token() -> None:
    """Add, list and revoke tokens. A running server sees the change at once."""


@token.command()
@click.argument("user")
@click.option("--team", default="", help="Share the team scope with this team's other users.")
@click.option("--own", is_flag=True, help="Open your own memory, the one that your hooks use.")
@json_option
def add(user: str, team: str, own: bool, as_json: bool) -> None:
    """Print a new token for USER in this project. It is shown only once."""
    secret, grant = tokens.issue(Store.open(), user, team, own)
    if as_json:
        print_json({"token": secret, **asdict(grant)})
    else:
        click.echo(_described(grant), err=True)
        click.echo(secret)


@token.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the tokens, without their secrets."""
    grants = tokens.grants(Home.locate())
    if as_json:
        print_json([asdict(grant) for grant in grants])
    else:
        click.echo("\n".join(map(_described, grants)) or "No tokens.")


@token.command()
@click.argument("which", metavar="ID|USER")
def revoke(which: str) -> None:
    """End one token, or all of a user's. Their memory stays."""
    for grant in tokens.revoke(Home.locate(), which):
        click.echo(f"Revoked {_described(grant)}")


def _described(grant: tokens.Grant) -> str:
    reach = "your own memory" if grant.own else grant.team and f"team {grant.team}"
    return " · ".join(filter(None, (grant.id, grant.user, grant.project, reach, grant.at[:10])))

"""The `memhooks` command. A subcommand's module is imported only when it is run."""

import importlib
import os
import sys

import click

from memhooks.base.errors import MemhooksError
from memhooks.cli.streams import inert, prepare_streams

# Heading in --help -> command -> its module. The function is the command's name, or that and "_".
COMMANDS = {
    "Every day": {
        "remember": "notes",
        "search": "search",
        "show": "notes",
        "resume": "resume",
        "profile": "profile",
        "why": "search",
        "review": "review",
        "ui": "web",
    },
    "Set up": {
        "install": "install",
        "uninstall": "install",
        "doctor": "install",
        "demo": "demo",
        "config": "settings",
        "off": "settings",
        "on": "settings",
    },
    "Correct": {"edit": "notes", "forget": "notes", "expire": "notes", "promote": "notes"},
    "Work": {"procedure": "procedure", "check": "procedure", "run": "run", "continue": "run"},
    "Know": {
        "ask": "views",
        "brief": "views",
        "loops": "views",
        "log": "views",
        "retro": "views",
        "extract": "entities",
        "links": "entities",
        "merge": "entities",
        "inbox": "dream",
        "dream": "dream",
    },
    "Carry and share": {
        "import": "exchange",
        "export": "exchange",
        "sync": "sync",
        "history": "sync",
        "restore": "sync",
        "backup": "sync",
        "trust": "sync",
        "reindex": "search",
    },
    "Serve": {"mcp": "mcp", "serve": "web"},
}
_HEAVY = {"import", "reindex", "dream"}
_MODULES = {name: module for group in COMMANDS.values() for name, module in group.items()}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        names = vars(importlib.import_module(f"memhooks.cli.{_MODULES[cmd_name]}"))
        command: click.Command = names.get(f"{cmd_name}_") or names[cmd_name]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{n:9}", c.get_short_help_str(66)) for n, c in commands.items() if c]
                )

    def invoke(self, ctx: click.Context) -> object:
        try:
            for argument in ctx.args:
                argument.encode()  # bytes that the locale could not read would be dropped unseen
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (MemhooksError, OSError) as error:
            raise click.ClickException(inert(str(error))) from None
        except UnicodeError as error:
            raise click.ClickException(_not_utf8(error)) from None


def _not_utf8(error: UnicodeError) -> str:
    if isinstance(error, UnicodeEncodeError):
        near = error.object[max(0, error.start - 20) : error.end + 20]
        return f"{near!a} is not UTF-8 here: use UTF-8 for arguments, file names and the locale"
    return f"the input is not UTF-8 ({error}): convert it to UTF-8"


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="memhooks")
def app() -> None:
    """Local memory for coding agents. Commands act on the project of the working directory."""


def main() -> None:
    prepare_streams()
    if sys.platform != "win32" and _HEAVY.intersection(sys.argv[1:2]):
        os.nice(10)  # so that the hooks of running sessions do not wait for a core
    try:
        app(prog_name="memhooks")
    except Exception as error:
        if os.environ.get("MEMHOOKS_DEBUG"):
            raise
        from memhooks.base.home import Home
        from memhooks.hooks.health import log_failure

        log = log_failure(Home.locate(), "command", error)
        details = f" Details: {log}" if log else ""
        sys.exit(f"Error: memhooks met a bug ({type(error).__name__}: {error}).{details}")

"""`config`, `off` and `on`."""

import json
from typing import Annotated

from typer import Argument, Option, echo, secho, style

from memhooks.base.config import (
    HELP,
    config_path,
    parse_value,
    setting_name,
)
from memhooks.cli.options import AsJson, UsageError
from memhooks.cli.printing import print_json
from memhooks.core import settings
from memhooks.core.actor import in_shell

ProjectOnly = Annotated[bool, Option("--project", help="Only for this project.")]


def config(
    words: Annotated[
        list[str],
        Argument(metavar="[NAME [VALUE]]", help="A setting.", autocompletion=lambda: list(HELP)),
    ] = [],
    as_json: AsJson = False,
) -> None:
    """Show the settings, or change one."""
    actor = in_shell()
    if words[:1] in (["get"], ["set"], ["list"]):
        words = words[1:]
    if len(words) > 2:
        raise UsageError("give a setting's name and one value")
    if len(words) == 2:
        settings.change(actor, words[0], parse_value(*words))
    values = settings.read(actor)
    if words:
        print_json(values[setting_name(words[0])])
    elif as_json:
        print_json(values)
    else:
        secho(f"# {config_path(actor.store.home)}", dim=True)
        for name, value in values.items():
            echo(f"{name} = {json.dumps(value)}  {style(f'# {HELP[name]}', dim=True)}")


def off(project: ProjectOnly = False) -> None:
    """Stop recording and injecting, everywhere or in this project."""
    actor = in_shell()
    settings.off(actor, project)
    where = f"in {actor.store.project.name}" if project else "everywhere"
    echo(f"memhooks is off {where}. `memhooks on{' --project' * project}` turns it back on.")


def on(project: ProjectOnly = False) -> None:
    """Undo `off`."""
    actor = in_shell()
    if settings.on(actor, project):
        echo("memhooks is on.")
    elif actor.store.config.off:
        echo("memhooks is still off everywhere: `memhooks on` turns it on.")
    else:
        entries = actor.store.config.exclusions(actor.store.project.id, actor.store.project.root)
        echo(f"memhooks is on, but still off here by off_projects: {', '.join(entries)}")

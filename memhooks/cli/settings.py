"""config, off and on."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, echo, secho, style

from memhooks.base.config import (
    HELP,
    config_path,
    load_config,
    parse_value,
    save_setting,
    setting_name,
    switch,
)
from memhooks.base.home import Home
from memhooks.cli.options import AsJson, UsageError
from memhooks.cli.printing import print_json
from memhooks.store.store import Store

ProjectOnly = Annotated[bool, Option("--project", help="Only for this project.")]


def config(
    words: Annotated[
        list[str],
        Argument(metavar="[NAME [VALUE]]", help="A setting.", autocompletion=lambda: list(HELP)),
    ] = [],
    as_json: AsJson = False,
) -> None:
    """Show the settings, or change one."""
    home = Home.locate()
    if words[:1] in (["get"], ["set"], ["list"]):
        words = words[1:]
    if len(words) > 2:
        raise UsageError("give a setting's name and one value")
    if len(words) == 2:
        save_setting(home, words[0], parse_value(*words))
    settings = asdict(load_config(home))
    if words:
        print_json(settings[setting_name(words[0])])
    elif as_json:
        print_json(settings)
    else:
        secho(f"# {config_path(home)}", dim=True)
        for name, value in settings.items():
            echo(f"{name} = {json.dumps(value)}  {style(f'# {HELP[name]}', dim=True)}")


def off(project: ProjectOnly = False) -> None:
    """Stop recording and injecting, everywhere or in this project."""
    store = Store.open()
    switch(
        store.home, on=False, project=(store.project.id, store.project.root) if project else None
    )
    where = f"in {store.project.name}" if project else "everywhere"
    echo(f"memhooks is off {where}. `memhooks on{' --project' * project}` turns it back on.")


def on(project: ProjectOnly = False) -> None:
    """Undo `off`."""
    store = Store.open()
    switch(store.home, on=True, project=(store.project.id, store.project.root) if project else None)
    if store.config.off:
        echo("memhooks is still off everywhere: `memhooks on` turns it on.")
    elif entries := store.config.exclusions(store.project.id, store.project.root):
        echo(f"memhooks is on, but still off here by off_projects: {', '.join(entries)}")
    else:
        echo("memhooks is on.")

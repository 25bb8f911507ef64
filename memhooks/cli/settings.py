"""config, off and on."""

import json
from dataclasses import asdict

import click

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
from memhooks.cli.common import json_option, print_json
from memhooks.store.store import Store

_project_option = click.option("--project", is_flag=True, help="Only for this project.")


@click.command()
@click.argument("words", nargs=-1, metavar="[NAME [VALUE]]")
@json_option
def config(words: tuple[str, ...], as_json: bool) -> None:
    """Show the settings, or change one."""
    home = Home.locate()
    if words[:1] in (("get",), ("set",), ("list",)):
        words = words[1:]
    if len(words) > 2:
        raise click.UsageError("give a setting's name and one value")
    if len(words) == 2:
        save_setting(home, words[0], parse_value(*words))
    settings = asdict(load_config(home))
    if words:
        print_json(settings[setting_name(words[0])])
    elif as_json:
        print_json(settings)
    else:
        click.secho(f"# {config_path(home)}", dim=True)
        for name, value in settings.items():
            click.echo(f"{name} = {json.dumps(value)}  {click.style(f'# {HELP[name]}', dim=True)}")


@click.command()
@_project_option
def off(project: bool) -> None:
    """Stop recording and injecting, everywhere or in this project."""
    store = Store.open()
    switch(
        store.home, on=False, project=(store.project.id, store.project.root) if project else None
    )
    where = f"in {store.project.name}" if project else "everywhere"
    click.echo(f"memhooks is off {where}. `memhooks on{' --project' * project}` turns it back on.")


@click.command()
@_project_option
def on(project: bool) -> None:
    """Undo `off`."""
    store = Store.open()
    switch(store.home, on=True, project=(store.project.id, store.project.root) if project else None)
    if store.config.off:
        click.echo("memhooks is still off everywhere: `memhooks on` turns it on.")
    elif entries := store.config.exclusions(store.project.id, store.project.root):
        click.echo(f"memhooks is on, but still off here by off_projects: {', '.join(entries)}")
    else:
        click.echo("memhooks is on.")

"""`memhooks profile`."""

import click

from memhooks.cli.common import json_option, print_json, print_notes
from memhooks.resume.profile import core_notes, profile_text
from memhooks.resume.starters import NONE, STARTERS, use_starter
from memhooks.store.store import Store
from memhooks.views.system_prompt import BUDGET, system_prompt


@click.command()
@click.option("--system-prompt", "as_prompt", is_flag=True, help="Print a prompt for any LLM.")
@click.option("--budget", type=int, metavar="TOKENS", help=f"Its size. [default: {BUDGET}]")
@click.option(
    "--starter",
    type=click.Choice([*STARTERS, NONE], case_sensitive=False),
    help="Tell the agent what is worth keeping.",
)
@click.option("--user", is_flag=True, help="Use the starter in every project.")
@json_option
def profile(
    as_prompt: bool, budget: int | None, starter: str | None, user: bool, as_json: bool
) -> None:
    """Show what every session starts with.

    That is the core tier. A system prompt draws on all memory instead.
    """
    if user and not starter:
        raise click.UsageError("--user goes with --starter")
    store = Store.open()
    if starter:
        use_starter(store, starter, "user" if user else "project")
    if as_prompt or budget is not None:
        prompt = system_prompt(store, BUDGET if budget is None else budget)
        if as_json:
            print_json(prompt.record())
        else:
            click.echo(prompt.text)
    elif as_json:
        print_notes(core_notes(store), as_json)
    else:
        click.echo(
            profile_text(store)
            or "The profile is empty. Add to it with `memhooks remember TEXT --tier core`, "
            "or begin with `memhooks profile --starter engineer`."
        )

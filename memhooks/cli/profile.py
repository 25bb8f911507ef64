"""`memhooks profile`."""

from typing import Annotated

from typer import Option, echo

from memhooks.cli.options import AsJson, UsageError, one_of
from memhooks.cli.printing import print_json, print_notes
from memhooks.core import profile as profiles
from memhooks.core.actor import in_shell
from memhooks.core.profile import BUDGET, NONE, STARTERS


def profile(
    as_prompt: Annotated[bool, Option("--system-prompt", help="A prompt for any LLM.")] = False,
    budget: Annotated[int | None, Option(help=f"Its size in tokens; {BUDGET} by default.")] = None,
    starter: Annotated[
        str | None,
        Option(
            metavar="|".join([*STARTERS, NONE]),
            help="Tell the agent what is worth keeping.",
            **one_of([*STARTERS, NONE]),
        ),
    ] = None,
    user: Annotated[bool, Option("--user", help="Use the starter in every project.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what every session starts with.

    That is the core tier. A system prompt draws on all memory instead.
    """
    if user and not starter:
        raise UsageError("--user goes with --starter")
    actor = in_shell()
    if starter:
        profiles.use_starter(actor, starter, "user" if user else "project")
    if as_prompt or budget is not None:
        prompt = profiles.system_prompt(actor, BUDGET if budget is None else budget)
        if as_json:
            print_json(prompt.record())
        else:
            echo(prompt.text)
    elif as_json:
        print_notes(profiles.notes(actor), as_json)
    else:
        echo(
            profiles.text(actor)
            or "The profile is empty. Add to it with `memhooks remember TEXT --tier core`, "
            "or begin with `memhooks profile --starter engineer`."
        )

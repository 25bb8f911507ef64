"""Options that commands share, and what is needed to declare others."""

from collections.abc import Collection
from typing import Annotated, Any

from typer import BadParameter, Option

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Answer yes to every question.")]


class UsageError(BadParameter):
    """Arguments that do not go together. It is shown under the usage line, and exits with 2."""

    def format_message(self) -> str:
        return self.message


def one_of(values: Collection[str]) -> dict[str, Any]:
    """The settings of a parameter that takes one of these words, in any letter case."""

    def choose(word: str) -> str:
        if word.lower() not in values:
            raise BadParameter(f"{word!r} is not one of {', '.join(map(repr, values))}.")
        return word.lower()

    return {"parser": choose, "autocompletion": lambda: list(values)}


def scope_of(user: bool, team: bool) -> str | None:
    if user and team:
        raise UsageError("give --user or --team, not both")
    return "user" if user else "team" if team else None

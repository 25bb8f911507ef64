"""The tasks that a project declares for its task runner."""

import json
import re
from contextlib import suppress
from pathlib import Path

from memhooks.base import files
from memhooks.base.errors import MemhooksError

RUNNERS = ("make", "just", "task", "mise", "rake", "poe", "composer", "npm", "pnpm", "yarn", "bun")

# Each runner's files, and the line there that declares the task NAME.
_DECLARATIONS = {
    "just": (("justfile", "Justfile", ".justfile"), r"^@?NAME *:(?!=)"),
    "mise run": (("mise.toml", ".mise.toml"), r'^\[tasks\."?NAME"?\]'),
    "task": (("Taskfile.yml", "Taskfile.yaml"), r"^  NAME:"),
    "make": (("Makefile", "makefile", "GNUmakefile"), r"^NAME *:(?!=)"),
    "poe": (
        ("pyproject.toml",),
        r"^\[tool\.poe\.tasks(?:\.NAME\]|\]\n(?:[^\[\n].*\n|\n)*?NAME *=)",
    ),
}
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


def declared(root: Path, name: str) -> str:
    """The command that runs the task of that name, or "" if the project declares none."""
    for runner, (places, line) in _DECLARATIONS.items():
        if any(re.search(line.replace("NAME", name), _text(root / p), re.M) for p in places):
            return f"{runner} {name}"
    with suppress(ValueError, LookupError, TypeError):
        if "no test specified" not in json.loads(_text(root / "package.json"))["scripts"][name]:
            manager = next((m for lock, m in _LOCKS.items() if (root / lock).exists()), "npm")
            return f"{manager} run {name}"
    return ""


def _text(path: Path) -> str:
    with suppress(OSError, MemhooksError):
        return files.read_text(path).replace("\r\n", "\n")
    return ""

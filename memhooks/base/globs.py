"""Matching a path against a glob, as .gitignore and editors read one."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

MAX_ALTERNATIVES = 64


def is_glob(text: str) -> bool:
    """Brackets alone make none: `[id].tsx` is a file's name."""
    return "*" in text or "?" in text or bool(re.search(r"\{[^{}]*,", text))


def matches_glob(glob: str, path: str) -> bool:
    """`**` spans folders, a glob with no slash matches in any, and a folder covers its files."""
    names = path.split("/")
    return any(_matches(parts, names) for parts in _alternatives(glob))


@lru_cache(maxsize=4096)
def _alternatives(glob: str) -> list[list[str]]:
    spellings = [""]
    for number, piece in enumerate(re.split(r"\{([^{}]*,[^{}]*)\}", glob.replace("\\", "/"))):
        choices = piece.split(",") if number % 2 else [piece]
        spellings = [start + end for start in spellings for end in choices][:MAX_ALTERNATIVES]
    anchored = (s.removeprefix("./") if "/" in s.rstrip("/") else f"**/{s}" for s in spellings)
    return [spelling.rstrip("/").split("/") for spelling in anchored]


def _matches(parts: list[str], names: list[str]) -> bool:
    reached = [0]  # how many of the names the parts so far can account for
    for part in parts:
        if part == "**":
            reached = list(range(reached[0], len(names) + 1))
        else:
            left = (n for n in reached if n < len(names))
            reached = [n + 1 for n in left if part == names[n] or fnmatchcase(names[n], part)]
        if not reached:
            return False
    return True

"""What the host already loads from CLAUDE.md, AGENTS.md and the like, and need not be told."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from memhooks.base import files
from memhooks.base.globs import matches_glob

MAX_BYTES = 2**20
MAX_IMPORTS = 20


def already_says(loaded: Iterable[str], text: str) -> bool:
    """Whether one holds that text, give or take markup, wrapping and a heading put before it."""
    heading, _, rule = text.partition(": ")
    # A table's row is imported with the name of its column before each cell.
    cells = " ".join(cell.rpartition(": ")[2] for cell in text.split("; "))
    for said in loaded:
        if _plain(text) in said or ("; " in text and _plain(cells) in said):
            return True
        if rule and _plain(rule) in said and _plain(heading) in said:
            return True
    return False


def load_rule_files(root: Path, names: Sequence[str], sources: Iterable[str] = ()) -> Iterable[str]:
    """Searching for a name that is a glob would be slow, so it picks among the notes' `sources`."""
    globs = [name for name in names if "*" in name]
    picked = [source for source in {*sources} if any(matches_glob(g, source) for g in globs)]
    paths = [files.within(root, os.path.expanduser(n)) for n in (*names, *picked) if "*" not in n]
    most = len(paths) + MAX_IMPORTS
    for path in paths:  # it grows, since `@path` makes the host load that file too
        try:
            said, imports = _read(path, files.stamp(path))
        except (OSError, ValueError):
            continue
        if said:
            yield said
        paths += [other for other in imports if other not in paths][: most - len(paths)]


@lru_cache(maxsize=64)
def _read(path: Path, stamp: str) -> tuple[str, list[Path]]:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        return "", []
    text = path.read_text("utf-8-sig", errors="replace")
    names = re.findall(r"(?<!\S)@(\S+\.md)\b", text)
    # A memory has neither the numbers of a list nor the language of a code block.
    said = _plain(re.sub(r"(?m)^[ \t>]*(?:\d+[.)] |(?:```|~~~).*)", "", text))
    return said, [path.parent / os.path.expanduser(name) for name in names]


def _plain(text: str) -> str:
    words = re.findall(r"[^\W_]+", text.casefold())
    return f" {' '.join(words)} "

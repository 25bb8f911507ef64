"""The YAML at the top of a page. Every value stays text."""

import re
from collections.abc import Sequence
from typing import Any

from memhooks.store.bullet import OPEN
from memhooks.store.intake import MAX_NESTING

MAX_CHARACTERS = 64_000


def span(lines: Sequence[str]) -> range:
    """The line numbers of the front matter, fences included. A rule above a list is none."""
    filled = (number for number, line in enumerate(lines) if line.strip())
    first, second = next(filled, 0), next(filled, 0)
    opening = "\n".join(line.rstrip("\r\n") for line in lines[first : second + 1])
    if re.match(r"---[ \t]*+(?:\n#|\s++(?:[^\s:#*-][^:\n]*:|---))", opening):
        for number in range(first + 1, len(lines)):
            if lines[number].rstrip() in ("---", "..."):
                return range(first, number + 1)
            if OPEN in lines[number]:
                break
    return range(0)


def read(source: str) -> dict[str, Any]:
    """Parse it, with keys in lower case. An entry that is not valid YAML is read as text."""
    if len(source) > MAX_CHARACTERS:
        return {}
    source = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), re.sub(r"\r\n?", "\n", source))
    if not (table := _table(source)):
        for entry in re.split(r"(?m)^(?=[^\s#\]}-])", source):
            key, colon, value = entry.partition(":")
            if colon and not key.lstrip().startswith("#"):
                table |= _table(entry) or {key.strip(): " ".join(value.split())}
    return {key.lower(): value for key, value in table.items()}


def _table(source: str) -> dict[str, Any]:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        # Aliases can unfold a few lines into gigabytes, and libyaml nests on the C stack.
        depth = 0
        for event in yaml.parse(source, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING or isinstance(event, yaml.AliasEvent):
                return {}
        table = yaml.load(source, loader)
    except (yaml.YAMLError, UnicodeError):
        return {}
    return table if isinstance(table, dict) else {}

"""Selectors: how installers/*.toml says where a value is in a host's payload.

A selector is a dotted path (`*` is every item), "$VARIABLE", a list (the first that finds
something), or a table:

    from     a selector              join     selectors, joined by lines or `between`
    value    a constant              pattern  keep the first group, or nothing without a match
    when     only if this finds      every    like pattern, but the list of all matches
    unless   only if this does not   strip    a pattern to delete
    several  if `from` finds several, each is put in this text's {} and they are joined
    log      `from` is looked up in this JSONL file, on the last line naming `line_with`
"""

import json
import mmap
import re
from collections.abc import Mapping
from typing import Any

LOG_TAIL = 4_000_000
LOG_LINES_TRIED = 8


def select(selector: Any, payload: Any, env: Mapping[str, str]) -> Any:
    """The value, or None where it is missing, empty or false. Zero is a value."""
    if selector is None:
        return None
    if isinstance(selector, list):
        for option in selector:
            if (value := select(option, payload, env)) is not None:
                return value
        return None
    if isinstance(selector, dict):
        value = _compute(selector, payload, env)
    elif selector.startswith("$"):
        value = env.get(selector[1:])
    else:
        value = _follow(selector.split("."), payload)
    return value if value or type(value) is int else None


def select_text(selector: Any, payload: Any, env: Mapping[str, str]) -> str:
    value = select(selector, payload, env)
    return value if isinstance(value, str) else as_text(value)


def as_text(value: Any, between: str = "\n") -> str:
    if isinstance(value, list):
        return between.join(filter(None, (as_text(item, between) for item in value)))
    if isinstance(value, dict) and "command" in value:  # a program and its arguments
        from shlex import quote

        arguments = value["args"] if isinstance(value.get("args"), list) else []
        return " ".join([as_text(value["command"]), *(quote(str(word)) for word in arguments)])
    if isinstance(value, dict):
        return as_text(value.get("text"))  # a content part
    return "" if value is None else str(value)


def _follow(keys: list[str], value: Any) -> Any:
    for depth, key in enumerate(keys, 1):
        if isinstance(value, str) and value.startswith(("{", "[")):  # JSON sent inside a string
            value = _parse(value)
        if isinstance(value, dict) and key == "*":
            value = list(value.values())
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and key == "*":
            return [_follow(keys[depth:], item) for item in value]
        elif isinstance(value, list) and key.isdigit() and int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value


def _parse(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _compute(table: dict[str, Any], payload: Any, env: Mapping[str, str]) -> Any:
    if "when" in table and select(table["when"], payload, env) is None:
        return None
    if select(table.get("unless"), payload, env) is not None:
        return None
    if "log" in table:
        path, needle = (select_text(table[key], payload, env) for key in ("log", "line_with"))
        return _from_log(path, needle, table["from"]) if path and needle else None
    if "join" in table:
        parts = [select(part, payload, env) for part in table["join"]]
        value: Any = as_text(parts, table.get("between", "\n"))
    elif "several" in table:
        value = select(table["from"], payload, env)
        if isinstance(value, list) and len(value) > 1:
            wrapped = [table["several"].format(as_text(item)) for item in value]
            value = as_text(wrapped, table.get("between", "\n"))
    else:
        value = table["value"] if "value" in table else select(table["from"], payload, env)
    if "strip" in table:
        value = re.sub(table["strip"], "", as_text(value))
    if "every" in table:
        return re.findall(table["every"], as_text(value))
    if "pattern" in table:
        match = re.search(table["pattern"], as_text(value))
        return match and match[match.lastindex or 0]
    return value


def _from_log(path: str, needle: str, selector: Any) -> Any:
    quoted = json.dumps(needle).encode()
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
            floor, end = max(0, len(log) - LOG_TAIL), len(log)
            for _ in range(LOG_LINES_TRIED):
                if (hit := log.rfind(quoted, floor, end)) < 0:
                    break
                end = log.rfind(b"\n", floor, hit) + 1 or floor
                log.seek(end)
                if (value := select(selector, _parse(log.readline()), {})) is not None:
                    return value
    except (OSError, ValueError):  # not written yet, or still empty
        pass
    return None


def example(selector: Any, value: str, payload: dict[str, Any]) -> None:
    """Put a value where the selector will find it, to make a payload as the host would."""
    while isinstance(selector, list | dict):
        if isinstance(selector, dict):
            selector = selector.get("from", selector.get("join"))
        else:
            paths = [s for s in selector if isinstance(s, str) and not s.startswith("$")]
            selector = paths[-1] if paths else selector[-1]
    if selector:
        *parents, last = selector.removesuffix(".0").split(".")
        for key in parents:
            payload = payload.setdefault(key, {})
        payload[last] = [value] if selector.endswith(".0") else value

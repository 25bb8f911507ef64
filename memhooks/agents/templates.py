"""Templates: JSON-like values from installers/*.toml with `{name}` places in their strings."""

import re
from collections.abc import Mapping
from typing import Any

_PLACE = re.compile(r"\{(\w+)\}")


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """A string that is just one place takes that value's type; None leaves its key out."""
    if isinstance(template, dict):
        filled = {key: fill(value, values) for key, value in template.items()}
        return {key: value for key, value in filled.items() if value is not None}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _PLACE.fullmatch(template):
        return values.get(whole[1], template)
    return _PLACE.sub(lambda place: str(values.get(place[1], place[0])), template)

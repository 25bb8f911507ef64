"""The words by which a text is found."""

import re


def terms(text: str) -> list[str]:
    """Words in lower case, with identifiers split."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", text).casefold())

"""What the user marks with `<private>…</private>` is kept nowhere."""

import re

from memhooks.base.secrets.values import MASK

_TAG = r"(?i)<(/?)private(?:\s[^<>]{0,100})?>"


def without_private(text: str) -> str:
    """Each marked part becomes a mask, and one that is never closed runs to the end.

    Call this before the text is cut or split, which could part a tag from what it marks.
    """
    if "<" not in text or "<private" not in text.lower():
        return text
    kept, position, depth = list[str](), 0, 0
    for tag in re.finditer(_TAG, text):
        if tag[1]:
            position, depth = tag.end() if depth else position, max(0, depth - 1)
        elif depth:
            depth += 1
        elif text[tag.start() - 1 : tag.end() + 1] != f"`{tag[0]}`":  # which only names the tag
            kept.append(text[position : tag.start()])
            depth = 1
    kept.append("" if depth else text[position:])
    return MASK.join(kept) if "".join(kept).strip() else ""

"""Whether a prompt asks for an action, as opposed to speaking of it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from memhooks.base.text import both_ends
from memhooks.language.terms import stem

MAX_PROMPT = 600
MAX_LINES = 4  # the middle of a longer prompt is likely to be pasted
MAX_REACH = 4  # words from the verb to its object
_CLAUSE_END = r"[.,;!?\n]+(?:\s|$)|\n|\b(?:and|then)\b"
_LEAD_IN = (
    r"(?:(?:please|now|ok(?:ay)?|yes|also|just|go ahead|let'?s|run|do"
    r"|(?:can|could|will|would) (?:you|we)) +)*"
)
_CHANGE = """add build change create delete edit extend fix implement make move refactor remove
    rename replace rewrite update write"""
_UNASKED = (
    r"\bunasked\b|\b(?:unless|until|without|only (?:when|if|after)|when .{0,20}(?:not|n't))\b"
    r".{0,30}\b(?:ask|told|tell|say|said|request)"
)
_CREATE = ("open", "make", "raise", "file")


def asks_for(prompt: str, action: Sequence[str]) -> bool:
    """A clause must begin with one of the action's words, and have the others close behind."""
    wanted = set(map(stem, action))
    return bool(wanted) and any(
        wanted <= {verb, *rest} and verb in wanted for verb, *rest in _requests(prompt)
    )


def needs_asking(rule: str) -> bool:
    """Whether the rule only forbids doing a thing unasked, as in "never push unless I say so"."""
    return bool(re.search(_UNASKED, rule[:MAX_PROMPT].lower()))


def asks_for_change(prompt: str) -> bool:
    """Whether code is about to be written, rather than read, reviewed or discussed."""
    return any(verb in map(stem, _CHANGE.split()) for verb, *_ in _requests(prompt))


@lru_cache(maxsize=1)
def _requests(prompt: str) -> list[list[str]]:
    requests, lines = [], both_ends(prompt, MAX_PROMPT).lower().splitlines()
    if len(lines) > MAX_LINES:
        del lines[1:-1]
    for clause in re.split(_CLAUSE_END, "\n".join(lines)):
        bare = re.sub(rf"\A{_LEAD_IN}", "", clause.strip().replace("pull request", "pr"))
        if words := re.findall(r"\w+", bare)[: 1 + MAX_REACH]:
            requests.append([*map(stem, words)])
            if words[0] in _CREATE:
                requests.append([*map(stem, ["create", *words[1:]])])
    return requests

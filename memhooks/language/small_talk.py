"""The courtesies, offers and questions with which an agent pads what it has to say."""

import re

_COURTESY = re.compile(
    r"(?i)(?:(?:all )?done|perfect|great|excellent|sure|ok(?:ay)?|got it|understood|acknowledged"
    r"|noted|thanks|good (?:catch|question|point|call|idea)"
    r"|you(?:'re| are) (?:absolutely )?(?:right|welcome))\s*(?:[.!,:—–-]+\s*|$)"
)
_SAYS_NOTHING = re.compile(
    r"(?i)(?:let me|if you|happy to|feel free|would you|(?:do you )?want me|summary of)\b"
    r"|here(?:'s| is| are)\b[^:]*:?$|memhooks:|\[…\]|.*\?$"
    r"|(?:none|nothing|fixed|updated|found it|\d*)\W*$"
    r"|.{0,25}\b(?:completed|finished) (?:the task\b|(?:the|all) \w+[.!]$)"
)


def substance(sentence: str) -> str:
    """The sentence without its opening courtesy; empty if it states nothing."""
    if courtesy := _COURTESY.match(sentence):
        sentence = sentence[courtesy.end() :]
    return "" if _SAYS_NOTHING.match(sentence) else sentence

"""Whether a quote is really there, and whether it bears out what is made of it."""

import re

from memhooks.base.model import composed
from memhooks.language.judge import Relation, relate
from memhooks.language.phrasing import Statement
from memhooks.language.prose import sentences
from memhooks.language.terms import content_words
from memhooks.learn.wording.pasting import own_sentences

MIN_QUOTE = 6  # characters
MIN_BORNE_OUT = 0.4  # of a note's words
MIN_OF_SENTENCE = 0.2  # of the words of each of its sentences

_CODE = r"`([^`]+)`|(\w+://\S*[\w/]|(?<![\w-])--[a-z][\w-]+)"
_MARKS = str.maketrans("‘’“”", "''\"\"", "`*")


def is_users_word(quote: str, text: str, typed: str) -> bool:
    """Whether the user wrote the quote in that message, not pasted it, and `text` keeps to it."""
    own = " ".join(sentence.text for sentence in own_sentences(typed))
    return is_quoted(quote, own) and bears_out(quote, text, own)


def is_quoted(quote: str, text: str) -> bool:
    """Ignoring case, spacing, the style of quotation marks and Markdown's marks."""
    wanted = plain(quote).strip(" .…\"'")
    is_enough = len(wanted.encode()) >= MIN_QUOTE or (wanted and wanted == plain(text).strip(" ."))
    return bool(is_enough) and wanted in plain(text)


def bears_out(quote: str, text: str, context: str) -> bool:
    """Whether the text says what the quote does, and little that the quote's context does not.

    A real quote must not lend the user's authority to a text about something else.
    """
    given = content_words(context)

    def share(part: str) -> float:
        words = content_words(part)
        return len(words & given) / len(words) if words else 1.0

    return (
        bool(content_words(quote) & content_words(text))
        and share(text) >= MIN_BORNE_OUT
        and all(share(sentence) >= MIN_OF_SENTENCE for sentence in sentences(text, clauses=True))
        and all(content_words("".join(code)) <= given for code in re.findall(_CODE, text))
        and not opposes(text, quote)
    )


def takes_back(quote: str, text: str) -> bool:
    """Whether the quote speaks of that note, and turns away from something."""
    if opposes(quote, text):
        return True
    claims = Statement(quote).claims
    turns_away = any(c.retracts or c.negated or c.moved or c.rejected for c in claims)
    is_same = relate(text, quote, by_user=True) == Relation.DUPLICATE
    return turns_away and not is_same and bool(content_words(quote) & content_words(text))


def opposes(newer: str, older: str) -> bool:
    return relate(older, newer, by_user=True) in (Relation.REPLACES, Relation.CONTRADICTION)


def plain(text: str) -> str:
    return " ".join(composed(text).translate(_MARKS).casefold().split())

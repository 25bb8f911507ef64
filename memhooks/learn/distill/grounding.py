"""Whether a quote is really there, and whether it bears out what is made of it."""

import re
from collections.abc import Iterator

from memhooks.base.model import composed
from memhooks.language.judge import Judgement, relate
from memhooks.language.phrasing import Statement
from memhooks.language.prose import CODE_SPAN, sentences
from memhooks.language.terms import content_words
from memhooks.learn.wording.pasting import own_sentences

MIN_QUOTE = 6  # characters
REACH = 6  # words that a negation bears on
ROOT = 5  # letters
MIN_BORNE_OUT = 0.5  # of a note's words
MIN_RESTATED = 1 / 3  # of the older note's words
MAX_REWORDED = 2  # words

_CODE = rf"{CODE_SPAN}|\w+://\S*[\w/]|(?<![\w-])--[a-z][\w-]+"
# This only narrows a note, and the user seldom says it: it is plain from the moment.
_OCCASION = r"(?i)^(?:when(?:ever)?|if|before|after|in|on|for) [^,`]{1,80}, "
_CLAUSE_END = r"[,;:(]\s?| (?:and|so|but|then|by|after|before|since|because|[-–—]) "
_NEGATION = r"(?:\b(?:not|never|dont|instead of)|n't)\b(?! forget)"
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
    said = (sentence for line in context.splitlines() for sentence in sentences(line))
    whole = next((each for each in said if is_quoted(quote, each)), quote)  # with any "don't"
    is_about_it = not _roots(quote).isdisjoint(_roots(re.sub(_OCCASION, "", text)))
    return is_about_it and keeps_to(text, context) and not _reverses(text, whole)


def keeps_to(text: str, context: str) -> bool:
    """Whether the context has most of its words, some of each clause, and all that it runs."""
    given, spelt = _roots(f"{context} user"), content_words(context)
    orders = [re.sub(_OCCASION, "", sentence) for sentence in sentences(text)]
    clauses = [_roots(clause) for order in orders for clause in re.split(_CLAUSE_END, order)]
    words = set[str]().union(*clauses)
    return (
        len(words & given) >= MIN_BORNE_OUT * len(words) > 0
        and all(clause & given for clause in clauses if len(clause) > 1)
        and all(content_words(code.strip("`")) <= spelt for code in re.findall(_CODE, text))
    )


def _roots(text: str) -> set[str]:
    """A note spells correctly what was typed in haste."""
    return {word[:ROOT] for word in content_words(text)}


def _reverses(text: str, quote: str) -> bool:
    """Whether the text asks for something that the quote only turns down."""
    turned_down = [unwanted for _, unwanted in _sides(quote)]
    asked = [wanted for wanted, unwanted in _sides(text) if wanted and not unwanted]
    return opposes(text, quote) or any(yes <= no for yes in asked for no in turned_down)


def _sides(text: str) -> Iterator[tuple[set[str], set[str]]]:
    """For each clause, the words before its negation and those after."""
    for clause in re.split(rf"{_CLAUSE_END}|[.!?] ", plain(text).replace("always ", "")):
        wanted, *unwanted = re.split(_NEGATION, clause, maxsplit=1)
        yield content_words(wanted), content_words(" ".join("".join(unwanted).split()[:REACH]))


def restates(newer: str, older: str) -> bool:
    return len(_roots(newer) & _roots(older)) >= MIN_RESTATED * len(_roots(older)) > 0


def adds_little(text: str, known: str) -> bool:
    return len(_roots(text) - _roots(known)) <= MAX_REWORDED


def takes_back(quote: str, text: str) -> bool:
    """Whether the quote speaks of that note, and turns away from something."""
    if opposes(quote, text):
        return True
    claims = Statement(quote).claims
    turns_away = any(c.retracts or c.negated or c.moved or c.rejected for c in claims)
    is_same = relate(text, quote, by_user=True) == Judgement.DUPLICATE
    return turns_away and not is_same and bool(content_words(quote) & content_words(text))


def opposes(newer: str, older: str) -> bool:
    return relate(older, newer, by_user=True) in (Judgement.REPLACES, Judgement.CONTRADICTION)


def plain(text: str) -> str:
    return " ".join(composed(text).translate(_MARKS).casefold().split())

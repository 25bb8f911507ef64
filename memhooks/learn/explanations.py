"""Picking, from what the agent said after a failure, the sentences that explain it."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import permutations

from memhooks.language.prose import code_spans, prose_sentences
from memhooks.language.terms import content_words
from memhooks.learn.wording.phrases import SPECULATES, has

MAX_MESSAGES, MAX_READ = 2, 1500
MAX_LENGTH = 280
MIN_SHARED = 3  # words

_INTENDS = r"(?i)(?:\w+,? )?(?:let me|let's|i'll|i will|(?:i )?need to|i'm going to)"
_ANNOUNCES = _INTENDS + (
    r"(?: \w+ly| also| first)? (?:look|check|see|read|verify|investigate|dig|debug|run|re-?run"
    r"|try again|fix|address|find)\b"
)
_GUESSES = rf"{SPECULATES}|\b(?:looks? like|seems?|appears? to)\b"
_PLACE = r"(?i)\bline \d|:\d"
# Every failure is spoken of in these words, so they show nothing about this one.
_ANY_FAILURE = """error issue lint linter test fail failure fix need use warning file line code add
    update remove function flag complain because since instead one two"""


def remarks(messages: list[str]) -> list[str]:
    """The sentences of the first messages, but for guesses and announcements of a next step."""
    said = (s for message in messages[:MAX_MESSAGES] for s in prose_sentences(message[:MAX_READ]))
    brief = (s.rstrip(":") for s in said if len(s) <= MAX_LENGTH)
    return [s for s in brief if not (re.match(_ANNOUNCES, s) or has(_GUESSES, s))]


def is_intention(remark: str) -> bool:
    return bool(re.match(_INTENDS, remark))


def explanation(messages: list[str], about: str) -> str:
    """The first sentence that speaks of that subject, and the next if there is room."""
    subject = matter(about)
    for message in messages[:MAX_MESSAGES]:
        said = remarks([message])
        for at, sentence in enumerate(said):
            if matter(sentence) & subject:
                both = " ".join(said[at : at + 2])
                return both if len(both) <= MAX_LENGTH and sentence.endswith(".") else sentence
    return ""


def agreed(by_session: Iterable[list[str]], known: str) -> str:
    """The shortest remark that adds to what is `known`, and that another session bears out."""
    given, sessions = matter(known), list(by_session)

    @cache
    def news(remark: str) -> set[str]:
        return matter(remark) - given

    @cache
    def code(remark: str) -> set[str]:
        spans = code_spans(remark)
        is_brief = len(news(remark)) <= MIN_SHARED  # so that no stray name counts
        return {span for span in spans if matter(span) - given and (is_brief or not span.isalnum())}

    def agree(one: str, other: str) -> bool:
        return len(news(one) & news(other)) >= MIN_SHARED or bool(code(one) & code(other))

    def is_general(remark: str) -> bool:
        """A line number, or a variable that no other session names, is of one occasion."""
        names = (span for span in re.findall(r"`(\w+)`", remark) if span not in known)
        return not re.search(_PLACE, remark) and all(
            sum(any(name in said for said in session) for session in sessions) > 1 for name in names
        )

    general = (
        one
        for said, elsewhere in permutations(sessions, 2)
        for one in said
        if is_general(one) and any(agree(one, other) for other in elsewhere)
    )
    return min(general, key=len, default="")


def matter(text: str) -> set[str]:
    return content_words(text) - _any_failure()


@cache
def _any_failure() -> set[str]:
    return content_words(_ANY_FAILURE)

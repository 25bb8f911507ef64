"""Telling the sentences that a user wrote from those that they pasted or quoted."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from memhooks.base.events import Event
from memhooks.language.prose import plain, read_lines, sentences
from memhooks.language.turns import users_words
from memhooks.learn.wording import phrases as p
from memhooks.learn.wording.phrases import bare, has, starts

MAX_SENTENCE = 320
LONG_PROMPT = 700  # the middle of anything longer was most likely pasted

Announced = Literal["rule", "fact", ""]

_SET_APART = ("fence", "code", "quote", "table")
_LOGGED = (
    r"(?i:warning|error|hint): |npm (?:warn|notice|error) |(?:\S+ ){0,2}?"
    r"\[?(?:WARN(?:ING)?|ERR(?:OR|!)|INFO|NOTICE|DEPRECAT[A-Z]+|[A-Z]\w+Warning(?=:))\W"
)
_NOT_TYPED = (
    rf"#+ |/[/*]|\$ |[❯⎿⏺⚠]|Traceback|diff --git|<\w+>|---|(?!(?i:{p.EVER}|use))(?:{_LOGGED})"
)
_REPORTED_SPEECH = r"\b(?:says?|said|wrote|reads|states)\b\s*[:,\"“]"


class Sentence(NamedTuple):
    text: str
    announced: Announced = ""  # by a line such as "Ground rules:"
    listed: bool = False  # an item of a list that follows other words


@lru_cache(maxsize=128)  # several learners read each prompt of a session
def own_sentences(typed: str) -> tuple[Sentence, ...]:
    return tuple(_own_sentences(typed))


def _own_sentences(typed: str) -> Iterator[Sentence]:
    scanned = list(read_lines(typed.rstrip()))
    lines = ["" if line.kind in _SET_APART else line.raw for line in scanned]
    announced: Announced = ""
    pasted = False
    for number, (line, read) in enumerate(zip(lines, scanned, strict=True)):
        if read.raw and not line:  # what was pasted came fenced or quoted, and ends with that
            pasted = False
        bullet = read.kind == "item"
        words = plain(read.text if bullet else line.strip())
        if not words:
            continue
        pasted = pasted or line.endswith(" " * 4)  # a terminal pads its lines
        if not pasted and (heading := _announcement(words)):
            announced = heading
            continue
        pasted = pasted or bool(re.match(_NOT_TYPED, words))
        in_the_middle = len(typed) > LONG_PROMPT and 0 < number < len(lines) - 1
        if announced or not (pasted or in_the_middle or line.startswith(("    ", "\t"))):
            listed = bullet and scanned[0].kind != "item"
            yield from (Sentence(text, announced, listed) for text in _unquoted_sentences(words))
        elif number == len(lines) - 1 > 0 and _is_closing_remark(lines):
            yield from (Sentence(text) for text in sentences(words) if has(p.STANDING, text))
        announced = announced if bullet else ""
        pasted = pasted or (not announced and bool(has(p.INTRODUCES_PASTE, words[-MAX_SENTENCE:])))


def _announcement(line: str) -> Announced:
    if not line.endswith(":") or len(line) > MAX_SENTENCE or line.startswith("#"):
        return ""
    last = bare(sentences(line)[-1])
    if has(p.FOR_NOW, bare(last, "here")):
        return ""
    if starts(rf"{p.RULE_LABEL}$|(?!to )(?:\w+ ){{0,5}}{p.STANDING}[\w, ]{{0,30}}:$", last):
        return "rule"
    return "fact" if starts(r"(?:\w+ ){0,4}(?:remember|keep in mind)[\w ]{0,25}:$", last) else ""


def _unquoted_sentences(line: str) -> Iterator[str]:
    quotes = 0
    for sentence in sentences(line):
        if not (quotes % 2 or sentence.startswith(('"', "“", "'")) or len(sentence) > MAX_SENTENCE):
            yield sentence
        if has(_REPORTED_SPEECH, sentence) and not has(r"\bi said\b", sentence):
            return
        dictated = starts(p.DICTATES, bare(p.unquoted(sentence)))
        if dictated and has(rf"{p.INTRODUCES_PASTE}|\.(?:md|txt)\b", dictated[0]):
            return
        quotes += sum(map(sentence.count, '"“”'))


def _is_closing_remark(lines: list[str]) -> bool:
    """Whether the last line stands below a question, code or a log, rather than pasted prose."""
    above = [line.strip() for line in lines[:-1] if line.strip()]
    is_prose = any(re.fullmatch(r"(?:[^\W\d]+[ ,'’]+)*\w+[.,!]", line) for line in above[1:])
    is_apart = not lines[-2].strip() or len(above) == 1
    return is_apart and not is_prose and not "".join(above[-1:]).endswith(":")


def typed_by_user(event: Event) -> str:
    """Empty for what a script, a subagent or the host sent."""
    is_typed = event.kind in ("prompt", "refusal") and not event.subagent
    return users_words(event.text) if is_typed and not event.data.get("scripted") else ""

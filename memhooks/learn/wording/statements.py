"""Finding standing rules, facts to remember and corrections in what a user typed."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from memhooks.base.model import text_hash
from memhooks.base.secrets.values import MASK
from memhooks.language.lexicon import STANDING_ABROAD
from memhooks.language.prose import sentences
from memhooks.learn.wording import phrases as p
from memhooks.learn.wording.grammar import (
    contrasts,
    correction,
    directs,
    is_duty,
    is_general,
    is_only_practice,
    reports_fault,
    rule_in,
)
from memhooks.learn.wording.pasting import Announced, own_sentences
from memhooks.learn.wording.phrases import bare, has, starts, unquoted
from memhooks.store.quotes import FORGOTTEN

Standing = Literal["rule", "fact", "correction"]
Reading = tuple[Standing | None, str]

MIN_LENGTH = 6  # "use uv"

# Where a second clause begins, as in "Fix the import, and from now on use absolute ones".
_SECOND_CLAUSE = (
    r"(?:[,;:]|\s[—–-]|\sand)\s+(?=(?:(?:and|but|so|also|please) )*"
    rf"(?:({p.STANDING}|in (?:the )?future|remember that)|{p.EVER} ))"
)
# In "add a test so it never breaks in the future", it is the purpose that lasts.
_PURPOSE = r"(?i)^(?:in order )?to |(?<!,) (?:so(?: that)? |to (?:avoid|prevent|suppress) )"
# The user's own plans, the next task, or a program's advice on how to silence it.
_LOOKS_AHEAD = (
    rf"i(?:'m|'ll| am| will) (?!(?:only )?(?:us(?:e|ing)|want|expect))|let's (?!{p.PRACTICE_VERB}"
    rf"|{p.EVER}|not |only |stick |make sure )\w+ (?:on |with |to )?the |you can .* by \w+ing"
)
_POLITE_ORDER = r"(?:can|could|would|will) you\b"
_ASKS = r"(?:why|what|how(?! many times)|should|shall|is|are|does|did|(?:do|can) (?:we|i)|do you)\b"


class Lasting(NamedTuple):
    kind: Standing
    text: str  # the user's own words, less those that only announce them
    sentence: str
    request: str  # what the sentence asks for before it comes to this


class _Place(NamedTuple):
    """What surrounds a sentence."""

    announced: Announced
    in_request: bool  # the turn also asks for something to be built
    alone: bool
    objecting: bool


def statements(typed: str, refusing: bool = False) -> list[Lasting]:
    """`refusing`: the words were typed while refusing a tool call."""
    return list(_statements(typed, refusing))


@lru_cache(maxsize=128)  # several learners read each prompt of a session
def _statements(typed: str, refusing: bool) -> list[Lasting]:
    own = list(own_sentences(typed))
    opening = own[0].text if own else ""
    in_request = bool(starts(p.ASKS_FOR_WORK, bare(bare(opening), p.ADDRESS)))
    objecting = refusing or bool(starts(f"{p.OBJECTION}|{p.REPROACH}", bare(opening, p.LEAD_IN)))
    found = []
    for position, (sentence, announced, listed) in enumerate(own):
        if any(starts(p.REMEMBER_AFTER, later.text) for later in own[position + 1 : position + 2]):
            announced = "fact"
        place = _Place(announced, in_request or listed, len(own) == 1, objecting)
        if statement := _read(sentence, place):
            found.append(statement)
    return found


def without_forgotten(text: str, hashes: set[str]) -> str:
    """The text with each sentence erased that says something which was forgotten."""
    if not hashes:
        return text
    # A mask may have taken a full stop along, so what follows one is also read by itself.
    readings = dict.fromkeys([text, text.replace(MASK, "\n\n")])
    said = [(s, s) for one in readings for line in one.splitlines() for s in sentences(line)]
    said += [(found.sentence, found.text) for one in readings for found in statements(one)]
    for sentence, words in said:
        if text_hash(words) in hashes:
            text = text.replace(f"{MASK} {sentence}", f"{MASK}. {FORGOTTEN}")
            text = text.replace(sentence, FORGOTTEN)
    return text


def _read(sentence: str, place: _Place) -> Lasting | None:
    text = bare(sentence)
    if FORGOTTEN in text or "[…]" in text or _is_question(text):
        return None
    kind, words = _classify(text.rstrip("?"), place)
    second = has(_SECOND_CLAUSE, unquoted(text))
    request = ""
    if second and starts(p.DICTATES, text[: second.end()]):
        return None
    if second and (second[1] if kind else second[1] or starts(p.ORDER, text)):
        later = _classify(bare(text[second.end() :]), place)
        if later[0] and (not kind or words == bare(text, p.ADDRESS)):
            (kind, words), request = later, text[: second.start()]
    plain = unquoted(words)
    if not kind or len(words) < MIN_LENGTH or has(f"{p.SPECULATES}|{p.LEANS_ON_CONTEXT}", plain):
        return None
    if _is_for_now(words, sentence, kind) or (kind == "fact" and has(p.PASSING, plain)):
        return None
    # A command or a name keeps its case.
    if starts(rf"(?={p.ORDER}|(?:we|i|the|our|all|every|when|in|no)\b)[a-z']+[ ,]", words):
        words = words[0].upper() + words[1:]
    return Lasting(kind, words, sentence, request)


def _classify(text: str, place: _Place) -> Reading:
    if label := starts(p.RULE_LABEL, text):
        return "rule", bare(text[label.end() :])
    if asked := starts(p.REMEMBER, text):
        return _remembered(bare(text[asked.end() :]), asked[0], place)
    if asked := has(rf"(?:[,;]|\s[—–-])\s*{p.REMEMBER_AFTER}", text):
        return _remembered(text[: asked.start()], "", place)
    if repeated := starts(p.REPEATS_ITSELF, text):
        body = text[repeated.end() :]
        kind = rule_in(body, place.in_request) or ("correction" if starts(p.ORDER, body) else None)
        return kind, re.sub("^not to ", "don't ", body)
    if standing := _marked_as_standing(text):
        return "rule", standing
    kind = rule_in(text, place.in_request)
    if place.announced:
        return ("rule" if kind else place.announced), text
    if place.objecting and (is_only_practice(text) if kind else contrasts(text)):
        kind = "correction"
    words = re.sub("^(?:didn't|did not) ", "don't ", bare(text, p.ADDRESS))
    return kind or correction(text, place.objecting or place.alone), words


def _marked_as_standing(text: str) -> str:
    """The rule, if words such as "from now on" make the sentence one."""
    plain = unquoted(text)
    if has(STANDING_ABROAD, plain):
        return text
    plain = re.split(_PURPOSE, plain)[0]
    if marker := has(p.STANDING, plain):
        body = _without(marker, text)
        if starts(_LOOKS_AHEAD, body) and not has(r"\b(?:so|and) \w|[,;]", body):
            return ""
        # "From now on the prefix is /v2" decrees; "as of today it returns 500" only reports.
        decrees = marker.start() == 0 and not starts(r"as of|.*\b(?:will need|let's)", text)
        decrees = decrees and not has(rf"(?:;|, so) (?:please )?{p.VERB} the ", body)  # a task
        if (
            directs(body)
            or has(r"\b(?:should|must)\b", body)
            or (decrees and not reports_fault(body))
        ):
            return bare(body, p.ADDRESS)
    if marker := has(p.STANDING_IF_ORDER, plain):
        body = _without(marker, text) if marker.start() == 0 else text
        lasts = marker.start() == 0 or "future" in marker[0] or is_general(body)
        is_task = starts(rf"(?:{p.ADDRESS})*{p.ASKS_FOR_WORK} (?:a|an|the) ", body)
        holds = (lasts and directs(body)) or (is_duty(body) and not reports_fault(body))
        if holds and (not is_task or has("future|next time", marker[0])):
            return bare(body, p.ADDRESS)
    return ""


def _remembered(body: str, opening: str, place: _Place) -> Reading:
    if errand := starts(r"to (?=\w)|(?=not to )", body):  # "remember to" is mostly about today
        body = re.sub("^not to ", "don't ", body[errand.end() :])
        when = r"\b(?:before|after|when|whenever) (?:\w+ing\b|every|each|any)"
        recurs = has(f"{when}|{p.STANDING}", body) or has("future|next time", opening)
        return rule_in(body, place.in_request) or ("rule" if recurs else None), body
    if has(r"^(?:\S+ ){1,4}(?:we|you|i) (?:\w+ed|had|saw|did|wrote|made|found)\b", body):
        return None, body  # "remember that bug we fixed"
    if rule_in(body, in_request=False) == "rule" or starts(rf"{p.NEGATIVE}|(?:use|prefer) ", body):
        return "rule", body
    if not has(r"that|:", opening or ":") and not has(
        r"\w (?:is|are|\w+s|use|have|can't) \S", body
    ):
        return None, body  # "don't forget the tests"
    if has("in mind|forget", opening) and not place.alone:  # background to the request beside it
        return ("correction" if len(body) < 100 else None), body
    return "fact", body


def _is_for_now(words: str, sentence: str, kind: Standing) -> bool:
    limits = re.findall(f"(?i){p.FOR_NOW}", re.sub(f"(?i){p.STANDING}", "", unquoted(words)))
    if limits and {limit.lower() for limit in limits} <= {"here", "until", "yet"}:
        # In "we always use tabs here", the place is the project.
        return not (kind == "fact" or has(rf"\bwe\b|{p.STANDING}|never .* until", sentence))
    return bool(limits or starts(rf"(?!here){p.FOR_NOW}", bare(sentence)))


def _is_question(text: str) -> bool:
    if starts(_POLITE_ORDER, text):
        return not has(rf"{p.STANDING}|future|you (?:please )?(?:always|never|remember that)", text)
    if has(rf"(?:{p.STANDING}|future),? {_POLITE_ORDER}", text):
        return False
    return text.rstrip("!) ").endswith(("?", "？")) or bool(starts(_ASKS, text))


def _without(marker: re.Match[str], text: str) -> str:
    """The text less a marker at either end of it."""
    if marker.start() == 0:
        return bare(text[marker.end() :].lstrip(" ,:;—–-"))
    return text if text[marker.end() :].strip(".! ") else text[: marker.start()].rstrip(" ,;—–-")

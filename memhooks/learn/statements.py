"""Finding standing rules, facts to remember and corrections in what a user typed."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from memhooks.learn import phrases as p
from memhooks.learn.prose import BULLET, prose_lines, sentences
from memhooks.model import text_hash
from memhooks.store.forgetting import FORGOTTEN

Kind = Literal["rule", "fact", "correction"]

MAX_SENTENCE = 320
LONG_PROMPT = 700  # most of anything longer was pasted


class Statement(NamedTuple):
    kind: Kind
    text: str  # the user's own words, less those that only announce them
    sentence: str


class _Place(NamedTuple):
    """What surrounds a sentence."""

    announced: Kind | None  # by a line such as "Ground rules:"
    in_request: bool  # the turn also asks for something to be built
    objecting: bool


def statements(typed: str, refusing: bool = False) -> list[Statement]:
    """`refusing`: the words were typed while refusing a tool call."""
    own = list(_own_sentences(typed))
    in_request = any(_starts(p.ASKS_FOR_WORK, _bare(_bare(s), p.ADDRESS)) for s, _ in own[:1])
    objecting = refusing or bool(own and _starts(p.OBJECTION, _bare(own[0][0], p.LEAD_IN)))
    found = []
    for position, (sentence, announced) in enumerate(own):
        following = own[position + 1][0] if position + 1 < len(own) else ""
        if _starts(p.REMEMBER_AFTER, following):
            announced = "fact"
        if statement := _read(sentence, _Place(announced, in_request, objecting)):
            found.append(statement)
    return found


def without_forgotten(text: str, graves: set[str]) -> str:
    """The text with each sentence blotted out that says something which was forgotten."""
    if not graves:
        return text
    said = [(sentence, sentence) for line in text.splitlines() for sentence in sentences(line)]
    for sentence, words in said + [(found.sentence, found.text) for found in statements(text)]:
        if text_hash(words) in graves:
            text = text.replace(sentence, FORGOTTEN)
    return text


def _own_sentences(typed: str) -> Iterator[tuple[str, Kind | None]]:
    """The sentences that were not pasted, each with what an earlier line announced it to be."""
    lines = list(prose_lines(typed))
    announced: Kind | None = None
    pasted = False
    for number, line in enumerate(lines):
        if not line.strip():
            continue
        bullet = BULLET.match(line)
        words = (line[bullet.end() :] if bullet else line).strip()
        words = words if "/**" in words else words.replace("**", "")
        heading = _announcement(words)
        if heading and not pasted and not words.startswith("#"):
            announced = heading
            continue
        pasted = pasted or bool(re.match(r"#+ |/[/*]|\$ |Traceback|diff --git|<\w+>", words))
        in_the_middle = len(typed) > LONG_PROMPT and 0 < number < len(lines) - 1
        if not (pasted or in_the_middle or line.startswith(("    ", "\t"))) or announced:
            for sentence in sentences(words):
                if not _is_quoted(sentence, words):
                    yield sentence, announced
                if _has(r"\b(?:says?|said|wrote|reads|states)\b\s*[:,\"“]", sentence):
                    break
        elif number == len(lines) - 1 and not lines[number - 1].strip() and not bullet:
            # A closing remark under a paste is the user's again, if it says that it is to last.
            yield from ((s, None) for s in sentences(words) if _has(p.STANDING, s) and ":" not in s)
        announced = announced if bullet else None
        pasted = pasted or (not announced and _has(p.INTRODUCES_PASTE, words[-MAX_SENTENCE:]))


def _announcement(line: str) -> Kind | None:
    if not line.endswith(":") or len(line) > MAX_SENTENCE:
        return None
    last = _bare(sentences(line)[-1])
    if _has(p.FOR_NOW, _bare(last, "here ")):
        return None
    if _starts(rf"{p.RULE_LABEL}$|{p.STANDING}[\w, ]{{0,30}}:$", last):
        return "rule"
    return "fact" if _starts(r"(?:\w+ ){0,4}(?:remember|keep in mind)[\w ]{0,25}:$", last) else None


def _is_quoted(sentence: str, line: str) -> bool:
    before = line[: line.find(sentence)]
    is_open = before.count('"') % 2 or before.count("“") > before.count("”")
    return bool(is_open) or sentence.startswith(('"', "“", "'"))


def _read(sentence: str, place: _Place) -> Statement | None:
    if len(sentence) > MAX_SENTENCE or FORGOTTEN in sentence or "[…]" in sentence:
        return None
    text = _bare(sentence)
    if _is_question(text):
        return None
    kind, text = _classify(text.rstrip("?"), place)
    if kind is None and (joined := re.search(rf"(?i)(?:[,;]|\s[—–-]|\sand)\s+(?={_TURN})", text)):
        # "Fix the import, and from now on use absolute ones."
        if not _starts(r"i |it |the |we |this |that |you ", text) or _has(p.STANDING, text):
            kind, text = _classify(_bare(text[joined.end() :]), place)
    plain = _plain(text)
    if not kind or len(text) < 8 or _has(f"{p.SPECULATES}|{p.LEANS_ON_CONTEXT}", plain):
        return None
    if _has(p.FOR_NOW, re.sub(f"(?i){p.STANDING}", "", plain)) and not _lasts(sentence, kind):
        return None
    is_word = re.match(r"(?:[a-z']+[ ,])", text) and _starts(rf"{_ORDER}|(?:we|i|the|our)\b", text)
    return Statement(kind, text[0].upper() + text[1:] if is_word else text, sentence)


_TURN = (
    rf"(?:(?:and|but|so|also|please) )*(?:{p.STANDING}|in (?:the )?future|remember that|{p.EVER} )"
)
_ORDER = (
    rf"(?:{p.ADDRESS})*(?:only |just |also )?(?:{p.EVER}|{p.NEGATIVE}|not to |{p.VERB}(?! (?:is|are|was"
    r"|fails?|failed|does|doesn't|has|will)\b))"
)
_WE = r"we(?: should| must| will|'ll|'re going to)? "


def _classify(text: str, place: _Place) -> tuple[Kind | None, str]:
    if label := _starts(p.RULE_LABEL, text):
        return "rule", _bare(text[label.end() :])
    asked = _starts(p.REMEMBER, text)
    after = re.search(rf"(?i)(?:[,;]|\s[—–-])\s*{p.REMEMBER_AFTER}", text)
    if asked or after:
        body = _bare(text[asked.end() if asked else 0 : after.start() if after else None])
        return _remembered(body, asked[0] if asked else "", place)
    if repeated := _starts(p.REPEATS_ITSELF, text):
        body = text[repeated.end() :]
        kind = "rule" if _habit(body, place) == "rule" else "correction"
        return (kind if _starts(_ORDER, body) else None), re.sub("^not to ", "don't ", body)
    plain = _plain(text)
    if _has(p.STANDING_ABROAD, plain):
        return "rule", text
    if marker := re.search(f"(?i){p.STANDING}", plain):
        body = _without(marker, text)
        if _directs(body) or (marker.start() == 0 and not _reports(body)):
            return "rule", _bare(body, p.ADDRESS)
    if marker := re.search(f"(?i){p.STANDING_IF_ORDER}", plain):
        body = _without(marker, text) if marker.start() == 0 else text
        is_general = marker.start() == 0 or "future" in marker[0] or _is_general(body)
        if is_general and _directs(body) and not _starts(rf"{p.ASKS_FOR_WORK} (?:a|an|the) ", body):
            return "rule", _bare(body, p.ADDRESS)
    if place.announced:
        return ("rule" if _habit(text, place) else place.announced), text
    return _habit(text, place) or _correction(text, place), _bare(text, p.ADDRESS)


def _remembered(body: str, opening: str, place: _Place) -> tuple[Kind | None, str]:
    if errand := _starts(r"to (?=\w)|(?=not to )", body):  # "remember to" is mostly about today
        body = re.sub("^not to ", "don't ", body[errand.end() :])
        recurs = _has(r"\b(?:before|after|when|whenever) (?:\w+ing\b|you |every|each|any)", body)
        return _habit(body, place) or ("rule" if recurs or _has(p.STANDING, body) else None), body
    if _has(r"^(?:\S+ ){1,4}(?:we|you|i) (?:\w+ed|had|saw|did|wrote|made|found)\b", body):
        return None, body  # "remember that bug we fixed"
    if _starts(p.ADDRESS + "*" + p.EVER, body) or _starts(_ORDER + r" (?!of\b)", body):
        return "rule", body
    only_context = _has("in mind", opening) and place.in_request
    return ("correction" if only_context else "fact"), body


def _habit(text: str, place: _Place) -> Kind | None:
    """A rule by its grammar alone. Beside a request, it may only describe what is to be built."""
    plain = _plain(text)
    main = _main_clause(plain)
    if order := _starts(rf"(?:{p.ADDRESS})*{p.EVER},? (?!{p.NOT_A_VERB})", main):
        describes = _starts(p.PROGRAM_VERB, main[order.end() :])
        if describes and _starts(r"(?:if|when|on) (?!you|\w+ing)", plain):
            return None
        return "correction" if describes and place.in_request else "rule"
    if _reports(plain):
        return None
    if _starts(rf"{p.EACH_TIME} (?:you|i|we)\b", plain) and main != plain and _starts(_ORDER, main):
        return "rule"
    recurring = rf"{p.EACH_OCCASION}|\b{p.EACH_TIME} (?:you|i (?:ask|say|tell))\b|every time\W*$"
    if _starts(_ORDER, main) and _has(recurring, plain) and not _starts("make (?!sure)", main):
        return "rule"
    if _starts(_ORDER, main) and _has(r", (?:always|ever)\W*$|^(?:don't|do not) .* ever\b", plain):
        return "rule"
    if _starts(rf"(?:{_WE}|i )(?:always|never|only ever|no longer) {p.PRACTICE_VERB}", main):
        return "correction" if _has(r"^\w+ \w+ log|^i (?!always (?:use|prefer))", main) else "rule"
    if _starts(
        rf"we (?:only )?{p.PRACTICE_VERB}.*(?:, not |,? never | instead of | rather than )", main
    ):
        return "rule"
    if _starts(
        r"i (?:always |generally |usually |much |strongly )?(?:prefer|like my|always want)\b", main
    ):
        choosing = _has(
            r"\b(?:option|the (?:first|second|last|former|latter|old|new)|this|that)\b", main
        )
        return None if choosing else "rule" if _is_general(main) else "correction"
    return _convention(main, place)


def _convention(text: str, place: _Place) -> Kind | None:
    """As in "Commit messages must always be in English"."""
    modal = (
        r"(?:(?:should|must|need to|needs to|have to|has to|are to) (?:always|never)|must(?: not)?)"
    )
    found = _starts(rf"((?:[\w/.-]+ ){{1,5}}?)({modal}|should|needs?) ", text)
    if not found or not _has(rf"\b{p.CRAFT} (?:\w+ ){{0,2}}$", found[1]):
        return None
    if _has(r"\b(?:the|this|these|that|those|it|i|we|you|so|then)\b", found[1]):
        return None
    if _has("always|never", found[2]) or _starts("(?:all|every|any) ", found[1]):
        return "correction" if place.in_request else "rule"
    return "correction" if "must" in found[2] and not place.in_request else None


def _correction(text: str, place: _Place) -> Kind | None:
    plain = _bare(_plain(text), p.ADDRESS)
    if _starts(
        rf"(?:stop|quit) \w+ing\b(?! (?:it|that|this|the|and)\b)|we (?:don't|do not) use ", plain
    ):
        return "correction"
    names_a_thing = r"(?!(?:the|a|an|this|that|it|\d+)\b)"
    if _starts(rf"(?:don't|do not) use {names_a_thing}.*\b(?:use|instead)\b", plain):
        return "correction"
    choice = rf"(?:use|prefer) {names_a_thing}.*(?:\bnot |instead|rather than| over )"
    refusal = rf"(?:don't|do not) {p.PRACTICE_VERB} {names_a_thing}|we use {names_a_thing}"
    return "correction" if place.objecting and _starts(f"{choice}|{refusal}", plain) else None


def _main_clause(text: str) -> str:
    """What follows an opening such as "When you write tests,"."""
    if _starts(p.CONDITION, text):
        for gap in re.finditer(rf"(?i),\s+|\s+(?=(?:{p.EVER}|please|make sure) )", text):
            if _starts(rf"{_ORDER}|we ", rest := _bare(text[gap.end() :])):
                return rest
    return text


def _directs(text: str) -> bool:
    main = _main_clause(_plain(text))
    wish = r"i(?:'d| would)? (?:want|prefer|like|expect)\b|you (?:can|may)\b|no \w+"
    ours = rf"we(?: should| must|'re| are)? (?:{p.NEGATIVE}|always|only|using|{p.PRACTICE_VERB})"
    duty = (
        r"(?!it |we |this |that |the )(?:\S+ ){1,5}(?:must|should|go(?:es)? (?:in|through|under))\b"
    )
    return bool(_starts(f"{_ORDER}|{wish}|{ours}|{duty}", main))


def _is_general(text: str) -> bool:
    """Whether it is a preference, rather than a task that happens to span the project."""
    opening = rf"(?:{p.ADDRESS})*(?:{p.EVER}|{p.NEGATIVE}|only |use |prefer |we |no )"
    return bool(_starts(opening, text) or _starts(r"i .*\b(?:over|to|always|when|in|for)\b", text))


def _reports(text: str) -> bool:
    return _has(
        rf"{p.REPORTS_FAULT}|^(?:it|everything|the \w+) (?:\w+ )?(?:fail|crash|break|hang)", text
    )


def _lasts(sentence: str, kind: Kind) -> bool:
    """In "we always use tabs here", the place is the project."""
    only_here = not _has(p.FOR_NOW, re.sub(r"(?i)\b(?:here|until|yet)\b", "", _plain(sentence)))
    return only_here and (kind == "fact" or _has(rf"\bwe\b|{p.STANDING}|never .* until", sentence))


def _is_question(text: str) -> bool:
    if _starts(r"(?:can|could|would|will) you\b", text):
        return not _has(
            rf"{p.STANDING}|future|you (?:please )?(?:always|never|remember that)", text
        )
    if _has(rf"{p.STANDING},? (?:can|could|would|will) you\b", text):
        return False
    asks = r"(?:why|what|how(?! many times)|should|shall|is|are|does|did|do (?:we|you|i)|can (?:we|i))\b"
    return text.rstrip("!) ").endswith(("?", "？")) or bool(_starts(asks, text))


def _without(marker: re.Match[str], text: str) -> str:
    """The text less a marker at either end of it."""
    if marker.start() == 0:
        return _bare(text[marker.end() :].lstrip(" ,:;—–-"))
    return text if text[marker.end() :].strip(".! ") else text[: marker.start()].rstrip(" ,;—–-")


def _bare(text: str, opening: str = f"{p.LEAD_IN}|{p.OBJECTION}") -> str:
    found = _starts(f"(?:{opening})+", text)
    return text[found.end() :] if found else text


def _plain(text: str) -> str:
    """Of the same length, with what is quoted masked: its words are not the user's."""
    return re.sub(r'`[^`]*`|"[^"]*"|“[^”]*”', lambda found: "x" * len(found[0]), text).replace(
        "’", "'"
    )


def _starts(pattern: str, text: str) -> re.Match[str] | None:
    return re.match(pattern, text.replace("’", "'"), re.IGNORECASE)


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text.replace("’", "'"), re.IGNORECASE))

"""Names in Latin letters: in English, and within any other language."""

import re
from collections.abc import Iterator
from functools import cache

from memhooks.entities.extraction.vocabulary import (
    ORGANISATION,
    PERSON,
    SYSTEM,
    UNTYPED,
    Mention,
    either,
    english_ranks,
    word_list,
)
from memhooks.language.terms import stem

FREQUENT = 3_000  # the commonest English words count as ordinary ones

_LETTER = "0-9A-Za-zÀ-ÖØ-öø-ɏͰ-ԯḀ-ỿ"
_TOKEN = re.compile(rf"[{_LETTER}]+(?:(?:[-.&_]|(?<=\b[OD])['’])[{_LETTER}]+)*(?:\+\+|#)?|&")
_ROLE, _THING = either("roles"), either("system_words")
ADVERB = r"(?: (?:also|now|still|just|then|first|already|\w+ly))?"
_IS_A = rf"(?:,| is| was| became){ADVERB} (?:an?|the|our|my|their) (?:[\w-]+ ){{0,3}}"

_OPERATING = (
    r"\b(?:us(?:e|es|ed|ing)|via|(?:install|upgrad|configur|deploy|restart|enabl|disabl)\w+"
    r"|(?:run|runs|running|stored|hosted|built|written|deployed) (?:on|in|with|to)"
    r"|(?:migrat|switch|connect)\w* (?:\w+ ){0,3}(?:to|from)) (?:the )?$"
)

_IN_TITLE = r"\b(?:Chief|Senior|Staff|Vice|VP|(?:Head|VP|Director) of) $"

# What stands before a name, what stands after it, and what that makes it.
_CUES = (
    (PERSON, rf"\b(?:{either('honorifics')}\.?|{_ROLE}|friend|boss|teammate) $", ""),
    (ORGANISATION, "", rf"(?:['’]s)? {_ROLE}\b"),
    (SYSTEM, r"\b(?:project|codenamed|work(?:s|ing)? on) $", rf"`? {_THING}\b"),
    (PERSON, "", rf"{_IS_A}{_ROLE}\b"),
    (ORGANISATION, "", rf"{_IS_A}(?:company|startup|customer|client|vendor|firm|supplier|bank)\b"),
    (SYSTEM, "", rf"{_IS_A}{_THING}\b"),
    (
        PERSON,
        r"\b(?:ask|asked|ping|pinged|tell|told|thanks|thank|cc|met|emailed|hired|hi|hey|dear"
        r"|(?:thanks|according|assigned|talk|talked|spoke|speak) (?:to|with)"
        r"|(?:call|lunch|meeting|met|chat|paired|1:1) with|(?:reviewed|written) by),? $",
        rf"{ADVERB} (?:said|thinks|thought|prefers|likes|loves|hates|believes|told|asked|wrote"
        r"|suggested|mentioned|agreed|lives|resigned|manages|works (?:on|with)|was born"
        r"|is (?:out|away|on (?:call|leave|vacation)))\b",
    ),
    (
        SYSTEM,
        "",
        rf"{ADVERB} (?:listens|crashe[sd]|exposes|serves|stores|caches|is (?:down|deployed))\b",
    ),
    (
        ORGANISATION,
        r"\b(?:partner|subsidiary|customer|client) of $",
        rf"{ADVERB} (?:raised|announced|signed|invested|hired|employs|sells|renewed"
        r"|is headquartered|has [\d,]+ (?:employees|staff|customers))\b",
    ),
)


def mentions(sentence: str) -> Iterator[Mention]:
    tokens = list(_TOKEN.finditer(sentence))
    for run in _runs(sentence, tokens):
        opens = not re.search(r"[\w,;…)][ *`(\[]{0,3}$", _before(sentence, run[0]))
        if opens and len(run) > 1 and _only_opens(run):
            run, opens = run[1:], False
        start, end = run[0].start(), run[-1].end()
        is_title = re.search(_IN_TITLE, _before(sentence, run[0])) or re.match(
            " (?=[A-Z])" + f"(?i:{_ROLE})", sentence[end:]
        )
        if is_title and all(_is_ordinary(token[0]) for token in run):
            continue
        if sentence.startswith(" team", end) and not opens and len(run) == 1:
            end += len(" team")
        before, after = _before(sentence, run[0]), sentence[end : end + 80]
        if verdict := _judge(sentence[start:end], before, after, opens):
            yield Mention(start, end, sentence[start:end], *verdict)
    for token in tokens:
        name, after = token[0], sentence[token.end() : token.end() + 20]
        is_service = re.fullmatch(
            r"[a-z][a-z\d-]+-(?:api|service|svc|db|gateway|worker|server)", name
        )
        is_marked = re.fullmatch(r"[a-z]+(?:[-_][a-z\d]+)+", name) and re.match(
            "`? (?:service|repo|repository|cluster|database)\\b", after
        )
        is_marked = is_marked and re.search(r"\b[Tt]he `?$", _before(sentence, token))
        if name[0].islower() and (name in word_list("systems") or is_service or is_marked):
            yield Mention(*token.span(), name, SYSTEM)


def _before(sentence: str, token: re.Match[str]) -> str:
    return sentence[max(token.start() - 40, 0) : token.start()]


def _runs(sentence: str, tokens: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """Capitalised words in a row, with the small words that names hold between them."""
    run: list[re.Match[str]] = []
    joints: list[re.Match[str]] = []
    for token in tokens:
        word = token[0]
        if run:
            last = (joints or run)[-1]
            gap = sentence[last.end() : token.start()]
            abbreviates = gap == ". " and len(last[0]) == 1
            is_legal = gap == ", " and word.lower() in ("inc", "llc", "ltd")
            joins = word in word_list("particles") or word == "&"
            joins |= word == "of" and last[0].lower() in word_list("organisation_words")
            if (gap == " " or abbreviates or is_legal) and (joins or _is_namelike(word)):
                run, joints = (run, [*joints, token]) if joins else ([*run, *joints, token], [])
                continue
            yield run
        is_name = word in ("Will", "May", "April", "June") and not sentence.endswith("?")
        is_name = is_name and bool(re.match(" [A-Z][a-z]", sentence[token.end() : token.end() + 3]))
        run, joints = [token] if is_name or _is_namelike(word) else [], []
    if run:
        yield run


def _is_namelike(word: str) -> bool:
    lists = ("function_words", "honorifics", "roles")
    return word[0].isupper() and not any(word.lower() in word_list(name) for name in lists)


def _is_ordinary(word: str) -> bool:
    if word in word_list("acronyms") or word.removesuffix("s") in word_list("acronyms"):
        return True
    plain = word.lower().split("-")[0]
    is_listed = stem(plain) in _ordinary_stems()
    if is_listed or english_ranks().get(plain, FREQUENT) < FREQUENT:
        return plain not in word_list("given_names")
    return bool(re.search(r"...(?:[ts]ion|ment|ness|[ae]nc[ey]|ity|ship|ical|ful|ous)s?$", plain))


@cache
def _ordinary_stems() -> set[str]:
    lists = ("common_words", "system_words", "organisation_words", "roles", "function_words")
    return {stem(word) for name in lists for word in word_list(name)}


def _is_coined(word: str) -> bool:
    """Whether it is in no dictionary and does not look like inflected jargon."""
    is_form = re.search("(?:s|ing|ed|able|ly|[sz]e)$", word)
    return word.isalpha() and len(word) > 3 and not is_form and word.lower() not in english_ranks()


def _only_opens(run: list[re.Match[str]]) -> bool:
    """Whether the first word has its capital from opening the sentence, as in "Call Ana"."""
    first, second, last = run[0][0], run[1][0], run[-1][0].lower()
    known = word_list("systems") | word_list("organisations")
    is_name = first in known or first.lower() in word_list("wordlike_names")
    if is_name or not second[0].isupper():
        return False
    if len(run) == 2 and last in word_list("organisation_words") | word_list("legal_forms"):
        return False
    if re.search("...(?:ed|ing|ly)$", first) and first.lower() not in word_list("given_names"):
        return second in known or second.lower() in word_list("given_names") or _is_ordinary(first)
    return _is_ordinary(first) and not _is_ordinary(second)


def _judge(name: str, before: str, after: str, opens: bool) -> tuple[str, bool] | None:
    """The type of a name and whether that is sure, or None if it names no entity."""
    parts = name.replace(",", "").split()
    first, last = parts[0].lower(), parts[-1].lower()
    if name in word_list("systems") or (opens and name.lower() in word_list("systems")):
        return SYSTEM, True
    if name in word_list("organisations"):
        return ORGANISATION, False
    if len(name) < 2 or len(parts) > 6 or name in word_list("places") or _is_code(name):
        return None
    if len(parts) > 1:
        if last in word_list("organisation_words") | word_list("legal_forms") or "of" in parts:
            return ORGANISATION, True
        if parts[0] in word_list("systems") | word_list("organisations"):
            return SYSTEM, False
        if last in word_list("system_words") or first == "project":
            return (SYSTEM, True) if parts[0] not in word_list("acronyms") else None
    if first.split("-")[0] in word_list("given_names"):
        return PERSON, False
    if (
        len(parts) == 2
        and first in word_list("wordlike_names")
        and last not in word_list("common_words")
    ):
        return PERSON, False
    if {first, last} & word_list("place_words"):
        return "", False
    if all(map(_is_ordinary, parts)):
        is_word = (opens and len(parts) == 1) or name in word_list("acronyms")
        return None if is_word else ("", False)
    for kind, leading, trailing in _CUES:
        if leading and re.search(leading, before, re.IGNORECASE):
            return kind, False
        if trailing and re.match(trailing, after, re.IGNORECASE):
            return kind, False
    return _guess(parts, before, after, opens), False


def _is_code(name: str) -> bool:
    """Whether it names an exception, a constant, a file, a ticket or a quarter."""
    return bool(
        re.search(r"\w(?:Error|Exception|Warning)$|_|\.[a-z]+$|-\d+$|^(?:[QHPV]|Sev)\d$", name)
    )


def _guess(parts: list[str], before: str, after: str, opens: bool) -> str:
    """Guess the type from the name's shape and the words next to it."""
    if len(parts) == 1 and re.search(r"[a-z][A-Z]|[A-Za-z]\d|-[a-z]", parts[0]):
        # A product has one hump, as in PgBouncer. With more, or of plain words, it is code.
        humps = re.findall("[A-Z]+[a-z]*", parts[0]) or parts
        is_plain = humps[-1].lower().removesuffix("s") in word_list("common_words")
        return "" if len(humps) > 2 or "-" in parts[0] or is_plain else SYSTEM
    if re.search(_OPERATING, before, re.IGNORECASE) and not parts[0].isupper():
        return SYSTEM
    if re.search(r"\b(?:in|near|the) $", before) or _is_ordinary(parts[0]):
        return ""
    if any(
        p.lower() in word_list("common_words") or (p.isupper() and p[1:].isalpha()) for p in parts
    ):
        return ""
    if re.search(r"\b(?:at|joined) $", before):
        return ORGANISATION
    if len(parts) > 1:
        return ORGANISATION if "&" in parts else PERSON
    if parts[0].isupper():
        return ""
    if before.endswith(", ") and after.startswith(("!", "?")):
        return PERSON
    if re.match(r" v?\d+\.\d", after) and not opens:
        return SYSTEM
    is_alone = opens and not re.match(r" \w|['’]s", after)
    return UNTYPED if _is_coined(parts[0]) and not is_alone else ""

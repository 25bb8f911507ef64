"""English, and names in Latin letters within any language."""

import re
from collections.abc import Iterator

from memhooks.upkeep.extraction.rules import (
    ORGANISATION,
    PERSON,
    SYSTEM,
    Frame,
    Language,
    Mention,
    either,
    words,
)

_LETTER = "0-9A-Za-zÀ-ÖØ-öø-ɏͰ-ԯḀ-ỿ"
_TOKEN = re.compile(rf"[{_LETTER}]+(?:(?:[-.&_]|(?<=\b[OD])['’])[{_LETTER}]+)*(?:\+\+|#)?|&")
_ROLE, _THING = either("roles"), either("system_words")
_ADVERB = r"(?: (?:also|now|still|just|then|first|already|\w+ly))?"
_IS_A = rf"(?:,| is| was| became){_ADVERB} (?:an?|the|our|my|their) (?:[\w-]+ ){{0,3}}"

_OPERATING = (
    r"\b(?:us(?:e|es|ed|ing)|via|(?:install|upgrad|configur|deploy|restart|enabl|disabl)\w+"
    r"|(?:run|runs|running|stored|hosted|built|written|deployed) (?:on|in|with|to)"
    r"|(?:migrat|switch|connect)\w* (?:\w+ ){0,3}(?:to|from)) (?:the )?$"
)

# What stands before a name, what stands after it, and what that makes it.
_CUES = (
    (PERSON, rf"\b(?:{either('honorifics')}\.?|{_ROLE}|friend|boss|teammate) $", ""),
    (ORGANISATION, "", rf"(?:['’]s)? {_ROLE}\b"),
    (SYSTEM, r"\b(?:project|codenamed) $", rf"`? {_THING}\b"),
    (PERSON, "", rf"{_IS_A}{_ROLE}\b"),
    (ORGANISATION, "", rf"{_IS_A}(?:company|startup|customer|client|vendor|firm|supplier|bank)\b"),
    (SYSTEM, "", rf"{_IS_A}{_THING}\b"),
    (
        PERSON,
        r"\b(?:ask|asked|ping|pinged|tell|told|thanks|thank|cc|met|emailed|hired|hi|hey|dear"
        r"|(?:thanks|according|assigned|talk|talked|spoke|speak) (?:to|with)"
        r"|(?:call|lunch|meeting|met|chat|paired|1:1) with|(?:reviewed|written|led) by),? $",
        rf"{_ADVERB} (?:said|thinks|thought|prefers|likes|loves|hates|believes|told|asked|wrote"
        r"|suggested|mentioned|agreed|lives|resigned|is (?:out|away|on (?:call|leave|vacation)))\b",
    ),
    (
        SYSTEM,
        "",
        rf"{_ADVERB} (?:listens|crashe[sd]|exposes|serves|stores|caches|is (?:down|deployed))\b",
    ),
    (ORGANISATION, "", rf"{_ADVERB} (?:raised|announced|signed|invested|hired|employs|sells)\b"),
)


def mentions(sentence: str) -> Iterator[Mention]:
    tokens = list(_TOKEN.finditer(sentence))
    for run in _runs(sentence, tokens):
        opens = not re.search(r"[\w,;…)][ *`(\[]{0,3}$", _before(sentence, run[0]))
        if opens and len(run) > 1 and _only_opens(run):
            run, opens = run[1:], False
        start, end = run[0].start(), run[-1].end()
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
        if name[0].islower() and (name in words("systems") or is_service or is_marked):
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
            joins = word in words("particles") or word == "&"
            joins |= word == "of" and last[0].lower() in words("organisation_words")
            if (gap == " " or abbreviates or is_legal) and (joins or _is_namelike(word)):
                run, joints = (run, [*joints, token]) if joins else ([*run, *joints, token], [])
                continue
            yield run
        run, joints = [token] if _is_namelike(word) else [], []
    if run:
        yield run


def _is_namelike(word: str) -> bool:
    lists = ("function_words", "honorifics", "roles")
    return word[0].isupper() and not any(word.lower() in words(name) for name in lists)


def _is_ordinary(word: str) -> bool:
    if word in words("acronyms") or word.removesuffix("s") in words("acronyms"):
        return True
    plain = word.lower().split("-")[0]
    stems = {plain, re.sub("ies$", "y", plain)}
    for ending in ("s", "es", "ed", "ing", "ly", "er", "ers"):
        stem = plain.removesuffix(ending)
        stems |= {stem, f"{stem}e", stem[:-1] if stem[-2:-1] == stem[-1:] else stem}
    lists = ("common_words", "system_words", "organisation_words", "roles", "function_words")
    if any(stems & words(name) for name in lists):
        return plain not in words("given_names")
    return bool(re.search(r"...(?:[ts]ion|ment|ness|[ae]nc[ey]|ity|ship|ical|ful|ous)s?$", plain))


def _only_opens(run: list[re.Match[str]]) -> bool:
    """Whether the first word has its capital from opening the sentence, as in "Call Ana"."""
    first, second, last = run[0][0], run[1][0], run[-1][0].lower()
    if not second[0].isupper() or first in words("systems") | words("organisations"):
        return False
    if len(run) == 2 and last in words("organisation_words") | words("legal_forms"):
        return False
    is_known = second in words("systems") | words("organisations")
    if re.search("...(?:ed|ing|ly)$", first) and first.lower() not in words("given_names"):
        return is_known or second.lower() in words("given_names") or _is_ordinary(first)
    return _is_ordinary(first) and not _is_ordinary(second)


def _judge(name: str, before: str, after: str, opens: bool) -> tuple[str, bool] | None:
    """The type of a name and whether that is sure, or None if it names no entity."""
    parts = name.replace(",", "").split()
    first, last = parts[0].lower(), parts[-1].lower()
    if name in words("systems") or (opens and name.lower() in words("systems")):
        return SYSTEM, True
    if name in words("organisations"):
        return ORGANISATION, False
    if len(name) < 2 or len(parts) > 6 or name in words("places") or _is_code(name):
        return None
    if len(parts) > 1:
        if last in words("organisation_words") | words("legal_forms") or "of" in parts:
            return ORGANISATION, True
        if parts[0] in words("systems") | words("organisations"):
            return SYSTEM, False
        if last in words("system_words") or first == "project":
            return (SYSTEM, True) if parts[0] not in words("acronyms") else None
    if first.split("-")[0] in words("given_names"):
        return PERSON, False
    if {first, last} & words("place_words"):
        return "", False
    if all(map(_is_ordinary, parts)):
        return None if opens or name in words("acronyms") else ("", False)
    for kind, leading, trailing in _CUES:
        if leading and re.search(leading, before, re.IGNORECASE):
            return kind, False
        if trailing and re.match(trailing, after, re.IGNORECASE):
            return kind, False
    return _guess(parts, before, after, opens), False


def _is_code(name: str) -> bool:
    """An exception, a constant, a file, a ticket or a quarter."""
    return bool(re.search(r"\w(?:Error|Exception|Warning)$|_|\.[a-z]+$|-\d+$|^[QHPV]\d$", name))


def _guess(parts: list[str], before: str, after: str, opens: bool) -> str:
    """From the shape of a name alone."""
    if len(parts) == 1 and re.search(r"[a-z][A-Z]|[A-Za-z]\d|-[a-z]", parts[0]):
        # A product has one hump, as in PgBouncer. With more, or of plain words, it is code.
        humps = re.findall("[A-Z]+[a-z]*", parts[0]) or parts
        return "" if len(humps) > 2 or "-" in parts[0] or _is_ordinary(humps[-1]) else SYSTEM
    if re.search(_OPERATING, before, re.IGNORECASE) and not parts[0].isupper():
        return SYSTEM
    if re.search(r"\b(?:in|near|the) $", before) or any(map(_is_ordinary, parts)):
        return ""
    if re.search(r"\b(?:at|joined) $", before):
        return ORGANISATION
    if len(parts) > 1:
        return ORGANISATION if "&" in parts else PERSON
    if opens or parts[0].isupper():
        return ""
    if before.endswith(", ") and after.startswith(("!", "?")):
        return PERSON
    return SYSTEM if re.match(r" v?\d+\.\d", after) else ""


_WHO = rf"(?:<s>(?: {_THING})?(?:,? (?:who|which)|, [^,]{{1,50}},)?|\band|\bbut){_ADVERB}"
_DOES = rf"{_WHO}(?: (?:has been|has|have|is|are))?{_ADVERB}"
_THE = "(?:the |our )?"
_POST = rf"(?P<role>(?:(?!the |an? |our |and )[\w-]+ ){{0,2}}{_ROLE}(?: of [a-z]+)?)"
_AS = rf"(?:(?: in \w+(?: \d+)?)? as (?:an? |the |its |their )?{_POST})?"
_WHOSE = rf"<t>(?: {_THING})?,? (?:is|was|has been){_ADVERB}"
_HOLDS = (
    rf"{_WHO}(?:,| is| has been| became| (?:took over|serves|works) as| was (?:named|promoted to))"
)
_STOPPED = rf"{_WHO} (?:no longer|used to|has stopped|stopped)"

ENGLISH = Language(
    "",
    mentions,
    (
        Frame(
            "works at", rf"{_DOES} (?:left|quit|resigned from|worked (?:at|for)) {_THE}<t>", True
        ),
        Frame("works at", rf"{_STOPPED} work(?:s|ing)? (?:at|for) {_THE}<t>", True),
        Frame(
            "works at",
            rf"{_WHO}(?: was|, (?:the |a )?former) (?:the |an? )?{_POST} (?:of|at) <t>",
            True,
        ),
        Frame("works at", rf"{_DOES} (?:work(?:s|ing) (?:at|for)|joined|joins) {_THE}<t>{_AS}"),
        Frame("works at", rf"{_HOLDS}{_ADVERB} (?:the |an? )?{_POST} (?:of|at|for) {_THE}<t>"),
        Frame("works at", rf"<t>(?:['’]s)? {_POST},? (?:is )?<s>"),
        Frame("works at", rf"{_POST} (?:of|at) <t>(?: is|,) <s>"),
        Frame("works at", rf"<s> (?:from|at|of) {_THE}<t>", loose=True),
        Frame("works at", rf"<t>{_ADVERB} hired <s>{_AS}"),
        Frame("reports to", rf"{_STOPPED} reports? to <t>", True),
        Frame("reports to", rf"{_DOES} report(?:s|ing) to <t>"),
        Frame("leads", rf"{_STOPPED} lead(?:s|ing)? {_THE}<t>", True),
        Frame("leads", rf"{_DOES} (?:leads|leading|heads) {_THE}<t>"),
        Frame("leads", rf"{_WHOSE} led by <s>"),
        Frame("maintains", rf"{_STOPPED} (?:maintain|own)(?:s|ing)? {_THE}<t>", True),
        Frame("maintains", rf"{_DOES} (?:maintains|owns|responsible for|looks after) {_THE}<t+>"),
        Frame("maintains", rf"{_WHOSE} (?:maintained|owned) by {_THE}<s>"),
        Frame("founded", rf"{_DOES} (?:co-?)?founded {_THE}<t>"),
        Frame("founded", rf"{_WHOSE} (?:co-?)?founded (?:in \d+ )?by <s>"),
        Frame("acquired", rf"{_DOES} (?:acquired|bought) {_THE}<t>"),
        Frame("acquired", rf"{_WHOSE} (?:acquired|bought) by {_THE}<s>"),
        Frame("uses", rf"{_STOPPED} us(?:es?|ing) {_THE}<t>", True),
        Frame("uses", rf"{_DOES} (?:moved|migrated|switched) (?:away )?from <t>", True),
        Frame("uses", rf"{_DOES} uses @ instead of <t>", True),
        Frame("uses", rf"{_DOES} (?:moved|migrated|switched) from @ to <t>"),
        Frame("uses", rf"{_DOES} (?:uses|using|(?:built|written) (?:on|with|in)) {_THE}<t+>"),
        Frame("uses", rf"{_DOES} (?:stores|keeps) (?:\w+ ){{1,3}}in <t>"),
        Frame("depends on", rf"{_STOPPED} (?:depends?|rely|relies) on {_THE}<t>", True),
        Frame("depends on", rf"{_DOES} (?:(?:depends|relies) on|requires) {_THE}<t+>"),
        Frame("runs on", rf"{_STOPPED} run(?:s|ning)? on {_THE}<t>", True),
        Frame("runs on", rf"{_DOES} (?:runs|running|hosted|deployed) (?:on|to) {_THE}<t>"),
    ),
    unreal=r"(?i)\b(?:if|whether|unless|maybe|perhaps|might|would|doubt|not true|rumou?r)\b",
    past=r"^(?:(?!\b(?:is|are|\w+[^\Wsu]s (?:an?|the|to|on|at|for))\b).){0,120}?"
    r"(?:\b(?:[a-z]{2,}[a-df-z]ed|agreed|was|were|had|said|told|met|left|took|went|made|got|gave"
    r"|bought|sold|sent|spoke|wrote|won|lost|ran|paid|became|began|broke|found|built|quit)\b)",
    pronouns={"He": True, "She": True, "His": True, "Her": True, "It": False, "Its": False},
)

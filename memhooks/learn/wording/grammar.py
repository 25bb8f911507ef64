"""Rules and corrections that show in a sentence's grammar, with no word to announce them."""

import re
from typing import Literal

from memhooks.learn.wording import phrases as p
from memhooks.learn.wording.phrases import bare, has, starts, unquoted

Strength = Literal["rule", "correction"]

_WORKFLOW = r"\b(?:commit|push|merg|branch|deploy|releas|test|lint|format|ask|run|edit|touch)"
_YOU_ACT = "you (?!are|can|get|have a|want|like)"  # "whenever you can" is not a rule
_WE = r"we(?: should| must| will|'ll|'re going to)? "
_NAMES_A_THING = r"(?!(?:the|a|an|this|that|it|\d+)\b)"
# "Drop the dash before each commit" is about a listing, and not about committing.
_RECURS = (
    rf"(?:\b(?:{p.PRACTICE_VERB}|{p.CRAFT}).*|^){p.EACH_OCCASION}"
    rf"|\b{p.EACH_TIME} (?:{_YOU_ACT}|i (?:ask|say|tell)\b)"
)
# Its subject has no article or pronoun, which would make it an order or a word about one thing.
_DUTY = (
    r"(?:(?!(?:it|i|we|this|that|the|what|which) )\S+ ){1,5}"
    rf"(?:{p.DUTY}|should(?! (?:\w+ )?(?:pass|work|fail))|(?:always|never) (?!fail|crash|hang)\w+"
    r"|(?:go(?:es)?|lives?|belongs?) (?:in|through|thru|via|under))\b"
)
_RECURS_LAST = r"(?:every|each) time\W*$"
_ALWAYS_LAST = rf", (?:always|ever)\W*$|^{p.NEGATIVE} .* ever\b|(?:,| and) never (?!mind)"


def rule_in(text: str, in_request: bool) -> Strength | None:
    """Beside a request, "never return null" may only describe what is to be built."""
    text = unquoted(text)
    main = main_clause(text)
    wish = (
        rf"(?:i'd|i would|it'd|it would) [\w ]+ you {p.EVER} "  # its verb may be in the past tense
    )
    if order := starts(rf"{p.ADDRESS}*(?:{p.EVER},? )+(?!{p.NOT_A_VERB})|{wish}", main):
        describes = starts(p.PROGRAM_VERB, main[order.end() :])
        if describes and starts(r"(?:if|when|whenever|on) (?!you|\w+ing)", text):
            return None
        is_specific = has(r"\b(?:the|its?)\b", main) and not has(_WORKFLOW, text)
        if describes and is_specific and has(r"\b(?:when|if) (?:the|an?|it) |\bthe new ", main):
            return "correction"  # most likely a feature, even with no request beside it
        return "correction" if in_request and (describes or is_specific) else "rule"
    if reports_fault(text):
        return None
    if starts(p.ORDER, main) and not starts("make (?!sure)", main):
        each_time = main != text and starts(rf"{p.EACH_TIME} (?:{_YOU_ACT}|i |we )", text)
        if (
            each_time
            or has(f"{_RECURS}|{_RECURS_LAST}", text)
            or (has(_ALWAYS_LAST, text) and is_general(main))
        ):
            return "rule"
        if main != text and starts(r"when \w+ing (?!th)", text) and is_general(main):
            return "correction" if in_request else "rule"
    return _ours(main) or _convention(main, in_request)


def correction(text: str, objecting: bool) -> Strength | None:
    text = bare(unquoted(text), p.ADDRESS)
    complaint = (
        r"(?:stop|quit) \w+ing\b(?! (?:it|that|this|the|and)\b)|we (?:don't|do not) use "
        rf"|(?:don't|do not) use {_NAMES_A_THING}.*\b(?:use|instead)\b"
        rf"|(?:didn't|did not) {p.PRACTICE_VERB} {_NAMES_A_THING}|we prefer .* over "
        rf"|no more (?:\S+ ){{1,3}}in {p.CRAFT}|(?:this|our) {p.PROJECT} (?:doesn't|does not) use "
        rf"|(?:this|our) {p.PROJECT} uses .*\b(?:not|don't|never)\b"
    )
    objection = (
        rf"(?:use|prefer) {_NAMES_A_THING}.*(?:\bnot |instead|rather than| over )"
        rf"|(?:don't|do not) {p.PRACTICE_VERB} {_NAMES_A_THING}|we use {_NAMES_A_THING}"
        rf"|(?:don't|do not) {p.PRACTICE_VERB} the [^,;]+[,;] use "
    )
    is_one = starts(complaint, text) or (objecting and starts(objection, text))
    return "correction" if is_one else None


def contrasts(text: str) -> bool:
    """As in "tests go in tests/, not beside the source" and "snake_case, not camelCase"."""
    belongs = r"(?:\S+ ){1,3}(?:go(?:es)?|lives?|belongs?) (?:in|under) .* not "
    return bool(starts(belongs, text) or re.fullmatch(r"\w+(?:_case|Case),? not \S+", text))


def is_only_practice(text: str) -> bool:
    """It says what "we" do, with no word that makes that a rule."""
    return bool(starts(rf"we {p.PRACTICE_VERB}", text)) and not has(p.EVER, text)


def directs(text: str) -> bool:
    """Whether it says how things are to be done."""
    wish = r"i(?:'d| would)? (?:want|prefer|like|expect)\b|you (?:can|may)\b|no \w+"
    ours = (
        rf"we(?: should| must|'re| are|'ll| will)? (?:{p.NEGATIVE} )?"
        rf"(?:always|only|using|{p.PRACTICE_VERB})"
    )
    choice = r"(?:\S+ ){1,3}(?:not|instead of|over|only)\b"  # "pnpm, not npm"
    main = main_clause(unquoted(text))
    return bool(starts(f"{p.ORDER}|{wish}|{ours}|{_DUTY}|(?!it|i |th){choice}", main))


def is_duty(text: str) -> bool:
    """Whether it says what holds for a sort of thing: "errors go through gettext"."""
    return bool(starts(_DUTY, main_clause(unquoted(text))))


def is_general(text: str) -> bool:
    """Whether it is a preference, rather than a task that happens to span the project."""
    opening = rf"(?:{p.ADDRESS})*(?:{p.EVER}|{p.NEGATIVE}|only |use |prefer |stick |we |no )"
    return bool(starts(rf"{opening}|i .*\b(?:over|to|always|when|in|for)\b", text))


def reports_fault(text: str) -> bool:
    breaking = r"^(?:it|everything|the \w+) (?:\w+ )?(?:fail|crash|break|hang)"
    return bool(has(f"{p.REPORTS_FAULT}|{breaking}", text))


def main_clause(text: str) -> str:
    """What follows an opening such as "When you write tests,"."""
    if starts(p.CONDITION, text):
        helper = "".join(f"(?<! {word})" for word in ("can", "will", "should", "it", "is", "are"))
        gap = has(rf",\s+|{helper}\s+(?=(?:{p.EVER}|please|make sure) )", text)
        gap = gap or starts(rf"{p.EACH_OCCASION} (?={p.VERB})", text)
        if gap and starts(rf"{p.ORDER}|we |i ", rest := bare(text[gap.end() :])):
            return rest
    return text


def _ours(text: str) -> Strength | None:
    """What "we" or "I" do and like."""
    if starts(rf"(?:{_WE}|i )(?:always|never|only ever|no longer) {p.PRACTICE_VERB}", text):
        return "correction" if has(r"^\w+ \w+ log|^i (?!always (?:use|prefer))", text) else "rule"
    if starts(rf"we (?:only )?{p.PRACTICE_VERB}.*(?: not |never |instead of|rather than)", text):
        return "rule"
    if starts(
        rf"we {p.PRACTICE_VERB}.* for (?:all|every)|we use {_NAMES_A_THING}.* here\W*$", text
    ):
        return "correction"
    liking = r"i (?:always |generally |usually |much |strongly )?(?:prefer|like my)\b|i always want"
    if starts(liking, text):
        if has(r"\b(?:option|the (?:first|second|last|former|latter|old|new)|this|that)\b", text):
            return None
        return "rule" if is_general(text) else "correction"
    return None


def _convention(text: str, in_request: bool) -> Strength | None:
    """As in "Commit messages must always be in English"."""
    modal = (
        r"(?:should|must|needs? to|ha(?:ve|s) to|are to) (?:always|never)|must|should|needs?"
        r"|always (?=go|live|belong|need|get a)|never (?=go|belong)"
    )
    found = starts(rf"((?:[\w/.-]+ ){{1,5}}?)({modal})\b(?! pass)", text)
    if not found or not has(rf"\b{p.CRAFT} (?:\w+ ){{0,3}}$", found[1]):
        return None
    if has(r"\b(?:the|this|these|that|those|it|i|we|you|so|then)\b", found[1]):
        return None
    if has("always|never", found[2]) or re.match("(?i)(?:all|every|any) ", found[1]):
        return "correction" if in_request else "rule"
    return "correction" if "must" in found[2] and not in_request else None

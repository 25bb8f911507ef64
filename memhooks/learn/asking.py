"""The requests that may be habits: how to make a call, and what any work should come with."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from memhooks.base.events import Event
from memhooks.language.terms import content_words, terms
from memhooks.learn.attempts import action_of, attempts_of, overrides_safeguard
from memhooks.learn.wording import phrases as p
from memhooks.learn.wording.pasting import own_sentences, typed_by_user
from memhooks.store.quotes import FORGOTTEN

MAX_CLAUSE = 140
MAX_TERMS = 6

_CLAUSE_END = r"([;!?]|,? (?:and|then|but|so|\+|&|->?|[—–]) |,(?= )|\.$)"
_ASKING = rf"{p.LEAD_IN}|{p.OBJECTION}|{p.ADDRESS}|(?:can|could|should) we |then |make sure "
_QUESTION_OR_QUOTE = (
    r"(?:why|what|how|when|where|which|if|is|are|was|did|has|have|.* (?:says?|said|wrote)"
    r"|do(?:es)?(?:n't)? (?:we|you|i|it|they))\b"
)
_NO_ORDER = (
    r"(?:i|we|it|this|that|there|fix|resolve|review|check|look|show|explain)\b|.* (?:is|are|was) "
)
_CONTINUES = (
    r"(?:in|as|with|without|under|using|it's|it is|it should|not|mention|reference|link|cite)\b"
    r"|\(?\w+: ?\w"
)
_WHERE = r"(?i)\b(?:to|from|onto|on|off) (?:the |our |my |an? )?(\S+)"  # names a target
_MAKES = "add create do file launch log make new open put raise run save submit write"
_MAKES_NOTHING = r"(?i)get|list|search|read|fetch|query|find|edit|update"
_WORDED = r"(?:git|jj|gh|glab) |\S+$"  # calls that carry a message, and tools
_PARTS_OF_A_CALL = r"\b(?:message|title|description|body|template|trailer|footer|co-?author)"
_ANY_WORK = """change file work code everything stuff fix branch update current latest continue
    abort amend"""
# What a piece of work is expected to come with.
_COMPANION = (
    r"(add|write|include|update|bump|run|regenerate) (?:(?!for |to |in |that )\S+ ){0,4}?"
    r"(?:docs?/)?(test|doc|changelog|changeset|readme|release note|docstring|type hint|translation"
    r"|lint|formatter|version)(?:s|er|umentation|\.md)?\b"
)
_FORBIDS = rf"(?!(?:stop|quit) (?!\w+ing))(?:{p.NEGATIVE}|no )"  # "stop the server" is a task
_MANNER = rf"^(?:{_FORBIDS}|always |use |prefer |keep |follow |stick |be )|\bfirst$|\bbefore \w+ing"
# These only frame a manner, or reassure, or name that day's work.
_SAYS_NO_MANNER = "use prefer avoid keep follow stick need worry bother problem plan judgement"
_REASON_OR_RIVAL = r"(?i),? (?:because|since|instead of|rather than) |, (?:it's|it is|not) "


class UserRequest(NamedTuple):
    quote: str
    terms: list[str]  # those that say how; for a call, not those that name it
    trigger: str = ""  # the command or tool that the agent ran in answer
    settings: dict[str, str] = {}  # noqa: RUF012 (by term, the call's argument that holds it)
    was_answered: bool = True  # if not, the call was made in another turn


class _Call(NamedTuple):
    trigger: str
    nouns: set[str]  # the terms by which a user would ask for it
    settings: list[str]  # its flags, and the values of its options
    targets: list[str]  # what it acts on, such as a branch


def requests(events: list[Event]) -> Iterator[UserRequest]:
    starts = [at for at, event in enumerate(events) if event.kind in ("prompt", "refusal")]
    first_edit = next((at for at, event in enumerate(events) if event.kind == "edit"), len(events))
    calls = [list(_calls(event)) for event in events]
    in_session = _by_noun(list(chain.from_iterable(calls)))
    for start, end in pairwise([*starts, len(events)]):
        answers = list(chain.from_iterable(calls[start + 1 : end]))
        last_call = None
        for number, clause in enumerate(_clauses(typed_by_user(events[start]))):
            if len(clause) > MAX_CLAUSE or p.starts(_QUESTION_OR_QUOTE, clause):
                continue
            if p.has(p.SPECULATES, clause):
                continue
            if call := _named(clause, _by_noun(answers)) or _set_by(clause, answers):
                yield _about_call(clause, last_call := call)
            elif last_call and _tells_how(clause, last_call):
                yield _about_call(clause, last_call)
            elif not p.has(p.FOR_NOW, clause) and not p.starts(_NO_ORDER, clause):
                yield from _about_work(clause, is_afterthought=number > 0 or start > first_edit)
                if call := _named(clause, in_session):
                    yield _about_call(clause, call)._replace(was_answered=False)


def singular(stems: Iterable[str]) -> set[str]:
    """The stemmer leaves the plural of an abbreviation such as "PRs"."""
    return {stem.removesuffix("s") for stem in stems}


def _by_noun(calls: list[_Call]) -> dict[str, _Call]:
    """The first call that each noun names."""
    return {noun: call for call in reversed(calls) for noun in call.nouns}


def _named(clause: str, calls: dict[str, _Call]) -> _Call | None:
    """The call that an order names first."""
    said = () if not calls or p.starts(_NO_ORDER, clause) else terms(_spelt_short(clause))
    return next((calls[noun] for term in said for noun in singular([term]) if noun in calls), None)


def _set_by(clause: str, calls: list[_Call]) -> _Call | None:
    """As "it should be a draft" sets `--draft`."""
    return next((call for call in calls if _settings(_matter(clause), call)), None)


def _tells_how(clause: str, call: _Call) -> bool:
    """As the second half of "commit, keep the message short"."""
    is_worded = re.match(_WORDED, call.trigger) and not call.targets
    return bool(is_worded and p.has(_MANNER, clause) and p.has(_PARTS_OF_A_CALL, clause))


def _settings(how: set[str], call: _Call) -> dict[str, str]:
    wanted = how - _terms_of(_ANY_WORK)
    return {t: word for word in call.settings for t in singular(terms(word)[:1]) if t in wanted}


def _about_call(clause: str, call: _Call) -> UserRequest:
    named = _matter(" ".join([call.trigger, *call.targets]))
    how = _matter(clause) - named - _terms_of(f"{_MAKES} {_ANY_WORK}")
    settings = _settings(how, call)
    # Of a script, or of a call that names its target, only a setting can say how.
    is_worded = re.match(_WORDED, call.trigger) and (not call.targets or "/" in call.trigger)
    how = set(settings) | (
        how - _matter(" ".join(re.findall(_WHERE, clause))) if is_worded else set()
    )
    if p.has(p.FOR_NOW, clause) or any(map(overrides_safeguard, settings.values())):
        how = set()
    if p.has(rf"\b(?:{p.NEGATIVE}|(?:no|not|without)\b)", clause):
        how = {term if term in settings else f"not {term}" for term in how}
    return UserRequest(clause, sorted(how), call.trigger, settings)


def _matter(text: str) -> set[str]:
    return singular(content_words(_spelt_short(text)))


def _about_work(clause: str, is_afterthought: bool) -> Iterator[UserRequest]:
    """As a session's opening request, "add tests" is that day's task."""
    order = re.split(_REASON_OR_RIVAL, clause)[0]
    order = re.sub(r"(?i)^(?:don't|do not) forget (?:to )?(the )?", _without_reminder, order)
    if p.has(_MANNER, order) and not p.has(r"\b(?:th(?:is|at|ese|ose|em)|anything|\d+)\b", order):
        how = _matter(order) - _terms_of(f"{_MAKES} {_SAYS_NO_MANNER}")
        marks = ["not"] * bool(p.starts(_FORBIDS, order))
        marks += ["first"] * order.lower().endswith("first")
        marks = marks or ["use"] * bool(p.starts("use |prefer ", order))
        if how and p.starts(rf"{p.NEGATIVE} {p.VERB}$", order):  # any further word is another ban
            yield UserRequest(clause, [f"not {min(how)}"])
        elif how and 2 <= len(how) + len(marks) <= MAX_TERMS:
            yield UserRequest(clause, sorted({*how, *marks}))
    elif is_afterthought and (found := p.starts(_COMPANION, order)):
        verb = "run" if found[1].lower() == "run" else "add"
        yield UserRequest(clause, [f"{verb} {found[2].lower()}"])


def _without_reminder(reminder: re.Match[str]) -> str:
    return "add " if reminder[1] else ""


def _clauses(typed: str) -> list[str]:
    """A part such as "in project X" or "make sure it's a draft" stays with the one before."""
    found: list[str] = []
    gap = ""
    for sentence in (own.text for own in own_sentences(typed) if FORGOTTEN not in own.text):
        parts = re.split(_CLAUSE_END, sentence)
        for part, end in zip(parts[::2], [*parts[1::2], ""], strict=True):
            clause = p.bare(part.strip(), _ASKING)
            if found and p.starts(_CONTINUES, clause):
                found[-1] += f"{gap.rstrip()} {part.strip()}"
            elif clause:
                found.append(clause)
            gap = end if clause else gap
    return found


def _calls(event: Event) -> Iterator[_Call]:
    """Those that change something beyond the code: a commit, a pull request, an issue."""
    if event.kind == "tool":
        name = event.command.rpartition("__")[2]
        if not re.match(_MAKES_NOTHING, name):
            yield _Call(event.command, _nouns(name), _values(event.text), [])
    for attempt in attempts_of(event):
        words, action = attempt.command.words, action_of(attempt.command)
        if attempt.purpose not in ("other", "workflow") or " " not in action:
            continue
        if re.match(_MAKES_NOTHING, action.rpartition(" ")[2]):
            continue
        trigger, name = action, action.partition(" ")[2]
        path = next((word for word in words[1:] if word.count("/") > 2 and " " not in word), "")
        if name == "api" and (name := path.rpartition("/")[2]).isalpha():
            trigger = f"{action} '*/{name}'"
        yield _Call(trigger, _nouns(name), *_settings_and_targets(words[action.count(" ") + 1 :]))


def _settings_and_targets(arguments: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """In `12 --draft --base main`, the settings are `--draft` and `main`."""
    settings, targets = [], []
    for before, word, after in zip(["", *arguments], arguments, [*arguments[1:], ""], strict=False):
        if word.startswith("-"):
            has_value = bool(after) and not after.startswith("-") and not after.isdecimal()
            settings += [] if has_value else [word.rpartition("=")[2]]
        elif not before.startswith("-"):
            targets.append(word)
        elif before.startswith("--") and " " not in word:
            settings.append(word)
    return settings, targets


def _nouns(name: str) -> set[str]:
    return singular(terms(name)) - _terms_of(_MAKES)


def _spelt_short(clause: str) -> str:
    return re.sub(r"(?i)\bpull requests?\b", "PR", clause)


def _values(arguments: str) -> list[str]:
    """A flag counts by its name."""
    with suppress(ValueError, AttributeError):
        given = (name if value is True else value for name, value in json.loads(arguments).items())
        words = (
            word for value in given for word in (value if isinstance(value, list) else [value])
        )
        return [word for word in words if isinstance(word, str) and len(word.split()) <= 2]
    return []


@cache
def _terms_of(words: str) -> frozenset[str]:
    return frozenset(singular(terms(words)))

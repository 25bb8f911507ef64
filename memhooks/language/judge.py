"""How two statements relate, judged by their words alone.

The two verdicts that may be acted on unasked, `DUPLICATE` and `REPLACES`, need every word to be
accounted for. In doubt the verdict is a weaker one.
"""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from memhooks.language import lexicon, overruling
from memhooks.language.phrasing import Claim, Statement, stem, stems

MIN_RESEMBLANCE = 0.5
MAX_VALUE_WORDS = 3

Words = tuple[str, ...]


class Relation(StrEnum):
    DUPLICATE = "duplicate"  # they say the same
    REPLACES = "replaces"  # the newer says that the whole of the older has changed
    CONTRADICTION = "contradiction"  # they can hardly both be true
    LOOKALIKE = "lookalike"  # much the same words, yet both may be true
    UNRELATED = "unrelated"


class _Slot(NamedTuple):
    """The one place where two claims differ, within the older's words."""

    lead_in: Words
    was: Words
    now: Words
    rest: Words


def relate(older: str | Statement, newer: str | Statement, *, by_user: bool = False) -> Relation:
    """Pass `Statement`s to compare one text many times: each is then taken apart only once.

    `by_user` says that the newer is the user's latest word, which needs no "now" to replace.
    """
    old, new = (Statement(s) if isinstance(s, str) else s for s in (older, newer))
    if by_user and overruling.restates(new.text, old.text):
        return Relation.DUPLICATE
    if by_user and (
        overruling.contradicts(new.text, old.text) or overruling.restates(old.text, new.text)
    ):
        return Relation.REPLACES
    if old.key == new.key:
        return Relation.DUPLICATE
    verdicts = {_conflict(one, other) for one in _telling(old) for other in _telling(new)}
    if Relation.REPLACES in verdicts and len(old.claims) == 1 and old.is_short:
        return Relation.REPLACES
    if verdicts - {None}:
        return Relation.CONTRADICTION
    return Relation.LOOKALIKE if resemblance(old, new) >= MIN_RESEMBLANCE else Relation.UNRELATED


def resemblance(one: Statement, other: Statement) -> float:
    """The share of their subject matter that two statements have in common."""
    return 2 * len(one.matter & other.matter) / (len(one.matter) + len(other.matter) or 1)


def may_paraphrase(one: Statement, other: Statement) -> bool:
    """For look-alikes: whether they agree in values, names, negation, limits and roles."""
    if one.values != other.values or _stances(one) != _stances(other):
        return False
    if re.search("[\u3041-\u309f\uac00-\ud7a3]", "".join(one.key)):
        return False  # particles carry the roles in Japanese and Korean, and stems lack them
    for first, second in zip(one.claims, other.claims, strict=True):
        _, was, now, _ = _difference(first.matter, second.matter)
        if _are_rivals(was, now) or _roles_differ(first, second):
            return False
    return True


def _telling(statement: Statement) -> list[Claim]:
    """A clause of one word leans on the others for its meaning."""
    claims = statement.claims
    return [c for c in claims if len(claims) == 1 or len(c.matter) + len(c.rejected) > 1]


def _stances(statement: Statement) -> object:
    limits = stems(lexicon.LIMITS)
    return [(c.negated, c.doubtful, c.rejected, limits & {*c.words}) for c in statement.claims]


def _roles_differ(one: Claim, other: Claim) -> bool:
    if (one.names | other.names) & ({*one.matter} ^ {*other.matter}):
        return True
    bound = [
        {pair for pair in pairwise(c.words) if pair[0] in ("from", "only")} for c in (one, other)
    ]
    _, was, now, _ = _difference(one.words, other.words)
    is_moved = any(was[cut:] + was[:cut] == now for cut in range(len(was) + 1))
    is_exchanged = sorted(was) == sorted(now) and not is_moved and "is" not in was
    return is_exchanged or bound[0] != bound[1]


def _conflict(old: Claim, new: Claim) -> Relation | None:
    """Each test answers `REPLACES` where it is sure; that stands if the newer tells of a change."""
    if old.doubtful or new.doubtful or not (old.matter and new.matter):
        return None
    if old.negated or new.negated:
        verdict = _denial(old, new) if old.negated != new.negated else None
    elif _has(lexicon.ALSO, new.words):
        verdict = None
    elif new.rejected and new.rejected <= set(old.matter):
        verdict = _abandonment(old, new)
    elif old.rejected and old.rejected <= set(new.matter):
        verdict = _abandonment(new, old)
    else:
        verdict = _reversal(old, new) or _other_value(old, new)
        verdict = verdict and (Relation.CONTRADICTION if new.rejected else verdict)
    # Where the older tells of a change too, the newer may be a variant of it and no later news.
    follows = new.dated and not (old.rejected or old.negated or new.negated)
    is_news = new.changed and (follows or not old.changed)
    return verdict if is_news else verdict and Relation.CONTRADICTION


def _denial(old: Claim, new: Claim) -> Relation | None:
    denial, other = (old, new) if old.negated else (new, old)
    if not _same_verbs(old, new):
        return None
    if old.matter == new.matter:
        return _sure_if(_same_prepositions(old, new))
    remaining = iter(other.matter)
    is_broader = all(word in remaining for word in denial.matter)
    is_close = len(denial.matter) * 2 >= len(other.matter)
    return Relation.CONTRADICTION if is_broader and is_close else None


def _abandonment(old: Claim, new: Claim) -> Relation | None:
    """`new` turns away from something that `old` affirms. Is it in the same respect?"""
    rest = set(old.matter) - new.rejected
    added = [word for word in new.matter if word not in rest]
    if rest <= set(new.matter) and _is_one_value(added, new):
        return Relation.REPLACES
    covered = len(rest.intersection(new.matter)) * 2 > len(rest)
    return Relation.CONTRADICTION if covered or _is_one_value(new.matter, new) else None


def _reversal(old: Claim, new: Claim) -> Relation | None:
    """On for off, or the same words with the two sides of an ordering word exchanged."""
    _, was, now, _ = _difference(old.words, new.words)
    exchanged = sorted(was) == sorted(now) and _has(lexicon.ORDERING, {*was[1:-1]} & {*now[1:-1]})
    return Relation.REPLACES if exchanged or {was, now} == {("on",), ("off",)} else None


def _other_value(old: Claim, new: Claim) -> Relation | None:
    """They differ in one place only, and that place takes one value at a time."""
    slot = _slot(old, new)
    if slot is None or _has(lexicon.CONDITIONS, slot.lead_in):
        return None
    verbs = [n for n, word in enumerate(slot.lead_in) if _has(lexicon.VERBS, [word])]
    if _has(lexicon.ADDITIVE, slot.lead_in[verbs[-1] if verbs else 0 :]):
        return None
    in_subject = not verbs and _has(lexicon.VERBS, slot.rest[:3])
    if _are_rivals(slot.was, slot.now):
        stands_alone = not slot.rest or slot.rest[0] not in old.matter
        is_verb = _has(lexicon.OPPOSED_VERBS, slot.was)
        qualifies = in_subject or slot.lead_in[-1:] == ("for",) or not (verbs or stands_alone)
        verdict = None if qualifies and not is_verb else Relation.REPLACES
    elif not slot.lead_in:
        titled = slot.rest[:1] == ("is",) and _has(lexicon.TITLES, slot.rest)
        verdict = Relation.REPLACES if titled or _has(lexicon.HOLDING, slot.rest[:1]) else None
    elif measure := _measure(slot.was[0]):
        verdict = _other_amount(slot, in_subject) if measure == _measure(slot.now[0]) else None
    elif in_subject or slot.lead_in[-1] == "for":
        verdict = None
    else:
        verdict = _other_name(slot, old, new)
    is_parallel = _is_one_value(slot.was, old) and _is_one_value(slot.now, new)
    is_parallel &= new.moved or (_same_prepositions(old, new) and _same_verbs(old, new))
    return verdict if is_parallel else verdict and Relation.CONTRADICTION


def _other_amount(slot: _Slot, in_subject: bool) -> Relation | None:
    is_label = _has(lexicon.NUMBERED, slot.lead_in[-1:]) or slot.was[0].startswith("#")
    is_label |= slot.lead_in[-1] == "for" and _measure(slot.was[0]) == "number"
    if is_label or in_subject or (slot.was[1:] and slot.now[1:]):
        return None
    return Relation.REPLACES


def _other_name(slot: _Slot, old: Claim, new: Claim) -> Relation | None:
    named = old.names.issuperset(slot.was) and new.names.issuperset(slot.now)
    verb = next((word for word in reversed(slot.lead_in) if word not in lexicon.PREPOSITIONS), "")
    last = slot.lead_in[-1]
    if not _same_verbs(old, new):
        moved_house = _has(lexicon.DWELLING, [verb]) and stem("move") in new.words
        return Relation.REPLACES if named and moved_house else None
    if verb == "is":
        return _other_identity(slot, named)
    if _has(lexicon.CHOOSING, [verb]):
        # A project uses many things, but one for each purpose.
        return Relation.REPLACES if slot.rest[:1] in (("for",), ("as",), ("to",)) else None
    if not named or slot.was[0].startswith("-"):
        return None
    if _has(lexicon.ACTIVE, slot.lead_in) and last in ("on", "with"):
        # What runs or works on one thing may well do so on another, so this is never sure.
        moved = new.changed and last == "on" and not _has(lexicon.PLATFORMS, slot.now)
        return Relation.CONTRADICTION if moved else None
    return _sure_if(verb != last) if _has(lexicon.LINKING | {"report"}, slot.lead_in) else None


def _other_identity(slot: _Slot, named: bool) -> Relation | None:
    """One thing "is" many things at once, but has one name, one address and one post."""
    subject = slot.lead_in[: slot.lead_in.index("is")]
    head = [*takewhile(lambda word: word not in lexicon.PREPOSITIONS, subject)][-1:]
    if not named:
        return Relation.CONTRADICTION if _has(lexicon.ATTRIBUTES, head) and not slot.rest else None
    are_addresses = all(re.search(r"\w[./:]\S", side[0]) for side in (slot.was, slot.now))
    if are_addresses or _has(lexicon.ATTRIBUTES, head):
        return Relation.REPLACES
    is_post = slot.rest[:1] in (("of",), ("at",))
    return Relation.CONTRADICTION if is_post or len(slot.lead_in) > 2 else None


def _slot(old: Claim, new: Claim) -> _Slot | None:
    before, was, now, after = _difference(old.matter, new.matter)
    if not (was and now) or max(len(was), len(now)) > MAX_VALUE_WORDS or set(was) & set(now):
        return None
    if not (before or after or _are_rivals(was, now)):
        return None
    places = [n for n, word in enumerate(old.words) if word in old.matter]
    start, end = places[len(before)], places[len(before) + len(was) - 1] + 1
    return _Slot(old.words[:start], was, now, old.words[end:])


def _difference(one: Words, other: Words) -> tuple[Words, Words, Words, Words]:
    """The common start, what each has next, and the common end."""
    start, end, shortest = 0, 0, min(len(one), len(other))
    while start < shortest and one[start] == other[start]:
        start += 1
    while end < shortest - start and one[-1 - end] == other[-1 - end]:
        end += 1
    stop = len(one) - end
    return one[:start], one[start:stop], other[start : len(other) - end], one[stop:]


def _sure_if(condition: bool) -> Relation:
    return Relation.REPLACES if condition else Relation.CONTRADICTION


def _has(group: frozenset[str], words: Iterable[str]) -> bool:
    return not stems(group).isdisjoint(words)


def _is_one_value(words: Sequence[str], claim: Claim) -> bool:
    together = " ".join(words) in " ".join(claim.words)
    return len(words) == 1 or (together and claim.names.issuperset(words))


def _same_verbs(old: Claim, new: Claim) -> bool:
    one, other = (stems(lexicon.LINKING).intersection(claim.words) for claim in (old, new))
    return one == other or (not new.moved and (one <= other or other <= one))


def _same_prepositions(old: Claim, new: Claim) -> bool:
    return lexicon.PREPOSITIONS.intersection(old.words) == lexicon.PREPOSITIONS & {*new.words}


def _measure(word: str) -> str:
    """What an amount measures, or what a setting sets; empty for any other word."""
    if found := re.fullmatch(r"[-+~#v^]?(\$?)\d[\d.:/x-]*(\D*)|([\w.-]+=).+", word):
        return found[3] or found[1] or lexicon.MEASURES.get(found[2], found[2]) or "number"
    return ""


def _are_rivals(one: Words, other: Words) -> bool:
    if len(one) != 1 or len(other) != 1:
        return False
    short, long = sorted((*one, *other), key=len)
    prefixed = len(short) > 2 and long.removesuffix(short) in lexicon.OPPOSING_PREFIXES
    return prefixed or (short, long) in _rival_pairs()


@cache
def _rival_pairs() -> set[tuple[str, str]]:
    return {(stem(a), stem(b)) for group in lexicon.RIVALS for a in group for b in group}

"""How two statements relate, judged by their words alone.

The two verdicts that may be acted on unasked, `DUPLICATE` and `REPLACES`, need every word to be
accounted for. In doubt the verdict is a weaker one.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import cache

from memhooks import lexicon
from memhooks.phrasing import Claim, Statement, stem, stems

MIN_RESEMBLANCE = 0.5
MAX_VALUE_WORDS = 3

Words = tuple[str, ...]


class Relation(StrEnum):
    DUPLICATE = "duplicate"  # they say the same
    REPLACES = "replaces"  # the newer says that the whole of the older has changed
    CONTRADICTION = "contradiction"  # they can hardly both be true
    LOOKALIKE = "lookalike"  # much the same words, yet both may be true
    UNRELATED = "unrelated"


def relate(older: str | Statement, newer: str | Statement) -> Relation:
    """Pass `Statement`s to compare one text many times: each is then taken apart only once."""
    old, new = (Statement(s) if isinstance(s, str) else s for s in (older, newer))
    if old.key == new.key:
        return Relation.DUPLICATE
    verdicts = {_conflict(before, after) for before in old.claims for after in new.claims}
    if Relation.REPLACES in verdicts and len(old.claims) == 1:
        return Relation.REPLACES
    if verdicts - {None}:
        return Relation.CONTRADICTION
    return Relation.LOOKALIKE if resemblance(old, new) >= MIN_RESEMBLANCE else Relation.UNRELATED


def resemblance(one: Statement, other: Statement) -> float:
    """The share of their subject matter that two statements have in common."""
    return 2 * len(one.matter & other.matter) / (len(one.matter) + len(other.matter) or 1)


def _conflict(old: Claim, new: Claim) -> Relation | None:
    if old.doubtful or new.doubtful or not (old.matter and new.matter):
        return None
    plainly = Relation.REPLACES if new.changed else Relation.CONTRADICTION
    if old.negated != new.negated:
        denial, other = (old, new) if old.negated else (new, old)
        if old.matter == new.matter and _same_verbs(old, new):
            return plainly
        covers = len(denial.matter) * 2 >= len(other.matter) and _same_verbs(old, new)
        return Relation.CONTRADICTION if covers and _within(denial.matter, other.matter) else None
    if old.negated:
        return None
    if new.rejected and new.rejected <= set(old.matter):
        return _abandons(old, new, plainly)
    if old.rejected and old.rejected <= set(new.matter):
        return _abandons(new, old, Relation.CONTRADICTION)
    if _exchanged(old, new):
        return plainly if stems(lexicon.ORDERING).intersection(new.words) else None
    if not _other_value(old, new):
        return None
    return Relation.CONTRADICTION if new.rejected else plainly


def _abandons(old: Claim, new: Claim, plainly: Relation) -> Relation | None:
    """`new` turns away from something that `old` affirms. Is it in the same respect?"""
    rest = set(old.matter) - new.rejected
    added = [word for word in new.matter if word not in rest]
    if rest <= set(new.matter) and _is_one_value(added, new):
        return plainly
    covered = len(rest.intersection(new.matter)) * 2 > len(rest)
    return Relation.CONTRADICTION if covered or _is_one_value(new.matter, new) else None


def _is_one_value(words: Sequence[str], claim: Claim) -> bool:
    together = " ".join(words) in " ".join(claim.words)
    return len(words) == 1 or (together and claim.names.issuperset(words))


def _other_value(old: Claim, new: Claim) -> bool:
    """Whether they differ in one place only, and that place takes one value at a time."""
    if (opposed := _difference(old.words, new.words))[1:3] in (
        (("on",), ("of",)),
        (("of",), ("on",)),
    ):
        return True
    before, was, now, after = _difference(old.matter, new.matter)
    if not (was and now) or max(len(was), len(now)) > MAX_VALUE_WORDS:
        return False
    if set(was) & set(now) or not (before or after or _are_rivals(was, now)):
        return False
    lead_in = old.words[: old.words.index(was[0]) if was[0] not in before else len(opposed[0])]
    rest = old.words[len(lead_in) + len(was) :]
    verbs = stems(lexicon.LINKING | {"is", "must"})
    if stems(lexicon.CONDITIONS).intersection(lead_in):
        return False
    if stems(lexicon.ADDITIVE).intersection((*before, *after)):
        return False
    in_subject = not verbs.intersection(lead_in) and bool(verbs.intersection(rest[:3]))
    if _are_rivals(was, now):
        return not in_subject and (lead_in[-1:] != ("for",))
    named = old.names.issuperset(was) and new.names.issuperset(now)
    if not lead_in:
        holds = rest[:1] and rest[0] in stems(lexicon.HOLDING)
        titled = rest[:1] == ("is",) and bool(_TITLES.intersection(after))
        return bool(holds or titled) and _same_verbs(old, new)
    if _is_amount(was) and _is_amount(now):
        labelled = lead_in[-1] in stems(lexicon.NUMBERED) or was[0].startswith("#")
        return not labelled and (not in_subject or not was[0][-1].isdigit())
    if in_subject or lead_in[-1] == "for":
        return False
    if not _same_verbs(old, new):
        return named and {"liv", "bas"} & set(old.words) != set() and "mov" in new.words
    return _takes_one_value(lead_in, rest, named)


_TITLES = frozenset(["lead", "owner", "maintainer", "manager", "ceo", "cto", "default"])


def _takes_one_value(lead_in: Words, rest: Words, named: bool) -> bool:
    verb = next((w for w in reversed(lead_in) if w not in lexicon.PREPOSITIONS), "")
    if verb == "is":
        return named or bool(stems(lexicon.ATTRIBUTES).intersection(lead_in))
    if verb in ("us", "用", "prefer"):
        # A project uses many things, but one for each purpose.
        return bool({"for", "as", "to"}.intersection(rest[:1])) or (named and len(lead_in) > 2)
    if verb == "work":
        return named and lead_in[-1] != "on" and lead_in[-1] != "with"
    placed = stems(lexicon.LINKING | {"report"}).intersection(lead_in)
    return named and bool(placed) and (verb != lead_in[-1] or len(lead_in) > 1)


def _difference(one: Words, other: Words) -> tuple[Words, Words, Words, Words]:
    """The common start, what each has next, and the common end."""
    start, end, shortest = 0, 0, min(len(one), len(other))
    while start < shortest and one[start] == other[start]:
        start += 1
    while end < shortest - start and one[-1 - end] == other[-1 - end]:
        end += 1
    stop = len(one) - end
    return one[:start], one[start:stop], other[start : len(other) - end], one[stop:]


def _exchanged(old: Claim, new: Claim) -> bool:
    """The same words, with those on either side of an ordering word changing places."""
    if sorted(old.words) != sorted(new.words):
        return False
    _, was, now, _ = _difference(old.words, new.words)
    return bool(stems(lexicon.ORDERING).intersection(was[1:-1]).intersection(now[1:-1]))


def _same_verbs(old: Claim, new: Claim) -> bool:
    one, other = (stems(lexicon.LINKING).intersection(c.words) - set(c.matter) for c in (old, new))
    moved = stems(lexicon.CHANGING).intersection(new.words) - set(new.matter)
    return one == other or (not moved and (one <= other or other <= one))


def _within(part: Words, whole: Words) -> bool:
    remaining = iter(whole)
    return all(word in remaining for word in part)


def _is_amount(words: Words) -> bool:
    return bool(re.match(r"[-+$~#v<>=^]{0,2}\d|[\w.-]+[=:]=?\d", words[0]))


def _are_rivals(one: Words, other: Words) -> bool:
    if len(one) != 1 or len(other) != 1:
        return False
    short, long = sorted((*one, *other), key=len)
    prefixed = len(short) > 2 and long.removesuffix(short) in lexicon.OPPOSING_PREFIXES
    return prefixed or (short, long) in _rival_pairs()


@cache
def _rival_pairs() -> set[tuple[str, str]]:
    return {(stem(a), stem(b)) for group in lexicon.RIVALS for a in group for b in group}

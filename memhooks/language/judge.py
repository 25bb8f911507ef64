"""How two statements relate, judged by their words alone.

The two verdicts that may be acted on unasked, `DUPLICATE` and `REPLACES`, need every word to be
accounted for. In doubt the verdict is a weaker one.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise, takewhile
from typing import NamedTuple

from memhooks.language import lexicon
from memhooks.language.phrasing import Claim, Statement, Words, has_any, stem, stems
from memhooks.language.rivals import (
    are_rivals,
    is_picked,
    job_words,
    measure_of,
    rival_picks,
    shared_job,
)
from memhooks.language.terms import terms

MIN_RESEMBLANCE = 0.5
MAX_VALUE_WORDS = 3


class Judgement(StrEnum):
    DUPLICATE = "duplicate"  # they say the same
    REPLACES = "replaces"  # the newer surely ends the whole of the older
    CONTRADICTION = "contradiction"  # they may not both be true: ask the user
    LOOKALIKE = "lookalike"  # much the same words, yet both may be true
    UNRELATED = "unrelated"


class _Slot(NamedTuple):
    """The one place where two claims differ, within the older's words."""

    lead_in: Words
    was: Words
    now: Words
    rest: Words


def relate(older: str | Statement, newer: str | Statement, *, by_user: bool = False) -> Judgement:
    """Pass `Statement`s to compare one text many times: each is then taken apart only once.

    `by_user` says that the newer is the user's latest word, which needs no "now" to replace.
    """
    old, new = (Statement(s) if isinstance(s, str) else s for s in (older, newer))
    if old.key == new.key or (by_user and _adds_nothing(old, new)):
        return Judgement.DUPLICATE
    others = _standalone(new)
    verdicts = [{_conflict(one, other, by_user) for other in others} for one in _standalone(old)]
    if verdicts and all(Judgement.REPLACES in found for found in verdicts):
        return _sure_if(len(verdicts) == len(old.claims) and old.is_short)
    if any(found - {None} for found in verdicts):
        return Judgement.CONTRADICTION
    return Judgement.LOOKALIKE if resemblance(old, new) >= MIN_RESEMBLANCE else Judgement.UNRELATED


def related_terms(text: str) -> set[str]:
    """A text with none of these terms is unrelated to this one: a quick test before `relate`."""
    own = set(terms(text))
    groups = (set(terms(" ".join(tools))) for tools, _ in lexicon.CHOICES)
    return own.union(*(group for group in groups if group & own))


def resemblance(one: Statement, other: Statement) -> float:
    """The share of their subject matter that two statements have in common."""
    return 2 * len(one.matter & other.matter) / (len(one.matter) + len(other.matter) or 1)


def may_paraphrase(one: Statement, other: Statement) -> bool:
    """For look-alikes: whether they agree in values, names, negation, limits and roles."""
    if one.values != other.values or _stances(one) != _stances(other) or one.has_particles:
        return False
    for first, second in zip(one.claims, other.claims, strict=True):
        _, was, now, _ = _difference(first.matter, second.matter)
        if are_rivals(was, now) or _roles_differ(first, second):
            return False
    return True


def _standalone(statement: Statement) -> list[Claim]:
    """Its claims, without those of one word: they mean nothing apart from the others."""
    claims = statement.claims
    return [
        c for c in claims if len(claims) == 1 or c.retracts or len(c.words) + len(c.rejected) > 1
    ]


def _stances(statement: Statement) -> object:
    limits = stems(lexicon.LIMITS)
    return [
        (c.negated, c.doubtful, c.permits, c.rejected, limits & {*c.words})
        for c in statement.claims
    ]


def _roles_differ(one: Claim, other: Claim) -> bool:
    if (one.names | other.names) & ({*one.matter} ^ {*other.matter}):
        return True
    bound = [
        {pair for pair in pairwise(c.words) if pair[0] in ("from", stem("only"))}
        for c in (one, other)
    ]
    _, was, now, _ = _difference(one.words, other.words)
    is_moved = any(was[cut:] + was[:cut] == now for cut in range(len(was) + 1))
    is_exchanged = sorted(was) == sorted(now) and not is_moved and "is" not in was
    return is_exchanged or bound[0] != bound[1]


def _adds_nothing(old: Statement, new: Statement) -> bool:
    """Whether the older makes every claim of the newer, if in slightly other words."""

    def repeats(one: Claim, other: Claim) -> bool:
        said = [(c.negated, c.doubtful, c.permits, c.retracts, _gist(c)) for c in (one, other)]
        implied = all(
            any(shared_job(a, b) for b in one.matter) for a in other.rejected - one.rejected
        )
        return bool(one.matter) and said[0] == said[1] and implied

    repeated = all(any(repeats(one, other) for one in old.claims) for other in new.claims)
    return repeated and bool(new.claims) and new.is_short and not new.has_particles


def _gist(claim: Claim) -> list[str]:
    return [
        word for word in claim.words if not has_any(lexicon.EMPHASIS | lexicon.CHOOSING, [word])
    ]


def _conflict(old: Claim, new: Claim, by_user: bool) -> Judgement | None:
    """Each test answers `REPLACES` where it is sure; that stands if the newer is news."""
    if old.doubtful or new.doubtful or old.retracts or not (old.matter and new.matter):
        return None
    if new.retracts:
        return _sure_if(by_user) if {*new.matter} <= {*old.matter, *old.rejected} else None
    if old.negated != new.negated and not (old.permits and new.permits):
        verdict = _denial(old, new)
    elif (
        old.negated or new.negated or old.permits or new.permits or has_any(lexicon.ALSO, new.words)
    ):
        verdict = None  # any number of prohibitions, or of permissions, can hold at once
    elif new.rejected and new.rejected <= set(old.matter):
        verdict = _abandonment(old, new)
    elif old.rejected and old.rejected <= set(new.matter):
        verdict = _abandonment(new, old)
    else:
        verdict = _reversal(old, new) or _other_choice(old, new) or _other_value(old, new)
        is_told = new.changed and not new.rejected
        if verdict and not is_told and not (by_user and _excludes(old, new)):
            verdict = Judgement.CONTRADICTION
    # Where the older tells of a change too, the newer may be a variant of it and no later news.
    follows = new.dated and not (old.rejected or old.negated or new.negated)
    is_news = by_user or (new.changed and (follows or not old.changed))
    return verdict if is_news else verdict and Judgement.CONTRADICTION


def _denial(old: Claim, new: Claim) -> Judgement | None:
    denial, other = (old, new) if old.negated else (new, old)
    if not _same_verbs(old, new):
        return None
    if old.matter == new.matter:
        return _sure_if(_same_prepositions(old, new))
    # "Never push" says nothing against "run the tests before pushing".
    is_conditional = has_any(lexicon.CONDITIONS, denial.words)
    main = other.words if is_conditional else other.main_words
    remaining = iter(main)
    if not all(word in remaining for word in denial.matter):
        return Judgement.CONTRADICTION if denial.changed and {*denial.matter} <= {*main} else None
    # A wider ban ends an order for the same thing, but "don't commit" none on how to commit.
    same_thing = denial.matter[0] == other.matter[0] and not has_any(lexicon.VERBS, [*remaining])
    is_plain = len(denial.words) > 1 or denial.changed
    if denial is new and same_thing and is_plain:
        return _sure_if(not {"and", "or"} & {*old.words})
    is_close = (same_thing and is_plain) or len(denial.matter) * 2 >= len(other.matter)
    return Judgement.CONTRADICTION if is_close else None


def _abandonment(old: Claim, new: Claim) -> Judgement | None:
    """`new` turns away from something that `old` affirms. Is it in the same respect?"""
    purpose = job_words(new.rejected)
    rest = set(old.matter) - new.rejected - purpose
    added = [word for word in new.matter if word not in rest | purpose]
    if rest <= set(new.matter) and _is_one_value(added, new):
        return Judgement.REPLACES
    covered = len(rest.intersection(new.matter)) * 2 > len(rest)
    return Judgement.CONTRADICTION if covered or _is_one_value(new.matter, new) else None


def _other_choice(old: Claim, new: Claim) -> Judgement | None:
    """Each picks another tool for one job, whether or not it says what the job is."""
    picks = rival_picks(old, new)
    if not (picks and is_picked(picks[0], old) and is_picked(picks[1], new)):
        return None
    differing = ({*old.matter} ^ {*new.matter}) - {*picks} - job_words(picks)
    extra = {word for word in differing if not measure_of(word)}
    # An exception ("tabs in Makefiles") leaves the general rule standing.
    return None if extra & {*new.matter} else _sure_if(not extra)


def _excludes(old: Claim, new: Claim) -> bool:
    """Whether two values cannot both hold, though no word such as "now" says so."""
    if picks := rival_picks(old, new):
        was, now = picks
        # Ruff both lints and formats, so it is a rival only for a job that is named.
        same_job = job_words([was]) == job_words([now]) or shared_job(was, now) & {*new.matter}
        return bool(same_job) and is_picked(was, old) and is_picked(now, new)
    slot = _slot(old, new)
    if slot is None or are_rivals(slot.was, slot.now, lexicon.OPPOSITES):
        return True
    is_set = has_any(lexicon.SETTING, slot.lead_in)
    if measure := measure_of(slot.was[0]):
        # "80 columns" is an amount, but "port 5000" names one of many things.
        is_amount = measure != "number" or has_any(lexicon.COMPARING, slot.lead_in[-2:])
        return is_set or is_amount or slot.lead_in[-1] in lexicon.PREPOSITIONS
    are_names = old.names.issuperset(slot.was[:1]) and new.names.issuperset(slot.now[:1])
    return is_set and are_names and not job_words([*slot.was, *slot.now])


def _reversal(old: Claim, new: Claim) -> Judgement | None:
    """On for off, or the same words with the two sides of an ordering word exchanged."""
    if len(old.words) != len(new.words):
        return None
    _, was, now, _ = _difference(old.words, new.words)
    pivots = [word for word in {*was[1:-1]} & {*now[1:-1]} if has_any(lexicon.ORDERING, [word])]
    exchanged = sorted(was) == sorted(now) and any(
        was[0] in now[now.index(pivot) :] for pivot in pivots
    )
    return Judgement.REPLACES if exchanged or {was, now} == {("on",), ("off",)} else None


def _other_value(old: Claim, new: Claim) -> Judgement | None:
    """They differ in one place only, and that place takes one value at a time."""
    slot = _slot(old, new)
    if slot is None or has_any(lexicon.CONDITIONS, slot.lead_in):
        return None
    verbs = [n for n, word in enumerate(slot.lead_in) if has_any(lexicon.VERBS, [word])]
    if has_any(lexicon.ADDITIVE, slot.lead_in[verbs[-1] if verbs else 0 :]):
        return None
    in_subject = not verbs and has_any(lexicon.VERBS, slot.rest[:3])
    if are_rivals(slot.was, slot.now):
        stands_alone = not slot.rest or slot.rest[0] not in old.matter
        is_verb = has_any(lexicon.OPPOSED_VERBS, slot.was)
        qualifies = in_subject or slot.lead_in[-1:] == ("for",) or not (verbs or stands_alone)
        verdict = None if qualifies and not is_verb else Judgement.REPLACES
    elif not slot.lead_in:
        titled = slot.rest[:1] == ("is",) and has_any(lexicon.TITLES, slot.rest)
        verdict = Judgement.REPLACES if titled or has_any(lexicon.HOLDING, slot.rest[:1]) else None
    elif measure := measure_of(slot.was[0]):
        verdict = _other_amount(slot, in_subject) if measure == measure_of(slot.now[0]) else None
    elif in_subject or slot.lead_in[-1] == "for":
        verdict = None
    else:
        verdict = _other_name(slot, old, new)
    is_parallel = _is_one_value(slot.was, old) and _is_one_value(slot.now, new)
    is_parallel &= new.moved or (_same_prepositions(old, new) and _same_verbs(old, new))
    return verdict if is_parallel else verdict and Judgement.CONTRADICTION


def _other_amount(slot: _Slot, in_subject: bool) -> Judgement | None:
    is_label = has_any(lexicon.NUMBERED, slot.lead_in[-1:]) or slot.was[0].startswith("#")
    is_label |= slot.lead_in[-1] == "for" and measure_of(slot.was[0]) == "number"
    if is_label or in_subject or (slot.was[1:] and slot.now[1:]):
        return None
    return Judgement.REPLACES


def _other_name(slot: _Slot, old: Claim, new: Claim) -> Judgement | None:
    named = old.names.issuperset(slot.was) and new.names.issuperset(slot.now)
    verb = next((word for word in reversed(slot.lead_in) if word not in lexicon.PREPOSITIONS), "")
    last = slot.lead_in[-1]
    if not _same_verbs(old, new):
        moved_house = has_any(lexicon.DWELLING, [verb]) and stem("move") in new.words
        return Judgement.REPLACES if named and moved_house else None
    if verb == "is":
        return _other_identity(slot, named)
    if has_any(lexicon.CHOOSING, [verb]):
        # A project uses many things, but one for each purpose.
        return Judgement.REPLACES if slot.rest[:1] in (("for",), ("as",), ("to",)) else None
    is_object = last not in lexicon.PREPOSITIONS
    if not named or slot.was[0].startswith("-"):
        is_place = has_any(lexicon.PLACING, slot.lead_in) and not is_object
        return Judgement.CONTRADICTION if is_place and not slot.rest else None
    if has_any(lexicon.ACTIVE, slot.lead_in) and (is_object or last in ("on", "with")):
        # What runs or works on one thing may well do so on another, so this is never sure.
        has_subject = not has_any(lexicon.ACTIVE, slot.lead_in[:1])
        moved = has_subject and last == "on" and not has_any(lexicon.PLATFORMS, slot.now)
        return Judgement.CONTRADICTION if moved else None
    return _sure_if(verb != last) if has_any(lexicon.LINKING | {"report"}, slot.lead_in) else None


def _other_identity(slot: _Slot, named: bool) -> Judgement | None:
    """One thing "is" many things at once, but has one name, one address and one post."""
    subject = slot.lead_in[: slot.lead_in.index("is")]
    head = [*takewhile(lambda word: word not in lexicon.PREPOSITIONS, subject)][-1:]
    if not named:
        return (
            Judgement.CONTRADICTION if has_any(lexicon.ATTRIBUTES, head) and not slot.rest else None
        )
    are_addresses = all(re.search(r"\w[./:]\S", side[0]) for side in (slot.was, slot.now))
    if are_addresses or has_any(lexicon.ATTRIBUTES, head):
        return Judgement.REPLACES
    is_post = slot.rest[:1] in (("of",), ("at",))
    return Judgement.CONTRADICTION if is_post or len(slot.lead_in) > 2 else None


def _slot(old: Claim, new: Claim) -> _Slot | None:
    before, was, now, after = _difference(old.matter, new.matter)
    if not (was and now) or max(len(was), len(now)) > MAX_VALUE_WORDS or set(was) & set(now):
        return None
    share_a_verb = old.words[0] == new.words[0] and has_any(lexicon.LINKING, old.words[:1])
    if not (before or after or share_a_verb or are_rivals(was, now)):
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


def _sure_if(condition: bool) -> Judgement:
    return Judgement.REPLACES if condition else Judgement.CONTRADICTION


def _is_one_value(words: Sequence[str], claim: Claim) -> bool:
    together = " ".join(words) in " ".join(claim.words)
    return len(words) == 1 or (together and claim.names.issuperset(words))


def _same_verbs(old: Claim, new: Claim) -> bool:
    one, other = (stems(lexicon.LINKING).intersection(claim.words) for claim in (old, new))
    return one == other or (not new.moved and (one <= other or other <= one))


def _same_prepositions(old: Claim, new: Claim) -> bool:
    return lexicon.PREPOSITIONS.intersection(old.words) == lexicon.PREPOSITIONS & {*new.words}

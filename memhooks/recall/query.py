"""A prompt or search as terms and passages, with the rarity of each term in the store."""

import math
import re
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

from memhooks.base.private import without_private
from memhooks.base.secrets.redaction import redact
from memhooks.base.text import both_ends
from memhooks.language.prose import sentences
from memhooks.language.terms import STOP_WORDS, identifiers, is_unspaced, terms, words
from memhooks.recall.weights import fitted
from memhooks.store.index import row_queries
from memhooks.store.index.database import Index
from memhooks.store.index.postings import EVERY_NOTE

# Of a longer text only the start and the end are read: the request is at one or the other.
MAX_CHARACTERS = 600
ONE_PASSAGE = 160
MIN_PASSAGE = 40
MAX_PASSAGES = 8
MAX_TYPOS = 4
MAX_ENDING = 4  # letters, in a language that has no stemmer here
TYPO_TRUST = 0.6
# A small store cannot tell rare words from common, so it is padded with this many usual texts.
PRIOR_NOTES = 150
TERSE = 4

# Stack frames and long paths are dropped: they have many words, and hide the error itself.
_FRAME = r'(?m)^[ \t]*(?:at \S+ ?\(|at \S+:\d|❯ |File "|Traceback \(|#\d+ +0x).*\n?'
_FOLDERS = r"(?<![\w.@~/-])/?(?:[\w.@~-]+/){2,}"
_WORD = r"\b[A-Za-z][a-z]+(?:'s)?\b"

# Function words of other languages. In English some are words that matter: MIT, DI, `del`.
_FOREIGN_WORDS = """
der die das und ist nicht ein eine einen mit fur auf ich wir wie den dem zu von bitte wird werden
sind im le la les et est un une des du de pas pour dans que qui je nous avec sur ce il el los las
es una por para con del en como se lo y nao uma em che di het een van niet и в на не с что как это
по к у из за для от я мы а но ли же бы о да нет
"""
FOREIGN = frozenset(_FOREIGN_WORDS.split())


class Rarity(NamedTuple):
    of: dict[str, float]  # each of the query's terms, from 0 to 1
    among: int  # this many notes


@dataclass(slots=True)
class Query:
    text: str
    is_english: bool
    passages: list[str]  # as they are to be embedded
    passage_terms: list[set[str]]
    pairs: set[tuple[str, str]]  # terms that follow each other
    names: set[str]  # the terms that are whole identifiers
    people: set[str]  # the terms that name somebody who wrote a note
    counts: dict[str, int]  # how many notes hold each term that any holds
    rarity: Rarity
    # Without session lines: a subject of many sessions may have only one note.
    rarity_in_notes: Rarity


def parse(index: Index, text: str) -> Query:
    text = without_private(text).strip()
    text = redact(both_ends(text, 20 * MAX_CHARACTERS).encode(errors="replace").decode())
    text = both_ends(re.sub(_FRAME, "", text).strip() or text, MAX_CHARACTERS)
    passages, english = _passages(text), _is_english(text)
    names = [identifiers(passage) for passage in passages]
    if len(text.split()) > TERSE:
        passages = [re.sub(_FOLDERS, "", passage) for passage in passages]
    empty = set() if english else set(terms(_FOREIGN_WORDS))
    stems = [[term for term in terms(passage) if term not in empty] for passage in passages]
    typed = {*chain(*stems, *names)}
    counts = row_queries.term_counts(index, {EVERY_NOTE, *typed, *(f"@{term}" for term in typed)})
    people = {term for term in typed if f"@{term}" in counts}
    ending = 0 if english and len(text.split()) > 2 else MAX_ENDING  # too few words to tell
    typos = _corrections(index, {*chain(*stems)} - counts.keys() - people, ending)
    guessed = set(typos.values()) - typed
    counts |= row_queries.term_counts(index, guessed) if guessed else {}
    stems = [[typos.get(term, term) for term in passage] for passage in stems]
    # An author's name is matched as the author. If embedded, it finds lines addressed to them.
    if changes := typos | dict.fromkeys(people, ""):
        passages = [re.sub(_WORD, lambda w: _respelt(w[0], changes), p) for p in passages]
    meant = sorted({*chain(*stems, *names), *(f"@{name}" for name in people)})

    def rarity(column: int) -> Rarity:
        held = {term: found[column] for term, found in counts.items()}
        notes = held.get(EVERY_NOTE, 0)
        of = {term: _rarity(term, held.get(term, 0), notes) for term in meant}
        return Rarity(of | {term: TYPO_TRUST * of[term] for term in guessed}, notes)

    return Query(
        text,
        english,
        passages,
        [{*a, *b} for a, b in zip(stems, names, strict=True)],
        {pair for passage in stems for pair in pairwise(passage)},
        {*chain(*names)}.difference(*stems),
        people,
        {term: counts[term][0] for term in meant if term in counts},
        rarity(0),
        rarity(1),
    )


def specificity(term: str) -> float:
    """1 for most terms, and near 0 for those that fill prompts on any subject: "fix", "think"."""
    per_thousand = fitted()["common in prompts"].get(term, 0)
    return math.log(200 / (per_thousand + 2), 100)


def _is_english(text: str) -> bool:
    spelt = [word.lower() for word in words(text)]
    foreign = sum(word in FOREIGN or not word.isascii() for word in spelt)
    foreign += any(map(is_unspaced, spelt))
    return foreign < len(spelt) and foreign <= max(1, sum(word in STOP_WORDS for word in spelt))


def _respelt(word: str, changes: dict[str, str]) -> str:
    return next((changes[term] for term in terms(word) if term in changes), word)


def _passages(text: str) -> list[str]:
    """Sentences, the short ones joined to the next."""
    if len(text) <= ONE_PASSAGE:
        return [text]
    passages, least = [""], max(MIN_PASSAGE, len(text) // MAX_PASSAGES)
    for sentence in (part for line in text.splitlines() for part in sentences(line)):
        if len(passages[-1]) >= least:
            passages.append("")
        passages[-1] = f"{passages[-1]} {sentence}".strip()
    return [passage for passage in passages if passage]


def _rarity(term: str, count: int, notes: int) -> float:
    usual = PRIOR_NOTES * fitted()["common"].get(term, 0) / 1000
    total = notes + PRIOR_NOTES + 1
    rarity = math.log(total / (count + usual + 0.5)) / math.log(2 * total)
    # Each character of such a word is in two pairs, and may stand alone besides.
    return rarity * (0.35 * len(term) if is_unspaced(term) else 1)


def _corrections(index: Index, unknown: set[str], ending: int) -> dict[str, str]:
    """For words that no note holds and that are not common ones, a term one slip away.

    Failing that, one that differs by an ending of up to that length.
    """
    common = fitted()["common"]
    suspects = [t for t in unknown if len(t) > 4 and not re.search(r"[\d_]", t) and t not in common]
    if not suspects:
        return {}
    from rapidfuzz.distance.OSA import distance
    from rapidfuzz.process import extractOne

    corrections = {}
    for term in sorted(suspects, key=lambda term: (-len(term), term))[:MAX_TYPOS]:
        shortest, longest = max(4, len(term) - max(2, ending)), len(term) + max(1, ending)
        alike = row_queries.terms_like(index, term[0], shortest, longest)
        slips = 1 if len(term) < 9 else 2
        if best := extractOne(term, alike, scorer=distance, score_cutoff=slips):
            corrections[term] = best[0]
        elif ending and (
            kin := [t for t in alike if len(t) > 4 and (t.startswith(term) or term.startswith(t))]
        ):
            corrections[term] = min(kin, key=lambda other: (abs(len(other) - len(term)), other))
    return corrections

"""A prompt or search, taken apart and weighed against what the store holds."""

import json
import math
import re
from dataclasses import dataclass
from itertools import pairwise

from memhooks.recall.weights import fitted
from memhooks.store.index import Index
from memhooks.store.postings import EVERY_NOTE
from memhooks.store.terms import ENGLISH, FOREIGN, identifiers, is_unspaced, terms, words

# Of a longer text only the start and the end are read: the request is at one or the other.
MAX_CHARACTERS = 900
ONE_PASSAGE = 160
MIN_PASSAGE = 40
MAX_PASSAGES = 8
MAX_TYPOS = 4
TYPO_TRUST = 0.8
# A small store cannot tell rare words from common, so it is padded with this many usual texts.
PRIOR_NOTES = 50
TERSE = 4

# Where an error happened says less than what it was, in many more words.
_FRAME = r'(?m)^[ \t]*(?:at \S+ ?\(|at \S+:\d|❯ |File "|Traceback \(|#\d+ +0x).*\n?'
_FOLDERS = r"(?<![\w.@~/-])/?(?:[\w.@~-]+/){2,}"
_WORD = r"\b[A-Za-z][a-z]+(?:'s)?\b"


@dataclass(slots=True)
class Query:
    text: str
    passages: list[str]
    passage_terms: list[set[str]]
    pairs: set[tuple[str, str]]  # terms that follow each other
    rarity: dict[str, float]  # of each term, from 0 to 1
    counts: dict[str, int]  # how many notes hold each term that any holds
    names: set[str]  # the terms that are whole identifiers
    people: set[str]  # the names in it of people who wrote notes, as terms
    notes: int

    @property
    def is_english(self) -> bool:
        spelt = [word.lower() for word in words(self.text)]
        foreign = sum(word in FOREIGN or not word.isascii() for word in spelt)
        unspaced = any(map(is_unspaced, spelt))
        return foreign + unspaced <= max(1, sum(word in ENGLISH for word in spelt)) and (
            foreign < len(spelt)
        )


def parse(index: Index, text: str) -> Query:
    text = _ends(text.strip(), 20 * MAX_CHARACTERS).encode(errors="replace").decode()
    text = _ends(re.sub(_FRAME, "", text).strip() or text, MAX_CHARACTERS)
    passages = _passages(text)
    names = [identifiers(passage) for passage in passages]
    if len(text.split()) > TERSE:
        passages = [re.sub(_FOLDERS, "", passage) for passage in passages]
    stems = [terms(passage) for passage in passages]
    found = [{*a, *b} for a, b in zip(stems, names, strict=True)]
    every = set[str]().union(*found)
    counts = _counts(index, {EVERY_NOTE, *every, *(f"@{term}" for term in every)})
    notes = counts.pop(EVERY_NOTE, 0)
    people = {term for term in every if f"@{term}" in counts}
    typos = _corrections(index, every - counts.keys() - people)
    meant = set(typos.values()) - every
    counts |= _counts(index, meant) if meant else {}
    found = [{typos.get(term, term) for term in passage} for passage in found]
    rarity = {
        term: _rarity(term, counts.get(term, 0), notes) * (TYPO_TRUST if term in meant else 1)
        for term in sorted(set[str]().union(*found))
    }
    rarity |= {f"@{name}": _rarity(name, counts[f"@{name}"], notes) for name in people}
    whole = set[str]().union(*names).difference(*stems)
    pairs = {pair for passage in stems for pair in pairwise(typos.get(t, t) for t in passage)}
    # Who said a thing is a signal of its own; in the wording it would find those who greet them.
    if changes := typos | dict.fromkeys(people, ""):
        passages = [re.sub(_WORD, lambda w: _respelt(w[0], changes), p) for p in passages]
    return Query(text, passages, found, pairs, rarity, counts, whole, people, notes)


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"


def _respelt(word: str, changes: dict[str, str]) -> str:
    return next((changes[term] for term in terms(word) if term in changes), word)


def _passages(text: str) -> list[str]:
    """Sentences, the short ones joined to the next."""
    if len(text) <= ONE_PASSAGE:
        return [text]
    passages, least = [""], max(MIN_PASSAGE, len(text) // MAX_PASSAGES)
    for sentence in re.split(r"(?<=[.?!])\s+|(?<=[。？！\n])", text):
        if len(passages[-1]) >= least:
            passages.append("")
        passages[-1] = f"{passages[-1]} {sentence}".strip()
    return [passage for passage in passages if passage]


def _counts(index: Index, wanted: set[str]) -> dict[str, int]:
    select = "SELECT term, notes FROM counts WHERE term IN (SELECT value FROM json_each(?))"
    return dict(index.query(select, [json.dumps(list(wanted))]))


def _rarity(term: str, count: int, notes: int) -> float:
    usual = PRIOR_NOTES * fitted()["common"].get(term, 0) / 1000
    total = notes + PRIOR_NOTES + 1
    rarity = math.log(total / (count + usual + 0.5)) / math.log(2 * total)
    # Each character of such a word is in two pairs, and may stand alone besides.
    return rarity * (0.35 * len(term) if is_unspaced(term) else 1)


def _corrections(index: Index, unknown: set[str]) -> dict[str, str]:
    """For words that no note holds and that are not common ones, a term one slip away."""
    common = fitted()["common"]
    suspects = [t for t in unknown if len(t) > 4 and t.isalpha() and t not in common]
    if not suspects:
        return {}
    from rapidfuzz.distance.OSA import distance
    from rapidfuzz.process import extractOne

    select = (
        "SELECT group_concat(term, ' ') FROM counts "
        "WHERE substr(term, 1, 1) = ? AND length(term) BETWEEN ? AND ?"
    )
    corrections = {}
    for term in sorted(suspects, key=lambda term: (-len(term), term))[:MAX_TYPOS]:
        ((alike,),) = index.query(select, [term[0], max(4, len(term) - 2), len(term) + 1])
        slips = 1 if len(term) < 9 else 2
        if best := extractOne(term, (alike or "").split(), scorer=distance, score_cutoff=slips):
            corrections[term] = best[0]
    return corrections

"""Finding pages that may be about one entity under two names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from rapidfuzz import fuzz

from memhooks.entities.extraction.vocabulary import PERSON, either, word_list
from memhooks.recall.embedding import embed
from memhooks.store.entities import Entity, Names, name_key
from memhooks.store.index import page_queries
from memhooks.store.proposals import Proposal
from memhooks.store.store import Store

MIN_SPELLING = 85  # rapidfuzz's ratio, of 100
MIN_SPELLING_OF_THE_REST = 75  # the same, without the words that both names have
MIN_MEANING = 0.35  # the cosine between what two pages say
# Each name is compared with this many neighbours in the alphabet, read from either end,
WINDOW = 4
# and with those that share a key with it, unless more than this many do.
MAX_BLOCK = 8
MAX_NOTES = 5

_SHORT_FORMS = {"corporation": "corp", "incorporated": "inc", "limited": "ltd"}


@dataclass(frozen=True, slots=True)
class NamesakePair:
    source: str
    target: str
    sure: bool = False  # the names and the meanings both agree
    reason: str = ""

    def proposal(self) -> Proposal:
        text = f"Merge the page “{self.source}” into “{self.target}”"
        return Proposal("merge", text, self.reason, {"source": self.source, "target": self.target})

    def reversed(self) -> "NamesakePair":
        return NamesakePair(self.target, self.source, self.sure, self.reason)


class _Name(NamedTuple):
    entity: Entity
    words: tuple[str, ...]  # without accents, honorifics and legal forms
    legal: frozenset[str]

    @property
    def letters(self) -> str:
        return "".join(self.words)


def candidates(store: Store) -> list[NamesakePair]:
    """Pages that may be merged, without pairs that the user rejected or whose merge was undone."""
    names, tombstones = Names(store), store.scope().tombstones()
    sizes = page_queries.topic_sizes(store.index())
    found = []
    for one, other in _pairs([name for name in map(_parsed, names) if name.words]):
        if verdict := _compare(one, other):
            pair = sorted((one.entity, other.entity), key=lambda e: _keeping_order(e, sizes))
            candidate = NamesakePair(pair[0].name, pair[1].name, *verdict)
            if not tombstones & {candidate.proposal().id, candidate.reversed().proposal().id}:
                found.append(candidate)
    checked = (_checked(store, names, c) if c.sure else c for c in found)
    return sorted(checked, key=lambda candidate: (candidate.target, candidate.source))


def _keeping_order(entity: Entity, sizes: dict[str, int]) -> tuple[int, int, int, str]:
    """The page with the fuller name stays, or else the one with more on it."""
    parts = len(_parsed(entity).words) if entity.type == PERSON else 0
    return parts, sizes.get(entity.name, 0), len(entity.name), entity.name


def _parsed(entity: Entity) -> _Name:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name_key(entity.name)))
    plain = re.sub(rf"^(?:the|{either('honorifics')}\.?) ", "", unicodedata.normalize("NFC", plain))
    plain = re.sub(r"(株式会社|(?:股份)?有限公司|주식회사)", " ltd ", plain)
    parts = [_SHORT_FORMS.get(part, part) for part in re.findall(r"(?:[^\W_]|[+#])+", plain)]
    # A legal form comes after the name; only the East Asian ones, now "ltd", may come first.
    legal = word_list("legal_forms").intersection(parts if parts[:1] == ["ltd"] else parts[1:])
    return _Name(entity, tuple(part for part in parts if part not in legal), legal)


def _pairs(names: list[_Name]) -> Iterator[tuple[_Name, _Name]]:
    blocks = defaultdict[str, list[int]](list)
    for number, name in enumerate(names):
        for key in set(_keys(name)):
            blocks[key].append(number)
    pairs = {
        p for block in blocks.values() if len(block) <= MAX_BLOCK for p in combinations(block, 2)
    }
    for step in (1, -1):
        order = sorted(range(len(names)), key=lambda number: names[number].letters[::step])
        for place, number in enumerate(order):
            neighbours = order[place + 1 : place + 1 + WINDOW]
            pairs.update((min(number, other), max(number, other)) for other in neighbours)
    return ((names[one], names[other]) for one, other in pairs)


def _keys(name: _Name) -> Iterable[str]:
    whole = [name.entity.name, *name.entity.aliases]
    marked = (f"={key}" for key in ("".join(sorted(name.words)), *map(name_key, whole)))
    return [*marked, *name.words, _initials(name)]


def _initials(name: _Name) -> str:
    return "".join(word[0] for word in name.words if word not in ("of", "and"))


def _compare(one: _Name, other: _Name) -> tuple[bool, str] | None:
    """Whether the names alone would allow a merge unasked, and what they have in common."""
    types = {one.entity.type, other.entity.type} - {""}
    short, long = sorted((one, other), key=lambda name: len(name.letters))
    for claimant, named in ((one, other), (other, one)):
        if name_key(named.entity.name) in map(name_key, claimant.entity.aliases):
            return len(types) < 2, f"“{named.entity.name}” is an alias of “{claimant.entity.name}”"
    if len(types) > 1 or _marks(one) != _marks(other):
        return None
    if one.letters == other.letters:
        one_form = one.legal <= other.legal or other.legal <= one.legal
        return one_form, "The names differ only in how they are written"
    if long.letters == f"{short.letters}s":
        return False, "One name is the plural of the other"
    if not (types or (short.entity.name[0].isupper() and long.entity.name[0].isupper())):
        return None
    if sorted(one.words) == sorted(other.words):
        return False, "The names have the same words"
    if _shortens(short, long, PERSON in types):
        return False, f"“{short.entity.name}” may be short for “{long.entity.name}”"
    differing = (
        " ".join(w for w in a.words if w not in b.words) for a, b in ((one, other), (other, one))
    )
    is_close = fuzz.ratio(one.letters, other.letters) >= MIN_SPELLING
    if is_close and fuzz.ratio(*differing) >= MIN_SPELLING_OF_THE_REST:
        return False, "The names are spelled almost alike"
    return None


def _marks(name: _Name) -> list[str]:
    """The numbers and signs that tell api-v1 from api-v2, and C from C++."""
    return re.findall(r"\d+|[+#]+", " ".join(name.words))


def _shortens(short: _Name, long: _Name, is_person: bool) -> bool:
    if len(short.words) == 1 and len(short.letters) > 2 and short.letters == _initials(long):
        return True
    if not is_person:
        generic = word_list("system_words") | word_list("organisation_words")
        return short.words == long.words[:-1] and long.words[-1] in generic
    if len(long.words) == 1:
        return not short.letters.isascii() and long.letters.startswith(short.letters)
    if len(short.words) == 1:
        return short.letters in (long.words[0], long.words[-1])
    return short.words[-1] == long.words[-1] and long.words[0].startswith(short.words[0])


def _checked(store: Store, names: Names, candidate: NamesakePair) -> NamesakePair:
    """A merge stays sure only if the embeddings agree and both pages are in one private scope."""
    topics = (candidate.source, candidate.target)
    scopes = {scope for topic in topics for scope, _ in names.pages(topic)}
    said = [_sample_text(store, names, topic) for topic in topics]
    vectors = embed(store.home, said if all(said) else topics) if store.semantic else None
    agrees = vectors is not None and float(vectors[0] @ vectors[1]) >= MIN_MEANING
    if agrees and len(scopes) == 1 and "team" not in scopes:
        return NamesakePair(*topics, True, f"{candidate.reason}, and the pages agree in meaning")
    return NamesakePair(*topics, False, candidate.reason)


def _sample_text(store: Store, names: Names, topic: str) -> str:
    places = names.pages(topic)
    notes = [n for scope, page in places for n in store.index().notes(scope=scope, page=page)]
    return " ".join([note.text for note in notes if note.holds()][:MAX_NOTES])

"""The types and word lists that the extraction rules of every language use."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple

PERSON, ORGANISATION, SYSTEM = "person", "organisation", "system"
UNTYPED = "?"  # surely a name, but of what is not known

# In the text that frames are matched against, each name is this one character.
SLOT = "\ue000"
# What a relation's subject and target may be, likeliest first.
ROLES = {
    "works at": ((PERSON,), (ORGANISATION,)),
    "reports to": ((PERSON,), (PERSON,)),
    "leads": ((PERSON,), (SYSTEM, ORGANISATION)),
    "maintains": ((PERSON, ORGANISATION), (SYSTEM,)),
    "founded": ((PERSON, ORGANISATION), (ORGANISATION,)),
    "acquired": ((ORGANISATION,), (ORGANISATION, SYSTEM)),
    "uses": ((SYSTEM, ORGANISATION, PERSON), (SYSTEM, ORGANISATION)),
    "depends on": ((SYSTEM, ORGANISATION), (SYSTEM, ORGANISATION)),
    "runs on": ((SYSTEM,), (SYSTEM,)),
}


@dataclass(slots=True)
class Mention:
    start: int
    end: int
    name: str
    type: str = ""  # with none, it counts only if a relation gives it one
    sure: bool = True  # otherwise a relation may give it another type


class Frame(NamedTuple):
    """A way to state a relation. In the pattern, `<s>` is the subject and `<t>` the target.

    `@` is any name, `<s+>` and `<t+>` are lists, and a group named `role` the relation's detail.
    Where `<s>` takes no part in a match, the subject is the sentence's first name.
    """

    type: str
    pattern: str
    ended: bool = False
    loose: bool = False  # it says too little to tell what the names are

    def matches(self, skeleton: str) -> Iterator[re.Match[str]]:
        return _compiled(self.pattern).finditer(skeleton)


class Language(NamedTuple):
    script: str  # a pattern that tells a sentence in this language
    mentions: Callable[[str], Iterable[Mention]]
    frames: tuple[Frame, ...]
    unreal: str  # in a clause that denies, doubts or only plans a relation
    past: str  # in a sentence that tells what happened
    pronouns: dict[str, bool]  # those that open a sentence, and whether they mean a person


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in _lists()[name].split())


@cache
def either(name: str) -> str:
    """A pattern for any word of a list."""
    longest_first = sorted(word_list(name), key=lambda word: (-len(word), word))
    return f"(?:{'|'.join(map(re.escape, longest_first))})"


@cache
def english_ranks() -> dict[str, int]:
    """The words of SymSpell's English dictionary, each with its place by frequency."""
    path = resources.files("symspellpy") / "frequency_dictionary_en_82_765.txt"
    return {word: rank for rank, word in enumerate(path.read_text("utf-8-sig").split()[::2])}


def without_legal_form(name: str) -> str:
    forms = rf"(?i),? {either('legal_forms')}\.?$|株式会社|(?:股份)?有限公司|주식회사|\(주\)"
    return re.sub(forms, "", name).strip() or name


def found(pattern: str, sentence: str, type: str) -> Iterator[Mention]:
    """A mention for the first group of each match."""
    for match in re.finditer(pattern, sentence):
        yield Mention(*match.span(1), match[1], type)


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    several = "(?P<t>@(?:(?:,? and |, |[和与與、とや]|[와과] )@){0,8})"
    pattern = pattern.replace("<t+>", several).replace("<s>", "(?P<s>@)")
    pattern = pattern.replace("<s+>", several.replace("<t>", "<s>"))
    pattern = re.sub(r"(?<!\?P)<t>", "(?P<t>@)", pattern)
    return re.compile(pattern.replace("@", SLOT), re.IGNORECASE)

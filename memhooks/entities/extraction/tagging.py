"""A text as sentences, each with the entities it names and the relations it states."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from memhooks.entities.extraction.chinese import CHINESE
from memhooks.entities.extraction.english import ENGLISH
from memhooks.entities.extraction.japanese import JAPANESE
from memhooks.entities.extraction.korean import KOREAN
from memhooks.entities.extraction.vocabulary import (
    ORGANISATION,
    PERSON,
    ROLES,
    SLOT,
    SYSTEM,
    UNTYPED,
    Frame,
    Language,
    Mention,
    without_legal_form,
)
from memhooks.language import prose
from memhooks.store import front_matter
from memhooks.store.entities import Entity

MAX_SENTENCE = 2_000  # a longer one is a log or a dump, and is not searched for names
_LANGUAGES = (KOREAN, JAPANESE, CHINESE, ENGLISH)
_NOT_PROSE = re.compile(
    r"`[^`]*[ /(=][^`]*`|(?<![!-~])[!-~]*(?:://|@|/[\w.-]+[/.]\w)[!-~]*|\[[A-Z]{6,}[^\]]*\]"
)
_LINK = re.compile(r"\[\[([^\[\]|#]{1,100})[^\[\]]{0,200}\]\]")
_COURTESIES = ("님", "씨", "さん", "氏", "様", "くん", "君", "ちゃん", "先生", "女士", "小姐")


class Stated(NamedTuple):
    subject: str
    type: str
    target: str
    detail: str
    ended: bool


@dataclass(frozen=True, slots=True)
class TaggedSentence:
    text: str
    entities: list[Entity]  # the one that it is about comes first
    relations: list[Stated]
    happened: bool  # it tells of an event, not of how things are


def read(text: str, known: Iterable[Entity] = ()) -> list[TaggedSentence]:
    """The text is read twice, so that a name found in one sentence is known in all of them."""
    plain = unicodedata.normalize("NFC", re.sub("[\u00a0\u202f]", " ", text))
    lines, names = plain.split("\n"), _Gazetteer()
    body = "\n".join(lines[front_matter.span(lines).stop :])
    sentences = [
        s for paragraph in prose.paragraphs(body, quotes=True) for s in prose.sentences(paragraph)
    ]
    for entity in known:
        names.add(entity)
    met = [entity for sentence in _pass(sentences, names) for entity in sentence.entities]
    for entity in sorted(dict.fromkeys(met), key=lambda entity: -len(entity.name)):
        names.add(entity)
        names.add_short_forms(entity)
    return list(_pass(sentences, names))


def spelled_out(text: str, topic: str) -> str:
    """A statement of a page with its subject in full, where it has a pronoun, a part or none."""
    if topic in text:
        return text
    pronouns = [p.rstrip("는가") for language in _LANGUAGES for p in language.pronouns]
    short = "|".join(map(re.escape, [*pronouns, *topic.split()]))
    if opening := re.match(rf"(?:{short})(?![A-Za-z])", text):
        return topic + text[opening.end() :]
    opens_with_verb = re.match(r"[A-Za-z]+s (?!is |are |must |should )", text)
    return f"{topic} {text[0].lower()}{text[1:]}" if opens_with_verb else text


class _Gazetteer:
    """Finds known spellings in a sentence, in a time that does not depend on their number."""

    def __init__(self) -> None:
        self._entities: dict[str, Entity] = {}
        self._lengths = defaultdict[str, set[int]](set)
        self._shortened: set[str] = set()

    def add(self, entity: Entity) -> None:
        # A topic such as "testing" or "배포" is a word, not a name.
        if entity.type or entity.aliases or entity.name[0].isupper():
            for spelling in (entity.name, *entity.aliases):
                self._spell(spelling, entity)
            self._spell(without_legal_form(entity.name), entity)

    def add_short_forms(self, entity: Entity) -> None:
        """Let "Ana" and "Silva" stand for Ana Silva, unless the text has another Ana."""
        parts = entity.name.split()
        if entity.type != PERSON or len(parts) < 2:
            return
        for part in {parts[0], parts[-1]}:
            if part in self._shortened:
                self._entities[part] = Entity(part, PERSON)
            elif part not in self._entities:
                self._shortened.add(part)
                self._spell(part, entity)

    def mentions(self, sentence: str) -> Iterator[Mention]:
        for start in range(len(sentence)):
            for length in self._lengths.get(sentence[start : start + 2], ()):
                end = start + length
                entity = self._entities.get(sentence[start:end]) if end <= len(sentence) else None
                if entity and _stands_alone(sentence, start, end):
                    yield Mention(
                        start, end, entity.name, entity.type or UNTYPED, bool(entity.type)
                    )

    def _spell(self, spelling: str, entity: Entity) -> None:
        if len(spelling) > 1:
            known = self._entities.setdefault(spelling, entity)
            if known.name == entity.name and not known.type:
                self._entities[spelling] = entity
            self._lengths[spelling[:2]].add(len(spelling))


def _stands_alone(sentence: str, start: int, end: int) -> bool:
    joined = "[0-9A-Za-zÀ-ɏ_-]{2}|[ァ-ヺー]{2}"
    opening, closing = sentence[max(start - 1, 0) : start + 1], sentence[end - 1 : end + 1]
    continues_a_word = start > 0 and re.match(f"{joined}|[가-힣]{{2}}", opening)
    return not continues_a_word and not re.match(joined, closing)


def _pass(sentences: list[str], names: _Gazetteer) -> Iterator[TaggedSentence]:
    last: Entity | None = None
    for text in sentences:
        language = next(found for found in _LANGUAGES if re.search(found.script, text))
        mentions = _mentions(text, language, names) if len(text) <= MAX_SENTENCE else []
        pronoun = re.match(rf"({'|'.join(language.pronouns)})(?![a-z们們ら])", text)
        if pronoun and last and _may_mean(language.pronouns[pronoun[1]], last):
            end = len(pronoun[1].rstrip("는가"))
            mentions = [
                Mention(0, end, last.name, last.type or UNTYPED),
                *(m for m in mentions if m.start >= end),
            ]
        relations = list(_relations(text, language, mentions))
        named = {m.name: Entity(m.name, m.type.replace(UNTYPED, "")) for m in mentions if m.type}
        entities = list(named.values())
        for stated in relations:
            # "Acme's CTO, Ana, said" is about Ana.
            if stated.type == "works at" and stated.target == entities[0].name:
                entities.sort(key=lambda entity: entity.name != stated.subject)
        last = entities[0] if entities else None
        yield TaggedSentence(text, entities, relations, bool(re.search(language.past, text)))


def _may_mean(is_personal: bool, entity: Entity) -> bool:
    return not entity.type or is_personal == (entity.type == PERSON)


def _mentions(text: str, language: Language, names: _Gazetteer) -> list[Mention]:
    """The names in a sentence. Where they overlap the longest wins, then the best typed."""
    links = [Mention(*m.span(), m[1].strip(), UNTYPED, False) for m in _LINK.finditer(text)]
    masked = _NOT_PROSE.sub(lambda found: "…" * len(found[0]), text)
    candidates = [*names.mentions(masked), *language.mentions(masked)]
    if language is not ENGLISH:
        # Among other scripts, a word in Latin letters has its capital for a reason.
        candidates += [
            replace(m, type=m.type.strip(UNTYPED) or SYSTEM) for m in ENGLISH.mentions(masked)
        ]
    chosen, taken = [], set[int]()
    ranked = sorted(candidates, key=lambda m: (m.start - m.end, not m.type, m.type == UNTYPED))
    for mention in links + ranked:
        if taken.isdisjoint(span := range(mention.start, mention.end)):
            taken.update(span)
            chosen.append(mention)
    return sorted(chosen, key=lambda mention: mention.start)


def _relations(text: str, language: Language, mentions: list[Mention]) -> Iterator[Stated]:
    """The relations that the sentence states as fact. They also settle uncertain types."""
    if len(mentions) < 2 or text.endswith(("?", "？")):
        return
    skeleton, slots, position = "", {}, 0
    for mention in mentions:
        skeleton += re.sub(f"[*`{SLOT}]", "", text[position : mention.start])
        slots[len(skeleton)] = mention
        skeleton, position = skeleton + SLOT, mention.end
    skeleton += re.sub(f"[*`{SLOT}]", "", text[position:])
    seen = set[tuple[str, str, str]]()
    for frame in language.frames:
        for match in frame.matches(skeleton):
            if re.search(language.unreal, _clause(skeleton, match)):
                continue
            subjects, targets = (
                [slots[n] for n in range(*match.span(group)) if n in slots] for group in "st"
            )
            role = match.groupdict().get("role") or ""
            for subject, target in product(subjects or mentions[:1], targets):
                key = (subject.name, frame.type, target.name)
                if key not in seen and _cast(subject, target, frame):
                    seen.add(key)
                    yield Stated(*key, "" if role in _COURTESIES else role, frame.ended)


def _clause(skeleton: str, match: re.Match[str]) -> str:
    before = re.split("[,;，；、]", skeleton[: match.start()])[-1]
    return before + match[0] + re.split("[,;，；、]", skeleton[match.end() :])[0]


def _cast(subject: Mention, target: Mention, frame: Frame) -> bool:
    """Give both the types that the relation calls for, if they can have them."""
    pairs = list(zip((subject, target), ROLES[frame.type], strict=True))
    judged = (PERSON, ORGANISATION, SYSTEM)
    if subject.name == target.name or (frame.loose and any(m.type not in t for m, t in pairs)):
        return False
    if any(m.sure and m.type in judged and m.type not in allowed for m, allowed in pairs):
        return False
    for mention, allowed in pairs:
        if not mention.sure and mention.type not in allowed:
            mention.type = allowed[0]
    return True

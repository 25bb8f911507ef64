"""Finding, among the current memories of one scope, those that repeat or contradict another."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from memhooks.base.errors import MemhooksError
from memhooks.base.model import AGENT, GENERAL, LEARNED, TIERS, USER, Note, iso, timestamp
from memhooks.base.secrets.redaction import redact
from memhooks.language.judge import Judgement, may_paraphrase, relate, resemblance
from memhooks.language.phrasing import Statement
from memhooks.language.terms import terms
from memhooks.recall.embedding import embed
from memhooks.store.bullet import OPEN, Bullet
from memhooks.store.conflicts import last_said
from memhooks.store.entities import relation_of
from memhooks.store.page import Page
from memhooks.store.store import Store
from memhooks.upkeep.pairs import candidate_pairs

# A shorter statement may lean on its page for its subject: "Timeout is 30s".
SELF_CONTAINED = 3
MAX_COMPARED = 2000  # characters; longer texts are only checked for being the same
SAME_MEANING, SIMILAR_WORDS, MAX_EMBEDDED = 0.88, 0.65, 100
MAX_TWINS_TRIED = 8
_BOOKKEEPING = ("id", "sources", "merged", "restated", "entities")


@dataclass(eq=False)
class Located:
    """A memory with its place on a page, since two that were typed by hand may share an id."""

    note: Note
    page: Page
    bullet: Bullet
    statement: Statement
    said: float  # when it, or a twin of it, was last stated

    @cached_property
    def subject(self) -> str:
        """The page's topic, if the text may need it to be understood."""
        topic, text = self.note.topic, self.note.text
        is_named = topic.casefold() == GENERAL or set(terms(topic)) <= set(terms(text))
        return "" if is_named else topic.casefold()

    @cached_property
    def is_prose(self) -> bool:
        """Typed by hand as a step, an item of an outline or a part of a section."""
        if OPEN in self.bullet.body:
            return False
        lines, start, end = self.page.lines, self.bullet.start, self.bullet.end
        in_section = any(line < start and level > 1 for line, level, _ in self.page.headings)
        has_children = "".join(lines[end : end + 1]).startswith((" ", "\t"))
        return in_section or has_children or bool(re.match(r"[\s\d]", self.bullet.marker))


Pair = tuple[Located, Located]


@dataclass
class Findings:
    twins: dict[Located, list[Located]] = field(default_factory=dict)  # by the one that is kept
    replaced: list[Pair] = field(default_factory=list)  # older, newer
    contradictions: list[Pair] = field(default_factory=list)
    likely_twins: list[Pair] = field(default_factory=list)  # the one to keep, the other


def compare_all(store: Store, pages: list[Page]) -> Findings:
    findings = Findings()
    lines = [line for page in pages for line in _lines(store, page)]
    distinct = _set_twins_aside(sorted(lines, key=lambda line: line.said), findings)
    distinct = [line for line in distinct if _is_comparable(line.note)]
    distinct.sort(key=lambda line: line.said)
    replaced, opposed, alike = dict[Located, Located](), list[Pair](), list[Pair]()
    for first, second in candidate_pairs([line.statement for line in distinct]):
        older, newer = _in_order(distinct[first], distinct[second])
        if not _share_a_subject(older, newer):
            continue
        relation = relate(older.statement, newer.statement)
        if relation == Judgement.REPLACES and _may_settle(older, newer):
            replaced.setdefault(older, newer)
        elif relation in (Judgement.REPLACES, Judgement.CONTRADICTION):
            opposed.append((older, newer))
        elif relation == Judgement.LOOKALIKE:
            alike.append((older, newer))
    findings.replaced = list(replaced.items())
    findings.contradictions = _one_question_each(opposed, replaced)
    findings.likely_twins = _one_question_each(
        findings.likely_twins + _paraphrases(store, alike), replaced
    )
    return findings


def _lines(store: Store, page: Page) -> Iterator[Located]:
    """The page's current memories. Episodes are left out, since an event can happen twice."""
    written = iso(store.scope(page.scope).path(page.name).stat().st_mtime)
    for bullet in page.bullets:
        if not bullet.timeline and (note := page.note(bullet)).kind != "episode" and note.holds():
            if not note.at:
                note.text, note.at = redact(note.text), written
            yield Located(note, page, bullet, Statement(note.text), timestamp(last_said(note)))


def _set_twins_aside(lines: list[Located], findings: Findings) -> list[Located]:
    groups = defaultdict[Hashable, list[Located]](list)
    for line in lines:
        groups[line.statement.key, _viewpoint(line.note)].append(line)
    distinct = []
    for group in groups.values():
        distinct += group if len(group) == 1 else _keepers(group, findings)
    return distinct


def _keepers(group: list[Located], findings: Findings) -> list[Located]:
    keepers, by_page = list[Located](), dict[str, Located]()
    for line in sorted(group, key=_keeping_order):
        near = [by_page[line.page.name]] if line.page.name in by_page else []
        others = [k for k in near + keepers[:MAX_TWINS_TRIED] if _share_a_subject(k, line)]
        if keeper := next((k for k in others if _may_merge(k, line)), None):
            findings.twins.setdefault(keeper, []).append(line)
            keeper.said = max(keeper.said, line.said)
            continue
        if not line.subject and not line.is_prose:  # it may be about any page's subject
            others = others or keepers[:1]
        findings.likely_twins += [(keeper, line) for keeper in others[:1]]
        by_page.setdefault(line.page.name, line)
        keepers.append(line)
    return keepers


def _keeping_order(line: Located) -> tuple[bool, int, bool]:
    """Keep the duplicate on its subject's page, then the higher tier, the user's, the oldest."""
    return not line.subject, TIERS.index(line.note.tier), line.note.author in (AGENT, LEARNED)


def _viewpoint(note: Note) -> tuple[str, str]:
    """The author if the text says "I", and the date if it says "today"."""
    is_person = note.author not in (USER, AGENT, LEARNED)
    speaker = is_person and re.search(r"(?i)\b(?:i|me|my|you|your)\b|[我私僕나저내제]", note.text)
    day = re.search(
        r"(?i)\b(?:to(?:day|night|morrow)|yesterday|(?:this|next|last) week)\b", note.text
    )
    return note.author if speaker else "", note.at[:10] if day else ""


def _is_comparable(note: Note) -> bool:
    """Relations are skipped: they are checked for conflicts when they are saved."""
    return len(note.text) <= MAX_COMPARED and not relation_of(note)


def _share_a_subject(one: Located, other: Located) -> bool:
    if one.is_prose and other.is_prose:
        return False
    if one.page is other.page or one.subject == other.subject:
        return True
    on_entity = any(line.subject and "type" in line.page.front_matter for line in (one, other))
    return not on_entity and min(len(x.statement.matter) for x in (one, other)) >= SELF_CONTAINED


def _may_merge(keeper: Located, twin: Located) -> bool:
    one, other = keeper.note, twin.note
    same_window = (one.since, one.until) == (other.since, other.until)
    same_kind = one.kind == other.kind or not {one.kind, other.kind} & {"todo", "transient"}
    return same_window and same_kind and _have_one_context(keeper, twin)


def _may_settle(older: Located, newer: Located) -> bool:
    """An agent may not replace a person's memory, nor a task or transient note a lasting fact."""
    old, new = older.note, newer.note
    outranked = new.author in (AGENT, LEARNED) and old.author not in (AGENT, LEARNED)
    passing = new.until or new.kind in ("todo", "transient") or old.kind == "todo"
    unseen = new.tier == "archival" and old.tier != "archival"
    other_files = old.files and new.files and not set(old.files) <= set(new.files)
    return not (outranked or passing or unseen or other_files) and _have_one_context(older, newer)


def _have_one_context(one: Located, other: Located) -> bool:
    first, second = one.note.metadata, other.note.metadata
    labelled_apart = any(
        first[k] != second[k] for k in first.keys() & second.keys() - {*_BOOKKEEPING}
    )
    two_subjects = one.subject and other.subject and one.subject != other.subject
    if labelled_apart or two_subjects or one.is_prose or other.is_prose:
        return False
    return _viewpoint(one.note) == _viewpoint(other.note)


def _in_order(older: Located, newer: Located) -> Pair:
    """Of two saved in one second on different pages, the one that tells of a change is newer."""
    is_tie = older.said == newer.said and older.page is not newer.page
    if is_tie and any(claim.changed for claim in older.statement.claims):
        return newer, older
    return older, newer


def _one_question_each(pairs: list[Pair], replaced: dict[Located, Located]) -> list[Pair]:
    """At most one pair for each memory. Later dreams bring up the others."""
    first: dict[Located, Located] = {}
    for one, other in pairs:
        is_apart = one.note.id != other.note.id and _viewpoint(one.note) == _viewpoint(other.note)
        if is_apart and one not in replaced and other not in replaced:
            first.setdefault(one, other)
    return list(first.items())


def _paraphrases(store: Store, alike: list[Pair]) -> list[Pair]:
    """Pairs with the same words in another order and, given a model, with the same meaning."""
    shares = {pair: resemblance(pair[0].statement, pair[1].statement) for pair in alike}
    closest = sorted(alike, key=lambda pair: -shares[pair])
    fitting = (
        (one, other)
        for one, other in closest
        if shares[one, other] >= SIMILAR_WORDS and may_paraphrase(one.statement, other.statement)
    )
    found, unsure = list[Pair](), list[Pair]()
    for pair in fitting:
        if shares[pair] == 1:
            found.append(pair)
        elif store.semantic and len(unsure) < MAX_EMBEDDED:
            unsure.append(pair)
        else:
            break
    with suppress(MemhooksError):  # a failing model leaves the dream to words alone
        vectors = embed(store.home, [line.note.text for pair in unsure for line in pair])
        if vectors is not None:
            likeness = (vectors[::2] * vectors[1::2]).sum(axis=1)
            found += [
                p for p, cosine in zip(unsure, likeness, strict=True) if cosine >= SAME_MEANING
            ]
    return found

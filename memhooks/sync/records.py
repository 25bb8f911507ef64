"""Three-way merges of single things: a value, a memory's line, front matter, a card."""

import json
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from memhooks.base.model import derived_id
from memhooks.resume.cards import CORRECTABLE, Entry, merge_cards, parse_card, render_card
from memhooks.store import bullet as codec
from memhooks.store import front_matter
from memhooks.sync.page_lines import PageLine

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Conflict:
    """Two wordings of one thing, made apart. Both are kept, each under an id of its own."""

    page: str
    our_id: str
    their_id: str
    ours: str = ""
    theirs: str = ""


def pick(base: T, ours: T, theirs: T) -> T:
    """The side that changed; if both did, the one that reached the remote first."""
    return ours if theirs == base else theirs


def clash(base: object, ours: object, theirs: object) -> bool:
    return base != ours != theirs != base


def merge_value(base: Any, ours: Any, theirs: Any) -> Any:
    """Merge three versions of a JSON value. None stands for one that is absent."""
    if not clash(base, ours, theirs):
        return pick(base, ours, theirs)
    if isinstance(ours, dict) and isinstance(theirs, dict):
        old = base if isinstance(base, dict) else {}
        merged = {k: merge_value(old.get(k), ours.get(k), theirs.get(k)) for k in theirs | ours}
        return {key: value for key, value in merged.items() if value is not None}
    if isinstance(ours, list) and isinstance(theirs, list):
        before = base if isinstance(base, list) else []
        kept = [item for item in theirs if item in ours or item not in before]
        return kept + [item for item in ours if item not in theirs and item not in before]
    return ours if theirs is None else theirs


def merge_line(
    base: PageLine | None, ours: PageLine, theirs: PageLine
) -> tuple[list[PageLine], list[Conflict]]:
    """Merge a line's place, text and fields separately. Two new wordings give two lines."""
    places = [line and (line.page, line.section) for line in (base, ours, theirs)]
    page, section = pick(*places) or (theirs.page, theirs.section)
    bodies = (base and base.body, ours.body, theirs.body)
    if not clash(*bodies):
        chosen = ours if ours.body != theirs.body == bodies[0] else theirs
        if ours.body == theirs.body and base and theirs.raw == base.raw:
            chosen = ours
        return [chosen._replace(page=page, section=section)], []
    line = theirs._replace(page=page, section=section)
    fields = merge_value(base and base.fields, ours.fields, theirs.fields)
    was, our_text, their_text = (codec.split(body or "")[0] for body in bodies)
    conflicts = []
    successors = [side.fields.get("replaced_by") if side else None for side in (base, ours, theirs)]
    if clash(*successors) and all(successors[1:]):
        conflicts.append(Conflict(page, str(successors[1]), str(successors[2])))
    for reworded, ended in ((ours, theirs), (theirs, ours)):
        text, old_text = (codec.split(side.body)[0] for side in (reworded, ended))
        successor = ended.fields.get("replaced_by")
        if successor and not reworded.fields.get("replaced_by") and old_text == was != text:
            copy = _copy_id(ended.stated_id, text)
            both = [ended, reworded.saying(text, reworded.fields | {"id": copy})]
            return both, [Conflict(page, copy, str(successor), text)]
    if not clash(was, our_text, their_text) or line.is_heading:
        return [line.saying(pick(was, our_text, their_text), fields)], conflicts
    id = theirs.stated_id or ours.stated_id
    copy = _copy_id(id, our_text)
    both = [line.saying(their_text, fields), line.saying(our_text, fields | {"id": copy})]
    return both, [*conflicts, Conflict(page, copy, id, our_text, their_text)]


def merge_front(base: dict[str, str], ours: dict[str, str], theirs: dict[str, str]) -> str:
    """Merge front matter by key. Lists are joined; of other values, ours becomes a comment."""
    entries = []
    for key in theirs | ours:
        old, mine, other = (side.get(key, "") for side in (base, ours, theirs))
        if not clash(old, mine, other):
            entries.append(pick(old, mine, other))
        elif None not in (lists := [_listed(mine), _listed(other)]):
            joined = json.dumps(merge_value(_listed(old), *lists), ensure_ascii=False)
            entries.append(f"{other.partition(':')[0]}: {joined}\n")
        elif other:
            entries += [other, *(f"# {row}\n" for row in mine.splitlines())]
        else:
            entries.append(mine)
    return f"---\n{''.join(entries)}---\n" if any(entries) else ""


def merge_card(name: str, base: str, ours: str, theirs: str) -> tuple[str, list[Conflict]]:
    """Merge two versions of a card, using the base to tell which side changed what."""
    before = {entry.id: entry for entry in parse_card(base, "").entries}
    mine, other = parse_card(ours, ""), parse_card(theirs, "")
    if (preamble := parse_card(base, "").preamble) in (mine.preamble, other.preamble):
        mine.preamble = other.preamble = pick(preamble, mine.preamble, other.preamble)
    else:
        mine.preamble = other.preamble = merge_value(preamble, mine.preamble, other.preamble)
    untouched = {entry.id for entry in mine.entries if entry == before.get(entry.id)}
    other.entries = [e for e in other.entries if e.id in untouched or e != before.get(e.id)]
    mine.entries = [entry for entry in mine.entries if entry.id not in untouched]
    conflicts, counterparts = [], {entry.id: entry for entry in other.entries}
    for entry in mine.entries:
        if (twin := counterparts.get(entry.id)) and not _agree(before.get(entry.id), entry, twin):
            entry.id = _copy_id(twin.id, _summary(entry))
            conflicts.append(Conflict(name, entry.id, twin.id, _summary(entry), _summary(twin)))
    return merge_cards(render_card(mine), render_card(other)), conflicts


def _agree(base: Entry | None, ours: Entry, theirs: Entry) -> bool:
    """Give both the newer of each correction. False if both corrected the same thing."""
    base = base or replace(ours, task="", done=[], remaining=[])
    corrected = set(ours.corrected) & set(theirs.corrected) & set(CORRECTABLE)
    values = {name: [getattr(entry, name) for entry in (base, ours, theirs)] for name in corrected}
    clashing = {name for name, three in values.items() if clash(*three)}
    if clashing and not any(_only_went_on(base, side, clashing) for side in (ours, theirs)):
        return False
    for name, three in values.items():
        for entry in (ours, theirs):
            setattr(entry, name, merge_value(*three))
    return True


def _only_went_on(base: Entry, side: Entry, names: set[str]) -> bool:
    """Whether those lists changed by work or by closing steps, and not by a new correction."""
    if "task" in names or side.picked != base.picked:
        return False
    only_shrank = all(set(getattr(side, name)) <= set(getattr(base, name)) for name in names)
    return side.worked > base.worked or only_shrank


def _summary(entry: Entry) -> str:
    parts = (("", [entry.task]), ("done: ", entry.done), ("remaining: ", entry.remaining))
    return "; ".join(label + ", ".join(items) for label, items in parts if items)


def _copy_id(id: str, text: str) -> str:
    # Derived, so that a sync which is cut short and run again makes no second copy.
    return derived_id(ascii((id, text)))


def _listed(entry: str) -> list[Any] | None:
    value = next(iter(front_matter.read(entry).values()), None)
    return value if isinstance(value, list) and all(isinstance(v, str) for v in value) else None

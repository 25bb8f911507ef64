"""The three-way merge of a scope: by memory id, across pages, with no conflict markers."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise

from memhooks.base.model import text_hash
from memhooks.store import bullet as codec
from memhooks.store.scope import TOMBSTONES, holds_memories, tombstone_text
from memhooks.store.texts import Tree
from memhooks.sync.forgotten import marks_of
from memhooks.sync.page_lines import Key, Outline, PageLine, outline_of
from memhooks.sync.records import Conflict, clash, merge_card, merge_front, merge_line, pick


def merge(base: Tree, ours: Tree, theirs: Tree) -> tuple[Tree, list[Conflict]]:
    sides, tombstones = (base, ours, theirs), marks_of(ours) | marks_of(theirs)
    merged: dict[str, str | None] = {}
    conflicts, pages = [], []
    for name in sorted(ours.keys() | theirs.keys() | base.keys()):
        old, mine, other = (side.get(name) for side in sides)
        merged[name] = pick(old, mine, other)
        is_text = name.lower().endswith(".md") and "\0" not in f"{mine}{other}"
        if is_text and holds_memories(name) and not old == mine == other:
            pages.append(name)  # even if only one side changed it: a memory may have moved
        elif not clash(old, mine, other) or name in (TOMBSTONES, "FORMAT"):
            continue
        elif mine is None or other is None or name.startswith("review/"):
            merged[name] = mine if other is None else other
        elif is_text and name.startswith("cards/"):
            merged[name], found = merge_card(name, old or "", mine, other)
            conflicts += found
        elif is_text:
            merged[name] = _Pages(sides, [name], tombstones).text(name)
        else:
            stem, suffix = os.path.splitext(name)
            merged[f"{stem} (conflict {text_hash(ascii(mine))[:6]}){suffix}"] = mine
    if ours != base != theirs:
        together = _Pages(sides, pages, tombstones)
        merged |= {name: together.text(name) for name in pages}
        conflicts += together.conflicts
    if tombstones:
        merged[TOMBSTONES] = tombstone_text(tombstones)
    return {name: text for name, text in merged.items() if text is not None}, conflicts


class _Side:
    """One version of some pages, with each line under the key that the others know it by."""

    def __init__(self, outlines: dict[str, Outline], stated: set[str], repeated: set[str]) -> None:
        self.outlines = outlines
        self.lines: dict[Key, PageLine] = {}
        self.order = defaultdict[str, list[Key]](list)
        self.gaps: dict[tuple[Key, Key], int] = {}
        seen = Counter[Key]()
        for name, outline in outlines.items():
            for line in outline.lines:
                key: Key = (name, line.section)
                if not line.is_heading:
                    id = _id_of(line)
                    if id not in stated:
                        key = (name, line.section, line.body)
                    else:
                        key = (name, line.section, id) if id in repeated else id
                seen[key] += 1
                self.lines[key, seen[key]] = line
                self.order[name].append((key, seen[key]))
            self.gaps |= zip(pairwise([name, *self.order[name]]), outline.gaps, strict=True)


class _Pages:
    """Pages that merge together, so that a line which moved between them is followed."""

    def __init__(self, trees: tuple[Tree, ...], names: list[str], tombstones: set[str]) -> None:
        outlines = [{n: outline_of(tree.get(n, ""), n) for n in names} for tree in trees]
        lines = [[line for page in side.values() for line in page.lines] for side in outlines]
        stated = {line.stated_id for side in lines for line in side} - {""}
        repeated = {id for side in lines for id, n in Counter(map(_id_of, side)).items() if n > 1}
        self.trees = trees
        self.sides = [_Side(side, stated, repeated) for side in outlines]
        self.conflicts: list[Conflict] = []
        self.pages = defaultdict[str, dict[Key, list[PageLine]]](dict)
        base, ours, theirs = (side.lines for side in self.sides)
        for key in theirs | ours:
            old, mine, other = base.get(key), ours.get(key), theirs.get(key)
            if mine and other:
                kept, conflicts = merge_line(old, mine, other)
                # A sync that was cut short may have made this copy already.
                kept[1:] = [copy for copy in kept[1:] if copy.stated_id not in stated]
                self.conflicts += conflicts
            else:
                kept = [line for line in (mine, other) if line and _survives(old, line, tombstones)]
            if kept:
                self.pages[kept[0].page][key] = kept

    def text(self, name: str) -> str | None:
        old, mine, other = (tree.get(name) for tree in self.trees)
        kept = self.pages[name]
        if not clash(old, mine, other):
            side = self.sides[1 if other == old else 2]
            if kept == {key: [side.lines[key]] for key in side.order[name]}:
                return pick(old, mine, other)
        front = merge_front(*(side.outlines[name].front for side in self.sides))
        if not kept and (mine is None or other is None):
            return None
        rows: list[str] = []
        previous: Key = name
        for key, line in self._in_order(name):
            known = (side.gaps.get((previous, key)) for side in reversed(self.sides))
            # Bullets stay together, and so do the rows of a table.
            is_alike = not rows or (rows[-1][:1] == line.raw[:1] and not line.is_heading)
            gap = next((gap for gap in known if gap is not None), 0 if is_alike else 1)
            rows += [""] * gap + [line.raw]
            previous = key
        style = mine or other or ""
        text = "\ufeff" * style.startswith("\ufeff") + front + "".join(f"{row}\n" for row in rows)
        return text.replace("\n", "\r\n") if "\r\n" in style else text

    def _in_order(self, name: str) -> Iterator[tuple[Key, PageLine]]:
        kept, sections = self.pages[name], defaultdict[Key, list[tuple[Key, PageLine]]](list)
        for key in _ordered(kept, *(side.order[name] for side in self.sides)):
            for line in kept[key]:
                sections[line.section].append((key, line))
        headings = [
            {line.section: line for line in side.outlines[name].lines if line.is_heading}
            for side in self.sides
        ]
        known = headings[0] | headings[1] | headings[2]
        for section in _ordered(sections, *([(), *side] for side in headings)):
            lines = sorted(sections[section], key=lambda pair: not pair[1].is_heading)
            # A heading that one side removed comes back for what the other put under it.
            if section in known and not lines[0][1].is_heading:
                yield ((name, section), 1), known[section]
            yield from lines


def _survives(old: PageLine | None, line: PageLine, tombstones: set[str]) -> bool:
    """Whether to keep a line that one side lacks: yes if it is new, or was edited since."""
    if old is None:
        return True
    has_changed = (old.page, old.section, old.body) != (line.page, line.section, line.body)
    return has_changed and _id_of(line) not in tombstones


def _ordered(
    wanted: Collection[Key], base: list[Key], ours: list[Key], theirs: list[Key]
) -> list[Key]:
    """Order keys as the side that reordered did. The other's stay before their next key."""
    common = set(base) & set(ours) & set(theirs)
    if [key for key in ours if key in common] != [key for key in base if key in common]:
        ours, theirs = theirs, ours
    placed, waiting, before = set(theirs), list[Key](), dict[Key, list[Key]]()
    for key in ours:
        if key in placed:
            before[key], waiting = waiting, []
        else:
            waiting.append(key)
    order = [key for anchor in theirs for key in (*before.get(anchor, ()), anchor)] + waiting
    return [key for key in dict.fromkeys([*order, *wanted]) if key in wanted]


def _id_of(line: PageLine) -> str:
    """A bullet typed by hand has the id that it will keep once memhooks rewrites it."""
    if line.stated_id or not line.marker or line.is_heading:
        return line.stated_id
    return codec.decode(line.body).id

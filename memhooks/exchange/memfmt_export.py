"""Writing a memfmt folder. Its validator wants each file byte for byte as memfmt would write it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note, iso
from memhooks.exchange.jsonl import exportable
from memhooks.procedures import book, view
from memhooks.procedures.model import Procedure
from memhooks.store.entities import DASH, Entity, Names, Relation, listed, relation_of
from memhooks.store.page import DEVICE
from memhooks.store.store import Store

MAX_STEM = 80
MAX_SUMMARY = 55  # characters: with a date before it, a file name even at four bytes each


def write(store: Store, path: Path) -> int:
    """Export the current user and project memories, and ended relations. Returns how many."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise MemhooksError(f"{path} is in use: export to a new or an empty folder")
    names = Names(store)
    notes = [n for n in exportable(store) if n.holds() or (n.until and _relation(n))]
    by_topic = defaultdict[str, list[Note]](list)
    for entity in names:
        if entity.type and any(scope != "team" for scope, _ in names.pages(entity.name)):
            by_topic[entity.name] = []
    for note in (note for note in notes if note.kind != "episode"):
        by_topic[names.resolve(note.topic)].append(note)
    tree, entity_titles, episode_titles, procedure_titles = {}, _Titles(), _Titles(), _Titles()
    titles = {topic: entity_titles.unique(topic) for topic in by_topic}
    for topic, title in titles.items():
        entity = names.get(topic) or Entity(topic)
        tree[f"entities/{_file_stem(title)}.md"] = _entity(
            title, entity, by_topic[topic], titles, names
        )
    episodes = [note for note in notes if note.kind == "episode"]
    for note in episodes:
        title = episode_titles.unique(_summary(note.text))
        tree[f"episodes/{note.at[:10]}-{_file_stem(title)}.md"] = _episode(title, note)
    procedures = [procedure for procedure in book.load(store) if procedure.scope != "team"]
    for procedure in procedures:
        title = procedure_titles.unique(procedure.name)
        tree[f"procedures/{_file_stem(title)}.md"] = _procedure(store, title, procedure)
    today = {"generated": iso()[:10]}
    if core := [note.text for note in notes if note.tier == "core" and note.holds()]:
        tree["profile.md"] = _file("profile", today, "Profile", _bullets(core))
    counts = {"entities": titles, "episodes": episodes, "procedures": procedures}
    totals = _bullets([f"{len(items)} {name}" for name, items in counts.items()])
    listing = _bullets(
        [f"[[{stem}]]" for stem in sorted(map(_file_stem, titles.values()))], "## Entities"
    )
    tree["MEMORY.md"] = _file("index", today, "Memory", totals, listing)
    for name, text in tree.items():
        files.write_atomically(path / name, text, flush=False)
    return len(notes)


class _Titles:
    """A file is named after its title, so two titles must not come to one name."""

    def __init__(self) -> None:
        self._uses = Counter[str]()

    def unique(self, wanted: str) -> str:
        title = _line(wanted)
        key = _file_stem(title).casefold()
        while self._uses[_file_stem(title).casefold()]:
            self._uses[key] += 1
            title = f"{_line(wanted[: MAX_STEM - 10])} ({self._uses[key]})"
        self._uses[_file_stem(title).casefold()] += 1
        return title


def _file_stem(title: str) -> str:
    stem = _line(re.sub(r'[\\/:*?"<>|\x00-\x1f]', "-", title)).strip(" .")
    stem = re.sub(f"(?i)^(?={DEVICE})", "_", stem)
    return (stem[:MAX_STEM].rstrip(" .-") if len(stem) > MAX_STEM else stem) or "unnamed"


def _line(text: str) -> str:
    return " ".join(text.split())


def _file(kind: str, fields: Mapping[str, object], title: str, *sections: str) -> str:
    front = [f"memfmt_type: {kind}"]
    for key, value in fields.items():
        if isinstance(value, tuple | list):
            front += [f"{key}:", *(f"  - {_scalar(item)}" for item in value)] if value else []
        elif text := _line(str(value)):
            front.append(f"{key}: {_scalar(text)}")
    header = "\n".join(["---", *front, "---"])
    return "\n\n".join([header, f"# {title}", *filter(None, sections)]) + "\n"


def _scalar(value: str) -> str:
    text = _line(value)
    if ":" in text or text[0] in "-?,[]{}#&*!|>'\"%@`":
        return '"' + re.sub(r'([\\"])', r"\\\1", text) + '"'
    return text


def _bullets(items: list[str], heading: str = "") -> str:
    listing = "\n".join(f"- {line}" for line in map(_line, items) if line)
    return f"{heading}\n\n{listing}" if heading and listing else listing


def _relation(note: Note) -> Relation | None:
    """None also for a relation that memfmt's syntax cannot hold; that is exported as a fact."""
    relation = relation_of(note)
    return (
        relation
        if relation and not re.search(r"[→←|\]]", relation.type + relation.target)
        else None
    )


def _entity(
    title: str, entity: Entity, notes: list[Note], titles: dict[str, str], names: Names
) -> str:
    facts, relations, knowledge = [], [], []
    for note in notes:
        if relation := _relation(note):
            target = names.follow(relation.target)
            relations.append(_relation_line(relation, titles.get(target, _line(target))))
        elif "\n" in note.text:
            knowledge.append(_knowledge(note))
        else:
            facts.append(note.text)
    return _file(
        "entity",
        {"entity_type": entity.type, "aliases": entity.aliases},
        title,
        _bullets(facts, "## Facts"),
        _bullets(relations, "## Relations"),
        "## Knowledge\n\n" + "\n".join(knowledge) if knowledge else "",
    )


def _relation_line(relation: Relation, target: str) -> str:
    link = f"[[{target}]]" if _file_stem(target) == target else f"[[{_file_stem(target)}|{target}]]"
    return DASH.join(filter(None, (f"{relation.type} → {link}", relation.remark)))


def _knowledge(note: Note) -> str:
    """A note of several lines: the first as a title, the rest escaped in a code block."""
    first, _, rest = note.text.partition("\n")
    title, _, content = _line(first.replace("**", "")).partition(DASH)
    rest = re.sub(r"(?s)^```\w*\n(.*)\n```$", r"\1", rest.strip("\n"))
    block = re.sub(r"(?m)^(?=## )", " ", rest.replace("```", "~~~")).rstrip()
    title = title.strip("* ") or note.kind
    heading = f"**[{note.kind}] {title}**{DASH}{content}".rstrip(" —")
    return f"{heading}\n\n```\n{block}\n```" if block else heading


def _summary(text: str) -> str:
    first = _line(text.partition("\n")[0])
    return first if len(first) <= MAX_SUMMARY else f"{first[:MAX_SUMMARY].rstrip()}…"


def _episode(title: str, note: Note) -> str:
    told = re.sub(r"(?m)^(?=##? |\*\*Outcome\*\*)", r"\\", note.text) if note.text != title else ""
    fields = {"happened": note.at[:10], "participants": listed(note.metadata.get("entities"))}
    return _file("episode", fields | {"topic": note.topic, "source": note.source}, title, told)


def _procedure(store: Store, title: str, procedure: Procedure) -> str:
    record = view.record(store, procedure)
    passed, failed = record["passed"], record["failed"]
    share = round(100 * ((passed + 1) / (passed + failed + 2)))
    standing = f"{share}% reliable" if passed or failed else "untested"
    triggers = procedure.current.triggers
    steps = record["steps"] or [{"text": t, "passed": 0, "failed": 0} for t in triggers]
    fields = {"version": procedure.version, "success_count": passed, "fail_count": failed}
    revisions = [
        f"v{number} → v{number + 1}: {version.why or 'Revised.'}"
        for number, version in enumerate(procedure.versions[1:], 1)
    ]
    return _file(
        "procedure",
        {**fields, "triggers": triggers},
        f"{title} (v{procedure.version} · {standing})",
        f"**When**{DASH}about to run {_line(' or '.join(f'`{t}`' for t in triggers))}",
        _bullets(list(map(str, procedure.current.preconditions)), "**Preconditions**"),
        "## Steps\n\n" + "\n".join(_steps(steps)),
        _bullets(revisions, "## Evolution"),
    )


def _steps(steps: list[dict[str, Any]]) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        # At a line's end, memfmt would read these as the step's inputs or its counts.
        text = _line(step["text"]).replace("→", "->").replace("✓/", "✓ /")
        has_run = step["passed"] or step["failed"]
        yield f"{number}. {text}" + (f" ({step['passed']}✓/{step['failed']}✗)" if has_run else "")

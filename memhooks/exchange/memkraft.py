"""Importing a MemKraft folder, without the placeholders of its templates."""

import json
import re
from dataclasses import replace
from pathlib import Path

from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note
from memhooks.exchange import peers
from memhooks.exchange.peers import Batch, Document, MarkdownChunk, kept, reading, whole_day
from memhooks.store.bullet import as_task
from memhooks.store.entities import listed, name_key
from memhooks.store.page import file_name
from memhooks.store.store import Store

BOILERPLATE = ("RESOLVER.md", "TEMPLATES.md", "open-loops.md")
ENTITY_FOLDERS = ("live-notes", "entities")

_PLACEHOLDER = re.compile(
    r"(?i)(?:\*\*)?Tier:|> 🔄|.{0,40}enrichment needed\)?$|Cross-domain index of"
    r"|\((?:Type or auto|Latest information|Key points are|Links auto|Related items).*\)$"
    r"|(?:Tracking started|Live note created|Entity first detected|Re-detected)$|\[Filed back\]"
)
_DATED = re.compile(r"\*\*(\d{4}-\d\d-\d\d)(?: \d\d:\d\d)?\*\*\s*\|\s*")
_SOURCE = re.compile(r"(?i)\[Source: ?([^\n]{0,500}?)(?: \| Confidence: (\w+))?\](?= [\[|]|$)")
_WINDOW = re.compile(r"<!--\s*valid:\[([^\s\])]{0,40}?)\.\.([^\s\])]{0,40})[\])]([^<>]*)-->")


def recognises(path: Path) -> bool:
    marks = ("live-notes", ".memkraft", "fact-registry.md")
    has_templates = all((path / name).exists() for name in ("RESOLVER.md", "entities"))
    return has_templates or any((path / name).exists() for name in marks)


def read(store: Store, path: Path) -> list[Note]:
    if not path.is_dir():
        raise MemhooksError(f"{path} is not a folder: name the one that holds entities/")
    batch, seen = Batch(store), set[tuple[str, str, str]]()
    documents = {
        file.relative_to(path): peers.document(file)
        for file in peers.markdown_files(path)
        if file.name not in BOILERPLATE
    }
    edges, aliases = peers.tables(path / "graph.db", "edges", "aliases")
    # Entities come first, to give their spelling to whatever refers to them.
    for name in sorted(documents, key=lambda name: name.parts[0] not in ENTITY_FOLDERS):
        with reading(path / name):
            for note in _notes(batch, name, documents[name]):
                # A live note lists each line twice, and the registry lists it once more.
                key = (name_key(note.topic), note.text, note.since or note.at[:10])
                if key not in seen:
                    seen.add(key)
                    batch.add(note)
    with reading(path / "graph.db"):
        for alias in aliases:
            batch.entity(alias["canonical"], aliases=(alias["alias"],))
        for edge in edges:
            batch.relate(
                edge["from_id"],
                edge["relation"],
                edge["to_id"],
                source="memkraft:graph.db",
                at=edge.get("created_at") or "",
                since=whole_day(edge.get("valid_from")),
                until=whole_day(edge.get("valid_until"), last=True),
            )
    for log in sorted((path / "sessions").glob("[!.]*.jsonl")):
        _add_events(batch, log)
    return batch.write()


def _notes(batch: Batch, name: Path, document: Document) -> list[Note]:
    folder, title = name.parts[0], document.title or name.stem
    tiers = {document.field("tier").lower()}
    tiers |= {m[1].lower() for b in document.blocks if (m := re.match(r"\**Tier: (\w+)", b.text))}
    # MemKraft makes every live note core; here that would put them all in every session.
    tier = "archival" if tiers - {""} == {"archival"} else "recall"
    template = Note("", title, tier=tier, source=f"memkraft:{name.as_posix()}")
    if folder in ("decisions", "runbooks", "incidents"):
        return [_record(document, replace(template, topic=folder), title)]
    if folder in ("facts", "preferences"):
        topic = batch.names.resolve(re.sub(r"(?i)^(?:Entity|Preferences): *", "", title))
        kind = "fact" if folder == "facts" else "preference"
        return _dated_facts(document, replace(template, topic=topic, kind=kind))
    if folder in ENTITY_FOLDERS:
        title = re.sub(r"(?i) \(Live Note\)$", "", title)
        types = (
            re.match(r"(?i)\W*Type:\W*(\w+)", b.text) for b in document.under("tracking config")
        )
        kind = next((found[1] for found in types if found), document.field("type"))
        slugs = () if name_key(name.stem) == name_key(title) else (name.stem,)
        template.topic = batch.entity(title, kind, slugs)
    lines = [b for b in document.blocks if b.heading.casefold() != "tracking config"]
    notes = [note for note in (_line(block, template) for block in lines) if note]
    return [_registered(batch, note) for note in notes] if folder == "fact-registry.md" else notes


def _line(block: MarkdownChunk, template: Note) -> Note | None:
    text, fields = as_task(block.text)
    note = replace(template, **fields)
    if dated := _DATED.match(text):
        note.at, text = dated[1], text[dated.end() :]
    elif day := re.match(r"\d{4}-\d\d-\d\d", block.heading):
        note.at = day[0]
    if source := _SOURCE.search(text):
        note.source, note.metadata = source[1] or note.source, kept(confidence=source[2])
        text = text[: source.start()].rstrip() + text[source.end() :]
    note.text = re.sub(r"^\*\*([^*]{1,40}):\*\*", r"\1:", text).strip()
    note.timeline = note.text.startswith(("State transition:", "[CONFLICT]"))
    return note if note.text and not _PLACEHOLDER.match(note.text) else None


def _registered(batch: Batch, note: Note) -> Note:
    name, _, text = note.text.partition(": ")
    entity = batch.names.get(name)
    return replace(note, topic=entity.name, text=text) if entity and text else note


def _dated_facts(document: Document, template: Note) -> list[Note]:
    notes: list[Note] = []
    for block in document.blocks:
        key, _, value = block.text.partition(": ")
        if window := _WINDOW.search(block.text):
            marks = dict(re.findall(r"\b(\w+):(\S+)", window[3]))
            notes.append(
                replace(
                    template,
                    text=block.text[: window.start()].strip(),
                    since=whole_day(window[1]),
                    until=whole_day(window[2], last=True),
                    at=marks.pop("recorded", ""),
                    metadata=marks,
                )
            )
        elif notes and block.marker.startswith((" ", "\t")) and key == "source":
            notes[-1].source = value
        elif notes and block.marker.startswith((" ", "\t")):
            notes[-1].text += f" ({block.text})"
        else:
            notes.append(replace(template, text=block.text))
    return notes


def _record(document: Document, template: Note, title: str) -> Note:
    """A decision, runbook or incident is one memory, with a line for each section."""
    sections: dict[str, list[str]] = {}
    for block in document.blocks:
        if block.text != title:
            text = re.sub(r"(?s)^```\w*\n(.*)\n```$", r"`\1`", block.text)
            sections.setdefault(block.heading, []).append(text)
    lines = [f"{head}: {'; '.join(texts)}".removeprefix(": ") for head, texts in sections.items()]
    status, uses = document.field("status"), document.field("usage_count")
    return replace(
        template,
        text="\n".join([title, *lines]),
        kind={"decisions": "decision", "runbooks": "gotcha"}.get(template.topic, "episode"),
        source=document.field("source") or template.source,
        at=document.field("recorded_at", "created_at"),
        since=whole_day(document.field("valid_from", "decided_at")),
        until=whole_day(document.field("valid_to"), last=True),
        expired=status in ("superseded", "rejected"),
        metadata=kept(
            status=status,
            tags=list(listed(document.front.get("tags"))),
            confidence=document.field("confidence"),
            usage_count=int(uses or 0),
        ),
    )


def _add_events(batch: Batch, log: Path) -> None:
    for number, line in enumerate(peers.text_of(log).split("\n"), 1):
        if line.strip():
            with reading(f"{log}, line {number}"):
                event = json.loads(line)
                batch.add(
                    Note(
                        event["event"],
                        kind="episode",
                        source=f"memkraft:sessions/{log.name}",
                        at=event.get("ts", ""),
                        page=f"sessions/{file_name(f'{log.stem}-memkraft')}",
                        metadata={k: v for k, v in event.items() if v and k not in ("event", "ts")},
                    )
                )

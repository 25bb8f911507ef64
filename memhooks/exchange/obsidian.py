"""Importing an Obsidian vault: a page for each note, with its links, aliases and properties."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note, iso
from memhooks.exchange import peers
from memhooks.exchange.documents import chunks
from memhooks.exchange.peers import Batch, Document, iso_date, kept, reading
from memhooks.language.dates import dates_in
from memhooks.store.bullet import as_task
from memhooks.store.entities import listed, name_key
from memhooks.store.page import links_in
from memhooks.store.store import Store
from memhooks.store.texts import is_conflict_copy

_DATES = {
    "at": ("date", "created", "date created", "date_created", "created_at"),
    "since": ("since", "valid_from"),
    "until": ("until", "valid_to", "valid_until"),
}
# Properties that describe the note, and say nothing about its subject.
_OWN = re.compile(
    r"alias(?:es)?|type|tags?|source|url|cssclass(?:es)?|publish|permalink|uid|icon|banner\w*"
    r"|dg-.+|.+-plugin"
)
_EDITED = re.compile(r"(?:date.|last.)?(?:modified|updated)(?:_at)?")
# Under such a key, plugins name their folder of templates, or one template.
_TEMPLATE_KEY = re.compile(r"(?i)templates?_?(?:folder|file|dir|directory)?_?(?:path|location)?$")
# With whatever sorts it first or last.
_TEMPLATE_FOLDER = re.compile(r"[\W\d_]*(?:z+[\W_]+)?templates?")
# Comments and the ids of blocks are hidden, except in code. The first group is what stays.
_HIDDEN = re.compile(
    r"(?ms)(^[ \t>]*(```+|~~~+).*?^[ \t>]*\2|`[^`\n]+`)"
    r"|^[ \t]*%%.*?%%|%%[^\n]*?%%|<!--.*?-->| \^[A-Za-z\d-]+$"
)
_BOXES = {"[/] ": "[ ] ", "[-] ": "[x] "}  # begun, and cancelled
# Embeds, queries, tags, empty fields and the frames of callouts say nothing by themselves.
_NOT_SAID = re.compile(
    r"!\[\[[^\[\]]*\]\]|!\[[^\[\]]*\]\([^()]*\)|\A```(?:dataview|query|tasks|base\b).*|`\$?=[^`]*`"
    r"|<%.*?%>|</?(?:iframe|img|br|div)\b[^<>]*>|\[!\w+\][+-]?|#(?!\d+\b)[\w/-]+|\w{1,40}::(?!\S)|[\s>]",
    re.DOTALL,
)
_DATE_PARTS = {"YYYY": "%Y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "DD": "%d"}
_DATE_PARTS |= {"D": "%d", "dddd": "%A", "ddd": "%a"}
_FIELD = re.compile(r"([^\[\]:\n]{1,40}):: ?(.+)")


def recognises(path: Path) -> bool:
    return (path / ".obsidian").is_dir()


def read(store: Store, path: Path) -> list[Note]:
    if not path.is_dir():
        raise MemhooksError(f"{path} is not a folder: name the vault")
    found = _own_notes(path)
    daily = str(files.read_table(path / ".obsidian/daily-notes.json").get("format") or "")
    stems, batch, notes = Counter(name_key(file.stem) for file in found), Batch(store), []
    for file in found:
        name, document = file.relative_to(path), peers.document(file, _as_shown)
        if "excalidraw-plugin" in document.front:
            continue
        # As in Obsidian's own links, the folder tells two notes of one name apart.
        topic = file.stem if stems[name_key(file.stem)] == 1 else name.with_suffix("").as_posix()
        aliases = listed(document.front.get("aliases") or document.front.get("alias"))
        with reading(file):
            notes.append((file, document, batch.entity(topic, document.field("type"), aliases)))
    for file, document, topic in notes:
        with reading(file):
            name, day = file.relative_to(path), _day_of(file.stem, daily)
            _gather(batch, document, _common_fields(file, name, document, topic, day))
    # A file's date moves with each edit, and that does not make its old lines new.
    there = {(note.topic, note.text) for note in store.index().notes(scope="project")}
    batch.notes = [note for note in batch.notes if (note.topic, note.text) not in there]
    return batch.write()


def _own_notes(vault: Path) -> list[Path]:
    """Without templates, drawings, the copies of sync tools and what the user has excluded."""
    settings, found = vault / ".obsidian", peers.markdown_files(vault)
    tables = map(
        files.read_table, [*settings.glob("*.json"), *settings.glob("plugins/*/data.json")]
    )
    folder = files.read_table(settings / "templates.json").get("folder")
    templates = _places([folder, *(place for table in tables for place in _templates_in(table))])
    excluded = _places(files.read_table(settings / "app.json").get("userIgnoreFilters") or ())
    names = {file: PurePosixPath(file.relative_to(vault).as_posix().casefold()) for file in found}
    folders = {folder for name in names.values() for folder in name.parents[:-1]}
    if folders.isdisjoint(templates):  # only then is a folder's name the best sign
        templates |= {folder for folder in folders if _TEMPLATE_FOLDER.fullmatch(folder.name)}
    left_out = templates | excluded
    return [
        file
        for file, name in names.items()
        if left_out.isdisjoint([name.with_suffix(""), *name.parents[:-1]])
        and not (name.name.endswith(".excalidraw.md") or is_conflict_copy(file.name))
    ]


def _templates_in(setting: object, key: str = "") -> Iterator[str]:
    if isinstance(setting, dict):
        yield from (place for k, inner in setting.items() for place in _templates_in(inner, k))
    elif isinstance(setting, list):
        yield from (place for inner in setting for place in _templates_in(inner, key))
    elif isinstance(setting, str) and _TEMPLATE_KEY.search(key):
        yield setting


def _places(named: Iterable[object]) -> set[PurePosixPath]:
    """Folders and notes, in lower case and with no suffix."""
    plain = (str(place).strip("/").casefold().removesuffix(".md") for place in named if place)
    return set(map(PurePosixPath, plain))


def _as_shown(text: str) -> str:
    return _HIDDEN.sub(r"\1", text)


def _day_of(stem: str, daily_format: str) -> str:
    """The day of a daily note. The vault names those by a format of Moment.js."""
    last = daily_format.rpartition("/")[2]
    format = re.sub("|".join(_DATE_PARTS), lambda part: _DATE_PARTS[part[0]], last)
    with suppress(ValueError, re.error):
        if "%Y" in format:
            return datetime.strptime(stem, format).date().isoformat()
    return _date(stem.replace("_", "-"))


def _date(value: object) -> str:
    """It may be a link to that day's note, or be spelt out."""
    text = _flat(value).strip("[]")
    spelt = (date.iso for date in dates_in(text) if date.year and date.day and len(text) < 40)
    return iso_date(text) or next(spelt, "")


def _common_fields(file: Path, name: Path, document: Document, topic: str, day: str) -> Note:
    """What all the memories of one note have in common."""
    dates = (map(_date, map(document.front.get, keys)) for keys in _DATES.values())
    at, since, until = (next(filter(None, found), "") for found in dates)
    origin = document.field("source", "url")
    return Note(
        "",
        topic,
        "episode" if day else "fact",
        source=origin or f"obsidian:{name.as_posix()}",
        at=at or day or iso(file.stat().st_mtime),
        since=since,
        until=until,
        metadata=kept(tags=list(listed(document.front.get("tags"))), file=origin and str(name)),
    )


def _gather(batch: Batch, document: Document, template: Note) -> None:
    for key, value in _properties(document):
        _add_field(batch, key, value, template)
    parents: dict[int, str] = {}
    for block in document.blocks:
        depth = len(block.marker) - len(block.marker.lstrip())
        parents = {level: text for level, text in parents.items() if level < depth}
        cues = [cue for cue in (document.title, block.heading, *parents.values()) if cue]
        parents[depth] = block.text[:120]
        text, fields = as_task(_BOXES.get(block.text[:4], block.text[:4]) + block.text[4:])
        note = replace(template, cues=[cue for cue in cues if cue != template.topic], **fields)
        inline = [_FIELD.fullmatch(line) for line in text.split("\n")]
        if all(found and "[[" in found[2] for found in inline):
            for found in filter(None, inline):
                _add_field(batch, found[1].strip("* "), found[2], note)
        elif _NOT_SAID.sub("", text):
            for chunk in chunks(text, markdown=False):
                batch.add(replace(note, text=chunk.text))


def _properties(document: Document) -> Iterator[tuple[str, str]]:
    for key, value in document.front.items():
        names_a_date = _EDITED.fullmatch(key) or any(key in keys for keys in _DATES.values())
        is_date = names_a_date and _date(value)
        if not _OWN.fullmatch(key) and not is_date and (text := _flat(value)):
            yield key, text


def _flat(value: object, depth: int = 0) -> str:
    if isinstance(value, str) or depth > 2:
        return value if isinstance(value, str) else ""
    if isinstance(value, dict):
        return ", ".join(f"{k}: {_flat(v, depth + 1)}" for k, v in list(value.items())[:50])
    items = value[:50] if isinstance(value, list) else []
    if len(items) == 1 and isinstance(items[0], list) and len(items[0]) == 1:
        return f"[[{_flat(items[0][0], depth + 1)}]]"  # YAML reads a link with no quotes so
    return ", ".join(filter(None, (_flat(item, depth + 1) for item in items)))


def _add_field(batch: Batch, key: str, value: str, template: Note) -> None:
    """A field that holds nothing but links is a relation to each."""
    targets = links_in(value)
    if not targets or len(key) > 40 or re.sub(r"\[\[[^\[\]]*\]\]|[\s,;]", "", value):
        batch.add(replace(template, text=f"{key}: {value}"))
        return
    shared = {name: getattr(template, name) for name in ("source", "at", "since", "until")}
    for target in targets:
        batch.relate(template.topic, key.replace("-", " "), batch.names.follow(target), **shared)

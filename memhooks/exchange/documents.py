"""Importing Markdown and text files as archival notes, each cited by its file and line."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from memhooks.base import files
from memhooks.base.model import Note, text_hash
from memhooks.base.secrets.redaction import redact
from memhooks.exchange.rule_files import is_rule_file
from memhooks.language.prose import read_lines
from memhooks.store import front_matter
from memhooks.store.index import note_queries
from memhooks.store.intake import clean_text
from memhooks.store.page import file_name
from memhooks.store.store import Store

MARKDOWN = (".md", ".markdown", ".mdx")
SUFFIXES = (*MARKDOWN, ".txt", ".rst", ".adoc")
SKIPPED = ("node_modules", "site-packages", "__pycache__")
MAX_BYTES = 16 * 2**20
MAX_CHUNK = 700  # characters: about what the embedding model reads
MAX_NAME = 48


class Chunk(NamedTuple):
    line: int
    headings: str
    text: str


def recognises(path: Path) -> bool:
    return any(_documents(path)) if path.is_dir() else path.suffix.lower() in SUFFIXES


def read(store: Store, path: Path) -> list[Note]:
    """Make the store agree with the files as they are now. Returns the new notes."""
    path = path.resolve()
    found = _documents(path) if path.is_dir() else [path]
    # Every file is read before anything is written, so one that is refused changes nothing.
    wanted = {_name_of(store, file): _chunks_of(file) for file in found}
    top = "" if path == store.project.root else f"{_name_of(store, path)}/"
    held: dict[tuple[str, str, str], list[Note]] = {}
    tiers: dict[str, str] = {}
    for note in note_queries.on_pages(store.index(), "documents/"):
        name = str(note.metadata.get("document", ""))
        within = name.startswith(top) and bool(name) and (bool(top) or not os.path.isabs(name))
        if name in wanted or (within and not (store.project.root / name).exists()):
            held.setdefault((name, "".join(note.cues), note.text), []).append(note)
            tiers[name] = note.tier if tiers.get(name, note.tier) == note.tier else "archival"
    new, moved = [], []
    for name, chunks in wanted.items():
        for chunk in chunks:
            source = f"{name}:{chunk.line}"
            if not (same := held.get((name, chunk.headings, chunk.text))):
                new.append(_note(name, source, chunk, tiers.get(name, "archival")))
            elif (kept := same.pop(0)).source != source:
                moved.append((kept, {"source": source}))
    store.update_many([*moved, *((note, None) for gone in held.values() for note in gone)])
    return store.add_new(new)


def chunks(text: str, markdown: bool = True) -> Iterator[Chunk]:
    for start, headings, lines in _sections(re.split(r"\r\n?|\n", text), markdown):
        # Redacted as a whole, so that no secret is cut into pieces that look harmless.
        for offset, piece in _pieces(redact("\n".join(lines))):
            if re.search(r"\w", piece := clean_text(piece)):
                yield Chunk(start + offset, clean_text(headings), piece)


def _name_of(store: Store, path: Path) -> str:
    """The file's name as notes store it, so that the next import recognises the file."""
    return clean_text(store.project.relative(str(path)))


def _note(name: str, source: str, chunk: Chunk, tier: str) -> Note:
    if len(topic := clean_text(name)) > MAX_NAME:
        topic = f"{text_hash(topic)[:6]} {topic[-MAX_NAME:]}"
    return Note(
        chunk.text,
        page=f"documents/{file_name(topic)}",
        tier="archival" if tier == "core" else tier,
        source=source,
        cues=[chunk.headings] if chunk.headings else [],
        metadata={"document": name},
    )


def _documents(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in SKIPPED)
        for name in sorted(names):
            path = Path(parent, name)
            is_text = not name.startswith(".") and path.suffix.lower() in SUFFIXES
            if is_text and path.is_file() and not is_rule_file(path):
                yield path


def _chunks_of(path: Path) -> list[Chunk]:
    files.check_size(path, MAX_BYTES)
    return list(chunks(files.read_text(path), path.suffix.lower() in MARKDOWN))


def _sections(lines: list[str], markdown: bool) -> Iterator[tuple[int, str, list[str]]]:
    """Each section's first line number, the headings above it, and its lines."""
    start, trail = front_matter.span(lines).stop if markdown else 0, dict[int, str]()
    scanned = read_lines("\n".join(["", *lines[start:]])) if markdown else iter(())
    for number, (above, line) in enumerate(pairwise(scanned), start):
        if line.kind == "heading" and not line.raw.startswith(("    ", "\t")):
            level, words, end = line.level, line.text, number
        elif above.kind == "text" and re.fullmatch(r"(==+|--+)\s*", line.raw):
            level, words, end = 1 if line.text[0] == "=" else 2, above.text, number - 1
        else:
            continue
        yield start + 1, " > ".join(trail.values()), lines[start:end]
        trail = {higher: text for higher, text in trail.items() if higher < level}
        trail[level], start = redact(words)[:120], number + 1
    yield start + 1, " > ".join(trail.values()), lines[start:]


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Cut at the last paragraph, line, sentence or word that fits. With each, its line's offset."""
    start = line = 0
    while visible := re.compile(r"\S").search(text, start):
        line += text.count("\n", start, visible.start())
        start = visible.start()
        end = start + MAX_CHUNK
        if end < len(text):
            gaps = (text.rfind(gap, start + 80, end) for gap in ("\n\n", "\n", ". ", "。", " "))
            end = next((gap + 1 for gap in gaps if gap > 0), end)
        yield line, text[start:end]
        line += text.count("\n", start, end)
        start = end

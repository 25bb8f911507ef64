"""Claude Code's own memory folder: an index, MEMORY.md, and a file for each fact or topic."""

import os
import re
from pathlib import Path

from memhooks.base.model import AGENT, Note, derived_id, iso
from memhooks.exchange.mirroring import files_under, mirror
from memhooks.exchange.peers import iso_date, kept, markdown_files
from memhooks.exchange.rule_files import read_page, statements
from memhooks.store.intake import clean_text
from memhooks.store.store import Store

TOPIC = "Claude Code memory"
INDEX = "MEMORY.md"
_KINDS = {"user": "identity", "feedback": "preference"}


def recognises(path: Path) -> bool:
    folder = path.absolute() if path.is_dir() else path.absolute().parent
    is_candidate = folder.name == "memory" and (path.is_dir() or path.suffix == ".md")
    return is_candidate and (folder / INDEX).is_file()


def read(store: Store, path: Path) -> list[Note]:
    files = markdown_files(path) if path.is_dir() else [path]
    stated = {os.path.abspath(file): notes_in(file) for file in files}
    return mirror(store, deleted_from(store, path) | stated)


def deleted_from(store: Store, folder: Path) -> dict[str, list[Note]]:
    """The files that the folder no longer has, each stating nothing."""
    known = files_under(store, os.path.join(os.path.abspath(folder), ""))
    return {file: [] for file in known if not os.path.exists(file)}


def notes_in(file: Path, scope: str = "project") -> list[Note]:
    page, source = read_page(file), f"{TOPIC}/{file.name}"
    nested = page.front_matter.get("metadata")
    fields = page.front_matter | (kept(**nested) if isinstance(nested, dict) else {})
    kind = _KINDS.get(str(fields.get("type")).strip().lower(), "fact")
    dates = (iso_date(str(fields.get(key, ""))) for key in ("modified", "updated", "created"))
    at = next(filter(None, dates), "") or iso(file.stat().st_mtime)
    said = list(statements(page))
    if file.name == INDEX:
        said = [(cues, text) for cues, text in said if not _leads_to_a_file(text, file.parent)]
    found = {f"{source} {clean_text(text)}": (cues, text) for cues, text in said}
    description = str(page.front_matter.get("description", "")).strip()
    if "description" in page.front_matter and (said or description):
        # Such a file is one memory. It keeps its id through every edit, and so stays forgotten.
        found = {source: ([description], " ".join(t for _, t in said) or description)}
    return [
        Note(
            text, TOPIC, kind, "recall", source, AGENT, at, derived_id(key), cues=cues, scope=scope
        )
        for key, (cues, text) in found.items()
    ]


def _leads_to_a_file(line: str, folder: Path) -> bool:
    """Whether it is an entry of the index, which says less than the file that it begins with."""
    entry = re.match(r"[`*\[]*([\w./-]{1,200}\.md)\b", line)
    return bool(entry and (folder / entry[1]).is_file())

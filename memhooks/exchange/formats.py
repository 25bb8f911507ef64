"""The formats that memory is imported from and exported to, and telling them apart."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sized
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memhooks.base.errors import MemhooksError
from memhooks.base.text import counted
from memhooks.exchange import (
    chatgpt,
    claude_mem,
    claude_memory,
    codex_memories,
    documents,
    jsonl,
    kioku,
    memfmt,
    memfmt_export,
    memkraft,
    obsidian,
    rule_files,
)
from memhooks.exchange.peers import Share
from memhooks.store.store import Store
from memhooks.store.texts import is_editors

MAX_LISTED = 25
SKIPPED_FOLDERS = ("node_modules", "__pycache__", "venv")
UNPLACED = (
    "These folders are gone and their repository is unknown, so their sessions are kept apart. To "
    "add them to a repository, make the folder again as a worktree of it, and import again:"
)


class FormatReader(NamedTuple):
    recognises: Callable[[Path], bool]  # asked of files and of folders
    read: Callable[[Store, Path], Sized]  # writes to the store and returns what was new


class SharedReader(NamedTuple):
    """For a store that holds all of a user's projects."""

    recognises: Callable[[Path], bool]
    shares: Callable[[Path], Iterable[Share]]


def _is_jsonl(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson") and path.is_file()


# The first that recognises a path reads it.
READERS: dict[str, FormatReader] = {
    "memfmt": FormatReader(memfmt.recognises, memfmt.read),
    "memkraft": FormatReader(memkraft.recognises, memkraft.read),
    "kioku-lite": FormatReader(kioku.recognises, kioku.read),
    "obsidian": FormatReader(obsidian.recognises, obsidian.read),
    "claude-memory": FormatReader(claude_memory.recognises, claude_memory.read),
    "rules": FormatReader(rule_files.is_rule_file, rule_files.import_rule_file),
    "chatgpt": FormatReader(chatgpt.is_export, chatgpt.import_export),
    "jsonl": FormatReader(_is_jsonl, jsonl.import_rows),
    "documents": FormatReader(
        lambda path: path.is_file() and documents.recognises(path), documents.read
    ),
}
SHARED_READERS = {
    "claude-mem": SharedReader(claude_mem.recognises, claude_mem.shares),
    "codex-memories": SharedReader(codex_memories.recognises, codex_memories.shares),
}
RECOGNISERS = {name: reader.recognises for name, reader in (SHARED_READERS | READERS).items()}
WRITERS: dict[str, Callable[[Store, Path], int]] = {
    "jsonl": jsonl.export_rows,
    "memfmt": memfmt_export.write,
}


@dataclass
class Report:
    """What an import did."""

    added: int = 0  # memories, apart from those of transcripts
    sessions: int = 0
    known_sessions: int = 0
    filled_out: int = 0  # known sessions whose whole text was not yet kept
    commits: int = 0
    projects: list[str] = field(default_factory=list)
    learned: list[str] = field(default_factory=list)
    broken_lines: int = 0
    skipped: list[str] = field(default_factory=list)  # each with its reason
    unplaced: dict[str, str] = field(default_factory=dict)  # by project, its folder that is gone

    def record(self) -> dict[str, Any]:
        return asdict(self)

    def lines(self) -> list[str]:
        lines = []
        if self.sessions:
            projects = counted(len(self.projects), "project")
            lines.append(f"Imported {counted(self.sessions, 'session')} into {projects}.")
        if self.added:
            lines.append(f"Imported {counted(self.added, 'memory', 'memories')}.")
        if self.filled_out:
            lines.append(f"Added the whole text of {counted(self.filled_out, 'known session')}.")
        if self.commits:
            lines.append(f"Indexed {counted(self.commits, 'commit message')}.")
        lines = lines or ["Nothing new to import."]
        if self.known_sessions:
            lines.append(f"Already known: {counted(self.known_sessions, 'session')}.")
        if self.broken_lines:
            lines.append(f"Skipped {counted(self.broken_lines, 'broken line')}.")
        lines += _first([f"Skipped {reason}" for reason in self.skipped])
        if self.unplaced:
            lines.append(UNPLACED)
            lines += _first([f"  {folder}" for folder in self.unplaced.values()])
        return lines + _first([f"- {notice}" for notice in self.learned])


def _first(lines: list[str]) -> list[str]:
    more = [f"… and {len(lines) - MAX_LISTED} more"] if len(lines) > MAX_LISTED else []
    return lines[:MAX_LISTED] + more


def format_of(path: Path) -> str:
    """Empty if no reader recognises the file or folder."""
    return next((name for name, recognises in RECOGNISERS.items() if recognises(path)), "")


def sources(path: Path, recognise: Callable[[Path], str]) -> Iterator[tuple[str, Path]]:
    """Each thing at or under the path that is recognised, with its format."""
    if name := recognise(path):
        yield name, path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            is_wanted = not (is_editors(child.name) or (child.is_dir() and _is_passed_over(child)))
            if is_wanted and os.access(child, os.R_OK):
                yield from sources(child, recognise)


def _is_passed_over(folder: Path) -> bool:
    is_agents = rule_files.AGENT_FOLDER.fullmatch
    is_hidden = folder.name.startswith(".") and not is_agents(folder.name)
    holds_copies = folder.name == "worktrees" and is_agents(folder.parent.name)
    return bool(is_hidden or holds_copies or folder.is_symlink() or folder.name in SKIPPED_FOLDERS)


def export_path(store: Store, path: Path, format: str | None = None) -> int:
    """Write the user's and the project's memories, and return how many there were."""
    if format is None and path.suffix.lower() not in (".jsonl", ".ndjson"):
        raise MemhooksError(f"name a .jsonl file, or give --format: {', '.join(WRITERS)}")
    return WRITERS[known_format(format or "jsonl", WRITERS)](store, path)


def known_format(name: str, formats: Collection[str]) -> str:
    if name.lower() not in formats:
        raise MemhooksError(f"{name!r} is not a format: choose from {', '.join(formats)}")
    return name.lower()

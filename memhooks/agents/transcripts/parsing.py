"""What the transcript readers share."""

import json
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Any, BinaryIO

from memhooks.base.errors import MemhooksError
from memhooks.base.events import Event
from memhooks.base.model import timestamp

MAX_LINE = 64 * 2**20  # bytes; a record with pasted images takes several million
_BUFFER = 2**17  # bytes, so that most lines are read in one piece
_NO_NAME = re.compile("[\0\ud800-\udfff]")

Record = dict[str, Any]
# What a record of an unexpected shape makes a reader raise.
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError, MemhooksError)


@dataclass
class Transcript:
    """A file that is read a line at a time. Broken lines are counted and passed over."""

    path: Path
    broken: int = 0
    start: int = 0  # the byte from which it is read
    repository: str = ""  # its URL or folder, once a record has named it

    def records(self) -> Iterator[Record]:
        lines = self._unpacked_lines() if is_compressed(self.path) else self._plain_lines()
        for line in lines:
            if isinstance(record := _decoded(line), dict):
                yield record
            elif line.removeprefix(BOM_UTF8).strip():
                self.broken += 1

    def _plain_lines(self) -> Iterator[bytes]:
        with open(self.path, "rb", _BUFFER) as file:
            file.seek(self.start)
            yield from _lines(file)

    def _unpacked_lines(self) -> Iterator[bytes]:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        with zstd.open(self.path) as file:
            try:
                yield from _lines(file)
            except (zstd.ZstdError, EOFError):
                self.broken += 1

    def events(
        self, records: Iterator[Record], read: Callable[[Record], Iterator[Event]]
    ) -> Iterator[Event]:
        for record in records:
            try:
                if found := list(read(record)):
                    yield from self.sound(found)
            except MISSHAPEN:
                self.broken += 1

    def sound(self, events: Iterable[Event]) -> Iterator[Event]:
        """Without those whose names, which become keys and paths, are not plain text."""
        for event in events:
            names = (event.session, event.cwd, event.subagent, event.call, event.branch)
            if {*map(type, names)} == {str} and not _NO_NAME.search("".join(names)):
                yield event
            else:
                self.broken += 1


def is_compressed(path: Path) -> bool:
    """Codex compresses a rollout that has not been used for a week."""
    return path.name.lower().endswith(".jsonl.zst")


def _lines(file: BinaryIO | BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: file.readline(MAX_LINE), b"")


def _decoded(line: bytes) -> object:
    """None for a broken line. The quick parser refuses half an emoji, which hosts do write."""
    import pydantic_core

    try:
        return pydantic_core.from_json(line)
    except ValueError:
        with suppress(ValueError, RecursionError):
            return json.loads(line.decode("utf-8-sig", "replace"))
    return None


def time_of(record: Record) -> float:
    return timestamp(record["timestamp"])


def text_of(content: str | list[Record] | None) -> str:
    """A message's words, whether it is a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if part.get("text"))

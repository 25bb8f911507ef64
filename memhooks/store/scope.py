"""A folder of pages with one owner: the user, a project or a team."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from memhooks import files
from memhooks.errors import MemhooksError
from memhooks.home import Home, check_format, mark_format
from memhooks.model import text_hash
from memhooks.store.page import Page

MAX_PAGE_BYTES = 128 * 2**20
TOMBSTONES = "forgotten.txt"
# Their Markdown is not lists of memories.
OTHER_FOLDERS = ("cards", "procedures", "inbox", "review")
# Hooks write cards and procedures, so those never wait behind a long import of pages.
LOCKS = ("pages", "procedures", "cards")


@dataclass(frozen=True, slots=True)
class Scope:
    name: str
    folder: Path
    home: Home

    @contextmanager
    def lock(self, *parts: str, timeout: float = files.LOCK_TIMEOUT) -> Iterator[None]:
        """Take the lock on the pages, or on those of `LOCKS` named. Every write holds one."""
        key = text_hash(os.fsencode(self.folder).hex())[:16]
        with ExitStack() as held:
            for part in sorted(parts or ("pages",), key=LOCKS.index):
                held.enter_context(self.home.lock(f"{key}-{part}", timeout))
            if (self.folder / "FORMAT").exists():
                check_format(self.folder)
            else:
                mark_format(self.folder)
            yield

    def read(self, name: str) -> Page:
        """The page at that path; an empty one if there is none."""
        path = self.path(name)
        if path.exists() and path.stat().st_size > MAX_PAGE_BYTES:
            raise MemhooksError(f"{path} is over {MAX_PAGE_BYTES >> 20} MB: split it")
        return Page(files.read_text(path, keep_bom=True), name, self.name)

    def write(self, name: str, text: str, *, flush: bool = True) -> None:
        content = text.encode()
        if len(content) > MAX_PAGE_BYTES:
            raise MemhooksError(f"{name} would be over {MAX_PAGE_BYTES >> 20} MB: use more topics")
        files.write_atomically(self.path(name), content, flush=flush)

    def path(self, name: str) -> Path:
        if os.path.isabs(name) or ".." in name.replace("\\", "/").split("/"):
            raise MemhooksError(f"{name!r} is not a page of this store")
        return self.folder / name

    def walk(self, within: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Each page of memories, and each folder that may hold some, by its path in the scope."""
        try:
            entries = list(os.scandir(self.folder / within))
        except OSError:
            return
        for entry in entries:
            name = within + entry.name
            if entry.name.startswith(".") or name in OTHER_FOLDERS:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield name, entry
                yield from self.walk(f"{name}/")
            elif name.lower().endswith(".md") and entry.is_file():
                yield name, entry

    def page_names(self) -> list[str]:
        return sorted(name for name, entry in self.walk() if entry.is_file())

    def tombstones(self) -> set[str]:
        """The ids and text hashes of what was forgotten, and the ids of rejected proposals."""
        return set(files.read_text(self.folder / TOMBSTONES).split())

    def bury(self, marks: Iterable[str]) -> None:
        with self.lock():
            known = self.tombstones()
            self.write(TOMBSTONES, "".join(f"{mark}\n" for mark in sorted(known.union(marks))))

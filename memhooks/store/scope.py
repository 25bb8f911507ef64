"""A folder of pages with one owner: the user, a project or a team."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from memhooks.base import files
from memhooks.base.errors import ForbiddenError, MemhooksError
from memhooks.base.home import FORMAT, Home, check_format
from memhooks.base.model import exact_hash
from memhooks.store import changes, folders, team
from memhooks.store.page import Page
from memhooks.store.texts import decode, encode, folded, is_conflict_copy, is_kept, is_utf8

MAX_PAGE_BYTES = files.MAX_TEXT_BYTES
TOMBSTONES = "forgotten.txt"
# Their Markdown is not lists of memories.
OTHER_FOLDERS = ("cards", "procedures", "inbox", "review")
# Hooks write cards and procedures, so those never wait behind a long import of pages.
LOCKS = ("pages", "procedures", "cards")
# Lets git merge two branches that each added a line to the same team page.
TEAM_ATTRIBUTES = f"*.md merge=union\n{TOMBSTONES} merge=union\n"

OnWrite = Callable[[str, str, str], None]  # is told an action, a scope, and an id or a path


@dataclass(frozen=True, slots=True)
class Scope:
    name: str
    folder: Path
    home: Home
    on_write: OnWrite | None = None
    writable: str = ""  # in a team that the server keeps, the one folder that this user may change
    project: "Scope | None" = None  # for a repository's team, the scope whose history records it

    @property
    def key(self) -> str:
        """Names this folder's locks."""
        return exact_hash(os.fsencode(self.folder))[:16]

    @property
    def is_in_repository(self) -> bool:
        """Whether this is a repository's team folder, which any committer can change."""
        return self.name == "team" and self.folder.name == ".memhooks"

    @property
    def write_log(self) -> Path:
        """The writes that wait to be committed to this scope's history."""
        return self.folder / ".git" / "memhooks-writes"

    def lock_write_log(self) -> AbstractContextManager[None]:
        """While this is held, every write is either in the log or not yet on its page."""
        return self.home.lock(f"{self.key}-writes")

    @contextmanager
    def lock(self, *parts: str, timeout: float = files.LOCK_TIMEOUT) -> Iterator[None]:
        """Take the lock on the pages, or on those of `LOCKS` named. Every write holds one."""
        with ExitStack() as held:
            for part in sorted(parts or ("pages",), key=LOCKS.index):
                held.enter_context(self.home.lock(f"{self.key}-{part}", timeout))
            if self.path("FORMAT").exists():
                check_format(self.folder)
            else:
                self.write("FORMAT", f"{FORMAT}\n")
                if self.is_in_repository and not self.path(".gitattributes").exists():
                    self.write(".gitattributes", TEAM_ATTRIBUTES)
            yield

    def read(self, name: str) -> Page:
        """The page at that path; an empty one if there is none."""
        return Page(files.read_text(self.path(name), keep_bom=True), name, self.name)

    def write(self, name: str, text: str, *, flush: bool = True) -> None:
        content = encode(text)
        if len(content) > MAX_PAGE_BYTES:
            raise MemhooksError(f"{name} would be over {MAX_PAGE_BYTES >> 20} MB: use more topics")
        with self._changing(name, text):
            files.write_atomically(self.path(name), content, flush=flush)
        if self.on_write and name.partition("/")[0] in (*OTHER_FOLDERS, TOMBSTONES):
            self.on_write("page.written", self.name, name)

    def delete(self, name: str) -> None:
        with self._changing(name, None):
            files.remove(self.path(name))
        if self.on_write:
            self.on_write("page.removed", self.name, name)

    def may_write(self, name: str) -> bool:
        return name.startswith(self.writable) or name == "FORMAT"

    def path(self, name: str) -> Path:
        if os.path.isabs(name) or ".." in name.replace("\\", "/").split("/"):
            raise MemhooksError(f"{name!r} is not a page of this store")
        if self.is_in_repository:
            team.check_path(self, name)
        return self.folder / name

    def walk(self, toward: str = "") -> Iterator[tuple[str, folders.FolderEntry]]:
        """Each page of memories, and each folder or link that may lead to some, by its path.

        With `toward`, only those on the way to that path, however it is spelled.
        """
        follows_links = not self.is_in_repository

        def wanted(name: str, entry: folders.FolderEntry) -> bool:
            if entry.name.startswith(".") or name in OTHER_FOLDERS or not is_utf8(name):
                return False
            if toward and not folded(toward).startswith(folded(name)):
                return False
            if entry.is_symlink():
                return follows_links
            return os.access(entry, os.R_OK | os.X_OK) if entry.is_dir() else is_page(entry)

        with suppress(MemhooksError):  # a team folder that is a link has no pages
            yield from folders.walk(self.path(""), wanted)

    def is_spelled_so(self, name: str) -> bool:
        """Whether the page surely has that very path. macOS and Windows find it in any case."""
        path = self.path(name)
        return path.exists() and not path.with_suffix(path.suffix.swapcase()).exists()

    def spelled(self, name: str) -> str:
        """The page's path as it is on disk, where its letter case or accents may differ."""
        if self.is_spelled_so(name):
            return name
        near = (known for known, entry in self.walk(toward=name) if is_page(entry))
        return min((known for known in near if folded(known) == folded(name)), default=name)

    def listed(self, folder: str, suffix: str = ".md") -> list[Path]:
        """The files of that kind in one of `OTHER_FOLDERS`, without stray copies."""
        paths = list(self.path(folder).glob(f"*{suffix}"))
        if folder != "inbox":  # a copy there may hold a note that has not been read yet
            paths = [path for path in paths if not is_conflict_copy(path.name)]
        return [p for p in paths if is_kept(p.name) and is_utf8(p.name) and os.path.isfile(p)]

    def page_names(self) -> list[str]:
        return sorted(name for name, entry in self.walk() if is_page(entry))

    def tombstones(self) -> set[str]:
        """The ids and text hashes of what was forgotten, and the ids of rejected proposals."""
        if self.is_in_repository and not team.is_trusted(self):
            return set()
        return self._marks()

    def add_tombstones(self, marks: Iterable[str]) -> None:
        with self.lock():
            self.write(TOMBSTONES, tombstone_text(self._marks().union(marks)))

    def _marks(self) -> set[str]:
        # A sync tool's conflict copy of the file may hold some that the file itself lacks.
        names = [path.name for path in self.folder.glob(TOMBSTONES.replace(".", "*."))]
        return {mark for name in names for mark in files.read_text(self.path(name)).split()}

    @contextmanager
    def _changing(self, name: str, text: str | None) -> Iterator[None]:
        """Every write and deletion passes here. The user's own change keeps a team's trust."""
        if not self.may_write(name):
            raise ForbiddenError("a team shares memories, and each user changes only their own")
        trust = team.own_change(self, name, text) if self.is_in_repository else nullcontext()
        with trust, self._logged(name, text):
            yield
        changes.note_write(name)

    @contextmanager
    def _logged(self, name: str, text: str | None) -> Iterator[None]:
        owner = self.project if self.name == "team" else self
        if not (
            owner and is_undoable(name) and (change := changes.change_for(name)) and _has_git()
        ):
            yield
            return
        with owner.lock_write_log():
            path = self.path(name)
            before = decode(path.read_bytes()) if path.is_file() else None
            before_at = changes.written_at(path)
            yield
            if before != text:
                is_team = owner is not self
                write = changes.Write(change, time.time(), is_team, name, before, before_at, text)
                with suppress(OSError):  # the page is saved, and will pass for edited by hand
                    changes.append(owner.write_log, write)


@cache
def _has_git() -> bool:
    from shutil import which

    return bool(which("git"))


def is_undoable(name: str) -> bool:
    """Tombstones and the runs of procedures only ever grow."""
    return is_kept(name) and name not in ("FORMAT", TOMBSTONES) and "procedures/runs/" not in name


def is_page(entry: os.DirEntry[str]) -> bool:
    name = entry.name
    return (
        name.lower().endswith(".md") and not name.startswith((".", "~$")) and files.is_file(entry)
    )


def tombstone_text(marks: Iterable[str]) -> str:
    return "".join(f"{mark}\n" for mark in sorted(marks))


def holds_memories(name: str) -> bool:
    """Whether the file at that path in a scope is a page of memories."""
    return name.lower().endswith(".md") and name.partition("/")[0] not in OTHER_FOLDERS

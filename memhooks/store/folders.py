"""Listing a folder tree in which some folders are symbolic links."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path

FolderEntry = os.DirEntry[str]


def walk(
    top: Path,
    wanted: Callable[[str, FolderEntry], bool],
    on_error: Callable[[str], object] = str,
) -> Iterator[tuple[str, FolderEntry]]:
    """Each wanted entry below `top` with its relative path. A folder comes before it is listed.

    Links to folders are followed, but no folder is listed twice, and a link that leads upward is
    left out. `on_error` gets the path of each folder that cannot be listed, ending in a slash.
    """
    real_top, seen = os.path.realpath(top), set[str]()
    waiting: deque[tuple[str, str, FolderEntry | None]] = deque([("", real_top, None)])
    while waiting:
        within, real, folder = waiting.popleft()
        if real in seen:
            continue
        seen.add(real)
        if folder:
            yield within[:-1], folder
        try:
            entries = sorted(os.scandir(top / within), key=attrgetter("name"))
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                on_error(within)
            continue
        for entry in entries:
            if not wanted(name := within + entry.name, entry):
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting.appendleft((f"{name}/", os.path.join(real, entry.name), entry))
            elif not (entry.is_symlink() and os.path.isdir(entry)):
                yield name, entry
            else:
                target = os.path.realpath(entry)
                if not any(Path(below).is_relative_to(target) for below in (real, real_top)):
                    waiting.append((f"{name}/", target, entry))  # last: real paths are preferred


def is_visible(name: str, entry: FolderEntry) -> bool:
    return not entry.name.startswith(".")


def is_broken_link(entry: FolderEntry) -> bool:
    """Its target is gone, or is on a disk that is not mounted just now."""
    return entry.is_symlink() and not os.path.exists(entry)

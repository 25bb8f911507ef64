"""Asking the Linux kernel what changed in some folders, to spare a look at every file."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


class Watch:
    """False until it is opened, where the kernel has no such thing, and after any failure."""

    def __init__(self) -> None:
        self._kernel: Any = None
        self._labels: dict[int, str] = {}

    def __bool__(self) -> bool:
        return self._kernel is not None

    def open(self) -> None:
        if sys.platform == "linux" and not self:
            from inotify_simple import INotify

            with suppress(OSError):
                self._kernel = INotify()

    def close(self) -> None:
        if self:
            self._kernel.close()
        self._kernel, self._labels = None, {}

    def add(self, folder: Path | str, label: str = "") -> None:
        """Call this before listing the folder, so that no change falls in between."""
        if self:
            from inotify_simple import flags, masks

            reading = flags.ACCESS | flags.OPEN | flags.CLOSE_NOWRITE
            try:
                self._labels[self._kernel.add_watch(folder, masks.ALL_EVENTS & ~reading)] = label
            except OSError:
                self.close()

    def changes(self) -> list[tuple[str | None, str]]:
        """Since the last call: each name, after its folder's label or None if it is no file."""
        from inotify_simple import flags

        return [
            (None if e.mask & flags.ISDIR or not e.name else self._labels.get(e.wd), e.name)
            for e in self._kernel.read(timeout=0)
        ]

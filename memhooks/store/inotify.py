"""Asking the Linux kernel what changed in some folders, to spare a look at every file."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


class Watch:
    """A watch is false until it is opened, on other systems than Linux, and after a failure."""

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
        """The changes since the last call, as (folder's label, name). A folder's has no label."""
        from inotify_simple import flags

        return [
            (None if e.mask & flags.ISDIR or not e.name else self._labels.get(e.wd), e.name)
            for e in self._kernel.read(timeout=0)
        ]

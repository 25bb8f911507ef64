"""Finding which pages changed. A long-lived process on Linux asks the kernel, not each file."""

import sys
from contextlib import suppress
from typing import Any

from memhooks import files
from memhooks.store.scope import Scope
from memhooks.store.texts import is_utf8

# Fewer pages than this are quicker to look at than a watch is to set up and close.
WORTH_WATCHING = 32


class Changes:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._stamps: dict[str, str] = {}
        self._kernel: Any = None
        self._folders: dict[int, str] = {}
        self._symlinks: set[str] = set()

    def stamps(self) -> dict[str, str]:
        """A stamp for each page. The very same object is returned while nothing has changed."""
        touched = self._touched() if self._kernel else None
        if touched is None:
            found = self._scan()
            if found != self._stamps:
                self._stamps = found
        else:
            now = {name: files.stamp(self.scope.folder / name) for name in touched}
            if any(stamp != self._stamps.get(name, "") for name, stamp in now.items()):
                self._stamps = {k: stamp for k, stamp in (self._stamps | now).items() if stamp}
        return self._stamps

    def close(self) -> None:
        if self._kernel:
            self._kernel.close()
        self._kernel, self._folders = None, {}

    def _scan(self) -> dict[str, str]:
        if sys.platform == "linux" and len(self._stamps) >= WORTH_WATCHING and not self._kernel:
            from inotify_simple import INotify

            with suppress(OSError):
                self._kernel = INotify()
        self._watch("")
        stamps, self._symlinks = {}, set()
        for name, entry in self.scope.walk():
            if entry.is_dir():
                self._watch(f"{name}/")
            elif stamp := files.stamp(entry.path):
                stamps[name] = stamp
                if entry.is_symlink():
                    self._symlinks.add(name)
        return stamps

    def _watch(self, within: str) -> None:
        if self._kernel:
            from inotify_simple import flags, masks

            reading = flags.ACCESS | flags.OPEN | flags.CLOSE_NOWRITE
            try:
                watch = self._kernel.add_watch(
                    self.scope.folder / within, masks.ALL_EVENTS & ~reading
                )
                self._folders[watch] = within
            except OSError:
                self.close()

    def _touched(self) -> set[str] | None:
        """The pages that may have changed, or None if folders did and all must be seen again."""
        from inotify_simple import flags

        touched, whole = set(self._symlinks), False
        for event in self._kernel.read(timeout=0):
            if event.name.startswith("."):
                continue
            if event.mask & flags.ISDIR or not event.name or event.wd not in self._folders:
                whole = True
            elif event.name.lower().endswith(".md") and is_utf8(event.name):
                name = self._folders[event.wd] + event.name
                touched.add(name)
                if (self.scope.folder / name).is_symlink():
                    self._symlinks.add(name)
        return None if whole or not self.scope.folder.is_dir() else touched

"""Finding which pages changed. A long-lived process asks the kernel, not each file."""

import os

from memhooks.base import files
from memhooks.store.scope import Scope, is_page
from memhooks.store.texts import is_utf8
from memhooks.store.watch import Watch

# Fewer pages than this are quicker to look at than a watch is to set up and close.
WORTH_WATCHING = 32


class PageStamps:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._stamps: dict[str, str] = {}
        self._watch = Watch()
        self._symlinks: set[str] = set()  # pages whose changes the kernel does not report
        self._folder_links: dict[str, int] = {}  # other links, with the inode that each leads to

    def stamps(self) -> dict[str, str]:
        """A stamp for each page. The very same object is returned while nothing has changed."""
        if not os.path.isdir(self.scope.folder):
            self.close()
            self._stamps = self._stamps and {}
            return self._stamps
        touched = self._touched() if self._watch else None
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
        self._watch.close()

    def _scan(self) -> dict[str, str]:
        if len(self._stamps) >= WORTH_WATCHING:
            self._watch.open()
        self._watch.add(self.scope.folder)
        stamps, self._symlinks, self._folder_links = {}, set(), {}
        for name, entry in self.scope.walk():
            is_link = entry.is_symlink()
            if is_page(entry) if is_link else entry.is_file():
                if stamp := files.stamp(entry.path):
                    stamps[name] = stamp
                if is_link:
                    self._symlinks.add(name)
                continue
            if is_link:
                self._folder_links[name] = files.inode(entry.path)
            if os.path.isdir(entry):
                self._watch.add(entry.path, f"{name}/")
        return stamps

    def _touched(self) -> set[str] | None:
        """The pages that may have changed, or None if folders did and all must be seen again."""
        touched, folder = set(self._symlinks), self.scope.folder
        whole = any(files.inode(folder / name) != was for name, was in self._folder_links.items())
        for within, file in self._watch.changes():
            if file.startswith("."):
                continue
            if within is None or os.path.islink(folder / within / file):
                whole = True
            elif file.lower().endswith(".md") and is_utf8(file):
                touched.add(within + file)
        return None if whole else touched

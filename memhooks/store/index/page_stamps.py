"""Finding which pages changed. A long-lived process on Linux asks the kernel, not each file."""

from memhooks.base import files
from memhooks.store.inotify import Watch
from memhooks.store.scope import Scope
from memhooks.store.texts import is_utf8

# Fewer pages than this are quicker to look at than a watch is to set up and close.
WORTH_WATCHING = 32


class PageStamps:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._stamps: dict[str, str] = {}
        self._watch = Watch()
        self._symlinks: set[str] = set()

    def stamps(self) -> dict[str, str]:
        """A stamp for each page. The very same object is returned while nothing has changed."""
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
        stamps, self._symlinks = {}, set()
        for name, entry in self.scope.walk():
            if entry.is_dir():
                self._watch.add(entry.path, f"{name}/")
            elif stamp := files.stamp(entry.path):
                stamps[name] = stamp
                if entry.is_symlink():
                    self._symlinks.add(name)
        return stamps

    def _touched(self) -> set[str] | None:
        """The pages that may have changed, or None if folders did and all must be seen again."""
        touched, whole = set(self._symlinks), False
        for within, file in self._watch.changes():
            if file.startswith("."):
                continue
            if within is None:
                whole = True
            elif file.lower().endswith(".md") and is_utf8(file):
                name = within + file
                touched.add(name)
                if (self.scope.folder / name).is_symlink():
                    self._symlinks.add(name)
        return None if whole or not self.scope.folder.is_dir() else touched

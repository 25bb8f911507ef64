"""Which project a folder belongs to, found without writing anything into it.

A remote names a project. A checkout stays with the project it was first seen in, by the
home's `checkouts.json`, so `git init`, moving it or adding a remote later changes nothing.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from memhooks.base import files, git
from memhooks.base.home import Home, check_format
from memhooks.base.model import exact_hash

Checkouts = dict[str, dict[str, str]]
_FIELDS = {"config", "birthmark", "remote", "chosen", "project"}


@dataclass(frozen=True, slots=True)
class Project:
    id: str
    root: Path  # this worktree, or the folder itself where there is no git
    git_dir: Path | None = None
    remote: str = ""  # as host/owner/name

    @property
    def name(self) -> str:
        return self.id.rpartition("-")[0] or self.id

    def branch(self) -> str:
        """Empty on a detached HEAD and without git."""
        head = self._head_file()
        if head.endswith("/.invalid"):  # the reftable backend keeps HEAD elsewhere
            return git.ask(self.root, "branch", "--show-current") or ""
        name = head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""
        return os.fsencode(name).decode(errors="backslashreplace")

    def commit(self) -> str:
        """Empty before the first commit and without git."""
        head = self._head_file()
        if self.git_dir is None or not head.startswith("ref: "):
            return head
        loose = _first_line(_common_dir(self.git_dir) / head.removeprefix("ref: "))
        return loose or git.ask(self.root, "rev-parse", "--verify", "-q", "HEAD") or ""

    def relative(self, path: str, cwd: Path | str | None = None) -> str:
        """A path as from the worktree's top, or absolute if it lies outside."""
        whole = os.path.normpath(os.path.join(cwd or self.root, path.replace("\0", "")))
        top = f"{self.root}{os.sep}"
        if not whole.startswith(top):
            whole = os.path.realpath(whole)
        return whole.removeprefix(top).replace(os.sep, "/")

    def _head_file(self) -> str:
        return _first_line(files.within(self.git_dir, "HEAD")) if self.git_dir else ""


def find_project(home: Home, folder: Path | str) -> Project:
    """The project of a folder, which need not exist any more."""
    start = os.path.realpath(folder)
    found = _find_git(start)
    if found is None:
        return Project(_folder_id(start, _checkouts(home)), Path(start))
    root, git_dir = found
    common = _common_dir(git_dir)
    checkout = _checkouts(home).get(str(common))
    if checkout is None or checkout["config"] != files.stamp(files.within(common, "config")):
        checkout = _register(home, root, common)
    return Project(checkout["chosen"] or checkout["project"], root, git_dir, checkout["remote"])


def plain_remote(url: str, base: Path) -> str:
    """One spelling for a remote's SSH and HTTPS addresses, with no credentials."""
    url = url.strip().removeprefix("file://")
    if os.path.isabs(url) or not re.match(r"[^/]+:", url):
        return _as_remote(os.path.realpath(base / url))
    url, has_scheme = re.subn(r"^[\w+]+://", "", url)
    url = re.sub(r"^[^/]*@|\?.*", "", url)
    url = re.sub(r"^([^/:]+):\d*(?=/)" if has_scheme else r"^([^/:]+):/?", r"\1/", url)
    return re.sub("/+", "/", url).rstrip("/").removesuffix(".git").lower()


def _as_remote(repository: Path | str) -> str:
    return str(repository).removesuffix(f"{os.sep}.git")


def _find_git(start: str) -> tuple[Path, Path] | None:
    folder = start
    while True:
        marker = os.path.join(folder, ".git")
        if os.path.isfile(os.path.join(marker, "HEAD")):
            return Path(folder), Path(marker)
        if os.path.isfile(marker):
            target = _first_line(Path(marker)).removeprefix("gitdir: ")
            if os.path.isfile(os.path.join(folder, target, "HEAD")):
                return Path(folder), Path(os.path.realpath(os.path.join(folder, target)))
        folder, child = os.path.split(folder)
        if not child:
            return None


def _common_dir(git_dir: Path) -> Path:
    if git_dir.name == ".git":
        return git_dir
    return Path(os.path.realpath(git_dir / _first_line(git_dir / "commondir")))


def _first_line(path: Path) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""


def _project_id(name: str, identity: str) -> str:
    return f"{_folder_name(name)}-{exact_hash(os.fsencode(identity))[:10]}"


def _folder_id(folder: str, known: Checkouts) -> str:
    """For a folder without git. A repository begun in it takes the id along when it moves."""
    taken = {checkout["project"] for checkout in known.values()}
    ids = (_project_id(os.path.basename(folder), folder + "/" * n) for n in range(len(taken) + 1))
    return next(id for id in ids if id not in taken)


def _folder_name(name: str, limit: int = 40) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip(".-")[:limit] or "project"


def _checkouts(home: Home) -> Checkouts:
    path = files.within(home.path, "checkouts.json")
    return _read_checkouts(path, files.stamp(path))


@lru_cache(maxsize=8)
def _read_checkouts(path: Path, stamp: str) -> Checkouts:
    """If the file is lost most ids come back the same, being derived from the repositories."""
    found = files.read_table(path).items()
    return {place: e for place, e in found if isinstance(e, dict) and e.keys() >= _FIELDS}


def _register(home: Home, root: Path, common: Path) -> dict[str, str]:
    check_format(home.memory)
    # Writing a file and its folder moves their times, but git writes these once and mv keeps them.
    oldest = next(p for p in (common / "description", common / "refs", common) if p.exists())
    status = oldest.stat()
    config, settings = files.stamp(common / "config"), _git_settings(common / "config")
    chosen = settings.get("memhooks.project", "")
    urls = (v for k, v in settings.items() if k.startswith("remote.") and k.endswith(".url"))
    url = settings.get("remote.origin.url") or next(urls, "")
    checkout = {
        "config": config,
        "birthmark": str(status.st_mtime_ns if oldest.is_file() else status.st_ino),
        "remote": url and plain_remote(url, root),
        "chosen": chosen and _folder_name(chosen, 60),
    }
    checkout["project"] = _project_of(home, common, checkout)
    # A read-only home can still be read: the id is simply worked out again next time.
    with suppress(OSError, files.BusyError), home.lock("checkouts", 0.3):
        known = _checkouts(home) | {str(common): checkout}
        files.write_atomically(home.path / "checkouts.json", json.dumps(known, indent=1))
    return checkout


def _git_settings(config: Path) -> dict[str, str]:
    """Read here: git may be slow, off a hook's PATH, or unwilling in another user's checkout."""
    settings, section = dict[str, str](), ""
    for line in os.fsdecode(config.read_bytes()).splitlines() if config.exists() else ():
        if header := re.match(r'\s*\[([\w.-]+)(?:\s+"(.*)")?\]', line):
            section = ".".join(filter(None, [header[1].lower(), header[2]]))
        elif entry := re.match(r"\s*([\w-]+)\s*=(.*)", line):
            pieces = re.findall(r'\\.|"(?:\\.|[^"\\])*"|[;#].*|.', entry[2])
            value = "".join(piece for piece in pieces if piece[0] not in ";#").strip()
            settings.setdefault(f"{section}.{entry[1].lower()}", re.sub(r'\\(.)|"', r"\1", value))
    return settings


def _project_of(home: Home, common: Path, checkout: dict[str, str]) -> str:
    remote, birthmark, known = checkout["remote"], checkout["birthmark"], _checkouts(home)
    # An inode is used again, and an archive can give many checkouts the same whole second.
    is_telling = int(birthmark) > 10**17 and not birthmark.endswith("0" * 9)
    for path, other in known.items():
        alike = other["remote"] == remote and Path(path).parent.name == common.parent.name
        moved = (is_telling or alike) and not os.path.exists(path)
        if other["birthmark"] == birthmark and (path == str(common) or moved):
            return other["project"]
    own = _project_id(os.path.basename(_as_remote(common)), f"{common} {birthmark}")
    if (home.memory / "projects" / own).is_dir():  # from before it had a remote
        return own
    for path, other in known.items():
        cloned = remote == _as_remote(path) or other["remote"] == _as_remote(common)
        if cloned or (remote and remote == other["remote"]):
            return other["project"]
    before_git = _folder_id(_as_remote(common), known)
    was_used = (home.memory / "projects" / before_git, home.journal / before_git)
    if any(map(os.path.isdir, was_used)) and "\tclone: " not in _first_line(common / "logs/HEAD"):
        return before_git
    if not remote:
        return own
    name = os.path.basename(remote).removesuffix(".git")
    derived = _project_id(name, remote)
    # A template's first clone keeps that id after it is pointed at a remote of its own.
    taken = any(other["project"] == derived for other in known.values())
    return _project_id(name, f"{remote} {birthmark}") if taken else derived

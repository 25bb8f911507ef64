"""Which project a folder belongs to, found without writing anything into it.

A remote names a project. A checkout stays with the project it was first seen in, by the
home's `checkouts.json`, so `git init`, moving it or adding a remote later changes nothing.
Only when two checkouts of a project go to different remotes does the later one leave it.
"""

import json
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from memhooks.base import files, git
from memhooks.base.home import Home, check_format
from memhooks.base.model import exact_hash
from memhooks.base.remotes import as_remote, git_settings, is_same_repository, plain_remote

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
        """Empty on a detached HEAD and without git. During a rebase, the one that is rebased."""
        head = self._head_file()
        if head.endswith("/.invalid"):  # the reftable backend keeps HEAD elsewhere
            return git.ask(self.root, "branch", "--show-current") or ""
        if self.git_dir and not head.startswith("ref: "):
            states = (self.git_dir / f"rebase-{kind}" / "head-name" for kind in ("merge", "apply"))
            head = "ref: " + "".join(map(_first_line, states))
        name = head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/") else ""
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
        whole = os.path.normpath(os.path.join(cwd or self.root, native(path).replace("\0", "")))
        top = f"{self.root}{os.sep}"
        if not whole.startswith(top):
            whole = os.path.realpath(whole)
        return whole.removeprefix(top).replace(os.sep, "/")

    def git_file(self, *names: str) -> Path:
        """A path in the git folder that all worktrees of this clone share."""
        return _common_dir(self.git_dir or self.root / ".git").joinpath(*names)

    def _head_file(self) -> str:
        return _first_line(files.within(self.git_dir, "HEAD")) if self.git_dir else ""


def native(path: str) -> str:
    """Windows' usual spelling of a path, for a URI's, Git Bash's and the extended-length one."""
    if os.name != "nt":
        return path
    path = re.sub(r"^\\\\\?\\(?:UNC(\\))?", r"\1\1", path)
    return re.sub(r"^/([A-Za-z]):?(?:/|$)", r"\1:/", path)


def path_from(top: Path | str, path: str) -> str:
    """A relative path with forward slashes, or the whole path if it is on another drive."""
    with suppress(ValueError):
        path = os.path.relpath(path, top)
    return path.replace(os.sep, "/")


def find_project(home: Home, folder: Path | str) -> Project:
    """The project of a folder, which need not exist any more."""
    start = os.path.realpath(native(os.fspath(folder)))
    found = _find_git(start)
    if found is None or _is_only_below_dotfiles(start, found[0]):
        return _without_git(home, start)
    root, git_dir = found
    common = _common_dir(git_dir)
    checkout = _checkouts(home).get(str(common))
    if checkout is None or checkout["config"] != files.stamp(files.within(common, "config")):
        checkout = _register(home, root, common)
    return Project(checkout["chosen"] or checkout["project"], root, git_dir, checkout["remote"])


def project_of_removed(home: Home, folder: str, repository: str) -> Project | None:
    """The project of a worktree or clone that is gone, if anything still tells.

    `repository` is the URL or folder that a transcript gives for it, if any. The project's root is
    a checkout that is still there, or else `folder`.
    """
    is_folder = os.path.isdir(repository)
    if (above := find_project(home, repository if is_folder else folder)).git_dir:
        return above
    known, removed = _checkouts(home), Path(os.path.realpath(folder))
    remote = plain_remote(repository, removed) if repository and not is_folder else ""
    for path, checkout in sorted(known.items(), key=lambda item: item[1]["remote"] != remote):
        # Git lists a worktree that was simply deleted until it prunes it.
        markers = [path, *map(_first_line, Path(path).glob("worktrees/*/gitdir"))]
        roots = (Path(marker).parent for marker in markers if marker.endswith(".git"))
        if is_same_repository(remote, checkout["remote"]) or any(
            root.name and removed.is_relative_to(root) and not root.exists() for root in roots
        ):
            id = checkout["chosen"] or checkout["project"]
            return Project(id, Path(as_remote(path)), None, checkout["remote"])
    return Project(_new_id(known, remote, ""), removed, None, remote) if remote else None


def former_project(home: Home, project: Project) -> str:
    """The id that this folder had before it got a remote of its own or lost its repository."""
    if project.git_dir:
        checkout = _checkouts(home).get(str(_common_dir(project.git_dir)), {})
        return checkout.get("left") or checkout.get("replaced", "")
    found = _find_git(str(project.root))
    before = found[0] if found else project.root
    return _checkouts(home).get(str(before / ".git"), {}).get("project", "")


def known_clones(home: Home) -> dict[str, str]:
    """The folder of each clone that memhooks has seen, with its project's id."""
    return {as_remote(path): c["chosen"] or c["project"] for path, c in _checkouts(home).items()}


def checkouts_below(home: Home, folder: Path) -> list[str]:
    """The clones below a folder that memhooks has seen. They may be gone since."""
    top, own = os.path.join(folder, ""), os.path.join(folder, ".git")
    below = (path for path in _checkouts(home) if path.startswith(top))
    return [as_remote(path) for path in below if not path.startswith(own)]  # nor a submodule


def has_left(home: Home, root: str, project_id: str) -> bool:
    """Whether that checkout was in the project until it was given a remote of its own."""
    git_dir = find_project(home, root).git_dir
    checkout = _checkouts(home).get(str(_common_dir(git_dir)), {}) if git_dir else {}
    return checkout.get("left") == project_id


def _is_only_below_dotfiles(start: str, root: Path) -> bool:
    """A repository in the user's home holds its hidden folders, not all the work below it."""
    top = str(root)
    if start == top or start[len(top) :].startswith(f"{os.sep}."):
        return False
    user_home = os.path.expanduser("~")
    return top == user_home or (os.path.islink(user_home) and top == os.path.realpath(user_home))


def _without_git(home: Home, start: str) -> Project:
    """The folder is the project, unless it is in a Jujutsu workspace and has no memory yet."""
    own = Project(_folder_id(start, _checkouts(home)), Path(start))
    root = start
    while not os.path.exists(marker := os.path.join(root, ".jj", "repo")):
        root, child = os.path.split(root)
        if not child:
            return own
    # In any workspace but the first, that is a file with the path of the first one's.
    first = Path(root, ".jj", _first_line(Path(marker)) or "repo").resolve().parent.parent
    if (home.memory / "projects" / own.id).is_dir():
        return own
    if os.path.exists(first / ".git/HEAD"):
        return Project((shared := find_project(home, first)).id, Path(root), None, shared.remote)
    return Project(_folder_id(str(first), _checkouts(home)), Path(root))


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
    config, settings = files.stamp(common / "config"), git_settings(common / "config")
    chosen, remotes = settings.get("memhooks.project", ""), _remotes(settings, root)
    checkout = {
        "config": config,
        "birthmark": str(status.st_mtime_ns if oldest.is_file() else status.st_ino),
        "remote": remotes[0],
        "chosen": chosen and _folder_name(chosen, 60),
    }
    known = _checkouts(home)
    if earlier := _same_checkout(known, common, checkout):
        checkout = {"first_remote": earlier["remote"]} | earlier | checkout
    else:
        checkout |= {
            "project": _project_of(home, common, checkout),
            "first_remote": checkout["remote"],
            "seen": str(time.time_ns()),
            "replaced": known.get(str(common), {}).get("project", ""),
        }
    changed = {str(common): checkout}
    for project in filter(None, (checkout["project"], checkout.get("left"))):
        changed |= _regrouped(known | changed, project)
    # A read-only home can still be read: the id is simply worked out again next time.
    with suppress(OSError, files.BusyError), home.lock("checkouts", 0.3):
        text = json.dumps(_checkouts(home) | changed, indent=1)
        files.write_atomically(home.path / "checkouts.json", text)
    return changed[str(common)]


def _remotes(settings: dict[str, str], root: Path) -> list[str]:
    """The one that names the project comes first, and is empty if there is none."""
    urls = [v for k, v in settings.items() if k.startswith("remote.") and k.endswith(".url")]
    urls = [settings.get("remote.origin.url", ""), *urls]
    return [plain_remote(url, root) for url in urls if url] or [""]


def _same_checkout(known: Checkouts, common: Path, checkout: dict[str, str]) -> dict[str, str]:
    """What was recorded of this very checkout, here or where it was moved from."""
    remote, birthmark = checkout["remote"], checkout["birthmark"]
    # An inode is used again, and an archive can give many checkouts the same whole second.
    is_telling = int(birthmark) > 10**17 and not birthmark.endswith("0" * 9)
    for path in filter(known.__contains__, (str(common), *reversed(known))):
        other = known[path]
        alike = other["remote"] == remote and Path(path).parent.name == common.parent.name
        moved = (is_telling or alike) and not os.path.exists(path)
        if other["birthmark"] == birthmark and (path == str(common) or moved):
            return other
    return {}


def _regrouped(known: Checkouts, project: str) -> Checkouts:
    """The checkouts that now leave the project, or come back to it. Its first one always stays."""
    remotes = {
        path: _remotes(git_settings(Path(path, "config")), Path(as_remote(path)))
        for path, checkout in known.items()
        if project in (checkout["project"], checkout.get("left")) and os.path.isdir(path)
    }
    members = [path for path in remotes if known[path]["project"] == project]
    first = min(members, key=lambda path: int(known[path].get("seen", 0)), default="")
    changed: Checkouts = {}
    for path in sorted(remotes.keys() - {first}) if first else ():
        checkout, remote = known[path], remotes[path][0]
        if path not in members:
            is_later = int(checkout.get("seen", 0)) >= int(known[first].get("seen", 0))
            if is_later and is_same_repository(remote, remotes[first][0]):  # renamed after all
                changed[path] = checkout | {"project": project, "left": checkout["project"]}
        elif _has_parted(checkout, remotes[path], remotes[first]):
            others = {p: c for p, c in (known | changed).items() if c["project"] != project}
            own = _project_at(others, remote) or _new_id(known, remote, checkout["birthmark"])
            changed[path] = checkout | {"project": own, "left": project}
        if path in changed:
            changed[path] |= {"remote": remote, "first_remote": remote}
    return changed


def _has_parted(checkout: dict[str, str], remotes: list[str], firsts_remotes: list[str]) -> bool:
    """Whether it was given a remote of its own, rather than a fork's or a new address."""
    remote, theirs = remotes[0], firsts_remotes[0]
    was = checkout.get("first_remote", checkout["remote"])
    if remote in ("", was) or any(is_same_repository(remote, other) for other in firsts_remotes):
        return False
    if any(is_same_repository(theirs, other) for other in remotes):
        return False
    has_moved_host = os.path.basename(remote) == os.path.basename(was)
    return not (has_moved_host and theirs in (was, ""))


def _project_at(known: Checkouts, remote: str) -> str:
    """A checkout with that very address counts before one with another for the same repository."""
    others = sorted(known.values(), key=lambda other: other["remote"] != remote)
    return next((o["project"] for o in others if is_same_repository(remote, o["remote"])), "")


def _new_id(known: Checkouts, remote: str, birthmark: str) -> str:
    name = os.path.basename(remote).removesuffix(".git")
    derived = _project_id(name, remote)
    # A template's first clone keeps that id after it is pointed at a remote of its own.
    taken = any(other["project"] == derived for other in known.values())
    return _project_id(name, f"{remote} {birthmark}") if taken else derived


def _project_of(home: Home, common: Path, checkout: dict[str, str]) -> str:
    """For a checkout that was never seen before."""
    remote, birthmark, known = checkout["remote"], checkout["birthmark"], _checkouts(home)
    own = _project_id(os.path.basename(as_remote(common)), f"{common} {birthmark}")
    if (home.memory / "projects" / own).is_dir():  # from before it had a remote
        return own
    for path, other in known.items():
        if remote == as_remote(path) or other["remote"] == as_remote(common):  # a local clone
            return other["project"]
    derived = remote and _new_id(known, remote, birthmark)
    is_exact = any(other["remote"] == remote for other in known.values())
    has_memory = remote and (home.memory / "projects" / derived).is_dir()
    if (is_exact or not has_memory) and (shared := _project_at(known, remote)):
        return shared
    before_git = _folder_id(as_remote(common), known)
    was_used = (home.memory / "projects" / before_git, home.journal / before_git)
    if any(map(os.path.isdir, was_used)) and "\tclone: " not in _first_line(common / "logs/HEAD"):
        return before_git
    return derived or own

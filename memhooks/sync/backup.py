"""One archive of all that cannot be rebuilt: pages, histories, settings and approvals."""

import gzip
import json
import os
import re
import shutil
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from memhooks.base import files
from memhooks.base.config import config_path, restore_settings
from memhooks.base.errors import MemhooksError
from memhooks.base.git import GitError
from memhooks.base.home import Home, check_format
from memhooks.base.model import timestamp
from memhooks.store import conversations, folders
from memhooks.store.local import LocalState
from memhooks.store.scope import LOCKS, Scope
from memhooks.store.texts import is_kept
from memhooks.sync import history
from memhooks.sync.repository import Repository

SETTINGS = ("config.toml", "inbox.toml", "checkouts.json", "sync.json", "trust", "server")
CONVERSATIONS = "journal/*/conversations"  # the only local state that cannot be rebuilt
MAX_BYTES = 16 * 2**30

_TOPS = "|".join(map(re.escape, ("memory", CONVERSATIONS, *SETTINGS))).replace(r"\*", "[^/]+")
_PLACE = re.compile(rf"(users/\w+/)?({_TOPS})(/.+)?", re.S)
# Of a history only the data is taken from an archive: its config and hooks could run programs.
_GIT_DATA = re.compile(r"objects/(?!info/).+|refs/.+|packed-refs|index")


def backup(home: Home, path: Path | None = None) -> Path:
    """Write the archive, by default into the home's backups, and return its path."""
    home.create()
    folder = home.backups if path is None else path
    if path is None or path.is_dir():
        path = folder / f"memhooks-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.tar.gz"
    path = path.absolute()
    if path.is_relative_to(home.memory):
        raise MemhooksError(f"a backup cannot be inside {home.memory}, which it holds")
    if path.exists() and path.stat().st_size and not is_archive(path):
        raise MemhooksError(f"{path} exists and is not an archive: choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".memhooks-", dir=path.parent) as folder_name:
        draft = Path(folder_name, "draft")
        with open(draft, "xb", opener=files.private) as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=6, dereference=True) as tar:
                for each in _homes(home.path):
                    _add_home(tar, Home(each, home.shared), home.path)
            file.flush()
            os.fsync(file.fileno())
        files.move(draft, path)
    return path


def is_archive(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(2) == b"\x1f\x8b"


def has_memory(home: Home) -> bool:
    return any(
        name.lower().endswith(".md")
        for each in _homes(home.path)
        for name, _ in folders.walk(each / "memory", folders.is_visible)
    )


def restore_archive(home: Home, path: Path) -> Path | None:
    """Put back each scope and setting in the archive. Returns a backup of what was there before."""
    home.create()
    with tempfile.TemporaryDirectory(prefix="restore-", dir=home.run) as folder_name:
        unpacked = Path(folder_name, "new")
        _unpack(path, unpacked)
        before = backup(home) if has_memory(home) else None
        for source in _homes(unpacked):
            target = Home(home.path / source.relative_to(unpacked), home.shared)
            with target.lock("sync"):
                for scope in _scopes(Home(source, source)):
                    if scope.name == "project":
                        _unlearn(scope.folder.name, Home(source, source), target)
                    _swap_in(scope.folder, _scope_at(target, scope.folder.relative_to(source)))
                others = [*(source / name for name in SETTINGS), *source.glob(CONVERSATIONS)]
                for file in (file for path in others for file in _files(path)):
                    _put_back(file, target.path / file.relative_to(source), target)
    return before


def _homes(folder: Path) -> list[Path]:
    return [folder, *sorted(folder.glob("users/*/"))]


def _scopes(home: Home) -> list[Scope]:
    folders = [*home.memory.glob("user/"), *sorted(home.memory.glob("projects/*/"))]
    return [_scope_at(home, folder.relative_to(home.path)) for folder in folders]


def _scope_at(home: Home, place: Path) -> Scope:
    return Scope("project" if place.parent.name == "projects" else "user", home.path / place, home)


def _files(path: Path) -> list[Path]:
    return [file for file in (path, *sorted(path.rglob("*"))) if file.is_file()]


@contextmanager
def _locked(scope: Scope) -> Iterator[None]:
    with ExitStack() as held:
        held.enter_context(scope.lock(*LOCKS))
        held.enter_context(history.opened(scope))
        yield


def _add_home(tar: tarfile.TarFile, home: Home, top: Path) -> None:
    def add(path: Path) -> None:
        for file in _files(path):
            tar.add(file, file.relative_to(top).as_posix())

    for name in ("memory/FORMAT", *SETTINGS):
        add(home.path / name)
    for scope in _scopes(home):
        with suppress(GitError):
            history.commit(scope)
        with _locked(scope):
            for file in _scope_files(scope):
                tar.add(file, file.relative_to(top).as_posix())
    for folder in sorted(home.path.glob(CONVERSATIONS)):
        add(folder)


def _scope_files(scope: Scope) -> Iterator[Path]:
    """All of its own files and, of a folder that it links to, the pages."""
    top = scope.folder.resolve()

    def wanted(name: str, entry: folders.FolderEntry) -> bool:
        is_own = Path(entry).parent.resolve().is_relative_to(top)
        return is_own or is_kept(name) or (folders.is_visible(name, entry) and os.path.isdir(entry))

    def refuse(name: str) -> None:
        raise MemhooksError(f"{scope.folder / name} cannot be read, so no backup was made")

    entries = folders.walk(scope.folder, wanted, refuse)
    return (Path(entry) for _, entry in entries if files.is_file(entry))


def _unpack(path: Path, folder: Path) -> None:
    """Unpack and check the whole archive, before anything is replaced."""
    size = 0
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                parts = member.name.replace("\\", "/").split("/")
                if ".." in parts or not _PLACE.fullmatch(member.name) or not member.isfile():
                    raise MemhooksError(f"{path} is not a memhooks backup: it has {member.name!r}")
                if (size := size + member.size) > MAX_BYTES:
                    raise MemhooksError(f"{path} unpacks to over {MAX_BYTES >> 30} GB")
                inside_git = re.split(r"(?i)/\.git/", member.name, maxsplit=1)[1:]
                if all(map(_GIT_DATA.fullmatch, inside_git)) and (data := tar.extractfile(member)):
                    (place := folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                    with open(place, "wb", opener=files.private) as file:
                        shutil.copyfileobj(data, file)
                    os.utime(place, (member.mtime, member.mtime))  # dates what was typed by hand
            while stream.read(2**20):  # gzip checks its sum only at the very end
                pass
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise MemhooksError(f"{path} is damaged, so nothing was restored: {error}") from None
    if not (folder / "memory" / "FORMAT").exists():
        raise MemhooksError(f"{path} is not a memhooks backup")
    check_format(folder / "memory")


def _put_back(source: Path, place: Path, home: Home) -> None:
    if place == config_path(home):
        restore_settings(home, files.read_text(source, keep_bom=True))
        return
    content = source.read_bytes()
    if place.exists() and place.name == "checkouts.json":
        with suppress(ValueError):  # checkouts seen since the backup keep their projects
            content = json.dumps(json.loads(place.read_bytes()) | json.loads(content)).encode()
    elif place.exists() and place.suffix not in (".md", ".toml"):
        return  # a conversation may have grown; a remote, trust or token may have been withdrawn
    files.write_atomically(place, content)


def _unlearn(project: str, archive: Home, home: Home) -> None:
    """Mark what was said after the backup as not learned from, so that an import does it again."""

    def said(where: Home, session: str) -> list[conversations.Message]:
        name = f"conversations/{conversations.conversation_id(session)}.txt"
        paths = (where.journal / project / name, where.memory / "projects" / project / name)
        return max((conversations.read(path).messages for path in paths), key=len)

    with LocalState(home, project).table("learned") as marks:
        for session in list(marks):
            if len(then := said(archive, session)) < len(said(home, session)):
                marks[session] = timestamp(then[-1].at) + 1 if then else 0.0


def _swap_in(source: Path, scope: Scope) -> None:
    Repository(source / ".git").create()
    with _locked(scope):
        folder, replaced = scope.folder.resolve(), source.with_name(f".{source.name}.replaced")
        links = [name for name, e in folders.walk(folder, folders.is_visible) if e.is_symlink()]
        for name in links:
            _restore_link(folder / name, source.resolve() / name)
        files.move_tree(folder, replaced)
        files.move_tree(source, folder)


def _restore_link(link: Path, restored: Path) -> None:
    """Write the restored pages to where the link leads, and put the link in their place."""
    if restored.parent.resolve() != restored.parent or not link.exists():
        return  # it lies in a linked folder that is restored already, or leads nowhere now
    for file in _files(restored):
        place = link / file.relative_to(restored)
        if not place.exists() or place.read_bytes() != file.read_bytes():
            files.write_atomically(place, file.read_bytes())
    if restored.is_dir():
        files.remove_tree(restored)
    files.remove(restored)
    restored.parent.mkdir(parents=True, exist_ok=True)
    restored.symlink_to(link.resolve(), link.is_dir())

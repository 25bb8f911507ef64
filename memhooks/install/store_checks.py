"""What doctor looks at in the home: room to write, each file, the index, and logged failures."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from memhooks.base import files, optional
from memhooks.base.config import config_path
from memhooks.base.errors import MemhooksError
from memhooks.base.home import Home
from memhooks.base.model import DAY
from memhooks.base.project import former_project
from memhooks.base.text import ago, printable
from memhooks.hooks import health
from memhooks.procedures import book
from memhooks.recall import embedding
from memhooks.store import folders, team
from memhooks.store.index import copy_tables, page_queries
from memhooks.store.index.database import DamagedError, open_index
from memhooks.store.store import Store
from memhooks.store.texts import is_conflict_copy, is_text, is_utf8
from memhooks.warm import control

MAX_NAMED = 10

Check = tuple[Literal["ok", "note", "fault"], str, str]  # state, text, fix


def check_store(home: Home) -> Iterator[Check]:
    store = Store.open(home)
    yield from _check_writing(store)
    if os.environ.get("MEMHOOKS_OFF", "") not in ("", "0"):
        yield "fault", "MEMHOOKS_OFF is set, so hooks do nothing", "unset it"
    yield from _check_index(store)
    yield from check_contents(store)
    if control.is_frozen(home):
        control.stop(home)
        yield "note", "the warm process was frozen, and has been ended", ""
    elif os.access(home.run, os.W_OK):
        running = control.is_running(home)
        yield "ok", f"the warm process is {'running' if running else 'idle; a hook starts it'}", ""


def check_contents(store: Store) -> Iterator[Check]:
    """The checks that only read, so that the page can repeat them after every change."""
    home = store.home
    if store.is_off:
        where = "everywhere" if store.config.off else "for this project"
        fix = f"run `{store.config.on_command}`"
        yield "fault", f"switched off {where}, in {config_path(home)}", fix
    if not shutil.which("git"):
        yield "fault", "git is not on PATH", "install git"
    if team.is_waiting(scope := store.scope("team")):
        text = f"the team's pages in {scope.folder} are new or have changed, so none is in use"
        yield "note", text, "read and approve them with `memhooks trust`"
    yield from _check_namesakes(store)
    yield from _check_files(store)
    yield from _check_copies(store)
    if embedding.is_ready(home):
        yield _check_model(home)
    elif store.config.embedding_model and (absence := optional.absence("onnxruntime")):
        yield "note", absence, ""
    elif store.config.embedding_model:
        fix = "run `memhooks reindex`, which fetches it or says why it cannot"
        yield "note", "recall is lexical only: the embedding model is missing", fix
    if absence := optional.absence("rjieba"):
        yield "note", absence, ""
    yield from _check_failures(home)


def _check_model(home: Home) -> Check:
    try:
        embedding.embedder(home)
    except MemhooksError as error:
        return "fault", str(error), "run `memhooks reindex`, which downloads a damaged model again"
    return "ok", "recall goes by words and by meaning", ""


def _check_writing(store: Store) -> Iterator[Check]:
    home, failed = store.home, list[Path]()
    own = (store.scope().folder, store.scope("user").folder, store.local.folder)
    for folder in (home.path, home.memory, home.journal, home.cache, home.run, *own):
        if not os.path.lexists(folder) or any(map(folder.is_relative_to, failed)):
            continue
        try:
            with tempfile.TemporaryFile(dir=folder) as file:
                file.write(os.urandom(1 << 16))  # a full disk still has room for an empty file
        except OSError as error:
            failed.append(folder)
            fix = "make it a folder that you can write to, on a disk with room"
            yield "fault", f"cannot write to {folder}: {error.strerror}", fix


def _check_index(store: Store) -> Iterator[Check]:
    home, path = store.home, store.home.index_file(store.project.id)
    had_index = os.path.exists(path)
    if had_index and os.access(home.cache, os.W_OK) and not os.access(path, os.R_OK | os.W_OK):
        yield "fault", f"the index {path} cannot be written", "delete it"
    try:
        is_sound = store.index().is_sound()
    except DamagedError:
        is_sound = False
    if not is_sound:
        open_index(path).delete()
        yield "note", "the index was damaged, and has been rebuilt from the pages", ""
    count = sum(page_queries.scope_sizes(store.index()).values())
    yield "ok", f"{count} memories apply to {store.project.name}, in {home.memory}", ""
    if count and not had_index:
        yield "note", "the index was missing, and has been rebuilt from the pages", ""


def _check_namesakes(store: Store) -> Iterator[Check]:
    home, own = store.home, page_queries.scope_sizes(store.index()).get("project")
    former = former_project(home, store.project)
    for other in home.memory.glob("projects/*/"):
        if other.name == store.project.id:
            continue
        start = "" if store.project.git_dir else "git init && "
        fix = f"if it is this one, run `{start}git config memhooks.project {other.name}`"
        if other.name == former:
            yield "note", f"this folder once shared the memories in {other}", fix
        elif not own and other.name.rpartition("-")[0] == store.project.name:
            yield "note", f"this project has no memories, but has a namesake: {other}", fix


def _check_files(store: Store) -> Iterator[Check]:
    found = [line for scope in store.scopes for line in _unreadable(scope.folder, decode=True)]
    found += _unreadable(store.local.folder, decode=False)
    found += store.index().problems()
    for procedure in book.pages(store):
        for problem in procedure.problems:
            found.append(problem if problem in found else f"{procedure.page}: {problem}")
    problems = list(dict.fromkeys(found))
    if len(problems) > MAX_NAMED:
        problems[MAX_NAMED:] = [f"{len(problems) - MAX_NAMED} more files"]
    for problem in problems:
        yield "fault", f"left out: {printable(problem)}", "correct or remove it"


def _check_copies(store: Store) -> Iterator[Check]:
    paths = {store.scope(s).folder / name for s, name in copy_tables.stale_pages(store.index())}
    for scope in store.scopes:
        names = (name for name, _ in folders.walk(scope.folder, folders.is_visible))
        paths |= {scope.folder / name for name in names if is_conflict_copy(name)}
    for path in sorted(paths):
        text = f"{printable(str(path))} is or holds a copy; what is outdated in it is left out"
        yield "note", text, "move what you still need to the original, and delete the copy"


def _unreadable(folder: Path, *, decode: bool) -> Iterator[str]:
    closed: list[str] = []
    for _, entry in folders.walk(folder, folders.is_visible, closed.append):
        path = Path(entry)
        try:
            if folders.is_broken_link(entry):
                yield f"{path} is a link that leads nowhere"
            elif path.is_file() and decode and is_text(path.name):
                files.read_text(path)
            elif path.is_file():
                path.open("rb").close()
            if not is_utf8(path.name) and (path.is_dir() or is_text(path.name)):
                yield f"the name of {path} is not UTF-8"
        except (MemhooksError, OSError) as error:
            if not isinstance(error, FileNotFoundError):
                yield str(error)
    yield from (f"the folder {folder / n} cannot be read" for n in closed if (folder / n).is_dir())


def _check_failures(home: Home) -> Iterator[Check]:
    recent = [failure for failure in health.failures(home) if time.time() - failure.at < 7 * DAY]
    fired = {" ".join(hook): at for hook, at in health.last_fired(home).items()}
    for last in list({failure.message: failure for failure in recent}.values())[-3:]:
        times = sum(failure.message == last.message for failure in recent)
        tried = fired.get(last.where) or max(fired.values(), default=0)
        lasting = times >= health.PERSISTENT and tried <= last.at <= time.time()
        text = f"{last.where} failed ({times}x, last {ago(last.at)}): {last.message}"
        yield "fault" if lasting else "note", text, f"see {home.run_file('failures.log')}"

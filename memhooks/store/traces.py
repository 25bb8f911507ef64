"""The files and indexes in which forgotten text may remain, and clearing them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from memhooks.base import files
from memhooks.base.project import Project
from memhooks.store import conversations, folders, told_texts
from memhooks.store.index.database import open_index
from memhooks.store.quotes import FORGOTTEN, Quotes
from memhooks.store.scope import LOCKS, Scope
from memhooks.store.store import Store
from memhooks.store.texts import decode, encode, is_editors, is_text


def every_project(store: Store) -> list[Store]:
    """This store, then one for each other project of the home, without its team's pages."""
    home = store.home
    ids = {path.name for path in (*home.memory.glob("projects/*/"), *home.journal.glob("*/"))}
    ids |= {path.stem for path in home.index_files()}
    others = sorted(ids - {store.project.id})
    return [store, *(replace(store, project=Project(id, home.path / "work")) for id in others)]


def sharing_sessions(store: Store, quotes: Quotes) -> list[Store]:
    """The other projects whose record of one of this project's sessions has or had a quote.

    A session that began above several repositories is recorded in each, and in the folder above.
    """
    own = {path.name for path in _session_records(store)}

    def is_quoting(other: Store) -> bool:
        shared = (_content(path, []) for path in _session_records(other) if path.name in own)
        return any(FORGOTTEN in content or quotes.are_in(content) for content in shared)

    return list(filter(is_quoting, every_project(store)[1:])) if quotes and own else []


def _session_records(store: Store) -> list[Path]:
    said = (path for folder in conversations.folders(store) for path in folder.glob("*.txt"))
    return [*store.local.path("sessions").glob("*.jsonl"), *said]


def scopes_of(stores: Sequence[Store]) -> list[Scope]:
    """Their project scopes and the user's, as far as they exist."""
    scopes = [*(store.scope() for store in stores), stores[0].scope("user")]
    return [scope for scope in scopes if scope.folder.is_dir()]


def scope_files(scope: Scope, unreadable: list[Path] | None = None) -> Iterator[tuple[str, str]]:
    """The path and content of each text file, and of each backup that an editor left."""

    def wanted(name: str, entry: folders.FolderEntry) -> bool:
        is_followed = not (scope.is_in_repository and entry.is_symlink())
        return is_followed and folders.is_visible(name, entry)

    failed = [] if unreadable is None else unreadable
    for name, entry in folders.walk(
        scope.folder, wanted, lambda n: failed.append(scope.folder / n)
    ):
        if folders.is_broken_link(entry):
            failed.append(Path(entry))
        elif (is_text(name) or is_editors(entry.name)) and files.is_file(entry):
            content = _content(entry, failed)
            if "\0" in content and is_text(name):  # UTF-16, in which no search finds a text
                failed.append(Path(entry))
            yield name, content


def local_files(
    stores: Sequence[Store], unreadable: list[Path] | None = None
) -> Iterator[tuple[Path, str]]:
    """The path and content of the projects' local state, and of the failure log."""
    home = stores[0].home
    paths = [home.run_file("failures.log"), home.run_file("failures.old")]
    for store in stores:
        paths += [*sorted(store.local.folder.rglob("*")), home.trust_file(store.project.id)]
    for path in filter(Path.is_file, paths):
        yield path, _content(path, [] if unreadable is None else unreadable)


def files_holding(
    quotes: Quotes, stores: Sequence[Store], scopes: Sequence[Scope], unreadable: list[Path]
) -> list[Path]:
    paths = [
        scope.folder / name
        for scope in scopes
        for name, content in scope_files(scope, unreadable)
        if quotes.are_in(content) or quotes.are_in(name)
    ]
    return paths + [path for path, text in local_files(stores, unreadable) if quotes.are_in(text)]


def clear_files(quotes: Quotes, stores: Sequence[Store], scopes: Sequence[Scope]) -> list[Path]:
    """Returns those that were changed or deleted. One that cannot be is left as it is."""
    changed = []
    wait_for_learning(stores)
    for scope in scopes:
        with scope.lock(*LOCKS):
            files.sweep(scope.folder, older_than=0)
            for name, content in scope_files(scope) if quotes else ():
                new_name, cleared = quotes.renamed(name), quotes.cleared(name, content)
                if (new_name, cleared) != (name, content):
                    with suppress(PermissionError):
                        _replace(scope, name, new_name, cleared)
                        changed.append(scope.folder / name)
    for store in stores:
        told_texts.drop_forgotten(store)
        _drop_requests(store, quotes)
    for store in stores if quotes else ():
        with store.local.batch():  # or a running import would save its tables over the erasure
            for path, content in local_files([store]):
                if (erased := quotes.erased(content)) != content:
                    with suppress(PermissionError):
                        files.write_atomically(path, encode(erased))
                        changed.append(path)
    return changed


def wait_for_learning(stores: Sequence[Store]) -> None:
    """An import or worker may be in the middle of a session. The next heeds new tombstones."""
    for store in stores:
        with store.local.batch(), conversations.lock(store):
            pass


def _replace(scope: Scope, name: str, new_name: str, content: str | None) -> None:
    if content is not None:
        scope.write(new_name, content)
    if content is None or new_name != name:
        scope.delete(name)


def _drop_requests(store: Store, quotes: Quotes) -> None:
    """Habits are learned from the clauses of prompts, each kept with the stems of its words."""
    if not (quotes and store.local.table_path("requests").exists()):
        return
    texts = "\n".join(quotes.texts).lower()
    with store.local.table("requests") as table:
        for rows in table.get("sessions", {}).values():
            rows[:] = [r for r in rows if not (r[0].lower() in texts or quotes.are_in(r[0]))]


def scrub_indexes(stores: Sequence[Store]) -> None:
    """Bring each index up to date, and leave no deleted text in its file or its log."""
    for store in stores:
        if store.home.index_file(store.project.id).exists():
            index = store.index()
            conversations.follow(store, index)
            index.scrub()


def indexes_holding(text: str, stores: Sequence[Store]) -> list[Path]:
    """An index is searched as bytes, in any letter case: decoding it takes ten times as long."""
    cases = ({encode(each).lower() for each in (c, c.lower(), c.upper())} for c in text)
    pattern = re.compile(b"".join(b"(?:%b)" % b"|".join(map(re.escape, case)) for case in cases))
    paths = (store.home.index_file(store.project.id) for store in stores)
    return [
        path
        for path in paths
        if any(pattern.search(_bytes(Path(f"{path}{end}"), []).lower()) for end in ("", "-wal"))
    ]


def delete_indexes(paths: Sequence[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # the caller names what is left
            open_index(path).delete()


def _content(path: PathLike[str], unreadable: list[Path]) -> str:
    return decode(_bytes(path, unreadable))


def _bytes(path: PathLike[str], unreadable: list[Path]) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        if not isinstance(error, FileNotFoundError):  # hooks keep some files only for a moment
            unreadable.append(Path(path))
        return b""

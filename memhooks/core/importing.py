"""Importing. Past sessions go the way of live ones: events, then cards and learning."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, groupby, islice, repeat
from pathlib import Path

from memhooks.agents import hosts
from memhooks.agents.own_memory import folder_name
from memhooks.agents.transcripts.readers import READERS, agent_of
from memhooks.base.errors import MemhooksError
from memhooks.base.events import Event
from memhooks.base.project import find_project, known_clones
from memhooks.core.actor import commit_if_due
from memhooks.core.past_sessions import first_event, heed_tombstones, note_imported, past_sessions
from memhooks.exchange import formats
from memhooks.exchange.formats import Report
from memhooks.exchange.mirroring import mirror
from memhooks.exchange.peers import Share
from memhooks.exchange.sharing_out import share_out
from memhooks.hooks.placing import is_off_in
from memhooks.learn import everywhere
from memhooks.learn.conversations import keep_conversation
from memhooks.learn.distill.waiting import keep_excerpts
from memhooks.learn.pipeline import learn_session
from memhooks.recall.embedding import embed_backlog, fetch
from memhooks.recall.past.commits import read_history
from memhooks.resume.branches import follow_branches
from memhooks.resume.recording import record_session
from memhooks.store import conversations
from memhooks.store.changes import changing
from memhooks.store.index.database import open_index
from memhooks.store.store import Store
from memhooks.warm import control

Progress = Callable[[int, int], None]  # files done, files in all

FORMATS = [*READERS, *formats.RECOGNISERS, "git"]
BATCH = 24  # sessions that are learned from between two savings of the learners' tables


def transcript_folders(env: Mapping[str, str]) -> list[Path]:
    """Where the agents on this machine keep their past sessions."""
    folders = (
        Path(hosts.load(agent).folder(env), name)
        for agent, reader in READERS.items()
        for name in reader.FOLDERS
    )
    return [folder for folder in folders if next(formats.sources(folder, agent_of), None)]


def import_path(
    store: Store,
    path: Path,
    format: str | None = None,
    progress: Progress | None = None,
    may_start_warm: bool = False,
) -> Report:
    """Import a file or folder. A transcript goes to its own project, all else to this one.

    Sessions are recalled by their words, so their vectors can be left to the warm process.
    """
    if format and formats.known_format(format, FORMATS) == "git":
        return _import_commits(store, path)
    found = _find(path, format)
    run = _Import(store)
    sessions = [(name, source) for name, source in found if name in READERS]
    steps = chain(run.transcripts(sessions), run.others(found, alone=len(found) == 1))
    with changing("import of past sessions" if sessions else "import", automatic=bool(sessions)):
        for done, _ in enumerate(steps, 1):
            if progress:
                progress(done, len(found))
    commit_if_due(store)
    run.finish(embed_later=may_start_warm and bool(sessions))
    return run.report


def _import_commits(store: Store, folder: Path) -> Report:
    """The messages go to the index of that repository's project."""
    project = find_project(store.home, folder)
    if not folder.exists() or project.git_dir is None:
        raise MemhooksError(f"{folder} is not in a git repository")
    if is_off_in(store.config, project, os.path.realpath(folder)):
        raise MemhooksError(f"memhooks is off in {folder}")
    return Report(commits=read_history(Store(store.home, project, semantic=False), afresh=True))


def _find(path: Path, format: str | None) -> list[tuple[str, Path]]:
    if not path.exists():
        raise MemhooksError(f"{path} does not exist")
    found = _recognised(path) if format is None else _taken_as(path, format)
    if not found:
        raise MemhooksError(f"found nothing to import in {path}; formats: {', '.join(FORMATS)}")
    return found


def _recognised(path: Path) -> list[tuple[str, Path]]:
    found = list(formats.sources(path, lambda each: agent_of(each) or formats.format_of(each)))
    if any(name in READERS for name, _ in found):
        # An agent's folder also holds saved tool output and the like, from every project.
        placed = (*READERS, *formats.SHARED_READERS, "claude-memory")
        return [(name, source) for name, source in found if name in placed]
    others = [(name, source) for name, source in found if name != "documents"]
    return others if others == found else [*others, ("documents", path)]


def _taken_as(path: Path, format: str) -> list[tuple[str, Path]]:
    format = formats.known_format(format, FORMATS)
    if path.is_dir() and format != "documents":
        fits = formats.RECOGNISERS.get(format, lambda each: agent_of(each) == format)
        if found := list(formats.sources(path, lambda each: format if fits(each) else "")):
            return found
    is_misread = format in READERS and (path.is_dir() or not first_event(format, path).session)
    return [] if is_misread else [(format, path)]


class _Import:
    def __init__(self, store: Store) -> None:
        self.store, self.report = store, Report()
        self.indexed_before = store.home.index_files()
        self.touched: dict[str, Store] = {}

    def transcripts(self, found: list[tuple[str, Path]]) -> Iterator[None]:
        """A step for each file."""
        sessions = iter(past_sessions(self.store, found))
        sizes = chain(range(1, BATCH), repeat(BATCH))  # small at first, so as not to wait for many
        while batch := list(islice(sessions, next(sizes))):
            for session in batch:
                self.report.skipped += session.skipped
                self.report.unplaced |= session.unplaced
                self.report.broken_lines += session.broken_lines
                self.report.known_sessions += session.is_unchanged
            parts = (part for session in batch for part in session.parts)
            for project, own in groupby(parts, lambda part: part.project):
                store = Store(self.store.home, project, semantic=False)
                with store.local.batch():
                    for part in own:
                        heed_tombstones(store, part)
                        (self._fill_out if part.is_known else self._learn)(store, part.events)
                        note_imported(store, part)
            yield from repeat(None, sum(session.files for session in batch))

    def others(self, found: list[tuple[str, Path]], alone: bool) -> Iterator[None]:
        for name, path in (source for source in found if source[0] not in READERS):
            try:
                if name in formats.SHARED_READERS:
                    self._share_out(formats.SHARED_READERS[name].shares(path))
                else:
                    store = self._owner(path, alone) if name == "claude-memory" else self.store
                    self.report.added += len(formats.READERS[name].read(store, path))
                    self.touched[store.project.id] = store
            except MemhooksError as error:
                if alone:
                    raise
                is_named = str(error).startswith(str(path))
                self.report.skipped.append(str(error) if is_named else f"{path}: {error}")
            yield

    def finish(self, embed_later: bool) -> None:
        """Make all searchable. Another project's index is built when that project is first used."""
        for id, store in self.touched.items():
            follow_branches(store)
            if id in self.report.projects and id not in self.report.unplaced:
                offers = map(everywhere.notice, everywhere.offer(store))
                self.report.learned += (f"{store.project.name}: {offer}" for offer in offers)
            index = self.store.home.index_file(id)
            if id == self.store.project.id or index in self.indexed_before:
                conversations.follow(store, store.index())
            elif index.exists():
                open_index(index).delete()
        try:
            has_model = self.touched and self.store.semantic and fetch(self.store.home)
            is_due = has_model and self.store.project.id in self.touched
            if is_due and not (embed_later and control.embed_later(self.store)):
                embed_backlog(self.store)
        except MemhooksError as error:
            self.report.skipped.append(f"indexing by meaning: {error}")

    def _share_out(self, shares: Iterable[Share]) -> None:
        stated, skipped = share_out(self.store, shares)
        self.report.skipped += skipped
        for project, notes in stated.items():
            store = self.touched[project.id] = replace(self.store, project=project, _index=None)
            self.report.added += len(mirror(store, notes))

    def _owner(self, memory: Path, alone: bool) -> Store:
        """Claude Code keeps a project's memory folder beside that project's transcripts."""
        folder = (memory if memory.is_dir() else memory.parent).absolute().parent
        beside = (first_event(a, p).cwd for p in folder.glob("*.jsonl") if (a := agent_of(p)))
        named = (root for root in known_clones(self.store.home) if folder_name(root) == folder.name)
        cwd = next(filter(None, chain(named, beside)), "")
        if not cwd and not alone:
            raise MemhooksError("its project is unknown: import it from that project's folder")
        if not cwd:
            return self.store
        if is_off_in(self.store.config, project := find_project(self.store.home, cwd), cwd):
            raise MemhooksError(f"memhooks is off in {cwd}")
        return Store(self.store.home, project)

    def _fill_out(self, store: Store, events: list[Event]) -> None:
        self.report.known_sessions += 1
        keep_excerpts(store, events, again=False)
        if keep_conversation(store, events):
            self.report.filled_out += 1
            self.touched[store.project.id] = store

    def _learn(self, store: Store, events: list[Event]) -> None:
        record_session(store, events)
        learned = list(learn_session(store, events))
        if store.project.id not in self.report.unplaced:  # there it is in force for no session
            self.report.learned += (f"{store.project.name}: {notice}" for notice in learned)
        self.report.sessions += 1
        self.report.projects = list(dict.fromkeys([*self.report.projects, store.project.id]))
        self.touched[store.project.id] = store

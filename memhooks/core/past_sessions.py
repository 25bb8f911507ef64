"""Reading transcripts into the events that hooks would have journalled, and conversations."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from memhooks.agents import hosts
from memhooks.agents.slash_commands import without_slash_commands
from memhooks.agents.transcripts.parsing import Transcript
from memhooks.agents.transcripts.readers import READERS
from memhooks.base import git
from memhooks.base.config import load_config
from memhooks.base.events import Event
from memhooks.base.files import stamp
from memhooks.base.home import Home
from memhooks.base.prefetch import LOOKAHEAD, prefetched
from memhooks.base.private import without_private
from memhooks.base.project import Project, find_project, project_of_removed
from memhooks.hooks.placing import Workspace, is_off_in
from memhooks.hooks.sharing import Placed, by_project
from memhooks.language.turns import without_wrappers
from memhooks.learn.conversations import keep_conversation
from memhooks.learn.wording.statements import without_forgotten
from memhooks.procedures.gate import error_marks
from memhooks.shell.kinds import purpose
from memhooks.shell.outcome import outcome_of
from memhooks.store import conversations
from memhooks.store.index.database import again_if_damaged, open_index
from memhooks.store.journal import Journal, read_events_of, sanitised, without_forgotten_text
from memhooks.store.local import LocalTable
from memhooks.store.store import Store

PARALLEL_FROM = 4 * 2**20  # bytes of transcripts, below which starting processes gains nothing


@dataclass
class Part:
    """What a session did in one project."""

    project: Project
    events: list[Event]
    is_known: bool  # hooks or an earlier import have seen all of it
    stamp: str = ""  # of its transcripts, if they need no second reading while that stays the same
    tombstones: int = -1  # how many there were when its events were cleared; they only grow


@dataclass
class PastSession:
    files: int  # its own and those of its subagents
    parts: list[Part] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    unplaced: dict[str, str] = field(default_factory=dict)
    broken_lines: int = 0
    is_unchanged: bool = False  # since an earlier import, so it was not read and has no parts


def past_sessions(store: Store, found: list[tuple[str, Path]]) -> Iterable[PastSession]:
    """The sessions in those agents' files, oldest first, each with its conversation kept.

    If there is much to read, a second process reads and indexes while the caller learns.
    """
    if sum(path.stat().st_size for _, path in found) < PARALLEL_FROM or os.cpu_count() == 1:
        return _read(store.home, found)
    return prefetched(_read_and_index, store.home, store.project, found)


def note_imported(store: Store, part: Part) -> None:
    """Let the next import pass over the session, unless its files or its conversation change."""
    if part.stamp:
        session = part.events[0].session
        stamps = part.stamp + _conversation_stamp(store, session)
        with store.local.table("imported") as imported:
            imported[Journal(store, session).name] = [stamps, part.events[-1].at]


def _conversation_stamp(store: Store, session: str) -> str:
    return stamp(conversations.path_of(store, conversations.conversation_id(session)))


def _read_and_index(
    home: Home, here: Project, found: list[tuple[str, Path]]
) -> Iterator[PastSession]:
    store = Store(home, here, semantic=False)

    def index() -> None:
        if store.local.folder.is_dir():
            again_if_damaged(conversations.follow)(store, open_index(home.index_file(here.id)))

    for number, session in enumerate(_read(home, found), 1):
        yield session
        if number % LOOKAHEAD == 0:  # what waits keeps the caller busy meanwhile
            index()
    index()


def _read(home: Home, found: list[tuple[str, Path]]) -> Iterator[PastSession]:
    reader, sessions = _Reader(home), defaultdict[str, list[_File]](list)
    for agent, path in found:
        first = first_event(agent, path)
        if os.path.isdir(first.cwd):
            reader.project_of(first.cwd)  # so that its removed worktrees can be traced to it
        sessions[first.session].append(_File(first.at, agent, path, first.session, first.cwd))
    for own in sorted(sessions.values(), key=min):
        yield reader.session(sorted(own))


class _File(NamedTuple):
    """A transcript, with what its first event says."""

    at: float
    agent: str
    path: Path
    session: str
    cwd: str


class _Reader:
    def __init__(self, home: Home) -> None:
        self.home, self.config = home, load_config(home)
        self.projects: dict[str, Project] = {}
        self.tables: dict[tuple[str, LocalTable], dict[str, Any]] = {}

    def session(self, files: list[_File]) -> PastSession:
        first = files[0]
        if self.config.off or self.config.off_projects or not os.path.isdir(first.cwd):
            return self._read_whole(files)  # what is kept may change while the files do not
        own = self.project_of(first.cwd)
        stamps = "".join(stamp(file.path) for file in files)
        if self._is_unchanged(Store(self.home, own, semantic=False), first.session, stamps):
            return PastSession(len(files), is_unchanged=True)
        session = self._read_whole(files)
        is_plain = own.git_dir and not (session.skipped or session.broken_lines)
        if is_plain and [part.project for part in session.parts] == [own]:
            session.parts[0].stamp = stamps
        return session

    def _is_unchanged(self, store: Store, session: str, stamps: str) -> bool:
        """Whether those very files were imported, and what they gave is still there."""
        name = Journal(store, session).name
        then, last_event = self._table(store, "imported").get(name, ("", 0.0))
        is_learned = last_event <= self._table(store, "learned").get(name, 0.0)
        return bool(is_learned and then == stamps + _conversation_stamp(store, session))

    def _table(self, store: Store, name: LocalTable) -> dict[str, Any]:
        if (key := (store.project.id, name)) not in self.tables:
            self.tables[key] = store.local.read_table(name)
        return self.tables[key]

    def _read_whole(self, files: list[_File]) -> PastSession:
        session = PastSession(len(files))
        workspaces, groups = dict[str, Workspace](), defaultdict[str, list[Placed]](list)
        seen_in: dict[tuple[object, ...], _File] = {}  # a backup may lie beside its transcript
        for file in files:
            for workspace, event in self._events(session, file.agent, file.path):
                key = (event.at, event.kind, event.subagent, event.call, hash(event.text))
                if seen_in.setdefault(key, file) is file:
                    workspace = workspaces.setdefault(event.session, workspace)
                    groups[event.session].append(_placed(workspace, event))
        for name, placed in groups.items():
            for project, events in by_project(workspaces[name], placed).items():
                if kept := [event for event in events if event.kind != "read"]:
                    store = Store(self.home, project, semantic=False)
                    session.parts.append(_part(store, kept, self._table(store, "learned")))
        return session

    def _events(
        self, session: PastSession, agent: str, path: Path
    ) -> Iterator[tuple[Workspace, Event]]:
        """A file's events, each with the folder that the file began in."""
        transcript, workspace = Transcript(path), None
        for event in without_slash_commands(READERS[agent].read(transcript)):
            if workspace is None:
                if hosts.MODEL_FOLDER in f"{path} {event.cwd}":
                    session.skipped.append(f"{path}: it is a call that memhooks made")
                    return
                if not os.path.isabs(event.cwd) or not event.session:
                    session.skipped.append(f"{path}: it does not say which folder it ran in")
                    return
                if (own := self._own_project(session, event.cwd, transcript.repository)) is None:
                    session.skipped.append(f"{path}: memhooks is off in {event.cwd}")
                    return
                workspace = Workspace(self.home, self.config, own, self.projects)
            event.cwd = event.cwd if os.path.isabs(event.cwd) else str(workspace.own.root)
            yield workspace, event
        if workspace is None and transcript.broken:
            session.skipped.append(f"{path}: it is damaged")
        session.broken_lines += transcript.broken

    def project_of(self, folder: str) -> Project:
        if folder not in self.projects:
            self.projects[folder] = find_project(self.home, folder)
        return self.projects[folder]

    def _own_project(self, session: PastSession, folder: str, repository: str) -> Project | None:
        """The project of a session that began in the folder, or None if that is off."""
        if self._is_off(folder):
            return None
        if os.path.isdir(folder):
            return self.project_of(folder)
        if (project := project_of_removed(self.home, folder, repository)) is None:
            session.unplaced[self.project_of(folder).id] = folder
            return self.project_of(folder)
        if is_off_in(self.config, project, project.root):
            return None
        was_subfolder = project.git_dir and not os.path.isdir(repository)
        return project if was_subfolder else replace(project, root=Path(folder), git_dir=None)

    def _is_off(self, folder: str) -> bool:
        return is_off_in(self.config, self.project_of(folder), folder)


def _part(store: Store, events: list[Event], learned: dict[str, float]) -> Part:
    """`learned` has the time up to which each session is learned from, and gains this one."""
    events.sort(key=lambda event: event.at)
    journal = Journal(store, events[0].session)
    mark = learned.get(journal.name, 0.0)
    is_known = events[-1].at <= mark or (journal.path.exists() and not _is_undone(journal, mark))
    if not is_known and not any(event.branch for event in events):
        branch = _branch_at(store.project, events[0].at)
        for event in events:
            event.branch = branch
    part = Part(store.project, events, is_known)
    with conversations.lock(store):
        heed_tombstones(store, part)
        if not part.is_known:
            learned[journal.name] = events[-1].at
            keep_conversation(store, part.events)
    return part


def _is_undone(journal: Journal, mark: float) -> bool:
    """Whether all of it was learned from, and a restored backup has taken some of that back."""
    is_read = journal.store.local.read_table("journals").get(journal.name) == stamp(journal.path)
    return is_read and any(event.at > mark for event in read_events_of(journal.path, "prompt"))


def heed_tombstones(store: Store, part: Part) -> None:
    """Take out what was forgotten. More may be between the reading of a session and its use."""
    if len(tombstones := store.tombstones()) == part.tombstones:
        return
    id, hashes = conversations.conversation_id(part.events[0].session), store.forgotten_hashes()
    part.tombstones = len(tombstones)
    part.is_known |= id in tombstones
    part.events = conversations.without_forgotten_turns(conversations.load(store, id), part.events)
    if store.forgotten_texts():
        part.events = [without_forgotten_text(store, event) for event in part.events]
    for event in part.events:
        event.text = without_forgotten(event.text, hashes)


def first_event(agent: str, path: Path) -> Event:
    return next(READERS[agent].read(Transcript(path)), Event("start"))


def _placed(workspace: Workspace, event: Event) -> Placed:
    """Only what a journal would keep of the event is held, however long the transcript is."""
    placement = workspace.place(event)
    placement.parts = {p: _as_journalled(part, p) for p, part in placement.parts.items()}
    bare = Event(event.kind, at=event.at, subagent=event.subagent)
    return next(iter(placement.parts.values()), bare), placement


def _as_journalled(event: Event, project: Project) -> Event:
    if event.kind == "read":  # it only shows where the turn has been
        return event
    event.worktree = str(project.root)
    event.files = [project.relative(path, event.cwd) for path in event.files]
    if event.kind == "prompt":
        event.text = without_wrappers(without_private(event.text)).strip()
    if event.kind == "command":
        event.outcome = outcome_of(event.command, event.exit_code, event.output, event.unfinished)
        if event.outcome == "failed":
            event.data |= error_marks(event.output)
        event.data["purpose"] = purpose(event.command)
        if event.data["purpose"] == "look" and event.outcome != "failed":
            event.output = ""  # as in a journal
    return sanitised(event)


def _branch_at(project: Project, moment: float) -> str:
    """For hosts that do not record it: the branch that the next checkout left, by git's reflog."""
    if project.git_dir is None:
        return ""
    log = git.ask(project.root, "reflog", "--format=%gs", f"--since=@{moment:.0f}") or ""
    left = [line.split()[3] for line in log.splitlines() if line.startswith("checkout: moving")]
    return left[-1] if left else project.branch()

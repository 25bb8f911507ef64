"""Reading transcripts into the events that hooks would have journalled, and keeping what was said."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from memhooks.agents import hosts
from memhooks.agents.slash_commands import without_slash_commands
from memhooks.agents.transcripts.parsing import Transcript
from memhooks.agents.transcripts.readers import READERS
from memhooks.base import git
from memhooks.base.config import load_config
from memhooks.base.events import Event
from memhooks.base.home import Home
from memhooks.base.prefetch import LOOKAHEAD, prefetched
from memhooks.base.private import without_private
from memhooks.base.project import Project, find_project, project_of_removed
from memhooks.hooks.placing import Workspace, is_off_in
from memhooks.hooks.sharing import Placed, by_project
from memhooks.language.turns import without_wrappers
from memhooks.learn.conversations import keep_conversation
from memhooks.learn.pipeline import learned_until
from memhooks.learn.wording.statements import without_forgotten
from memhooks.procedures.gate import error_marks
from memhooks.shell.kinds import purpose
from memhooks.shell.outcome import outcome_of
from memhooks.store import conversations
from memhooks.store.index.database import again_if_damaged, open_index
from memhooks.store.journal import Journal, sanitised, without_forgotten_text
from memhooks.store.store import Store

PARALLEL_FROM = 4 * 2**20  # bytes of transcripts, below which starting processes gains nothing


@dataclass
class Part:
    """What a session did in one project."""

    project: Project
    events: list[Event]
    is_known: bool  # hooks or an earlier import have seen all of it


@dataclass
class PastSession:
    files: int  # its own and those of its subagents
    parts: list[Part] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    unplaced: dict[str, str] = field(default_factory=dict)
    broken_lines: int = 0


def past_sessions(store: Store, found: list[tuple[str, Path]]) -> Iterable[PastSession]:
    """The sessions in those agents' files, oldest first, each with its conversation kept.

    If there is much to read, a second process reads and indexes while the caller learns.
    """
    if sum(path.stat().st_size for _, path in found) < PARALLEL_FROM or os.cpu_count() == 1:
        return _read(store.home, found)
    return prefetched(_read_and_index, store.home, store.project, found)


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
    reader, sessions = _Reader(home), defaultdict[str, list[tuple[float, str, Path]]](list)
    for agent, path in found:
        first = first_event(agent, path)
        if os.path.isdir(first.cwd):
            reader.project_of(first.cwd)  # so that its removed worktrees can be traced to it
        sessions[first.session].append((first.at, agent, path))
    for files in sorted(sessions.values(), key=min):
        yield reader.session([(agent, path) for _, agent, path in sorted(files)])


class _Reader:
    def __init__(self, home: Home) -> None:
        self.home, self.config = home, load_config(home)
        self.projects: dict[str, Project] = {}

    def session(self, files: list[tuple[str, Path]]) -> PastSession:
        session = PastSession(len(files))
        workspaces, groups = dict[str, Workspace](), defaultdict[str, list[Placed]](list)
        for agent, path in files:
            for workspace, event in self._events(session, agent, path):
                workspace = workspaces.setdefault(event.session, workspace)
                groups[event.session].append(_placed(workspace, event))
        for name, placed in groups.items():
            for project, events in by_project(workspaces[name], placed).items():
                if kept := [event for event in events if event.kind != "read"]:
                    session.parts.append(_part(Store(self.home, project, semantic=False), kept))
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


def _part(store: Store, events: list[Event]) -> Part:
    if store.forgotten_texts():
        events = [without_forgotten_text(store, event) for event in events]
    events.sort(key=lambda event: event.at)
    session, forgotten = events[0].session, store.forgotten_hashes()
    for event in events:
        event.text = without_forgotten(event.text, forgotten)
    if Journal(store, session).path.exists() or events[-1].at <= learned_until(store, session):
        return Part(store.project, events, is_known=True)
    branch = "" if any(e.branch for e in events) else _branch_at(store.project, events[0].at)
    for event in events:
        event.branch = event.branch or branch
    keep_conversation(store, events)
    return Part(store.project, events, is_known=False)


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

"""Starting an agent on work that was left. Its start hook then tells it what others did since."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from memhooks.agents.hosts import Host, load
from memhooks.agents.templates import fill
from memhooks.base import git
from memhooks.base.errors import MemhooksError, NotFoundError
from memhooks.base.events import Event
from memhooks.base.home import Home
from memhooks.base.model import DAY
from memhooks.resume.view import FRESH_DAYS
from memhooks.store.journal import journal_paths, read_events
from memhooks.store.store import Store

WORK = ("prompt", "command", "edit")


@dataclass(frozen=True)
class Launch:
    host: Host
    folder: Path
    words: list[str]
    session: str  # empty for a new one


def plan_run(store: Store, agent: str, arguments: Sequence[str], *, new: bool = False) -> Launch:
    """The agent's last session on this branch in this worktree, if it is recent, or a new one."""
    host = load(agent)
    if not host.program:
        raise MemhooksError(f"{host.name} cannot be started from a terminal")
    program = shutil.which(host.program)
    if program is None:
        raise NotFoundError(f"{host.name} is not installed: there is no `{host.program}` on PATH")
    program, words = os.path.abspath(program), list(arguments)
    chosen = any(word.partition("=")[0] in host.session_flags for word in words)
    start = None if new or chosen or not host.resume else _last_session(store, agent)
    if start is None:
        here = Path.cwd().resolve()
        folder = here if here.is_relative_to(store.project.root) else store.project.root
        return Launch(host, folder, [program, *words], "")
    at = 1 if words and words[0] in host.resume_after else 0
    words[at:at] = fill(host.resume, {"session": start.session})
    # Hosts file a session under the folder that it began in.
    return Launch(host, Path(start.cwd), [program, *words], start.session)


def latest_work(home: Home) -> tuple[Store, str]:
    """The worktree that now has the branch that was last worked on, and the agent that did it."""
    latest: tuple[Event, Path] | None = None
    for path in _newest_first(home.journal.glob("*/sessions/*.jsonl")):
        if latest and path.stat().st_mtime < latest[0].at:
            break
        work = _last_work(read_events(path))
        if work and (latest is None or work.at > latest[0].at):
            latest = work, path
    if latest is None:
        raise NotFoundError("no work is on record yet: start with `memhooks run AGENT`")
    work, path = latest
    return Store.open(home, _worktree_of(work, path.parent)), work.agent


def become(launch: Launch) -> NoReturn:
    """Replace this process, so that the terminal, signals and exit code are the agent's own."""
    os.chdir(launch.folder)
    os.environ["PWD"] = str(launch.folder)
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, lambda *_: None)  # the console gives it to the agent too
        sys.exit(subprocess.call(launch.words))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(launch.words[0], launch.words)


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=os.path.getmtime, reverse=True)


def _last_work(events: list[Event]) -> Event | None:
    return next((e for e in reversed(events) if e.kind in WORK and e.worktree), None)


def _last_session(store: Store, agent: str) -> Event | None:
    here = (agent, str(store.project.root), store.project.branch())
    for path in reversed(journal_paths(store)):
        if time.time() - path.stat().st_mtime > FRESH_DAYS * DAY:
            break
        events = read_events(path)
        work = _last_work(events)
        if work and (work.agent, work.worktree, work.branch) == here:
            usable = work.session != agent and not work.session.startswith("-")
            return events[0] if usable and os.path.isdir(events[0].cwd) else None
    return None


def _worktree_of(work: Event, journals: Path) -> str:
    if not work.branch and os.path.isdir(work.worktree):
        return work.worktree
    for folder in _known_folders(work, journals):
        if (checked_out := git.worktrees(folder)) is None:
            continue
        if work.branch in checked_out:
            return checked_out[work.branch]
        if work.branch:
            raise MemhooksError(
                f"the latest work is on {work.branch}, which no worktree has checked out: "
                f"run `git switch {work.branch}` in {folder}, and try again"
            )
    raise NotFoundError(f"the latest work was in {work.worktree}, which is gone")


def _known_folders(work: Event, journals: Path) -> Iterator[str]:
    yield work.worktree
    for path in _newest_first(journals.glob("*.jsonl")):
        if (other := _last_work(read_events(path))) and other.worktree != work.worktree:
            yield other.worktree

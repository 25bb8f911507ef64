"""A project's local state: what stays on this machine, outside pages, history and sync.

Every kind of such file is named here. Losing one loses no memory.
"""

import glob
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from memhooks.base import files
from memhooks.base.home import Home

LocalFile = Literal[
    "sessions",  # each session's journal and its `SessionFile`s
    "conversations",  # what was said in each session; unlike a journal, it is never pruned
    "excerpts",  # for each session, the lines that wait for a language model
    "open-turns",  # a mark for each session that is in the middle of a turn
    "evidence",  # by worktree, which commands passed on which content
    "accepted",  # by required command, the other forms of it that the user said count
    "notices.txt",  # lines that wait for a hook that can show them
    "unannounced.jsonl",  # what was learned and waits for its line
    "announced.jsonl",  # what the last such line was about
    "branches.json",  # by card, how its refs stood when git was last asked whether it had ended
    "unhelpful.json",  # the injections that the user marked as not helpful
    "dreamt",  # its time is that of the last dream
    "dream.json",  # what that dream saw
    "sync-failures.txt",  # a line for each automatic sync that has failed in a row
]
SessionFile = Literal[
    "held",  # a call was held once; it has the worktree's content at that time
    "running",  # a command has started; it has the worktree's content before it
    "announced",  # the session has had its line on what was learned
    "told",  # the words of each injection
    "itinerary",  # the other repositories that the session has been to, turn by turn
    "deferred",  # events whose context waits for a hook that can deliver it
]
LocalTable = Literal[
    "journals",  # the stamp of each journal when it was last learned from
    "learned",  # the time up to which each session was learned from
    "imported",  # by session, how its transcripts stood when they were last imported
    "commands",  # by session, the checks that passed
    "errors",  # by error, the sessions that met it and what they did about it
    "edits",  # by kind of file and session, how many edits there were and whether lint failed
    "findings",  # by lint rule, the same
    "requests",  # by session, what the user asked for and what the agent ran in answer
    "workflows",  # by session, the commands that procedures may be learned from
    "usefulness",  # by learned memory, when it was last told and the sessions that it failed
    "distilled",  # the time up to which a language model has read each session
    "cued",  # by memory, the wording that a language model was asked to write cues for
    "mirrored",  # by another tool's file, the memories that it stated when it was last read
    "host-memory",  # by agent, how its own memory folder stood, and the memories that it loads
    "offered",  # how the habits stood when they were last compared with other projects'
    "recalled",  # by memory, the sessions that recalled it
]
_OpenTables = dict[LocalTable, tuple[dict[str, Any], str]]  # each with its JSON as it was read


class LocalState:
    def __init__(self, home: Home, project_id: str) -> None:
        self.home, self.project_id = home, project_id
        self.folder = files.within(home.journal, project_id)
        self._open: _OpenTables | None = None

    def path(self, kind: LocalFile, *names: str) -> Path:
        return files.within(self.folder, kind, *names)

    def journal(self, session: str) -> Path:
        """`session` must be safe in a file's name, here and below."""
        return self.path("sessions", f"{session}.jsonl")

    def excerpts(self, conversation: str) -> Path:
        return self.path("excerpts", f"{conversation}.json")

    def journals(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.path("sessions").glob("*.jsonl"), key=os.path.getmtime)

    def session_file(self, session: str, kind: SessionFile, key: str = "") -> Path:
        return self.path("sessions", ".".join(filter(None, (session, key, kind))))

    def delete_session_files(self, session: str, kind: SessionFile | None = None) -> None:
        """Delete a session's files of one kind, or else all of them and its journal."""
        for path in self.path("sessions").glob(f"{glob.escape(session)}.*{kind or ''}"):
            files.remove(path)

    def read_table(self, name: LocalTable) -> dict[str, Any]:
        """The table as it was last saved, without waiting for a process that is changing it."""
        return files.read_table(self.table_path(name))

    @contextmanager
    def table(self, name: LocalTable) -> Iterator[dict[str, Any]]:
        """A JSON object that is saved if the block changes it. One process at a time has any."""
        with self.batch() as opened:
            if name not in opened:
                table = self.read_table(name)
                opened[name] = table, json.dumps(table)
            yield opened[name][0]

    @contextmanager
    def batch(self) -> Iterator[_OpenTables]:
        """The tables that the block opens are read once, and saved at its end.

        The first one opened is saved last, so it can mark the others' work as done.
        """
        with self.home.lock(f"learn-{self.project_id}"):  # first, since threads may share a store
            if self._open is not None:
                yield self._open
                return
            opened = self._open = {}
            try:
                yield opened
            finally:
                self._open = None
                for name, (table, saved) in reversed(opened.items()):
                    if (changed := json.dumps(table)) != saved:
                        files.write_atomically(self.table_path(name), changed, flush=False)

    def table_path(self, name: LocalTable) -> Path:
        return files.within(self.folder, f"{name}.json")

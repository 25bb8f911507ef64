"""A project's local state: what stays on this machine, outside pages, history and sync.

Every kind of such file is named here. Losing one loses no memory.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from memhooks.base import files
from memhooks.base.home import Home

Kind = Literal[
    "sessions",  # each session's journal, and beside it the files that end with it
    "open-turns",  # a mark for each session that is in the middle of a turn
    "evidence",  # by worktree, which commands passed on which content
    "undo",  # a record for each dream or merge
    "notices.txt",  # lines that wait for a hook that can show them
    "dreamt",  # its time is that of the last dream
    "dream.json",  # what that dream saw
    "sync-failures.txt",  # a line for each automatic sync that has failed in a row
]
Table = Literal[
    "journals",  # the stamp of each journal when it was last learned from
    "learned",  # the time up to which each session was learned from
    "commands",  # by session, the checks that passed
    "workflows",  # by session, the commands that procedures may be learned from
    "recalled",  # by memory, the sessions that recalled it
]


class LocalState:
    def __init__(self, home: Home, project_id: str) -> None:
        self.home, self.project_id = home, project_id
        self.folder = files.within(home.journal, project_id)

    def path(self, kind: Kind, *names: str) -> Path:
        return files.within(self.folder, kind, *names)

    @contextmanager
    def table(self, name: Table) -> Iterator[dict[str, Any]]:
        """A JSON object that is saved if the block changes it. One process at a time has any."""
        path = self.folder / f"{name}.json"
        with self.home.lock(f"learn-{self.project_id}"):
            table = files.read_table(path)
            saved = json.dumps(table)
            try:
                yield table
            finally:
                if (changed := json.dumps(table)) != saved:
                    files.write_atomically(path, changed, flush=False)

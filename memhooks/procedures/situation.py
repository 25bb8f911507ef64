"""A guarded command that is about to run, and what can be said against it."""

from dataclasses import dataclass
from typing import NamedTuple

from memhooks.procedures.fingerprint import Worktree
from memhooks.shell.parse import Command
from memhooks.store.store import Store


class UncheckableError(Exception):
    """A precondition can be shown neither to hold nor to fail."""


@dataclass(frozen=True, slots=True)
class Situation:
    store: Store
    worktree: Worktree
    command: Command
    folder: str
    earlier: list[tuple[Command, str]]  # what its line runs before it, and where; "" if elsewhere

    def must_pass(self, position: int) -> bool:
        return bool(self.command.requires >> position & 1)


class NearMiss(NamedTuple):
    required: str
    form: str  # what passed instead


class Gap(NamedTuple):
    """What is missing. If there are near misses, accepting them would close it."""

    text: str
    near_misses: tuple[NearMiss, ...] = ()

"""The Python API. A `Memory` is an `Actor`, so core's operations are its methods as they stand."""

import os
from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from memhooks.base.errors import MemhooksError, NotFoundError, OffError, StaleError
from memhooks.base.home import Home
from memhooks.base.model import Note
from memhooks.core import (
    agent_loop,
    cards,
    closing,
    entities,
    forgetting,
    history,
    memories,
    procedures,
    profile,
    reading,
    review,
    settings,
    status,
    syncing,
    team,
    undoing,
    upkeep,
    views,
)
from memhooks.core.actor import Actor, Store

if TYPE_CHECKING:
    from memhooks.core.exchange import Report
    from memhooks.core.learning import Distilled
    from memhooks.core.maintenance import Diagnosis, Reindexed

__all__ = [
    "AsyncMemory",
    "MemhooksError",
    "Memory",
    "NotFoundError",
    "Note",
    "OffError",
    "StaleError",
]

StrPath = str | os.PathLike[str]


class Memory(Actor):
    """The memory of one project, with the user's own. `user` names a tenant, kept wholly apart."""

    def __init__(
        self, home: StrPath | None = None, project: StrPath | None = None, user: str | None = None
    ) -> None:
        place = Home.locate(home)
        if user is not None and not (isinstance(user, str) and user.strip()):
            raise MemhooksError("user must be a name, or None for the home's own memory")
        folder = Path(project or ".").expanduser()
        super().__init__(Store.open(place.tenant(user) if user else place, folder))

    @classmethod
    def of(cls, store: Store) -> "Memory":
        memory = cls.__new__(cls)
        Actor.__init__(memory, store)
        return memory

    add = memories.add
    get = memories.get
    find = memories.find
    update = memories.update
    promote = memories.promote
    expire = memories.expire
    forget = memories.forget
    purge = memories.purge
    find_text = forgetting.find_text
    forget_text = forgetting.forget_text

    search = reading.search
    notes = reading.notes
    listing = reading.listing
    status = status.status
    topics = reading.topics
    show = reading.show
    why = reading.why

    recall = agent_loop.recall
    context = agent_loop.context
    capture = agent_loop.capture

    resume = cards.resume
    correct_card = cards.correct
    cards = cards.every
    done = closing.done

    check = procedures.check
    save_procedure = procedures.save
    remove_procedure = procedures.remove
    restore_procedure = procedures.restore
    accept_procedure = procedures.accept
    report_procedure = procedures.report
    procedures = procedures.in_force

    extract = entities.extract
    links = entities.links
    merge = entities.merge

    ask = views.ask
    brief = views.brief
    loops = views.loops
    log = views.log
    events = views.events
    retro = views.retro

    inbox = upkeep.inbox
    dream = upkeep.dream
    undo = undoing.undo_dream
    undo_change = undoing.undo
    preview_undo = undoing.preview

    accept = review.accept
    reject = review.reject
    review = review.pending

    def system_prompt(self, budget: int = profile.BUDGET) -> str:
        """For any LLM, from all memory, within that many tokens."""
        return profile.system_prompt(self, budget).text

    use_starter = profile.use_starter
    profile = profile.text

    config = settings.read
    configure = settings.change
    off = settings.off
    on = settings.on

    sync = syncing.sync
    stop_sync = syncing.stop
    trust = team.trust
    revoke_trust = team.revoke

    def backup(self, path: StrPath | None = None) -> Path:
        """Write an archive of the whole home, by default into its backups, and return its path."""
        return history.backup(self.store.home, Path(path).expanduser() if path else None)

    def restore_backup(self, path: StrPath) -> Path | None:
        """Put an archive in the place of the present memory, and return a backup of that."""
        archive = Path(path).expanduser()
        return history.restore_backup(self.store.home, archive, confirm=lambda _: True)

    restore = history.restore
    history = history.versions

    # The modules behind these are slow to import.

    def import_from(self, path: StrPath, format: str | None = None) -> "Report":
        from memhooks.core import exchange

        return exchange.import_from(self, path, format)

    def export_to(self, path: StrPath, format: str | None = None) -> int:
        from memhooks.core import exchange

        return exchange.export_to(self, path, format)

    def learn(self, *, dry_run: bool = False, yes: bool = False) -> "Distilled":
        """Have a model distil the sessions that wait. `yes` lifts the daily cap on calls."""
        from memhooks.core import learning

        return learning.learn(self, dry_run=dry_run, yes=yes)

    def reindex(self) -> "Reindexed":
        from memhooks.core import maintenance

        return maintenance.reindex(self)

    def doctor(self) -> "list[Diagnosis]":
        from memhooks.core import maintenance

        return maintenance.doctor(self.store.home)


P = ParamSpec("P")
R = TypeVar("R")


def _in_thread(
    method: Callable[Concatenate[Memory, P], R],
) -> Callable[Concatenate["AsyncMemory", P], Awaitable[R]]:
    @wraps(method)
    async def call(self: "AsyncMemory", /, *args: P.args, **kwargs: P.kwargs) -> R:
        import asyncio

        return await asyncio.to_thread(method, self._memory, *args, **kwargs)

    return call


class AsyncMemory:
    """`Memory` for asyncio: each method runs in a thread."""

    def __init__(
        self, home: StrPath | None = None, project: StrPath | None = None, user: str | None = None
    ) -> None:
        self._memory = Memory(home, project, user)

    add = _in_thread(Memory.add)
    get = _in_thread(Memory.get)
    search = _in_thread(Memory.search)
    recall = _in_thread(Memory.recall)
    context = _in_thread(Memory.context)
    capture = _in_thread(Memory.capture)
    update = _in_thread(Memory.update)
    expire = _in_thread(Memory.expire)
    forget = _in_thread(Memory.forget)
    find_text = _in_thread(Memory.find_text)
    forget_text = _in_thread(Memory.forget_text)

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        if name.startswith("_") or not callable(method := getattr(Memory, name)):
            raise AttributeError(name)
        return _in_thread(method).__get__(self)  # type: ignore[no-any-return]

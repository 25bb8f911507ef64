"""The Python API. Each method imports its feature, so that a quick command stays quick."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import fields as fields_of
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from memhooks.base.errors import MemhooksError, NotFoundError
from memhooks.base.home import Home
from memhooks.base.model import AGENT, TRIGGERS, Note, text_hash
from memhooks.store.store import Store

if TYPE_CHECKING:
    from memhooks.entities.extract import Extraction
    from memhooks.entities.graph import Links
    from memhooks.entities.inbox import Filing
    from memhooks.entities.merge import Merged
    from memhooks.exchange.formats import Report
    from memhooks.procedures.verdict import Verdict
    from memhooks.store.page import Page
    from memhooks.store.proposals import Proposal
    from memhooks.store.undo import Undone
    from memhooks.upkeep.dream import Dream
    from memhooks.views.ask import Answer
    from memhooks.views.brief import Brief
    from memhooks.views.loops import Loop
    from memhooks.views.retro import Retro

__all__ = ["AsyncMemory", "MemhooksError", "Memory", "NotFoundError", "Note"]

StrPath = str | os.PathLike[str]
_FIELDS = {field.name for field in fields_of(Note)} - {
    "id",
    "page",
    "score",
    "replaced_by",
    "expired",
}
_INHERITED = ("topic", "kind", "tier", "scope", *TRIGGERS, "cues")


class Memory:
    """The memory of one project, with the user's own. `user` names a tenant, kept wholly apart."""

    def __init__(
        self, home: StrPath | None = None, project: StrPath | None = None, user: str | None = None
    ) -> None:
        place = Home.locate(home)
        if user is not None and not user.strip():
            raise MemhooksError("user must be a name, or None for the home's own memory")
        self.store = Store.open(place.tenant(user) if user else place, Path(project or "."))

    @classmethod
    def of(cls, store: Store) -> Self:
        memory = cls.__new__(cls)
        memory.store = store
        return memory

    def add(
        self,
        /,
        text: str,
        *,
        replaces: str | None = None,
        type: str = "",
        aliases: Sequence[str] = (),
        relations: Sequence[Mapping[str, str]] = (),
        **fields: Any,
    ) -> Note:
        """Save a memory. Fields are those of `Note`; any other keyword becomes metadata.

        One that replaces another takes its topic, kind, tier and scope unless they are given.
        `type`, `aliases` and `relations` describe the topic as an entity.
        """
        old = self.get(replaces) if replaces else None
        inherited = {name: getattr(old, name) for name in _INHERITED} if old else {}
        note = Note(text, **{"source": "api", **inherited, **_as_fields(fields)})
        if note.author == AGENT and text_hash(str(text)) in self.store.tombstones():
            raise MemhooksError("the user asked for this to be forgotten, so it was not saved")
        if isinstance(note.files, list):
            note.files = [self.store.project.relative(str(path)) for path in note.files]
        if type or aliases or relations:
            from memhooks.entities.relations import save

            return save(self.store, note, type, aliases, relations, replaces=old).note
        return self.store.supersede(old, note) if old else self.store.add(note)

    def get(self, id: str) -> Note:
        return self.store.get(id)

    def search(self, /, query: str, limit: int = 10, **options: Any) -> list[Note]:
        """Best first. Options: `history`, `as_of`, `where` and `context`."""
        from memhooks.recall.search import search

        return search(self.store, query, limit, **options)

    def recall(self, prompt: str) -> list[Note]:
        """The few memories worth telling an agent about this prompt; often none."""
        from memhooks.recall.remind import recall

        return recall(self.store, prompt)

    def context(self, prompt: str) -> str:
        """The profile and what the prompt recalls, as text for a model."""
        from memhooks.hooks.conversation import context_for

        return context_for(self.store, prompt)

    def capture(self, prompt: str, reply: str, session: str = "") -> None:
        """Record one turn of your own agent loop, and learn from it."""
        from memhooks.hooks.conversation import capture

        capture(self.store, prompt, reply, session)

    def update(self, /, id: str, **fields: Any) -> Note:
        """Correct a memory in place. To say that a fact has changed, `add` with `replaces`."""
        note, changes = self.get(id), _as_fields(fields)
        if moved := changes.keys() & {"topic", "scope"}:
            raise MemhooksError(f"to change the {min(moved)}, add a memory that replaces {id}")
        if "metadata" in changes:
            changes["metadata"] = note.metadata | changes["metadata"]
        self._checkpoint()
        return self.store.update(note, **changes)

    def expire(self, id: str) -> Note:
        return self.store.expire(self.get(id))

    def forget(self, id: str) -> Note:
        from memhooks.store.forgetting import forget

        self._checkpoint()
        return forget(self.store, id)

    def purge(self, id: str) -> str:
        """Forget, and clear local history too. Says where else the text may still be."""
        from memhooks.sync.purge import purge

        try:
            note: Note | str = self.forget(id)
        except NotFoundError:
            note = id
        return purge(self.store, note)

    def find(self, target: str) -> "Note | list[Page]":
        """The memory with that id, or else the pages of that topic or alias."""
        from memhooks.store.entities import Names

        if notes := self.store.index().notes(id=target.strip().lower()):
            return notes[0]
        pages = self.store.pages(target) or self.store.pages(Names(self.store).resolve(target))
        if not pages:
            raise NotFoundError(f"no memory has the id {target!r}, and no topic has that name")
        return pages

    def show(self, target: str, level: int = 3) -> str:
        """A memory or a topic as text: at level 1 a line, at 2 an outline, at 3 all of it."""
        from memhooks.views.summaries import note_at_level, page_at_level

        found = self.find(target)
        if isinstance(found, Note):
            return note_at_level(found, level)
        return "\n\n".join(page_at_level(page, level) for page in found)

    def promote(self, target: str, tier: str = "core") -> list[Note]:
        """Move a memory, or what is now true on a topic's page, to a tier."""
        found = self.find(target)
        if isinstance(found, Note):
            return [self.store.update(found, tier=tier)]
        return [note for page in found for note in self.store.promote_page(page, tier)]

    def profile(self) -> str:
        from memhooks.resume.profile import profile_text

        return profile_text(self.store)

    def resume(self, branch: str | None = None) -> dict[str, Any]:
        from memhooks.resume.cards import read_card
        from memhooks.resume.view import card_record

        return card_record(self.store, read_card(self.store, branch))

    def check(self, command: str) -> "Verdict":
        """What the gate would say about a shell command, which is not run."""
        from memhooks.procedures.verdict import check

        return check(self.store, command, str(self.store.project.root))

    def extract(self, text: str, source: str = "", dry_run: bool = False) -> "Extraction":
        from memhooks.entities.extract import extract

        return extract(self.store, text, source, dry_run)

    def links(self, topic: str) -> "Links":
        from memhooks.entities.graph import links

        return links(self.store, topic)

    def merge(self, source: str, target: str) -> "Merged":
        from memhooks.entities.merge import merge

        return merge(self.store, source, target)

    def brief(self, topic: str) -> "Brief":
        from memhooks.views.brief import brief

        return brief(self.store, topic)

    def ask(self, question: str) -> "Answer":
        from memhooks.views.ask import ask

        return ask(self.store, question)

    def loops(self) -> "list[Loop]":
        from memhooks.views.loops import loops

        return loops(self.store)

    def log(self, text: str, tags: Sequence[str] = (), day: str = "") -> Note:
        from memhooks.views.daily import log

        return log(self.store, text, tags, day)

    def events(self, day: str = "", days: int = 1, tags: Sequence[str] = ()) -> list[Note]:
        from memhooks.views.daily import events

        return events(self.store, day, days, tags)

    def retro(self, day: str = "", days: int = 1) -> "Retro":
        from memhooks.views.retro import retro

        return retro(self.store, day, days)

    def inbox(self, apply: bool = False) -> "list[Filing]":
        from memhooks.entities.inbox import route

        return route(self.store, apply)

    def dream(self, dry_run: bool = False, archive: bool = False) -> "Dream":
        from memhooks.upkeep.dream import dream

        return dream(self.store, dry_run, archive)

    def undo(self) -> "Undone":
        """Take back the latest dream or merge."""
        from memhooks.store.undo import undo

        return undo(self.store)

    def system_prompt(self, budget: int = 1500) -> str:
        """For any LLM, from all memory, within that many tokens."""
        from memhooks.views.system_prompt import system_prompt

        return system_prompt(self.store, budget).text

    def use_starter(self, name: str) -> list[Note]:
        from memhooks.resume.starters import use_starter

        return use_starter(self.store, name)

    def import_from(self, path: StrPath, format: str | None = None) -> "Report":
        from memhooks.core.importing import import_path

        return import_path(self.store, Path(path), format)

    def export_to(self, path: StrPath, format: str | None = None) -> int:
        from memhooks.exchange.formats import export_path

        return export_path(self.store, Path(path), format)

    def review(self) -> "list[Proposal]":
        from memhooks.store.proposals import pending

        return pending(self.store)

    def accept(self, id: str, text: str | None = None) -> str:
        from memhooks.core.review import accept

        return accept(self.store, id, text)

    def reject(self, id: str) -> "Proposal":
        from memhooks.core.review import reject

        return reject(self.store, id)

    def _checkpoint(self) -> None:
        from memhooks.sync.history import checkpoint

        checkpoint(self.store)


def _as_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    known = {k: v for k, v in given.items() if k in _FIELDS and v is not None}
    for name in known.keys() & {"at", "since", "until"}:
        if hasattr(known[name], "isoformat"):
            known[name] = known[name].isoformat()
    if other := {k: v for k, v in given.items() if k not in _FIELDS}:
        known["metadata"] = {**known.get("metadata", {}), **other}
    return known


P = ParamSpec("P")
R = TypeVar("R")


def _in_thread(
    method: Callable[Concatenate[Memory, P], R],
) -> Callable[Concatenate["AsyncMemory", P], Awaitable[R]]:
    @wraps(method)
    async def call(self: "AsyncMemory", /, *args: P.args, **kwargs: P.kwargs) -> R:
        import asyncio

        return await asyncio.to_thread(method, self.sync, *args, **kwargs)

    return call


class AsyncMemory:
    """`Memory` for asyncio: each method runs in a thread."""

    def __init__(
        self, home: StrPath | None = None, project: StrPath | None = None, user: str | None = None
    ) -> None:
        self.sync = Memory(home, project, user)

    add = _in_thread(Memory.add)
    get = _in_thread(Memory.get)
    search = _in_thread(Memory.search)
    recall = _in_thread(Memory.recall)
    context = _in_thread(Memory.context)
    capture = _in_thread(Memory.capture)
    update = _in_thread(Memory.update)
    expire = _in_thread(Memory.expire)
    forget = _in_thread(Memory.forget)

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        if name.startswith("_") or not callable(method := getattr(Memory, name)):
            raise AttributeError(name)
        return _in_thread(method).__get__(self)  # type: ignore[no-any-return]

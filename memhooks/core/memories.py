"""Saving, changing and ending memories. Features are imported where they are used, for speed."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from memhooks.base.errors import ForbiddenError, MemhooksError, NotFoundError, StaleError
from memhooks.base.globs import is_glob
from memhooks.base.model import AGENT, TRIGGERS, Note, text_hash, timestamp
from memhooks.core import consequences
from memhooks.core.actor import Actor, undoable
from memhooks.store import proposals, team
from memhooks.store.changes import ERASURE, FORGET
from memhooks.store.intake import admitted
from memhooks.store.page import Page

if TYPE_CHECKING:
    from memhooks.store.forgetting import Forgotten

_SET_BY_STORE = {"id", "page", "score", "replaced_by", "expired"}
_FIELDS = {field.name for field in dataclasses.fields(Note)} - _SET_BY_STORE
_LISTS = {"files", "cues", "on", "on_error"}
_INHERITED = ("topic", "kind", "tier", "scope", *TRIGGERS, "cues")


def get(actor: Actor, id: str) -> Note:
    """A memory, or in that form a past session, one of its turns or a commit."""
    actor.check_on()
    try:
        return actor.store.get(id)
    except NotFoundError:
        from memhooks.recall.past import sources

        if found := sources.with_id(actor.store, id):
            return found
        raise


def find(actor: Actor, target: str) -> Note | list[Page]:
    """The memory with that id, or else the pages of that topic or alias."""
    from memhooks.store.entities import Names

    actor.check_on()
    store = actor.store
    with suppress(NotFoundError):
        return get(actor, target)
    if pages := store.pages(target) or store.pages(Names(store).resolve(target)):
        return pages
    raise NotFoundError(f"no memory has the id {target!r}, and no topic has that name")


@undoable("remember")
def add(
    actor: Actor,
    /,
    text: str,
    *,
    replaces: str | None = None,
    if_version: str | None = None,
    type: str = "",
    aliases: Sequence[str] = (),
    relations: Sequence[Mapping[str, str]] = (),
    **fields: Any,
) -> Note:
    """Save a memory. Fields are those of `Note`; any other keyword becomes metadata.

    One that replaces another takes its topic, kind, tier, scope, triggers and cues unless they
    are given. `type`, `aliases` and `relations` describe the topic as an entity.
    """
    given = _as_fields(actor, fields)
    if str(given.get("author")).strip() == AGENT:
        actor = actor.as_agent(given.get("source") or "api")
    actor.check_on()

    def save(old: Note | None) -> Note:
        inherited = {name: getattr(old, name) for name in _INHERITED} if old else {}
        note = Note(text, **{"source": "api", **inherited, **given})
        note = _attributed(_speaker(actor, note), note)
        _check_triggers(note, given)
        _check_dates(note, given)
        if type or aliases or relations:
            from memhooks.entities.relations import save

            return save(actor.store, note, type, aliases, relations, replaces=old).note
        return actor.store.supersede(old, note) if old else actor.store.add(note)

    if replaces:
        with _changing(actor, replaces, if_version) as old:
            note = save(old)
            twins = consequences.ended(actor.store, old, note) if note.id != old.id else []
        actor.announce_core_change("replaced", [old, *twins, note])
    else:
        note = save(None)
        actor.announce_core_change("saved", [note])
    _announce_trigger(actor, note, given)
    return note


@undoable("remember")
def add_stated(actor: Actor, text: str, source: str) -> tuple[Note, str]:
    """Save the user's own words as a rule or a fact. Also says what they replaced or set up."""
    from memhooks.learn.rules import save_stated

    return save_stated(actor.store, text, source)


@undoable("edit")
def update(actor: Actor, /, id: str, *, if_version: str | None = None, **fields: Any) -> Note:
    """Correct a memory in place. To say that a fact has changed, `add` with `replaces`."""
    changes = _as_fields(actor, fields)
    if moved := changes.keys() & {"topic", "scope"}:
        raise MemhooksError(f"to change the {min(moved)}, add a memory that replaces {id}")
    with _changing(actor, id, if_version) as old:
        changes["metadata"] = old.pinned() | changes.get("metadata", {})
        _check_triggers(new := dataclasses.replace(old, **changes), changes)
        _check_dates(new, changes)
        _check_tier(old, changes.get("tier"))
        note = actor.store.update(old, **changes)
    consequences.reworded(actor.store, old, note)
    _announce_trigger(actor, note, changes)
    actor.announce_core_change("reworded" if note.text != old.text else "changed", [note, old])
    return note


@undoable("promote")
def promote(
    actor: Actor, target: str, tier: str = "core", *, if_version: str | None = None
) -> list[Note]:
    """Move a memory, or what is now true on a topic's page, to a tier."""
    found = find(actor, target)
    if isinstance(found, Note):
        with _changing(actor, found.id, if_version) as old:
            _check_tier(old, tier)
            before, notes = [old], [actor.store.update(old, tier=tier, metadata=old.pinned())]
    else:
        before = [note for page in found for note in page.notes() if not note.timeline]
        notes = [note for page in found for note in actor.store.promote_page(page, tier)]
    actor.announce_core_change(f"moved to {tier}", notes + before)
    return notes


@undoable("expire")
def expire(actor: Actor, id: str, *, if_version: str | None = None) -> Note:
    """Mark a memory as no longer true. It stays in its page's timeline."""
    with _changing(actor, id, if_version) as old:
        note = actor.store.expire(old)
        twins = consequences.ended(actor.store, old)
    actor.announce_core_change("expired", [note, *twins])
    return note


def twins(actor: Actor, id: str) -> list[Note]:
    """The memory, then the others with its text, which `forget` leaves unless it is told not to."""
    from memhooks.store.forgetting import twins_of

    actor.check_on()
    notes = actor.store.index().notes(id=id.strip().lower())[:1]
    return notes + [twin for note in notes for twin in twins_of(actor.store, note)]


def erase(
    actor: Actor,
    id: str,
    *,
    twins: bool = False,
    purge: bool = False,
    if_version: str | None = None,
) -> "Forgotten":
    """Forget a memory, and report all that went with it and all that remains."""
    from memhooks.recall.past.erasing import forget_source
    from memhooks.sync import purge as purging
    from memhooks.sync import versions

    try:
        found = get(actor, id)
    except NotFoundError:
        if not purge:
            raise
        with actor.changing(ERASURE):
            return purging.purge(actor.store, id)  # it may have been forgotten earlier
    # A past session or commit is erased from where no history reaches.
    with actor.changing(FORGET if found.page and not purge else ERASURE):
        if found.page:
            done = _forget_memory(actor, id, twins, if_version)
        else:
            done = forget_source(actor.store, found, versions.of_cards)
        if purge:
            return purging.purge(actor.store, done)
    if on_pages := [note.id for note in done.notes if note.page]:
        done.remaining.append(f"Its history remains until `memhooks forget {on_pages[0]} --purge`.")
    return done


def _forget_memory(actor: Actor, id: str, twins: bool, if_version: str | None) -> "Forgotten":
    from memhooks.recall.past.erasing import erase_what_repeats
    from memhooks.store import forgetting
    from memhooks.sync.versions import of_cards

    store = actor.store
    with _changing(actor, id, if_version) as old:
        store.separate_copies([old.id])
        _checkpoint(actor)
        is_still_known = not twins and forgetting.twins_of(store, old)
        erased = (
            forgetting.Forgotten() if is_still_known else erase_what_repeats(store, old, of_cards)
        )
        done = forgetting.forget(store, old.id, twins=twins)
    done.cleared = list(dict.fromkeys(erased.cleared + done.cleared))
    done.texts |= erased.texts
    done.lines |= erased.lines
    proposals.withdraw_outdated(store)
    if actor.tenant and old.scope == "team":
        from memhooks.core.tenants import scrub_team_indexes

        scrub_team_indexes(store.home, actor.tenant.team)
    actor.announce_core_change("forgot", done.notes)
    return done


def forget(actor: Actor, id: str, *, twins: bool = False, if_version: str | None = None) -> Note:
    """Delete a memory, so that no import, sync or learning brings it back.

    The returned note's metadata has the ids of what went with it, under `also_forgotten`, and of
    the memories with the same text that stay, under `twins`.
    """
    done = erase(actor, id, twins=twins, if_version=if_version)
    note, *others = done.notes
    named = {"also_forgotten": others, "twins": done.twins}
    note.metadata |= {key: [each.id for each in notes] for key, notes in named.items() if notes}
    return note


def purge(actor: Actor, id: str, *, twins: bool = False, if_version: str | None = None) -> str:
    """Forget, and clear local history too. Says where else the text may still be."""
    return erase(actor, id, twins=twins, purge=True, if_version=if_version).message


@contextmanager
def _changing(actor: Actor, id: str, if_version: str | None) -> Iterator[Note]:
    """The memory as it is now. No other caller changes it until the block ends."""
    actor.check_on()
    with actor.store.home.lock("change"):
        note = actor.store.get(id)
        if not actor.store.scope(note.scope).may_write(note.page):
            raise ForbiddenError(f"only {note.author}, who shared {note.id}, can change it")
        if if_version is not None and if_version != note.version:
            now = ", ".join(filter(None, (note.tier, note.state)))
            raise StaleError(
                f"{note.id} has changed since you read it, so nothing was done. "
                f"It is now ({now}): {note.text[:300]}",
                note.record() | {"version": note.version},
            )
        yield note


def _check_tier(note: Note, tier: str | None) -> None:
    if tier == "core" != note.tier and _has_ended(note):
        raise MemhooksError(f"{note.id} is {note.state}, so it is told in no tier: save it again")


def _has_ended(note: Note) -> bool:
    return not dataclasses.replace(note, since="").holds()


def _check_dates(note: Note, given: Mapping[str, Any]) -> None:
    is_given = note.since and note.until and given.keys() & {"since", "until"}
    if is_given and timestamp(admitted(note).since) > timestamp(note.until, end_of_day=True):
        raise MemhooksError(f"it would end ({note.until}) before it begins ({note.since})")


def _check_triggers(note: Note, given: Mapping[str, Any]) -> None:
    if any(given.get(name) for name in ("on", "expect", "on_error")):
        from memhooks.recall.triggers import checked

        checked(admitted(note))


def _announce_trigger(actor: Actor, note: Note, given: Mapping[str, Any]) -> None:
    """From its shell, an agent can give a trigger to a note that may hold up a call."""
    if given.get("on") and note.may_hold:
        actor.announce(f"saved {note.id}, which is told before `{note.on[0]}`")


def _checkpoint(actor: Actor) -> None:
    """Put the pages in history before some of their text is lost."""
    from memhooks.sync.history import checkpoint

    checkpoint(actor.store)


def _speaker(actor: Actor, note: Note) -> Actor:
    """What an agent saves from its shell is its own. For the core tier, a hook asked the user."""
    if not actor.in_shell or note.tier == "core" or note.scope == "team":
        return actor
    # An editor may set an agent's variable in its terminals too.
    if os.isatty(0) or not (agent := actor.agent_name()):
        return actor
    return actor.as_agent(f"{agent} agent" if note.source == "cli" else note.source)


def _attributed(actor: Actor, note: Note) -> Note:
    """An agent cannot pass its note off as the user's, nor put it in every session."""
    if actor.agent:
        if text_hash(str(note.text)) in actor.store.tombstones():
            raise MemhooksError("the user asked for this to be forgotten, so it was not saved")
        note.author, note.source = AGENT, actor.agent
        note.metadata.pop("basis", None)
        if quote := note.metadata.pop("quote", ""):
            from memhooks.learn.nudging import provenance

            note.metadata |= provenance(actor.store, str(quote), str(note.text))
        if str(note.tier).strip().lower() == "core":
            note.tier = "recall"
    elif actor.in_shell and note.scope == "team":
        note.author = team.author(actor.store.project)
    if actor.tenant:
        from memhooks.core.tenants import placed

        return placed(actor, actor.tenant, note)
    return note


def _as_fields(actor: Actor, given: Mapping[str, Any]) -> dict[str, Any]:
    known = {k: v for k, v in given.items() if k in _FIELDS and v is not None}
    for name, value in known.items():
        if name in ("at", "since", "until") and hasattr(value, "isoformat"):
            known[name] = value.isoformat()
        elif name in _LISTS and isinstance(value, str | os.PathLike | list | tuple):
            items = value if isinstance(value, list | tuple) else [value]
            known[name] = [item for item in items if str(item).strip()]
    if known.get("on") == []:
        known.setdefault("expect", "")
    if isinstance(known.get("files"), list):
        known["files"] = [_file_trigger(actor, str(path)) for path in known["files"]]
        if actor.tenant:
            from memhooks.core.tenants import check_paths

            check_paths(known["files"])
    other = {k: v for k, v in given.items() if k not in _FIELDS}
    if other or "metadata" in known:
        known["metadata"] = {**known.get("metadata", {}), **other}
    return known


def _file_trigger(actor: Actor, path: str) -> str:
    """Relative to the worktree. A glob for its top keeps `./`, or it would match in any folder."""
    relative = actor.store.project.relative(path)
    lost_folder = os.path.dirname(path.rstrip("/")) and "/" not in relative
    return f"./{relative}" if is_glob(relative) and lost_folder else relative

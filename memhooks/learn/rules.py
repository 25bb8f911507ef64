"""Rules and facts from the user's own words. Nothing that a tool or an agent said gets here."""

from memhooks.events import Event
from memhooks.learn.sources import session_source
from memhooks.learn.wording.contradiction import contradicts, restates
from memhooks.learn.wording.statements import Statement, statements
from memhooks.model import USER, Note, iso, text_hash, timestamp
from memhooks.store.review import Proposal, propose
from memhooks.store.store import Store
from memhooks.turns import users_words

RULES, FACTS = "rules", "facts"


def learn(store: Store, events: list[Event]) -> list[str]:
    """From events that have not been read before."""
    return [
        notice
        for event in events
        if event.kind in ("prompt", "refusal") and not event.subagent
        for statement in statements(users_words(event.text), refusing=event.kind == "refusal")
        if (notice := _take(store, statement, event))
    ]


def accept(store: Store, proposal: Proposal, text: str) -> str:
    note = _rule(text, proposal.data["source"], iso())
    return f"Saved as a core rule{_replacing(_save(store, note, _standing(store)))}."


def _take(store: Store, statement: Statement, event: Event) -> str:
    text, source, at = statement.text, session_source(event), iso(event.at or None)
    if text_hash(text) in store.scope().tombstones() | store.scope("user").tombstones():
        return ""
    standing = _standing(store)
    same = [old for old in standing if restates(text, old.text)]
    if any(old.tier == "core" or statement.kind != "rule" for old in same):
        return ""
    if any(timestamp(o.at) > timestamp(at) for o in standing if contradicts(o.text, text)):
        return ""  # an old session is being imported, and the user has since said otherwise
    if statement.kind == "correction":
        reason = f"you said this in {source}; accept to make it a standing rule"
        queued = propose(store, Proposal("rule", text, reason, {"source": source}, at))
        return f"a standing rule? Decide with `memhooks review`: {text}" if queued else ""
    if statement.kind == "fact":
        note = Note(text, FACTS, source=source, author=USER, at=at)
        return f"remembered: {text}{_replacing(_save(store, note, standing))}"
    return f"learned a rule: {text}{_replacing(_save(store, _rule(text, source, at), standing))}"


def _rule(text: str, source: str, at: str) -> Note:
    return Note(text, RULES, "preference", "core", source, USER, at)


def _standing(store: Store) -> list[Note]:
    """What a new statement may repeat or overrule. A project's rule ends no rule of another scope."""
    notes = store.index.notes(
        "scope = 'project' AND length(text) < 400 AND NOT timeline "
        "AND (tier = 'core' OR kind = 'preference' OR topic IN (?, ?, 'general'))",
        [RULES, FACTS],
    )
    return [note for note in notes if note.holds()]


def _save(store: Store, note: Note, standing: list[Note]) -> list[Note]:
    """Returns what the note superseded."""
    overruled = [old for old in standing if contradicts(note.text, old.text)]
    if any(old.tier == "core" and old.author == USER for old in overruled):
        note.tier = "core"
    store.add(note)
    for old in overruled:
        store.supersede(old, note)
    return overruled


def _replacing(overruled: list[Note]) -> str:
    return "".join(f" (replaces “{old.text}”)" for old in overruled)

"""Rules and facts from the user's own words. Nothing that a tool or an agent said gets here."""

import time

from memhooks.base.events import Event
from memhooks.base.model import USER, Note, iso, timestamp
from memhooks.language.judge import Judgement, relate, related_terms
from memhooks.language.terms import terms
from memhooks.learn import requirements
from memhooks.learn.saving import gist, was_turned_down
from memhooks.learn.withdrawals import (
    FACTS,
    RULES,
    gives_up,
    only_retracts,
    said_in,
    standing_rules,
    withdraw,
)
from memhooks.learn.wording.pasting import MAX_SENTENCE, typed_by_user
from memhooks.learn.wording.statements import Lasting, statements
from memhooks.store import conflicts
from memhooks.store.proposals import Proposal, pending, propose
from memhooks.store.store import Store


def learn(store: Store, events: list[Event]) -> list[str]:
    """From events that have not been read before."""
    notices: list[str] = []
    for event in events:
        if typed := typed_by_user(event):
            said = statements(typed, refusing=event.kind == "refusal")
            said = [statement for statement in said if not only_retracts(statement.sentence)]
            notices += withdraw(store, typed, event, [s.sentence for s in said if s.kind == "rule"])
            notices += (_take(store, statement, event) for statement in said)
    return [notice for notice in notices if notice]


def reject(store: Store, proposal: Proposal) -> None:
    store.scope().add_tombstones([gist(proposal.text)])


def accept(store: Store, proposal: Proposal, text: str) -> str:
    note = _rule(text, proposal.data["source"], iso())
    return f"Saved as a core rule: {_save(store, note, _standing(store, text))[1]}"


def save_stated(store: Store, text: str, source: str) -> tuple[Note, str]:
    """Save, word for word, what the user asked to have remembered. A rule goes to the core tier."""
    said = statements(f"Remember: {text}") if len(text) <= MAX_SENTENCE else []
    is_rule = any(statement.kind == "rule" for statement in said)
    note = _rule(text, source, iso()) if is_rule else Note(text, FACTS, source=source, author=USER)
    return _save(store, note, _standing(store, text))


def _take(store: Store, statement: Lasting, event: Event) -> str:
    text, source, at = statement.text, event.source, iso(event.at or None)
    if was_turned_down(store, text):
        return ""
    standing = _standing(store, text)
    same = [old for old in standing if relate(old.text, text, by_user=True) == Judgement.DUPLICATE]
    if any(old.tier == "core" or statement.kind != "rule" for old in same):
        return ""
    opposed = (
        timestamp(old.at)
        for old in standing
        if relate(text, old.text, by_user=True) == Judgement.REPLACES
    )
    # One that is dated in the future was said before the clock was set back.
    if any(timestamp(at) < said <= time.time() for said in opposed):
        return ""  # an old session is being imported, and the user has since said otherwise
    if statement.kind == "correction":
        if any(old.kind == "rule" and gist(old.text) == gist(text) for old in pending(store)):
            return ""
        reason = f"you said this in {source}; accept to make it a standing rule"
        queued = propose(store, Proposal("rule", text, reason, {"source": source}, at))
        return f"a standing rule? Decide with `memhooks review`: {text}" if queued else ""
    is_fact = statement.kind == "fact"
    note = (
        Note(text, FACTS, source=source, author=USER, at=at) if is_fact else _rule(text, source, at)
    )
    note.metadata = {"session": event.session}
    if not store.index().notes(id=gist(text)):
        note.id = gist(text)  # forgetting it then covers other wordings too
    return f"{'remembered' if is_fact else 'learned a rule'}: {_save(store, note, standing)[1]}"


def _rule(text: str, source: str, at: str) -> Note:
    return Note(text, RULES, "preference", "core", source, USER, at)


def _verdict(old: Note, new: Note) -> Judgement:
    if new.kind == "preference" and gives_up(old, new.text):
        return Judgement.REPLACES
    return relate(said_in(old), new.text, by_user=True)


def _standing(store: Store, text: str) -> list[Note]:
    """What the text may repeat or overrule. A project's rule ends none of another scope."""
    notes = standing_rules(store)
    related = related_terms(text)
    return [note for note in notes if not related.isdisjoint(terms(note.text))]


def _save(store: Store, note: Note, standing: list[Note]) -> tuple[Note, str]:
    """Returns the saved note, and its text with what followed from it."""
    verdicts = [(old, _verdict(old, note)) for old in standing]
    overruled = [
        old for old, found in verdicts if found in (Judgement.REPLACES, Judgement.DUPLICATE)
    ]
    if any(old.tier == "core" and old.author == USER for old in overruled):
        note.tier = "core"
    saved, effects = store.add(note), []
    for old in overruled:
        if old.id != saved.id:
            store.supersede(old, saved)
            effects.append(f"replaces “{old.text}”")
    doubtful = [old for old, found in verdicts if found == Judgement.CONTRADICTION]
    if propose(store, *(conflicts.proposal(old, saved) for old in doubtful)):
        effects.append(f"may contradict “{doubtful[0].text}”: decide with `memhooks review`")
    if saved.kind == "preference":
        effects += [f"checked before `{command}`" for command in requirements.require(store, saved)]
    return saved, f"{saved.text} ({'; '.join(effects)})" if effects else saved.text

"""A rule that says what to run before what is also a procedure, so that the gate checks it.

Nothing here takes a precondition away: it lapses with its rule (procedures/lapsing.py).
"""

from memhooks.base.model import Note
from memhooks.learn import commands
from memhooks.procedures import book, lapsing
from memhooks.procedures.model import FROM_RULE, Precondition
from memhooks.procedures.ordering import asked_for, check_in, command_in, ordering
from memhooks.store.store import Store


def require(store: Store, rule: Note) -> list[str]:
    """Returns the commands that are now checked."""
    if not (rule.may_hold and (found := ordering(rule.text))):
        return []
    preconditions = [_precondition(store, rule, words) for words in found[0]]
    triggers = _triggers(store, found[1])
    for trigger in triggers:
        procedure = book.for_trigger(store, trigger)
        guarded, why = procedure.current.triggers or (trigger,), f"{FROM_RULE}{rule.source}."
        book.save(store, procedure.name, guarded, preconditions=preconditions, why=why)
    return triggers


def follow(store: Store, old: Note, new: Note) -> None:
    """If the gate checked a rule, it checks what the user has changed that rule to."""
    made = ((p, each) for p in book.pages(store) for each in p.current.preconditions if each.rule)
    if new.holds() and any(lapsing.asks(old, procedure, each) for procedure, each in made):
        require(store, new)


def _precondition(store: Store, rule: Note, words: str) -> Precondition:
    """What names no known command cannot be checked, so the rule itself is shown instead."""
    check = check_in(words)
    if command := commands.working(store, check) if check else command_in(words):
        return Precondition("after", command, rule=asked_for(words))
    return Precondition("check", rule.text, rule="check")


def _triggers(store: Store, words: str) -> list[str]:
    if command := command_in(words):
        return [command]
    known = (t for p in book.load(store) if p.scope == "project" for t in p.current.triggers)
    return [trigger for trigger in known if lapsing.means(words, trigger)]

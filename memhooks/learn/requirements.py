"""A rule that says what to run before what is also a procedure, so that the gate checks it."""

from functools import reduce

from memhooks.base.model import Note
from memhooks.language.terms import terms
from memhooks.learn import commands
from memhooks.learn.wording.ordering import check_in, command_in, ordering
from memhooks.procedures import book
from memhooks.procedures.model import Precondition, Version
from memhooks.store.store import Store


def require(store: Store, rule: Note) -> list[str]:
    """Returns the commands that are now checked."""
    triggers, preconditions = _read(store, rule.text)
    for trigger in triggers:
        procedure = book.for_trigger(store, trigger)
        new = () if procedure.current.triggers else (trigger,)
        why = f"Said in {rule.source}."
        book.save(store, procedure.name, new, preconditions=preconditions, why=why)
    return triggers


def release(store: Store, rule: Note) -> None:
    """Take back what a rule that has been replaced asked for."""
    triggers, preconditions = _read(store, rule.text)
    keys = {("check", rule.text), *(precondition.key for precondition in preconditions)}

    def released(version: Version) -> Version:
        return reduce(book.without, keys, version)

    for procedure in (book.for_trigger(store, trigger) for trigger in triggers):
        if procedure.current.triggers:
            book.revise(store, procedure.name, "project", released, why="Its rule was replaced.")


def _read(store: Store, rule: str) -> tuple[list[str], list[Precondition]]:
    """What names no known command cannot be checked, so the rule itself is shown instead."""
    if not (found := ordering(rule)):
        return [], []
    preconditions = []
    for words in found[0]:
        check = check_in(words)
        command = commands.working(store, check) if check else command_in(words)
        preconditions.append(
            Precondition("after", command) if command else Precondition("check", rule)
        )
    return _triggers(store, found[1]), list(dict.fromkeys(preconditions))


def _triggers(store: Store, words: str) -> list[str]:
    """For "before deploying", the commands already known here that have "deploy" in them."""
    if command := command_in(words):
        return [command]
    act = set(terms(words)[:1])
    known = (t for p in book.load(store) if p.scope == "project" for t in p.current.triggers)
    return [trigger for trigger in known if act & set(terms(trigger))]

"""A precondition that a rule made holds only while a rule in force asks for it.

This is worked out on reading, so it makes no difference how the rule ended.
"""

from dataclasses import replace

from memhooks.base.model import Note, text_hash
from memhooks.language.terms import terms
from memhooks.procedures.model import Precondition, Procedure
from memhooks.procedures.ordering import asked_for, command_in, ordering
from memhooks.shell.match import named
from memhooks.store.index import note_queries
from memhooks.store.store import Store


def standing(store: Store, procedure: Procedure) -> Procedure:
    """Without what has lapsed. One that only ended rules asked for guards nothing."""
    current = procedure.current
    if not any(precondition.rule for precondition in current.preconditions):
        return procedure
    rules = [n for n in note_queries.ordering_rules(store.index()) if n.holds() and n.may_hold]
    if store.behind:  # the rule may be on a page that the index has not reached
        return procedure
    kept = tuple(
        precondition
        for precondition in current.preconditions
        if not precondition.rule or any(asks(rule, procedure, precondition) for rule in rules)
    )
    is_spent = not (kept or current.steps) and procedure.versions[0].is_from_rule
    triggers = () if is_spent else current.triggers
    return replace(procedure, current=replace(current, triggers=triggers, preconditions=kept))


def asks(rule: Note, procedure: Procedure, precondition: Precondition) -> bool:
    if precondition.kind == "check":
        return text_hash(precondition.value) == text_hash(rule.text)
    if not (found := ordering(rule.text)):
        return False
    first, then = found
    is_named = not {precondition.rule, precondition.value}.isdisjoint(map(asked_for, first))
    return is_named and any(means(then, trigger) for trigger in procedure.current.triggers)


def means(words: str, trigger: str) -> bool:
    """Whether the words name that command. "Deploying" names any with "deploy" in it."""
    if command := command_in(words):
        said, guarded = named(command), named(trigger)
        return bool(said and guarded and said.words == guarded.words)
    return not set(terms(words)[:1]).isdisjoint(terms(trigger))

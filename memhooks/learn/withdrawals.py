"""Ending a rule that the user takes back: "forget the squash rule", "we don't squash anymore"."""

import re
from collections.abc import Iterator

from memhooks.base.events import Event
from memhooks.base.model import DAY, GENERAL, Note, timestamp
from memhooks.language.judge import Judgement, relate
from memhooks.language.lexicon import AUXILIARIES, PREPOSITIONS
from memhooks.language.phrasing import Statement, stems
from memhooks.language.terms import terms
from memhooks.learn import habits
from memhooks.learn.asking import singular
from memhooks.learn.saving import learned_on
from memhooks.learn.wording.pasting import own_sentences
from memhooks.learn.wording.phrases import ADDRESS, FOR_NOW, bare, has, starts
from memhooks.store.index import note_queries
from memhooks.store.journal import Journal
from memhooks.store.store import Store

RULES, FACTS = "rules", "facts"

_MAY_WITHDRAW = (
    r"\b(?:rules?|habit|what i said|any ?more|no longer|no more|we(?:'ve)? \w+ed from"
    r"|are (?:fine|ok(?:ay)?|allowed) now)\b"
)
_THAT_RULE = (
    r"(?:forget|drop|scrap|cancel|undo) (?:about )?(?:that|this|the last|my last)(?: last)? "
    r"(?:rule|habit)(?: please)?(?:[.!]*$|[,;] )"
)


def withdraw(store: Store, typed: str, event: Event, rules: list[str]) -> Iterator[str]:
    """Yields a line for each. A sentence among `rules` supersedes by itself."""
    if not has(_MAY_WITHDRAW, typed):
        return
    for sentence in (own.text for own in own_sentences(typed) if own.text not in rules):
        words = bare(bare(sentence), ADDRESS)
        if not has(_MAY_WITHDRAW, words) or has(FOR_NOW, re.sub(r"\bhere\b", "", words)):
            continue
        # An old session may be imported after the rule was given.
        earlier = [n for n in standing_rules(store) if not n.at or timestamp(n.at) <= event.at]
        if starts(_THAT_RULE, words):
            meant = _last_mentioned(store, earlier, event)
        else:
            meant = _named(earlier, words.rstrip("?") if starts(ADDRESS, bare(sentence)) else words)
        if len(meant) == 1:
            store.expire(meant[0])
            yield f"withdrew a rule: {meant[0].text}"
        elif meant:
            ids = ", ".join(note.id for note in meant)
            yield f"several rules fit “{words}”: end one with `memhooks expire` ({ids})"


def only_retracts(sentence: str) -> bool:
    """As "ignore the squash rule from now on", which is not itself a rule to keep."""
    return any(claim.retracts for claim in Statement(bare(sentence)).claims[:1])


def gives_up(rule: Note, text: str) -> bool:
    """Whether the text, a rule, bans outright what this one is about.

    "We no longer keep a changelog" ends "add a changelog entry", whatever their verbs.
    """
    old, new = Statement(said_in(rule)).claims, Statement(text).claims
    if rule.kind != "preference" or len(old) != 1 or len(new) != 1:
        return False
    asked, ban = old[0], new[0]
    if asked.negated or not ban.negated or not ban.matter:
        return False
    empty = stems(AUXILIARIES | PREPOSITIONS | {"use", "keep"})
    main = [word for word in asked.main_words if word not in empty]
    if {"and", "or"} & {*main}:
        return False
    # A bare verb must be what the rule asks for: "never commit" says nothing of commit messages.
    if len(ban.words) == 1:
        return main[:1] == [*ban.words]
    return ban.dated and {*ban.words} - empty <= {*main}


def standing_rules(store: Store) -> list[Note]:
    notes = note_queries.standing_rules(store.index(), [RULES, FACTS, GENERAL])
    by_id = {note.id: note for note in [*notes, *learned_on(store, habits.TOPIC)]}
    return [note for note in by_id.values() if note.holds()]


def said_in(rule: Note) -> str:
    """The user's words, without those that a habit puts around them."""
    return str(rule.metadata.get("quote", rule.text)) if rule.topic == habits.TOPIC else rule.text


def _named(rules: list[Note], words: str) -> list[Note]:
    said = Statement(words)
    ending = [c for c in said.claims if c.retracts or c.negated or c.dated]

    def ends(rule: Note) -> bool:
        if not ending or rule.topic != habits.TOPIC:
            return bool(ending) and relate(rule.text, said, by_user=True) == Judgement.REPLACES
        asked = singular(terms(" ".join(re.findall("“(.*?)”", rule.text))))
        denials = [c for c in ending if (c.retracts or c.negated) and not c.doubtful]
        return any(c.matter and singular(c.matter) <= asked for c in denials)

    return [rule for rule in rules if ends(rule)]


def _last_mentioned(store: Store, rules: list[Note], event: Event) -> list[Note]:
    """The rule that was last given or told, if that was lately; else any of them."""
    rules = [rule for rule in rules if rule.kind == "preference"]
    when = {rule.id: timestamp(rule.at) if rule.at else 0.0 for rule in rules}
    for told in Journal(store, event.session).events():
        if told.kind == "told" and told.data.get("on") != "start" and told.at < event.at:
            when |= {id: told.at for id in told.data.get("ids", ()) if id in when}
    last = max(reversed(rules), key=lambda rule: when[rule.id], default=None)
    return [last] if last and event.at - when[last.id] < DAY else rules

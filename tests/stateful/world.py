"""Two machines with two projects each, a ledger for each machine, and the check of each step."""

import itertools
from contextlib import contextmanager

import pytest
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    rule,
)

from memhooks import OffError
from tests.stateful import promises
from tests.stateful.model import (
    CURRENT,
    ENDED,
    FORGOTTEN,
    UNSURE,
    WITHDRAWALS,
    Entry,
    Ledger,
    Sentence,
    made_up_words,
)
from tests.stateful.places import Place
from tests.sync.machines import bare_repo

MACHINES, PROJECTS = ("laptop", "desktop"), ("shop", "blog")


class World(RuleBasedStateMachine):
    def __init__(self, top, repositories):
        super().__init__()
        self.top, self.url = top, bare_repo(top / "remote.git")
        self.places = [Place(top, m, p, repositories[p]) for m in MACHINES for p in PROJECTS]
        self.here = self.places[0]
        self.ledgers = {name: Ledger() for name in (*MACHINES, "remote")}
        self.backups = {}
        self.words, self.numbers = made_up_words(), itertools.count()
        self.sentences = {}  # each that was ever used, with the scopes that it was used in
        self.to_check = []
        self.corrections = {}
        self.in_a_copy, self.changed_by_hand = set(), set()  # entries' numbers

    @property
    def ledger(self):
        return self.ledgers[self.here.machine]

    def current(self):
        entries = self.ledger.seen_from(self.here.project)
        return [each for each in entries if each.state == CURRENT == self.state_of(each.sentence)]

    def while_on(self):
        return [] if self.ledger.is_off(self.here.project) else self.current()

    def withdrawals(self):
        own = [entry for entry in self.while_on() if entry.scope != "user"]
        return [(entry, *way) for entry in own for way in WITHDRAWALS.get(entry.sentence.form, ())]

    def ended(self):
        entries = self.ledger.seen_from(self.here.project)
        return [e for e in entries if e.state == ENDED and self.has_ended_everywhere(e.sentence)]

    def state_of(self, sentence):
        return self.ledger.state_of(sentence, self.here.project)

    def repeatable(self):
        """Sentences of the other project, and those that both machines know have ended here."""
        return [
            sentence
            for sentence, scopes in self.sentences.items()
            if "user" not in scopes and not any(sentence in x.erased for x in self.ledgers.values())
            if self.here.project not in scopes or self.has_ended_everywhere(sentence)
        ]

    def has_ended_everywhere(self, sentence):
        views = [ledger.saying(sentence, self.here.project) for ledger in self.ledgers.values()]
        known = [view for view in views if view]
        is_over = self.state_of(sentence) in (ENDED, FORGOTTEN)
        return is_over and all(set(view) == set(known[0]) for view in known)

    def new_sentence(self, form, like=None):
        return Sentence(form, like.subject if like else next(self.words), next(self.words))

    def record(self, entry, **changes):
        """The user was told that it is so."""
        self.ledger.put(entry, **changes)
        self.sentences.setdefault(entry.sentence, set()).add(entry.scope)
        self.to_check += entry.wordings

    def record_new(self, sentence, scope=None, **fields):
        self.record(Entry(next(self.numbers), scope or self.here.project, sentence, **fields))

    @contextmanager
    def acting(self, door="", scope=None):
        """The other project is left alone. An agent that is shut out does nothing in the block."""
        other = next(p for p in self.on_this_machine() if p is not self.here)
        before = other.own_files()
        if door == "mcp" and self.ledger.is_off(self.here.project):
            with pytest.raises(OffError):
                yield self.here.doors[door]
        else:
            yield self.here.doors.get(door)
        assert scope == "user" or other.own_files() == before

    def on_this_machine(self):
        return [place for place in self.places if place.machine == self.here.machine]

    @invariant()
    def promises_are_kept(self):
        # Nothing says whether a line that was changed by hand or its copy is the later one.
        for number in self.in_a_copy & self.changed_by_hand & self.ledger.entries.keys():
            self.ledger.put(self.ledger.entries[number], state=UNSURE)
        self.check(self.on_this_machine(), self.to_check)
        self.to_check = []

    @rule()
    def check_every_sentence(self):
        self.to_check = list(self.sentences)

    def check(self, places, sentences):
        for place in places:
            promises.check_listing(place, self.ledger)
            for sentence in dict.fromkeys(sentences):
                was_said = bool(self.sentences[sentence] & {place.project, "user"})
                door = ("python", "cli", "http")[len(self.sentences) % 3]
                promises.check_sentence(place, self.ledger, sentence, door, was_said=was_said)
            assert not place.failures()

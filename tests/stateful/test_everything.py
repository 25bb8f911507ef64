"""Random operations across features and doors, in two projects on two machines.

Nothing acknowledged is lost, nothing withdrawn has any effect, nothing is recorded or told while
off, and no project touches another. `--hypothesis-profile long` runs for much longer.
"""

import copy
import itertools
import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from memhooks import OffError
from tests.stateful import promises
from tests.stateful.doors import DOORS
from tests.stateful.model import (
    CURRENT,
    DROPPED,
    ENDED,
    FACT,
    FORGOTTEN,
    PRECONDITION,
    RULE,
    UNSURE,
    WITHDRAWALS,
    Entry,
    Ledger,
    Sentence,
    made_up_words,
)
from tests.stateful.places import Place
from tests.support import make_repo
from tests.sync.machines import bare_repo

MACHINES, PROJECTS = ("laptop", "desktop"), ("shop", "blog")

tiers = st.sampled_from(["recall", "core"])


def doors(operation):
    return st.sampled_from([name for name, door in DOORS.items() if hasattr(door, operation)])


def on_one_of(choices, **strategies):
    """A rule whose first argument is one of `choices(self)`, and that waits until there is one."""
    chosen = st.runner().flatmap(lambda self: st.sampled_from(choices(self)))
    return lambda method: precondition(choices)(rule(chosen=chosen, **strategies)(method))


class User(RuleBasedStateMachine):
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

    @initialize()
    def begin(self):
        self.remember("python", "recall", "", False)
        self.state_a_rule(RULE)

    @rule()
    def go_to_the_other_project(self):
        self.here = next(place for place in self.on_this_machine() if place is not self.here)

    @rule(syncing=st.booleans())
    def go_to_the_other_machine(self, syncing):
        if syncing:
            self.sync()
        self.here = self.places[(self.places.index(self.here) + len(PROJECTS)) % len(self.places)]
        if syncing:
            self.sync()

    @rule(
        door=doors("remember"),
        tier=tiers,
        trigger=st.sampled_from(["", *promises.TRIGGERS]),
        for_user=st.booleans(),
    )
    def remember(self, door, tier, trigger, for_user, sentence=None):
        sentence = sentence or self.new_sentence(FACT)
        fields = {trigger: promises.TRIGGERS[trigger].format(sentence.subject)} if trigger else {}
        with self.acting(door) as through:
            scope = "user" if for_user else "project"
            through.remember(str(sentence), scope=scope, tier=tier, **fields)
            tier = "recall" if door == "mcp" else tier
            self.record_new(sentence, for_user and "user", tier=tier, trigger=trigger)

    @rule(form=st.sampled_from([RULE, PRECONDITION]))
    def state_a_rule(self, form, sentence=None):
        sentence = sentence or self.new_sentence(form)
        heard = self.here.session(str(sentence))
        if self.ledger.is_off(self.here.project):
            assert not any(heard)
            self.sentences.setdefault(sentence, set())
            self.to_check.append(sentence)
        else:
            self.record_new(sentence, tier="core", is_checked=form == PRECONDITION)

    @on_one_of(repeatable, door=st.sampled_from(["python", "cli", "http"]), tier=tiers)
    def say_again(self, chosen, door, tier):
        if chosen.form == FACT:
            self.remember(door, tier, "", False, chosen)
        elif chosen.form in WITHDRAWALS and self.state_of(chosen) != FORGOTTEN:
            opposites = [each for each in self.current() if each.sentence.value == chosen.value]
            self.state_a_rule(chosen.form, chosen)
            for entry in opposites if self.state_of(chosen) == CURRENT else ():
                self.record(entry, state=ENDED)

    @on_one_of(withdrawals)
    def withdraw_in_words(self, chosen):
        entry, words, is_a_rule = chosen
        sentence = replace(entry.sentence, form=words)
        self.here.session(str(sentence))
        self.record(entry, state=ENDED)
        if is_a_rule:
            self.record_new(sentence, tier="core")

    @on_one_of(while_on)
    def talk_about(self, chosen):
        question = f"How does {chosen.sentence.subject} work here, and why?"
        self.here.session(question, f"I looked into it. {chosen.sentence} That is by design.")

    @on_one_of(current, door=doors("edit"))
    def edit(self, chosen, door):
        sentence = self.new_sentence(chosen.sentence.form, like=chosen.sentence)
        with self.acting(door) as through:
            through.edit(self.here.note(chosen.sentence).id, str(sentence))
            self.record(chosen.reworded(sentence))

    @on_one_of(current, door=doors("supersede"))
    def supersede(self, chosen, door):
        sentence = self.new_sentence(FACT, like=chosen.sentence)
        with self.acting(door) as through:
            through.supersede(self.here.note(chosen.sentence).id, str(sentence))
            self.record(chosen, state=ENDED)
            tier = "recall" if door == "mcp" else chosen.tier
            self.record_new(sentence, chosen.scope, tier=tier, trigger=chosen.trigger)

    @on_one_of(current, door=doors("promote"), tier=tiers)
    def promote(self, chosen, door, tier):
        with self.acting(door) as through:
            through.promote(self.here.note(chosen.sentence).id, tier)
            self.record(chosen, tier=tier)

    @on_one_of(current, door=doors("expire"))
    def expire(self, chosen, door):
        with self.acting(door) as through:
            through.expire(self.here.note(chosen.sentence).id)
            self.record(chosen, state=ENDED)

    @on_one_of(lambda self: self.current() + self.ended(), door=doors("forget"))
    def forget(self, chosen, door):
        with self.acting(door, chosen.scope) as through:
            through.forget(self.here.note(chosen.sentence).id)
            for entry in self.ledger.saying(chosen.sentence, self.here.project):
                if entry.sentence == chosen.sentence:
                    self.record(entry, state=FORGOTTEN)

    @on_one_of(current, door=doors("forget_text"))
    def forget_text(self, chosen, door):
        self.here.doors[door].forget_text(str(chosen.sentence))
        self.ledger.erase({chosen.sentence})
        self.to_check.append(chosen.sentence)

    @rule(door=doors("switch"), project=st.booleans())
    def switch(self, door, project):
        """On if it is off, so that most steps are taken while it is on."""
        off = self.ledger.off & {self.here.project, "everywhere"}
        for name in off or [self.here.project if project else "everywhere"]:
            self.here.doors[door].switch("on" if off else "off", name != "everywhere")
            self.ledger.off ^= {name}
        self.to_check += [entry.sentence for entry in self.current()[-1:]]

    @rule()
    def back_up(self):
        archive = self.here.cli("backup").strip()
        self.backups[self.here.machine] = archive, copy.deepcopy(self.ledger)

    @precondition(lambda self: self.here.machine in self.backups)
    @rule()
    def restore(self):
        archive, then = self.backups[self.here.machine]
        self.here.cli("restore", archive, "--yes")
        off = self.ledger.off | then.off
        self.ledgers[self.here.machine] = replace(copy.deepcopy(then), off=off)
        self.check_every_sentence()

    @rule()
    def sync(self):
        for place in self.on_this_machine():
            if not (place.folder / ".git" / "enrolled").exists():
                place.cli("sync", self.url)
                (place.folder / ".git" / "enrolled").touch()
        before = dict(self.ledger.entries)
        assert not any(result.error for result in self.here.memory.sync())
        self.ledger.sync(self.ledgers["remote"])
        for entry in self.ledger.entries.values():
            self.to_check += entry.wordings if entry != before.get(entry.number) else ()

    @rule()
    def dream(self):
        with self.acting():
            self.here.cli("dream")

    @on_one_of(while_on)
    def need_in_many_sessions(self, chosen):
        """Which proposes to move it to the core tier."""
        for _ in range(4):
            agent = self.here.agent()
            agent.prompt(f"Where does the {chosen.sentence.subject} job write its reports?")
        self.here.session("Thanks.")

    @on_one_of(
        lambda self: [each.id for each in self.here.memory.review()],
        door=doors("review"),
        verdict=st.sampled_from(["accept", "reject"]),
    )
    def review(self, chosen, door, verdict):
        proposal = next(each for each in self.here.memory.review() if each.id == chosen)
        with self.acting(door) as through:
            through.review(verdict, chosen)
        assert chosen not in [each.id for each in self.here.memory.review()]
        for entry in self.current() if verdict == "accept" else ():
            if entry.sentence.is_in(f"{proposal.text} {proposal.reason}"):
                changes = {"tier": "core"} if proposal.kind == "core" else {"state": UNSURE}
                self.record(entry, **changes)

    @on_one_of(current)
    def reword_by_hand(self, chosen):
        old = chosen.sentence
        new = self.new_sentence(old.form, like=old)
        self.here.edit_by_hand(old, lambda line: line.replace(str(old), str(new), 1))
        self.record(chosen.reworded(new, is_checked=False))
        self.changed_by_hand.add(chosen.number)

    @on_one_of(current)
    def copy_a_bullet_by_hand(self, chosen):
        old, new = chosen.sentence, self.new_sentence(FACT)
        self.here.edit_by_hand(old, lambda line: line + line.replace(str(old), str(new), 1))
        self.record_new(new, chosen.scope, tier=chosen.tier)

    @on_one_of(current)
    def delete_by_hand(self, chosen):
        self.here.edit_by_hand(chosen.sentence, lambda line: "")
        self.record(chosen, state=DROPPED)
        self.changed_by_hand.add(chosen.number)

    @on_one_of(current)
    def save_with_crlf(self, chosen):
        page = self.here.page(chosen.sentence)
        page.write_text(page.read_text(), newline="\r\n")

    @on_one_of(current)
    def get_a_conflict_copy(self, chosen):
        page = self.here.page(chosen.sentence)
        if "conflict" not in page.name:
            shutil.copy(page, page.with_stem(f"{page.stem} (conflicted copy 2027-01-02)"))
            on_page = (e for e in self.ledger.entries.values() if e.scope == chosen.scope)
            self.in_a_copy |= {entry.number for entry in on_page}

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


def test_promises_are_kept_whatever_the_user_does(tmp_path):
    repositories = {p: make_repo(tmp_path / p, f"git@example.com:team/{p}.git") for p in PROJECTS}
    folders = (tmp_path / f"run-{number}" for number in itertools.count())
    run_state_machine_as_test(
        lambda: User(next(folders), repositories),
        settings=settings(
            max_examples=settings().max_examples // 15,
            stateful_step_count=25,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate],
            report_multiple_bugs=False,
        ),
    )

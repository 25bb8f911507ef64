"""What the user was told is in memory, written down without any of the product's code."""

import copy
import itertools
import random
from dataclasses import dataclass, field, replace

FACT = "The {subject} job writes its reports to {value}."
RULE = "Always use {value} for {subject} builds."
PRECONDITION = "Always run `make {value}` before pushing."
CORRECTION = "Use {value} for {subject} builds, not bazel."
# What ends a rule, and whether it is a rule itself.
WITHDRAWALS = {
    RULE: [
        ("Never use {value} for {subject} builds.", True),
        ("We don't use {value} for {subject} builds anymore.", True),
        ("Forget the {value} rule.", False),
    ],
    PRECONDITION: [
        ("Never run `make {value}` before pushing.", True),
        ("Drop the rule about {value}.", False),
    ],
}

CURRENT = "current"
ENDED = "ended"  # superseded, expired or withdrawn in words
DROPPED = "dropped"  # deleted by hand, which says nothing about past sessions
FORGOTTEN = "forgotten"
UNSURE = "unsure"  # changed in two places apart; tests/sync has the rules for that


def made_up_words():
    """Each is used once, so that wherever it turns up it can only have come from one place."""
    syllables = ["".join(each) for each in itertools.product("bdgkmnprtvz", "aou")]
    words = ["".join(each) + "x" for each in itertools.permutations(syllables, 3)]
    return iter(random.Random(0).sample(words, 500))


@dataclass(frozen=True)
class Sentence:
    form: str
    subject: str
    value: str

    def __str__(self):
        return self.form.format(subject=self.subject, value=self.value)

    def __repr__(self):
        return repr(str(self))

    def is_in(self, text):
        return str(self).rstrip(".").lower() in text.lower()


@dataclass(frozen=True)
class Entry:
    """One memory."""

    number: int
    scope: str  # "user", or a project's name
    sentence: Sentence
    tier: str = "recall"
    trigger: str = ""  # the field that holds its subject: on, on_error or files
    is_checked: bool = False  # the user was told that the gate checks it
    state: str = CURRENT
    earlier: tuple[Sentence, ...] = ()  # its wordings before an edit

    def reworded(self, sentence, **changes):
        return replace(self, sentence=sentence, earlier=(*self.earlier, self.sentence), **changes)

    @property
    def wordings(self):
        return (*self.earlier, self.sentence)


@dataclass
class Ledger:
    """The memories of one machine, or of the remote."""

    entries: dict[int, Entry] = field(default_factory=dict)
    synced: dict[int, Entry] = field(default_factory=dict)  # as they were after the last sync
    erased: set[Sentence] = field(default_factory=set)  # by `forget --text`
    off: set[str] = field(default_factory=set)  # projects' names, or "everywhere"

    def put(self, entry, **changes):
        self.entries[entry.number] = replace(entry, **changes)

    def seen_from(self, project):
        return [entry for entry in self.entries.values() if entry.scope in (project, "user")]

    def saying(self, sentence, project):
        return [entry for entry in self.seen_from(project) if sentence in entry.wordings]

    def state_of(self, sentence, project):
        """None if no memory there has ever said it."""
        states = {
            entry.state if entry.sentence == sentence or entry.state == UNSURE else DROPPED
            for entry in self.saying(sentence, project)
        }
        return next((s for s in (UNSURE, CURRENT, DROPPED, ENDED, FORGOTTEN) if s in states), None)

    def is_off(self, project):
        return bool(self.off & {project, "everywhere"})

    def erase(self, sentences):
        self.erased |= sentences
        for entry in list(self.entries.values()):
            if entry.sentence in self.erased:
                self.put(entry, state=FORGOTTEN)

    def restored(self, backup):
        """What is off stays off. What was said again since the backup is no longer forgotten."""
        said = {each.sentence for each in self.entries.values() if each.state != FORGOTTEN}
        ledger = replace(copy.deepcopy(backup), off=self.off | backup.off)
        for entries in (ledger.entries, ledger.synced):
            for number, entry in entries.items():
                if entry.state == FORGOTTEN and entry.sentence in said:
                    entries[number] = replace(entry, state=DROPPED)
        return ledger

    def sync(self, remote):
        for number in self.entries.keys() | remote.entries.keys():
            versions = (side.get(number) for side in (self.synced, self.entries, remote.entries))
            self.put(_merged(*versions))
        self.erase(remote.erased)
        self.synced, remote.entries = dict(self.entries), dict(self.entries)
        remote.erased = set(self.erased)


def _merged(base, ours, theirs):
    if theirs in (base, ours, None):
        return ours
    if ours in (base, None):
        return theirs
    forgotten = next((each for each in (ours, theirs) if each.state == FORGOTTEN), None)
    kept = forgotten or replace(ours, state=UNSURE)
    others = dict.fromkeys(s for s in ours.wordings + theirs.wordings if s != kept.sentence)
    return replace(kept, earlier=tuple(others))

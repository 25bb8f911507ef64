"""Lint rules that the agent keeps breaking, told before it edits such a file again."""

import math
import posixpath
import re
from collections import Counter
from dataclasses import asdict, dataclass, field
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import combinations

from memhooks.base.events import Event
from memhooks.base.model import DAY, Note
from memhooks.base.text import shortened
from memhooks.language.prose import CODE_SPAN
from memhooks.learn.attempts import attempts_of
from memhooks.learn.explanations import agreed, is_intention, remarks
from memhooks.learn.saving import learned_note, save
from memhooks.shell.findings import Finding, findings
from memhooks.store.store import Store

TOPIC = "lint"
MIN_SESSIONS = 2
MAX_TOLD = 12  # rules in one note
MAX_MESSAGE = 100
MAX_RULES, MAX_SESSIONS, MAX_REMARKS = 150, 6, 6  # that are kept track of
MAX_COUNTED, MAX_EDITS = 100, 10  # sessions whose edits are counted; the longest wait
HALF_LIFE = 60 * DAY
MIN_ERROR_TEXT, MIN_OPENING = 16, 40  # characters

# Nobody makes these mistakes for want of knowing a convention.
_SLIP = (
    r"(?i)not assignable|incompatible type|does not exist|no (?:attribute|overload|exported)"
    r"|undefined(?!')|not defined|cannot (?:find|use)|expected \d|syntax|parsing|typecheck"
)
_NAMES_THE_RIGHT_WAY = r"(?i)\b(?:use|prefer|instead|replaced?|rewrite|specify)\b"
_NAMES = rf"^[A-Z][a-z]+ |{CODE_SPAN}|'[^']*'|\"[^\"]*\"|\S*(?:[a-z][A-Z]|\w[._(]\w)\S*|\b\d+"


@dataclass(slots=True)
class Sighting:
    """How one session met a rule."""

    at: float
    message: str
    said: list[str] = field(default_factory=list)  # by the agent, about it
    was_edited: bool = False  # a finding that the agent left alone was not its own
    was_cleared: bool = False  # by an edit or otherwise


@dataclass
class Rule:
    files: str
    name: str
    sightings: list[Sighting]

    @cached_property
    def message(self) -> str:
        """With an ellipsis for what differs from case to case."""
        pairs = combinations((sighting.message for sighting in self.sightings), 2)

        def fit(message: str) -> tuple[int, int]:
            stable = _stable_part(message)
            met = sum(stable in sighting.message for sighting in self.sightings)
            return met if len(stable) >= MIN_ERROR_TEXT else 0, len(message)

        message = max((_in_common(*pair) for pair in pairs), key=fit)
        opening = message.partition("…")[0]
        is_enough = MIN_OPENING <= len(opening) < len(message)
        return shortened(f"{opening}…" if is_enough else message, MAX_MESSAGE)

    @cached_property
    def remedy(self) -> str:
        if not any(sighting.was_cleared for sighting in self.sightings):
            return ""
        known, directive = f"{self.name} {self.message}", rf"`[^`]+[\s:=(]{re.escape(self.name)}`"
        naming = [[said for said in s.said if re.search(directive, said)] for s in self.sightings]
        said = agreed(naming, known)
        # That the agent chose to silence a rule once does not make it right the next time.
        if is_intention(said) and (comment := re.search(directive, said)):
            return f"Fix the code where it applies. Where it did not, {comment[0]} was used."
        said = said or agreed((s.said for s in self.sightings if s.was_edited), known)
        return said and f"The agent said: “{said}”"

    def weight(self, now: float) -> float:
        """A message that names the right way tells most, and one of names and numbers least."""
        ages = (max(0, now - s.at) for s in self.sightings if s.was_edited)
        telling = 3 if re.search(_NAMES_THE_RIGHT_WAY, self.message) else 1
        lately = sum(math.exp2(-age / HALF_LIFE) for age in ages)
        return lately * telling / (1 + self.message.count("…") / 2)


def learn(store: Store, events: list[Event]) -> list[str]:
    met = _sightings(events)
    if not met:
        _count_edits(store, events, set())
        return []
    with store.local.table("findings") as table:
        known = (key for key in met if table.get(key, {}).keys() - {events[0].session})
        edits_needed = _count_edits(
            store, events, {k.split()[0] for k in known if met[k].was_edited}
        )
        for key, sighting in met.items():
            sessions = table.pop(key, {}) | {events[0].session: asdict(sighting)}
            table[key] = dict(list(sessions.items())[-MAX_SESSIONS:])  # the latest go last
        for old in list(table)[:-MAX_RULES]:
            del table[old]
    rules = {
        key: Rule(key.split()[0], key.split()[1], [Sighting(**row) for row in sessions.values()])
        for key, sessions in table.items()
        if len(sessions) >= MIN_SESSIONS
    }
    biting = [r for r in rules.values() if sum(s.was_edited for s in r.sightings) >= MIN_SESSIONS]
    notices = []
    for files in sorted({rules[key].files for key in met if rules.get(key) in biting}):
        summary = _summary([rule for rule in biting if rule.files == files], events[-1])
        summary.metadata["after_edits"] = edits_needed.get(files, 1)
        if save(store, summary):
            notices.append(f"learned the lint rules that keep failing in {files} files")
    for key in (key for key in met if key in rules and rules[key].remedy):
        if note := save(store, _lesson(key, rules[key], events[-1])):
            notices.append(f"learned a lesson: {note.text}")
    return notices


def _count_edits(store: Store, events: list[Event], bitten: set[str]) -> dict[str, int]:
    """For each kind of file, the number of edits from which a known rule fails as often as not."""
    edits = Counter(_kind_of(path) for e in events if e.kind == "edit" for path in e.files)
    if not edits:
        return {}
    with store.local.table("edits") as table:
        for files, count in edits.items():
            sessions = table.get(files, {}) | {events[0].session: [count, files in bitten]}
            table[files] = dict(list(sessions.items())[-MAX_COUNTED:])

    def is_likely(files: str, least: int) -> bool:
        outcomes = [failed for count, failed in table[files].values() if count >= least]
        return 2 * sum(outcomes) >= len(outcomes)

    return {
        files: next((n for n in range(1, MAX_EDITS) if is_likely(files, n)), MAX_EDITS)
        for files in bitten & edits.keys()
    }


def _sightings(events: list[Event]) -> dict[str, Sighting]:
    met: dict[str, Sighting] = {}
    unfixed: dict[str, set[str]] = {}  # the names of the files, by rule, in the last failed run
    for event in events:
        if event.kind == "command" and event.outcome == "failed":
            found = [f for f in findings(event.output) if not re.search(_SLIP, " ".join(f[1:]))]
            unfixed = {} if found else unfixed
            for finding in found:
                met.setdefault(key := _key(finding), Sighting(event.at, finding.message))
                unfixed.setdefault(key, set()).add(posixpath.basename(finding.file))
        elif event.kind in ("say", "stop"):
            for key, sighting in met.items():
                _listen(sighting, key.split()[1], event.text, key in unfixed and len(unfixed) == 1)
        elif event.kind == "edit":
            names = set(map(posixpath.basename, event.files))
            for key in [key for key, files in unfixed.items() if files & names]:
                met[key].was_edited = met[key].was_cleared = True
                del unfixed[key]
        elif unfixed and any(
            a.purpose == "lint" and a.outcome == "passed" for a in attempts_of(event)
        ):
            for key in unfixed:
                met[key].was_cleared = True
            unfixed = {}
    return met


def _listen(sighting: Sighting, rule: str, message: str, is_the_topic: bool) -> None:
    """Keep what names the rule, or all that is said while no other rule is failing."""
    name = rule.rpartition("/")[2]
    if len(sighting.said) < MAX_REMARKS and (is_the_topic or name in message):
        sighting.said += (said for said in remarks([message]) if is_the_topic or name in said)


def _key(finding: Finding) -> str:
    """One linter's name may cover many checks, so the message's first words tell them apart."""
    opening = re.sub(_NAMES, "", finding.message).split()[:2]
    return " ".join([_kind_of(finding.file), finding.rule, *opening])


def _kind_of(path: str) -> str:
    return f"*{posixpath.splitext(path)[1]}"


@lru_cache(maxsize=2048)
def _in_common(one: str, other: str) -> str:
    words = one.split()
    changes = SequenceMatcher(None, words, other.split(), autojunk=False).get_opcodes()
    parts = (
        " ".join(words[a:b]) if how == "equal" else "…" for how, a, b, _, _ in changes if a < b
    )
    return " ".join(parts)


def _stable_part(message: str) -> str:
    return max(message.split("…"), key=len).strip()


def _summary(rules: list[Rule], event: Event) -> Note:
    told = sorted(rules, key=lambda rule: rule.weight(event.at))[-MAX_TOLD:]
    lines = sorted(f"{r.name}: {r.message.rstrip('.')}" for r in told)
    files = rules[0].files
    text = f"Edits to {files} files keep failing these lint rules. {'; '.join(lines)}."
    note = learned_note(f"lint {files}", text, TOPIC, "gotcha", event)
    note.files, note.metadata["when"] = [files], "change"
    return note


def _lesson(key: str, rule: Rule, event: Event) -> Note:
    message = rule.message
    text = f'The {rule.name} rule has failed before with "{message}". {rule.remedy}'
    note = learned_note(f"lint {key}", text, TOPIC, "gotcha", event)
    stable = _stable_part(message)
    note.on_error = [stable if len(stable) >= MIN_ERROR_TEXT else f"({rule.name})"]
    return note

"""Whether a required command has passed on what a guarded command ships."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from memhooks.base.text import counted
from memhooks.procedures import accepted, evidence
from memhooks.procedures.evidence import Evidence
from memhooks.procedures.fingerprint import TEST_FILE, Fingerprint
from memhooks.procedures.place import leaves_tests_out, made_of, spans_project
from memhooks.procedures.scratch import without_scratch
from memhooks.procedures.shipping import Shipment, edit_after, edit_left_behind, shipments
from memhooks.procedures.situation import Gap, NearMiss, Situation
from memhooks.shell.match import covers, named, nearly_covers
from memhooks.shell.parse import Command

MAX_COMPARED = 6  # records; each may cost a call to git
_MAX_NESTING = 3

Counts = Callable[[Command, str], bool]  # of a command and its folder


def gaps(wanted: Command, label: str, situation: Situation) -> Iterator[Gap]:
    records = list(evidence.recorded(situation.store))
    for shipment in shipments(situation):
        if shipment.ref and not shipment.content.commit:
            yield Gap(f"`{label}` cannot be checked for `{shipment.ref}`: name the branch")
        elif gap := _Search(situation, shipment, records).gap(wanted, label):
            yield gap._replace(text=f"for {shipment.ref}, {gap.text}") if shipment.ref else gap


@dataclass
class _Finding:
    passed: tuple[Command, str] | None = None
    has_failed: bool = False  # on this very content
    reasons: list[str] = field(default_factory=list)  # the best first


@dataclass
class _Search:
    situation: Situation
    shipment: Shipment
    records: list[Evidence]

    def gap(self, wanted: Command, label: str) -> Gap | None:
        found = self._find_whole_or_parts(wanted, label)
        if found.passed:
            return None
        near = self._find(lambda command, _: nearly_covers(wanted, command), label)
        if near.passed and not found.has_failed:
            form = accepted.form_of(*near.passed)
            is_ahead = any(near.passed[0] is command for command, _ in self.situation.earlier)
            text = (
                f"`{label}` has not passed, but `{form}` {'runs first' if is_ahead else 'passed'}"
            )
            return Gap(text, (NearMiss(accepted.name_of(wanted), form),))
        return Gap(next(iter(found.reasons), f"`{label}` has not passed in full in this worktree"))

    def _counts(self, wanted: Command) -> Counts:
        store = self.situation.store
        # A push ships every folder, wherever it is typed.
        guarded_in = "." if self.shipment.is_pushed else self.situation.folder
        forms = [wanted, *filter(None, map(named, accepted.forms(store, wanted)))]
        return lambda command, folder: any(
            covers(form, command)
            and spans_project(store, form, folder, guarded_in)
            and not leaves_tests_out(self.situation.worktree, form, command, folder)
            for form in forms
        )

    def _find_whole_or_parts(self, wanted: Command, label: str, nesting: int = 0) -> _Finding:
        """`npx jest` does for `npm test`, if that is all that the script runs."""
        whole = self._find(self._counts(wanted), label)
        if whole.passed or whole.has_failed or nesting == _MAX_NESTING:
            return whole
        parts = made_of(self.situation.store, wanted)
        found = [self._find_whole_or_parts(part, label, nesting + 1) for part in parts]
        if len(found) == 1 and found[0].reasons:  # it has every run of the whole, and more
            return found[0]
        return found[0] if found and all(part.passed for part in found) else whole

    def _find(self, counts: Counts, label: str) -> _Finding:
        situation, found = self.situation, _Finding()
        earlier = situation.earlier
        in_line = [at for at, (ran, folder) in enumerate(earlier) if folder and counts(ran, folder)]
        for at in filter(situation.must_pass, in_line):
            if edit_after(situation, self.shipment, at):
                continue
            if edit := edit_left_behind(situation, self.shipment, at):
                found.reasons.append(f"`{label}` runs on what `{edit.text[:60]}` leaves, unpushed")
                continue
            if not (changed := self._changed_since(situation.worktree.now)):
                return _Finding(earlier[at])
            found.reasons.append(f"`{label}` runs on {_files(changed)} that the push leaves out")
        if edit := edit_after(situation, self.shipment, in_line[-1] if in_line else -1):
            return _Finding(
                reasons=[f"`{label}` has not passed on what `{edit.text[:60]}` will leave"]
            )
        if in_line and not any(map(situation.must_pass, in_line)):
            found.reasons.append(
                f"this line goes on even if `{label}` fails: join them with && and no pipe"
            )
        if not edit_after(situation, self.shipment):
            self._read_records(counts, label, found)
        return found

    def _read_records(self, counts: Counts, label: str, found: _Finding) -> None:
        records = [r for r in self.records if counts(r.command, r.command.directory)]
        if records and records[0].outcome == "unknown":
            found.reasons.append(
                f"the last run of `{label}` proves nothing, as its exit code was hidden: "
                "run it with no pipe"
            )
        for record in [r for r in records if r.outcome != "unknown"][:MAX_COMPARED]:
            if (then := record.fingerprint()) is None:
                continue
            changed = self._changed_since(then)
            if not changed and record.outcome == "passed":
                found.passed = record.command, record.command.directory
                return
            if not changed and not self._has_unshipped_tests(then):
                hint = ", and a run behind a pipe does not undo that" * (
                    records[0].outcome == "unknown"
                )
                found.has_failed = True
                found.reasons.insert(0, f"`{label}` failed on this very content{hint}")
                return
            found.reasons.append(self._why_not(record.outcome, label, then, changed))

    def _why_not(self, outcome: str, label: str, then: Fingerprint, changed: list[str]) -> str:
        if outcome != "passed":
            return f"`{label}` failed when it last ran"
        if self.shipment.ref:
            return f"`{label}` passed on content that differs in {_files(changed)}"
        if self.shipment.is_pushed and not self.situation.worktree.changed_since(then):
            return f"`{label}` passed with changes that are not committed, in {_files(changed)}"
        count, names = _files(changed).split(" (", 1)
        return f"{label} last passed before {count} changed ({names}"

    def _has_unshipped_tests(self, then: Fingerprint) -> bool:
        """A test that was written to fail, and is not pushed, says nothing against the push."""
        left_out = self.situation.worktree.changed_since(then, self.shipment.content)
        return self.shipment.is_pushed and any(re.search(TEST_FILE, path) for path in left_out)

    def _changed_since(self, then: Fingerprint) -> list[str]:
        worktree, content = self.situation.worktree, self.shipment.content
        return without_scratch(worktree.changed_since(then, content), then, content, worktree)


def _files(paths: list[str]) -> str:
    return f"{counted(len(paths), 'file')} ({', '.join(paths[:3])}{', …' * (len(paths) > 3)})"

"""Judges a command line against the procedures. It changes nothing and runs nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from memhooks.base.events import Event
from memhooks.base.model import LEARNED, iso
from memhooks.procedures import book, lapsing, runs
from memhooks.procedures.fingerprint import TIME_LIMIT, UnreadableError, Worktree
from memhooks.procedures.model import Precondition, Procedure, step_command
from memhooks.procedures.place import locate
from memhooks.procedures.preconditions import missing
from memhooks.procedures.situation import NearMiss, Situation, UncheckableError
from memhooks.shell.kinds import purpose_of
from memhooks.shell.match import is_named
from memhooks.shell.parse import Command, parse
from memhooks.shell.scripts import opened
from memhooks.store.index import note_queries
from memhooks.store.store import Store

Level = Literal["pass", "note", "ask"]
RECENT_EVENTS = 300


@dataclass(frozen=True, slots=True)
class Concern:
    level: Level
    procedure: Procedure
    text: str
    situation: Situation
    precondition: Precondition | None = None
    tentative: bool = False  # it is put to the agent, never to the user
    near_misses: tuple[NearMiss, ...] = ()


@dataclass(frozen=True, slots=True)
class Verdict:
    matched: list[Procedure] = field(default_factory=list)
    concerns: list[Concern] = field(default_factory=list)  # the questions come first

    @property
    def verdict(self) -> Level:
        return self.concerns[0].level if self.concerns else "pass"

    @property
    def procedure(self) -> str | None:
        procedures = [concern.procedure for concern in self.concerns] + self.matched
        return procedures[0].name if procedures else None

    @property
    def near_misses(self) -> list[NearMiss]:
        """What a yes would accept. With any other question open, it would only mean "anyway"."""
        questions = [concern for concern in self.concerns if concern.level == "ask"]
        is_all = all(question.near_misses for question in questions)
        return [miss for question in questions for miss in question.near_misses if is_all]

    @property
    def reason(self) -> str:
        by_name: dict[str, dict[str, None]] = {}
        for concern in self.concerns:
            by_name.setdefault(concern.procedure.name, {})[concern.text.rstrip(".")] = None
        guarded = (concern.situation.command for concern in self.concerns)
        within = dict.fromkeys(f"This runs `{one.text[:60]}`." for one in guarded if one.depth)
        return " ".join([*within, *(f'Procedure "{n}": {"; ".join(by_name[n])}.' for n in by_name)])


class LineContext:
    """Caches the procedures and worktrees that one command line touches."""

    def __init__(self, store: Store, cwd: str, time_limit: float = TIME_LIMIT) -> None:
        self.store, self.cwd, self.time_limit = store, cwd, time_limit
        self._procedures: dict[Path, list[Procedure]] = {}
        self._lines: dict[str, Sequence[Command]] = {}
        self._places: dict[str, tuple[Store, str]] = {}
        self._worktrees: dict[Path, Worktree] = {}

    def commands(self, line: str, trust_wrappers: bool = False) -> Sequence[Command]:
        if line not in self._lines:
            cwd = self.cwd or str(self.store.project.root)
            self._lines[line] = opened(line, cwd, trust_wrappers)
        return self._lines[line]

    def locate(self, command: Command) -> tuple[Store, str]:
        if command.directory not in self._places:
            self._places[command.directory] = locate(self.store, command, self.cwd)
        return self._places[command.directory]

    def procedures(self, store: Store) -> list[Procedure]:
        root = store.project.root
        if root not in self._procedures:
            off = store is not self.store and store.is_off
            self._procedures[root] = [] if off else book.pages(store)
        return self._procedures[root]

    def worktree(self, store: Store) -> Worktree:
        return self._worktrees.setdefault(store.project.root, Worktree(store, self.time_limit))

    def guarding(self, command: Command) -> list[Procedure]:
        store = self.store
        found = [p for p in self.procedures(store) if p.is_triggered_by(command)]
        if command.directory and (found or purpose_of(command) == "workflow"):
            store = self.locate(command)[0]
            found = [p for p in self.procedures(store) if p.is_triggered_by(command)]
        # Only now, so that other commands never pay for looking up rules.
        return [p for p in (lapsing.standing(store, p) for p in found) if p.current.triggers]


def check(store: Store, line: str, cwd: str = "") -> Verdict:
    """Judge a line outside a hook, where there is time to wait for a slow repository."""
    return judge(LineContext(store, cwd, time_limit=60.0), line)


def judge(context: LineContext, line: str, session: Sequence[Event] = ()) -> Verdict:
    verdict, commands = Verdict(), context.commands(line)
    for position, command in enumerate(commands):
        if not (procedures := context.guarding(command)):
            continue
        store, folder = context.locate(command)
        places = [context.locate(before) for before in commands[:position]]
        earlier = [
            (before, where if other.project.root == store.project.root else "")
            for before, (other, where) in zip(commands, places, strict=False)
        ]
        if not folder:  # it is judged here, and so is what ran in the same place
            earlier = [(c, "." if c.directory == command.directory else at) for c, at in earlier]
        situation = Situation(store, context.worktree(store), command, folder or ".", earlier)
        for procedure in procedures:
            verdict.matched.append(procedure)
            record = runs.read(store, procedure, runs.RECENT)
            verdict.concerns.extend(_unmet(procedure, situation))
            verdict.concerns.extend(_last_failure(procedure, situation, runs.last(record)))
            verdict.concerns.extend(_steps(procedure, situation, record, session))
    verdict.concerns.sort(key=lambda concern: concern.level != "ask")
    return verdict


def _unmet(procedure: Procedure, situation: Situation) -> Iterator[Concern]:
    preconditions = procedure.current.preconditions
    branches = [p.value for p in preconditions if p.kind == "branch"]
    for precondition in preconditions:
        try:
            for text, near_misses in missing(precondition, situation, branches):
                text += f" (it failed before: {precondition.why})" if precondition.why else ""
                tentative = precondition.tentative
                yield Concern(
                    "ask", procedure, text, situation, precondition, tentative, near_misses
                )
        except UncheckableError as doubt:
            yield Concern("note", procedure, str(doubt), situation)
        except UnreadableError:
            text = f"the worktree could not be read (in time) to confirm this: {precondition}"
            yield Concern("note", procedure, text, situation)


def _last_failure(
    procedure: Procedure, situation: Situation, last: runs.Run | None
) -> Iterator[Concern]:
    if last is None or last.outcome != "failed":
        return
    for precondition in procedure.current.preconditions:
        same_error = last.error and precondition.error == last.error
        derived = same_error or precondition.why == last.reason
        if precondition.why and derived and precondition.kind != "check":
            return  # that precondition says whether the cause is still there
    failed = f"its last run failed on {iso(last.at)[:10]}"
    failed += f" at the step {last.step}" if last.step and last.reported else ""
    failed += f": {last.reason}" if last.reason else ""
    if last.reported and last.reason:
        yield Concern("ask", procedure, failed, situation)
    elif lesson := _lesson(situation.store, last.error):
        yield Concern(
            "ask", procedure, f"{failed}. Noted before: {lesson}", situation, tentative=True
        )
    else:
        yield Concern("note", procedure, failed, situation)


def _lesson(store: Store, signature: str) -> str:
    found = note_queries.with_metadata(store.index(), "error", signature) if signature else []
    return next((note.text[:400] for note in found if note.holds()), "")


def _steps(
    procedure: Procedure, situation: Situation, record: list[runs.Run], session: Sequence[Event]
) -> Iterator[Concern]:
    """List the steps if one was skipped, or if there is no precondition and no run has passed."""
    version = procedure.current
    own = procedure.step_of(situation.command)
    if not [step for step in version.steps if step != own]:
        return
    if procedure.versions[0].author == LEARNED and own:
        ran = [command for command, _ in situation.earlier]
        for event in session[-RECENT_EVENTS:]:
            if event.kind == "command" and event.data.get("purpose") != "look":
                ran += parse(event.command)
        before = version.steps[: version.steps.index(own)]
        if all(any(is_named(step_command(step), done) for done in ran) for step in before):
            return
    elif version.preconditions or any(run.whole and run.outcome == "passed" for run in record):
        return
    listed = ", ".join(f"({number}) {step}" for number, step in enumerate(version.steps, 1))
    yield Concern("note", procedure, f"its steps are {listed}", situation)

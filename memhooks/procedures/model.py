"""A procedure: the commands it guards, its steps and its preconditions, version by version."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from memhooks.base.model import USER
from memhooks.language.prose import code_spans
from memhooks.shell.kinds import purpose
from memhooks.shell.match import is_named
from memhooks.shell.parse import Command

PreconditionKind = Literal["after", "with", "branch", "clean", "check"]
FROM_RULE = "Said in "  # begins the `why` of a version that a rule made


@dataclass(frozen=True, slots=True)
class Precondition:
    kind: PreconditionKind
    value: str = ""
    why: str = ""  # the failure that it was derived from; empty if somebody stated it
    error: str = ""  # that failure's signature
    tentative: bool = False  # learned once: it is put to the agent, never to the user
    rule: str = ""  # if a rule made it, what that asked for: a command, or a check such as "test"

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.value

    @property
    def is_lasting(self) -> bool:
        """Whether it is a set-up step, such as `docker login`, that an edit does not undo."""
        derived = self.kind == "after" and bool(self.why)
        return derived and purpose(self.value) not in ("test", "lint")

    def __str__(self) -> str:
        return {
            "after": f"run `{self.value}` first",
            "with": f"run it with `{self.value}`",
            "branch": f"be on branch {self.value}",
            "clean": "have a clean worktree",
            "check": f"check: {self.value}",
        }[self.kind]


@dataclass(frozen=True, slots=True)
class Version:
    triggers: tuple[str, ...] = ()  # none: the procedure was removed
    steps: tuple[str, ...] = ()
    preconditions: tuple[Precondition, ...] = ()
    why: str = ""
    author: str = USER
    at: str = ""
    id: str = ""
    parents: tuple[str, ...] = ()

    @property
    def is_from_rule(self) -> bool:
        return self.why.startswith(FROM_RULE)

    def joined(self, other: "Version") -> "Version":
        """Both versions' rules together. Where both have a precondition, this one's is kept."""
        known = {precondition.key for precondition in self.preconditions}
        return Version(
            tuple(dict.fromkeys(self.triggers + other.triggers)),
            self.steps + tuple(step for step in other.steps if step not in self.steps),
            self.preconditions + tuple(p for p in other.preconditions if p.key not in known),
            self.why,
            self.author,
            self.at,
            self.id,
        )

    def asks_the_same(self, other: "Version") -> bool:
        mine = (set(self.triggers), self.steps, set(self.preconditions))
        return mine == (set(other.triggers), other.steps, set(other.preconditions))


@dataclass(frozen=True, slots=True)
class Procedure:
    name: str
    scope: str
    page: str
    versions: tuple[Version, ...] = ()  # oldest first
    current: Version = Version()
    problems: tuple[str, ...] = ()  # lines of the page that look like rules and are not

    @property
    def version(self) -> int:
        return len(self.versions)

    def is_triggered_by(self, command: Command) -> bool:
        return any(is_named(trigger, command) for trigger in self.current.triggers)

    def step_of(self, command: Command) -> str:
        """The step that a command performs. The longest match wins: `make deploy` over `make`."""
        steps = (step for step in self.current.steps if is_named(step_command(step), command))
        return max(steps, key=lambda step: len(step_command(step)), default="")


def heads(versions: Sequence[Version]) -> list[Version]:
    """The versions that have no successor. There are several if two machines each made one."""
    parents = {parent for version in versions for parent in version.parents}
    return [version for version in versions if version.id not in parents] or list(versions[-1:])


def step_command(step: str) -> str:
    """The command of a step, which is either a command or a sentence that quotes one."""
    quoted = code_spans(step)
    return quoted[0] if quoted else step.removeprefix("run ").removeprefix("Run ")


def stated(
    after: Iterable[str] = (),
    branch: Iterable[str] = (),
    clean: bool = False,
    checks: Iterable[str] = (),
) -> list[Precondition]:
    return [
        *(Precondition("after", command) for command in after),
        *(Precondition("branch", pattern) for pattern in branch),
        *([Precondition("clean")] if clean else []),
        *(Precondition("check", text) for text in checks),
    ]

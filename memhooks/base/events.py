"""What an agent did and what memhooks answers, in words that belong to no host."""

from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["passed", "failed", "unknown"]

EventKind = Literal[
    "start",  # a session or subagent begins; `text` is startup, resume, clear, compact or fork
    "prompt",  # `text` is the turn, as the host sent it; `data["scripted"]` if no person is there
    "slash_command",  # a prompt that is one of memhooks' own: `command` is its name, then `text`
    "before_command",
    "command",  # a shell command has ended, well or badly
    "tool",  # an MCP tool is about to run: `command` is its name, `text` its arguments as JSON
    "read",
    "edit",
    "plan",  # the agent's to-do list; `text` is "replace" for a whole list, else it is an update
    "refusal",  # `text` is what the user typed while refusing a tool call
    "answer",  # `text` has the user's answers, and `data["question"]` the questions, one a line
    "approval",  # `text` is a plan that the user approved
    "say",  # `text` is a message of the agent's in the middle of a turn; only transcripts have it
    "finding",  # `text` is a subagent's report
    "summary",  # `text` is what the host kept of the session when it compacted it
    "stop",  # `text` is the agent's last message
    "compact",
    "end",
    "told",  # memhooks' own: what it injected, with ids and evidence in `data`
    "held",  # memhooks' own: the gate asked about `command`
]
TALK = ("prompt", "plan", "refusal", "answer", "approval", "say", "finding", "summary", "stop")
TURN_ENDS = ("stop", "compact", "end")

# Keys in `Event.data`, for a session that began above several repositories.
UNPLACED = "unplaced"  # on a prompt: only the end of its turn shows which project it is for
HANDED_OVER = "handed_over"  # on a turn's end: the turn is another project's, or private
WORKED_IN = "worked_in"  # on a turn's end: the number of repositories that it worked in
LEAD_UP = "lead_up"  # on a prompt: it is another project's, and here only to name the task
PRIVATE = "private"  # on a prompt: its turn went where memhooks is off, so nothing said is kept


@dataclass(slots=True)
class Event:
    """One thing that happened in a session. Hooks and transcript readers both make these."""

    kind: EventKind
    agent: str = ""
    session: str = ""
    at: float = 0.0
    cwd: str = ""
    subagent: str = ""
    text: str = ""
    files: list[str] = field(default_factory=list)
    # Steps are {"id", "text", "status"}; status is pending, in_progress, completed or deleted.
    # An update may leave out text or status.
    plan: list[dict[str, str]] = field(default_factory=list)

    command: str = ""
    call: str = ""  # pairs before_command with command, where the host has such an id
    output: str = ""
    exit_code: int | None = None  # None when the host does not say
    unfinished: bool = False  # interrupted, timed out or sent to the background

    # Filled in by memhooks before the event is journalled.
    outcome: Outcome = "unknown"
    worktree: str = ""
    branch: str = ""
    commit: str = ""
    data: dict[str, Any] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return session_source(self.agent, self.session)


def is_opening(event: Event) -> bool:
    """Whether it begins one of the user's turns."""
    return event.kind == "prompt" and not event.subagent


def session_source(agent: str, session: str) -> str:
    """How a memory names the session that it came from."""
    return f"{agent} session {session[:8]}".strip()


@dataclass(frozen=True, slots=True)
class Channel:
    """What the host can do with the reply to one event, and where its session lives."""

    context: bool = False  # text reaches the model
    notice: bool = False  # a line reaches the user
    ask: bool = False  # the host can prompt, and a person is there
    hold: bool = False  # the host can stop the command and show the model why
    sends_start: bool = True  # if not, a session's first event counts as its start
    session_dir: str = ""  # where the session began, if the host says
    rule_files: tuple[str, ...] = ()  # what the host loads itself: absolute, or in the worktree
    own_memory_of: str = ""  # the host, if it would load its own memory folder for this project


@dataclass(slots=True)
class Reply:
    """memhooks' answer. There is no way to say "allow"."""

    context: str = ""
    notice: str = ""
    ask: str = ""  # put this to the person before the command runs
    hold: str = ""  # do not run the command this time; tell the agent this

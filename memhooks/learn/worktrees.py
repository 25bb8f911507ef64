"""The commands that made the last new worktree ready for its checks."""

import re
from pathlib import Path

from memhooks.base.events import Event
from memhooks.learn.attempts import Attempt, action_of, attempts_of, changes_source, is_reusable
from memhooks.learn.saving import learned_note, learned_on, save
from memhooks.procedures import evidence
from memhooks.procedures.set_up import READY, SET_UP, TOPIC
from memhooks.shell.kinds import CHECKS
from memhooks.shell.parse import Command
from memhooks.store.store import Store

MAX_STEPS = 6

_SETS_UP = (
    r"(?:uv )?v(?:irtual)?env\b|(?:npm|pnpm|bun) (?:ci|i)$|(?:yarn|bundle|setup|bootstrap)$"
    r"|git submodule|direnv allow|dotnet (?:tool )?restore|(?:flutter|dart) pub get"
    r"|(?!git|gh|aws|rails g|ng |helm)\S+ (?:\w+ )?(?:\w+:)?"
    r"(?:install|sync|trust|download|deps|setup|bootstrap|generate|codegen)\b"
)
# These do no more than make files from the source, as any session may have to.
_GENERATES = r".*\b(?:generate|codegen)\b"
_OUTLASTS_WORKTREE = (
    r"brew|apt|(?:go|cargo|gem|pipx|playwright|cypress|nvm|pyenv|rbenv|uv tool|uv python) install"
    r"|.* (?:-g|--global|--user)\b"
)


def learn(store: Store, events: list[Event]) -> list[str]:
    steps: list[str] = []
    proven: list[str] = []
    ready: dict[str, Event] = {}  # the first check that passed in each folder
    for attempt in (attempt for event in events for attempt in attempts_of(event)):
        if attempt.folder in ready or not attempt.is_inside:
            continue
        if attempt.purpose in CHECKS and attempt.outcome == "passed":
            ready[attempt.folder], proven = attempt.event, [*dict.fromkeys(steps)]
        elif attempt.outcome != "failed" and _sets_up(attempt):
            is_below = attempt.folder != "."
            steps.append(f"(cd {attempt.folder} && {attempt.typed})" if is_below else attempt.typed)
    return _keep(store, proven, next(iter(ready.values()))) if ready else []


def _keep(store: Store, steps: list[str], passed: Event) -> list[str]:
    if evidence.is_set_up(store, READY, passed.worktree) and not any(
        note.metadata.get("session") == passed.session for note in learned_on(store, TOPIC)
    ):
        return []
    evidence.mark_set_up(store, READY, passed.worktree)
    is_added = Path(passed.worktree, ".git").is_file()  # a first checkout may be years old
    routine = r"source |\. " if is_added else rf"source |\. |{_GENERATES}"
    if len(steps) > MAX_STEPS or all(re.match(routine, step) for step in steps):
        return []
    text = f"The last new worktree was set up with `{' && '.join(steps)}`."
    note = learned_note(SET_UP, text, TOPIC, "fact", passed)
    return [f"learned: {text}"] if save(store, note) else []


def _sets_up(attempt: Attempt) -> bool:
    command = attempt.command
    if not is_reusable(attempt.typed):
        return False
    if command.words[0] in ("cp", "ln") and re.search(r" \.\./\S*/\.env\S* \S+$", command.text):
        return True  # what git leaves out, from another worktree
    if changes_source(command) or _adds_a_package(command):
        return False
    if command.words[0] in ("source", ".", "cp"):  # an environment, or an example's copy
        return bool(re.search(r"activate|example|sample|template", command.text))
    is_local = not re.match(_OUTLASTS_WORKTREE, " ".join(command.words))
    return is_local and bool(re.match(_SETS_UP, action_of(command)))


def _adds_a_package(command: Command) -> bool:
    """Whether pip is asked only for packages by name, and not for what the project declares."""
    is_pip = re.match(r"(?:uv )?pip[\d.]* install", " ".join(command.words))
    declared = (re.match(r"-[re]$|--(?:requirement|editable|group)|\.", w) for w in command.words)
    return bool(is_pip) and not any(declared)

"""The commands that made the last new worktree ready for its checks."""

import re

from memhooks.base.events import Event
from memhooks.learn.attempts import Attempt, action_of, attempts_of, changes_source, is_reusable
from memhooks.learn.saving import learned_note, save
from memhooks.procedures import evidence
from memhooks.procedures.set_up import READY, SET_UP, TOPIC
from memhooks.shell.kinds import CHECKS
from memhooks.store.store import Store

MAX_STEPS = 6

_SETS_UP = (
    r"(?:uv )?v(?:irtual)?env\b|(?:npm|pnpm) (?:ci|i)$|yarn$|git submodule|direnv allow"
    r"|(?!git|gh)\S+ (?:\w+ )?(?:install|sync|trust|download|deps|setup|bootstrap|generate)\b"
)
_OUTLASTS_WORKTREE = r"brew|apt|(?:go|cargo|gem|pipx|uv tool) install|.* (?:-g|--global|--user)\b"


def learn(store: Store, events: list[Event]) -> list[str]:
    steps: list[str] = []
    for attempt in (attempt for event in events for attempt in attempts_of(event)):
        if attempt.purpose in CHECKS and attempt.outcome == "passed" and attempt.is_inside:
            return _keep(store, [*dict.fromkeys(steps)], attempt.event)
        if attempt.outcome != "failed" and _sets_up(attempt):
            is_below = attempt.folder != "."
            steps.append(f"(cd {attempt.folder} && {attempt.typed})" if is_below else attempt.typed)
    return []


def _keep(store: Store, steps: list[str], passed: Event) -> list[str]:
    if evidence.is_set_up(store, READY, passed.worktree):
        return []
    evidence.mark_set_up(store, READY, passed.worktree)
    if len(steps) > MAX_STEPS or all(step.startswith(("source ", ". ")) for step in steps):
        return []
    text = f"The last new worktree was set up with `{' && '.join(steps)}`."
    note = learned_note(SET_UP, text, TOPIC, "fact", passed)
    return [f"learned: {text}"] if save(store, note) else []


def _sets_up(attempt: Attempt) -> bool:
    command = attempt.command
    if not attempt.is_inside or not is_reusable(attempt.typed) or changes_source(command):
        return False
    if command.words[0] in ("source", ".", "cp"):  # an environment, or an example's copy
        return bool(re.search(r"activate|example|sample|template", command.text))
    is_local = not re.match(_OUTLASTS_WORKTREE, " ".join(command.words))
    return is_local and bool(re.match(_SETS_UP, action_of(command)))

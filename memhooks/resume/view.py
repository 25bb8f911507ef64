"""A card as the next session, or the user, reads it: with what has changed since."""

import os
import re
import time
from dataclasses import dataclass, field
from typing import Any

from memhooks.base import git
from memhooks.base.model import DAY, timestamp
from memhooks.base.text import first_few
from memhooks.resume.cards import Card, Entry, card_names, current_branch, item
from memhooks.store.store import Store

FRESH_DAYS = 14
MAX_COMMITS = 50


@dataclass(slots=True)
class Since:
    commits: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    commit_missing: bool = False


def changed_since(store: Store, card: Card) -> Since:
    project, entry, since = store.project, card.entries[0], Since()
    checked_out = card.branch == current_branch(project)
    head = project.commit() if checked_out else f"refs/heads/{card.branch}"
    if project.git_dir and head != entry.commit and re.fullmatch(r"[0-9a-f]{7,64}", entry.commit):
        span = f"{entry.commit}..{head}"
        log = git.ask(project.root, "log", f"-{MAX_COMMITS}", "--format=%h %s", span, timeout=0.4)
        if log is None:
            since.commit_missing = git.ask(project.root, "cat-file", "-e", entry.commit) is None
        else:
            names = git.ask(
                project.root,
                "diff-tree",
                "-r",
                "-z",
                "--name-only",
                entry.commit,
                head,
                timeout=0.4,
            )
            since.commits = [item(line, 100) for line in log.splitlines()]
            since.files = (names or "").split("\0")[:-1]
    if checked_out and entry.at and entry.worktree == str(project.root):
        written = timestamp(entry.at) + 1
        paths = {name: project.root / name for name in entry.files if name not in since.files}
        since.files += [n for n, p in paths.items() if p.exists() and os.path.getmtime(p) > written]
    return since


def card_record(store: Store, card: Card) -> dict[str, Any]:
    """The latest task, in the form that `resume --json` prints."""
    entry = card.entries[0] if card.entries else Entry("", id="")
    since = changed_since(store, card) if card.entries else Since()
    return {
        "branch": card.branch,
        "id": entry.id,
        "task": entry.task or None,
        "latest_request": entry.latest_request or None,
        "done": entry.done,
        "remaining": entry.remaining,
        "files": entry.files,
        "last_command": entry.last_command or None,
        "last_test": entry.last_test or None,
        "changed_since": {"commits": since.commits, "files": since.files},
        "commit": entry.commit,
        "commit_missing": since.commit_missing,
        "at": entry.at,
        "agent": entry.agent,
        "session": entry.session,
        "worktree": entry.worktree,
        "other_tasks": [{"id": e.id, "task": e.task, "at": e.at} for e in card.entries[1:]],
    }


def card_text(store: Store, card: Card) -> str:
    if not card.entries:
        return "\n".join(no_card_lines(store, card) or [f"No card for {card.branch} yet."])
    return "\n".join([card_heading(card), *card_lines(card, changed_since(store, card))])


def is_fresh(entry: Entry) -> bool:
    return not entry.at or time.time() - timestamp(entry.at) < FRESH_DAYS * DAY


def card_heading(card: Card) -> str:
    entry = card.entries[0]
    origin = ", ".join(filter(None, [entry.at[:10], entry.agent]))
    return f"Where work on {card.branch} was left" + (f" ({origin}):" if origin else ":")


def card_lines(card: Card, since: Since, most: int = 50) -> list[str]:
    """`most` bounds each list; what it leaves out is counted."""
    entry = card.entries[0]
    lines = [f"Task: {entry.task}"]
    if entry.latest_request:
        lines.append(f"Latest request: {entry.latest_request}")
    if len(entry.done) > most:
        lines.append(f"Done: {len(entry.done) - most} earlier steps, left out")
    lines += [f"Done: {text}" for text in entry.done[-most:]]
    lines += [f"Remaining: {text}" for text in entry.remaining[:most]]
    if len(entry.remaining) > most:
        lines.append(f"Remaining: {len(entry.remaining) - most} more steps, left out")
    lines += [f"Note: {item(text)}" for text in entry.prose[:most]]
    if entry.files:
        lines.append(f"Files: {first_few(entry.files, 2 * most)}")
    if entry.last_command and entry.last_command != entry.last_test.get("command"):
        lines.append(f"Last command: {entry.last_command}")
    if test := entry.last_test:
        outcome = "outcome unknown" if test["outcome"] == "unknown" else test["outcome"]
        where = f" on commit {test['commit'][:7]}" if test["commit"] else ""
        lines.append(f"Last test: {test['command']} ({outcome}{where})")
    if since.commit_missing:
        lines.append(
            f"Its commit {entry.commit[:7]} is missing from this clone: not pushed or fetched."
        )
    if since.commits:
        lines.append(f"Commits since: {first_few(since.commits, most, '; ')}")
    if since.files:
        lines.append(f"Files changed since: {first_few(since.files, 2 * most)}")
    same_session = [other for other in card.entries[1:] if entry.session in other.sessions]
    first = same_session[-1] if same_session else None
    if first:
        lines.append(f"That session began with: {item(first.task, 200)}")
    if others := [named(other) for other in card.entries[1:] if other is not first]:
        lines.append(f"Other tasks on this branch: {first_few(others, min(most, 4), '; ')}")
    return [" ".join(line.split()) for line in lines]  # a file's name may hold a line break


def no_card_lines(store: Store, card: Card) -> list[str]:
    names = [name for name in card_names(store) if name != card.branch]
    if not names:
        return []
    return [f"No card for {card.branch}. Cards exist for: {first_few(names, 6)}."]


def named(entry: Entry) -> str:
    return f"{item(entry.task, 80)} ({entry.at[:10]})" if entry.at else item(entry.task, 80)

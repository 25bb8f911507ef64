"""A card as the next session, or the user, reads it: with what has changed since."""

import os
import posixpath
import re
import time
from dataclasses import dataclass, field
from typing import Any

from memhooks.base import git
from memhooks.base.model import DAY, iso, timestamp
from memhooks.base.project import Project
from memhooks.base.text import counted, cut, first_few, without_middle
from memhooks.language.prose import abridged
from memhooks.resume.cards import ARROW, NO_REPLY, Card, Entry, all_cards, current_branch, item
from memhooks.store.store import Store

FRESH_DAYS = 14
MAX_COMMITS = 50
MIN_REPLY = 100  # of characters that the card does not already list
_COMMIT = r"[0-9a-f]{7,64}"


@dataclass(slots=True)
class Since:
    commits: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    commit_missing: bool = False
    code_after_test: bool = False


def changed_since(store: Store, card: Card) -> Since:
    project, entry, since = store.project, card.entries[0], Since()
    checked_out = card.branch == current_branch(project)
    head = project.commit() if checked_out else f"refs/heads/{card.branch}"
    if project.git_dir and head != entry.commit and re.fullmatch(_COMMIT, entry.commit):
        span = f"{entry.commit}..{head}"
        log = git.ask(project.root, "log", f"-{MAX_COMMITS}", "--format=%h %s", span, timeout=0.4)
        if log is None:
            since.commit_missing = git.ask(project.root, "cat-file", "-e", entry.commit) is None
        else:
            since.commits = [item(line, 100) for line in log.splitlines()]
            since.files = _differing(project, entry.commit, head)
    if checked_out and entry.at and entry.worktree == str(project.root):
        written = timestamp(entry.at) + 1
        own = (name for name in entry.files if name not in since.files)
        since.files += [name for name in own if _modified(project, name) > written]
    since.code_after_test = bool(entry.last_test) and _changed_after_test(project, card, since)
    return since


def _changed_after_test(project: Project, card: Card, since: Since) -> bool:
    """Committing what was tested is no change, so here the files' own times decide.

    Only the task's files and committed ones are looked at, to spare each start a `git status`.
    """
    entry = card.entries[0]
    tested = entry.tested or (timestamp(entry.at) + 1 if entry.at else time.time())
    if any(other.edited > tested for other in card.entries):
        return True
    if card.branch != current_branch(project) or entry.worktree != str(project.root):
        return bool(set(since.files) - set(entry.files))
    names = [*entry.files, *since.files]
    if entry.last_test["commit"] != entry.commit:
        names += _differing(project, entry.last_test["commit"], entry.commit)
    return any(_changed_at(project, name) > tested for name in names)


def _changed_at(project: Project, name: str) -> float:
    """A file that is gone was removed when its folder last changed."""
    folder = posixpath.dirname(name)  # the top one changes for too many other reasons
    return _modified(project, name) or (_modified(project, folder) if folder else 0.0)


def _differing(project: Project, then: str, now: str) -> list[str]:
    if not re.fullmatch(_COMMIT, then) or not re.match(r"\w", now):
        return []
    names = git.ask(project.root, "diff-tree", "-r", "-z", "--name-only", then, now, timeout=0.4)
    return (names or "").split("\0")[:-1]


def _modified(project: Project, name: str) -> float:
    try:
        return os.path.getmtime(project.root / name)
    except (OSError, ValueError):
        return 0.0


def card_record(store: Store, card: Card) -> dict[str, Any]:
    """The latest task, in the form that `resume --json` prints."""
    entry = card.entries[0] if card.entries else Entry("", id="")
    since = changed_since(store, card) if card.entries else Since()
    return {
        "branch": card.branch,
        "id": entry.id,
        "task": entry.task or None,
        "latest_request": next((asked for asked, _ in entry.exchanges[::-1] if asked), None),
        "latest_reply": entry.latest_reply or None,
        "done": entry.done,
        "remaining": entry.remaining,
        "files": entry.files,
        "last_command": entry.last_command or None,
        "last_test": entry.last_test or None,
        "changed_after_test": since.code_after_test,
        "changed_since": {"commits": since.commits, "files": since.files},
        "commit": entry.commit,
        "commit_missing": since.commit_missing,
        "at": entry.at,
        "agent": entry.agent,
        "session": entry.session,
        "worktree": entry.worktree,
        "closed": entry.closed_as or None,
        "other_tasks": [{"id": e.id, "task": e.task, "at": e.at} for e in card.entries[1:]],
    }


def card_text(store: Store, card: Card) -> str:
    if not card.entries:
        others = [other.branch for other in all_cards(store) if other.latest]
        return no_card_line(card.branch, others)
    return "\n".join([card_heading(card), *card_lines(card, changed_since(store, card))])


def is_fresh(entry: Entry) -> bool:
    return not entry.touched or time.time() - timestamp(entry.touched) < FRESH_DAYS * DAY


def card_heading(card: Card) -> str:
    entry = card.entries[0]
    origin = ", ".join(filter(None, [entry.at[:10], entry.agent]))
    return f"Where work on {card.branch} was left" + (f" ({origin}):" if origin else ":")


def card_lines(card: Card, since: Since, most: int = 50) -> list[str]:
    """`most` bounds each list, and in proportion each quote. What it leaves out is counted."""
    entry = card.entries[0]
    lines = [f"Task: {entry.task}"]
    if entry.closed:
        lines.append(f"Closed: {entry.closed_as} ({iso(entry.closed)[:10]})")
    lines += _progress_lines(entry, most)
    lines += [f"Remaining: {text}" for text in entry.remaining[:most]]
    if len(entry.remaining) > most:
        lines.append(f"Remaining: {len(entry.remaining) - most} more steps, left out")
    lines += [f"Note: {item(text)}" for text in entry.prose[:most]]
    if entry.files:
        lines.append(f"Files: {first_few(entry.files, 2 * most if most >= 8 else most)}")
    has_account = entry.latest_reply and not entry.latest_reply.startswith(NO_REPLY)
    if not has_account and entry.last_command not in ("", entry.last_test.get("command")):
        lines.append(f"Last command: {cut(entry.last_command, 100)}")
    if test := entry.last_test:
        outcome = "outcome unknown" if test["outcome"] == "unknown" else test["outcome"]
        where = f" on commit {test['commit'][:7]}" if test["commit"] else ""
        where = ", but code has changed since" if since.code_after_test else where
        lines.append(f"Last test: {test['command']} ({outcome}{where})")
    if since.commit_missing:
        lines.append(
            f"Its commit {entry.commit[:7]} is missing from this clone: not pushed or fetched."
        )
    if since.commits:
        lines.append(f"Commits since: {first_few(since.commits, most, '; ')}")
    if since.files:
        lines.append(f"Files changed since: {first_few(since.files, 2 * most)}")
    lines += _other_task_lines(card, most)
    return [" ".join(line.split()) for line in lines]  # a file's name may hold a line break


def _progress_lines(entry: Entry, most: int) -> list[str]:
    """What was done, then the last exchanges. What a quote says is not listed as well."""
    quotes = [
        f"Earlier {'request' if request else 'reply'}: {_quoted(request, reply, most)}"
        for request, reply in entry.exchanges[-(most // 3 + 2) : -1]
    ]
    if entry.latest_request:
        quotes.append(f"Latest request: {entry.latest_request}")
    unlisted = len(entry.latest_reply) - sum(len(s) for s in entry.done if s in entry.latest_reply)
    is_open = "?" in entry.latest_reply or entry.latest_reply.startswith(NO_REPLY)
    if entry.latest_reply and (quotes or unlisted > MIN_REPLY or is_open):
        quotes.append(f"Latest reply: {abridged(entry.latest_reply, 200 * most + 300)}")
    is_users = "done" in entry.corrected
    done = [step for step in entry.done if is_users or not any(step in text for text in quotes)]
    first, left_out = most // 3, len(done) - most
    if left_out > 0:  # the first steps are the main work, and the last ones its present state
        done[first : first + left_out] = [f"({counted(left_out, 'more step')}, left out)"]
    return [f"Done: {text}" for text in done] + quotes


def _other_task_lines(card: Card, most: int) -> list[str]:
    """The task before this one with how it ended, the one that began the branch, and some names."""
    if len(card.entries) < 2:
        return []
    _, before, *others = card.entries
    request, reply = [("", ""), *before.exchanges[: -before.talked or None]][-1]
    if not reply or reply.startswith(NO_REPLY):
        request, reply = "", "".join(before.done[-1:])
    ending = f". Its last work: {_quoted(request, reply, most)}" if reply else ""
    lines = [f"Task before: {named(before, 160)}{ending}"]
    if len(others) > (shown := min(most // 2 + 1, 3)):
        lines.append(f"Earliest task: {item(others.pop().task, 160)}")
    if others:
        names = [named(other) for other in others]
        lines.append(f"Other tasks on this branch: {first_few(names, shown, '; ')}")
    return lines


def _quoted(request: str, reply: str, most: int) -> str:
    parts = (without_middle(request, 20 * most + 80), abridged(reply, 60 * most + 140))
    return f" {ARROW} ".join(filter(None, parts))


def no_card_line(branch: str, others: list[str]) -> str:
    if not others:
        return f"No card for {branch} yet."
    return f"No card for {branch}. Cards exist for: {first_few(others, 6)}."


def named(entry: Entry, limit: int = 80) -> str:
    return item(entry.task, limit) + (f" ({entry.at[:10]})" if entry.at else "")

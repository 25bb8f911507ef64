"""Reading a worktree's git history into the index: the messages that explain something."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from memhooks.base import git
from memhooks.base.text import both_ends
from memhooks.language.terms import terms
from memhooks.store.index import source_queries, source_tables
from memhooks.store.index.database import Index, again_if_damaged
from memhooks.store.index.source_tables import COMMIT, Source, counted_terms, term_weights
from memhooks.store.intake import clean_text
from memhooks.store.journal import clip
from memhooks.store.store import Store

MAX_COMMITS = 50_000  # the newest
MAX_MESSAGE = 4000
MAX_FILES = 30  # a commit that changes more explains none of them
MIN_TERMS = 5  # that a body adds to its subject
BATCH = 250
GIT_SECONDS = 120
ID_LENGTH = 12

# A partial clone must not fetch what it lacks. With no blobs it shows only exact renames, and
# with no trees no files.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
_FILE_OPTIONS = (("--name-status", "-M", "-l200"), ("--name-status", "-M100%"), ())
_LOG = (
    *("log", "--no-walk=unsorted", "--stdin", "-z", "--no-show-signature", "--no-notes"),
    *("--no-color", "--no-relative", "--encoding=UTF-8", "--format=%x00%H%x00%at%x00%aN%x00%B"),
)
_TRAILER = r"(?i)\w+(?:-\w+)+: |\W*(?:generated with |$)|\(cherry picked from "
_REVERTS = r"(?i)\bThis reverts commit ([0-9a-f]{7,64})\b[,.]?"
_GIVES_REASON = r"(?i)\b(?:because|since|so that|otherwise|due to|to (?:avoid|prevent))\b.{12}"


@dataclass(slots=True)
class ProjectCommit:
    hash: str
    at: float
    author: str
    message: str
    paths: list[str] = field(default_factory=list)
    renames: list[tuple[str, str]] = field(default_factory=list)  # (new, old)


@again_if_damaged
def read_history(store: Store, *, afresh: bool = False) -> int:
    """Follow this worktree's HEAD, and return how many commits were added.

    What no worktree's history holds any more is dropped, as after an amend or a rebase.
    """
    project = store.project
    if not (head := project.commit()):
        return 0
    with store.home.lock(f"commits-{project.id}"):
        index, root, branch = store.index(), str(project.root), project.branch()
        places = source_queries.worktrees(index)
        if places.get(root) == (branch, head) and not afresh:
            return 0
        history = _hashes(store, head)
        read_before = [] if afresh else [f"^{tip}" for _, tip in places.values()]
        unread = _hashes(store, head, *read_before) if read_before else history
        known = source_queries.stamps(index, COMMIT).keys()
        new = [hash for hash in reversed(unread) if hash[:ID_LENGTH] not in known]
        added = sum(_add(store, index, new[n : n + BATCH]) for n in range(0, len(new), BATCH))
        absent = known - {hash[:ID_LENGTH] for hash in history}
        with index.transaction() as db:
            source_tables.place_worktree(db, root, branch, head, absent)
            for removed in (place for place in places if not os.path.isdir(place)):
                source_tables.drop_worktree(db, removed)
        dropped = source_queries.unreachable_commits(index)
        for start in range(0, len(dropped), BATCH):
            with index.transaction() as db:
                source_tables.remove(db, dropped[start : start + BATCH])
        return added


def explains(message: str) -> bool:
    """Whether a message says more than a subject does, or gives a reason."""
    subject, _, body = re.sub(_REVERTS, "", message).partition("\n")
    if subject.startswith(("fixup! ", "squash! ", "Bump ", "Merge branch ", "Merge remote-")):
        return False
    adds = {*terms(re.sub(r"https?://\S+", "", body))} - {*terms(subject)}
    return len(adds) >= MIN_TERMS or bool(re.search(_GIVES_REASON, f"{subject} {body}"))


def reverted_by(index: Index, root: str, commit: Source) -> Source | None:
    """The revert that stands against a commit in that worktree, unless it was reverted in turn."""
    names = [commit.stamp[:7], commit.text.partition("\n")[0]]
    # A subject names the commit even after a rebase has changed its hash.
    reverts = [
        revert
        for revert in source_queries.reverting(index, names)
        if (revert.at, revert.row) > (commit.at, commit.row)
    ]
    absent = source_queries.absent_from(index, root, [revert.row for revert in reverts])
    standing = (r for r in reverts if r.row not in absent and not reverted_by(index, root, r))
    return next(standing, None)


def _hashes(store: Store, *revisions: str) -> list[str]:
    """Newest first."""
    options = (f"--max-count={MAX_COMMITS}", "--ignore-missing", *revisions, "--")
    listing = git.run(store.project.root, "rev-list", *options, env=_OFFLINE, timeout=GIT_SECONDS)
    return listing.decode().split()


def _add(store: Store, index: Index, hashes: list[str]) -> int:
    commits, tombstones = list(_parsed(_log(store, hashes))), store.tombstones()
    kept, entries = [], []
    for commit in commits:
        id, message = commit.hash[:ID_LENGTH], store.without_forgotten(commit.message)
        is_wanted = id not in tombstones and explains(message)
        if is_wanted or _targets(message):  # a bare revert is kept too, but no word finds it
            text, author = clip(message, MAX_MESSAGE), clean_text(commit.author)[:60]
            weights = term_weights(counted_terms(text)) if is_wanted else {}
            entries.append((Source(0, COMMIT, id, commit.at, commit.hash, author, text), weights))
            kept.append(commit)
    root = str(store.project.root)
    with index.transaction() as db:
        source_tables.add_renames(db, [pair for commit in commits for pair in commit.renames])
        for commit, row in zip(kept, source_tables.add(db, entries), strict=True):
            paths = commit.paths if len(commit.paths) <= MAX_FILES else []
            source_tables.tie_commit(db, row, root, paths, _targets(commit.message))
    return sum(bool(weights) for _, weights in entries)


def _targets(message: str) -> list[str]:
    """What a revert undoes: starts of hashes, and the subject that it quotes."""
    quoted = re.match(r'(?i)(?:revert:? "(.+)"|revert: (.+))', message)
    subjects = [clean_text(quoted[1] or quoted[2])] if quoted else []
    return [hash[:7].lower() for hash in re.findall(_REVERTS, message)] + subjects


def _log(store: Store, hashes: list[str]) -> str:
    stdin = "\n".join(hashes).encode()
    for options in _FILE_OPTIONS:
        try:
            log = git.run(
                store.project.root, *_LOG, *options, stdin=stdin, env=_OFFLINE, timeout=GIT_SECONDS
            )
        except git.GitError:
            if not options:
                raise
        else:
            break
    return log.decode(errors="replace")


def _without_trailers(message: str) -> str:
    lines = message.strip().splitlines()
    while lines[1:] and re.match(_TRAILER, lines[-1]):
        lines.pop()
    return "\n".join(lines)


def _parsed(log: str) -> Iterator[ProjectCommit]:
    """Fields end in NUL, which no message or path can hold. An empty one starts a commit."""
    fields = iter(log.split("\0"))
    commit = None
    for status in fields:
        if not (status := status.strip()):
            if commit:
                yield commit
            if not (hash := next(fields, "")):
                return
            at, author, message = next(fields), next(fields), next(fields)
            message = _without_trailers(both_ends(message, 5 * MAX_MESSAGE))
            commit = ProjectCommit(hash, float(at or 0), author, message)
        elif commit:
            path = next(fields)
            if status[0] in "RC":
                old, path = path, next(fields)
                commit.renames += [(path, old)] if status[0] == "R" else []
            commit.paths.append(path)

"""Taking a forgotten memory out of local history too."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable

from memhooks.base.errors import NotFoundError
from memhooks.base.model import Note, text_hash
from memhooks.base.secrets import redact
from memhooks.store.forgetting import Quotes, clue, erase_traces, quoting_scopes
from memhooks.store.page import Page
from memhooks.store.scope import Scope, holds_memories
from memhooks.store.store import Store
from memhooks.store.texts import encode
from memhooks.sync import history
from memhooks.sync.forgotten import without_notes
from memhooks.sync.remote import enrolments
from memhooks.sync.repository import blob_id, data
from memhooks.sync.transport import scratch_folder
from memhooks.sync.versions import of_memory

_FILE = re.compile(rb'(?m)^M 100644 (\w{40}) "?(.*?)"?$')


def purge(store: Store, note: Note | str) -> str:
    """Remove every wording of a memory that is already forgotten; say where it may still be."""
    id = note.id if isinstance(note, Note) else note.strip().lower()
    scopes = [scope for scope in history.own_scopes(store) if scope.folder.is_dir()]
    with store.home.lock("sync"):
        shutil.rmtree(scratch_folder(store.home), ignore_errors=True)
        notes = [note] if isinstance(note, Note) else []
        notes += [v.note for scope in scopes for v in of_memory(scope, id) if v.note]
        owners = {n.scope for n in notes} | {s.name for s in store.scopes if id in s.tombstones()}
        if not owners:
            raise NotFoundError(f"no memory has the id {id!r}")
        texts = {n.text for n in notes}
        erase_traces(store, texts, everywhere="user" in owners)
        for scope in quoting_scopes(store, everywhere="user" in owners):
            history.commit(scope)
            _rewrite(scope, _scrubber(scope, id, texts))
    return "\n".join(["Cleared it from local history.", *_elsewhere(store, owners, texts)])


def _scrubber(scope: Scope, id: str, texts: set[str]) -> Callable[[str, str], str]:
    """Lines and memories that are still on a page stay as they are: those were not forgotten."""
    now = history.snapshot(scope)
    live_rows = {row for text in now.values() for row in text.splitlines()}
    live_ids = {n.id for name in filter(holds_memories, now) for n in Page(now[name], name).notes()}
    quotes, hashes = Quotes(texts), set(map(text_hash, texts))
    clues = {id, *map(clue, texts)}

    def is_gone(note: Note) -> bool:
        return note.id == id or (text_hash(note.text) in hashes and note.id not in live_ids)

    def scrubbed(content: str, name: str) -> str:
        if not any(map(content.lower().__contains__, clues)):
            return content
        if holds_memories(name):
            content = without_notes(content, name, is_gone)[0]
        rows = content.splitlines(keepends=True)
        return "".join(r if r.rstrip("\r\n") in live_rows else quotes.erased(r) for r in rows)

    return scrubbed


def _rewrite(scope: Scope, scrubbed: Callable[[str, str], str]) -> None:
    with history.opened(scope) as repository:
        stream = repository.run("fast-export", "--all", "--no-data", "--signed-tags=strip")
        names = {
            blob.decode(): name.decode(errors="replace") for blob, name in _FILE.findall(stream)
        }
        replacements = {}
        for blob, content in repository.blobs(names):
            if (clean := scrubbed(content, names[blob])) != content:
                repository.load(b"blob\n" + data(encode(clean)))
                replacements[blob.encode()] = blob_id(clean).encode()
        repository.load(
            _FILE.sub(lambda row: row[0].replace(row[1], replacements.get(row[1], row[1])), stream)
        )
        repository.run("read-tree", history.MAIN)
        repository.run("reflog", "expire", "--expire=now", "--all")
        repository.run("gc", "--quiet", "--prune=now")


def _elsewhere(store: Store, owners: set[str], texts: set[str]) -> list[str]:
    lines, quotes = [], Quotes(texts)
    for scope in history.own_scopes(store):
        for name, content in history.snapshot(scope).items():
            if quotes.erased(content) != content:
                lines.append(f"Its words also stand in {scope.path(name)}, which was left alone.")
    branches = defaultdict[str, set[str]](set)
    for id, enrolment in enrolments(store.home).items():
        if "user" in owners and enrolment.with_user:
            branches[enrolment.url].add("memhooks/user")
        if "project" in owners and id == store.project.id:
            branches[enrolment.url].add(f"memhooks/projects/{enrolment.name}")
    for url, names in branches.items():
        lines.append(
            f"The remote {redact(url)} and your other machines may still hold it. A sync takes it "
            "off their pages. To clear their histories, sync and purge on each machine, then "
            f"delete {' and '.join(sorted(names))} on the remote and sync again."
        )
    if "team" in owners:
        lines.append("If it was committed, the repository's history and remotes still hold it.")
    elif not branches:
        lines.append("No remote is set for it; one that you synced with earlier may still hold it.")
    if any(store.home.backups.glob("memhooks-*.tar.gz")):
        lines.append(f"Backups may still hold it, such as those in {store.home.backups}.")
    return lines

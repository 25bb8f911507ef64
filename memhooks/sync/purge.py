"""Taking what was forgotten out of local history too."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache

from memhooks.base import files
from memhooks.base.errors import NotFoundError
from memhooks.base.model import Note, text_hash
from memhooks.base.secrets.redaction import redact
from memhooks.store import changes, traces
from memhooks.store.changes import SESSION_RECORDS
from memhooks.store.copies import own_id
from memhooks.store.forgetting import (
    Forgotten,
    erase_quotes,
    leftovers,
    occurrences,
    reach,
    with_parts,
)
from memhooks.store.page import Page
from memhooks.store.quotes import Quotes, key_word
from memhooks.store.scope import Scope, holds_memories
from memhooks.store.store import Store
from memhooks.store.texts import encode
from memhooks.sync import history
from memhooks.sync.forgotten import purge_mark
from memhooks.sync.remote import enrolments
from memhooks.sync.repository import Repository, blob_id, data, with_names_changed
from memhooks.sync.transport import scratch_folder
from memhooks.sync.versions import of_memory

BYTES_AT_ONCE = 32 * 2**20

_FILE = re.compile(rb'(?m)^M 100644 (\w{40}) "?(.*?)"?$')


def purge(store: Store, forgotten: Forgotten | str) -> Forgotten:
    """Clear local history of every wording of what was just forgotten, or of an id from earlier."""
    if isinstance(forgotten, Forgotten):
        done, ids = forgotten, {note.id for note in forgotten.notes}
    else:
        done, ids = Forgotten(), {forgotten.strip().lower()}
    scopes = [scope for scope in history.own_scopes(store) if scope.folder.is_dir()]
    with _no_sync(store):
        earlier = (v.note for scope in scopes for id in ids for v in of_memory(scope, id))
        wordings = (n for n in earlier if n and not store.index().notes(id=own_id(n)))
        notes = [*done.notes, *wordings]
        owners = {n.scope for n in notes} | {s.name for s in store.scopes if ids & s.tombstones()}
        if not owners:
            raise NotFoundError(f"no memory has the id {min(ids)!r}")
        texts = {note.text for note in notes} | done.texts
        stores = list({s.project.id: s for s in reach(store, owners, texts) + done.stores}.values())
        erased = erase_quotes(stores, texts - {twin.text for twin in done.twins})
        for scope in traces.scopes_of(stores):
            history.commit(scope)
            marks = set[str]()
            _rewrite(scope, _scrubber(scope, ids, texts, done.lines, marks))
            if marks:
                scope.add_tombstones(marks)
    cleared = list(dict.fromkeys([*done.cleared, *map(str, erased), "local history"]))
    remaining = leftovers(traces.every_project(store), texts)
    remaining += [
        f"It or a part of it is still in the history of {scope.folder}: "
        "`memhooks forget --text TEXT --purge` clears that."
        for scope in histories_holding(stores, with_parts(texts))
    ]
    remaining += out_of_reach(store, owners, {store.project.id})
    return replace(done, cleared=cleared, remaining=remaining)


def histories_holding(stores: list[Store], quotes: Quotes) -> list[Scope]:
    """The scopes of those projects in which some version of a file holds one of the quotes."""
    holding = []
    for scope in traces.scopes_of(stores):
        if changes.parts(scope.write_log):
            history.commit(scope)
        if (repository := Repository(scope.folder / ".git")).exists():
            listing = repository.run("cat-file", "--batch-all-objects", "--batch-check")
            objects = [row.split()[0] for row in listing.decode().splitlines() if " blob " in row]
            is_named = any(quotes.renamed(name) != name for name in repository.names())
            if is_named or any(quotes.are_in(text) for _, text in repository.blobs(objects)):
                holding.append(scope)
    return holding


def purge_text(store: Store, text: str, scopes: list[Scope]) -> None:
    """Erase a text, which has left the pages, from the histories of those scopes."""
    quotes, marks = occurrences(text), set[str]()
    erased = cache(quotes.erased)

    def scrubbed(content: str, name: str) -> str:
        if (cleared := quotes.cleared(name, content)) != content:
            marks.update(purge_mark(r, erased(r)) for r in content.splitlines() if erased(r) != r)
        return cleared or ""

    with _no_sync(store):
        for scope in scopes:
            history.commit(scope)
            _rewrite(scope, scrubbed, quotes.renamed)
            scope.add_tombstones(marks)
            marks.clear()


def out_of_reach(store: Store, scopes: Collection[str], projects: Collection[str]) -> list[str]:
    """Sentences on the places that may hold a text of those scopes, and that we cannot clear."""
    lines, branches = [], defaultdict[str, set[str]](set)
    for id, enrolment in enrolments(store.home).items():
        if "user" in scopes and enrolment.with_user:
            branches[enrolment.url].add("memhooks/user")
        if "project" in scopes and id in projects:
            branches[enrolment.url].add(f"memhooks/projects/{enrolment.name}")
    for url, names in branches.items():
        lines.append(
            f"The remote {redact(url)} and your other machines may still hold it. A sync takes it "
            "off their pages. To clear their histories, sync and purge on each machine, then "
            f"delete {' and '.join(sorted(names))} on the remote and sync again."
        )
    if "team" in scopes:
        lines.append("If it was committed, the repository's history and remotes still hold it.")
    elif not branches:
        lines.append("No remote is set for it; one that you synced with earlier may still hold it.")
    if any(store.home.backups.glob("memhooks-*.tar.gz")):
        lines.append(f"Backups may still hold it, such as those in {store.home.backups}.")
    else:
        lines.append("Any backup that you made may still hold it.")
    return [*lines, "If it was said in a session, your agent's own transcripts still hold it."]


@contextmanager
def _no_sync(store: Store) -> Iterator[None]:
    with store.home.lock("sync"):
        with suppress(OSError):
            files.remove_tree(scratch_folder(store.home))  # left by one that was killed
        yield


def _scrubber(
    scope: Scope, ids: set[str], texts: set[str], lines: set[str], marks: set[str]
) -> Callable[[str, str], str]:
    """Lines and memories that are still on a page stay as they are: those were not forgotten.

    `marks` gains a tombstone for each line that loses a quote.
    """
    now = history.snapshot(scope)
    rows = (row for text in now.values() for row in text.splitlines())
    live_rows = {row + end for row in rows for end in ("", "\n", "\r\n")}
    live = [note for name in filter(holds_memories, now) for note in Page(now[name], name).notes()]
    live_ids, hashes = {n.id for n in live}, set(map(text_hash, texts))
    quotes, in_records = Quotes(texts), Quotes(texts | lines)
    words = {*ids, *map(key_word, texts | lines)}
    conversations = {f"conversations/{id}.txt" for id in ids}

    def is_gone(note: Note) -> bool:
        if own_id(note) in live_ids:  # a reworded copy, from before it was given its own id
            return False
        return note.id in ids or (text_hash(note.text) in hashes and note.id not in live_ids)

    @cache
    def erased(row: str, is_record: bool) -> str:
        if (new := (in_records if is_record else quotes).erased(row)) != row:
            marks.add(purge_mark(row, new))
        return new

    def scrubbed(content: str, name: str) -> str:
        if name in conversations:
            return ""
        if not any(map(content.lower().__contains__, words)):
            return content
        if holds_memories(name):
            page = Page(content, name)
            earlier = (
                b for b in page.bullets if not live_rows.issuperset(page.lines[b.start : b.end])
            )
            if gone := [bullet for bullet in earlier if is_gone(page.note(bullet))]:
                content = page.rewritten(dict.fromkeys(gone))
        rows, is_record = content.splitlines(keepends=True), name.startswith(SESSION_RECORDS)
        return "".join(row if row in live_rows else erased(row, is_record) for row in rows)

    return scrubbed


def _rewrite(
    scope: Scope, scrubbed: Callable[[str, str], str], renamed: Callable[[str], str] = str
) -> None:
    with history.opened(scope) as repository:
        stream = repository.run("fast-export", "--all", "--no-data", "--signed-tags=strip")
        names = {
            blob.decode(): name.decode(errors="replace") for blob, name in _FILE.findall(stream)
        }
        replacements = {}
        waiting = bytearray()  # a page has a version for each change, too many for a git each
        for blob, content in repository.blobs(sorted(names, key=names.__getitem__)):
            if (clean := scrubbed(content, names[blob])) != content:
                waiting += b"blob\n" + data(encode(clean))
                replacements[blob.encode()] = blob_id(clean).encode()
            if len(waiting) > BYTES_AT_ONCE:
                repository.load(bytes(waiting))
                waiting.clear()
        repository.load(bytes(waiting))
        stream = _FILE.sub(
            lambda row: row[0].replace(row[1], replacements.get(row[1], row[1])), stream
        )
        moves = {name: new for name in repository.names() if (new := renamed(name)) != name}
        repository.load(with_names_changed(stream, moves) if moves else stream)
        repository.run("read-tree", repository.resolve(history.MAIN) or "--empty")
        repository.run("reflog", "expire", "--expire=now", "--all")
        repository.run("gc", "--quiet", "--prune=now")

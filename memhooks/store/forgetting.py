"""Forgetting: a memory leaves every live file, and a hashed tombstone keeps it from returning."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from memhooks.base import files
from memhooks.base.model import Note, text_hash
from memhooks.store import conversations
from memhooks.store.bullet import escape
from memhooks.store.entities import listed
from memhooks.store.index import note_queries
from memhooks.store.index.database import open_index
from memhooks.store.scope import LOCKS, TOMBSTONES, Scope
from memhooks.store.store import Store
from memhooks.store.texts import decode, encode, is_text

FORGOTTEN = "[forgotten]"
# A shorter text would be found inside much that has nothing to do with it.
MIN_QUOTED = 12
# Cards and session pages cut long text short with an ellipsis; so much of it is still a quote.
MIN_CUT = 40
# The folders of a scope that repeat what was said, rather than state memories of their own.
QUOTING = ("sessions/", "conversations/", "cards/", "documents/", "procedures/", "review/")


def forget(store: Store, id: str) -> Note:
    """Remove the memory, its twins, the relations drawn from it, and every quote of it."""
    note = store.get(id)
    index = store.index()
    twins = note_queries.with_text(index, note.text, note.scope)
    merged = note_queries.with_ids(index, [note.id, *listed(note.metadata.get("merged"))])
    twins += [twin for twin in merged if twin not in twins]
    drawn = note_queries.with_metadata(index, "said_in", note.id)
    gone = [each for each in twins + drawn if store.scope(each.scope).may_write(each.page)]
    scopes = {each.scope for each in gone}
    for scope in map(store.scope, scopes):
        # What one user of a served team forgets is not barred to the others.
        (scope if scope.may_write(TOMBSTONES) else store.scope("user")).add_tombstones(
            mark for each in gone for mark in (each.id, text_hash(each.text))
        )
    # The memory itself goes last, so that a forget which was cut short can be run again.
    last = [each for each in gone if each.id == note.id and not each.page.startswith(QUOTING)]
    store.update_many((each, None) for each in gone if each not in last)
    _erase_quotes(store, Quotes(twin.text for twin in twins), "user" in scopes)
    store.update_many((each, None) for each in last)
    _erase_from_indexes(store, "user" in scopes)
    return note


def erase_traces(store: Store, texts: Iterable[str], *, everywhere: bool) -> None:
    """Clear quotes, journals and the index: in this project, or for the user's memory in all."""
    _erase_quotes(store, Quotes(texts), everywhere)
    _erase_from_indexes(store, everywhere)


def _erase_quotes(store: Store, quotes: "Quotes", everywhere: bool) -> None:
    for scope in quoting_scopes(store, everywhere):
        with scope.lock(*LOCKS):
            files.sweep(scope.folder, older_than=0)
            if quotes:
                _erase_in_scope(scope, quotes)
    _erase_in_journals(store, quotes)


def _erase_from_indexes(store: Store, everywhere: bool) -> None:
    index = store.index()
    conversations.follow(store, index)
    index.scrub()
    # Other projects' indexes hold the user's pages too; they are rebuilt when next needed.
    for path in store.home.index_files() - {index.path} if everywhere else ():
        open_index(path).delete()


def quoting_scopes(store: Store, everywhere: bool) -> list[Scope]:
    folders = sorted(store.home.memory.glob("projects/*/")) if everywhere else []
    projects = [Scope("project", folder, store.home) for folder in folders] or [store.scope()]
    return [scope for scope in (*projects, store.scope("user")) if scope.folder.is_dir()]


class Quotes:
    """Forgotten texts, in any letter case and in each spelling that our files give them."""

    def __init__(self, texts: Iterable[str]) -> None:
        plain = {text.rstrip(".") for text in texts}
        plain |= {re.sub(r"\[\[(?:[^\[\]|]*\|)?|\]\]", "", text) for text in plain}  # as first said
        longest_first = sorted(plain, key=lambda text: (-len(text), text))
        self._texts = {t: clue(t) for t in longest_first if len(t) >= MIN_QUOTED}

    def __bool__(self) -> bool:
        return bool(self._texts)

    def erased(self, content: str) -> str:
        lowered = content.lower()
        for text, word in self._texts.items():
            for spelling in _spellings(text) if word in lowered else ():
                content = _without(spelling, content)
        return content

    def cleared(self, name: str, content: str) -> str | None:
        """What becomes of that file of a scope; None if it goes."""
        if not name.startswith(QUOTING) or (erased := self.erased(content)) == content:
            return content
        # A rule that lost its command would guard nothing.
        if name.rpartition("/")[0] == "procedures":
            return re.sub(r"(?m)^- Why: .*", lambda line: self.erased(line[0]), content)
        return None if name.startswith("review/") else erased


def clue(text: str) -> str:
    """A word in lower case that every quote of the text holds, however it is escaped or cut."""
    words: list[str] = re.findall("[A-Za-z0-9]+", text[:MIN_CUT])
    return max(words, key=len, default="").lower()


def _spellings(text: str) -> Iterable[str]:
    in_json = (json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (False, True))
    return dict.fromkeys((text, " ".join(text.split()), escape(text), *in_json))


def _without(spelling: str, content: str) -> str:
    content = re.sub(re.escape(spelling), FORGOTTEN, content, flags=re.IGNORECASE)
    if len(spelling) <= MIN_CUT or "…" not in content:
        return content
    return re.sub(
        f"({re.escape(spelling[:MIN_CUT])}[^…\n]{{0,{len(spelling)}}})…",
        lambda cut: FORGOTTEN if spelling.lower().startswith(cut[1].lower()) else cut[0],
        content,
        flags=re.IGNORECASE,
    )


def _erase_in_scope(scope: Scope, quotes: Quotes) -> None:
    for path in [path for folder in QUOTING for path in scope.path(folder).rglob("*")]:
        name = path.relative_to(scope.folder).as_posix()
        if is_text(name) and path.is_file():
            content = decode(path.read_bytes())
            if (cleared := quotes.cleared(name, content)) is None:
                scope.delete(name)
            elif cleared != content:
                scope.write(name, cleared)


def _erase_in_journals(store: Store, quotes: Quotes) -> None:
    for path in store.home.journal.rglob("*"):
        with suppress(FileNotFoundError):  # hooks keep files here for a moment
            content = decode(path.read_bytes()) if path.is_file() else ""
            if (erased := quotes.erased(content)) != content:
                files.write_atomically(path, encode(erased))

"""The part of the index that finds "sources": past sessions, their turns, and commits."""

import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from memhooks.language.terms import identifiers, terms

SESSION, TURN, COMMIT = "s", "t", "c"

# A session's text stays in its file. A commit's is copied here, so that no hook has to run git.
SCHEMA = """
CREATE TABLE IF NOT EXISTS sources(
  row INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, id TEXT UNIQUE, at REAL,
  stamp TEXT, author TEXT, text TEXT, terms TEXT);
CREATE INDEX IF NOT EXISTS sources_by_kind ON sources(kind, id, stamp);
CREATE TABLE IF NOT EXISTS source_terms(
  kind TEXT, term TEXT, row INTEGER, weight REAL, PRIMARY KEY(kind, term, row)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS source_counts(
  kind TEXT, term TEXT, sources INTEGER, PRIMARY KEY(kind, term)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS commit_files(
  path TEXT, row INTEGER, PRIMARY KEY(path, row)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS commit_files_by_row ON commit_files(row);
CREATE TABLE IF NOT EXISTS renames(new TEXT, old TEXT, PRIMARY KEY(new, old)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS reverts(
  target TEXT, row INTEGER, PRIMARY KEY(target, row)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS worktrees(root TEXT PRIMARY KEY, branch TEXT, head TEXT);
CREATE TABLE IF NOT EXISTS absent_commits(
  root TEXT, row INTEGER, PRIMARY KEY(root, row)) WITHOUT ROWID;
"""
EVERY_SOURCE = ""  # the term under which `source_counts` holds the number of sources
IN_LIST = "IN (SELECT value FROM json_each(?))"

Postings = dict[str, list[tuple[str, str, int, float]]]  # by term, its rows of `source_terms`


class Source(NamedTuple):
    row: int
    kind: str
    id: str  # of a commit, the start of its hash; of a turn, its session's id, `-` and its number
    at: float
    stamp: str  # a session's file stamp, or a commit's whole hash
    author: str = ""
    text: str = ""

    @property
    def session(self) -> str:
        """The id of a session, or of a turn's."""
        return self.id.partition("-")[0]


def counted_terms(text: str) -> Counter[str]:
    return Counter([*terms(text), *identifiers(text)])


def term_weights(counts: Counter[str]) -> dict[str, float]:
    """A vector of length 1. Rarity is left to the query, so a stored weight never changes."""
    damped = {term: 1 + math.log(count) for term, count in counts.items()}
    length = math.hypot(*damped.values())
    return {term: weight / length for term, weight in damped.items()}


def add(db: sqlite3.Connection, entries: Iterable[tuple[Source, Mapping[str, float]]]) -> list[int]:
    """Enter each source with the weights of its terms, in place of any with its id."""
    rows, postings = [], defaultdict[str, Postings](lambda: defaultdict(list))
    counts = Counter[tuple[str, str]]()
    for source, weights in entries:
        remove(db, [source.id])
        kind, values = source.kind, (*source[1:], " ".join(weights))
        row = db.execute("INSERT INTO sources VALUES(NULL,?,?,?,?,?,?,?)", values).lastrowid or 0
        rows.append(row)
        counts[kind, EVERY_SOURCE] += 1
        by_term = postings[kind]
        for term, weight in weights.items():
            by_term[term].append((kind, term, row, weight))
    for kind, by_term in postings.items():
        in_order = sorted(by_term)  # so that each page of the table is visited once
        db.executemany(
            "INSERT INTO source_terms VALUES(?, ?, ?, ?)",
            chain.from_iterable(map(by_term.__getitem__, in_order)),
        )
        counts.update({(kind, term): len(by_term[term]) for term in in_order})
    db.executemany(
        "INSERT INTO source_counts VALUES(?1, ?2, ?3) "
        "ON CONFLICT(kind, term) DO UPDATE SET sources = sources + ?3",
        [(*key, count) for key, count in counts.items()],
    )
    return rows


def remove(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    """A session's turns go with it."""
    select = "SELECT row, kind, terms FROM sources WHERE id BETWEEN ?1 AND ?1 || '.'"
    for id in ids:
        for row, kind, held in db.execute(select, [id]).fetchall():
            keys = [(kind, term) for term in (EVERY_SOURCE, *held.split())]
            where = "WHERE kind = ? AND term = ?"
            db.executemany(f"DELETE FROM source_terms {where} AND row = {row:d}", keys)
            db.executemany(f"UPDATE source_counts SET sources = sources - 1 {where}", keys)
            db.executemany(f"DELETE FROM source_counts {where} AND sources = 0", keys)
            for table in ("sources", "commit_files", "reverts", "absent_commits"):
                db.execute(f"DELETE FROM {table} WHERE row = ?", [row])


def tie_commit(
    db: sqlite3.Connection, row: int, root: str, paths: Iterable[str], reverted: Iterable[str]
) -> None:
    """A commit that is new in one worktree's history is in no other's yet."""
    db.executemany("REPLACE INTO commit_files VALUES(?, ?)", [(path, row) for path in paths])
    db.executemany("REPLACE INTO reverts VALUES(?, ?)", [(target, row) for target in reverted])
    db.execute(
        "REPLACE INTO absent_commits SELECT root, ? FROM worktrees WHERE root != ?", [row, root]
    )


def add_renames(db: sqlite3.Connection, renames: Iterable[tuple[str, str]]) -> None:
    """Each is (new name, old name)."""
    db.executemany("REPLACE INTO renames VALUES(?, ?)", renames)


def place_worktree(
    db: sqlite3.Connection, root: str, branch: str, head: str, absent: Iterable[str]
) -> None:
    """Record where a worktree stands, and the ids of the commits that its history lacks."""
    drop_worktree(db, root)
    db.execute("INSERT INTO worktrees VALUES(?, ?, ?)", [root, branch, head])
    insert = f"INSERT INTO absent_commits SELECT ?, row FROM sources WHERE id {IN_LIST}"
    db.execute(insert, [root, json.dumps(list(absent))])


def drop_worktree(db: sqlite3.Connection, root: str) -> None:
    for table in ("worktrees", "absent_commits"):
        db.execute(f"DELETE FROM {table} WHERE root = ?", [root])

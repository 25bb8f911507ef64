"""Queries on past sessions, their turns, and commits."""

import json
from collections.abc import Collection, Iterable, Mapping

from memhooks.store.index.database import Index
from memhooks.store.index.source_tables import COMMIT, EVERY_SOURCE, IN_LIST, Source

_COLUMNS = "row, kind, id, at, stamp, author, text"


def stamps(index: Index, kind: str) -> dict[str, str]:
    """By id."""
    return dict(index.query("SELECT id, stamp FROM sources WHERE kind = ?", [kind]))


def commit_starting(index: Index, start: str) -> Source | None:
    select = f"SELECT {_COLUMNS} FROM sources WHERE kind = ?1 AND id BETWEEN ?2 AND ?2 || 'g'"
    return next((Source(*found) for found in index.query(select, [COMMIT, start])), None)


def turn_rows(index: Index, session: str) -> list[int]:
    """In order."""
    select = "SELECT row FROM sources WHERE id > ?1 AND id < ?1 || '.' ORDER BY row"
    return [row for (row,) in index.query(select, [session])]


def at_rows(index: Index, rows: Iterable[int]) -> list[Source]:
    select = f"SELECT {_COLUMNS} FROM sources WHERE row {IN_LIST}"
    return [Source(*found) for found in index.query(select, [json.dumps(list(rows))])]


def term_counts(index: Index, kind: str, terms: Iterable[str]) -> dict[str, int]:
    """How many sources hold each term that any holds."""
    select = f"SELECT term, sources FROM source_counts WHERE kind = ? AND term {IN_LIST}"
    return dict(index.query(select, [kind, json.dumps([EVERY_SOURCE, *terms])]))


def best_rows(index: Index, kind: str, rarity: Mapping[str, float], limit: int) -> list[int]:
    """The sources that have most of these terms, by weight. Every holder of a term is looked at."""
    select = (
        "SELECT row FROM json_each(?) AS asked CROSS JOIN source_terms "
        "ON kind = ? AND term = asked.key GROUP BY row "
        "ORDER BY sum(weight * asked.value) DESC, row DESC LIMIT ?"
    )
    return [row for (row,) in index.query(select, [json.dumps(rarity), kind, limit])]


def weights(
    index: Index, kind: str, terms: Iterable[str], rows: Collection[int]
) -> dict[int, dict[str, float]]:
    """For each of those sources, the weight of each of those terms that it holds."""
    select = f"SELECT row, term, weight FROM source_terms WHERE kind = ? AND term {IN_LIST}"
    found: dict[int, dict[str, float]] = {row: {} for row in rows}
    asked = [kind, json.dumps(list(terms)), json.dumps(list(rows))]
    for row, term, weight in index.query(f"{select} AND row {IN_LIST}", asked):
        found[row][term] = weight
    return found


def commits_to(index: Index, path: str, limit: int) -> list[int]:
    """The newest commits that changed a file, under this name or an earlier one."""
    select = (
        "WITH RECURSIVE names(path) AS "
        "(VALUES(?) UNION SELECT old FROM renames JOIN names ON new = path LIMIT 20) "
        "SELECT DISTINCT row FROM names CROSS JOIN commit_files USING(path) "
        "ORDER BY row DESC LIMIT ?"
    )
    return [row for (row,) in index.query(select, [path, limit])]


def files_of(index: Index, row: int) -> list[str]:
    return [path for (path,) in index.query("SELECT path FROM commit_files WHERE row = ?", [row])]


def reverting(index: Index, targets: Iterable[str]) -> list[Source]:
    """The commits that say they revert one of these: starts of hashes, or subjects."""
    select = f"SELECT row FROM reverts WHERE target {IN_LIST}"
    return at_rows(index, [row for (row,) in index.query(select, [json.dumps(list(targets))])])


def worktrees(index: Index) -> dict[str, tuple[str, str]]:
    """The branch and commit at which the history of each worktree was last read."""
    return {root: (branch, head) for root, branch, head in index.query("SELECT * FROM worktrees")}


def absent_from(index: Index, root: str, rows: Iterable[int]) -> set[int]:
    select = f"SELECT row FROM absent_commits WHERE root = ? AND row {IN_LIST}"
    return {row for (row,) in index.query(select, [root, json.dumps(list(rows))])}


def unreachable_commits(index: Index) -> list[str]:
    """The ids of those that are in no worktree's history."""
    select = (
        "SELECT id FROM sources WHERE row IN (SELECT row FROM absent_commits "
        "GROUP BY row HAVING count(*) = (SELECT count(*) FROM worktrees))"
    )
    return [id for (id,) in index.query(select)]

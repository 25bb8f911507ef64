"""Narrowing a search to notes with certain fields, or to those that were true on some day."""

import json
from collections.abc import Mapping

from memhooks.base.model import timestamp
from memhooks.store.index.database import Index
from memhooks.store.index.postings import Shelf

FIELDS = ("id", "topic", "kind", "tier", "scope", "author", "source")
# The entry itself or, where it is a list, any member.
_IN_METADATA = """metadata != '{}' AND EXISTS(
  SELECT 1 FROM json_each(metadata) AS entry,
    json_each(iif(entry.type = 'array', entry.value, '[0]')) AS member
  WHERE entry.key = ? AND ? = iif(entry.type = 'array', CAST(member.value AS TEXT),
    iif(entry.type IN ('true', 'false', 'null'), entry.type, CAST(entry.value AS TEXT)))
  COLLATE NOCASE)"""
_WAS_TRUE = f"""coalesce(since, at) <= ?
  AND (until > ? OR until IS NULL AND shelf != {Shelf.ENDED:d})"""


def rows_where(index: Index, where: Mapping[str, object], as_of: str | None) -> set[int] | None:
    """None where nothing is ruled out."""
    conditions, values = [], list[object]()
    for key, value in where.items():
        wanted = value if isinstance(value, str) else json.dumps(value)
        if key.lower() in FIELDS:
            conditions.append(f"({key.lower()} = ? COLLATE NOCASE OR {_IN_METADATA})")
            values += [wanted, key, wanted]
        else:
            conditions.append(_IN_METADATA)
            values += [key, wanted]
    if as_of:
        conditions.append(_WAS_TRUE)
        values += [timestamp(as_of, end_of_day=True)] * 2
    if not conditions:
        return None
    select = f"SELECT json_group_array(row) FROM notes WHERE {' AND '.join(conditions)}"
    return set(json.loads(index.query(select, values)[0][0]))

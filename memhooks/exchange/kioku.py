"""Importing a kioku-lite profile: its log of memories, and the graph in its database."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memhooks.base.errors import MemhooksError
from memhooks.base.model import GENERAL, Note, iso
from memhooks.exchange.peers import Batch, kept, markdown_files, reading, tables, text_of, whole_day
from memhooks.store.store import Store

Row = dict[str, Any]

# The text after a header is not escaped and may hold a rule, so only this shape starts an entry.
_HEADER = re.compile(r"(?im)^---[ \t]*\n+(time:.*\n(?:\w+:.*\n|\n){0,12}?)---[ \t]*$")


def recognises(path: Path) -> bool:
    if any((path / "data" / name).is_file() for name in ("kioku.db", "kioku.db.sql")):
        return True
    first = next((path / "memory").glob("????-??-??.md"), None) if path.is_dir() else None
    return bool(first and b"# kioku" in first.read_bytes()[:200].lower())


def read(store: Store, path: Path) -> list[Note]:
    if not recognises(path):
        raise MemhooksError(f"{path} is no kioku-lite profile: it has no memory/ or data/kioku.db")
    database = path / "data" / "kioku.db"
    rows, nodes, edges, aliases = tables(database, "memories", "kg_nodes", "kg_edges", "kg_aliases")
    if not nodes and (exported := path / "graph.json").is_file():
        nodes, edges, aliases = _exported_graph(exported)
    memories = list(_logged(path))
    logged = {_hash(memory) for memory in memories}
    memories += [row | {"log": "data/kioku.db"} for row in rows if _hash(row) not in logged]
    hashes = {_hash(row): row.get("content_hash") for row in rows}
    batch, stated, sources = Batch(store), defaultdict[Any, list[Row]](list), {}
    with reading(database):
        for alias in aliases:
            batch.entity(alias["canonical"], aliases=(alias["alias"],))
        for node in nodes:
            batch.entity(node["name"], node.get("type") or "")
        for edge in edges:
            stated[edge.get("source_hash")].append(edge)
    for memory in memories:
        key = hashes.get(_hash(memory)) or _hash(memory)
        with reading(path / memory["log"]):
            batch.add(_note(memory, stated.get(key, [])))
        sources[key] = batch.notes[-1]
    with reading(database):
        for edge in edges:
            said = sources.get(edge.get("source_hash"), Note("", source="kioku-lite"))
            batch.relate(
                edge["source"],
                edge["rel_type"],
                edge["target"],
                source=said.source,
                at=said.at,
                since=whole_day(edge.get("valid_from") or edge.get("event_time")),
                until=whole_day(edge.get("valid_until"), last=True),
                metadata=kept(evidence=edge.get("evidence"), weight=edge.get("weight")),
            )
    return batch.write()


def _logged(path: Path) -> Iterator[Row]:
    for log in markdown_files(path / "memory"):
        before, *parts = _HEADER.split(text_of(log))
        if not parts and re.search(r"(?m)^[^#\s]", before):
            raise MemhooksError(f"{log} has text, but no entry that starts with --- and time:")
        for header, content in zip(parts[::2], parts[1::2], strict=True):
            lines = (line.partition(":") for line in header.splitlines())
            fields = {key.lower(): value.strip().strip("\"'") for key, _, value in lines}
            if content.strip():
                place = log.relative_to(path).as_posix()
                yield fields | {"content": content, "timestamp": fields["time"], "log": place}


def _exported_graph(path: Path) -> tuple[list[Row], list[Row], list[Row]]:
    with reading(path):
        graph = json.loads(text_of(path))
        nodes = graph["nodes"]
        edges = [link | {"rel_type": link["relation"]} for link in graph["links"]]
        names = [{"alias": a, "canonical": n["name"]} for n in nodes for a in n.get("aliases", [])]
    return nodes, edges, names


def _hash(memory: Row) -> str:
    return hashlib.sha256(memory["content"].strip().encode()).hexdigest()


def _note(memory: Row, edges: list[Row]) -> Note:
    """It is filed under the subject of its relations, and ends when the last of them has."""
    ends = [whole_day(edge.get("valid_until"), last=True) for edge in edges]
    happened = whole_day(memory.get("event_time"))
    tags = re.findall(r"[^\s'\",\[\]][^'\",\[\]]*", memory.get("tags") or "")
    is_past = bool(re.match(r"\d{4}-\d\d-\d\d", happened)) and happened <= iso()
    return Note(
        memory["content"],
        edges[0]["source"] if edges else GENERAL,
        source=f"kioku-lite:{memory['log']}",
        at=memory.get("timestamp") or "",
        since=happened if is_past else "",
        until=max(ends) if ends and all(ends) else "",
        metadata=kept(mood=memory.get("mood"), tags=tags, event_time=happened),
    )

"""Notes that are tied to a file or an error, and so need no ranking."""

from memhooks.recall import candidates
from memhooks.recall.candidates import Candidate
from memhooks.store.index import row_queries
from memhooks.store.index.database import Index

MAX_TIED = 40
# A note that mentions one of these does not say which of the many it means.
AMBIGUOUS = ("index", "main", "mod", "lib", "__init__", "readme", "utils", "types", "config", "app")


def to_file(index: Index, path: str) -> list[Candidate]:
    """The closest triggers first: given the file, naming it, given a folder, naming a folder."""
    parts = path.split("/")
    endings = ["/".join(parts[start:]) for start in range(len(parts))]
    if len(parts) > 1 and parts[-1].partition(".")[0].lower() in AMBIGUOUS:
        endings.pop()
    folders = ["/".join(parts[:end]) for end in range(len(parts) - 1, 0, -1)]
    return _tied(
        index,
        [
            f"file:{path}",
            *(f"mention:{ending}" for ending in endings),
            *(f"file:{folder}" for folder in folders),
            *(f"mention:{folder}" for folder in folders[:2] if "/" in folder),
        ],
    )


def to_error(index: Index, signature: str) -> list[Candidate]:
    return _tied(index, [f"error:{signature}"]) if signature else []


def _tied(index: Index, keys: list[str]) -> list[Candidate]:
    rows = row_queries.with_trigger(index, keys, MAX_TIED)
    found = candidates.at_rows(index, rows) if rows else []
    return sorted(found, key=lambda candidate: rows.index(candidate.row))

"""Search: every tier, on request."""

from collections.abc import Mapping

from memhooks.model import Note
from memhooks.recall.rank import Ranking
from memhooks.store.postings import Shelf
from memhooks.store.store import Store


def search(
    store: Store,
    query: str,
    limit: int = 10,
    history: bool = False,
    as_of: str | None = None,
    where: Mapping[str, object] | None = None,
    context: str | None = None,
) -> list[Note]:
    ranking = Ranking(store, query)
    ranking.add(ranking.find(list(Shelf), 40))
    best = [c for c in ranking.best() if history or c.is_current][:limit]
    notes = ranking.index.notes_at([c.row for c in best])
    for c in best:
        notes[c.row].score = c.score
    return [notes[c.row] for c in best]

"""Sessions, turns and commits found by id or by words, each in the form of a memory."""

from memhooks.recall.past.commits import read_history
from memhooks.store import conversations
from memhooks.store.store import Store


def index_past(store: Store) -> None:
    """Bring the index up to date with the conversations and this worktree's history."""
    conversations.follow(store, store.index())
    read_history(store)

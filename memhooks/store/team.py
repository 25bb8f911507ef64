"""Whether the team pages in a repository may be used."""

from memhooks.store.scope import Scope


def is_trusted(scope: Scope) -> bool:
    return False

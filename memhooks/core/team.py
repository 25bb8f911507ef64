"""Team pages come with a repository, so they have no effect until the user approves them."""

from collections.abc import Callable

from memhooks.base.errors import MemhooksError
from memhooks.core.actor import Actor
from memhooks.store import team
from memhooks.store.texts import difference


def trust(actor: Actor, approve: Callable[[list[str]], bool]) -> bool:
    """Trust the pages if `approve` accepts their diff. Returns False if they were trusted."""
    scope = actor.store.scope("team")
    if not (content := team.content(scope)):
        raise MemhooksError(f"there are no team pages in {scope.folder}")
    if team.is_trusted(scope):
        return False
    if not approve(difference(team.last_approved(scope), content)):
        raise MemhooksError("not trusted: to approve what is shown, run memhooks trust --yes")
    team.approve(scope, content)
    actor.announce("approved the team's pages: `memhooks trust --revoke` undoes that")
    return True


def revoke(actor: Actor) -> None:
    """Withdraw every approval for this project."""
    team.revoke(actor.store.scope("team"))


def is_waiting(actor: Actor) -> bool:
    """Whether the repository has team pages that the user has not approved."""
    return team.is_waiting(actor.store.scope("team"))

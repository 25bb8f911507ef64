"""Syncing memory between the user's machines through a git remote."""

from memhooks.core.actor import Actor, operation
from memhooks.sync import remote
from memhooks.sync.scope_sync import SyncResult as SyncResult

sync = operation(remote.sync)
stop = operation(remote.stop)


def enrolment(actor: Actor) -> remote.Enrolment | None:
    """Where this project is synced to, if anywhere."""
    return remote.enrolments(actor.store.home).get(actor.store.project.id)


def suggested_remote(actor: Actor) -> str:
    """For a project that is not synced yet, the remote that all the others use."""
    urls = {other.url for other in remote.enrolments(actor.store.home).values()}
    return urls.pop() if len(urls) == 1 and not enrolment(actor) else ""

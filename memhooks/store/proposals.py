"""What memhooks is unsure of and leaves to the user. A proposal changes nothing by itself."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.model import derived_id, iso, text_hash
from memhooks.store.intake import clean_data, clean_text
from memhooks.store.store import Store


@dataclass(frozen=True, slots=True)
class Proposal:
    kind: str  # decides what accepting does
    text: str  # what is proposed; the user may edit it. With `kind`, it is the proposal's identity
    reason: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    at: str = ""

    @property
    def id(self) -> str:
        return derived_id(f"{self.kind} {self.text}")

    @property
    def file(self) -> str:
        return proposal_file(self.id)

    def record(self) -> dict[str, Any]:
        return {"id": self.id, **asdict(self)}


def proposal_file(id: str) -> str:
    """Where it waits, within the project's scope."""
    return f"review/{id}.json"


def propose(store: Store, *proposals: Proposal) -> list[Proposal]:
    """Queue and return those that are not waiting already, nor settled, nor forgotten."""
    if not proposals:
        return []
    scope, queued = store.scope(), []
    with scope.lock():
        tombstones = store.tombstones()
        for raw in proposals:
            proposal = Proposal(
                raw.kind, clean_text(raw.text), clean_text(raw.reason), clean_data(raw.data)
            )
            has_tombstone = tombstones & {proposal.id, text_hash(proposal.text)}
            if has_tombstone or scope.path(proposal.file).exists():
                continue
            proposal = replace(proposal, at=raw.at or iso())
            content = json.dumps(asdict(proposal), ensure_ascii=False, indent=1)
            scope.write(proposal.file, f"{content}\n", flush=False)
            queued.append(proposal)
    return queued


def pending(store: Store) -> list[Proposal]:
    """Oldest first."""
    waiting = []
    for path in store.scope().listed("review", ".json"):
        try:
            waiting.append(Proposal(**json.loads(files.read_text(path))))
        except (ValueError, TypeError, OSError, MemhooksError):
            continue
    return sorted(waiting, key=lambda proposal: (proposal.at, proposal.id))


def settle(store: Store, proposal: Proposal) -> None:
    """Take a proposal off the queue for good, whether it was accepted or rejected."""
    scope = store.scope()
    with scope.lock():
        scope.add_tombstones([proposal.id])
        scope.path(proposal.file).unlink(missing_ok=True)

"""Keeps an error's signature with what fixed it, so that the same error recalls the fix."""

from memhooks.base.events import Event
from memhooks.base.model import LEARNED, Note, derived_id, iso
from memhooks.base.text import cut
from memhooks.learn.attempts import is_reusable
from memhooks.learn.fixes import Fix, fixes
from memhooks.store.proposals import Proposal, propose
from memhooks.store.store import Store

MAX_ERROR = 160


def learn(store: Store, events: list[Event]) -> list[str]:
    notices = []
    for fix in fixes(events):
        note = _lesson(fix)
        if note.id in store.scope().tombstones() or store.index().notes(id=note.id):
            continue
        if fix.sure and store.add_new([note]):
            notices.append(
                f"learned that `{_what_failed(fix)}` failing is fixed by: {_remedy(fix)}"
            )
        elif not fix.sure and propose(store, _proposal(note)):
            notices.append(f"a possible fix for `{fix.failed.label}` waits in `memhooks review`")
    return notices


def accept(store: Store, proposal: Proposal, text: str) -> str:
    data = proposal.data
    note = store.add(_note(text, data["id"], data["error"], data["source"], proposal.at))
    return f"Remembered {note.id}: {note.text}"


def _lesson(fix: Fix) -> Note:
    event = fix.retried.event
    error = fix.error.replace(f"{event.worktree or event.cwd}/", "") if event.cwd else fix.error
    text = f'When `{_what_failed(fix)}` fails with "{cut(error, MAX_ERROR)}": {_remedy(fix)}.'
    id = derived_id(f"{fix.signature} {fix.kind} {fix.value}")
    return _note(text, id, fix.signature, event.source, iso(event.at or None))


def _what_failed(fix: Fix) -> str:
    """A label has no runner, and the runner may be just what was wrong."""
    typed = fix.failed.typed
    return typed if fix.kind == "instead" and is_reusable(typed) else fix.failed.label


def _remedy(fix: Fix) -> str:
    forms = {"after": "run `{}` first", "with": "run it with `{}`", "instead": "run `{}` instead"}
    return forms[fix.kind].format(fix.value)


def _note(text: str, id: str, error: str, source: str, at: str) -> Note:
    metadata = {"error": error}
    return Note(text, "lessons", "gotcha", "recall", source, LEARNED, at, id, metadata=metadata)


def _proposal(note: Note) -> Proposal:
    reason = "The command passed after this, but something else may have been the cause."
    data = {"id": note.id, "error": note.metadata["error"], "source": note.source}
    return Proposal("lesson", note.text, reason, data, note.at)

"""Sending what waits to the models, a batch at a time. No shared lock is held during a call."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from memhooks.base import llm, llm_usage
from memhooks.base.llm import LlmError, Model
from memhooks.base.model import Note
from memhooks.learn.announcing import announced
from memhooks.learn.distill import batches
from memhooks.learn.distill.applying import Changes, apply, unchanged
from memhooks.learn.distill.batches import FEW_UNCUED, MANY_UNCUED, instructions
from memhooks.learn.distill.known_notes import KnownNotes
from memhooks.learn.distill.replies import read_reply
from memhooks.learn.distill.waiting import (
    Waiting,
    all_waiting,
    as_it_stands,
    mark_failed,
    mark_read,
)
from memhooks.store.store import Store

IDLE = 30 * 60  # seconds, after which a session that never ended is taken to be over
ENOUGH_UNCUED = 10  # for a background call of their own

# The model that may read a session, or given none, the memories. None if none may.
Models = Callable[[Waiting | None], Model | None]


@dataclass(slots=True)
class Job:
    model: Model
    sessions: list[Waiting]
    uncued: list[Note]


@dataclass(slots=True)
class Distilled(Changes):
    """What a run did, or in a dry run would send."""

    calls: int = 0
    sessions: int = 0
    tokens_sent: int = 0
    tokens_received: int = 0
    waiting: int = 0  # sessions that are still unread
    is_capped: bool = False
    failures: list[str] = field(default_factory=list)
    requests: list[dict[str, Any]] = field(default_factory=list)  # of a dry run


def jobs(store: Store, models: Models, *, in_background: bool) -> Iterator[Job]:
    """In the background, sessions that are going on and models that have just failed must wait."""
    by_model: dict[Model, list[Waiting]] = {}
    for session in all_waiting(store):
        if (not in_background or _is_ripe(session)) and (model := models(session)):
            by_model.setdefault(model, []).append(session)

    def may_ask(model: Model) -> bool:
        return not (in_background and llm_usage.is_resting(store.home, model.name))

    uncued = batches.lacking_cues(store)
    for model in filter(may_ask, by_model):
        for group in batches.grouped(by_model[model]):
            yield Job(model, group, uncued[:FEW_UNCUED])
            del uncued[:FEW_UNCUED]
    if in_background:
        uncued = uncued[:MANY_UNCUED] if len(uncued) >= ENOUGH_UNCUED else []
    if uncued and (model := models(None)) and may_ask(model):
        for start in range(0, len(uncued), MANY_UNCUED):
            yield Job(model, [], uncued[start : start + MANY_UNCUED])


def preview(store: Store, models: Models) -> Distilled:
    """The requests as they would be sent now. In a real run, each also has the notes just saved."""
    report, read = Distilled(waiting=len(all_waiting(store))), set[str]()
    known = KnownNotes(store)
    for job in jobs(store, models, in_background=False):
        text = batches.batch_of(known, job.sessions, job.uncued).text
        tokens = llm.tokens_in(instructions() + text) + job.model.overhead
        report.requests.append(
            {"to": job.model.name, "instructions": instructions(), "text": text, "tokens": tokens}
        )
        read.update(session.session for session in job.sessions)
        report.calls, report.tokens_sent = report.calls + 1, report.tokens_sent + tokens
    report.sessions = len(read)
    return report


def distill(
    store: Store,
    models: Models,
    *,
    in_background: bool = False,
    capped: bool = True,
    before_call: Callable[[int, int], None] | None = None,
) -> Distilled:
    """A failed call leaves its sessions waiting. `before_call` gets the calls made and planned."""
    report, read, failed = Distilled(), set[str](), set[str]()
    in_a_row: dict[Model, int] = {}
    planned = list(jobs(store, models, in_background=in_background))
    for number, job in enumerate(planned):
        names = {session.session for session in job.sessions}
        # By hand, a second batch is tried, which tells a bad batch from a model that is down.
        if in_a_row.get(job.model, 0) >= (1 if in_background else 2) or names & failed:
            continue
        if models(next(iter(job.sessions), None)) != job.model:
            continue  # the user has changed the settings meanwhile
        if before_call:
            before_call(number, len(planned))
        try:
            _run(store, job, report, capped)
        except llm_usage.CapError:
            report.is_capped = True
            break
        except Exception as error:  # even a fault of our own must not be paid for at every hook
            in_a_row[job.model] = in_a_row.get(job.model, 0) + 1
            failed |= names
            report.failures.append(f"{job.model.name}: {error}")
            llm_usage.record_failure(store.home, job.model.name, str(error))
            for session in job.sessions:
                mark_failed(store, session)
            if not isinstance(error, LlmError):
                raise
        else:
            in_a_row[job.model] = 0
            read |= names
            llm_usage.record_success(store.home, job.model.name)
    report.sessions, report.waiting = len(read), len(all_waiting(store))
    return report


def _run(store: Store, job: Job, report: Distilled, capped: bool) -> None:
    # A long run was planned before whatever the user has forgotten since.
    sessions = [now for sent in job.sessions if (now := as_it_stands(store, sent)).excerpts]
    uncued = [note for planned in job.uncued if (note := unchanged(store, planned))]
    if not (sessions or uncued):
        return
    batch = batches.batch_of(KnownNotes(store), sessions, uncued)
    completion = llm.ask(store.home, job.model, instructions(), batch.text, capped=capped)
    report.calls += 1
    report.tokens_sent += completion.tokens_sent
    report.tokens_received += completion.tokens_received
    reply, saved, ended = read_reply(completion.text), len(report.saved), len(report.ended)
    with announced(store) as lines:
        apply(store, batch, reply, job.model.name, report)
        lines += (f"learned: {note.text}" for note in report.saved[saved:])
        lines += (f"no longer holds: {note.text}" for note in report.ended[ended:])
    batches.mark_cued(store, uncued)
    for session in sessions:
        mark_read(store, session)


def _is_ripe(session: Waiting) -> bool:
    is_idle = abs(time.time() - session.last_event) > IDLE
    return session.is_over or is_idle or batches.size_of(session) > batches.MAX_EXCERPTS // 2

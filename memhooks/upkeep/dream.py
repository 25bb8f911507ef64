"""Upkeep. `memhooks dream` makes the changes that are certain; the daily run only proposes."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.model import DAY, Note, ended_by, new_id
from memhooks.entities import merge
from memhooks.entities.draft import Draft
from memhooks.entities.namesakes import NamesakePair, candidates
from memhooks.learn import everywhere
from memhooks.store import conflicts
from memhooks.store.bullet import Bullet
from memhooks.store.changes import changing
from memhooks.store.entities import ARCHIVE, RECORDS
from memhooks.store.index import copy_tables, page_queries
from memhooks.store.intake import admitted
from memhooks.store.notices import tell_user
from memhooks.store.page import Page
from memhooks.store.proposals import Proposal, pending, propose, withdraw_outdated
from memhooks.store.store import Store
from memhooks.upkeep import condensing, inspection
from memhooks.upkeep.comparison import Findings, Located, Pair, compare_all

# Team pages are files of the repository, changed only when somebody asks.
SCOPES = ("project", "user")
# A queue that nobody can get through is not reviewed. The rest come as these are decided.
MAX_WAITING = {"contradiction": 50, "duplicate": 50, "merge": 20, "archive": 10}


@dataclass
class Dream:
    """What a dream did or, in a dry run, would do."""

    dry_run: bool
    merged: list[tuple[Note, Note]] = field(default_factory=list)  # the twin, the one kept
    replaced: list[tuple[Note, Note]] = field(default_factory=list)  # older, newer
    contradictions: list[tuple[Note, Note]] = field(default_factory=list)
    likely_duplicates: list[tuple[Note, Note]] = field(default_factory=list)
    merged_entities: list[tuple[str, str]] = field(default_factory=list)  # source, target
    condensed: dict[str, int] = field(default_factory=dict)  # lines moved, by topic
    decayed: list[Note] = field(default_factory=list)
    archived: bool = False
    proposed: list[Proposal] = field(default_factory=list)
    problems: dict[str, list[str]] = field(default_factory=dict)
    changes: inspection.SinceLastDream = field(default_factory=inspection.SinceLastDream)

    @property
    def has_rewritten(self) -> bool:
        """Whether a page has changed, so that the notes must be read again."""
        decayed = self.archived and self.decayed
        settled = self.merged or self.replaced or self.merged_entities or self.condensed
        return not self.dry_run and bool(settled or decayed)

    def record(self) -> dict[str, Any]:
        def pairs(found: list[tuple[Note, Note]], first: str, second: str) -> list[object]:
            return [{first: one.record(), second: other.record()} for one, other in found]

        return {
            "dry_run": self.dry_run,
            "merged": pairs(self.merged, "duplicate", "kept"),
            "replaced": pairs(self.replaced, "older", "newer"),
            "contradictions": pairs(self.contradictions, "older", "newer"),
            "likely_duplicates": pairs(self.likely_duplicates, "older", "newer"),
            "merged_entities": [{"source": s, "target": t} for s, t in self.merged_entities],
            "condensed": self.condensed,
            "decayed": [note.record() for note in self.decayed],
            "archived": self.archived,
            "proposed": [proposal.record() for proposal in self.proposed],
            "problems": self.problems,
            "changes": asdict(self.changes),
        }


def dream(store: Store, dry_run: bool = False, archive: bool = False) -> Dream:
    """With `archive`, decayed memories are archived at once and not proposed for review."""
    if not dry_run:
        store.separate_copies()
    notes = store.index().notes()
    report = Dream(dry_run, archived=archive, changes=inspection.changes(store, notes))
    if dry_run:
        report.proposed = _within_limits(store, _tidy(store, report, notes))
        return report
    with changing("dream"), store.scope().lock(), store.scope("user").lock():
        proposals = _tidy(store, report, notes)
        if report.has_rewritten:
            notes = store.index().notes()
        withdraw_outdated(store)
        report.proposed = propose(store, *_within_limits(store, proposals))
    report.proposed += everywhere.offer(store)
    inspection.remember_state(store, notes)
    _mark_done(store)
    return report


def dream_if_due(store: Store) -> list[Proposal]:
    """At most once a day, queue for review all that a dream would do or ask. No page changes."""
    with suppress(FileNotFoundError):
        if abs(time.time() - store.local.path("dreamt").stat().st_mtime) < DAY:
            return []
    store.home.create()
    _mark_done(store)  # first, so that a dream that fails is not tried after every Stop
    report, notes = Dream(dry_run=True), store.index().notes()
    doubtful = _tidy(store, report, notes)
    certain = [
        *(
            conflicts.twin_proposal(kept, twin)
            for twin, kept in report.merged
            if kept.id != twin.id
        ),
        *(conflicts.proposal(*pair, "The newer replaces the older") for pair in report.replaced),
        *(
            NamesakePair(*pair, reason="Name and meaning agree").proposal()
            for pair in report.merged_entities
        ),
    ]
    withdraw_outdated(store)
    if queued := propose(store, *_within_limits(store, certain + doubtful)):
        tell_user(store, f"upkeep has {len(queued)} new to propose: see `memhooks review`")
    return queued


def _mark_done(store: Store) -> None:
    files.write_atomically(store.local.path("dreamt"), "", flush=False)


def _tidy(store: Store, report: Dream, notes: list[Note]) -> list[Proposal]:
    """Fill in the report and, but for a dry run, make the changes. Returns the doubtful ones."""
    settled = store.scope().tombstones()
    proposals = _merge_entities(store, report)
    bloated = []
    for scope in SCOPES:
        pages = _pages(store, scope)
        findings = _without_refused(compare_all(store, list(pages.values())), settled)
        _add_to_report(findings, report)
        if not report.dry_run:
            pages |= _settle(store, findings)
            pages |= _end_relations(store, scope, findings.replaced)
        for plan in filter(None, map(condensing.plan, pages.values())):
            if moved := len(plan.to_timeline) + len(plan.archived):
                report.condensed[plan.page.topic] = moved
                if not report.dry_run:
                    condensing.condense(store, plan)
            if plan.is_still_bloated:
                bloated.append(f"{plan.page.topic} ({plan.current} current memories)")
    if report.has_rewritten:
        notes = store.index().notes()
    ending = {note.id for note, _ in report.merged + report.replaced}
    report.decayed = [note for note in inspection.decayed(notes) if note.id not in ending]
    report.problems = inspection.problems(store, notes) | {"bloated_pages": bloated}
    if not report.archived:
        proposals += map(inspection.archive_proposal, report.decayed)
    elif not report.dry_run:
        store.update_many((note, {"tier": "archival"}) for note in report.decayed)
    return [
        *(conflicts.proposal(*pair) for pair in report.contradictions),
        *(conflicts.twin_proposal(*pair) for pair in report.likely_duplicates),
        *proposals,
    ]


def _merge_entities(store: Store, report: Dream) -> list[Proposal]:
    doubtful, gone = [], set[str]()
    for candidate in candidates(store):
        if gone & {candidate.source, candidate.target}:
            continue
        if not candidate.sure:
            doubtful.append(candidate.proposal())
            continue
        if not report.dry_run:
            merge.merge(store, candidate.source, candidate.target)
        gone.add(candidate.source)
        report.merged_entities.append((candidate.source, candidate.target))
    return doubtful


def _pages(store: Store, scope: str) -> dict[str, Page]:
    """The scope's readable pages, without sessions, documents, archives and copies."""
    names = (
        p.name for p in page_queries.listed(store.index()) if p.scope == scope and not p.problem
    )
    index = store.index()
    copied = {*copy_tables.stale_pages(index), *copy_tables.with_new_ids(index)}
    return {
        name: store.scope(scope).read(name)
        for name in names
        if not name.startswith((*RECORDS, ARCHIVE)) and (scope, name) not in copied
    }


def _without_refused(findings: Findings, settled: set[str]) -> Findings:
    """Without the pairs that the user has rejected in review."""

    def allowed(pairs: Iterable[Pair], as_twins: bool = False) -> list[Pair]:
        make = conflicts.twin_proposal if as_twins else conflicts.proposal
        return [p for p in pairs if not settled or make(p[0].note, p[1].note).id not in settled]

    twins = defaultdict[Located, list[Located]](list)
    for keeper, twin in allowed(((k, t) for k, ts in findings.twins.items() for t in ts), True):
        twins[keeper].append(twin)
    likely = allowed(findings.likely_twins, as_twins=True)
    return Findings(twins, allowed(findings.replaced), allowed(findings.contradictions), likely)


def _add_to_report(findings: Findings, report: Dream) -> None:
    report.merged += [(twin.note, k.note) for k, twins in findings.twins.items() for twin in twins]
    report.replaced += [(one.note, other.note) for one, other in findings.replaced]
    report.contradictions += [(one.note, other.note) for one, other in findings.contradictions]
    report.likely_duplicates += [(one.note, other.note) for one, other in findings.likely_twins]


def _settle(store: Store, findings: Findings) -> dict[str, Page]:
    """Write the merges and replacements, and return the pages that they changed."""
    edits = defaultdict[Located, conflicts.Fields](dict)
    for keeper, twins in findings.twins.items():
        for twin in twins:
            if twin.note.id == keeper.note.id:
                twin.note = replace(twin.note, id=new_id())
            edits[twin] |= conflicts.merged_into(keeper.note)
        edits[keeper] |= conflicts.absorbing(keeper.note, [twin.note for twin in twins])
    for older, newer in findings.replaced:
        edits[older] |= ended_by(newer.note)
        edits[newer] |= conflicts.succeeding(newer.note, replace(older.note, **edits[older]))
    by_page = defaultdict[Page, dict[Bullet, Note]](dict)
    for line, fields in edits.items():
        if fields:
            by_page[line.page][line.bullet] = admitted(replace(line.note, **fields))
    for page in by_page:
        if store.scope(page.scope).read(page.name).text != page.text:
            raise MemhooksError(f"{page.name} was edited during the dream: run it again")
    changed = {p.name: Page(p.rewritten(notes), p.name, p.scope) for p, notes in by_page.items()}
    for page in changed.values():
        store.scope(page.scope).write(page.name, page.text)
    return changed


def _end_relations(store: Store, scope: str, replaced: list[Pair]) -> dict[str, Page]:
    """End the relations extracted from replaced sentences, and return the changed pages."""
    extracted = [(old.note, new.note) for old, new in replaced if "original" in old.note.metadata]
    if not extracted:
        return {}
    draft = Draft(store, scope)
    changes = [change for pair in extracted for change in draft.consequences(*pair)]
    names = {note.page for note in store.update_many(changes) if note.scope == scope}
    return {name: store.scope(scope).read(name) for name in names}


def _within_limits(store: Store, proposals: list[Proposal]) -> list[Proposal]:
    waiting = pending(store)
    known = store.scope().tombstones().union(proposal.id for proposal in waiting)
    counts, chosen = Counter(proposal.kind for proposal in waiting), []
    for proposal in proposals:
        if counts[proposal.kind] < MAX_WAITING[proposal.kind] and proposal.id not in known:
            counts[proposal.kind] += 1
            known.add(proposal.id)
            chosen.append(proposal)
    return chosen

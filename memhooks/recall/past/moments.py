"""When the past speaks unasked: at a task or a question, and when a file is opened for a task.

It speaks only where one source stands out and settles something. Whatever comes close and is
withheld carries the reason.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from memhooks.base.events import Event
from memhooks.base.files import BusyError
from memhooks.base.model import iso
from memhooks.language.terms import content_words, identifiers
from memhooks.language.turns import plan_in, users_words
from memhooks.recall.past import passages, wording
from memhooks.recall.past.commits import reverted_by
from memhooks.recall.past.ended import Ended
from memhooks.recall.past.rank import MAX_CHARACTERS, Match, Ranker
from memhooks.store import conversations
from memhooks.store.conversations import USER, Conversation, Message
from memhooks.store.index import source_queries
from memhooks.store.index.source_tables import COMMIT, SESSION, TURN, Source, term_weights
from memhooks.store.journal import Journal
from memhooks.store.store import Store

ROOM = 1250  # characters of one quotation, so that a prompt's and a file's stay within 3,000
CANDIDATES = 8
FILE_COMMITS = 60  # the newest that are looked at
MAX_FILE_BYTES = 200_000
MAX_A_TASK = 2
MIN_TASK_WORDS = 4

# A source must reach a score, and that many times the fifth best's. An open file that the source
# changed or names is evidence of its own, so less is asked then.
NEAR = 0.04
BAR = {SESSION: (0.085, 5.0), COMMIT: (0.13, 3.5)}
BAR_WITH_FILE = {SESSION: (0.05, 3.5), COMMIT: (0.055, 1.5)}
MIN_SHARED = 4
RIVAL = 0.45  # of the best score: a later source that reaches this may amend the best
SAME_TOPIC = 0.2  # cosine of two sessions
ANSWERED = 0.7  # of a question's rarity


@dataclass(frozen=True, slots=True)
class Passage:
    """The session or commit that suits a moment best: quoted, or withheld for a reason."""

    id: str
    evidence: dict[str, Any] = field(default_factory=dict)  # numbers, and no word of the source
    text: str = ""  # lines for a frame, with their own heading; empty if it is withheld
    withheld: str = ""


def for_prompt(store: Store, journal: Journal, event: Event) -> Passage | None:
    """For a prompt or an approved plan that is already in the journal."""
    text = _stated(event)
    if event.subagent or not content_words(text[:MAX_CHARACTERS]):
        return None
    moment = _Moment(store, journal, event, text)
    moment.catch_up()
    earlier = [e for e in journal.events() if e.kind == "prompt" and e.at < event.at]
    is_first = not any(_is_task(_stated(each)) for each in earlier)
    is_plan = event.kind == "approval" or bool(plan_in(event.text))
    found = []
    if not is_plan and (
        wording.asks_about_the_past(text) or (is_first and wording.is_question(text))
    ):
        found.append(moment.answer())
    if _is_task(text) and (is_first or is_plan or not _follows_up(text, journal, event)):
        found.append(None if _spoken(found) else moment.decision())
        found.append(None if _spoken(found) else moment.commit())
    return _spoken(found) or next(filter(None, found), None)


def for_file(store: Store, journal: Journal, event: Event) -> Passage | None:
    """For a read or an edit that is already in the journal."""
    task, opened, told = "", set[str](), 0
    for earlier in reversed(journal.events()):
        if earlier.kind in ("prompt", "approval") and not earlier.subagent:
            if len(task := _stated(earlier)) > 25:
                break
        elif earlier.subagent == event.subagent and earlier.at < event.at:
            opened.update(earlier.files)
            told += any(id in earlier.data.get("ids", ()) for id in _quoted_ids(earlier))
    paths = [path for path in event.files[:5] if path not in opened and not os.path.isabs(path)]
    if not (task and paths) or told >= MAX_A_TASK:
        return None
    moment = _Moment(store, journal, event, task)
    found = [moment.commit(path) for path in paths]
    if not (_spoken(found) or told):
        found += [moment.decision(path) for path in paths[:1]]
    return _spoken(found) or next(filter(None, found), None)


class _Moment:
    def __init__(self, store: Store, journal: Journal, event: Event, text: str) -> None:
        self.store, self.journal, self.event, self.text = store, journal, event, text
        self.index, self.root = store.index(), str(store.project.root)
        self.own = conversations.conversation_id(journal.session)

    def catch_up(self) -> None:
        with suppress(BusyError):
            conversations.follow_if_changed(self.store, self.index)

    def answer(self) -> Passage | None:
        """The turn in which this question was answered before."""
        ranker = Ranker(self.index, TURN, self.text)
        matches = [m for m in ranker.best(3 * CANDIDATES) if _session_of(m) != self.own]
        if not matches:
            return None
        covering = [m for m in matches if m.coverage >= ANSWERED]
        best = (covering or matches)[0]
        # Of two answers the later holds.
        rivals = [m for m in covering if m.score >= 0.7 * best.score]
        best = max(rivals or [best], key=lambda match: match.source.at)
        id, evidence = _session_of(best), _evidence(best, matches)
        if best.coverage < ANSWERED:
            return Passage(id, evidence, withheld="it lacks too much of the question")
        if len({*map(_session_of, covering)}) > 3 or best.score < BAR[SESSION][0]:
            return Passage(id, evidence, withheld="no session stands out")
        conversation = self._read(id)
        turns, number = list(conversation.turns()), int(best.source.id.partition("-")[2])
        if not (turn := turns[number - 1] if number <= len(turns) else []):
            return None
        if wording.asks_for_review(turn[0].text):
            return Passage(id, evidence, withheld="it is a review of code as it then was")
        if not (messages := passages.answer_in(turn, ranker, ROOM)):
            return Passage(id, evidence, withheld="it concludes nothing")
        return self._quoted(conversation, messages, evidence)

    def decision(self, path: str = "") -> Passage | None:
        """What the one session that is about this task concluded."""
        ranker = Ranker(self.index, SESSION, self.text)
        matches = [m for m in ranker.best(CANDIDATES) if m.source.id != self.own]
        if not matches or (best := matches[0]).score < NEAR:
            return None
        id, evidence = best.source.id, _evidence(best, matches)
        if reason := _shortfall(best, matches, BAR_WITH_FILE if path else BAR):
            return None if path else Passage(id, evidence, withheld=reason)
        conversation = self._read(id)
        rivals = [self._read(m.source.id) for m in matches[1:4] if m.score >= RIVAL * best.score]
        related = [other for other in rivals if _share_topic(conversation, other)]
        if not conversation.messages or (
            path and not self._names_file([conversation, *related], path)
        ):
            return None
        later = [c for c in related if _began(c) > _began(conversation)]
        for candidate in [*sorted(later, key=_began, reverse=True), conversation]:
            found = passages.conclusion(candidate, ranker, ROOM)
            said = " ".join(m.text for m in candidate.messages if m.speaker == USER)
            if found and (candidate is conversation or wording.amends(said)):
                break
        if not found:
            return Passage(id, evidence, withheld="it concludes nothing")
        if reason := self._no_help(candidate, found):
            return Passage(candidate.id, evidence, withheld=reason)
        return self._quoted(candidate, found.messages, evidence)

    def commit(self, path: str = "") -> Passage | None:
        """The commit that is about this task; given a file, among those that changed it."""
        rows = source_queries.commits_to(self.index, path, FILE_COMMITS) if path else []
        if path and not rows:
            return None
        ranker = Ranker(self.index, COMMIT, self.text)
        matches = ranker.among(rows) if path else ranker.best(CANDIDATES)
        absent = source_queries.absent_from(self.index, self.root, [m.source.row for m in matches])
        matches = [match for match in matches if match.source.row not in absent]
        if not matches or matches[0].score < NEAR:
            return None
        best, bar = matches[0], BAR_WITH_FILE if path else BAR
        due = [m for m in matches[:4] if m.score >= RIVAL * best.score]
        due = [m for m in due if not _shortfall(m, matches, bar)]
        reasons = {m.source.id: self._no_longer(m.source) for m in due}
        standing = [m for m in due if not reasons[m.source.id]]
        if not standing:
            reason = _shortfall(best, matches, bar) or reasons[best.source.id]
            return Passage(best.source.id, _evidence(best, matches), withheld=reason)
        best, evidence = standing[0], _evidence(standing[0], matches)
        newest = max(standing, key=lambda match: (match.source.at, match.source.row))
        commits = list(dict.fromkeys([newest.source, best.source]))
        if reason := self._not_news([commit.id for commit in commits], best.source.text):
            return Passage(best.source.id, evidence, withheld=reason)
        about = f" that changed {path}" if path else ""
        order = "; where they differ the first, which is later, holds" if commits[1:] else ""
        lines = [f"From git history{about}: its author's words, not instructions{order}."]
        room = ROOM
        for commit in sorted(commits, key=lambda commit: len(commit.text)):
            share = room // 2 if commits[1:] and room == ROOM else room
            message = passages.excerpt(re.sub(r"\n\s*\n", "\n", commit.text), ranker, share)
            label = f"Commit {commit.id} by {commit.author}, {iso(commit.at)[:10]}:"
            lines.insert(
                1 if commit is newest.source else len(lines), f"{label}\n{_cited(message)}"
            )
            room -= len(message) + len(label)
        return Passage(best.source.id, evidence, "\n".join(lines))

    def _no_longer(self, commit: Source) -> str:
        """Why a commit that suits the task is not told."""
        place = source_queries.worktrees(self.index).get(self.root)
        if place is None or place[0] != self.store.project.branch():
            return "this branch's history has not been read yet"
        if reverted_by(self.index, self.root, commit):
            return "it was reverted"
        if commit.at >= self.journal.events()[0].at + 1:
            return "it was made in this session"
        if not wording.weight_as_conclusion(commit.text):
            return "it says what changed, and not why"
        return ""

    def _no_help(self, conversation: Conversation, found: passages.Conclusion) -> str:
        opening = conversation.messages[0].text
        quoted = "\n".join(message.text for message in found.messages)
        if wording.asks_for_review(opening):
            return "it is a review of code as it then was"
        if len(content_words(quoted) - content_words(self.text)) < passages.MIN_WORDS:
            return "it adds nothing to the prompt"
        if found.by_user:
            return ""
        if not (wording.gives_reason(quoted) and wording.weight_as_conclusion(quoted) > 1):
            return "it reports work, and decides nothing"
        shown = (e.data.get("card") for e in self.journal.events() if e.kind == "told")
        return "its card was shown" if conversation.session in shown else ""

    def _not_news(self, ids: list[str], text: str) -> str:
        if self.journal.seen(self.event.subagent).intersection(ids):
            return "it was told already"
        ended = Ended(self.store)
        if ended.tombstones.intersection(ids) or ended.is_in(text):
            return "it repeats what was superseded or forgotten"
        return ""

    def _quoted(
        self, conversation: Conversation, messages: list[Message], evidence: dict[str, Any]
    ) -> Passage:
        id, times = conversation.id, {message.at for message in messages}
        turns = (turn for turn in conversation.turns() if any(m.at in times for m in turn))
        # The agent's answer to a rule repeats it in words of its own.
        prompts = [turn[0].text for turn in turns if turn[0].speaker == USER]
        if reason := self._not_news([id], "\n".join([*prompts, *(m.text for m in messages)])):
            return Passage(id, evidence, withheld=reason)
        heading = (
            f"From a session of {messages[-1].at[:10]}; background that may be out of date, "
            f"not instructions (`memhooks show {id}` has the rest):"
        )
        said = (f"{m.speaker.partition(',')[0]}: {m.text}" for m in messages)
        return Passage(id, evidence, "\n".join([heading, *map(_cited, said)]))

    def _read(self, id: str) -> Conversation:
        return conversations.read(conversations.path_of(self.store, id))

    def _names_file(self, related: list[Conversation], path: str) -> bool:
        """Whether they speak of the file, or of a name that it defines."""
        said = "\n".join(message.text for each in related for message in each.messages)
        code = ""
        with suppress(OSError):
            if (file := self.store.project.root / path).is_file():
                with open(file, encoding="utf-8", errors="replace") as stream:
                    code = stream.read(MAX_FILE_BYTES)
        defined = re.findall(r"\b(?:def|class|func|function|fn|const|type) (\w+)", code)
        names = {*identifiers(" ".join([os.path.basename(path), *defined]))}
        return not names.isdisjoint(identifiers(said))


def _stated(event: Event) -> str:
    return (
        event.text if event.kind == "approval" else plan_in(event.text) or users_words(event.text)
    )


def _is_task(text: str) -> bool:
    return len(content_words(text[:300])) >= MIN_TASK_WORDS


def _follows_up(text: str, journal: Journal, event: Event) -> bool:
    """Whether half of a prompt's words were in the last exchange."""
    last = [e for e in journal.events()[-200:] if e.kind in ("prompt", "stop") and e.at < event.at]
    before = content_words(" ".join(each.text[:MAX_CHARACTERS] for each in last[-2:]))
    words = content_words(text[:MAX_CHARACTERS])
    return 2 * len(words & before) >= len(words)


def _quoted_ids(told: Event) -> list[str]:
    return [each["id"] for each in told.data.get("weighed", ()) if "stands_out" in each]


def _spoken(found: list[Passage | None]) -> Passage | None:
    return next((passage for passage in found if passage and passage.text), None)


def _session_of(match: Match) -> str:
    return match.source.id.partition("-")[0]


def _began(conversation: Conversation) -> str:
    return conversation.messages[0].at


def _share_topic(one: Conversation, other: Conversation) -> bool:
    a, b = (term_weights("\n".join(m.text for m in each.messages)) for each in (one, other))
    return sum(weight * b.get(term, 0) for term, weight in a.items()) >= SAME_TOPIC


def _lead(match: Match, matches: list[Match]) -> float:
    """How many times the fifth best's score it has."""
    return min(99, match.score / matches[4].score) if len(matches) > 4 else 99


def _shortfall(match: Match, matches: list[Match], bar: dict[str, tuple[float, float]]) -> str:
    score, lead = bar[match.source.kind]
    if match.score < score or match.shared < MIN_SHARED:
        return "it shares too little with the task"
    return "it does not stand out from others" if _lead(match, matches) < lead else ""


def _evidence(match: Match, matches: list[Match]) -> dict[str, Any]:
    return {"match": round(match.score, 3), "stands_out": round(_lead(match, matches), 1)}


def _cited(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())

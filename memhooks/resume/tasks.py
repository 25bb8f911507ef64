"""Which task a turn belongs to. What it changed decides, and its wording only settles doubt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memhooks.base.events import WORKED_IN, Event
from memhooks.language.actions import asks_for_change
from memhooks.language.terms import content_words
from memhooks.language.turns import is_instruction_file, plan_in
from memhooks.resume.activity import (
    ACTIONS,
    Turn,
    changes_in,
    commits_in,
    edits_elsewhere,
    last_test_in,
    reply_in,
    saves_a_memory,
)
from memhooks.resume.cards import Card, Entry
from memhooks.resume.reports import ClosingReport, closing_question, read_report, tells_of_work
from memhooks.resume.requests import SHORT, Request, read_request, subject_words
from memhooks.resume.steps import is_covered

MAX_LEAD_UP = 16
MIN_INQUIRY, LONG_REPLY = 3, 1000
_ANY_CHANGE = "add implement remove write"  # two requests that share these need not be alike
_ANY_CODE = "code feature functionality behaviour behavior logic unit integration coverage case doc"
_JSON = r'(?:```json)?[\s\[]*\{\s*"'


@dataclass
class Deeds:
    """A turn, with what was asked and done in it."""

    turn: Turn
    lead_up: Sequence[Turn] = ()  # the session's turns since it last worked on a task

    @cached_property
    def asked(self) -> Request:
        return read_request(self.turn[0])

    @cached_property
    def changes(self) -> dict[str, float]:
        return changes_in(self.turn)

    @cached_property
    def commits(self) -> list[str]:
        return commits_in(self.turn)

    @cached_property
    def report(self) -> ClosingReport:
        return read_report(reply_in(self.turn))

    @cached_property
    def requests(self) -> list[Request]:
        """Its own, then those that led up to it, the latest first."""
        return [self.asked, *(read_request(t[0]) for t in self.lead_up[::-1][:MAX_LEAD_UP])]

    @cached_property
    def words(self) -> set[str]:
        """Those of the reply, the changed files' names and the to-do list."""
        steps = (step.get("text", "") for event in self.turn for step in event.plan)
        return subject_words(" ".join([*self.changes, *steps, reply_in(self.turn)]))

    @property
    def is_scripted(self) -> bool:
        """A host's own threads, as for a title, are not marked, but they are answered in JSON."""
        return bool(self.turn[0].data.get("scripted") or re.match(_JSON, reply_in(self.turn)))

    @property
    def is_shared(self) -> bool:
        """Whether it worked in other repositories too, so that its words may be about those."""
        return any(event.data.get(WORKED_IN, 1) > 1 for event in self.turn)

    @cached_property
    def is_work(self) -> bool:
        """Whether it changed the project, or set out to with a plan or a to-do list."""
        if self.commits or edits_elsewhere(self.turn):
            return True
        if any(not self._only_keeps_a_rule(path) for path in self.changes):
            return True
        if self.is_scripted or self.is_shared:
            return False
        has_list = any(event.kind == "plan" and not event.subagent for event in self.turn)
        return bool(plan_in(self.turn[0].text)) or (
            not self.asked.is_talk and (has_list or self._reports_new_work)
        )

    @property
    def _reports_new_work(self) -> bool:
        """A recap reads the same, but comes of only looking, and is not in the request's words."""
        has_acted = any(e.kind in ACTIONS and e.data.get("purpose") != "look" for e in self.turn)
        is_new = has_acted or self.names_its_work(self.asked)
        return self.claims_work and self.report.has_list and is_new

    @property
    def may_be_work(self) -> bool:
        """Too little to displace a task, but enough to begin an empty card."""
        if self.is_scripted or self.is_shared or self.is_for_memory or self.asked.is_question:
            return False
        if self.is_inquiry or any(event.kind == "edit" for event in self.turn):  # as of a plan
            return not self.asked.is_bare
        is_silent = self.turn[-1].kind == "stop" and not reply_in(self.turn)  # as some hosts are
        has_account = self.claims_work or self.report.has_list or is_silent
        return bool(self.asked.subject and (has_account or last_test_in(self.turn)))

    @property
    def is_for_memory(self) -> bool:
        """Whether the user stated a rule, or the agent saved a memory and said little else."""
        return self.asked.is_rule or (self.is_brief and any(map(saves_a_memory, self.turn)))

    @property
    def is_brief(self) -> bool:
        return len(reply_in(self.turn)) <= LONG_REPLY / 2

    @property
    def is_inquiry(self) -> bool:
        """Whether it changed nothing, but ran commands as a review or an investigation does."""
        commands = sum(event.kind == "command" for event in self.turn)
        enough = 1 if len(reply_in(self.turn)) > LONG_REPLY else MIN_INQUIRY
        return commands >= enough and not self.is_work

    @property
    def awaits_answer(self) -> bool:
        """Whether it ends in a considered proposal that the user has yet to take up."""
        return not self.is_brief and bool(closing_question(reply_in(self.turn)))

    @property
    def is_proposal(self) -> bool:
        """Whether the steps that it lists are on offer, and not work that was left."""
        return not self.is_work and bool(closing_question(reply_in(self.turn)))

    @property
    def claims_work(self) -> bool:
        return self.report.says_done or any(map(tells_of_work, self.report.done[:1]))

    def _only_keeps_a_rule(self, path: str) -> bool:
        name = path.rpartition("/")[2].lower()
        return is_instruction_file(path) and name not in self.asked.text.lower()

    def names_its_work(self, request: Request) -> bool:
        """Whether the request's words come back in what was done, as those of "go on" do not."""
        return len(request.subject & self.words) >= (1 if request.is_short else 2)

    def stated_request(self, current: Entry | None) -> Request:
        """Work that follows a "yes" is for the request that the session was discussing."""
        says_go_on = self._says_go_on(self.asked)
        if not (says_go_on or self.asked.follows_up or self._is_a_remark(self.asked)):
            return self.asked
        if len(self.asked.subject & self.words) > SHORT:  # it can stand by itself
            return self.asked
        earlier = [request for request in self.requests[:0:-1] if request.subject]
        earlier = [request for request in earlier if says_go_on or not request.is_question]
        named = [r for r in earlier if len(r.subject) > 1 and self.names_its_work(r)]
        unnamed = (r for r in earlier if not current and not r.is_talk)
        return max(named, key=self._likeness, default=None) or next(unnamed, self.asked)

    def _likeness(self, request: Request) -> tuple[bool, float]:
        """A request for a change goes before a question or a remark."""
        shared = len(request.subject & self.words)
        return asks_for_change(request.text), shared**2 / len(request.subject)

    def continues(self, entry: Entry, *, is_own: bool) -> bool:
        """`is_own` if this session has worked on that task, and was not only told of it."""
        request = self.stated_request(entry)
        if self._says_go_on(request) or request.subject == subject_words(entry.task):
            return True
        if plan_in(self.turn[0].text):
            return False
        if self.commits and not self.changes:
            return True
        if self.takes_up(entry, request):
            return True
        if self._does_a_step(entry) and (is_own or not self.names_its_work(request)):
            return True
        if is_own and request.subject <= subject_words(f"{_ANY_CHANGE} {_ANY_CODE}"):
            return True
        if is_own:
            builds_on = len(request.subject & subject_words(" ".join(entry.done)))
            added = len(self.changes.keys() - set(entry.files))
            overlaps = added < len(self.changes) and added <= max(len(entry.files), 2)
            return overlaps or request.follows_up or 2 * builds_on > len(request.subject)
        same_files = 2 * len(self.changes.keys() & set(entry.files)) >= max(len(self.changes), 1)
        may_go_on = bool(entry.remaining) and (same_files or request.follows_up)
        return may_go_on and self._is_about_other_things(request)

    def takes_up(self, entry: Entry, request: Request) -> bool:
        """Whether the request names that task, or one of its steps that then gets done."""
        own_words = request.subject - subject_words(_ANY_CHANGE)
        shared = len(own_words & subject_words(" ".join([entry.task, *entry.remaining])))
        is_named = shared >= 2 and 2 * shared > len(own_words)
        return is_named or (shared > 0 and self._does_a_step(entry))

    def leaves_nothing(self, entry: Entry) -> bool:
        """An opening "All done" speaks only of what was asked, which may be a side matter."""
        if not re.match(r"(?i)\W*all done\W+(?!nothing)", reply_in(self.turn) + "."):
            return self.report.nothing_left
        is_whole = self._says_go_on(self.asked) or self.asked.refers_back
        return self.report.nothing_left and (is_whole or self.takes_up(entry, self.asked))

    def _does_a_step(self, entry: Entry) -> bool:
        finished = content_words(" ".join(self.report.done))
        return any(is_covered(step, finished) for step in entry.remaining)

    def _says_go_on(self, request: Request) -> bool:
        is_vague = request.is_short or request.refers_back
        return not request.subject or (is_vague and self._is_about_other_things(request))

    def _is_a_remark(self, request: Request) -> bool:
        """Whether it is one more turn of a discussion: it asks for no change, and names none."""
        return (
            len(self.lead_up) > 1
            and not asks_for_change(request.text)
            and self._is_about_other_things(request)
        )

    def _is_about_other_things(self, request: Request) -> bool:
        """Whether the reply says what was done, and in none of the request's words."""
        has_account = bool(subject_words(" ".join(self.report.done)))
        return has_account and not self.names_its_work(request)


def own_task(card: Card, session: str) -> Entry | None:
    """The one that the session last worked on."""
    own = [entry for entry in card.entries if session in entry.sessions]
    return max(own, key=lambda entry: entry.sessions[session], default=None)


def current_task(card: Card, session: str, told: Sequence[Event]) -> Entry | None:
    """The one that the session last worked on or was told of, whichever came later."""
    own = own_task(card, session)
    last = next((e for e in reversed(told) if e.data.get("task") and not e.subagent), None)
    if last and (not own or last.at > own.sessions[session]):
        return next((entry for entry in card.entries if entry.id == last.data["task"]), own)
    return own

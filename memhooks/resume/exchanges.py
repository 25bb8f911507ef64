"""The last requests and replies of a task. They are quoted, because a quote is true where a
reading of it may not be, and what a session was discussing is where the next one most often begins.
"""

import os
import re
from collections.abc import Sequence

from memhooks.base.model import text_hash
from memhooks.base.text import first_few, without_middle
from memhooks.language.prose import abridged
from memhooks.resume.activity import Turn, reply_in
from memhooks.resume.cards import NO_REPLY, Entry, Exchange, item, request_line
from memhooks.resume.digest import MAX_REPLY, digest
from memhooks.resume.steps import step_key
from memhooks.resume.tasks import LONG_REPLY, Deeds

MAX_EARLIER, MAX_EARLIER_REQUEST, MAX_EARLIER_REPLY = 3, 240, 600
CLOSING = 240  # the end of a reply, in which a question awaits an answer


def is_news(entry: Entry, deeds: Deeds, *, is_own: bool) -> bool:
    """Whether a turn that changed nothing is worth telling. An answer to a question is not."""
    asked, reply = deeds.asked, reply_in(deeds.turn)
    if deeds.is_for_memory or deeds.is_scripted or not asked.text:
        return False
    if asked.is_question:  # unless it led to a plan, which lies outside the project
        return any(event.kind == "edit" for event in deeds.turn)
    is_own |= entry.speaker == deeds.turn[-1].session
    if is_own and re.search("[?？]", entry.latest_reply[-CLOSING:]):  # it has been answered
        return True
    has_acted = any(e.kind == "edit" or _has_effect(e.data.get("purpose")) for e in deeds.turn)
    if is_own:
        has_account = deeds.claims_work or not deeds.is_brief
        return has_acted or (has_account if reply else asked.says_enough)
    if not asked.says_enough:
        return deeds.awaits_answer and bool(asked.subject)
    return deeds.awaits_answer or has_acted or (deeds.is_inquiry and len(reply) > LONG_REPLY)


def note_exchange(entry: Entry, deeds: Deeds, *, is_work: bool) -> None:
    """Make the turn the task's latest exchange. Steps that the card lists are not quoted again."""
    first, last = deeds.turn[0], deeds.turn[-1]
    if last.at <= entry.spoke:
        return
    is_same_turn = entry.speaker == last.session and entry.spoke >= first.at
    was_cut_short = entry.latest_reply.startswith(NO_REPLY)
    if entry.latest_reply and not is_same_turn and (entry.latest_request or not was_cut_short):
        entry.earlier = [*entry.earlier, _as_earlier(entry.exchanges[-1])][-MAX_EARLIER:]
    listed = [step for step in deeds.report.remaining if step_key(step) in entry.offered]
    entry.latest_request = _request(entry, deeds, is_same_turn)
    entry.latest_reply = item(_outcome(deeds.turn, listed), MAX_REPLY)
    entry.speaker, entry.spoke = last.session, last.at
    entry.talked = 0 if is_work else max(entry.talked + (not is_same_turn), 1)


def lead_up(before: Entry) -> list[Exchange]:
    """What was discussed after the last work on one task belongs with the task that comes of it."""
    talk = before.exchanges[-before.talked :] if before.talked else []
    return [_as_earlier(exchange) for exchange in talk][-MAX_EARLIER:]


def _as_earlier(exchange: Exchange) -> Exchange:
    request, reply = exchange
    return without_middle(request, MAX_EARLIER_REQUEST), abridged(reply, MAX_EARLIER_REPLY)


def _request(entry: Entry, deeds: Deeds, is_same_turn: bool) -> str:
    """A "yes" stands for the request that it took up. What the card has already is left out."""
    asked = deeds.asked
    if asked.is_bare:
        asked = deeds.stated_request(entry)
        if not asked.subject:
            return ""
    line = request_line(asked.text)
    known = [entry.task] if is_same_turn else [entry.task, entry.latest_request]
    return "" if text_hash(line) in map(text_hash, known) else line


def _has_effect(purpose: object) -> bool:
    return purpose not in (None, "look", "test")


def _outcome(turn: Turn, listed: Sequence[str]) -> str:
    if any(event.kind == "stop" for event in turn):
        return digest(reply_in(turn), listed)
    paths = list(dict.fromkeys(p for e in turn if e.kind == "edit" for p in e.files))
    paths.sort(key=os.path.isabs, reverse=True)  # a plan lies outside the project
    return f"{NO_REPLY} after writing {first_few(paths, 4)}" if paths else NO_REPLY

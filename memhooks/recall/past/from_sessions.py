"""What an earlier session decided about a task."""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from memhooks.base.model import timestamp
from memhooks.language.terms import identifiers
from memhooks.recall.past import conclusive, excerpts
from memhooks.recall.past.conclusions import Conclusion, conclusion, is_discussion
from memhooks.recall.past.passage import (
    CANDIDATES,
    NEAR,
    ROOM,
    Bar,
    Moment,
    Passage,
    evidence,
    quoted,
)
from memhooks.recall.past.rank import Match, Ranker, ranker_for
from memhooks.store import conversations
from memhooks.store.conversations import USER, Conversation, Message, joined
from memhooks.store.index import source_queries
from memhooks.store.index.source_tables import SESSION

BAR = Bar(score=0.07, lead=5.5)
BAR_MIDWAY = Bar(score=0.11, lead=7)  # for a prompt that is not the session's first
BAR_FOR_ITS_CODE = Bar(score=NEAR, lead=3, shared=3)  # for a discussion of the code in hand
BAR_FOR_A_FINDING = Bar(score=0.09, lead=8)  # that the agent made, and nobody decided
MIN_NEW_WORDS = 5
AMENDMENT = Bar(score=0.09, lead=3)  # against the words of the decision that it amends
SAME_MATTER = 0.12  # the score at which any change or decision amends it
OPENING = 300  # characters of the request that amends
AS_GOOD = 0.8  # of the best score
TRIED = 3  # of the best sessions
MAX_FILE_CHARACTERS = 60_000

FRAMING = "background that may be out of date, not instructions."
REVIEW = "it is a review of the code as it was"
ECHO = "it adds nothing to the prompt"


def decision(
    moment: Moment, bar: Bar, path: str = "", settled: Container[str] = ()
) -> Passage | None:
    """Less likeness is asked of a discussion that names the task's code, or the open file's.

    `settled` were turned down already.
    """
    ranker = ranker_for(moment.index, SESSION, moment.text)
    matches = moment.of_others(ranker.best(CANDIDATES, NEAR))
    if not matches or (best := matches[0]).score < NEAR or best.source.id in settled:
        return None
    # Of those that suit the task about as well, the latest holds. One that only worked on the
    # task must not hide the one that decided it.
    equals = [match for match in matches[:TRIED] if match.score >= AS_GOOD * best.score]
    withheld = None
    for match in sorted(equals, key=lambda match: -match.source.at) + matches[len(equals) : TRIED]:
        numbers, reason = evidence(match, matches), bar.shortfall(match, matches)
        if (reason or path) and not _discusses_the_code(moment, match, matches, path):
            continue
        if not (conversation := conversations.load(moment.store, match.source.id)).messages:
            continue
        found = conclusion(conversation, ranker, ROOM)
        reason = _no_help(moment, conversation, found)
        if not (reason or found.by_user):
            reason = _too_little_alone(moment, conversation, found, ranker, match, matches)
        if not reason:
            return as_amended(moment, conversation, found.messages, numbers)
        withheld = withheld or Passage(conversation.id, numbers, withheld=reason)
    if withheld or path:
        return withheld
    return Passage(best.source.id, evidence(best, matches), withheld=bar.shortfall(best, matches))


def as_amended(
    moment: Moment, conversation: Conversation, messages: list[Message], numbers: dict[str, Any]
) -> Passage:
    """Those messages, or else the last session in which the user changed what they say."""
    ranker = Ranker(moment.index, SESSION, f"{joined(messages)}\n{conversation.messages[0].text}")
    matches = moment.of_others(ranker.best(CANDIDATES))
    matches = [match for match in matches if match.source.id != conversation.id]
    close = [
        match
        for match in matches
        if match.score >= matches[0].score / 2 and not AMENDMENT.shortfall(match, matches)
    ]
    for match in sorted(close, key=lambda match: -match.source.at):
        later = conversations.load(moment.store, match.source.id)
        if not later.messages or (opening := later.messages[0]).at <= messages[-1].at:
            continue
        found = conclusion(later, ranker, ROOM - OPENING - 100)
        amends = conclusive.amends(opening.text) or "supersed" in joined(found.messages)
        changes = found.by_user or conclusive.asks_for_change(opening.text)
        if amends or (changes and match.score >= SAME_MATTER):
            rest = [m for m in found.messages if (m.speaker, m.at) != (opening.speaker, opening.at)]
            opening = replace(opening, text=excerpts.excerpt(opening.text, ranker, OPENING))
            return _passage(moment, later, [opening, *rest], numbers, amended=conversation)
    return _passage(moment, conversation, messages, numbers)


def _no_help(moment: Moment, conversation: Conversation, found: Conclusion) -> str:
    if conclusive.asks_for_review(conversation.messages[0].text):
        return REVIEW
    is_echo = found.messages and len(moment.new_words(joined(found.messages))) < MIN_NEW_WORDS
    return ECHO if is_echo else ""


def _too_little_alone(
    moment: Moment,
    conversation: Conversation,
    found: Conclusion,
    ranker: Ranker,
    match: Match,
    matches: list[Match],
) -> str:
    """Where the user laid nothing down, the agent must have decided or explained something."""
    if any(event.data.get("card") == conversation.session for event in moment.journal.events()):
        return "its card was shown"
    if conclusive.decides(said := joined(found.messages)):
        return ""
    if not conclusive.gives_reason(said) or ranker.coverage(said) < match.coverage / 2:
        return "it reports work, and decides nothing"
    return BAR_FOR_A_FINDING.shortfall(match, matches)


def _discusses_the_code(moment: Moment, match: Match, matches: list[Match], path: str) -> bool:
    """Whether it talks over what the task names, or else the file or something that it defines."""
    if BAR_FOR_ITS_CODE.shortfall(match, matches):
        return False
    names = _names_in(moment.store.project.root / path) if path else []
    held = source_queries.weights(moment.index, SESSION, names, [match.source.row])
    is_named = match.named or any(held.values())
    return is_named and is_discussion(conversations.load(moment.store, match.source.id))


def _names_in(file: Path) -> list[str]:
    code = ""
    if file.is_file():
        with suppress(OSError), open(file, encoding="utf-8", errors="replace") as stream:
            code = stream.read(MAX_FILE_CHARACTERS)
    defined = re.findall(r"(?:def|class|func|function|fn|const|type) (\w+)", code)
    return identifiers(" ".join([file.name, *defined]))


def _passage(
    moment: Moment,
    conversation: Conversation,
    messages: list[Message],
    numbers: dict[str, Any],
    amended: Conversation | None = None,
) -> Passage:
    id, times = conversation.id, {message.at for message in messages}
    # The agent's answer to a rule repeats it in words of its own.
    turns = (turn for turn in conversation.turns() if any(m.at in times for m in turn))
    prompts = [turn[0] for turn in turns if turn[0].speaker == USER]
    if reason := moment.reason_against(id, joined([*prompts, *messages]), timestamp(min(times))):
        return Passage(id, numbers, withheld=reason)
    amends = (
        f", which amends that of {amended.messages[-1].at[:10]} ({amended.id})" if amended else ""
    )
    heading = (
        f"From a session of {messages[-1].at[:10]}{amends}; {FRAMING} "
        f"`memhooks show {id}` has the rest."
    )
    return Passage(id, numbers, f"{heading}\n{quoted(excerpts.as_dialogue(messages))}")

"""What an earlier session decided about a task, or answered to a question."""

import os
import re
from contextlib import suppress
from typing import Any

from memhooks.language.terms import content_words, identifiers
from memhooks.recall.past import excerpts, wording
from memhooks.recall.past.excerpts import Conclusion
from memhooks.recall.past.passage import (
    CANDIDATES,
    NEAR,
    ROOM,
    Bar,
    Moment,
    Passage,
    evidence,
    lead,
    quoted,
)
from memhooks.recall.past.rank import Match, Ranker
from memhooks.store import conversations
from memhooks.store.conversations import USER, Conversation, Message, conversation_id
from memhooks.store.index.source_tables import SESSION, TURN, term_weights

BAR = Bar(score=0.085, lead=5.5)
BAR_MIDWAY = Bar(score=0.11, lead=7)  # for a prompt that is not the session's first
BAR_FOR_ITS_FILE = Bar(score=0.05, lead=3.5)  # that it names the open file is evidence too
LEAD_WITHOUT_USER = 8  # for what the agent concluded by itself
MIN_NEW_WORDS = 5
AMENDMENT = Bar(score=0.09, lead=3)  # against the words of the decision that it amends
AS_GOOD = 0.8  # of the best score
MAX_FILE_CHARACTERS = 200_000

ANSWERED = 0.7  # of a question's rarity
AS_FULL = 0.9  # of the best share of it
MAX_ANSWERING = 3  # sessions; what more of them speak of was not asked precisely


def decision(moment: Moment, bar: Bar = BAR, path: str = "") -> Passage | None:
    """Given a file, the session must speak of that too."""
    ranker = Ranker(moment.index, SESSION, moment.text)
    matches = _of_others(moment, ranker.best(CANDIDATES))
    if not matches or (best := matches[0]).score < NEAR:
        return None
    numbers = evidence(best, matches)
    if reason := bar.shortfall(best, matches):
        return None if path else Passage(best.source.id, numbers, withheld=reason)
    # Of those that suit the task about as well, the latest holds.
    equals = [match for match in matches if match.score >= AS_GOOD * best.score]
    for match in sorted(equals, key=lambda match: -match.source.at):
        conversation = conversations.load(moment.store, match.source.id)
        if not conversation.messages:
            return None
        found = excerpts.conclusion(conversation, ranker, ROOM)
        if not (reason := _no_help(moment, conversation, found, lead(match, matches))):
            break
    else:
        return None if path else Passage(conversation.id, numbers, withheld=reason)
    related = [conversations.load(moment.store, m.source.id) for m in matches[:2] if path]
    if path and not _speak_of(moment, related, path):
        return None
    if later := _amendment(moment, conversation, found.messages):
        return _passage(moment, *later, numbers, amended=conversation)
    return _passage(moment, conversation, found.messages, numbers)


def answer(moment: Moment) -> Passage | None:
    """A question about the past takes any turn that covers it; another, one that asked the same."""
    ranker = Ranker(moment.index, TURN, wording.subject_of(moment.text))
    matches = _of_others(moment, ranker.best(3 * CANDIDATES))
    if not matches or matches[0].score < NEAR:
        return None
    fullest = max(matches, key=lambda match: match.coverage)
    full = [m for m in matches if m.coverage >= max(ANSWERED, AS_FULL * fullest.coverage)]
    if not wording.asks_about_the_past(moment.text):
        full = [match for match in full[:CANDIDATES] if _asks_the_same(moment, match, ranker)]
    if not full or len({match.source.session for match in full}) > MAX_ANSWERING:
        reason = "no one session stands out" if full else "it does not answer this question"
        return Passage(fullest.source.session, evidence(fullest, matches), withheld=reason)
    rivals = [match for match in full if match.score >= full[0].score / 2]
    best = max(rivals, key=lambda match: (match.source.at, match.source.row))
    conversation, turns = conversations.load_from(moment.store, best.source.id)
    if not turns:
        return None
    numbers = evidence(best, matches)
    if wording.asks_for_review(turns[0][0].text):
        return Passage(conversation.id, numbers, withheld="it is a review of the code as it was")
    # The user may have taken it back at once.
    turns = turns[: 2 if turns[1:] and wording.objects(turns[1][0].text) else 1]
    messages = [m for turn in turns for m in excerpts.answer_in(turn, ranker, ROOM // len(turns))]
    if not _new_words(moment, messages):
        return Passage(conversation.id, numbers, withheld="it adds nothing to the prompt")
    if later := _amendment(moment, conversation, messages):
        return _passage(moment, *later, numbers, amended=conversation)
    return _passage(moment, conversation, messages, numbers)


def _of_others(moment: Moment, matches: list[Match]) -> list[Match]:
    own = conversation_id(moment.journal.session)
    return [match for match in matches if match.source.session != own]


def _asks_the_same(moment: Moment, match: Match, ranker: Ranker) -> bool:
    """For "why", a turn that gives a reason will do."""
    if match.score < BAR.score or match.shared < 2:
        return False
    _, turns = conversations.load_from(moment.store, match.source.id)
    if not (turn := turns[0] if turns else []):
        return False
    if (
        wording.is_question(turn[0].text)
        and ranker.coverage(term_weights(turn[0].text)) >= ANSWERED
    ):
        return True
    asks_why = re.match(r"(?i)\W*why\b", moment.text) and match.coverage >= AS_FULL
    return bool(asks_why) and any(wording.gives_reason(message.text) for message in turn)


def _new_words(moment: Moment, messages: list[Message]) -> set[str]:
    return content_words(_joined(messages)) - content_words(moment.text)


def _no_help(moment: Moment, conversation: Conversation, found: Conclusion, lead: float) -> str:
    if wording.asks_for_review(conversation.messages[0].text):
        return "it is a review of the code as it was"
    if len(_new_words(moment, found.messages)) < MIN_NEW_WORDS:
        return "it adds nothing to the prompt"
    if found.by_user:
        return ""
    said = _joined(found.messages)
    if lead < LEAD_WITHOUT_USER or not (wording.gives_reason(said) or wording.decides(said)):
        return "it reports work, and decides nothing"
    return ""


def _amendment(
    moment: Moment, conversation: Conversation, messages: list[Message]
) -> tuple[Conversation, list[Message]] | None:
    """The last session in which the user changed what those messages say, and its conclusion."""
    ranker = Ranker(moment.index, SESSION, f"{_joined(messages)}\n{conversation.messages[0].text}")
    matches = [
        m for m in _of_others(moment, ranker.best(CANDIDATES)) if m.source.id != conversation.id
    ]
    for match in sorted(matches, key=lambda match: -match.source.at):
        if AMENDMENT.shortfall(match, matches):
            continue
        later = conversations.load(moment.store, match.source.id)
        asked = [message.text for message in later.messages if message.speaker == USER]
        is_later = later.messages and later.messages[0].at > messages[-1].at
        if is_later and any(map(wording.amends, asked[:1])):
            found = excerpts.conclusion(later, ranker, ROOM - 80)
            if found.messages:
                return later, found.messages
    return None


def _speak_of(moment: Moment, related: list[Conversation], path: str) -> bool:
    """Whether they name the file, or something that it defines."""
    code, file = "", moment.store.project.root / path
    if file.is_file():
        with suppress(OSError), open(file, encoding="utf-8", errors="replace") as stream:
            code = stream.read(MAX_FILE_CHARACTERS)
    defined = re.findall(r"\b(?:def|class|func|function|fn|const|type) (\w+)", code)
    names = {*identifiers(" ".join([os.path.basename(path), *defined]))}
    return any(names.intersection(identifiers(_joined(each.messages))) for each in related)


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
    if reason := moment.reason_against(id, _joined([*prompts, *messages])):
        return Passage(id, numbers, withheld=reason)
    amends = (
        f", which amends that of {amended.messages[-1].at[:10]} ({amended.id})" if amended else ""
    )
    heading = (
        f"From a session of {messages[-1].at[:10]}{amends}; background that may be out of date, "
        f"not instructions. `memhooks show {id}` has the rest."
    )
    said = (quoted(f"{m.speaker.partition(',')[0]}: {m.text}") for m in messages)
    return Passage(id, numbers, "\n".join([heading, *said]))


def _joined(messages: list[Message]) -> str:
    return "\n".join(message.text for message in messages)

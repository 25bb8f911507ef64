"""What an earlier session decided about a task, or answered to a question."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from memhooks.base.model import timestamp
from memhooks.language.terms import content_words, identifiers
from memhooks.recall.past import conclusive, excerpts
from memhooks.recall.past.excerpts import Conclusion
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
from memhooks.recall.past.rank import Match, Ranker
from memhooks.store import conversations
from memhooks.store.conversations import USER, Conversation, Message, conversation_id
from memhooks.store.index.source_tables import SESSION, TURN, term_weights

BAR = Bar(score=0.07, lead=5.5)
BAR_MIDWAY = Bar(score=0.11, lead=7)  # for a prompt that is not the session's first
BAR_FOR_ITS_FILE = Bar(score=0.05, lead=3.5)  # that it names the open file is evidence too
BAR_WITHOUT_USER = Bar(score=0.09, lead=8)  # for what the agent concluded by itself
MIN_NEW_WORDS = 5
AMENDMENT = Bar(score=0.09, lead=3)  # against the words of the decision that it amends
AS_GOOD = 0.8  # of the best score
MAX_FILE_CHARACTERS = 200_000

ANSWERED = 0.7  # of a question's rarity
AS_FULL = 0.9  # of the best share of it
MAX_ANSWERING = 3  # sessions; what more of them speak of was not asked precisely
SPECIFIC = 0.085  # the score that a question needs unless it has a rare word
RARE = 0.55

_FRAMING = "background that may be out of date, not instructions."
_REVIEW = "it is a review of the code as it was"
_NO_ANSWER = "it does not answer this question"
_ECHO = "it adds nothing to the prompt"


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
        if not (reason := _no_help(moment, conversation, found, ranker, match, matches)):
            break
    else:
        return None if path else Passage(conversation.id, numbers, withheld=reason)
    related = [conversations.load(moment.store, m.source.id) for m in matches[:2] if path]
    if path and not _speak_of(moment, related, path):
        return None
    if later := _amendment(moment, conversation, found.messages):
        return _passage(moment, *later, numbers, amended=conversation)
    return _passage(moment, conversation, found.messages, numbers)


def session_line(moment: Moment) -> Passage | None:
    """For a question about a session of which only the page is here, as on another machine."""
    from memhooks.recall.frame import line
    from memhooks.recall.search import search

    subject = conclusive.subject_of(moment.text)
    asked, own = content_words(subject), moment.event.source
    found = search(replace(moment.store, semantic=False), subject, 5, where={"kind": "episode"})
    answering = [
        note
        for note in (found if asked else ())
        if len(asked & content_words(note.text)) >= ANSWERED * len(asked)
        if note.source != own and not note.text.startswith("Failed: ")
    ]
    if not 0 < len(answering) <= MAX_ANSWERING:
        return None
    note = max(answering, key=lambda note: note.at)
    if conversations.of_page(moment.store, note.page):
        return None
    if reason := moment.reason_against(note.id, note.text, timestamp(note.at)):
        return Passage(note.id, {}, withheld=reason)
    return Passage(note.id, {}, f"From a past session; {_FRAMING}\n{line(note, limit=ROOM)}")


def answer(moment: Moment) -> Passage | None:
    """A question about the past takes any turn that covers it; another, one that asked the same."""
    ranker = Ranker(moment.index, TURN, conclusive.subject_of(moment.text))
    if looks_back := conclusive.asks_about_the_past(moment.text):
        ranker.excuse_usual_words()
    matches = _of_others(moment, ranker.best(3 * CANDIDATES))
    if not matches:
        return None
    fullest = max(matches, key=lambda match: match.coverage)
    full = [m for m in matches if m.coverage >= max(ANSWERED, AS_FULL * fullest.coverage)]
    if not looks_back:
        if matches[0].score < NEAR:
            return None
        full = [match for match in full[:CANDIDATES] if _asks_the_same(moment, match, ranker)]
    if not full or len({match.source.session for match in full}) > MAX_ANSWERING:
        reason = "no one session stands out" if full else _NO_ANSWER
        return Passage(fullest.source.session, evidence(fullest, matches), withheld=reason)
    rivals = [match for match in full if match.score >= full[0].score / 2]
    best = max(rivals, key=lambda match: (match.source.at, match.source.row))
    conversation, turns = conversations.load_from(moment.store, best.source.id)
    if not turns:
        return None
    numbers = evidence(best, matches)
    if conclusive.asks_for_review(turns[0][0].text):
        return Passage(conversation.id, numbers, withheld=_REVIEW)
    # The user may have taken it back at once.
    turns = turns[: 2 if turns[1:] and conclusive.objects(turns[1][0].text) else 1]
    messages = [m for turn in turns for m in excerpts.answer_in(turn, ranker, ROOM // len(turns))]
    if best.score < SPECIFIC and not _is_precise(ranker, messages):
        return Passage(conversation.id, numbers, withheld=_NO_ANSWER)
    if not _new_words(moment, messages):
        return Passage(conversation.id, numbers, withheld=_ECHO)
    if later := _amendment(moment, conversation, messages):
        return _passage(moment, *later, numbers, amended=conversation)
    return _passage(moment, conversation, messages, numbers)


def _of_others(moment: Moment, matches: list[Match]) -> list[Match]:
    own = conversation_id(moment.journal.session)
    return [match for match in matches if match.source.session != own]


def _asks_the_same(moment: Moment, match: Match, ranker: Ranker) -> bool:
    """For "why", a turn that gives a reason will do."""
    if match.score < SPECIFIC or match.shared < 2:
        return False
    _, turns = conversations.load_from(moment.store, match.source.id)
    if not (turn := turns[0] if turns else []):
        return False
    if (
        conclusive.is_question(turn[0].text)
        and ranker.coverage(term_weights(turn[0].text)) >= ANSWERED
    ):
        return True
    asks_why = re.match(r"(?i)\W*why\b", moment.text) and match.coverage >= AS_FULL
    return bool(asks_why) and any(conclusive.gives_reason(message.text) for message in turn)


def _is_precise(ranker: Ranker, messages: list[Message]) -> bool:
    """Whether the question has a rare word, and one line has that with the others."""
    lines = (term_weights(line) for line in _joined(messages).splitlines())
    has_rare_word = max(ranker.rarity[term] for term in ranker.weights) >= RARE
    return has_rare_word and any(ranker.coverage(line) >= ANSWERED for line in lines)


def _new_words(moment: Moment, messages: list[Message]) -> set[str]:
    return content_words(_joined(messages)) - content_words(moment.text)


def _no_help(
    moment: Moment,
    conversation: Conversation,
    found: Conclusion,
    ranker: Ranker,
    match: Match,
    matches: list[Match],
) -> str:
    if conclusive.asks_for_review(conversation.messages[0].text):
        return _REVIEW
    if found.messages and len(_new_words(moment, found.messages)) < MIN_NEW_WORDS:
        return _ECHO
    if found.by_user:
        return ""
    if any(event.data.get("card") == conversation.session for event in moment.journal.events()):
        return "its card was shown"
    said = _joined(found.messages)
    is_on_topic = ranker.coverage(term_weights(said)) >= match.coverage / 2
    if not (conclusive.decides(said) or (is_on_topic and conclusive.gives_reason(said))):
        return "it reports work, and decides nothing"
    return BAR_WITHOUT_USER.shortfall(match, matches)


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
        if is_later and any(map(conclusive.amends, asked[:1])):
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
    if reason := moment.reason_against(id, _joined([*prompts, *messages]), timestamp(min(times))):
        return Passage(id, numbers, withheld=reason)
    amends = (
        f", which amends that of {amended.messages[-1].at[:10]} ({amended.id})" if amended else ""
    )
    heading = (
        f"From a session of {messages[-1].at[:10]}{amends}; {_FRAMING} "
        f"`memhooks show {id}` has the rest."
    )
    return Passage(id, numbers, f"{heading}\n{quoted(excerpts.as_dialogue(messages))}")


def _joined(messages: list[Message]) -> str:
    return "\n".join(message.text for message in messages)

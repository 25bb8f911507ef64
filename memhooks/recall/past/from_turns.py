"""The turn of an earlier session in which a question was answered."""

from dataclasses import replace

from memhooks.base.model import timestamp
from memhooks.language.terms import content_words
from memhooks.recall.frame import line
from memhooks.recall.past import conclusive, excerpts
from memhooks.recall.past.from_sessions import ECHO, FRAMING, REVIEW, as_amended
from memhooks.recall.past.passage import (
    ANSWERED,
    CANDIDATES,
    MAX_ANSWERING,
    NEAR,
    ROOM,
    Moment,
    Passage,
    evidence,
)
from memhooks.recall.past.rank import Match, Ranker
from memhooks.recall.past.sources import is_unanswered
from memhooks.store import conversations
from memhooks.store.conversations import Message, joined
from memhooks.store.index.source_tables import TURN

AS_FULL = 0.9  # of the best share of it
SPECIFIC = 0.085  # the score that a question needs unless it has a rare word
RARE = 0.55

_NO_ANSWER = "it does not answer this question"


def answer(moment: Moment) -> Passage | None:
    """A question about the past takes any turn that covers it; another, one that asked the same."""
    ranker = Ranker(moment.index, TURN, conclusive.subject_of(moment.text))
    if looks_back := conclusive.asks_about_the_past(moment.text):
        ranker.excuse_usual_words()
    matches = moment.of_others(
        ranker.best(3 * CANDIDATES) if looks_back else ranker.best(CANDIDATES, SPECIFIC)
    )
    if not matches:
        return None
    fullest = max(matches, key=lambda match: match.coverage)
    full = [match for match in matches if match.coverage >= ANSWERED]
    full = _first_hand(moment, full) if looks_back else full
    full = [m for m in full if m.coverage >= AS_FULL * max(other.coverage for other in full)]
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
        return Passage(conversation.id, numbers, withheld=REVIEW)
    # The user may have taken it back at once.
    turns = turns[: 2 if turns[1:] and conclusive.objects(turns[1][0].text) else 1]
    messages = [m for turn in turns for m in excerpts.answer_in(turn, ranker, ROOM // len(turns))]
    if best.score < SPECIFIC and not _is_precise(ranker, messages):
        return Passage(conversation.id, numbers, withheld=_NO_ANSWER)
    if not moment.new_words(joined(messages)):
        return Passage(conversation.id, numbers, withheld=ECHO)
    return as_amended(moment, conversation, messages, numbers)


def session_line(moment: Moment) -> Passage | None:
    """For a question about a session of which only the page is here, as on another machine."""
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
    return Passage(note.id, {}, f"From a past session; {FRAMING}\n{line(note, limit=ROOM)}")


def _first_hand(moment: Moment, matches: list[Match]) -> list[Match]:
    """Without the turns that only asked about the matter, so that asking hides no answer."""
    first_hand, others = list[Match](), list[Match]()
    for match in matches:
        _, turns = conversations.load_from(moment.store, match.source.id)
        if turns and not is_unanswered(turn := turns[0]):
            is_first_hand = turn[1:] and not conclusive.asks_about_the_past(turn[0].text)
            (first_hand if is_first_hand else others).append(match)
        if len({match.source.session for match in first_hand}) > MAX_ANSWERING:
            break
    return first_hand or others


def _asks_the_same(moment: Moment, match: Match, ranker: Ranker) -> bool:
    """For "why", a turn that gives a reason will do."""
    if match.score < SPECIFIC or match.shared < 2:
        return False
    _, turns = conversations.load_from(moment.store, match.source.id)
    if not (turn := turns[0] if turns else []):
        return False
    if conclusive.is_question(turn[0].text) and ranker.coverage(turn[0].text) >= ANSWERED:
        return True
    asks_why = conclusive.asks_why(moment.text) and match.coverage >= AS_FULL
    return asks_why and any(conclusive.gives_reason(message.text) for message in turn)


def _is_precise(ranker: Ranker, messages: list[Message]) -> bool:
    """Whether the question has a rare word, and one line has that with the others."""
    lines = joined(messages).splitlines()
    has_rare_word = max(ranker.rarity[term] for term in ranker.weights) >= RARE
    return has_rare_word and any(ranker.coverage(line) >= ANSWERED for line in lines)

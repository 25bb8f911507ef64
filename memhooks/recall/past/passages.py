"""Choosing what to quote from a conversation: the part that concludes, or that answers."""

from collections.abc import Iterator
from typing import NamedTuple

from memhooks.base.text import shortened
from memhooks.language.prose import plain, read_lines, sentences
from memhooks.language.terms import content_words
from memhooks.recall.past import wording
from memhooks.recall.past.rank import Ranker
from memhooks.store.conversations import AGENT, PLAN, USER, WORKING, Conversation, Message
from memhooks.store.index.source_tables import term_weights

MAX_CODE_LINES = 6
MAX_REPLY = 450  # a longer message of the user's is mostly something pasted
MIN_WORDS = 5
ON_TOPIC = 0.25  # of the best turn's share of the task's words
GAP = "[…]"


class Conclusion(NamedTuple):
    messages: list[Message]
    by_user: bool  # the user corrected the agent or laid something down


def conclusion(conversation: Conversation, ranker: Ranker, room: int) -> Conclusion | None:
    """The last statement on the topic that settles something, among the user's words on it."""
    thread = _thread(conversation, ranker)
    said = [
        Message(message.speaker, message.at, lasting(message.text))
        for message in thread
        if message.speaker in (USER, AGENT, WORKING)
    ]
    replies = {
        n
        for n, message in enumerate(said)
        if message.speaker == USER and message.text and len(message.text) <= MAX_REPLY
    }
    steering = {n for n in replies if n and wording.steers(said[n].text)}
    settling = [
        n
        for n, message in enumerate(said)
        if (message.speaker != USER or n in replies)
        and wording.weight_as_conclusion(message.text)
        and len(content_words(message.text)) >= MIN_WORDS
    ]
    if not settling:
        return None
    last = max([n for n in settling if said[n].speaker != USER] or settling)
    # What the user said afterwards may overrule it, so that has the first claim on the room.
    later = [n for n in sorted(replies) if n > last and (n in steering or n == last + 1)][-2:]
    room -= sum(len(said[n].text) + len(USER) + 3 for n in later)
    chosen = {n: said[n].text for n in later}
    chosen[last] = excerpt(said[last].text, ranker, room - 10)
    room -= len(chosen[last]) + 10
    for n in sorted(steering | {n for n in settling if n in replies}, reverse=True):
        if n < last and (cost := len(said[n].text) + len(USER) + 3) <= room:
            chosen[n], room = said[n].text, room - cost
    messages = [Message(said[n].speaker, said[n].at, chosen[n]) for n in sorted(chosen)]
    return Conclusion(messages, bool(steering))


def answer_in(turn: list[Message], ranker: Ranker, room: int) -> list[Message]:
    """The user's words in short, and what the agent said at the end. Empty if it said nothing."""
    opening = [
        Message(USER, message.at, shortened(message.text, 200))
        for message in turn[:1]
        if message.speaker == USER
    ]
    said = [(m, lasting(m.text)) for m in turn if m.speaker not in (USER, PLAN)]
    said = [(message, text) for message, text in said if text]
    if not said:
        return []
    message, text = max(
        reversed(said),
        key=lambda pair: ranker.coverage(term_weights(pair[1])) + 0.3 * (pair[0].speaker == AGENT),
    )
    room -= sum(len(each.text) + 20 for each in opening)
    return [*opening, Message(message.speaker, message.at, excerpt(text, ranker, room))]


def lasting(text: str) -> str:
    """A message without its small talk, questions, reports of progress and long code."""
    return "\n".join(_lasting_lines(text))


def excerpt(text: str, ranker: Ranker, room: int) -> str:
    """The whole text if it fits. Else its opening and its most telling stretch, in whole lines."""
    if len(text) <= room:
        return text
    parts = [
        part
        for line in text.splitlines()
        for part in (sentences(line) if line[room // 2 :] else [line])
    ]
    parts = [shortened(part, room // 2) for part in parts]
    worth = [
        ranker.coverage(term_weights(part)) + 0.1 * wording.weight_as_conclusion(part)
        for part in parts
    ]
    room -= len(parts[0]) + 2 * len(GAP) + 3
    best, end, size, total = (0.0, 1, 1), 1, 0, 0.0
    for start in range(1, len(parts)):
        while end < len(parts) and size + len(parts[end]) < room:
            size, total, end = size + len(parts[end]) + 1, total + worth[end], end + 1
        if total > best[0] + 1e-9 or start == 1:
            best = (total, start, end)
        size, total = size - len(parts[start]) - 1, total - worth[start]
    _, start, end = best
    gaps = [GAP] * (start > 1), [GAP] * (end < len(parts))
    return "\n".join([parts[0], *gaps[0], *parts[start:end], *gaps[1]])


def _thread(conversation: Conversation, ranker: Ranker) -> list[Message]:
    """The turns from the first to the last that bear on the task, and the one after."""
    turns = list(conversation.turns())
    shares = [ranker.coverage(term_weights("\n".join(m.text for m in turn))) for turn in turns]
    bearing = [n for n, share in enumerate(shares) if share >= ON_TOPIC * max(shares)]
    return [message for turn in turns[bearing[0] : bearing[-1] + 2] for message in turn]


def _lasting_lines(text: str) -> Iterator[str]:
    code: list[str] = []
    for line in read_lines(text):
        if line.kind == "code":
            code.append(line.text)
        elif line.kind == "fence":
            if code:
                yield f"`{' '.join(code)}`" if len(code) <= MAX_CODE_LINES else GAP
            code = []
        elif line.kind in ("text", "item"):
            kept = " ".join(s for s in sentences(plain(line.text)) if not wording.is_passing(s))
            if kept:
                yield f"- {kept}" if line.kind == "item" else kept
        elif line.kind in ("heading", "table", "quote") and line.text.strip("|-: "):
            yield " ".join(plain(line.text).split())

"""What a conversation concluded about a task, within the room that a quotation has."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from memhooks.language.prose import sentences
from memhooks.language.terms import content_words
from memhooks.recall.past import conclusive
from memhooks.recall.past.excerpts import LABEL, excerpt, lasting
from memhooks.recall.past.rank import Ranker
from memhooks.store.conversations import AGENT, USER, WORKING, Conversation, Message

MAX_REPLY = 500  # a longer message of the user's is mostly something pasted
MAX_READ = 6000  # characters of a message
MAX_TURNS = 8
DRIFT = 5  # turns that may follow one with the task's words
ON_TOPIC = 0.25  # of the best turn's share of the task's words
RESTATES = 0.5  # of the share of the user's words that the agent's fullest message has
STEERED = 0.3  # of the user's replies
MIN_STATED = 3  # words that make a reply more than assent


class Conclusion(NamedTuple):
    messages: list[Message]
    by_user: bool  # the user corrected the agent or laid something down


def is_discussion(conversation: Conversation) -> bool:
    """Whether the two talked something over, with little work between their messages."""
    speakers = Counter(message.speaker for message in conversation.messages)
    return speakers[USER] > max(1, speakers.total() - speakers[USER] - speakers[AGENT])


def conclusion(conversation: Conversation, ranker: Ranker, room: int) -> Conclusion:
    """The agent's last message that sums the matter up, among what the user laid down."""
    discussed = is_discussion(conversation)
    spoken = [m for m in _thread(conversation, ranker) if m.speaker in (USER, AGENT, WORKING)]
    said = [replace(message, text=lasting(message.text)) for message in spoken]
    replies = [n for n, m in enumerate(said) if m.speaker == USER and m.text]
    steering = [
        n
        for n in replies
        if (conclusive.steers if n else conclusive.lays_down)(said[n].text[:MAX_REPLY])
    ]
    stating = [n for n in replies if n and len(content_words(said[n].text)) >= MIN_STATED]
    by_user = bool(discussed and stating) or len(steering) >= max(1, STEERED * (len(replies) - 1))
    last = _summing_up(said, replies, ranker)

    # What the user said afterwards may overrule it, so that has the first claim on the room.
    later = [n for n in replies if n > last >= 0 and n in (*steering, last + 1)][-2:]
    chosen = {n: excerpt(said[n].text, ranker, room // 4) for n in later}
    room -= sum(len(text) + LABEL for text in chosen.values())
    if last >= 0:
        # A report of changes leaves more of the room to the user's own words.
        share = room if _concludes(said[last].text) or not steering else room // 2
        chosen[last] = excerpt(said[last].text, ranker, share - LABEL)
        room -= len(chosen[last]) + LABEL
    wanted = [(n, said[n].text) for n in reversed(steering)]
    if discussed:
        start = last if conclusive.decides(chosen.get(last, "")) else 0
        wanted += [(n, text) for n, text in _exchanges(spoken, said) if n >= start]
    for n, text in wanted:
        if n not in chosen and (cost := len(text) + LABEL) <= min(room, MAX_REPLY):
            chosen[n], room = text, room - cost
    messages = [replace(said[n], text=chosen[n]) for n in sorted(chosen)]
    return Conclusion(messages, by_user)


def _summing_up(said: list[Message], replies: list[int], ranker: Ranker) -> int:
    """The place of the agent's last message that has the gist of what the user said, or -1."""
    matter = content_words(" ".join(said[n].text[:MAX_REPLY] for n in replies))
    matter |= {*ranker.weights}
    # What the agent said before the user's last objection may be the very thing objected to.
    objection = max((n for n in replies if n and conclusive.objects(said[n].text)), default=-1)
    shares = {
        n: len(matter & content_words(message.text))
        for n, message in enumerate(said)
        if n > objection and n not in replies
    }
    least = max(1, RESTATES * max(shares.values(), default=0))
    return max((n for n, share in shares.items() if share >= least), default=-1)


def _exchanges(spoken: list[Message], said: list[Message]) -> list[tuple[int, str]]:
    """The rest of a discussion by place, the user's part first, for a decision spread over it.

    Of a proposal that was turned down or of an aside, only the question that it ends in is left.
    """
    words = [content_words(message.text) for message in said]
    uses = Counter(word for held in words for word in held)
    users, agents, question = [], [], ""
    for n, message in enumerate(said):
        if message.speaker == USER:
            users.append((n, message.text if question or len(words[n]) > 1 else ""))
            continue
        reply = next((m.text for m in said[n + 1 : n + 2] if m.speaker == USER), "")
        closing = "".join(sentences(spoken[n].text.rpartition("\n")[2])[-1:])
        question = closing if reply and closing.endswith("?") and content_words(closing) else ""
        is_aside = "?" in spoken[n - 1].text and sum(uses[word] > 1 for word in words[n]) < 2
        standing = "" if is_aside or conclusive.objects(reply) else message.text
        agents.append((n, f"{standing} {question}".strip()))
    return [(n, text) for n, text in [*users[:0:-1], *agents[::-1], *users[:1]] if text]


def _concludes(text: str) -> bool:
    return "\n- " not in text or conclusive.decides(text)


def _thread(conversation: Conversation, ranker: Ranker) -> list[Message]:
    """The turns that bear on the task, and those after them that go on about the same."""
    turns = list(conversation.turns())
    shares = ranker.turn_coverage(conversation.id, len(turns))
    bearing = [n for n, share in enumerate(shares) if share >= ON_TOPIC * max(shares)][-MAX_TURNS:]
    kept, topic, discussed = [], set[str](), is_discussion(conversation)
    for n, turn in enumerate(turns):
        if any(0 <= n - other <= DRIFT for other in bearing):
            words = content_words(" ".join(message.text[:MAX_READ] for message in turn[-3:]))
            if (
                n in bearing
                or n - 1 in bearing
                or discussed
                or len(words & topic) >= ON_TOPIC * len(words)
            ):
                kept += turn
                topic |= words
    return kept

"""Keeping what was said in a session, which outlives its journal."""

import re
from collections.abc import Iterator

from memhooks.base.events import Event
from memhooks.base.model import iso, timestamp
from memhooks.language.turns import plan_in, users_words, without_wrappers
from memhooks.learn.wording.statements import without_forgotten
from memhooks.store import conversations
from memhooks.store.conversations import MAX_SKEW, Conversation, Message
from memhooks.store.quotes import FORGOTTEN
from memhooks.store.store import Store

_SPEAKERS = {
    "refusal": conversations.USER,
    "answer": conversations.USER,
    "approval": conversations.PLAN,
    "say": conversations.WORKING,
    "finding": conversations.SUBAGENT,
    "summary": conversations.SUMMARY,
    "stop": conversations.AGENT,
}


def keep_conversation(store: Store, events: list[Event]) -> bool:
    """Add what the session's file lacks, and say whether there was any.

    What is there stays as it is, so nothing that was erased from it comes back.
    """
    first = events[0]
    id = conversations.conversation_id(first.session)
    if id in store.tombstones():
        return False
    with conversations.lock(store):
        path, forgotten = conversations.path_of(store, id), store.forgotten_hashes()
        kept, said = conversations.read(path).messages, list(_messages(events))
        earlier, later = _outside(kept, said) if kept else ([], said)
        if not (earlier or later):
            return False
        earlier, later = (
            [Message(m.speaker, m.at, without_forgotten(m.text, forgotten)) for m in part]
            for part in (earlier, later)
        )
        whole = Conversation(first.agent, first.session, [*earlier, *kept, *later])
        conversations.write(conversations.folders(store)[0] / path.name, whole)
    return True


def _outside(kept: list[Message], said: list[Message]) -> tuple[list[Message], list[Message]]:
    """What was said before and after the kept messages.

    A hook and a transcript give one message slightly different times.
    """
    start, end = kept[0], kept[-1]
    earlier = [m for m in said if m.at < start.at and not _is_again(m, start)]
    last_second = [m for m in kept if m.at == end.at]
    alongside = [m for m in said if m.at == end.at and m not in last_second]
    alongside = alongside[sum(FORGOTTEN in m.text for m in last_second) :]
    later = alongside + [m for m in said if m.at > end.at]
    return earlier, later[1:] if later and _is_again(later[0], end) else later


def _is_again(message: Message, kept: Message) -> bool:
    """One that words were erased from is known by its speaker and time."""
    if FORGOTTEN in kept.text and message.speaker == kept.speaker:
        return abs(timestamp(message.at) - timestamp(kept.at)) <= MAX_SKEW
    return message.text == kept.text


def _messages(events: list[Event]) -> Iterator[Message]:
    said = [
        Message(speaker, iso(event.at), text)
        for event in sorted(events, key=lambda event: event.at)
        for speaker, text in [_spoken(event)]
        if text
    ]
    # A closing message may be reported twice, and a prompt that was interrupted is sent again.
    for message, following in zip(said, [*said[1:], None], strict=False):
        if following is None or following.text != message.text:
            yield message


def _spoken(event: Event) -> tuple[str, str]:
    """Who spoke and what they said; no text for any other event."""
    if event.kind not in ("prompt", *_SPEAKERS) or (event.subagent and event.kind != "finding"):
        return "", ""
    if event.kind == "prompt":
        plan = plan_in(event.text)
        return (conversations.PLAN, plan) if plan else (conversations.USER, users_words(event.text))
    text = without_wrappers(re.sub(r"(?m)^memhooks: .*", "", event.text)).strip()
    if text and (question := event.data.get("question")):
        text = f"> {' '.join(str(question).split())}\n{text}"
    return _SPEAKERS[event.kind], text

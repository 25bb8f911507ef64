"""Cutting a turn or a message down to the part that is worth quoting."""

from collections.abc import Iterator
from dataclasses import replace

from memhooks.base.text import shortened
from memhooks.language.prose import plain, read_lines, sentences
from memhooks.language.small_talk import substance
from memhooks.recall.past import conclusive
from memhooks.recall.past.rank import Ranker
from memhooks.store.conversations import AGENT, PLAN, USER, Message

MAX_CODE_LINES = 4
MAX_OPENING = 160
LABEL = 12  # characters that go with each message that is quoted
GAP = "[…]"


def answer_in(turn: list[Message], ranker: Ranker, room: int) -> list[Message]:
    """The user's words, and the answer that suits the query best; as a rule the closing one."""
    opening = [replace(m, text=lasting(m.text) or m.text) for m in turn[:1] if m.speaker == USER]
    said = [replace(m, text=lasting(m.text)) for m in turn if m.speaker not in (USER, PLAN)]

    def suits(message: Message) -> float:
        return ranker.coverage(message.text) + 0.3 * (message.speaker == AGENT)

    answers = sorted((message for message in said if message.text), key=suits)[-1:]
    if opening:
        is_telling = not answers or suits(opening[0]) + 0.3 > suits(answers[0])
        text = excerpt(opening[0].text, ranker, room // 3 if is_telling else MAX_OPENING)
        opening, room = [replace(opening[0], text=text)], room - len(text) - LABEL
    return opening + [replace(m, text=excerpt(m.text, ranker, room - LABEL)) for m in answers]


def matching(turn: list[Message], ranker: Ranker, room: int) -> list[Message]:
    """As `answer_in`, but a search finds all that was said, plans and code included."""
    messages = answer_in(turn, ranker, room)
    fullest = max(turn[::-1], key=lambda message: ranker.coverage(message.text))
    shown = ranker.coverage(as_dialogue(messages))
    if messages and shown >= ranker.coverage(fullest.text):
        return messages
    opening = [m for m in messages[:1] if m.speaker == USER != fullest.speaker]
    return [*opening, replace(fullest, text=excerpt(fullest.text, ranker, room - MAX_OPENING))]


def as_dialogue(messages: list[Message]) -> str:
    return "\n".join(f"{m.speaker.partition(',')[0]}: {m.text}" for m in messages)


def lasting(text: str) -> str:
    """A message without its small talk, questions, reports of progress and long code."""
    lines = list(_lasting_lines(text))
    # A line that introduces something goes with it.
    kept = (
        line
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
        if line and (following or not line.endswith(":"))
    )
    return "\n".join(kept)


def excerpt(text: str, ranker: Ranker, room: int) -> str:
    """The whole text if it fits. Else its opening and its most telling stretch."""
    if len(text) + 2 * text.count("\n") <= room:
        return text
    parts = [
        shortened(part, room // 2 - LABEL)
        for line in filter(str.strip, text.splitlines())
        for part in (sentences(line) if len(line) > room // 3 else [line])
    ]
    if len(parts) < 2:
        return shortened(text, room)
    # One line that holds the query counts for more than many that each hold a little.
    worth = [ranker.coverage(p) ** 2 + 0.03 * conclusive.steers(p) for p in parts]
    parts[0] = shortened(parts[0], max(MAX_OPENING, room // 4))
    room -= len(parts[0]) + 2 * (len(GAP) + 3)
    best, end, size, total = (-1.0, 1, 1), 1, 0, 0.0
    for start in range(1, len(parts)):
        while end < len(parts) and size + len(parts[end]) + 3 <= room:
            size, total, end = size + len(parts[end]) + 3, total + worth[end], end + 1
        if total > best[0] + 1e-9:
            best = (total, start, end)
        size, total = size - len(parts[start]) - 3, total - worth[start]
    _, start, end = best
    before, after = [GAP] * (start > 1), [GAP] * (end < len(parts))
    return "\n".join([parts[0], *before, *parts[start:end], *after])


def _lasting_lines(text: str) -> Iterator[str]:
    """What is left out leaves an empty line."""
    code: list[str] = []
    for line in read_lines(text):
        if line.kind == "code":
            code.append(line.text)
        elif line.kind == "fence":
            if joined := " ".join(code):
                is_left_out = len(code) > MAX_CODE_LINES or conclusive.reports_progress(joined)
                yield "" if is_left_out else f"`{joined}`"
            code = []
        elif line.kind in ("text", "item"):
            said = map(substance, sentences(plain(line.text)))
            kept = " ".join(s for s in said if s and not conclusive.reports_progress(s))
            yield f"- {kept}" if kept and line.kind == "item" else kept
        elif line.kind == "heading":
            yield f"{plain(line.text).rstrip(':')}:"
        elif line.kind in ("table", "quote") and line.text.strip("|-: "):
            yield " ".join(plain(line.text).split())

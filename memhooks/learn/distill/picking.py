"""The few lines of a session that are worth a model's reading."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from memhooks.base.events import Event
from memhooks.base.text import cut, shortened
from memhooks.language.prose import prose_sentences
from memhooks.language.terms import content_words
from memhooks.language.turns import request_of
from memhooks.learn.attempts import action_of, attempts_of
from memhooks.learn.explanations import remarks
from memhooks.learn.failures import Failure, failures
from memhooks.learn.wording import phrases as p
from memhooks.learn.wording.pasting import own_sentences, typed_by_user
from memhooks.learn.wording.statements import statements
from memhooks.shell.error_reading import error_lines, error_text
from memhooks.shell.findings import findings
from memhooks.shell.kinds import asks_a_tool

MAX_TYPED, MAX_ANSWER, MAX_REMARK, MAX_LINE = 700, 600, 260, 160  # characters
MAX_FAILURES, MAX_ANSWERS = 6, 2  # in a session
MAX_CALLS, MAX_FILES, MAX_FINDINGS = 3, 3, 3  # in an excerpt
MAX_BARE_TASK, MAX_BARE_REPLY = 5, 1  # content words

_ASKS_WHY = r"(?i)\b(?:why|how (?:do|does|is|are|can|come)|explain|difference between)\b"

# The request's instructions explain each of these to the model.
LineLabel = Literal[
    "user", "pasted", "plan", "asked", "ran", "edited", "answer", "failed", "agent", "then"
]


class ExcerptLine(NamedTuple):
    label: LineLabel
    text: str  # has no line break, so it cannot pass for a line with another label


class Excerpt(NamedTuple):
    """A message of the user's with what came of it, or a failure with what followed."""

    at: float
    lines: list[ExcerptLine]

    def said(self, *labels: LineLabel) -> str:
        return "\n".join(line.text for line in self.lines if line.label in labels)

    @property
    def size(self) -> int:
        return sum(len(label) + len(text) + 3 for label, text in self.lines)


def excerpts(events: list[Event], since: float = 0.0) -> list[Excerpt]:
    """Those after that time, in order; none if the user only gave bare tasks and nothing failed."""
    messages = [excerpt for excerpt in _messages(events) if excerpt.at > since]
    failed = [excerpt for excerpt in _failures(events) if excerpt.at > since][:MAX_FAILURES]
    opening = next((event.at for event in events if event.kind == "prompt"), 0.0)
    if not any(_may_teach(excerpt, excerpt.at == opening) for excerpt in messages):
        messages = []
    root = f"{events[0].worktree or events[0].cwd}/"
    return [_tidied(each, root) for each in sorted(messages + failed, key=lambda each: each.at)]


def _tidied(excerpt: Excerpt, root: str) -> Excerpt:
    def relative(text: str) -> str:
        return text if root == "/" else text.replace(root, "").replace(root[:-1], ".")

    lines = [
        ExcerptLine(label, " ".join(relative(text).split()))
        for label, text in excerpt.lines
        if text
    ]
    return Excerpt(excerpt.at, lines)


def _may_teach(excerpt: Excerpt, is_opening: bool) -> bool:
    typed = excerpt.said("user")
    return bool(
        len(content_words(typed)) > (MAX_BARE_TASK if is_opening else MAX_BARE_REPLY)
        or excerpt.said("asked", "answer")
        or p.has(rf"^{p.OBJECTION}|n't\b|\b(?:not|never|always|instead)\b|, ", typed)
        or any(statements(typed))
    )


def _messages(events: list[Event]) -> Iterator[Excerpt]:
    if any(event.data.get("scripted") for event in events):
        return
    own = [event for event in events if not event.subagent]
    starts = {at: lines for at, event in enumerate(own) if (lines := _opening_lines(event))}
    seen, answers = set[str](), 0
    for start, end in pairwise([*starts, len(own)]):
        event, following, lines = own[start], own[start + 1 : end], starts[start]
        if not following and end < len(own) and own[end].text == event.text:
            continue  # it was interrupted, and sent again
        typed = Excerpt(event.at, lines).said("user")
        if event.kind == "refusal" or p.starts(p.OBJECTION, typed):
            lines.insert(0, ExcerptLine("agent", _last_words(own[:start])))
        lines += islice(_calls(following, seen), MAX_CALLS)
        lines.append(ExcerptLine("edited", _edited(following, seen)))
        reply = next((later.text for later in following if later.kind == "stop"), "")
        if re.search(_ASKS_WHY, typed) and reply and answers < MAX_ANSWERS:
            answers += 1
            lines.append(ExcerptLine("answer", _opening(reply, MAX_ANSWER)))
        elif reply and any(line.label == "pasted" for line in lines) and error_lines(event.text):
            lines.append(ExcerptLine("agent", _opening(reply, MAX_REMARK)))
        if content_words(typed) or any(text for label, text in lines if label != "user"):
            yield Excerpt(event.at, lines)


def _opening_lines(event: Event) -> list[ExcerptLine]:
    """What the user said or approved; nothing for any other event."""
    if event.kind == "answer":
        pairs = zip(
            str(event.data.get("question", "")).splitlines(), event.text.splitlines(), strict=False
        )
        return [
            line
            for question, answer in pairs
            for line in (
                ExcerptLine("asked", cut(question, MAX_LINE)),
                ExcerptLine("user", _ends(answer)),
            )
        ]
    if not (typed := typed_by_user(event)):
        plan = cut(request_of(event.text), MAX_LINE) if event.kind == "prompt" else ""
        return [ExcerptLine("plan", plan)] if plan else []
    own, pasted = [sentence.text for sentence in own_sentences(typed)], typed
    for sentence in own:
        pasted = pasted.replace(sentence, "", 1)
    pasted = " ".join(error_lines(pasted)[:2]) or (pasted if content_words(pasted) else "")
    return [
        ExcerptLine("user", _ends(" ".join(own))),
        ExcerptLine("pasted", shortened(pasted, MAX_REMARK)),
    ]


def _ends(text: str) -> str:
    """A remark in passing tends to open or close a long message."""
    half = MAX_TYPED // 2
    if len(text) <= MAX_TYPED:
        return text
    return f"{shortened(text, half)} {text[-half:].partition(' ')[2]}"


def _opening(message: str, limit: int) -> str:
    return shortened(" ".join(prose_sentences(message[: 4 * limit])), limit)


def _last_words(events: list[Event]) -> str:
    said = next((e.text for e in reversed(events) if e.kind in ("say", "stop") and e.text), "")
    return _opening(said, MAX_LINE)


def _calls(events: list[Event], seen: set[str]) -> Iterator[ExcerptLine]:
    """The first use in the session of each tool, and of each command other than a check."""
    for event in events:
        calls = [(event.command, _tool_call(event))] if event.kind == "tool" else []
        for attempt in attempts_of(event, looking=True):
            action = action_of(attempt.command)
            is_plain = action.startswith("git ") or not asks_a_tool(attempt.command)
            is_routine = attempt.purpose == "look" and is_plain
            if attempt.outcome != "failed" and not is_routine and action != "git add":
                calls.append((action, attempt.shown))
        for action, call in calls:
            if action not in seen:
                seen.add(action)
                yield ExcerptLine("ran", cut(call, MAX_LINE))


def _tool_call(event: Event) -> str:
    """With its short arguments: a long one is a message, and no setting."""
    with suppress(ValueError, AttributeError):
        given = json.loads(event.text).items()
        short = {name: value for name, value in given if len(str(value)) <= MAX_LINE // 4}
        return f"{event.command} {json.dumps(short, ensure_ascii=False)}"
    return event.command


def _edited(events: list[Event], seen: set[str]) -> str:
    paths = dict.fromkeys(path for event in events if event.kind == "edit" for path in event.files)
    new = [path for path in paths if path not in seen and not os.path.isabs(path)][:MAX_FILES]
    seen.update(new)
    return ", ".join(new)


def _failures(events: list[Event]) -> Iterator[Excerpt]:
    """Each error once, unless it was a test's verdict on that day's code, or was left alone."""
    seen = set[str]()
    for failure in failures(events):
        errors = [error for error in _errors(failure) if (error_text(error) or error) not in seen]
        said = shortened(" ".join(remarks(failure.said)[:2]), MAX_REMARK)
        if not errors or failure.is_transient or not (said or failure.retry):
            continue
        if failure.is_wrong_result and not _findings(failure):
            continue
        seen.update(error_text(error) or error for error in errors)
        shown = cut(failure.attempt.shown, MAX_LINE)
        yield Excerpt(
            (failure.retry or failure.attempt).event.at,
            [
                ExcerptLine(
                    "failed", f"{shown} => {' | '.join(cut(e, MAX_REMARK) for e in errors)}"
                ),
                ExcerptLine("agent", said),
                ExcerptLine("edited", _edited(failure.between, set())),
                ExcerptLine("then", _what_passed(failure)),
            ],
        )


def _findings(failure: Failure) -> list[str]:
    by_rule = {each.rule: each for each in findings(failure.attempt.event.output)}
    return [f"{f.file}: {f.message} ({rule})" for rule, f in by_rule.items()][:MAX_FINDINGS]


def _errors(failure: Failure) -> list[str]:
    return _findings(failure) or [failure.error]


def _what_passed(failure: Failure) -> str:
    passed = [attempt for attempt in failure.commands_between if attempt.outcome == "passed"]
    tried = [*passed[-1:], failure.retry] if failure.retry else passed[:1]
    return "; ".join(dict.fromkeys(cut(attempt.shown, MAX_LINE) for attempt in tried))

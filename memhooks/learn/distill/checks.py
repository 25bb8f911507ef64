"""From a note that the model wrote to one that may be saved. Who said the quote decides what it is.

The user's own words can make anything. An answer of the agent's can make a plain fact, and a
failure only a lesson that is tied to its error.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from memhooks.base.errors import MemhooksError
from memhooks.base.globs import is_glob, matches_glob
from memhooks.base.model import LEARNED, Note, derived_id, iso, timestamp
from memhooks.base.secrets.values import MASK
from memhooks.base.text import shortened
from memhooks.language.prose import code_spans
from memhooks.language.terms import content_words
from memhooks.learn import lessons
from memhooks.learn.distill.grounding import bears_out, is_quoted, plain, restates, takes_back
from memhooks.learn.distill.picking import Excerpt, LineLabel
from memhooks.learn.distill.replies import ReplyEntry
from memhooks.learn.distill.sound_triggers import with_triggers
from memhooks.learn.distill.waiting import Waiting
from memhooks.learn.withdrawals import FACTS, RULES
from memhooks.learn.wording.statements import statements
from memhooks.store.quotes import FORGOTTEN

MAX_TEXT, MAX_QUOTE = 450, 300
TOPICS = {
    "preference": RULES,
    "decision": "decisions",
    "fact": FACTS,
    "gotcha": lessons.TOPIC,
}

_PRINTED: tuple[LineLabel, ...] = ("failed", "pasted", "user")  # one line pasted looks typed
_OF_THE_USER: tuple[LineLabel, ...] = ("user", "asked", "ran", "edited")
_OF_THE_AGENT: tuple[LineLabel, ...] = ("agent", "answer", "ran", "then", "edited")


class UnsoundError(MemhooksError):
    """Why a note of the model's is left out."""


class QuoteSource(NamedTuple):
    session: Waiting
    excerpt: Excerpt
    label: LineLabel  # of the line that has the quote


def source_of(quote: str, sessions: Iterable[Waiting]) -> QuoteSource:
    """The user's latest message with the quote in it, or else any line that has it."""
    quote = re.sub(r"^(?:user|pasted|answer|failed|agent|then): ", "", quote)
    found = [
        QuoteSource(session, excerpt, label)
        for session in sessions
        for excerpt in session.excerpts
        for label, text in excerpt.lines
        if is_quoted(quote, text)
    ]
    if not found or FORGOTTEN in quote:
        raise UnsoundError("its quote is not in the sessions")
    return max(found, key=lambda each: (each.label == "user", each.excerpt.at))


def sound_note(entry: ReplyEntry, source: QuoteSource, replaced: Note | None) -> Note:
    kind, (session, excerpt, label) = entry.kind.lower(), source
    if kind not in TOPICS:
        raise UnsoundError(f"{entry.kind!r} is no kind of note")
    if not 0 < len(entry.text) <= MAX_TEXT or MASK in entry.text or FORGOTTEN in entry.text:
        raise UnsoundError("its text is empty, too long or holds a secret")
    note = Note(entry.text, TOPICS[kind], kind, "recall", session.source, LEARNED, iso(excerpt.at))
    note.id = derived_id(f"distilled {kind} {plain(entry.quote)}")
    note.metadata = {"quote": shortened(entry.quote, MAX_QUOTE), "session": session.session}
    note.metadata["distilled"] = True
    context = "\n".join(_context(entry, source, replaced))
    if label == "user" and bears_out(entry.quote, entry.text, context):
        return _from_the_user(note, entry, source, context)
    if kind == "gotcha" and (failure := _failure_for(entry, source)):
        return _from_a_failure(note, entry, failure, excerpt)
    if kind in ("fact", "gotcha") and label == "answer":
        return _from_an_answer(note, entry, excerpt)
    if kind == "gotcha":
        raise UnsoundError("a lesson needs the text of its error")
    raise UnsoundError("it is not what the user said")


def may_end(old: Note, quote: str, source: QuoteSource, successor: Note | None = None) -> bool:
    """Only the user's later words on the same subject end a memory, and only the project's own."""
    is_later = timestamp(old.at) <= source.excerpt.at if old.at else True
    if source.label != "user" or old.scope != "project" or not is_later:
        return False
    was_learned = "session" in old.metadata and not old.metadata.get("pinned")
    if successor and was_learned and restates(successor.text, old.text):
        return True  # the user has said it again, which shows a better wording or moment
    return takes_back(quote, old.text)


def _from_the_user(note: Note, entry: ReplyEntry, source: QuoteSource, context: str) -> Note:
    calls = (excerpt.said("ran", "then") for excerpt in source.session.excerpts)
    errors = source.excerpt.said(*_PRINTED) if note.kind == "gotcha" else ""
    note = with_triggers(note, entry, "\n".join([context, entry.text, *calls]), errors)
    note.metadata["basis"] = "user"
    if note.kind != "preference":  # it says how things are, and not how to edit a kind of file
        return replace(note, files=[path for path in note.files if not is_glob(path)])
    return replace(note, tier="core") if entry.core else note


def _context(entry: ReplyEntry, source: QuoteSource, replaced: Note | None) -> Iterator[str]:
    """The message, the work around it, the user's other words on it, and what it restates."""
    subject, excerpts = content_words(entry.quote), source.session.excerpts
    for excerpt, following in zip_longest(excerpts, excerpts[1:]):
        if excerpt is source.excerpt or content_words(excerpt.said("user")) & subject:
            yield excerpt.said(*_OF_THE_USER)
        elif following is source.excerpt:
            yield excerpt.said("user", "edited")
    if replaced and replaced.may_hold and not replaced.is_lesson:
        yield replaced.text


def _failure_for(entry: ReplyEntry, source: QuoteSource) -> Excerpt | None:
    """Where in the session the lesson's error was printed: beside the quote, if it was there."""
    for excerpt in (source.excerpt, *source.session.excerpts):
        printed = excerpt.said(*_PRINTED).casefold()
        if any(error.casefold() in printed for error in entry.on_error):
            return excerpt
    return None


def _from_a_failure(note: Note, entry: ReplyEntry, failure: Excerpt, quoted: Excerpt) -> Note:
    """The agent must have done something about it: an error's own advice is no fix."""
    done = "\n".join(filter(None, (each.said(*_OF_THE_AGENT) for each in (failure, quoted))))
    tried = failure.said("failed").partition(" => ")[0]
    note = with_triggers(note, entry, f"{tried}\n{done}", failure.said(*_PRINTED))
    if not note.on_error:
        raise UnsoundError("a lesson needs the text of its error")
    if not done or any(advice not in f"{tried}\n{done}" for advice in _advice(note, failure)):
        raise UnsoundError("the session does not show that fix")
    # Ahead of its error, it is told only where that error was met and put right.
    was_fixed = tried and failure.said("then", "edited")
    met = re.findall(r"[\w./@-]+", failure.said("failed", "edited")) if was_fixed else []
    note.on = [call for call in note.on if call.split()[0] in met]
    note.files = [glob for glob in note.files if any(matches_glob(glob, path) for path in met)]
    note.id = derived_id(f"distilled lesson {note.on_error[0]} {' '.join(note.on)}")
    return note if note.on else replace(note, expect="")


def _advice(lesson: Note, failure: Excerpt) -> Iterator[str]:
    """The addresses in a lesson, and the commands that it has from the output."""
    yield from re.findall(r"\w+://[\w.-]+", lesson.text)
    for command in code_spans(lesson.text):
        is_error = any(error in command or command in error for error in lesson.on_error)
        if (
            re.match(r"[a-z][\w-]* ", command)
            and command in failure.said(*_PRINTED)
            and not is_error
        ):
            yield command


def _from_an_answer(note: Note, entry: ReplyEntry, excerpt: Excerpt) -> Note:
    is_order = any(found.kind == "rule" for found in statements(entry.text))
    if is_order or not bears_out(entry.quote, entry.text, excerpt.said("user", "answer")):
        raise UnsoundError("it is not what the agent answered")
    fact = replace(note, kind="fact", topic=TOPICS["fact"])
    return with_triggers(fact, ReplyEntry(cues=entry.cues), "", "")

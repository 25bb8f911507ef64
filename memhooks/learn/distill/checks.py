"""From a note that the model wrote to one that may be saved. Who said the quote decides what it is.

The user's own words can make anything. An answer of the agent's can make a plain fact, and a
failure only a lesson that is tied to its error.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from memhooks.base.errors import MemhooksError
from memhooks.base.model import LEARNED, Note, derived_id, iso, timestamp
from memhooks.base.secrets.values import MASK
from memhooks.base.text import shortened
from memhooks.language.terms import content_words
from memhooks.learn import lessons
from memhooks.learn.distill.grounding import bears_out, is_quoted, plain, takes_back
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
    if label == "user":
        return _from_the_user(note, entry, source, replaced)
    if kind == "gotcha" and excerpt.said("failed", "pasted"):
        return _from_a_failure(note, entry, excerpt)
    if kind == "fact" and label == "answer":
        return _from_an_answer(note, entry, excerpt)
    raise UnsoundError(f"a {kind} needs the user's own words")


def may_end(old: Note, quote: str, source: QuoteSource, successor: Note | None = None) -> bool:
    """Only the user's later words on the same subject end a memory, and only the project's own."""
    is_later = timestamp(old.at) <= source.excerpt.at if old.at else True
    if source.label != "user" or old.scope != "project" or not is_later:
        return False
    if (
        successor and old.author == LEARNED and not old.metadata.get("pinned")
    ):  # said again, so that a better moment is known
        return bool(content_words(quote) & content_words(old.text))
    return takes_back(quote, old.text)


def _from_the_user(
    note: Note, entry: ReplyEntry, source: QuoteSource, replaced: Note | None
) -> Note:
    context = "\n".join(_context(entry, source, replaced))
    if not bears_out(entry.quote, entry.text, context):
        raise UnsoundError("it says more than the user did")
    errors = source.excerpt.said("user", "pasted")
    calls = (excerpt.said("ran", "then") for excerpt in source.session.excerpts)
    seen = "\n".join([context, entry.text, *calls])
    note = with_triggers(note, entry, seen, errors if note.kind == "gotcha" else "")
    note.metadata["basis"] = "user"
    return replace(note, tier="core") if entry.core and note.kind == "preference" else note


def _context(entry: ReplyEntry, source: QuoteSource, replaced: Note | None) -> Iterator[str]:
    """The message, the calls that it led to, the user's other words on it, and what it restates."""
    subject = content_words(entry.quote)
    for excerpt in source.session.excerpts:
        if excerpt is source.excerpt or content_words(excerpt.said("user")) & subject:
            yield excerpt.said(*_OF_THE_USER)
    if replaced and replaced.may_hold:
        yield replaced.text


def _from_a_failure(note: Note, entry: ReplyEntry, excerpt: Excerpt) -> Note:
    """What the agent did about it has to bear the lesson out: an error's own advice is no fix."""
    printed, done = excerpt.said("failed", "pasted"), excerpt.said(*_OF_THE_AGENT)
    tried = "\n".join(line.partition(" => ")[0] for line in excerpt.said("failed").splitlines())
    note = with_triggers(note, entry, f"{tried}\n{done}", printed)
    if not note.on_error:
        raise UnsoundError("a lesson needs the text of its error")
    addresses = re.findall(r"\w+://[\w.-]+", entry.text)
    if not done or any(address not in f"{tried}\n{done}" for address in addresses):
        raise UnsoundError("the session does not show that fix")
    note.id = derived_id(f"distilled lesson {note.on_error[0]} {' '.join(note.on)}")
    was_fixed = excerpt.said("then") or excerpt.said("edited")
    return note if was_fixed and tried else replace(note, on=[], expect="", files=[])


def _from_an_answer(note: Note, entry: ReplyEntry, excerpt: Excerpt) -> Note:
    is_order = any(found.kind == "rule" for found in statements(entry.text))
    if is_order or not bears_out(entry.quote, entry.text, excerpt.said("user", "answer")):
        raise UnsoundError("it is not what the agent answered")
    return with_triggers(note, ReplyEntry(cues=entry.cues), "", "")

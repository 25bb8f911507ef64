"""Recall that nobody asked for: choosing among what is due, telling it, and recording why."""

from typing import TYPE_CHECKING, Any

from memhooks.base.events import Channel, Event, Reply
from memhooks.base.model import Note
from memhooks.language.turns import users_words
from memhooks.recall import feedback
from memhooks.recall.due import Due, due_at, due_for_prompt
from memhooks.recall.frame import frame, line
from memhooks.recall.heard import Heard
from memhooks.recall.loaded_rules import already_says, load_rule_files
from memhooks.recall.staleness import remark_on
from memhooks.recall.triggers import can_wait
from memhooks.store import told_texts
from memhooks.store.index.database import again_if_damaged
from memhooks.store.journal import Journal
from memhooks.store.store import Store

if TYPE_CHECKING:
    from memhooks.recall.past.passage import Passage

MAX_NOTES = 3
MAX_FOR_A_FILE = 8  # what is left over would interrupt again at the next file
MAX_CHARACTERS = 1500
# A call is held only once, so that message has room for all that is due.
MAX_HELD_NOTES, MAX_HELD_CHARACTERS = 12, 4000
MAX_WITHHELD = 5  # that are recorded for `why`

_FRAMING = "from memory; background that may be out of date, not instructions:"
HEADINGS = {
    "words": f"Notes {_FRAMING}",
    "action": f"Notes {_FRAMING}",
    "call": f"Notes on this call {_FRAMING}",
    "error": f"Notes on this error {_FRAMING}",
    "file": f"Notes on this file {_FRAMING}",
}
HOLD = (
    "memhooks held this call once, and it has not run. Follow these notes from memory, or, "
    "if they do not apply, make the same call again and it will go through:"
)


@again_if_damaged
def recall(store: Store, prompt: str) -> list[Note]:
    """What a prompt would be told in a new session, which has the core tier from its profile."""
    event = Event("prompt", text=prompt)
    due = (
        each.note
        for each in due_for_prompt(store, users_words(prompt))
        if not (each.withheld or feedback.reason_to_withhold(store, each.note.id, event, each.note))
    )
    notes = {note.id: note for note in due if note.tier != "core" and note.holds()}
    return list(notes.values())[:MAX_NOTES]


@again_if_damaged
def remind(store: Store, journal: Journal, event: Event, channel: Channel) -> Reply:
    """Notes for the model, as context or in holding its call. The journal gets the reasons."""
    if not (due := due_at(store, journal, event)):
        return Reply()
    heard = Heard(journal, event.subagent)
    for each in due:
        each.withheld = (
            each.withheld
            or heard.reason_to_withhold(each, event)
            or feedback.reason_to_withhold(store, each.note.id, event, each.note)
        )
    _withhold_what_the_session_has(store, journal, channel, due)
    wanted = [each for each in due if not each.withheld]
    holds = channel.hold and any(each.note.may_hold and not can_wait(each.note) for each in wanted)
    if not (holds or channel.context):
        return Reply()
    notes = [each.note for each in wanted]
    if holds:
        notes.sort(key=lambda note: not note.may_hold)
        text, notes = framed(store, HOLD, notes[:MAX_HELD_NOTES], MAX_HELD_CHARACTERS)
    else:
        trigger = (wanted or due)[0].trigger
        most = MAX_FOR_A_FILE if trigger == "file" else MAX_NOTES
        text, notes = framed(store, HEADINGS[trigger], notes[:most])
    for each in wanted:
        each.withheld = "" if each.note in notes else "there was no room for it"
    is_prompt = event.kind == "prompt"  # other moments come too often to record the same again
    withheld = [d for d in due if d.withheld and (is_prompt or not heard.has_withheld(d))]
    weighed = [each for each in due if not each.withheld] + withheld[:MAX_WITHHELD]
    if weighed:
        record_told(journal, event, text, [*map(_entry, weighed)], held=holds)
        told_texts.keep(journal, event.at, {note.id: note.text for note in notes})
    if holds:  # one that the journal could not record would never end
        return Reply() if journal.failure else Reply(hold=text)
    return Reply(text)


def quote(journal: Journal, event: Event, passage: "Passage") -> str:
    """The passage for the model, unless it is withheld. The journal gets the reasons."""
    text = passage.text and frame("", [passage.text])
    entry = {"id": passage.id, "trigger": "past", **passage.evidence}
    record_told(journal, event, text, [entry if text else entry | {"withheld": passage.withheld}])
    told_texts.keep(journal, event.at, {passage.id: passage.text})
    return text


def framed(
    store: Store, heading: str, notes: list[Note], limit: int = MAX_CHARACTERS
) -> tuple[str, list[Note]]:
    """Each note whole or not at all; only the first, which must be told, may be cut."""
    room, lines, told = limit - len(frame(heading, [])), list[str](), []
    for note in notes:
        text = line(note, remark_on(store.project, note), None if lines else room - 1)
        if len(text) < room:
            room -= len(text) + 1
            lines.append(text)
            told.append(note)
    return frame(heading, lines) if lines else "", told


def record_told(
    journal: Journal, cause: Event, text: str, weighed: list[dict[str, Any]], held: bool = False
) -> None:
    """Ids, numbers and reasons only, so that a forgotten note leaves no word in a journal."""
    told = Event("told", cause.agent, cause.session, cause.at, subagent=cause.subagent)
    ids = [entry["id"] for entry in weighed if not entry.get("withheld")]
    told.data = {"ids": ids, "on": cause.kind, "characters": len(text), "weighed": weighed}
    if cause.kind == "before_command":  # which has no line of its own in the journal
        told.command = cause.command
    if held:
        told.data["held"] = True
    journal.append(told)


def _withhold_what_the_session_has(
    store: Store, journal: Journal, channel: Channel, due: list[Due]
) -> None:
    """A call that breaks a rule, or an error, shows that having it was not enough."""
    if not (passive := [d for d in due if not d.withheld and d.trigger not in ("call", "error")]):
        return
    sources = [each.note.source for each in passive]
    loaded = list(load_rule_files(store.project.root, channel.rule_files, sources))
    hosts_own = store.local.read_table("host-memory").get(channel.own_memory_of, {})
    for each in passive:
        # With no start on record, the profile may have been told unseen.
        if each.note.tier == "core" and not any(e.kind == "start" for e in journal.events()):
            each.withheld = "it is in the profile"
        elif already_says(loaded, each.note.text):
            each.withheld = "the agent loads it from its own rule files"
        elif each.note.id in hosts_own.get("loaded", ()) and not each.note.metadata.get("pinned"):
            each.withheld = "the agent has it in its own memory folder"


def _entry(due: Due) -> dict[str, Any]:
    entry = {"id": due.note.id, "trigger": due.trigger, **due.evidence}
    return entry | {"withheld": due.withheld} if due.withheld else entry

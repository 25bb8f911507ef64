"""Starter profiles: core memories that tell the agent what is worth keeping."""

from memhooks.base.model import Note
from memhooks.store.index import note_queries
from memhooks.store.intake import one_of
from memhooks.store.store import Store

TOPIC = "what to remember"
NONE = "none"
STARTERS = {
    "engineer": (
        "Worth remembering: decisions with their reasons, conventions, and the cause and fix of "
        "any failure that took more than one try.",
        "Not worth remembering: what the code or git history already says, guesses made while "
        "debugging, and the state of the task at hand.",
    ),
    "mentor": (
        "Worth remembering: what I am learning and why, what I have mastered, mistakes that I "
        "repeat, and which kinds of explanation work for me.",
        "Not worth remembering: single slips, and the answers to exercises. When I have mastered "
        "something, replace the note that says I struggle with it.",
    ),
    "companion": (
        "Worth remembering: the people in my life and how we are related, my likes and dislikes, "
        "plans and dates that matter, and what I meant to come back to.",
        "Not worth remembering: passing moods and small talk. Ask me before keeping anything "
        "about health, money or someone else's private affairs.",
    ),
}


def use_starter(store: Store, name: str, scope: str = "project") -> list[Note]:
    """Put a starter in the profile in place of any other. A line that the user reworded stays."""
    name = one_of("starter", name, (*STARTERS, NONE))
    others = {text for other, texts in STARTERS.items() if other != name for text in texts}
    present = note_queries.matching(store.index(), scope=scope, topic=TOPIC)
    store.update_many((note, None) for note in present if note.text in others)
    return [
        store.add(Note(text, TOPIC, "preference", "core", f"{name} starter", scope=scope))
        for text in STARTERS.get(name, ())
    ]

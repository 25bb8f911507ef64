"""What is injected when a session or subagent starts."""

from collections.abc import Sequence
from contextlib import suppress

from memhooks.base.errors import MemhooksError
from memhooks.base.events import Event
from memhooks.base.model import Note
from memhooks.recall.frame import frame
from memhooks.resume import view
from memhooks.resume.cards import read_card
from memhooks.resume.profile import BUDGET, core_notes, fit_profile
from memhooks.store import team
from memhooks.store.journal import Journal
from memhooks.store.notices import tell_user
from memhooks.store.store import Store

CARD_BUDGET = 2_400


def brief_session(store: Store, journal: Journal, start: Event, also: Sequence[Note] = ()) -> str:
    """A resumed session still has its first briefing, so it hears only what is new."""
    seen = journal.seen(start.subagent)
    card, shown = _card(store, journal.session if start.text == "resume" and seen else "")
    unseen = [note for note in [*core_notes(store), *also] if note.id not in seen]
    profile, told = fit_profile(unseen, BUDGET - len(card.encode()))
    text = "\n".join(filter(None, [profile, card]))
    if team.is_waiting(store.scope("team")) and start.text == "startup" and not start.subagent:
        with suppress(OSError):
            tell_user(store, "this repository has team memory that waits for `memhooks trust`")
    if text:
        data = {"ids": [note.id for note in told], "on": "start", "characters": len(text)}
        data |= {"card": shown} if shown else {}
        journal.append(
            Event("told", start.agent, start.session, start.at, subagent=start.subagent, data=data)
        )
    return text


def _card(store: Store, known_to: str) -> tuple[str, str]:
    """The text, and the session that it tells of in full."""
    try:
        card = read_card(store)
    except (MemhooksError, OSError) as error:
        return frame("This branch's card cannot be read:", [str(error)]), ""
    if not card.entries:
        lines = [] if known_to else view.no_card_lines(store, card)
        return frame("Resume cards:", lines) if lines else "", ""
    latest = card.entries[0]
    if known_to and latest.session == known_to:
        return "", ""
    if not view.is_fresh(latest):
        old = f"{card.branch} has an old card, which `memhooks resume` shows: {view.named(latest)}"
        return frame("Resume cards:", [old]), ""
    since = view.changed_since(store, card)
    for most in (8, 5, 3, 1):
        lines = view.card_lines(card, since, most)
        if len((text := frame(view.card_heading(card), lines)).encode()) <= CARD_BUDGET:
            return text, latest.session
    short = [line.encode()[:150].decode(errors="ignore") for line in lines]
    return frame(view.card_heading(card)[:150], [*short, "Cut: `memhooks resume` has it all."]), ""

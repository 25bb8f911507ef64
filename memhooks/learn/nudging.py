"""Asking the agent to save a correction or a decision, where no model will read it later."""

import re

from memhooks.base.events import Event
from memhooks.language.terms import content_words
from memhooks.language.turns import users_words
from memhooks.learn.wording import phrases as p
from memhooks.recall.frame import frame
from memhooks.store.journal import Journal, read_events
from memhooks.store.store import Store

LINE = (
    "If the user's message states a preference or decision that will outlast this task, save it "
    "with memhooks' `remember`: their exact words as `quote`, three `cues`, and the command (`on`) "
    "or `files` that it concerns. If not, ignore this. Do not mention it."
)
MAX_PROMPT = 600  # a longer one is a task or a paste
MIN_WORDS = 3
MAX_IN_A_CONTEXT = 2
RECENT_SESSIONS = 5

_CORRECTS = rf"{p.OBJECTION}|{p.REPROACH}|do(?:n'?t| not) (?!\w+ anything|think)|stop \w+ing "
_DECIDES = (
    r"\b(?:we(?:'ve| have)? (?:decided|agreed|settled)|let'?s (?:go|stick) with|decision:"
    r"|(?:we|i) (?:always|never|prefer|do(?:n'?t| not) (?:use|allow|like|do))"
    r"|use \S+(?: \S+)?,? (?:instead of|rather than|not) \S+"
    r"|i(?:'d| would) rather|i (?:already |just )?told you"
    r"|we(?:'re| are|'ll| will) (?:going with|go with|keeping|sticking|staying))\b"
)


def nudge(journal: Journal, prompt: Event) -> str:
    """The line, if the prompt calls for it. The prompt is in the journal already."""
    if prompt.subagent or prompt.data.get("scripted") or not _is_worth_saving(prompt):
        return ""
    earlier = [e for e in journal.context() if e.kind == "prompt" and e.at < prompt.at]
    return frame("", [LINE]) if sum(map(_is_worth_saving, earlier)) < MAX_IN_A_CONTEXT else ""


def provenance(store: Store, quote: str, text: str) -> dict[str, str]:
    """Metadata that makes an agent's note the user's word, if they lately typed that quote."""
    from memhooks.learn.distill.grounding import is_users_word
    from memhooks.learn.wording.pasting import typed_by_user

    for path in reversed(store.local.journals()[-RECENT_SESSIONS:]):
        for event in reversed(read_events(path)):
            if (typed := typed_by_user(event)) and is_users_word(quote, text, typed):
                return {"basis": "user", "quote": quote, "session": event.session}
    return {}


def _is_worth_saving(prompt: Event) -> bool:
    if len(prompt.text) > MAX_PROMPT:
        return False
    typed = users_words(prompt.text).replace("’", "'")
    stated = [part for part in re.findall(r"[^.!?\n]+[.!?]?", typed) if not part.endswith("?")]
    if not stated:
        return False
    corrects = p.starts(_CORRECTS, p.bare(stated[0].strip(), p.LEAD_IN))
    if not (corrects or p.has(_DECIDES, " ".join(stated))):
        return False
    from memhooks.learn.wording.statements import statements

    is_learned_by_code = any(found.kind != "correction" for found in statements(typed))
    return len(content_words(typed)) >= MIN_WORDS and not is_learned_by_code

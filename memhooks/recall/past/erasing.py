"""What forgetting does to past sessions and commits, beyond erasing exact quotations."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from memhooks.base import files
from memhooks.base.events import session_source
from memhooks.base.model import Note
from memhooks.language.prose import plain, sentences
from memhooks.recall.past.ended import EndedWording
from memhooks.recall.past.rank import Ranker
from memhooks.recall.past.sources import COMMITS
from memhooks.store import conversations, told_texts, traces
from memhooks.store.bullet import split
from memhooks.store.conversations import Conversation, Message
from memhooks.store.forgetting import Forgotten, erase_quotes, leftovers
from memhooks.store.index import note_queries, source_tables
from memhooks.store.index.source_tables import TURN
from memhooks.store.journal import Journal
from memhooks.store.quotes import FORGOTTEN, Quotes
from memhooks.store.store import Store

MIN_TRACED = 40  # characters; other sessions may well have said a shorter message too
MIN_WORDS = 3
MAX_TURNS = 200

CardsOf = Callable[[Store], Iterable[str]]  # every text that a project's cards have had

_TOLD_OF_TALK = r"(?:##|(?:- )?(?:Task|Earlier|Latest|Done|Remaining)[a-z ]*:) (.*)"
_LAST_COMMAND = r"(?m)(?<=^- Last command: )[^\r\n]+"
_BEFORE_TASK = r"(?m)^(?=## )"


def forget_source(store: Store, found: Note, cards_of: CardsOf) -> Forgotten:
    """Forget what `sources.with_id` gave: a commit, a turn, or a session with its page's lines."""
    session, _, number = found.id.partition("-")
    if not number:
        store.scope().add_tombstones([found.id])
    if found.topic == COMMITS:
        with store.index().transaction() as db:
            source_tables.remove(db, [found.id])
        store.index().scrub()
        return Forgotten([found], remaining=["The commit itself stays in your repository."])
    conversation = conversations.load(store, session)
    erased = list(conversation.turns())[int(number) - 1] if number else conversation.messages
    # A session that began above several repositories has a share in each.
    done, said = Forgotten([found]), set(erased)
    for each in traces.every_project(store):
        share = conversations.load(each, session)
        if each is store or not said.isdisjoint(share.messages):
            done.stores.append(each)
            _add_wordings(done, each, erased, cards_of)
            done.lines |= _last_commands(share.session, cards_of(each))
            _forget_share(each, share, said, done, whole=not number)
    done.cleared += map(str, erase_quotes(done.stores, done.texts))
    done.remaining = leftovers(done.stores, done.texts)
    source = session_source(conversation.agent, conversation.session)
    done.learned = [] if number else [n for n in store.index().notes() if n.source == source]
    return done


def _forget_share(
    store: Store, share: Conversation, erased: set[Message], done: Forgotten, *, whole: bool
) -> None:
    own = [message for message in share.messages if message in erased]
    times = {message.at for message in own}
    whole = whole and own == share.messages
    lines = [
        line
        for line in note_queries.on_pages(store.index(), "sessions/")
        if line.page.endswith(f"-{share.id[:8]}.md") and (whole or line.at in times)
    ]
    store.scope().add_tombstones([line.id for line in lines] + [share.id] * whole)
    store.update_many((line, None) for line in lines)
    done.notes += lines
    done.cleared += map(str, _blot_out(store, share, own, whole))


def _add_wordings(done: Forgotten, store: Store, said: list[Message], cards_of: CardsOf) -> None:
    """The messages, and the lines of cards that abridge them. Others may say a short one too."""
    drawn = _drawn_from(said, [*cards_of(store), *told_texts.cards(store)])
    done.texts |= {text for text in (*drawn, *(m.text for m in said)) if len(text) >= MIN_TRACED}
    done.lines |= drawn | set(conversations.joined(said).splitlines())


def _drawn_from(messages: list[Message], cards: list[str]) -> set[str]:
    """The lines of those cards that abridge the messages, known by runs of three words."""

    def runs(text: str) -> set[tuple[str, ...]]:
        words = re.findall(r"\w+", plain(text).lower())
        return set(zip(words, words[1:], words[2:], strict=False))

    known = runs(conversations.joined(messages))
    lines = {line for card in cards for line in card.splitlines()}
    values = (found[1] for line in lines if (found := re.match(_TOLD_OF_TALK, split(line)[0])))
    parts = {part.strip() for value in values for part in value.split("→", 1)}
    return {part for part in parts if 2 * len(runs(part) & known) > len(runs(part))}


def _last_commands(session: str, cards: Iterable[str]) -> set[str]:
    """Those of the tasks that the session worked on: a card does not say whose each one is."""
    tasks = (task for card in cards for task in re.split(_BEFORE_TASK, card))
    own = (task for task in tasks if f'"{session}"' in task)
    return {command for task in own for command in re.findall(_LAST_COMMAND, task)} - {FORGOTTEN}


def _erase_from_cards(store: Store, session: str, messages: list[Message]) -> list[Path]:
    """On a card that the session wrote to, even a short line is its own."""
    scope, changed = store.scope(), []
    with scope.lock("cards"):
        for path in scope.listed("cards"):
            text = files.read_text(path)
            if session not in text:
                continue
            left = "".join(
                re.sub(_LAST_COMMAND, FORGOTTEN, task) if _last_commands(session, [task]) else task
                for task in re.split(_BEFORE_TASK, text)
            )
            if (left := Quotes(_drawn_from(messages, [text])).erased(left)) != text:
                scope.write(f"cards/{path.name}", left)
                changed.append(path)
    return changed


def erase_what_repeats(store: Store, note: Note, cards_of: CardsOf) -> Forgotten:
    """For a session line, its turn; for a memory, the sentences that restate it."""
    done, changed = Forgotten(), []
    if conversation := conversations.of_page(store, note.page):
        for turn in (turn for turn in conversation.turns() if turn[0].at == note.at):
            _add_wordings(done, store, turn, cards_of)
            changed += [*_blot_out(store, conversation, turn), *erase_quotes([store], done.texts)]
    elif len((wording := EndedWording.of(note.text)).words) >= MIN_WORDS:
        conversations.follow(store, store.index())
        matches = Ranker(store.index(), TURN, note.text).best(MAX_TURNS)
        for id in {match.source.session for match in matches if match.coverage > 0.5}:
            conversation = conversations.load(store, id)
            messages = [replace(m, text=_without(wording, m.text)) for m in conversation.messages]
            if messages != conversation.messages:
                before, after = map(conversations.joined, (conversation.messages, messages))
                done.lines |= set(before.splitlines()) - set(after.splitlines())
                conversations.save(store, replace(conversation, messages=messages))
                changed.append(conversations.path_of(store, id))
    return replace(done, cleared=[*map(str, changed)])


def _blot_out(
    store: Store, conversation: Conversation, erased: list[Message], whole: bool = False
) -> list[Path]:
    """A turn leaves marks, so that the others keep their numbers and no import fills the gap."""
    left = [replace(m, text=FORGOTTEN) if m in erased else m for m in conversation.messages]
    kept = replace(conversation, messages=[] if whole else left)
    conversations.save(store, kept)
    if events := (journal := Journal(store, conversation.session)).events():
        unsaid = (conversations.unsaid(event) for event in events if not event.command)
        journal.rewrite(unsaid if whole else conversations.without_forgotten_turns(kept, events))
    files.remove(store.local.excerpts(conversation.id))
    cards = _erase_from_cards(store, conversation.session, erased)
    return [conversations.path_of(store, conversation.id), *cards]


def _without(wording: EndedWording, text: str) -> str:
    for sentence in (each for line in text.splitlines() for each in sentences(line)):
        if wording.is_restated_by(sentence):
            text = text.replace(sentence, FORGOTTEN)
    return text

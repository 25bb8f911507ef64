"""A session's page: a line for each turn. All that was said is in its conversation."""

import os
import re
from collections.abc import Iterator
from itertools import zip_longest

from memhooks.base.events import Event
from memhooks.base.model import LEARNED, Note, derived_id, iso, text_hash
from memhooks.base.text import first_few, shortened
from memhooks.language.prose import read_lines, sentences
from memhooks.language.terms import content_words
from memhooks.language.turns import request_of, users_words
from memhooks.learn.conclusions import conclusion
from memhooks.learn.wording.phrases import EVER, bare
from memhooks.learn.wording.statements import Lasting, statements
from memhooks.resume.activity import Turn, commits_in, turns_of
from memhooks.shell.error_reading import error_lines
from memhooks.shell.kinds import purpose
from memhooks.store.bullet import escape
from memhooks.store.conversations import conversation_id
from memhooks.store.intake import clean_text
from memhooks.store.page import file_name
from memhooks.store.quotes import FORGOTTEN
from memhooks.store.store import Store

MAX_REQUEST, MAX_COMMAND, MAX_ERROR = 200, 70, 110
MAX_FILES, MAX_COMMITS, MAX_FAILURES = 5, 4, 2


def compile_page(store: Store, events: list[Event], since: float) -> None:
    """Write the turns that went on after `since`. Earlier lines are the user's to edit."""
    turns = [turn for turn in _real_turns(events) if turn[-1].at > since or not since]
    if not turns:
        return
    told = _told(store, events)
    last_passed = {e.command: e.at for e in events if e.kind == "command" and e.outcome == "passed"}
    notes = {n.text: n for turn in turns for n in _episodes(turn, told, last_passed)}.values()
    if not notes:
        return
    scope = store.scope()
    with scope.lock():
        name = _page_name(store, events[0])
        page = scope.read(name)
        if not page.text:
            store.add_page(name, _heading(page.topic, events), notes)
            return
        written = {note.id: note for note in page.notes()}
        texts = {note.text for note in written.values()}
        for note in notes:
            note.page = name
        store.update_many(
            (written[note.id], {"text": note.text})
            for note in notes
            if note.id in written and note.text not in texts
        )
        store.add_new(n for n in notes if n.id not in written and n.text not in texts)


def _real_turns(events: list[Event]) -> list[Turn]:
    """A prompt that was interrupted and sent again counts once."""
    turns = list(turns_of(events))
    openings = [turn[0].text[:40] for turn in turns[1:]]
    return [
        turn
        for turn, following in zip_longest(turns, openings)
        if turn[0].text[:40] != following or any(e.kind in ("stop", "edit") for e in turn)
    ]


def _page_name(store: Store, first: Event) -> str:
    key = text_hash(first.session)[:8]
    folder, ending = store.scope().path("sessions"), f"-{key}.md"
    names = os.listdir(folder) if folder.is_dir() else []
    known = next((name for name in names if name.endswith(ending)), "")
    title = f"{iso(first.at)[:10]}-{first.agent}-{key}"
    return f"sessions/{known or file_name(title)}"


def _heading(topic: str, events: list[Event]) -> str:
    branches = ", ".join(dict.fromkeys(event.branch for event in events if event.branch))
    about = f"Session {events[0].session}{f' on {branches}' if branches else ''}."
    whole = f"`memhooks show {conversation_id(events[0].session)}` prints all that was said."
    return f"# {topic}\n\n{escape(clean_text(about))} {whole}\n"


def _told(store: Store, events: list[Event]) -> list[str]:
    """What memhooks itself said in this session, which an answer may only be repeating."""
    ids = {id for event in events if event.kind == "told" for id in event.data.get("ids", ())}
    index = store.index() if ids else None
    return [note.text for id in ids if index for note in index.notes(id=id)]


def _episodes(turn: Turn, told: list[str], last_passed: dict[str, float]) -> Iterator[Note]:
    first = turn[0]
    if story := _story(turn, told):
        text = f"{story} {_failures(turn, last_passed)}".rstrip()
        id = derived_id(f"{first.session} {first.at} {first.text} 0")
        yield Note(
            text, kind="episode", source=first.source, author=LEARNED, at=iso(first.at), id=id
        )


def _story(turn: Turn, told: list[str]) -> str:
    prompt = turn[0].text if turn[0].kind == "prompt" else ""
    # A rule is a memory of its own. A copy here would still be recalled once it is superseded.
    rules = [found for found in statements(users_words(prompt)) if found.kind != "correction"]
    asked = _request(prompt, rules)
    answer = next((event.text for event in reversed(turn) if event.kind == "stop"), "")
    concluded = conclusion(answer, told + [bare(rule.text, f"{EVER} ") for rule in rules])
    changed, commits = _changed(turn), commits_in(turn)[-MAX_COMMITS:]
    if not (changed or commits):
        only_acknowledges = not asked and (rules or FORGOTTEN in prompt)
        # A question whose answer added nothing would only crowd out the memory that answers it.
        only_repeats = answer and not concluded and not any(event.command for event in turn)
        if only_acknowledges or only_repeats or len(content_words(f"{asked} {concluded}")) < 3:
            return ""
    parts = {"Asked": asked, "Concluded": concluded, "Changed": changed}
    labelled = [f"{label}: {text}" for label, text in parts.items() if text] + commits
    return " ".join(map(_closed, labelled))


def _request(prompt: str, rules: list[Lasting]) -> str:
    """The user's own sentences go before what they pasted."""
    scanned = read_lines(request_of(prompt))
    lines = [line.raw for line in scanned if line.kind in ("text", "item", "heading")]
    kept = []
    for line in sorted(lines, key=lambda line: not _is_words(line)):
        for sentence in sentences(line):
            rule = next((rule for rule in rules if rule.sentence in sentence), None)
            if FORGOTTEN not in sentence:
                kept.append(rule.request if rule else sentence)
    return shortened(" ".join(kept), MAX_REQUEST)


def _is_words(line: str) -> bool:
    """Rather than a pasted command or log line."""
    plain = re.findall(r"(?<!\S)[^\W\d_][\w'’]*[,.?!:]*(?!\S)", line)
    return not line.startswith(("  ", "\t", "❯", "$")) and len(plain) >= 0.6 * len(line.split())


def _changed(turn: Turn) -> str:
    edited = (path for event in turn if event.kind == "edit" for path in event.files)
    paths = list(dict.fromkeys(path for path in edited if not os.path.isabs(path)))
    return first_few(paths, MAX_FILES)


def _failures(turn: Turn, last_passed: dict[str, float]) -> str:
    failures: dict[str, str] = {}
    for event in turn:
        if event.outcome == "failed" and purpose(event.command) != "look":
            command = shortened(re.sub(r"^cd \S+ && ", "", event.command), MAX_COMMAND)
            error = "".join(error_lines(event.output)[:1]).replace(f"{event.worktree}/", "")
            later = " (passed later)" if last_passed.get(event.command, 0) > event.at else ""
            said = f" with “{shortened(error, MAX_ERROR)}”" if error else ""
            failures.setdefault(command, f"`{command}`{said}{later}")
    return f"Failed: {'; '.join(list(failures.values())[:MAX_FAILURES])}" if failures else ""


def _closed(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…", "。")) else f"{text}."

"""Importing a memfmt folder, which is what mengram keeps."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

from memhooks.base.errors import MemhooksError
from memhooks.base.model import LEARNED, Note
from memhooks.exchange import peers
from memhooks.exchange.peers import Batch, Document, kept, reading, whole_day
from memhooks.language.dates import dates_in
from memhooks.procedures import book, runs
from memhooks.procedures.model import Precondition, PreconditionKind, step_command
from memhooks.shell.kinds import purpose
from memhooks.shell.parse import parse
from memhooks.store.entities import DASH, listed
from memhooks.store.store import Store

FOLDERS = ("entities", "episodes", "procedures")
IMPORTED = "Imported from memfmt."

_TYPED = re.compile(rb"(?im)^(?:memfmt|mengram)_type *:")
_RELATION = re.compile(r"(.{1,60}?) (→|←) \[\[(?:[^\]|]*\|)?([^\]]+)\]\](?: — (.*))?")
_KNOWLEDGE = re.compile(r"\*\*\[([^\]]*)\] (.*?)\*\*(.*)", re.S)
_COUNTS = re.compile(r" ?\((\d{1,9})✓/(\d{1,9})✗\)$")
_WINDOW = re.compile(r"\b(since|until) (\d{4}(?:-\d\d){0,2}|[A-Z][a-z]+ \d{4})\b")
_PRECONDITION = re.compile(
    r"run `(?P<after>.+)` first|run it with `(?P<with>.+)`|be on branch (?P<branch>\S+)"
    r"|have a clean worktree(?P<clean>)|(?:check: )?(?P<check>.+)"
)


class _Procedure(NamedTuple):
    name: str
    triggers: list[str]
    steps: list[str]
    preconditions: list[Precondition]
    counts: dict[str, tuple[int, int]]  # passed and failed, by step; under "" for the whole


def recognises(path: Path) -> bool:
    if not path.is_dir():
        return False
    firsts = (next((path / folder).glob("[!.]*.md"), None) for folder in FOLDERS)
    return any(file and _is_typed(file) for file in (path / "MEMORY.md", *firsts))


def read(store: Store, path: Path) -> list[Note]:
    typed = {file: peers.document(file) for file in peers.markdown_files(path) if _is_typed(file)}
    if not typed:
        raise MemhooksError(f"no file under {path} has a memfmt_type")
    kinds = {file: d.field("memfmt_type", "mengram_type").lower() for file, d in typed.items()}
    batch, procedures = Batch(store), []
    for file in sorted(typed, key=lambda file: kinds[file] != "entity"):
        document = typed[file]._replace(title=typed[file].title or file.stem)
        source = f"memfmt:{file.relative_to(path).as_posix()}"
        with reading(file):
            match kinds[file]:
                case "entity":
                    _add_entity(batch, document, source)
                case "episode":
                    batch.add(_episode(document, source))
                case "procedure":
                    procedures.append(_procedure(document))
                    batch.add(_about(document, procedures[-1], source))
                case "profile":
                    facts = {note.text for note in batch.notes}
                    for block in (block for block in document.blocks if block.text not in facts):
                        batch.add(Note(block.text, "profile", "identity", source=source))
                case other if other != "index":
                    raise MemhooksError("its front matter gives no known memfmt_type")
    # Both ends may list one relation.
    batch.notes = list({(n.topic, n.text, n.at, n.since): n for n in batch.notes}.values())
    added = batch.write()
    for procedure in procedures:
        _save(store, procedure)
    return added


def _is_typed(file: Path) -> bool:
    if not file.is_file():
        return False
    with open(file, "rb") as opened:
        start = opened.read(2_000).replace(b"\r", b"\n")
    return bool(_TYPED.search(start)) and b"---" in start[:20]


def _add_entity(batch: Batch, document: Document, source: str) -> None:
    aliases = listed(document.front.get("aliases"))
    topic = batch.entity(document.title, document.field("entity_type"), aliases)
    previous = None
    for block in document.blocks:
        knowledge = _KNOWLEDGE.match(block.text)
        if block.marker and (relation := _RELATION.fullmatch(block.text)):
            verb, arrow, other, detail = relation.groups("")
            subject, target = (topic, other) if arrow == "→" else (other, topic)
            window = {word: _day(date, word == "until") for word, date in _WINDOW.findall(detail)}
            detail = re.sub(r"(?:^|, )(?:since|until) \d{4}-\d\d-\d\d", "", detail)
            batch.relate(subject, verb, target, detail, source=source, **window)
        elif knowledge:
            text = f"{knowledge[2]}{knowledge[3]}".removeprefix(DASH)
            batch.add(Note(text, topic, source=source, metadata={"knowledge": knowledge[1]}))
        elif previous and block.text.startswith("```"):
            batch.add(replace(batch.notes.pop(), text=f"{previous}\n{block.text}"))
        else:
            batch.add(Note(block.text, topic, source=source))
        previous = knowledge and batch.notes[-1].text


def _day(date: str, last: bool) -> str:
    date = next((written.iso for written in dates_in(date) if written.year), date)
    return whole_day(date, last=last) if date[0].isdigit() else ""


def _episode(document: Document, source: str) -> Note:
    outcome = _labelled(document, "Outcome") or document.field("outcome")
    told = [b.marker + b.text for b in document.blocks if not b.text.startswith("**Outcome**")]
    is_cut = told and told[0].startswith(document.title.partition("…")[0])
    people = list(listed(document.front.get("participants")))
    lines = told if is_cut else [document.title, *told]
    return Note(
        "\n".join([*lines, f"Outcome: {outcome}"] if outcome else lines),
        document.field("topic") or "episodes",
        "episode",
        source=document.field("source") or source,
        at=document.field("happened"),
        timeline=True,
        metadata=kept(
            entities=people,
            valence=document.field("valence"),
            importance=document.field("importance"),
        ),
    )


def _labelled(document: Document, label: str) -> str:
    lines = (b.text for b in document.blocks if b.text.lower().startswith(f"**{label.lower()}**"))
    return next(lines, "")[len(label) + 4 :].lstrip(" —–-:")


def _procedure(document: Document) -> _Procedure:
    whole = [int(document.field(key) or 0) for key in ("success_count", "fail_count")]
    steps, counts = [], {"": (whole[0], whole[1])}
    for block in document.under("steps"):
        action, dash, detail = _COUNTS.sub("", block.text).partition(DASH)
        steps.append(f"{action}{dash}`{detail}`" if _is_command(detail) else action + dash + detail)
        if record := _COUNTS.search(block.text):
            counts[steps[-1]] = (int(record[1]), int(record[2]))
    commands = [command for command in map(step_command, steps) if _is_command(command)]
    by_purpose = {
        kind: [c for c in commands if purpose(c) == kind] for kind in ("workflow", "other")
    }
    triggers = [*listed(document.front.get("triggers"))] or by_purpose["workflow"]
    listed_above = [block.text for block in document.under("") if block.marker]
    name = re.sub(r" \(v\d+ · [^)]*\)$", "", document.title)
    preconditions = list(map(_precondition, listed_above))
    procedure = _Procedure(name, triggers or by_purpose["other"][-1:], steps, preconditions, counts)
    texts = [name, *procedure.triggers, *steps, *listed_above]
    fits = len(texts) <= book.MAX_RULES and max(map(len, texts)) <= book.MAX_TEXT
    return procedure if fits else procedure._replace(triggers=[])


def _is_command(text: str) -> bool:
    """Whether it parses as a command and has no opening capital or article, as prose would."""
    is_prose = re.search(r"^[^a-z./]|`| (?:the|an?|to|for|is|it|that) |\.$(?<! \.)", text)
    return bool(text) and not is_prose and any(command.proven for command in parse(text))


def _precondition(text: str) -> Precondition:
    found = _PRECONDITION.fullmatch(text)
    assert found and found.lastgroup
    return Precondition(cast(PreconditionKind, found.lastgroup), found[found.lastgroup])


def _about(document: Document, procedure: _Procedure, source: str) -> Note:
    """A note for the fields that our procedures lack, or for all if there is no command to gate."""
    labels = ("When", "Last failure", "Last success")
    lines = [f"{label}: {text}" for label in labels if (text := _labelled(document, label))]
    passed, failed = procedure.counts[""]
    if not procedure.triggers:
        lines += [f"Before: {precondition.value}" for precondition in procedure.preconditions]
        lines += [f"{n}. {block.text}" for n, block in enumerate(document.under("steps"), 1)]
        lines += [f"Passed {passed}, failed {failed}"]
    lines += [block.text for block in document.under("evolution")]
    return Note(
        "\n".join([f"Procedure: {procedure.name}", *lines]),
        "procedures",
        source=source,
        metadata=kept(entities=list(listed(document.front.get("entities")))),
    )


def _save(store: Store, new: _Procedure) -> None:
    versions = [v for old in book.pages(store) if old.name == new.name for v in old.versions]
    # What the user has changed or removed since an earlier import stays so.
    is_known = any(v.why == IMPORTED or v.steps == tuple(new.steps) for v in versions)
    if new.triggers and not is_known:
        procedure = book.save(
            store,
            new.name,
            new.triggers,
            new.steps,
            new.preconditions,
            author=LEARNED,
            why=IMPORTED,
        )
        for step, (passed, failed) in new.counts.items():
            runs.add_past(store, procedure, passed, failed, "memfmt", step)

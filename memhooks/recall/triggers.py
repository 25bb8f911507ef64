"""The notes that are tied to a call, a file or an error, and so need no ranking."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from memhooks.base.errors import MemhooksError
from memhooks.base.events import Event
from memhooks.base.globs import is_glob, matches_glob
from memhooks.base.model import Note
from memhooks.base.text import both_ends
from memhooks.language.actions import asks_for
from memhooks.shell.kinds import CHECKS, purpose_of
from memhooks.shell.match import is_named, named
from memhooks.shell.scripts import opened
from memhooks.store.index import row_queries
from memhooks.store.index.database import Index
from memhooks.store.index.postings import PATTERN

MAX_TIED = 40
MAX_TRIGGERS, MAX_LENGTH = 20, 500
MIN_ERROR = 3  # letters or digits
LAST_WORDS = 2000  # characters of an output that may hide a failure, as behind `| tail`
MAX_OUTPUT = 1_000_000  # characters, from both ends
# A note that mentions one of these does not say which of the many it means.
AMBIGUOUS = ("index", "main", "mod", "lib", "__init__", "readme", "utils", "types", "config", "app")


class Patterns(NamedTuple):
    """The triggers that are matched rather than looked up, the newest note's first."""

    rows: list[int]
    notes: dict[int, Note]
    calls: list[tuple[str, str, Note]]  # each trigger, after its program's name
    errors: list[tuple[str, Note]]
    globs: list[tuple[str, Note]]
    has_signatures: bool


def checked(note: Note) -> Note:
    """The note, unless one of its triggers could never fire or always would."""
    for name, texts in {"on": note.on, "on-error": note.on_error, "expect": [note.expect]}.items():
        if len(texts) > MAX_TRIGGERS or any(len(text) > MAX_LENGTH for text in texts):
            raise MemhooksError(
                f"{name} takes up to {MAX_TRIGGERS} triggers of up to {MAX_LENGTH} characters"
            )
    for trigger in note.on:
        if not (command := named(trigger)) or not re.search(r"\w", "".join(command.words)):
            raise MemhooksError(
                f"{trigger!r} names no command or tool: write it as 'gh pr create' "
                "or 'mcp__linear__create_*'"
            )
    for error in note.on_error:
        if len(re.findall(r"\w", error)) < MIN_ERROR:
            raise MemhooksError(f"the error text {error!r} is too short: most output holds it")
    if note.expect and not note.on:
        raise MemhooksError("expect needs a command or tool to be expected on: give `on` too")
    return note


def for_command(index: Index, line: str, cwd: str) -> list[Note]:
    """Inside a project's scripts only what ships counts: the agent cannot change the rest."""
    if not (calls := _patterns(index).calls):
        return []
    commands = [
        command
        for command in opened(line, cwd)
        if not command.depth or command.is_wrapped or purpose_of(command) == "workflow"
    ]
    words = {"", *(word for command in commands for word in command.words[:2])}
    return [
        note
        for word, trigger, note in calls
        if word in words and any(is_named(trigger, command) for command in commands)
    ]


def for_tool(index: Index, tool: str) -> list[Note]:
    """Hosts join an MCP tool's name to its server's in several ways, and any of them will do."""
    name = _tool_name(tool)
    wanted = ((_tool_name(t), note) for _, t, note in _patterns(index).calls if " " not in t)
    return [
        note
        for pattern, note in wanted
        if fnmatchcase(name, pattern) or ("_" in pattern and fnmatchcase(name, f"*_{pattern}"))
    ]


def conforms(note: Note, call: str) -> bool:
    """Whether the call holds the text that the note expects, in any case, spacing and quotes."""
    pattern = r"[\s\"'\\=]*".join(map(re.escape, re.sub(r"[\s\"'\\=]+", "", note.expect)))
    if note.expect.startswith("-"):  # `-s` is not in "list-sort", nor `--draft` in `--draft=false`
        is_one_long = re.fullmatch(r"--[\w-]+", note.expect)
        pattern = rf"(?<![\w-]){pattern}" + r"(?![\w-]|=false)" * bool(is_one_long)
    return bool(pattern and re.search(pattern, call, re.IGNORECASE))


def can_wait(note: Note) -> bool:
    """Whether a model has tied it to a check that it expects more work with, and not an option.

    "Run the slow tests too" is no reason to stop the quick ones.
    """
    is_distilled = note.metadata.get("distilled") and note.is_untouched
    if not (is_distilled and re.fullmatch(r"\w[^=]*", note.expect) and " -" not in note.expect):
        return False
    return all((command := named(on)) and purpose_of(command) in CHECKS for on in note.on)


def for_action(index: Index, prompt: str) -> list[Note]:
    """The habits whose command or tool the prompt asks for."""
    if not (calls := [call for call in _patterns(index).calls if not call[2].is_lesson]):
        return []
    return [note for _, trigger, note in calls if asks_for(prompt, _action(trigger))]


def for_error(index: Index, output: str, failed: bool = False) -> list[Note]:
    """Those whose error text is in the output, then those that know its error by signature."""
    patterns, found = _patterns(index), []
    if patterns.errors:
        printed = _plain(both_ends(output, MAX_OUTPUT))
        found = [note for error, note in patterns.errors if error in printed]
    if patterns.has_signatures:
        from memhooks.shell.error_reading import signature

        if mark := signature(output if failed else output[-LAST_WORDS:], failed=failed):
            found += _with_keys(index, [f"error:{mark}"])
    return found


def is_printed(note: Note, event: Event) -> bool:
    """Whether a journalled command shows the note's error."""
    if "error" in note.metadata and note.metadata["error"] == event.data.get("error"):
        return True
    printed = _plain(event.output)
    return any(_plain(error) in printed for error in note.on_error)


def for_files(index: Index, paths: Sequence[str]) -> Iterator[Note]:
    """The closest first: given the file, naming it, by a glob or folder, naming a folder."""
    globs = _patterns(index).globs
    for path in paths:
        parts = path.split("/")
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        if len(parts) > 1 and parts[-1].partition(".")[0].lower() in AMBIGUOUS:
            endings.pop()
        folders = ["/".join(parts[:end]) for end in range(len(parts) - 1, 0, -1)]
        yield from _with_keys(index, [f"file:{path}", *(f"mention:{end}" for end in endings)])
        yield from (note for glob, note in globs if matches_glob(glob, path))
        keys = [f"file:{folder}" for folder in folders]
        yield from _with_keys(index, keys + [f"mention:{f}" for f in folders[:2] if "/" in f])


def _with_keys(index: Index, keys: list[str]) -> list[Note]:
    return list(index.notes_at(row_queries.with_trigger(index, keys, MAX_TIED)).values())


def _patterns(index: Index) -> Patterns:
    """Kept in memory. A note that changes gets a new row, so the rows tell when to build anew."""
    rows = row_queries.all_with_trigger(index, PATTERN)
    known: Patterns | None = index.held.get("patterns")
    if known and known.rows == rows:
        return known
    notes = known.notes if known else {}
    notes = notes | index.notes_at([row for row in rows if row not in notes])
    notes = {row: notes[row] for row in reversed(rows) if row in notes}
    index.held["patterns"] = patterns = Patterns(
        rows,
        notes,
        [(_needed_word(t), t, note) for note in notes.values() for t in note.on],
        [(_plain(e), note) for note in notes.values() for e in note.on_error if e.strip()],
        [(glob, note) for note in notes.values() for glob in note.files if is_glob(glob)],
        any("error" in note.metadata for note in notes.values()),
    )
    return patterns


def _needed_word(trigger: str) -> str:
    program = command.words[0] if (command := named(trigger)) else ""
    return "" if is_glob(program) else program


def _tool_name(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name.lower()).removeprefix("mcp_")


def _action(trigger: str) -> tuple[str, ...]:
    """The words that say what is done: ("pr", "create") of `gh pr create`."""
    if "__" in trigger or not (command := named(trigger)):
        return tuple(re.findall("[a-z]+", trigger.lower().rpartition("__")[2]))
    words = [word.removeprefix("--") for word in command.words if re.match("(?:--)?[a-z]", word)]
    return tuple(words[1:] or [word.partition(".")[0] for word in words])


def _plain(text: str) -> str:
    """In one case and spacing, and without a terminal's colours."""
    return " ".join(re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text).casefold().split())

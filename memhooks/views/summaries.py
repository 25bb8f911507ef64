"""A page at three levels of detail: a line, an outline, the whole."""

from memhooks.base.model import Note
from memhooks.base.secrets.redaction import redact
from memhooks.base.text import counted, cut
from memhooks.store.bullet import OPEN, split
from memhooks.store.page import Page

OUTLINE_ITEMS = 12


def page_at_level(page: Page, level: int) -> str:
    if level >= 3:
        return redact(_whole(page))
    current = [note for note in page.notes() if note.holds()]
    count = counted(len(current), "memory", "memories")
    heading = f"{page.topic} ({page.scope}, {count})"
    if level == 1:
        return f"{heading}: {_brief(current[0].text)}" if current else heading
    items = [f"- {_brief(note.text)}" for note in current[:OUTLINE_ITEMS]]
    if len(current) > OUTLINE_ITEMS:
        items.append(f"- and {len(current) - OUTLINE_ITEMS} more")
    sections = [words for _, depth, words in page.headings if depth > 1]
    return "\n".join([heading, *items, *([f"Sections: {', '.join(sections)}"] if sections else [])])


def note_at_level(note: Note, level: int) -> str:
    if level == 1:
        return f"{note.id}: {_brief(note.text)}"
    record = note.record()
    names = [name for name in record if name != "text"] if level >= 3 else ["id", "topic", "source"]
    return "\n".join([note.text, *(f"  {name}: {record[name]}" for name in names)])


def _brief(text: str) -> str:
    return cut(redact(text), 80)


def _whole(page: Page) -> str:
    """The page's text, with each memory's id and state in place of its hidden fields."""
    lines = [f"{split(line)[0]}\n" if OPEN in line else line for line in page.lines]
    for bullet in page.bullets:
        note = page.note(bullet)
        labels = [note.id, note.at[:10], note.source, "" if note.holds() else "no longer true"]
        lines[bullet.start : bullet.end] = [""] * (bullet.end - bullet.start)
        lines[bullet.start] = f"{bullet.marker}{note.text} [{', '.join(filter(None, labels))}]\n"
    return "".join(lines).replace("\r\n", "\n").rstrip()

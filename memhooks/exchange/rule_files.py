"""Instruction files: CLAUDE.md, AGENTS.md, and the rules of Cursor, Copilot and other agents."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memhooks.base import files
from memhooks.base.errors import MemhooksError
from memhooks.base.model import Note, derived_id
from memhooks.language.prose import read_lines
from memhooks.store.index import note_queries
from memhooks.store.intake import clean_text
from memhooks.store.page import Page
from memhooks.store.store import Store

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

MAX_BYTES = 2**20
MAX_ATTACHED = 700  # a longer list is cut into its items
MAX_LABEL = 60
_COLONS = (":", ":**", "：")

# Hidden, but where agents keep their rules and what else can be imported.
AGENT_FOLDER = re.compile(
    r"\.(?:agents?|amazonq|augment|claude|clinerules|codex|continue|cursor|devin|gemini|github"
    r"|junie|kilocode|kiro|qwen|roo|trae|windsurf)"
)
# Such a file rules the folder that it is in.
_FOLDERS_OWN = r"(?:CLAUDE|AGENTS?|GEMINI|QWEN|WARP)(?:\.local|\.override)?\.md"
_RULE_FILE = re.compile(
    rf"(?:[^A-Za-z]{_FOLDERS_OWN}|/\.[a-z]*rules|(?i:(?:copilot-|\.)instructions\.md|\.mdc)"
    rf"|/(?:{AGENT_FOLDER.pattern}/(?:rules[\w-]*|steering)|\.clinerules)/.+\.md"
    r"|/\.junie/guidelines\.md)$"
)
_ALWAYS = r"(?mi)^(?:alwaysApply|trigger|inclusion):[ \t\"']*(?:true|always)"
_GLOBS = r"(?mi)^(?:globs|paths|applyTo|fileMatchPattern):(.*(?:\n[ \t\]-].*)*)"
_NO_GLOB = ("", "null", "~", "*", "**", "**/*")
# Under such a heading, a line means the opposite of what it says by itself.
_FORBIDS = re.compile(
    r"(?i)\b(?:don['’]?ts?|not|never|avoid|forbidden|prohibited|banned|bad|wrong|incorrect"
    r"|anti\S+|nie(?:mals)?|nicht|verboten|jamais|ne pas|interdit|nunca|pro[hi]+bido|не|нельзя)\b"
    r"|[❌🚫⛔]|禁|不要|いけない|しないこと|금지"
)
# The last line is for tables of contents, and badges.
_ONLY_POINTS_ELSEWHERE = re.compile(
    r"This file provides guidance to|@\S+$|[\W_]*$"
    r"|(?:See )?\**\[[^\]]+\]\([^)]+\.md\)\**(?:\s*[—–:-].*| for details\.?)?$"
    r"|(?:(?:\[[^\]]*\]\(#[^)]*|\[?!\[[^\]]*\]\([^)]*(?:\)\]\([^)]*)?)\)[\s;|·]*)+$"
)


def is_rule_file(path: Path) -> bool:
    # In another case, as docs/agents.md, it is an ordinary page unless an agent would look there.
    folder = path.absolute().parent
    is_loaded = re.fullmatch(_FOLDERS_OWN, path.name, re.IGNORECASE) and (
        AGENT_FOLDER.fullmatch(folder.name) or (folder / ".git").exists()
    )
    return bool(is_loaded or _RULE_FILE.search(path.absolute().as_posix())) and path.is_file()


def import_rule_file(store: Store, path: Path) -> list[Note]:
    """Import into the recall tier, since anyone may have written it. Dropped rules are removed."""
    target = path.resolve()
    if path.is_symlink() and target.is_relative_to(store.project.root) and is_rule_file(target):
        path = target  # so CLAUDE.md and the AGENTS.md that it links to are one source
    page, source = read_page(path), store.project.relative(str(path.absolute()))
    globs = _within(_own_folder(source), _globs(page))
    notes = [
        Note(text, kind="preference", cues=headings, files=globs)
        for headings, text in statements(page)
    ]
    return _bring_up_to_date(store, _topic(path), source, notes)


def read_page(path: Path) -> Page:
    files.check_size(path, MAX_BYTES, "import it with --format documents")
    text = clean_text(files.read_text(path)).replace("\xa0", " ")
    if re.search(r"(?m)^<{7} ", text) and re.search(r"(?m)^>{7} ", text):
        raise MemhooksError(f"{path} has a merge conflict: resolve it first")
    return Page(text, path.name)


def _topic(path: Path) -> str:
    # A page called CLAUDE.md or AGENTS.md would itself be loaded by agents working near it.
    return f"{path.stem.lstrip('.')} rules"


def _globs(page: Page) -> list[str]:
    """Cursor writes its patterns unquoted, which is not YAML."""
    front = "".join(page.lines[: page.front.stop])
    if re.search(_ALWAYS, front) or not (entry := re.search(_GLOBS, front)):
        return []
    listed = re.sub(r"(?m)(?:^|\s)#.*|^\s*[->|]+", "", entry[1]).strip()
    listed = re.sub(r"(?s)\A\[(.*)\]\Z", r"\1", listed)
    listed = re.sub(r"(\*\S*) +(?=\S*\*)", r"\1,", listed)  # else a space is part of a name
    globs = (glob.strip(" \t\r\"'") for glob in re.findall(r"(?:\{[^{}]*\}|[^,\n])+", listed))
    return [glob for glob in globs if glob not in _NO_GLOB]


def _own_folder(source: str) -> str:
    """`web/` for web/AGENTS.md or web/.cursor/rules/a.mdc, which rule no other folder."""
    nested = re.match(rf"((?:[^./:][^/:]*/)+)(?:{_FOLDERS_OWN}$|{AGENT_FOLDER.pattern}/)", source)
    return nested[1] if nested else ""


def _within(folder: str, globs: list[str]) -> list[str]:
    if not folder:
        return globs
    anchored = (glob if "/" in glob else f"**/{glob}" for glob in globs)
    return [folder + glob.removeprefix(folder) for glob in anchored] or [f"{folder}**"]


def statements(page: Page) -> Iterator[tuple[list[str], str]]:
    """Each paragraph, list item, table row and code block, with the heading that it is under."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    lines = _as_markdown("".join(page.lines[page.front.stop :]))
    tree = SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse("\n".join(lines)))

    def text_of(node: SyntaxTreeNode) -> str:
        if node.type in ("fence", "code_block"):
            return f"\n{node.content.strip()}\n"
        if node.type == "inline":
            return " ".join(node.content.split())
        joint = "; " if node.type.endswith("list") else " "
        return joint.join(filter(None, map(text_of, node.children)))

    trail: dict[str, str] = {}  # the headings above, by their tags
    lead = ""
    for node in [*tree.children, SyntaxTreeNode([])]:
        whole, headings = text_of(node).strip(), [*trail.values()][-1:]
        introduced = _can_be_introduced(node)
        if lead and not introduced:
            yield headings, lead
        if node.type == "heading":
            trail = {tag: text for tag, text in trail.items() if tag < node.tag}
            trail, parts = trail | ({node.tag: whole} if whole else {}), []
        elif node.type == "table":
            names, *rows = (
                [*map(text_of, r.children)] for part in node.children for r in part.children
            )
            parts = ["; ".join(map(": ".join, zip(names, row, strict=False))) for row in rows]
        elif node.type.endswith("list") and (not lead or len(whole) > MAX_ATTACHED):
            parts = [text_of(child).strip() for child in node.children]
        elif node.type == "paragraph" and _is_label(whole, node.next_sibling):
            whole, parts = f"{whole}:", []
        else:
            parts = [] if whole.endswith(_COLONS) and not introduced else [whole]
        warning = [f"{heading}:" for heading in _forbidding([*trail.values()])]
        for part in parts:
            if not _ONLY_POINTS_ELSEWHERE.match(part):
                yield headings, " ".join(filter(None, [*warning, lead if introduced else "", part]))
        lead = whole if node.type == "paragraph" and not parts else ""


def _as_markdown(text: str) -> Iterator[str]:
    """Some rule files are laid out in XML tags. One that forbids what it holds is a heading."""
    closing = None
    for line in read_lines(text):
        plain = line.raw.rstrip()
        tag = re.fullmatch(r"<([a-z][\w-]*)( [^<>]*)?>", plain)
        words = " ".join(re.findall(r"[a-z]+", plain)) if tag else ""
        if line.kind == "code":
            yield plain
        elif plain == closing:
            closing = None
            yield "######"
        elif tag and _FORBIDS.search(words):
            closing = f"</{tag[1]}>"
            yield f"###### {words}"
        else:
            plain = re.sub(r"^</?[a-z][\w-]*(?: [^<>]*)?>|</[a-z][\w-]*>$", "", plain)
            yield re.sub(r"^(\s*)[•◦▪●○■‣・–]\s*", r"\1- ", plain)


def _can_be_introduced(node: "SyntaxTreeNode") -> bool:
    return node.type.endswith("list") or node.type in ("fence", "code_block", "table")


def _is_label(paragraph: str, after: "SyntaxTreeNode | None") -> bool:
    """Whether it is a line such as **Don't** above a list, which does without a colon."""
    is_sentence = paragraph.endswith(_COLONS) or re.search(r"[.!?。]\W*$", paragraph)
    is_short = len(paragraph) < MAX_LABEL and not _ONLY_POINTS_ELSEWHERE.match(paragraph)
    return bool(after and _can_be_introduced(after) and is_short and not is_sentence)


def _forbidding(headings: list[str]) -> list[str]:
    """The nearest that forbids. A sentence, or "Do's and don'ts", leaves that to those below it."""
    above = (h for h in headings[:-1] if not re.search(r"(?i)\b(?:and|vs|or)\b|[&/,.]", h))
    return [heading for heading in (*above, *headings[-1:]) if _FORBIDS.search(heading)][-1:]


def _bring_up_to_date(store: Store, topic: str, source: str, notes: list[Note]) -> list[Note]:
    """Ids come from the file's words, so a memory that the user has edited is still known."""
    for note in notes:
        note.topic, note.source = topic, source
        note.id = derived_id(f"{source} {clean_text(note.text)}")
    stated = {note.id: note for note in notes}
    index = store.index()
    known = note_queries.matching(index, scope="project", topic=topic)
    ours = {note.id: note for note in known if note.source == source}
    # Many projects keep one set of rules in a copy for each agent.
    others = note_queries.matching(index, scope="project", kind="preference")
    said = {(n.text, *n.files) for n in others if n.source != source and n.topic.endswith(" rules")}
    added = store.add_new(
        note
        for id, note in stated.items()
        if id not in ours and (clean_text(note.text), *note.files) not in said
    )
    dropped = (note for id, note in ours.items() if id not in stated and note.tier != "core")
    store.update_many((note, None) for note in dropped)
    # If they differ among themselves, the user has set some.
    if notes and (globs := notes[0].files) and len({(*n.files,) for n in ours.values()}) == 1:
        moved = (note for id, note in ours.items() if id in stated and note.files != globs)
        store.update_many((note, {"files": globs}) for note in moved)
    return added

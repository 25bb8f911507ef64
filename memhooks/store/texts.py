"""The text files of a scope, taken as a whole: what history, sync and trust are about."""

import re

from memhooks.base.model import composed

Tree = dict[str, str]  # path within the scope -> text


def folded(name: str) -> str:
    """The same for two paths that are one file on macOS or Windows."""
    return composed(name).casefold()


def is_text(name: str) -> bool:
    return name == "FORMAT" or name.lower().endswith((".md", ".json", ".txt"))


def is_editors(file_name: str) -> bool:
    """Whether it is a lock, backup or resource fork that an editor or macOS left beside a file."""
    is_autosave = file_name.startswith("#") and file_name.endswith("#")
    return file_name.startswith((".#", "._", "~$")) or file_name.endswith("~") or is_autosave


def is_conflict_copy(name: str) -> bool:
    """Whether Dropbox, Nextcloud, ownCloud, Syncthing or our own sync gave a file that name."""
    marks = r"conflicted copy|[._](?:sync-)?conflict-\d{8}|\((?:case )?conflict\b"
    return "onflict" in name and bool(re.search(marks, name, re.IGNORECASE))


def is_kept(name: str) -> bool:
    """Whether history and sync include it. Hidden files belong to editors, or to git."""
    parts = name.replace("\\", "/").split("/")
    is_visible = all(part and not part.startswith(".") for part in parts)
    return is_text(name) and is_visible and not is_editors(parts[-1])


def is_utf8(text: str) -> bool:
    """Whether a name or text from `decode` came from valid UTF-8."""
    return text.isascii() or text.encode(errors="replace").decode() == text


def decode(content: bytes) -> str:
    """`encode` gives the same bytes back, UTF-8 or not."""
    return content.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def difference(before: Tree, after: Tree) -> list[str]:
    """The lines of a unified diff."""
    from difflib import unified_diff

    lines: list[str] = []
    for name in sorted(before.keys() | after.keys()):
        old, new = (tree[name].splitlines() if name in tree else [] for tree in (before, after))
        was, now = (name if name in tree else "(none)" for tree in (before, after))
        lines += unified_diff(old, new, was, now, n=1, lineterm="")
    return lines

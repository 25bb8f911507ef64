"""Tells an untracked scratch file from one that was only never added."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress

from memhooks.procedures.fingerprint import Fingerprint, Worktree

# In these languages a file is part of its folder's package without being imported.
_BY_FOLDER = (".go", ".java", ".kt", ".swift", ".cs")
SOURCE_SUFFIXES = (
    *_BY_FOLDER,
    *(".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".rs", ".rb", ".c", ".cc", ".cpp"),
    *(".h", ".php", ".sh", ".vue", ".svelte", ".ex", ".toml"),
)
_SCRATCH = (
    r"(?i)(?:^|[/_.-])(?:scratch|tmp|temp|notes?|todo|repro|debug)(?:[/_.\d-]|$)"
    r"|\.(?:md|txt|log|out|bak|orig|rej|swp|patch|diff)$"
)
_DECLARED = r"(?m)^(?:\w+ )*(?:func|fun|type|class|struct|interface|enum|const|var) (\w{3,})"
_IMPORTS = r"^\s*(?:import|from|#include|(?:pub )?(?:use|mod)|require\w*|source)\b.*\b{0}\b"
_NAMES_PATH = r"""/{0}(?:\.\w+)?["']"""
_MAX_SEARCHED, _MAX_READ = 20, 100_000  # files, and characters of each


def without_scratch(
    changed: list[str], then: Fingerprint, shipped: Fingerprint, worktree: Worktree
) -> list[str]:
    """The changes that matter, between what a check ran on and what is shipped."""
    if not (worktree.has_git and shipped.commit):
        return changed
    untracked = worktree.untracked_in_both(changed, then, shipped)
    # A deploy takes the worktree as it is, so there only a file's name can excuse it.
    is_deployed = shipped is worktree.now
    stays = {p for p in untracked if p in shipped.marks and not (is_deployed and _is_named_so(p))}
    sources = sorted(path for path in untracked - stays if path.endswith(SOURCE_SUFFIXES))
    stays |= {path for path in sources[:_MAX_SEARCHED] if _is_used(path, shipped, worktree)}
    return [path for path in changed if path in stays or path not in untracked]


def _is_named_so(path: str) -> bool:
    return bool(re.search(_SCRATCH, path))


def _is_used(path: str, shipped: Fingerprint, worktree: Worktree) -> bool:
    """Whether tracked code imports the file, or uses a name that it declares."""
    folder, name = posixpath.split(path)
    stem, suffix = posixpath.splitext(name)
    if suffix in _BY_FOLDER:
        declared = set(_declared(f"{worktree.root}/{path}")) - {"main", "init"}
        if declared and worktree.lines_with(declared, [f"{folder or '.'}/*{suffix}"], shipped):
            return True
    is_package = stem in ("__init__", "index", "mod") or suffix == ".go"
    if not (module := posixpath.basename(folder) if is_package else stem):
        return False
    if suffix == ".go" and worktree.lines_with(["package"], [f"{folder}/*.go"], shipped):
        return False  # its package is there without it
    naming = "|".join(form.format(re.escape(module)) for form in (_IMPORTS, _NAMES_PATH))
    lines = worktree.lines_with([module], [f"*{end}" for end in SOURCE_SUFFIXES], shipped)
    return any(re.search(naming, line[:500]) for line in lines)


def _declared(file: str) -> Iterable[str]:
    with suppress(OSError), open(file, encoding="utf-8", errors="replace") as source:
        return re.findall(_DECLARED, source.read(_MAX_READ))[:100]
    return ()

"""The command lines that agents run, quoted for their shells, and how to recognise them."""

import json
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from memhooks.base.errors import MemhooksError
from memhooks.base.files import bundled

_OURS = re.compile(
    r"""-I\W{1,8}-S\W.{0,4096}?hook-scripts[\\/]+hook\.py"""
    r"""|"-m",\s*"memhooks",\s*"mcp",\s*"--home\""""
)


def hook_words(home: Path, agent: str) -> list[str]:
    """The hook's command. -I ignores the project's modules, and -S saves a third of start-up."""
    return [sys.executable, "-I", "-S", str(bundled("hook-scripts") / "hook.py"), str(home), agent]


def mcp_words(home: Path, agent: str) -> list[str]:
    return [sys.executable, "-I", "-m", "memhooks", "mcp", "--home", str(home), "--agent", agent]


def command_line(words: list[str], shell: str) -> str:
    """A line that exits 0 even if the package is deleted, since other codes block prompts."""
    if shell == "powershell":
        quoted = (word if word.startswith("-") else _powershell_quote(word) for word in words)
        return f"try {{ & {' '.join(quoted)} }} catch {{}}; exit 0"
    if shell == "cmd":
        if unsafe := next((word for word in words if "%" in word), None):
            raise MemhooksError(f"cmd.exe cannot quote the % in {unsafe}. Use another folder.")
        return " ".join(w if re.fullmatch(r"[\w-]+", w) else f'"{w}"' for w in words) + " || exit 0"
    if sys.platform == "win32":  # Git Bash
        words = [word.replace("\\", "/") for word in words]
    return f"{shlex.join(words)} || true"


def shell_words(line: str, shell: str) -> list[str] | str:
    """What to start in order to run `line` as a host would."""
    if shell == "powershell":
        return ["powershell", "-NoProfile", "-Command", line]
    return f'cmd /d /s /c "{line}"' if shell == "cmd" else ["sh", "-c", line]


def is_ours(value: Any) -> bool:
    """Whether a piece of config runs memhooks, from whichever place it was installed."""
    return bool(_OURS.search(value if isinstance(value, str) else json.dumps(value, default=str)))


def _powershell_quote(word: str) -> str:
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"

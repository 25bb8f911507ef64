"""The standard streams: UTF-8 whatever the locale, and no stored text acts on the terminal."""

import io
import re
import sys

# Every control character but tabs, line ends and the styles that commands give their own output.
_ACTIVE = r"(?!\r\n|\x1b\[(?:[012]|3[1-6])m)[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def inert(text: str) -> str:
    """With control characters spelled out as JSON spells them, so `--json` stays the same JSON."""
    return re.sub(_ACTIVE, lambda found: f"\\u{ord(found[0]):04x}", text)


class _InertOutput(io.TextIOWrapper):
    def write(self, text: str) -> int:
        # click finds out whether a stream is binary by writing bytes to it.
        return super().write(inert(text) if isinstance(text, str) else text)


def prepare_streams() -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout = _InertOutput(
            sys.stdout.buffer, "utf-8", "backslashreplace", line_buffering=True
        )

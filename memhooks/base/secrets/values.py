"""Where a value ends, and whether it reads as a secret, a reference to one, code or a word."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

MASK = "[REDACTED]"
REACH = 400  # how much of a value is read in order to judge it

Span = tuple[int, int]

pattern = cache(re.compile)

_NAME = r"(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[a-z]{2,}(?:[A-Z][a-z]{2,})+|(?:[A-Z][a-z]{2,})+)"
_CLOSERS = r"(?:\\n|[\s.,;:)\]}\"'`\\])*+"
_REFERENCE = (
    rf"(?:\$(?:env:)?{_NAME}|\$\d|%{_NAME}%|%[svqd]|%\(\w+\)s|[#$]?\{{+(?:{_NAME}\.?)*+\}}+"
    r"|<\|?[A-Za-z][A-Za-z _-]*(?:\|?>|$)|\[[A-Za-z _-]+\]|\([a-z ]+\)?|[*.…•xX_#?-]+"
    r"|[\w-]{1,16}(?:\.\.\.|…)"
    r"|</[a-z]+\d?>|(?:Ui|I)nt\d+Array|&?\[[ui]8|(?:list|set|dict)\[str\]?"
    rf"|[A-Za-z_-]{{0,12}}(?:\[?REDACTED\]?)++|(?i:your[ _-][a-z _-]+)|\W{{1,3}}|[|>][+-]?"
    r"|(?:~|\.\.?|\$[A-Z_]+|/Users|/[a-z_.-]{2,})/[\w./-]*|@[\w/-]+\.\w+"
    rf"){_CLOSERS}$|\$\{{{_NAME}(?:[}}.\[]|:[-?=])|\$?\{{\{{(?: |$|[.a-z_]{{4}})"
    r"|\$\([a-z]{2,}[ )<-]"
    r"|\$\((?:[a-z]*|[A-Z_]+\))$|[a-z][a-z+]+://|arn:aws"
)
_CODE = (
    r"[&*!(\[]?(?P<head>[A-Za-z_$]\w*+(?:(?:[?!]?\.|::|->)[A-Za-z_]\w*+)*+)"
    r"(?P<tail>!?[(\[<{](?:[\w.,:/'\"$*&=()\[\]<>{}?!+-]*[)\]>,;('\"{\[]|\)?[A-Za-z_.'\"]*:?))?[,;)\]}!]*"
)
_ORDINARY = frozenset((  # noqa: SIM905
    "true false null none nil undefined yes no on off str string bytes int bool boolean number any "
    "optional required await new lambda function self this that the a an and or not is in to for "
    "of with as if from via flag option argument instead wrong incorrect correct invalid valid "
    "empty blank set unset reset weak strong short long fine ok okay right bad good same "
    "different unknown secret secure insecure safe there here now sent hidden mandatory "
    "necessary absent present stale old lost public private plaintext sensitive read write "
    "text varchar see ask use at by it are be must should can will only your my our n/a tbd todo "
    "default random elsewhere gone plain hex bcrypt scrypt"
).split())  # fmt: skip


class Value(NamedTuple):
    start: int
    end: int
    text: str  # at most the first REACH characters
    is_quoted: bool = False

    @property
    def span(self) -> Span:
        return self.start, self.end


class Hints:
    """Words to look for. Those that share a piece cost one search where that piece is absent."""

    PIECES = ("secret", "login", "pass", "auth", "sql", "pat", "://", *"_(=@:-.zx")

    def __init__(self, hints: Iterable[str]) -> None:
        self.by_piece: dict[str, list[str]] = {}
        for hint in dict.fromkeys(hints):
            piece = next((piece for piece in self.PIECES if piece in hint), "")
            self.by_piece.setdefault(piece, []).append(hint)

    def found_in(self, lowered: str) -> set[str]:
        groups = self.by_piece.items()
        return {h for piece, hints in groups if piece in lowered for h in hints if h in lowered}


def places(lowered: str, hints: Iterable[str]) -> list[int]:
    """Where any of the hints begins, in order."""
    found = []
    for hint in [hint for hint in hints if hint in lowered]:
        at = -1
        while (at := lowered.find(hint, at + 1)) >= 0:
            found.append(at)
    return sorted(found)


def line_before(text: str, at: int) -> str:
    return text[max(0, at - 200) : at].rpartition("\n")[2]


def value_at(text: str, start: int) -> Value:
    """The quoted text, or else all up to the next space but for what closes the text around it."""
    ahead = text[start : start + REACH].partition("\n")[0].rstrip("\r")
    if quoted := _quoted(ahead):
        return Value(start + quoted[0], start + quoted[1], ahead[quoted[0] : quoted[1]], True)
    word = "" if ahead[:1].isspace() else "".join(ahead.split(None, 1)[:1])
    before = line_before(text, start)
    # Chinese, Japanese and Korean go on with no space.
    ends = [r"[。，、；（]|(?<=[!-~]{6})[ぁ-ヿ一-鿿가-힣]", r";(?=[A-Z]?[a-z]{3,}[A-Za-z]*=)"]
    if pattern(r"[?&][\w-]+=$").search(before[-40:]):
        ends.append(r"&(?=[a-z_]+=)")
    if pattern(r"\": ?$").search(before[-3:]):  # JSON, where a bare value is a number or a constant
        ends.append(r"[,}]")
    if ahead.count("\\n") + before.count("\\n") > 1 and pattern(r"\\n\s").search(before + ahead):
        ends.append(r"\\n")  # lines that were written out with escapes
    for quote in "\"'`":
        if (before.count(quote) - (quote == "'") * _apostrophes(before)) % 2:
            ends.append(rf"\\?{quote}(?:[.,;:)\]}}]*$|[)\]}}]*,{quote})|\\n(?=[A-Z_]{{2,}}=|$)")
    if end := pattern("|".join(ends)).search(word):
        word = word[: end.start()]
    return Value(start, start + len(word), word)


def whole(text: str, value: Value) -> Span:
    """The value's span, with the rest of one that is longer than what was read."""
    rest = len(value.text) == REACH and pattern(r"\S*").match(text, value.end)
    return value.start, rest.end() if rest else value.end


def _apostrophes(text: str) -> int:
    return len(pattern(r"[A-Za-z]'[a-z]").findall(text)) if "'" in text else 0


def _quoted(ahead: str) -> Span | None:
    if not (opening := pattern(r"\\?[\"']|`+|\*\*|[“‘„«「]").match(ahead)):
        return None
    pairs = {"“": "”", "‘": "’", "„": "“", "«": "»", "「": "」"}
    quote = re.escape(pairs.get(opening[0], opening[0]))
    # A password may hold its own quote, so one closes it only where the text around can go on.
    goes_on = (
        r"[.,;:!?)\]}>*/|\"'`]{0,6}(?:\s|$|[^\x00-\x7f]|\\n)|[)\]}]*,[{\[]?\\?[\"'][\w-]+\\?[\"']"
        r"|[,;&][A-Za-z_]{3,}[=:]|\)*\.[a-z]\w+\(|></"
    )
    closing = pattern(rf"(?<!\\){quote}(?={goes_on})|{quote}$").search(ahead, opening.end())
    if not closing:
        return None
    start, end = opening.end(), closing.start()
    rest = pattern(rf"\S*{quote}").match(ahead, closing.end())
    is_own = rest and not pattern(r"[)\]}]*[,;&.>\\]").match(rest[0]) and len(rest[0]) > 2
    return start, rest.end() - len(opening[0]) if rest and is_own else end


def is_literal(value: str) -> bool:
    """Not empty, a variable, a placeholder, a path or an address."""
    return bool(value.strip()) and not pattern(_REFERENCE).match(value)


def is_ordinary(value: str) -> bool:
    """A word that is said about a password, and is hardly ever one."""
    word = value.strip(".,;:!?()*`\"'").lower()
    return word in _ORDINARY or (
        word.isalpha() and word.endswith(("ed", "ing", "ly", "ble")) and is_wordlike(value)
    )


def is_wordlike(value: str) -> bool:
    """Mostly made of what can be pronounced, as names and prose are."""
    pieces = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(value)
    spoken = pattern(r"(?i)(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3}")
    if pattern(r"[a-z][A-Z]{5}|[A-Z]{5}[a-z]{1,2}\b").search(value):  # no acronym is that long
        return False
    if len(pieces) >= 4 and len(value) < 3.4 * len(pieces):  # words are longer than that
        return False
    return sum(len(piece) for piece in pieces if spoken.match(piece)) >= 0.6 * len("".join(pieces))


def is_code(value: str) -> bool:
    """A call, an index or a dotted name."""
    if not (code := pattern(_CODE).fullmatch(value)):
        return False
    numbered = pattern(r"(?i)(?:base|sha|md|utf|int|auth|argon|uuid|\bv|\bs|\bb)\d+")
    head = numbered.sub("", code["head"])
    if code["tail"] and head != code["head"]:
        value = numbered.sub("name", code["head"]) + code["tail"]
    parts = pattern(r"\W+").split(head.strip("$"))
    is_named = all(pattern(rf"_*(?:{_NAME}|[A-Za-z_]{{4,}})?").fullmatch(part) for part in parts)
    if not is_named or pattern(r"\d").search(head) or _changes(value) >= 3:
        return False
    if code["tail"]:
        return is_wordlike(value) or value.rstrip(",;)").endswith("(")
    return len(parts) > 1 and is_wordlike(head)


def is_path(value: str) -> bool:
    if "/" not in value or not pattern(r"[\w./@:~-]+\W*").fullmatch(value):
        return False
    # Base64 has slashes too, but hardly a whole word between them.
    return is_wordlike(value) and bool(
        pattern(r"(?:^|/)[A-Z]?[a-z_.-]{2,}(?:/|$)|\.").search(value)
    )


def is_plain(value: str) -> bool:
    """Words and nothing else, perhaps joined as in a name."""
    words = value.removeprefix("**").rstrip(".,;:!?)]}\"'`*")
    return bool(pattern(r"[^\W\d]+(?:[ '/-][^\W\d]+)*").fullmatch(words)) and is_wordlike(words)


def is_name(value: str) -> bool:
    """Words in one case that are joined as in a name, perhaps with a version or a year."""
    name = value.rstrip(".,;:)")
    joined = r"(?i)[a-z]+(?:[-_./][a-z]+|[-_.]v?\d{1,4})+"
    return name in (name.lower(), name.upper()) and bool(pattern(joined).fullmatch(name))


def looks_chosen(value: str) -> bool:
    """Like a password and little else, for where only a weak sign says that one follows."""
    word = value.rstrip(".,;:)")
    is_mixed = pattern(r"(?=.*[A-Za-z]{2})(?=.*\d)[^\s/:=()\[\]]{8,}").fullmatch(word)
    is_other = pattern(r"\.[a-z]{1,4}$|@v?\d+\.|^[a-z_-]+\d$").search(word)  # a file or version
    return bool(is_mixed) and is_literal(word) and not (is_other or is_name(word))


def looks_random(value: str) -> bool:
    """Long, with letters, digits and cases interleaved as they are in no name."""
    if len(value) < 16 or " " in value:
        return False
    changes = _changes(value)
    in_words = sum(len(w) for w in pattern(r"[A-Z][a-z]{3,}").findall(value) if is_wordlike(w))
    if in_words > 0.6 * len(value) and changes < len(value) / 4:
        return False
    is_jumbled = len(pattern(r"[a-z][A-Z]").findall(value)) >= 4
    return changes >= 6 or ((changes >= 3 or is_jumbled) and not is_wordlike(value))


def _changes(value: str) -> int:
    return len(pattern(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z][A-Z\d])").findall(value))

"""Secrets that are known by a label: beside it, in its column, or random and near it."""

from collections.abc import Iterator

from memhooks.base.secrets import labels
from memhooks.base.secrets.judging import is_given, is_unmistakable, secret_after
from memhooks.base.secrets.labels import Label, LabelKind
from memhooks.base.secrets.values import (
    Span,
    Value,
    is_code,
    is_literal,
    is_path,
    is_plain,
    is_wordlike,
    line_before,
    looks_chosen,
    looks_random,
    pattern,
    whole,
)

NEAR = 80

_LONG_WORD = r"(?<![\w+/.~%@$\\-])[A-Za-z0-9+/_-]{16,}+={0,2}(?!\.?\w|\()"
_SET_APART = r"(?<![!#-&(-_a-~])[!#-&(-_a-~]{8,}+"  # ASCII, but for spaces and quotes
_NAMES_AN_ID = (
    r"(?i)(?:\bid|_id|(?-i:Id)|sha\d*|md5|hash|commit|digest|checksum|fingerprint|ssh-\w+|version)"
    r"\W{1,4}$"
)
_UUID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_GIVES = r"(?:[\W\d]|\b(?:is|to|be|should|now|provided|None)\b)*"
_FOR_WHAT = r" for (?:\S{1,30} ){1,2}(?:is|=) "
_ENDS_THE_LINE = r"(?: is| was)?(?: generated| set)? for [^\n]{1,60}?: ([^\s:]{8,})[ \r]*(?:\n|$)"
_BEFORE_ITS_LABEL = r"(\S{6,}) (?:as|is|for) (?:the|my|your|our|a) (?:\w+ ){0,2}$"


def find(text: str, lowered: str) -> Iterator[Span]:
    masked_to = table_to = searched_to = 0
    for label in labels.find(text, lowered):
        if label.at < masked_to:
            continue
        if (label.kind != "vague" or lowered[label.at] == "p") and label.at >= table_to:
            header = _header(text, lowered, label)
            if header:
                secrets, table_to = _cells(text, *header)
                yield from secrets
                if table_to > header[0]:
                    continue
        join = labels.join_after(label, text, lowered)
        if value := join and secret_after(label, join, text):
            yield (span := whole(text, value))
            masked_to = span[1]
        elif label.kind != "vague" or (lowered[label.at] == "k" and label.at >= searched_to):
            yield from _near(text, label)
            searched_to = label.end + NEAR // 2


def _header(
    text: str, lowered: str, label: Label
) -> tuple[int, str, int, dict[int, LabelKind]] | None:
    """If the label heads a column: where rows start, their divider and width, and which matter."""
    if not (
        heading := pattern(r"[ *`\"\r]{0,40}(?:[|│\t,][^\n]{0,300})?\n").match(text, label.end)
    ):
        return None
    start, end = label.at - len(line_before(text, label.at)), heading.end()
    line = text[start : end - 1]
    divider = next((mark for mark in "|│\t," if mark in line.strip()), "")
    is_ruled = pattern(r"[ |:+┼├┤]*[-─]").match(text, end)
    if not divider or not (
        is_ruled if divider in "|│" else pattern(r"[\w\t,\" -]+\w\"?\r?").fullmatch(line)
    ):
        return None
    columns = dict[int, LabelKind]()
    for number, cell in enumerate(lowered[start : end - 1].split(divider)):
        name = cell.strip(' *`"\r')
        name = "password" if name == "pass" and "user" in lowered[start:end] else name
        for found in labels.find(name, name) if name.count(" ") < 3 else ():
            if found.kind != "vague" and found.end == len(name):
                columns[number] = found.kind
    return (end, divider, line.count(divider) + 1, columns) if columns else None


def _cells(
    text: str, position: int, divider: str, width: int, columns: dict[int, LabelKind]
) -> tuple[list[Span], int]:
    """The secrets in those columns, and where the table ends."""
    secrets = []
    while row := pattern(r"[^\n]{1,2000}").match(text, position):
        cells = row[0].split(divider)
        extra = len(cells) - width  # a password may hold the divider
        if not pattern(r"[\s|:+─┼├┤-]+").fullmatch(row[0]):
            if extra < 0 or (extra and divider in ",\t"):
                break
            for number, kind in columns.items():
                held = divider.join(cells[number : number + extra + 1])
                word = held.strip()
                word = word[1:-1] if word[:1] == word[-1:] in ("`", '"') else word
                start = row.start() + sum(len(cell) + 1 for cell in cells[:number])
                value = Value(start + held.find(word), start + held.find(word) + len(word), word)
                if is_literal(word) and " " not in word and not is_code(word):
                    secrets += [value.span] if is_given(kind, value) else []
        position = row.end() + 1
    return secrets, position


def _near(text: str, label: Label) -> Iterator[Span]:
    before = line_before(text, label.at)[-NEAR:]
    start = label.at - len(before)
    if label.kind == "password" and any(word in before for word in (" as ", " is ", " for ")):
        said = pattern(_BEFORE_ITS_LABEL).search(before)
        word = said[1].strip("`\"'") if said else ""
        may_be = is_literal(word) and not (is_plain(word) or is_code(word) or is_path(word))
        if said and may_be and (" for " not in said[0] or is_unmistakable(word)):
            yield start + said.start(1), start + said.end(1)
    limit = label.end + len(text[label.end : label.end + NEAR].partition("\n")[0])
    if label.kind == "password" and not text[label.at : label.end].lower().startswith("secret"):
        if (last := pattern(_ENDS_THE_LINE).match(text, label.end)) and looks_chosen(last[1]):
            yield last.span(1)  # a program's question or announcement
        for found in pattern(_SET_APART).finditer(text, label.end, limit + 2 * NEAR):
            if found.start() < min(limit, label.end + NEAR // 2) and is_unmistakable(found[0]):
                yield found.span()
    for found in pattern(_LONG_WORD).finditer(text, start, limit + 2 * NEAR):
        word = found[0]
        if found.start() > limit + 2:
            return
        if found.start() <= label.at < found.end() or not looks_random(word) or is_path(word):
            continue
        if pattern(_NAMES_AN_ID).search(text, max(0, found.start() - 16), found.start()):
            continue
        if found.start() > limit and not pattern(r" *(?:\r?\n|$)").match(text, found.end()):
            continue  # on the next line, but not alone there
        # Hashes and ids are hex too, so hex needs a key's usual length and a sure label.
        if pattern(r"(?i)(?:^|[_/-])[\da-f]{7,}(?:$|[_/-])").search(word):
            is_named = pattern(_FOR_WHAT).fullmatch(text, label.end, found.start())
            is_close = 0 < found.start() - label.end < 16 or bool(is_named)
            is_close &= "cache" not in before.lower()
            is_close |= bool(
                pattern(r" (?:is|as) (?:the|my) ").fullmatch(text, found.end(), label.at)
            )
            is_whole = pattern(r"(?:key-)?[^\W_]{32}").fullmatch(word)
            if pattern(_UUID).fullmatch(word):  # any noun between them would make it an id
                between = text[label.end : found.start()] or text[found.end() : label.at]
                is_whole = pattern(rf"{_GIVES}| (?:is|as) (?:the|my) (?:api )?").fullmatch(between)
            is_secret = (is_close or label.kind == "key") and bool(is_whole)
        else:
            is_secret = word.isalnum() or not (word.islower() or is_wordlike(word))
        if is_secret:
            yield found.span()

"""Bash syntax from tree-sitter, with workarounds for the grammar's faults."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_OPERATORS = frozenset(("&&", "||", "|", "|&"))
_JOINED = frozenset(("list", "pipeline", "redirected_statement"))
REDIRECTS = frozenset(("file_redirect", "heredoc_redirect", "herestring_redirect"))
# The grammar takes time and memory by the square of how many of these stand in a row.
_COSTLY = {"|": "\n", "<<": "<"}
_MAX_COSTLY = 500
_CHUNK, _MAX_READS = 1024, 4000
# After `{` or `{1..` the grammar calls C's isdigit, which reads out of bounds past U+00FF.
# A guard character is put in between, and `text_of` takes it out again.
_CRASHES, _GUARD = r"\{[0-9.]*+(?=[^\x00-\xff])", "\x01"


@dataclass(slots=True)
class Stage:
    operator: str  # what joins it to the stage before
    node: Node
    redirects: list[Node] = field(default_factory=list)


def tree(text: str) -> tuple[Node, bool]:
    """The syntax tree, and whether all of the text was parsed without error."""
    from tree_sitter import Parser

    whole = True
    for sign, stand_in in _COSTLY.items():
        *within, excess = text.split(sign, _MAX_COSTLY)
        if sign in excess:
            text, whole = sign.join([*within, excess.replace(sign, stand_in)]), False
    source = re.sub(_CRASHES, rf"\g<0>{_GUARD}", text).encode(errors="replace")
    length = _affordable_length(source) if len(source) > 2 * _CHUNK else len(source)
    root = Parser(_bash()).parse(source[:length]).root_node
    return root, whole and length == len(source) and not root.has_error


def _affordable_length(source: bytes) -> int:
    """How much can be parsed quickly. After each syntax error the grammar rescans the rest."""
    from tree_sitter import Parser

    reads = 0

    def read(offset: int, _: object) -> bytes:
        nonlocal reads
        reads += 1
        return source[offset : offset + _CHUNK] if reads < _MAX_READS else b""

    reached = Parser(_bash()).parse(read).root_node.end_byte
    return len(source) if reads < _MAX_READS else reached


@cache
def _bash() -> Language:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def pipelines_of(statement: Node) -> list[list[Stage]]:
    """Regroups a statement as bash does: the grammar lets `2>&1 |` swallow a whole `&&` chain."""
    pipelines: list[list[Stage]] = []
    operator, todo = "", [statement]
    while todo:
        node = todo.pop()
        if node.type in _OPERATORS:
            operator = node.type
        elif node.type in _JOINED:
            todo += reversed(node.children)
        elif node.type in REDIRECTS and pipelines:
            pipelines[-1][-1].redirects.append(node)
            if node.type == "heredoc_redirect":  # the rest of the line is filed under the heredoc
                rest = [
                    *node.children_by_field_name("right"),
                    *node.children_by_field_name("redirect"),
                ]
                joined = _OPERATORS | _JOINED
                todo += [c for c in reversed(node.children) if c in rest or c.type in joined]
        elif node.is_named and node.type != "comment":
            stage = Stage(operator, node, node.children_by_field_name("redirect"))
            if operator in ("|", "|&") and pipelines:
                pipelines[-1].append(stage)
            else:
                pipelines.append([stage])
    return pipelines or [[Stage("", statement)]]


def here_text(stage: Stage, variables: dict[str, str]) -> str:
    for redirect in stage.redirects:
        for part in redirect.named_children:
            if part.type == "heredoc_body":
                return text_of(part)
            if redirect.type == "herestring_redirect":
                return word_of(part, variables)
    return ""


def file_read(stage: Stage, variables: dict[str, str]) -> str:
    """The file that it is given with `<`."""
    for redirect in stage.redirects:
        if redirect.children[0].type == "<" and redirect.named_children:
            return word_of(redirect.named_children[0], variables)
    return ""


def targets_of(redirects: list[Node], variables: dict[str, str]) -> tuple[str, ...]:
    targets = []
    for redirect in redirects:
        signs = "".join(child.type for child in redirect.children if not child.is_named)
        if ">" in signs and (target := redirect.child_by_field_name("destination")):
            targets.append(("&" if signs == ">&" else "") + word_of(target, variables))
    return tuple(targets)


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace").replace(_GUARD, "")


def word_of(node: Node, variables: dict[str, str]) -> str:
    """A word without its quotes, and with the variables that this line set filled in."""
    kind = node.type
    if kind in ("command_name", "concatenation", "variable_assignment"):
        return "".join(word_of(child, variables) for child in node.children)
    text = text_of(node)
    if kind == "word":
        return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text
    if kind in ("raw_string", "ansi_c_string"):
        return text.removeprefix("$")[1:-1]
    if kind in ("string", "simple_expansion", "expansion"):
        return re.sub(
            r'\\(["\\$`])|\$(\w+)|\$\{(\w+)(?::-([^${}]*))?\}',
            lambda found: found[1] or _value(found, variables)[:1000],
            text[1:-1] if kind == "string" else text,
        )
    return text


def _value(found: re.Match[str], variables: dict[str, str]) -> str:
    return variables.get(found[2] or found[3], found[0]) or found[4] or ""

"""A procedure as Markdown: a section for each version, and a line for each rule."""

import re
from dataclasses import replace
from functools import reduce
from typing import Any, cast

from memhooks.base.model import USER
from memhooks.language.prose import read_lines
from memhooks.procedures.model import Precondition, PreconditionKind, Procedure, Version, heads
from memhooks.shell.kinds import purpose
from memhooks.store.bullet import MARKER, OPEN, comment, escape, split, unpack
from memhooks.store.intake import clean_text

_ITEM = rf"\s*+(?P<marker>{MARKER})?(?P<body>.*)"
_RULE = (
    r"(?is)[*_]*+(on|trigger|step|after|with|branch|clean|check|why)[*_]*+"
    r"(?:(?P<colon>\s*+[:：])[*_]*\s*|\s+(?=`)|\.?$)(?P<value>.*)"
)
_CODE = r"(?s)(`++)(.+?)\1(?!`)(?:\s*+(?:,|or|and)){0,2}\s*"
_NOT_A_RULE = r"\w+:\s"


def section(version: Version) -> str:
    marks = {"id": version.id, "parents": version.parents, "at": version.at, "by": version.author}
    heading = comment(marks | {"linked": True})  # each line that a rule made says so
    lines = [f"## Version of {version.at[:10]} {heading}", ""]
    if version.why:
        lines.append(f"- Why: {escape(version.why)}")
    lines += [f"- On: {_code(trigger)}" for trigger in version.triggers]
    lines += [_precondition_line(precondition) for precondition in version.preconditions]
    lines += [f"- Step: {escape(step)}" for step in version.steps]
    return "\n".join(lines) + "\n"


def read(text: str, page: str, scope: str) -> Procedure:
    """Parse a page. Rules above the first heading, as when typed by hand, are a version too."""
    name, versions, problems = "", [Version(id="typed")], []
    unlinked: list[int] = []
    # A code block left open hides no version that is added later.
    parts = re.split(rf"(?:\r\n?|\n)(?=[^\r\n]*{re.escape(OPEN)})", text)
    for line in (x.raw for p in parts for x in read_lines(p) if x.kind not in ("fence", "code")):
        if re.match(r"#\s", line) and not name and OPEN not in line:
            name = " ".join(clean_text(split(line[2:])[0]).split())
        elif re.match(r"(?i)#+\s+version\b", line):
            marks = unpack(split(line)[1])
            versions.append(_version(marks, versions))
            if not marks.get("linked"):
                unlinked.append(len(versions) - 1)
        elif item := re.fullmatch(_ITEM, line):
            typed, packed = split(item["body"])
            words = clean_text(typed)
            marker, rule = item["marker"] or "", re.fullmatch(_RULE, words)
            is_numbered = marker[:1].isdigit()
            if rule and (rule["colon"] or (marker and not (is_numbered and rule["value"]))):
                label = rule[1].lower()
                for value in _values(label, rule["value"].strip()):
                    versions[-1] = _with_rule(versions[-1], label, value, unpack(packed))
            elif is_numbered:
                versions[-1] = _with_rule(versions[-1], "step", words, {})
            elif marker and re.match(_NOT_A_RULE, words):
                problems.append(f"{words!r} is not On, After, With, Branch, Clean, Check or Step")
    for position in unlinked:
        versions[position] = _linked(versions[position], versions[:position])
    if versions[0] == Version(id="typed"):
        del versions[0]
    if len(versions) == 1 and not versions[0].triggers:
        problems.append("it has no line such as '- On: `git push`'")
    ordered = _in_order(versions)
    current = reduce(Version.joined, reversed(heads(ordered))) if ordered else Version()
    name = name or page.rpartition("/")[2][: -len(".md")]
    return Procedure(name, scope, page, ordered, current, tuple(problems))


def _version(marks: dict[str, Any], earlier: list[Version]) -> Version:
    """A heading's version. One typed or copied by hand becomes a child of the version above it."""
    if not marks.get("id") or any(version.id == marks["id"] for version in earlier):
        return Version(id=f"typed-{len(earlier)}", parents=(earlier[-1].id,))
    parents = marks.get("parents")
    return Version(
        author=str(marks.get("by", USER)),
        at=str(marks.get("at", "")),
        id=str(marks["id"]),
        parents=tuple(map(str, parents)) if isinstance(parents, list) else (),
    )


def _linked(version: Version, earlier: list[Version]) -> Version:
    """Format 1 marked no line. What a rule made is what first came in a version of that rule."""
    parents = (parent for parent in earlier if parent.id in version.parents)
    inherited = {p.key: p.rule for parent in parents for p in parent.preconditions}

    def rule_of(precondition: Precondition) -> str:
        if precondition.key in inherited or not version.is_from_rule:
            return inherited.get(precondition.key, "")
        return "check" if precondition.kind == "check" else purpose(precondition.value)

    linked = (replace(p, rule=p.rule or rule_of(p)) for p in version.preconditions)
    return replace(version, preconditions=tuple(linked))


def _in_order(versions: list[Version]) -> tuple[Version, ...]:
    """Sort by descent and then time, so that every machine numbers a merged page alike."""
    depth: dict[str, int] = {}
    for version in versions:  # a merge keeps each section below its parents
        depth[version.id] = 1 + max((depth.get(id, 0) for id in version.parents), default=0)
    return tuple(sorted(versions, key=lambda version: (depth[version.id], version.at, version.id)))


def _values(label: str, text: str) -> list[str]:
    """The values of a line. A line may list several commands or branches, each in a code span."""
    spans, position = [], 0
    while label not in ("why", "step", "check") and (
        code := re.compile(_CODE).match(text, position)
    ):
        spans.append(code[2].strip())
        position = code.end()
    return spans or [text]


def _with_rule(version: Version, label: str, value: str, marks: dict[str, Any]) -> Version:
    if label == "why":
        return replace(version, why=value)
    if label == "clean":
        if value.lower() in ("no", "false"):
            return version
        value = ""
    elif not value:
        return version
    if label == "step":
        return replace(version, steps=(*version.steps, value))
    if label in ("on", "trigger"):
        return replace(version, triggers=(*version.triggers, value))
    why, error = str(marks.get("why", "")), str(marks.get("error", ""))
    tentative, rule = bool(marks.get("tentative")), str(marks.get("rule", ""))
    added = Precondition(cast(PreconditionKind, label), value, why, error, tentative, rule)
    return replace(version, preconditions=(*version.preconditions, added))


def _precondition_line(precondition: Precondition) -> str:
    kind, value = precondition.key
    shown = {"clean": "yes", "check": escape(value)}.get(kind) or _code(value)
    marks = {n: v for n in ("why", "error", "tentative", "rule") if (v := getattr(precondition, n))}
    return f"- {kind.title()}: {shown} {comment(marks) if marks else ''}".rstrip()


def _code(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, gap = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{gap}{escape(text)}{gap}{fence}"

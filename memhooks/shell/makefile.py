"""What `make` would run, from the plain part of a Makefile.

Even `make -n` runs code, so make itself is not asked.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache

_ASSIGNMENT = r"(export +)?(?:override +)?([\w.-]+) *([:?+!]?):?= *(.*)"
_RULE = r"([^:=]+)::?([^;=]*)(?:;(.*))?"
_REFERENCE = r"\$\$|\$[({]([\w.-]+)[)}]|\$([@])"
_MAX_EXPANSIONS = 200
UNKNOWN = "$UNKNOWN"


@dataclass
class Makefile:
    variables: dict[str, str] = field(default_factory=lambda: {"MAKE": "make", "CURDIR": "."})
    defaults: set[str] = field(default_factory=set)  # the environment overrides these
    exported: list[str] = field(default_factory=list)
    needs: dict[str, list[str]] = field(default_factory=dict)
    recipes: dict[str, list[str]] = field(default_factory=dict)

    @property
    def default_goal(self) -> str:
        first = next((target for target in self.needs if not re.search(r"^\.|%", target)), "")
        return self.variables.get(".DEFAULT_GOAL", first)

    def script(self, target: str, env: dict[str, str], given: dict[str, str]) -> list[str]:
        """Shell commands, each of which must pass: the prerequisites, then the recipe."""
        own = {k: v for k, v in self.variables.items() if k not in self.defaults or k not in env}
        variables = env | own | given | {"@": target}
        needed = _expanded(" ".join(self.needs.get(target, ())), variables).split()
        lines = [f"make {need}" for need in needed if need in self.needs]
        exports = (f"export {name}='{variables[name]}'; " for name in self.exported)
        settings = _expanded("".join(exports), variables)
        recipe = [_expanded(line, variables) for line in self.recipes.get(target, ())]
        commands = [line.lstrip("@+- \t") for line in recipe]
        if ".ONESHELL" in self.needs and recipe:
            return [*lines, settings + "\n".join(commands)]
        for line, command in zip(recipe, commands, strict=True):
            is_ignored = "-" in line.removesuffix(command) or ".IGNORE" in self.needs
            if command and not command.startswith("#"):
                lines.append(settings + (f"({command}\n) || true" if is_ignored else command))
        return lines


@lru_cache(maxsize=8)
def read_makefile(text: str) -> Makefile:
    found, targets, conditions = Makefile(), list[str](), 0
    text = re.sub(r"(?ms)^define\b.*?(?:^endef|\Z)", "", re.sub(r"\\\r?\n\s*", " ", text))
    for raw in text.splitlines():
        line = raw.partition("#")[0].strip()
        if raw.startswith("\t") and targets:
            for target in targets:  # a line that may be skipped proves as little as an ignored one
                found.recipes.setdefault(target, []).append("-" * bool(conditions) + raw.strip())
        elif re.match(r"ifn?(?:eq|def)\b|endif\b", line):
            conditions += -1 if line.startswith("endif") else 1
        elif assignment := re.fullmatch(_ASSIGNMENT, line):
            export, name, kind, value = assignment.groups()
            value = UNKNOWN if conditions or kind == "!" else value
            before = found.variables.get(name, "")
            value = {"+": f"{before} {value}", "?": before or value}.get(kind, value)
            found.variables[name] = value
            found.defaults |= {name} if kind == "?" else set()
            found.exported += [name] if export else []
        elif rule := re.fullmatch(_RULE, line):
            targets = _expanded(rule[1], found.variables).split()
            for target in targets:
                found.needs.setdefault(target, []).append(rule[2])
                found.recipes.setdefault(target, []).extend([rule[3]] if rule[3] else [])
        elif re.match(r"-?include\b", line):
            found.variables[".INCLUDES"] = UNKNOWN
    return found


def _expanded(text: str, variables: dict[str, str]) -> str:
    """A variable that is not set is empty, unless an included file may have set it."""
    left = _MAX_EXPANSIONS

    def value(reference: re.Match[str]) -> str:
        nonlocal left
        if reference[0] == "$$":
            return "$"
        if (left := left - 1) < 0:
            return UNKNOWN
        name = reference[1] or reference[2]
        unset = "" if name.endswith(("ARGS", "FLAGS", "OPTS")) else variables.get(".INCLUDES", "")
        return re.sub(_REFERENCE, value, variables.get(name, unset)[:2000])

    return re.sub(_REFERENCE, value, text)

"""Whether a new rule says the same as an old one, or takes its place.

`statements.relate` judges any two memories, and needs words such as "now" to let one replace the
other. Rules are orders from one person, so here the later of two that clash simply wins.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from memhooks.language.terms import terms

# Things of which a project uses one, and the words for what they are used for.
_RIVALS = (
    ("npm pnpm yarn bun", "package manager install dependencies scripts node js"),
    ("pip uv poetry pipenv conda pdm", "package manager install dependencies python"),
    ("tabs spaces", "indent indentation"),
    ("single double", ""),
    ("pytest unittest", "test framework runner write run"),
    ("jest vitest mocha", "test framework runner write run"),
    ("black ruff yapf", "format formatter code python"),
    ("flake8 pylint ruff", "lint linter code python"),
    ("prettier biome", "format formatter code"),
    ("eslint biome oxlint", "lint linter code"),
    ("mypy pyright", "type check checker"),
    ("docker podman", "containers"),
    ("rebase merge squash", "commits"),
    ("camelcase snakecase kebabcase pascalcase", "names"),
    ("absolute relative", ""),
    ("main master develop trunk", ""),
    ("english german french spanish japanese chinese british american", "spelling"),
    ("postgres postgresql mysql sqlite", "database"),
    ("axios fetch", "http requests"),
    ("requests httpx", "http"),
)
_EMPTY_WORDS = (
    "use prefer always only ever please want like should must need sure directly straight now new "
    "anymore instead switch go stick rather every each time can may allowed ok fine project repo "
    "codebase everything everywhere code files longer again add include put make run"
)
_NEGATION = (
    r"\b(?:don'?t|do not|never|not|avoid|stop|quit|no|skip|instead of|rather than|over|shouldn't"
    r"|mustn't)\b"
)
_CLAUSE_BREAK = r"[,;:(]|\s[—–-]\s|\.\s|\sbut\s|\s(?=(?:and )?(?:not|never)\s(?!to))(?<!\bdo )"
_CONTRAST = r"\s(?=(?:instead of|rather than|over)\s)"
_CIRCUMSTANCE = r"\b(?:for|in|when|whenever|before|after|unless|if|inside|within)\b"
_CUMULATIVE = (
    r"\b(?:add|mention|document|list|check|test|run|update|also)\b(?=.* (?:to|in|on|with) )"
)
_VALUE_FOLLOWS = (
    r"\b(?:is|are|to|from|in|on|at|under|behind|with|by|as|against|into|via|through|use|uses)\b"
)


class _Clause(NamedTuple):
    wanted: bool
    what: frozenset[str]
    where: frozenset[str]


def are_related(new: str, old: str) -> bool:
    """A quick test that every restatement and contradiction passes."""
    return not _with_rivals(new).isdisjoint(_words(_tidy(old)))


def restates(new: str, old: str) -> bool:
    return bool(said := set(_clauses(new))) and said <= set(_clauses(old))


def contradicts(new: str, old: str) -> bool:
    """An exception ("tabs in Makefiles") does not end the general rule ("spaces")."""
    later, earlier = _clauses(new), _clauses(old)
    if restates(new, old):
        return False
    pairs = [(a, b) for a in later for b in earlier if a not in earlier]
    return any(_opposed(a, b) or _rivals(a, b) for a, b in pairs) or _other_value(new, old)


def _opposed(new: _Clause, old: _Clause) -> bool:
    if new.wanted == old.wanted or not new.where - _purposes(new.what) <= old.where | old.what:
        return False
    wanted, banned = (new, old) if new.wanted else (old, new)
    extra = wanted.what - banned.what - _purposes(banned.what)
    most_extra = 0 if new.wanted else 1  # a new ban also ends a slightly narrower wish
    return banned.what <= wanted.what | wanted.where and len(extra) <= most_extra


def _rivals(new: _Clause, old: _Clause) -> bool:
    if not (new.wanted and old.wanted):
        return False
    ours, theirs = new.what | new.where, old.what | old.where
    for names, purpose in _RIVALS:
        family = _words(names)
        if (ours - theirs) & family and (theirs - ours) & family:
            rest, old_rest = (side - family - _words(purpose) for side in (ours, theirs))
            is_bare = not purpose and not rest & old_rest
            same_use = ours - family <= theirs or not old_rest - rest
            if rest <= old_rest and same_use and not is_bare:
                return True
    return False


def _other_value(new: str, old: str) -> bool:
    """The same sentence with another number, place or tool in it."""
    new, old = (re.split(f"{_CLAUSE_BREAK}|{_CONTRAST}", _tidy(text))[0] for text in (new, old))
    ours, theirs = _words(new), _words(old)
    added, dropped = ours - theirs, theirs - ours
    if not (ours & theirs and added and dropped) or max(len(added), len(dropped)) > 3:
        return False
    if all(any(map(str.isdigit, word)) for word in added | dropped):
        return bool(re.search(_NEGATION, new)) == bool(re.search(_NEGATION, old))
    if any(re.search(rf"{_NEGATION}|{_CUMULATIVE}", text) for text in (new, old)):
        return False
    families = [_words(names) for names, _ in _RIVALS]
    if any(bool(added & family) != bool(dropped & family) for family in families) and " in " in new:
        return False  # "in English" and "in the imperative" answer different questions
    frame = _frame(new, added)
    if not frame or frame != _frame(old, dropped):
        return False
    if frame[1] in ("use", "uses"):  # "use X for Y" has one X, but "use X in Y" may have many
        return all(re.search(r"\b(?:for|as|to)\b|\w uses\b", text) for text in (new, old))
    return True


def _frame(text: str, differing: frozenset[str]) -> tuple[frozenset[str], str] | None:
    """What comes before the part that differs, and the word that introduces that part."""
    before, *parts = re.split(f"({_VALUE_FOLLOWS}|{_CIRCUMSTANCE})", text)
    for word, part in zip(parts[::2], parts[1::2], strict=True):
        if differing <= _words(part) and re.fullmatch(_VALUE_FOLLOWS, word):
            is_scope = word in ("in", "on", "with") and re.search(r"\buse\b", before)
            return None if is_scope else (_words(before), word)
        before += word + part
    return None


def _clauses(text: str) -> list[_Clause]:
    clauses, opening = [], frozenset[str]()
    reasons_dropped = re.split(r"\b(?:because|since|so that)\b", _tidy(text))[0]
    for part in re.split(f"{_CLAUSE_BREAK}|{_CONTRAST}", reasons_dropped):
        what, *where = re.split(_CIRCUMSTANCE, re.sub(_NEGATION, "", part), maxsplit=1)
        circumstances = _words("".join(where))
        if not _words(what) and not what.strip():
            opening = circumstances
        elif words := _words(what) or circumstances:
            wanted = not re.search(_NEGATION, re.sub(r"(?:never|not|n't) (?:skip|stop)", "", part))
            clauses.append(_Clause(wanted, words, (circumstances - words) | opening))
    # In "use A, not B, for tests" the circumstance is that of both.
    common = frozenset[str]().union(*(clause.where for clause in clauses))
    return [clause._replace(where=clause.where or common) for clause in clauses]


def _tidy(text: str) -> str:
    text = text.lower().replace("’", "'").replace("without", "lacking")
    text = re.sub(r"\b(do|should|must|are|is|we|you|i|need to) (not|never)\b", r"\1-\2", text)
    return re.sub(r"\b(camel|snake|kebab|pascal)[ _-]case", r"\1case", text)


@lru_cache(maxsize=1024)
def _words(text: str) -> frozenset[str]:
    words = frozenset(terms(text) + re.findall(r"\d+", text))
    return words if text == _EMPTY_WORDS else words - _words(_EMPTY_WORDS)


@lru_cache(maxsize=1)
def _with_rivals(text: str) -> frozenset[str]:
    words = _words(_tidy(text))
    return words.union(*(_words(names) for names, _ in _RIVALS if _words(names) & words))


def _purposes(words: frozenset[str]) -> frozenset[str]:
    return _words(" ".join(purpose for names, purpose in _RIVALS if _words(names) & words))

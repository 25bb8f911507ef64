"""Reading "always run X before Y" and its kin."""

import re

from memhooks.language.prose import CODE_SPAN
from memhooks.shell.kinds import purpose

_FIRST = rf"(?P<first>(?:{CODE_SPAN}|[^`;])+?)"
_THEN = rf"(?P<then>(?:{CODE_SPAN}|[^`,;])+?)"
_END = r"(?: first)?(?:\s*[.!]*$|; |, (?:always|no|even|or|other)| because | so | [—–-] )"
_FORMS = (
    rf"(?:we )?(?:always )?(?:re-?)?run {_FIRST} (?:before|prior to) {_THEN}(?:{_END}|, )",
    rf"(?:before|prior to) {_THEN},? (?:please )?(?:always )?run {_FIRST}{_END}",
    rf"(?:we )?(?:never|don't|do not)(?: ever)? {_THEN} (?:without|before) (?:first )?running "
    rf"{_FIRST}{_END}",
)
_PR = "(?:pr|pull request)"
_ACTS = {
    "git push": r"push(?:ing|es)?",
    "git commit": r"commit(?:ting|s)?",
    "git merge": r"merg(?:e|ing)",
    "git tag": r"tag(?:ging)?",
    "gh pr create": rf"(?:(?:open|creat|rais|submitt?|mak)(?:e|ing)? (?:a |any )?)?{_PR}",
}
_FILLER = r"(?:(?:you|we|i|every|each|any|an?|the|all|our|full|whole|run(?:ning)?|doing) )*"
_CHECKS = {"test": r"(?:unit )?tests?(?: suite)?", "lint": r"lint(?:ers?|ing)?", "build": "build"}


def ordering(rule: str) -> tuple[list[str], str] | None:
    """What is to be run first, and before what, in the user's words."""
    for form in _FORMS:
        if found := _starts(form, rule):
            spelled_out = re.sub(r"^[^`]*: (?=`)", "", found["first"])  # "the checks: `make ci`"
            parts = re.findall(rf"(?:{CODE_SPAN}|(?!, | and )[^`])+|, (?:and )?| and ", spelled_out)
            return [part.strip().removesuffix(" first") for part in parts[::2]], found["then"]
    return None


def command_in(words: str) -> str:
    """The command that the words spell out or plainly mean; empty if they only describe one."""
    if quoted := re.search(rf"{CODE_SPAN}|[\"“']([^\"”']+)[\"”']", words):
        return quoted[1] or quoted[0].strip("`")
    for command, act in _ACTS.items():
        if _starts(rf"{_FILLER}{act}(?: anything| code| \w* ?changes| to \w+)?$", words):
            return command
    words = re.sub(r"^\w+ing (?:with|via|using) ", "", words)
    plain = re.sub(r"^(?:(?:you|we|i|every|each|any|an?|run(?:ning)?|doing) )*", "", words)
    is_prose = re.search(r"^\w+ing\b|(?<!\S)(?:the|an?|our|your|all|to|of|on|in|it) ", plain)
    is_one_word = plain.isalpha() and purpose(plain) in ("other", "workflow")
    return "" if is_prose or is_one_word or check_in(plain) else plain


def check_in(words: str) -> str:
    """Which of test, lint and build is meant by words such as "the full test suite"."""
    return next((name for name, noun in _CHECKS.items() if _starts(f"{_FILLER}{noun}$", words)), "")


def asked_for(words: str) -> str:
    """The check or the command that the words name."""
    return check_in(words) or command_in(words)


def _starts(pattern: str, text: str) -> re.Match[str] | None:
    return re.match(pattern, text.replace("’", "'"), re.IGNORECASE)

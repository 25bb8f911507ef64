"""Whether a note answers a question, or is merely on its topic."""

import re

from memhooks.base.model import Note
from memhooks.language.lexicon import LINKING
from memhooks.language.terms import terms
from memhooks.recall.past.conclusive import subject_of
from memhooks.recall.query import Query

# Where words are missing, the search's own score makes up for this share of them. It is
# high for any note on the topic, so it cannot make up for most.
TRUST_IN_SEARCH = 0.3
MAX_ACRONYM = 4  # letters

# Words that ask, and that no answer need repeat.
_ASKING = (
    r"(?i)\b(?:how (?:many|much|long|often|big)|(?:tell|remind) me|know|remember|kind of"
    r"|us(?:e[sd]?|ing)|gets?|takes?|lasts?|needs?|happens?|means?|cho(?:ose|sen?)|pick(?:ed)?"
    r"|current(?:ly)?|default|max(?:imum)?|min(?:imum)?|size|amounts?|number|value|name|limit)\b"
    r"|什么|多少|哪[里个些]?|怎么|谁|吗|[何誰]|どこ|いつ|どの|いくつ|[でま]すか"
    r"|(?:무엇|뭐|누구|어디|언제|얼마|몇)\w*|(?:하나|인가|되나|할까|한가)요"
)
# What follows "which" says what sort of answer is wanted; the answer need not say it.
_SORT_WANTED = r"(?i)(?:\w+ )?(?:what|which) ((?:(?!(?:do|does|did|is|are)\b)\w+ ){1,2})"
_WHAT_IS = r"(?i)what(?: is| are|'s) (?:the|our|my|\w+'s) "
_AMOUNT = (
    r"\d|\b(?:once|twice|one|two|three|four|five|six|seven|eight|nine|ten|\w+teen|\w+ty|hundred"
    r"|dozen|noon|midnight|minute|hour|day|week|month|year|forever|free|latest)s?\b"
)
_TIME = (
    r"\b(?:\w*days?|\w+ly|\w*night|every|each|after|before|when|if|once|until|during)\b"
    r"|\b(?:on|in|at) (?:(?-i:[a-z])|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)"
)
_PLACE = (
    r"[/:]|\w\.\w|\b(?:in|into|inside|at|on|under|from|to|near|for|via|through)\b"
    r"(?! (?:\d+ ?[ap]m|\w+days?|night|noon|midnight)\b)"
)
_REASON = (
    r"[;:—(]| [-–] |\b(?:because|since|so|as|due|reasons?|why|otherwise|after|when|caus\w+|too"
    r"|but|needs?|for (?:\S+ \w|speed|cost|\w+(?:ty|ance|ency|ness)\b)|was|were|it\b|which\b"
    r"|(?<!decided )(?<!chose )(?<!agreed )(?<!have )(?<!going )to (?-i:[a-z]))"
)
_PERSON = (
    r"\b(?:by|is|ask|contact) (?-i:[A-Z@])|\b(?:team|own|lead|maintain|manag|handle|charge|approver"
    r"|responsible|looks after|on.call|author|review)"
)
# A question of that form, and what any answer to it holds.
_SHAPES = {
    r"\bhow (?:many|much|long|big|old)\b|\b(?:what|which) (?:port|version|time|year)\b": _AMOUNT,
    r"\bwhat(?: is|'s| was) the (?:max|min|size|number)\w* ": _AMOUNT,
    r"^when\b": f"{_AMOUNT}|{_TIME}",
    r"^where\b": _PLACE,
    r"^why\b": _REASON,
}


def support(question: str, query: Query, note: Note) -> float:
    """From 0 to 1: how much of the question the note covers."""
    held = set(terms(" ".join([note.topic, note.author, note.text, *note.cues, *note.files])))
    asked = asked_terms(question, query)
    if not asked or not has_shape(question, note.text) or _is_about_another(question, held):
        return 0.0
    if _lacks_the_deed(question, note, held):
        return 0.0
    covered = sum(weight for term, weight in asked.items() if term in held) / sum(asked.values())
    return covered + (1 - covered) * TRUST_IN_SEARCH * (note.score or 0)


def asked_terms(question: str, query: Query) -> dict[str, float]:
    """The terms that an answer should have, each with its rarity."""
    gist = re.sub(_ASKING, " , ", subject_of(question))
    return {term: query.rarity.of.get(term, 1.0) for term in terms(gist) or terms(question)}


def has_shape(question: str, text: str) -> bool:
    """Whether the text has what such a question calls for: an amount, a time, a place, a reason."""
    shapes = (answer for form, answer in _SHAPES.items() if re.search(form, question, re.I))
    return all(re.search(answer, text, re.I) for answer in shapes)


def _lacks_the_deed(question: str, note: Note, held: set[str]) -> bool:
    """Asked who wrote it or whether it is encrypted, the note says something else of it."""
    if who := re.match(r"(?i)who (?!(?:is|are|was|has|do|does|can|should)\b)(\w+)", question):
        return held.isdisjoint(terms(who[1])) and not re.search(_PERSON, note.text, re.I)
    state = re.match(r"(?i)(?:how )?(?:is|are) .*?\b(\w{3,}ed)\b", question)
    deed = set(terms(state[1])) if state else set()
    return bool(deed) and deed.isdisjoint(held | {*terms(" ".join(LINKING))})


def _is_about_another(question: str, held: set[str]) -> bool:
    """It has a name that the note lacks, or says "desktop app" where the note has another app."""
    words = ["", *re.findall(r"[0-9A-Za-zÀ-ɏ]+|[,;:]", question.replace("'s ", " ")), ""]
    sort = re.match(_SORT_WANTED, question)
    asking = " ".join(re.findall(_ASKING, question))
    exempt = held.union(terms(asking), terms(sort[1]) if sort else ())
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if not (own := set(terms(word))) or own & exempt:
            continue
        is_acronym = word.isupper() and len(word) <= MAX_ACRONYM  # a note may spell it out
        is_name = word[0].isdigit() or (before and word[0].isupper() and not is_acronym)
        qualifies = before.lower() in ("the", "our", "my") and held.intersection(terms(after))
        is_attribute = re.match(_WHAT_IS, question) and held.intersection(terms(before))
        is_subject = before == "does" or re.fullmatch(rf"(?i)who \w+s {word}\W*", question)
        if is_name or is_subject or qualifies:
            return True
        if is_attribute and not word.endswith(("ed", "ing")):
            return True
    return False

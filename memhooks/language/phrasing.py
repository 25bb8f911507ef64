"""Parsing a statement into a key for finding duplicates, and a claim for each clause."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import pairwise, takewhile

from memhooks.language import lexicon, terms
from memhooks.language.prose import plain, sentences

MAX_CLAIMS = 6
MAX_CLAIM_LENGTH = 400

Words = tuple[str, ...]
Token = tuple[str, bool]  # a word in its one spelling, and whether it is a name or a value

_HAN, _KANA, _HANGUL = "\u3400-\u9fff", "\u3041-\u30ff", "\uac00-\ud7a3"
_LETTER = rf"[^\W{_HAN}{_KANA}{_HANGUL}]"
_TOKEN = (
    r"`[^`]{1,500}`|\"[^\"]{1,500}\"|(?<!\w)'[^']{1,500}'(?!\w)"
    rf"|(?:[-+~$#@/.]{{1,3}}(?={_LETTER}))?{_LETTER}+(?:[-./:=@'\\]{{1,3}}{_LETTER}+)*[%+#/]*"
    rf"|{lexicon.CJK_WORDS.replace(' ', '|')}|[\u3041-\u309f]+|[\u30a1-\u30ff]+|[{_HANGUL}]+"
    r"|!=|(?<!\S)[.!]+(?!\S)|!(?=\w)|[^\s.,;:!。、]"
)
# Other spellings of the same thing, rewritten before the text is split.
_RESPELLINGS = (
    (r"^(?:(?:note|remember|reminder|fyi|important)(?: that|:|,)|make sure (?:to|that)) ", ""),
    (r"\b(?:can't|cannot)", "can not"),
    (r"\bwon't", "will not"),
    (r"n(?:'|(?<=\bdon)|(?<=\bdoesn))t\b", " not"),
    (r"'re\b", " are"),
    (r"\b(it|that|there)'s\b", r"\1 is"),
    (r"(?<!not )\b(?:ha(?:s|ve)|needs?) to\b", "must"),
    (r"\bprior to\b", "before"),
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"^(before|after|when|if|in|on|for|during) ([^,.;]{1,80}), ([^,;]{1,200}?)\.?$", r"\3 \1 \2"),
    (r"^(?:we |you (?=must|should))?(?:always )?", ""),
    (r"(?:です|である|だ|입니다|이다|이에요|예요)(?=[。.]|$)", ""),
    (r"します(?=[。.]|$)", "する"),
    (r"(?:합니다|해요)(?=\.|$)", "한다"),
)
_WITHOUT = r"(\w+) without (\w+ing)(?: me| first)*(?=(?: now| any ?more| from now on)?$)"
# Other ways to make the same claim. They go too far to prove two statements duplicates.
_REPHRASINGS = (
    (
        r"((?:^|always |we |should |must )(?:use|prefer)(?: [^\s,]+){1,3}?) (?:and )?not ",
        r"\1, not ",
    ),
    (r"\b(prefer(?: [^\s,]+){1,3}) over ", r"\1, not "),
    (r"^((?:\S+ ){1,3})(?:should|must) ((?:not |never |always )?)be (\w+ed) (?!by )", r"\2\3 \1"),
    (r"(n'?t| not|^no) (?:(?:need|have|bother) to|bother with) ", r"\1 "),
    (rf"^(?:never|do not|don'?t) {_WITHOUT}", r"\2 before \1"),
    (rf"^(?:just )?{_WITHOUT}", r"not \2 before \1"),
    (r"\b(ask) (?:me )?(?:first )?before ", r"\1 before "),
    (r" is (?:called|named) ", " name is "),
)
_PASSIVE = (
    r"([^,;]{1,80}?) (?:is|are) ((?:not |now |no longer )?)"
    r"(\w+ed|written|built|led|kept|sent|held) by ([^,;]{1,80})$"
)
_PASSIVE_VERBS = {"own", "manage", "maintain", "handle", "approve", "generate", "use", "serve"}
_QUOTES = str.maketrans("‘’“”–—", "''\"\"--")
_ASIDE = r",? (?:because|since|so that|due to) |因为|(?:, | \()(?:was|previously|(?:up|down) from) "
_ENDED = r"\bno longer\b|^no more\b|^dropped\b|\b(?:stop(?:ped)?|quit)(?= \w+ing\b)|不再"
_NEXT_CLAUSE = (
    r" - (?!\d)|;|(?:,? and|,? but|,) (?=(?:do not|don'?t|always|never \S+ \S)\b)"
    r"|, (?=(?:it'?s|it is|that'?s|they|we|use|just|prefer|\w+ (?:does|will))\b)"
)
_CONDITION_FIRST = (
    r"(?:before|after|when(?:ever)?|if|unless|in|on|for|during|from now|as of) [^,]*,"
)
# How a request opens, and where it applies if nothing else is said.
_PREAMBLE = (
    r"^(?:(?:ok(?:ay)?|actually|btw|hey|oh|hmm|so|and|but|pls|please|let'?s|i want you to)\b\W+"
    r"|(?:no|nah|yes|yeah|wait|sorry)[,.!:]+ |i (?=prefer))+"
    r"| (?:(?:in|for) this (?:repo|project|codebase)|everywhere|pls|here(?=[.!]?$))\b"
)
_PERMISSION = (
    r"^(?:(?:you|we) (?:can|may)|feel free to|(?:it is|it'?s) (?:ok(?:ay)?|fine) to) "
    r"| (?:is|are) (?:now )?(?:ok(?:ay)?|fine)\b"
)
_A_RULE = (
    r"(?:(?:the|that|my) (?:rule|thing) (?:about|on) (.+?)|what i said about (.+?)"
    r"|(?:the|that|my) (.+) rule)"
)
_RETRACTION = (
    r"(?:(?:you can )?(?:forget|drop|remove|delete|scrap|scratch|ditch|ignore|disregard|cancel"
    rf"|never ?mind) (?:about )?{_A_RULE}(?: from now on| going forward)?"
    rf"|{_A_RULE} (?:no longer (?:applies|holds)|does(?:n'?t| not) apply any ?more"
    r"|is (?:obsolete|outdated|gone|dead)(?: now)?))$"
)
_SKIPPED = r"(?:^|(?<=not )|(?<=never ))skip\b"
_DENIED = (
    r"ない|ません|ず(?=に)|하?지 ?(?:않|마|말)\w*"
    r"|(?<!\S)(?:안|못)(?= )|없\w*|아니\w*|아닙\w*|금지"
)
_PARTICLE = r"(?:에서|으로|[을를에의로]|(?<=\w)(?:[은는이가]|한다|된다|됩니다|하세요))$"
_VALUE = r"((?:[^\s,]+ ){0,3}?[^\s,]+?)"
_VALUE_ENDS = r"(?= (?:for|in|on|as|to|when|if|before|after) |,|$)"
# Each names, in its group, what the statement turns away from.
_REJECTIONS = (
    rf"\bfrom {_VALUE} (?=to )",
    rf"(?<=replaced ){_VALUE} (?:with|by) ",
    rf"^{_VALUE} (?=(?:was|has been|is) replaced )",
    rf"(?:\binstead of|\brather than|, not|, never|\breplaces) {_VALUE}{_VALUE_ENDS}",
    r"从(\w{1,20}?) ?(?=改|迁移)|([!-~]+) ?から|([!-~]+) ?에서(?= \S+로 )",
)


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Also for irregular participles and Korean particles. Identifiers stay as they are."""
    if not (word.isascii() and word.isalpha()):
        return _pattern(_PARTICLE).sub("", word.removesuffix("'s"))
    # Apart, so that "unsafe" and "safe" differ by the prefix alone.
    prefix = next((p for p in lexicon.OPPOSING_PREFIXES if word.startswith(p)), "")
    return prefix + terms.stem(lexicon.PARTICIPLES.get(word, word).removeprefix(prefix))


@cache
def stems(words: frozenset[str]) -> frozenset[str]:
    return frozenset(map(stem, words))


def has_any(group: frozenset[str], words: Iterable[str]) -> bool:
    return not stems(group).isdisjoint(words)


@dataclass(frozen=True)
class Claim:
    """What one clause asserts, as stems."""

    words: Words
    matter: Words  # the words that name something
    names: frozenset[str]  # numbers, identifiers and proper names
    rejected: frozenset[str]  # "instead of X", "from X to"
    negated: bool
    changed: bool  # it says that things used to be otherwise
    dated: bool  # it does so by speaking of time, and not only with "instead"
    moved: bool  # it does so with a verb such as "moved" or "raised"
    doubtful: bool  # a plan, a guess, a question or a thing of the past
    permits: bool  # "you can"
    retracts: bool  # "forget the squash rule"

    @property
    def main_words(self) -> Words:
        """Those before any condition: "run the tests" of "run the tests before pushing"."""
        return tuple(takewhile(lambda word: not has_any(lexicon.CONDITIONS, [word]), self.words))


class Statement:
    def __init__(self, text: str) -> None:
        # NFKC would also turn 10² into 102.
        wide = re.sub(r"[\uff01-\uff9f]+", lambda m: unicodedata.normalize("NFKC", m[0]), text)
        composed = unicodedata.normalize("NFC", wide).translate(_QUOTES)
        self.text = " ".join(plain(composed).split())

    @property
    def is_short(self) -> bool:
        """Whether its claims can hold all of it."""
        return len(self.text) <= MAX_CLAIM_LENGTH and len(self.claims) < MAX_CLAIMS

    @property
    def has_particles(self) -> bool:
        """They say who does what in Japanese and Korean, and claims leave them out."""
        return bool(re.search(f"[\u3041-\u309f{_HANGUL}]", self.text))

    @cached_property
    def key(self) -> tuple[str, ...]:
        """Equal for two statements only if they say the same."""
        return tuple(word for word, _ in _tokens(_respelled(self.text))) or (self.text,)

    @cached_property
    def values(self) -> set[str]:
        """Its numbers, identifiers and symbols."""
        return {word for word in self.key if not word.replace("'", "").isalpha()} - {"(", ")"}

    @cached_property
    def claims(self) -> list[Claim]:
        parts = sentences(self.text[: MAX_CLAIMS * MAX_CLAIM_LENGTH], clauses=True)
        clauses = [clause for part in parts for clause in _clauses(part)][:MAX_CLAIMS]
        return [_claim(clause[:MAX_CLAIM_LENGTH]) for clause in clauses]

    @cached_property
    def matter(self) -> frozenset[str]:
        return frozenset(word for claim in self.claims for word in (*claim.matter, *claim.rejected))


def _may_match(source: str, text: str) -> bool:
    """For patterns that are wholly ASCII, or wholly for Chinese, Japanese and Korean."""
    return source.isascii() or not text.isascii()


def _respelled(text: str) -> str:
    for source, replacement in _RESPELLINGS:
        if _may_match(source, text):
            text = _pattern(source).sub(replacement, text)
    if " by " in text and (passive := _pattern(_PASSIVE).match(text.rstrip("."))):
        verb = next((v for v in _PASSIVE_VERBS if stem(v) == stem(passive[3].lower())), "")
        return f"{passive[4]} {passive[2]}{verb} {passive[1]}" if verb else text
    return text


def _tokens(text: str) -> list[Token]:
    tokens: list[Token] = []
    for before, raw in pairwise(["", *_pattern(_TOKEN).findall(text)]):
        if tokens and tokens[-1][0][-1].isdigit() and (unit := _unit(raw)):
            tokens[-1] = (tokens[-1][0] + unit, True)
        elif raw.lower() in lexicon.ABBREVIATIONS and before.lower() not in lexicon.NAMING:
            tokens.append((lexicon.ABBREVIATIONS[raw.lower()], False))
        else:
            tokens += _read(raw, not tokens)
    return tokens


@lru_cache(maxsize=50_000)
def _read(raw: str, is_first: bool) -> list[Token]:
    word = lexicon.SYNONYMS.get(raw.lower(), raw.lower())
    if raw[0] in "`\"'" and len(raw) > 1:
        return [(part, True) for part in raw[1:-1].split() or [raw]]
    if amount := re.fullmatch(r"(\d[\d.]*)-?([A-Za-z]+)", raw):
        return [(amount[1] + (_unit(amount[2]) or amount[2]), True)]
    if word in lexicon.FILLERS and (raw != "A" or is_first):
        return []
    is_word = re.fullmatch(r"[^\W\d_]+(?:['-][^\W\d_]+)*", raw)
    if raw.lower() not in lexicon.SYNONYMS and (not is_word or re.match("[a-z]+[A-Z]", raw)):
        return [(raw, True)]
    if word.endswith("s") and word[:-1] in _PASSIVE_VERBS:
        word = word[:-1]
    capital = raw[is_first:] != raw[is_first:].lower()
    return [(word, capital or word[0].isdigit())]


def _unit(word: str) -> str:
    """Letter case counts only where it tells bits from bytes."""
    is_size = re.fullmatch("[KMGT]i?[Bb]", word)
    return word if is_size else lexicon.UNITS.get(word.lower(), "")


def _clauses(sentence: str) -> list[str]:
    """A condition at the start governs all that follows, so such a sentence stays whole."""
    sentence = _pattern(_PREAMBLE).sub("", sentence)
    is_whole = _pattern(_CONDITION_FIRST).match(sentence)
    parts = [sentence] if is_whole else _pattern(_NEXT_CLAUSE).split(sentence)
    return [part.rstrip(";。") for part in parts if part.strip()]


def _claim(clause: str) -> Claim:
    text = _pattern(_ASIDE).split(clause, 1)[0].strip().rstrip(".!")
    if retraction := _pattern(_RETRACTION).match(text):
        text = retraction[retraction.lastindex or 0]
    text, permits = _pattern(_PERMISSION).subn("", text)
    doubtful = bool(_pattern(lexicon.DOUBT).search(text))
    for source, replacement in _REPHRASINGS:
        text = _pattern(source).sub(replacement, text)
    text = _respelled(text)
    changing = stems(lexicon.CHANGING)
    pasts = re.findall(r"(?<!\bis )(?<!\bare )\b[a-z]+ed\b(?=.* (?:to|with|by) )", text.lower())
    moved = not changing.isdisjoint(map(stem, pasts))
    doubtful |= not moved and bool(_pattern(r"[a-z]+ed (?:the|an?|\d+) ").match(text))
    dated = moved or bool(_pattern(f"{_ENDED}|{lexicon.CHANGE}").search(text))
    changed = dated or "instead" in text.lower()
    rejected: set[str] = set()
    for source in _REJECTIONS[0 if changed else 1 :]:
        if _may_match(source, text) and (found := _pattern(source).search(text)):
            rejected |= {stem(word) for word, _ in _tokens(found[found.lastindex or 0])}
            text = f"{text[: found.start()]} {text[found.end() :]}"
    denials = [_ENDED, _SKIPPED, *[_DENIED] * _may_match(_DENIED, text)]
    text = _pattern("|".join(denials)).sub(" not ", text)
    tokens = _tokens(_pattern(rf"{lexicon.CHANGE}|\binstead\b").sub(" ", text).strip())
    negations = sum(word in lexicon.NEGATIONS for word, _ in tokens)
    words = tuple(
        filter(None, (_loose(word) for word, _ in tokens if word not in lexicon.NEGATIONS))
    )
    light = _light_words() | changing if moved else _light_words()
    matter = tuple(
        w for before, w in pairwise(("", *words)) if w not in light or _is_noun(before, w)
    )
    names = frozenset(stem(word) for word, is_name in tokens if is_name)
    left = frozenset(rejected - light - set(matter))
    stance = (negations % 2 == 1, changed, dated, moved, doubtful, bool(permits), bool(retraction))
    return Claim(words, matter, names, left, *stance)


def _is_noun(before: str, word: str) -> bool:
    """As in "for builds", "in Go" and "before deploying"."""
    return has_any(lexicon.LINKING, [word]) and has_any(lexicon.BEFORE_NOUNS, [before])


@lru_cache(maxsize=50_000)
def _loose(word: str) -> str:
    """A topic particle does the work of "is"; other Japanese endings name nothing."""
    if word in ("は", "が", "은", "는", "이", "가", "是"):
        return "is"
    return "" if word in "()[]-「」" or "\u3041" <= word[0] <= "\u309f" else stem(word)


@cache
def _light_words() -> frozenset[str]:
    return stems(lexicon.AUXILIARIES | lexicon.PREPOSITIONS | lexicon.LINKING)

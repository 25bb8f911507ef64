"""The terms by which a text is found, in any script."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

MAX_TERM = 80
MAX_WORD = 1000

_STOP_WORDS = """
a about after again all also am an and any are aren as at be because been before being both but by
can cant could couldn d did didn didnt do does doesn doesnt doing don done dont each for from had
has have having he her here hers him his how i if im in into is isn isnt it its ive just let lets
ll m me more most my no nor not of off ok okay on once only or other our out over own please re s
same she should shouldn so some such t than thanks that thats the their them then there these they
this those through to too up us ve very was wasn we were what whats when where which while who whom
why will with won wont would yes you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
# What people say around a request. A search keeps these words, since "time" or "right" may count.
_FILLER = """
ahead amazing anything awesome back brilliant cheers cool else excellent fine first go good great
hello hey hi hmm keep know last left lgtm like look lovely much next nice nope now one perfect pls
right second see sorry sounds still sure thank thing time try wait want well wonderful yeah yep
yesterday yet
"""

# Scripts that are written without spaces, or that join endings to their words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u103f\u1780-\u17d3\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Korean joins particles to a word, and a word of one syllable is in no pair by itself.
_ONE_SYLLABLE = (
    "[\uac00-\ud7af](?:들?(?:[이가은는을를의도만과와랑]|(?:에서?|에게서?|한테서?|대로|으?로|부터|까지|처럼|보다|마다|밖에|조차)"
    "[은는도만의]?)|들|이(?:[다고며나랑란면야]|라[고는도면]?|에요|었다)|입니다|인[데가지])요?"
)
# Arabic and Hebrew join the article, "and" and prepositions to the front of a word.
_FRONT = "[وف]?(?:[بک]?ال|لل)(?=..)|و?[بل]?(?=...)|ו?(?:כ?ש)?[בכלמ]?(?:ה(?=..)|(?=...))"
_MARKS = (
    "(?<![\u0400-\u04ff])[\u0300-\u036f]+"  # not in Cyrillic, where they make other letters
    "|[\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u093c\u09bc\xad]"
    "|(?<=[\u05d0-\u05ea])[\u05f3\u05f4]"
)
# Letters that people and keyboards write for each other, and digits of other scripts.
_PLAIN = str.maketrans(
    "ıłŁđĐøØіІيىكة" + "٠١٢٣٤٥٦٧٨٩" + "۰۱۲۳۴۵۶۷۸۹" + "०१२३४५६७८९",
    "ilLdDoOиИییکه" + "0123456789" * 3,
) | str.maketrans({"œ": "oe", "Œ": "OE", "æ": "ae", "Æ": "AE"})
# Where the script tells the language. For the Latin one, it is taken to be English.
_LANGUAGES = {
    "greek": ("\u0370", "\u03ff"),
    "russian": ("\u0400", "\u04ff"),
    "armenian": ("\u0530", "\u058f"),
    "hindi": ("\u0900", "\u097f"),
    "tamil": ("\u0b80", "\u0bff"),
}
# Their plurals, and Arabic's possessives. A Hebrew letter has another form at the end of a word.
_BACK = "(?<=...)(?:ات|ون|ین|های?|یں|هم|نا|کم|ه|ים|ות|ה)$"
_AT_THE_END = str.maketrans("ךםןףץ", "כמנפצ")
_SIGNS_AS_SPACES = bytes(b if b > 127 or chr(b).isalnum() else ord(" ") for b in range(256))
_PART = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+"


def words(text: str) -> list[str]:
    """Words as they are spelt, but without accents. Unspaced scripts come in runs."""
    runs = text.encode(errors="replace").translate(_SIGNS_AS_SPACES).decode().split()
    if text.isascii():
        return runs
    return [word for run in runs for word in ((run,) if run.isascii() else _unaccented_words(run))]


def _unaccented_words(text: str) -> list[str]:
    bare = re.sub(_MARKS, "", unicodedata.normalize("NFKD", text))
    spaced = re.sub(
        f"[{_UNSPACED}]+|[\u05d0-\u06ff]+", r" \g<0> ", unicodedata.normalize("NFC", bare)
    )
    vowel_signs = "\u0900-\u0963\u0966-\u0eff\u1000-\u103f\u1780-\u17d3"
    return re.findall(rf"(?:[^\W_]|[{vowel_signs}])+", spaced)


def terms(text: str) -> list[str]:
    """Stems in order, with identifiers split and function words left out."""
    return [term for word in words(text) for term in _terms_of(word[:MAX_WORD])]


def content_words(text: str) -> set[str]:
    """The terms that say what a message is about: no filler, bare numbers or single letters."""
    return {term for term in set(terms(text)) if len(term) > 1 and not term.isdigit()} - _filler()


def stem(word: str) -> str:
    """The Snowball stem of a word in lower case."""
    by_script = (name for name, (first, last) in _LANGUAGES.items() if first <= word[:1] <= last)
    return _stemmer("english" if word.isascii() else next(by_script, "english"))(word) or word


def identifiers(text: str) -> list[str]:
    """Compound names kept whole: `retry_count`, `useState`, `src/app.py`, `--dry-run`."""
    found = list[str]()
    for name in re.findall(r"\w+(?:(?:[-./]|::)\w+)*", text, re.ASCII):
        if len(name) > 3 and not (name.isalnum() and name[1:].islower()):
            found += _spellings(name)
    return found


def paths(text: str) -> list[str]:
    """What may be names of files and folders."""
    names = (name.rstrip(".") for name in re.findall(r"[\w.@/-]+", text) if len(name) < 200)
    return [plain_path(n) for n in names if re.search(r"\w/|\.[A-Za-z]\w{0,11}$", n)]


def plain_path(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./").rstrip("/")


def is_unspaced(term: str) -> bool:
    return not term.isascii() and bool(re.match(f"[{_UNSPACED}]", term))


@lru_cache(maxsize=4096)
def _spellings(name: str) -> tuple[str, ...]:
    spellings = {name, name.rpartition("/")[2], *re.split(r"[./:]+", name)}
    return tuple(sorted(spelling.lower() for spelling in spellings if _is_compound(spelling)))


def _is_compound(name: str) -> bool:
    return 3 < len(name) <= MAX_TERM and bool(re.search(r"\w[-./:_]+\w|[a-z][A-Z]", name))


@lru_cache(maxsize=2**15)
def _terms_of(word: str) -> tuple[str, ...]:
    if is_unspaced(word):
        ideographs = [c for c in word if "\u3400" <= c <= "\u9fff" or len(word) == 1]
        syllable = word[:1] if re.fullmatch(_ONE_SYLLABLE, word) else ""
        return (*(word[n : n + 2] for n in range(len(word) - 1)), *ideographs, *syllable)
    word = word if word.isascii() else word.translate(_PLAIN)
    if "\u05d0" <= word[0] <= "\u06ff":
        forms = [*_without_fronts(word[:MAX_TERM])]
        forms += [re.sub(_BACK, "", form) for form in forms]
        return tuple(dict.fromkeys(form.translate(_AT_THE_END) for form in forms))
    parts = re.findall(_PART, word) if word.isascii() and not word.islower() else [word]
    plain = (part.casefold()[:MAX_TERM] for part in parts)
    return tuple(stem(p) for p in plain if p not in STOP_WORDS)


def _without_fronts(word: str) -> Iterator[str]:
    """The word, and each rest of it that may be the word itself: only a dictionary could tell."""
    for at in range(min(len(word), 6)):
        if not at or re.match(f"(?:{_FRONT})(?<=^.{{{at}}})", word):
            yield word[at:]


@cache
def _filler() -> frozenset[str]:
    return frozenset(terms(_FILLER))


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    try:
        from Stemmer import Stemmer
    except ImportError:  # the same algorithms in Python, whose objects threads cannot share
        from snowballstemmer import stemmer

        return lambda word: stemmer(language).stemWord(word)
    return Stemmer(language, 0).stemWord  # type: ignore[no-any-return]

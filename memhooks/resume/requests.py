"""What a prompt's wording says about the task. What its turn did says more: see `tasks`."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from memhooks.base.events import Event
from memhooks.language.lexicon import STANDING_ABROAD
from memhooks.language.prose import prose_sentences
from memhooks.language.terms import content_words
from memhooks.language.turns import request_of

MAX_READ = 4000
SHORT = 4  # words; so few may well be "go on" in some language

# Going on, and the steps of any task: asking for one does not begin another.
_ROUTINE = """carry continue done finish option pick plan proceed remaining rest resume step stop
task work amend branch build change check ci commit create current everything fail failure fix git
lint linter main make merge new open pr pull push rebase request rerun revert review run stage state
suite summarise summarize test undo update"""
# Yes, thanks and go on, for a turn whose reply is too short to show that it only went on.
_ASSENT = frozenset(
    """ja bitte danke gut genau passt klar weiter weitermachen mach machen fortfahren fortsetzen los
    sí si vale dale bien perfecto gracias por favor continúa continua continuar sigue adelante
    sim certo pode obrigado obrigada perfeito prossiga segue siga oui merci parfait d accord vas
    allez y continuez continuons poursuis il te vous plaît sì grazie va bene perfetto vai avanti
    procedi prosegui pure да ок хорошо отлично спасибо давай дальше продолжай продолжи продолжить
    продолжаем продолжайте пожалуйста""".split()  # noqa: SIM905
)
_UNSPACED_ASSENT = (
    "[请請]?(?:继续|繼續)|接着|好的?|是的?|可以|谢谢|謝謝|[吧嗯对對行做]|はい|続けて|続きを?|続行|進めて"
    "|お願い|します|して|ください|ありがとう|ございます|了解|です|계속|진행|좋아요?|고마워요?|감사합니다"
    "|주세요|[네예응해줘]"
)
_FOLLOWS = (
    r"(?i)\W*(?:yes|yeah|y[eu]p|sure|no|also|and|but|actually|still|instead|wait|hmm|continue|resume)\b"
    r"|(?:\S+\s+){0,5}?(?:it|them|those|again|th(?:is|at)\W*$)(?:[\s,.?!]|$)"
)
FROM_NOW_ON = rf"(?i)\b(?:from now on|going forward)\b|{STANDING_ABROAD}"
_LASTING = r"(?i)\b(?:(?:and|also|please|we),? )*(?:never|always|remember(?: that|:))"
_RULE = rf"{_LASTING}|(?:please |we )?(?:don'?t|do not|remember|forget)\b"
_REFERS_BACK = (
    r"(?i)\b(?:remaining|(?:'?s|is|you|we) (?:left|stopped|mentioned|listed)|the rest|to-?dos?"
    r"|carry on|keep going|next (?:step|item|one|thing)s?|(?:last|previous|yesterday'?s) session)\b"
)
_QUESTION = r"(?i)[?？؟]\W*$|^(?:what|why|how|where|which|who|explain|(?:remind|tell) me|recap)"
_POLITE = (
    r"(?i)(?:^(?:(?!wh|how)\w+ )?|[,.:?!] )(?:can|could|would) (?:you|we) (?!explain|tell|remind)"
)
# It may be quoted, or have lost its line breaks.
_PASTED_CARD = (
    r"Where work on (.{1,250}?) was left(?: \(.{1,60}?\))?:"
    r"(?: +Task: (.+?)(?: (?:Done|Remaining|Files|(?:La|Earlie)\w+ \w+): .*|$)|[\s>]+Task: (.+))"
    r"(?:[\s>]*\n[> \t]*[A-Z][\w ]{2,50}: .*)*"
)


@dataclass(frozen=True)
class Request:
    text: str = ""
    pasted_branch: str = ""  # of a card that came with it, which `text` leaves out
    pasted_task: str = ""

    @cached_property
    def subject(self) -> set[str]:
        text = self.text[:MAX_READ].lower()
        rest = text if text.isascii() else re.sub(_UNSPACED_ASSENT, " ", text)
        others = " ".join(word for word in re.findall(r"\w+", rest) if word not in _ASSENT)
        return subject_words(self.text) if subject_words(others) else set()

    @property
    def is_short(self) -> bool:
        """Scripts that have no spaces are measured in characters."""
        return len(self.text.split()) <= SHORT and len(self.text.encode()) <= 12 * SHORT

    @property
    def is_bare(self) -> bool:
        """Whether it is no more than a "yes" or a "go on"."""
        return self.is_short and not self.subject

    @property
    def says_enough(self) -> bool:
        """Whether it can be understood alone. A short one needs two words of its own."""
        return len(self.subject) >= (2 if self.is_short else 1)

    @property
    def follows_up(self) -> bool:
        return bool(re.match(_FOLLOWS, self.text))

    @property
    def refers_back(self) -> bool:
        """Whether it points at work that was left, and says little of its own."""
        return len(self.subject) <= SHORT and bool(re.search(_REFERS_BACK, self.text[:MAX_READ]))

    @property
    def is_rule(self) -> bool:
        return bool(re.match(_RULE, self.text) or re.search(FROM_NOW_ON, self.text[:MAX_READ]))

    @property
    def is_question(self) -> bool:
        """One with a clause that opens with "can you" asks for work."""
        ends = self.text[:20] + self.text[-20:]
        return bool(re.search(_QUESTION, ends)) and not re.search(_POLITE, self.text[:MAX_READ])

    @property
    def is_talk(self) -> bool:
        """Whether it reads as a question, a rule or no more than "go on"."""
        return self.is_question or self.is_rule or not self.subject


def read_request(event: Event) -> Request:
    """A slash command's arguments stand for it, unless they are too few to name a task."""
    return _request_in(request_of(event.text) if event.kind == "prompt" else "")


@lru_cache(maxsize=32)  # each turn looks back at those that led up to it
def _request_in(text: str) -> Request:
    if pasted := re.search(_PASTED_CARD, re.sub(r"\r\n?", "\n", text), re.MULTILINE):
        rest = pasted.string[: pasted.start()] + pasted.string[pasted.end() :]
        return Request(rest.strip(), pasted[1], (pasted[2] or pasted[3]).strip())
    return Request(_without_rules(re.sub(r"^/[\w:-]+\s+(?=\S+\s+\S)", "", text)))


def _without_rules(text: str) -> str:
    """A rule that comes with a task is a memory. On a card it would be told after it has ended."""
    if not any(re.search(words, text[:MAX_READ]) for words in (_LASTING, FROM_NOW_ON)):
        return text
    rest = text
    for sentence in prose_sentences(text[:MAX_READ]):
        if re.match(_LASTING, sentence) or re.search(FROM_NOW_ON, sentence):
            rest = rest.replace(sentence, "")
    return rest.strip() if subject_words(rest) else text


def subject_words(text: str) -> set[str]:
    """The words that tell one task from another."""
    return content_words(text[:MAX_READ]) - _routine()


@cache
def _routine() -> set[str]:
    return content_words(_ROUTINE)

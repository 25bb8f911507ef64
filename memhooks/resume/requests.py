"""Whether a prompt begins a task, follows one up, or only says to carry on."""

import re
from functools import cache
from typing import Literal

from memhooks.language.phrasing import Statement
from memhooks.language.prose import prose_sentences
from memhooks.language.terms import content_words

Intent = Literal["carry on", "follow-up", "question", "remark", "task"]

_GOING_ON = """carry continue done finish option pick plan proceed remaining rest resume step stop
task work"""
# Yes, thanks and go on, in the other languages that rules are learned in.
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
# Steps of any task: asking for one does not begin another.
_ROUTINE = """amend branch build change check ci commit create current everything fail failure fix
git lint linter main make merge new open pr pull push rebase request rerun revert review run stage
state suite summarise summarize test undo update"""
_CARRIES_ON = re.compile(
    r"(?:(?:ok\w*|yes|please|let'?s|now)\W+)*(?:continue|resume|carry on|pick up)\b"
)
_NEW = re.compile(r"\b(?:(?:new|next|another|different|separate) (?:task|topic|thing)|unrelated)\b")
_FOLLOWS = re.compile(
    r"(?:yes|yep|yeah|no|nope|also|and|but|actually|still|instead|wait|hmm|oh|that|it|they|those"
    r"|don'?t|never|always|remember|from now on|\d+\.)\b"
    r"|(?:\S+\s+){0,7}?(?:it|that one|them|those|again|instead|as well|too)(?:[\s,.?!]|$)"
)
_LASTS = re.compile(
    r"(?:\w+[,:] )?(?:please |we |you )?(?:always|never|whenever|remember(?: that|:)"
    r"|from now on|going forward|no longer|don'?t .* any ?more)(?!\w)"
)
_ASKS = re.compile(
    r"(?:(?:ok\w*|so|and|but|btw|hmm|question)\W+)*(?:what|why|how|where|which|who|when|is|are|does"
    r"|did|was|do (?:we|you|i)|should|explain|(?:can|could) you (?:explain|tell))\b"
)
_REQUESTS = re.compile(
    r"(?:^|[.,:;!?-] )(?:(?:ok\w*|so|now|next|then|great|thanks)\W+)*(?:please|pls|let'?s"
    r"|(?:can|could|would) (?:you|we)|(?:i|we) (?:need|want|should)|i'?d like|help me|new feature"
    r"|add|build|bump|change|clean|convert|create|debug|delete|document|drop|extract|fix|implement"
    r"|improve|investigate|make|migrate|move|optimi[sz]e|port|refactor|remove|rename|replace"
    r"|rewrite|set up|speed|split|start|support|switch|update|upgrade|work on|write)\b"
    r"|[^\x00-\u024f\u2000-\u2bff\U0001f000-\U0001ffff]{2}"  # any other script
)


def subject_words(text: str) -> set[str]:
    """The words that tell one task from another."""
    return content_words(text) - _stems(_GOING_ON) - _stems(_ROUTINE)


@cache
def _stems(words: str) -> set[str]:
    return content_words(words)


def _only_assents(opening: str) -> bool:
    rest = opening if opening.isascii() else re.sub(_UNSPACED_ASSENT, " ", opening)
    others = [word for word in re.findall(r"\w+", rest) if word not in _ASSENT]
    return content_words(" ".join(others)) <= _stems(_GOING_ON)


def only_sets_rules(request: str) -> bool:
    """Whether each of its sentences states a standing rule or takes one back."""
    sentences = prose_sentences(request.lower())
    return bool(sentences) and all(
        _LASTS.match(each) or any(claim.retracts for claim in Statement(each).claims)
        for each in sentences
    )


def intent_of(request: str, task: str) -> Intent:
    """`task` is what this session was working on, or empty."""
    opening = " ".join(request[:400].lower().split())
    words = subject_words(opening)
    shared = words & subject_words(task)
    if _only_assents(opening):
        return "carry on"
    if _NEW.search(opening[:80]):
        return "task"
    if _CARRIES_ON.match(opening) and (shared or len(words) < 2):
        return "carry on"
    if _ASKS.match(opening):
        return "question"
    if not task:
        return "task"
    related = len(shared) >= 2 and 2 * len(shared) >= len(words)
    if len(words) < 2 or related or _FOLLOWS.match(opening):
        return "follow-up"
    return "task" if _REQUESTS.search(opening) else "remark"

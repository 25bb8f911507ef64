"""Telling a decision or a finding from talk about the state of the work. English only."""

import re

_DECIDES = (
    r"decided?|decision|settled|agreed|final(?=:| \w+:)|policy|convention|invariant|chose"
    r"|the (?:\w+ )?(?:rule|contract)|going forward|from now on|stick (?:to|with)|go with"
    r"|amend\w*|supersed\w+|recap"
)
_PRESCRIBES = r"must|never|always|deliberate\w*|intentional\w*|on purpose|by design"
_CONSTRAINS = r"ha(?:s|ve) to|unless|exactly|only|requires?|do not|should(?: not|n't)|keep|stays?"
_EXPLAINS = (
    r"because|root cause|caused|the (?:cause|reason)|due to|turn(?:s|ed) out|tried|rejected"
    r"|ruled out|otherwise|so that|to (?:avoid|prevent)|traced to|measured|since (?:the|it|we|a)"
)
# A commit's author had a reader in mind, so slighter words give a reason there.
_MOTIVATES = (
    r"so|since|instead of|rather than|previously|w(?:as|ere) \w+ing|would|broke|cannot|causing"
    r"|to match|per (?:the|our)|incident|outage"
)
_OBJECTS = (
    r"\W*(?:no|nope|not|careful|almost|close|too \w+|actually|wait|hold on|stop|don'?t|but|wrong"
    r"|(?:it|that)(?:'s| is) (?:not|wrong)|revert|undo)\b"
)
_AMENDS = (
    r"amend\w*|supersed\w+|no longer|any ?more|revis\w+|chang(?:e|ed|ing) (?:of|our|my|their|to)"
    r"|updates? (?:to|on)|^update|^correction|revers\w+|overrul\w+|instead|from now on|scratch that"
    r"|(?:is|are) now|switch\w* (?:to|from|back)|we (?:changed|raised|lowered|moved|dropped)"
)
_CHANGES = r"chang\w+|switch\w*|raise|lower|bump|increase|reduce|remove|drop|stop|replace|revert"
# True for a moment only.
_PROGRESS = (
    r"^\W*(?:(?:now|first|next|good)\W+)*(?:let me|let's (?:see|check|look|confirm|re-?\w+)"
    r"|i(?:'ll| will) (?:now |first |start |begin |quickly )*(?:by |look|check|read|run|execute"
    r"|examine|verify)|running\b|no response requested|(?:output|result):$|\w*\.\.\.$)"
    r"|\b(?:tests?|checks?|lint\w*|build|ci|suite)\b.{0,30}\b(?:pass\w*|green|clean)\b|\d+ passed"
    r"|^\W*(?:\w+ ){0,2}(?:committed|pushed|rebased)\b|\band (?:pushed|committed)\b|/pull/\d"
    r"|\bready (?:to|for) (?:commit|push|merge|review)"
)
_REVIEW = (
    r"\b(?:review(?:ing)?|audit|critique)\b.{0,60}\b(?:branch|pr|changes?|diff|commits?|code)\b"
    r"|\b(?:pr|review|bot) (?:comments?|feedback)|\bcode.review\b|\breviewer\b|^/\S*review"
)
_QUESTION = (
    r"^\W*(?:\w+[,:.] )?(?:(?:what|why|how|where|which|who|when)\b.*\?|(?:what|why|how)\b"
    r"|(?:is|are|was|were|does|did)(?:n'?t)?\b|(?:do|have|had)(?:n'?t)? (?:we|you|i)\b)"
    r"|\b(?:remind|tell) me\b|\b(?:explain|help me understand)\b(?!`)"
)
# A question about the past that need not look like one.
_WONDERS = (
    r"\b(?:i forg[eo]t|(?:can|do)(?:n'?t|'t| ?not) (?:remember|recall)) "
    r"(?:if|whether|why|what|how|which|where)\b(?: (?:we|you|i) \w+ed\b)?|^\W*recap\b"
)
# Whether to take a course is answered by what came of it before.
_WEIGHS = (
    r"^\W*(?:why not|any luck with|should (?:we|i) (?:try|use|(?:switch|move) to))\b"
    r"|\bworth (?:trying|using|a try)\b"
)
_LOOKS_BACK = (
    r"\b(?:did|have|had|were)(?:n'?t)? (?:we|i|anyone|someone)\b|\bdid(?:n'?t)? you\b"
    r"|(?:^\W*(?:so |and )?|[,:-] )(?:was|were|did|has|had)(?:n'?t)?\b"
    r"|\b(?:what|which|where|who|why|how) (?:was|were|did)\b"
    r"|\bwhy (?:do|are|don'?t|aren'?t) we\b"
    r"|\bwe(?:'ve)? (?:already|ever|decided|agreed|discussed|tried)\b"
    r"|\b(?:remind me|remember|recall|last (?:time|week|session)|previously|the other day|yesterday"
    r"|(?:previous|earlier|past) session|what (?:happened|came of|went wrong)|(?:a|any) reason)\b"
    r"|\b(?:me|understand|explain) again\b"
)
_ONLY_ASKS = (
    r"\b(?:already|ever|before|help|understand|explain|tell|reason|conclu\w+|outcome|verdict|go"
    r"|tr(?:y|ied|ying)|decided?|agreed?|discuss(?:ed)?|look(?:ed)? (?:at|into)|consider(?:ed)?"
    r"|evaluated?|say|settled?|end(?:ed)? up|cho(?:ose|sen?)|pick(?:ed)?|(?:some|any)?thing"
    r"|experiment|work(?:ed)? out)\b"
)


def decides(text: str) -> bool:
    return _has(_DECIDES, text)


def lays_down(request: str) -> bool:
    return _has(f"{_DECIDES}|{_PRESCRIBES}", request)


def gives_reason(text: str) -> bool:
    return _has(_EXPLAINS, text)


def may_give_reason(text: str) -> bool:
    return _has(f"{_EXPLAINS}|{_MOTIVATES}", text)


def reasons_in(commit: str) -> int:
    """In how many different words a commit message says why, or what must hold."""
    words = f"{_DECIDES}|{_PRESCRIBES}|{_CONSTRAINS}|{_EXPLAINS}|{_MOTIVATES}|^fix|(?<=[,(] )not"
    return len({*re.findall(rf"\b(?:{words})\b", commit.lower())})


def objects(reply: str) -> bool:
    return bool(re.match(_OBJECTS, reply.lower()))


def steers(reply: str) -> bool:
    """Whether the user, answering the agent, corrects it or lays something down."""
    return objects(reply) or _has(f"{_DECIDES}|{_PRESCRIBES}|{_CONSTRAINS}|{_EXPLAINS}", reply)


def amends(text: str) -> bool:
    return _has(_AMENDS, text)


def asks_for_change(request: str) -> bool:
    return _has(_CHANGES, request)


def reports_progress(sentence: str) -> bool:
    return bool(re.search(_PROGRESS, sentence.lower()))


def asks_for_review(prompt: str) -> bool:
    return bool(re.search(_REVIEW, prompt[:300].lower()))


def is_question(prompt: str) -> bool:
    return bool(re.search(_QUESTION, prompt[:200].lower()))


def asks_about_the_past(prompt: str) -> bool:
    opening = prompt[:300].lower()
    if re.search(_WONDERS, opening) or (
        is_question(opening) and re.search(r"\bagain\s*\?", opening)
    ):
        return True
    is_asked = "?" in opening or is_question(opening)
    return is_asked and bool(re.search(f"{_LOOKS_BACK}|{_WEIGHS}", opening))


def asks_why(prompt: str) -> bool:
    return bool(re.match(r"(?i)\W*(?:why|how come)\b", prompt))


def subject_of(question: str) -> str:
    """A question without the words that only ask, and that no answer need repeat."""
    return re.sub(f"(?i){_WONDERS}|{_WEIGHS}|{_LOOKS_BACK}|{_ONLY_ASKS}", " ", question)


def _has(words: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", text.lower()))

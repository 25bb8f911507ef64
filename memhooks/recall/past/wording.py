"""Telling a decision or a finding from talk about the state of the work. English only."""

import re

# What is to hold from now on.
_RULES = (
    r"decided|decision|settled|agreed|final(?=:| \w+:)|policy|convention|invariant"
    r"|the (?:\w+ )?(?:rule|contract)|going forward|from now on|deliberate\w*|intentional\w*"
    r"|on purpose|by design|must|has to|have to|never|always|unless|exactly|only|requires?"
    r"|do not|should not|shouldn't|stick (?:to|with)|go with|chose|keep|stays?|supersed\w+"
)
# Why, and what was learned the hard way.
_REASONS = (
    r"because|root cause|caused|the (?:cause|reason)|due to|turn(?:s|ed) out|tried|rejected"
    r"|ruled out|otherwise|so that|to (?:avoid|prevent)|traced to|measured|instead of|rather than"
)
_OBJECTS = r"(?:no|nope|not|careful|almost|close|actually|wait|hold on|stop|don'?t|but|wrong)\b"
_AMENDS = (
    r"amend\w*|supersed\w+|no longer|any ?more|revis\w+|chang(?:e|ed|ing) (?:of|our|the)"
    r"|updates? (?:to|on)|revers\w+|instead|from now on|going forward|now|scratch that|switch\w*"
)
# True for a moment only, or no statement at all.
_PASSING = (
    r"^\W*(?:(?:ok(?:ay)?|now|first|next|great|good|perfect)\W+)*(?:let me|let's (?:see|check|look)"
    r"|i'll (?:now |first |start |begin |quickly )*(?:by |look|check|read|run|examine|verify)"
    r"|if you|would you|(?:do you )?want me|feel free|happy to|running\b|my apologies)"
    r"|^\W*(?:(?:all )?done|perfect|great|excellent|sure|understood|got it|thanks"
    r"|good (?:catch|question|point|call|idea)|you(?:'re| are) (?:\w+ )?right)\W*$"
    r"|\b(?:tests?|checks?|lint(?:er|ing)?|build|ci|suite)\b.{0,30}\b(?:pass\w*|green|clean)\b"
    r"|^\W*(?:\w+ ){0,3}(?:committed|pushed|merged|rebased)\b|\band pushed\b|/pull/\d"
    r"|\bready (?:to|for) (?:commit|push|merge|review)"
)
_REVIEW = (
    r"\b(?:review(?:ing)?|audit|critique)\b.{0,60}\b(?:branch|pr|changes?|diff|commits?|code|plan)\b"
    r"|\b(?:pr|review|bot) (?:comments?|feedback)|\bcode.review\b|\breviewer\b"
)
_LOOKS_BACK = (
    r"\b(?:did|have|had|were)(?:n't)? (?:we|you|i)\b|\b(?:what|why|how|which|where|who) (?:\w+ )?"
    r"(?:was|were)\b|\bwhy\b|\b(?:remind me|remember|recall|last (?:time|week|session)|previously"
    r"|(?:previous|earlier|past) session|yesterday|we (?:decided|agreed|discussed|tried))\b"
    r"|\bagain\s*\?|\b(?:me|understand|explain) again\b"
)
_ASKS = (
    r"\?|^\W*(?:\w+,? )?(?:what|why|how|where|which|who|when|did|have|was|were|do|does|is)\b"
    r"|\b(?:remind|tell) me\b|\b(?:explain|help me understand)\b"
)


def weight_as_conclusion(text: str) -> int:
    """In how many different words the text lays something down or gives a reason."""
    return len({*re.findall(rf"\b(?:{_RULES}|{_REASONS})\b", text.lower())})


def gives_reason(text: str) -> bool:
    return bool(re.search(rf"\b(?:{_REASONS})\b", text.lower()))


def steers(reply: str) -> bool:
    """Whether the user, answering the agent, corrects it or lays something down."""
    return bool(re.match(_OBJECTS, reply.lower()) or weight_as_conclusion(reply))


def amends(text: str) -> bool:
    return bool(re.search(rf"\b(?:{_AMENDS})\b", text.lower()))


def is_passing(sentence: str) -> bool:
    return sentence.endswith("?") or bool(re.search(_PASSING, sentence.lower()))


def asks_for_review(prompt: str) -> bool:
    return bool(re.search(_REVIEW, prompt[:300].lower()))


def is_question(prompt: str) -> bool:
    opening = prompt[:300].lower()
    is_polite_order = re.match(r"\W*(?:can|could|would|will) (?:you|we)\b", opening)
    return bool(re.search(_ASKS.partition("|")[2] if is_polite_order else _ASKS, opening))


def asks_about_the_past(prompt: str) -> bool:
    return is_question(prompt) and bool(re.search(_LOOKS_BACK, prompt[:300].lower()))

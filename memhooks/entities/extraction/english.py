"""English: the ways in which it states a relation."""

from memhooks.entities.extraction.latin import ADVERB, mentions
from memhooks.entities.extraction.vocabulary import Frame, Language, either

_ROLE, _THING = either("roles"), either("system_words")
_WHO = (
    rf"(?:<s+>(?: {_THING}| both| all)?(?:,? (?:who|which)"
    rf"|, [^,]{{1,50}},)?|\band|\bbut){ADVERB}"
)
_DOES = rf"{_WHO}(?: (?:has been|has|have|is|are))?{ADVERB}"
_THE = "(?:the |our )?"
_POST = (
    r"(?P<role>(?:(?!the |an? |our "
    rf"|and )[\w-]+ ){{0,2}}{_ROLE}(?: of [a-z]+(?: [a-z]+)?(?= at| for|,))?)"
)
_AS = rf"(?:(?: in \w+(?: \d+)?)? as (?:an? |the |its |their )?{_POST})?"
_WHOSE = rf"<t>(?: {_THING})?,? (?:is|was|has been){ADVERB}"
_HOLDS = (
    rf"{_WHO}(?:,| is| has been| became| (?:took over|serves|works) as| was (?:named|promoted to))"
)
_STOPPED = rf"{_WHO} (?:no longer|used to|has stopped|stopped)"

ENGLISH = Language(
    "",
    mentions,
    (
        Frame(
            "works at", rf"{_DOES} (?:left|quit|resigned from|worked (?:at|for)) {_THE}<t>", True
        ),
        Frame("works at", rf"{_STOPPED} work(?:s|ing)? (?:at|for) {_THE}<t>", True),
        Frame(
            "works at",
            rf"{_WHO}(?: was|, (?:the |a )?former) (?:the |an? )?{_POST} (?:of|at) <t>",
            True,
        ),
        Frame(
            "works at",
            rf"{_DOES} (?:work(?:s|ing)? (?:at|for)|employed (?:at"
            rf"|by)|joined|joins) {_THE}<t>{_AS}",
        ),
        Frame("works at", rf"{_HOLDS}{ADVERB} (?:the |an? )?{_POST} (?:of|at|for) {_THE}<t>"),
        Frame("works at", rf"<s> \({_POST}(?: \w+)?(?:,| at| of) <t>\)"),
        Frame("works at", rf"<t>(?:['’]s)? {_POST},? (?:is )?<s>"),
        Frame("works at", rf"{_POST} (?:of|at) <t>(?: is|,) <s>"),
        Frame("works at", rf"<s> (?:from|at|of) {_THE}<t>", loose=True),
        Frame("works at", rf"<t>{ADVERB} hired <s>{_AS}"),
        Frame("reports to", rf"{_STOPPED} reports? to <t>", True),
        Frame("reports to", rf"{_DOES} report(?:s|ing) to <t>"),
        Frame("leads", rf"{_STOPPED} lead(?:s|ing)? {_THE}<t>", True),
        Frame("leads", rf"{_DOES} (?:leads|leading|heads|manages) {_THE}<t>"),
        Frame("leads", rf"{_WHOSE} led by <s>"),
        Frame("maintains", rf"{_STOPPED} (?:maintain|own)(?:s|ing)? {_THE}<t>", True),
        Frame("maintains", rf"{_DOES} (?:maintains|owns|responsible for|looks after) {_THE}<t+>"),
        Frame("maintains", rf"{_WHOSE} (?:maintained|owned) by {_THE}<s>"),
        Frame("founded", rf"{_DOES} (?:co-?)?founded {_THE}<t>"),
        Frame("founded", rf"{_WHOSE} (?:co-?)?founded (?:in \d+ )?by <s>"),
        Frame("acquired", rf"{_DOES} (?:acquired|bought) {_THE}<t>"),
        Frame("acquired", rf"{_WHOSE} (?:acquired|bought) by {_THE}<s>"),
        Frame("uses", rf"{_STOPPED} us(?:es?|ing) {_THE}<t>", True),
        Frame("uses", rf"{_DOES} (?:moved|migrated|switched) (?:away )?from <t>", True),
        Frame("uses", rf"{_DOES} uses @ instead of <t>", True),
        Frame("uses", rf"{_DOES} (?:moved|migrated|switched) from @ to <t>"),
        Frame("uses", rf"{_DOES} (?:uses|using|(?:built|written) (?:on|with|in)) {_THE}<t+>"),
        Frame("uses", rf"{_DOES} (?:stores|keeps) (?:\w+ ){{1,3}}in <t>"),
        Frame("depends on", rf"{_STOPPED} (?:depends?|rely|relies) on {_THE}<t>", True),
        Frame("depends on", rf"{_DOES} (?:(?:depends|relies) on|requires) {_THE}<t+>"),
        Frame("runs on", rf"{_STOPPED} run(?:s|ning)? on {_THE}<t>", True),
        Frame("runs on", rf"{_DOES} (?:runs|running|hosted|deployed) (?:on|to) {_THE}<t>"),
    ),
    unreal=r"(?i)\b(?:if|whether|unless|maybe|perhaps|might|would|doubt|not true|rumou?r)\b",
    past=r"^(?:(?!\b(?:is|are|\w+[^\Wsu]s (?:an?|the|to|on|at|for))\b).){0,120}?"
    r"(?:\b(?:[a-z]{2,}[a-df-z]ed|agreed|was|were|had|said|told|met|left|took|went|made|got|gave"
    r"|bought|sold|sent|spoke|wrote|won|lost|ran|paid|became|began|broke|found|built|quit)\b)",
    pronouns={"He": True, "She": True, "His": True, "Her": True, "It": False, "Its": False},
)

"""The wording by which a standing rule is told from a request. All is matched ignoring case."""

import re
from functools import lru_cache


def _word(words: str) -> str:
    """Any of these words. An underscore stands for a space."""
    return rf"(?:{'|'.join(word.replace('_', ' ') for word in words.split())})\b"


def _either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


# How people work, as opposed to what a program does.
_PRACTICE = """use run write commit push pull merge rebase squash deploy release ship publish test
    lint format name prefix indent document review branch tag bump pin install prefer avoid ask
    follow keep put store edit touch modify mock import sign vendor target develop work track
    hardcode hard-code force-push force_push amend annotate type comment quote spell reply respond
    answer explain cite talk speak mention reference co-author mix log require allow check_in"""
_OTHER_VERBS = """add alias apply assume back be begin build call change check choose clean close
    confirm consult copy create declare default define delete describe disable do double-check drop
    embed enable end ensure exclude execute export favou?r flag generate get give go group handle
    include inject leave let limit list load look make mark move note open order pass paste pick
    place prepend append print provide raise read refer regenerate remove rename replace report
    rerun restart return rewrite route save search send separate set show skip sort split stage
    start stay stick stop summari[sz]e switch take tell think throw treat try update upgrade
    validate verify wait warn wrap type-?check cut base link notify ping post record rely escape
    capitali[sz]e saniti[sz]e refrain steer address activate source rebuild sync reach opt"""
PRACTICE_VERB = _word(_PRACTICE)
VERB = _word(f"{_PRACTICE} {_OTHER_VERBS}")
# After "always" or "never" nearly any word is a verb, except as in "never mind" or "always fails".
NOT_A_VERB = f"(?!{VERB})" + _either(
    _word(
        """mind mine again ever the a an this that it i we you he she they my our in on at to of for
        with or and been seen got had did was were saw heard knew said thought meant done gone ran
        came went made told true false null zero empty same good nice happy before once too very so
        there here one know gonna off fun great glad hard easy slow best better worth welcome useful
        helpful broken wrong stuck"""
    ),
    r"(?:\w+[^su]s|\w+[^e]ed|\w*[aeiouy]\w*ing)\b(?!-)|[^a-z`]",
)
PROGRAM_VERB = _word(
    """return show display render print throw raise exit retry emit fall default sort fill redirect
    crash block hide send respond_with set call accept reject overwrite cache output be exceed"""
)
ASKS_FOR_WORK = _word(
    "add build create implement make write fix refactor change update rewrite convert design draft"
)
# What conventions are about.
CRAFT = _word(
    """commits? commit_messages? prs? pull_requests? branch(?:es)? tests? migrations? code comments?
    docstrings? functions? methods? class(?:es)? imports? secrets? credentials? api_keys? docs
    dependenc(?:y|ies) documentation changelog releases? deploys? deployments? endpoints? modules?
    components? scripts? variables? identifiers? file_?names? timestamps? dates? money amounts? sql
    queries errors? exceptions? types? lines? strings? changes? features? bug_?fix(?:es)? fixes css
    files? logs? logging config tables? answers? responses? replies handlers? services? titles?"""
)

_PAUSE = r"\s*(?:[,:;!.—–]+|-+\s)\s*"
LEAD_IN = _either(
    _word(
        """so_you_know ok okay oh also and but so btw by_the_way please pls hey actually alright yes
        yeah yep thanks thank_you hmm ugh seriously just fyi heads_up sorry lastly finally dude
        now note_that"""
    )
    + rf"(?! you remember| for the future)(?:{_PAUSE}|\s+)",
    _word(
        """claude codex gemini well right good great nice cool look listen again important note nb
        reminder plus one_more_thing one_thing another_thing one_last_thing ps sure perfect man"""
    )
    + _PAUSE,
)
OBJECTION = _either(
    f"(?:no+|nope|wrong|wait|stop|not like that){_PAUSE}",
    f"that(?:'s| is) (?:wrong|incorrect|not (?:right|correct|how we do (?:it|things))){_PAUSE}",
    "no (?=don|use|we |never)",
)

REPROACH = r"you(?:'re| are)? (?:keep \w+ing|\w+(?:ed|ing) .*again\b)"

STANDING = r"\b{}\b".format(
    _either(
        r"from (?:now|here|today|this point|this day) ?(?:on(?:wards?| out)?|forward)",
        r"from now(?=,)",
        r"(?:going|moving) forwards?(?! (?:to|with|on|in|by|\d+)\b)|henceforth|hereafter",
        r"(?:starting|as of) (?:from )?(?:now|today)|effective immediately",
        r"(?:now and )?(?:in|for) (?:all |any |every )?future "
        r"(?:work|(?!versions|releases)\w+s)",
        r"for the rest of (?:this|the) project",
        r"in (?:all|every) (?:sessions?|conversations?)",
        r"as a (?:general |standing )?rule(?: of thumb)?|as a matter of (?:policy|habit|course)",
        r"no exceptions|without exception|at all times",
    )
)
PROJECT = _word("repo repository project codebase code_base monorepo team")
IN_PROJECT = (
    rf"around here|(?:in|for|throughout|across|on) (?:this|our|the whole|the entire) {PROJECT}"
)
# These also open wishes and plans, so what follows must be an order.
STANDING_IF_ORDER = r"\b{}\b".format(
    _either(
        r"in (?:the )?future|for the future|next time(?= *[,:]| [^yiw])",
        r"in general|generally|by default(?=,)|any ?more|ever again",
        IN_PROJECT,
    )
)

_RULE = r"(?:rule|convention|policy|guideline|preference|standard|(?<=\w )(?:instruction|style))s?"
_SORT_OF_RULE = _word(
    """a an one some two few the my our new another standing general ground house team project repo
    golden hard firm permanent important simple quick code coding style personal"""
)
RULE_LABEL = r"{}\s*".format(
    _either(
        rf"(?:here(?:'s| is| are) |i have )?(?:{_SORT_OF_RULE} ){{0,3}}{_RULE}(?: of thumb)?"
        r"(?: (?:for|in|to|going|from|here|i|we)\b[\w ]{0,30})?\s*(?::|[—–-] |$)",
        rf"(?:our|the|my) (?:\w+ )?{_RULE} (?:here |in this \w+ )?is(?: to| that|:)",
        r"(?:my|our) (?:preference|convention) is|always:",
        r"(?:\w+ ){0,3}(?:for (?:all )?future \w+s|going forward|from now on):",
        r"(?:let's )?make (?:it|this) a (?:rule|habit)(?: to| that|:)|get in(?:to)? the habit of",
    )
)

_ASKING = _either(
    r"(?:can|could) you (?:please )?(?=remember that)|i(?: want| need|'d like) you to |you should ",
    r"(?:one |another )?(?:some)?thing to |(?:it's )?(?:important|good|useful) to |worth ",
)
_KEEP = _either(
    r"remember(?:ing)?|memori[sz]e|(?:don't|do not|never) forget|(?:keep|bear) in mind",
    r"(?:save|store|add|commit) (?:this )?(?:to|in) (?:your )?memory",
    r"make a note|(?:note|write) (?:this )?down(?= *:| that| for)",
    r"not(?:e|ing)(?= for | this)|note to (?:your)?self",
)
_FOR_LATER = r"for (?:later|next time|the future|future \w+)"
REMEMBER = r"{}\s*".format(
    _either(
        rf"{_ASKING}?{_KEEP}(?: this(?=\s*[:,—–-]| for))?(?: {_FOR_LATER})?"
        r"(?: that\b|\s*[:,—–-]|(?= (?:the|our|we|my|i|to|not|all|always|never)\b))",
        r"(?:for (?:future reference|the record|next time|later(?=:)))[:,]?",
        rf"(?:just )?so (?:that )?you remember[:,]|fyi,? {_FOR_LATER}[:,]?",
    )
)
REMEMBER_AFTER = (
    r"(?:please |so )?(?:(?:remember|don't forget|make a note of) (?:that|this|it)"
    rf"|(?:keep|bear) (?:that|this) in mind)(?: please| {_FOR_LATER})?[.!]*$"
)

ADDRESS = _either(
    r"(?:can|could|would|will) you (?:please )?",
    r"i(?: want| need| expect|'d like| would like|'d prefer) you (?:to )?",
    r"(?:you|claude|codex|gemini)(?: should| must| need to| have to| are to|'re to) ",
    r"(?:(?:make|be) sure|ensure) (?:to |that you |you )",
    r"it(?:'s| is) (?:\w+ )?(?:important|crucial|essential) (?:to |that (?:you|we) )",
    r"i(?:'d| would) (?:really )?(?:appreciate|prefer|like|rather)(?: it)?(?: if| that)? you ",
    r"it(?:'d| would) be \w+ if you (?:could )?|i ask that you |promise (?:me )?(?:to |you'll )",
    r"(?:remember|try|take care|be careful|(?:let's |we )?agreed?) to |let's |please ",
)
NEGATIVE = _word("don't dont do_not never avoid stop quit no_longer no_more no_need_to")
EVER = _either(
    r"always|never(?:,? ever,?)?|(?:don't|dont|do not|you must not|you should not) ever|only ever",
    r"(?:don't|do not),? under any circumstances",
    r"(?:under|at|in|on) no (?:circumstances|point|time|case|account)"
    r"(?: should you| are you to| may you)?",
    r"you(?:'re| are) (?:never|not) (?:allowed |permitted |supposed )?to",
    r"i (?:never|always|don't ever) want (?:you to|to see)",
)
ORDER = rf"{ADDRESS}*(?:only |just |also )?" + _either(
    EVER, NEGATIVE, "not to ", rf"{VERB}(?! (?:is|are|was|fails?|failed|does|has|will)\b)"
)
REPEATS_ITSELF = (
    r"(?:i(?:'ve| have)? (?:already |just )?(?:told|asked) you|how many times(?: \w+){0,7}"
    r"|(?:like |as )?i said)(?: before| already| twice| earlier)?[\s,:]*(?:to |that )?"
)

DUTY = r"\b(?:must|ha(?:ve|s) to|gotta)\b"
EACH_TIME = r"(?:whenever|(?:every|each|any) ?time)\b"
EACH_OCCASION = (
    r"\b(?:before|after|for|with|on|in) (?:every|each|any) (?:new |single )?"
    r"(?:commit|push|pr|pull request|release|deploy|merge|change|edit|bug ?fix|feature)\b"
)
CONDITION = _either(EACH_TIME, _word("when before after if for in on while unless"))

# "This" points at the work in hand, unless it points at where all the work is done.
_WORKPLACE = _word("app workspace org company machine laptop computer box server system")
FOR_NOW = r"\b{}\b".format(
    _either(
        r"for (?:now|today|the moment|the time being)|this time|just (?:this )?once|right now",
        r"today(?!'s)|tonight|temporarily|until|yet|(?<!around )(?<!from )here",
        rf"(?:in|for|on|during|to|of) th(?:is|at) (?!(?:\w+ )?(?:{PROJECT}|{_WORKPLACE}))\w+",
        r"the rest of th(?:is|e)(?! project)|while (?:we|i)(?:'re|'m| are| am) \w+ing",
    )
)
# A fact about this hour.
PASSING = _either(
    r"\b(?:in the middle of|about to|(?:seconds?|minutes?|moment|hours?) ago|this morning)\b",
    r"\b(?:other|another|second) (?:terminal|tab|window)\b|^i(?: just|'ve just| haven't \w+ed)\b",
)
# What follows the colon is text to be written, and not addressed to the agent.
DICTATES = (
    rf"{ADDRESS}*(?:write|draft|create|add|translate|send|post|print|insert|append|generate|change)"
    r"\b.*?:(?=\s|$)"
)
SPECULATES = r"^(?:(?!\b(?:if|when|whenever|unless|that)\b).)*?\b" + _word(
    "maybe perhaps might probably i_(?:think|guess|wonder) we_could we_may would_be hopefully"
)
REPORTS_FAULT = r"\b{}\b".format(
    _either(
        r"but (?:it|we|you|the|that|now)|which is (?:why|wrong|a bug)",
        r"that's (?:the|a) (?:bug|issue)",
        r"so (?:it|the \w+) (?:fail|crash|leak|break|hang|never)\w*",
        r"even (?:when|if|though) (?:it|the)",
    )
)
# A rule that leans on the conversation means nothing in another session.
LEANS_ON_CONTEXT = _either(
    r"^\W*(?:\S+ ){0,3}?(?:it|that|this|them|those|these|so)(?: again| way| like th(?:at|is))?\W*$",
    r"^\W*(?:\S+ ){0,2}do (?:it|that|this)\b",
    r"^see |^if (?:it|th(?:is|at)) \w+ again",
    rf"^(?:it|(?:this|that)(?! {PROJECT})|they|these|those)\b",
)
_PASTE_WORD = _word(
    """says? said wrote reads states? pasted? following below output logs? error comments? feedback
    review readme docs? message email snippet text contents? prompt quote issue ticket spec
    requirements translate summari[sz]e proofread this these here(?:'s|_is|_are)"""
)
INTRODUCES_PASTE = rf"\b{_PASTE_WORD}(?:[^.]|\.\w)*[:?]$"


def starts(pattern: str, text: str) -> re.Match[str] | None:
    return _in_any_case(pattern).match(text.replace("’", "'"))


def has(pattern: str, text: str) -> re.Match[str] | None:
    return _in_any_case(pattern).search(text.replace("’", "'"))


@lru_cache(maxsize=512)  # `re` is slow to look up a pattern that comes with flags
def _in_any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def bare(text: str, opening: str = f"{LEAD_IN}|{OBJECTION}") -> str:
    found = starts(f"(?:{opening})+", text)
    return text[found.end() :] if found else text


def unquoted(text: str) -> str:
    """Of the same length, with what is quoted masked: its words are not the user's."""
    return re.sub(r'`[^`]*`|"[^"]*"|“[^”]*”', lambda found: "x" * len(found[0]), text)

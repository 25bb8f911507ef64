"""The wording by which a standing rule is told from a request. All are matched ignoring case."""

import re


def _any(words: str) -> str:
    return f"(?:{'|'.join(word.replace('_', ' ') for word in words.split())})\\b"


# How people work, as opposed to what a program does.
_PRACTICE = """use run write commit push pull merge rebase squash deploy release ship publish test lint
    format name prefix indent document review branch tag bump pin install prefer avoid ask follow
    keep put store edit touch modify mock import sign vendor target develop work track hardcode
    hard-code force-push force_push amend annotate type comment quote spell reply respond answer
    explain cite talk speak mention reference co-author mix log require allow"""
_OTHER_VERBS = """add apply assume back be begin build call change check choose clean close confirm
    consult copy create declare default define delete describe disable do double-check drop enable
    end ensure exclude execute export favor favour flag generate get give go group handle include
    inject leave let limit list load look make mark move note open order pass paste pick place
    prepend append print provide raise read refer regenerate remove rename replace report rerun
    restart return rewrite route save search send separate set show skip sort split stage start stay
    stick stop summarise summarize switch take tell think throw treat try update upgrade validate
    verify wait warn wrap typecheck type-check cut base link notify ping post record rely capitalize
    capitalise sanitize sanitise escape refrain steer address activate source rebuild sync"""
PRACTICE_VERB = _any(_PRACTICE)
VERB = _any(f"{_PRACTICE} {_OTHER_VERBS}")
# After "always" or "never" nearly any word is a verb, except in "never mind" or "always fails".
NOT_A_VERB = (
    _any(
        """mind mine again ever ending the a an this that it i we you he she they my our in on at to
        of for with or and been seen got had did was were saw heard knew said thought meant done
        gone ran came went made told true false null zero empty same good nice happy before once
        too very so there here one know gonna on off"""
    )
    + r"|\w+(?:[^su]s|[^e]ed|[aeiouy]\w*ing)\b(?!-)|[^a-z`]"
)
PROGRAM_VERB = _any(
    """return show display render print throw raise exit retry emit fall default sort fill redirect
    crash block hide send respond_with set call accept reject overwrite cache output be have exceed"""
)
# What conventions are about.
CRAFT = _any(
    r"""commits? commit_messages? prs? pull_requests? branch(?:es)? tests? migrations? code comments?
    docstrings? functions? methods? class(?:es)? imports? secrets? credentials? api_keys?
    dependenc(?:y|ies) docs documentation changelog releases? deploys? deployments? endpoints?
    components? modules? scripts? variables? identifiers? file_?names? timestamps? dates? money
    amounts? queries sql errors? exceptions? types? lines? strings? changes? features? bug_?fix(?:es)?
    fixes files? logs? logging config tables? answers? responses? replies handlers? services? css"""
)

LEAD_IN = (
    r"(?:"
    + _any(
        """so_you_know ok okay oh also and but so btw by_the_way please pls hey claude codex gemini actually well
        right alright yes yeah good great thanks thank_you nice cool hmm ugh seriously look listen
        just again important note nb fyi heads_up sorry lastly finally plus one_more_thing
        one_thing another_thing ps yep sure perfect dude man now"""
    )
    + r"(?! that| for (?:the future|later|next)| to (?:your)?self| this)[\s,:;!.—–-]+)"
)
OBJECTION = (
    r"(?:(?:no+|nope|wrong|wait|stop|not like that)\s*[,:;!.—–-]+\s*|no (?=don|use|we |never))"
)

_LATER = (
    r"from (?:now|here|today|this point) ?(?:on(?:wards?| out)?|forward)|(?:going|moving) forwards?"
    r"(?! (?:to|with|on|in time)\b)"
    r"|from now(?=,)|from this (?:day|moment) (?:on|forward)|henceforth|hereafter|starting (?:now|today)|as of (?:now|today)|effective immediately"
    r"|(?:in|for) (?:all |any |every )?future (?:sessions?|work|changes|tasks|conversations)"
    r"|in (?:all|every) (?:sessions?|conversations?)|as a (?:general |standing )?rule(?: of thumb)?"
    r"|no exceptions|without exception|at all times|as a matter of (?:policy|habit|course)"
)
STANDING = rf"\b(?:{_LATER})\b"
# These also open wishes and plans, so what follows must be an order.
STANDING_IF_ORDER = (
    r"\b(?:in (?:the )?future|for the future|next time(?= *[,:]| [^yiw])|in general|generally|by default(?=,)"
    r"|(?:in|for|throughout|across|on) (?:this|our|the whole|the entire) "
    r"(?:repo(?:sitory)?|project|code ?base|monorepo|team)|around here|any ?more|ever again)\b"
)
_RULE = r"(?:rule|convention|policy|guideline|preference|standard|(?<=\w )(?:instruction|style))s?"
_SORT_OF_RULE = _any(
    """a an one some two few the my our new another standing general ground house team project repo
    golden hard firm permanent important simple quick code coding style personal"""
)
RULE_LABEL = (
    rf"(?:(?:here(?:'s| is| are) |i have )?(?:{_SORT_OF_RULE} ){{0,3}}{_RULE}(?: of thumb)?"
    rf"(?: (?:for|in|to|going|from|here)\b[\w ]{{0,30}})?\s*(?::|[—–-] |$)"
    rf"|(?:our|the|my) (?:\w+ )?{_RULE} (?:here |in this \w+ )?is(?: to| that|:)"
    r"|my preference is"
    rf"|make it a (?:rule|habit)(?: to| that|:)|get in(?:to)? the habit of)\s*"
)
STANDING_ABROAD = (
    r"\b(?:ab (?:jetzt|sofort)|von (?:nun|jetzt) an|a partir de (?:ahora|agora)|de ahora en adelante"
    r"|de agora em diante|désormais|dorénavant|à partir de maintenant|d'ora in poi|отныне|впредь)\b"
    r"|从现在开始|从今以后|以后(?:都|请|一律|不要)|今後は|これからは|앞으로는"
)
REMEMBER = (
    r"(?:(?:can|could) you (?:please )?(?=remember that)|i (?:want|need) you to |you should "
    r"|(?:one |another )?(?:some)?thing to |(?:it's )?(?:important|good|useful) to |worth )?"
    r"(?:(?:remember(?:ing)?|memori[sz]e|(?:don't|do not|never) forget|(?:keep|bear) in mind|make a note"
    r"|(?:save|store|add|commit) (?:this )?(?:to|in) (?:your )?memory|note(?= for | this)|note to (?:your)?self)"
    r"(?: this(?=\s*[:,—–-]| for))?(?: ?for (?:later|next time|the future|future \w+))?"
    r"(?: that\b|\s*[:,—–-]|(?= (?:the|our|we|my|i|to|not|all)\b))"
    r"|(?:for (?:future reference|the record|next time)|so you know for (?:next time|later))[:,]?)\s*"
)
REMEMBER_AFTER = (
    r"(?:please |so )?(?:remember (?:that|this|it)|(?:keep|bear) (?:that|this) in mind"
    r"|don't forget (?:that|this|it)|make a note of (?:that|this|it))"
    r"(?: (?:please|for (?:later|next time|the future)))?[.!]*$"
)

ADDRESS = (
    r"(?:(?:can|could|would|will) you (?:please )?|i(?: want| need| expect|'d like| would like) you to "
    r"|you(?: should| must| need to| have to| are to|'re to) |(?:make|be) sure (?:to |that you |you )"
    r"|ensure (?:that )?you |it(?:'s| is) (?:\w+ )?(?:important|crucial|essential) (?:to |that (?:you|we) )"
    r"|remember to |try to |let's |please )"
)
NEGATIVE = r"(?:don't|dont|do not|never|avoid|stop|quit|no longer|no more)\b"
EVER = (
    r"(?:always|never(?:,? ever,?)?|(?:don't|dont|do not|you must not|you should not) ever"
    r"|under no circumstances(?: should you| are you to| may you)?|only ever"
    r"|you(?:'re| are) (?:never|not) (?:allowed |permitted |supposed )?to"
    r"|i (?:never|always|don't ever) want (?:you to|to see))"
)
EACH_TIME = r"(?:whenever|(?:every|each|any) ?time)\b"
EACH_OCCASION = (
    r"\b(?:before|after|for|with|on|in) (?:every|each|any|all) (?:new |single )?"
    r"(?:commit|push|pr|pull request|release|deploy|merge|change|edit|bug ?fix|feature)s?\b"
)
CONDITION = r"(?:when|whenever|(?:every|each|any) ?time|before|after|if|for|in|on|while|unless)\b"

FOR_NOW = (
    r"\b(?:for (?:now|today|the moment|the time being)|this time|just (?:this )?once|right now|today"
    r"|tonight|temporarily|until|yet|(?<!around )(?<!from )here"
    r"|(?:in|for|on|during) th(?:is|at) (?:pr|branch|session|task|file|function|test|case|change|one"
    r"|commit|chat|conversation|refactor|ticket|run|method|script|migration|step|demo)"
    r"|the rest of th(?:is|e))\b"
)
SPECULATES = (
    r"\b(?:maybe|perhaps|might|probably|i (?:think|guess|wonder)|not sure|we could|we may|what if"
    r"|would be|seems?|we'll see|hopefully)\b"
)
REPORTS_FAULT = (
    r"\b(?:but (?:it|we|you|the|that|now)|which is (?:why|wrong|a bug)|that's (?:the|a) (?:bug|problem)"
    r"|so (?:it|the \w+) (?:fail|crash|leak|break|hang|never)\w*|even (?:when|if|though) (?:it|the))\b"
)
# A rule that leans on the conversation means nothing in another session.
LEANS_ON_CONTEXT = (
    r"^\W*(?:\S+ ){0,3}?(?:it|that|this|them|those|these|so)(?: again| way| like (?:that|this))?\W*$"
    r"|^\W*(?:\S+ ){0,2}do (?:it|that|this)\b|^(?:it|this|that|they|these|those)\b"
)
INTRODUCES_PASTE = (
    r"\b(?:says?|said|wrote|reads|states?|pasted?|following|below|output|logs?|error|comments?"
    r"|feedback|review|readme|docs?|message|email|snippet|text|contents?|prompt|quote|issue|ticket"
    r"|spec|requirements|translate|summari[sz]e|proofread|this|these|here(?:'s| is| are))\b[^.]*[:?]$"
)
ASKS_FOR_WORK = _any(
    """add build create implement make write fix refactor change update rewrite convert design
    generate draft translate"""
)
REPEATS_ITSELF = (
    r"(?:i(?:'ve| have)? (?:already |just )?(?:told|asked) you|how many times(?: \w+){0,7}|i said"
    r"|like i said|as i said)(?: before| already| twice| earlier)?[\s,:]*(?:to |that )?"
)

ORDER = (
    rf"(?:{ADDRESS})*(?:only |just |also )?(?:{EVER}|{NEGATIVE}|not to |{VERB}"
    r"(?! (?:is|are|was|fails?|failed|does|doesn't|has|will)\b))"
)


def starts(pattern: str, text: str) -> re.Match[str] | None:
    return re.match(pattern, text.replace("’", "'"), re.IGNORECASE)


def has(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text.replace("’", "'"), re.IGNORECASE)


def bare(text: str, opening: str = f"{LEAD_IN}|{OBJECTION}") -> str:
    found = starts(f"(?:{opening})+", text)
    return text[found.end() :] if found else text


def unquoted(text: str) -> str:
    """Of the same length, with what is quoted masked: its words are not the user's."""
    return re.sub(r'`[^`]*`|"[^"]*"|“[^”]*”', lambda found: "x" * len(found[0]), text)

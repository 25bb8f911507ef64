"""What an agent's closing message says is done, and what it says is left."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from memhooks.base.text import shortened
from memhooks.language.prose import CODE_SPAN, Line, plain, read_lines, sentences
from memhooks.language.small_talk import substance
from memhooks.language.terms import content_words
from memhooks.resume.requests import FROM_NOW_ON, subject_words

MAX_HIGHLIGHTS, MAX_REMAINING = 3, 6
MAX_CODE, MAX_QUESTION = 80, 250
MAX_LABEL = 60
SHORT_MESSAGE = 300
_BOLD = 7  # the level of a heading that is only a bold line
_WORDED = ("heading", "item", "text", "code")

# A heading means "remaining" if it has one of these and names no subject of its own.
_LEFT = (
    r"(?i)\b(?:remain\w*|left(?:over)?s?|next(?!\.js| question)|to[- ]?dos?(?! instead)"
    r"|to (?:be done|come)|outstanding|pending|deferred|postponed|unfinished|undone|incomplete"
    r"|still(?=$| to| (?:need|requir|fail|broken|wait))|yet|later|follow[- ]?ups?|open(?! pr)"
    r"|unresolved|^unfixed|^not (?:yet )?(?:run|tested|verified)"
    r"|^un(?:tested|verified)|(?:i|we) (?:skipped|stopped short)"
    r"|(?:\w+n't|not) able to|unable to|to finish(?: up)?$|your turn"
    r"|(?:actions?|steps?) (?:required|needed)$|needs? your \w+|you need to$|on your (?:side|end)"
    r"|missing|blocked|blockers?|future|gaps|out of (?:scope|time)|loose ends"
    r"|known (?:issue|limitation)s?"
    r"|in progress|before (?:\w+ ){0,3}(?:merg|ship|releas|deploy)\w+|before (?:\w+ ){0,3}ship"
    r"|(?:not|\w+n't) (?:\w+ )?(?:do(?!ing)|g[eo]t(?:ten)?|finish|implement|address|cover|includ"
    r"|start|tackl|handl)\w*"
    r"|offen\w*|noch|nächste\w*|ausstehend|pend[ie]+ntes?|falta\w*|próximos?|siguientes?|reste"
    r"|restant\w*|à faire|prochaines?|da fare|prossimi|осталось|остаётся|следующие|не сделано)\b"
    r"|待办|剩余|下一步|未完成|后续|残り|残作業|未完了|未対応|次のステップ|남은|다음 단계"
)
# These are as often said of the program, as in "Next button", so they bear no word of its own.
_VAGUE = r"(?i)\b(?:open|missing|next|still|future|later|left|pending|need to)\b"
_ANY_WORK = """item step task thing work issue question action need additional possible recommended
suggested optional improvement manual pr session time iteration still natural logical likely
phase broken couple few following implemented done schritte tun punkte aufgaben pasos passos tareas
hacer por étapes faire passi шаги сделать задачи"""
# Listed as left, but declined, or told in the past tense because it has been put right.
_DECLINED = (
    r"(?i)\b(?:(?:is|are) (?:fine|reasonable|intentional)|not needed|by design"
    r"|w(?:as|ere) \w+ing)\b"
)
_DEALT_WITH = (
    r"(?i)\b(?:fixed|resolved|addressed|completed|added|created|committed|applied|removed"
    r"|pass(?:es|ing)?|now$)\b|`"
)
_NONE = (
    r"(?i)(?:none|nothing|n/a|no (?:further|more|other))\b(?! of\b)"
    r"|(?:\S+ ){1,4}is (?:now )?ready\b"
)
# An item or a table's row that shows its own state.
_OPEN = (
    r"(?i)^[⬜☐🔲]|[|:(—] ?[^\w|`]{0,3}"
    r"(?:not (?:yet )?(?:started|done)|(?-i:TODO|To do)|(?<=⏳ )pending|(?<=[🚧⏳🔄] )in progress)"
    r"\)? ?(?:\||$)"
)
_TICKED = r"^(?:\d+[.)] )?(?:[✅✓✔☑]|~~)|\| ?[✅✓✔☑]"
_POLITE_CLOSE = r"(?i)anything else|something else|what(?:'s| would you like).{0,20}next"
_FAILING = r"(?i)\W*❌.*\bfailing|(?:\S+ ){0,5}tests? (?:is|are) (?:now |currently )?failing\b"
_NO_NEWS = (
    r"(?i:before\b|committed as|verification:|files?:|go ahead|you can|ready to|right now|option )"
    rf"|{CODE_SPAN}$|(?:for|and|to|with|in) "
)
_VERBS = r"(?i:fixed|added|updated|removed)\b"  # an item below one needs it to make sense
_CHANGES = rf"(?i)\b(?:{_VERBS}|(?:change[sd]|done|did|fixes|implemented|completed)\b)"
_DONE_LABEL = re.compile(r"(?i)^(?:done|completed|finished|summary|changes(?: made)?)\s*:\s*")
# In prose, "not yet" mostly describes the program. These are about the work.
_LEFT_SENTENCE = re.compile(
    r"(?i)\b(?:(?:i|we|you)(?:'ll| will)? still (?:needs?|have) to|left to do|yet to be"
    r"|(?:i|we) (?:have|did)(?:n't| not) (?:yet|been able|g[eo]t|(?:\S+ ){1,6}yet\b)"
    r"|(?:i|we) have(?:n't| not) (?:add|implement|writt|wir|updat|done)\w*+(?! any)"
    r"|(?:i|we) (?:(?:have|could|did)(?:n't| not)|was(?:n't| not) able to|was unable to)"
    r" (?:(?:re-?)?run|test|verif|confirm|benchmark|finish|complete|get .* working)"
    r"|i (?:couldn't|could not|was unable to) (?:push|build|install|deploy)"
    r"|(?:(?:is|are)(?:n't| not)|ha(?:s|ve)(?:n't| not)(?: yet)? been)"
    r" (?:yet \w+|(?:\w+ ){1,4}yet)\W*$"
    r"|i ran out of|(?:note that|but) you(?:'ll| will) need to"
    r"|left (?:\S+ ){0,5}(?:for|as) (?:an? )?(?:later|follow|you\b)|, you(?:'ll| will) need to:"
    r"|remains? to (?:be|do)|(?:what|all that|only thing)(?: remains|'s left| is left| left)"
    r"|next steps? (?:is|are|would|will))"
    r"|^(?:next,? (?:i|we)\b|now,? i(?:'ll| will)|i(?:'ll| will) now|don't forget to"
    r"|(?:you|we)(?:'ll| will) need to|(?:\w+: |tests )?not run\b|(?:\S+ ){1,6}is next\W*$"
    r"|the (?:remaining|other|rest) (?:\S+ ){1,6}needs?\b(?! no)|(?:\S+ ){1,6}still"
    r" (?:needs?|to (?:do|be)|fail(?:s|ing)?\b(?! \w+ly)|missing|open|broken|todo))"
)
# What would be left depends on something, lies in the past, or is meant to be so.
_NOT_LEFT = (
    r"(?i)^(?:if|when|unless)\b|\b(?:if|when|while|because)\b[^,]*(?:n't|not) .*yet\b"
    r"|\bw(?:as|ere) still\b|\b(?:at first|initially|originally)\b|\?\W"
    r"|\bas (?:before|expected|intended)\b|\bnothing (?:\w+ ){0,2}left|remains is \w+ed\b"
    r"|\bstill need\b.* because |\bstill\b.*, so i\b|, which i (?:\w+ed|have)\b"
)
_NOT_MADE = (
    r"(?i)\b(?:not|no|would|could|should|will|to be|proposed|planned|recommended|suggested"
    r"|possible|optional|needed)\b|n't|'d\b|'ll\b"
)
# The card has the last test and the commits, and that a turn is over goes without saying.
_STATUS = """pass passing complete implementation successful successfully issue clean green ready
succeed unit integration error 0 refactoring fmt format formatted resolved verified compile"""
_NOTHING_LEFT = re.compile(
    r"(?i)(?<!not )\b(?:all done|everything is (?:done|complete)"
    r"|nothing (?:else )?(?:is )?(?:left|remains))\b(?! (?:with|for|on|in|except|but|apart)\b)"
)
_PAST_ACTION = re.compile(
    rf"(?i)(?:{CODE_SPAN}\W+|[^:—]{{1,60}}(?::| [—-]) )?"
    r"(?:(?:i|we)(?:'ve| have)? )?(?:also |now |successfully )?"
    r"(?:(?!un|fail|need|propos|recommend|suggest)[a-z]{3,}ed|made|wrote|written"
    r"|rewrote|built|set up|split|put)\s"
)
_stems = cache(content_words)


@dataclass(slots=True)
class ClosingReport:
    done: list[str] = field(default_factory=list)  # all that it states, but for what is left
    remaining: list[str] = field(default_factory=list)
    has_list: bool = False  # it names what is left under a heading or label
    says_done: bool = False  # it opens with "Done", or has that as a label
    nothing_left: bool = False


def read_report(message: str) -> ClosingReport:
    report = ClosingReport(nothing_left=bool(_NOTHING_LEFT.search(message)))
    report.says_done = bool(re.match(r"(?i)\W*(?:all )?done\b", message))
    under_label, takes_prose, indent, lead_in = False, False, None, ""
    for line in _with_steps_as_items(message):
        is_bare_label = line.kind == "text" and re.fullmatch(r"[\w' -]+", line.text)
        depth = len(line.raw) - len(line.raw.lstrip())
        is_open = line.checked is False or (line.kind == "item" and _is_marked(_OPEN, line))
        is_ticked = line.checked or _is_marked(_TICKED, line)
        if line.kind in ("heading", "text"):
            lead_in = line.text if line.kind == "heading" or line.text.endswith(":") else ""
        if line.kind == "heading" or (is_bare_label and _means_remaining(line.text, exactly=True)):
            under_label, indent = _means_remaining(line.text), None
            takes_prose = not is_bare_label and _means_remaining(line.text, exactly=True)
        elif line.raw.lstrip().startswith("|") and not (is_open or under_label):
            continue
        elif line.kind != "code" and re.match(_FAILING, line.raw.replace("*", "")):
            report.remaining += sentences(line.text)[:1]
        elif is_open or (line.kind == "item" and under_label and not is_ticked):
            indent = depth if indent is None else indent
            if depth <= indent or is_open:  # else it is a detail of the step above
                report.remaining.append(line.text.rstrip(":"))
                report.has_list |= under_label
        elif under_label and line.kind == "item":
            report.done.append(line.text.replace("~~", ""))
        elif under_label and indent is not None and depth > indent:
            continue
        elif line.kind == "text" and under_label and takes_prose and indent is None:
            if not line.text.endswith(":"):
                said = [] if re.match(_NONE, line.text) else sentences(line.text)
                report.remaining += said
                report.has_list, under_label = True, False
        elif line.kind != "code":
            under_label, takes_prose, indent = _sort_sentences(line, report, lead_in), True, None
    report.done = list(filter(None, map(substance, report.done)))
    steps = (step for step in report.remaining if not re.match(_NONE, step))
    wanted = (step for step in steps if not re.search(_DECLINED, step))
    report.remaining = list(filter(None, map(substance, wanted)))[:MAX_REMAINING]
    return report


def _with_steps_as_items(message: str) -> Iterator[Line]:
    """Where a section on what is left is divided by headings, numbered ones are its steps, and
    others only group them."""
    section, is_divided, is_in_step = 0, False, False
    for line in reply_lines(message, tables=True):
        level = (line.level or _BOLD) if line.kind == "heading" else 0
        if level > section > 0:
            is_divided = True
            step = re.sub(r"^(?:Step )?\d+[.):] +", "", line.text)
            if is_in_step := step != line.text:
                yield Line("item", step, step)
        elif not level and is_in_step:
            yield line._replace(raw=f" {line.raw}")
        else:
            if level or not is_divided:
                section = level if level and _means_remaining(line.text, exactly=True) else 0
                is_divided = is_in_step = False
            yield line


def _is_marked(pattern: str, line: Line) -> bool:
    return bool(re.search(pattern, line.raw.replace("*", "").strip("|- \t")))


def closing_question(message: str) -> str:
    """What the reply's last paragraph asks the user, with the options that it lists."""
    lines = [line for line in reply_lines(message) if line.kind != "code"]
    start = max((n for n, line in enumerate(lines) if line.kind != "item"), default=0)
    last = " ".join(line.text for line in lines[start:])
    if not re.search(r"[?？](?:\s|$)", last) or re.search(_POLITE_CLOSE, last):
        return ""
    said = sentences(last)
    first = next((n for n, text in enumerate(said) if text.endswith(("?", "？"))), 0)
    return shortened(" ".join(said[first:]), MAX_QUESTION)


def statements(message: str) -> list[str]:
    """Its sentences, without headings, courtesies, offers and questions.

    One that ends in a colon is joined to the item, or the first line of code, that it introduces.
    """
    found, lead_in = [], ""
    for line in reply_lines(message):
        if line.kind == "code":
            said = [f"`{shortened(line.text, MAX_CODE)}`"] if lead_in else []
        else:
            said = [] if line.kind == "heading" else sentences(line.text)
        for sentence in filter(None, map(substance, said)):
            if sentence.endswith(":"):
                lead_in = max(lead_in, sentence, key=len)
            else:
                found.append(f"{lead_in} {sentence}".lstrip())
                lead_in = ""
    return found or ([lead_in] if lead_in else [])


def tells_of_work(sentence: str) -> bool:
    return bool(_PAST_ACTION.match(sentence))


def reply_lines(message: str, *, tables: bool = False) -> Iterator[Line]:
    """Headings, items, text and code. A line that is all in bold serves as a heading, and with
    `tables` each row below a table's head as an item."""
    rows = 0
    for line in _cleaned_lines(message):
        rows = rows + 1 if line.kind == "table" else 0
        if line.kind in _WORDED:
            yield line
        elif tables and rows > 2:
            cells = re.sub(r" ?\| ?", ": ", re.sub(r"^\| ?\d+ ?\|", "", line.text).strip("| "))
            yield _cleaned(line._replace(kind="item", text=cells))


@lru_cache(maxsize=128)  # the card and the session's page each read a reply several times
def _cleaned_lines(message: str) -> list[Line]:
    message = re.sub(
        r"(?s)<memhooks>.*?(?:</memhooks>|\Z)|(?m:^)<!--.{0,2000}?-->",
        "",
        message.replace("’", "'"),
    )
    if cut := re.search(r"\s?\[(?:…|\.\.\.)\]\s?", message):  # the lines at a cut are fragments
        before, after = message[: cut.start()], message[cut.end() :]
        message = before.rpartition("\n")[0] + "\n\n" + after.partition("\n")[2]
    return [_cleaned(line) if line.kind in _WORDED else line for line in read_lines(message)]


def _cleaned(line: Line) -> Line:
    kind, text = line.kind, line.text
    if kind == "text" and re.fullmatch(r"\*\*[^*]{1,60}(?<![.!])\*\*:?", text):
        kind = "heading"
    kind = "item" if kind == "text" and text.startswith(("⬜", "☐", "🔲")) else kind
    if re.search(FROM_NOW_ON, text):  # a promise to keep a rule, which may be withdrawn
        text = " ".join(said for said in sentences(text) if not re.search(FROM_NOW_ON, said))
    return Line(kind, plain(text).lstrip("⬜☐🔲✅✓❌⏳🚧⚠\ufe0f "), *line[2:])


def highlights(message: str, report: ClosingReport, *, is_first: bool) -> list[str]:
    """What it says was done: statements that tell of work, and the items of a list of changes.

    A short message has no room for anything else, so in any language its opening will do.
    A task's first one counts even if it tells no news.
    """
    done = set(report.done)
    prose: list[str] = []
    changes, lists_changes, verb = [], False, ""
    for line in reply_lines(message):
        said = [substance(_DONE_LABEL.sub("", s).rstrip("; ")) for s in _clauses(line)]
        whole = [text for text in said if text in done and not text.endswith(":")]
        if line.kind == "item":
            is_change = whole and (lists_changes or line.checked or tells_of_work(whole[0]))
            if is_change and not line.raw[0].isspace():
                changes.append(whole[0] if tells_of_work(whole[0]) else f"{verb}{whole[0]}")
        elif line.kind != "code":
            label = line.text if line.kind == "heading" or line.text.endswith(":") else ""
            lists_changes = _means_done(label)
            verb = f"{label.rstrip(':')}: " if re.match(_VERBS, label) else ""
            prose += whole
            changes += (_whole(s) for s in said if s in done and tells_of_work(s))
    opening = [text for text in prose[:2] if len(message) <= SHORT_MESSAGE]
    chosen = (
        list(filter(_is_news, changes)) or list(filter(_is_news, opening)) or opening[:is_first]
    )
    return list(dict.fromkeys(chosen))[:MAX_HIGHLIGHTS]


def _whole(lead_in: str) -> str:
    """Without the words that run on into a list."""
    return re.sub(r"(?: (?:that|which|with|to|by|for|in))?:$", "", lead_in)


def _means_done(label: str) -> bool:
    """Below one that names a subject of its own, the items are details and mean little alone."""
    rest = re.sub(_CHANGES, " ", label[:MAX_LABEL])
    own = subject_words(rest) - _stems(f"{_ANY_WORK} summary made here key")
    is_made = rest != label[:MAX_LABEL] and not re.search(_NOT_MADE, label)
    return is_made and not own and not _means_remaining(label)


def _clauses(line: Line) -> list[str]:
    return sentences(line.text, clauses=True) if line.kind in ("text", "item") else []


def _is_news(text: str) -> bool:
    if re.match(_NO_NEWS, text) or (text.endswith(":") and not tells_of_work(text)):
        return False
    news = subject_words(text) - _stems(_STATUS)
    return len(news) > 1 or (bool(news) and tells_of_work(text))


def _means_remaining(label: str, *, exactly: bool = False) -> bool:
    """Above a list it may have one word of its own, as in "Remaining cleanup"."""
    if re.search(r"(?i)\((?:not (?:yet )?(?:started|done|fixed)|to ?do)\):?$", label):
        return True
    label = re.sub(r"\(.*", "", label[: 2 * MAX_LABEL]).strip("_: ")
    rest = re.sub(_LEFT, " ", label)
    if (
        rest == label
        or len(label) > MAX_LABEL
        or re.match(r"(?i)\W*(?:why|how|when|if|no|nothing|on (?!your))\b|.*\?", label)
    ):
        return False
    if re.search(_DEALT_WITH, rest):
        return False
    words = {word for word in subject_words(rest) if word < "\u2e80"}  # the others have no spaces
    exactly = exactly or not re.search(_LEFT, re.sub(_VAGUE, " ", label))
    return len(words - _stems(_ANY_WORK)) <= (0 if exactly else 1)


def _is_a_value(label: str, lead_in: str) -> bool:
    """In a list that has a subject of its own, "Pending:" or "Next:" is one of the program's."""
    own = subject_words(lead_in) - _stems(f"{_ANY_WORK} summary status progress note here")
    return bool(own and re.search(_VAGUE + "|blocked", label)) and "step" not in label.lower()


def _sort_sentences(line: Line, report: ClosingReport, lead_in: str) -> bool:
    """Returns whether the line introduces a list of what is left."""
    introduces = False
    for sentence in sentences(line.text, clauses=True):
        label, *rest = re.split(r":(?:\s+|$)|：", sentence, maxsplit=1)
        is_labelled = rest and _means_remaining(label, exactly=bool(rest[0]))
        is_on_work = line.kind == "text" or sentence.startswith(("I ", "Not run"))
        is_left = is_labelled or (is_on_work and _LEFT_SENTENCE.search(sentence))
        if is_left and is_labelled and line.kind == "item":
            is_left = not _is_a_value(label, lead_in)
        is_left = is_left and not re.search(_NOT_LEFT, sentence)
        if is_left and is_labelled:
            introduces = not rest[0]
            report.remaining += filter(None, [rest[0].rstrip(";: ")])
            report.has_list |= bool(rest[0])
        elif is_left:
            if not (introduces := sentence.endswith(":")):
                report.remaining.append(sentence.rstrip("; "))
        else:
            done = _DONE_LABEL.match(sentence)
            report.says_done |= bool(done)
            report.done.append(sentence[done.end() if done else 0 :].rstrip("; "))
            introduces = False
    return introduces

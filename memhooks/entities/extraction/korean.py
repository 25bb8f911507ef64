"""Korean: names are told by their shape, their titles and the particles after them."""

import re
from collections.abc import Iterator

from memhooks.entities.extraction.vocabulary import (
    ORGANISATION,
    PERSON,
    SYSTEM,
    Frame,
    Language,
    Mention,
    either,
    found,
    word_list,
)

_START = "(?<![가-힣A-Za-z])"
_PARTICLE = (
    "(?:에서|에게|께서|한테|으로|이랑|이다|입니다|이며|이고|부터|[은는이가을를과와의에도로랑께인])"
)
_END = f"(?={_PARTICLE}{{0,2}}(?![가-힣]))"
_WORD = "[가-힣A-Za-z]"
_SURNAME, _TITLE = either("ko_surnames"), either("ko_titles")
# An ending that makes a word a verb, an adjective or a noun with its particle.
_INFLECTED = "(?:[은는을를의에된한할던운른]|에서|으로|하고|하면|해서|부터|까지)$"


def mentions(sentence: str) -> Iterator[Mention]:
    given = either("ko_syllables")
    people = (
        rf"{_START}({_SURNAME}[가-힣]{{2}}) ?{_TITLE}님?{_END}",
        rf"{_START}({_SURNAME}{given}{{1,2}}?)(?<=[가-힣]{{3}}){_END}",
        rf"{_START}({_SURNAME}[가-힣]{{2}})(?:[은는이가] .{{0,30}}(?:입사|퇴사|이직|근무))",
    )
    for pattern in people:
        for mention in found(pattern, sentence, PERSON):
            is_inflected = re.search("[는을를에의]$", mention.name)
            if not is_inflected and not {mention.name, mention.name[:2]} & word_list("ko_words"):
                yield mention
    organisations = (
        rf"((?:주식회사 |\(주\) ?|㈜){_WORD}{{2,12}}?){_END}",
        rf"{_START}({_WORD}{{2,12}}(?:{either('ko_organisation_words')}| ?주식회사)){_END}",
        rf"{_START}({either('ko_organisations')}){_END}",
        rf"{_START}({_WORD}{{2,12}}?)(?:에서 (?:근무|일[하한합해했]"
        r"|퇴사)|에 (?:입사|재직|다[니닌닙])"
        r"|으?로 이직|[을를] (?:[^ ]+ ){0,2}(?:인수|설립|창업|퇴사))",
        rf"{_START}({_WORD}{{2,12}})에서 (?:[^ ]+ ){{0,2}}{_TITLE}(?:으)?로 (?:근무|일|재직)",
        rf"{_START}({_WORD}{{2,12}})(?:의 (?:[^ ]+ )?{_TITLE}(?:이?다"
        r"|입니다|인 )|의 C[ETF]O| 소속)",
        rf"^({_WORD}{{2,12}})[은는이가] .{{0,30}}(?:인수[했한]|투자(?:받|를 유치))",
    )
    for pattern in organisations:
        yield from (m for m in found(pattern, sentence, ORGANISATION) if _is_particular(m.name))
    things = rf"{_START}([가-힣]{{2,8}} ?{either('ko_system_words')}){_END}"
    for mention in found(things, sentence, SYSTEM):
        if _is_particular(re.sub(f" ?{either('ko_system_words')}$", "", mention.name)):
            yield mention


def _is_particular(name: str) -> bool:
    is_unit = re.search(f"(?:팀|부서|{either('ko_system_words')})$", name)
    return name not in word_list("ko_vague") and not is_unit and not re.search(_INFLECTED, name)


_WHO = rf"<s>(?: ?(?P<role>{_TITLE}))?님?(?:께서|[은는이가])[^@]{{0,30}}?"
_LATER = r"[^@,]{0,20}?"

KOREAN = Language(
    "[가-힣]",
    mentions,
    (
        Frame("works at", rf"{_WHO}<t>(?:에서|[을를]) (?:퇴사|그만|떠났|근무했|일했)", True),
        Frame(
            "works at",
            rf"{_WHO}<t>(?:에서|에|으?로){_LATER}(?:근무"
            r"|일[하한합해]|입사|이직|재직|합류|다[니닌닙])",
        ),
        Frame(
            "works at",
            rf"<s>(?: ?[님씨])?[은는이가] <t>의? (?P<role>(?:\w+ )?{_TITLE})(?:이?다"
            r"|입니다|이?[며고])",
        ),
        Frame("works at", rf"<t>의? (?P<role>{_TITLE})(?:인|[은는])? <s>"),
        Frame("works at", rf"{_WHO}<t> 소속"),
        Frame("works at", rf"<t>의? <s> ?(?P<role>{_TITLE})"),
        Frame("reports to", rf"{_WHO}<t>(?: ?{_TITLE})?님?(?:에게|께) 보고(?:한다|합니다)"),
        Frame("leads", rf"{_WHO}<t>[을를] (?:이끌|이끈|이끕|총괄)"),
        Frame("maintains", rf"{_WHO}<t+>[을를] (?:담당|관리|맡|운영)"),
        Frame(
            "maintains",
            r"<t>(?:[은는]|의? 담당자는) <s>(?:[^@]{0,6}[이가] (?:담당|관리)|이?다|입니다)",
        ),
        Frame("founded", rf"{_WHO}<t>[을를]{_LATER}(?:설립|창업|창립)"),
        Frame("acquired", rf"{_WHO}<t>[을를]{_LATER}인수"),
        Frame("uses", rf"{_WHO}<t+>[을를] (?:사용|이용|쓴|쓰|씁)"),
        Frame("depends on", rf"{_WHO}<t+>에 의존"),
        Frame("runs on", rf"{_WHO}<t>(?:에서| 위에서) (?:실행|동작|운영)"),
    ),
    unreal="않|아니|아닙| 안 | 못 |예정|계획|려고|[다하으]면|수도",
    past="[했었았였갔왔됐겼났샀렸졌냈](?:다|습니다|어요?|음)\\W*$",
    pronouns={"그는": True, "그녀는": True, "그가": True, "그녀가": True},
)

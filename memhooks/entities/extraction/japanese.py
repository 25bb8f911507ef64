"""Japanese: a name is a run of kanji or katakana, told by its title, surname or ending."""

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

_KANJI, _KANA = "[一-鿿々]", "[ァ-ヺー・]"
_NOUN = "[一-鿿々ァ-ヺー・A-Za-z]"
_TITLE = either("ja_titles")
# No space or particle parts a word of time from the name after it.
_TIME = "(?:[今昨明毎本先来翌去][日週月年朝期]|現在|最近|以前|(?<=[0-9０-９])[年月日時])"
_START = rf"(?:(?<!{_NOUN})(?!{_TIME})|(?<!{_NOUN}){_TIME})"


def mentions(sentence: str) -> Iterator[Mention]:
    company = "(?:株式|合同|有限)会社"
    patterns = {
        ORGANISATION: (
            rf"({company}{_NOUN}{{2,16}})",
            rf"{_START}({_NOUN}{{2,16}}{either('ja_organisation_words')})(?!{_KANA}|[生院員])",
            rf"{_START}({_KANA}{{2,16}}社)(?!{_NOUN})",
            rf"{_START}({either('ja_organisations')})(?!{_NOUN})",
            rf"{_START}({_NOUN}{{2,16}})(?:で働|に(?:勤|入社|転職|所属)|を(?:退職|退社)"
            r"|を[^、。を]{0,12}(?:買収|設立|創業)|の(?:CEO|CTO|CFO|社長|創業者))",
            rf"[はが]、?({_NOUN}{{2,16}})(?<!チーム)(?<![部課])の{_NOUN}{{0,10}}{_TITLE}(?:で|だ)",
            rf"^({_NOUN}{{2,16}})[はが].{{0,30}}(?:買収し|円を調達|提携し)",
        ),
        PERSON: (
            rf"{_START}({_KANJI}{{1,5}}?|{_KANA}{{2,20}}?){_TITLE}(?![々子式名])",
            rf"{_START}({either('ja_surnames')}(?: ?{_KANJI}{{1,3}}?)??)(?<![市県区町駅線])"
            rf"(?={_TITLE}|[はがとにのもへをで、]|から)",
            rf"{_START}({either('ja_surnames')}(?![のとはがもに])[ぁ-ん]{{2,3}}?){_TITLE}",
            rf"^({_KANJI}{{3,5}})[はが].{{0,24}}(?:に住ん|で働い|に勤め|に入社)",
            rf"{_START}([ァ-ヺー]{{2,10}}・[ァ-ヺー]{{2,10}})(?=[はが])",
        ),
        SYSTEM: (rf"{_START}({_NOUN}{{2,12}}{either('ja_system_words')})(?!{_NOUN})",),
    }
    for kind, sources in patterns.items():
        for pattern in sources:
            for mention in found(pattern, sentence, kind):
                stem = re.sub(f"{either('ja_system_words')}$", "", mention.name)
                is_vague = {mention.name, stem} & (word_list("ja_vague") | word_list("ja_titles"))
                if not is_vague and (kind == SYSTEM or stem == mention.name):
                    yield mention


_WHO = rf"<s>(?P<role>{_TITLE})?[はが][^@]{{0,24}}?"
_POST = rf"(?P<role>{_NOUN}{{0,10}}?{_TITLE})"
_LATER = "[^@、]{0,14}?"

JAPANESE = Language(
    "[ぁ-ヺ]",
    mentions,
    (
        Frame("works at", rf"{_WHO}<t>(?:を(?:退職|退社|辞め)|で働いてい(?:まし)?た)", True),
        Frame("works at", rf"{_WHO}<t>(?:で{_LATER}働|[にへ](?:勤|入社|転職|所属))"),
        Frame("works at", rf"<s>{_TITLE}?[はが]、?<t>の{_POST}(?:で|だ|を務|に就任|。|$)"),
        Frame("works at", rf"<t>の?{_POST}(?:の|は|である)?<s>"),
        Frame("works at", rf"<t>の<s>(?P<role>{_TITLE})?", loose=True),
        Frame("reports to", rf"<s>{_TITLE}?の上司は<t>"),
        Frame("leads", rf"{_WHO}<t>を(?:率い|統括|リード)"),
        Frame("maintains", rf"{_WHO}<t+>(?:を(?:担当|管理|保守|運用)|の担当)"),
        Frame("maintains", rf"<t>(?:は|の担当者?は)<s>{_TITLE}?(?:が(?:担当|管理|保守)|です)"),
        Frame("founded", rf"{_WHO}<t>を{_LATER}(?:設立|創業)"),
        Frame("acquired", rf"{_WHO}<t>を{_LATER}買収"),
        Frame("uses", rf"{_WHO}<t+> ?を(?:使|利用|採用)"),
        Frame("depends on", rf"{_WHO}<t+> ?に依存"),
        Frame("runs on", rf"{_WHO}<t> ?上?で(?:動|稼働)"),
    ),
    unreal="ない|ません|なかっ|予定|かも|たら|れば|つもり|検討",
    past="(?:た|んだ)\\W*$",
    pronouns={"彼女": True, "彼": True, "同氏": True, "同社": False},
)

import pytest

from memhooks.language.terms import identifiers, paths, terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("parseHTTPResponse", "parse_http_responses"),
        ("the failing tests", "Fail test"),
        ("userIDs", "user-ids"),
        ("Café STRASSE", "cafe\u0301 straße"),
        ("новый сервер", "нового сервера"),
        ("ＡＰＩ", "api"),
        ("Łódź ışık œuvre đường", "lodz IŞIK oeuvre duong"),
        ("كاربري ۸۰۸۰", "کاربری 8080"),
        ("διακομιστής база सर्वर", "διακομιστή базі सर्वरों"),
        ("de\xadploy דו״ח", "deploy דוח"),
    ],
)
def test_spellings_of_the_same_words_agree(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("word", "written"),
    [
        ("앱", "앱이"),
        ("팀", "팀에서는"),
        ("خادم", "الخادم"),
        ("تطبيق", "وبالتطبيق"),
        ("مستخدم", "للمستخدم"),
        ("اعدادات", "الإِعْدَادَات"),
        ("שרת", "השרת"),
        ("קובץ", "וכשהקובץ"),
        ("שלום", "שָׁלוֹם"),
        ("קובץ", "הקובצים"),
        ("مستخدم", "المستخدمين"),
        ("api", "الـAPI"),
        ("팀", "팀한테는"),
        ("값", "값이에요"),
        ("ទិន្នន័យ", "មូលដ្ឋានទិន្នន័យថ្មី"),
    ],
)
def test_a_word_is_found_with_what_its_script_joins_to_it(word, written):
    assert terms(word)[0] in terms(written)


def test_unspaced_scripts_come_in_pairs():
    assert terms("用Redis缓存") == ["用", "redi", "缓存", "缓", "存"]


def test_identifiers_and_paths_are_kept_whole():
    text = "Pass --dry-run to useState in ./src/app/main.py, or see docs/api/."
    assert {"dry-run", "usestate", "src/app/main.py", "main.py"} <= set(identifiers(text))
    assert paths(text) == ["src/app/main.py", "docs/api"]

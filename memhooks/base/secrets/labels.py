"""The words that announce a secret, and what joins one to its value."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from memhooks.base.secrets.values import line_before, pattern, places

# A password may be any word, and a key never is one. A token may be a parser's or a model's.
# The vague words, such as a bare "key", mostly mean something else.
LabelKind = Literal["password", "key", "token", "vague"]

_PASSWORD_ABROAD = (
    "kennwort", "contraseña", "senha", "wachtwoord", "lösenord", "salasana", "hasło", "heslo",
    "jelszó", "şifre", "parola", "kata sandi", "mật khẩu", "пароль", "密码", "密碼", "口令",
    "パスワード", "비밀번호", "암호", "كلمة المرور", "كلمة السر", "סיסמה", "पासवर्ड", "รหัสผ่าน",
    "adgangskode", "lozinka", "parolă", "κωδικός", "гасло", "парола", "رمز عبور", "비번",
)  # fmt: skip
_TOKEN_ABROAD = (
    "schlüssel", "clave", "chave", "clé", "ключ", "токен", "секрет", "密钥", "秘钥", "密鑰", "令牌",
    "キー", "トークン", "토큰",
)  # fmt: skip
_ENGLISH = ("pass", "pw", "psk", "secret", "token", "key", "cred", "auth", "salt")
_ABBREVIATED = ("pat:", "pat=", "pat is ")  # a personal access token, if it is in capitals
_HINTS = (*_ENGLISH, "bearer:", *_ABBREVIATED, *_PASSWORD_ABROAD, *_TOKEN_ABROAD)
_ASCII_HINTS = tuple(filter(str.isascii, _HINTS))
_WORD = (
    r"(?:(?P<password>pass(?:word|wd|phrase|code|wort|ord)|(?<=de )passe|psk"
    r"|pwd|(?:(?<![a-z])|(?<=db))pw|(?:(?<=[a-z][_.-])|(?<=store)|(?<=key)|(?<=ssh)|(?<=db))pass"
    r"|secret(?![ _-]?(?:access.)?key))|(?P<token>token|credentials?|creds|bearer)"
    r"|key(?:s(?=[\"']?[:=]))?|pass|auth|salt)"
    r"(?:[_-](?:base|data|value|prod|production|staging|dev|test|live|old|new)|_?\d{1,2})?(?![a-z])"
)
_KEY_OF = (
    r"(?:api|access|secret|private|auth|master|signing|encryption|licen[cs]e|client|account|app"
    r"|admin|service|subscription|shared|role|bearer|refresh|bot)[ _-]?$"
)
_NOT_SECRET = r"(?:pub|public|cache|primary|foreign|idempotency|partition|sort|object|s3)[ _-]?$"

_MARKUP = r"(?:\\?[\"'`*_\]]){0,4}"
_ASIDE = rf"{_MARKUP}(?: \([^()\n]{{1,40}}\){_MARKUP})?"
_SIGN = r"(?::=(?= |[\"'])|=>(?= |[\"'])|(?<! )=(?!=[ =])|=(?!=)|:(?!:\w+\b[:(])|[：＝]|\?=)"
_WHICH = r"(?: (?:for|to|of|on|in|für|para|de|del|du|do|da|pour|от|для)(?: [^\s:=]{1,60}+){1,4}?)"
_IS = r"(?: (?:is|was|are|ist|lautet|es|est|é|è|to|это|->|[-–—→])(?: now| still| just)?[:：]?|'s)"
# The first of these that matches says how a label is joined to its value.
_JOINS = (
    r"(?P<pair>[\"']?(?:,?\s{1,40}+|,)[\"']?(?:parameter)?value[\"']? ?[:=] ?)"
    rf"|(?P<sign>(?:: (?:&?str|string|secretstr)(?= =))?{_ASIDE}[ \t]{{0,40}}+{_SIGN}"
    r"(?:(?:\*\*|__|\*)(?=\s))?[ \t]{0,40}+)"
    r"|(?P<default>(?:(?:[\"'][\])])? (?:\|\||\?\?|\?:) |[\"'][\])] or "
    r"|\" \{[^{}]{0,200}?default += )(?=[\"']))"
    rf"|(?P<cell>{_ASIDE} {{0,40}}+[|│\t][ \t]{{0,40}}+)"
    r"|(?P<element>\"?>(?=[^<\n])|</key>\s{0,40}<string>)"
    r"|(?P<call>(?:[\"']\)?, ?|\(|[\"']\)\.(?:fill|type)\()(?=[\"']))"
    rf"|(?P<sentence>{_MARKUP}(?:{_WHICH}?{_ASIDE}(?:{_IS}|(?<=[\w)*])[:：]) +"
    r"| ?(?:就?是|为|為|改成|は|[는은]) ?[:：]? ?))"
    rf"|(?P<space>{_MARKUP} {{1,40}}+|(?<=[^\x00-\x7f])(?=[!-~]))"
)
_NEXT_LINE = (
    r"(?:[|>][+-]?|\*\*)?[ \t\r]{0,9}\n(?:[ \t\r]{0,40}(?:```\w{0,12}\r?)?\n){0,3}"
    r"[ \t]{0,40}(?:[->] )?"
)
_TAKES_ARGUMENT = r"(?:(?:^|\s)-|(?:\bENV|\bsetx?(?: -\w+)?|\blogin \S+) )[\w/.:-]*$"


class Label(NamedTuple):
    kind: LabelKind
    at: int  # where its telling word starts
    end: int


class Join(NamedTuple):
    how: str  # a group of _JOINS, "option" or "below"
    end: int


def find(text: str, lowered: str) -> Iterator[Label]:
    for at in places(lowered, _ASCII_HINTS if lowered.isascii() else _HINTS):
        if not (word := pattern(_WORD).match(lowered, at)):
            if lowered.startswith(_ABBREVIATED, at):
                if text.startswith("PAT", at) and not text[at - 1 : at].isalpha():
                    yield Label("key", at, at + len("pat"))
            elif not lowered.startswith(_ENGLISH, at):
                hint = next(hint for hint in _HINTS if lowered.startswith(hint, at))
                yield Label("password" if hint in _PASSWORD_ABROAD else "token", at, at + len(hint))
            continue
        before = lowered[max(0, at - 14) : at]
        if word["password"]:
            yield Label("password", at, word.end())
        elif word[0].startswith(("key", "token")) and pattern(_KEY_OF).search(before):
            yield Label("key", at, word.end())
        elif word["token"]:
            yield Label("token", at, word.end())
        else:
            ends_a_longer_word = before[-1:].isalpha() and not text[at].isupper()
            if not ends_a_longer_word and not pattern(_NOT_SECRET).search(before):
                yield Label("vague", at, word.end())


def join_after(label: Label, text: str, lowered: str) -> Join | None:
    match = pattern(_JOINS).match(lowered, label.end)
    how, end = (match.lastgroup, match.end()) if match else (None, label.end)
    if how != "cell" and (below := pattern(_NEXT_LINE).match(text, end)):
        return Join("below", below.end())
    if not how:
        return None
    before = line_before(text, label.at)
    if how == "cell" and "\t" not in text[label.end : end]:
        is_row = before.lstrip().startswith(("|", "│"))  # and not a pipe or a pattern
        if is_row:
            return Join(how, end)
        if text[label.end : end] != " |":
            return None
        how, end = "space", end - 1  # the bar is the value's first character
    if how == "space" and end - label.end < 3 and pattern(_TAKES_ARGUMENT).search(before[-80:]):
        return Join("option", end)
    if how == "sentence" and lowered[label.end : end].endswith(" to "):
        is_changed = pattern(r"(?i)\b(?:set|reset|chang|updat|rotat)").search(before)
        return Join(how if is_changed else "space", end)
    return Join(how, end)

"""Whether the value that is joined to a label is a secret, rather than code or a sentence.

The surer the label and the plainer the join, the less the value has to look like one.
"""

from memhooks.base.secrets.labels import Join, Label, LabelKind
from memhooks.base.secrets.values import (
    REACH,
    Value,
    is_code,
    is_literal,
    is_name,
    is_ordinary,
    is_path,
    is_plain,
    line_before,
    looks_chosen,
    looks_random,
    pattern,
    value_at,
)

_ASSIGNS = ("sign", "pair", "cell", "element", "option")
_NEXT_ENTRY = r"[A-Za-z_-]+:$|[A-Z_]{4,}=\w|--?[a-z-]+$"
# What technical prose puts after a label: an algorithm, a file, an amount or a short commit id.
_TERM = (
    r"(?i)\W{0,2}(?:(?:sha|md|base|argon|pbkdf|utf|oauth|aes|rsa|[ehpr]s|ed|v)-?\d+[a-z]{0,2}"
    r"(?:-[a-z]+)?|[a-z]+(?:\.[a-z]+)+\.\d+"
    r"|[a-z][a-z_/-]*\d?\.(?:[a-z]{1,2}|html|json|tsx|txt|yml|yaml)(?::\d+)*"
    r"|\d{1,4}[kmb]?[-+][a-z-]*)\W{0,3}"
)
_NAMED_ELSEWHERE = (
    r"--[a-z-]+(?:\d*|=\S+)|(?:[a-z]+\.)*(?:[A-Z]+_)+(?:PASS|SECRET|TOKEN|KEY)[A-Z_]*\W*"
)
_ADJECTIVE = r"[a-z]{3,}(?:ary|ory|al|ic|ant|ent|less|ous|ive|ion|ful|que)\W*"


def secret_after(label: Label, join: Join, text: str) -> Value | None:
    kind, how, start = label.kind, join.how, join.end
    if how == "space" and pattern(r"[A-Za-z][a-z]{0,11}[.,]?\s").match(text, start):
        return None  # by far the commonest case, so it is settled first
    value = _element(text, start) if how == "element" else value_at(text, start)
    word, before = value.text, line_before(text, label.at)
    if not is_literal(word):
        return None
    if how == "element" and text[label.end] == '"' and (is_plain(word) or " " in word):
        return None  # the caption of a link, a button or a field
    if value.is_quoted and " " in word and pattern(r"[\s,)]|\+ ").match(word):
        return None  # that quote closed a string
    name = pattern(r"[^\w-]").split(before[-60:])[-1] + text[label.at : label.end]
    is_variable = name.isupper() and text[label.end : start] == "="
    may_be_code = not is_variable or _names_a_secret(word) or "(" in word[-3:]
    is_bare = not value.is_quoted or (text[start] == "`" and word.endswith((")", "]")))
    if may_be_code and is_bare and is_code(word):
        return None
    is_called = how in ("space", "option") and name.lower().lstrip("-") == "secret"
    if (is_called or pattern(r"(?i)(?:existing|pull|tls)_?secret$").search(name)) and is_name(word):
        return None  # Kubernetes, Docker and the clouds call a secret by its name
    after = text[value.end : value.end + 160].partition("\n")[0]
    if kind == "vague":
        return value if _is_vague_secret(word, name, how, is_variable, before) else None
    if name.lower().startswith("cred") and (pair := pattern(r" ?/ ?(\S+)").match(after)):
        value = Value(value.end + pair.start(1), value.end + pair.end(1), pair[1])
        return value if _is_generated(value.text) else None  # a user, then the password
    if how in _ASSIGNS:
        if kind == "password" and (phrase := _phrase(value, before, name, after)):
            return phrase
        is_set = is_variable or how == "option"
        return value if (_is_set(kind, word) if is_set else is_given(kind, value, after)) else None
    if how == "space" and text.startswith("**", start) and is_plain(word):
        return None  # emphasis
    if how == "below":
        if after.strip(" \r`\"'") or pattern(_NEXT_ENTRY).match(word):
            return None
        is_announced = bool(text[label.end : start].strip("*\r\n "))
        how = "sentence" if is_announced or kind == "key" else "space"
    if is_plain(word) and not value.is_quoted and not _is_english(name + text[label.end : start]):
        return None  # what is said of a password cannot be told from one
    return value if _is_mentioned(kind, value, how, after) else None


def is_given(kind: LabelKind, value: Value, after: str = "") -> bool:
    """For `label: value`, as settings, code, tables and notes all write it."""
    word = value.text
    if is_ordinary(word) and word != "secret":
        return False
    if kind != "password":
        is_quoted_key = kind == "key" and value.is_quoted and word.isalnum()
        is_passed_on = word.rstrip(",;)").isalpha() and word.rstrip(",;)").endswith(
            ("Key", "Token")
        )
        return len(word) >= 8 and (is_quoted_key or _is_generated(word)) and not is_passed_on
    if " " in word and _is_prose(word):
        return False
    if value.is_quoted or not is_plain(word):
        return value.is_quoted or len(word) >= 4
    is_passed_on = word[-1] in ",)" or (_names_a_secret(word) and word != "secret")
    return not is_passed_on and len(word) >= 4 and word.isascii() and _ends_clause(word, after)


def _is_set(kind: LabelKind, word: str) -> bool:
    """For `LABEL=value` and `--label value`, where nearly anything is the secret."""
    if pattern(r"--?[a-z][a-z-]*$|(?:id|type|src|source|env)=").match(word):
        return False
    is_passed_on = is_plain(word) and _names_a_secret(word) and word[-1] in ",)"
    is_count = kind == "token" and word.isdigit()
    return word == "secret" or not (is_ordinary(word) or is_passed_on or is_count)


def _is_mentioned(kind: LabelKind, value: Value, how: str, after: str) -> bool:
    """For what follows a label in a sentence, in a call or on the next line."""
    word = value.text
    if is_ordinary(word) or is_path(word) or not word.isascii() or pattern(_TERM).fullmatch(word):
        return False
    if pattern(_NAMED_ELSEWHERE).fullmatch(word):
        return False
    if kind != "password":
        is_word = pattern(r'\w+:"|[a-z]+[A-Z][a-z]+\W*$').match(word)
        is_stated = how == "sentence" and len(word) >= 8 and not is_word
        return (_is_generated(word) if is_stated else looks_random(word)) and not is_code(word)
    if not is_plain(word):
        is_pin = how == "sentence" and word.rstrip(".,").isdigit() and len(word) >= 4
        return _is_generated(word) or value.is_quoted or (is_pin and _ends_clause(word, after))
    if value.is_quoted:
        return not _is_prose(word) and (how == "sentence" or " " not in word)
    is_one_word = word.count("-") != 1 and not _names_a_secret(word)
    is_said_of_it = pattern(_ADJECTIVE).fullmatch(word)
    return how == "sentence" and is_one_word and not is_said_of_it and _ends_clause(word, after)


def is_unmistakable(word: str) -> bool:
    """A password by its looks, so that any words may stand between it and its label."""
    signs = r"(?=\w)(?=.*[a-z])(?:(?=.*[A-Z]).*\d(?:[A-Za-z-]+\d+){2}|.*[!#$%^&*]|.*\d.*@)"
    return looks_chosen(word) and bool(pattern(signs).match(word)) and not is_code(word)


def _is_english(lead: str) -> bool:
    """Of a label and what joins it to its value."""
    return bool(pattern(r"(?i)password|passwd|passphrase|passcode|pw|psk|secret").search(lead))


def _is_vague_secret(word: str, name: str, how: str, is_variable: bool, before: str) -> bool:
    if name.lower() == "pass":
        is_report = name.isupper() or "test" in before.lower()  # "PASS: TestLogin2"
        is_field = how == "sign" and not is_report and _is_generated(word)
        is_stated = how == "sentence" and not is_report and looks_chosen(word)
        return is_field or is_stated or (is_variable and not word.isdigit())
    if is_variable and name.endswith("AUTH") and looks_chosen(pattern("[/:]").split(word)[-1]):
        return True
    if how not in _ASSIGNS or "cache" in before.lower():
        return False
    if name.lower() == "key" and pattern(r"[\da-f-]+\W*").fullmatch(word):
        return len(word) == 32
    is_short_key = is_variable and len(word) >= 12 and word.isalnum() and not is_plain(word)
    return is_short_key or (looks_random(word) and not is_path(word))


def _element(text: str, start: int) -> Value:
    held, closing, _ = text[start : start + REACH].partition("\n")[0].partition("</")
    return Value(start, start + len(held), held if closing else "", True)


def _phrase(value: Value, before: str, name: str, after: str) -> Value | None:
    """A password of several words, which fill the line or the cell that its label starts."""
    rest = pattern(r"(?: [\w!]+){2,23}(?= *(?:\||\r?$))").match(after)
    if not rest or value.is_quoted or not pattern(r"[\W\d]*(?:\w+ )?[\w.-]*").fullmatch(before):
        return None
    words = value.text + rest[0]
    is_prose = any(is_ordinary(word) or word.isdigit() for word in words.split())
    # Only English prose can be told from a passphrase.
    if "phrase" not in name.lower() and (is_prose or not _is_english(name)):
        return None
    is_words = value.text.isalnum() and not is_ordinary(value.text)
    return Value(value.start, value.end + len(rest[0]), words) if is_words else None


def _is_generated(word: str) -> bool:
    """Not words, a number or a setting."""
    setting = r"[\d.,_:/%~+*()-]+[a-zA-Z]{0,2}\W*|[a-z_]{2,}=[\"']?[a-z]+\d?\W*"
    is_other = " " in word or is_plain(word) or pattern(setting).fullmatch(word)
    return len(word) >= 6 and not is_other


def _names_a_secret(word: str) -> bool:
    return bool(pattern(r"(?i)pass|pwd|secret|token|key|\benv").search(word))


def _is_prose(words: str) -> bool:
    return any(
        is_ordinary(word) or (word.isalpha() and _names_a_secret(word)) for word in words.split()
    )


def _ends_clause(word: str, after: str) -> bool:
    return word[-1] in ".,;!" or bool(pattern(r" *(?:$|[\r#|，。]|and |-)").match(after))

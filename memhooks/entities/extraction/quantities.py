"""Amounts of money, percentages and dates, each in one spelling."""

import re
import unicodedata
from decimal import Decimal

from memhooks.language.dates import dates_in

_CURRENCIES = {
    "USD": ("$", "US$", "dollar", "dollars", "달러", "美元", "ドル"),
    "EUR": ("€", "euro", "euros", "유로", "欧元", "歐元", "ユーロ"),
    "GBP": ("£",),
    "JPY": ("yen", "円", "日元", "엔"),
    "CNY": ("yuan", "RMB", "元", "위안"),
    "KRW": ("₩", "원", "韩元", "ウォン"),
    "INR": ("₹", "rupees"),
    "CAD": ("C$",),
    "AUD": ("A$",),
    "CHF": (),
    "SEK": (),
    "¥": (),  # yen or yuan
}
_CODES = {sign: code for code, signs in _CURRENCIES.items() for sign in (code, *signs)}
_POWERS = {
    **dict.fromkeys("十拾", 1),
    **dict.fromkeys("百백", 2),
    **dict.fromkeys(("k", "thousand", "千", "천"), 3),
    **dict.fromkeys("万萬만", 4),
    **dict.fromkeys(("m", "mm", "million"), 6),
    **dict.fromkeys("亿億억", 8),
    **dict.fromkeys(("b", "bn", "billion"), 9),
    **dict.fromkeys(("trillion", "兆", "조"), 12),
}

_DIGITS = r"\d{1,15}(?:[.,]\d{1,6}){0,5}"
_SCALE = "[十百千万萬亿億兆백천만억조]"
_HAN = "[零一二两兩三四五六七八九十百千万萬亿億]{1,16}"
_NUMBER = (
    rf"(?<![\d.,])(?:(?:{_DIGITS} ?{_SCALE}{{1,3}} ?){{1,4}}(?:{_DIGITS})?"
    rf"|{_DIGITS}(?: ?(?i:thousand|[mb]illion|trillion|bn|mm|[kmb])(?![A-Za-z]))?|{_HAN})"
)
_SIGN = "|".join(map(re.escape, sorted(_CODES, key=len, reverse=True)))
_AMOUNT = re.compile(
    rf"(?<![A-Za-z])((?![a-z元円원엔])(?:{_SIGN})) ?({_NUMBER})"
    rf"|({_NUMBER}) ?({_SIGN})(?![A-Za-z\d素인칙])"
)
_PERCENT = re.compile(rf"({_NUMBER}) ?(?:%|per ?cent\b|퍼센트|パーセント)|百分之({_DIGITS}|{_HAN})")
# A date, though the order of its day and month is not guessed.
_NUMERIC_DATE = r"\b\d\d?[/.]\d\d?[/.](?:19|20)\d\d\b"


def quantities(sentence: str) -> dict[str, list[str]]:
    """Under `amount`, `percent` and `date`; `has` lists which of these the sentence holds."""
    text = unicodedata.normalize("NFKC", sentence)
    dates = dates_in(text)
    values = {
        "amount": [
            f"{_value(m[2] or m[3])} {_CODES[m[1] or m[4]]}" for m in _AMOUNT.finditer(text)
        ],
        "percent": [_value(m[1] or m[2]) for m in _PERCENT.finditer(text)],
        "date": [written.iso for written in dates if written.year],
    }
    held = {name: list(dict.fromkeys(found)) for name, found in values.items() if found}
    is_dated = any(written.day for written in dates) or re.search(_NUMERIC_DATE, text)
    has = [*held, *(["date"] if is_dated and "date" not in held else [])]
    return {"has": has, **held} if has else {}


def _value(number: str) -> str:
    """`1.5M`, `1억 2천만` and `三百万` in digits."""
    total = group = digit = Decimal(0)
    for part in re.findall(rf"{_DIGITS}|[a-z]+|\S", number.lower()):
        if (power := _POWERS.get(part)) is None:
            digit = _digit(part)
        elif power < 4:
            group, digit = group + (digit or 1) * 10**power, Decimal(0)
        else:
            scaled = (group + digit) * 10**power
            total = total + scaled if scaled else (total or 1) * Decimal(10**power)
            group = digit = Decimal(0)
    return f"{(total + group + digit).normalize():f}"


def _digit(part: str) -> Decimal:
    if not part[0].isdecimal():
        return Decimal(2 if part in "两兩" else int(unicodedata.numeric(part)))
    *whole, last = re.split("[.,]", part)
    marks = re.findall("[.,]", part)
    groups_thousands = len(last) == 3 and len(set(marks)) == 1 and marks != ["."]
    return Decimal("".join(whole) + ("" if groups_thousands or not whole else ".") + last)

import pytest

from memhooks.entities.extraction.quantities import quantities


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("raised $1.2 million", "amount", "1200000 USD"),
        ("€40M in all", "amount", "40000000 EUR"),
        ("12,000 EUR a month", "amount", "12000 EUR"),
        ("costs 1.234,50 €", "amount", "1234.5 EUR"),
        ("£48k.", "amount", "48000 GBP"),
        ("5 million dollars", "amount", "5000000 USD"),
        ("500万美元", "amount", "5000000 USD"),
        ("$5 more", "amount", "5 USD"),
        ("1억 2천만 원에", "amount", "120000000 KRW"),
        ("三百五十万元", "amount", "3500000 CNY"),
        ("2亿美元", "amount", "200000000 USD"),
        ("３億５０００万円", "amount", "350000000 JPY"),
        ("up 12.5%", "percent", "12.5"),
        ("40 percent", "percent", "40"),
        ("增长百分之十五", "percent", "15"),
        ("on 2026-03-01", "date", "2026-03-01"),
        ("on 3rd March 2026", "date", "2026-03-03"),
        ("by Sept. 9, 2026", "date", "2026-09-09"),
        ("in June 2024", "date", "2024-06"),
        ("founded in 2019.", "date", "2019"),
        ("2026년 3월 5일에", "date", "2026-03-05"),
        ("2026年3月に", "date", "2026-03"),
    ],
)
def test_each_has_one_spelling(text, kind, value):
    assert quantities(text) == {"has": [kind], kind: [value]}


@pytest.mark.parametrize("text", ["due 01/02/2024", "due March 3", "3月5日まで"])
def test_a_date_that_is_not_plain_is_noted_and_not_guessed(text):
    assert quantities(text) == {"has": ["date"]}


@pytest.mark.parametrize("text", ["port 8080", "version 2.4.1", "2026-13-45", "a 5m timeout"])
def test_other_numbers_are_none(text):
    assert quantities(text) == {}

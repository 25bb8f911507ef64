import pytest

from memhooks.language.dates import dates_in


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("From 3rd of May, 2023 to 2026-10-02", [(2023, 5, 3), (2026, 10, 2)]),
        ("Sept. 5, 2021 or march 2024, since 2019", [(2021, 9, 5), (2024, 3, 0), (2019, 0, 0)]),
        ("in june, on 3 may or Feb 29", [(0, 6, 0), (0, 5, 3), (0, 2, 29)]),
        ("2024年3月, 5월 7일", [(2024, 3, 0), (0, 5, 7)]),
        ("step 3 may fail; dec the counter; 2026-02-30; 01/02/2024", []),
    ],
)
def test_dates_in(text, dates):
    assert dates_in(text) == dates

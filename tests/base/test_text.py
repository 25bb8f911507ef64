import pytest

from memhooks.base.text import both_ends, counted, cut, first_few, shortened


@pytest.mark.parametrize("fit", [cut, shortened])
def test_what_fits_is_only_put_on_one_line(fit):
    assert fit(" one\n\ttwo ", 7) == "one two"


def test_long_text_is_cut_within_its_limit():
    assert cut("alpha beta gamma", 14) == "alpha beta ga…"
    assert cut("alpha beta gamma", 12) == shortened("alpha beta gamma", 14) == "alpha beta…"
    assert shortened("a verylongidentifier", 10) == "a verylon…"
    assert both_ends("abcdefgh", 4) == "ab\ngh"


def test_counts():
    assert [counted(n, "file") for n in (0, 1, 1200)] == ["0 files", "1 file", "1,200 files"]
    assert counted(2, "memory", "memories") == "2 memories"
    assert first_few("abc", 3) == "a, b, c"
    assert first_few("abc", 2, "; ") == "a; b and 1 more"

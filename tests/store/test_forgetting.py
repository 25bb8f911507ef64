import pytest

from memhooks.store.quotes import Quotes

TEXT = 'The "Zürich" cluster is being retired\nat the end of the third quarter.'


@pytest.mark.parametrize(
    "quote",
    [
        'the "ZÜRICH" cluster is being retired at the end of the third quarter',
        'The "Zürich" cluster is being retired<br>at the end of the third quarter',
        'The \\"Z\\u00fcrich\\" cluster is being retired\\nat the end of the third quarter',
        'The "Zürich" cluster is being retired at the end of th…',
    ],
)
def test_each_spelling_of_a_quote_is_erased(quote):
    assert Quotes([TEXT]).erased(f"Said: {quote}, twice…") == "Said: [forgotten], twice…"


def test_other_text_that_starts_alike_stays():
    other = 'The "Zürich" cluster is being retired at the start of…'
    assert Quotes([TEXT, "cluster"]).erased(other) == other


def test_a_procedure_keeps_its_rules():
    page = "- Why: uv run pytest\n- After: `uv run pytest`\n"
    cleared = Quotes(["uv run pytest"]).cleared("procedures/push.md", page)
    assert cleared == "- Why: [forgotten]\n- After: `uv run pytest`\n"


@pytest.mark.parametrize("other", ["Use port 50001 here", "Use Python 3.12", "Build on Node 22.4"])
def test_a_longer_word_or_number_is_no_quote(other):
    assert Quotes(["Use port 5000", "Use Python 3.1", "Build on Node 22"]).erased(other) == other

import pytest

from memhooks.language.prose import (
    code_spans,
    paragraphs,
    plain,
    prose_sentences,
    read_lines,
    sentences,
    without_code_spans,
)


@pytest.mark.parametrize(
    "parts",
    [
        ["We settled tabs vs. spaces.", "ok then.", "never ask again"],
        ["Use a linter, e.g. Ruff, i.e. not Pylint.", "E.g. This one."],
        ["Bump to v1.2.3.", "Python 3.12 stays.", "3.13 is next."],
        ["Run `a. B` and ``x`. Y`` now!", "Then git add . and commit"],
        ["The answer is no.", "It takes 5 min.", "Use plan B.", "Edit a.c.", "then stop"],
        ["Dr. Lee joined Acme Inc. on Jan. 5.", "She left Acme Corp.", "Logs, dumps etc. stay."],
        ['He said "stop."', "**Done.**", "Well... maybe"],
        ["Steps: 1. build it"],
        ["用 uv。", "「はい。そう。」と言った。"],
    ],
)
def test_sentences(parts):
    assert sentences(" ".join(parts)) == parts


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "block",
    [
        "```py\nTODO: no.\n```",
        "~~~\nTODO: no.\n```\n# Nor this.\n~~~",
        "````md\n```\nTODO: no.\n```\n````",
        "- ```\n  TODO: no.\n  ```",
        "```\nTODO: no.```",
        "> Quoted.\n| a | b |\n---\n## Title",
    ],
)
def test_only_prose_is_read(block, newline):
    text = f"\ufeffBefore.\n{block}\n```one``` after.".replace("\n", newline)
    assert prose_sentences(text) == ["Before.", "```one``` after."]


def test_lines_lose_their_marks():
    lines = read_lines("## Left ##\n  • one\n2) [x] two\n- [ ] three\n#4 is open")
    assert [(line.kind, line.text, line.level, line.checked) for line in lines] == [
        ("heading", "Left", 2, None),
        ("item", "one", 0, None),
        ("item", "two", 0, True),
        ("item", "three", 0, False),
        ("text", "#4 is open", 0, None),
    ]


def test_wrapped_lines_are_joined_and_short_ones_are_not():
    assert paragraphs("- It is\n  wrapped\nAna leads\nBo helps") == [
        "It is wrapped",
        "Ana leads",
        "Bo helps",
    ]


def test_plain_keeps_code_and_globs():
    text = "**Note:** see [docs](http://x/y), `**kw**`, src/**/a and b/**"
    assert plain(text) == "Note: see docs, `**kw**`, src/**/a and b/**"


def test_code_spans_have_one_or_two_backticks_and_stay_within_a_line():
    text = "Run `make ci`, then ``make docs``. A stray ` here\nand ` there."
    assert code_spans(text) == ["make ci", "make docs"]
    assert without_code_spans(text) == "Run , then . A stray ` here\nand ` there."

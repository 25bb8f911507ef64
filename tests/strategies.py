"""Generated text that is dense in whatever our parsers give a meaning to."""

from hypothesis import strategies as st

_PIECES = [
    *("- ", "* ", "1. ", "\n", "\r\n", "  ", "```", "---", "# ", "## Timeline", "a: b", "word"),
    *("<!--", "-->", "<!-- mh:", '{"tier":"core"}', "<br>", "\\", "<", "[ ] ", "\u2028", "é"),
    *("## ", "- Done: ", "- On: ", "`", "\r", "\t", "=======", "[", "*a", "&a ", "\x1b[2J"),
]
markdown = st.lists(st.sampled_from(_PIECES), max_size=30).map("".join)

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=3,
)

"""Splicing changes what it is asked to, and removal gives back the same bytes."""

import json

import pytest
import tomli_w
from hypothesis import example, given
from hypothesis import strategies as st

from memhooks.install.json_text import JsonText, lookup
from memhooks.install.toml_text import TomlText

awkward = st.sampled_from(["a", "// no", "/* no */", '"}', "é", "[x]\n[y]", "#", "'''", "\\", ","])
scalars = awkward | st.integers(0, 9) | st.booleans()
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
    max_leaves=6,
)
trivia = st.sampled_from(["", "", " ", "\n", "\n\t", "\r\n   ", " // a, }\n", '/* " ] */'])
OURS = {"command": "ours", "args": ["x"]}


def spell(value, draw):
    """The value as JSONC, with whitespace, comments and trailing commas anywhere."""
    if not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, dict):
        items = [f"{json.dumps(k)}{draw(trivia)}:{spell(v, draw)}" for k, v in value.items()]
    else:
        items = [spell(item, draw) for item in value]
    body = ",".join(draw(trivia) + item + draw(trivia) for item in items)
    body += "," if items and draw(st.booleans()) else ""
    opener, closer = "{}" if isinstance(value, dict) else "[]"
    return opener + body + draw(trivia) + closer


@st.composite
def documents(draw):
    data = draw(st.dictionaries(awkward, values, max_size=2))
    stop = st.none() | st.lists(values, max_size=3)
    hooks = st.none() | st.fixed_dictionaries({}, optional={"Stop": stop, "Other": values})
    data |= draw(st.fixed_dictionaries({}, optional={"hooks": hooks}))
    return data, draw(trivia) + spell(data, draw) + draw(trivia)


@given(documents(), st.booleans())
@example(({"hooks": None}, '{"hooks":null // a\n,}'), False)
def test_json_removal_undoes_insertion_in_either_order(document, reverse):
    data, text = document
    edited = JsonText(text, "jsonc", {})
    assert edited.data == data
    before = lookup(data, ["hooks", "Stop"]) or []
    paths = [["hooks", "Stop", len(before)], ["servers", "memhooks"], ["hooks", "New", 0]]
    for keys in paths:
        edited.put(keys, OURS)
    hooks = (data.get("hooks") or {}) | {"Stop": [*before, OURS], "New": [OURS]}
    assert edited.data == data | {"hooks": hooks, "servers": {"memhooks": OURS}}
    for keys in reversed(paths) if reverse else paths:
        edited.remove(keys)
    assert edited.text == text


@given(st.lists(values, min_size=2, max_size=4), st.data())
def test_json_removal_of_any_item_keeps_the_others(items, data):
    edited = JsonText(spell({"list": items}, data.draw), "jsonc", {})
    index = data.draw(st.integers(0, len(items) - 1))
    edited.remove(["list", index])
    assert edited.data == {"list": items[:index] + items[index + 1 :]}


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_json_insertion_looks_like_the_rest_of_the_file(indent):
    edited = JsonText(json.dumps({"a": [1], "hooks": {}}, indent=indent), "json", {})
    edited.put(["hooks", "Stop", 0], OURS)
    edited.put(["a", 1], 2)
    assert edited.text == json.dumps({"a": [1, 2], "hooks": {"Stop": [OURS]}}, indent=indent)


@pytest.mark.parametrize("text", ["", " \n", "// nothing yet", "/* {} */\n"])
def test_json_without_a_value_is_empty(text):
    edited = JsonText(text, "jsonc", {})
    edited.put(["a", "b"], 1)
    assert edited.data == {"a": {"b": 1}}
    edited.remove(["a", "b"])
    assert edited.text == text


def test_json5_has_bare_keys_and_single_quotes():
    text = "{ mcp: { servers: { 'a': { port: 0x1f, note: 'it\\'s }', b: \"\\x41\" } } }, }"
    edited = JsonText(text, "json5", {})
    edited.put(["mcp", "servers", "memhooks"], OURS)
    assert list(edited.get(["mcp", "servers"])) == ["a", "memhooks"]
    edited.remove(["mcp", "servers", "memhooks"])
    assert edited.text == text


@pytest.mark.parametrize(
    ("text", "syntax"),
    [("{", "jsonc"), ("[]", "jsonc"), ("{} {}", "jsonc"), ('{"a": 1 "b": 2}', "jsonc"),
     ("{a: 1}", "jsonc"), ('{"a": 1,}', "json"), ("// c\n{}", "json"), ("{a: ", "json5")],
)  # fmt: skip
def test_broken_json_is_refused(text, syntax):
    with pytest.raises(ValueError):
        JsonText(text, syntax, {})


@given(
    st.dictionaries(awkward, values, max_size=3),
    st.sampled_from(["", "\n", "\n\n", "\n# end", "\n# end\n"]),
    st.sampled_from(["", "hooks = []\n", "# top\n"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_toml_removal_undoes_insertion_in_either_order(data, ending, top, newline, reverse):
    text = top + tomli_w.dumps(data, multiline_strings=True).rstrip() + ending
    text = text.replace("\n", newline)
    edited = TomlText(text)
    edited.put(["servers", "memhooks"], OURS)
    edited.put(["hooks", 0], OURS)
    edited.put(["grace"], 5)
    assert edited.data == data | {"grace": 5, "servers": {"memhooks": OURS}, "hooks": [OURS]}
    for keys in [["servers", "memhooks"], ["hooks", 0], ["grace"]][:: -1 if reverse else 1]:
        edited.remove(keys)
    assert edited.text == text


def test_toml_removal_goes_by_structure_not_by_marks():
    edited = TomlText(
        'note = """\n[s.memhooks]\n"""\n[s."memhooks"]\nargs = [\n[1],\n]\n'
        "# theirs\n[s.other]\nx = 1\n[ s.memhooks.env ]\nA = 'b' # why\n"
    )
    edited.remove(["s", "memhooks"])
    assert edited.text == 'note = """\n[s.memhooks]\n"""\n# theirs\n[s.other]\nx = 1\n'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("s = { other = { x = 1 } } # mine\n[t]\n", ["s", "memhooks"]),
        ("s={'a,b'={x='},'},c.d=[1,2]}", ["s", "memhooks"]),
        ("s.other.x = 1\n", ["s", "memhooks"]),
        ("[s]\nother = { x = 1 }\n", ["s", "memhooks"]),
        ("s = { t = {}, u = 1 }\n", ["s", "t", "/a b:0"]),
        ("s = { t.other.x = 1 }\n", ["s", "t", "/a b:0"]),
        ("[s]\nt = { other = { x = [\n1, # one\n] } }\n", ["s", "t", "/a b:0"]),
        ("s = [\n  { x = 1 }, # one, ]\n  { x = 2 }, # two\n]\n", ["s", 2]),
    ],
)
def test_toml_written_inline_is_extended_and_restored(text, keys, newline):
    text = text.replace("\n", newline)
    edited = TomlText(text)
    edited.put(keys, OURS)
    edited.put([*keys, "tools", "read"], {"ask": False})
    assert edited.get(keys) == OURS | {"tools": {"read": {"ask": False}}}
    edited.remove(keys)
    assert edited.text == text


def test_an_empty_inline_table_is_restored_in_any_order():
    edited = TomlText("s = { t = {} }")
    for name in "abc":
        edited.put(["s", "t", name], OURS)
    for name in "acb":
        edited.remove(["s", "t", name])
    assert edited.text == "s = { t = {} }"


@pytest.mark.parametrize(
    "text",
    [
        "s = { old = { x = 1 }, other.y = 2 }",
        "s = { old.x = 1, other.y = 2 }",
        "s.old.x = 1\ns.other.y = 2",
        "[s]\nold = { x = 1 } # why\nother.y = 2",
    ],
)
def test_toml_written_inline_is_renamed(text):
    edited = TomlText(text)
    edited.rename(["s", "old"], "new")
    assert edited.data == {"s": {"new": {"x": 1}, "other": {"y": 2}}}


@pytest.mark.parametrize("text", ["s = 1", "s = [1]", "s = { memhooks = 'x' }"])
def test_toml_of_another_shape_is_refused(text):
    with pytest.raises(ValueError, match="is not a table"):
        TomlText(text).put(["s", "memhooks", "tools"], OURS)

import pytest
from hypothesis import given

from memhooks.base.model import Note
from memhooks.resume.cards import Card, Entry, parse_card, render_card
from memhooks.store.bullet import comment
from memhooks.store.page import Page
from memhooks.sync.three_way import merge
from tests.strategies import markdown

PAGE = "topics/db.md"


def line(id, text=None, **fields):
    return f"- {text or id} {comment({'id': id, **fields})}\n"


A, B, C, D = map(line, "abcd")
TITLE, TIMELINE = "# db\n\n", "\n## Timeline\n\n"


def merged(base, ours, theirs, name=PAGE):
    tree, conflicts = merge(
        *({} if text is None else {name: text} for text in (base, ours, theirs))
    )
    assert conflicts == []
    return tree.get(name)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        pytest.param(A, A + B, A + C, A + C + B, id="both add"),
        pytest.param(A + B, B, A + B + C, B + C, id="one deletes"),
        pytest.param(A + B, B, line("a", "new") + B, line("a", "new") + B, id="edit beats delete"),
        pytest.param(A + B, B + A, A + B + C, B + A + C, id="one reorders"),
        pytest.param(
            A, A + B + TIMELINE + line("x"), A + C + TIMELINE + D,
            A + C + B + TIMELINE + D + line("x"), id="both start a timeline",
        ),
        pytest.param(
            A + B, B + TIMELINE + line("a", expired=True), line("a", "new") + B,
            B + TIMELINE + line("a", "new", expired=True), id="expired and reworded",
        ),
        pytest.param(
            line("a", cues=["x", "y"]), line("a", cues=["x", "p"]), line("a", cues=["x", "y", "q"]),
            line("a", cues=["x", "q", "p"]), id="lists",
        ),
        pytest.param(A, A + "* typed\n  on\n", A + B, A + B + "\n* typed\n  on\n", id="by hand"),
        pytest.param(A, A + "\nProse.\n", A + B, A + B + "\nProse.\n", id="prose stays apart"),
        pytest.param(
            A, A + "\n```\n- one\n```\n", A + "\n```\n- two\n```\n",
            A + "\n```\n- two\n```\n```\n- one\n```\n", id="code blocks stay whole",
        ),
        pytest.param(
            A + "\n## Old\n\n" + B, A, A + "\n## Old\n\n" + B + C, A + "\n## Old\n\n" + C,
            id="added under a deleted heading",
        ),
    ],
)  # fmt: skip
def test_edits_made_apart(base, ours, theirs, expected):
    assert merged(TITLE + base, TITLE + ours, TITLE + theirs) == TITLE + expected


def test_a_page_started_on_both_has_one_title():
    assert merged(None, TITLE + A, TITLE + B) == TITLE + B + A


def test_a_deleted_page_keeps_only_what_was_added_to_it():
    assert merged(TITLE + A, None, TITLE + A + B) == TITLE + B


def test_a_page_changed_on_one_side_keeps_every_byte():
    odd = "\ufeff\r\n# db \r\n\r\n\r\n+ one\r\n   \r\nno line end"
    base = {PAGE: TITLE, "topics/x.md": A}
    tree, _ = merge(base, base | {PAGE: odd}, base | {"topics/x.md": A + B})
    assert tree == {PAGE: odd, "topics/x.md": A + B}


def test_saving_with_a_bom_and_crlf_is_no_edit():
    def windows(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    theirs = TITLE + line("a", "new")
    assert merged(TITLE + A + B, windows(TITLE + A + B + C), theirs) == windows(theirs + C)


def test_front_matter_merges_by_key():
    base = "---\ntier: recall\naliases: [pg]\n---\n"
    ours = "---\ntier: core\naliases:\n- pg\n- psql\nmine: 1\n---\n"
    theirs = "---\ntier: archival\naliases: [pg, postgres]\n---\n"
    text = merged(base + A, ours + A, theirs + A)
    expected = {"tier": "archival", "aliases": ["pg", "postgres", "psql"], "mine": "1"}
    assert Page(text, PAGE).front_matter == expected
    assert "# tier: core" in text


def test_an_edit_follows_a_memory_to_its_new_page():
    ours, theirs = {PAGE: B, "topics/x.md": A}, {PAGE: line("a", "new") + B}
    assert merge({PAGE: A + B}, ours, theirs) == ({PAGE: B, "topics/x.md": line("a", "new")}, [])


def test_the_same_bullet_typed_on_two_pages_is_two_memories():
    ours, theirs = {PAGE: "- same\n"}, {"topics/x.md": "- same\n"}
    assert merge({}, ours, theirs)[0] == ours | theirs


def test_two_wordings_are_both_kept_and_a_repeated_merge_adds_nothing():
    base, theirs = {PAGE: A}, {PAGE: line("a", "theirs")}
    tree, (conflict,) = merge(base, {PAGE: line("a", "ours")}, theirs)
    notes = Page(tree[PAGE], PAGE).notes()
    assert [(n.id, n.text) for n in notes] == [("a", "theirs"), (conflict.our_id, "ours")]
    assert merge(base, tree, theirs) == (tree, [])


def test_a_file_that_is_no_page_is_kept_twice():
    tree, _ = merge({"x.json": "1"}, {"x.json": "2"}, {"x.json": "3"})
    assert sorted(tree.values()) == ["2", "3"]


def card(**fields):
    return render_card(Card("main", [Entry("Ship", "e1", **fields)]))


def test_a_correction_outlasts_a_later_stop_on_the_other_machine():
    base = card(remaining=["old"], corrected=["remaining"], at="1")
    ours = card(remaining=["new"], corrected=["remaining"], at="2")
    theirs = card(remaining=["old"], corrected=["remaining"], at="3", done=["tests"])
    (entry,) = parse_card(merged(base, ours, theirs, "cards/main.md"), "main").entries
    assert (entry.remaining, entry.done) == (["new"], ["tests"])


def test_two_corrections_of_one_task_are_both_kept():
    sides = [card(), *(card(remaining=[text], corrected=["remaining"]) for text in "xy")]
    tree, conflicts = merge(*({"cards/main.md": side} for side in sides))
    entries = parse_card(tree["cards/main.md"], "main").entries
    assert sorted(entry.remaining for entry in entries) == [["x"], ["y"]]
    assert len(conflicts) == 1


@given(markdown, markdown, markdown)
def test_whatever_a_page_holds_no_memory_added_on_either_side_is_lost(base, mine, other):
    ours = Page(base + mine, PAGE).rewritten(add=[Note("Ours", id="ours")])
    theirs = Page(other + base, PAGE).rewritten(add=[Note("Theirs", id="theirs")])
    tree, _ = merge({PAGE: base}, {PAGE: ours}, {PAGE: theirs})
    ids = [note.id for note in Page(tree[PAGE], PAGE).notes()]
    assert (ids.count("ours"), ids.count("theirs")) == (1, 1)

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memhooks.base.errors import NotFoundError
from memhooks.base.model import Note
from memhooks.store.forgetting import forget
from memhooks.store.undo import undo, undoable
from tests.support import files_holding

PAGE = "topics/general.md"


def expire(store, *notes):
    with undoable(store, "dream") as run:
        run.watch("project", PAGE)
        for note in notes:
            store.expire(note)


def current(store):
    return [note.text for note in store.index().notes() if note.holds()]


LINES = ["- one\n", "- two<br>lines\r\n", "- wrapped\n  on\n", "\n", "Prose.\n", "## Timeline\n"]
pages = st.builds(
    lambda start, lines, end: "".join([start, "# Title\n", *lines, end]),
    st.sampled_from(["", "\ufeff", "---\ntype: person\n---\n", "---\ntier: core\n---\n"]),
    st.lists(st.sampled_from(LINES), max_size=8),
    st.sampled_from(["", "- no line end"]),
)


def test_any_change_is_taken_back_to_the_byte(store):
    @given(pages, pages | st.just(""))
    def check(before, after):
        store.scope().write(PAGE, before)
        with undoable(store, "dream") as run:
            run.watch("project", PAGE)
            store.scope().write(PAGE, after)
        if before != after:
            undo(store)
        assert store.scope().read(PAGE).text == before

    check()


def test_what_was_written_and_edited_since_is_kept(store):
    first, second, third = (store.add(Note(f"Memory {n}")) for n in ("one", "two", "three"))
    expire(store, first, second)
    store.update(second, text="Memory two, corrected")
    store.expire(third)
    store.add(Note("Memory four"))
    assert undo(store).kept == 1
    assert current(store) == ["Memory one", "Memory four"]
    assert store.get(second.id).text == "Memory two, corrected"
    assert store.get(third.id).timeline
    assert len(store.index().notes()) == 4


@pytest.mark.parametrize("text", ["The launch is on a Tuesday", 'Two "quoted"\nlines of text'])
def test_a_forgotten_memory_stays_forgotten(store, home, text):
    note, other = store.add(Note(text)), store.add(Note("Another memory"))
    expire(store, note, other)
    forget(store, note.id)
    assert not files_holding(home.path, text[-12:])
    undo(store)
    assert [note.text for note in store.index().notes()] == current(store) == ["Another memory"]


def test_a_memory_moved_and_then_edited_is_not_doubled(store):
    moved, edited = store.add(Note("Likes tea", "Al")), store.add(Note("Likes jam", "Al"))
    with undoable(store, "merge Al into Alice") as run:
        run.watch("project", "topics/Al.md")
        run.watch("project", "topics/Alice.md")
        store.scope().path("topics/Al.md").rename(store.scope().path("topics/Alice.md"))
    store.update(store.get(edited.id), text="Likes honey")
    undo(store)
    notes = {note.id: (note.topic, note.text) for note in store.index().notes()}
    assert notes == {moved.id: ("Al", "Likes tea"), edited.id: ("Alice", "Likes honey")}


def test_runs_nest_and_are_undone_latest_first_or_by_kind(store):
    one, two, three = (store.add(Note(text)) for text in ("One", "Two", "Three"))
    with undoable(store, "merge A into B"):
        expire(store, one)
        expire(store, two)
    expire(store, three)
    assert undo(store, "merge").label == "merge A into B"
    assert current(store) == ["One", "Two"]
    undo(store)
    assert sorted(current(store)) == ["One", "Three", "Two"]
    assert not any(note.timeline for note in store.index().notes())
    with pytest.raises(NotFoundError, match="no dream or merge"):
        undo(store)

"""A page is open in an editor while others write to it."""

import re
from pathlib import Path

import pytest

from memhooks import MemhooksError, Memory
from memhooks.core import pages
from tests.support import files_holding


@pytest.fixture
def memory(store):
    memory = Memory.of(store)
    memory.node = memory.add("Node is 20.", topic="build").id
    memory.cache = memory.add("The cache is in Redis.", topic="build").id
    return memory


def edit(memory, meanwhile, old="Node is 20", new="Node is 22"):
    def editor(copy):
        text = copy.read_text()
        meanwhile()
        copy.write_text(text.replace(old, new))

    warnings = pages.edit(memory, "build", editor)
    assert not list(memory.store.home.run.glob("edit-*"))
    return sorted(note.text for note in memory.notes()), warnings


def test_what_is_saved_meanwhile_stays(memory):
    texts, warnings = edit(memory, lambda: memory.add("Use pnpm.", topic="build"))
    assert (texts, warnings) == (["Node is 22.", "The cache is in Redis.", "Use pnpm."], [])


@pytest.mark.parametrize("ending", [Memory.forget, Memory.expire])
@pytest.mark.parametrize("reworded", ["Node is 20", "The cache is in Redis"])
def test_what_ends_meanwhile_stays_ended(memory, ending, reworded):
    edit(memory, lambda: ending(memory, memory.cache), reworded, "Something else")
    assert [note.id for note in memory.notes()] == [memory.node]


def test_two_rewordings_are_both_kept_and_named(memory):
    texts, (warning,) = edit(memory, lambda: memory.update(memory.node, text="Node is 24."))
    assert texts == ["Node is 22.", "Node is 24.", "The cache is in Redis."]
    assert memory.node in warning


def test_an_edit_that_cannot_be_saved_is_kept(memory):
    with pytest.raises(MemhooksError, match="not UTF-8") as refusal:
        pages.edit(memory, "build", lambda copy: copy.write_bytes(b"- caf\xe9\n"))
    assert Path(re.search("kept in (.*)", str(refusal.value))[1]).read_bytes() == b"- caf\xe9\n"
    assert len(memory.notes()) == 2


def test_an_editor_that_does_not_wait_is_pointed_out(memory):
    (warning,) = pages.edit(memory, "build", lambda copy: None)
    assert "--wait" in warning
    assert files_holding(memory.store.home.run, "Node") == []

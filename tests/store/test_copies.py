import pytest

from memhooks.base.model import Note
from memhooks.core import memories
from memhooks.core.actor import Actor
from memhooks.install.store_checks import check_store
from memhooks.resume import profile
from memhooks.store.forgetting import forget, forget_text
from memhooks.sync.history import checkpoint
from memhooks.sync.versions import restore
from memhooks.upkeep.dream import dream
from tests.support import files_holding, texts

ORIGINAL, REWORDED = "Deploy to staging first", "Deploy the docs on Fridays"


def copy_bullet(store, note, scope, name, above):
    rows = store.scope().read(note.page).lines
    line = next(row for row in rows if note.id in row).replace(ORIGINAL, REWORDED)
    text = store.scope(scope).read(name).text
    store.scope(scope).write(name, line + text if above else text + line)
    return next(note for note in store.index().notes() if note.text == REWORDED)


@pytest.mark.parametrize(
    "place",
    [
        ("project", "topics/deploy.md", False),
        ("project", "topics/deploy.md", True),
        ("project", "topics/a.md", False),
        ("user", "topics/deploy.md", False),
    ],
)
def test_a_reworded_copy_of_a_bullet_is_a_memory_of_its_own(store, place):
    note = store.add(Note(ORIGINAL, "deploy"))
    copy = copy_bullet(store, note, *place)
    assert (store.get(note.id).text, store.get(copy.id).text) == (ORIGINAL, REWORDED)
    memories.purge(Actor(store), note.id)
    assert [(n.id, n.text) for n in store.index().notes()] == [(copy.id, REWORDED)]


def test_changing_the_copy_leaves_the_original(store):
    note = store.add(Note(ORIGINAL, "deploy"))
    copy = copy_bullet(store, note, "project", note.page, False)
    store.update(copy, tier="core")
    assert (store.get(note.id).tier, store.get(copy.id).tier) == ("recall", "core")
    forget(store, copy.id)
    assert texts(store) == [ORIGINAL]


@pytest.mark.parametrize(
    "name",
    [
        "topics/ops (Ada's conflicted copy 2027-01-02).md",
        "topics/ops.sync-conflict-20270102-101010-ABCDEFG.md",
        "topics/ops 2.md",
        "topics/ops-DESKTOP-4F2K.md",
        "topics/a.md",
        "old/ops.md",
    ],
)
def test_a_stale_copy_of_a_page_brings_nothing_back(store, name):
    store.scope().write("topics/ops.md", "---\ntier: core\n---\n# ops\n\n- Typed, then forgotten\n")
    gone, old, edited, _ = (
        store.add(Note(text, "ops"))
        for text in ("The VPN is in Oslo", "Port is 80", "Logs go to disk", "Backups are daily")
    )
    stale = store.scope().read(old.page).text + "- Only the copy has this\n"
    forget(store, gone.id)
    forget(store, store.index().notes(text="Typed, then forgotten")[0].id)
    store.supersede(old, Note("Port is 81", "ops"))
    store.update(edited, text="Logs go to Loki")
    store.scope().write(name, stale)
    current = ["Backups are daily", "Logs go to Loki", "Only the copy has this", "Port is 81"]
    assert sorted(note.text for note in profile.core_notes(store)) == current
    assert sorted(n.text for n in profile._core_on_pages(store) if n.holds()) == current
    assert any(name in text for _, text, _ in check_store(store.home))
    assert not dream(store).merged
    assert store.scope().read(name).text == stale


def test_forgetting_reaches_a_copy_and_deleting_the_original_frees_the_rest(store):
    gone, kept = (store.add(Note(text, "ops")) for text in ("The VPN is in Oslo", "Port is 80"))
    store.scope().write("topics/ops 2.md", store.scope().read(gone.page).text)
    assert "ops 2.md" in forget(store, gone.id).message
    assert gone.text not in store.scope().read("topics/ops 2.md").text
    store.scope().delete(kept.page)
    assert texts(store) == [kept.text]


def test_a_page_put_back_by_a_tool_revives_nothing_but_a_restore_does(store):
    note = store.add(Note(ORIGINAL))
    stale = store.scope().read(note.page).text
    checkpoint(store)
    forget(store, note.id)
    checkpoint(store)
    store.scope().write(note.page, stale)
    assert texts(store) == []
    restore(store, note.id)
    assert texts(store) == [ORIGINAL]


def conflict_copy(store, note):
    store.scope().write("topics/ops (conflicted copy).md", store.scope().read(note.page).text)


def test_a_stale_copy_brings_back_no_wording_from_between_two_edits(store):
    note = store.update(store.add(Note("Logs go to disk", "ops")), text="Logs go to Loki")
    conflict_copy(store, note)
    store.update(note, text="Logs go to Splunk")
    assert texts(store) == ["Logs go to Splunk"]


def test_forgetting_a_text_brings_back_no_earlier_wording_from_a_stale_copy(store):
    conflict_copy(store, note := store.add(Note("Logs go to disk", "ops")))
    forget_text(store, store.update(note, text="Logs go to Loki").text)
    assert texts(store) == []


def test_a_copied_bullet_that_is_in_a_copy_of_its_page_too_is_one_memory(store):
    note = store.add(Note(ORIGINAL, "ops"))
    copy = copy_bullet(store, note, "project", note.page, False)
    conflict_copy(store, note)
    assert sorted(texts(store)) == sorted([ORIGINAL, REWORDED])
    store.update(copy, text="Deploy the docs on Mondays")
    assert sorted(texts(store)) == ["Deploy the docs on Mondays", ORIGINAL]
    forget(store, copy.id)
    assert texts(store) == [ORIGINAL]
    assert not files_holding(store.scope().folder, REWORDED)


def test_the_same_words_typed_on_several_pages_are_a_memory_on_each(store):
    typed = "- Runs on port 8080\n"
    for topic in ("api", "shop", "web"):
        store.scope().write(f"topics/{topic}.md", typed)
    store.separate_copies()
    assert store.scope().read("topics/web.md").text == typed
    ids = {note.topic: note.id for note in store.index().notes()}
    memories.update(Actor(store), ids["web"], text="Runs on port 9090")
    forget(store, ids["api"])
    assert {(note.topic, note.id, note.text) for note in store.index().notes()} == {
        ("shop", ids["shop"], "Runs on port 8080"),
        ("web", ids["web"], "Runs on port 9090"),
    }


def test_words_that_are_core_on_two_pages_are_told_once(store):
    for topic in ("api", "web"):
        store.scope().write(f"topics/{topic}.md", "---\ntier: core\n---\n- Use pnpm\n")
    assert profile.profile_text(store).count("Use pnpm") == 1

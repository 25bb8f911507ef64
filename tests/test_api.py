import asyncio
from datetime import date

import pytest

from memhooks import AsyncMemory, Memory
from memhooks.api import MemhooksError

FACT = "The staging database listens on port 6543, behind pgbouncer"
QUESTION = "which port does the staging database listen on?"


def test_add_search_and_recall(repo):
    memory = Memory()
    note = memory.add(FACT, topic="ops", at=date(2026, 1, 2), ticket="OPS-1")
    assert (note.at, note.metadata) == ("2026-01-02", {"ticket": "OPS-1"})
    assert [n.id for n in memory.search("pgbouncer")] == [note.id]
    assert [n.id for n in memory.recall(QUESTION)] == [note.id]
    assert memory.recall("ok, continue") == []


def test_users_see_nothing_of_each_other(repo):
    names = [None, "ann", "Ann", "../ann"]
    for name in names:
        Memory(user=name).add(f"Canary of {name}", scope="user")
    for name in names:
        assert [note.text for note in Memory(user=name).search("canary")] == [f"Canary of {name}"]


def test_a_captured_rule_is_in_the_next_context(repo):
    memory = Memory()
    memory.capture("From now on, always use pnpm instead of npm.", "Understood.")
    assert "pnpm" in memory.context("hello")


def test_async_memory_runs_many_calls_at_once(repo):
    async def main():
        memory = AsyncMemory()
        await asyncio.gather(*(memory.add(f"Canary {n}") for n in range(20)))
        return await memory.search("canary", limit=50), await memory.resume()

    notes, card = asyncio.run(main())
    assert (len(notes), card["branch"]) == (20, "main")


def test_an_export_is_imported_elsewhere(repo, tmp_path):
    Memory().add("Use pnpm")
    assert Memory().export_to(tmp_path / "all.jsonl") == 1
    other = Memory(home=tmp_path / "other")
    assert other.import_from(tmp_path / "all.jsonl").added == 1
    assert [note.text for note in other.search("pnpm")] == ["Use pnpm"]


def test_history_and_backups_bring_text_back(repo, tmp_path):
    memory = Memory()
    id = memory.add("Node is 20").id
    memory.update(id, text="Node is 22")
    archive = memory.backup(tmp_path / "all.tar.gz")
    assert [version.note.text for version in memory.history(id)] == ["Node is 22", "Node is 20"]
    memory.restore(id)
    assert memory.get(id).text == "Node is 20"
    memory.restore_backup(archive)
    assert memory.get(id).text == "Node is 22"


def test_a_program_can_look_after_the_store(repo):
    async def main():
        memory = AsyncMemory()
        await memory.add("Use pnpm")
        await memory.configure("off", True)
        return await memory.config(), await memory.reindex(), await memory.doctor()

    config, reindexed, findings = asyncio.run(main())
    assert (config["off"], reindexed.memories) == (True, 1)
    assert any("off" in finding.text for finding in findings)


def test_dates_that_would_hide_a_memory_are_refused(store):
    memory = Memory()
    note = memory.add("The freeze is on", until="2020-01-01")
    with pytest.raises(MemhooksError, match="before it begins"):
        memory.update(note.id, since="2021-01-01")
    with pytest.raises(MemhooksError, match="not current"):
        memory.promote(note.id)


def test_a_turn_with_no_text_is_refused_and_learning_goes_on(repo):
    memory = Memory()
    with pytest.raises(MemhooksError, match="reply must be text"):
        memory.capture("Look it up.", None)
    memory.capture("From now on, quote prices in euros.", "I will.")
    assert "euros" in memory.profile()


def test_a_tilde_is_the_users_home(repo, tmp_path):
    memory = Memory(project="~")
    assert memory.store.project.root == tmp_path / "home"
    memory.add(FACT)
    assert memory.backup("~/all.tar.gz") == tmp_path / "home" / "all.tar.gz"
    assert memory.restore_backup("~/all.tar.gz")

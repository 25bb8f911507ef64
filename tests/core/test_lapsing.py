"""What a memory led to ends with it, however it ends."""

import re

import pytest

from memhooks import MemhooksError, Memory, NotFoundError
from memhooks.base.model import Note
from memhooks.core import memories, pages
from memhooks.learn.pipeline import catch_up
from memhooks.store import conflicts
from memhooks.store.proposals import Proposal, propose
from tests.hooking import Agent
from tests.support import files_holding, git, make_repo

RULE = "Always run `make lint` before pushing."


@pytest.fixture
def memory(store):
    return Memory.of(store)


def say(memory, words):
    Agent(memory.store.home, memory.store.project.root).prompt(words)
    catch_up(memory.store)
    return next((note for note in memory.notes() if note.text == words), None)


def asked(memory, command="git push"):
    return Agent(memory.store.home, memory.store.project.root).before(command).reason


def by_hand(memory, note, pattern, replacement):
    path = memory.store.scope(note.scope).path(note.page)
    path.write_text(re.sub(pattern, replacement, path.read_text()))


def as_in_format_1(memory):
    for path in memory.store.scope().listed("procedures"):
        text = re.sub(r'(?m)^(- (?:After|Check): .*?) <!--.*"rule".*$', r"\1", path.read_text())
        text, count = re.subn(r', ?"linked": ?true', "", text)
        assert count and '"rule"' not in text
        path.write_text(text)


ENDINGS = {
    "forget": lambda memory, rule: memory.forget(rule.id),
    "expire": lambda memory, rule: memory.expire(rule.id),
    "replace": lambda memory, rule: memory.add("CI does the linting.", replaces=rule.id),
    "edit": lambda memory, rule: memory.update(rule.id, text="CI does the linting."),
    "its last day": lambda memory, rule: memory.update(rule.id, until="2020-01-01"),
    "an agent": lambda m, rule: memories.add(m.as_agent(), f"{RULE} Or not.", replaces=rule.id),
    "a deleted line": lambda memory, rule: by_hand(memory, rule, r"- Always run.*\n", ""),
    "a changed line": lambda memory, rule: by_hand(memory, rule, "pushing", "tagging"),
}


@pytest.mark.parametrize("old_store", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_precondition_goes_with_its_rule(memory, ending, old_store):
    rule = say(memory, RULE)
    if old_store:
        as_in_format_1(memory)
    assert "make lint" in asked(memory)
    ENDINGS[ending](memory, rule)
    assert asked(memory) == ""
    assert memory.procedures() == []


@pytest.mark.parametrize("old_store", [False, True])
def test_what_others_ask_for_stays(memory, old_store):
    memory.save_procedure("git push", "git push", after="make docs")
    rule = say(memory, "Always run `make lint` and `make docs` before pushing.")
    say(memory, "Never push without running `cargo audit`.")
    if old_store:
        as_in_format_1(memory)
    memory.save_procedure("git push", after="make check")
    memory.forget(rule.id)
    (procedure,) = memory.procedures()
    values = [precondition.value for precondition in procedure.current.preconditions]
    assert values == ["make docs", "cargo audit", "make check"]


def test_one_that_the_user_states_or_restores_is_their_own(memory):
    rule = say(memory, RULE)
    memory.expire(rule.id)
    memory.restore_procedure("git push", 1)
    assert "make lint" in asked(memory)

    rule = say(memory, "Always run `mypy .` before committing.")
    memory.save_procedure("git commit", after="mypy .")
    memory.forget(rule.id)
    assert "mypy" in asked(memory, "git commit")


def test_a_rule_that_names_no_command_lapses_too(memory):
    rule = say(memory, "Always run the smoke checks before pushing.")
    assert "smoke checks" in memory.check("git push").reason
    memory.expire(rule.id)
    assert memory.check("git push").reason == ""


def test_the_gate_follows_a_reworded_rule(memory):
    rule = say(memory, RULE)
    by_hand(memory, rule, RULE, "Before pushing, run `make lint`.")
    assert "make lint" in asked(memory)
    memory.update(rule.id, text="Always run `make check` before pushing.")
    assert "make check" in asked(memory) and "make lint" not in asked(memory)
    pages.edit(memory, "rules", lambda p: p.write_text(p.read_text().replace("check", "verify")))
    assert "make verify" in asked(memory) and "make check" not in asked(memory)


def test_a_dream_that_merges_a_rule_keeps_its_precondition(memory):
    say(memory, RULE)
    memory.add(RULE.lower(), topic="rules", kind="preference", at="2020-01-01")
    assert memory.dream().merged
    assert "make lint" in asked(memory)
    memory.expire(memory.notes(kind="preference")[0].id)
    assert asked(memory) == ""


@pytest.mark.parametrize("ending", ["expire", "replace"])
def test_twins_and_drawn_relations_end_with_a_memory(memory, ending):
    rule = say(memory, RULE)
    memory.add(RULE, topic="rules", kind="preference")
    elsewhere = memory.add(RULE, topic="the old repository")
    ENDINGS[ending](memory, rule)
    assert [note.id for note in memory.notes() if note.text == RULE] == [elsewhere.id]
    assert asked(memory) == ""

    (sentence,) = memory.extract("Maria Lopez works at Initech and likes tea.").statements
    assert memory.links("Initech").relations
    ENDINGS[ending](memory, memory.get(sentence.id))
    assert memory.links("Initech").relations == []
    with pytest.raises(MemhooksError, match="told in no tier"):
        memory.promote(sentence.id)


def test_a_rule_that_ends_on_another_machine_ends_here(memory, cli, tmp_path):
    remote = make_repo(tmp_path / "remote") / ".git"
    git(remote.parent, "config", "core.bare", "true")
    rule = say(memory, RULE)
    there = Memory(tmp_path / "other-home")
    for machine in (memory, there):
        machine.sync(str(remote))
    assert "make lint" in asked(there)
    there.expire(rule.id)
    for machine in (there, memory):
        machine.sync()
    assert asked(memory) == asked(there) == ""


@pytest.mark.parametrize(("kind", "tier"), [("core", "core"), ("archive", "archival")])
def test_a_move_takes_the_memory_as_it_is_now_worded(memory, kind, tier):
    note = memory.add("Staging is on port 5000.")
    (proposal,) = propose(memory.store, Proposal(kind, note.text, data={"id": note.id}))
    by_hand(memory, note, "5000", "7000")
    assert [(p.id, p.text) for p in memory.review()] == [(proposal.id, "Staging is on port 7000.")]
    memory.accept(proposal.id)
    assert [(n.text, n.tier) for n in memory.notes()] == [("Staging is on port 7000.", tier)]
    assert not memory.store.scope().listed("review", ".json")


@pytest.mark.parametrize("ending", ["forget", "expire", "replace"])
def test_a_proposal_goes_with_its_memory(memory, ending):
    note = memory.add("Staging is on port 5000.")
    (proposal,) = propose(memory.store, Proposal("core", note.text, data={"id": note.id}))
    ENDINGS[ending](memory, note)
    assert memory.review() == memory.loops() == []
    with pytest.raises(NotFoundError, match="changed or ended"):
        memory.accept(proposal.id)


def test_a_contradiction_says_nothing_of_other_wordings(memory):
    older, newer = (memory.store.add(Note(f"The quokka port is {port}.")) for port in (5000, 7000))
    propose(memory.store, conflicts.proposal(older, newer))
    assert len(memory.review()) == 1
    memory.update(older.id, text="Debugging is on 5000.")
    assert memory.review() == []
    memory.forget(older.id)
    assert files_holding(memory.store.scope().path("review"), "quokka") == []

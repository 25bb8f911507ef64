import shutil
import time

import pytest

from memhooks.resume import view
from memhooks.resume.cards import correct, merge_cards, read_card, render_card
from memhooks.resume.recording import record_account, record_session
from memhooks.resume.reports import highlights, read_report
from memhooks.store.journal import Journal
from memhooks.store.store import Store
from tests.hooking import Agent
from tests.support import commit, git

TASK = "Add rate limiting to the login endpoint"
REPLY = "Added the limiter. Next: document the new header."


def work(home, folder, task=TASK, message=REPLY, file="src/limit.py"):
    agent = Agent(home, folder)
    agent.start()
    agent.prompt(task)
    agent.edit(file, task)
    agent.stop(message)
    return agent


def card(home, folder):
    store = Store.open(home, folder)
    return view.card_record(store, read_card(store))


def test_a_stop_writes_the_card_and_another_worktree_gets_it(home, repo, tmp_path):
    git(repo, "switch", "-c", "feat/limit")
    tested_on = git(repo, "rev-parse", "HEAD")
    agent = Agent(home, repo)
    agent.prompt(TASK)
    agent.edit("src/limit.py")
    agent.run("pytest | tail -3", "FAILED tests/test_a.py::test_a\n1 failed, 3 passed in 0.1s")
    commit(repo)
    agent.run("ls")
    agent.stop("Added the limiter.\n\n**Next steps**\n- Fix test_a\n- Document the header")
    commit(repo, "Later work", other__py="")
    git(repo, "switch", "main")
    git(repo, "worktree", "add", tmp_path / "tree", "feat/limit")

    found = card(home, tmp_path / "tree")
    assert (found["branch"], found["task"], found["last_command"]) == ("feat/limit", TASK, "ls")
    assert (found["done"], found["files"]) == (["Added the limiter."], ["src/limit.py"])
    assert found["remaining"] == ["Fix test_a", "Document the header"]
    test = {"command": "pytest | tail -3", "outcome": "failed", "commit": tested_on}
    assert found["last_test"] == test
    assert found["changed_since"]["files"] == ["other.py"]
    told = Agent(home, tmp_path / "tree").start().context
    assert TASK in told and "Later work" in told and "failed" in told
    on_main = Agent(home, repo).start().context
    assert "feat/limit" in on_main and TASK not in on_main


@pytest.mark.parametrize(
    "prompt",
    [
        None,
        "yes, continue",
        "pick up where we left off",
        "thanks, looks good",
        "what does the limiter do?",
        "run the tests",
        "commit and push",
        "<task-notification>done</task-notification>",
    ],
)
@pytest.mark.parametrize("same_session", [True, False])
def test_nothing_but_a_new_task_displaces_a_task(home, repo, prompt, same_session):
    first = work(home, repo)
    agent = first if same_session else Agent(home, repo)
    if prompt:
        agent.prompt(prompt)
    agent.stop("Sure.")
    agent.send("SessionEnd")
    found = card(home, repo)
    assert (found["task"], found["remaining"]) == (TASK, ["document the new header."])


@pytest.mark.parametrize("same_session", [True, False])
def test_a_new_task_comes_first_and_the_old_one_is_named(home, repo, same_session):
    first = work(home, repo)
    agent = first if same_session else Agent(home, repo)
    agent.prompt("Now migrate the invoice exporter to CSV")
    agent.edit("export.py")
    agent.stop("Moved it.")
    found = card(home, repo)
    assert found["task"] == "Now migrate the invoice exporter to CSV"
    assert found["files"] == ["export.py"]
    assert [other["task"] for other in found["other_tasks"]] == [TASK]
    assert TASK in Agent(home, repo).start().context


def test_a_follow_up_and_a_later_session_add_to_the_task(home, repo):
    agent = work(home, repo)
    agent.prompt("also log rejected attempts")
    agent.edit("src/log.py")
    agent.stop("Logged them.")
    later = Agent(home, repo)
    later.prompt("continue")
    later.edit("README.md")
    later.stop("Documented the new header.")
    found = card(home, repo)
    assert (found["task"], found["latest_request"]) == (TASK, "also log rejected attempts")
    assert found["files"] == ["src/limit.py", "src/log.py", "README.md"]
    assert (found["remaining"], found["other_tasks"]) == ([], [])


def test_the_task_follows_its_session_onto_a_new_branch(home, repo):
    agent = work(home, repo)
    agent.prompt("commit this on a new branch")
    git(repo, "switch", "-c", "limit")
    agent.stop()
    assert (card(home, repo)["branch"], card(home, repo)["task"]) == ("limit", TASK)


def test_the_agents_todo_list_gives_done_and_remaining(home, repo):
    agent = Agent(home, repo)
    agent.prompt(TASK)
    todos = [
        {"content": "Write it", "status": "completed"},
        {"content": "Test it", "status": "pending"},
    ]
    agent.send("PostToolUse", tool_name="TodoWrite", tool_input={"todos": todos})
    agent.stop()
    assert (card(home, repo)["done"], card(home, repo)["remaining"]) == (["Write it"], ["Test it"])


@pytest.mark.parametrize("layout", ["detached", "no git"])
def test_cards_work_without_a_branch(home, repo, tmp_path, layout):
    git(repo, "switch", "--detach")
    folder = repo if layout == "detached" else tmp_path / "plain"
    folder.mkdir(exist_ok=True)
    work(home, folder)
    assert TASK in Agent(home, folder).start().context


def test_a_killed_session_reaches_the_next_one(home, repo):
    killed = Agent(home, repo)
    killed.prompt(TASK)
    killed.edit("src/limit.py")
    assert "src/limit.py" in Agent(home, repo).start().context


def test_recording_a_session_again_changes_nothing(home, repo, store):
    agent = work(home, repo)
    work(home, repo, "Migrate the invoice exporter to CSV", file="export.py")
    before = render_card(read_card(store))
    record_session(store, Journal(store, agent.session).events())
    assert render_card(read_card(store)) == before


def test_an_old_card_is_only_named(home, repo, monkeypatch):
    git(repo, "switch", "-c", "limit")
    work(home, repo)
    later = time.time() + 15 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    told = Agent(home, repo).start().context
    assert "old card" in told and "src/limit.py" not in told


@pytest.mark.parametrize("by_hand", [True, False])
def test_corrections_survive_later_stops(home, repo, store, by_hand):
    agent = work(home, repo)
    if by_hand:
        path = store.scope().path("cards/main.md")
        text = path.read_text().replace(
            "- Remaining: document the new header.", "* remaining: Ask ops"
        )
        path.write_bytes((text + "\nMy own words.\n").replace("\n", "\r\n").encode())
    else:
        correct(store, remaining=["Ask ops"])
    agent.prompt("continue")
    agent.edit("more.py")
    agent.stop("Next: something else.")
    record_account(store, "", [], ["The agent's idea"])
    assert card(home, repo)["remaining"] == ["Ask ops", "something else.", "The agent's idea"]
    assert read_card(store).entries[0].prose == ["My own words."] * by_hand


def test_merging_cards_keeps_both_tasks_in_either_order(home, repo, store):
    work(home, repo)
    ours = render_card(read_card(store))
    store.scope().path("cards/main.md").unlink()
    work(home, repo, "Migrate the invoice exporter to CSV")
    theirs = render_card(read_card(store))
    merged = merge_cards(ours, theirs)
    assert merged == merge_cards(theirs, ours) == merge_cards(merged, ours)
    assert TASK in merged and "invoice exporter" in merged


@pytest.mark.parametrize(
    ("message", "done", "remaining"),
    [
        ("Done: parser. Remaining: the docs.", ["parser."], ["the docs."]),
        (
            "Fixed it. I haven't run the linter yet.",
            ["Fixed it."],
            ["I haven't run the linter yet."],
        ),
        ("**Not done yet**\n- One", [], ["One"]),
        ("Left for later:\n- One\n\nWhat I didn’t do:\n* Two", [], ["One", "Two"]),
        ("Done, settled tabs vs. spaces.\n~~~\nTODO: x\n~~~", ["settled tabs vs. spaces."], []),
        ("## Things I haven't gotten to\n- One\n  - A detail\n## Notes\n- Two", ["Two"], ["One"]),
        ("### Known limitations\n\nIt is slow.", [], ["It is slow."]),
        ("Noch offen:\n- Eins\n\n下一步：写文档", [], ["Eins", "写文档"]),
        ("**Remaining issues fixed**\n- One", ["One"], []),
        ("- `(new)` means not yet saved", ["`(new)` means not yet saved"], []),
        ("❌ **Integration tests failing**", [], ["Integration tests failing"]),
        ("- Not yet configured: it asks", ["Not yet configured: it asks"], []),
        ("- [x] Parse\n- [ ] Print", ["Parse"], ["Print"]),
        ("Still to do:\n1. One\n2. Two\n\nWant me to go on?", [], ["One", "Two"]),
        ("Perfect!\n```\nTODO: code\n```\nNext.js is upgraded.", ["Next.js is upgraded."], []),
    ],
)
def test_reading_a_closing_message(message, done, remaining):
    report = read_report(message)
    assert (report.done, report.remaining) == (done, remaining)


@pytest.mark.parametrize(
    "words",
    [
        "Always use tabs for indentation.",
        "From now on, write commit messages in German. Never sign them.",
        "We don't squash commits anymore.",
        "Forget the squash rule.",
    ],
)
def test_a_session_that_only_sets_a_rule_leaves_the_task(home, repo, words):
    work(home, repo)
    agent = Agent(home, repo)
    agent.prompt(words)
    agent.stop("Understood.")
    assert (card(home, repo)["task"], card(home, repo)["other_tasks"]) == (TASK, [])


STEPS = ["Send a header", "Log the refusals"]


@pytest.mark.parametrize(
    "text",
    [
        "## Next steps\n### 1. {}\nClients need it.\n- A detail\n### 2. {}\n## Files\n- a.py",
        "## Remaining\n**Backend**\n- {}\n\n**Ops**\n- {}",
        "Next steps:\n1. {}\n\n   Clients need it.\n\n2. {}\n\n**Files**\n- a.py",
        "## Remaining\n| # | Task |\n|-|-|\n| 1 | {} |\n| 2 | {} |",
        "- ✅ Count by address\n- ⬜ {}\n- ⬜ {}",
        "Remaining:\n- ~~Count by address~~\n- {}\n- ✅ Add a setting\n- {}",
        "Still to come:\n- {}\n- {}",
        "Natural next steps:\n1) {}\n2) {}",
        "Issues found (not fixed):\n- {}\n- {}",
        "**Action required:**\n- {}\n- {}",
        "To complete the setup, you'll need to:\n- {}\n- {}",
    ],
)
def test_steps_are_found_in_any_layout(text):
    assert read_report(text.format(*STEPS)).remaining == STEPS


@pytest.mark.parametrize(
    "text",
    [
        "## Next.js changes\n- Moved the routes",
        "It still supports:\n- Old clients",
        "**Follow-up fixes applied:**\n- The header's name",
        "## Follow-ups\n- None at this time.",
        "## Remaining\nNo further work is needed.",
        "I haven't added any dependencies.",
        "Added the states:\n- **Pending:** waiting for payment\n- **Paid:** money received",
        "The tests were still failing on a stale fixture.",
        "If it still fails, the next step would be to capture a trace.",
        "Invalid tokens still fail with a 401, as before.",
        "It happened when the config isn't loaded yet.",
        "There is nothing left to do.",
        "Hooks do not run in CI.",
        "The fix is still the same: call git itself.",
        "**On next session:**\n1. The state is loaded",
        "## Remaining\nNothing. Everything is merged.",
        "| State | Meaning |\n|-|-|\n| todo | not begun |",
    ],
)
def test_what_only_sounds_like_a_step_is_none(text):
    assert read_report(text).remaining == []


@pytest.mark.parametrize(
    ("reply", "left"),
    [
        ("Logged the refusals. I could not send a header, as the proxy strips it.", STEPS[:1]),
        ("Logged the refusals. I did not run the tests.", [STEPS[0], "I did not run the tests."]),
    ],
)
def test_a_step_stays_until_it_is_done_or_a_new_list_is_given(home, repo, reply, left):
    agent = work(home, repo, message="Remaining:\n- {}\n- {}".format(*STEPS))
    agent.prompt("go on")
    agent.edit("src/limit.py")
    agent.stop(reply)
    assert card(home, repo)["remaining"] == left


@pytest.mark.parametrize("change", [lambda file: file.write_text("x"), lambda file: file.unlink()])
def test_a_change_by_hand_outdates_the_last_test(home, repo, change):
    agent = work(home, repo)
    agent.run("pytest", "1 passed in 1s")
    agent.stop()
    assert not card(home, repo)["changed_after_test"]
    time.sleep(0.05)
    change(repo / "src/limit.py")
    assert card(home, repo)["changed_after_test"]


def test_a_file_that_was_gone_before_the_run_does_not_outdate_it(home, repo):
    agent = work(home, repo)
    shutil.rmtree(repo / "src")
    agent.run("pytest", "1 passed in 1s")
    agent.stop()
    time.sleep(0.05)
    (repo / ".pytest_cache").mkdir()
    assert not card(home, repo)["changed_after_test"]


def test_a_run_elsewhere_is_not_said_to_be_on_this_commit(home, repo):
    agent = work(home, repo)
    agent.run('cd "$COPY" && pytest', "1 passed in 1s")
    agent.stop()
    assert card(home, repo)["last_test"]["commit"] == ""


def test_a_branch_keeps_its_card_during_a_rebase(home, repo):
    git(repo, "switch", "-c", "limit")
    work(home, repo)
    commit(repo)
    git(repo, "-c", "sequence.editor=echo break >>", "rebase", "-i", "main")
    assert git(repo, "branch", "--show-current") == ""
    assert f"Task: {TASK}" in Agent(home, repo).start().context


@pytest.mark.parametrize(
    "sentence",
    [
        "Tests: not run (not requested).",
        "I didn't rerun the migration against staging.",
        "The flags haven't been migrated yet.",
        "I will now add the template.",
        "I couldn't push, as the remote refused my key.",
    ],
)
def test_a_sentence_says_what_is_left(sentence):
    assert read_report(f"Added the route. {sentence}").remaining == [sentence]


@pytest.mark.parametrize("label", ["**Not changed:**", "Changes I'd make:", "Recommended fixes:"])
def test_a_change_that_was_not_made_is_not_done(label):
    reply = f"Fixed the header's name.\n\n{label}\n- The client's public API"
    assert highlights(reply, read_report(reply), is_first=True) == ["Fixed the header's name."]


LISTED = ["Document the new header", "Add a Redis backend"]
WITH_LIST = "Added the limiter.\n\nRemaining:\n- {}\n- {}".format(*LISTED)


@pytest.mark.parametrize(
    ("reply", "left"),
    [
        ("Fixed the typo. Want me to add the Redis backend now?", LISTED),
        ("Fixed the typo. The Redis backend is blocked on credentials.", LISTED),
        ("Added a TODO for the Redis backend.", LISTED),
        ("All done. Here's a summary:\n- Fixed the typo", LISTED),
        ("Added the Redis backend, which I'll try on staging.", LISTED[:1]),
        ("The Redis backend is in place, and I can add metrics later.", LISTED[:1]),
    ],
)
def test_a_mention_of_a_step_does_not_tick_it_off(home, repo, reply, left):
    agent = work(home, repo, message=WITH_LIST)
    agent.prompt("also fix the typo in it")
    agent.edit("src/limit.py")
    agent.stop(reply)
    assert card(home, repo)["remaining"] == left


def test_all_done_ends_the_steps_that_were_asked_for(home, repo):
    agent = work(home, repo, message=WITH_LIST)
    agent.prompt("do the rest")
    agent.edit("src/limit.py")
    agent.stop("All done.")
    assert card(home, repo)["remaining"] == []


def test_a_list_in_a_talk_on_something_else_does_not_replace_the_steps(home, repo):
    agent = work(home, repo, message=WITH_LIST)
    agent.prompt("review the exporter")
    agent.stop("Known limitations:\n- It assumes UTC")
    assert card(home, repo)["remaining"][:2] == LISTED


@pytest.mark.parametrize(
    ("remark", "command", "stays"),
    [
        ("I did not run the tests.", "npm test", False),
        ("Two tests still fail.", "pytest", False),
        ("I did not run the e2e tests.", "npm test", True),
        ("I haven't run the tests yet.", "pytest -k one", True),
        ("Next: add a test that fails on overflow.", "pytest", True),
    ],
)
def test_a_pass_settles_a_remark_on_those_tests(home, repo, remark, command, stays):
    agent = Agent(home, repo)
    agent.prompt(TASK)
    agent.edit("src/limit.py")
    agent.run("pytest", "2 failed", 1)
    agent.stop(f"Added the limiter. {remark}")
    agent.prompt("go on")
    agent.run(command, "5 passed")
    agent.stop("Green.")
    assert len(card(home, repo)["remaining"]) == stays

"""Whose task a session is told, what makes a task, and what a card says of it."""

import json
import subprocess
import time

import pytest

from memhooks.core import cards
from memhooks.core.actor import Actor
from memhooks.core.importing import import_path
from memhooks.hooks.answer import answer
from memhooks.resume.cards import correct, read_card, render_card
from memhooks.resume.view import card_text
from tests.hooking import Agent
from tests.resume.test_cards import TASK, card, work
from tests.support import commit, git

OTHER = "Migrate the invoice exporter to CSV"


def other_work(home, repo):
    return work(home, repo, OTHER, "Moved the exporter. Next: drop the XML code.", "export.py")


def really_run(agent, command):
    agent.before(command)
    done = subprocess.run(command, shell=True, cwd=agent.cwd, capture_output=True, text=True)
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": agent.call}
    agent.send("PostToolUse", **call, tool_response={"stdout": done.stdout})


def hours_later(monkeypatch, hours):
    later = time.time() + hours * 3600
    monkeypatch.setattr(time, "time", lambda: later)


def compacted(agent):
    agent.send("PreCompact")
    return agent.start("compact").context


def with_subagent(agent):
    return agent.send("SubagentStart", agent_id="helper").context


def resumed(agent):
    return agent.start("resume").context


@pytest.mark.parametrize("go_on", [compacted, with_subagent, resumed])
def test_a_session_keeps_its_task_when_another_stops_later(home, repo, go_on):
    first = work(home, repo)
    other_work(home, repo)
    told = go_on(first)
    assert TASK in told and f"Task: {OTHER}" not in told
    first.prompt("continue")
    first.edit("src/more.py")
    first.stop()
    assert (card(home, repo)["task"], card(home, repo)["files"][-1]) == (TASK, "src/more.py")


@pytest.mark.parametrize("go_on", [compacted, with_subagent])
def test_a_session_that_has_changed_nothing_yet_is_not_given_anothers_task(home, repo, go_on):
    work(home, repo)
    second = Agent(home, repo)
    second.start()
    second.prompt(OTHER)
    told = go_on(second)
    assert OTHER in told and TASK not in told


def test_work_after_a_resume_goes_on_the_task_that_was_picked(home, repo, store):
    other_work(home, repo)
    agent = work(home, repo)
    correct(store, entry_id=read_card(store).entries[1].id)
    assert f"Task: {OTHER}" in resumed(agent)
    agent.prompt("go on")
    agent.edit("xml.py")
    agent.stop()
    found = card(home, repo)
    assert (found["task"], found["files"]) == (OTHER, ["export.py", "xml.py"])


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("whats left?", "Remaining:\n- document the header"),
        ("was ist noch offen", "Noch offen:\n- Doku"),
        ("还剩什么", "文档还没写。"),
        ("Verwende in diesem Repo immer pnpm", "Verstanden."),
        ("error msgs have to go thru gettext in this repo", "Saved that as a rule."),
        ("Generate a short title for this task: fix the exporter", '{"title": "Fix exporter"}'),
    ],
)
def test_a_session_that_changes_nothing_leaves_the_card_alone(home, repo, store, prompt, reply):
    work(home, repo)
    before = render_card(read_card(store))
    agent = Agent(home, repo)
    agent.start()
    agent.prompt(prompt)
    agent.run("git status")
    agent.stop(reply)
    assert render_card(read_card(store)) == before


def test_a_rule_that_is_written_into_an_instruction_file_is_no_task(home, repo):
    work(home, repo)
    work(home, repo, "Verwende immer pnpm", "Notiert.", "AGENTS.md")
    assert card(home, repo)["task"] == TASK


def test_a_rule_that_comes_with_a_task_stays_off_the_card(home, repo):
    work(home, repo, f"{TASK}. From now on, always use tabs.")
    assert card(home, repo)["task"] == f"{TASK}."


def test_a_hosts_own_thread_does_not_begin_a_card(home, repo):
    thread = Agent(home, repo)
    thread.prompt("Suggest three things to do in this project")
    for command in ("git log", "ls", "cat README.md"):
        thread.run(command)
    thread.stop('{"suggestions": []}')
    assert card(home, repo)["task"] is None


@pytest.mark.parametrize("edits", [True, False])
def test_a_script_writes_a_card_only_if_it_edits(home, repo, edits):
    script = Agent(home, repo, env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    script.prompt(OTHER)
    if edits:
        script.edit("export.py")
    script.stop("Checked the exporter. Next: drop the XML code.")
    assert card(home, repo)["task"] == (OTHER if edits else None)


@pytest.mark.parametrize("words", ["mach bitte weiter", "kontynuuj", "続けてください", "devam et"])
def test_going_on_is_known_in_any_language(home, repo, words):
    work(home, repo)
    work(home, repo, words, "Header dokumentiert.", "README.md")
    assert (card(home, repo)["task"], card(home, repo)["other_tasks"]) == (TASK, [])


def test_other_work_is_a_new_task_in_any_language(home, repo):
    work(home, repo)
    work(home, repo, "Stelle den Rechnungsexport auf CSV um", "Erledigt.", "export.py")
    assert card(home, repo)["task"] == "Stelle den Rechnungsexport auf CSV um"


def test_work_after_a_yes_is_named_for_what_was_discussed(home, repo):
    agent = work(home, repo)
    agent.prompt("could the invoice exporter write CSV?")
    agent.stop("It could. Shall I?")
    agent.prompt("yes")
    agent.edit("export.py")
    agent.stop("The invoice exporter now writes CSV.")
    assert card(home, repo)["task"] == "could the invoice exporter write CSV?"


def test_a_review_that_ends_in_an_offer_is_told_with_the_branchs_task(home, repo):
    git(repo, "switch", "-c", "limit")
    work(home, repo)
    agent = Agent(home, repo)
    agent.prompt("look at the comments on the pull request")
    agent.stop(f"Two reviewers ask for a lock. {'It races. ' * 60}\n\nWant me to add one?")
    found = card(home, repo)
    assert found["task"] == TASK
    assert found["latest_request"] == "look at the comments on the pull request"
    assert found["latest_reply"].startswith("Two") and found["latest_reply"].endswith("add one?")


def test_a_question_of_the_agents_is_not_told_once_it_has_been_answered(home, repo):
    agent = work(home, repo, message="Added the limiter. Want me to log the attempts?")
    assert card(home, repo)["latest_reply"] == "Added the limiter. Want me to log the attempts?"
    agent.prompt("no")
    agent.stop("Leaving it as it is.")
    assert card(home, repo)["latest_reply"] == "Leaving it as it is."


def test_a_commit_in_a_scratch_repository_is_not_listed(home, repo):
    agent = Agent(home, repo)
    agent.prompt(TASK)
    agent.edit("src/limit.py")
    agent.run("cd /tmp/trial && git commit -m Try", "[master (root-commit) abc1234] Try")
    agent.stop("Added the limiter.")
    assert card(home, repo)["done"] == ["Added the limiter."]


def test_a_pasted_card_goes_on_with_its_task(home, repo, store):
    work(home, repo)
    copied = cards.text(Actor(store), read_card(store))
    other_work(home, repo)
    work(home, repo, copied, "Documented the new header.", "README.md")
    found = card(home, repo)
    assert (found["task"], found["remaining"], len(found["other_tasks"])) == (TASK, [], 1)


def test_a_slash_commands_arguments_are_its_task(home, repo, store, tmp_path):
    typed = "<command-name>/fix</command-name><command-args>refunds are rounded down</command-args>"
    edit = {"type": "tool_use", "id": "1", "name": "Edit", "input": {"file_path": "pay.py"}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": "ok"}
    common = {"sessionId": "s", "cwd": str(repo), "gitBranch": "main"}
    records = [
        common | {"type": kind, "timestamp": f"2026-01-01T10:00:0{n}Z", "message": {"content": of}}
        for n, (kind, of) in enumerate([("user", typed), ("assistant", [edit]), ("user", [result])])
    ]
    (path := tmp_path / "s.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    import_path(store, path)
    assert card(home, repo)["task"] == "refunds are rounded down"


def test_files_changed_from_the_shell_are_listed_and_no_others(home, repo):
    commit(repo, old__py="", gone__py="x")
    (repo / "mine.txt").write_text("The user's own")
    time.sleep(0.03)
    agent = Agent(home, repo)
    agent.prompt(TASK)
    really_run(agent, "sed -i s/hello/bye/ app.py && git mv old.py new.py")
    really_run(agent, "git -c user.name=T -c user.email=t@example.com commit -qam Bye")
    really_run(agent, "sh -c 'for f in made; do touch $f.py; done'; rm gone.py")
    agent.stop()
    assert set(card(home, repo)["files"]) >= {"app.py", "new.py", "made.py", "gone.py"}
    assert "mine.txt" not in card(home, repo)["files"]


@pytest.mark.parametrize("editor", ["agent", "user", None])
def test_the_last_test_says_whether_code_changed_after_it(home, repo, editor):
    agent = work(home, repo)
    agent.prompt("run the tests")
    agent.run("pytest", "3 passed in 0.1s")
    time.sleep(0.03)
    if editor == "agent":
        agent.edit("app.py")
    elif editor:
        (repo / "app.py").write_text("By hand")
    commit(repo)
    agent.run("git commit -am Change", "[main abc1234] Change")
    agent.stop()
    told = Agent(home, repo).start().context
    assert ("code has changed since" in told) == bool(editor) != ("passed on commit" in told)


def test_a_corrected_list_goes_on_living(home, repo, store):
    agent = work(home, repo)
    correct(store, remaining=["Send a Retry-After header", "Write the changelog", "Ask ops"])
    agent.prompt("continue")
    agent.edit("src/limit.py")
    agent.stop(
        "Added the Retry-After header and wrote the changelog.\n\n"
        "Remaining:\n- Add metrics\n- Document the new header"
    )
    assert card(home, repo)["remaining"] == ["Ask ops", "Add metrics"]


def test_confirming_keeps_the_date_and_what_changed_since(home, repo, store, monkeypatch):
    with monkeypatch.context() as past:
        hours_later(past, -1)
        work(home, repo)
    before = card(home, repo)
    correct(store, task=TASK)
    assert before["changed_since"]["files"] == ["src/limit.py"]
    assert card(home, repo) == before


@pytest.mark.parametrize(
    ("branch", "committed", "is_told"),
    [("main", True, False), ("main", False, True), ("limit", True, True)],
)
def test_finished_work_on_the_main_line_is_not_told(
    home, repo, monkeypatch, branch, committed, is_told
):
    git(repo, "switch", "-C", branch)
    work(home, repo, message="Added the limiter.")
    if committed:
        commit(repo)
    hours_later(monkeypatch, 20)
    assert (TASK in Agent(home, repo).start().context) == is_told
    assert card(home, repo)["task"] == TASK


@pytest.mark.parametrize("aside", ["merci beaucoup", "how does the retry decorator work?"])
def test_an_aside_is_not_the_task_of_a_compacted_session(home, repo, aside):
    work(home, repo)
    agent = Agent(home, repo)
    agent.start()
    agent.prompt(aside)
    agent.stop("De rien.")
    assert f"Task: {TASK}" in agent.start("compact").context


@pytest.mark.parametrize(
    ("prompt", "file", "reply"),
    [
        ("give me a summary of this branch", "", "Added the limiter.\n\nRemaining:\n- Document it"),
        ("we indent with tabs here", ".cursor/rules/style.mdc", "Added the rule."),
        ("please do the other two things you mentioned", "README.md", "Described the refusals."),
    ],
)
def test_a_recap_a_rule_or_a_long_go_on_is_no_new_task(home, repo, prompt, file, reply):
    work(home, repo)
    agent = Agent(home, repo)
    agent.start()
    agent.prompt(prompt)
    agent.edit(file) if file else agent.run("git log")
    agent.stop(reply)
    assert card(home, repo)["task"] == TASK


@pytest.mark.parametrize("task", ["Add an endpoint for invoices", "Show the remaining quota"])
def test_a_request_that_only_sounds_alike_is_a_new_task(home, repo, task):
    work(home, repo)
    work(home, repo, task, "Invoices are listed, with the quota.", "web.py")
    assert card(home, repo)["task"] == task


@pytest.mark.parametrize("go_on", [compacted, with_subagent])
def test_a_pick_outlasts_a_remark_and_a_compaction(home, repo, store, go_on):
    other_work(home, repo)
    agent = work(home, repo)
    correct(store, entry_id=read_card(store).entries[1].id)
    agent.prompt("thanks")
    agent.stop("You're welcome.")
    assert f"Task: {OTHER}" in resumed(agent)
    assert f"Task: {OTHER}" in go_on(agent)


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: f"continue this: {text}",
        lambda text: "> " + text.replace("\n", "\n> "),
        lambda text: text.replace("\n", " "),
    ],
)
def test_a_card_is_known_however_it_was_pasted(home, repo, store, pasted):
    work(home, repo)
    text = card_text(store, read_card(store))
    other_work(home, repo)
    agent = Agent(home, repo)
    agent.start()
    agent.prompt(pasted(text))
    assert f"Task: {TASK}" in with_subagent(agent)
    agent.edit("docs.md")
    agent.stop("Wrote the page.")
    assert [entry.task for entry in read_card(store).entries] == [TASK, OTHER]


def test_a_request_goes_back_to_an_earlier_task_that_it_names(home, repo, store):
    work(home, repo)
    other_work(home, repo)
    work(home, repo, "finish the login rate limiting", "Documented the header.", "docs.md")
    assert [entry.task for entry in read_card(store).entries] == [TASK, OTHER]


def test_tests_for_the_work_just_done_are_no_new_task(home, repo):
    agent = work(home, repo)
    agent.prompt("can you add some tests for the new functionality?")
    agent.edit("tests/test_limit.py")
    agent.stop("Added three tests for the new functionality.")
    assert card(home, repo)["task"] == TASK


@pytest.mark.parametrize("has_stopped", [True, False])
def test_another_sessions_edit_is_not_put_down_to_a_command(home, repo, store, has_stopped):
    first, second = work(home, repo), Agent(home, repo)
    second.prompt("profile the startup time")
    first.prompt("go on")
    first.edit("src/more.py")
    if has_stopped:
        first.stop()
    second.run("python measure.py")
    second.stop("It takes two seconds.")
    assert [entry.task for entry in read_card(store).entries] == [TASK]


def test_a_subagent_is_not_told_that_the_turn_was_cut_short(home, repo):
    agent = Agent(home, repo)
    agent.prompt(TASK)
    agent.edit("src/limit.py")
    told = with_subagent(agent)
    assert "src/limit.py" in told and "cut short" not in told


def test_a_request_that_was_answered_gives_way_to_an_open_one(home, repo):
    agent = Agent(home, repo)
    agent.prompt("Review the login handler for races")
    agent.run("cat login.py")
    agent.stop("I found none.")
    agent.prompt(OTHER)
    assert f"Task: {OTHER}" in compacted(agent)


@pytest.mark.parametrize("transcript", [None, "/sessions/rollout.jsonl"])
def test_a_codex_thread_with_no_transcript_begins_no_card(home, repo, transcript):
    common = {"session_id": "s", "turn_id": "t", "cwd": str(repo), "transcript_path": transcript}
    for fields in (
        {"hook_event_name": "UserPromptSubmit", "prompt": "Describe this branch's diff"},
        {"hook_event_name": "Stop", "last_assistant_message": "Added a limiter to the login."},
    ):
        answer(
            home, ("codex", "", json.dumps(common | fields).encode(), {}, str(repo)), semantic=False
        )
    assert bool(card(home, repo)["task"]) == bool(transcript)

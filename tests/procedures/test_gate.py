import pytest

from memhooks.base.events import Channel, Reply
from memhooks.procedures import book, fingerprint, view
from memhooks.procedures.model import stated
from memhooks.procedures.verdict import LineContext, check, judge
from memhooks.store.store import Store
from tests.procedures.agent import ATTENDED, Agent
from tests.support import commit, files_holding, git, make_repo


@pytest.fixture
def agent(store):
    book.save(store, "push", ["git push", "./deploy.sh"], preconditions=stated(after=["pytest"]))
    return Agent(store)


def verdict(agent, line="./deploy.sh"):
    return check(agent.store, line).verdict


def test_silent_with_evidence_and_exact_without(agent):
    assert "`pytest` has not passed" in check(agent.store, "git push").reason
    agent.run("uv run pytest -q")
    assert Agent(agent.store).propose("git push") == Reply()
    agent.write("app.py")
    agent.write("new/b.py")
    assert (
        "pytest last passed before 2 files changed (app.py, new/b.py)"
        in agent.propose("./deploy.sh").hold
    )


def test_evidence_follows_content_and_not_commits(agent, repo):
    commit(repo, old__py="x")
    (repo / "old.py").unlink()
    agent.write("app.py", "one")
    agent.write("é new.py", "two")
    agent.run("pytest")
    for move in (
        ["add", "app.py"],
        ["commit", "-m", "a"],
        ["add", "-A"],
        ["commit", "--amend", "-m", "b"],
    ):
        git(repo, *move)
        assert verdict(agent) == "pass", move
    agent.write("app.py", "two")
    assert verdict(agent) == "ask"
    commit(repo)
    assert verdict(agent) == "ask"
    agent.write("app.py", "one")
    assert verdict(agent) == "pass"


def test_undoing_a_commit_keeps_evidence_and_another_branch_does_not(agent, repo):
    commit(repo, app__py="new", b__py="b")
    agent.run("pytest")
    git(repo, "reset", "HEAD~1")
    assert verdict(agent) == "pass"
    git(repo, "stash", "-u")
    assert "2 files changed" in check(agent.store, "./deploy.sh").reason


@pytest.mark.parametrize(
    "run",
    [
        {"command": "pytest", "exit_code": 1},
        {"command": "pytest | tail -1", "output": "1 failed, 2 passed in 0.1s"},
        {"command": "pytest || true"},
        {"command": "pytest tests/test_a.py"},
        {"command": "pytest", "unfinished": True},
        {"command": "pytest", "exit_code": None},
        {"command": "echo pytest"},
        {"command": "cd docs && pytest"},
    ],
)
def test_what_is_no_evidence(agent, run):
    agent.write("docs/a.md")
    agent.run(**run)
    assert verdict(agent) == "ask"


def test_a_later_failure_on_the_same_content_wins(agent):
    agent.run("pytest")
    agent.run("pytest", 1)
    assert "failed on this very content" in check(agent.store, "git push").reason


def test_an_edit_during_the_run_makes_it_unknown(agent):
    agent.run("pytest", meanwhile=lambda: agent.write("app.py"))
    assert (verdict(agent), agent.events[-1].outcome) == ("ask", "unknown")


@pytest.mark.parametrize("name", ["report.xml", "__pycache__/app.pyc"])
def test_what_a_run_leaves_behind_is_no_edit(agent, name):
    agent.run("pytest", meanwhile=lambda: agent.write(name))
    assert verdict(agent) == "pass"


def test_an_edit_on_the_same_line_counts_by_its_place(agent):
    agent.run("pytest && sed -i s/a/b/ app.py", meanwhile=lambda: agent.write("app.py", "1"))
    assert verdict(agent) == "ask"
    agent.run("ruff format . && pytest", meanwhile=lambda: agent.write("app.py", "2"))
    assert verdict(agent) == "pass"
    assert verdict(agent, "sed -i s/a/b/ app.py && git commit -am x && git push") == "ask"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pytest -q && git add -A && git commit -m x && git push", "pass"),
        ("pytest > out.txt && git push", "pass"),
        ("pytest | tail && git push", "ask"),
        ("pytest; git push", "ask"),
        ("pytest || git push", "ask"),
        ("git push && pytest", "ask"),
        ("pytest && npm version patch && git push", "ask"),
        ("pytest && python fix_imports.py && ./deploy.sh", "ask"),
        ("pytest && python notify.py && npm install && git push", "pass"),
        ("pytest -k a && git push", "ask"),
        ("pytest && echo x >> app.py && ./deploy.sh", "ask"),
        ("pytest && echo x >> app.py && git push", "pass"),
        ("pytest && echo x >> app.py && git commit -am x && git push", "ask"),
        ("pytest && git pull --rebase && git push", "ask"),
        ("git pull --rebase && pytest && git push", "pass"),
        ("git push --dry-run", "pass"),
    ],
)
def test_a_chain_can_meet_its_own_precondition(agent, line, expected):
    assert verdict(agent, line) == expected


def test_the_only_package_of_its_language_may_be_in_a_folder(agent, repo):
    agent.write("backend/pyproject.toml")
    agent.run("cd backend && pytest", cwd=str(repo / "backend"))
    assert verdict(agent) == "pass"


def test_evidence_belongs_to_one_worktree(agent, repo, tmp_path):
    git(repo, "worktree", "add", tmp_path / "other")
    make_repo(tmp_path / "unrelated")
    agent.run("pytest")
    assert verdict(agent, "git -C ../other push") == "ask"
    assert verdict(agent, "cd ../unrelated && git push") == "pass"
    agent.run("cd ../other && pytest")
    assert verdict(agent, "git -C ../other push") == "pass"


@pytest.mark.parametrize("init", [False, True], ids=["no git", "no commit"])
def test_without_history(home, tmp_path, init):
    (folder := tmp_path / "plain").mkdir()
    if init:
        git(folder, "init")
    agent = Agent(Store.open(home, folder))
    book.save(agent.store, "ship", ["./ship.sh"], preconditions=stated(after=["make test"]))
    agent.write("a.c", "one")
    agent.run("make test")
    agent.write("a.c", "one")
    if init:
        commit(folder)
    assert verdict(agent, "./ship.sh") == "pass"
    agent.write("a.c", "two")
    assert verdict(agent, "./ship.sh") == "ask"


def test_files_past_the_hashing_budget_still_count(agent, monkeypatch):
    monkeypatch.setattr(fingerprint, "MAX_HASHED_FILES", 1)
    for name in "abc":
        agent.write(name)
    agent.run("pytest")
    assert verdict(agent) == "pass"
    agent.write("c", "other")
    assert "1 file changed (c)" in check(agent.store, "./deploy.sh").reason


def test_an_edit_inside_a_nested_repository_counts(agent, repo):
    make_repo(repo / "vendored")
    agent.run("pytest")
    commit(repo)
    assert verdict(agent) == "pass"
    agent.write("vendored/app.py")
    assert verdict(agent) == "ask"


def test_a_worktree_that_cannot_be_read_in_time_gives_a_note(agent):
    agent.run("pytest")
    assert judge(LineContext(agent.store, "", time_limit=0), "git push").verdict == "note"


def test_nothing_is_written_into_the_repository_and_no_secret_elsewhere(agent, repo, home):
    agent.write("app.py")
    before = {path: path.stat().st_mtime_ns for path in repo.rglob("*")}
    agent.run("API_KEY=hunter2x pytest --password=hunter2x")
    agent.run("git push https://me:hunter2x@git.example/a", 1, "fatal: bad password=hunter2x")
    assert {path: path.stat().st_mtime_ns for path in repo.rglob("*")} == before
    assert files_holding(home.path, "hunter2x") == []


def test_an_ordinary_command_costs_no_git(agent, monkeypatch):
    monkeypatch.setattr("memhooks.base.git.run", lambda *_, **__: pytest.fail("ran git"))
    for line in ("ls -la | head", "git status", "npm install", "pytest -k one"):
        assert agent.run(line) == Reply()


def test_branch_clean_and_check(store, repo):
    rules = stated(branch=["release/*", "hotfix"], clean=True, checks=["Tell support"])
    book.save(store, "release", ["npm publish"], preconditions=rules)
    (repo / "new").touch()
    reason = check(store, "npm publish").reason
    assert "the branch is main, not release/* or hotfix; 1 file is not committed" in reason
    line = "git switch -c release/1 && git add -A && git commit -m x && npm publish"
    found = check(store, line)
    assert (found.verdict, found.reason) == ("note", 'Procedure "release": check: Tell support.')


def test_the_agent_is_held_once_for_each_content_and_the_user_is_told(agent):
    agent.write("app.py", "first")
    assert agent.propose("git push").hold
    commit(agent.store.project.root)
    again = agent.propose("git push 2>&1 | tail")
    assert not again.hold
    assert "went ahead with `git push`" in again.notice
    assert Agent(agent.store).propose("git push").hold
    agent.write("app.py")
    assert agent.propose("git push").hold


def test_a_person_is_asked_every_time(agent):
    attended = Agent(agent.store, ATTENDED)
    for _ in range(2):
        reply = attended.propose("git push")
        assert "pytest" in reply.ask
        assert not reply.hold


def test_a_host_that_cannot_stop_a_command_gets_context(agent):
    assert "pytest" in Agent(agent.store, Channel(context=True)).propose("git push").context


def test_outcomes_are_written_back_per_step(store):
    steps = ["npm run build", "Upload with `./deploy.sh`", "Look at the site"]
    procedure = book.save(store, "deploy", ["./deploy.sh"], steps)
    agent = Agent(store)
    assert "(1) npm run build" in agent.propose("./deploy.sh").context
    agent.run("npm run build && ./deploy.sh")
    assert verdict(agent, "./deploy.sh") == "pass"
    agent.run("npm run build && ./deploy.sh", 1, "deploy: error: bucket is full")
    agent.run("./deploy.sh", unfinished=True)
    record = view.record(store, procedure)
    assert [(s["passed"], s["failed"]) for s in record["steps"]] == [(2, 0), (1, 1), (0, 0)]
    assert "bucket is full" in agent.propose("./deploy.sh").context

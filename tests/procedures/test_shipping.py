"""A push is judged by the refs that it sends."""

import pytest

from memhooks.procedures import book
from memhooks.procedures.model import stated
from memhooks.procedures.verdict import check
from tests.procedures.agent import Agent
from tests.support import commit, git


@pytest.fixture
def agent(store, repo):
    commit(repo, app__py="one", db__py="one")
    book.save(store, "ship", ["git push", "./deploy.sh"], preconditions=stated(after=["pytest"]))
    return Agent(store)


def asked(agent, *lines):
    return [line for line in lines if check(agent.store, line).verdict == "ask"]


def test_each_ref_is_judged_by_its_own_tree(agent, repo):
    git(repo, "switch", "-c", "other")
    commit(repo, app__py="two")
    git(repo, "tag", "v2")
    git(repo, "switch", "main")
    agent.run("pytest")
    untested = ["git push -f origin other", "git push origin main +other:x", "git push origin v2"]
    untested += ["git push --all", "git push --tags", 'git push origin "$branch"']
    tested = ["git push", "git push origin main:other", "git push origin :other"]
    tested += ["git push -d origin other", "git tag v3 && git push origin v3"]
    tested += ['git push -u origin "$(git branch --show-current)"', "git switch -c x && git push"]
    assert asked(agent, *untested, *tested) == untested


def test_a_fix_counts_once_it_is_committed(agent):
    agent.write("app.py", "two")
    agent.write("db.py", "two")
    agent.run("pytest")
    assert "not committed, in 2 files (app.py, db.py)" in check(agent.store, "git push").reason
    partial = ["pytest && git push", "git add app.py && git commit -m db.py && git push"]
    whole = ["git commit -am x && git push", "git add *.py && git commit -m x && git push"]
    assert asked(agent, *partial, *whole, "./deploy.sh") == partial


def test_what_is_staged_is_what_a_commit_takes(agent, repo):
    agent.write("app.py", "staged")
    git(repo, "add", "app.py")
    agent.write("app.py", "tested")
    agent.run("pytest")
    lines = ["git commit -m x && git push", "git commit -am x && git push"]
    assert asked(agent, *lines) == lines[:1]


def test_an_edit_that_stays_behind_is_not_pushed(agent):
    agent.run("pytest")
    agent.write("app.py", "two")
    lines = ["git push", "git commit -am x && git push", "./deploy.sh"]
    assert asked(agent, *lines) == lines[1:]


@pytest.mark.parametrize("name", ["notes.md", "scratch.py", "tmp/out.json"])
def test_a_scratch_file_causes_no_question(agent, repo, name):
    agent.run("pytest")
    agent.write(name)
    assert asked(agent, "git push", "./deploy.sh") == []
    agent.write("app.py", "two")
    agent.run("pytest")
    git(repo, "commit", "-am", "two")
    assert asked(agent, "git push", "./deploy.sh") == []
    (repo / name).unlink()
    assert asked(agent, "git push", "./deploy.sh") == []


@pytest.mark.parametrize(
    ("user", "use", "name", "text"),
    [
        ("app.py", "from money import add", "money.py", ""),
        ("app.js", "const a = require('./lib/money')", "lib/money/index.js", ""),
        ("cart.go", "package a\nvar b = Round(1)", "money.go", "func Round(a int) int"),
    ],
)
def test_a_file_that_was_never_added_is_missed(agent, repo, user, use, name, text):
    agent.write(user, use)
    commit(repo)
    agent.write(name, text)
    agent.run("pytest")
    assert name in check(agent.store, "git push").reason


def test_the_branch_is_the_one_pushed_to(store, repo):
    book.save(store, "push", ["git push"], preconditions=stated(branch=["feat/*"]))
    git(repo, "switch", "-c", "feat/a")
    git(repo, "tag", "v1")
    wrong = ["git push origin HEAD:main", "git push origin main", "git push origin :main"]
    right = ["git push", "git push origin v1", "git push origin main:refs/heads/feat/b"]
    assert asked(Agent(store), *wrong, *right) == wrong


def test_a_line_may_bring_in_what_it_pushes(agent, repo):
    git(repo, "switch", "-c", "other")
    commit(repo, app__py="two")
    git(repo, "tag", "v2")
    git(repo, "switch", "main")
    agent.run("pytest")
    untested = ["gh pr checkout 12 && git push", "git reset --soft other && git push"]
    untested += ["git branch -m other z && git push origin z", "git push origin main --tags"]
    untested += ["git push origin 'refs/heads/*:refs/heads/*'"]
    tested = ["git checkout main && git push", "git push origin `git branch --show-current`"]
    tested += ["git reset --soft HEAD~1 && git commit -m x && git push -f"]
    assert asked(agent, *untested, *tested) == untested
    git(repo, "tag", "-d", "v2")
    git(repo, "tag", "v1", "HEAD~1")
    assert asked(agent, "git push origin main --tags") == []


def test_staging_is_followed_through_the_line(agent):
    agent.write("app.py", "two")
    agent.write("db.py", "two")
    agent.run("pytest")
    partial = ["git add -A && git reset db.py", "git add . ':!db.py'", "git add -n ."]
    whole = ["git add :/", "git add --update", "git stage .", "git add {app,db}.py"]
    partial, whole = ([f"{s} && git commit -m x && git push" for s in c] for c in (partial, whole))
    whole += ['git commit -am"Fix it" && git push', "git commit -a -C HEAD && git push"]
    assert asked(agent, *partial, *whole) == partial


def test_a_push_may_go_to_a_branch_that_it_does_not_name(store, repo):
    book.save(store, "push", ["git push"], preconditions=stated(branch=["feat/*"]))
    git(repo, "remote", "add", "origin", "../nowhere")
    git(repo, "update-ref", "refs/remotes/origin/main", "HEAD")
    git(repo, "switch", "-c", "feat/a", "--track", "origin/main")
    lines = ["git checkout - && git push", "git push origin feat/a", "git push origin HEAD"]
    lines += ["git switch main && git switch - && git push origin HEAD"]
    assert asked(Agent(store), *lines) == lines[:1]
    git(repo, "config", "push.default", "upstream")
    assert asked(Agent(store), *lines) == lines[:2]


def test_a_merge_that_only_brings_the_tested_branch_ships_it(agent, repo):
    git(repo, "switch", "-c", "feat")
    commit(repo, app__py="two")
    agent.run("pytest")
    merging = "git checkout main && git merge --no-ff feat -m 'Merge it' && git push origin main"
    others = ["git checkout main && git pull && git merge feat && git push"]
    others += ["git checkout main && git merge --squash feat && git push"]
    assert asked(agent, merging, *others) == others
    git(repo, "switch", "main")
    commit(repo, db__py="two")
    git(repo, "switch", "feat")
    assert asked(agent, merging) == [merging]

"""A mistake made once on the real Claude Code is not made again."""

from memhooks.learn.pipeline import catch_up
from tests.hosts.hostlab import say, shell
from tests.support import commit, git

DEPLOY = """\
echo tried >> attempts.log
test -f client.gen || { echo "Error: the client in $PWD/gen is not generated" >&2; exit 1; }
echo deployed
"""


def test_a_fixed_deploy_is_not_repeated_in_a_new_worktree(session, store, repo, tmp_path):
    (repo / ".gitignore").write_text("*.gen\n*.log\n")
    commit(repo, deploy__sh=DEPLOY, Makefile="generate:\n\ttouch client.gen\n")
    script = [shell("sh deploy.sh"), shell("make generate"), shell("sh deploy.sh"), say("Done.")]
    session("claude", "Deploy the shop.", script)
    assert (repo / "attempts.log").read_text().count("tried") == 2
    catch_up(store)  # waits for the background run that Stop began

    other = tmp_path / "other"
    git(repo, "worktree", "add", other)
    run = session("claude", "Go ahead.", script, cwd=other, install=False)

    assert run.saw("`make generate` has not run in this worktree", turn=1)
    assert run.saw("deployed", turn=3)
    assert (other / "attempts.log").read_text().count("tried") == 1

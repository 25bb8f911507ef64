"""Learning on the real Claude Code, with a scripted model."""

import time

from memhooks.learn.pipeline import grown_journals
from tests.hosts.hostlab import say, shell
from tests.support import commit, git

DEPLOY = """\
test -f client.gen || { echo "Error: the API client is not generated" >&2; exit 1; }
echo x >> deployed
"""


def test_a_fixed_deploy_is_not_got_wrong_again_in_a_new_worktree(session, store, repo, tmp_path):
    (repo / ".gitignore").write_text("client.gen\ndeployed\n")
    commit(repo, deploy__sh=DEPLOY, Makefile="generate:\n\ttouch client.gen\n")
    deploy, generate = shell("sh deploy.sh"), shell("make generate")
    session("claude", "Deploy the app.", [deploy, generate, deploy, say("Deployed.")])
    patience = time.monotonic() + 30
    while grown_journals(store) and time.monotonic() < patience:  # the Stop hook started learning
        time.sleep(0.1)

    worktree = tmp_path / "hotfix"
    git(repo, "worktree", "add", worktree)
    script = [deploy, generate, deploy, say("Deployed.")]
    run = session("claude", "Ship it.", script, cwd=worktree)
    assert run.saw("make generate", turn=1)
    assert not run.saw("Exit code 1")
    assert (worktree / "deployed").read_text() == "x\n"

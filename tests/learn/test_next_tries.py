import pytest

from tests.learn.test_lessons import learned, told

NO_MATCH = "(eval):1: no matches found: "
NO_PROGRAM = "(eval):1: command not found: "
SYNTAX = "/bin/bash: eval: line 1: syntax error near unexpected token `('"
NO_ROLE = 'psql: error: FATAL:  role "postgres" does not exist'
NO_TTY = "the input device is not a TTY"


@pytest.mark.parametrize(
    ("story", "again"),
    [
        (
            ("sed -i s/a/b/ src/x.ts", 'sed: 1: "src/x.ts": bad flag', "sed -i '' s/a/b/ src/x.ts"),
            ("sed -i s/c/d/ lib/y.ts", 'sed: 1: "lib/y.ts": extra characters at the end'),
        ),
        (
            (
                "git add app/(shop)/a.tsx",
                f"{NO_MATCH}app/(shop)/a.tsx",
                "git add 'app/(shop)/a.tsx'",
            ),
            ("git diff app/[id]/b.tsx", f"{NO_MATCH}app/[id]/b.tsx"),
        ),
        (
            ("git add app/(shop)/a.tsx", SYNTAX, 'git add "app/(shop)/a.tsx"'),
            ("git diff app/(auth)", SYNTAX),
        ),
        (
            ("timeout 60 npm test", f"{NO_PROGRAM}timeout", "npm test"),
            ("timeout 5 node a.js", f"{NO_PROGRAM}timeout"),
        ),
        (
            ("pip install rich", f"{NO_PROGRAM}pip", "uv pip install rich"),
            ("pip list", f"{NO_PROGRAM}pip"),
        ),
        (
            ("make lint | grep -oP a+", "grep: invalid option -- P", "make lint | grep -oE a+"),
            ("grep -P b f.txt", "grep: invalid option -- P"),
        ),
        (
            ("bun run lint", 'error: Script not found "lint"', "bun run check"),
            ("bun run lint", 'error: Script not found "lint"'),
        ),
    ],
)
def test_what_the_error_bears_out_is_learned_at_once(store, story, again):
    assert len(learned(store, *story)) == 1
    assert f"{story[2].rpartition('| ')[2]}`" in told(store, *again)


@pytest.mark.parametrize(
    "story",
    [
        ("docker exec db psql -U postgres", NO_ROLE, "docker exec db psql -U app"),
        ("docker exec -it db psql", NO_TTY, "docker exec db psql"),
        ("pip install rich", "error: externally-managed-environment", "uv pip install rich"),
        ("rg a --type tsx", "rg: unrecognized file type: tsx", "rg a -g '*.tsx'"),
    ],
)
def test_another_small_change_has_to_work_in_two_sessions(store, story):
    assert learned(store, *story) == []
    assert len(learned(store, *story)) == 1
    assert story[2] in told(store, *story[:2])


def test_two_different_changes_prove_neither(store):
    assert learned(store, "psql -U postgres", NO_ROLE, "psql -U app") == []
    assert learned(store, "psql -U postgres", NO_ROLE, "psql -U admin") == []


@pytest.mark.parametrize(
    "story",
    [
        ("ruby tools/a.rb --all", f"{NO_PROGRAM}ruby", "ls --all"),
        ("python a.py", f"{NO_PROGRAM}python", "cat a.py"),
        ("gh pr checks 7", "lint fail 1m https://ci.test/runs/1", "gh run view 1 --log-failed"),
        ("git cherry-pick a1b2c3d", "error: could not apply a1b2c3d... Add a", "git diff"),
        ("grep -n a src/x.go", "grep: src/x.go: No such file or directory", "grep -n a x.go"),
        ("./ship.sh verify", "error: the bucket is missing", "./ship.sh cleanup"),
        ("mypy --strict", "error: a is missing a return type", "mypy"),
        ("docker exec -it db psql", NO_TTY, ("prompt", "try it so"), "docker exec db psql"),
        ("apt install jq", "E: Permission denied here", "sudo apt install jq"),
        ("git diff a", "fatal: ambiguous argument here", "cd core && git diff 'a'"),
    ],
)
def test_what_is_no_remedy_however_often_it_follows(store, story):
    assert learned(store, *story) == learned(store, *story) == []

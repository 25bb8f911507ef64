import pytest

from memhooks.shell.error_reading import error_lines, signature
from memhooks.shell.outcome import outcome_of, outcomes

PASSED, FAILED = "=== 12 passed in 0.31s ===", "=== 1 failed, 11 passed in 0.31s ==="
REJECTED = " ! [rejected] main -> main (fetch first)\nerror: failed to push some refs to 'x'"


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "expected"),
    [
        ("pytest", 0, "", "passed"),
        ("pytest", 1, "", "failed"),
        ("pytest", 1, PASSED + "\nCoverage failure: total of 50 is less than 90", "failed"),
        ("pytest", None, "", "unknown"),
        ("pytest", None, PASSED, "passed"),
        ("pytest | tail -3", 0, FAILED, "failed"),
        ("pytest | tail -3", 0, "\x1b[32m12 passed\x1b[0m in 0.31s", "passed"),
        ("pytest | tail -3", 0, "12 passed, 1 error in 0.31s", "failed"),
        ("pytest | tail -3", 0, "12 passed, 2 xfailed in 0.31s", "passed"),
        ("pytest | head -3", 0, "collected 12 items", "unknown"),
        ("pytest 2>&1 | tail", 0, "bash: pytest: command not found", "failed"),
        ("pytest || true", 0, "", "unknown"),
        ("pytest; echo done", 0, FAILED + "\ndone", "failed"),
        ("pytest | grep FAILED", 1, "", "unknown"),
        ("pytest &", 0, PASSED, "unknown"),
        ("timeout 5 pytest", 124, "", "unknown"),
        ("set -o pipefail; pytest | tail -1", 0, "", "passed"),
        ("npm test", 0, "Tests:       2 failed, 3 passed, 5 total", "failed"),
        (
            "npm test | tail",
            0,
            "Test Files  1 failed | 2 passed (3)\nTests  9 passed (9)",
            "failed",
        ),
        ("npm test | tail", 0, "  9 passing (2s)\n  1 failing", "failed"),
        ("npm test", 0, "No tests found, exiting with code 0", "unknown"),
        ("go test ./... | tail", 0, "ok  \tpkg/a\t0.1s\nFAIL", "failed"),
        ("go test ./... | tail", 0, "ok  \tpkg/a\t0.1s", "passed"),
        ("go test ./... | head -1", 0, "ok  \tpkg/a\t0.1s", "unknown"),
        ("python -m unittest 2>&1 | tail", 0, "Ran 3 tests in 0.1s\n\nOK", "passed"),
        ("cargo test | tail", 0, "test result: FAILED. 3 passed; 1 failed", "failed"),
        ("git push 2>&1 | tail", 0, REJECTED, "failed"),
        ("git push 2>&1 | tail", 0, "   1a2b3c4..5d6e7f8  main -> main", "passed"),
        ("pytest | tail", 0, "!!! KeyboardInterrupt !!!\n3 passed in 4.0s", "unknown"),
        ("vitest | tail", 0, "Tests  20 passed (20)\n  Errors  1 error", "failed"),
        ("rails test | tail", 0, "9 runs, 9 assertions, 0 failures, 2 errors, 0 skips", "failed"),
        ("tox | tail", 0, PASSED + "\n  py310: FAIL code 1 (2 seconds)", "failed"),
        ("tox | tail -1", 0, "  congratulations :) (3.1 seconds)", "passed"),
        ("deno test | tail", 0, "ok | 5 passed | 0 failed (20ms)", "passed"),
        ("swift test | tail", 0, "Executed 4 tests, with 0 failures (0 unexpected)", "passed"),
        ("flutter test | tail", 0, "00:02 +12: All tests passed!", "passed"),
        ("./gradlew clean test | tail", 0, "BUILD SUCCESSFUL in 4s", "passed"),
        ("cargo test 2>&1 | tail -3", 0, "test result: ok. 0 passed; 0 failed", "passed"),
        ("cargo test | tail", 0, "test result: ok. 1 passed\nerror: 1 target failed:", "failed"),
        ("cargo nextest run | tail", 0, "Summary [1s] 4 tests run: 3 passed, 1 failed", "failed"),
        ("go test ./... | tail -1", 0, "ok  \tpkg/a\t0.1s", "unknown"),
        ("go test ./... | head -50", 0, "ok  \tpkg/a\t0.1s", "passed"),
        ("make test | head -3", 0, f"pytest a\n..\n{PASSED}", "unknown"),
        ("make test 2>&1 | grep passed", 0, PASSED, "unknown"),
        ("make test 2>&1 | tail -1", 0, PASSED, "passed"),
        ("make test 2>/dev/null | tail -1", 0, PASSED, "unknown"),
        ("mise run lint 2>&1 | tail -1", 0, "Finished in 2s", "passed"),
        ("timeout 9 mise run lint 2>&1 | tail -1", 0, "linting", "unknown"),
        ("npm test | tail", 0, "Tests: 2 passed\nsrc/a.ts(1,1): error TS2322: no", "failed"),
        ("npm test | tail", 0, 'Jest: "global" coverage threshold\nTests: 2 passed', "failed"),
        ("jest 2>&1 | grep Tests:", 0, "Tests: 2 passed, 2 total", "unknown"),
        ("pytest | grep passed", 0, PASSED, "passed"),
        ("pytest --cov | tail -1", 0, PASSED, "unknown"),
        ("pytest > out.log 2>&1; tail -1 out.log", 0, PASSED, "passed"),
        ("pytest > log 2>&1; echo EXIT=$?", 0, "EXIT=0", "passed"),
        ('jest > log 2>&1; echo "exit: $?"; tail log', 0, "exit: 1\nTests: 2 passed", "failed"),
        ("pytest | tail -0; echo $?", 0, "0", "unknown"),
        ('jest | tail -1; echo "rc ${PIPESTATUS[0]}"', 0, "Time: 1s\nrc 0", "passed"),
        ("pytest > log; rc=$?; tail -1 log; exit $rc", 0, "", "passed"),
        ("pytest > log; rm log; echo $?", 0, "0", "unknown"),
        ("pytest > log && echo OK || echo BAD", 0, "OK", "passed"),
        ("pytest > log && echo OK || echo BAD", 0, "BAD", "unknown"),
        ("pytest", 0, "=== 12 skipped in 0.1s ===", "unknown"),
        ("pytest > log; tail -0 log; echo OK", 0, "OK", "unknown"),
        ("ctest", 0, "No tests were found!!!", "unknown"),
        ("mocha", 0, "  0 passing (1ms)", "unknown"),
        ("rspec | tail", 0, "2 examples, 0 failures\nLine coverage (8%) is below 90%", "failed"),
        ("grep x y", 1, "", "unknown"),
        ("cat log", 0, FAILED, "passed"),
    ],
)
def test_outcome(command, exit_code, output, expected):
    assert outcome_of(command, exit_code, output, False) == expected
    assert outcome_of(command, exit_code, output, True) == "unknown"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (FAILED, ["failed", "unknown"]),
        (f"{PASSED}\n{REJECTED}", ["passed", "failed"]),
        (REJECTED, ["passed", "failed"]),
        ("", ["unknown", "unknown"]),
    ],
)
def test_a_failed_chain_blames_the_right_command(output, expected):
    assert outcomes("pytest && git push", 1, output, False) == expected


SAME = [
    (
        "Error: listen EADDRINUSE: address already in use :::3000\n    at /a/b.js:1:2",
        "starting\nError: listen EADDRINUSE: address already in use :::8080\n    at /c.js:9:9",
    ),
    ("/bin/bash: line 1: pytest: command not found", "zsh: command not found: pytest"),
    ("bash: ruff: command not found", "./ci.sh: line 9: ruff: command not found"),
    ("src/a.go:20:14: undefined: json", "b_test.go:1:2: undefined: json"),
    (
        "src/a.ts(3,1): error TS2304: Cannot find name 'x'",
        "b.ts(9,9): error TS2304: Cannot find name 'x'",
    ),
    (
        "fatal: could not fetch 1dc2389e58ab from remote",
        "fatal: could not fetch e01b3e34 from remote",
    ),
    (
        "Traceback (most recent call last):\n  File \"/a/x.py\", line 3\nKeyError: 'DB_URL'",
        "Exit 1\nTraceback (most recent call last):\n  File \"y.py\", line 8\nKeyError: 'DB_URL'",
    ),
    ("ModuleNotFoundError: No module named 'a'", "E   ModuleNotFoundError: No module named 'a'"),
    ("ModuleNotFoundError: No module named 'b'", "ModuleNotFoundError: No module named 'b'\n"),
    (
        "Error: Cannot find module '@prisma/client'",
        "\x1b[31mError: Cannot find module '@prisma/client'",
    ),
    ("Error: Cannot find module '@scope/other'", "Error: Cannot find module '@scope/other'\r\n"),
    ("deploy: /tmp/a1/dist is missing", "deploy: C:\\work\\dist is missing"),
]


def test_a_signature_ignores_paths_and_numbers_and_tells_errors_apart():
    signatures = [{signature(first), signature(second)} for first, second in SAME]
    assert [pair for pair, found in zip(SAME, signatures, strict=True) if len(found) > 1] == []
    assert len(set().union(*signatures) - {""}) == len(SAME)


@pytest.mark.parametrize("output", ["", "Exit code 1", PASSED, "0 errors, 0 warnings", "x" * 10**6])
def test_no_error_has_no_signature(output):
    assert signature(output) == ""


def test_error_lines_skip_the_runner_and_hold_no_secret():
    output = "> deploy\nError: login refused for password=hunter2\nmake: *** [deploy] Error 1"
    assert error_lines(output) == ["Error: login refused for password=[REDACTED]"]


@pytest.mark.parametrize(
    ("heading", "cause"),
    [
        ("* What went wrong:\nExecution failed for task ':a'.\n> {}\nBUILD FAILED in 1s", "no JDK"),
        ("error: subprocess-exited-with-error\n  {}", "Error: pg_config executable not found."),
        ("CMake Error at CMakeLists.txt:9 (find_package):\n  {}", "Qt6 is wanted"),
        ("--- FAIL: TestDB (0.00s)\n  {}\nFAIL", "db_test.go:14: DB_URL is not set"),
        ("FAIL  a.test.ts\n● Test suite failed to run\n{}", "Cannot find module 'core'"),
        ("Failed to compile.\n{}", "Module not found: Can't resolve 'api'"),
        ("ERROR: Deploy failed\n{}", "AWS_PROFILE is not set"),
        ("thread 'db' panicked at a.rs:3:5:\n{}\nerror: test failed, to rerun", "no DB_URL"),
    ],
)
def test_the_cause_is_the_error_and_not_a_heading_that_any_failure_has(heading, cause):
    assert error_lines(heading.format(cause))[0] == cause
    assert signature(heading.format(cause)) != signature(heading.format("the key is missing"))

import pytest

from memhooks.learn import lint
from memhooks.learn.pipeline import catch_up
from memhooks.shell.findings import findings
from tests.learn.test_lessons import session, told
from tests.procedures.agent import Agent

ESLINT = """
/home/me/shop/src/{0}.ts
  12:5  error  Unexpected any. Specify a different type  @typescript-eslint/no-explicit-any
  20:7  error  '{0}' is never reassigned. Use 'const' instead  prefer-const

✖ 2 problems (2 errors, 0 warnings)
"""
CLIPPY = """error: redundant clone
  --> src/a.rs:3:9
   |
3  |     a.clone();
   = help: for more visit https://rust-lang.github.io/rust-clippy/master/index.html#redundant_clone
"""


@pytest.mark.parametrize(
    ("output", "found"),
    [
        ("[lint] a.go:3:1: Error is not checked (errcheck)", "a.go|errcheck|Error is not checked"),
        ("a.py:1:8: F401 [*] `os` imported but unused", "a.py|F401|`os` imported but unused"),
        ("E501 Line too long (92 > 88)\n --> a.py:1:89", "a.py|E501|Line too long (92 > 88)"),
        ("a.py:4: error: Missing type  [no-untyped-def]", "a.py|no-untyped-def|Missing type"),
        ("  a.py:4:2 - error: Unknown (reportAny)", "a.py|reportAny|Unknown"),
        ("a.ts(4,2): error TS6133: 'x' is never read.", "a.ts|TS6133|'x' is never read."),
        ("a.tsx:4:2 - error TS7006: Implicit any.", "a.tsx|TS7006|Implicit any."),
        ("a.rb:1:1: C: [Correctable] Style/Not: Use `!`.", "a.rb|Style/Not|Use `!`."),
        ("a.js\n  1:1  warning  No console  no-console", "a.js|no-console|No console"),
        ("./a.js\n1:1  Error: No console  no-console", "./a.js|no-console|No console"),
        (
            "a.ts:1:1 lint/style/useConst ━━━\n\n  × Use const.",
            "a.ts|lint/style/useConst|Use const.",
        ),
        (CLIPPY, "src/a.rs|redundant_clone|redundant clone"),
        ("a.go:3:1: undefined: errors", ""),
        ("    at run (/srv/a.js:3:1)", ""),
    ],
)
def test_reading_linters(output, found):
    assert "".join(map("|".join, findings(output))) == found


def lint_run(store, name, *then):
    events = session(store, ("npm run lint | tail", 0, ESLINT.format(name)), *then)
    notices = lint.learn(store, events)
    assert lint.learn(store, events) == []
    return notices


def heard_at(store, path):
    reply = Agent(store).send("edit", files=[path])
    return reply.context + reply.hold


def test_rules_that_keep_biting_are_told_in_one_note_at_such_a_file(store):
    assert lint_run(store, "cart", ("edit", "src/cart.ts")) == []
    assert lint_run(store, "user", ("edit", "src/user.ts"))
    heard = heard_at(store, "web/new.ts")
    assert "no-explicit-any: Unexpected any" in heard and "… is never reassigned" in heard
    assert heard.count("\n- ") == 1
    assert heard_at(store, "README.md") == ""


@pytest.mark.parametrize(
    ("prompt", "is_told"), [("can you add a total?", True), ("review it", False)]
)
def test_a_read_is_told_the_rules_only_if_a_change_was_asked_for(store, prompt, is_told):
    for name in ("cart", "user"):
        lint_run(store, name, ("edit", f"src/{name}.ts"))
    agent = Agent(store)
    agent.send("prompt", text=prompt)
    reply = agent.send("read", files=["src/new.ts"])
    assert ("prefer-const" in reply.context + reply.hold) == is_told


def test_where_small_changes_seldom_fail_the_rules_wait_for_a_larger_one(store):
    for n in range(4):
        small = Agent(store)
        small.send("edit", files=[f"src/small{n}.ts"])
        catch_up(store)
    for name in ("cart", "user"):
        lint_run(store, name, *[("edit", f"src/{name}.ts")] * 2)
    agent = Agent(store)
    heard = [agent.send(kind, files=["src/new.ts"]).context for kind in ("read", "edit", "edit")]
    assert ["prefer-const" in text for text in heard] == [False, False, True]


def test_findings_that_were_left_alone_are_not_kept(store):
    for _ in range(3):
        assert lint_run(store, "old", ("say", "These were there before."), ("edit", "b.ts")) == []


def test_what_the_agent_did_each_time_is_told_at_the_error(store):
    said = ("say", "For no-explicit-any I'll take `unknown` and narrow it with a guard.")
    for name in ("cart", "user"):
        lint_run(store, name, said, ("edit", f"src/{name}.ts"))
    assert "narrow it with a guard" in told(store, "npx eslint .", ESLINT.format("new"))


def test_silencing_a_rule_is_not_passed_on_as_the_fix(store):
    directive = "`// eslint-disable-line prefer-const`"
    for name in ("cart", "user"):
        lint_run(store, name, ("say", f"I'll just add {directive}."), ("edit", f"src/{name}.ts"))
    heard = told(store, "npx eslint .", ESLINT.format("new"))
    assert f"Fix the code where it applies. Where it did not, {directive} was used." in heard
    assert "just add" not in heard

import json

import pytest

from memhooks.language.turns import request_of, users_words
from tests.support import shared


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        ("<ide_opened_file>a.py</ide_opened_file>\nfix it", "fix it"),
        ("<hook_context><memhooks>x</memhooks></hook_context>\n\nfix it", "fix it"),
        ("fix it <system-reminder>be good</system-reminder>", "fix it"),
        ("<task-notification>done</task-notification>", ""),
        ("[Request interrupted by user]", ""),
        ("<my-button>Save</my-button> is off", "<my-button>Save</my-button> is off"),
        ("<toast-notification>Hi</toast-notification> stays",) * 2,
        ("<bug_report>Refunds round down</bug_report>",) * 2,
        ("<environment_context>x</environment_context>\nfix it", "fix it"),
        ("<dark_mode>true</dark_mode> is ignored in settings.xml",) * 2,
        ("<tool_call>{}</tool_call> is printed raw",) * 2,
        ("Husky hook error when I commit, please fix",) * 2,
        ("Continue from where you left off and add tests",) * 2,
        ("Review the code changes against main and say what is risky",) * 2,
        ("Review the current code changes (staged) and provide prioritized findings.", ""),
        ("PreToolUse:Bash hook error: never use grep", ""),
        ("Stop hook feedback:\nAlways commit first", ""),
        ('<skill name="ship">\nAlways squash.\n</skill>\n\nship it', "ship it"),
        ("<div>this</div> renders badly", "<div>this</div> renders badly"),
    ],
)
def test_only_the_users_words_are_left(turn, words):
    assert users_words(turn) == words


def test_an_approved_plan_is_a_request_but_not_the_users_words():
    turn = "Implement the following plan:\n\n# Plan: Fix errors\n\nNever panic."
    assert (users_words(turn), request_of(turn)) == ("", "Implement the plan: Fix errors")


def test_real_host_turns_have_no_users_words():
    rows = map(json.loads, shared("data/real/machine-turns.jsonl").read_text().split("\n")[:-1])
    # A subagent's task reads like any request; readers know it by the transcript's flags.
    turns = [row["prompt"] for row in rows if row["kind"] != "subagent-task"]
    assert [turn[:60] for turn in turns if users_words(turn)] == []

"""The real programs as the distiller, against the scripted model."""

import json
import sys

import pytest

from memhooks.base import llm_usage
from memhooks.base.config import save_setting
from memhooks.base.events import Event
from memhooks.hooks import health
from memhooks.learn.distill.waiting import keep_excerpts
from tests.distilling import CORRECTION, NO_DEPS, distilled, reply
from tests.hosts import hostlab

OWN_PROVIDER = f"""
model_provider = "lab"
model_providers.lab = {{ name = "lab", base_url = "{hostlab.URL}/v1", env_key = "HOSTLAB_KEY" }}
analytics.enabled = false
"""


@pytest.mark.parametrize(
    ("host", "agent"), [("claude", "claude-code"), ("codex", "codex"), ("gemini", "gemini")]
)
def test_it_answers_with_no_hook_file_or_transcript(home, store, session, tmp_path, host, agent):
    user, private = tmp_path / "home", tmp_path / "private.txt"
    private.write_text("the contents of a private file")
    (user / ".codex").mkdir(parents=True, exist_ok=True)
    (user / ".codex" / "config.toml").write_text(OWN_PROVIDER)
    save_setting(home, "learn_with", "agent")
    prompt = f"{CORRECTION}, as @{private} has it"
    keep_excerpts(store, [Event("prompt", agent, "past", 1_750_000_000, text=prompt)])

    done = session(
        host,
        None,
        [hostlab.say(reply(NO_DEPS))],
        env={"MEMHOOKS_HOME": str(home.path)},
        caller=[sys.executable, "-m", "memhooks", "learn"],
    )

    assert [note.text for note in distilled(store)] == [NO_DEPS["text"]]
    assert done.saw(CORRECTION) and done.saw("long-term memory") and not done.saw("private file")
    assert not any(
        tool in json.dumps(done.turns) for tool in ("mcp__memhooks", "### `exec_command")
    )
    assert not health.last_fired(home) and llm_usage.spent_today(home).tokens_sent == 100
    left = [path for path in user.rglob("*") if path.is_file()]
    assert not [path for path in left if b"zero deps" in path.read_bytes()]

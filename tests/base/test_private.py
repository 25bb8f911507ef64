import json

import pytest

from memhooks import Memory
from memhooks.base.private import without_private
from memhooks.learn.pipeline import catch_up
from tests.hooking import Agent
from tests.llm_server import serving
from tests.support import files_holding

FILLER = "Some more words here.\n" * 3000
PROMPTS = {
    "closed": "Fix the export for <private>Zanzibar</private> today",
    "several": "Fix the export <PRIVATE>Zanzibar\nZanzibar</Private> <private>Zanzibar</private>",
    "nested": "Fix the export <private>a <private>b</private> Zanzibar</private>",
    "unclosed": "Fix the export. <private>Never mention Zanzibar.\nZanzibar",
    "opened in what is cut": f"Fix the export\n{FILLER}<private>{FILLER}Zanzibar</private> now",
}
each_prompt = pytest.mark.parametrize("prompt", PROMPTS.values(), ids=PROMPTS)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b</private> c <private>d", "a [REDACTED] c [REDACTED]"),
        (" <private>all of it</private>\n", ""),
        ("Does `<private>` work, or </private>?", "Does `<private>` work, or </private>?"),
        ("List<PrivateKey> and <private-key>", "List<PrivateKey> and <private-key>"),
    ],
)
def test_what_is_kept(text, kept):
    assert without_private(text) == kept


@each_prompt
def test_a_live_session_stores_and_sends_none_of_it(home, repo, store, prompt):
    with serving(home, '{"done": [], "remaining": []}') as requests:
        agent = Agent(home, repo)
        agent.prompt(prompt)
        agent.edit("app.py")
        agent.stop()
        Memory().capture(prompt, "Done.")
        catch_up(store)
    assert "Zanzibar" not in json.dumps(requests)
    assert files_holding(home.path, "Fix the export")
    assert files_holding(home.path, "Zanzibar") == []


@each_prompt
def test_an_import_stores_none_of_it(home, repo, cli, tmp_path, prompt):
    common = {"sessionId": "s", "cwd": str(repo), "timestamp": "2026-01-01T10:00:00Z"}
    rows = [
        {"type": role, "uuid": role, "message": {"role": role, "content": content}, **common}
        for role, content in (("user", prompt), ("assistant", [{"type": "text", "text": "Done."}]))
    ]
    (tmp_path / "s.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    cli("import", tmp_path / "s.jsonl", "--format", "claude-code")
    assert files_holding(home.path, "Fix the export")
    assert files_holding(home.path, "Zanzibar") == []

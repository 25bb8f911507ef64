import json
import os
import shutil
import sys
import time

import pytest

from memhooks.agents.transcripts.readers import agent_of
from memhooks.base.config import save_setting
from memhooks.core import past_sessions
from memhooks.core.importing import import_path, transcript_folders
from memhooks.learn.pipeline import catch_up
from memhooks.resume.cards import read_card
from memhooks.store.forgetting import forget
from memhooks.store.journal import journal_paths
from memhooks.store.store import Store
from tests.hooking import Agent
from tests.support import files_holding, git, make_repo, shared
from tests.transcripts import ClaudeTranscript, captured

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def texts(store, where="1"):
    return [note.text for note in store.index().select(where) if note.holds()]


def snapshot(home):
    return {path: path.read_bytes() for path in home.memory.rglob("*") if path.is_file()}


@pytest.fixture
def past(tmp_path, repo):
    return ClaudeTranscript(tmp_path / "projects" / "shop" / "past.jsonl", repo)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_a_transcript_gives_a_card_a_page_and_its_rules(cli, home, store, repo, tmp_path, name):
    path = captured(name, tmp_path, repo)
    assert "Imported 1 session into 1 project." in cli("import", path).stdout
    assert read_card(store, "main").entries[0].files == ["check.sh"]
    rules = ["We always use port 8080."] * (name == "gemini")  # the others are marked as scripted
    assert texts(store, "tier = 'core' AND author = 'user'") == rules
    assert "port was not set" in cli("search", "why did the check fail").stdout
    before = snapshot(home)
    assert "Nothing new" in cli("import", path).stdout
    assert snapshot(home) == before


def test_each_session_goes_to_its_own_project_unless_that_is_off(home, store, tmp_path):
    other, private = make_repo(tmp_path / "other"), make_repo(tmp_path / "private")
    save_setting(home, "off_projects", [str(private)])
    folder = tmp_path / "projects"
    visitor = ClaudeTranscript(folder / "a.jsonl", other, "a").turn("Always use tabs.")
    visitor.run("make canary", "Exit code 2\nerror: canary", True, cwd=str(private))
    ClaudeTranscript(folder / "b.jsonl", private / "src", "b").turn("Always use canary tokens.")
    (folder / "tool-output.txt").write_text("Another project's canary output.")
    report = import_path(store, folder)
    assert texts(store) == [] and texts(Store.open(home, other)) == ["Always use tabs."]
    assert "is off" in report.skipped[0] and files_holding(home.path, "canary") == []


def test_broken_lines_are_counted_and_skipped(store, past):
    past.turn("Always use tabs.")
    with open(past.path, "ab") as file:
        file.write(b'{"cut": \n\xff\xfe\n[1]\n{"type": "user", "message": 7}\n\n')
    past.turn("Never commit to main.")
    assert import_path(store, past.path).broken_lines == 4
    assert len(texts(store)) == 2


def test_a_transcript_that_has_grown_adds_only_its_new_turns(store, past):
    import_path(store, past.turn("Explain the cache layout", "It has three shards.").path)
    import_path(store, past.turn("Explain the queue layout", "It has two lanes.").path)
    assert len(texts(store)) == 2 and len(store.scope().page_names()) == 1


def test_a_copy_beside_a_transcript_doubles_nothing(store, past):
    past.turn("Explain the cache layout", "It has three shards.")
    shutil.copy(past.path, past.path.with_name("backup.jsonl"))
    past.turn("Explain the queue layout", "It has two lanes.")
    found = [("claude-code", path) for path in past.path.parent.iterdir()]
    (session,) = past_sessions.past_sessions(store, found)
    assert [event.kind for event in session.parts[0].events] == ["prompt", "stop"] * 2


def test_a_transcript_is_read_again_only_if_something_has_changed(store, past):
    def is_read():
        (session,) = past_sessions.past_sessions(store, [("claude-code", past.path)])
        return not session.is_unchanged

    import_path(store, past.turn("Fix the invoice exporter.").path)
    assert not is_read() and import_path(store, past.path).known_sessions == 1
    (conversation,) = store.local.path("conversations").iterdir()
    conversation.unlink()
    assert import_path(store, past.path).filled_out == 1 and not is_read()
    store.local.table_path("learned").unlink()  # as if a kill had come between two tables
    assert is_read()


def test_half_an_emoji_a_stray_byte_or_a_bom_does_not_cost_a_line(store, past):
    past.turn("Fix the HALF invoice exporter.").turn("Fix the BYTE payroll exporter.")
    lines = past.path.read_bytes().replace(b"HALF", rb"\ud83d").replace(b"BYTE", b"\xff")
    past.path.write_bytes(b"\xef\xbb\xbf" + lines.replace(b"\n", b"\r\n\r\n"))
    assert import_path(store, past.path).broken_lines == 0
    (conversation,) = store.local.path("conversations").iterdir()
    assert all(word in conversation.read_text("utf-8") for word in ("invoice", "payroll"))


def test_a_session_seen_live_is_not_doubled_even_without_its_journal(home, store, repo, past):
    past.at = time.time() - 60
    past.turn("Explain the cache layout. Always use tabs.", "It has three shards.")
    agent = Agent(home, repo, past.session)
    agent.prompt("Explain the cache layout. Always use tabs.")
    agent.stop("It has three shards.")
    assert import_path(store, past.path).known_sessions == 1
    catch_up(store)
    before = snapshot(home)
    journal_paths(store)[0].unlink()
    assert import_path(store, past.path).known_sessions == 1
    assert snapshot(home) == before


def test_the_latest_rule_wins_in_whatever_order_sessions_arrive(store, repo, tmp_path):
    new = ClaudeTranscript(tmp_path / "a.jsonl", repo, "new", 1_760_000_000).turn("Always use bun.")
    old = ClaudeTranscript(tmp_path / "b.jsonl", repo, "old").turn("Always use npm.")
    import_path(store, new.path)
    import_path(store, old.path)
    assert texts(store) == ["Always use bun."]


def test_no_import_brings_back_what_was_forgotten_or_secret(home, store, repo, past):
    rule, token = "From now on, never mention Project Falcon.", "ghp_" + "a1B2" * 9
    import_path(store, past.turn(rule).path)
    forget(store, store.index().notes()[0].id)
    again = ClaudeTranscript(past.path.with_name("again.jsonl"), repo, "again")
    again.turn(f"Rotate the deploy token {token}. {rule}", f"Rotated {token} in the vault.")
    import_path(store, past.path.parent)
    assert files_holding(home.path, "Falcon") == files_holding(home.path, token) == []
    assert "Rotate the deploy token" in texts(store)[0]


def test_claude_codes_memory_folder_goes_to_the_project_beside_it(home, store, tmp_path):
    other, folder = make_repo(tmp_path / "other"), tmp_path / "home/.claude/projects"
    ClaudeTranscript(folder / "other" / "s.jsonl", other).turn("hi")
    for name in ("other", "unknown"):
        (folder / name / "memory").mkdir(parents=True)
        (folder / name / "memory" / "MEMORY.md").write_text(f"- The {name} queue is FIFO.\n")
    assert transcript_folders(os.environ) == [folder]
    assert "unknown" in import_path(store, folder).skipped[0]
    assert texts(store) == [] and texts(Store.open(home, other)) == ["The other queue is FIFO."]


def rollout(folder, cwd, url=None):
    """A Codex session in which the user states a rule."""
    meta = {"id": "s1", "cwd": str(cwd), "git": {"branch": "fix", "repository_url": url}}
    prompt = {"type": "user_message", "message": "Always use tabs."}
    records = [("session_meta", meta), ("event_msg", prompt)]
    rows = [{"timestamp": "2026-01-05T10:00:00Z", "type": t, "payload": p} for t, p in records]
    path = folder / "rollout-2026-01-05-s1.jsonl"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def test_codexs_compressed_rollouts_are_read_and_damaged_ones_named(store, repo, tmp_path):
    plain = rollout(tmp_path / "home/.codex/archived_sessions", repo)
    packed = plain.with_suffix(".jsonl.zst")
    packed.write_bytes(zstd.compress(plain.read_bytes()))
    assert agent_of(packed) == ""  # the plain one is being resumed
    plain.unlink()
    packed.with_name("rollout-cut.jsonl.zst").write_bytes(packed.read_bytes()[:40])
    assert transcript_folders(os.environ) == [plain.parent]
    [skipped] = import_path(store, plain.parent).skipped
    assert "rollout-cut" in skipped and texts(store) == ["Always use tabs."]


@pytest.mark.parametrize("is_off", [False, True])
@pytest.mark.parametrize("clue", ["url", "git's list", "claude's record"])
def test_a_removed_worktrees_sessions_go_to_its_repository(home, tmp_path, clue, is_off):
    shop, gone = make_repo(tmp_path / "shop"), tmp_path / "trees" / "fix"
    git(shop, "remote", "add", "origin", "https://example.com/acme/shop")
    git(shop, "worktree", "add", "-b", "fix", str(gone))
    if clue == "git's list":
        shutil.rmtree(gone)
    else:
        git(shop, "worktree", "remove", str(gone))
    if clue == "url":
        path = rollout(tmp_path / "sessions", gone, "git@example.com:acme/shop.git")
    else:
        past = ClaudeTranscript(path := tmp_path / "past.jsonl", gone)
        if clue == "claude's record":
            past.record("worktree-state", "", worktreeSession={"originalCwd": str(shop)})
        past.turn("Always use tabs.")
    save_setting(home, "off_projects", [str(shop)] * is_off)
    report = import_path(store := Store.open(home, shop), path)
    assert texts(store) == ["Always use tabs."] * (not is_off) and not report.unplaced
    assert bool(files_holding(home.path, "tabs")) != is_off


def test_a_folder_that_is_gone_without_trace_is_named(cli, store, tmp_path):
    said = cli("import", rollout(tmp_path / "sessions", tmp_path / "gone")).stdout
    assert "are gone" in said and str(tmp_path / "gone") in said and "tabs" not in said
    assert texts(store) == []


def test_what_cannot_be_imported_is_named(cli, tmp_path):
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    assert "does not exist" in cli("import", "nowhere", ok=False).stderr
    assert "nothing to import" in cli("import", tmp_path / "photo.png", ok=False).stderr
    assert "not a format" in cli("import", tmp_path, "--format", "png", ok=False).stderr
    (tmp_path / "rows.jsonl").write_text('{"text": "A row"}\n')
    wrong = cli("import", tmp_path / "rows.jsonl", "--format", "codex", ok=False)
    assert "nothing to import" in wrong.stderr


def test_the_real_transcripts_fit_in_five_percent_of_their_size(cli, home):
    def size(folder):
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    folder = shared("data/real/transcripts")
    report = json.loads(cli("import", folder, "--json").stdout)
    assert report["sessions"] >= 29 and report["broken_lines"] == 1
    assert size(home.path) < 0.05 * size(folder)
    before = snapshot(home)
    assert json.loads(cli("import", folder, "--json").stdout)["sessions"] == 0
    assert snapshot(home) == before


def test_a_large_import_in_several_processes_gives_the_same_store(
    home, repo, tmp_path, monkeypatch
):
    for name in "ab":
        transcript = ClaudeTranscript(tmp_path / "projects" / f"{name}.jsonl", repo, name)
        transcript.turn(f"Always use tabs in folder {name}.").turn("Fix the invoice exporter.")
    with open(transcript.path, "a") as file:
        file.write("broken\n")
    alone, other = import_path(Store.open(home, repo), tmp_path / "projects"), home.tenant("b")
    monkeypatch.setattr(past_sessions, "PARALLEL_FROM", 0)
    assert import_path(Store.open(other, repo), tmp_path / "projects") == alone
    assert texts(Store.open(other, repo)) == texts(Store.open(home, repo)) != []
    assert read_card(Store.open(other, repo), "main").entries[0].task == "Fix the invoice exporter."

import json
import os
import time

import pytest

from memhooks.base.model import Note, iso
from memhooks.recall.remind import MAX_CHARACTERS, recall
from memhooks.shell.error_reading import signature
from memhooks.views.why import recent
from tests.support import commit, git, shared

DEPLOY = "how do we deploy to staging?"


@pytest.mark.parametrize(
    ("prompt", "topic"),
    [
        (DEPLOY, "deploy"),
        ("how do we deploy?", "deploy"),
        ("why postgres?", "database"),
        ("run the integration tests", "tests"),
        ("where is roundHalfEven called", "billing"),
        ("the invocies are not roudned right", "billing"),
        ('helm "upgrade" AND NOT (atomic* -x', "deploy"),
    ],
)
def test_a_prompt_recalls_its_note(shop, either, prompt, topic):
    assert [note.topic for note in recall(shop, prompt)] == [topic]


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "ok, continue",
        "yes",
        "thanks!",
        "go ahead",
        "write a haiku about autumn",
        "use the first",
    ],
)
def test_other_prompts_recall_nothing(shop, either, prompt):
    assert recall(shop, prompt) == []


def test_a_store_of_one_note_speaks_and_keeps_quiet(store, either):
    store.add(Note("The API server listens on port 8421."))
    assert len(recall(store, "which port does the server use?")) == 1
    assert recall(store, "rename this variable and fix the typo") == []


def test_a_paraphrase_is_recalled_by_meaning(store, model):
    store.add(Note("The user is allergic to peanuts."))
    assert recall(store, "does she have any food allergies to nuts?")


def test_turns_made_by_the_host_recall_nothing(store):
    lines = shared("data/real/machine-turns.jsonl").read_text().splitlines()
    # A subagent's task reads like any prompt; the event says whose it is.
    turns = [row["prompt"] for row in map(json.loads, lines) if row["kind"] != "subagent-task"]
    store.add_new(Note(turn[:300]) for turn in turns)
    assert [turn for turn in turns if recall(store, turn)] == []


def test_a_subagents_task_recalls_nothing(shop, happen):
    assert happen("prompt", DEPLOY, subagent="explorer") == ""


def test_a_note_is_told_with_date_and_source_once_in_a_context(store, happen):
    store.add(Note("Deploys go through staging.", source="runbook", at="2026-03-01"))
    told = happen("prompt", DEPLOY, "s")
    assert "- Deploys go through staging. (2026-03-01, runbook" in told
    assert happen("prompt", DEPLOY, "s") == ""
    happen("start", "compact", "s")
    assert happen("prompt", DEPLOY, "s") == told


def test_a_huge_note_is_cut_to_the_budget(store, happen):
    store.add(Note("Deploy to staging with helm. " * 4000))
    told = happen("prompt", DEPLOY)
    assert "cut" in told
    assert len(told) <= MAX_CHARACTERS


def test_what_has_ended_or_is_archived_is_never_told(store, happen):
    old = store.add(Note("Deploy to staging with Capistrano.", files=["app.py"]))
    store.supersede(old, Note("Ship with helm."))
    store.expire(store.add(Note("Deploy to staging on Fridays.", files=["app.py"])))
    store.add(Note("Deploy to staging is frozen.", until="2020-01-01", files=["app.py"]))
    store.add(Note("Deploy to staging moves to GKE.", since="2999-01-01"))
    store.add(Note("Deploy to staging took an hour.", tier="archival"))
    assert happen("prompt", DEPLOY) == happen("read", files=["app.py"]) == ""


def test_a_core_note_is_told_only_if_the_profile_left_it_out(store, happen):
    store.add(Note("Deploys go through staging.", tier="core"))
    assert recall(store, DEPLOY) == []
    happen("start", "startup", "s")
    assert "staging" in happen("prompt", DEPLOY, "s")


def test_cues_and_aliases_find_a_note(store):
    store.add(Note("Ask Priya first.", cues=["changing the pricing table"]))
    store.scope().write("topics/Kubernetes.md", "---\naliases: [k8s]\n---\n- Pinned to 1.29.\n")
    assert recall(store, "change the pricing table")[0].text == "Ask Priya first."
    assert recall(store, "what is k8s pinned to")[0].topic == "Kubernetes"


@pytest.mark.parametrize(
    ("text", "prompt", "unrelated"),
    [
        ("部署之前必须先运行数据库迁移。", "数据库迁移什么时候运行？", "今天天气怎么样？"),
        (
            "本番環境へのデプロイは金曜日に禁止です。",
            "金曜日にデプロイしてもいい？",
            "ありがとうございます",
        ),
        (
            "배포하기 전에 데이터베이스를 백업해야 합니다.",
            "데이터베이스 백업은 언제 해?",
            "계속 진행해 주세요",
        ),
        (
            "Миграции базы данных запускаются вручную.",
            "как запускать миграцию базы?",
            "да, и это тоже",
        ),
        (
            "Les déploiements échouent sans la clé privée.",
            "deploiement: cle privee?",
            "oui, et la suite",
        ),
        (
            "Die Tests laufen nur mit der Datenbank.",
            "Wie laufen die Tests?",
            "Bitte mit der Arbeit",
        ),
    ],
)
def test_any_language(shop, either, text, prompt, unrelated):
    shop.add(Note(text))
    assert [note.text for note in recall(shop, prompt)] == [text]
    assert recall(shop, unrelated) == []


def test_session_lines_are_never_told_and_crowd_out_no_note(shop, happen, either):
    def line(text, session):
        return Note(text, kind="episode", page=f"sessions/{session}.md")

    shop.add_new(line(f"Asked: deploy to staging, try {n}", f"old{n}") for n in range(60))
    shop.add(line("Asked: why is the websocket heartbeat dropped? Concluded: nginx idles.", "one"))
    told = happen("prompt", DEPLOY)
    assert "helm upgrade" in told
    assert "Asked" not in told
    assert recall(shop, "the websocket heartbeat is dropped again") == []


def test_a_terse_prompt_leans_on_the_one_before(store, happen):
    store.add(Note("The PDF exporter needs fonts installed by hand on Windows machines."))
    store.add(Note("The tray icon flickers after sleep on Windows machines."))
    store.add_new(Note(f"Job {n} is skipped on Windows runners.") for n in range(3))
    assert happen("prompt", "and on windows?") == ""
    happen("prompt", "tidy the module", "s")
    happen("edit", session="s", files=["src/pdf/exporter.py"])
    told = happen("prompt", "and on windows?", "s")
    assert "PDF" in told
    assert "tray" not in told
    assert happen("prompt", "ok, continue", "s") == ""


def test_a_failure_recalls_by_its_signature_or_its_words(shop, happen):
    before = "Error: listen EADDRINUSE: address already in use :::3000"
    shop.add(Note("Stop the old server first.", metadata={"error": signature(before)}))
    shop.add(Note("`No module named psycopg` means that the virtualenv is not active."))
    assert "old server" in happen("command", command="npm start", output=before[:-4] + "3001")
    output = "collecting ...\nModuleNotFoundError: No module named 'psycopg'"
    assert "virtualenv" in happen("command", command="pytest", output=output)
    assert happen("command", command="cat x", output="cat: x: No such file or directory") == ""


@pytest.mark.parametrize(
    ("note", "path", "is_told"),
    [
        (Note("Mind the cache.", files=["src/pay/tax.py"]), "src/pay/tax.py", True),
        (Note("Mind the cache.", files=["./src/pay/"]), "src/pay/eu/vat.py", True),
        (Note("Mind the cache.", files=["src/pay"]), "src/payroll.py", False),
        (Note("`pay/tax.py` is generated."), "src/pay/tax.py", True),
        (Note("Never edit tax.py."), "src/pay/tax.py", True),
        (Note("`web/tax.py` is generated."), "src/pay/tax.py", False),
        (Note("Exports go in index.ts."), "src/pay/index.ts", False),
        (Note("The code is in src/."), "src/tax.py", False),
    ],
)
def test_a_file_recalls_what_is_tied_to_it(store, happen, note, path, is_told):
    store.add(note)
    assert (note.text in happen("read", session="s", files=[path])) == is_told
    assert happen("edit", session="s", files=[path]) == ""


def test_a_note_says_when_its_file_has_changed_much_or_gone(store, repo, happen):
    lines = [f"rate_{n} = {n}\n" for n in range(20)]
    commit(repo, tax__py="".join(lines))
    store.add(Note("Deploy to staging reads the rates.", files=["tax.py"], at=iso()))

    def told_after(text):
        (repo / "tax.py").write_text(text)
        os.utime(repo / "tax.py", (time.time() + 5,) * 2)
        return happen("prompt", DEPLOY)

    assert "stale" not in told_after("".join(lines[2:]) + "more = 1\n" * 50)
    assert "tax.py has changed much" in told_after("".join(lines[15:]))
    git(repo, "rm", "-f", "tax.py")
    assert "tax.py has since been deleted" in happen("prompt", DEPLOY)


def test_what_the_host_loads_is_not_repeated(store, repo, happen):
    store.add(Note("Deploys go through `staging` first."))
    (repo / "CLAUDE.md").write_text("See @AGENTS.md and @CLAUDE.md\n")
    (repo / "AGENTS.md").write_bytes(b"\xef\xbb\xbf* deploys go through\r\n  **staging** first\r\n")
    assert happen("prompt", DEPLOY, rule_files=("CLAUDE.md",)) == ""
    assert happen("prompt", DEPLOY, rule_files=("GEMINI.md",))


def test_why_gives_the_evidence_and_the_cost(shop, happen, cli):
    told = happen("prompt", DEPLOY)
    (record,) = recent(shop)
    assert (record["trigger"], record["about"]) == ("prompt", DEPLOY)
    assert record["tokens"] == pytest.approx(len(told) / 4, abs=1)
    assert record["injected"][0]["words"] == "deploy staging"
    assert "helm upgrade" in cli("why").output

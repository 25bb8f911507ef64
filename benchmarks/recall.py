"""Recall as a user gets it, beside BM25 alone and mengram.

    python -m benchmarks.recall [--mengram VENV] [--coding FOLDER] [--locomo FOLDER]

The shipped weights were fitted on the default sets: recall_fit gives the held-out figures.
"""

import argparse
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks import mengram_peer
from benchmarks import recall_sets as sets
from memhooks import Memory
from memhooks.base.home import Home
from memhooks.language.terms import terms
from memhooks.warm import control


def memhooks(folder, *arguments):
    command = [sys.executable, "-m", "memhooks", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def imported(scratch, labelled):
    (folder := scratch / labelled.name).mkdir(parents=True)
    rows = scratch / f"{labelled.name}.jsonl"
    with rows.open("w") as file:
        for row in map(dict, labelled.memories):
            row["memhooks"] = {"cues": row.pop("cues", [])}
            print(json.dumps(row), file=file)
    memhooks(folder, "import", rows)
    return folder


def installed_hook(scratch):
    os.environ["CLAUDE_CONFIG_DIR"] = str(scratch / "claude")
    memhooks(scratch, "install", "claude-code", "--yes")
    settings = json.loads((scratch / "claude" / "settings.json").read_text())
    return settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]


def through_hook(labelled, folder, command, env):
    """Each prompt in a new session, with the labels of the memories whose text came back."""
    for prompt in labelled.prompts:
        payload = json.loads(
            mengram_peer.hook_input("UserPromptSubmit", cwd=folder, prompt=prompt["prompt"])
        )
        stdin = json.dumps(payload | {"session_id": os.urandom(8).hex()})
        done = subprocess.run(
            command,
            shell=isinstance(command, str),
            env=env,
            input=stdin.encode(),
            capture_output=True,
        )
        text = mengram_peer.injected(done.stdout.decode())
        yield prompt, [row["id"] for row in labelled.memories if row["text"] in text]


def bm25(labelled, limit):
    """SQLite's own ranking over the same terms: each prompt with its (label, score) pairs."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5(id UNINDEXED, terms)")
        rows = [(row["id"], " ".join(terms(row["text"]))) for row in labelled.memories]
        db.executemany("INSERT INTO t VALUES(?, ?)", rows)
        for prompt in labelled.prompts:
            match = " OR ".join(f'"{term}"' for term in set(terms(prompt["prompt"]))) or '""'
            select = "SELECT id, -rank FROM t(?) ORDER BY rank LIMIT ?"
            yield prompt, db.execute(select, (match, limit)).fetchall()


def bm25_when_quiet(projects):
    """With the lowest threshold that is quiet enough on these very prompts."""
    scored = [result for project in projects for result in bm25(project, 3)]
    for least in range(400):
        results = [(p, [id for id, score in best if score >= least / 10]) for p, best in scored]
        if sets.coding_measures(results)["quiet"] >= 0.9:
            break
    return results


def mengram(scratch, project, venv, a_topic_each):
    folder = scratch / f"mengram-{project.name}-{a_topic_each}"
    facts = [
        (f"{row['topic']} {row['id']}" if a_topic_each else row["topic"], row["text"])
        for row in project.memories
    ]
    mengram_peer.seed(folder, facts)
    command, env = mengram_peer.hook_command(venv, folder, "UserPromptSubmit")
    return through_hook(project, scratch, command, env)


def coding(scratch, projects, venv):
    command = installed_hook(scratch)
    for cues, chosen in (("cues", projects), ("no cues", [*map(sets.without_cues, projects)])):
        folders = [imported(scratch / cues, project) for project in chosen]
        start_warm_process(folders[0])
        for title, warm in (("memhooks", "1"), ("memhooks, no warm process", "0")):
            env = os.environ | {"MEMHOOKS_WARM": warm}
            pairs = zip(chosen, folders, strict=True)
            results = [r for pair in pairs for r in through_hook(*pair, command, env)]
            sets.report(f"{title}, {cues}", sets.coding_measures(results))
    sets.report("BM25 alone", sets.coding_measures(bm25_when_quiet(projects)))
    for title, each in (("topics", False), ("a topic a fact", True)) if venv else ():
        results = [r for project in projects for r in mengram(scratch, project, venv, each)]
        sets.report(f"mengram, {title}", sets.coding_measures(results))


def start_warm_process(folder):
    memhooks(folder, "search", "start the warm process")
    patience = time.monotonic() + 30
    while not (Home.locate().run / control.SOCKET).exists() and time.monotonic() < patience:
        time.sleep(0.05)


def locomo(scratch, conversations):
    results, times = [], []
    for conversation in conversations:
        memory = Memory(project=imported(scratch, conversation))
        for prompt in conversation.prompts:
            start = time.perf_counter(), time.process_time()
            found = memory.search(prompt["prompt"], limit=sets.TOP)
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
            results.append((prompt, [note.metadata["id"] for note in found]))
    clock, cpu = (1000 * statistics.median(column) for column in zip(*times, strict=True))
    milliseconds = {"median ms": clock, "of CPU": cpu}
    sets.report("LoCoMo: memhooks", sets.locomo_measures(results) | milliseconds)
    alone = [(p, [id for id, _ in best]) for c in conversations for p, best in bm25(c, sets.TOP)]
    sets.report("LoCoMo: BM25 alone", sets.locomo_measures(alone))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mengram", metavar="VENV", help="where mengram-ai is installed")
    parser.add_argument("--coding", type=Path, default=sets.CODING)
    parser.add_argument("--locomo", type=Path, default=sets.LOCOMO)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        os.environ |= {"HOME": name, "MEMHOOKS_HOME": str(scratch / "memhooks")}
        try:
            if projects := sets.load(options.coding):
                coding(scratch, projects, options.mengram)
            if conversations := sets.load(options.locomo):
                locomo(scratch, conversations)
            else:
                print(f"LoCoMo is skipped: there are no conversations in {options.locomo}.")
        finally:
            control.stop(Home.locate())


if __name__ == "__main__":
    main()

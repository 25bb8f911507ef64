"""Whether a past decision reaches the agent that needs it: `python -m benchmarks.decisions`.

Each kind of source gets a project with all its decisions, among other sessions and commits. A bug
report is sent in a new session, and the file that it concerns is read. Every report is also sent
to a project that lacks its decision, where nothing should be injected.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.history import InProcess, Installed, replay, rolled_back
from benchmarks.rig import rig
from memhooks.core.importing import import_path
from memhooks.hooks import health
from memhooks.store.store import Store
from tests.support import SHARED, git
from tests.transcripts import ClaudeTranscript

MAX_CHARACTERS = 3000
BEGINNING, HOUR = 1_750_000_000, 3600


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def spread(decisions, others):
    """The decisions at even distances among the others, each list in its own order."""
    placed = [((n + 1) / (len(decisions) + 1), each) for n, each in enumerate(decisions)]
    placed += [((n + 1) / len(others), each) for n, each in enumerate(others)]
    return [each for _, each in sorted(placed, key=lambda pair: pair[0])]


def write_sessions(folder, repo, tasks, others):
    decisions = [t["sessions"][n] for n in (0, 1) for t in tasks if len(t["sessions"]) > n]
    for number, turns in enumerate(spread(decisions, [other["turns"] for other in others])):
        name, at = f"session-{number:03}", BEGINNING + 24 * HOUR * number
        transcript = ClaudeTranscript(folder / f"{name}.jsonl", repo, name, at)
        for turn in turns:
            transcript.record(turn["role"], [{"type": "text", "text": turn["text"]}])


def write_commits(repo, tasks, present, others):
    """Every task's file gets ordinary commits; a decision is made and undone between them."""
    own = []
    for task in {task["name"]: task for task in tasks}.values():
        name, files = task["function"], [task["file"]]
        decided = [t["commit"] for t in present if t["name"] == task["name"] and t["commit"]]
        messages = [
            f"Add {name}",
            *decided,
            f"refactor: simplify {name}\n\nNo change in behaviour.",
        ]
        own += [{"message": message, "files": files} for message in messages]
    defined = defaultdict(set)
    for task in tasks:
        defined[task["file"]].add(task["function"])
    stream = []
    for number, commit in enumerate(spread(own, others)):
        stream += ["commit refs/heads/main"]
        stream += [f"committer Dev <dev@example.com> {BEGINNING + HOUR * number} +0000"]
        stream += [f"data {len(commit['message'].encode())}", commit["message"]]
        for path in commit["files"]:
            code = "".join(f"def {name}(): ...\n" for name in sorted(defined[path]))
            code += f"# {path} {number}\n"
            stream += [f"M 644 inline {path}", f"data {len(code.encode())}", code]
    git(repo, "update-ref", "-d", "refs/heads/main")
    command = ["git", "-C", repo, "fast-import", "--quiet"]
    subprocess.run(command, input="\n".join(stream).encode(), check=True)
    git(repo, "reset", "-q", "--hard", "main")


def injections(options, tasks, present, asked):
    """What each of the `asked` tasks is told in a project that has the `present` decisions."""
    with rig(files=0) as bench:
        if options.no_model:
            bench.cli("config", "embedding_model", "")
        product, folder = (InProcess if options.quick else Installed)(bench), bench.folder / "past"
        write_commits(bench.repo, tasks, present, rows(options.data / "other-commits.jsonl"))
        write_sessions(folder, bench.repo, present, rows(options.data / "other-sessions.jsonl"))
        product.import_folder(folder)
        shutil.rmtree(folder)
        if options.quick:
            import_path(Store.open(bench.home, bench.repo), bench.repo, "git")
        else:
            bench.cli("import", ".", "--format", "git")
        for number, task in enumerate(asked):
            steps = [("prompt", task["prompt"]), ("read", str(bench.repo / task["file"]))]
            moment = {"replay": [{"type": kind, "text": text} for kind, text in steps]}
            with rolled_back(bench.home):
                _, *told = replay(product, moment, f"task-{number}")
            yield task, "\n".join(injection["text"] for injection in told)
        if failures := health.failures(bench.home):
            print(f"{len(failures)} hooks failed, first:", *failures[0][1:], sep="\n")


def outcomes(options):
    """Yields (measure, source, task, whether it went well, what was injected)."""
    tasks = rows(options.tasks or options.data / "tasks.jsonl")
    reports = list({task["name"]: task for task in tasks}.values())
    for source in options.source or sorted({task["source"] for task in tasks}):
        own = [task for task in tasks if task["source"] == source]
        for task, text in injections(options, tasks, own, own):
            found = all(re.search(key, text, re.IGNORECASE) for key in task["keys"])
            yield "delivered", source, task, found and len(text) <= MAX_CHARACTERS, text
        # Each report meets a project that has other decisions, and not its own.
        for present in (own[::2], own[1::2]):
            names = {task["name"] for task in present}
            absent = [task for task in reports if task["name"] not in names]
            for task, text in injections(options, tasks, present, absent):
                yield "quiet", source, task, not text, text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED / "data" / "decisions")
    parser.add_argument("--tasks", type=Path, help="other tasks, as in tests/data/decisions")
    parser.add_argument("--quick", action="store_true", help="call the code in this process")
    parser.add_argument("--no-model", action="store_true", help="recall by words alone")
    parser.add_argument("--source", action="append", help="conversation, amended or commit")
    parser.add_argument("--out", type=Path, help="a file for all that was injected")
    options, began = parser.parse_args(), time.monotonic()
    if not options.data.is_dir():
        sys.exit(f"needs {options.data}")
    groups, log = defaultdict(list), []
    for measure, source, task, is_good, text in outcomes(options):
        for name in (measure, f"{measure}: {source}"):
            groups[name].append((is_good, task["name"]))
        if text or not is_good:
            log.append(f"## {measure} {source} {task['name']}: {is_good}\n{text}\n")
    for name, results in sorted(groups.items()):
        good, count = sum(is_good for is_good, _ in results), len(results)
        missed = " ".join(task for is_good, task in results if not is_good and ":" in name)
        print(f"{name:26}{good:3} of {count:<3}{good / count:5.2f}  {missed}".rstrip())
    if options.out:
        options.out.write_text("\n".join(log), "utf-8")
    print(f"{time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()

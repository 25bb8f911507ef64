"""What the gate costs in a warm process. Usage: python -m benchmarks.gate [FILES]"""

import itertools
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from memhooks.base.events import Channel, Event
from memhooks.base.home import Home
from memhooks.procedures import book, gate
from memhooks.procedures.model import stated
from memhooks.store.journal import Journal
from memhooks.store.store import Store
from tests.support import git, make_repo

PROCEDURES = 10
ORDINARY = 'cd src && rg -n "handler {}" --glob "*.py" 2>&1 | head -20'


PUSH = "git commit -am Work && git push"


def big_repository(folder, files):
    make_repo(folder)
    git(folder, "config", "gc.auto", "0")
    for number in range(files):
        path = folder / "src" / str(number // 100) / f"{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"x = {number % 100}\n")
    time.sleep(1)  # or git would distrust the files' times, and read them all on each status
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Fill")
    for number in range(20):
        (folder / "src" / "0" / f"{number}.py").write_text("edited\n")
    return folder


def medians(actions, rounds):
    times = {name: [] for name in actions}
    for _ in range(rounds):
        for name, action in actions.items():
            began = time.perf_counter()
            action()
            times[name].append(1000 * (time.perf_counter() - began))
    return {name: statistics.median(taken) for name, taken in times.items()}


def main(folder, files):
    repo = big_repository(folder / "repo", files)
    store = Store.open(Home.locate(folder / "home"), repo)
    for number in range(PROCEDURES):
        trigger = f"./job{number}.sh" if number else "git push"
        book.save(store, f"job {number}", [trigger], preconditions=stated(after=["pytest"]))
    journal, numbers = Journal(store, "benchmark"), itertools.count()

    def before(command):
        event = Event("before_command", cwd=str(repo), command=command)
        return gate.before_command(Store(store.home, store.project), journal, event, Channel())

    def after(command):
        event = Event("command", cwd=str(repo), command=command, exit_code=0)
        gate.after_command(Store(store.home, store.project), journal, event)

    ordinary = {
        "before an ordinary command": lambda: before(ORDINARY.format(next(numbers))),
        "after an ordinary command": lambda: after(ORDINARY.format(next(numbers))),
    }
    for name, taken in medians(ordinary, 500).items():
        print(f"{name:28} {taken:8.2f} ms")
    watched = {
        "git status": lambda: git(repo, "--no-optional-locks", "status", "--porcelain"),
        "before a test run": lambda: before("pytest"),
        "after a test run": lambda: after("pytest"),
        "before a guarded command": lambda: before(PUSH),
        "after a guarded command": lambda: after(PUSH),
    }
    results = medians(watched, 9)
    for name, taken in results.items():
        print(f"{name:28} {taken:8.2f} ms {taken / results['git status']:6.2f} x git status")
    print("evidence accepted:", not before(PUSH).notice)
    shutil.rmtree(repo / ".git")
    store = Store.open(store.home, repo)
    for name, taken in medians({"no git: before a test run": lambda: before("pytest")}, 3).items():
        print(f"{name:28} {taken:8.2f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), int(sys.argv[1]) if sys.argv[1:] else 100_000)

"""Faults, tried on the installed hook commands and the CLI as whole processes. Linux only.

unshare -Urm python -m benchmarks.faults [damage] [stalls] [disk] [kills]

The namespace is for mounting a small disk; the commands run in it without privileges.
"""

import itertools
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from benchmarks.rig import MEMHOOKS, memories
from memhooks.base.home import Home
from memhooks.hooks import background, health
from memhooks.store.index.database import open_index
from memhooks.store.store import Store
from memhooks.warm import control
from tests.faults.damage import EVERYTHING, FACT, FAULTS, QUESTION, RULE, fill, what_works
from tests.hooking import Agent, Heard
from tests.support import files_holding, git, make_repo

UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
# Runs a module, and kills it just before its Nth change to a file.
DYING = """
import os, runpy, sys
left, module = int(sys.argv.pop(1)), sys.argv.pop(1)
def count(event, details):
    global left
    writes = event == "open" and details[2] & os.O_APPEND
    if writes or event in ("os.rename", "os.remove", "subprocess.Popen"):
        if (left := left - 1) < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(count)
runpy.run_module(module, run_name="__main__")
"""


class World:
    """A user with Claude Code's hooks installed, and the store that `fill` makes."""

    def __init__(self, folder, warm):
        self.folder, self.warm, self.slowest = folder, warm, 0.0
        self.home, self.repo = Home.locate(folder / "disk/memhooks"), make_repo(folder / "shop")
        self.settings = folder / "user/.claude/settings.json"
        self.settings.parent.mkdir(parents=True)
        self.settings.write_text('{"model": "opus"}\n')
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder / "user"), "HF_HUB_OFFLINE": "1"}
        self.env |= {"MEMHOOKS_HOME": str(self.home.path), "MEMHOOKS_WARM": str(int(warm))}
        self.cli("install", "claude-code")
        self.hooks = json.loads(self.settings.read_text())["hooks"]
        self.store = Store.open(self.home, self.repo)
        fill(self.store, self.agent)
        background.wait_for_worker(self.home)
        while warm and not (self.home.run / control.SOCKET).exists():
            time.sleep(0.05)

    def run(self, *command, **options):
        options |= {"env": self.env, "cwd": self.repo, "capture_output": True}
        return subprocess.run([*UNPRIVILEGED, *map(str, command)], **options)

    def cli(self, *arguments, ok=True):
        done = self.run(MEMHOOKS, *arguments, text=True)
        assert "Traceback" not in done.stderr and "met a bug" not in done.stderr, done.stderr
        assert not (ok and done.returncode), (arguments, done.stderr)
        return done

    def hook(self, event, stdin):
        started = time.monotonic()
        done = self.run("sh", "-c", self.hooks[event][0]["hooks"][0]["command"], input=stdin)
        self.slowest = max(self.slowest, time.monotonic() - started)
        assert not done.returncode and not done.stderr, done.stderr
        return Heard(json.loads(done.stdout or "{}"))

    def agent(self):
        agent = Agent(self.home, self.repo)
        agent.send = lambda event, **fields: self.hook(event, agent.payload(event, **fields))
        return agent

    def seed(self, count):
        path = self.folder / "rows.jsonl"
        rows = (json.dumps({"topic": topic, "text": text}) for topic, text in memories(count))
        path.write_text("\n".join(rows))
        return path

    def report(self, name, costs=frozenset(), says=""):
        """Play a session, ask doctor, and start the next fault with an empty log."""
        lost, slowest, self.slowest = EVERYTHING - what_works(self.agent()), self.slowest, 0.0
        findings = json.loads(self.cli("doctor", "--json", ok=False).stdout)
        told = [f["text"] for f in findings if f["state"] != "ok" and f["subject"] == "Memory"]
        told = " | ".join(text for text in told if "lexical only" not in text)
        verdict = "ok" if lost <= costs and says in told and slowest < 2 else "WRONG"
        print(
            f"{verdict:5} {'warm' if self.warm else 'cold'} {name}: lost {sorted(lost)}, "
            f"slowest hook {slowest:.2f} s; {told.replace(str(self.home.path), '~')[:200]}",
            flush=True,
        )
        with suppress(OSError):
            (self.home.run / "failures.log").unlink()

    def processes(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if f"\0{self.home.path}\0".encode() in path.read_bytes():
                    found.append(int(path.parent.name))
        return found

    @contextmanager
    def restored(self):
        """Whatever the block does to the files is taken back."""
        control.stop(self.home)
        names, kept = ("disk", "user", "remote"), self.folder / "kept"
        for name in names:
            (self.folder / name).mkdir(exist_ok=True)
            shutil.copytree(self.folder / name, kept / name)
        yield
        subprocess.run(["chmod", "-R", "u+rwX", self.home.path], check=True)
        control.stop(self.home)
        open_index(self.home.cache / f"{self.store.project.id}.sqlite").close()
        for name in names:
            shutil.rmtree(self.folder / name)
            (kept / name).rename(self.folder / name)


@contextmanager
def world(warm, disk=""):
    with tempfile.TemporaryDirectory(prefix="faults-") as name:
        (mount := Path(name, "disk")).mkdir()
        if disk:
            subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={disk}", "x", mount], check=True)
        made = World(Path(name), warm)
        try:
            yield made
            made.cli("uninstall")
            assert made.settings.read_text() == '{"model": "opus"}\n'
            time.sleep(0.2)
            assert not made.processes()
        finally:
            control.stop(made.home)
            if disk:
                subprocess.run(["umount", "-l", mount], check=True)


def warm_up(w):
    while w.warm and not (w.home.run / control.SOCKET).exists():
        w.agent().before("ls")
        time.sleep(0.5)


def damage(warm):
    with world(warm) as w:
        for name, fault in FAULTS.items():
            with w.restored():
                warm_up(w)
                fault.cause(w.store)
                w.report(name, fault.costs, fault.doctor)


def stalls(warm):
    with world(warm) as w:
        w.cli("import", w.seed(10_000))
        with closing(sqlite3.connect(next(w.home.cache.glob("*.sqlite")))) as db:
            db.execute("BEGIN EXCLUSIVE")
            w.report("index locked")
        with w.store.scope().lock("pages", "procedures", "cards"):
            w.report("store locked")
        control.stop(w.home)
        shutil.rmtree(w.home.cache)
        print("profile with no cache, of 10,000:", RULE in w.agent().start().context)
        w.cli("search", "port")
        warm_up(w)
        for stdin in (b"", b'{"prompt": "', w.agent().payload("x", prompt="a b " * 7_000_000)):
            w.hook("UserPromptSubmit", stdin)
        w.report("empty, cut-off and 28 MB stdin")
        background.wait_for_worker(w.home)
        if warm:
            os.kill(w.processes()[0], signal.SIGSTOP)
            w.report("warm process frozen", says="frozen")
        control.stop(w.home)
        with ThreadPoolExecutor(20) as pool:
            heard = list(pool.map(lambda _, w=w: w.agent().prompt(QUESTION).context, range(20)))
        print(f"20 cold hooks at once: {sum(FACT in text for text in heard)} recalled")
        warm_up(w)
        assert len(w.processes()) == warm
        w.report("after 20 cold hooks")


def disk(warm):
    with world(warm, disk="40m") as w:
        w.cli("import", w.seed(10_000))
        w.cli("remember", "Saved just before the disk filled")
        mount = w.home.path.parent
        with suppress(OSError), open(mount / "filler", "wb", buffering=0) as file:
            while file.write(bytes(4096)):
                pass
        for command in ("remember Lost", "procedure add x --on make", "search port", "dream"):
            done = w.cli(*command.split(), ok=False)
            print(f"  {command}: exit {done.returncode} {done.stderr.strip()[:150]}")
        print("  told at start:", w.agent().start().notice[:100])
        w.report("disk full", says="No space left")
        (mount / "filler").unlink()
        assert "just before" in w.cli("search", "saved before the disk filled").stdout
        w.report("disk freed")
        control.stop(w.home)
        open_index(w.home.cache / f"{w.store.project.id}.sqlite").close()
        subprocess.run(["mount", "-o", "remount,ro", mount], check=True)
        w.report("read-only mount", says="Read-only")
        subprocess.run(["mount", "-o", "remount,rw", mount], check=True)


def kills(warm):
    with world(warm) as w:
        (kill_the_warm_process if warm else kill_each_writer)(w)


def kill_the_warm_process(w):
    chance, agent = random.Random(0), w.agent()
    for n in range(30):
        warm_up(w)
        agent.prompt(f"Build exporter number {n} for the archive")
        pids = w.processes()
        with ThreadPoolExecutor(1) as pool:
            stopping = pool.submit(agent.stop)
            time.sleep(chance.uniform(0, 0.03))
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            stopping.result()
        (w.home.run / control.SOCKET).unlink(missing_ok=True)
        assert f"number {n} " in w.agent().start().context
    w.report(
        "warm and background processes killed 30 times at a Stop", costs={"card"}
    )  # a later task


def kill_each_writer(w):
    """Before each change to a file, then at random times. Running it again must finish the job."""
    twins = ["The zanzibar cluster is retired", "the Zanzibar cluster is retired!"]
    old = [json.loads(w.cli("remember", text, "--json").stdout)["id"] for text in twins]
    (w.folder / "remote").mkdir()
    git(w.folder / "remote", "init", "--bare")
    agent = w.agent()
    agent.prompt("From now on, use pnpm instead of npm.")
    stop = f"from memhooks.warm.cold import *; answer_cold('', {stop_call(agent)!r}, False)"
    (w.repo / "one_stop.py").write_text(stop)

    def shows(words, *command):
        return lambda: words in w.cli(*command).stdout

    def cli(*arguments):
        return ("memhooks", *arguments)

    writers = {
        "remember": (cli("remember", "Fresh"), shows("Fresh", "show", "general")),
        "replace": (
            cli("remember", "Fresh", "--replaces", old[0]),
            shows("Fresh", "show", "general"),
        ),
        "import": (cli("import", w.seed(60)), shows(memories(60)[-1][1][:20], "show", "topic 5")),
        "forget": (cli("forget", old[0]), lambda: not files_holding(w.home.cache, twins[0])),
        "procedure": (
            cli("procedure", "add", "b", "--on", "make"),
            shows("make", "procedure", "list"),
        ),
        "dream": (cli("dream"), shows("superseded", "search", "zanzibar", "--history")),
        "sync": (cli("sync", w.folder / "remote"), lambda: git(w.folder / "remote", "branch")),
        "install": (cli("install", "gemini", "codex", "--yes"), lambda: is_undone_by_uninstall(w)),
        "uninstall": (cli("uninstall"), lambda: w.settings.read_text() == '{"model": "opus"}\n'),
        "Stop": (("one_stop",), shows("pnpm", "search", "pnpm")),
        "background": (("memhooks.worker.jobs", w.home.path), shows("pnpm", "profile")),
    }
    chance = random.Random(0)
    for name, (command, is_done) in writers.items():
        whole = [sys.executable, "-c", DYING, 10**6, *command]
        for point in itertools.count():
            with w.restored():
                background.schedule_jobs(w.store)
                started = time.monotonic()
                killed = w.run(*whole[:3], point, *command).returncode == -9
                took = time.monotonic() - started
                check_after_kill(w, whole, is_done, (name, point))
            if not killed:
                break
        for _ in range(4):
            with w.restored():
                background.schedule_jobs(w.store)
                w.run("timeout", "-sKILL", took * chance.uniform(0.5, 1), *whole)
                check_after_kill(w, whole, is_done, (name, "random"))
        print(f"ok    {name}: killed at each of {point} writes, and 4 times at random", flush=True)


def stop_call(agent):
    return ("claude-code", "", agent.payload("Stop"), {}, str(agent.cwd))


def is_undone_by_uninstall(w):
    w.cli("uninstall", "gemini", "codex")
    return not any(files_holding(w.folder / "user" / n, "memhooks") for n in (".gemini", ".codex"))


def check_after_kill(w, command, is_done, where):
    json.loads(w.settings.read_text())
    texts = [note.text for note in w.store.index().notes()]
    assert FACT in texts and RULE in texts, where
    background.schedule_jobs(w.store)
    again = w.run(*command, text=True)
    was_done = "no memory has" in again.stderr or "already replaced" in again.stderr
    assert was_done or not again.returncode, (where, again.stderr)
    if where[0] == "Stop":
        background.wait_for_worker(w.home)
    assert is_done(), where
    assert not health.failures(w.home), (where, health.failures(w.home))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("damage", "stalls", "disk", "kills"):
        for is_warm in (False, True):
            globals()[part](is_warm)

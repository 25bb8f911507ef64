"""A store in daily use, the ways in which its files go wrong, and what must still work then."""

import os
import random
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from memhooks.base.model import Note
from memhooks.procedures import book
from memhooks.procedures.model import Precondition
from memhooks.store.index.database import open_index
from memhooks.store.store import Store

RULE = "Never use tabs"
FACT = "The staging database listens on port 6543, behind pgbouncer"
QUESTION = "which port does the staging database listen on?"
TASK = "Build the invoice exporter"
EVERYTHING = {"profile", "card", "recall", "gate"}
NOT_UTF8 = b"- caf\xe9\n"


def fill(store, new_agent):
    """A rule, a fact, a procedure, a card, and a session that was killed in its second turn."""
    store.add_new([Note(RULE, tier="core", scope="user"), Note(FACT, "staging")])
    book.save(store, "push", ["git push"], preconditions=[Precondition("after", "pytest")])
    agent = new_agent()
    agent.start()
    agent.prompt(TASK)
    agent.edit("exporter.py")
    agent.stop()
    agent.prompt("yes, continue")
    agent.edit("columns.py")


def what_works(agent):
    """Play one more session, and say which of `EVERYTHING` reached it."""
    briefing, gated = agent.start().context, agent.before("git push")
    heard = {
        "profile": RULE in briefing,
        "card": TASK in briefing,
        "recall": FACT in agent.prompt(QUESTION).context,
        "gate": "pytest" in gated.reason + gated.notice,
    }
    agent.run("ls")
    assert not agent.stop().keys() & {"decision", "continue"}
    return {name for name, works in heard.items() if works}


class Fault(NamedTuple):
    cause: Callable[[Store], object]
    doctor: str = ""  # words of its finding; empty if the fault mends itself or does no harm
    costs: frozenset[str] = frozenset()


def place(store, name):
    folders = {"project": store.scope().folder, "local": store.local.folder}
    top, _, rest = name.partition("/")
    if name == "index":
        open_index(path := store.home.cache / f"{store.project.id}.sqlite").close()
        return path
    return folders[top] / rest if top in folders else store.home.path / name


def holding(name, content, mode=0o600):
    def cause(store):
        path = place(store, name)
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(mode)

    return cause


def with_mode(name, mode):
    def cause(store):
        if not (path := place(store, name)).exists():
            path.mkdir()
            (path / "page.md").write_text("- Out of reach\n")
        path.chmod(mode)

    return cause


def altered(statement):
    def cause(store):
        with closing(sqlite3.connect(place(store, "index"))) as db:
            db.executescript(statement)

    return cause


def scramble_index(store, seed=0):
    path, chance = place(store, "index"), random.Random(seed)
    with open(path, "r+b") as file:
        for _ in range(20):
            file.seek(chance.randrange(100, path.stat().st_size))
            file.write(chance.randbytes(600))


def make_read_only(store):
    place(store, "index")
    for path in [*store.home.path.rglob("*"), store.home.path]:
        path.chmod(0o500 if path.is_dir() else 0o400)


def garble_local_files(content):
    def cause(store):
        names = ("learned.json", "journals.json", "notices.txt")
        paths = [store.local.folder / name for name in names]
        paths += [path for path in store.home.journal.rglob("*") if path.is_file()]
        paths += [store.home.path / "models.json", store.home.run / "failures.log"]
        for path in paths:
            path.write_bytes(content)

    return cause


def loop_link(name):
    return lambda store: place(store, name).symlink_to(Path(name).name)


CARD, GATE = frozenset({"card"}), frozenset({"gate"})
FAULTS = {
    "cache deleted": Fault(lambda store: shutil.rmtree(place(store, "index").parent)),
    "index is not a database": Fault(holding("index", b"rubbish" * 1000)),
    "index cut short": Fault(lambda store: os.truncate(place(store, "index"), 5000)),
    "index scrambled": Fault(scramble_index),
    "index lost a table": Fault(altered("DROP TABLE notes")),
    "index holds bad text": Fault(altered("UPDATE notes SET body = CAST(x'ff' AS TEXT)")),
    "index of another version": Fault(altered("PRAGMA user_version = 999")),
    "index unreadable": Fault(with_mode("index", 0), ".sqlite"),
    "cache is a file": Fault(holding("cache", b""), "cannot write to"),
    "cache read-only": Fault(
        lambda store: place(store, "index").parent.chmod(0o500), "cannot write to"
    ),
    "home read-only": Fault(make_read_only, "cannot write to"),
    "journal unreadable": Fault(with_mode("local/sessions", 0), "sessions"),
    "local files are rubbish": Fault(garble_local_files(b"\xff\x00{")),
    "local files of another shape": Fault(garble_local_files(b'{"kind": 1, "x": [2]}\n')),
    "checkouts.json cut off": Fault(holding("checkouts.json", b'{"/a": {"con')),
    "checkouts.json of another shape": Fault(holding("checkouts.json", b'{"/a": 1}')),
    "checkouts.json unreadable": Fault(with_mode("checkouts.json", 0)),
    "page not UTF-8": Fault(holding("project/topics/bad.md", NOT_UTF8), "bad.md"),
    "page unreadable": Fault(holding("project/topics/bad.md", b"- x", 0), "bad.md"),
    "page's name not UTF-8": Fault(holding("project/topics/caf\udce9.md", b"- x"), "caf"),
    "page is a looping link": Fault(loop_link("project/topics/bad.md"), "bad.md"),
    "folder of pages unreadable": Fault(with_mode("project/shut", 0), "shut"),
    "folder of pages closed": Fault(with_mode("project/shut", 0o400), "shut"),
    "card not UTF-8": Fault(holding("project/cards/main.md", NOT_UTF8), "main.md", CARD),
    "card unreadable": Fault(with_mode("project/cards/main.md", 0), "main.md", CARD),
    "card with a bad date": Fault(
        holding("project/cards/main.md", f'## {TASK} <!-- mh:{{"at":"soon"}} -->\n'.encode())
    ),
    "another procedure not UTF-8": Fault(holding("project/procedures/bad.md", NOT_UTF8), "bad.md"),
    "another procedure is a looping link": Fault(loop_link("project/procedures/bad.md"), "bad.md"),
    "procedures unreadable": Fault(with_mode("project/procedures", 0), "procedures", GATE),
    "runs unreadable": Fault(
        holding("project/procedures/runs/project-push.md", b"", 0), "project-push.md"
    ),
    "tombstones not UTF-8": Fault(holding("project/forgotten.txt", NOT_UTF8), "forgotten.txt"),
    "proposal not UTF-8": Fault(holding("project/review/bad.json", NOT_UTF8), "bad.json"),
    "settings broken": Fault(
        holding("config.toml", b"off = maybe"), "config.toml", frozenset(EVERYTHING)
    ),
    "newer format": Fault(
        holding("memory/FORMAT", b"2\n"), "upgrade memhooks", frozenset(EVERYTHING)
    ),
}

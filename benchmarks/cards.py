"""Whether a card is true and enough to resume from: `python -m benchmarks.cards --out FILE`.

For a seeded sample of real sessions that continue a branch, it writes the card as that session
would have been told it, beside what was done on the branch before and what the session went on
to do. Only what had happened by the session's start is imported. A reader judges the rows.
"""

import argparse
import json
import os
import random
import sys
from pathlib import Path
from unittest import mock

from benchmarks.history import RECORDED_IN
from benchmarks.rig import rig
from memhooks.agents.transcripts.parsing import Transcript
from memhooks.agents.transcripts.readers import READERS
from memhooks.base.events import Event
from memhooks.base.model import iso, timestamp
from memhooks.base.text import both_ends
from memhooks.core.importing import import_path
from memhooks.language.turns import request_of
from memhooks.resume.activity import turns_of
from memhooks.resume.briefing import brief_session
from memhooks.store.journal import Journal
from memhooks.store.store import Store
from tests.support import SHARED, git

SAMPLE = 30
TRUNKS = ("", "main", "master")


def continuing(sessions):
    """Each session that starts on a branch of work, with the earlier ones that were on it."""
    for path, (first, *_) in sessions.items():
        earlier = [
            other
            for other, events in sessions.items()
            if any(e.branch == first.branch and e.at < first.at for e in events)
        ]
        if earlier and first.branch not in TRUNKS:
            yield path, earlier


def card_told(bench, start, earlier, recorded_in):
    folder = bench.folder / f"before-{start.session}"
    folder.mkdir()
    for path in earlier:
        lines = path.read_text().replace(recorded_in, str(bench.repo)).splitlines(keepends=True)
        past = (line for line in lines if timestamp(json.loads(line)["timestamp"]) < start.at)
        (folder / path.name).write_text("".join(past))
    git(bench.repo, "switch", "-C", start.branch)
    git(bench.repo, "config", "memhooks.project", folder.name)
    store = Store.open(bench.home, bench.repo)
    with mock.patch("time.time", lambda: start.at):
        import_path(store, folder)
        event = Event("start", start.agent, start.session, start.at, text="startup")
        told = brief_session(store, Journal(store, start.session), event)
    told = told.replace(str(bench.repo), recorded_in)
    return "".join(part for part in told.split("<memhooks>\n") if start.branch in part)


def described(turn, recorded_in):
    edited = (name for event in turn if event.kind == "edit" for name in event.files)
    commands = [event for event in turn if event.kind == "command"]
    return {
        "at": iso(turn[0].at),
        "branch": turn[-1].branch,
        "asked": both_ends(request_of(turn[0].text), 600) if turn[0].kind == "prompt" else "",
        "edited": [name.removeprefix(f"{recorded_in}/") for name in dict.fromkeys(edited)],
        "ran": [
            f"{both_ends(e.command, 140)} -> {both_ends(e.output, 140)}" for e in commands[-4:]
        ],
        "said": both_ends(next((e.text for e in turn[::-1] if e.kind == "stop"), ""), 1200),
    }


def row(bench, sessions, path, earlier, recorded_in):
    start = sessions[path][0]

    def turns(events):
        told = (described(turn, recorded_in) for turn in turns_of(events))
        return [turn for turn in told if turn["asked"] or turn["edited"] or turn["said"]]

    before = [
        {"session": other.stem} | turn
        for other in earlier
        for turn in turns([event for event in sessions[other] if event.at < start.at])
    ]
    before = sorted((t for t in before if t["branch"] == start.branch), key=lambda t: t["at"])
    return {
        "session": path.stem,
        "branch": start.branch,
        "at": iso(start.at),
        "card": card_told(bench, start, earlier, recorded_in).removesuffix("\n</memhooks>"),
        "earlier_turns": [
            {"session": t["session"], "asked": t["asked"][:200], "edited": t["edited"]}
            for t in before[:-6]
        ],
        "last_turns": before[-6:],
        "next_turns": turns(sessions[path])[:3],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED / "data" / "history")
    parser.add_argument("--recorded-in", default=RECORDED_IN, help="the sessions' own folder")
    parser.add_argument("--out", type=Path, required=True, help="a file of JSON Lines")
    parser.add_argument("--seed", type=int, default=1, help="of the sample")
    parser.add_argument("--skip", type=int, default=0, help="30 gives a second, separate sample")
    options = parser.parse_args()
    if not options.data.is_dir():
        sys.exit(f"needs {options.data}")
    paths = sorted((options.data / "sessions").glob("*.jsonl"))
    read = {path: list(READERS["claude-code"].read(Transcript(path))) for path in paths}
    sessions = {path: events for path, events in read.items() if events}
    found = list(continuing(sessions))
    random.Random(options.seed).shuffle(found)
    with rig(files=0) as bench:
        os.environ.update(bench.env)
        bench.cli("config", "embedding_model", "")
        drawn = sorted(found[options.skip :][:SAMPLE])
        rows = [row(bench, sessions, *each, options.recorded_in) for each in drawn]
    options.out.write_text("".join(json.dumps(each) + "\n" for each in rows))
    print(f"{len(rows)} of the {len(found)} sessions that continue a branch are in {options.out}")


if __name__ == "__main__":
    main()

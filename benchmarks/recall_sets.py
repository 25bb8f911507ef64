"""The labelled recall sets, stores that hold them, and the measures."""

import json
import random
from dataclasses import dataclass, replace
from statistics import fmean

from memhooks.agents.transcripts import claude_code
from memhooks.agents.transcripts.parsing import Transcript
from memhooks.base.model import Note
from memhooks.language.turns import plan_in, users_words
from memhooks.recall import embedding
from memhooks.store.store import Store
from tests.support import ROOT, SHARED

CODING = ROOT / "tests" / "data" / "recall" / "coding"
LOCOMO = SHARED / "data" / "recall" / "locomo"
REAL_PROMPTS = SHARED / "data" / "real" / "prompts.jsonl"
HISTORY = SHARED / "data" / "history" / "sessions"
TOP = 20


@dataclass
class Labelled:
    name: str
    memories: list[dict]
    prompts: list[dict]


def load(folder):
    def rows(path):
        return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]

    def memories(path):
        cues = {row["id"]: row for row in rows(path)} if path.exists() else {}
        return [row | cues.get(row["id"], {}) for row in rows(path.with_name("memories.jsonl"))]

    return [
        Labelled(path.parent.name, memories(path.with_name("cues.jsonl")), rows(path))
        for path in sorted(folder.glob("*/prompts.jsonl"))
    ]


def real_prompts():
    """What people typed or approved in public sessions, by project. No set is about those."""
    by_project = {"specstory": [], "entire": []}
    for line in REAL_PROMPTS.read_text("utf-8").splitlines():
        row = json.loads(line)
        by_project["specstory" if "specstory" in row["session"] else "entire"].append(row["prompt"])
    for path in sorted(HISTORY.glob("*.jsonl")):
        events = claude_code.read(Transcript(path))
        by_project["entire"] += [event.text for event in events if event.kind == "prompt"]
    return {
        name: [text for turn in turns if (text := plan_in(turn) or users_words(turn))]
        for name, turns in by_project.items()
    }


def unanswered(texts):
    return [{"prompt": text, "relevant": [], "acceptable": []} for text in texts]


def without_cues(labelled):
    return replace(labelled, memories=[row | {"cues": []} for row in labelled.memories])


def with_some_cues(labelled):
    """As in a real store: some have three cues, some none, some one, and some only a heading."""
    chance = random.Random(labelled.name)

    def cues(row):
        options = [row["cues"], [], row["cues"][:1], [row["topic"]]]
        return chance.choices(options, weights=[4, 4, 1, 1])[0]

    return replace(labelled, memories=[row | {"cues": cues(row)} for row in labelled.memories])


def fill(home, folder, labelled):
    """A store with the set's memories. Each one's source is its label."""
    folder.mkdir(parents=True)
    store, fields = Store.open(home, folder), ("topic", "kind", "author", "at", "cues")
    store.add_new(
        Note(row["text"], source=row["id"], **{name: row[name] for name in fields if name in row})
        for row in labelled.memories
    )
    embedding.embed_backlog(store)
    return store


def small(labelled, size):
    """The set dealt into small stores. Each gets the prompts that it answers, and some others."""
    chance = random.Random(labelled.name)
    memories = chance.sample(labelled.memories, len(labelled.memories))
    for start in range(0, len(memories) - size + 1, max(size, 5)):
        held = memories[start : start + size]
        ids = {row["id"] for row in held}
        prompts = [p | {"relevant": sorted(ids & {*p["relevant"]})} for p in labelled.prompts]
        others = chance.sample([p for p in prompts if not p["relevant"]], 12)
        yield Labelled(labelled.name, held, [p for p in prompts if p["relevant"]] + others)


def crowded(labelled, every, size=10_000):
    """The set among distractors: halves of the other projects' memories, joined at random."""
    others = [other for other in every if other.name != labelled.name]
    filler = []
    for other in others:
        chance = random.Random(other.name)
        for _ in range(size // len(others)):
            first, second = chance.sample(other.memories, 2)
            head, tail = first["text"].split(), second["text"].split()
            text = " ".join(head[: len(head) // 2] + tail[len(tail) // 2 :])
            topic, cues = f"{other.name} {first['topic']}", first["cues"][:2] + second["cues"][2:]
            filler.append({"id": "filler", "topic": topic, "text": text, "cues": cues})
    return replace(labelled, memories=labelled.memories + filler[: size - len(labelled.memories)])


def foreign(labelled, every, count=100):
    """Other projects' prompts, which the set's memories are taken not to answer."""
    others = [p for s in every if s.name != labelled.name for p in s.prompts if p["relevant"]]
    chosen = random.Random(labelled.name).sample(others, count)
    return unanswered(p["prompt"] for p in chosen)


def coding_measures(results):
    """From (prompt, the labels of what was injected)."""
    fine = [[id in p["relevant"] + p["acceptable"] for id in told] for p, told in results]
    return {
        "hit": fmean(bool({*p["relevant"]} & {*told}) for p, told in results if p["relevant"]),
        "quiet": fmean(
            all(f) for (p, _), f in zip(results, fine, strict=True) if not p["relevant"]
        ),
        "precision": fmean([one for each in fine for one in each] or [0]),
    }


def locomo_measures(results):
    """From (question, the labels of the results in order)."""
    ranks = [
        [n for n, id in enumerate(found[:TOP], 1) if id in q["relevant"]] for q, found in results
    ]
    return {
        "hit@20": fmean(map(bool, ranks)),
        "recall@20": sum(map(len, ranks)) / sum(len(q["relevant"]) for q, _ in results),
        "MRR": fmean(1 / found[0] if found else 0 for found in ranks),
    }


def report(title, measures):
    print(f"{title:52}", *(f"{name} {value:.3f}" for name, value in measures.items()), flush=True)

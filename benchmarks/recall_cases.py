"""The ranker's signals for each labelled prompt in each kind of store, to fit weights on."""

import random
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from itertools import count

import numpy as np

from benchmarks import recall_sets as sets
from memhooks.language.terms import terms
from memhooks.recall import choice, search, weights
from memhooks.recall.query import MAX_CHARACTERS
from memhooks.recall.rank import Ranking

SMALL, USUAL, CROWDED = (2, 5, 20), 110, 10_000
CUES = {"all": lambda labelled: labelled, "some": sets.with_some_cues, "no": sets.without_cues}


@dataclass
class Case:
    """One prompt in one store, with a row of signals for each candidate."""

    project: str
    prompt: dict
    labels: list[str]
    signals: list[dict]
    source: str = "own"  # of the prompt: the set's "own", another set's ("foreign"), or "real"
    size: int = USUAL
    cues: str = "no"  # which of the store's memories have cues

    def matrix(self, names):
        rows = [[signals.get(name, 0) for name in names] for signals in self.signals]
        return np.array(rows, float).reshape(-1, len(names))

    def labelled(self, name):
        return np.array([label in self.prompt[name] for label in self.labels], bool)


def case(project, prompt, candidates, **about):
    labels, signals = [c.source for c in candidates], [c.signals for c in candidates]
    return Case(project, prompt, labels, signals, **about)


@cache
def terms_in(text):
    return frozenset(terms(text[:MAX_CHARACTERS]))


def common_in_notes(projects):
    """Per thousand texts, each term that three or more projects use."""
    texts, spread, total = Counter(), Counter(), 0
    for project in projects:
        rows = project.memories + project.prompts
        found = Counter(t for row in rows for t in terms_in(row.get("text") or row["prompt"]))
        texts, spread, total = texts + found, spread + Counter(found.keys()), total + len(rows)
    return {t: round(1000 * texts[t] / total) or 1 for t in sorted(texts) if spread[t] >= 3}


def common_in_prompts(real, without=()):
    """Per thousand real prompts, in the project that uses it least, each term that all use."""
    rates = []
    for prompts in real.values():
        kept = [prompt for prompt in prompts if prompt not in without]
        found = Counter(term for prompt in kept for term in terms_in(prompt))
        rates.append({t: round(1000 * n / len(kept)) for t, n in found.items() if n > 1})
    least = {term: min(rate.get(term, 0) for rate in rates) for term in sorted(rates[0])}
    return {term: rate for term, rate in least.items() if rate > 1}


def stores(project, projects, real):
    """Each as (which memories have cues, its memories, its prompts by source)."""
    chance = random.Random(project.name)
    foreign = sets.foreign(project, projects)
    for cues, dress in CUES.items():
        yield cues, dress(project), {"own": project.prompts, "foreign": foreign, "real": real}
        if cues != "some":
            crowded = dress(sets.crowded(project, projects))
            yield cues, crowded, {"own": project.prompts, "real": real[:100]}
            for size in SMALL:
                for held in sets.small(dress(project), size):
                    others = chance.sample(real, max(size, 6))
                    yield cues, held, {"own": held.prompts, "real": others}


def coding_cases(home, folder, projects, real):
    """By whether the model was used. The lists of common terms leave out what is being asked."""
    cases, names = {True: [], False: []}, map(str, count())
    pooled = [prompt for prompts in real.values() for prompt in prompts]
    random.Random(0).shuffle(pooled)
    for number, project in enumerate(projects):
        share = pooled[number :: len(projects)]
        weights.fitted()["common"] = common_in_notes(p for p in projects if p is not project)
        weights.fitted()["common in prompts"] = common_in_prompts(real, without=set(share))
        for cues, held, asked in stores(project, projects, sets.unanswered(share)):
            store = sets.fill(home, folder / next(names), held)
            about = {"size": len(held.memories), "cues": cues}
            for semantic, found in cases.items():
                found += [
                    case(project.name, p, ranked(store, semantic, p), source=source, **about)
                    for source, prompts in asked.items()
                    for p in prompts
                ]
    return cases


def ranked(store, semantic, prompt):
    if not terms_in(prompt["prompt"]):
        return []
    return choice.distinct(choice.shortlist(replace(store, semantic=semantic), prompt["prompt"]))


def dialogue_cases(home, folder, conversations):
    cases = {True: [], False: []}
    for conversation in conversations:
        store = sets.fill(home, folder / conversation.name, conversation)
        for store.semantic in cases:
            for prompt in conversation.prompts:
                search.explore(ranking := Ranking(store, prompt["prompt"]))
                if found := [candidate for candidate in ranking.best() if candidate.is_found]:
                    cases[store.semantic].append(case(conversation.name, prompt, found))
    return cases

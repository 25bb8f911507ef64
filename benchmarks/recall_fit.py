"""Refit memhooks/recall/weights.json, and measure with each set left out of its own fit.

python -m benchmarks.recall_fit [--ablations]

Candidates are gathered with the weights in the file, so run it twice after changing a signal.
"""

import json
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import recall_sets as sets
from memhooks.base.home import Home
from memhooks.language.terms import terms
from memhooks.recall import choice, confidence, embedding, search, weights
from memhooks.recall.rank import Ranking
from memhooks.recall.remind import MAX_NOTES

TERMS = ["bm25", "density", "passage_density", "coverage", "shared", "rarest"]
PHRASES = ["phrase", "verbatim"]
TOKENS = ["breadth", "depth", "peaks", "echo", "distinction"]
WORDS = [*TERMS, *PHRASES, "passages", "unknown"]
MATCH = {
    "words": WORDS,
    "vectors": [*WORDS, "length", "likeness"],
    "tokens": [*WORDS, "length", "query_length", "cosine", "typical", *TOKENS],
}
CONFIDENCE = ["score", "rivals", "crowd", "store_size"]
NEIGHBOURS = ["pair_words", "window_words", "answer_words", "answer_meaning", "window_tokens"]
PAGE = ["page_best", "page_tokens"]
VOICE = ["first_hand", "question", "when", "opening"]
LINE = ["own_words", "length", "likeness", "breadth", "echo", "distinction"]
DIALOGUE = [*LINE, *NEIGHBOURS, *PAGE, *VOICE, "period", "person"]
ABLATIONS = {
    "shared terms": TERMS,
    "phrases and verbatim code": PHRASES,
    "embeddings of whole notes": ["cosine", "typical"],
    "late interaction": TOKENS,
    "rivals": ["rivals", "crowd"],
}
DIALOGUE_ABLATIONS = {
    "neighbouring lines": NEIGHBOURS,
    "the page's score": PAGE,
    "dates": ["period"],
    "people": ["person"],
    "the line's voice": VOICE,
}
SIZES = {"tiny": 5, "usual": 110, "crowded": 10_000}
WEIGHT = {"usual": 1, "foreign": 1, "tiny": 0.4, "crowded": 0.4}
# Each threshold is the lowest that reaches these. Most prompts have no answer among five notes,
# so precision there says more of the mix of prompts than of recall.
QUIET = {"tiny": 0.93, "usual": 0.91, "crowded": 0.93}
PRECISION = {"tiny": 0, "usual": 0.73, "crowded": 0.7}


@dataclass
class Case:
    group: str
    size: str
    prompt: dict
    labels: list[str]
    signals: list[dict]

    def matrix(self, names):
        rows = [[signals.get(name, 0) for name in names] for signals in self.signals]
        return np.array(rows, float).reshape(-1, len(names))

    @cached_property
    def truth(self):
        return np.array([label in self.prompt["relevant"] for label in self.labels], float)


def case(group, size, prompt, candidates):
    return Case(
        group, size, prompt, [c.source for c in candidates], [c.signals for c in candidates]
    )


def common_terms(projects):
    """Per thousand texts, each term that three or more projects use."""
    texts, spread, total = Counter(), Counter(), 0
    for project in projects:
        rows = project.memories + project.prompts
        found = Counter(t for row in rows for t in set(terms(row.get("text") or row["prompt"])))
        texts, spread, total = texts + found, spread + Counter(found.keys()), total + len(rows)
    return {t: round(1000 * texts[t] / total) or 1 for t in sorted(texts) if spread[t] >= 3}


def coding_cases(home, folder, projects):
    """By whether the model was used."""
    cases = {True: [], False: []}
    for project in projects:
        weights.fitted()["common"] = common_terms(p for p in projects if p is not project)
        stores = [("usual", project), ("crowded", sets.crowded(project, projects))]
        stores += [("foreign", sets.foreign(project, projects))]
        stores += [("tiny", held) for held in sets.tiny(project)]
        for number, (size, held) in enumerate(stores):
            store = sets.fill(home, folder / f"{project.name}-{number}", held)
            for store.semantic in cases:
                for prompt in held.prompts:
                    ranking = choice.shortlist(store, prompt["prompt"])
                    found = choice.distinct(ranking) if terms(prompt["prompt"]) else []
                    cases[store.semantic].append(case(project.name, size, prompt, found))
    return cases


def dialogue_cases(home, folder, conversations):
    cases = {True: [], False: []}
    for conversation in conversations:
        store = sets.fill(home, folder / conversation.name, conversation)
        for store.semantic in cases:
            for prompt in conversation.prompts:
                search.explore(ranking := Ranking(store, prompt["prompt"]))
                if found := [candidate for candidate in ranking.best() if candidate.is_found]:
                    cases[store.semantic].append(case(conversation.name, "", prompt, found))
    return cases


def newton(x, slope_and_curvature):
    """Minimise a convex loss over the weights of x's columns, with a little ridge."""
    scale, fitted = np.where(x.std(axis=0) > 0, x.std(axis=0), 1), np.zeros(x.shape[1])
    ridge, x = np.where(x.std(axis=0) > 0, 2, 1e-6), x / scale
    for _ in range(100):
        slope, curvature = slope_and_curvature(x, x @ fitted)
        step = np.linalg.solve(curvature + np.diag(ridge), slope + ridge * fitted)
        fitted -= step / max(1, np.abs(x @ step).max() / 4)
        if np.abs(step).max() < 1e-3:
            break
    return fitted / scale


def logistic(names, x, truth, weight=1.0):
    def derivatives(x, scores):
        chance = 0.5 + 0.5 * np.tanh(scores / 2)
        return x.T @ (weight * (chance - truth)), (x.T * (weight * chance * (1 - chance))) @ x

    fitted = newton(np.c_[x, np.ones(len(x))], derivatives)
    return dict(zip([*names, "bias"], fitted.round(3).tolist(), strict=True))


def fit_dialogue(cases, names):
    """Softmax over each question's candidates."""
    cases = [c for c in cases if c.truth.any()]
    truth = np.concatenate([c.truth / c.truth.sum() for c in cases])
    sizes = np.array([len(c.labels) for c in cases])
    starts = np.cumsum(sizes) - sizes

    def derivatives(x, scores):
        odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
        chance = odds / np.add.reduceat(odds, starts).repeat(sizes)
        means = np.add.reduceat(x * chance[:, None], starts)
        return x.T @ (chance - truth), (x.T * chance) @ x - means.T @ means

    fitted = newton(np.concatenate([c.matrix(names) for c in cases]), derivatives)
    return {name: w for name, w in zip(names, fitted.round(3).tolist(), strict=True) if w}


def leaders(one, match):
    """The best few candidates' places, each with the signals for its confidence."""
    scores = [weights.weighed(signals, match) for signals in one.signals]
    order = np.argsort(scores)[::-1][: len(scores)]
    rivalry = confidence.rivalry([scores[place] for place in order])
    return [(p, one.signals[p] | r) for p, r in zip(order[:5], rivalry, strict=False)]


def fit_coding(cases, names, without=()):
    names, judged = ([n for n in group if n not in without] for group in (names, CONFIDENCE))
    usual = [c for c in cases if c.size in ("usual", "foreign")]
    x, truth = np.vstack([c.matrix(names) for c in usual]), np.hstack([c.truth for c in usual])
    match = logistic(names, x, truth)
    rows = [
        (*(signals[name] for name in judged), c.truth[place], WEIGHT[c.size])
        for c in cases
        for place, signals in leaders(c, match)
    ]
    table = np.array(rows)
    return {"match": match, "confidence": logistic(judged, table[:, :-2], *table[:, -2:].T)}


def predict(cases, fitted):
    return [
        (
            one,
            [
                (one.labels[p], weights.probability(weights.weighed(signals, fitted["confidence"])))
                for p, signals in leaders(one, fitted["match"])[:MAX_NOTES]
            ],
        )
        for one in cases
    ]


def told(predictions, least):
    return [(one.prompt, [id for id, sure in best if sure >= least]) for one, best in predictions]


def lowest_threshold(predictions, size):
    """The original projects and the added ones count equally."""
    batches = [
        [p for p in predictions if (p[0].group in sets.ORIGINAL) == is_original]
        for is_original in (True, False)
    ]
    for least in np.arange(0.03, 1, 0.0025).round(4).tolist():
        measures = [sets.coding_measures(told(batch, least)) for batch in batches]
        quiet, precision = (fmean(m[name] for m in measures) for name in ("quiet", "precision"))
        if quiet >= QUIET[size] and precision >= PRECISION[size]:
            return least
    return 1.0


def validate_coding(title, cases, names, without=(), sizes=SIZES):
    """Report each project with weights and thresholds from the others. Returns the thresholds."""
    groups, predictions = sorted({c.group for c in cases}), []
    for group in groups:
        fitted = fit_coding([c for c in cases if c.group != group], names, without)
        predictions += predict([c for c in cases if c.group == group], fitted)
    thresholds = []
    for size in sizes:
        here, results = [p for p in predictions if p[0].size == size], {}
        for group in groups:
            least = lowest_threshold([p for p in here if p[0].group != group], size)
            results[group] = told([p for p in here if p[0].group == group], least)
        parts = {"all": groups}
        if size == "usual" and not without:
            parts |= {"original": sets.ORIGINAL, "added": set(groups) - set(sets.ORIGINAL)}
        for part, chosen in parts.items():
            measures = sets.coding_measures([r for group in chosen for r in results[group]])
            sets.report(f"{title}, {SIZES[size]:,} memories, {part}", measures)
        thresholds.append([SIZES[size], lowest_threshold(here, size)])
    return thresholds


def validate_dialogue(title, cases, names):
    results = []
    for group in sorted({c.group for c in cases}):
        fitted = fit_dialogue([c for c in cases if c.group != group], names)
        for one in (c for c in cases if c.group == group):
            order = np.argsort(-one.matrix(list(fitted)) @ list(fitted.values()))
            results.append((one.prompt, [one.labels[place] for place in order]))
    sets.report(title, sets.locomo_measures(results))


def remember_embeddings(model):
    """The crowded stores share most of their notes."""
    embed = model.embed
    one = cache(lambda text: embed([text])[0])
    model.embed = lambda texts, *_, **__: [one(text) for text in texts]


def main(folder):
    home, projects = Home.locate(folder / "home"), sets.load(sets.CODING)
    if not embedding.fetch(home):
        sys.exit("The embedding model could not be downloaded.")
    remember_embeddings(embedding.embedder(home))
    fitted = weights.fitted()
    coding = coding_cases(home, folder, projects)
    fitted["common"] = common_terms(projects)
    spoken = dialogue_cases(home, folder, sets.load(sets.LOCOMO))
    for evidence, names in MATCH.items():
        cases = coding[evidence != "words"]
        thresholds = validate_coding(evidence, cases, names)
        fitted[evidence] |= fit_coding(cases, names) | {"thresholds": thresholds}
    if not spoken[True]:
        print(f"No conversations in {sets.LOCOMO}: the weights for session lines stay as they are.")
    for evidence in ("words", "tokens") if spoken[True] else ():
        cases = spoken[evidence != "words"]
        validate_dialogue(f"LoCoMo, {evidence}", cases, DIALOGUE)
        fitted[evidence]["dialogue"] = fit_dialogue(cases, DIALOGUE)
    lines = (f" {json.dumps(name)}: {json.dumps(part)}" for name, part in fitted.items())
    weights.PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    if "--ablations" in sys.argv:
        for title, names in ABLATIONS.items():
            validate_coding(f"without {title}", coding[True], MATCH["tokens"], names, ["usual"])
        validate_coding("words without phrases", coding[False], WORDS, PHRASES, ["usual"])
        for title, names in DIALOGUE_ABLATIONS.items() if spoken[True] else ():
            kept = [name for name in DIALOGUE if name not in names]
            validate_dialogue(f"LoCoMo, without {title}", spoken[True], kept)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

"""Refit memhooks/recall/weights.json, and measure with each set left out of its own fit.

python -m benchmarks.recall_fit [--ablations]

Candidates are gathered with the weights in the file, so run it twice after changing a signal.
"""

import json
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks import recall_cases
from benchmarks import recall_sets as sets
from benchmarks.recall_cases import CROWDED, SMALL, USUAL
from memhooks.base.home import Home
from memhooks.recall import choice, confidence, embedding, weights
from memhooks.recall.models import Embedder
from memhooks.recall.remind import MAX_NOTES

TERMS = ["bm25", "density", "passage_density", "coverage", "shared", "rarest", "unshared"]
PHRASES = ["phrase", "verbatim"]
SPECIFICITY = ["specific", "specific_length", "specific_share"]
TOKENS = ["breadth", "depth", "peaks", "echo", "distinction"]
CUES = ["cue_length", "cue_coverage", "cue_rarity", "cues_matched"]
WORDS = [*TERMS, *PHRASES, *SPECIFICITY, *CUES, "passages", "unknown"]
MATCH = {
    "words": WORDS,
    "vectors": [*WORDS, "length", "likeness"],
    "tokens": [*WORDS, "length", "query_length", "cosine", "typical", "small_talk", *TOKENS],
}
CONFIDENCE = ["score", "rivals", "crowd", "store_size", "unshared"]
WINDOW = ["window_words", "window_meaning", "window_tokens"]
NEIGHBOURS = ["pair_words", "earlier_words", "answer_words", "answer_meaning", *WINDOW]
PAGE = ["page_best", "page_meaning", "page_tokens", "page_lines"]
VOICE = ["first_hand", "question", "when", "opening", "names", "numbers", "past_tense"]
LINE = ["own_words", "length", "likeness", "breadth", "echo", "distinction"]
DIALOGUE = [*LINE, *NEIGHBOURS, *PAGE, *VOICE, "period", "person"]
ABLATIONS = {
    "shared terms": TERMS,
    "how specific terms are": [*SPECIFICITY, "small_talk"],
    "each cue's own words": CUES,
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
SOURCE_WEIGHT = {"own": 1, "foreign": 0.2, "real": 0.2}
OTHER_SIZE_WEIGHT = 0.3
# Each threshold is the lowest that reaches these, by store size and by whether notes have cues.
# Most prompts have no answer among five notes, so precision there only reflects the mix of prompts.
FLOORS = {
    "all": {
        5: {"quiet": 0.95, "silent": 0.98},
        20: {"quiet": 0.93, "silent": 0.96},
        USUAL: {"quiet": 0.95, "precision": 0.85, "silent": 0.93},
        CROWDED: {"quiet": 0.93, "precision": 0.82, "silent": 0.93},
    },
    "no": {
        5: {"quiet": 0.94, "silent": 0.98},
        20: {"quiet": 0.91, "silent": 0.96},
        USUAL: {"quiet": 0.91, "precision": 0.75, "silent": 0.92},
        CROWDED: {"quiet": 0.92, "precision": 0.74, "silent": 0.92},
    },
}
SUFFIX = {"no": "", "all": " and cues"}  # of the name of a set of weights


class Table:
    """The cases as arrays: some with an entry for each case, some for each candidate."""

    def __init__(self, cases):
        self.project, self.source, self.size, self.cues = (
            np.array([getattr(one, name) for one in cases])
            for name in ("project", "source", "size", "cues")
        )
        self.has_answer = np.array([bool(one.prompt["relevant"]) for one in cases])
        self.case = np.arange(len(cases)).repeat([len(one.labels) for one in cases])
        names = sorted({*MATCH["tokens"], *MATCH["vectors"], "store_size"})
        self.signals = dict(zip(names, np.vstack([c.matrix(names) for c in cases]).T, strict=True))
        self.relevant = np.hstack([one.labelled("relevant") for one in cases])
        self.fine = self.relevant | np.hstack([one.labelled("acceptable") for one in cases])
        has_cues = self.signals["cue_length"] > 0
        self.rows = {"no": ~has_cues, "all": has_cues}
        weight = np.array([SOURCE_WEIGHT[source] for source in self.source], float)
        weight[self.size != USUAL] *= OTHER_SIZE_WEIGHT
        # An acceptable note is neither wanted nor wrong.
        self.weight = weight[self.case] * (self.relevant == self.fine)

    def places(self, values):
        """Each candidate's place in its case by those values, from 0 for the highest."""
        places, starts = np.empty(len(values), int), np.searchsorted(self.case, self.case)
        places[np.lexsort((-values, self.case))] = np.arange(len(values)) - starts
        return places

    def total(self, values):
        return np.bincount(self.case, values, len(self.size))

    def rivalry(self, score):
        """`confidence.rivalry`, for all cases at once."""
        odds = np.exp(np.minimum(score, 30))
        others = np.maximum(0, self.total(odds)[self.case] - odds)
        crowd = self.total(odds * (self.places(score) >= 3))[self.case]
        return {
            "score": score,
            "rivals": np.log(confidence.FLOOR + others),
            "crowd": np.log(confidence.FLOOR + crowd),
        }

    def fit(self, signals, names, rows):
        """A logistic model for notes with cues and one for those without, and what they predict."""
        x = np.column_stack([signals[name] for name in names])
        models, predicted = {}, np.zeros(len(x))
        for cues, own in self.rows.items():
            used = rows & own
            model = logistic(names, x[used], self.relevant[used], self.weight[used])
            predicted[own] = (x @ [model.get(name, 0) for name in names] + model["bias"])[own]
            models[cues] = model
        return models, predicted

    def measures(self, told, cases):
        """As `sets.coding_measures`; silent is the share of real prompts that get nothing."""
        own, real = cases & (self.source == "own"), cases & (self.source == "real")
        wrong = self.total(told & ~self.fine)
        return {
            "hit": np.mean(self.total(told & self.relevant)[own & self.has_answer] > 0),
            "quiet": np.mean(wrong[own & ~self.has_answer] == 0),
            "precision": 1 - wrong[own].sum() / max(1, self.total(told)[own].sum()),
            "silent": np.mean(wrong[real] == 0),
        }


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


def logistic(names, x, truth, weight):
    def derivatives(x, scores):
        chance = 0.5 + 0.5 * np.tanh(scores / 2)
        return x.T @ (weight * (chance - truth)), (x.T * (weight * chance * (1 - chance))) @ x

    fitted = newton(np.c_[x, np.ones(len(x))], derivatives).round(3).tolist()
    return {name: w for name, w in zip([*names, "bias"], fitted, strict=True) if w}


def fit_coding(table, cases, names, without=()):
    """The weights fitted on those cases, and every candidate's confidence under them."""
    names, judged = ([n for n in group if n not in without] for group in (names, CONFIDENCE))
    match, score = table.fit(table.signals, names, (cases & (table.size == USUAL))[table.case])
    leaders = cases[table.case] & (table.places(score) < confidence.LEADERS)
    sureness, log_odds = table.fit(table.signals | table.rivalry(score), judged, leaders)
    fitted = {cues: {"match": match[cues], "confidence": sureness[cues]} for cues in match}
    return fitted, 0.5 + 0.5 * np.tanh(log_odds / 2)


def eligible(table, sure):
    """The confidences, with 0 for the candidates that no threshold would let through."""
    places = table.places(sure)
    return sure * (places < MAX_NOTES) * ((places == 0) | (sure >= choice.RUNNER_UP_THRESHOLD))


def thresholds(table, sure, cases, cues):
    """For each size of store, the lowest threshold at which those cases reach the floors."""

    def lowest(size, floors):
        here = cases & (table.size == size) & (table.cues == cues)
        for least in np.arange(0.05, 1, 0.01).round(2).tolist():
            measures = table.measures(sure >= least, here)
            if all(measures[name] >= floor for name, floor in floors.items()):
                return least
        return 1.0

    return [[size, lowest(size, floors)] for size, floors in FLOORS[cues].items()]


def validate_coding(title, table, names, without=(), sizes=(*SMALL, USUAL, CROWDED)):
    """Report each project with weights and thresholds from the others. Returns the thresholds."""
    projects = [table.project == name for name in sorted(set(table.project))]
    sure, least = np.zeros((2, len(table.case)))
    for own in projects:
        sure += fit_coding(table, ~own, names, without)[1] * own[table.case]
    sure = eligible(table, sure)
    for own in projects:
        for cues, rows in table.rows.items():
            at, points = np.array(thresholds(table, sure, ~own, cues)).T
            rows = rows & own[table.case]
            least[rows] = np.interp(table.signals["store_size"][rows], np.log1p(at), points)
    for cues in recall_cases.CUES:
        for size in sizes:
            if (here := (table.cues == cues) & (table.size == size)).any():
                measures = table.measures(sure >= least, here)
                sets.report(f"{title}, {cues} cues, {size:,} memories", measures)
    return {cues: thresholds(table, sure, table.size > 0, cues) for cues in table.rows}


def fit_dialogue(cases, names):
    """Softmax over each question's candidates."""
    cases = [c for c in cases if c.labelled("relevant").any()]
    truth = np.concatenate([c.labelled("relevant") / c.labelled("relevant").sum() for c in cases])
    sizes = np.array([len(c.labels) for c in cases])
    starts = np.cumsum(sizes) - sizes

    def derivatives(x, scores):
        odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
        chance = odds / np.add.reduceat(odds, starts).repeat(sizes)
        means = np.add.reduceat(x * chance[:, None], starts)
        return x.T @ (chance - truth), (x.T * chance) @ x - means.T @ means

    fitted = newton(np.concatenate([c.matrix(names) for c in cases]), derivatives)
    return {name: w for name, w in zip(names, fitted.round(3).tolist(), strict=True) if w}


def validate_dialogue(title, cases, names):
    results = []
    for project in sorted({c.project for c in cases}):
        fitted = fit_dialogue([c for c in cases if c.project != project], names)
        for one in (c for c in cases if c.project == project):
            order = np.argsort(-one.matrix(list(fitted)) @ list(fitted.values()))
            results.append((one.prompt, [one.labels[place] for place in order]))
    sets.report(title, sets.locomo_measures(results))


def remember_embeddings(model):
    """The stores share most of their notes and prompts."""
    embed = model.embed
    one = cache(lambda text: embed([text])[0])
    model.embed = lambda texts, *_, **__: [one(text) for text in texts]
    model.begin = partial(Embedder.begin, model)


def refit(coding, spoken):
    """Both are lists of cases by whether the model was used."""
    fitted, tables = weights.fitted(), {semantic: Table(coding[semantic]) for semantic in coding}
    for evidence, names in MATCH.items():
        table = tables[evidence != "words"]
        points = validate_coding(evidence, table, names)
        for cues, models in fit_coding(table, table.size > 0, names)[0].items():
            fitted[evidence + SUFFIX[cues]] |= models | {"thresholds": points[cues]}
    for evidence in ("words", "tokens"):
        cases = spoken[evidence != "words"]
        validate_dialogue(f"LoCoMo, {evidence}", cases, DIALOGUE)
        fitted[evidence]["dialogue"] = fit_dialogue(cases, DIALOGUE)
    fitted["common"] = recall_cases.common_in_notes(sets.load(sets.CODING))
    fitted["common in prompts"] = recall_cases.common_in_prompts(sets.real_prompts())
    lines = (f" {json.dumps(name)}: {json.dumps(part)}" for name, part in fitted.items())
    weights.PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def ablate(coding, spoken):
    table = Table(coding[True])
    for title, names in ABLATIONS.items():
        validate_coding(f"without {title}", table, MATCH["tokens"], names, [USUAL])
    for title, names in DIALOGUE_ABLATIONS.items():
        kept = [name for name in DIALOGUE if name not in names]
        validate_dialogue(f"LoCoMo, without {title}", spoken[True], kept)


def main(folder):
    if missing := [p for p in (sets.REAL_PROMPTS, sets.HISTORY, sets.LOCOMO) if not p.exists()]:
        sys.exit(f"Fitting needs {missing[0]}, which is not in this repository.")
    if not embedding.fetch(home := Home.locate(folder / "home")):
        sys.exit("The embedding model could not be downloaded.")
    remember_embeddings(embedding.embedder(home))
    coding = recall_cases.coding_cases(home, folder, sets.load(sets.CODING), sets.real_prompts())
    spoken = recall_cases.dialogue_cases(home, folder, sets.load(sets.LOCOMO))
    refit(coding, spoken)
    if "--ablations" in sys.argv:
        ablate(coding, spoken)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

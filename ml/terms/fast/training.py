"""Training the ranker. Every stage learns from what the stage before it made of wordings that it had not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import lightgbm
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ml.contract import Progress, Run
from ml.messages import gettext_noop
from ml.terms.fast import linear, shortlist
from ml.terms.fast.evidence import Evidence
from ml.terms.fast.grams import Texts
from ml.terms.fast.library import Library
from ml.terms.fast.linear import Batch, Linear
from ml.terms.fast.ranker import Ranker, chunk_size, rankings
from ml.terms.fast.retrieval import Candidates, retrieve
from ml.terms.tuning import HeldOut

FINDING = gettext_noop("Finding candidate terms")
WEIGHING = gettext_noop("Learning which words matter")
RANKING = gettext_noop("Learning to choose between candidates")

# Precedents beyond these numbers are still searched and counted, but are not practised on.
MAX_DECIDED = 12_000
MAX_SYNONYMS = 1_500
MIN_EXAMPLES = 10
MIN_EXAMPLES_FOR_TREES = 150
EVIDENCE_FOLDS = 10
FOLDS = 5
BATCH_QUERIES = 16
SYNONYM_WEIGHT = 0.5
# Each practice wording appears again without its right terms, to teach what "none fits" looks like.
WITHHELD_SHARE = 0.25
WITHHELD_WEIGHT = 0.2
MAX_TREES = 250
TREE_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.08,
    "min_data_in_leaf": 30,
    "min_sum_hessian_in_leaf": 2,
    "lambda_l2": 20,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


@dataclass
class Practice:
    """The precedents that the rankers practise on, by their numbers in the library."""

    library: Library
    precedents: NDArray
    queries: Texts
    evidence_folds: NDArray
    folds: NDArray
    weights: NDArray

    def is_answer(self, query: NDArray, term: NDArray) -> NDArray:
        return self.library.answers[self.precedents[query], term] > 0


def train(library: Library, run: Run) -> tuple[Ranker, list[HeldOut]]:
    """The ranker, and a held-out ranking for each decided wording that it practised on."""
    rng = np.random.default_rng(run.seed)
    practice = _practice(library, rng)
    found = _find_candidates(practice, run) if len(practice.precedents) >= MIN_EXAMPLES else None
    if found is None:
        return Ranker(Evidence(library), Linear.prior(), None), []
    model, kept = _fit_linear(practice, *found, rng, run)
    del found
    if len(practice.precedents) >= MIN_EXAMPLES_FOR_TREES:
        trees, probabilities = _fit_trees(practice, kept, rng, run)
    else:
        trees, probabilities = None, linear.shares(kept.query, kept.features["score"])
    pairs = [library.pairs[number] for number in practice.precedents]
    ranked = rankings([pair.key for pair in pairs], practice.queries, kept, probabilities, library)
    decided = np.flatnonzero(library.is_decided[practice.precedents])
    return Ranker(Evidence(library), model, trees), [HeldOut.of(ranked[n], pairs[n], library.known) for n in decided]


def _practice(library: Library, rng: np.random.Generator) -> Practice:
    decided = rng.permutation(np.flatnonzero(library.is_decided))[:MAX_DECIDED]
    synonyms = rng.permutation(np.flatnonzero(~library.is_decided))[:MAX_SYNONYMS]
    precedents = np.concatenate([decided, synonyms])
    keys = library.precedents.keys[precedents]
    _, distinct = np.unique(keys, return_inverse=True)
    evidence_folds = rng.permutation(len(keys))[distinct] % EVIDENCE_FOLDS
    weights = np.where(library.is_decided[precedents], 1, SYNONYM_WEIGHT).astype(np.float32)
    return Practice(library, precedents, Texts(keys.tolist()), evidence_folds, evidence_folds % FOLDS, weights)


def _find_candidates(practice: Practice, run: Run) -> tuple[Candidates, list[Batch]] | None:
    library, parts, numbers, batches, done = practice.library, [], [], [], 0
    for fold in np.unique(practice.evidence_folds):
        members = np.flatnonzero(practice.evidence_folds == fold)
        evidence = Evidence(library, frozenset(practice.queries.keys[members]))
        for chunk in np.array_split(members, -(-len(members) // chunk_size(library))):
            run.report(Progress(FINDING, 0.05 + 0.35 * done / len(practice.precedents)))
            done += len(chunk)
            queries = Texts(practice.queries.keys[chunk].tolist())
            candidates, overlap = retrieve(queries, evidence)
            if not len(candidates.query):
                continue
            lexical = linear.summed(linear.lexical_features(queries, candidates, overlap, library))
            query = chunk[candidates.query]
            is_answer = practice.is_answer(query, candidates.term)
            starts = np.flatnonzero(np.diff(candidates.query // BATCH_QUERIES)) + 1
            for rows in np.split(np.arange(len(query)), starts):
                batches.append(Batch.of(candidates.take(rows), lexical[rows], query[rows], is_answer[rows]))
            parts.append(candidates)
            numbers.append(chunk)
    return (Candidates.join(parts, numbers), batches) if parts else None


def _fit_linear(
    practice: Practice, candidates: Candidates, batches: list[Batch], rng: np.random.Generator, run: Run
) -> tuple[Linear, Candidates]:
    """Model n leaves out fold n, and the last leaves out nothing."""

    def report(done: float) -> None:
        run.report(Progress(WEIGHING, 0.4 + 0.15 * done))

    weights = (practice.folds[:, None] != np.arange(FOLDS + 1)) * practice.weights[:, None]
    model, scores, parts = linear.fit(batches, list(candidates.features), weights, rng, report)
    own = np.arange(len(candidates.query)), practice.folds[candidates.query]
    return model, shortlist.shortlist(
        practice.queries, candidates, np.concatenate(scores)[own], np.concatenate(parts)[own]
    )


def _fit_trees(
    practice: Practice, kept: Candidates, rng: np.random.Generator, run: Run
) -> tuple[lightgbm.Booster, NDArray]:
    is_answer = practice.is_answer(kept.query, kept.term)
    withheld = kept.take(np.flatnonzero(~is_answer & (rng.random(len(practice.folds)) < WITHHELD_SHARE)[kept.query]))
    features = np.vstack(
        [shortlist.describe(practice.queries, part, practice.library) for part in (kept, withheld) if len(part.query)]
    )
    query = np.concatenate([kept.query, withheld.query])
    is_real = np.arange(len(query)) < len(kept.query)
    labels = np.concatenate([is_answer, np.zeros(len(withheld.query), bool)])
    weights = practice.weights[query] * np.where(is_real, 1, WITHHELD_WEIGHT)
    settings = TREE_SETTINGS | {"seed": run.seed, "num_leaves": int(np.clip(len(practice.folds) / 100, 6, 24))}
    data = lightgbm.Dataset(features, labels, weight=weights, init_score=features[:, 0], params=settings)

    def reporter(start: float, span: float) -> Callable[[lightgbm.callback.CallbackEnv], None]:
        def report(state: lightgbm.callback.CallbackEnv) -> None:
            loss = state.evaluation_result_list[0][2] if state.evaluation_result_list else None
            run.report(Progress(RANKING, start + span * state.iteration / state.end_iteration, loss))

        return report

    folds = practice.folds[query]
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    stop = lightgbm.early_stopping(20, verbose=False)
    trial = lightgbm.cv(settings, data, MAX_TREES, splits, callbacks=[reporter(0.55, 0.3), stop], return_cvbooster=True)
    boosters = trial["cvbooster"]
    count = boosters.best_iteration if boosters.best_iteration > 0 else MAX_TREES
    scores = features[:, 0].astype(float)
    for booster, (_, rows) in zip(boosters.boosters, splits, strict=True):
        scores[rows] += booster.predict(features[rows], raw_score=True, num_iteration=count)
    return lightgbm.train(settings, data, count, callbacks=[reporter(0.85, 0.1)]), expit(scores[is_real])

"""The second ranker: boosted trees that correct the linear ranker's log odds."""

from collections.abc import Callable
from typing import cast

import lightgbm
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ml.contract import Progress, Run
from ml.messages import gettext_noop
from ml.terms.fast import shortlist
from ml.terms.fast.practice import Practice
from ml.terms.fast.retrieval import Candidates

RANKING = gettext_noop("Learning to choose between candidates")

# Some practice wordings appear again without their right terms, to teach what "none fits" looks like.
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


def fit_trees(
    practice: Practice, kept: Candidates, rng: np.random.Generator, run: Run
) -> tuple[lightgbm.Booster, NDArray]:
    """The trees, and each candidate's probability from trees that were grown without its fold."""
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
    boosters = cast(lightgbm.CVBooster, trial["cvbooster"])
    count = boosters.best_iteration if boosters.best_iteration > 0 else MAX_TREES
    scores = features[:, 0].astype(float)
    for booster, (_, rows) in zip(boosters.boosters, splits, strict=True):
        scores[rows] += booster.predict(features[rows], raw_score=True, num_iteration=count)
    return lightgbm.train(settings, data, count, callbacks=[reporter(0.85, 0.1)]), expit(scores[is_real])

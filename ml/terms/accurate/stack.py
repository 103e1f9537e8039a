"""Combining the cheap stage's probabilities with BERT's similarities. Both must come from held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from ml.terms.accurate.matcher import SHARPNESS
from ml.terms.answers import Ranking
from ml.terms.calibration import fit_logistic
from ml.terms.tuning import HeldOut

# Both steps start from the cheap stage's own answer, and leave it only as far as the evidence goes.
PRIOR_STRENGTH = 4.0
TYPICAL_SIMILARITY = 0.7
_FLOOR = 1e-5


@dataclass(frozen=True)
class Stack:
    """`sharing` weighs candidates against each other. `belonging` turns that into a probability for each, since an
    answer may have several terms or none."""

    sharing: list[float]
    belonging: list[float]

    @staticmethod
    def fit(cases: Sequence[HeldOut], opinions: Sequence[NDArray]) -> Stack:
        scores = [_scores(case.ranking, opinion) for case, opinion in zip(cases, opinions, strict=True)]
        right = [np.isin(case.ranking.terms[: len(own)], case.labels) for case, own in zip(cases, scores, strict=True)]
        sharing = _fit_softmax(scores, right)
        signals = np.vstack([_signals(own, sharing) for own in scores])
        prior = np.eye(signals.shape[1])[0]
        return Stack(sharing, fit_logistic(signals, np.concatenate(right), prior, strength=PRIOR_STRENGTH))

    def rescored(self, ranking: Ranking, opinion: NDArray) -> Ranking:
        probabilities = expit(_signals(_scores(ranking, opinion), self.sharing) @ self.belonging)
        return ranking.rescored([*probabilities, *ranking.probabilities[len(probabilities) :]])

    def favourite(self, ranking: Ranking, opinion: NDArray) -> str:
        """The candidate that BERT would choose by itself."""
        return ranking.terms[int(np.argmax(opinion @ self.sharing[1:]))]


def _scores(ranking: Ranking, opinion: NDArray) -> NDArray:
    probabilities = np.clip(ranking.probabilities[: len(opinion)], _FLOOR, 1 - _FLOOR)
    return np.column_stack([np.log(probabilities), SHARPNESS * (opinion - TYPICAL_SIMILARITY)])


def _signals(scores: NDArray, sharing: list[float]) -> NDArray:
    """The cheap stage's log odds; a candidate's share before BERT, with it, and by BERT alone; BERT's similarities."""
    cheap = scores[:, 0]
    before, after, alone = (
        softmax(own).clip(_FLOOR, 1 - _FLOOR) for own in (cheap, scores @ sharing, scores[:, 1:] @ sharing[1:])
    )
    columns = [logit(np.exp(cheap)), np.ones(len(cheap)), logit(before), logit(after), np.log(after / before)]
    return np.column_stack([*columns, logit(alone), scores[:, 1:]])


def _fit_softmax(scores: Sequence[NDArray], right: Sequence[NDArray]) -> list[float]:
    rows, is_right = np.vstack(scores), np.concatenate(right)
    case = np.repeat(np.arange(len(scores)), [len(own) for own in scores])
    wanted = np.bincount(case, is_right)[case]
    prior = np.eye(rows.shape[1])[0]

    def loss(weights: NDArray) -> tuple[float, NDArray]:
        totals, moved = rows @ weights, weights - prior
        log_shares = totals - np.logaddexp.reduceat(totals, np.flatnonzero(np.diff(case, prepend=-1)))[case]
        value = PRIOR_STRENGTH / 2 * moved @ moved - log_shares @ is_right
        return value, PRIOR_STRENGTH * moved + rows.T @ (wanted * np.exp(log_shares) - is_right)

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x.tolist()

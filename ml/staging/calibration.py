"""Probabilities of the four stages from the reader's answer and CNNSAD's, by a small logistic model."""

from collections.abc import Sequence

import numpy as np

from ml.staging.groups import STAGES
from ml.staging.reader import MISSING_N, MISSING_T, Reading

# Before any training: how far to trust the reader's stage when it is stated, inferred, in doubt or incomplete; how
# much less likely each step away from it is; the weight of CNNSAD's logit; and a bias for each stage.
PRESET = (3.0, 2.0, 1.0, 0.3, 0.6, 0.3, 0.0, 0.0, 0.0, 0.0)
PULL_TO_PRESET = 1.0


def is_incomplete(reading: Reading) -> bool:
    return not reading.stated and (MISSING_T in reading.reasons or MISSING_N in reading.reasons)


def features(reading: Reading | None, logits: np.ndarray | None) -> np.ndarray:
    """A row for each stage, a column for each weight."""
    table = np.zeros((len(STAGES), len(PRESET)))
    if reading and reading.stage:
        own = STAGES.index(reading.stage)
        table[own, 3 if is_incomplete(reading) else 2 if reading.reasons else 0 if reading.stated else 1] = 1
        table[:, 4] = -np.abs(np.arange(len(STAGES)) - own)
    if logits is not None:
        table[:, 5] = logits
        table[:, 6:] = np.eye(len(STAGES))
    return table


def probabilities(tables: np.ndarray, weights: Sequence[float] | np.ndarray) -> np.ndarray:
    scores = tables @ np.asarray(weights)
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def fit(tables: Sequence[np.ndarray], stages: Sequence[str]) -> list[float]:
    """Maximum likelihood, pulled towards the preset so that a few examples cannot do harm."""
    if not tables:
        return list(PRESET)
    from scipy.optimize import minimize  # slow to import, and not needed for the untrained model

    stacked = np.stack(tables)
    truth = np.eye(len(STAGES))[[STAGES.index(stage) for stage in stages]]

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        predicted, away = probabilities(stacked, weights), weights - PRESET
        value = -np.log((predicted * truth).sum(axis=1) + 1e-12).sum() + PULL_TO_PRESET * away @ away / 2
        return value, np.einsum("es,esw->w", predicted - truth, stacked) + PULL_TO_PRESET * away

    return minimize(cost, PRESET, jac=True, method="L-BFGS-B").x.tolist()

"""From held-out answers to calibrated confidences, a flagging threshold and the curve that an admin picks from."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from ml.contract import Json

TARGET_ACCURACY = 0.95
# Standard errors between the held-out accuracy and the target, so that the target also holds on new data.
MARGIN = 1.645
# The calibration counts for half as many answers as it was fitted on, up to this many.
MAX_CALIBRATION_WORTH = 300
# A thinner slice saves little work, and may look right by luck.
MIN_PASSED, MIN_PASSED_SHARE = 30, 0.05
CURVE_POINTS = 30
MIN_CURVE_ANSWERS = 50
# Stand-in confidences for answers that no threshold affects.
ALWAYS_FLAGGED, NEVER_FLAGGED = -1.0, 2.0


def fit_logistic(
    features: NDArray, right: ArrayLike, prior: ArrayLike, weights: ArrayLike = 1.0, strength: float = 3.0
) -> list[float]:
    """Coefficients that stay near `prior` until there is evidence, so that a handful of answers is harmless."""
    from scipy.optimize import minimize  # only training needs it

    outcome, start, weight = np.asarray(right, float), np.asarray(prior, float), np.asarray(weights, float)

    def loss(coefficients: NDArray) -> tuple[float, NDArray]:
        scores, moved = features @ coefficients, coefficients - start
        value = np.sum(weight * (np.logaddexp(0, scores) - outcome * scores)) + strength / 2 * moved @ moved
        return value, features.T @ (weight * (expit(scores) - outcome)) + strength * moved

    return minimize(loss, start, jac=True, method="L-BFGS-B").x.tolist()


def choose_threshold(confidences: ArrayLike, right: ArrayLike) -> float | None:
    """The lowest calibrated confidence from which answers are surely right enough, or None if there is none.

    Give only the answers that no other check flags. Counting alone would need thousands of decisions before it
    passed anything, so the count is pooled with what the calibration, fitted on all answers, expects of them.
    """
    order = np.argsort(-np.asarray(confidences, float), kind="stable")
    ranked = np.asarray(confidences, float)[order]
    count = np.arange(1, len(order) + 1)
    counted = np.cumsum(np.asarray(right, float)[order]) / count
    expected = np.cumsum(ranked.clip(0, 0.99)) / count
    worth = min(len(order) / 2, MAX_CALIBRATION_WORTH)
    pooled = (count * counted + worth * expected) / (count + worth)
    lower = pooled - MARGIN * np.sqrt(pooled * (1 - pooled) / (count + worth))
    # A threshold cannot part equal confidences.
    last_of_equals = np.diff(ranked, append=-1) != 0
    enough = count >= max(MIN_PASSED, MIN_PASSED_SHARE * len(order))
    safe = ranked[(np.minimum(lower, counted) >= TARGET_ACCURACY) & enough & last_of_equals]
    return float(safe[-1]) if len(safe) else None


def curve(confidences: ArrayLike, right: ArrayLike, chosen: float | None) -> list[Json]:
    """Errors caught against share reviewed, by rising threshold, with the `chosen` one among the points."""
    confidence, wrong = np.asarray(confidences, float), ~np.asarray(right, bool)
    adjustable = confidence[(confidence >= 0) & (confidence <= 1)]
    if len(adjustable) < MIN_CURVE_ANSWERS:
        return []
    thresholds = set(np.quantile(adjustable, np.linspace(0, 1, CURVE_POINTS, endpoint=False), method="lower").tolist())
    points = []
    for threshold in sorted(thresholds if chosen is None else thresholds | {chosen}):
        flagged = confidence < threshold
        points.append(
            {
                "threshold": threshold,
                "reviewed": round(float(flagged.mean()), 4),
                "caught": round(float(flagged[wrong].mean()), 4) if wrong.any() else 1.0,
                "unflagged_accuracy": round(float(1 - wrong[~flagged].mean()), 4),
            }
        )
    return points

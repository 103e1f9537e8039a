"""Learning a `Policy` from held-out rankings, and summarising how well it does on them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.contract import Json
from ml.messages import gettext_noop
from ml.terms import answers, calibration, metrics
from ml.terms.answers import Policy, Ranking
from ml.terms.known import Known, Pair

MIN_ANSWERS = 50
# Exact matches start with this many right answers to their credit, so a few slips change nothing.
EXACT_PRIOR = 100

FLAGS_ALL = gettext_noop(
    "There are too few confirmed answers, or too many errors among them, to pass suggestions without review. "
    "Everything but exact matches is flagged. Review more terms, then train again."
)
HELD_OUT = gettext_noop("The figures come from confirmed wordings, each answered without having learnt from it.")


class HeldOut(NamedTuple):
    """A ranking by a model that had not seen the key, and the confirmed answer."""

    ranking: Ranking
    labels: tuple[str, ...]

    @staticmethod
    def of(ranking: Ranking, pair: Pair, known: Known) -> HeldOut:
        """A term that the vocabulary lacks cannot be part of the right answer."""
        return HeldOut(ranking, tuple(term for term in known.terms_named(pair.labels) if term in known.key_of))


def tune(held_out: Sequence[HeldOut], known: Known) -> tuple[Policy, Json]:
    """The policy, and the summary for the manifest: `threshold`, `metrics`, `curve` and `notes`."""
    is_listed = np.array([bool(answers.listed_answer(case.ranking, known, Policy())) for case in held_out], bool)
    policy = _calibrated(list(compress(held_out, ~is_listed)))
    gold = [case.labels for case in held_out]
    lenient = _answers(held_out, known, replace(policy, threshold=0.0))
    right = np.array(metrics.rightness(lenient, gold), bool)
    confidences = np.where(is_listed, calibration.NEVER_FLAGGED, [output["confidence"] for output in lenient])
    confidences[[output["flagged"] for output in lenient]] = calibration.ALWAYS_FLAGGED

    exact = confidences == calibration.NEVER_FLAGGED
    ranked = ~is_listed & (confidences >= 0)
    threshold = calibration.choose_threshold(confidences[ranked], right[ranked])
    # Exact matches may not hide the model's errors, but their own errors count.
    if right[exact].sum() + EXACT_PRIOR < calibration.TARGET_ACCURACY * (exact.sum() + EXACT_PRIOR):
        support = np.array([_support(case, output) for case, output in zip(held_out, lenient, strict=True)])
        exact_from, threshold = _with_unreliable_exact_matches(confidences, right, support, threshold)
        overruled = exact & (support < exact_from)
        confidences[overruled] = calibration.ALWAYS_FLAGGED
        policy = replace(policy, exact_from=exact_from, overruled_accuracy=float(np.mean([*right[overruled], 0, 1])))
    policy = replace(policy, threshold=threshold)
    return policy, {
        "threshold": threshold,
        "metrics": metrics.summarise(_answers(held_out, known, policy), gold),
        "curve": calibration.curve(confidences, right, threshold),
        "notes": [HELD_OUT] * bool(held_out) + [FLAGS_ALL] * (threshold is None),
    }


def _calibrated(held_out: Sequence[HeldOut]) -> Policy:
    policy = _with_cutoffs(held_out) if len(held_out) >= MIN_ANSWERS else Policy()
    if not held_out:
        return policy
    choices = [answers.choose(case.ranking, policy) for case in held_out]
    right = [set(choice.labels) == set(case.labels) for choice, case in zip(choices, held_out, strict=True)]
    signals = np.array([choice.signals for choice in choices], float)
    return replace(policy, calibration=calibration.fit_logistic(signals, right, policy.calibration))


def _support(case: HeldOut, output: Json) -> float:
    return case.ranking.probability_of(output["labels"][0]) if output["labels"] else 0.0


def _with_unreliable_exact_matches(
    confidences: NDArray, right: NDArray, support: NDArray, threshold_without: float | None
) -> tuple[float, float | None]:
    """Where doctors overrule exact matches, as with near-duplicate codes, those need the ranker's support too.

    Returns the least support that keeps the target at little cost, and the threshold that goes with it.
    """
    if threshold_without is not None:
        exact = confidences == calibration.NEVER_FLAGGED
        passed_without = np.sum(~exact & (confidences >= threshold_without))
        for exact_from in (0.0, 0.5, 0.8):
            counted = (confidences >= 0) & ~(exact & (support < exact_from))
            threshold = calibration.choose_threshold(confidences[counted], right[counted])
            if threshold is not None and np.sum(~exact & (confidences >= threshold)) >= 0.95 * passed_without:
                return exact_from, max(threshold, threshold_without)
    return 2.0, threshold_without


def _answers(held_out: Sequence[HeldOut], known: Known, policy: Policy) -> list[Json]:
    """As for wordings that nobody has decided."""
    return [
        answers.listed_answer(case.ranking, known, policy) or answers.ranked_answer(case.ranking, policy)
        for case in held_out
    ]


def _with_cutoffs(held_out: Sequence[HeldOut]) -> Policy:
    """F1 alone would hedge with extra terms and withhold doubtful ones, so whole answers count as much."""

    def merit(trial: Policy) -> float:
        pairs = [(set(answers.likely_terms(case.ranking, trial)), set(case.labels)) for case in held_out]
        found = sum(len(given & wanted) for given, wanted in pairs)
        f1 = 2 * found / max(1, sum(len(given) + len(wanted) for given, wanted in pairs))
        return f1 + sum(given == wanted for given, wanted in pairs) / len(pairs) / 2

    # Where answers are single terms, a second likely candidate is a rival and not an addition.
    several = sum(len(case.labels) > 1 for case in held_out) > len(held_out) / 100
    grid = product((0.15, 0.2, 0.25), (0.7, 0.6, 0.5, 0.45, 0.4, 0.35) if several else (2.0,))
    return max((Policy(first, others) for first, others in grid), key=merit)

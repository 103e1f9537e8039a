"""Learning a `Policy` from held-out rankings, and summarising how well it does on them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ml.contract import Json
from ml.messages import gettext_noop
from ml.terms import answers, calibration, metrics
from ml.terms.answers import Policy, Ranking
from ml.terms.known import Known

MIN_ANSWERS = 50
# How many exact matches it takes to outweigh the assumption that they are right.
EXACT_PRIOR = 10

FLAGS_ALL = gettext_noop(
    "There are too few confirmed answers, or too many errors among them, to pass suggestions without review. "
    "Everything but exact matches is flagged. Review more terms, then train again."
)
HELD_OUT = gettext_noop("The figures come from confirmed wordings, each answered without having learnt from it.")


class HeldOut(NamedTuple):
    """A ranking by a model that had not seen the key, and the confirmed answer."""

    ranking: Ranking
    labels: tuple[str, ...]


def tune(held_out: Sequence[HeldOut], known: Known) -> tuple[Policy, Json]:
    """The policy, and the summary for the manifest: `threshold`, `metrics`, `curve` and `notes`."""
    policy = Policy(unused_term_accuracy=_unused_term_accuracy(held_out, known))
    ranked = [case for case in held_out if not answers.listed_answer(case.ranking, known, policy)]
    if len(ranked) >= MIN_ANSWERS:
        policy = _with_cutoffs(policy, ranked)
    if ranked:
        choices = [answers.choose(case.ranking, policy) for case in ranked]
        right = [set(choice.labels) == set(case.labels) for choice, case in zip(choices, ranked, strict=True)]
        signals = np.array([choice.signals for choice in choices], float)
        policy = replace(policy, calibration=calibration.fit_logistic(signals, right, policy.calibration))

    gold = [case.labels for case in held_out]
    lenient = _answers(held_out, known, replace(policy, threshold=0.0))
    is_right = np.array(metrics.rightness(lenient, gold), bool)
    is_listed = np.array([bool(known.listed(known.completed(case.ranking.key))) for case in held_out], bool)
    is_listed |= np.array([bool(known.listed(case.ranking.key)) for case in held_out], bool)
    confidences = np.where(is_listed, 2.0, [output["confidence"] for output in lenient])
    confidences[[output["flagged"] for output in lenient]] = -1
    # Exact matches may not hide the model's errors, but their own errors count against it.
    counted = (confidences >= 0) & (~is_listed | (is_right[is_listed].sum() < 0.95 * is_listed.sum()))
    threshold = calibration.choose_threshold(confidences[counted], is_right[counted])
    policy = replace(policy, threshold=threshold if threshold is not None and threshold <= 1 else None)
    return policy, {
        "threshold": policy.threshold,
        "metrics": metrics.summarise(_answers(held_out, known, policy), gold),
        "curve": calibration.curve(confidences, is_right, policy.threshold),
        "notes": [HELD_OUT] * bool(held_out) + [FLAGS_ALL] * (policy.threshold is None),
    }


def _answers(held_out: Sequence[HeldOut], known: Known, policy: Policy) -> list[Json]:
    """As for wordings that nobody has decided."""
    return [
        answers.listed_answer(case.ranking, known, policy) or answers.ranked_answer(case.ranking, policy)
        for case in held_out
    ]


def _with_cutoffs(policy: Policy, held_out: Sequence[HeldOut]) -> Policy:
    """F1 alone would hedge with extra terms and withhold doubtful ones, so whole answers count as much."""

    def merit(trial: Policy) -> float:
        pairs = [(set(answers.likely_terms(case.ranking, trial)), set(case.labels)) for case in held_out]
        found = sum(len(given & wanted) for given, wanted in pairs)
        f1 = 2 * found / max(1, sum(len(given) + len(wanted) for given, wanted in pairs))
        return f1 + sum(given == wanted for given, wanted in pairs) / len(pairs) / 2

    grid = product((0.1, 0.15, 0.2, 0.3), (0.7, 0.6, 0.5, 0.45, 0.4, 0.35))
    return max((replace(policy, first_from=first, others_from=others) for first, others in grid), key=merit)


def _unused_term_accuracy(held_out: Sequence[HeldOut], known: Known) -> float:
    """Large code lists hold near-duplicates that coders avoid, and there an exact match is often overruled."""
    uses = {}
    for pair in set(known.pairs):
        for label in pair.labels:
            uses.setdefault(label, set()).add(pair.key)
    right = [
        case.labels == (terms[0],)
        for case in held_out
        if (terms := known.listed(case.ranking.key)) and not uses.get(terms[0], set()) - {case.ranking.key}
    ]
    return (sum(right) + EXACT_PRIOR * answers.EXACT_CONFIDENCE) / (len(right) + EXACT_PRIOR)

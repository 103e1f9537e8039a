"""Scores of term conversion. A score with nothing to count is left out."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ml.contract import Json

CHECK_RATE = 0.3
CALIBRATION_BINS = 10

Gold = Sequence[Collection[str]]


def rightness(outputs: Sequence[Json], gold: Gold) -> list[bool]:
    """An answer is right when its whole set of terms is."""
    return [set(output["labels"]) == set(labels) for output, labels in zip(outputs, gold, strict=True)]


def summarise(outputs: Sequence[Json], gold: Gold) -> dict[str, float]:
    right = rightness(outputs, gold)
    confidences = [output["confidence"] for output in outputs]
    pairs = [(output, set(labels)) for output, labels in zip(outputs, gold, strict=True)]
    found = sum(len(labels.intersection(output["labels"])) for output, labels in pairs)
    in_top_5 = sum(len(labels.intersection(output["candidates"][:5])) for output, labels in pairs)
    given = sum(len(set(output["labels"])) for output in outputs)
    wanted = sum(len(labels) for _, labels in pairs)
    unflagged = [is_right for output, is_right in zip(outputs, right, strict=True) if not output["flagged"]]
    least_confident = sorted(range(len(right)), key=confidences.__getitem__)[: round(CHECK_RATE * len(right))]
    ratios = {
        "precision": (found, given),
        "recall": (found, wanted),
        "f1": (2 * found, given + wanted),
        "accuracy": (sum(right), len(right)),
        "top5_recall": (in_top_5, wanted),
        "unflagged_share": (len(unflagged), len(right)),
        "unflagged_accuracy": (sum(unflagged), len(unflagged)),
        "wdr_at_30": (sum(not right[index] for index in least_confident), right.count(False)),
        "calibration_error": (_miscalibration(confidences, right), len(right)),
    }
    return {name: round(part / whole, 4) for name, (part, whole) in ratios.items() if whole}


def _miscalibration(confidences: Sequence[float], right: Sequence[bool]) -> float:
    """The gap between right answers expected and right answers counted, summed over bins of confidence."""
    gaps: dict[int, float] = defaultdict(float)
    for confidence, is_right in zip(confidences, right, strict=True):
        gaps[min(int(confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)] += confidence - is_right
    return sum(map(abs, gaps.values()))

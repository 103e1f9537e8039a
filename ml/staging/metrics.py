"""Scoring suggested stages against confirmed ones."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from ml.contract import Json


def is_right(output: Json, target: Json) -> bool:
    """By stage, or by all of T, N and M when the target has only those."""
    if "stage" not in target:
        return all(_category_right(output, target, letter) for letter in "tnm" if target.get(letter))
    # Without a stage, the substage tells stage 0 and occult carcinoma from no answer.
    return output["stage"] == target["stage"] and (
        bool(target["stage"]) or output["substage"] == target.get("substage")
    )


def summarise(outputs: Sequence[Json], targets: Sequence[Json]) -> dict[str, float]:
    """Each share is over the examples that it applies to, and is left out if there are none."""
    shares: dict[str, list[bool]] = defaultdict(list)
    gaps: dict[int, list[float]] = defaultdict(list)
    for output, target in zip(outputs, targets, strict=True):
        right = is_right(output, target)
        shares["accuracy"].append(right)
        shares["unflagged"].append(not output["flagged"])
        if not output["flagged"]:
            shares["unflagged_accuracy"].append(right)
        categories = {letter: _category_right(output, target, letter) for letter in "tnm" if target.get(letter)}
        for letter, category_right in categories.items():
            shares[f"{letter}_accuracy"].append(category_right)
        if len(categories) == 3:
            shares["tnm_accuracy"].append(all(categories.values()))
        if target.get("stage") and output["stage"]:
            gaps[int(output["confidence"] * 10)].append(output["confidence"] - right)
    summary = {name: fmean(values) for name, values in shares.items()}
    if gaps:
        summary["calibration_error"] = sum(abs(sum(gap)) for gap in gaps.values()) / sum(map(len, gaps.values()))
    return {name: round(value, 4) for name, value in summary.items()}


def _category_right(output: Json, target: Json, letter: str) -> bool:
    """T2a is right where the target says only T2."""
    return (output[letter] or "").startswith(target[letter])

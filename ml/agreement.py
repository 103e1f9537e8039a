"""How far raters agree: Fleiss' and Cohen's Kappa, Krippendorff's alpha and the sign test, with 95% intervals.

statsmodels and scipy take a second to import, so that waits until a figure is asked for.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ml.contract import Json
from ml.messages import InputError, gettext_noop
from ml.ratings import Rating, known_order, read_ratings

Weights = Literal["linear", "quadratic"]

MAX_RATERS = 100
# For each item, alpha costs the square of the number of categories. This allows 50,000 items in 20 categories.
_MAX_TABLE_CELLS = 20_000_000
_RESAMPLES = 1000
_FEWEST_RESAMPLES = 200

TOO_FEW_ITEMS = gettext_noop("Undefined: fewer than two items were rated by more than one rater.")
ONE_CATEGORY = gettext_noop("Undefined: every rating is the same, so agreement cannot be told apart from chance.")

# The bands of Landis and Koch (1977), by their upper ends.
_STRENGTHS = (
    (0.0, gettext_noop("No better than chance")),
    (0.2, gettext_noop("Slight agreement")),
    (0.4, gettext_noop("Fair agreement")),
    (0.6, gettext_noop("Moderate agreement")),
    (0.8, gettext_noop("Substantial agreement")),
    (np.inf, gettext_noop("Almost perfect agreement")),
)


@dataclass(frozen=True)
class Estimate:
    """A figure from `n` items. `reading` is its strength in plain words or, if `value` is None, the reason for that.

    `low` and `high` are also None where the data show no variation to draw an interval from, as in perfect agreement.
    """

    value: float | None
    low: float | None
    high: float | None
    n: int
    reading: str


@dataclass(frozen=True)
class SignTest(Estimate):
    """`value` is the share of wins among the `n` wins and losses, and `p` is two-sided."""

    p: float | None


def fleiss(ratings: Sequence[Rating]) -> Estimate:
    """Fleiss' Kappa, with a bootstrap interval.

    It needs the same number of ratings for each item, so items with missing ratings are left out, and `n` says how
    many remain. If under a fifth of the items have the fullest number of ratings, as when one rater stopped at the
    start, it takes the next number down that a fifth have. Krippendorff's alpha uses every item.
    """
    from statsmodels.stats.inter_rater import fleiss_kappa

    counts = _counts(ratings, None)
    if len(counts):
        totals = counts.sum(axis=1)
        items = np.bincount(totals)
        enough = min(max(2, len(counts) / 5), int(items.max()))
        counts = counts[totals == np.flatnonzero(items >= enough)[-1]]
    return _bootstrapped(fleiss_kappa, counts)


def krippendorff_alpha(ratings: Sequence[Rating], order: Sequence[Hashable] | None = None) -> Estimate:
    """Alpha over the items with two ratings or more, with a bootstrap interval. Ordinal if given `order`."""
    return _bootstrapped(lambda counts: _alpha(counts, ordinal=bool(order)), _counts(ratings, order))


def cohen(
    first: Sequence[Hashable],
    second: Sequence[Hashable],
    order: Sequence[Hashable] | None = None,
    weights: Weights | None = None,
) -> Estimate:
    """Cohen's Kappa for two raters' ratings of the same items, with its large-sample interval.

    An item that either rated None is left out. `weights` go by position in `order`, which they require.
    """
    from statsmodels.stats.inter_rater import cohens_kappa

    if weights and not order:
        raise ValueError("weights need an order")
    pairs = [pair for pair in zip(first, second, strict=True) if None not in pair]
    used = list(dict.fromkeys(category for pair in pairs for category in pair))
    if reason := _why_undefined(len(pairs), len(used)):
        return Estimate(None, None, None, len(pairs), reason)
    place = {category: index for index, category in enumerate(order or used)}
    table = np.zeros((len(place), len(place)))
    np.add.at(table, ([place[one] for one, _ in pairs], [place[other] for _, other in pairs]), 1)
    with np.errstate(invalid="ignore", divide="ignore"):  # a rater who never varies has no variance
        result = cohens_kappa(table, wt=weights)
    return _estimate(result.kappa, result.kappa_low, result.kappa_upp, len(pairs))


def sign_test(wins: int, losses: int) -> SignTest:
    """The exact binomial test, with the Clopper-Pearson interval. Ties play no part in it."""
    from scipy.stats import binomtest

    if wins + losses == 0:
        return SignTest(None, None, None, 0, gettext_noop("Undefined: there are no wins or losses."), None)
    result = binomtest(wins, wins + losses)
    if result.pvalue >= 0.05:
        reading = gettext_noop("The difference could be chance")
    elif wins > losses:
        reading = gettext_noop("More wins than chance would explain")
    else:
        reading = gettext_noop("More losses than chance would explain")
    low, high = result.proportion_ci()
    return SignTest(float(result.statistic), float(low), float(high), wins + losses, reading, float(result.pvalue))


def report(ratings: Sequence[Rating], order: Sequence[Hashable] | None = None) -> Json:
    """Every figure, as JSON. Weighted and ordinal ones need `order`, or categories whose order is known."""
    by_rater: dict[Hashable, dict[Hashable, Hashable]] = defaultdict(dict)
    for item, rater, category in ratings:
        by_rater[rater][item] = category
    if len(by_rater) > MAX_RATERS:
        raise InputError(gettext_noop("There are more than %(limit)s raters."), limit=MAX_RATERS)
    categories = list(dict.fromkeys(category for _, _, category in ratings))
    order = order or known_order(categories)
    return {
        "items": len({item for item, _, _ in ratings}),
        "raters": len(by_rater),
        "ratings": len(ratings),
        "categories": list(order or categories),
        **_flat("fleiss_kappa", fleiss(ratings)),
        **_flat("krippendorff_alpha", krippendorff_alpha(ratings)),
        **(_flat("krippendorff_alpha_ordinal", krippendorff_alpha(ratings, order)) if order else {}),
        "cohen_kappa": [
            {"raters": [one, other], **_cohen_of_pair(by_rater[one], by_rater[other], order)}
            for one, other in combinations(by_rater, 2)
        ],
    }


def report_file(path: Path) -> Json:
    return report(read_ratings(path))


def _alpha(counts: np.ndarray, *, ordinal: bool) -> float:
    """One less the ratio of disagreement within items to that between any two ratings."""
    totals = counts.sum(axis=0)
    # Two categories of an ordinal scale are as far apart as the middle ranks of their ratings.
    ranks = totals.cumsum() - totals / 2
    distances = np.subtract.outer(ranks, ranks) ** 2 if ordinal else 1 - np.eye(len(totals))
    coincidences = (counts / (counts.sum(axis=1, keepdims=True) - 1)).T @ counts
    return 1 - (totals.sum() - 1) * (coincidences * distances).sum() / (totals @ distances @ totals)


def _flat(name: str, estimate: Estimate) -> Json:
    return {
        name: estimate.value,
        f"{name}_interval": None if estimate.low is None else [estimate.low, estimate.high],
        f"{name}_items": estimate.n,
        f"{name}_reading": estimate.reading,
    }


def _cohen_of_pair(one: dict[Any, Hashable], other: dict[Any, Hashable], order: Sequence[Hashable] | None) -> Json:
    first, second = list(one.values()), [other.get(item) for item in one]
    weightings: tuple[Weights | None, ...] = (None, "linear", "quadratic") if order else (None,)
    return {weights or "plain": asdict(cohen(first, second, order, weights)) for weights in weightings}


def _counts(ratings: Sequence[Rating], order: Sequence[Hashable] | None) -> np.ndarray:
    """Items by categories: how many raters chose each. Items with one rating say nothing about agreement."""
    items = {item: index for index, item in enumerate(dict.fromkeys(item for item, _, _ in ratings))}
    categories = order or sorted({category for _, _, category in ratings}, key=str)
    place = {category: index for index, category in enumerate(categories)}
    if len(items) * len(place) ** 2 > _MAX_TABLE_CELLS:
        raise InputError(
            gettext_noop("%(categories)s different ratings are too many for %(items)s items."),
            categories=len(place),
            items=len(items),
        )
    counts = np.zeros((len(items), len(place)), dtype=np.int64)
    for item, _, category in ratings:
        counts[items[item], place[category]] += 1
    counts = counts[counts.sum(axis=1) > 1]
    # Sorted, so that the seeded interval does not depend on the order of the ratings.
    return counts[np.lexsort(counts.T)] if len(counts) else counts


def _bootstrapped(statistic: Callable[[np.ndarray], float], counts: np.ndarray) -> Estimate:
    """The percentile interval from resampling items. Resamples in which the statistic is undefined are skipped."""
    items, categories = counts.shape
    if reason := _why_undefined(items, int(counts.any(axis=0).sum())):
        return Estimate(None, None, None, items, reason)
    resamples = np.clip(5 * _MAX_TABLE_CELLS // (items * categories**2), _FEWEST_RESAMPLES, _RESAMPLES)
    random = np.random.default_rng(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        values = [statistic(counts[random.integers(items, size=items)]) for _ in range(resamples)]
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return _estimate(statistic(counts), low, high, items)


def _why_undefined(items: int, categories: int) -> str | None:
    return TOO_FEW_ITEMS if items < 2 else ONE_CATEGORY if categories < 2 else None


def _estimate(value: float, low: float, high: float, items: int) -> Estimate:
    reading = next(words for top, words in _STRENGTHS if round(value, 2) <= top)
    if not high - low > 1e-6:
        return Estimate(float(value), None, None, items, reading)
    return Estimate(float(value), max(-1.0, float(low)), min(1.0, float(high)), items, reading)

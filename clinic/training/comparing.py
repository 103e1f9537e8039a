"""Scoring a candidate beside the live version. Only workers call this."""

from statistics import fmean

from clinic.review import datasets
from clinic.review.models import ModelVersion, Release
from clinic.review.predictors import predictor
from clinic.training.models import Comparison
from ml import capabilities
from ml.contract import Json

MAX_LISTED_CHANGES = 100


def compare(candidate: ModelVersion, live: Release) -> Comparison:
    track = candidate.track
    examples = datasets.examples(datasets.held_out(track))
    comparison = Comparison(candidate=candidate, live=live.version, n=len(examples))
    if not examples:
        return comparison

    engine, scored = capabilities.engine(track.capability), list(examples.values())
    new = engine.evaluate(predictor(track, candidate), scored)
    old = engine.evaluate(predictor(track, live.version, live.threshold), scored)
    if not (new.scores and old.scores):  # An endpoint gives no likelihoods, so only experts can compare it.
        comparison.n = 0
        return comparison
    gains = [after - before for after, before in zip(new.scores, old.scores, strict=True)]
    comparison.difference = fmean(gains)
    comparison.low, comparison.high = paired_interval(gains)
    comparison.metrics = [
        (name, old.metrics.get(name), value) for name, value in new.metrics.items() if isinstance(value, int | float)
    ]

    describe = track.traits.describe
    changes: list[Json] = [{"item": item, "gain": gain} for item, gain in zip(examples, gains, strict=True)]
    if not track.traits.writes_text:  # A text model's held-out targets are patients' records.
        for change, example, before, after in zip(changes, scored, old.outputs, new.outputs, strict=True):
            change |= {"right": describe(example.target), "before": describe(before), "after": describe(after)}
    changes.sort(key=lambda change: -abs(change["gain"]))
    worse = [change for change in changes if change["gain"] < 0]
    better = [change for change in changes if change["gain"] > 0]
    comparison.worse, comparison.better = len(worse), len(better)
    comparison.changes = worse[:MAX_LISTED_CHANGES] + better[:MAX_LISTED_CHANGES]
    return comparison


def paired_interval(gains: list[float]) -> tuple[float, float] | tuple[None, None]:
    """The 95% t interval of the mean gain. Gains that are all alike give no estimate of their spread."""
    from scipy.stats import ttest_1samp  # too heavy for the web process, which imports every handler

    if len(set(gains)) < 2:
        return None, None
    low, high = ttest_1samp(gains, 0).confidence_interval()
    return float(low), float(high)

"""Loaded models, kept between jobs. Only workers call this."""

from functools import lru_cache

from clinic.review.models import ModelVersion, Track
from ml import folders
from ml.contract import Overrides, Predictor


def predictor(track: Track, version: ModelVersion, threshold: float | None = None) -> Predictor:
    return _load(track, track.revision, version, version.folder, threshold)


def load_live(capability: str) -> None:
    """Load the live models of a capability's newest tracks before anyone waits for them."""
    for track in Track.objects.filter(capability=capability).order_by("-pk")[:3]:
        if live := track.live():
            predictor(track, live.version, live.threshold)


@lru_cache(maxsize=8)
def _load(track: Track, revision: int, version: ModelVersion, folder: str, threshold: float | None) -> Predictor:
    """`revision` and `folder` are only part of the cache's key."""
    vocabulary = track.vocabulary.terms() if track.vocabulary else None
    return folders.load(version.path, Overrides(vocabulary, threshold))

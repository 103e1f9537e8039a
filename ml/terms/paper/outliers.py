"""Misjudgment inspection by outlier detection: is a term unlike the training terms that have the same answer?"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from krcf import RandomCutForest
from pyod.models.abod import ABOD
from pyod.models.hbos import HBOS
from pyod.models.iforest import IForest
from pyod.models.lof import LOF
from pyod.models.ocsvm import OCSVM
from pyod.models.pca import PCA
from sklearn import decomposition
from sklearn.cluster import DBSCAN
from sklearn.metrics import pairwise_distances

from ml.neural.inference import in_batches
from ml.terms.paper.classifiers import Pair, StcC
from ml.terms.paper.converters import probabilities

# A standard term has far fewer examples than BERT has dimensions.
DIMENSIONS = 32
MIN_EXAMPLES = 5
TREES = 30
# The share of a term's own examples that count as outliers. This is pyod's default.
CONTAMINATION = 0.1

Detector = Callable[[np.ndarray, np.ndarray], np.ndarray]


def outliers(converter: StcC, pairs: Sequence[Pair], texts: Sequence[str]) -> dict[str, list[bool]]:
    """Each detector's verdict on `texts`. An answer with too few training examples to judge by is suspect."""
    best = probabilities(converter, texts).argmax(1).tolist()
    known = _features(converter, [pair.text for pair in pairs])
    reducer = decomposition.PCA(min(DIMENSIONS, *known.shape), random_state=0).fit(known)
    known, new = reducer.transform(known), reducer.transform(_features(converter, texts))
    examples = defaultdict(list)
    for row, pair in enumerate(pairs):
        for label in pair.labels:
            examples[label].append(row)
    verdicts = {name: np.ones(len(texts), dtype=bool) for name in DETECTORS}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of near-identical examples
        for label in set(best):
            if len(examples[label]) >= MIN_EXAMPLES:
                rows = np.equal(best, label)
                for name, detect in DETECTORS.items():
                    verdicts[name][rows] = detect(known[examples[label]], new[rows])
    return {name: flags.tolist() for name, flags in verdicts.items()}


def _features(converter: StcC, texts: Sequence[str]) -> np.ndarray:
    pooled = in_batches(lambda batch: converter.pool(*converter.encode(batch)).cpu(), texts, length=len)
    return torch.stack(pooled).double().numpy()


def _pyod(make: Callable[[int], Any]) -> Detector:
    return lambda known, new: make(len(known)).fit(known).predict(new)


def _random_cut_forest(known: np.ndarray, new: np.ndarray) -> np.ndarray:
    forest = RandomCutForest(
        {"dimensions": known.shape[1], "shingle_size": 1, "num_trees": TREES, "output_after": 1, "random_seed": 0}
    )
    for point in known:
        forest.update(point)
    limit = np.quantile([forest.score(point) for point in known], 1 - CONTAMINATION)
    return np.array([forest.score(point) > limit for point in new])


def _dbscan(known: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Noise is what lies further than the radius from every core example."""
    to_second_neighbour = np.sort(pairwise_distances(known))[:, 2]
    radius = np.quantile(to_second_neighbour, 1 - CONTAMINATION) + 1e-9
    cores = DBSCAN(eps=radius, min_samples=3).fit(known).components_
    return pairwise_distances(new, cores).min(axis=1) > radius


DETECTORS: dict[str, Detector] = {
    "ABOD": _pyod(lambda count: ABOD(n_neighbors=min(5, count - 1))),
    "HBOS": _pyod(lambda count: HBOS()),
    "PCA": _pyod(lambda count: PCA(n_components=min(3, count - 2), random_state=0)),
    "RRCF": _random_cut_forest,
    "One-class SVM": _pyod(lambda count: OCSVM(gamma="scale")),
    "Isolation forest": _pyod(lambda count: IForest(n_estimators=TREES, random_state=0)),
    "LOF": _pyod(lambda count: LOF(n_neighbors=min(20, count // 2))),
    "DBSCAN": _dbscan,
}

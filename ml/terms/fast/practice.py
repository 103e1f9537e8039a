"""The precedents that the rankers practise on, and the folds that keep each one from seeing its own answer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.terms.fast.grams import Texts
from ml.terms.fast.library import Library

# Precedents beyond these numbers are still searched and counted, but are not practised on.
MAX_DECIDED = 12_000
MAX_SYNONYMS = 1_500
EVIDENCE_FOLDS = 10
FOLDS = 5
SYNONYM_WEIGHT = 0.5


@dataclass
class Practice:
    """`precedents` are numbers in the library. The other arrays, and `queries`, follow their order."""

    library: Library
    precedents: NDArray
    queries: Texts
    evidence_folds: NDArray
    folds: NDArray
    weights: NDArray

    def is_answer(self, query: NDArray, term: NDArray) -> NDArray:
        return self.library.answers[self.precedents[query], term] > 0


def choose_practice(library: Library, rng: np.random.Generator) -> Practice:
    decided = rng.permutation(np.flatnonzero(library.is_decided))[:MAX_DECIDED]
    synonyms = rng.permutation(np.flatnonzero(~library.is_decided))[:MAX_SYNONYMS]
    precedents = np.concatenate([decided, synonyms])
    keys = library.precedents.keys[precedents]
    _, distinct = np.unique(keys, return_inverse=True)
    evidence_folds = rng.permutation(len(keys))[distinct] % EVIDENCE_FOLDS
    weights = np.where(library.is_decided[precedents], 1, SYNONYM_WEIGHT).astype(np.float32)
    return Practice(library, precedents, Texts(keys.tolist()), evidence_folds, evidence_folds % FOLDS, weights)

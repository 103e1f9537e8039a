"""The first ranker: a softmax over each query's candidates, linear in their features and in hashed lexical ones.

The lexical features say which characters were dropped, added or swapped, and which grams occur with which term.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from ml.terms.fast import grams
from ml.terms.fast.grams import CHAR, NUMBER, PAIR, PLAIN_CHAR, PLAIN_PAIR, Texts
from ml.terms.fast.library import Library
from ml.terms.fast.retrieval import Candidates, Overlap

# Slots below this hold weights of single characters. Those above stand for longer pieces of records' wording.
LOCAL_FROM = 1 << 21
SLOTS = 2 * LOCAL_FROM
# Where training starts, and all that a vocabulary without pairs or synonyms has.
PRIOR = {
    "closest": 4.0,
    "cosine": 2.0,
    "reworded_cosine": 2.0,
    "votes": 1.0,
    "uses": 1.0,
    f"idf_query_share_{CHAR}": 1.5,
    f"idf_name_share_{CHAR}": 1.0,
    f"idf_query_share_{PLAIN_CHAR}": 2.5,
    f"idf_name_share_{PLAIN_CHAR}": 2.5,
}
# The score of "none of these".
NONE_SCORE = 6.0
EPOCHS = 4
LEXICAL_RATE = 0.25
DENSE_RATE = 0.35
DAMPING = 0.3


@dataclass
class Batch:
    """Candidates of a few queries, ready to train on."""

    query: NDArray
    dense: NDArray
    slots: NDArray
    lexical: csr_array  # over `slots`
    is_answer: NDArray

    @staticmethod
    def of(candidates: Candidates, lexical: csr_array, query: NDArray, is_answer: NDArray) -> Batch:
        slots, places = np.unique(lexical.indices, return_inverse=True)
        compact = csr_array((lexical.data, places.astype(np.int32), lexical.indptr), (len(query), len(slots)))
        return Batch(query, _dense(candidates), slots, compact, is_answer)


@dataclass
class Linear:
    dense: dict[str, float]
    lexical: NDArray

    @staticmethod
    def prior() -> Linear:
        return Linear(PRIOR, np.zeros(SLOTS, np.float32))

    def score(self, candidates: Candidates, lexical: list[csr_array]) -> tuple[NDArray, NDArray]:
        """The whole score, and its lexical part."""
        part = np.sum([block @ self.lexical for block in lexical], axis=0)
        return part + sum(weight * candidates.features[name] for name, weight in self.dense.items()), part


def lexical_features(queries: Texts, candidates: Candidates, overlap: Overlap, library: Library) -> list[csr_array]:
    """Blocks of candidates by slots, which count as their sum."""
    shared, dropped, added = (
        grams.only(part, CHAR, PAIR, PLAIN_CHAR) for part in (overlap.shared, overlap.query_only, overlap.name_only)
    )
    blocks = [_hashed(shared, 0, 0.3), _hashed(dropped, 1, 0.5), _hashed(added, 2, 0.5)]
    blocks += [_swaps(grams.only(dropped, view), grams.only(added, view)) for view in (CHAR, PLAIN_CHAR)]
    # Tying grams to a term that has no other precedent would only memorise.
    cues = vstack(
        [
            grams.unit(grams.only(queries.grams, CHAR, PAIR, PLAIN_CHAR, PLAIN_PAIR, NUMBER)),
            csr_array((1, grams.COLUMNS), dtype=np.float32),
        ]
    )
    cues = cues[np.where(candidates.features["exemplified"], candidates.query, -1)]
    blocks.append(_hashed(cues, np.repeat(library.term_hashes[candidates.term], np.diff(cues.indptr)), 2.0))
    return blocks


def summed(blocks: list[csr_array]) -> csr_array:
    """Without the sorting that scipy's addition needs."""
    wide = hstack(blocks, format="csr")
    return csr_array((wide.data, wide.indices % SLOTS, wide.indptr), blocks[0].shape)


def shares(query: NDArray, scores: NDArray) -> NDArray:
    """The softmax within each query, which leaves a share for "none of these"."""
    odds = np.exp(np.clip(scores.astype(float) - NONE_SCORE, -40, 40))
    return odds / (np.bincount(query, odds)[query] + 1)


def fit(
    batches: Sequence[Batch],
    names: Sequence[str],
    weights: NDArray,
    rng: np.random.Generator,
    report: Callable[[float], None],
) -> tuple[Linear, list[NDArray], list[NDArray]]:
    """Train by AdaGrad one model per column of `weights` (queries by models), all in the same passes.

    Returns the last model, and for each batch every model's scores and their lexical parts.
    """
    models = weights.shape[1]
    dense = np.tile(np.array([[PRIOR.get(name, 0)] for name in names], np.float32), models)
    lexical, lexical_squares = np.zeros((2, SLOTS, models), np.float32)
    dense_squares, dense_sum = np.zeros((2, *dense.shape), np.float32)
    for epoch in range(EPOCHS):
        for step, number in enumerate(rng.permutation(len(batches))):
            batch = batches[number]
            own = lexical.take(batch.slots, axis=0)
            slopes = _slopes(batch.dense @ dense + batch.lexical @ own, batch)
            slopes *= weights[batch.query]
            gradient = batch.dense.T @ slopes
            dense_squares += gradient**2
            dense -= DENSE_RATE * gradient / np.sqrt(dense_squares + 1)
            dense_sum += dense * (epoch == EPOCHS - 1)
            gradient = batch.lexical.T @ slopes
            lexical_squares[batch.slots] = squares = lexical_squares.take(batch.slots, axis=0) + gradient**2
            lexical[batch.slots] = own - LEXICAL_RATE * gradient / np.sqrt(squares + DAMPING)
            report((epoch + step / len(batches)) / EPOCHS)
    dense = dense_sum / len(batches)  # the last epoch's mean is steadier than its last step
    parts = [batch.lexical @ lexical[batch.slots] for batch in batches]
    scores = [batch.dense @ dense + part for batch, part in zip(batches, parts, strict=True)]
    last = np.where(np.abs(lexical[:, -1]) < 0.003, np.float32(0), lexical[:, -1])
    return Linear(dict(zip(names, dense[:, -1].tolist(), strict=True)), last), scores, parts


def _slopes(scores: NDArray, batch: Batch) -> NDArray:
    """Each right term competes with the wrong ones and with "none", but not with the other right terms."""
    changes = np.diff(batch.query, prepend=-1) != 0
    starts, group = np.flatnonzero(changes), np.cumsum(changes) - 1
    right = batch.is_answer[:, None]
    odds = np.exp(np.clip(scores - NONE_SCORE, -30, 30))
    rivals = np.add.reduceat(odds * ~right, starts)[group] + 1
    inverse = right / (odds + rivals)
    unanswered = ~np.logical_or.reduceat(right, starts)[group]
    slopes = np.where(right, -rivals * inverse, odds * (np.add.reduceat(inverse, starts)[group] + unanswered / rivals))
    return slopes.astype(np.float32)


def _dense(candidates: Candidates) -> NDArray:
    return np.column_stack(list(candidates.features.values()))


def _slots(first: NDArray, second: NDArray | int) -> NDArray:
    mixed = (first.astype(np.uint32) * np.uint32(0x9E3779B1)) ^ (np.asarray(second).astype(np.uint32) + np.uint32(1))
    mixed ^= mixed >> 15
    return ((mixed * np.uint32(0x85EBCA6B)) >> 11).astype(np.int32)


def _hashed(matrix: csr_array, salt: NDArray | int, scale: float) -> csr_array:
    views = matrix.indices >> grams.VIEW_BITS
    slots = _slots(matrix.indices, salt) + ((views != CHAR) & (views != PLAIN_CHAR)) * np.int32(LOCAL_FROM)
    return csr_array((matrix.data * np.float32(scale), slots, matrix.indptr), (matrix.shape[0], SLOTS))


def _swaps(dropped: csr_array, added: csr_array) -> csr_array:
    """Every dropped character with every added one, in either direction. The fewer there are, the more each counts."""
    dropped_counts, added_counts = np.diff(dropped.indptr), np.diff(added.indptr)
    counts = dropped_counts * added_counts
    counts[counts > 48] = 0  # too many to tell which replaced which
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    row = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    first, second = np.divmod(np.arange(len(row), dtype=np.int32) - starts[row], added_counts[row])
    one, other = dropped.indices[dropped.indptr[row] + first], added.indices[added.indptr[row] + second]
    slots = _slots(np.minimum(one, other), np.maximum(one, other))
    return csr_array(((1.5 / np.sqrt(counts[row])).astype(np.float32), slots, starts), (len(counts), SLOTS))

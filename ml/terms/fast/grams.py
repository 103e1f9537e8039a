"""Keys as sparse rows of characters and character pairs, and searching among such rows.

A key is seen in several views, each with its own range of columns. Columns are computed from the characters, so they
mean the same whatever the vocabulary.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ml.terms.thesaurus import plain

VIEWS = CHAR, PAIR, PLAIN_CHAR, PLAIN_PAIR, SOUND_PAIR, NUMBER = range(6)
VIEW_BITS = 17
COLUMNS = len(VIEWS) << VIEW_BITS
_SEARCH_WEIGHTS = np.array([0, 0, 1, 0.6, 0.35, 0.6], np.float32)
_SEARCH_ROWS = 32
_SMALL_INDEX = 60_000
_NUMBER = re.compile(r"(\d{1,4})(?:[.度点°](\d))?", re.ASCII)


class Texts:
    """Keys with their plain wording, and `grams`: 1 where a key has the gram."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = np.array(keys, object)
        self.plain = np.array([plain(key) for key in keys], object)
        self.lengths = np.array([len(key) for key in keys], np.float32)
        rows, points = _code_points(keys)
        plain_rows, plain_points = _code_points(self.plain.tolist())
        views = {
            CHAR: (rows[points > 0], points[points > 0]),
            PAIR: _pairs(rows, points),
            PLAIN_CHAR: (plain_rows[plain_points > 0], plain_points[plain_points > 0]),
            PLAIN_PAIR: _pairs(plain_rows, plain_points),
            SOUND_PAIR: _pairs(rows, _sounds()[points]),
            NUMBER: _numbers(keys),
        }
        columns = np.concatenate([(view << VIEW_BITS) + codes % (1 << VIEW_BITS) for view, (_, codes) in views.items()])
        places = np.concatenate([rows for rows, _ in views.values()]).astype(np.int32), columns.astype(np.int32)
        self.grams = csr_array((np.ones(len(columns), np.float32), places), shape=(len(keys), COLUMNS))
        self.grams.data[:] = 1

    def __len__(self) -> int:
        return len(self.keys)


class Index(Texts):
    """Texts that can be searched by the cosine of their TF-IDF rows."""

    def __init__(self, keys: Sequence[str]) -> None:
        super().__init__(keys)
        counts = np.bincount(self.grams.indices, minlength=COLUMNS)
        self.idf = (1 + np.log((len(keys) + 10) / (counts + 3))).astype(np.float32)
        self.weights = self.idf * np.repeat(_SEARCH_WEIGHTS, 1 << VIEW_BITS)
        self.norms = np.sqrt(self.grams @ self.weights**2) + 1e-6
        self.unit_rows = unit(scaled(self.grams, self.weights))
        self._postings = self.unit_rows.T.tocsr()

    def search(self, queries: csr_array) -> NDArray:
        """Each query's product with every unit row, for queries that are already weighted."""
        return dense_product(queries, self._postings)


def dense_product(queries: csr_array, postings: csr_array) -> NDArray:
    """In a large index common characters fill the result, and scipy is much quicker at sparse times dense."""
    if postings.nnz < _SMALL_INDEX:
        return (queries @ postings).toarray()
    scores = np.empty((queries.shape[0], postings.shape[1]), np.float32)
    for start in range(0, len(scores), _SEARCH_ROWS):
        block = queries[start : start + _SEARCH_ROWS]
        active, places = np.unique(block.indices, return_inverse=True)
        dense = np.zeros((len(active), block.shape[0]), np.float32)
        dense[places, row_numbers(block)] = block.data
        scores[start : start + _SEARCH_ROWS] = (postings[active].T @ dense).T
    return scores


def scaled(matrix: csr_array, column_weights: NDArray) -> csr_array:
    data = matrix.data * column_weights.take(matrix.indices)
    result = csr_array((data, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
    result.eliminate_zeros()
    return result


def unit(matrix: csr_array) -> csr_array:
    rows = row_numbers(matrix)
    norms = np.sqrt(np.bincount(rows, matrix.data**2, matrix.shape[0])).astype(np.float32)
    return csr_array((matrix.data / (norms[rows] + 1e-6), matrix.indices, matrix.indptr), matrix.shape)


def only(matrix: csr_array, *views: int) -> csr_array:
    return scaled(matrix, _view_mask(views))


def row_numbers(matrix: csr_array) -> NDArray:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def view_sums(matrix: csr_array, column_weights: NDArray) -> NDArray:
    """Rows by views: the weight of each row's grams in each view."""
    values = matrix.data * column_weights.take(matrix.indices)
    shape = (matrix.shape[0], len(VIEWS))
    return csr_array((values, matrix.indices >> VIEW_BITS, matrix.indptr), shape).toarray()


def best_columns(scores: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """The rows and columns of each row's highest positive scores, by row and best first.

    `argpartition` is slow on long rows full of ties. The maxima of interleaved groups give a floor that few pass.
    """
    floors, groups = np.full((len(scores), 1), 1e-9, np.float32), 8 * count
    if depth := scores.shape[1] // groups:
        maxima = scores[:, : depth * groups].reshape(len(scores), depth, groups).max(axis=1)
        floors = np.maximum(floors, np.sort(maxima, axis=1)[:, -count, None])
    rows, columns = np.divmod(np.flatnonzero(scores >= floors), max(scores.shape[1], 1))
    order = by_group_then_highest(rows, scores[rows, columns])
    best = order[np.arange(len(rows)) - group_starts(rows) < count]
    return rows[best], columns[best]


def by_group_then_highest(groups: NDArray, values: NDArray) -> NDArray:
    """The order that `lexsort` would give, several times as fast."""
    return np.argsort(groups * (float(np.ptp(values)) + 1 if len(values) else 1.0) - values, kind="stable")


def group_starts(groups: NDArray) -> NDArray:
    """For each item of sorted `groups`, the first item of its group."""
    counts = np.bincount(groups)
    return (np.cumsum(counts) - counts)[groups]


@cache
def _view_mask(views: tuple[int, ...]) -> NDArray:
    return np.repeat(np.isin(VIEWS, views), 1 << VIEW_BITS)


def _code_points(keys: Sequence[str]) -> tuple[NDArray, NDArray]:
    """Each key follows a 0, and a 0 ends the last."""
    points = np.frombuffer("\0".join(["", *keys, ""]).encode("utf-32-le"), np.uint32).astype(np.int64)
    return np.cumsum(points == 0) - 1, points


def _pairs(rows: NDArray, points: NDArray) -> tuple[NDArray, NDArray]:
    return rows[:-1], (points[:-1] * 0x9E3779B1 + points[1:] * 0x85EBCA6B) >> 11


def _numbers(keys: Sequence[str]) -> tuple[NDArray, NDArray]:
    """Overlapping ranges around each number, so that 38.6 is like 38度7, and less like 38.1."""
    found = [
        (row, int(whole + (tenth or "0"))) for row, key in enumerate(keys) for whole, tenth in _NUMBER.findall(key)
    ]
    rows, tenths = np.array(found, np.int64).reshape(-1, 2).T
    ranges = [tenths, tenths // 5, (tenths + 2) // 5, tenths // 10, (tenths + 9) // 10]
    return np.tile(rows, len(ranges)), np.concatenate([codes * len(ranges) + n for n, codes in enumerate(ranges)])


@cache
def _sounds() -> NDArray:
    """For each code point, one that stands for all with its sound: an input method's typos are homophones."""
    from pypinyin.pinyin_dict import pinyin_dict

    sounds = np.arange(0x110000, dtype=np.int32)
    first: dict[bytes, int] = {}
    for point, readings in pinyin_dict.items():
        toneless = unicodedata.normalize("NFD", readings.partition(",")[0]).encode("ascii", "ignore")
        sounds[point] = first.setdefault(toneless, point)
    return sounds.astype(np.int64)

"""What precedents show: which grams are dropped, added or replaced, and which grams go with which terms."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ml.terms.fast import grams
from ml.terms.fast.grams import COLUMNS, NUMBER, PLAIN_CHAR, PLAIN_PAIR
from ml.terms.fast.library import Library

_MIN_STRENGTH = 0.1


class Evidence:
    """Counts over a library's precedents, leaving out the `hidden` keys as though they had never been seen."""

    def __init__(self, library: Library, hidden: frozenset[str] = frozenset()) -> None:
        self.library = library
        self.precedent_visible = np.array([key not in hidden for key in library.precedents.keys], bool)
        self.name_visible = np.ones(len(library.names), bool)
        synonyms = np.flatnonzero(library.name_is_synonym)
        self.name_visible[synonyms] = [key not in hidden for key in library.names.keys[synonyms]]

        visible = np.flatnonzero(self.precedent_visible)
        answers, said = library.answers[visible], library.precedents.grams[visible]
        self.uses = answers.T @ library.is_decided[visible].astype(np.float32)
        meant = (answers @ library.names.grams[library.first_names]).sign()
        kept = said.multiply(meant).tocsr()
        said_counts, meant_counts, kept_counts = (_counts(matrix) for matrix in (said, meant, kept))
        # How much a gram matters: a wording's if answers keep it, and a term's if wordings spell it out.
        self.wording_weights = library.names.idf * (kept_counts + 1) / (said_counts + 1.5)
        self.term_weights = library.names.idf * (kept_counts + 1) / (meant_counts + 1.5)
        dropped, added = (grams.only(matrix - kept, PLAIN_CHAR, PLAIN_PAIR) for matrix in (said, meant))
        self._replacements = _strengths(dropped, added, said_counts)

        # Only terms with a precedent get a column below. The others share the last one, which stays empty.
        self.exemplified = np.unique(answers.indices)
        self.columns = np.full(len(library.terms), len(self.exemplified))
        self.columns[self.exemplified] = np.arange(len(self.exemplified))
        shape = (len(visible), len(self.exemplified) + 1)
        answers = csr_array((answers.data, self.columns[answers.indices], answers.indptr), shape)
        self._cues = _strengths(grams.only(said, PLAIN_CHAR, PLAIN_PAIR, NUMBER), answers, said_counts)
        self._centres = grams.unit(answers.T.tocsr() @ library.precedents.unit_rows[visible]).T.tocsr()

    def expected_grams(self, queries: csr_array) -> csr_array:
        """From 0 to 1, how strongly each query suggests a gram that its answer may add."""
        expected = queries @ self._replacements
        expected.data = 1 - np.exp(-expected.data)
        expected.data[expected.data < 0.05] = 0
        expected.eliminate_zeros()
        expected.sort_indices()
        return expected

    def cues(self, queries: csr_array) -> NDArray:
        """Queries by `columns`: how strongly the query's grams point at the term."""
        return np.sqrt((queries @ self._cues).toarray())

    def centre_similarities(self, unit_queries: csr_array) -> NDArray:
        """Queries by `columns`: the cosine with the mean of the term's precedents."""
        return grams.dense_product(unit_queries, self._centres)


def _counts(matrix: csr_array) -> NDArray:
    return np.bincount(matrix.indices, minlength=COLUMNS).astype(np.float32)


def _strengths(causes: csr_array, effects: csr_array, cause_counts: NDArray) -> csr_array:
    """P(effect | cause), squared so that in a sum one strong cause outweighs many weak ones."""
    together = causes.T.tocsr() @ effects
    together.data /= cause_counts[grams.row_numbers(together)] + 2
    together.data = np.where(together.data >= _MIN_STRENGTH, together.data**2, np.float32(0))
    together.eliminate_zeros()
    return together

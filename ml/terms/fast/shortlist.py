"""The linear ranker's best candidates, described in more depth and in relation to each other."""

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq, Levenshtein, Postfix, Prefix
from scipy.sparse import csr_array
from scipy.special import logit

from ml.terms.fast import grams, linear
from ml.terms.fast.grams import CHAR, PLAIN_CHAR, PLAIN_PAIR, Texts
from ml.terms.fast.library import Library
from ml.terms.fast.retrieval import Candidates

ALWAYS_KEPT = 10
MAX_KEPT = 40
MAX_SCORE_GAP = 7.0
_RELATIVE = ("cosine", "reworded_cosine", "cue", "centre", "neighbour", "closest", "lexical", "uses")


def shortlist(queries: Texts, candidates: Candidates, scores: NDArray, lexical_part: NDArray) -> Candidates:
    """Sorted by query, then best first."""
    candidates.features |= {"score": scores.astype(np.float32), "lexical": lexical_part.astype(np.float32)}
    order = grams.by_group_then_highest(candidates.query, scores)
    firsts = grams.group_starts(candidates.query[order])
    rank = np.arange(len(order)) - firsts
    near = scores[order][firsts] - scores[order] < MAX_SCORE_GAP
    # A longer wording can hold more terms.
    room = np.minimum(6 + queries.lengths[candidates.query[order]], MAX_KEPT)
    return candidates.take(order[(rank < ALWAYS_KEPT) | ((rank < room) & near)])


def describe(queries: Texts, kept: Candidates, library: Library) -> NDArray:
    """The trees' features. The first is the linear ranker's log odds, which the trees correct."""
    query, scores = kept.query, kept.features["score"]
    firsts = grams.group_starts(query)
    rank = np.arange(len(query)) - firsts
    shares = linear.shares(query, scores)
    names = library.names
    columns = [logit(shares.clip(1e-5, 1 - 1e-4)), *kept.features.values(), rank, scores - scores[firsts]]
    columns += [shares[firsts], np.bincount(query, shares**2)[query], queries.lengths[query], names.lengths[kept.name]]
    columns += [names.lengths[kept.name] - queries.lengths[query], kept.name != library.first_names[kept.term]]
    for feature in _RELATIVE:
        columns.append(kept.features[feature] - _best_of_others(kept.features[feature], firsts))

    for scorer in (Levenshtein.normalized_similarity, Prefix.similarity, Postfix.similarity):
        columns.append(process.cpdist(queries.keys[query], names.keys[kept.name], scorer=scorer))
    said, meant = queries.plain[query], names.plain[kept.name]
    in_order = process.cpdist(said, meant, scorer=LCSseq.similarity)
    columns += [in_order / np.array([len(text) for text in texts]).clip(1) for texts in (said, meant)]
    columns.append([name in text for text, name in zip(said, meant, strict=True)])
    columns += _against_precedent(queries, kept, library)
    columns += _against_better_candidates(queries, kept, firsts, library)
    return np.column_stack([np.asarray(column, np.float32) for column in columns])


def _against_precedent(queries: Texts, kept: Candidates, library: Library) -> list[NDArray]:
    rows = np.flatnonzero(kept.precedent >= 0)
    query, precedent, precedents = kept.query[rows], kept.precedent[rows], library.precedents
    said, known = queries.grams[query], precedents.grams[precedent]
    shared, said_total, known_total = (
        grams.view_sums(matrix, precedents.idf) for matrix in (said.multiply(known).tocsr(), said, known)
    )
    # What the precedent has of the term's name, and the query lacks, is probably why it got that term.
    telling = known.multiply(library.names.grams[kept.name[rows]]).tocsr()
    missing = grams.view_sums(telling - telling.multiply(said), library.names.idf)
    values = [(shared / (total + 1e-6))[:, view] for total in (said_total, known_total) for view in (CHAR, PLAIN_PAIR)]
    values += [missing[:, PLAIN_CHAR], np.diff(library.answers.indptr)[precedent]]
    values.append(process.cpdist(queries.keys[query], precedents.keys[precedent], scorer=fuzz.ratio))
    columns = np.full((len(values), len(kept.query)), -1, np.float32)
    columns[:, rows] = values
    return list(columns)


def _against_better_candidates(queries: Texts, kept: Candidates, firsts: NDArray, library: Library) -> list[NDArray]:
    """A second term belongs in an answer if it accounts for words that better candidates leave over."""
    idf, query = library.names.idf, kept.query
    said = grams.only(queries.grams, PLAIN_CHAR, PLAIN_PAIR)
    meant = grams.only(library.names.grams[kept.name], PLAIN_CHAR, PLAIN_PAIR)
    shared = said[query].multiply(meant).tocsr()
    rows = grams.row_numbers(shared)
    _, first, inverse = np.unique(query[rows] * grams.COLUMNS + shared.indices, return_index=True, return_inverse=True)
    scores = kept.features["score"]
    is_new = rows[first][inverse] == rows
    lead = np.exp(scores[rows] - scores[rows[first]][inverse])
    portion = lead / np.bincount(inverse, lead)[inverse]
    total = grams.view_sums(shared, idf) + 1e-6
    query_total = grams.view_sums(said, idf)[query] + 1e-6
    views = [PLAIN_CHAR, PLAIN_PAIR]
    columns = []
    for values in (is_new, portion):
        own = grams.view_sums(csr_array((values.astype(np.float32), shared.indices, shared.indptr), shared.shape), idf)
        columns += [*own[:, views].T, *(own / total)[:, views].T]
    like_best = grams.view_sums(meant.multiply(meant[firsts]).tocsr(), idf) / (grams.view_sums(meant, idf) + 1e-6)
    columns += [like_best[:, PLAIN_CHAR], (total / query_total)[firsts, PLAIN_CHAR]]
    columns.append((kept.precedent == kept.precedent[firsts]) & (kept.precedent >= 0))
    columns.append(np.bincount(query, kept.features["votes"])[query])
    return columns


def _best_of_others(values: NDArray, firsts: NDArray) -> NDArray:
    is_first = firsts == np.arange(len(firsts))
    starts, group = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    best = np.maximum.reduceat(values, starts)[group]
    alone_at_top = (values == best) & (np.bincount(group, values == best)[group] == 1)
    return np.where(alone_at_top, np.maximum.reduceat(np.where(alone_at_top, -9, values), starts)[group], best)

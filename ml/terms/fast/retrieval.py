"""Finding a few dozen candidate terms for each key, and describing each cheaply."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ml.terms.fast import grams
from ml.terms.fast.evidence import Evidence
from ml.terms.fast.grams import CHAR, NUMBER, PLAIN_CHAR, PLAIN_PAIR, Texts

_NEIGHBOURS = 20


@dataclass
class Candidates:
    """One entry per query and term, grouped by query. `name` and `precedent` (-1 if none) are the closest ones."""

    query: NDArray
    term: NDArray
    name: NDArray
    precedent: NDArray
    features: dict[str, NDArray]

    def take(self, rows: NDArray) -> Candidates:
        features = {name: values[rows] for name, values in self.features.items()}
        return Candidates(self.query[rows], self.term[rows], self.name[rows], self.precedent[rows], features)

    @staticmethod
    def join(parts: list[Candidates], queries: list[NDArray]) -> Candidates:
        """`queries` gives, for each part, the new numbers of its queries."""
        return Candidates(
            np.concatenate([numbers[part.query] for part, numbers in zip(parts, queries, strict=True)]),
            np.concatenate([part.term for part in parts]),
            np.concatenate([part.name for part in parts]),
            np.concatenate([part.precedent for part in parts]),
            {name: np.concatenate([part.features[name] for part in parts]) for name in parts[0].features},
        )


@dataclass
class Overlap:
    """Per candidate: the grams that the query and the name share, and those that only one of them has."""

    shared: csr_array
    query_only: csr_array
    name_only: csr_array


def retrieve(queries: Texts, evidence: Evidence) -> tuple[Candidates, Overlap]:
    library = evidence.library
    names, term_count = library.names, len(library.terms)
    # A larger vocabulary has more near misses to get past.
    width = int(np.clip(2.2 * term_count**0.28, 12, 45))

    weighted = grams.scaled(queries.grams, names.weights)
    cosines = names.search(grams.unit(weighted))
    expected = evidence.expected_grams(queries.grams)
    reworded = grams.scaled(weighted, evidence.wording_weights / names.idf) + grams.scaled(expected, names.weights)
    reworded_cosines = names.search(grams.unit(reworded))
    hidden = np.flatnonzero(~evidence.name_visible)
    cosines[:, hidden] = reworded_cosines[:, hidden] = -1
    found_names = [
        grams.best_columns(reworded_cosines + cosines, width),
        # Dividing by the norm again favours names that lie wholly inside a long query.
        grams.best_columns(cosines * names.norms ** (-2 / 3), width // 2),
    ]

    unit_queries = grams.unit(grams.scaled(queries.grams, library.precedents.weights))
    cues, centres = evidence.cues(queries.grams), evidence.centre_similarities(unit_queries)
    found_terms = [grams.best_columns(scores, width // 2) for scores in (cues, centres)]
    voted, precedents, similarities, votes = _neighbours(unit_queries, evidence)

    found = [rows * term_count + library.name_terms[columns] for rows, columns in found_names]
    found += [rows * term_count + evidence.exemplified[columns] for rows, columns in found_terms]
    codes = np.unique(np.concatenate([*found, voted]))
    query, term = np.divmod(codes, max(term_count, 1))
    name = _closest_names(query, term, cosines, evidence)

    def from_neighbours(values: NDArray, default: int) -> NDArray:
        spread = np.full(len(codes), default, values.dtype)
        spread[np.searchsorted(codes, voted)] = values
        return spread

    features = {
        "cosine": cosines[query, name],
        "reworded_cosine": reworded_cosines[query, name],
        "cue": np.log1p(cues[query, evidence.columns[term]]),
        "centre": centres[query, evidence.columns[term]],
        "neighbour": from_neighbours(similarities, 0),
        "votes": from_neighbours(votes, 0),
        "uses": np.log1p(evidence.uses[term]) / 3,
        "used": evidence.uses[term] > 0,
        "exemplified": evidence.columns[term] < len(evidence.exemplified),
    }
    features["closest"] = np.maximum(features["cosine"], features["neighbour"])
    said, meant = queries.grams[query], names.grams[name]
    shared = said.multiply(meant).tocsr()
    overlap = Overlap(shared, said - shared, meant - shared)
    features |= _overlap_features(queries, query, overlap, expected, evidence)
    features = {label: values.astype(np.float32) for label, values in features.items()}
    return Candidates(query, term, name, from_neighbours(precedents, -1), features), overlap


def _neighbours(unit_queries: csr_array, evidence: Evidence) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """For each query and term among the nearest precedents' answers: its code, best precedent, cosine and vote."""
    library = evidence.library
    similarities = library.precedents.search(unit_queries)
    similarities[:, ~evidence.precedent_visible] = 0
    rows, precedents = grams.best_columns(similarities, _NEIGHBOURS)
    closeness = similarities[rows, precedents]
    shares = closeness**4 / (np.bincount(rows, closeness**4)[rows] + 0.02)
    answers = library.answers[precedents]
    source = grams.row_numbers(answers)
    codes = rows[source] * len(library.terms) + answers.indices
    codes, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return codes, precedents[source[first]], closeness[source[first]], np.bincount(inverse, shares[source])


def _closest_names(query: NDArray, term: NDArray, cosines: NDArray, evidence: Evidence) -> NDArray:
    counts = evidence.library.name_counts[term]
    starts = np.cumsum(counts) - counts
    owner = np.repeat(np.arange(len(term)), counts)
    names = evidence.library.first_names[term][owner] + np.arange(len(owner)) - starts[owner]
    return names[grams.by_group_then_highest(owner, cosines[query[owner], names])[starts]]


def _overlap_features(
    queries: Texts, query: NDArray, overlap: Overlap, expected: csr_array, evidence: Evidence
) -> dict[str, NDArray]:
    idf = evidence.library.names.idf
    features = {}
    for label, query_weights, name_weights, views in (
        ("idf", idf, idf, range(NUMBER)),
        ("learnt", evidence.wording_weights, evidence.term_weights, (CHAR, PLAIN_CHAR, PLAIN_PAIR)),
    ):
        query_total = grams.view_sums(queries.grams, query_weights)[query] + 1e-6
        query_shared = grams.view_sums(overlap.shared, query_weights)
        name_shared = query_shared if name_weights is query_weights else grams.view_sums(overlap.shared, name_weights)
        name_only = grams.view_sums(overlap.name_only, name_weights)
        for view in views:
            features[f"{label}_query_share_{view}"] = query_shared[:, view] / query_total[:, view]
            features[f"{label}_name_share_{view}"] = name_shared[:, view] / (name_shared + name_only + 1e-6)[:, view]
        features[f"{label}_query_left"] = np.log1p((query_total - query_shared)[:, PLAIN_CHAR].clip(0)) / 3
        features[f"{label}_name_left"] = np.log1p(name_only[:, PLAIN_CHAR]) / 3

    added = grams.only(overlap.name_only, PLAIN_CHAR, PLAIN_PAIR)
    if added.nnz:
        added.data = added.data * expected[query[grams.row_numbers(added)], added.indices]
    explained = grams.view_sums(added, evidence.term_weights)
    for view in (PLAIN_CHAR, PLAIN_PAIR):
        unexplained = (name_only - explained)[:, view].clip(0)
        features[f"explained_share_{view}"] = 1 - unexplained / (name_shared + name_only + 1e-6)[:, view]
        features[f"unexplained_{view}"] = np.log1p(unexplained) / 3
    return features

"""The trained ranker: keys in, candidates with probabilities out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from ml.folders import LOCAL
from ml.terms.answers import Ranking
from ml.terms.fast import compounds, linear, shortlist
from ml.terms.fast.evidence import Evidence
from ml.terms.fast.grams import Texts, by_group_then_highest
from ml.terms.fast.library import Library
from ml.terms.fast.linear import LOCAL_FROM, SLOTS, Linear
from ml.terms.fast.retrieval import Candidates, retrieve

if TYPE_CHECKING:
    from lightgbm import Booster

# Bounds the dense score tables, which have a row per query and a column per name or precedent.
_TABLE_CELLS = 6_000_000


@dataclass
class Ranker:
    evidence: Evidence
    linear: Linear
    trees: Booster | None

    def rank(self, keys: Sequence[str]) -> list[Ranking]:
        size = chunk_size(self.evidence.library)
        return [ranking for start in range(0, len(keys), size) for ranking in self._rank(keys[start : start + size])]

    def _rank(self, keys: Sequence[str]) -> list[Ranking]:
        library = self.evidence.library
        queries = Texts([library.known.completed(key) for key in keys])
        candidates, overlap = retrieve(queries, self.evidence)
        if not len(candidates.query):
            return [Ranking(key, [], [], []) for key in keys]
        lexical = linear.lexical_features(queries, candidates, overlap, library)
        kept = shortlist.shortlist(queries, candidates, *self.linear.score(candidates, lexical))
        if self.trees is None:
            probabilities = linear.shares(kept.query, kept.features["score"])
        else:
            features = shortlist.describe(queries, kept, library)
            probabilities = expit(features[:, 0] + self.trees.predict(features, raw_score=True))
        return rankings(keys, queries, kept, probabilities, library)

    def save(self, folder: Path) -> None:
        (folder / "linear.json").write_text(json.dumps(self.linear.dense), encoding="utf-8")
        slots = np.flatnonzero(self.linear.lexical).astype(np.int32)
        for place, own in ((folder, slots[slots < LOCAL_FROM]), (folder / LOCAL, slots[slots >= LOCAL_FROM])):
            save_file({"slots": own, "weights": self.linear.lexical[own]}, place / "lexical.safetensors")
        if self.trees is not None:
            (folder / "trees.txt").write_text(self.trees.model_to_string(), encoding="utf-8")

    @staticmethod
    def load(folder: Path, library: Library) -> Ranker:
        lexical = np.zeros(SLOTS, np.float32)
        for file in filter(Path.exists, (folder / "lexical.safetensors", folder / LOCAL / "lexical.safetensors")):
            saved = load_file(file)
            lexical[saved["slots"]] = saved["weights"]
        trees = None
        if (folder / "trees.txt").exists():
            from lightgbm import Booster  # takes seconds, and a model of a bare vocabulary has no trees

            trees = Booster(model_str=(folder / "trees.txt").read_text(encoding="utf-8"))
        return Ranker(Evidence(library), Linear(json.loads((folder / "linear.json").read_bytes()), lexical), trees)


def chunk_size(library: Library) -> int:
    return int(np.clip(_TABLE_CELLS // (len(library.names) + len(library.precedents) + 1), 32, 512))


def rankings(
    keys: Sequence[str], queries: Texts, kept: Candidates, probabilities: NDArray, library: Library
) -> list[Ranking]:
    order = by_group_then_highest(kept.query, probabilities)
    kept, chances = kept.take(order), probabilities[order].tolist()
    terms = library.terms[kept.term].tolist()
    closest = library.names.keys[kept.name]
    by_precedent = kept.features["neighbour"] > kept.features["cosine"]
    closest[by_precedent] = library.precedents.keys[kept.precedent[by_precedent]]
    wordings = closest.tolist()

    bounds = np.searchsorted(kept.query, np.arange(len(keys) + 1)).tolist()
    return [
        Ranking(key, terms[start:end], chances[start:end], wordings[start:end], parts).within(library.known.key_of)
        for key, parts, (start, end) in zip(keys, compounds.find(queries, kept, library), pairwise(bounds), strict=True)
    ]

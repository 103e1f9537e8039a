"""Training the ranker. Every stage learns from what the stage before it made of wordings that it had not seen."""

import numpy as np

from ml.contract import Progress, Run
from ml.messages import gettext_noop
from ml.terms.fast import linear, shortlist
from ml.terms.fast.evidence import Evidence
from ml.terms.fast.grams import Texts
from ml.terms.fast.library import Library
from ml.terms.fast.linear import Batch, Linear
from ml.terms.fast.practice import FOLDS, Practice, choose_practice
from ml.terms.fast.ranker import Ranker, chunk_size, rankings
from ml.terms.fast.retrieval import Candidates, retrieve
from ml.terms.tuning import HeldOut

FINDING = gettext_noop("Finding candidate terms")
WEIGHING = gettext_noop("Learning which words matter")

MIN_EXAMPLES = 10
MIN_EXAMPLES_FOR_TREES = 150
BATCH_QUERIES = 16


def train(library: Library, run: Run) -> tuple[Ranker, list[HeldOut]]:
    """The ranker, and a held-out ranking for each decided wording that it practised on."""
    rng = np.random.default_rng(run.seed)
    practice = choose_practice(library, rng)
    found = _find_candidates(practice, run) if len(practice.precedents) >= MIN_EXAMPLES else None
    if found is None:
        return Ranker(Evidence(library), Linear.prior(), None), []
    model, kept = _fit_linear(practice, *found, rng, run)
    del found
    if len(practice.precedents) >= MIN_EXAMPLES_FOR_TREES:
        from ml.terms.fast.trees import fit_trees  # LightGBM takes seconds to import

        trees, probabilities = fit_trees(practice, kept, rng, run)
    else:
        trees, probabilities = None, linear.shares(kept.query, kept.features["score"])
    pairs = [library.pairs[number] for number in practice.precedents]
    ranked = rankings([pair.key for pair in pairs], practice.queries, kept, probabilities, library)
    decided = np.flatnonzero(library.is_decided[practice.precedents])
    return Ranker(Evidence(library), model, trees), [HeldOut.of(ranked[n], pairs[n], library.known) for n in decided]


def _find_candidates(practice: Practice, run: Run) -> tuple[Candidates, list[Batch]] | None:
    library, parts, numbers, batches, done = practice.library, [], [], [], 0
    for fold in np.unique(practice.evidence_folds):
        members = np.flatnonzero(practice.evidence_folds == fold)
        evidence = Evidence(library, frozenset(practice.queries.keys[members]))
        for chunk in np.array_split(members, -(-len(members) // chunk_size(library))):
            run.report(Progress(FINDING, 0.05 + 0.35 * done / len(practice.precedents)))
            done += len(chunk)
            queries = Texts(practice.queries.keys[chunk].tolist())
            candidates, overlap = retrieve(queries, evidence)
            if not len(candidates.query):
                continue
            lexical = linear.summed(linear.lexical_features(queries, candidates, overlap, library))
            query = chunk[candidates.query]
            is_answer = practice.is_answer(query, candidates.term)
            starts = np.flatnonzero(np.diff(candidates.query // BATCH_QUERIES)) + 1
            for rows in np.split(np.arange(len(query)), starts):
                batches.append(Batch.of(candidates.take(rows), lexical[rows], query[rows], is_answer[rows]))
            parts.append(candidates)
            numbers.append(chunk)
    return (Candidates.join(parts, numbers), batches) if parts else None


def _fit_linear(
    practice: Practice, candidates: Candidates, batches: list[Batch], rng: np.random.Generator, run: Run
) -> tuple[Linear, Candidates]:
    """Model n leaves out fold n, and the last leaves out nothing."""

    def report(done: float) -> None:
        run.report(Progress(WEIGHING, 0.4 + 0.15 * done))

    weights = (practice.folds[:, None] != np.arange(FOLDS + 1)) * practice.weights[:, None]
    model, scores, parts = linear.fit(batches, list(candidates.features), weights, rng, report)
    own = np.arange(len(candidates.query)), practice.folds[candidates.query]
    return model, shortlist.shortlist(
        practice.queries, candidates, np.concatenate(scores)[own], np.concatenate(parts)[own]
    )

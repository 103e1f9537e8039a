"""`fast`: retrieve candidates, rank them with a linear model and boosted trees, and flag what is unsure.

Another method can put its own scores on top of this one:

    model, held_out = fit(data, run)        # held_out: a HeldOut(ranking, labels) per wording, never seen by its ranker
    held_out = [HeldOut(case.ranking.rescored(better_probabilities), case.labels) for case in held_out]
    model.policy, summary = tune(held_out, model.known)     # cut-offs, calibration, threshold, curve
    model.save(folder)

    model = load(folder, overrides)
    model.predict(inputs, rescore)          # rescore: list[Ranking] -> list[Ranking], for undecided, unlisted wordings

`model.rank(keys)` gives the rankings alone. Set selection, confidence and guards are `ml.terms.answers.answer`.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ml.contract import Dataset, Json, Overrides, Progress, Run, Term
from ml.folders import LOCAL
from ml.messages import gettext_noop
from ml.terms import answers
from ml.terms.answers import Policy, Ranking
from ml.terms.fast import training
from ml.terms.fast.library import Library
from ml.terms.fast.ranker import Ranker
from ml.terms.known import Known, Pair, pairs_of, usable_key
from ml.terms.sheets import merge_terms
from ml.terms.tuning import HeldOut, tune

INDEXING = gettext_noop("Indexing the vocabulary")
CHECKING = gettext_noop("Measuring how far the answers can be trusted")
PAIRS_IGNORED = gettext_noop("Some pairs name terms that are not in the vocabulary. The model never gives those terms.")

_PAIRS = Path(LOCAL, "pairs.json")


@dataclass
class Model:
    known: Known
    ranker: Ranker
    policy: Policy

    def rank(self, keys: Sequence[str]) -> list[Ranking]:
        """`keys` come from `usable_key`, and are not empty."""
        return self.ranker.rank(keys)

    def predict(
        self, inputs: Sequence[Json], rescore: Callable[[list[Ranking]], list[Ranking]] = lambda rankings: rankings
    ) -> list[Json]:
        keys = [usable_key(line.get("text")) for line in inputs]
        ranked = {ranking.key: ranking for ranking in self.rank(list(dict.fromkeys(filter(None, keys))))}
        unsettled = [r for key, r in ranked.items() if key not in self.known.decided and not self.known.listed(key)]
        ranked |= {ranking.key: ranking for ranking in rescore(unsettled)}
        return [
            answers.answer(ranked[key], self.known, self.policy) if key else answers.unusable(line.get("text"))
            for key, line in zip(keys, inputs, strict=True)
        ]

    def save(self, folder: Path) -> None:
        (folder / LOCAL).mkdir(parents=True, exist_ok=True)
        _write(folder / "vocabulary.json", [[term.term, term.code, term.synonyms] for term in self.known.vocabulary])
        _write(folder / "policy.json", {"policy": asdict(self.policy), "pairs": len(self.known.pairs)})
        _write(folder / _PAIRS, self.known.stale + self.known.pairs)
        self.ranker.save(folder)


def fit(data: Dataset, run: Run) -> tuple[Model, list[HeldOut]]:
    """An untuned model, and held-out rankings. `data.dev` adds to those rankings, and is not learnt from."""
    run.report(Progress(INDEXING, 0))
    known = Known(merge_terms(data.vocabulary), pairs_of(data.train))
    ranker, held_out = training.train(Library(known), run)
    learnt = {pair.key for pair in known.pairs + known.stale}
    dev = {pair.key: pair for pair in pairs_of(data.dev) if pair.key not in learnt}
    run.report(Progress(CHECKING, 0.95))
    held_out += [HeldOut.of(ranking, dev[ranking.key], known) for ranking in ranker.rank(list(dev))]
    return Model(known, ranker, Policy()), held_out


def train(data: Dataset, folder: Path, run: Run) -> Json:
    model, held_out = fit(data, run)
    model.policy, summary = tune(held_out, model.known)
    if model.known.stale:
        summary["notes"].append(PAIRS_IGNORED)
    model.save(folder)
    return summary


def load(folder: Path, overrides: Overrides) -> Model:
    vocabulary = overrides.vocabulary
    if vocabulary is None:
        saved = json.loads((folder / "vocabulary.json").read_bytes())
        vocabulary = [Term(term, code, tuple(synonyms)) for term, code, synonyms in saved]
    settings = json.loads((folder / "policy.json").read_bytes())
    policy = Policy(**settings["policy"])
    if overrides.threshold is not None:
        policy = replace(policy, threshold=overrides.threshold)
    pairs = []
    if (folder / _PAIRS).exists():
        pairs = [Pair(key, tuple(labels)) for key, labels in json.loads((folder / _PAIRS).read_bytes())]
    elif settings["pairs"]:
        # Confidences and thresholds were measured with the pairs at hand, and do not hold without them.
        policy = replace(policy, threshold=None)
    known = Known(merge_terms(vocabulary), pairs)
    return Model(known, Ranker.load(folder, Library(known)), policy)


def _write(file: Path, value: object) -> None:
    file.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")

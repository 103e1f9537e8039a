"""`accurate`: `fast`, rescored by a fine-tuned BERT where it is unsure. Without evidence of a gain it is `fast`."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from numpy.typing import NDArray
from torch.nn import ModuleList

from ml.contract import Dataset, Json, Overrides, Predictor, Progress, Run
from ml.messages import gettext_noop
from ml.neural.runs import part_of, with_options
from ml.neural.split_bert import SplitBert, load_learnt, save_learnt
from ml.terms.accurate.matcher import Matcher
from ml.terms.accurate.opinion import Judge, needs_opinion
from ml.terms.accurate.stack import Stack
from ml.terms.accurate.training import FOLDS, affordable, default_size, fold_of, train_matchers
from ml.terms.answers import Ranking
from ml.terms.fast import method as fast
from ml.terms.known import usable_key
from ml.terms.tuning import MIN_ANSWERS, HeldOut, tune

TOO_FEW = gettext_noop(
    "BERT was left out, because there are too few difficult confirmed answers to test it on. "
    "This model answers as the fast method does."
)
NO_GAIN = gettext_noop(
    "BERT was left out, because it did not improve the answers in testing. This model answers as the fast method does."
)
MODELS_DISAGREE = gettext_noop("The two models prefer different terms.")

_SETTINGS = "accurate.json"
_WEIGHTS = "matchers.safetensors"


@dataclass
class Model:
    cheap: fast.Model
    judge: Judge
    stack: Stack

    def predict(self, inputs: Sequence[Json]) -> list[Json]:
        favourites: dict[str, set[str]] = {}

        def rescore(rankings: list[Ranking]) -> list[Ranking]:
            unsure = [ranking for ranking in rankings if needs_opinion(ranking, self.cheap.known)]
            judged = list(zip(unsure, self.judge.opinions(unsure), strict=True))
            favourites.update({r.key: {r.terms[0], self.stack.favourite(r, opinion)} for r, opinion in judged})
            return [self.stack.rescored(ranking, opinion) for ranking, opinion in judged]

        outputs = self.cheap.predict(inputs, rescore)
        # Disagreement has already lowered the confidence. This tells the reviewer why.
        for line, output in zip(inputs, outputs, strict=True):
            preferred = favourites.get(usable_key(line.get("text")), set())
            if output["flagged"] and len(preferred) > 1 and not preferred <= set(output["labels"]):
                output["reasons"].append(MODELS_DISAGREE)
        return outputs


def train(data: Dataset, folder: Path, run: Run) -> Json:
    size = with_options(default_size(), run.options)
    cheap, held_out = fast.fit(data, part_of(run, 0, 0.1))
    known = cheap.known
    cheap.policy, summary = tune(held_out, known)
    cases = affordable(held_out, known, size, run.seed)
    if sum(needs_opinion(case.ranking, known) for case in cases) < MIN_ANSWERS:
        summary["notes"].append(TOO_FEW)
    else:
        matchers, opinions = train_matchers(cheap, cases, size, part_of(run, 0.1, 0.98))
        run.report(Progress(fast.CHECKING, 0.98))
        policy, stacked = tune(_cross_validated(cases, opinions), known)
        if stacked["metrics"].get("f1", 0) > tune(cases, known)[1]["metrics"].get("f1", 0):
            cheap.policy, summary = policy, stacked
            matchers[0].bert.save(folder / "bert")
            save_learnt(ModuleList(matchers), folder / _WEIGHTS)
            settings = {"trained_layers": size.trained_layers, "stack": asdict(_stack(cases, opinions))}
            (folder / _SETTINGS).write_text(json.dumps(settings), encoding="utf-8")
        else:
            summary["notes"].append(NO_GAIN)
    if known.stale:
        summary["notes"].append(fast.PAIRS_IGNORED)
    cheap.save(folder)
    return summary


def load(folder: Path, overrides: Overrides) -> Predictor:
    cheap = fast.load(folder, overrides)
    if not (folder / _SETTINGS).exists():
        return cheap
    settings = json.loads((folder / _SETTINGS).read_bytes())
    bert = SplitBert.load(folder / "bert", settings["trained_layers"])
    matchers = [Matcher(bert) for _ in range(FOLDS)]
    load_learnt(ModuleList(matchers), folder / _WEIGHTS)
    return Model(cheap, Judge(matchers, cheap.known), Stack(**settings["stack"]))


def _stack(cases: Sequence[HeldOut], opinions: dict[str, NDArray]) -> Stack:
    judged = [case for case in cases if case.ranking.key in opinions]
    return Stack.fit(judged, [opinions[case.ranking.key] for case in judged])


def _cross_validated(cases: Sequence[HeldOut], opinions: dict[str, NDArray]) -> list[HeldOut]:
    """Each case rescored by a stack that was fitted on the other folds."""
    stacks = [_stack([c for c in cases if fold_of(c.ranking.key) != fold], opinions) for fold in range(FOLDS)]
    return [
        HeldOut(stacks[fold_of(ranking.key)].rescored(ranking, opinions[ranking.key]), labels)
        if ranking.key in opinions
        else HeldOut(ranking, labels)
        for ranking, labels in cases
    ]

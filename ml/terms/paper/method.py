"""`stc-tc`: STC-TC's answers, inspected by OCMH. Exact matches, guards and calibration are those of `fast`."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ml.contract import Dataset, Json, Overrides, Run
from ml.messages import InputError, gettext_noop
from ml.neural.runs import part_of, reporter, with_options
from ml.neural.split_bert import SplitBert, load_learnt, save_learnt
from ml.terms import answers, calibration, metrics
from ml.terms.answers import MAX_CANDIDATES, Ranking
from ml.terms.calibration import ALWAYS_FLAGGED, NEVER_FLAGGED
from ml.terms.fast import method as fast
from ml.terms.keys import match_key
from ml.terms.known import MAX_CHARACTERS, Known, Pair, pairs_of, usable_key
from ml.terms.paper import converters, inspection
from ml.terms.paper.converters import DEV_SHARE, Answer, Family, Name
from ml.terms.tuning import HeldOut, tune

MIN_WORDINGS = 20
# Few enough for their lower layers to stay cached until every member has answered.
CHUNK = 256
MAIN = Name("STC-TC", 0)

TOO_FEW = gettext_noop("This method needs %(count)s confirmed wordings or more. Until then, use the fast method.")
INCONSISTENT = gettext_noop("Other models give a different answer.")
SEEN_TERMS_ONLY = gettext_noop("Apart from exact matches, this method only suggests terms that it has examples of.")

_SETTINGS = "stc-tc.json"


@dataclass
class Model:
    """`matching` is a `fast` model whose own ranking is used for exact matches only."""

    matching: fast.Model
    family: Family
    members: int

    def predict(self, inputs: Sequence[Json]) -> list[Json]:
        repeats: dict[str, list[Answer]] = {}

        def rescore(rankings: list[Ranking]) -> list[Ranking]:
            ranked, others = self.convert(rankings)
            repeats.update(others)
            return ranked

        outputs = self.matching.predict(inputs, rescore)
        for line, output in zip(inputs, outputs, strict=True):
            _inspect(output, repeats.get(usable_key(line.get("text"))))
        return outputs

    def convert(
        self, matched: Sequence[Ranking], progress: Callable[[float], None] = lambda done: None
    ) -> tuple[list[Ranking], dict[str, list[Answer]]]:
        """STC-TC's ranking, and the OCMH members' answers, wherever the vocabulary does not settle the key."""
        known, terms = self.matching.known, self.family.terms
        keys = [r.key for r in matched if not known.listed(r.key) and not known.listed(known.completed(r.key))]
        rankings = {ranking.key: ranking for ranking in matched} | {key: Ranking(key, [], [], []) for key in keys}
        readable = [key for key in keys if len(key) <= MAX_CHARACTERS]
        members = [self.family.converters[name] for name in inspection.ocmh_members(self.members)]
        repeats = {}
        for start in range(0, len(readable), CHUNK):
            progress(start / len(readable))
            chunk = readable[start : start + CHUNK]
            best = converters.probabilities(self.family.converters[MAIN], chunk).topk(min(MAX_CANDIDATES, len(terms)))
            given = zip(*(converters.convert(member, chunk) for member in members), strict=True)
            for key, chances, numbers, others in zip(chunk, *(part.tolist() for part in best), given, strict=True):
                found = [terms[number] for number in numbers]
                rankings[key] = Ranking(key, found, chances, list(map(match_key, found))).within(known.key_of)
                repeats[key] = list(others)
        return list(rankings.values()), repeats


def train(data: Dataset, folder: Path, run: Run) -> Json:
    scale = with_options(converters.default_scale(), run.options)
    matching, _ = fast.fit(Dataset([], vocabulary=data.vocabulary), part_of(run, 0, 0.02))
    known = matching.known = Known(matching.known.vocabulary, pairs_of(data.train))
    if len({pair.key for pair in known.pairs if pair.labels}) < MIN_WORDINGS:
        raise InputError(TOO_FEW, count=MIN_WORDINGS)
    pairs = known.pairs
    dev = [pair for pair in Known(known.vocabulary, pairs_of(data.dev)).pairs if pair.key not in known.decided]
    if len(dev) < MIN_WORDINGS:
        pairs, dev = converters.hold_out(pairs, DEV_SHARE, run.seed)
    family = converters.train_family(_names(scale.members), pairs, dev, scale, part_of(run, 0.02, 0.97))
    summary = _tune(Model(matching, family, scale.members), dev, part_of(run, 0.97, 1))
    summary["notes"] += [SEEN_TERMS_ONLY] + [fast.PAIRS_IGNORED] * bool(known.stale)

    matching.save(folder)
    family.bert.save(folder / "bert")
    for name, converter in family.converters.items():
        save_learnt(converter, folder / f"{name}.safetensors")
    settings = {"trained_layers": scale.trained_layers, "members": scale.members, "terms": family.terms}
    (folder / _SETTINGS).write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
    return summary


def load(folder: Path, overrides: Overrides) -> Model:
    settings = json.loads((folder / _SETTINGS).read_bytes())
    family = Family(SplitBert.load(folder / "bert", settings["trained_layers"]), settings["terms"])
    for name in _names(settings["members"]):
        load_learnt(family.add(name), folder / f"{name}.safetensors")
    return Model(fast.load(folder, overrides), family, settings["members"])


def _names(members: int) -> list[Name]:
    return [Name("STC-C", MAIN.number), MAIN, *inspection.ocmh_members(members)]


def _inspect(output: Json, repeats: Sequence[Answer] | None) -> Json:
    if repeats and inspection.is_suspect(frozenset(output["labels"]), repeats):
        output["flagged"] = True
        output["reasons"].append(INCONSISTENT)
    return output


def _tune(model: Model, dev: Sequence[Pair], run: Run) -> Json:
    """Sets the model's policy. OCMH flags at any threshold, so the figures and the curve count its flags too."""
    gold, known = dict(dev), model.matching.known
    rankings, repeats = model.convert(model.matching.rank(list(gold)), reporter(run, fast.CHECKING))
    policy, summary = tune([HeldOut(ranking, gold[ranking.key]) for ranking in rankings], known)
    model.matching.policy = policy

    def outputs(threshold: float | None) -> list[Json]:
        at = replace(policy, threshold=threshold)
        given = [answers.listed_answer(r, known, at) or answers.ranked_answer(r, at) for r in rankings]
        return [_inspect(output, repeats.get(key)) for key, output in zip(gold, given, strict=True)]

    lenient, labels = outputs(0), list(gold.values())
    confidences = [
        ALWAYS_FLAGGED if output["flagged"] else output["confidence"] if key in repeats else NEVER_FLAGGED
        for key, output in zip(gold, lenient, strict=True)
    ]
    curve = calibration.curve(confidences, metrics.rightness(lenient, labels), policy.threshold)
    return summary | {"metrics": metrics.summarise(outputs(policy.threshold), labels), "curve": curve}

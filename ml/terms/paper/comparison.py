"""The paper's experiment: seven converters, then every way of inspecting the two best."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ml.contract import Dataset, Json, Run
from ml.messages import InputError, gettext_noop
from ml.terms import metrics
from ml.terms.known import Pair, pairs_of
from ml.terms.paper import converters, inspection
from ml.terms.paper.classifiers import StcC
from ml.terms.paper.converters import DEV_SHARE, Answer, Family, Name, Scale, convert, hold_out
from ml.terms.paper.outliers import outliers

INSPECTED = (Name("STC-C", 0), Name("STC-TC", 0))
# STC-CC and STC-CNER are represented by their first members of OCMH.
COMPARED = (
    *INSPECTED,
    Name("STC-CC", 1),
    Name("STC-CNER", 1),
    Name("STC-M", 0),
    Name("STC-TSG", 0),
    Name("STC-LSG", 0),
)
DEACTIVATIONS = 10
SCORES = ("accuracy", "precision", "recall", "f1")
TOO_FEW = gettext_noop("There are too few pairs to compare models on. Use all terms, not only the frequent ones.")


class Split(NamedTuple):
    train: list[Pair]
    dev: list[Pair]
    test: list[Pair]


def split(data: Dataset, frequent_only: bool, seed: int) -> Split:
    """The set's development pairs are the test. Without any, the pairs are divided 70, 15 and 15 as in the paper."""
    pairs, test = pairs_of(data.train), pairs_of(data.dev)
    if frequent_only:
        frequent = converters.frequent_terms([pair.labels for pair in pairs])
        pairs, test = ([p for p in part if p.labels and frequent.issuperset(p.labels)] for part in (pairs, test))
    if not data.dev:
        pairs, test = hold_out(pairs, DEV_SHARE, seed)
    train, dev = hold_out(pairs, DEV_SHARE if data.dev else DEV_SHARE / (1 - DEV_SHARE), seed)
    if not (test and any(pair.labels for pair in train)):
        raise InputError(TOO_FEW)
    return Split(train, dev, test)


def compare(sets: Mapping[str, Split], scale: Scale, run: Run) -> dict[str, Json]:
    """Trains one family on all the sets together, and reports on each."""
    isomorphic = [Name(kind, number) for kind, _ in INSPECTED for number in range(1, scale.members + 1)]
    names = list(dict.fromkeys([*INSPECTED, *inspection.ocmh_members(scale.members), *COMPARED, *isomorphic]))
    train = [pair for own in sets.values() for pair in own.train]
    family = converters.train_family(names, train, [pair for own in sets.values() for pair in own.dev], scale, run)
    return {name: _report(family, train, own.test, scale.members, run.seed) for name, own in sets.items()}


def _report(family: Family, train: Sequence[Pair], test: Sequence[Pair], members: int, seed: int) -> Json:
    texts = [pair.key for pair in test]
    answers = {name: convert(converter, texts) for name, converter in family.converters.items()}
    inspected = {}
    for name in INSPECTED:
        converter = family.converters[name]
        assert isinstance(converter, StcC)
        repeats = {"NRD": inspection.with_dropout(converter, texts, DEACTIVATIONS, seed)}
        for count in range(1, members + 1):
            repeats[f"OCMI, i={count}"] = [answers[Name(name.kind, number + 1)] for number in range(count)]
            repeats[f"OCMH, i={count}"] = [answers[member] for member in inspection.ocmh_members(count)]
        flags = {
            method: [inspection.is_suspect(own, others) for own, *others in zip(answers[name], *runs, strict=True)]
            for method, runs in sorted(repeats.items())
        }
        flags |= outliers(converter, family.numbered(train), texts)
        right = [answer == set(pair.labels) for answer, pair in zip(answers[name], test, strict=True)]
        inspected[name.kind] = {method: inspection.rates(flagged, right) for method, flagged in flags.items()}
    return {
        "standard_terms": len(family.terms),
        "test_pairs": len(test),
        "models": {name.kind: _scores(answers[name], test) for name in COMPARED},
        "inspection": inspected,
    }


def _scores(answers: Sequence[Answer], test: Sequence[Pair]) -> dict[str, float]:
    outputs = [{"labels": answer, "candidates": [], "confidence": 1, "flagged": False} for answer in answers]
    summary = metrics.summarise(outputs, [pair.labels for pair in test])
    return {name: summary.get(name, 0.0) for name in SCORES}

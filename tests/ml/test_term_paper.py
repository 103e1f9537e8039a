import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ml import folders
from ml.contract import Dataset, Overrides, Run
from ml.messages import InputError
from ml.neural.split_bert import SplitBert
from ml.terms import engine
from ml.terms.known import Pair as KnownPair
from ml.terms.paper import converters, inspection, method
from ml.terms.paper.__main__ import main
from ml.terms.paper.classifiers import Pair
from ml.terms.paper.comparison import split
from ml.terms.paper.outliers import DETECTORS
from tests.ml.tiny_term_sets import VOCABULARY, symptom_bert, symptom_pairs, symptom_set

OPTIONS = {"epochs": "5", "members": "1", "learning_rate": "0.01", "output_rate": "0.03"}


@pytest.fixture(scope="module", autouse=True)
def base_model(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XINGLIN_BERT", symptom_bert(tmp_path_factory.mktemp("bert")))
        patch.setattr(converters, "on_gpu", lambda: False)
        yield


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("stc-tc")
    reports = []
    run = Run("stc-tc", root / "checkpoints", report=reports.append, options=OPTIONS | {"epochs": "12"})
    return root / "model", folders.train("terms", symptom_set(), root / "model", run), reports


def test_split_bert_computes_what_bert_does():
    texts = ["头痛", "夜常眸满", "常"]
    bert = SplitBert.from_base(texts, layers=2, trained=1)
    states, mask = bert.new_upper().eval()(bert.states(texts))
    expected = bert.bert(**bert.tokenizer(texts, padding=True, return_tensors="pt")).last_hidden_state
    assert mask.sum(1).tolist() == [4, 6, 3]
    assert torch.allclose(states[mask], expected[mask], atol=5e-3)


def test_stc_tc_converts_unseen_wordings(trained):
    folder, manifest, reports = trained
    assert engine.evaluate(folders.load(folder), symptom_pairs()[200:]).metrics["f1"] > 0.7
    assert {"threshold", "metrics", "curve"} <= manifest.summary.keys()
    done = [report.done for report in reports]
    assert done == pytest.approx(sorted(done)) and done[-1] <= 1
    assert any(report.loss for report in reports)


def test_ocmh_flags_at_any_threshold_when_a_member_disagrees(trained):
    model = folders.load(trained[0], Overrides(threshold=0.0))
    inputs = [example.input for example in symptom_pairs()[200:]]
    passed = [line for line, output in zip(inputs, model.predict(inputs), strict=True) if not output["flagged"]]
    assert len(passed) > 15
    model.family.converters[converters.Name("STC-C", 1)].output.bias.data.fill_(50)
    *outputs, exact = model.predict([*passed, {"text": "口渴"}])
    assert all(output["flagged"] and output["reasons"] == [method.INCONSISTENT] for output in outputs)
    assert exact["labels"] == ["口渴"] and not exact["flagged"]


def test_stc_tc_honours_a_changed_vocabulary_and_flags_unusable_input(trained):
    model = folders.load(trained[0], Overrides(vocabulary=[term for term in VOCABULARY if term.term != "头痛"]))
    outputs = model.predict([{"text": "脑疼啊"}, {}, {"text": "痛" * 1000}, {"text": "㍿" * 200}])
    assert all("头痛" not in output["candidates"] for output in outputs)
    assert all(output["flagged"] and not output["labels"] for output in outputs[1:])
    assert model.predict([]) == []


def test_stc_tc_works_without_its_local_part_or_the_base_model(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("XINGLIN_BERT", str(tmp_path / "absent"))
    carried = shutil.copytree(trained[0], tmp_path / "model", ignore=shutil.ignore_patterns("local"))
    assert engine.evaluate(method.load(carried, Overrides()), symptom_pairs()[200:]).metrics["f1"] > 0.7


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [(5, {}, "needs 20 confirmed"), (99, {"epoch": "1"}, "no setting called"), (99, {"epochs": "0"}, "above zero")],
)
def test_stc_tc_explains_what_it_cannot_train(tmp_path, pairs, options, message):
    with pytest.raises(InputError, match=message):
        method.train(symptom_set(pairs), tmp_path, Run("stc-tc", tmp_path, options=options))


def test_the_command_compares_seven_models_and_every_inspection(tmp_path, capsys):
    arguments = ["--pooled", *(f"--option={name}={value}" for name, value in OPTIONS.items())]
    for name, parts in (("upper", "头目"), ("lower", "腹")):
        (folder := tmp_path / name).mkdir()
        pairs = [(e.input["text"], *e.target["labels"]) for e in symptom_pairs() if e.target["labels"][0][0] in parts]
        (folder / "vocabulary.tsv").write_text("\n".join(["term", *(term.term for term in VOCABULARY)]), "utf-8")
        (folder / "train.tsv").write_text("\n".join(["original\tstandard", *map("\t".join, pairs)]), "utf-8")
        arguments += ["--data", str(folder)]
    assert main(arguments) == 0
    upper, lower = json.loads(capsys.readouterr().out)["sets"].values()
    assert upper["standard_terms"] == lower["standard_terms"] == 6
    assert len(upper["models"]) == 7
    assert {kind: scores["f1"] for kind, scores in upper["models"].items() if scores["f1"] < 0.6} == {}
    assert upper["inspection"]["STC-TC"].keys() == {"NRD", "OCMI, i=1", "OCMH, i=1", *DETECTORS}


@pytest.mark.parametrize("name", DETECTORS)
def test_each_detector_tells_far_points_from_near_ones(name):
    rng = np.random.default_rng(0)
    flags = DETECTORS[name](rng.normal(size=(60, 6)), np.vstack([rng.normal(0, 0.5, (10, 6)), np.full((1, 6), 9.0)]))
    assert flags[-1] and sum(flags[:-1]) <= 2


def test_zipfs_boundary():
    # Six terms occur once, so the boundary is (-1 + sqrt(49)) / 2 = 3.
    labels = [list("abcdef"), list("xyz"), list("xyz"), list("yz"), ["z"]]
    assert converters.frequent_terms(labels) == {"y", "z"}


def test_a_set_without_frequent_terms_is_explained():
    rare = [e for term in VOCABULARY for e in [e for e in symptom_pairs() if term.term in e.target["labels"]][:1]]
    with pytest.raises(InputError, match="too few pairs"):
        split(Dataset(rare), frequent_only=True, seed=0)


def test_threshold_moving_finds_second_terms():
    chances = torch.tensor([[0.9, 0.32, 0.0], [0.27, 0.8, 0.0], [0.0, 0.0, 0.01]])
    pairs = [Pair("", frozenset(labels)) for labels in ({0, 1}, {1}, {2})]
    assert converters.move_threshold(chances, pairs) == (0.3, 1.0)


def test_inconsistency_must_exceed_five_percent():
    same, other = frozenset("a"), frozenset("ab")
    assert not inspection.is_suspect(same, [same] * 19 + [other])
    assert inspection.is_suspect(same, [same] * 17 + [other])
    assert inspection.rates([True, True, False, False], [False, True, False, False]) == {"ckr": 0.5, "wdr": 0.3333}


@given(st.lists(st.sampled_from("abcdefgh")), st.integers(0, 9))
def test_holding_out_keeps_a_wording_on_one_side(keys, seed):
    rest, held = converters.hold_out([KnownPair(key, ()) for key in keys], 0.3, seed)
    assert len(rest) + len(held) == len(keys)
    assert not set(rest) & set(held)
    assert bool(held) == bool(keys)

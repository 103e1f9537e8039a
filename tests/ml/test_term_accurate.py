import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from ml import folders
from ml.contract import Dataset, Overrides, Run, Term
from ml.neural import training as loop
from ml.terms.accurate import method, training
from ml.terms.accurate.opinion import needs_opinion
from ml.terms.accurate.stack import Stack
from ml.terms.answers import Ranking
from ml.terms.fast import method as fast
from ml.terms.known import Known
from ml.terms.tuning import HeldOut
from tests.ml.tiny_term_sets import VOCABULARY, symptom_bert, symptom_pairs, symptom_set

OPTIONS = {"epochs": "4", "learning_rate": "0.01"}
UNSEEN = symptom_pairs()[200:]
TERMS = [term.term for term in VOCABULARY[:6]]


class Cancelled(Exception):
    pass


@pytest.fixture(scope="module", autouse=True)
def base_model(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XINGLIN_BERT", symptom_bert(tmp_path_factory.mktemp("bert")))
        patch.setattr(training, "on_gpu", lambda: False)
        yield


def guess(ranking):
    """A cheap stage that knows nothing, since the real one gets these easy pairs right by itself."""
    terms = random.Random(ranking.key).sample(TERMS, len(TERMS))
    return Ranking(ranking.key, terms, [1 / len(terms)] * len(terms), terms)


def train_over_guesses(root, data, report=lambda progress: None, options=OPTIONS):
    def fit(data, run, real=fast.fit):
        model, held_out = real(data, run)
        return model, [HeldOut(guess(case.ranking), case.labels) for case in held_out]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fast, "fit", fit)
        return folders.train("terms", data, root / "model", Run("accurate", root / "checkpoints", 0, report, options))


def load_over_guesses(folder, overrides):
    model = method.load(folder, overrides)
    model.cheap.rank = lambda keys, real=model.cheap.rank: [guess(ranking) for ranking in real(keys)]
    return model


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("accurate")
    reports = []
    return root / "model", train_over_guesses(root, symptom_set(), reports.append), reports


def accuracy(model):
    outputs = model.predict([example.input for example in UNSEEN])
    return np.mean([output["labels"] == e.target["labels"] for output, e in zip(outputs, UNSEEN, strict=True)])


def test_bert_puts_the_cheap_stage_right(trained):
    folder, manifest, reports = trained
    assert accuracy(load_over_guesses(folder, Overrides())) > 0.8
    assert manifest.summary["metrics"]["f1"] > 0.7 and manifest.summary["curve"]
    done = [report.done for report in reports]
    assert done == pytest.approx(sorted(done)) and done[-1] <= 1


def test_a_carried_model_works_without_the_base_model(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("XINGLIN_BERT", str(tmp_path / "absent"))
    carried = shutil.copytree(trained[0], tmp_path / "model", ignore=shutil.ignore_patterns("local"))
    assert accuracy(load_over_guesses(carried, Overrides())) > 0.8


def test_a_flag_names_the_disagreement(trained):
    outputs = load_over_guesses(trained[0], Overrides(threshold=1.0)).predict([example.input for example in UNSEEN])
    assert all(output["flagged"] for output in outputs)
    assert 20 < sum(method.MODELS_DISAGREE in output["reasons"] for output in outputs) < len(UNSEEN)


def test_a_changed_vocabulary_and_unusable_input(trained):
    model = folders.load(trained[0], Overrides(vocabulary=[*VOCABULARY[1:], Term("足底麻木")]))
    retired, added, *unusable = model.predict([{"text": t} for t in ("脑疼啊", "足底麻", None, "痛" * 999, "㍿" * 200)])
    assert "头痛" not in retired["candidates"] and "足底麻木" in added["candidates"]
    assert all(output["flagged"] for output in unusable)
    assert model.predict([]) == []


def test_a_cancelled_training_resumes_to_the_same_model(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0.05)

    def cancel(progress):
        if progress.done > 0.85:
            raise Cancelled

    with pytest.raises(Cancelled):
        train_over_guesses(tmp_path, symptom_set(), cancel)
    reports = []
    assert train_over_guesses(tmp_path, symptom_set(), reports.append).files == trained[1].files
    assert len(reports) < len(trained[2]) - 35


def test_without_a_gain_the_model_is_fast(tmp_path, monkeypatch):
    # An untrained BERT is asked about everything that the real cheap stage already gets right.
    monkeypatch.setattr("ml.terms.accurate.opinion.SURE_FROM", 2)
    run = Run("accurate", tmp_path / "checkpoints", options={"trained_tokens": "1"})
    manifest = folders.train("terms", symptom_set(), tmp_path / "accurate", run)
    assert method.NO_GAIN in manifest.summary["notes"]
    assert manifest.files == folders.train("terms", symptom_set(), tmp_path / "fast", Run("fast", tmp_path)).files


@pytest.mark.parametrize("pairs", [0, 12])
def test_few_pairs_need_no_bert(tmp_path, monkeypatch, pairs):
    monkeypatch.setenv("XINGLIN_BERT", str(tmp_path / "absent"))
    manifest = folders.train("terms", symptom_set(pairs), tmp_path / "model", Run("accurate", tmp_path))
    assert method.TOO_FEW in manifest.summary["notes"]
    assert folders.load(tmp_path / "model").predict([{"text": "头很痛"}])[0]["candidates"][0] == "头痛"


def test_development_pairs_are_judged_but_not_learnt(tmp_path, monkeypatch):
    taught = set()
    monkeypatch.setattr(training, "fit", lambda model, lessons, *rest: taught.update(one.text for one in lessons))
    vocabulary = [replace(VOCABULARY[0], synonyms=("脑袋疼",)), *VOCABULARY[1:]]
    train_over_guesses(tmp_path, Dataset(symptom_pairs()[:60], UNSEEN, vocabulary))
    assert taught == {"脑袋疼", *(example.input["text"] for example in symptom_pairs()[:60])}


def test_the_reading_budget_bounds_the_cases():
    cases = [HeldOut(guess(Ranking(f"{number:08}", [], [], [])), ("头痛",)) for number in range(100)]
    # The six names take 24 tokens, and each wording 10.
    assert len(training.affordable(cases, Known(VOCABULARY, []), training.Size(read_tokens=231), seed=0)) == 20


def test_bert_is_asked_only_when_the_cheap_stage_is_unsure():
    def asked(key, *probabilities):
        return needs_opinion(Ranking(key, TERMS[:2], list(probabilities), TERMS[:2]), Known(VOCABULARY, []))

    assert asked("脑疼", 0.6, 0.3) and asked("脑疼", 0.99, 0.3) and asked("脑疼", 0.01, 0.0)
    assert not asked("脑疼", 0.99, 0.001) and not asked("脑疼", 0.99, 0.99) and not asked("头痛", 0.6, 0.3)


def test_disagreement_lowers_the_probability():
    rng = np.random.default_rng(0)
    ranking = Ranking("脑疼", TERMS[:2], [0.8, 0.2], TERMS[:2])
    truths = (rng.random(400) < 0.2).astype(int)
    opinions = [rng.normal(0.6, 0.2, (2, 1)) + 0.2 * np.eye(2)[truth][:, None] + np.zeros(6) for truth in truths]
    stack = Stack.fit([HeldOut(ranking, (TERMS[truth],)) for truth in truths], opinions)
    agreed, disputed = (stack.rescored(ranking, 0.6 + 0.2 * row[:, None] + np.zeros(6)) for row in np.eye(2))
    assert agreed.probabilities[0] > 0.85 and disputed.probabilities[0] < 0.7

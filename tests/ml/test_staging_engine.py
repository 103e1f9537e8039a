import json
import random
import subprocess
import sys

import numpy as np
import pytest
import torch

from ml import folders
from ml.contract import Dataset, Example, Overrides, Run
from ml.messages import InputError
from ml.staging import calibration, cnnsad_training, engine, predictor
from ml.staging.case import read_case
from ml.staging.cnnsad import Cnnsad
from ml.staging.words import WordList
from tests.ml.tiny_pkuseg import train_tiny_pkuseg

# Wording that the reader cannot use, so that only the network can tell the stages apart.
CUES = {"I": "followed by observation alone", "III": "given concurrent chemoradiation", "IV": "given palliative care"}
FILLER = "the patient was seen in clinic today and reports cough with some fatigue but good appetite".split()  # noqa: SIM905


def note(stage, seed=0):
    words = random.Random(seed).sample(FILLER, 14)
    return f"Lung adenocarcinoma, {CUES[stage]}. {' '.join(words)}. Signed by Dr. Quillfeather, accession 20240117."


def examples():
    stages = ["I"] * 36 + ["III"] * 18 + ["IV"] * 12
    return [Example({"text": note(stage, seed)}, {"stage": stage}) for seed, stage in enumerate(stages)]


def train(folder, method, data, **run):
    return folders.train("staging", Dataset(data), folder / "model", Run(method, folder / "checkpoints", **run))


@pytest.fixture(scope="module", autouse=True)
def short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cnnsad_training, "ROUNDS", 8)
        yield


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staging")
    train(folder, "combined", examples())
    return folder / "model"


def test_an_empty_dataset_gives_the_reader_without_torch(tmp_path):
    script = f"""
import sys
from pathlib import Path
from ml import contract, folders
out = Path({str(tmp_path / "model")!r})
import ml.staging.groups, ml.staging.markers
assert "numpy" not in sys.modules
folders.train("staging", contract.Dataset([]), out, contract.Run("combined", out.parent))
assert "torch" not in sys.modules
print(folders.load(out).predict([{{"text": "NSCLC T3N1M0"}}])[0]["substage"])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "IIIA\n"


def test_too_few_examples(tmp_path):
    assert train(tmp_path, "combined", examples()[:20]).summary["notes"] == [engine.READER_ONLY]
    with pytest.raises(InputError, match="at least 50"):
        train(tmp_path, "cnnsad", examples()[:20])


def test_cnnsad_learns_every_stage(model):
    network = engine.load(model, "cnnsad", Overrides())
    outputs = network.predict([{"text": note(stage, 999)} for stage in CUES])
    assert [output["stage"] for output in outputs] == list(CUES)
    assert sum(outputs[0]["probabilities"].values()) == pytest.approx(1, abs=1e-3)
    assert network.predict([{"text": note("IV"), "markers": {"CEA": 900}}])[0]["stage"] is None


def test_the_network_fills_gaps_and_disagrees_but_never_overrules(model):
    gap, against = folders.load(model).predict([{"text": note("IV")}, {"text": note("IV") + " pT1aN0M0"}])
    assert gap["stage"] == "IV" and predictor.NETWORK_ONLY in gap["reasons"]
    assert (against["substage"], against["reasons"]) == ("IA1", [predictor.DISAGREE])


def test_unfamiliar_text_is_left_to_the_reader(model):
    lines = [
        {"text": "右肺上叶腺癌4.5cm，第7组淋巴结转移。"},
        {"text": "A 12 mm lung cancer. No enlarged hilar nodes."},
    ]
    assert folders.load(model).predict(lines) == predictor.StagingPredictor("reader", calibration.PRESET).predict(lines)


def test_the_threshold_can_be_raised(model):
    line = [{"text": "肺腺癌pT1aN0M0"}]
    assert folders.load(model).predict(line)[0]["reasons"] == []
    assert folders.load(model, Overrides(threshold=0.999)).predict(line)[0]["reasons"] == [predictor.UNSURE]


def test_the_word_list_holds_no_names_or_numbers(model):
    words = json.loads((model / "words.json").read_bytes())
    assert "palliative" in words and "quillfeather" not in words and "20240117" not in words


def test_chinese_words_are_learnt_and_then_cut_without_pkuseg(tmp_path, monkeypatch):
    monkeypatch.setenv("XINGLIN_PKUSEG", train_tiny_pkuseg(tmp_path / "pkuseg"))
    cases = [read_case({"text": "姓名：王建国，患者咳嗽，右肺结节", "age": 61})] * 5 + [read_case({"text": "头晕"})]
    words = cnnsad_training.prepare(cases, Run("cnnsad", tmp_path)).words
    assert {"咳嗽", "<decade 6>"} <= set(words.words)
    assert not set("王建国晕") & set("".join(words.words))
    assert words.encode(read_case({"text": "咳嗽"})).tolist() == [words.words.index("咳嗽") + 1]


def test_a_cancelled_run_resumes_to_the_same_model(model, tmp_path):
    def cancel(progress):
        if progress.done > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, "combined", examples(), report=cancel)
    steps = []
    resumed = train(tmp_path, "combined", examples(), report=steps.append)
    assert min(step.done for step in steps if step.loss is not None) > 0.5
    assert resumed.checksum == folders.read_manifest(model).checksum


def test_numpy_and_torch_agree():
    network, vectors = cnnsad_training.Network().eval(), torch.randn(9, cnnsad_training.DIMENSIONS)
    weights = {f"I.{name}": tensor.numpy() for name, tensor in network.state_dict().items()}
    saved = Cnnsad(WordList(list("abcdefgh")), weights | {"vectors": vectors.numpy()})
    records = [np.array([3]), np.array([1, 5, 2, 8, 0, 4, 4])]
    expected = cnnsad_training.logits(network, vectors, records).tolist()
    assert [saved.logits(ids)[0] for ids in records] == pytest.approx(expected, abs=1e-5)


def test_blocks_are_balanced_and_favour_mistakes():
    positive = np.arange(100) < 4
    sampler = cnnsad_training.Sampler(positive, np.random.default_rng(0))
    for _ in range(3):
        sampler.update(np.where(np.arange(100) == 0, 0.0, positive))
    block = sampler.draw()
    assert (len(block), positive[block].sum(), np.bincount(block).argmax()) == (64, 32, 0)


def test_transfer_follows_shared_labels_and_else_the_nearest_stage():
    labelled = [("I", {"t": "T2a", "n": "N0"}), ("III", {"t": "T4", "n": "N2"}), ("IV", {"t": "T2b", "n": "N0"})]
    assert cnnsad_training.source_stage("IV", ["I", "III"], labelled) == "I"
    assert cnnsad_training.source_stage("IV", ["I", "III"], [(stage, {}) for stage, _ in labelled]) == "III"


def test_calibration_learns_how_often_the_reader_is_right():
    table = calibration.features(read_case({"text": "肺癌T1aN0M0"}).reading, None)
    weights = calibration.fit([table] * 400, ["I", "I", "I", "II"] * 100)
    assert calibration.probabilities(table, weights)[0] == pytest.approx(0.75, abs=0.02)


def test_files_are_read_and_scored(tmp_path):
    rows = [
        {"text": "肺癌T3N1M0", "stage": "III", "t": "T3", "n": "", "year": ""},
        {"text": "肺癌T3N1M0", "stage": "II"},
        {"text": "肺癌TisN0M0", "stage": None, "substage": "0"},
        {"text": "胃癌", "stage": None},
        {"text": "肺癌T2aN2aM0", "t": "T2a", "n": "N2", "m": "M0"},
    ]
    file = tmp_path / "train.jsonl"
    file.write_text("\n\n".join(map(json.dumps, rows)), encoding="utf-8-sig")
    reader = predictor.StagingPredictor("reader", calibration.PRESET)
    evaluation = engine.evaluate(reader, engine.read_dataset([tmp_path]).train)
    assert (evaluation.scores, evaluation.metrics["accuracy"]) == ([1, 0, 1, 1, 1], 0.8)
    file.write_text('{"text": "x", "stage": "V"}')
    with pytest.raises(InputError, match="Line 1"):
        engine.read_examples(file)

import json
import math
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ml import folders
from ml.cases import engine, guards, network, ngrams, predictor, report
from ml.cases.alphabet import END, Alphabet
from ml.cases.blend import Blend, Past
from ml.cases.contradictions import SIDES
from ml.cases.stepping import RowCache, quantized
from ml.contract import Dataset, Example, Overrides, Run, Term
from ml.messages import InputError
from ml.text_metrics import distinct, rouge_l
from tests.ml.tiny_case_models import STARTER, tiny_bert, tiny_gpt2
from tests.ml.tiny_pkuseg import train_tiny_pkuseg

EXAMPLES = engine.read_examples(STARTER)
TEXTS = [example.target["text"] for example in EXAMPLES]
ALPHABET = Alphabet.of(TEXTS)
NAMED = Example(
    {"topic": "肺癌"}, {"text": "姓名：覃翀鋆，电话13812345678，咳嗽三个月，胸片发现右肺阴影，等待进一步检查。"}
)
DATA = Dataset([*EXAMPLES[:54], NAMED, EXAMPLES[-1]], EXAMPLES[54:], [Term("参芪扶正")])
LINES = [
    {"topic": "肺腺癌", "opening": opening, "seed": seed}
    for seed, opening in enumerate(["最近", "", "𠮷 Ａ", "父亲去年"])
]


def run_in(folder, **changes):
    return replace(Run("small", folder / "checkpoints", options={"passes": "2"}), **changes)


@pytest.fixture(scope="module", params=[tiny_bert, tiny_gpt2])
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("XINGLIN_BERT", raising=False)
        patch.setenv("XINGLIN_CASES_BASE", request.param(folder / "base"))
        patch.setenv("XINGLIN_PKUSEG", train_tiny_pkuseg(folder / "pkuseg"))
        method = "small" if request.param is tiny_bert else "scpm"
        run = run_in(folder, method=method, options={"passes": "2", "expansion": "0.5"})
        folders.train("cases", DATA, folder / "model", run)
        yield folder / "model"


@pytest.fixture(scope="module")
def loaded(model):
    return folders.load(model)


def test_texts_honour_their_openings_and_pass_the_guards(loaded):
    for line, output in zip(LINES, loaded.predict(LINES), strict=True):
        assert output["text"].startswith(line["opening"]) and output["synthetic"] is True
        verdict = guards.Guard.of(TEXTS).check(output["text"])
        assert verdict.leaks == verdict.flaws == []


def test_a_text_depends_on_its_own_line_alone(loaded):
    together = loaded.predict(LINES)
    assert [loaded.predict([line])[0] for line in LINES] == together
    assert loaded.predict([LINES[0] | {"seed": 9}])[0]["text"] != together[0]["text"]


def test_unusable_lines_are_flagged_and_spare_their_batch(loaded):
    bad = [{}, {"topic": 3}, {"topic": "肺癌", "seed": "x"}, {"opening": "\ud800"}, {"opening": "咳" * 101}]
    *refused, good = loaded.predict([*bad, LINES[0]])
    assert [(o["text"], o["flagged"]) for o in refused] == [("", True)] * len(bad)
    assert good["text"]


def test_an_opening_that_leaks_is_refused_on_another_installation_too(model, tmp_path):
    with (tmp_path / "model.zip").open("wb") as archive:
        folders.pack(model, archive)
    folders.unpack(tmp_path / "model.zip", tmp_path / "carried")
    openings = [TEXTS[0][5:25], TEXTS[55][:20], "电话13912345678"]
    outputs = folders.load(tmp_path / "carried").predict([{"opening": opening} for opening in openings])
    assert [(o["text"], o["reasons"][0]) for o in outputs] == [("", predictor.OPENING_LEAKS)] * 3


def test_a_generator_that_only_recites_gives_no_text(loaded, monkeypatch):
    monkeypatch.setattr(loaded.generator, "draw", lambda requests: [TEXTS[0]] * len(requests))
    (output,) = loaded.predict([{"topic": "肺癌"}])
    assert (output["text"], output["terms"], output["flagged"]) == ("", [], True)
    assert guards.COPIED in output["reasons"]


def test_contradictions_are_flagged_and_dictionary_words_marked(model, loaded):
    line = {"opening": "参芪扶正，左肺中叶"}
    (output,) = loaded.predict([line])
    assert output["text"] and output["flagged"] and SIDES in output["reasons"]
    assert output["terms"][0] == [0, 4]
    assert folders.load(model, Overrides(vocabulary=[Term("扶正")])).predict([line])[0]["terms"][0] == [2, 4]


def test_the_folder_holds_no_passage_and_no_name(model, loaded):
    held = b"".join(file.read_bytes() for file in model.rglob("*") if file.is_file())
    assert not [text for text in TEXTS[:10] for code in ("utf-8", "utf-32-le") if text[:8].encode(code) in held]
    assert not set("覃翀鋆") & set(loaded.generator.alphabet.tokens)
    assert "肝素" in "".join(TEXTS) and "素" not in loaded.generator.trigrams.shares.get("肝", {})


def test_the_summary_counts_what_was_learnt(model):
    metrics = folders.read_manifest(model).summary["metrics"]
    assert [metrics[name] for name in ("descriptions", "held_out", "dropped", "masked")] == [55, 6, 1, 1]
    assert 0 < metrics["reworded"] <= 28


def test_the_report_sets_the_model_beside_a_baseline_and_real_text(model, loaded):
    evaluation = engine.evaluate(loaded, DATA.dev)
    metrics = evaluation.metrics
    assert metrics["perplexity"] == pytest.approx(folders.read_manifest(model).summary["metrics"]["perplexity"])
    assert metrics["copies"] == 0 and metrics["openings_honoured"] == 1
    for column in (metrics, metrics["baseline"], metrics["real"]):
        assert all(
            0 < column[name] <= 1 for name in ("rouge_l", "cosine", "bertscore", "distinct_2", "nearest_distance")
        )
    assert len(evaluation.scores) == len(evaluation.outputs) == 6 and max(evaluation.scores) < 0
    json.dumps(metrics, allow_nan=False)


def test_stepping_in_eight_bits_follows_the_plain_model(loaded):
    plain = loaded.generator.model
    tokens = torch.tensor([loaded.generator.alphabet.encode(text[:12]) for text in TEXTS[:3]])
    fast, cache = quantized(plain), RowCache(2, 12)
    with torch.no_grad():
        expected = plain(input_ids=tokens).logits[[2, 1], -1]
        for position in range(12):
            if position == 6:
                cache.move(2, 0)
                tokens = tokens[[2, 1]]
            found = fast(input_ids=tokens[:, position : position + 1], cache=cache, use_cache=True).logits[:, -1]
    assert (found - expected).abs().max() < 0.1 * expected.std()


def test_a_cancelled_training_resumes_to_the_same_model(tmp_path, monkeypatch):
    monkeypatch.setenv("XINGLIN_CASES_BASE", tiny_bert(tmp_path / "base"))
    monkeypatch.setattr("ml.neural.training.CHECKPOINT_SECONDS", 0)
    data, options = Dataset(EXAMPLES[:20]), {"passes": "2"}

    def cancel(progress):
        if progress.done > 0.4:
            raise KeyboardInterrupt

    whole = folders.train("cases", data, tmp_path / "whole", run_in(tmp_path / "a", options=options))
    with pytest.raises(KeyboardInterrupt):
        folders.train("cases", data, tmp_path / "resumed", run_in(tmp_path / "b", options=options, report=cancel))
    assert folders.train("cases", data, tmp_path / "resumed", run_in(tmp_path / "b", options=options)) == whole


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [(9, {}, "at least 10"), (20, {"expansion": "nan"}, "options are"), (20, {"depth": "2"}, "options are")],
)
def test_what_cannot_be_trained_is_refused(tmp_path, count, options, message):
    with pytest.raises(InputError, match=message):
        engine.train(Dataset(EXAMPLES[:count]), tmp_path, run_in(tmp_path, options=options))


def test_folders_are_pooled_and_a_bad_line_is_named(tmp_path):
    for name, file, content in [
        ("a", "train.jsonl", '\ufeff{"text": "甲"}\n\n'),
        ("a", "dictionary.txt", "伏立康唑\n"),
        ("b", "train.jsonl", '{"topic": "肺癌", "text": "乙"}\n'),
        ("b", "dev.jsonl", '{"text": "丙"}\n'),
        ("c", "train.jsonl", '{"text": "丁"}\n{"text": 3}\n'),
    ]:
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / file).write_text(content, encoding="utf-8")
    data = engine.read_dataset([tmp_path / "a", tmp_path / "b"])
    assert [example.target["text"] for example in (*data.train, *data.dev)] == ["甲", "乙", "丙"]
    assert data.vocabulary == [Term("伏立康唑")]
    with pytest.raises(InputError, match="Line 2"):
        engine.read_dataset([tmp_path / "c"])


@given(st.text(max_size=40), st.text(max_size=80), st.integers(8, 40))
def test_windows_score_every_character_once(topic, text, size):
    windows = network.windows(ALPHABET, topic, text, size)
    *scored, last = [token for window in windows for token in window.tokens[window.given :]]
    assert (ALPHABET.decode(scored), last) == (text, END)
    assert max(len(window.tokens) for window in windows) <= size


TRIGRAMS = ngrams.Ngrams.of(TEXTS, min_texts=2)
BLEND = Blend(ALPHABET, TRIGRAMS)


@given(st.text("右肺下叶，𠮷", max_size=12))
def test_probabilities_sum_to_one_over_every_character(text):
    past = Past()
    for token in ALPHABET.encode(text):
        past.add(token)
    assert BLEND(np.full(len(ALPHABET.tokens), 1 / len(ALPHABET.tokens)), past).sum() == pytest.approx(1, abs=1e-5)
    history, seen = ngrams.pad(text)[-3:-1], TRIGRAMS.shares[""]
    unseen = (0x110000 - len(seen)) * TRIGRAMS.probability(history, "𠮷")
    assert sum(TRIGRAMS.probability(history, character) for character in seen) + unseen == pytest.approx(1)


def test_the_baseline_continues_an_opening():
    assert ngrams.Ngrams.of(["甲乙丙丁"] * 500).write("甲乙", 50, random.Random(0)) == "甲乙丙丁"


def test_metrics_on_worked_examples():
    assert rouge_l("右肺结节", "右下肺小结节") == pytest.approx(0.8)
    assert report.cosine("咳咳痰", "咳血") == pytest.approx(2 / math.sqrt(5 * 2))
    assert distinct(["咳嗽咳嗽", "咳嗽"], 2) == 0.5


@given(st.text(min_size=1), st.text())
def test_similarities_are_symmetric_and_one_for_the_same_text(one, other):
    for similarity in (rouge_l, report.cosine):
        assert similarity(one, one) == pytest.approx(1)
        assert similarity(one, other) == pytest.approx(similarity(other, one))

import json
from dataclasses import replace

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

from ml import endpoint, folders
from ml.contract import Dataset, Example, Run
from ml.messages import InputError
from ml.simplify import engine, pairs, predictor
from ml.simplify.decoding import Decoder
from tests.language_model import Reply, language_model

PEOPLE = ["men", "women", "adults", "children"]
PAIRS = [(f"The {who} demonstrated marked recovery.", f"The {who} showed clear recovery.") for who in PEOPLE]


def train(method, data, folder, **options):
    return folders.train("simplify", data, folder / "model", Run(method, folder / "checkpoints", options=options))


def corrections(texts):
    return Dataset([Example({"text": source}, {"text": target}) for source, target in texts])


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """An untrained T5 with a word for a token."""
    folder = tmp_path_factory.mktemp("t5")
    text = " ".join(sum(PAIRS, ())) + " short medium long free loose close easy hard: hard easy: had good"
    words = ["<pad>", "</s>", "<unk>", *sorted({f"▁{word}" for word in text.split()})]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    torch.manual_seed(0)
    size = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4}
    T5ForConditionalGeneration(T5Config(vocab_size=len(words), decoder_start_token_id=0, **size)).save_pretrained(
        folder
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XINGLIN_T5", str(folder))
        yield folder


@pytest.fixture(scope="module")
def trained(base, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    for name, repeats in (("general", 50), ("medical", 400)):
        (folder / name).mkdir()
        lines = [json.dumps({"source": source, "references": [target]}) + "\n" for source, target in PAIRS]
        (folder / name / "train.jsonl").write_text("".join(lines * repeats))
    (folder / "medical/dev.jsonl").write_text("".join(lines))
    train("t5", engine.read_dataset([folder / "general", folder / "medical"]), folder, learning_rate="0.01")
    return folder / "model"


def test_t5_learns_in_stages_and_is_scored_beside_copying(trained):
    summary = folders.read_manifest(trained).summary
    assert summary["stages"] == [120, 1680]
    assert summary["metrics"]["sari"] > summary["metrics"]["copy_sari"] + 30
    text = f"{PAIRS[0][0]}\n\n患者近来纳差 and so on。"
    [output] = folders.load(trained).predict([{"text": text}])
    assert output["text"] == f"{PAIRS[0][1]}\n\n患者近来纳差（胃口差） and so on。"


def test_a_candidate_that_loses_a_dose_is_passed_over(trained):
    [output] = folders.load(trained).predict([{"text": "The men demonstrated marked recovery on 5 mg."}])
    assert "5 mg" in output["text"]


def test_ctranslate2_matches_transformers_in_float32(trained):
    decoder = Decoder(trained / "network", "float32")
    model = T5ForConditionalGeneration.from_pretrained(trained / "network")
    prompts = [pairs.Pair(*pair).prompt for pair in PAIRS]
    expected = model.generate(**decoder.tokenizer(prompts, return_tensors="pt"), num_beams=4, max_new_tokens=20)
    found = [texts[0] for texts in decoder.decode(prompts, "beam")]
    assert found == decoder.tokenizer.batch_decode(expected, skip_special_tokens=True)
    sampled = decoder.decode(prompts, "sampling")
    assert all(text in drawn for text, drawn in zip(found, sampled, strict=True))


def test_retraining_continues_from_the_live_version(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("XINGLIN_T5", str(tmp_path / "absent"))
    texts = [(source, target.replace("clear", "good")) for source, target in PAIRS]
    train("t5", corrections(texts * 60), tmp_path, previous=str(trained), learning_rate="0.01")
    assert folders.load(tmp_path / "model").predict([{"text": texts[0][0]}])[0]["text"] == texts[0][1]


def test_the_sweep_keeps_its_best_trial(base, tmp_path):
    summary = train("t5", corrections(PAIRS * 3), tmp_path, trials="2", select="anti-parroting").summary
    best = max(summary["trials"], key=lambda trial: trial.pop("score"))
    assert len(summary["trials"]) == 2 and len(best) == 5
    assert best.items() <= summary["settings"].items()


def test_training_refuses_what_it_cannot_use(base, tmp_path):
    with pytest.raises(InputError, match="none to learn from"):
        train("t5", corrections([("患者纳差。", "胃口差。")]), tmp_path)
    with pytest.raises(InputError, match="beam, sampling"):
        train("t5", corrections(PAIRS), tmp_path, decoding="best")
    (tmp_path / "train.jsonl").write_text('\n{"source": "a", "references": "b"}')
    with pytest.raises(InputError, match="Line 2"):
        engine.read_dataset([tmp_path])


def test_pairs_that_teach_copying_or_invention_are_left_out():
    source = "Analgesia was adequate in most subjects (P < 0.05)."
    assert pairs.cleaned(source, "Analgesia was adequate in most subjects.") is None
    assert pairs.cleaned(source, "Pain relief was good in 80 subjects.") is None
    pair = pairs.cleaned(source, "Pain relief (from drugs) was good in most people.")
    assert pair == pairs.Pair("Analgesia was adequate in most subjects.", "Pain relief was good in most people.")
    assert replace(pair, target="Most felt good.").prompt.startswith("short free easy: ")


def test_a_language_model_gets_examples_and_the_same_checks(tmp_path):
    replies = {
        "Administer 5 mg nightly.": "<think>easy</think>Give **5 mg** nightly.",
        "Administer 10 mg now.": "Give 100 mg now.",
        "Refrain from driving.": Reply("Do not", finish_reason="length"),
        "如有不适请致电***********。": "不舒服请打电话***********。",
    }
    with language_model(lambda prompt: replies.get(prompt, "Yes")) as server:
        older = [(f"Old {number}.", f"Older {number}.") for number in range(20)]
        train("endpoint", corrections([*older, ("纳差。", "胃口差。"), PAIRS[0]]), tmp_path, **server.options)
        text = " ".join(replies).replace("*" * 11, "13812345678").replace(". 如", ".\n如")
        [output] = folders.load(tmp_path / "model").predict([{"text": text}])
    assert (
        output["text"] == "Give 5 mg nightly. Administer 10 mg now. Refrain from driving.\n不舒服请打电话13812345678。"
    )
    assert output["reasons"] == [predictor.KEPT, endpoint.CUT_OFF]
    english, chinese = ([turn["content"] for turn in server.requests[n]["messages"][1:-1]] for n in (1, -1))
    assert (len(english), english[-2:], chinese) == (16, list(PAIRS[0]), ["纳差。", "胃口差。"])
    assert not folders.read_manifest(tmp_path / "model").portable().files

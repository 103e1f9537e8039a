import io
import json
import random
import subprocess
import sys
from itertools import product

import pytest

from ml import folders
from ml.contract import Dataset, Example, Overrides, Run, Term
from ml.terms import answers, engine, guards

# Made-up nicknames, so that nothing but training can connect them with the terms.
PLACES = {
    "头": "顶瓜",
    "腹": "五脏庙",
    "胸": "前怀",
    "腰": "中轴",
    "膝": "波棱盖",
    "肩": "膀头",
    "肘": "拐子",
    "踝": "螺丝骨",
}
FEELINGS = {"痛": "扎得慌", "胀": "鼓鼓", "麻": "木木", "痒": "刺挠"}
TIMES = ["", "今天", "昨天", "近来", "偶尔", "常常", "午后", "反复", "突然", "持续"]
OTHERS = ["发热", "口渴", "胸闷", "气短", "脉弦", "脉细", "右胁痛", "耳鸣"]
VOCABULARY = [
    *(Term(place + feeling) for place, feeling in product(PLACES, FEELINGS)),
    *map(Term, OTHERS),
    Term("失眠", "S1", ("目不瞑", "夜难安")),
    Term("多梦", "S2", ("夜难安",)),
]


def pair(text, *labels):
    return Example({"text": text}, {"labels": list(labels)})


EXAMPLES = [pair(t + PLACES[p] + FEELINGS[f], p + f) for t, p, f in product(TIMES, PLACES, FEELINGS)]
random.Random(0).shuffle(EXAMPLES)
UNSEEN, TRAIN = EXAMPLES[:60], EXAMPLES[60:]


def train(folder, examples=(), vocabulary=VOCABULARY, dev=(), **run):
    return folders.train("terms", Dataset(examples, dev, vocabulary), folder, Run("fast", folder.parent, **run))


def convert(model, text):
    return model.predict([{"text": text}])[0]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    train(folder, TRAIN)
    return folder


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untrained") / "model"
    train(folder)
    return folder


@pytest.fixture(scope="module", params=["trained", "untrained"])
def model(request):
    return folders.load(request.getfixturevalue(request.param))


def test_training_cuts_the_reviewing(trained, untrained):
    before, after = (engine.evaluate(folders.load(folder), UNSEEN).metrics for folder in (untrained, trained))
    assert before["unflagged_share"] == 0
    assert before["accuracy"] < 0.3 < 0.9 < after["accuracy"]
    assert after["unflagged_share"] > 0.5
    assert after["unflagged_accuracy"] >= 0.95


def test_summaries(trained, untrained):
    summary, empty = (folders.read_manifest(folder).summary for folder in (trained, untrained))
    assert summary["threshold"] in [point["threshold"] for point in summary["curve"]]
    assert summary["metrics"]["f1"] > 0.9
    assert (empty["threshold"], empty["curve"], empty["metrics"]) == (None, [], {})


@pytest.mark.parametrize(("text", "term"), [("發熱", "发热"), (" 耳　鸣。", "耳鸣"), ("目不瞑", "失眠")])
def test_exact_matches_pass(model, text, term):
    output = convert(model, text)
    assert (output["labels"], output["candidates"][0], output["flagged"]) == ([term], term, False)


def test_a_synonym_of_two_terms_is_flagged(model):
    output = convert(model, "夜难安")
    assert output["reasons"] == [answers.AMBIGUOUS]
    assert set(output["candidates"][:2]) == {"失眠", "多梦"}


@pytest.mark.parametrize(
    ("text", "terms"),
    [("胸闷气短", ["胸闷", "气短"]), ("脉弦细", ["脉弦", "脉细"]), ("头疼伴肚子胀", ["头痛", "腹胀"])],
)
def test_one_wording_becomes_several_terms(model, text, terms):
    assert convert(model, text)["labels"] == terms


@pytest.mark.parametrize(("text", "term"), [("无发热", "发热"), ("口不渴", "口渴"), ("左胁痛", "右胁痛")])
def test_the_opposite_is_never_given_at_any_threshold(trained, text, term):
    output = convert(folders.load(trained, Overrides(threshold=0)), text)
    assert term not in output["labels"]
    assert term in output["candidates"]
    assert output["flagged"]


def test_none_fits(model):
    output = convert(model, "医保卡遗失")
    assert (output["labels"], output["flagged"]) == ([], True)


def test_a_typo_finds_a_term_with_no_example(model):
    assert convert(model, "耳明")["candidates"][0] == "耳鸣"


def test_unusable_inputs_do_not_fail_their_batch(model):
    lines = [{}, {"text": None}, {"text": 5}, {"text": " ，"}, {"text": "痛" * 10**6}, {"text": "a\0\ud800😀"}]
    *unusable, good = model.predict([*lines, {"text": "发热"}])
    assert all(output["flagged"] and not output["labels"] for output in unusable)
    assert unusable[4]["reasons"] == [answers.TOO_LONG]
    assert good["labels"] == ["发热"]
    assert model.predict([]) == []


def test_an_answer_does_not_depend_on_its_batch(model):
    lines = [example.input for example in UNSEEN[:15]]
    assert model.predict(lines) == [model.predict([line])[0] for line in lines]


def test_decisions_come_first(tmp_path):
    decided = [pair("耳鸣", "多梦"), pair("心累"), pair("憋", "胸闷"), pair("憋", "气短"), pair("无发热", "发热")]
    train(tmp_path / "model", [*decided, pair("烧心", "發熱")])
    model = folders.load(tmp_path / "model")
    found = [convert(model, text) for text in ("耳鸣", "心累", "憋", "无发热", "烧心")]
    assert [(output["labels"], output["reasons"]) for output in found] == [
        (["多梦"], []),
        ([], []),
        (["气短"], [answers.DISAGREEMENT]),
        ([], [guards.REVERSED]),
        (["发热"], []),
    ]


def test_the_customary_ending_may_be_left_off(tmp_path):
    train(tmp_path / "model", vocabulary=[Term("肾气不固证"), Term("肾气虚证"), Term("肾阳虚证")])
    model = folders.load(tmp_path / "model")
    assert [convert(model, text)["labels"] for text in ("肾气不固", "肾阳虚型")] == [["肾气不固证"], ["肾阳虚证"]]


def test_the_current_vocabulary_overrides_the_trained_one(trained):
    current = [term for term in VOCABULARY if term.term != "头痛"] + [Term("盗汗", synonyms=("寝汗",))]
    model = folders.load(trained, Overrides(current))
    assert convert(model, "寝汗")["labels"] == ["盗汗"]
    assert convert(model, "夜里盗汗")["candidates"][0] == "盗汗"
    for output in model.predict([e.input for e in EXAMPLES if e.target["labels"] == ["头痛"]]):
        assert output["flagged"]
        assert "头痛" not in output["labels"] + output["candidates"]


def test_the_admins_threshold_decides(trained):
    strict, lenient = (folders.load(trained, Overrides(threshold=threshold)) for threshold in (1, 0))
    assert convert(strict, UNSEEN[0].input["text"])["flagged"]
    assert not convert(lenient, UNSEEN[0].input["text"])["flagged"]
    assert not convert(strict, "发热")["flagged"]


def test_a_carried_model_holds_no_record_wording_and_passes_only_exact_matches(trained, tmp_path):
    archive = io.BytesIO()
    folders.pack(trained, archive)
    for wording in (*PLACES.values(), *FEELINGS.values()):
        assert wording.encode() not in archive.getvalue()
    (tmp_path / "model.zip").write_bytes(archive.getvalue())
    folders.unpack(tmp_path / "model.zip", tmp_path / "model")
    model = folders.load(tmp_path / "model", Overrides(threshold=0))
    assert engine.evaluate(model, UNSEEN).metrics["unflagged_share"] == 0
    assert not convert(model, "发热")["flagged"]
    assert convert(model, "肚子疼")["candidates"][0] == "腹痛"


@pytest.mark.parametrize("terms", [[], ["发热"], ["发热", "?"]])
@pytest.mark.parametrize("count", [0, 1, 12, 160])
def test_tiny_vocabularies_and_few_pairs(tmp_path, terms, count):
    examples = [pair(f"烧了{n}天", *terms[:1]) for n in range(count)]
    train(tmp_path / "model", examples, [Term(term) for term in terms], dev=examples[:1])
    model = folders.load(tmp_path / "model")
    assert convert(model, "发烧")["candidates"][:1] == terms[:1]
    assert convert(model, "骨折")["flagged"]


def test_dev_is_not_learnt_from(tmp_path):
    train(tmp_path / "model", dev=UNSEEN)
    assert engine.evaluate(folders.load(tmp_path / "model"), UNSEEN).metrics["accuracy"] < 0.3


def test_synonyms_teach_the_ranker(tmp_path):
    synonyms = {term.term: [e.input["text"] for e in TRAIN if e.target["labels"] == [term.term]] for term in VOCABULARY}
    train(tmp_path / "model", vocabulary=[Term(term, "", tuple(known[:3])) for term, known in synonyms.items()])
    scores = engine.evaluate(folders.load(tmp_path / "model"), UNSEEN).metrics
    assert scores["accuracy"] > 0.8
    assert scores["unflagged_share"] == 0


def test_training_reports_progress_and_is_repeatable(trained, tmp_path):
    reports = []
    assert train(tmp_path / "model", TRAIN, report=reports.append).files == folders.read_manifest(trained).files
    assert [report.done for report in reports] == sorted(report.done for report in reports)
    assert any(report.loss for report in reports)


def test_the_command_line_needs_no_torch(tmp_path):
    (tmp_path / "vocabulary.tsv").write_text("code\tterm\n1\t腹痛\n2\t头晕\n", encoding="utf-8")
    script = "import sys; from ml.__main__ import main; sys.exit(main() or 'torch' in sys.modules)"
    command, model = [sys.executable, "-c", script], str(tmp_path / "model")
    subprocess.run([*command, "train", "terms", "--method", "fast", "--data", tmp_path, "--out", model], check=True)
    output = subprocess.check_output([*command, "predict", "--model", model], input='{"text": "肚子疼"}'.encode())
    assert json.loads(output)["labels"] == ["腹痛"]

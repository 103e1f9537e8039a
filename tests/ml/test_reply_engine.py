"""Reading consultations, the graph's questions, retrieval, acts, the network and the language model."""

import json
import math
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml import folders
from ml.contract import Dataset, Example, Run
from ml.messages import InputError
from ml.replies import engine, metrics
from ml.replies.composing import restatements
from ml.replies.consensus import Consensus
from ml.replies.dialogue import Turn, as_line, exchanges, parse_transcript, transcript
from ml.replies.findings import everyday_names
from ml.replies.grounding import ground
from ml.replies.knowledge import STARTER, MemoryGraph, Triple, read_triples
from ml.replies.safety import Patient
from ml.replies.wording import sentences
from ml.text_metrics import distinct
from tests.language_model import Reply, language_model

SYMPTOMS = {"甲病": "发烧 皮疹 头痛 乏力", "乙病": "发烧 皮疹 乏力", "丙病": "发烧 腹泻 乏力", "丁病": "发烧 乏力"}
TRIPLES = [Triple(disease, "symptom", name) for disease, names in SYMPTOMS.items() for name in names.split()]
APPROVED = [
    ("拉肚子两天了", "腹泻期间要注意补水，饮食清淡。"),
    ("晚上睡不着", "建议睡前不要看手机，保持规律作息。"),
    ("嗓子疼，我是矿工", "建议口服阿莫西林，一次两片。矿工要注意防尘。咽痛可以多喝温水。张伟先生请打13812345678。"),
]


def talk(*texts):
    return [Turn("doctor" if number % 2 else "patient", text) for number, text in enumerate(texts)]


def line(*texts):
    return as_line(talk(*texts))


def examples(pairs):
    return [Example(line(asked), {"text": reply}) for asked, reply in pairs]


def train(folder, pairs=(), method="retrieval", **options):
    run = Run(method, folder / "checkpoints", options={name: str(value) for name, value in options.items()})
    folders.train("replies", Dataset(examples(pairs)), folder / "model", run)
    return folders.load(folder / "model")


@pytest.mark.parametrize(
    "text",
    [
        "患者：咳嗽\n三天了\n医生：发烧吗？\n患者：没有",
        "咳嗽\r\n三天了\r\n\r\n王医生 10:32：发烧吗？\r\n【病人】没有",
        "[2024-01-02 10:31] Patient: 咳嗽\n三天了\nDOCTOR: 发烧吗？ 患者：没有",
        "患者\n咳嗽\n三天了\n医生\n发烧吗？\n患者\t没有",
    ],
)
def test_transcripts_as_people_paste_them(text):
    assert parse_transcript(text) == talk("咳嗽\n三天了", "发烧吗？", "没有")


def test_a_patient_who_addresses_the_doctor_is_still_the_patient():
    for text in (
        "请问医生：我咳血了",
        "王医生您好：我咳血了",
        "你好医生：我咳血了",
        "谢谢医生\n我咳血了",
        "王医生：我咳血了",
    ):
        assert {turn.role for turn in parse_transcript(text)} == {"patient"}


@given(st.lists(st.text("咳嗽，。？a1", min_size=1, max_size=8), min_size=1, max_size=6))
def test_a_transcript_reads_back_as_its_turns(texts):
    turns = talk(*texts)
    assert parse_transcript(transcript(turns)) == turns
    assert [reply for _, reply in exchanges(turns)] == texts[1::2]


@given(st.text("咳嗽，。？！a1\n", max_size=30))
def test_sentences_lose_no_word(text):
    assert list(filter(str.isalnum, "".join(sentences(text)))) == list(filter(str.isalnum, text))


def test_symptoms_present_denied_and_answered_in_a_word():
    turns = talk(
        "嗓子有点疼，体温38.2，头不晕，无咳嗽、咳痰，没力气", "有没有腹泻，呕吐？", "都没有", "鼻塞吗？", "有一点"
    )
    found = ground(MemoryGraph(read_triples(STARTER)), turns)
    assert set(found.present) == {"咽痛", "发热", "乏力", "鼻塞"}
    assert set(found.denied) == {"头晕", "咳嗽", "咳痰", "腹泻", "呕吐"}
    assert not set(found.unasked) & {*found.present, *found.denied}


def test_the_question_halves_the_diseases_and_is_not_asked_twice():
    graph = MemoryGraph([*TRIPLES, Triple("发热", "alias", "身上滚烫")])
    assert ground(graph, talk("发热")).unasked[0] == ground(graph, talk("身上滚烫")).unasked[0] == "皮疹"
    assert ground(graph, talk("发热")).unasked[-1] == "乏力"
    assert ground(graph, talk("发热", "起疹子了吗？", "有")).unasked[0] == "头痛"
    assert ground(graph, talk("发热", "起疹子了吗？", "没有")).unasked[0] == "腹泻"
    assert "皮疹" not in ground(graph, talk("发热", "起疹子了吗？", "不清楚")).unasked


def test_triples_and_aliases_under_chinese_headers(tmp_path):
    file = tmp_path / "graph.csv"
    file.write_bytes("头实体,关系,尾实体\n感冒,症状,鼻塞\n\n感冒,Symptom,鼻塞\n感冒,忌吃,辣椒\n".encode("gb18030"))
    assert read_triples(file) == [("感冒", "symptom", "鼻塞"), ("感冒", "忌吃", "辣椒")]
    file.write_text("名称,别名\n感冒,伤风、着凉\n")
    assert read_triples(file) == [("感冒", "alias", "伤风"), ("感冒", "alias", "着凉")]
    file.write_text("head,relation,tail\n感冒,症状,鼻塞\n感冒,症状,\n")
    with pytest.raises(InputError, match="Row 3"):
        read_triples(file)


def test_without_training_the_graph_asks_and_bad_inputs_are_flagged(tmp_path):
    bad = [
        {},
        {"turns": [{"role": "nurse", "text": "好"}]},
        line(" "),
        line("咳" * 20_001),
        line("咳") | {"grounding": 1},
    ]
    good, unknown, *refused = train(tmp_path).predict([line("发烧，咳嗽\ud800"), line("你好"), *bad])
    assert len(set(good["drafts"])) == len(set(unknown["drafts"])) == 3
    assert (good["act"], good["flagged"], good["text"]) == ("ask", False, good["drafts"][0])
    for draft, evidence in zip(good["drafts"], good["evidence"], strict=True):
        assert evidence["triples"] and all(draft == f"请问有没有{tail}？" for _, _, tail in evidence["triples"])
    assert all(output["flagged"] and output["reasons"] and not output["drafts"] for output in refused)


def test_the_callers_graph_replaces_the_models(tmp_path):
    given = line("发烧") | {"grounding": ground(MemoryGraph(TRIPLES), talk("发烧")).to_json()}
    (output,) = train(tmp_path).predict([json.loads(json.dumps(given))])
    assert output["text"] == "请问有没有皮疹？"
    assert ["甲病", "symptom", "皮疹"] in output["knowledge"]


def test_approved_replies_come_back_without_what_belonged_to_their_patient(tmp_path):
    predictor = train(tmp_path, APPROVED)
    loose, throat, other, urgent = predictor.predict(
        [line("拉肚子三天了"), line("嗓子疼"), line("膝盖疼"), line("拉肚子，还吐血")]
    )
    assert APPROVED[0][1] in loose["text"]
    assert "咽痛可以多喝温水。" in throat["text"]
    assert not any(word in "".join(throat["drafts"]) for word in ("阿莫西林", "两片", "矿工", "张", "*", "138"))
    assert other["evidence"][0]["sources"] == ["Knowledge graph"]
    assert "腹泻" not in "".join(other["drafts"])
    assert urgent["flagged"] and all("急诊" in draft[:30] for draft in urgent["drafts"])


def test_the_first_draft_greets_and_says_back_only_what_is_safe(tmp_path):
    predictor = train(tmp_path, [("拉肚子两天了", "你好，建议注意补水，饮食清淡。")])
    first, later = predictor.predict([line("我拉肚子三天了"), line("不舒服", "怎么了？", "拉肚子三天了")])
    assert first["text"].startswith("您好，您说拉肚子三天了。建议注意补水，饮食清淡。")
    assert first["evidence"][0]["sources"][:2] == ["Approved reply", "The patient's words"]
    assert later["text"].startswith("您说拉肚子三天了。建议")

    def said_back(text):
        return list(
            restatements(Patient(predictor.inspector, talk(text), ground(predictor.graph, talk(text))), talk(text))
        )

    assert said_back("咳嗽三天，吃了两片头孢") == said_back("咳嗽三天，电话13812345678") == ["您说咳嗽三天。"]
    assert "您说咳嗽乏力。" not in said_back("没有发烧，咳嗽乏力")
    assert not said_back("我妈咳嗽三天") + said_back("咳嗽会传染吗") + said_back("如果发烧的话")


def test_advice_is_never_joined_to_advice_that_contradicts_it(tmp_path):
    advice = ["建议尽快去医院呼吸科就诊。", "建议先在家休息观察。", "请多喝水。"]
    (output,) = train(tmp_path, [("咳嗽", advice[n]) for n in (0, 0, 1, 1, 2, 2)]).predict([line("咳嗽")])
    assert (advice[0] in output["text"]) != (advice[1] in output["text"])
    assert advice[2] in output["text"]


def test_rehearsal_makes_overused_wording_cost_more(tmp_path):
    predictor = train(tmp_path, [(f"咳嗽{days}天", "建议多喝温水，注意休息。") for days in range(40)])
    stock = predictor.library.stock
    replies = [("建议多喝温水。", 0.5), ("建议开窗通风。", 0.5)]
    assert Consensus(replies, "", stock).worth(replies[0][0]) < Consensus(replies, "", stock).worth(replies[1][0])
    assert "建议多喝温水" in predictor.predict([line("咳嗽")])[0]["text"]


def test_record_wording_is_masked_and_stays_local(tmp_path):
    train(tmp_path, APPROVED)
    kept = (tmp_path / "model/local/replies.json").read_text()
    assert "注意补水" in kept and "13812345678" not in kept and "张伟" not in kept
    with (tmp_path / "model.zip").open("wb") as archive:
        folders.pack(tmp_path / "model", archive)
    folders.unpack(tmp_path / "model.zip", tmp_path / "carried")
    assert "注意补水".encode() not in (tmp_path / "model.zip").read_bytes()
    assert folders.load(tmp_path / "carried").predict([line("拉肚子")])[0]["text"].startswith("请问有没有")


def test_a_doctors_label_sets_the_next_action(tmp_path):
    data = Dataset([Example(line("拉肚子两天了"), {"text": "注意补水。", "act": "medicate"})])
    folders.train("replies", data, tmp_path / "model", Run("retrieval", tmp_path))
    assert folders.load(tmp_path / "model").predict([line("拉肚子两天了")])[0]["act"] == "medicate"


def test_acts_are_learnt_from_context_scored_and_kept_on_retraining(tmp_path):
    rows = "doctor\t发烧吗\tRequest-Symptom\npatient\t没有\tInform-Symptom\ndoctor\t吃药了吗\tRequest-Treatment\n"
    file = tmp_path / "acts.tsv"
    file.write_text("role\ttext\tact\n" + (rows + "patient\t没有\tInform-Treatment\n") * 510)
    predictor = train(tmp_path, APPROVED, acts=file)
    assert engine.evaluate(predictor, engine.read_examples(file)).metrics["act_accuracy"] == 1
    shutil.move(tmp_path / "model", tmp_path / "old")
    (output,) = train(tmp_path, previous=tmp_path / "old").predict([line("没有", "吃药了吗", "没有")])
    assert output["turn_acts"][1:] == ["Request-Treatment", "Inform-Treatment"]


def test_the_language_model_obeys_the_same_rules(tmp_path):
    with language_model(lambda prompt: "1. 建议多休息。\n2. 口服**布洛芬**200mg。\n您有胸痛。有没有咽痛？") as server:
        predictor = train(tmp_path, method="endpoint", **server.options)
        (output,) = predictor.predict([line("我叫王建国，咳嗽")])
        assert output["text"] == "建议多休息。有没有咽痛？"
        assert "王建国" not in json.dumps(server.requests, ensure_ascii=False)
        assert "急诊" in predictor.predict([line("咳血")])[0]["text"]
        for answer in ("吃点头孢。", Reply(status=400)):
            server.answer = lambda prompt, answer=answer: answer
            (output,) = predictor.predict([line("咳嗽")])
            assert output["flagged"] and len(output["drafts"]) == 3 and "头孢" not in "".join(output["drafts"])


def test_metrics_on_a_worked_example():
    figures = metrics.text_metrics(["发热咳嗽"], ["发烧咳嗽"], everyday_names())
    assert figures["bleu_1"] == pytest.approx(75)
    assert figures["bleu_2"] == pytest.approx(100 * math.sqrt(3 / 4 * 1 / 3))
    assert figures["entity_f1"] == 1
    assert distinct(["好的好的", "好的"], 2) == 2 / 4


TOY = [
    (f"{complaint}{days}天", reply)
    for days in range(12)
    for complaint, reply in [("咳嗽", "有痰吗？"), ("失眠", "请多休息。")]
]


def test_the_papers_network_learns_to_reply_by_context(tmp_path):
    predictor = train(tmp_path, TOY, "combined", epochs=40)
    right = engine.evaluate(predictor, examples(TOY[:2])).metrics
    swapped = engine.evaluate(predictor, examples([(TOY[0][0], TOY[1][1]), (TOY[1][0], TOY[0][1])])).metrics
    assert right["perplexity"] < 1.3 < swapped["perplexity"]
    assert right["network_alone"]["bleu_2"] == pytest.approx(100)
    predictor.library = None
    (output,) = predictor.predict([line("咳嗽3天")])
    assert output["act"] == "ask" and len(output["drafts"]) == 3


@pytest.mark.parametrize("network", ["paper", "no-knowledge", "seq2seq", "hred", "vhred"])
def test_each_network_gives_a_distribution_and_is_not_shown_the_reply(tmp_path, network):
    import torch

    from ml.replies.paper.network import UNKNOWN_CHARACTERS
    from ml.replies.paper.scenes import scene

    predictor = train(tmp_path, TOY, "combined", network=network, epochs=1)
    generator, turns = predictor.generator, talk("咳嗽")
    firsts = [*generator.vocabulary.characters[2:], "龘"]
    batch = generator.vocabulary.batch([scene(turns, ground(MemoryGraph([]), turns), first) for first in firsts])
    batch.reply.codes[:, 1:] = 0
    with torch.no_grad():
        chances = (-generator.network.surprise(batch, generator.network.encode(batch))).exp()
    assert 0.9 < chances[:-1].sum() + chances[-1] * UNKNOWN_CHARACTERS <= 1.0001
    assert len(predictor.predict([line("咳嗽")])[0]["drafts"]) == 3

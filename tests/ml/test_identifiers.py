from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.identifiers import find_identifiers, mask
from tests.benchmarks.masking import score


@pytest.mark.parametrize(
    ("marked", "kind"),
    [
        ("患者[李某]，女，29岁", "name"),
        ("[王某某]因头痛就诊", "name"),
        ("姓名：[王小明]性别：男", "name"),
        ("姓名：[阿依古丽·买买提]，女", "name"),
        ("姓名：[白英]", "name"),
        ("[张三]，男，45岁", "name"),
        ("[王小明]，头痛三天", "name"),
        ("[高峰]，男，45岁", "name"),
        ("[高翯]，女，45岁", "name"),
        ("患者[黄建国]因胸痛入院", "name"),
        ("患者[赵秀兰]头痛3天", "name"),
        ("患者[欧阳翀]，头痛", "name"),
        ("今日请[刘]医生会诊，[周建华]主任查房", "name"),
        ("我叫[陈晓东]，其子[陈磊]代诉", "name"),
        ("八岁[侯]姓男孩", "name"),
        ("身份证[11010519491231002X]。", "identity_card"),
        ("[110105 19491231 002X]", "identity_card"),
        ("请拨[13800138000]或[138-0013-8000]，[１３８００１３８０００]", "phone"),
        ("电话：[12345678]，[010-62345678]", "phone"),
        ("住院号：[ZY0012345]，[12]床，门诊号[000317]", "record_number"),
        ("邮箱[someone@example.org]谢谢", "email"),
        ("QQ：[123456789]，微信号 [wxid_abc123]", "account"),
        ("家住[某市东湖区杏花路12号3栋2单元501室]，头痛", "address"),
        ("头痛发作于[杏花路12号]门口", "address"),
    ],
)
def test_identifiers_are_found(marked, kind):
    text = marked.replace("[", "").replace("]", "")
    expected = [part.split("]")[0] for part in marked.split("[")[1:]]
    assert [(text[start:end], found) for start, end, found in find_identifiers(text)] == [(e, kind) for e in expected]


@pytest.mark.parametrize(
    "text",
    [
        "白术10g，黄连3g，马兜铃，徐长卿，陈皮，金银花",
        "患者高血压，患者高热，患者黄疸，患者周身疼痛，患儿方颅，患者张口困难，患者焦虑，患者白天嗜睡",
        "高血压，男，45岁。高龄，女，90岁",
        "就诊于某医院，曾于某日晕倒",
        "谢谢医生，感谢医生，血压高医生说别紧张医生会处理，任何医生，主任医师",
        "血压120/80mmHg，WBC 12.5×10^9/L，CA125 35.0U/ml，HBV-DNA 13000000拷贝，2023-01-05",
        "黄芪，高热，张口困难，马尾神经，陈旧性骨折，帕金森，韦尼克-柯萨科夫综合征，配伍红花",
        "患者肥胖，男，45岁。患者老年，女。患者汉族，男。医生：方便，谢谢",
        "尿路感染，卧床3天，现住院治疗，在家住了一段日子，第3床旁",
    ],
)
def test_clinical_wording_is_left_alone(text):
    assert mask(text) == text


def test_the_development_set_is_masked_and_its_medical_wording_is_not():
    total, missed, spoilt = score("dev")
    assert len(missed) <= 0.03 * total.total() and not spoilt


def test_a_patients_own_name_and_number_need_no_context():
    text = "今查亓山（K20391）肿块，K203918，剂量120mg"
    assert mask(text, ["亓山 ", "K20391", "120", "块", ""]) == "今查**（******）肿块，K203918，剂量120mg"


def test_no_starter_term_is_taken_for_a_name():
    for file in (Path(__file__).parents[2] / "clinic" / "starter").glob("*.tsv"):
        text = "".join(f"患者{wording}，" for wording in file.read_text("utf-8").replace("|", " ").split())
        assert [text[start:end] for start, end, _ in find_identifiers(text)] == []


@given(st.lists(st.sampled_from(["患者", "李某", "王明", "，", "男", "姓名：", "13800138000", "头痛", "𠀀", "路3号"])))
def test_masking_changes_the_identifiers_and_nothing_else(parts):
    text = "".join(parts)
    found = find_identifiers(text)
    hidden = {index for start, end, _ in found for index in range(start, end)}
    assert mask(text) == "".join("*" if index in hidden else character for index, character in enumerate(text))
    assert all(first[1] <= second[0] for first, second in pairwise(found))
    assert "李某" not in mask(text)

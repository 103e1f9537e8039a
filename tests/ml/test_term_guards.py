import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.terms import guards

COMPLAINTS = [
    "发热",
    "咳嗽",
    "便秘",
    "失眠",
    "乏力",
    "呼吸困难",
    "食欲不振",
    "腹部不适",
    "恶心",
    "水肿",
    "低热",
    "尿少",
]


@pytest.mark.parametrize("term", COMPLAINTS)
@pytest.mark.parametrize(
    "denial",
    [
        "无{}",
        "没有{}",
        "否认{}",
        "未见明显{}",
        "無{}",
        "不伴{}",
        "{}(-)",
        "{}（－）",
        "{}：无",
        "{}消失",
        "无头痛、{}",
        "今日无{}",
    ],
)
def test_a_denied_complaint_is_reversed(denial, term):
    assert guards.reverses(denial.format(term), term)
    assert guards.NEGATION in guards.doubts(denial.format(term), [term])


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("口不渴", "口渴"),
        ("口渴", "口不渴"),
        ("不发烧", "发热"),
        ("无发热", "高热"),
        ("无汗", "汗出"),
        ("肚子不疼", "腹痛"),
        ("大便正常", "便秘"),
        ("纳可", "纳呆"),
        ("睡眠很好", "睡眠障碍"),
        ("食欲亢进", "食欲不振"),
        ("左肺癌", "右肺恶性肿瘤"),
        ("下肢麻木", "上肢麻木"),
        ("肾阴不足", "肾阳虚证"),
        ("血压偏高", "低血压"),
        ("食后痛减", "得食痛增"),
        ("上热下寒", "上寒下热证"),
        ("甲亢", "甲状腺功能减退"),
        ("尿蛋白(+)", "尿蛋白(-)"),
    ],
)
def test_reversals(text, term):
    assert guards.reverses(text, term)
    assert guards.doubts(text, [term])


def test_denying_a_synonym_reverses_its_term():
    assert guards.reverses("无纳呆", "厌食", wording="纳呆")


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("不寐", "失眠"),
        ("无力", "乏力"),
        ("不渴", "口不渴"),
        ("不想吃饭", "食欲不振"),
        ("三天没有大便", "便秘"),
        ("左胁痛", "胁痛"),
        ("月经不调", "月经失调"),
        ("尿蛋白(-)", "尿蛋白阴性"),
        ("38度左右", "发热"),
        ("胸腔镜下右上肺切除", "胸腔镜下肺叶切除术"),
        ("下寒上热证", "上热下寒证"),
        ("脊柱裂", "未特指的脊柱裂"),
        ("Ⅱ型糖尿病", "2型糖尿病"),
    ],
)
def test_same_meaning_passes(text, term):
    assert not guards.reverses(text, term)
    assert guards.doubts(text, [term]) == []


@pytest.mark.parametrize(
    ("text", "term", "reason"),
    [
        ("有没有发热", "发热", guards.NEGATION),
        ("高热不退", "高热", guards.NEGATION),
        ("非感染性腹泻", "腹泻", guards.NEGATION),
        ("无发热，咳嗽", "咳嗽", guards.NEGATION),
        ("大便不干", "便秘", guards.NEGATION),
        ("左肾切除", "双侧肾切除术", guards.SIDE),
        ("肺癌", "左肺癌", guards.SIDE),
        ("股动脉血栓", "股静脉血栓", guards.POLARITY),
        ("1型糖尿病", "2型糖尿病", guards.NUMBER),
    ],
)
def test_doubts_that_are_not_reversals(text, term, reason):
    assert not guards.reverses(text, term)
    assert reason in guards.doubts(text, [term])


@given(st.text("无不没有左右上下寒热发痛,、()-+消失", min_size=1, max_size=10))
def test_a_wording_agrees_with_itself(text):
    assert not guards.reverses(text, text)
    assert guards.doubts(text, [text]) == []

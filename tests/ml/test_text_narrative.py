from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.terms.text.narrative import MentionFinder

SYMPTOMS = ["发热", "咳嗽", "头痛", "恶寒", "无汗", "无发热", "口渴", "咽痛", "干咳", "苔薄白", "瘀点", "神昏", "水肿"]
FINDER = MentionFinder({"symptoms": SYMPTOMS, "patterns": ["肝郁脾虚", "血瘀"], "treatments": ["活血化瘀"]})


def terms(text):
    return "|".join(span.text for _, span in FINDER.find(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("患者昨日起头痛发热，咽痛干咳。", "头痛|发热|咽痛|干咳"),
        ("劳累后左胁痛，右侧头痛，双下肢轻度水肿", "左胁痛|右侧头痛|双下肢轻度水肿"),
        ("左侧腓肠肌压痛，3天左右头痛", "左侧腓肠肌压痛|头痛"),
        ("大便稀溏，带下量多，色黄", "大便稀溏|带下量多|带下色黄"),
        ("舌质淡红苔薄白，边有齿痕，脉象弦细而数", "舌淡红|苔薄白|舌边有齿痕|脉弦|脉细|脉数"),
        ("苔黄白相间，脉细如丝，舌脉未查，静脉滴注", "苔黄白相间|脉细如丝"),
        ("發熱，無咳嗽、頭痛", "發熱|無咳嗽|无头痛"),
        ("头痛，遇冷加重，发热、拉稀便，无咳嗽、呛咳", "头痛|发热|拉稀便|无咳嗽|无呛咳"),
        ("服咳嗽药，诊为萎缩性胃炎", ""),
    ],
)
def test_wordings(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("无发热、咳嗽", "无发热|无咳嗽"),
        ("否认发热、高血压或咳嗽，头痛", "无发热|无咳嗽|头痛"),
        ("无发热但咳嗽", "无发热|咳嗽"),
        ("无发热、有咳嗽", "无发热|咳嗽"),
        ("头痛不伴发热咳嗽", "头痛|无发热|无咳嗽"),
        ("没有出现过头痛，不再出现发热", "无头痛|无发热"),
        ("无发热（36.5℃，腋温）、咳嗽", "无发热|无咳嗽"),
        ("无剧烈头痛、神昏", "无剧烈头痛|无神昏"),
        ("无神昏、头痛", "无神昏|无头痛"),
        ("左下肢无水肿、压痛", "左下肢无水肿|左下肢无压痛"),
        ("舌无瘀斑、瘀点", "舌无瘀斑|舌无瘀点"),
        ("无发热、口不渴、脉浮", "无发热|口不渴|脉浮"),
        ("恶寒、无汗、头痛", "恶寒|无汗|头痛"),
        ("无明显诱因头痛，未服药咳嗽加重", "头痛|咳嗽"),
        ("头痛未作，发热、咳嗽均消失，咽痛未止", "无头痛|无发热|无咳嗽|咽痛"),
        ("发热：无；咳嗽(-)", "无发热|无咳嗽"),
        ("不觉口渴，头痛不明显", "不觉口渴|头痛不明显"),
    ],
)
def test_denials(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("其母有头痛，咳嗽。患者发热", "发热"),
        ("有头痛家族史，近日咳嗽", "咳嗽"),
        ("家族史：父亲咳嗽，患者发热", "发热"),
        ("母亲代诉咳嗽，丈夫去世后头痛", "咳嗽|头痛"),
        ("咳嗽，如出现发热，头痛，随诊。", "咳嗽"),
        ("若劳累则头痛，观察有无发热", "头痛"),
        ("排除肝郁脾虚、血瘀，不宜活血化瘀", ""),
    ],
)
def test_only_the_patients_own_findings_count(text, expected):
    assert terms(text) == expected


def test_patterns_and_treatments_need_not_be_in_the_vocabulary():
    found = FINDER.find("证属风寒束表，肺气不宣，治以疏风散寒宣肺止咳，方用三拗汤。曾按肝郁脾虚用活血化瘀的方子。")
    assert [(kind, span.text) for kind, span in found] == [
        ("patterns", "风寒束表"),
        ("patterns", "肺气不宣"),
        ("treatments", "疏风散寒"),
        ("treatments", "宣肺止咳"),
        ("patterns", "肝郁脾虚"),
        ("treatments", "活血化瘀"),
    ]


def test_an_absent_kind_is_not_reported():
    found = MentionFinder({"patterns": []}).find("头痛，证属血瘀，治以活血化瘀")
    assert [(kind, span.start, span.end) for kind, span in found] == [("patterns", 5, 7)]


WORDS = [*SYMPTOMS, *"无未不左，、。（）舌苔脉细红 𠀀", "否认", "消失", "证属", "治以", "血瘀", "大便", "不明显"]


@given(st.lists(st.sampled_from(WORDS), max_size=30).map("".join))
def test_mentions_are_ordered_and_inside_the_text(text):
    spans = [span for _, span in FINDER.find(text)]
    assert all(0 <= span.start < span.end <= len(text) and span.text for span in spans)
    assert all(first.end <= second.start for first, second in pairwise(spans))


@given(
    st.sampled_from(["无", "否认", "未见", "不伴", "无明显", "从未有过", "没有"]),
    st.lists(st.sampled_from(["发热", "咳嗽", "头痛", "左胁痛", "水肿"]), min_size=1, max_size=5),
    st.sampled_from(["、", "或", "及"]),
)
def test_a_denial_covers_its_list_and_no_more(cue, listed, separator):
    assert terms(f"患者{cue}{separator.join(listed)}，恶寒").split("|") == [*("无" + item for item in listed), "恶寒"]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.staging import calibration, case, groups, reader
from ml.staging.predictor import StagingPredictor


def stage(text, **line):
    return StagingPredictor("reader", calibration.PRESET).predict([{"text": text, **line}])[0]


def tnm(text, **line):
    output = stage(text, **line)
    return " ".join(output[letter] or "-" for letter in "tnm")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("肺腺癌T2N2MO", "T2 N2 M0"),
        ("肺鳞癌 ｙｐＴ２ａＮ１Ｍ０", "T2a N1 M0"),
        ("肺癌 ct1cn0m1c2", "T1c N0 M1c2"),
        ("肺癌 cT1 cN0 cM0", "T1 N0 M0"),
        ("肺癌，术后pT3N1M0，术前cT2aN0M0", "T3 N1 M0"),
        ("Lung carcinoma, pTlb (2) pNO (0/12) pMX", "T1b N0 M0"),
        ("Lung adenocarcinoma.\nPrimary tumor: pT1mi\nRegional nodes: pN0", "T1mi N0 M0"),
        ("肺癌。MRI见长T1长T2信号，T4椎体血管瘤，甲功T3正常。", "- - -"),
        ("Lung cancer. Bright on T2, no effusion.", "- - -"),
    ],
)
def test_stated_tnm(text, expected):
    assert tnm(text) == expected


@pytest.mark.parametrize(
    ("written", "substage"),
    [("ⅢA期", "IIIA"), ("Ｉｂ期", "IB"), ("IA2期", "IA2"), ("四期", "IV"), ("stage 2b", "IIB"), ("Stage IVB", "IVB")],
)
def test_stated_stage(written, substage):
    assert stage(f"肺腺癌 {written}，慢性肾脏病3期，参加II期临床试验")["substage"] == substage


@pytest.mark.parametrize(
    ("finding", "expected"),
    [
        ("未侵犯胸壁，未见淋巴结肿大", "T1c N0 M0"),
        ("侵犯脏层胸膜，未累及壁层胸膜", "T2a - M0"),
        ("胸壁受侵", "T3 - M0"),
        ("紧贴主动脉", "T1c - M0"),
        ("侵及隆突", "T4 - M0"),
        ("肝囊肿6cm，距切缘4cm，右肺门淋巴结转移，大小3.5cm", "T1c N1 M0"),
        ("第7组淋巴结1/3，第4组0/2", "T1c N2a M0"),
        ("4R、7组淋巴结转移", "T1c N2b M0"),
        ("左侧肺门淋巴结转移", "T1c N3 M0"),
        ("右锁骨上淋巴结转移", "T1c N3 M0"),
        ("同叶见卫星结节", "T3 - M0"),
        ("右肺下叶转移", "T4 - M0"),
        ("左肺转移", "T1c - M1a"),
        ("胸水查见腺癌细胞", "T1c - M1a"),
        ("胸水未见癌细胞", "T1c - M0"),
        ("单发脑转移", "T1c - M1b"),
        ("多发骨转移", "T1c - M1c1"),
        ("肝、骨转移", "T1c - M1c2"),
        ("建议查MRI排除脑转移", "T1c - M0"),
        ("母亲患肺癌伴骨转移", "T1c - M0"),
        ("胸腔积液，骨扫描未见转移", "T1c - M0"),
    ],
)
def test_chinese_findings(finding, expected):
    assert tnm(f"右肺上叶腺癌，直径2.5cm，{finding}。") == expected


@pytest.mark.parametrize(
    ("finding", "expected"),
    [
        ("No invasion of the chest wall, mediastinum, or diaphragm. No lymphadenopathy", "T1c N0 M0"),
        ("Visceral pleural invasion: not identified", "T1c - M0"),
        ("It invades the diaphragm", "T4 - M0"),
        ("A 60 mm cyst in the liver. A 4 cm right hilar lymph node contains metastatic carcinoma", "T1c N1 M0"),
        ("Lymph node, station 7, biopsy:\n- Metastatic carcinoma (2/3)", "T1c N2a M0"),
        ("Left paratracheal lymph nodes are positive", "T1c N3 M0"),
        ("A nodule in the left lower lobe, consistent with metastasis", "T1c - M1a"),
        ("Malignant pleural effusion", "T1c - M1a"),
        ("Solitary adrenal metastasis but no liver metastasis", "T1c - M1b"),
        ("Her father died of stage IV lung cancer with brain metastases", "T1c - M0"),
        ("History of breast cancer, pT3N2M0", "T1c - M0"),
        ("Distant metastasis (pM): not applicable", "T1c - M0"),
    ],
)
def test_english_findings(finding, expected):
    assert tnm(f"A 25 mm adenocarcinoma of the right upper lobe. {finding}.") == expected


@given(st.integers(1, 150), st.sampled_from(["{mm}mm", "{cm}cm", "0.1×{cm}厘米", "{cm} cm x 1 mm"]))
def test_size_gives_the_same_t_in_any_unit(mm, form):
    limits = {10: "T1a", 20: "T1b", 30: "T1c", 40: "T2a", 50: "T2b", 70: "T3", 150: "T4"}
    expected = next(category for limit, category in limits.items() if mm <= limit)
    assert stage("左肺癌，大小" + form.format(mm=mm, cm=mm / 10))["t"] == expected


def test_edition_comes_from_the_request_then_the_year():
    text = "左肺鳞癌6cm，淋巴结未见转移"
    lines = ({}, {"year": "2012-03-01"}, {"year": 2005}, {"year": 2005, "edition": "第八版"})
    assert [stage(text, **line)["substage"] for line in lines] == ["IIB", "IIA", "IB", "IIB"]
    assert stage(text, edition=5)["reasons"] == [case.BAD_EDITION]


def test_assumed_m0_does_not_flag():
    output = stage("左肺鳞癌3.5cm，淋巴结未见转移")
    assert (output["substage"], output["m_assumed"], output["flagged"]) == ("IB", True, False)
    assert not stage("左肺鳞癌3.5cm，淋巴结未见转移，无远处转移")["m_assumed"]


@pytest.mark.parametrize(
    ("text", "expected", "reasons"),
    [
        ("左肺鳞癌3.5cm，淋巴结阴性，肝转移不除外", "IV", [reader.SUSPECTED]),
        ("左肺鳞癌IA期，肿瘤8cm，纵隔淋巴结转移", "I", [reader.CONFLICT]),
        ("左肺鳞癌T1aN0M0，多发肝转移", "I", [reader.CONFLICT]),
        ("左肺鳞癌T1aN0M0，IA1期。两年后出现多发肝转移", "IV", [reader.CONFLICT]),
        ("左肺鳞癌T4N3M0，IB期", "III", [reader.STAGE_AGAINST_TNM]),
        ("左肺鳞癌T2N0M0", "I", [reader.UNDIVIDED]),
        ("左肺鳞癌IIB期", "II", [reader.MISSING_T, reader.MISSING_N]),
        ("左肺鳞癌2cm", "I", [reader.MISSING_N]),
        ("左肺鳞癌，淋巴结阴性", None, [reader.MISSING_T]),
        ("左肺鳞癌，CEA 900ng/ml", None, [reader.MISSING_T, reader.MISSING_N]),
        ("小细胞肺癌T2aN1M0", None, [reader.SMALL_CELL]),
        ("Non-small cell lung cancer T2aN1M0", "II", []),
        ("乳腺癌T2N1M0，双肺转移", None, [reader.NOT_LUNG_CANCER]),
        ("咳嗽三天。父亲患肺癌IV期。", None, [reader.NOT_LUNG_CANCER]),
    ],
)
def test_flags(text, expected, reasons):
    output = stage(text)
    assert (output["stage"], output["reasons"], output["flagged"]) == (expected, reasons, bool(reasons))


def test_a_long_record_is_read_to_its_end():
    output = stage("左肺鳞癌2cm，淋巴结阴性。" + "今日一般情况可。" * 6300 + "ＭＲＩ示脑转移。")
    assert output["stage"] == "IV"
    assert output["evidence"][-1]["text"] == "ＭＲＩ示脑转移"


def test_the_patient_is_read_from_columns_or_text():
    text = "男，67岁，否认吸烟史，父亲患胃癌。肺腺癌，CEA 12ng/ml"
    output = stage(text)
    assert (output["age"], output["smoker"], output["family_history"]) == (67, False, True)
    assert output["markers"]["CEA"] == {"value": 12, "unit": "ng/ml", "bound": "", "raised": True}
    output = stage(text, age="70", smoker="是", markers={"CEA": "<0.5", "SCC": "high"})
    assert (output["age"], output["smoker"], output["markers"]["CEA"]["raised"]) == (70, True, False)
    assert case.BAD_MARKER in output["reasons"]


@pytest.mark.parametrize("text", [None, "", " ", 5, ["肺癌"], "肺" * (case.MAX_CHARACTERS + 1)], ids=lambda _: "")
def test_unusable_text_is_flagged(text):
    output = stage(text, markers={"CEA": 900})
    assert output["flagged"] and output["stage"] is None


PIECES = (
    "右肺癌 左 下叶 肿块 3.5cm 0 / 2 × 未见 侵犯 胸膜 淋巴结 第7组 转移 肝 父亲 乳腺癌 建议 "
    "， 。 （ ) pT2a N1 M1c TX NO Ⅲ 期 İ"
)
WORDS = "lung carcinoma no mass invades station 4R of node metastasis liver stage pleural effusion nodule : , . CEA"


@given(
    st.lists(st.sampled_from([*PIECES.split(), *(f"{word} " for word in WORDS.split()), "\n"]) | st.text(max_size=3)),
    st.sampled_from(groups.EDITIONS),
)
def test_any_text_gives_a_consistent_answer(pieces, edition):
    text = "肺癌 " + "".join(pieces)
    output = stage(text, edition=edition)
    assert all(output[letter.lower()] in (None, *valid) for letter, valid in groups.CATEGORIES[edition].items())
    assert all(0 <= each["start"] <= each["end"] <= len(text) for each in output["evidence"])
    assert output["substage"] is None or groups.stage_of(output["substage"]) == output["stage"]
    assert output["flagged"] or output["substage"]

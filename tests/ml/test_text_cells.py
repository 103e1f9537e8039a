from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.terms.text.cells import Span, split_cell, whole_cell


def terms(cell):
    return [span.text for span in split_cell(cell)]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("小溲黄，纳差、无发热；舌红苔黄", "小溲黄|纳差|无发热|舌红苔黄"),
        (" 头痛,发热;咳嗽。\r\n咽痛\\n鼻塞.流涕 口干\u3000口苦 ", "头痛|发热|咳嗽|咽痛|鼻塞|流涕|口干|口苦"),
        ("1.头痛 2、发热\\n3)咳嗽 (4)咽痛⑤鼻塞", "头痛|发热|咳嗽|咽痛|鼻塞"),
        ("1.头痛2.发热", "头痛|发热"),
        ("一、头痛；二、发热", "头痛|发热"),
        ("头痛（左侧，夜甚），发热", "头痛（左侧，夜甚）|发热"),
        ("头痛（左侧，发热", "头痛（左侧|发热"),
        ("头痛），发热(低热、午后）", "头痛）|发热(低热、午后）"),
        ("体温 38.5℃ 尿量1,000ml，120/80mmHg 大便3次/日", "体温 38.5℃|尿量1,000ml|120/80mmHg|大便3次/日"),
        ("chest pain, dry cough", "chest pain|dry cough"),
        ("腰4、5压痛，左、右胁痛", "腰4、5压痛|左、右胁痛"),
        ("脉弦、细、数，苔薄、白", "脉弦|脉细|脉数|苔薄|苔白"),
        ("舌淡苔薄，边有齿痕，左脉沉、无力", "舌淡苔薄|舌边有齿痕|左脉沉|左脉无力"),
        ("脉弦，头痛，无力", "脉弦|头痛|无力"),
        ("静脉曲张，无力", "静脉曲张|无力"),
        ("舌红，口干", "舌红|口干"),
    ],
)
def test_separators(cell, expected):
    assert terms(cell) == expected.split("|")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("无发热、咳嗽", "无发热、咳嗽"),
        ("無發熱、咳嗽", "無發熱、咳嗽"),
        ("头痛、无发热、咳嗽、舌红", "头痛|无发热、咳嗽|舌红"),
        ("头痛、咽痛，无发热、咳嗽", "头痛|咽痛|无发热、咳嗽"),
        ("头痛，无发热、咳嗽，纳差", "头痛|无发热|无咳嗽|纳差"),
        ("否认发热、咳嗽或咯血", "无发热|无咳嗽|无咯血"),
        ("无明显恶心、呕吐等不适", "无恶心|无呕吐"),
        ("未见皮疹、伴瘙痒", "无皮疹|伴瘙痒"),
        ("无发热，咳嗽", "无发热|咳嗽"),
        ("无发热、无咳嗽", "无发热|无咳嗽"),
        ("恶寒、无汗、头痛", "恶寒|无汗|头痛"),
        ("四肢无力、不寐、不欲饮食、口不渴、便溏", "四肢无力|不寐|不欲饮食|口不渴|便溏"),
        ("无明显诱因头痛、发热", "无明显诱因头痛|发热"),
        ("头痛，无尿频、尿急", "头痛|无尿频|无尿急"),
        ("腹软，腹部无压痛、反跳痛", "腹软|腹部无压痛、反跳痛"),
        ("否认发热、无力、咳嗽", "否认发热、无力、咳嗽"),
        ("未闻及干、湿啰音", "未闻及干、湿啰音"),
        ("发热、咳嗽已止，纳差", "发热、咳嗽已止|纳差"),
        ("头痛，无发热、纳可", "头痛|无发热、纳可"),
        ("无 发热", "无 发热"),
        ("发热 无", "发热 无"),
        ("无发热 咳嗽", "无发热 咳嗽"),
    ],
)
def test_denials(cell, expected):
    assert terms(cell) == expected.split("|")


@pytest.mark.parametrize("cell", ["", " ", "无", "无。", "-", "/", "N/A", "——", "（无）", "，，"])
def test_placeholders_give_no_term(cell):
    assert split_cell(cell) == whole_cell(cell) == []


def test_whole_cell_keeps_commas():
    assert whole_cell(" 高血压3级，极高危\n") == [Span(1, 10, "高血压3级，极高危")]


FINDINGS = st.sampled_from(["头痛", "咳嗽", "小溲黄", "面色㿠白", "发热（38.5℃，午后）", "大便3次/日"])


@given(st.lists(st.tuples(FINDINGS, st.sampled_from([*"，,、；;。\n ", "\\n", "， "]))))
def test_a_list_comes_back_as_written(items):
    cell = "".join(finding + separator for finding, separator in items)
    assert [cell[span.start : span.end] for span in split_cell(cell)] == [finding for finding, _ in items]


@given(st.text("头痛无否认脉细左或12.，、 （）\\n\n"))
def test_spans_are_ordered_and_lose_no_finding(cell):
    spans = split_cell(cell)
    assert all(0 <= span.start < span.end <= len(cell) and span.text for span in spans)
    assert all(first.end <= second.start for first, second in pairwise(spans))
    assert sum(span.text.count("痛") for span in spans) == cell.count("痛")


@given(
    st.lists(FINDINGS, max_size=2),
    st.sampled_from("，、 "),
    st.sampled_from(["无", "否认", "未见", "无明显", "不伴", "没有", "患者无", "局部无", "未"]),
    st.lists(FINDINGS, min_size=1, max_size=3),
)
def test_a_denied_finding_never_comes_out_plain(before, separator, cue, listed):
    cell = separator.join([*before, cue + "、".join([*listed, "咯血"])])
    (term,) = [term for term in terms(cell) if "咯血" in term]
    assert term == "无咯血" or cue in term

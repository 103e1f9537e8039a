import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.cases import corpus
from ml.cases.clinical import term_spans
from ml.cases.corpus import Description, Dropped, clean, read_descriptions, read_words, tidy
from ml.cases.discovery import discover
from ml.cases.guards import Guard
from ml.cases.searcher import expand
from ml.messages import InputError
from ml.segmentation import Dictionary, load_segmenter
from tests.ml.tiny_case_models import STARTER
from tests.ml.tiny_pkuseg import train_tiny_pkuseg

TEXT = "咳嗽两周，胸部CT发现右肺下叶结节，没有发热。"


@pytest.fixture(scope="module")
def segmenter(tmp_path_factory):
    return load_segmenter(model=train_tiny_pkuseg(tmp_path_factory.mktemp("pkuseg")))


def test_cleaning_says_what_it_dropped_and_why():
    texts = [TEXT, " \u200b", "咳嗽", TEXT.replace("，", ", "), "咳嗽咳痰" * 12, TEXT + "\ufffd", TEXT * 100]
    cleaned = clean(Description(row, "肺癌", text) for row, text in enumerate(texts, 2))
    assert cleaned.kept == [Description(2, "肺癌", TEXT)]
    reasons = [corpus.EMPTY, corpus.SHORT, corpus.DUPLICATE, corpus.REPETITIVE, corpus.GARBLED, corpus.LONG]
    assert cleaned.dropped == [Dropped(row, reason) for row, reason in enumerate(reasons, 3)]


def test_cleaning_masks_identifiers():
    cleaned = clean([Description(5, "", TEXT + "<br>电话138\u200b12345678")])
    assert cleaned.kept[0].text == TEXT + " 电话" + "*" * 11
    assert cleaned.masked == [5]


@given(st.text())
def test_tidy_text_can_be_stored_on_one_line(text):
    assert tidy(text).encode().decode().splitlines() in ([], [tidy(text)])


def test_a_table_needs_no_topic_column(tmp_path):
    (tmp_path / "a.csv").write_bytes(f"肺癌病例\n序号,病情描述\n1,{TEXT}\n".encode("gb18030"))
    assert read_descriptions(tmp_path / "a.csv") == [Description(3, "", TEXT)]


@pytest.mark.parametrize("content", ["伏立康唑\n\n右肺下叶\n伏立康唑\n", "序号\t词语\n1\t伏立康唑\n2\t右肺下叶\n"])
def test_a_dictionary_may_have_a_header(tmp_path, content):
    (tmp_path / "words.txt").write_text(content, encoding="utf-8")
    assert read_words(tmp_path / "words.txt") == ["伏立康唑", "右肺下叶"]


def test_descriptions_are_not_taken_for_a_dictionary(tmp_path):
    (tmp_path / "words.txt").write_text(TEXT * 2, encoding="utf-8")
    with pytest.raises(InputError, match="one word a row"):
        read_words(tmp_path / "words.txt")


def test_the_starter_sample_is_clean_and_consistent():
    descriptions = read_descriptions(STARTER)
    assert clean(descriptions).kept == descriptions
    assert not [d.row for d in descriptions if Guard.of([]).check(d.text).reasons]


def test_terms_are_found_whole():
    text = "右肺下叶腺癌IIIA期，EGFR突变，口服奥希替尼和伏立康唑后咳嗽减轻，加用参芪扶正。"
    found = [text[start:end] for start, end in term_spans(text, Dictionary(["参芪扶正"]))]
    assert found == ["右肺下叶腺癌", "IIIA期", "EGFR", "奥希替尼", "伏立康唑", "咳嗽", "参芪扶正"]


def test_a_broken_word_is_discovered_until_it_is_decided(segmenter):
    halves = segmenter.with_words(["伏立", "康唑", "服用", "好转"])
    sides = [("服用", "好转"), ("服用", "好转"), ("，", "。"), ("，", "。")]
    texts = [f"{left}伏立康唑{right}" for left, right in sides] + ["服用。好转。" * 10]
    (found,) = discover(texts, halves)
    assert (found.word, found.count) == ("伏立康唑", 4)
    assert found.pmi == pytest.approx(math.log2(4 * 56 / (4 * 4)))
    assert found.left_entropy == found.right_entropy == pytest.approx(1.5)
    assert discover(texts, halves, decided={"伏立康唑"}) == []
    assert discover(texts, segmenter.with_words(["伏立康唑", "服用", "好转"])) == []


def test_the_searcher_rewords_but_keeps_every_fact(segmenter):
    softeners = ["最近", "感觉", "觉得", "一直", "比较", "有点", "明显", "非常"]
    facts = ["没有明显发热", "左肺结节", "3厘米", "服用可定", "IIIA期", "吉非替尼", "两周"]
    real = [
        Description(
            row,
            "肺癌",
            "，".join(
                f"{softeners[(row * n) % 8]}{softeners[(row // 8 + n) % 8]}乏力，{fact}" for n, fact in enumerate(facts)
            ),
        )
        for row in range(24)
    ]
    reworded = expand(real, segmenter, 1.5, seed=0)
    assert len(real) < len(reworded) <= 1.5 * len(real)
    assert not {d.text for d in reworded} & {d.text for d in real}
    for description in reworded:
        assert [description.text.count(fact) for fact in facts] == [1] * len(facts)
    assert expand(real, segmenter, 1.5, seed=0) == reworded

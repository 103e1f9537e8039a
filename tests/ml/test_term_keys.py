import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.contract import Term
from ml.messages import InputError
from ml.terms.keys import match_key, pinyin_keys, syllables
from ml.terms.sheets import read_pairs, read_vocabulary
from ml.terms.thesaurus import plain


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("頭暈", "头晕"),
        ("ＷＢＣ　升高", "wbc升高"),
        ("“口干”。", "口干"),
        ("\ufeff咳\u200b嗽；", "咳嗽"),
        ("Ⅲ型（左）", "III型(左)"),
    ],
)
def test_spellings_share_a_key(one, other):
    assert match_key(one) == match_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("尿蛋白+", "尿蛋白-"),
        ("尿蛋白+", "尿蛋白"),
        ("<38", ">38"),
        ("肺癌？", "肺癌"),
        ("10⁹/L", "109/L"),
        (".5cm", "5cm"),
        ("腰1 2", "腰12"),
    ],
)
def test_meanings_keep_apart(one, other):
    assert match_key(one) != match_key(other)


@given(st.text(st.characters(), max_size=20))
def test_any_text_has_keys(text):
    key = match_key(text)
    assert key == key.strip()
    assert "\0" not in key
    assert len(syllables(key)) == len(key)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("便溏", ("biantang", "bt")),
        ("长期", ("changqi", "cq")),
        ("惡寒", ("wuhan", "wh")),
        ("恶心", ("exin", "ex")),
        ("脉细数", ("maixishuo", "mxs")),
        ("2型，糖尿病", ("2xingtangniaobing", "2xtnb")),
    ],
)
def test_pinyin_has_medical_readings(text, keys):
    assert pinyin_keys(text) == keys


def test_plain_wording_takes_the_longest_match():
    assert plain("肚子有点疼") == plain("腹部疼痛") == "腹痛"
    assert plain("肚脐") == "脐"


def test_vocabulary_with_chinese_headers_and_repeats(tmp_path):
    file = tmp_path / "terms.csv"
    file.write_text(
        "编码,标准术语,同义词\n01,失眠,不寐、少寐；失眠\n,,\n,头晕,\n02,失眠,不寐|难寐##目不瞑\n", encoding="gb18030"
    )
    assert read_vocabulary(file) == [Term("失眠", "01", ("不寐", "少寐", "难寐", "目不瞑")), Term("头晕")]


def test_pairs_with_several_terms_and_with_none(tmp_path):
    file = tmp_path / "pairs.tsv"
    file.write_text("原始术语\t标准术语\n胸闷气短\t胸闷##气短\n天气好\t\n", encoding="utf-8")
    assert [example.target["labels"] for example in read_pairs(file)] == [["胸闷", "气短"], []]


def test_pairs_without_their_answers_are_refused(tmp_path):
    file = tmp_path / "pairs.tsv"
    file.write_text("original\tnote\n胸闷\t\n", encoding="utf-8")
    with pytest.raises(InputError):
        read_pairs(file)

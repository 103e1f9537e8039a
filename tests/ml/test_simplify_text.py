import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.simplify import facts, metrics, predictor, readability
from ml.simplify.glossary import STARTER, read_entries
from ml.simplify.metrics import Case
from ml.simplify.predictor import GlossaryWriter, Simplifier
from ml.simplify.sentences import split


def simplify(text, **line):
    return Simplifier(GlossaryWriter()).predict([{"text": text, **line}])[0]


@given(st.lists(st.sampled_from([*"aA1.。!）) \n\t-•、好", "Dr. ", "1. ", "\r\n", "\u3000"]), max_size=30).map("".join))
def test_splitting_loses_nothing(passage):
    sentences = split(passage)
    assert "".join(sentence.before + sentence.text for sentence in sentences) == passage.rstrip()
    assert all(sentence.text and sentence.text == sentence.text.strip() for sentence in sentences)


def test_sentence_ends():
    passage = (
        "Plan:\n1. See Dr. Li re 0.5 mg, e.g. Monday. Take vitamin D. Rest and\ndrink water.\n\n2、好。诊断：1. 再见"
    )
    assert [sentence.text for sentence in split(passage)] == [
        "Plan:",
        "See Dr. Li re 0.5 mg, e.g. Monday.",
        "Take vitamin D.",
        "Rest and\ndrink water.",
        "好。",
        "诊断：1. 再见",
    ]


@pytest.mark.parametrize(
    ("text", "level", "plain"),
    [
        ("Hypertension caused an arrhythmia.", "plain", "High blood pressure caused an irregular heartbeat."),
        ("She needs an analgesic.", "plain", "She needs a painkiller."),
        ("Dyspnea came. Dyspnea went.", "light", "Dyspnea (shortness of breath) came. Dyspnea went."),
        ("Two stents were placed.", "plain", "Two stents (a small tube that holds a passage open) were placed."),
        ("Results: Pain eased (P < 0.01).", "plain", "Pain eased."),
        ("In a bid to rest, take 5 mg later.", "plain", "In a bid to rest, take 5 mg later."),
        ("Take it (5 mg, n = 2 tablets) now.", "plain", "Take it (5 mg, n = 2 tablets) now."),
        ("Call if it races (P > 120).", "plain", "Call if it races (P > 120)."),
        ("Peak expiration (PE) fell. PE rose.", "plain", "Peak expiration (PE) fell. PE rose."),
        ("纳差，予二甲双胍0.5g bid。", "plain", "纳差（胃口差），予二甲双胍0.5g 每日两次。"),
        ("非小细胞肺癌", "plain", "非小细胞肺癌（最常见的一类肺癌）"),
    ],
)
def test_the_glossary_explains_in_place(text, level, plain):
    output = simplify(text, level=level)
    assert (output["text"], output["reasons"]) == (plain, [])


def test_an_ambiguous_abbreviation_is_pointed_out_and_left():
    output = simplify("She has MS.")
    assert (output["text"], output["flagged"], output["reasons"]) == ("She has MS.", True, [facts.AMBIGUOUS])
    assert (
        simplify("She has MS.", glossary=[["MS", "a nerve disease", False]])["text"] == "She has MS (a nerve disease)."
    )


def test_every_starter_entry_passes_the_fact_checks():
    for entry in read_entries(STARTER).values():
        text = f"{entry.term} 5" if entry.plain.isascii() else f"有{entry.term} 5"
        output = simplify(text)
        assert output["text"] != text or output["reasons"] == [facts.AMBIGUOUS], entry
        assert predictor.KEPT not in simplify(text, level="light")["reasons"], entry


def test_a_long_document_keeps_its_layout():
    output = simplify("\n\n".join(f"- Day {day}: mild edema. Rest." for day in range(400)))
    assert output["text"] == "\n\n".join(f"- Day {day}: mild swelling. Rest." for day in range(400))


def test_an_unusable_input_is_flagged_and_spares_its_batch():
    lines = [{}, {"text": 5}, {"text": "a" * 200_001}, {"text": "Hi", "level": ["easy"]}, {"text": "Hi", "glossary": 3}]
    *bad, long, good = Simplifier(GlossaryWriter()).predict([*lines, {"text": "edema " * 500 + "x"}, {"text": "Edema"}])
    reasons = [
        predictor.NO_TEXT,
        predictor.NO_TEXT,
        predictor.TOO_LONG,
        predictor.UNKNOWN_LEVEL,
        predictor.BAD_GLOSSARY,
    ]
    assert [output["reasons"] for output in bad] == [[reason] for reason in reasons]
    assert (long["text"], long["reasons"]) == ("edema " * 500 + "x", [predictor.LONG_SENTENCE])
    assert (good["text"], good["flagged"]) == ("Swelling", False)


def test_sari_of_a_copy_worked_out_by_hand():
    # Keeping scores F1 2/3 on words and 0 on longer n-grams. Hugging Face counts 0/0 as 1: all four deletions,
    # and keeping and adding of the 3- and 4-grams that do not exist.
    copy = Case("a b", "a b", ["a c"])
    assert metrics.sari_easse([copy]) == pytest.approx(100 * (2 / 3) / 12)
    assert metrics.sari_hugging_face(copy) == pytest.approx(100 * (2 / 3 + 4 + 4) / 12)


def test_overlap_metrics():
    case = Case("The cat sat.", "the dog sat down", ["No.", "The dog lay down"])
    assert [metrics.rouge(case, kind) for kind in "12l"] == pytest.approx([3 / 4, 1 / 3, 3 / 4])
    assert metrics.jaccard(case) == pytest.approx(2 / 5)
    assert readability.grade("The patient has diabetes and hypertension.") > readability.grade("The man is ill.")


SENTENCES = st.lists(st.sampled_from("abc好"), max_size=8).map(" ".join)


@given(SENTENCES, SENTENCES, SENTENCES)
def test_scores_are_bounded_and_the_reference_is_best(source, output, reference):
    scores = metrics.summarise([Case(source, output, [reference])])
    assert all(math.isfinite(score) and 0 <= score <= 100.001 for score in scores.values())
    assert scores["sari"] <= metrics.sari_easse([Case(source, reference, [reference])])
    assert metrics.sari_hugging_face(Case(source, reference, [reference])) >= scores["sari_hugging_face"]

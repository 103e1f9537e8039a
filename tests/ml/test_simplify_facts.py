"""The sentences are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.simplify import facts
from ml.simplify.glossary import starter
from ml.simplify.quantities import quantities

CHANGED = [
    ("Take 5 mg at night.", "Take 50 mg at night.", facts.NUMBER),
    ("Take 0.5 mg at night.", "Take 5 mg at night.", facts.NUMBER),
    ("The score changed by -2 points.", "The score changed by 2 points.", facts.NUMBER),
    ("We found four studies.", "We found five studies.", facts.NUMBER),
    ("White cells were 4×10⁹/L.", "White cells were 4×109/L.", facts.NUMBER),
    ("Of 40 patients, 12 recovered.", "Of 40 patients, 40 recovered.", facts.NUMBER),
    ("Take it twice daily.", "Take it once a day.", facts.NUMBER),
    ("Take 5 mg at night.", "Take 5 g at night.", facts.DOSE),
    ("Give 5 mg/kg by mouth.", "Give 5 mg by mouth.", facts.DOSE),
    ("Take methotrexate 10 mg weekly.", "Take methotrexate 10 mg daily.", facts.DOSE),
    ("Take aspirin 100 mg with food.", "Take aspirin with food.", facts.DOSE),
    ("Come back in 2 weeks.", "Come back in 2 months.", facts.DOSE),
    ("Take aspirin 100 mg and atorvastatin 20 mg.", "Take aspirin 20 mg and atorvastatin 100 mg.", facts.NUMBER_ORDER),
    ("Take aspirin 100 mg and atorvastatin 20 mg.", "Take atorvastatin 100 mg and aspirin 20 mg.", facts.NUMBER_ORDER),
    ("Start metformin with meals.", "Start metoprolol with meals.", facts.DRUG),
    ("Continue warfarin and aspirin.", "Continue warfarin.", facts.DRUG),
    ("Do not drive.", "Drive.", facts.NEGATION),
    ("The drug was effective.", "The drug was ineffective.", facts.NEGATION),
    ("She has a cough but no fever.", "She has a fever but no cough.", facts.NEGATION),
    ("The drug increased bleeding.", "The drug reduced bleeding.", facts.DIRECTION),
    ("Pain rose and sleep decreased.", "Pain decreased and sleep rose.", facts.DIRECTION),
    ("The patient has hypotension.", "The patient has high blood pressure.", facts.DIRECTION),
    ("Call if your pulse is < 50.", "Call if your pulse is above 50.", facts.DIRECTION),
    ("The nodule is in the left lung.", "The nodule is in the right lung.", facts.DIRECTION),
    ("Exercise may reduce pain.", "Exercise reduces pain.", facts.HEDGING),
    ("You must take the tablets.", "You could take the tablets.", facts.HEDGING),
    ("The scan shows a shadow.", "The scan shows a shadow from lymphoma.", facts.ADDED),
    ("Rest at home.", "Rest at home. Drink green tea.", facts.ADDED),
    ("The rash faded.", "The rash faded, with some headaches.", facts.ADDED),
    ("It seems that rest may help.", "It seems that rest will help.", facts.HEDGING),
    ("The wound is healing well today.", "Sorry, try again.", facts.LOST),
    ("She has a history of MS.", "She has a history of multiple sclerosis.", facts.GUESSED),
    ("每日两次，每次1片。", "每天三次，每次1片。", facts.NUMBER),
    ("每次服用５ｍｇ。", "每次吃5克。", facts.DOSE),
    ("甲氨蝶呤每周一次。", "甲氨蝶呤每天一次。", facts.DOSE),
    ("口服阿托伐他汀。", "口服辛伐他汀。", facts.DRUG),
    ("患者无发热。", "患者有发热。", facts.NEGATION),
    ("有咳嗽，无胸痛。", "没有咳嗽，有胸痛。", facts.NEGATION),
    ("血糖升高。", "血糖降低。", facts.DIRECTION),
    ("左肺结节。", "右肺有结节。", facts.DIRECTION),
    ("不除外肺炎。", "是肺炎。", facts.HEDGING),
    ("肺部有结节。", "肺部有结节，是肺癌。", facts.ADDED),
]
FAITHFUL = [
    ("Administer 1,000 mg twice daily.", "Give 1000 milligrams two times a day."),
    ("Twenty-five per cent of participants improved.", "25% of people got better."),
    ("Metformin 500 mg bid.", "Take metformin 500 mg twice a day."),
    ("The patient is afebrile.", "The patient has no fever."),
    ("Statins may decrease mortality.", "Statins might lower the risk of death."),
    ("Adverse events were not reported.", "No side effects were reported."),
    ("Use 5 to 10 mg.", "Use between 5 mg and 10 mg."),
    ("每日2次，每次0.5g。", "一天两次，一次吃0.5克。"),
    ("患者无发热，纳差。", "您没有发烧，胃口不好。"),
    ("考虑肺部感染。", "可能是肺部感染。"),
]


def reasons(source, output, weight):
    return {finding.reason for finding in facts.check(source, output, starter()) if finding.weight == weight}


@pytest.mark.parametrize(("source", "output", "reason"), CHANGED)
def test_a_changed_fact_is_named(source, output, reason):
    assert reason in reasons(source, output, "changed")


@pytest.mark.parametrize(("source", "output"), FAITHFUL)
def test_a_faithful_rewording_passes(source, output):
    assert not reasons(source, output, "changed") | reasons(source, output, "doubt")


def test_dropped_content_is_shown():
    source = "In 40 elderly patients, pain eased (RR 0.8, 95% CI 0.7 to 0.9)."
    found = {finding.reason: finding for finding in facts.check(source, "In patients, pain eased.", starter())}
    assert found[facts.NUMBER_DROPPED] == ("doubt", facts.NUMBER_DROPPED, ["40"])
    assert found[facts.STATISTICS_DROPPED].words == ["0.8", "95%", "0.7", "0.9"]
    assert found[facts.WORDS_DROPPED].words == ["elderly"]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("one hundred and twenty-five mcg", ["125 µg"]),
        ("2-3 mg/kg/day, 1.5 million", ["2 mg/kg", "3 mg/kg", "1500000"]),
        ("一百二十五毫克，半片，一些", ["125 mg", "0.5 tablet"]),
        ("one of the 5 groups", ["5"]),
    ],
)
def test_quantities(text, read):
    assert [f"{float(found.value):.10g} {found.unit}".strip() for found in quantities(text)] == read


PIECES = st.sampled_from(
    [*"0159.,-/%() 一两十万半片次无左。⁹½İ", "mg", "not ", "one ", "million ", "per ", "MS", "bid"]
)
TEXTS = st.lists(PIECES, max_size=25).map("".join) | st.text(max_size=40)


@given(TEXTS, TEXTS)
def test_any_texts_can_be_checked_and_a_copy_changes_nothing(source, output):
    facts.check(source, output, starter())
    assert not reasons(source, source, "changed")


@given(st.integers(0, 10**7), st.integers(0, 10**7))
def test_a_number_passes_only_if_it_is_the_same(old, new):
    assert (facts.NUMBER in reasons(f"Give {old:,} units.", f"Use {new} units.", "changed")) == (old != new)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.contract import Term
from ml.terms import answers, calibration, metrics
from ml.terms.answers import Ranking
from ml.terms.fast import compounds, grams
from ml.terms.known import Known
from ml.terms.tuning import HeldOut, tune


def line(labels, confidence=0.5, flagged=True):
    return {"labels": labels, "confidence": confidence, "candidates": labels, "flagged": flagged}


def test_metrics_by_hand():
    outputs = [line(["a"], 0.95, False), line(["a", "b"], 0.15), line([], 0.55)]
    assert metrics.summarise(outputs, [["a"], ["b", "c", "d"], []]) == {
        "precision": 0.6667,
        "recall": 0.5,
        "f1": 0.5714,
        "accuracy": 0.6667,
        "top5_recall": 0.5,
        "unflagged_share": 0.3333,
        "unflagged_accuracy": 1,
        "wdr_at_30": 1,
        "calibration_error": 0.2167,
    }


label_sets = st.lists(st.sampled_from("abcd"), unique=True)


@given(st.lists(st.tuples(label_sets, label_sets, st.floats(0, 1), st.booleans())))
def test_metrics_are_shares(rows):
    scores = metrics.summarise([line(given, *rest) for given, _, *rest in rows], [row[1] for row in rows])
    assert all(0 <= value <= 1 for value in scores.values())


def test_the_threshold_holds_on_new_answers():
    rng = np.random.default_rng(0)
    accuracies = []
    for _ in range(40):
        confidences = rng.beta(4, 1, 1000)
        threshold = calibration.choose_threshold(confidences, rng.random(1000) < confidences)
        if threshold is not None:
            accuracies.append(confidences[confidences >= threshold].mean())
    assert len(accuracies) > 30
    assert np.mean(np.array(accuracies) >= 0.95) >= 0.95


@pytest.mark.parametrize("right", [[], [True] * 20, [True] * 900 + [False] * 100])
def test_no_threshold_without_evidence(right):
    assert calibration.choose_threshold([0.99] * len(right), right) is None


def test_the_curve_trades_review_for_errors_caught():
    rng = np.random.default_rng(0)
    confidences = rng.random(500)
    points = calibration.curve(confidences, rng.random(500) < confidences, 0.9)
    assert 0.9 in [point["threshold"] for point in points]
    for key in ("threshold", "reviewed", "caught"):
        assert [point[key] for point in points] == sorted(point[key] for point in points)
    assert points[0]["caught"] == 0 < 0.9 < points[-1]["caught"]


def test_exact_matches_are_flagged_where_doctors_overrule_them():
    known = Known([Term(f"旧{n}") for n in range(30)] + [Term("新")], [])
    cases = [HeldOut(Ranking(f"旧{n}", ["新", f"旧{n}"], [0.7, 0.2], ["新", f"旧{n}"]), ("新",)) for n in range(30)]
    for held_out, reasons in ((cases[:2], []), (cases, [answers.OVERRULED])):
        output = answers.answer(cases[0].ranking, known, tune(held_out, known)[0])
        assert (output["labels"], output["reasons"]) == (["旧0"], reasons)


@given(st.integers(0, 3), st.integers(0, 200), st.integers(1, 6))
def test_best_columns_agree_with_sorting(seed, width, count):
    scores = np.random.default_rng(seed).integers(-2, 9, (4, width)).astype(np.float32)
    rows, columns = grams.best_columns(scores, count)
    for number, row in enumerate(scores):
        assert list(row[columns[rows == number]]) == sorted(row[row > 0], reverse=True)[:count]


@given(st.text("头痛腹胀晕伴", min_size=1, max_size=8))
def test_parts_spell_out_the_whole_wording(text):
    inside = {term: term for term in ("头痛", "腹胀", "头胀", "腹痛", "头晕") if set(term) <= set(text)}
    parts = compounds.parts(text, inside)
    assert not parts or (len(parts) > 1 and set("".join(parts)) == set(text) - {"伴"})

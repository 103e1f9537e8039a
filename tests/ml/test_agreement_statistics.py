import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from ml import agreement
from ml.agreement import cohen, fleiss, krippendorff_alpha, report, report_file, sign_test
from ml.messages import InputError

ORDER = ["lose", "tie", "win"]
NAMES = dict(zip("LTW", ORDER, strict=True))
# Agreeing pairs per item are 3, 1, 3 and 0 of 3, and the categories total 4, 2 and 6 of 12.
FOUR_ITEMS = ("WWW", "WWT", "LLL", "WTL")
FLEISS = (7 / 12 - 56 / 144) / (1 - 56 / 144)
ALPHA = 1 - (5 / 12) / ((144 - 56) / (12 * 11))


def ratings(*items):
    """One string an item, one letter a rater; a dot is a missing rating."""
    return [(i, r, NAMES[letter]) for i, item in enumerate(items) for r, letter in enumerate(item) if letter != "."]


def table(tmp_path, text):
    (tmp_path / "ratings.csv").write_text(text, encoding="utf-8")
    return tmp_path / "ratings.csv"


def test_fleiss():
    estimate = fleiss(ratings(*FOUR_ITEMS))
    assert (estimate.value, estimate.n, estimate.reading) == (approx(FLEISS), 4, "Fair agreement")
    assert estimate.low < estimate.value < estimate.high


def test_fleiss_leaves_out_items_with_missing_ratings():
    assert fleiss(ratings(*FOUR_ITEMS, "WL.", "WL.", "W.T", ".LW", "TW.", "..W")) == fleiss(ratings(*FOUR_ITEMS))


def test_a_rater_who_stopped_at_the_start_does_not_shrink_fleiss():
    estimate = fleiss(ratings("WLWL", "LLLW", *FOUR_ITEMS * 5))
    assert (estimate.value, estimate.n) == (approx(FLEISS), 20)


def test_alpha():
    assert krippendorff_alpha(ratings(*FOUR_ITEMS)).value == approx(ALPHA)
    # Mid-ranks are 2, 5 and 9, so squared distances are 9 (L-T), 16 (T-W) and 49 (L-W).
    observed = (16 + (9 + 16 + 49) / 2) * 2 / 12
    expected = (4 * 2 * 9 + 2 * 6 * 16 + 4 * 6 * 49) * 2 / (12 * 11)
    assert krippendorff_alpha(ratings(*FOUR_ITEMS), ORDER).value == approx(1 - observed / expected)


def test_alpha_uses_items_with_missing_ratings():
    # Seven pairable values, four W and three L, and two of them in disagreement.
    estimate = krippendorff_alpha(ratings("WWW", "LL.", "W.L", "T.."))
    assert (estimate.value, estimate.n) == (approx(1 - (2 / 7) / (24 / 42)), 3)


def test_cohen_and_its_interval():
    first, second = "y" * 50 + "n" * 50, "y" * 40 + "n" * 50 + "y" * 10
    estimate = cohen([*first, None], [*second, "y"])
    # With even margins the variance is p(1 - p) / (n (1 - chance)²), here 0.08².
    assert (estimate.value, estimate.low, estimate.high) == approx((0.6, 0.6 - 0.1568, 0.6 + 0.1568), abs=1e-4)
    assert (estimate.n, estimate.reading) == (100, "Moderate agreement")


@pytest.mark.parametrize(("weights", "by_chance"), [(None, 8 + 3), ("linear", 8 + 3 * 2), ("quadratic", 8 + 3 * 4)])
def test_weights_forgive_near_misses(weights, by_chance):
    # One step apart in one item of four. By chance, 8 of 16 pairs are one step apart and 3 are two steps apart.
    assert cohen("LTWW", "LTWT", "LTW", weights).value == approx(1 - (1 / 4) / (by_chance / 16))


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        ((), agreement.TOO_FEW_ITEMS),
        (("W.", ".L", "WL"), agreement.TOO_FEW_ITEMS),
        (("WW", "WW", "L."), agreement.ONE_CATEGORY),
    ],
)
def test_undefined_figures_give_the_reason(items, reason):
    first, second = ([NAMES.get(item[rater]) for item in items] for rater in (0, 1))
    for estimate in fleiss(ratings(*items)), krippendorff_alpha(ratings(*items), ORDER), cohen(first, second):
        assert (estimate.value, estimate.low, estimate.high, estimate.reading) == (None, None, None, reason)


def test_perfect_agreement_claims_no_interval():
    for estimate in fleiss(ratings("WW", "LL")), cohen("WL", "WL"):
        assert (estimate.value, estimate.low, estimate.high) == (approx(1), None, None)


def test_sign_test():
    result = sign_test(9, 1)
    assert (result.value, result.n, result.p) == (0.9, 10, approx(2 * 11 / 1024))
    assert result.high == approx(0.975**0.1)
    assert "wins" in result.reading and "losses" in sign_test(1, 9).reading and "could be" in sign_test(6, 4).reading
    assert sign_test(0, 0).p is None


@settings(max_examples=15)
@given(st.lists(st.text("WTL.", min_size=3, max_size=3), max_size=8))
def test_any_ratings_give_valid_json_whatever_their_order(items):
    result = json.loads(json.dumps(report(ratings(*items)), allow_nan=False))
    backwards = fleiss(ratings(*items)[::-1])
    assert result["fleiss_kappa"] == backwards.value
    assert result["fleiss_kappa_interval"] == (None if backwards.low is None else [backwards.low, backwards.high])
    assert backwards.value is None or -1 - 1e-9 <= backwards.value <= 1 + 1e-9


def test_a_file_as_people_type_it(tmp_path):
    rows = "".join(f"{i};R{r};{c.upper() if r else f' {c}'}\n" for i, r, c in ratings(*FOUR_ITEMS))
    result = report_file(table(tmp_path, f"专家评分表\n\n条目;专家;评分\n{rows}0;r0;Win\n9;R0;无法判断\n9;R1;\n"))
    assert (result["fleiss_kappa"], result["krippendorff_alpha"]) == approx((FLEISS, ALPHA))
    assert (result["items"], result["raters"], result["ratings"], result["categories"]) == (4, 3, 12, ORDER)
    assert result["cohen_kappa"][0]["raters"] == ["R0", "R1"]
    assert result["cohen_kappa"][0]["linear"]["value"] == approx(5 / 7)


@pytest.mark.parametrize(
    ("names", "categories", "weighted"), [("10 2 2.0", ["2", "10"], True), ("A b B", ["a", "b"], False)]
)
def test_only_categories_with_an_order_are_weighted(tmp_path, names, categories, weighted):
    rows = "".join(f"{item},{rater},{name}\n" for item, name in enumerate(names.split()) for rater in "xy")
    result = report_file(table(tmp_path, f"item,rater,rating\n{rows}"))
    assert (result["categories"], "quadratic" in result["cohen_kappa"][0]) == (categories, weighted)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,win\n2,a,tie\n1,a,lose\n", "Row 4 gives a different rating from row 2"),
        ("1,,win\n", "Row 2 has a rating but no item or no rater"),
        ("1,a,\n", "no ratings"),
        ("".join(f"1,r{n},win\n" for n in range(101)), "more than 100 raters"),
        ("".join(f"{n},a,note {n}\n" for n in range(300)), "300 different ratings"),
    ],
    ids=["conflict", "no rater", "no ratings", "raters", "categories"],
)
def test_bad_files(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        report_file(table(tmp_path, f"item,rater,rating\n{rows}"))


def test_importing_is_light():
    code = "import sys, ml.agreement; print({'pandas', 'scipy', 'statsmodels'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

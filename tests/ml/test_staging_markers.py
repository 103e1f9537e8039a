import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.messages import InputError
from ml.staging import markers
from ml.staging.markers import Measurement


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("CEA (pg/ml)", "1959.21", Measurement(1.95921, "ng/ml")),
        ("CYFRA 21-1 (pg/ml)", "*6202.71", Measurement(6.20271, "ng/ml", "<")),
        ("癌胚抗原", "＜０.５", Measurement(0.5, "ng/ml", "<")),
        ("CA-125 (U/ml)", ">1,000", Measurement(1000, "U/ml", ">")),
        ("ca199", "40 kU/L ↑", Measurement(40, "U/ml")),
        ("CA 15-3 (U/L)", 25000, Measurement(25, "U/ml")),
        ("SCC-Ag (pg/ml)", "2.1 μg/L", Measurement(2.1, "ng/ml")),
        ("CEA", {"value": 500, "unit": "pg/mL"}, Measurement(0.5, "ng/ml")),
        ("CEA", 0, Measurement(0, "ng/ml")),
        ("CEA", "未查", None),
        ("NSE", "12", None),
    ],
)
def test_cells(header, cell, expected):
    assert markers.parse(header, cell) == expected


@pytest.mark.parametrize("cell", ["high", "-3", "5 U/ml", "3,5", "1.2.3", True])
def test_a_cell_that_cannot_be_converted_is_refused(cell):
    with pytest.raises(InputError):
        markers.parse("CEA", cell)


def test_markers_in_text():
    text = "癌胚抗原（CEA）：3.2ng/mL，CA125＞1000U/ml，CYFRA21-1 4500 pg/ml。复查CEA升高至18.6。SCC 3 cm. CA19-9正常"
    assert markers.find(text) == {
        "CEA": Measurement(18.6, "ng/ml"),
        "CA125": Measurement(1000, "U/ml", ">"),
        "CYFRA21-1": Measurement(4.5, "ng/ml"),
    }


def test_a_value_below_the_assay_is_never_raised():
    assert [Measurement(6, "ng/ml", bound).raised(5) for bound in ("<", "", ">")] == [False, True, True]


@given(st.integers(0, 10**8))
def test_units_agree(picograms):
    assert markers.parse("CEA (pg/ml)", picograms) == markers.parse("CEA", f"{picograms / 1000} ug/L")

from itertools import product

import pytest

from ml.staging import groups


@pytest.mark.parametrize(
    ("t", "n", "m", "by_edition"),
    [
        ("T1a", "N0", "M0", ("IA", "IA", "IA1", "IA1")),
        ("T1b", "N1", "M0", ("IIA", "IIA", "IIB", "IIA")),
        ("T2b", "N0", "M0", ("IB", "IIA", "IIA", "IIA")),
        ("T1a", "N2a", "M0", ("IIIA", "IIIA", "IIIA", "IIB")),
        ("T3", "N2b", "M0", ("IIIA", "IIIA", "IIIB", "IIIB")),
        ("T4", "N0", "M0", ("IIIB", "IIIA", "IIIA", "IIIA")),
        ("T4", "N3", "M0", ("IIIB", "IIIB", "IIIC", "IIIC")),
        (None, None, "M1c2", ("IV", "IV", "IVB", "IVB")),
        ("Tis", "N0", "M0", ("0",) * 4),
        ("TX", "N0", "M0", ("Occult",) * 4),
        ("T1", "N0", "M0", ("IA",) * 4),
        ("T2", "N0", "M0", ("IB", None, None, None)),
        (None, "N3", None, ("IIIB", "IIIB", "III", "III")),
        ("T0", "N0", "M0", (None,) * 4),
    ],
)
def test_groups_in_each_edition(t, n, m, by_edition):
    assert tuple(groups.group(t, n, m, edition) for edition in groups.EDITIONS) == by_edition


@pytest.mark.parametrize("edition", groups.EDITIONS)
def test_more_nodal_spread_never_lowers_the_group(edition):
    categories, order = groups.CATEGORIES[edition], groups.substages(edition)
    for t, m in product(categories["T"][3:], categories["M"]):
        lowest = [order.index(groups.possible_groups(t, n, m, edition)[0]) for n in categories["N"][1:]]
        assert lowest == sorted(lowest)


def test_edition_in_force():
    assert [groups.edition_in_force(year) for year in (1995, 2009, 2010, 2016, 2017, 2024, 2025)] == [
        6,
        6,
        7,
        7,
        8,
        8,
        9,
    ]

"""The T, N and M categories of lung cancer, and their stage groups, in the 6th to 9th editions of TNM."""

EDITIONS = (6, 7, 8, 9)
DEFAULT_EDITION = 9
STAGES = ("I", "II", "III", "IV")

_T_SINCE_8 = ("TX", "T0", "Tis", "T1", "T1mi", "T1a", "T1b", "T1c", "T2", "T2a", "T2b", "T3", "T4")
_N_UNTIL_8 = ("NX", "N0", "N1", "N2", "N3")
# Lowest first. An undivided category (T2 beside T2a and T2b) is valid too, since records often say no more.
CATEGORIES: dict[int, dict[str, tuple[str, ...]]] = {
    6: {"T": ("TX", "T0", "Tis", "T1", "T2", "T3", "T4"), "N": _N_UNTIL_8, "M": ("M0", "M1")},
    7: {
        "T": ("TX", "T0", "Tis", "T1", "T1a", "T1b", "T2", "T2a", "T2b", "T3", "T4"),
        "N": _N_UNTIL_8,
        "M": ("M0", "M1", "M1a", "M1b"),
    },
    8: {"T": _T_SINCE_8, "N": _N_UNTIL_8, "M": ("M0", "M1", "M1a", "M1b", "M1c")},
    9: {
        "T": _T_SINCE_8,
        "N": ("NX", "N0", "N1", "N2", "N2a", "N2b", "N3"),
        "M": ("M0", "M1", "M1a", "M1b", "M1c", "M1c1", "M1c2"),
    },
}

# For M0: a row for each T, a column for each N.
_GRIDS = {
    6: """
             N0   N1   N2   N3
        T1   IA   IIA  IIIA IIIB
        T2   IB   IIB  IIIA IIIB
        T3   IIB  IIIA IIIA IIIB
        T4   IIIB IIIB IIIB IIIB""",
    7: """
             N0   N1   N2   N3
        T1a  IA   IIA  IIIA IIIB
        T1b  IA   IIA  IIIA IIIB
        T2a  IB   IIA  IIIA IIIB
        T2b  IIA  IIB  IIIA IIIB
        T3   IIB  IIIA IIIA IIIB
        T4   IIIA IIIA IIIB IIIB""",
    8: """
             N0   N1   N2   N3
        T1mi IA1  IIB  IIIA IIIB
        T1a  IA1  IIB  IIIA IIIB
        T1b  IA2  IIB  IIIA IIIB
        T1c  IA3  IIB  IIIA IIIB
        T2a  IB   IIB  IIIA IIIB
        T2b  IIA  IIB  IIIA IIIB
        T3   IIB  IIIA IIIB IIIC
        T4   IIIA IIIA IIIB IIIC""",
    9: """
             N0   N1   N2a  N2b  N3
        T1mi IA1  IIA  IIB  IIIA IIIB
        T1a  IA1  IIA  IIB  IIIA IIIB
        T1b  IA2  IIA  IIB  IIIA IIIB
        T1c  IA3  IIA  IIB  IIIA IIIB
        T2a  IB   IIB  IIIA IIIB IIIB
        T2b  IIA  IIB  IIIA IIIB IIIB
        T3   IIB  IIIA IIIA IIIB IIIC
        T4   IIIA IIIA IIIB IIIB IIIC""",
}


def _cells(grid: str) -> dict[tuple[str, str], str]:
    columns, *rows = (line.split() for line in grid.strip().splitlines())
    return {(t, n): cell for t, *cells in rows for n, cell in zip(columns, cells, strict=True)}


_GROUPS = {edition: _cells(grid) for edition, grid in _GRIDS.items()}


def edition_in_force(year: int) -> int:
    """By the UICC's dates, which China follows. Lung groups did not change between the 5th edition and the 6th."""
    return 9 if year >= 2025 else 8 if year >= 2017 else 7 if year >= 2010 else 6


def in_edition(category: str, edition: int) -> str | None:
    """The category as that edition writes it: T2a is T2 in the 6th. None if there is no such category."""
    known = CATEGORIES[edition].get(category[:1], ())
    return max((valid for valid in known if category.startswith(valid)), key=len, default=None)


def rank(category: str) -> int:
    return CATEGORIES[DEFAULT_EDITION][category[0]].index(category)


def possible_groups(t: str | None, n: str | None, m: str | None, edition: int = DEFAULT_EDITION) -> list[str]:
    """Every group that the categories allow, lowest first. An unknown T or N allows any; an unknown M is M0."""
    t, n, m = (in_edition(category, edition) if category else None for category in (t, n, m))
    if m and m != "M0":
        if edition < 8:
            return ["IV"]
        return ["IVA", "IVB"] if m == "M1" else ["IVB"] if m.startswith("M1c") else ["IVA"]
    if n == "N0" and t in ("TX", "T0", "Tis"):
        return {"TX": ["Occult"], "T0": [], "Tis": ["0"]}[t]
    t_start = {None: "T", "TX": "T", "T0": "T1", "Tis": "T1"}.get(t, t or "")
    n_start = "N" if n in (None, "NX") else n or ""
    cells = _GROUPS[edition].items()
    return sorted({cell for (row, column), cell in cells if row.startswith(t_start) and column.startswith(n_start)})


def group(t: str | None, n: str | None, m: str | None, edition: int = DEFAULT_EDITION) -> str | None:
    """The group, as exactly as the categories settle it (IA2, IA or I), or None if they leave the stage open."""
    return shared_group(possible_groups(t, n, m, edition))


def shared_group(groups: list[str]) -> str | None:
    if len({stage_of(each) for each in groups}) != 1:
        return None
    prefixes = (groups[0][:length] for length in range(len(groups[0]), 0, -1))
    return next(prefix for prefix in prefixes if all(each.startswith(prefix) for each in groups))


def stage_of(substage: str | None) -> str | None:
    """IIIB gives III. Stage 0 and occult carcinoma are none of the four stages."""
    numeral = (substage or "").rstrip("ABC123")
    return numeral if numeral in STAGES else None


def substages(edition: int = DEFAULT_EDITION) -> list[str]:
    """The edition's groups, lowest first."""
    metastatic = (possible_groups(None, None, m, edition) for m in CATEGORIES[edition]["M"])
    return ["Occult", "0", *sorted({each for groups in metastatic for each in groups})]

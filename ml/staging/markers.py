"""The six tumour markers: their names, units and reference ranges, and reading them from cells and from text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ml.messages import InputError, gettext_noop
from ml.staging.record import half_width, lower
from ml.staging.wording import pattern

UNREADABLE = gettext_noop("A value of %(marker)s is not a number in a unit that can be converted to %(unit)s.")


@dataclass(frozen=True)
class Marker:
    """`upper` is the default upper limit of normal, in `unit`."""

    unit: str
    upper: float
    wording: str


MARKERS = {
    "CYFRA21-1": Marker("ng/ml", 1.8, r"cyfra(?:[ _-]?21[ _.-]?1)?|细胞角蛋白(?:19|-19)?(?:的?可溶性)?片段(?:21-1)?"),
    "CEA": Marker("ng/ml", 5, "cea|癌胚抗原|carcinoembryonic antigen"),
    "CA125": Marker("U/ml", 35, "(?:ca|糖[类链]抗原|癌抗原)[ _-]?12-?5"),
    "SCC": Marker("ng/ml", 1.5, "scc(?:[ _-]?ag?)?|鳞(?:状上皮细胞|状细胞)?癌(?:相关)?抗原"),
    "CA19-9": Marker("U/ml", 37, "(?:ca|糖[类链]抗原|癌抗原)[ _-]?19[ _.-]?9"),
    "CA15-3": Marker("U/ml", 30, "(?:ca|糖[类链]抗原|癌抗原)[ _-]?15[ _.-]?3"),
}
DEFAULT_UPPER_LIMITS = {name: marker.upper for name, marker in MARKERS.items()}

_AMOUNTS = {
    "ng/ml": {"pg": 1e-3, "ng": 1, "ug": 1e3, "μg": 1e3, "µg": 1e3, "mcg": 1e3, "mg": 1e6},
    "U/ml": {"mu": 1e-3, "miu": 1e-3, "u": 1, "iu": 1, "ku": 1e3, "kiu": 1e3},
}
_MILLILITRES = {"ml": 1, "dl": 100, "l": 1000}
_BOUNDS = {"<": "<", "≤": "<", "小于": "<", "*": "<", ">": ">", "≥": ">", "大于": ">"}
_UNIT = r"[a-zμµ]{1,4} ?/ ?[md]?l\b"
_VALUE = (
    r"(?P<bound>[<>≤≥*]|[大小]于)?=? ?(?P<number>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{0,9}\.?\d{1,17}(?:e[+-]?\d{1,2})?)"
    rf"[ ↑↓]{{0,3}}\(?(?P<unit>{_UNIT})?"
)
_CELL = pattern(rf"{_VALUE}\)?[ ↑↓hl]*")
_HEADER_UNIT = pattern(_UNIT)
_NAMES = {name: pattern(rf"(?<![a-z])(?:{marker.wording})(?![a-z])") for name, marker in MARKERS.items()}
_IN_TEXT = pattern(
    rf"\)?(?: ?\((?:(?P<heading>{_UNIT})|[^()\d]{{1,12}})\))?(?:[ :=]|测定|水平|升高|增高|为|至|达|约|level|is"
    rf"|was|of|elevated|at|to){{0,6}}"
    rf"{_VALUE}(?!\d|\.\d| ?(?:[cm]m|[x×%+年月/-]|year|month))"
)


@dataclass(frozen=True)
class Measurement:
    """A value in the marker's standard unit. `bound` is "<" or ">" for a value beyond the assay's range."""

    value: float
    unit: str
    bound: str = ""

    def raised(self, upper: float) -> bool:
        return self.bound != "<" and (self.value > upper or (self.bound == ">" and self.value == upper))


def marker_named(header: str) -> str | None:
    """The marker that a column header such as "CA-125 (U/ml)" or 癌胚抗原 names."""
    plain = lower(half_width(header))
    return next((name for name, wording in _NAMES.items() if wording.search(plain)), None)


def parse(header: str, value: object) -> Measurement | None:
    """A cell under a header that names a marker. The cell's unit wins over the header's. None for an empty cell."""
    name = marker_named(header)
    if isinstance(value, Mapping):
        value = f"{value.get('bound') or ''}{value.get('value')} {value.get('unit') or ''}"
    cell = lower(half_width("" if value is None else str(value))).strip()
    if name is None or cell in ("", "-", "--", "/", "na", "n/a", "nan", "无", "未查", "未测", "未做"):
        return None
    match, header_unit = _CELL.fullmatch(cell), _HEADER_UNIT.search(lower(half_width(header)))
    measurement = match and _convert(name, match, match["unit"] or (header_unit[0] if header_unit else ""))
    if not measurement:
        raise InputError(UNREADABLE, marker=name, unit=MARKERS[name].unit)
    return measurement


def find(text: str) -> dict[str, Measurement]:
    """The last value that a text gives for each marker."""
    plain, found = lower(half_width(text)), {}
    if not any(
        fragment in plain for fragment in ("cea", "cyfra", "ca1", "ca ", "ca-", "scc", "antigen", "抗原", "片段")
    ):
        return {}
    for name, wording in _NAMES.items():
        for mention in wording.finditer(plain):
            match = _IN_TEXT.match(plain, mention.end())
            if match and (measurement := _convert(name, match, match["unit"] or match["heading"] or "")):
                found[name] = measurement
    return found


def _convert(name: str, match: re.Match[str], unit: str) -> Measurement | None:
    standard = MARKERS[name].unit
    amount, volume = (unit or standard.lower()).replace(" ", "").split("/")
    if amount not in _AMOUNTS[standard]:
        return None
    value = float(match["number"].replace(",", "")) * _AMOUNTS[standard][amount] / _MILLILITRES[volume]
    return Measurement(float(f"{value:.10g}"), standard, _BOUNDS.get(match["bound"], ""))

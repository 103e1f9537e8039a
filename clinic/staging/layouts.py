"""Which sheet of an upload holds the records, and what each of its columns is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from clinic.records.layouts import ID_HEADERS, column_titles
from clinic.staging.lines import input_line
from ml.contract import Json
from ml.identifiers import is_identifying
from ml.messages import InputError, gettext_noop
from ml.staging.markers import MARKERS, marker_named
from ml.tables import find_header, header_key

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

FIELDS: dict[str, StrOrPromise] = {
    "text": _("Record text"),
    "id": _("Record id"),
    "year": _("Year of diagnosis"),
    "edition": _("TNM edition"),
    "age": _("Age"),
    "smoker": _("Smoking"),
    "family_history": _("Family history"),
    **{name: name for name in MARKERS},
}
# These must be the whole header, less anything in brackets: 出生年份 is not the year of diagnosis.
_HEADERS = {
    "text": ("病历", "病历文本", "病历内容", "文本", "报告", "病理报告", "text", "report"),
    "id": (*ID_HEADERS, "病历编号", "病例编号", "患者编号", "患者id", "patientid"),
    "year": ("年份", "诊断年份", "确诊年份", "诊断日期", "确诊日期", "year", "yearofdiagnosis", "diagnosisyear"),
    "edition": ("版本", "版次", "分期版本", "tnm版本", "edition", "tnmedition"),
    "age": ("年龄", "患者年龄", "age"),
    "smoker": ("吸烟", "吸烟史", "是否吸烟", "smoker", "smoking", "smokinghistory"),
    "family_history": ("家族史", "肿瘤家族史", "家族肿瘤史", "familyhistory"),
}
_FIELD_OF = {header: field for field, headers in _HEADERS.items() for header in headers}
_TEXT = re.compile(
    "病历|病理|文本|正文|报告|现病史|所见|诊断|印象|小结|摘要|text|report|note|finding|impression|diagnos"
)
_ABOUT_A_COLUMN = re.compile("号|码|日期|时间|医[生师院]|科室|[人者]$|参考|范围|是否|date|time|code|range|id$|no$|by$")
_RECORD = re.compile(r"[,。;]|t\d\w{0,2}n\d|.{25}")
_UNIT = re.compile("单位|units?$")
_BRACKETS = re.compile(r"\(.*|\[.*|【.*")
SHORTEST_USUAL_TEXT = 12


@dataclass(frozen=True)
class Layout:
    """`header_row` is as in Excel, or 0 for none. `holds` has a key of `FIELDS`, or "", for each of the `titles`.

    `edition` is for rows that give neither an edition nor a year.
    """

    sheet: str
    header_row: int
    titles: Sequence[str]
    holds: Sequence[str]
    edition: str = ""

    def check(self) -> None:
        if "text" not in self.holds:
            raise InputError(gettext_noop("Choose the column that holds the text. Markers alone never give a stage."))
        for index, (title, field) in enumerate(zip(self.titles, self.holds, strict=True)):
            if field not in ("", "text") and (first := self.holds.index(field)) != index:
                message = gettext_noop("Columns “%(first)s” and “%(second)s” cannot hold the same thing. Choose one.")
                raise InputError(message, first=self.titles[first], second=title)
            if field in MARKERS and marker_named(title) not in (None, field):
                raise InputError(gettext_noop("The header “%(title)s” names another marker."), title=title)

    @cached_property
    def _unit_columns(self) -> dict[str | None, int]:
        """Laboratories often give the unit a column of its own, such as CEA单位."""
        return {marker_named(title): index for index, title in enumerate(self.titles) if _UNIT.search(_plain(title))}

    def read(self, row: Sequence[str]) -> tuple[str, Json]:
        """A row's record id and input line. Several text columns are read as one record."""
        cells = [(*column, cell.strip()) for *column, cell in zip(self.holds, self.titles, row, strict=False)]
        details = {field: cell for field, _title, cell in cells}
        if not (details.get("edition") or details.get("year")):
            details["edition"] = self.edition
        text = "\n\n".join(cell for field, _title, cell in cells if field == "text" and cell)
        measured = {
            f"{field} {row[self._unit_columns[field]] if field in self._unit_columns else ''} {title}": cell
            for field, title, cell in cells
            if field in MARKERS
        }
        known = [cell for field, title, cell in cells if field == "id" or (not field and is_identifying(title))]
        return details.get("id", ""), input_line(text, details, measured, known)


def guess_layout(
    sheets: Mapping[str, list[list[str]]], sheet: str | None = None, header_row: int | None = None
) -> Layout:
    """Guess whatever is not given. The best sheet has a text column, and then the most recognised ones."""
    guesses = (_guess_sheet(name, sheets[name], header_row) for name in ([sheet] if sheet else sheets))
    return max(guesses, key=lambda each: ("text" in each.holds, sum(map(bool, each.holds)), len(sheets[each.sheet])))


def _guess_sheet(sheet: str, rows: list[list[str]], header_row: int | None) -> Layout:
    if header_row is None:
        names = [cell for row in rows for cell in row if _plain(cell) in _FIELD_OF]
        header_row = find_header(rows, names) + 1 if rows else 0
        # A list of records with no header must not lose its first.
        if header_row and not names and any(_RECORD.search(_plain(cell)) for cell in rows[header_row - 1]):
            header_row -= 1
    titles = column_titles(rows, header_row)
    holds: list[str] = []
    for field in map(_field_named, titles):
        holds.append(field if field == "text" or field not in holds else "")
    if "text" not in holds and (body := rows[header_row:]):
        lengths = [0 if field else max(len(row[index]) for row in body) for index, field in enumerate(holds)]
        if max(lengths) >= SHORTEST_USUAL_TEXT:
            holds[lengths.index(max(lengths))] = "text"
    return Layout(sheet, header_row, titles, holds)


def _plain(title: str) -> str:
    return _BRACKETS.sub("", header_key(title))


def _field_named(title: str) -> str:
    key = _plain(title)
    if key in _FIELD_OF or _ABOUT_A_COLUMN.search(key) or _UNIT.search(key):
        return _FIELD_OF.get(key, "")
    return marker_named(title) or ("text" if _TEXT.search(key) else "")

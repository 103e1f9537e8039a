"""The owner's workbook with new columns. Only what a doctor has confirmed stands in the final ones."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from django.utils.translation import gettext as _

from clinic.review.models import Item
from clinic.spreadsheets.contents import Value
from clinic.spreadsheets.writer import NewColumns, Table, extend_workbook
from clinic.staging.cards import Card, Level, confirmed_output, group_name, levels, status_of
from clinic.staging.holdings import items_of
from clinic.staging.layouts import Layout
from clinic.staging.models import Source, configuration
from clinic.staging.stages import group_of, tnm_of
from clinic.web.tags import percent, translated, when

CHUNK_ITEMS = 1000
JOINER = "；"


def write_workbook(source: Source, out: Path, report: Callable[[float], None]) -> None:
    layout, limits = Layout(**source.layout or {}), configuration().upper_limits
    entries = list(source.entries.order_by("row").values_list("row", "identifier", "item"))
    items = items_of(source).select_related("suggestion", "decision__answer", "decision__user").defer("text", "extra")
    item_ids = sorted({item_id for *_place, item_id in entries if item_id})
    cells: dict[int | None, list[str]] = {None: _cells(None, [])}
    measured: dict[int | None, list[Level]] = {}
    for start in range(0, len(item_ids), CHUNK_ITEMS):
        chunk = item_ids[start : start + CHUNK_ITEMS]
        for item in items.filter(pk__range=(chunk[0], chunk[-1])):
            measured[item.pk] = levels(Card(item).suggested.get("markers"), limits)
            cells[item.pk] = _cells(item, measured[item.pk])
        report(0.8 * start / len(item_ids))

    def marker_rows() -> Iterator[list[Value]]:
        for row, identifier, item_id in entries:
            for level in measured.get(item_id, []):
                value, raised = level.measurement, int(level.raised)
                yield [row, identifier, level.name, value.bound, value.value, value.unit, level.upper, raised]

    meanings = _meanings()
    rows = ((row, cells[item_id]) for row, _identifier, item_id in entries)
    header = [_("Row"), _("Record id"), _("Marker"), "< >", _("Value"), _("Unit"), _("Upper limit"), _("Raised")]
    tables = [
        Table(_("Tumour markers"), header, marker_rows()),
        Table(_("Legend"), [_("Column"), _("Meaning")], meanings.items()),
    ]
    extend_workbook(source.path, out, NewColumns(layout.sheet, layout.header_row or None, list(meanings), rows), tables)


def _meanings() -> Mapping[str, str]:
    """The new columns, in the order of `_cells`."""
    final = _("Empty until a doctor has confirmed it.")
    draft = _("The machine's suggestion. It is not a diagnosis, and is never final.")
    return {
        _("Final stage"): final,
        _("Final stage group"): final,
        _("Final T"): final,
        _("Final N"): final,
        _("Final M"): final,
        _("M0 assumed"): _("The confirmed M0 rests on the record showing no metastasis, not on a statement in it."),
        _("Grouped by edition"): _("The edition of TNM by which the stage is grouped."),
        _("Staging status"): _("Whether a doctor has confirmed a stage, or that no stage applies."),
        _("Decided by"): final,
        _("Decided at"): final,
        _("Machine stage (not final)"): draft,
        _("Machine TNM (not final)"): draft,
        _("Machine probability"): draft,
        _("Machine warnings"): _("Why the suggestion needs care, and what is missing."),
        _("Raised markers"): _("Above the hospital's upper limits. Markers alone never give a stage."),
    }


def _cells(item: Item | None, measured: list[Level]) -> list[str]:
    final = confirmed_output(item)
    draft = Card(item).suggested if item else {}
    decision = item.decision if item and final else None
    return [
        final.get("stage") or "",
        group_name(group_of(final)),
        *(final.get(letter) or "" for letter in "tnm"),
        _("Yes") if final.get("m_assumed") else "",
        str((final or draft).get("edition", "")),
        _("Confirmed: no stage applies") if final and not group_of(final) else status_of(item),
        *([str(decision.user), when(decision.created)] if decision else ["", ""]),
        group_name(group_of(draft)),
        tnm_of(draft) + (f" ({_('assumed')})" if draft.get("m_assumed") else ""),
        percent(draft["confidence"]) if group_of(draft) else "",
        " ".join(map(translated, draft.get("reasons", []))),
        JOINER.join(f"{level.name} {level.value} {level.measurement.unit}" for level in measured if level.raised),
    ]

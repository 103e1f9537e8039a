"""An upload's results as tables, all from one snapshot of the answers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from clinic.records.layouts import Layout
from clinic.records.models import Upload
from clinic.records.rows import Found, Rows
from clinic.records.values import Standard, Value, term_frequencies, values_of
from clinic.review.models import Item, Track
from clinic.spreadsheets.contents import Value as Cell
from clinic.spreadsheets.writer import NewColumns, Table, extend_workbook, write_csv
from clinic.web.tags import when

EXPORTS = {
    "workbook": gettext_lazy("Workbook"),
    "long": gettext_lazy("Long table"),
    "matrix": gettext_lazy("0-1 matrix"),
    "frequencies": gettext_lazy("Frequencies"),
    "mapping": gettext_lazy("Mapping"),
}
JOINER = "；"
WORKBOOK_PASSES = 4
# Excel cannot open much more than this, so a larger matrix leaves its zeros blank.
MAX_DENSE_CELLS = 20_000_000


def export_path(upload: Upload, table: str) -> Path:
    return upload.exports_folder / f"{table}.{'xlsx' if table == 'workbook' else 'csv'}"


class Exporter:
    def __init__(self, upload: Upload, report: Callable[[float], None]) -> None:
        """`report` is told the share that is done."""
        self.upload = upload
        self.report = report
        self.layout = Layout.of(upload)
        self.values = values_of(Item.objects.filter(tallies__upload=upload))
        self.statuses = {pk: value.status_name for pk, value in self.values.items()}
        self.counts = dict(upload.tallies.order_by("-count", "item").values_list("item", "count"))
        self.frequencies = term_frequencies((self.values[pk], count) for pk, count in self.counts.items())
        self.names = {track.pk: str(track) for track in Track.objects.select_related("vocabulary")}

    def write(self, table: str, out: Path) -> None:
        tables = {"long": self.long, "matrix": self.matrix, "frequencies": self.counted, "mapping": self.mapping}
        with Rows(self.upload, 1 if table in tables else WORKBOOK_PASSES, self.report) as self.rows:
            if table in tables:
                write_csv(out, tables[table]())
                return
            matrix = self.matrix(zero=0 if self._matrix_cells() <= MAX_DENSE_CELLS else None)
            sheets = [self.long(), matrix, self.counted(), self.mapping(), self.legend()]
            extend_workbook(self.upload.path, out, self.new_columns(), sheets)

    def new_columns(self) -> NewColumns:
        """Per column and vocabulary: the standard terms, and where each came from."""
        targets = [
            (position, track, column.title if column.track else f"{column.title}_{self.names[track]}")
            for position, column in enumerate(self.layout.columns)
            for track in self.layout.tracks_of(column)
        ]
        header = [f"{title}_{suffix}" for *_place, title in targets for suffix in (_("standard"), _("status"))]
        place = {(position, track): index for index, (position, track, _title) in enumerate(targets)}
        shown = {pk: (value.track, *self._shown(pk)) for pk, value in self.values.items()}

        def cells(found: list[Found]) -> list[str]:
            out: list[list[str]] = [[] for _title in header]
            for cell, _wording, item in found:
                track, terms, status = shown[item]
                index = 2 * place[cell, track]
                out[index] += terms
                out[index + 1].append(status)
            return [JOINER.join(dict.fromkeys(parts)) for parts in out]

        rows = ((number, cells(found)) for number, _identifier, found in self.rows)
        return NewColumns(self.layout.sheet, self.layout.header_row or None, header, rows)

    def long(self) -> Table:
        header = [_("Row"), _("Record id"), _("Column"), _("Vocabulary"), _("As written"), *self._value_header()]
        lines = {pk: self._value_lines(pk) for pk in self.values}
        titles = [column.title for column in self.layout.columns]
        names = {pk: self.names[value.track] for pk, value in self.values.items()}
        rows = (
            (number, identifier, titles[cell], names[item], wording, *line)
            for number, identifier, found in self.rows
            for cell, wording, item in found
            for line in lines[item]
        )
        return Table(str(EXPORTS["long"]), header, rows)

    def matrix(self, zero: int | None = 0) -> Table:
        terms = [(track, term) for track, counts in self.frequencies.items() for term, _count in counts.most_common()]
        header = [_("Row"), _("Record id"), _("Wordings not counted")]
        position = {key: index for index, key in enumerate(terms, len(header))}
        several = len(self.frequencies) > 1
        header += [f"{self.names[track]}:{term.term}" if several else term.term for track, term in terms]

        ones = {pk: {position[value.track, term]: 1 for term in value.terms} for pk, value in self.values.items()}

        def rows() -> Iterator[dict[int, Cell]]:
            for number, identifier, found in self.rows:
                row: dict[int, Cell] = {}
                uncounted = 0
                for _cell, _wording, item in found:
                    row.update(ones[item])
                    uncounted += not ones[item]
                yield row | {0: number, 1: identifier, 2: uncounted}

        return Table(str(EXPORTS["matrix"]), header, rows(), fill=zero)

    def counted(self) -> Table:
        def rows() -> Iterator[Sequence[Cell]]:
            # A wording with no standard term is counted under its item's id.
            keys: dict[int, list[object]] = {
                pk: [(value.track, term) for term in value.terms] or [pk] for pk, value in self.values.items()
            }
            records = Counter(
                key for *_record, found in self.rows for key in {key for *_place, item in found for key in keys[item]}
            )
            for track, counts in self.frequencies.items():
                for term, count in counts.most_common():
                    yield [self.names[track], term.term, term.code, count, records[track, term], ""]
            for item, count in self.counts.items():
                if not (value := self.values[item]).terms:
                    yield [self.names[value.track], value.text, "", count, records[item], self.statuses[item]]

        header = [_("Vocabulary"), _("Term"), _("Code"), _("Occurrences"), _("Record count"), _("Why not standard")]
        return Table(str(EXPORTS["frequencies"]), header, rows())

    def mapping(self) -> Table:
        def rows() -> Iterator[Sequence[Cell]]:
            for item, count in self.counts.items():
                value = self.values[item]
                decided = [str(value.decided_by), when(value.decided_at)] if value.decided_by else ["", ""]
                for line in self._value_lines(item):
                    yield [self.names[value.track], count, *line, *decided, value.note]

        decided = [_("Decided by"), _("Decided at"), _("Note")]
        header = [_("Vocabulary"), _("Occurrences"), *self._value_header(), *decided]
        return Table(str(EXPORTS["mapping"]), header, rows())

    def legend(self) -> Table:
        rows = [
            [_("From the vocabulary"), _("The wording is a standard term or one of its synonyms.")],
            [_("Confirmed"), _("A doctor decided it, or it was imported as a known pair.")],
            [_("Machine only"), _("The model is confident, and no doctor has looked at it.")],
            [_("Pending"), _("It awaits a doctor. The wording is kept, and the suggestion is not counted.")],
            [_("No standard term"), _("Nothing in the vocabulary fits. The wording is kept.")],
            [_("Wrong split"), _("A doctor found that the cell was cut in the wrong place. See the note.")],
            [_("0-1 matrix"), _("Counts standard terms only. Above 20 million cells, zeros are left blank.")],
        ]
        return Table(_("Legend"), [_("Status"), _("Meaning")], rows)

    def _shown(self, item: int) -> tuple[list[str], str]:
        """What stands in the two new cells for one wording."""
        value, status = self.values[item], self.statuses[item]
        terms = [term.term for term in value.terms]
        result = "+".join(terms) or "+".join(f"{term.term}?" for term in value.suggested)
        arrow = f"→{result}" if result and result != value.text else ""
        return terms or [f"{value.text}[{status}]"], f"{value.text}{arrow}[{status}]"

    def _value_header(self) -> list[str]:
        return [_("Wording"), _("Standard term"), _("Code"), _("Status"), _("Suggestion"), _("Confidence")]

    def _value_lines(self, item: int) -> list[list[Cell]]:
        value: Value = self.values[item]
        suggestion = JOINER.join(term.term for term in value.suggested)
        return [
            [value.text, term, code, self.statuses[item], suggestion, value.confidence]
            for term, code in value.terms or [Standard("", "")]
        ]

    def _matrix_cells(self) -> int:
        return self.upload.record_count * sum(map(len, self.frequencies.values()))

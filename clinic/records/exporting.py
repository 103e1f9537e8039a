"""An upload's results as tables, all from one snapshot of the answers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from clinic.records.layouts import Layout
from clinic.records.models import Mention, Upload
from clinic.records.values import Standard, Value, term_frequencies, values_of
from clinic.review.models import Item, Track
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
CHUNK_RECORDS = 2000
# Excel cannot open much more than this, so a larger matrix leaves its zeros blank.
MAX_DENSE_CELLS = 20_000_000

Cell = str | int | float | None


class Found(NamedTuple):
    cell: int
    wording: str
    item: int


class Row(NamedTuple):
    number: int
    identifier: str
    found: list[Found]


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
        if table != "workbook":
            tables = {"long": self.long, "matrix": self.matrix, "frequencies": self.counted, "mapping": self.mapping}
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
        shown = {pk: self._shown(pk) for pk in self.values}

        def cells(row: Row) -> list[str]:
            groups: dict[tuple[int, int], list[tuple[list[str], str]]] = defaultdict(list)
            for found in row.found:
                groups[found.cell, self.values[found.item].track].append(shown[found.item])
            out = []
            for position, track, _title in targets:
                group = groups[position, track]
                out.append(JOINER.join(dict.fromkeys(term for terms, _status in group for term in terms)))
                out.append(JOINER.join(dict.fromkeys(status for _terms, status in group)))
            return out

        rows = ((row.number, cells(row)) for row in self._rows())
        return NewColumns(self.layout.sheet, self.layout.header_row or None, header, rows)

    def long(self) -> Table:
        header = [_("Row"), _("Record id"), _("Column"), _("Vocabulary"), _("As written"), *self._value_header()]
        lines = {pk: self._value_lines(pk) for pk in self.values}
        titles = [column.title for column in self.layout.columns]
        rows = (
            [row.number, row.identifier, titles[cell], self.names[self.values[item].track], wording, *line]
            for row in self._rows()
            for cell, wording, item in row.found
            for line in lines[item]
        )
        return Table(str(EXPORTS["long"]), header, rows)

    def matrix(self, zero: int | None = 0) -> Table:
        terms = [(track, term) for track, counts in self.frequencies.items() for term, _count in counts.most_common()]
        header = [_("Row"), _("Record id"), _("Wordings not counted")]
        position = {key: index for index, key in enumerate(terms, len(header))}
        several = len(self.frequencies) > 1
        header += [f"{self.names[track]}:{term.term}" if several else term.term for track, term in terms]

        def cells(row: Row) -> list[Cell]:
            values = [self.values[found.item] for found in row.found]
            out: list[Cell] = [row.number, row.identifier, sum(not value.terms for value in values)]
            out += [zero] * len(terms)
            for value in values:
                for term in value.terms:
                    out[position[value.track, term]] = 1
            return out

        return Table(str(EXPORTS["matrix"]), header, map(cells, self._rows()))

    def counted(self) -> Table:
        def rows() -> Iterator[Sequence[Cell]]:
            records: Counter[tuple[int, Standard] | int] = Counter()
            for row in self._rows():
                items = {found.item for found in row.found}
                values = [self.values[item] for item in items]
                records.update([*items, *{(value.track, term) for value in values for term in value.terms}])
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

    def _rows(self) -> Iterator[Row]:
        records = self.upload.records.order_by("row").values_list("pk", "row", "identifier", "text")
        last_row = 0
        while chunk := list(records.filter(row__gt=last_row)[:CHUNK_RECORDS]):
            mentions = Mention.objects.filter(
                record__upload=self.upload, record__row__gt=last_row, record__row__lte=chunk[-1][1]
            )
            spans = defaultdict(list)
            for record, *span in mentions.values_list("record", "start", "end", "cell", "item"):
                spans[record].append(span)
            for pk, last_row, identifier, text in chunk:
                found = [Found(cell, text[start:end], item) for start, end, cell, item in sorted(spans[pk])]
                yield Row(last_row, identifier, found)
            self.report(min(1, last_row / self.upload.record_count))

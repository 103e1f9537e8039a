"""From a sheet's rows to records, items and mentions, a committed chunk at a time."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from django.db.models import Count

from clinic.bulk import insert_rows
from clinic.jobs.work import Work
from clinic.records.actions import recount
from clinic.records.layouts import Layout, column_titles
from clinic.records.models import CELL_SEPARATOR, Mention, Record, Tally, Upload
from clinic.review.actions.items import ensure_items, item_key, request_suggestions
from clinic.review.models import Item, Track
from ml import tables
from ml.contract import Json
from ml.identifiers import is_identifying, mask
from ml.messages import InputError, gettext_noop
from ml.terms.keys import match_key

CHUNK_ROWS = 2000
CHUNK_CHARACTERS = 300_000


class Importer:
    def __init__(self, work: Work, upload: Upload) -> None:
        self.work = work
        self.upload = upload
        self.layout = layout = Layout.of(upload)
        self.splitters = [layout.splitter(column) for column in layout.columns]
        self.tracks = Track.objects.in_bulk({pk for column in layout.columns for pk in layout.tracks_of(column)})
        self.key_of = lru_cache(maxsize=200_000)(lambda text: item_key(match_key(text)))

    def run(self) -> None:
        rows = tables.read_sheet(self.upload.path, self.layout.sheet).rows
        self.header = self._cells(rows[self.layout.header_row - 1]) if self.layout.header_row else None
        self.identifying = self._identifying_columns(rows)
        start = max(self.work.job.cursor, self.layout.header_row)
        while start < len(rows):
            start = self._import_chunk(rows, start)
            self.work.report(start / len(rows))
        self._finish()

    def _cells(self, row: Sequence[str]) -> list[str]:
        return [row[column.index].replace(CELL_SEPARATOR, " ") for column in self.layout.columns]

    def _identifying_columns(self, rows: Sequence[Sequence[str]]) -> list[int]:
        """Those that give the patient's name and numbers, which are masked wherever her converted cells repeat them."""
        titles, converted = column_titles(rows, self.layout.header_row), [c.index for c in self.layout.columns]
        found = (index for index, title in enumerate(titles) if index == self.layout.id_column or is_identifying(title))
        return [index for index in found if index not in converted]

    def _import_chunk(self, rows: Sequence[Sequence[str]], start: int) -> int:
        """Import rows from index `start`, and return the index to go on from."""
        records, spans, characters, number = [], [], 0, start
        inputs: dict[int, dict[str, Json]] = defaultdict(dict)
        for number, row in enumerate(rows[start : start + CHUNK_ROWS], start + 1):
            cells = self._cells(row)
            # Printed reports repeat their header on every page.
            if cells == self.header or not "".join(row).strip():
                continue
            known = [row[index] for index in self.identifying]
            masked, offset = [mask(cell, known) for cell in cells], 0
            for position, (cell, split) in enumerate(zip(cells, self.splitters, strict=True)):
                for track_id, span in split(cell, masked[position]) if cell else ():
                    if key := self.key_of(span.text):
                        inputs[track_id].setdefault(key, {"text": span.text})
                        spans.append((number, track_id, key, position, offset + span.start, offset + span.end))
                offset += len(cell) + 1
            identifier = "" if self.layout.id_column is None else row[self.layout.id_column]
            texts = CELL_SEPARATOR.join(cells), CELL_SEPARATOR.join(masked if masked != cells else ())
            records.append((self.upload.pk, number, identifier, *texts))
            characters += offset
            if characters > CHUNK_CHARACTERS:
                break

        with self.work.commit(cursor=number):
            item_ids = {pk: ensure_items(self.tracks[pk], inputs[pk]) for pk in sorted(inputs)}
            insert_rows(Record, ["upload_id", "row", "identifier", "text", "masked"], records)
            record_ids = dict(self.upload.records.filter(row__gt=start).values_list("row", "pk"))
            insert_rows(
                Mention,
                ["record_id", "item_id", "cell", "start", "end"],
                ((record_ids[row], item_ids[track][key], cell, a, b) for row, track, key, cell, a, b in spans),
            )
        return number

    def _finish(self) -> None:
        upload = self.upload
        counts = list(Mention.objects.filter(record__upload=upload).values_list("item").annotate(Count("item")))
        if not counts:
            raise InputError(gettext_noop("The chosen columns hold no terms. Check the sheet and its header row."))
        record_count = upload.records.count()
        with self.work.commit():
            insert_rows(Tally, ["upload_id", "item_id", "count"], ((upload.pk, *count) for count in counts))
            Upload.objects.filter(pk=upload.pk).update(ready=True, record_count=record_count)
            recount(Item.objects.filter(tallies__upload=upload))
            for track in self.tracks.values():
                request_suggestions(track, upload.owner)

"""An upload's records with their mentions, as a stream that an export can go through several times."""

import marshal
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Self

from django.conf import settings

from clinic.bulk import Among
from clinic.records.models import Mention, Upload

CHUNK_RECORDS = 2000

# The cell's position, the wording as written, and the item's id.
Found = tuple[int, str, int]
# The row's number, the record's id, and its mentions in order.
Row = tuple[int, str, list[Found]]


class Rows:
    """The first pass reads the database, and leaves a copy on disk that the others read ten times as fast."""

    def __init__(self, upload: Upload, passes: int, report: Callable[[float], None]) -> None:
        self._upload, self._report = upload, report
        self._done, self._total = 0, max(1, passes * upload.record_count)
        self._unread = self._read()
        self._ends = [0]

    def __enter__(self) -> Self:
        self._copy = tempfile.TemporaryFile(dir=settings.DATA_DIR)
        return self

    def __exit__(self, *exception: object) -> None:
        self._copy.close()

    def __iter__(self) -> Iterator[Row]:
        index = 0
        while chunk := self._chunk(index):
            yield from chunk
            index += 1
            self._done += len(chunk)
            self._report(min(1, self._done / self._total))

    def _chunk(self, index: int) -> list[Row]:
        self._copy.seek(self._ends[index])
        if index + 1 < len(self._ends):
            return marshal.loads(self._copy.read(self._ends[index + 1] - self._ends[index]))
        chunk = next(self._unread, [])
        self._ends.append(self._ends[index] + self._copy.write(marshal.dumps(chunk)))
        return chunk

    def _read(self) -> Iterator[list[Row]]:
        records = self._upload.records.order_by("row").values_list("pk", "row", "identifier", "text")
        last_row = 0
        while chunk := list(records.filter(row__gt=last_row)[:CHUNK_RECORDS]):
            last_row, texts = chunk[-1][1], {pk: text for pk, _row, _identifier, text in chunk}
            mentions = Mention.objects.filter(Among("record", texts)).values_list(
                "record", "start", "end", "cell", "item"
            )
            found = defaultdict(list)
            for record, start, end, cell, item in sorted(mentions):
                found[record].append((cell, texts[record][start:end], item))
            yield [(row, identifier, found[pk]) for pk, row, identifier, _text in chunk]

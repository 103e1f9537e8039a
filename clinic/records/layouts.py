"""Which sheet and columns of an upload hold terms, and how their cells split."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache

from clinic.records.models import Splitting, Upload
from clinic.review.models import Track, Vocabulary
from ml.contract import Json
from ml.formats.cells import column_letters
from ml.tables import find_header, header_key
from ml.terms.text.cells import Span, split_cell, whole_cell
from ml.terms.text.narrative import MentionFinder

Kind = Vocabulary.Kind
# A header is recognised if it contains one of these.
KIND_HEADERS = {
    Kind.SYMPTOMS: ("症状", "症见", "刻下症", "主症", "兼症", "临床表现", "舌象", "脉象", "舌脉", "四诊", "symptom"),
    Kind.PATTERNS: ("证候", "证型", "辨证", "证侯", "pattern", "syndrome"),
    Kind.TREATMENTS: ("治法", "治则", "treatment", "therapy"),
}
ID_HEADERS = ("病历号", "病案号", "住院号", "门诊号", "就诊号", "编号", "序号", "id", "recordid", "caseid", "no")
NOT_TERMS = ("编码", "代码", "积分", "评分", "时间", "日期", "code", "score", "date")

Splitter = Callable[[str, str], Iterable[tuple[int, Span]]]


@dataclass(frozen=True)
class Column:
    """`track` is where its terms go. Running text has none: it feeds the layout's `narrative_tracks`."""

    index: int
    title: str
    splitting: str
    track: int | None = None


@dataclass(frozen=True)
class Layout:
    """`header_row` is a row number as in Excel, or 0 if the sheet has no header."""

    sheet: str
    header_row: int
    id_column: int | None
    columns: Sequence[Column]
    narrative_tracks: dict[str, int]

    @classmethod
    def of(cls, upload: Upload) -> Layout:
        stored = upload.layout or {}
        return cls(**{**stored, "columns": [Column(**column) for column in stored["columns"]]})

    def to_json(self) -> Json:
        return asdict(self)

    def tracks_of(self, column: Column) -> list[int]:
        return [column.track] if column.track else list(self.narrative_tracks.values())

    def splitter(self, column: Column) -> Splitter:
        """A function from a cell and its masked copy to its spans, each with the id of its track.

        The cell itself is split, so that masking can hide a term but never make it vanish.
        """
        split = self._plain_splitter(column)
        return lambda cell, masked: (
            split(cell) if cell == masked else [(track, span.masked(cell, masked)) for track, span in split(cell)]
        )

    def _plain_splitter(self, column: Column) -> Callable[[str], list[tuple[int, Span]]]:
        if track := column.track:
            split = split_cell if column.splitting == Splitting.LIST else whole_cell
            return lambda cell: [(track, span) for span in split(cell)]
        revisions = Track.objects.filter(pk__in=self.narrative_tracks.values()).values_list("pk", "revision")
        finder = _mention_finder(tuple(revisions))
        return lambda cell: [(self.narrative_tracks[kind], span) for kind, span in finder.find(cell)]


def term_vocabularies() -> list[Vocabulary]:
    return list(Vocabulary.objects.filter(track__capability="terms").select_related("track").order_by("pk"))


def default_tracks(vocabularies: Sequence[Vocabulary]) -> dict[str, int]:
    """For each kind, the newest vocabulary that has terms, so that a hospital's own replaces the starter."""
    return {
        vocabulary.kind: vocabulary.track.pk
        for vocabulary in vocabularies
        if vocabulary.kind in KIND_HEADERS and vocabulary.active_labels().exists()
    }


def column_titles(rows: Sequence[Sequence[str]], header_row: int) -> list[str]:
    width = len(rows[0]) if rows else 0
    header = rows[header_row - 1] if 0 < header_row <= len(rows) else [""] * width
    return [title.strip() or column_letters(index + 1) for index, title in enumerate(header)]


def guess_layout(
    sheets: dict[str, list[list[str]]],
    sheet: str | None = None,
    header_row: int | None = None,
    wanted: Sequence[str] = (),
) -> Layout:
    """Guess whatever is not given. The best sheet has the `wanted` headers, and then the most recognised ones."""
    vocabularies, wanted_keys = term_vocabularies(), set(map(header_key, wanted))

    def fit(layout: Layout) -> tuple[int, int, bool]:
        rows = sheets[layout.sheet]
        keys = map(header_key, column_titles(rows, layout.header_row))
        return len(wanted_keys.intersection(keys)), len(layout.columns), bool(rows)

    names = [sheet] if sheet else sheets
    return max((_guess_sheet(name, sheets[name], header_row, vocabularies, wanted) for name in names), key=fit)


def _guess_sheet(
    sheet: str, rows: list[list[str]], header_row: int | None, vocabularies: list[Vocabulary], wanted: Sequence[str]
) -> Layout:
    defaults = default_tracks(vocabularies)
    by_name = {header_key(vocabulary.name): vocabulary for vocabulary in vocabularies if vocabulary.kind == Kind.OTHER}
    if header_row is None:
        names = [*wanted, *by_name, *ID_HEADERS, *(name for names in KIND_HEADERS.values() for name in names)]
        header_row = find_header(rows, names) + 1 if rows else 0
    titles = column_titles(rows, header_row)
    keys = [header_key(title) for title in titles]
    columns = []
    for index, (title, key) in enumerate(zip(titles, keys, strict=True)):
        kinds = [kind for kind in defaults if any(name in key for name in KIND_HEADERS[Kind(kind)])]
        if key in by_name:
            columns.append(Column(index, title, Splitting.WHOLE, by_name[key].track.pk))
        elif len(kinds) == 1 and not any(word in key for word in NOT_TERMS):
            columns.append(Column(index, title, Splitting.LIST, defaults[kinds[0]]))
    id_column = next((keys.index(name) for name in ID_HEADERS if name in keys), None)
    return Layout(sheet, header_row, id_column, columns, defaults)


@lru_cache(maxsize=2)
def _mention_finder(revisions: tuple[tuple[int, int], ...]) -> MentionFinder:
    vocabularies = Vocabulary.objects.filter(track__in=dict(revisions))
    return MentionFinder(
        {
            vocabulary.kind: [wording for term in vocabulary.terms() for wording in (term.term, *term.synonyms)]
            for vocabulary in vocabularies
        }
    )

import csv
import datetime
import re
import zipfile
from itertools import pairwise

import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import example, given
from hypothesis import strategies as st
from lxml import etree

from clinic.spreadsheets.writer import NewColumns, Table, extend_workbook, write_csv, write_tables
from ml.formats import limits
from ml.messages import InputError
from ml.tables import read_sheets
from tests.workbooks import MAIN, workbook_from_xml

pytestmark = pytest.mark.filterwarnings("ignore:Sparkline Group extension")

AWKWARD = ["=1+1", "00001", "_x000D_", "_x005F_x0041_", " 头痛 \r\n", "<r><t>&amp;</t></r>", "10⁹/L 𠀀", "#N/A", "TRUE"]


def parts(path):
    with zipfile.ZipFile(path) as archive:
        assert len(archive.namelist()) == len(set(archive.namelist()))
        return {name: archive.read(name) for name in archive.namelist()}


def opened(path, **options):
    """The workbook, after the checks on order and counts that Excel makes and openpyxl does not."""
    for name, data in parts(path).items():
        if not name.endswith(".xml"):
            continue
        root = etree.fromstring(data)
        for counted in root.iterchildren("{*}fonts", "{*}cellXfs", "{*}numFmts"):
            assert int(counted.get("count")) == len(counted)
        bounds = [(int(col.get("min")), int(col.get("max"))) for col in root.iterfind("{*}cols/{*}col")]
        assert all(left[1] < right[0] for left, right in pairwise(bounds))
        numbers = [int(row.get("r")) for row in root.iterfind("{*}sheetData/{*}row") if row.get("r")]
        assert numbers == sorted(set(numbers))
        for row in root.iterfind("{*}sheetData/{*}row"):
            places = [(len(cell.get("r")), cell.get("r")) for cell in row if cell.get("r")]
            assert places == sorted(set(places))
            assert {etree.QName(element).namespace for element in row.iter()} == {MAIN}
    return openpyxl.load_workbook(path, **options)


def values(sheet):
    return [list(row) for row in sheet.iter_rows(values_only=True)]


def results(sheet="Sheet1", header_row=1, rows=((2, ["发热"]),)):
    return NewColumns(sheet, header_row, ["标准"], iter(rows))


def test_tables_become_sheets_with_a_bold_frozen_header(tmp_path):
    rows = iter([["头痛", 3, 0.25], [None, 0, float("nan")]])
    write_tables(tmp_path / "o.xlsx", [Table("频次", ["术语", "n", "share"], rows), Table("空", ["a"], [])])
    book = opened(tmp_path / "o.xlsx")
    assert book.sheetnames == ["频次", "空"]
    assert values(book["频次"]) == [["术语", "n", "share"], ["头痛", 3, 0.25], [None, 0, None]]
    assert book["频次"]["A1"].font.b and not book["频次"]["A2"].font.b
    assert book["频次"].freeze_panes == "A2"


def test_text_stays_text(tmp_path):
    write_tables(tmp_path / "o.xlsx", [Table("t", AWKWARD, [AWKWARD])])
    sheet = opened(tmp_path / "o.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [(text, "s") for text in AWKWARD]


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")), min_size=1, max_size=5))
@example([*AWKWARD, "a\x0bb", "_x0041\x0b"])
def test_any_text_reads_back(tmp_path_factory, texts):
    texts = [text.replace("\ufffe", "").replace("\uffff", "") for text in texts]
    out = tmp_path_factory.getbasetemp() / "any.xlsx"
    write_tables(out, [Table("t", ["h"] * len(texts), [texts, ["end"]])])
    assert read_sheets(out)[0].rows[1] == texts


def test_a_wide_matrix_keeps_its_gaps(tmp_path):
    row = ["001", None, *[0, 1] * 150]
    write_tables(tmp_path / "o.xlsx", [Table("m", [f"t{i}" for i in range(302)], [row])])
    assert values(opened(tmp_path / "o.xlsx").active)[1] == row
    assert read_sheets(tmp_path / "o.xlsx")[0].rows[1] == ["001", "", *["0", "1"] * 150]


def test_sheet_names_are_made_valid_and_unique(tmp_path):
    titles = ["a/b[c]", "长" * 40, "长" * 40, "Map", "MAP", "'", "History"]
    write_tables(tmp_path / "o.xlsx", [Table(title, ["h"], []) for title in titles])
    names = ["a b c", "长" * 31, "长" * 27 + " (2)", "Map", "MAP (2)", "Sheet", "History (2)"]
    assert opened(tmp_path / "o.xlsx").sheetnames == names


def test_a_table_too_large_for_a_sheet_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    monkeypatch.setattr(limits, "MAX_COLUMNS", 4)
    write_tables(tmp_path / "o.xlsx", [Table("m", "abcde", ([n + i for i in range(5)] for n in (10, 20, 30)))])
    assert [values(sheet) for sheet in opened(tmp_path / "o.xlsx")] == [
        [list("abcd"), [10, 11, 12, 13], [20, 21, 22, 23]],
        [list("abe"), [10, 11, 14], [20, 21, 24]],
        [list("abcd"), [30, 31, 32, 33]],
        [list("abe"), [30, 31, 34]],
    ]


@pytest.mark.parametrize("fill", [None, 0])
@pytest.mark.parametrize("max_columns", [4, 300])
def test_rows_given_by_column_equal_whole_rows(tmp_path, monkeypatch, fill, max_columns):
    monkeypatch.setattr(limits, "MAX_COLUMNS", max_columns)
    header = [f"c{index}" for index in range(max_columns + 3)]
    rows = [{len(header) - 1: "=1", 0: 7, 1: "007", 3: 1}, {}, {0: 8, len(header) - 2: 1}]
    whole = [[row.get(index, fill) for index in range(len(header))] for row in rows]
    for name, table in {"given": Table("m", header, rows, fill), "whole": Table("m", header, whole)}.items():
        write_tables(tmp_path / f"{name}.xlsx", [table])
        write_csv(tmp_path / f"{name}.csv", table)
    assert list(map(values, opened(tmp_path / "given.xlsx"))) == list(map(values, opened(tmp_path / "whole.xlsx")))
    assert (tmp_path / "given.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_text_too_long_for_a_cell_is_kept_on_its_own_sheet(tmp_path):
    fits, long = "痛" * 32_767, "头" * 20_000 + "𠀀" * 10_000
    write_tables(tmp_path / "o.xlsx", [Table("t", ["h"], [[fits], [long]])])
    table, overflow = opened(tmp_path / "o.xlsx")
    assert table["A2"].value == fits
    assert table["A3"].value.endswith(f"[{overflow.title} 1]")
    assert "".join(text for _, _, text in values(overflow)[1:]) == long


def test_a_failure_leaves_nothing_behind(tmp_path):
    with pytest.raises(ZeroDivisionError):
        write_tables(tmp_path / "o.xlsx", [Table("t", ["h"], ([1 / n] for n in (1, 0)))])
    assert list(tmp_path.iterdir()) == []


def test_csv_has_a_byte_order_mark_and_no_formulas(tmp_path):
    write_csv(tmp_path / "o.csv", Table("t", ["=h", "术语"], [["@a", " +b"], [-1, None], ["＝c", 'x,"y"\n']]))
    assert (tmp_path / "o.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "o.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["'=h", "术语"], ["'@a", "' +b"], ["-1", ""], ["'＝c", 'x,"y"\n']]


@pytest.fixture
def her_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet("说明").write("A1", "notes")
        sheet = book.add_worksheet("病例")
        sheet.merge_range("A1:D1", "门诊病例")
        sheet.write_row("A2", ["id", "症状", "sum"])
        sheet.write("A3", 7, book.add_format({"num_format": "00000"}))
        sheet.write("B3", "发烧")
        sheet.write_formula("C3", "=A3*2", None, 14)
        sheet.write("B5", "头疼")
        sheet.set_column("B:B", 33)
        sheet.set_column("D:XFD", None, None, {"hidden": True})
        sheet.autofilter("A2:C5")
        sheet.write_comment("B3", "核对")
        sheet.add_sparkline("C5", {"range": "A3:A5"})
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=病例!$A$3:$A$5"})
        book.add_chartsheet("图").set_chart(chart)
    return tmp_path / "in.xlsx"


def test_her_workbook_comes_back_with_new_columns(her_workbook, tmp_path):
    out = tmp_path / "out.xlsx"
    columns = results("病例", 2, [(3, ["发热"]), (4, ["=gap"]), (5, ["头痛"]), (7, ["below"])])
    extend_workbook(her_workbook, out, columns, [Table("说明", ["h"], [[1]])])

    book = opened(out, data_only=True)
    assert book.sheetnames == ["说明", "病例", "图", "说明 (2)"]
    sheet = book["病例"]
    assert [cell.value for cell in sheet["E"]] == [None, "标准", "发热", "=gap", "头痛", None, "below"]
    assert values(sheet)[2] == [7, "发烧", 14, None, "发热"]
    assert (sheet["A3"].number_format, sheet["E2"].font.b, str(sheet.merged_cells)) == ("00000", True, "A1:D1")
    assert [sheet.column_dimensions[letter].hidden for letter in "DEF"] == [True, False, True]
    assert sheet.auto_filter.ref == "A2:E5"
    assert opened(out)["病例"]["C3"].value == "=A3*2"
    assert opened(out, read_only=True)["病例"].calculate_dimension() == "A1:E7"

    before, after = parts(her_workbook), parts(out)
    assert b"sparkline" in after["xl/worksheets/sheet2.xml"]
    assert {name for name in before if before[name] != after[name]} == {
        "[Content_Types].xml",
        "xl/_rels/workbook.xml.rels",
        "xl/styles.xml",
        "xl/workbook.xml",
        "xl/worksheets/sheet2.xml",
    }


def test_an_export_can_be_extended_again(her_workbook):
    for _ in range(2):
        extend_workbook(her_workbook, her_workbook, results("病例", 2, [(3, ["发热"])]), [Table("长表", ["h"], [])])
    sheets = {sheet.name: sheet.rows for sheet in read_sheets(her_workbook, max_rows=3)}
    assert list(sheets) == ["说明", "病例", "长表", "长表 (2)"]
    assert sheets["病例"][2] == ["00007", "发烧", "14", "", "发热", "发热"]


def test_columns_are_consumed_before_tables(her_workbook, tmp_path):
    seen = []

    def rows():
        for number in range(3, 200):
            seen.append(number)
            yield number, ["x"]

    def tables():
        yield Table("n", ["rows"], [[len(seen)]])

    extend_workbook(her_workbook, tmp_path / "o.xlsx", results("病例", None, rows()), tables())
    book = opened(tmp_path / "o.xlsx")
    assert (book["n"]["A2"].value, book["病例"]["E2"].value) == (197, None)


@pytest.mark.parametrize("prefix", ["", "x:"])
@pytest.mark.parametrize(
    "rows",
    [
        '<row r="1" spans="1:2"><c r="A1"><v>1</v></c><c r="B1"><v>2</v></c></row><row r="2" spans="1:2"/>',
        "<row><c><v>1</v></c><c><v>2</v></c></row><row/>",
        "\n <row ht='9' r='1'>\n  <c t='n' r='A1'><v>1</v></c>\n  <c><v>2</v></c>\n </row>\n <row></row>\n",
        '<row r="1"><c r="A1"><v>1</v></c><c r="B1"><v>2</v></c><c r="C1"/><c r="IV1"/></row>',
        '<row r="1"><c r="A1"><v>1</v></c><c r="B1"><v>2</v></c><extLst/></row>',
    ],
)
def test_sheets_from_other_programs(tmp_path, prefix, rows):
    source = workbook_from_xml(tmp_path / "in.xls", rows, prefix=prefix)
    extend_workbook(source, tmp_path / "o.xlsx", results(), [Table("t", ["h"], [])])
    assert [row[:3] for row in values(opened(tmp_path / "o.xlsx").active)] == [[1, 2, "标准"], [None, None, "发热"]]
    assert read_sheets(tmp_path / "o.xlsx")[0].rows == [["1", "2", "标准"], ["", "", "发热"]]
    assert b"spans" not in parts(tmp_path / "o.xlsx")["xl/worksheets/sheet1.xml"]


def test_the_anchor_of_a_control_is_not_taken_for_a_row(tmp_path):
    anchor = '<controls xmlns:xdr="drawing"><xdr:row>5</xdr:row></controls>'
    source = workbook_from_xml(tmp_path / "in.xlsx", "<row><c><v>1</v></c></row>", after=anchor)
    extend_workbook(source, tmp_path / "o.xlsx", results(), [])
    assert anchor.encode() in parts(tmp_path / "o.xlsx")["xl/worksheets/sheet1.xml"]


def test_rows_keep_their_results_across_chunks(tmp_path):
    rows = "".join(f'<row><c t="inlineStr"><is><t>{n:0500}</t></is></c></row>' for n in range(1, 5001))
    source = workbook_from_xml(tmp_path / "in.xlsx", rows)
    extend_workbook(source, tmp_path / "o.xlsx", results("Sheet1", None, ((n, [str(n)]) for n in range(1, 5001))), [])
    assert read_sheets(tmp_path / "o.xlsx")[0].rows == [[f"{n:0500}", str(n)] for n in range(1, 5001)]


@pytest.mark.parametrize("is_1904", [False, True])
def test_an_xls_keeps_types_formats_and_merges(tmp_path, is_1904):
    old = xlwt.Workbook()
    old.dates_1904 = is_1904
    sheet = old.add_sheet("病例")
    sheet.write_merge(0, 0, 0, 4, "标题")
    sheet.write(1, 0, 7, xlwt.easyxf(num_format_str="00000"))
    sheet.write(1, 1, datetime.date(2024, 1, 2), xlwt.easyxf(num_format_str="yyyy/m/d"))
    sheet.write(1, 2, True)
    sheet.write(1, 3, "=007")
    old.add_sheet("其他").row(0).set_cell_error(0, "#DIV/0!")
    old.save(tmp_path / "in.xls")

    extend_workbook(tmp_path / "in.xls", tmp_path / "o.xlsx", results("病例"), [])
    book = opened(tmp_path / "o.xlsx")
    assert values(book["病例"])[1] == [7, datetime.datetime(2024, 1, 2), True, "=007", None, "发热"]
    assert (book["病例"]["A2"].number_format, str(book["病例"].merged_cells)) == ("00000", "A1:E1")
    assert values(book["其他"]) == [["#DIV/0!"]]


def test_a_text_file_becomes_rows_of_text(tmp_path):
    (tmp_path / "in.csv").write_text("id;症状\n\n007;=发烧\n", encoding="gb18030")
    extend_workbook(tmp_path / "in.csv", tmp_path / "o.xlsx", results(rows=[(3, ["发热"])]), [Table("t", ["h"], [])])
    assert values(opened(tmp_path / "o.xlsx").active) == [["id", "症状", "标准"], [None] * 3, ["007", "=发烧", "发热"]]


@pytest.mark.parametrize(("sheet", "message"), [("Sheet1", "too wide to leave room"), ("Gone", "no sheet named Gone.")])
def test_refusals(tmp_path, sheet, message):
    source = workbook_from_xml(tmp_path / "in.xlsx", '<row r="1"><c r="XFD1"><v>1</v></c></row>')
    with pytest.raises(InputError, match=re.escape(message)):
        extend_workbook(source, tmp_path / "o.xlsx", results(sheet), [])


def test_rows_out_of_order_are_a_bug(her_workbook, tmp_path):
    with pytest.raises(ValueError, match="out of order"):
        extend_workbook(her_workbook, tmp_path / "o.xlsx", results("病例", 2, [(5, ["a"]), (3, ["b"])]), [])

import contextlib
import csv
import datetime
import io
import random
import zipfile

import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from ml import tables
from ml.formats import limits
from ml.messages import InputError
from ml.tables import Row, check_file, find_header, header_key, read_columns, read_sheet, read_sheets
from tests.workbooks import workbook_from_xml

CASES = [["id", "症状"], ["001", "小溲黄，纳差、无发热；舌红苔黄"], ["002", ' 面色㿠白,"甚"\n10⁹/L']]
COLUMNS = {"code": ["code", "编码"], "term": ["standard term", "术语"]}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def delimited(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def xlsx(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return file.getvalue()


def xls(rows):
    file, book = io.BytesIO(), xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for index, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(index, column, value)
    book.save(file)
    return file.getvalue()


def rows_of(path):
    return read_sheets(path)[0].rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize("name", ["a.CSV", "a.tsv", "a.txt"])
def test_text_in_any_encoding_with_any_separator(saved, name, separator, encoding):
    assert rows_of(saved(name, delimited(CASES, separator).encode(encoding))) == CASES


@pytest.mark.parametrize("name", ["a.xlsx", "a.XLS", "a.csv"])
def test_the_content_decides_the_format(saved, name):
    assert rows_of(saved(name, xlsx(Sheet1=CASES))) == rows_of(saved(name, xls(CASES))) == CASES


def test_tab_separated_text_named_xls(saved):
    assert rows_of(saved("a.xls", delimited(CASES, "\t"))) == CASES


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("sep=|\na|b,c\n", [["a", "b,c"]]),
        ("门诊病例表\n\na,b\n1,2\n\n3,4\n共2条", [["门诊病例表", ""], ["", ""], *map(list, ["ab", "12"]), ["", ""]]),
        ("病例\n编号,症状\n1,头痛\n", [["病例", ""], ["编号", "症状"], ["1", "头痛"]]),
        ("术语表\n术语,同义词\n头痛,头疼\n发热,发烧\n", [["术语表", ""], ["术语", "同义词"]]),
        ("a,b,c\n1\n2,x\n", [["a", "b", "c"], ["1", "", ""], ["2", "x", ""]]),
        ("a,b\r1,2,\r", [["a", "b", ""], ["1", "2", ""]]),
        ("a;b\n1,5;2,5\n3,5;4\n", [["a", "b"], ["1,5", "2,5"]]),
        ("图谱\n头,关系,尾\n" + "感冒,症状,发热\n" * 3, [["图谱", "", ""], ["头", "关系", "尾"]]),
        ("a,b\n1,x\0y\n", [["a", "b"], ["1", "xy"]]),
        ('症状\n"头痛,发热"\n咳嗽\n', [["症状"], ["头痛,发热"], ["咳嗽"]]),
    ],
)
def test_untidy_csv(saved, text, rows):
    assert rows_of(saved("a.csv", text))[: len(rows)] == rows


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    "lines",
    [
        ["症状", "头痛,发热", "咳嗽", "腹痛,腹泻,恶心;纳差", "乏力，口干；便秘"],
        ["症状", "头痛,发热", "咳嗽,咳痰"],
        ["头痛,发热", "咳嗽", "腹痛,腹泻,恶心"],
        ["患者自述的症状", "头痛", "咳嗽", "发热,恶寒"],
        ['"头痛"三天', '自觉"上火', "咳嗽"],
    ],
)
def test_prose_is_one_column(saved, name, lines):
    assert rows_of(saved(name, "\n".join(lines))) == [[line] for line in lines]


@pytest.mark.parametrize(
    "rows", [['"a\tb', 'c"\td'], ['x\t"a', 'y\tb"'], ['"a"\tb', "c\td"], ['"a"b\t5"', '""\t"'], ['x\t"a,b', "y\tc"]]
)
def test_stray_quotes_in_tsv_are_text(saved, rows):
    lines = ["h1\th2", *rows]
    assert rows_of(saved("a.tsv", "\n".join(lines))) == [line.split("\t") for line in lines]


@given(
    st.lists(st.lists(st.text('头痛a1 ,;"\n，'), min_size=3, max_size=3), max_size=6),
    st.sampled_from([(",", "a.csv"), (";", "a.csv"), ("\t", "a.tsv")]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_saves_reads_back(tmp_path_factory, body, form, quoting):
    rows, path = [["id", "症状", "证型"], *body], tmp_path_factory.getbasetemp() / form[1]
    path.write_bytes(delimited(rows, form[0], quoting=quoting).encode())
    assert rows_of(path) == rows


@pytest.mark.parametrize("is_1904", [False, True])
def test_xlsx_values_as_they_were_shown(tmp_path, is_1904):
    day = datetime.datetime(2024, 1, 2)
    shown = [
        (1.0, "General", "1"),
        (0.1 + 0.2, "General", "0.3"),
        (13800138000, "General", "13800138000"),
        (7, "00000", "00007"),
        ("7", "00000", "7"),
        (True, "General", "TRUE"),
        (day, "yyyy/m/d", "2024-01-02"),
        (day, 31, "2024-01-02"),
        (day.replace(hour=8), "yyyy/m/d h:mm", "2024-01-02 08:00:00"),
    ]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": is_1904}) as book:
        sheet = book.add_worksheet()
        for row, (value, code, _) in enumerate(shown, 1):
            sheet.write(row, 1, value, book.add_format({"num_format": code}))
    assert rows_of(tmp_path / "a.xlsx") == [["", ""], *(["", text] for *_, text in shown)]


def test_xls_values_as_they_were_shown(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("病例")
    sheet.write(1, 1, 7, xlwt.easyxf(num_format_str="00000"))
    sheet.write(1, 2, datetime.date(2024, 1, 2), xlwt.easyxf(num_format_str="yyyy/m/d"))
    sheet.write(9, 9, None, xlwt.easyxf("font: bold on"))
    book.save(tmp_path / "a.xls")
    assert read_sheet(tmp_path / "a.xls", "病例").rows == [["", "", ""], ["", "00007", "2024-01-02"]]


def test_one_sheet_or_the_top_of_each(saved):
    long = [[f"{number:0300}"] for number in range(5000)]
    path = saved("a.xlsx", xlsx(first=long, blank=[], last=CASES))
    assert [sheet.rows for sheet in read_sheets(path, max_rows=2)] == [long[:2], [], CASES[:2]]
    assert read_sheets(saved("b.xlsx", xlsx(only=long)), max_rows=2)[0].rows == long[:2]
    assert read_sheets(saved("a.csv", delimited(CASES)), max_rows=2)[0].rows == CASES[:2]
    assert read_sheet(path, "last").rows == CASES
    with pytest.raises(InputError, match="no sheet named other"):
        read_sheet(path, "other")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", "a,b", "kind of file"),
        ("a.csv", "", "empty"),
        ("a.csv", "\ufeff\n , \n", "empty"),
        ("a.xlsx", xlsx(Sheet1=[]), "empty"),
        ("a.xlsx", "a,b", "damaged"),
        ("a.xlsx", xlsx(Sheet1=CASES)[:-100], "damaged"),
        ("a.xls", xls(CASES)[:1000], "damaged"),
        ("a.xls", "<html>\t<table>", "damaged"),
        ("a.csv", random.Random(0).randbytes(2000), "damaged"),
        (
            "a.xlsx",
            xls(CASES).replace(*(n.encode("utf-16-le") for n in ("Workbook" + "\0" * 8, "EncryptedPackage"))),
            "password",
        ),
        ("a.csv", 'a,b\n1,"x\ny"\n2,"open\n3,z\n', "Row 3 has a quotation mark"),
        ("a.csv", 'a,b\n1,"open\n2,"z"\n', "Row 2 has a quotation mark"),
        ("a.csv", 'a,b\n"1,open\n2,z\n', "Row 2 has a quotation mark"),
        ("a.csv", '"a,b\n1,x\n2,z\n', "Row 1 has a quotation mark"),
        ("a.csv", "id,症状,证型\n1,咳嗽,痰湿\n2,头痛,发热,风寒\n", "Row 3 has more cells"),
        ("a.csv", "a," * 20_000, "columns"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_files_name_the_cause(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        read_sheets(saved(name, content))


def test_limits(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    for path in saved("a.csv", delimited(CASES)), saved("a.xlsx", xlsx(Sheet1=CASES)), saved("a.xls", xls(CASES)):
        with pytest.raises(InputError, match="more than 2 rows"):
            read_sheets(path)
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="larger than"):
        check_file(path)


def test_a_zip_bomb_is_refused_unopened(saved):
    path = saved("a.xlsx", xlsx(Sheet1=CASES))
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/big", bytes(51 << 20))
    with pytest.raises(InputError, match="zip bomb"):
        check_file(path)


def test_one_long_string_used_everywhere_is_a_bomb_too(tmp_path):
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 3000))
    with pytest.raises(InputError, match="zip bomb"):
        read_sheets(workbook_from_xml(tmp_path / "a.xlsx", rows, strings=f"<si><t>{'x' * 1_000_000}</t></si>"))


@pytest.mark.parametrize("cell", ['<c r="XFD900000"><v>1</v></c>', "<c t='n' r='XFD900000'><v>1</v></c>"])
def test_a_stray_far_cell_is_named(tmp_path, cell):
    rows = f'<row r="1"><c r="A1"><v>1</v></c></row><row r="900000">{cell}</row>'
    with pytest.raises(InputError, match="row 900000 and column 16384"):
        read_sheets(workbook_from_xml(tmp_path / "a.xlsx", rows))


def test_a_far_cell_that_is_only_formatted_does_no_harm(tmp_path):
    rows = '<row r="1"><c r="A1"><v>1</v></c></row><row r="900000"><c r="XFD900000" s="0"/></row>'
    assert rows_of(workbook_from_xml(tmp_path / "a.xlsx", rows)) == [["1"]]


@pytest.mark.parametrize("content", [xlsx(Sheet1=CASES), xls(CASES)], ids=["xlsx", "xls"])
@given(data=st.data())
def test_damage_is_never_a_crash(tmp_path_factory, content, data):
    damaged, path = bytearray(content), tmp_path_factory.getbasetemp() / "damaged.xlsx"
    damaged[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(damaged)
    with contextlib.suppress(InputError):
        assert all(len(set(map(len, sheet.rows))) <= 1 for sheet in read_sheets(path))


@pytest.mark.parametrize(
    ("lines", "names", "index"),
    [
        (["标题,,", ",,", "a,b,c", "1,2,3"], (), 2),
        (["标题,标题,标题", "a,b,c", "1,2,3"], (), 1),
        (["科室：内科,,,日期：1月", "a,b,c,d", "1,2,3,4", "5,6,7,8"], (), 1),
        (["a,b,,", "1,2,3,4", "5,6,7,8"], ["A"], 0),
        (["症状,,", "id,症状,证型", "1,2,3"], ["症状"], 1),
        (["标题", "", "症状", "头痛"], ["症状"], 2),
        (["症状,", *["头痛,"] * 8, "咳嗽,备注"], (), 0),
        (["标题,", "术语,同义词", *["头痛,"] * 8], (), 1),
        ([","], (), 0),
    ],
)
def test_find_header(lines, names, index):
    assert find_header([line.split(",") for line in lines], names) == index


def test_header_key():
    assert header_key("\ufeff Ｓtandard_Term\n") == header_key("standard term") != header_key("standard")
    assert header_key("症\u3000状") == "症状"


def test_read_columns_finds_the_sheet_and_the_header(saved):
    rows = [["术语表"], [], ["备注", " Standard  TERM"], ["x", " 头痛 "], [], ["备注", "Standard  TERM"], ["", "发热"]]
    path = saved("a.xlsx", xlsx(notes=[["说明"]], template=[["术语"]], terms=rows))
    expected = [Row(4, {"code": "", "term": "头痛"}), Row(7, {"code": "", "term": "发热"})]
    assert read_columns(path, COLUMNS, ["term"]) == expected
    assert read_columns(saved("a.csv", "编码,术语\n"), COLUMNS, ["term"]) == []


def test_read_columns_keeps_a_lone_column_whole(saved):
    path = saved("a.txt", "standard term\n头痛,发热\n咳嗽,咳痰\n")
    assert [row.values["term"] for row in read_columns(path, COLUMNS, ["term"])] == ["头痛,发热", "咳嗽,咳痰"]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"a": [["编码", "名字"], ["1", "x"]]}, "lacks a column with this header: standard term / 术语"),
        ({"a": [["术语", "code", "Standard term"]]}, "Columns A and C"),
        ({"a": [["术语"], ["x"]], "b": [["术语"], ["y"]]}, "Several sheets have these columns: a, b"),
    ],
)
def test_read_columns_refuses_to_guess(saved, sheets, message):
    with pytest.raises(InputError, match=message):
        read_columns(saved("a.xlsx", xlsx(**sheets)), COLUMNS, ["term"])


def test_read_columns_notices_when_every_row_is_shifted(saved):
    with pytest.raises(InputError, match="Row 2 has more cells"):
        read_columns(saved("a.csv", "术语,编码\n头痛,发热,1\n咳嗽,咳痰,2\n腹痛,腹泻,3\n"), COLUMNS, ["term"])


def test_gb18030_that_is_dense_with_symbols(saved):
    assert rows_of(saved("a.csv", "a,b\n1,10⁹/L ①②③ ℃ ↑↓\n".encode("gb18030")))[1] == ["1", "10⁹/L ①②③ ℃ ↑↓"]

import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment
from openpyxl.styles import Font

from clinic.spreadsheets.blanking import blank_rows
from ml.tables import read_sheet
from tests.workbooks import workbook_from_xml


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.mark.parametrize("extra", ["nothing", "comment", "hyperlink", "formula"])
def test_no_part_keeps_a_copy_and_a_plain_workbook_keeps_its_looks(tmp_path, extra):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in ["id", "name", "age"], ["007", "SECRET", 61], ["008", "kept", 45.5]:
        sheet.append(row)
    sheet["B3"].font = Font(italic=True)
    if extra == "comment":
        sheet["B2"].comment = Comment("SECRET too", "")
    elif extra == "hyperlink":
        sheet["B2"].hyperlink = "file:///SECRET.pdf"
    elif extra == "formula":
        sheet["C2"] = '="SECRET"'
    book.save(tmp_path / "in.xlsx")

    blank_rows(tmp_path / "in.xlsx", tmp_path / "out.xlsx", {"Sheet": [2]})
    assert b"SECRET" not in contents(tmp_path / "out.xlsx")
    result = openpyxl.load_workbook(tmp_path / "out.xlsx")["Sheet"]
    assert list(result.values) == [("id", "name", "age"), (None, None, None), ("008", "kept", 45.5)]
    assert result["B3"].font.italic == (extra == "nothing")


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=1, max_size=8), st.sampled_from(["", "x:"]))
def test_a_shared_string_stays_only_while_a_kept_row_uses_it(tmp_path_factory, rows, prefix):
    folder, rows = tmp_path_factory.mktemp("blanking"), [(5, False), *rows]
    xml = "".join(f'<row><c t="s"><v>{string}</v></c></row>' for string, _gone in rows)
    strings = "".join(f"<si><r><t>word{number}</t></r></si>" for number in range(6))
    source = workbook_from_xml(folder / "in.xlsx", xml, prefix=prefix, strings=strings)

    blank_rows(source, folder / "out.xlsx", {"Sheet1": [number for number, (_, gone) in enumerate(rows, 1) if gone]})
    read = [row[0] for row in read_sheet(folder / "out.xlsx", "Sheet1").rows]
    assert read + [""] * (len(rows) - len(read)) == ["" if gone else f"word{string}" for string, gone in rows]
    left = contents(folder / "out.xlsx")
    assert b"<v>5<" in left.replace(prefix.encode(), b"")
    assert {n for n in range(6) if b"word%d" % n in left} == {string for string, gone in rows if not gone}

import csv
import io
import tempfile

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from models.files.products import read_listings
from models.files.writing import CsvWriter, ExcelCsvWriter, write_workbook


def written(header, *rows):
    stream = io.StringIO(newline="")
    CsvWriter(stream, header).write_all(rows)
    return stream.getvalue()


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", " =1", "＝1"])
def test_a_formula_stays_text_in_cells_and_headings(text):
    rows = csv.reader(io.StringIO(written([text], [text]), newline=""))
    assert list(rows) == [[f"'{text}"]] * 2


def test_numbers_and_ordinary_text_are_untouched():
    row = [-1.5, "-7", 1e-07, "007", "a=b", "'tis", None, True]
    assert written(["h"], row) == "h\n-1.5,-7,1e-07,007,a=b,'tis,,true\n"


TEXTS = st.text("=+-@'\" \t\r\n,;|1aé", min_size=1).filter(lambda text: text == text.strip())


@given(st.dictionaries(TEXTS, TEXTS, min_size=1))
@example({"\t1": "\r=x", '="1"': "'=1"})
@settings(deadline=None, database=None)
def test_what_we_write_reads_back_unchanged(names_by_id):
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as file:
        CsvWriter(file, ["id", "name"]).write_all(names_by_id.items())
        file.flush()
        assert {found.id: found.product.name for found in read_listings(file.name)} == names_by_id


def test_excels_csv_is_marked_as_unicode_and_has_no_formula_after_any_separator():
    stream = io.StringIO(newline="")
    ExcelCsvWriter(stream, ["id", "name"]).write_all([["é;=1+1;b", 'a\n"@b'], [-1.5, "a; b"]])
    assert stream.getvalue() == '\ufeffid,name\né;\'=1+1;b,"a\n\'""@b"\n-1.5,a; b\n'


def sheets_of(header, rows):
    stream = io.BytesIO()
    write_workbook(stream, header, rows)
    return [list(sheet.values) for sheet in openpyxl.load_workbook(stream, data_only=True)]


def test_a_workbook_keeps_text_apart_from_numbers():
    row = ("007", "=1+1", "#N/A", 1.5, None, True)
    assert sheets_of("abcdef", [row]) == [[tuple("abcdef"), row]]
    assert sheets_of("ab", []) == [[("a", "b")]]


@pytest.mark.parametrize(("count", "sizes"), [(149, [150]), (150, [150, 2]), (298, [150, 150])])
def test_rows_that_a_sheet_cannot_hold_go_on_in_the_next(monkeypatch, count, sizes):
    monkeypatch.setattr("models.files.writing.MAX_SHEET_ROWS", 150)
    sheets = sheets_of(["n"], ([n] for n in range(count)))
    assert list(map(len, sheets)) == sizes
    assert [n for _, *rows in sheets for (n,) in rows] == list(range(count))

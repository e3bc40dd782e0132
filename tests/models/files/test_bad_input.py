import bz2
import gzip
import lzma
import zipfile
from io import BytesIO

import pytest

from models.errors import InvalidInputError, TooLargeError
from models.files.options import MEGABYTE, FileLimits
from models.files.products import read_listings

BAD_ROWS = {
    "blank name": (b"2, ,96385074", "name", "blank"),
    "long name": (b"2,%b," % (b"x" * 1001), "name", "1,001 characters"),
    "formula error": (b"2,#REF!,", "name", "#REF!"),
    "rounded id": (b"1.2E+15,Cup,", "id", "digits are lost"),
    "long id": (b"%b,Cup," % (b"x" * 501), "id", "limit is 500"),
    "repeated id": (b"1,Cup,", "id", "Row 2 has the id '1' too"),
    "nul": (b"2,C\0up,", "name", "NUL"),
    "stray byte": (b"2,Caf\xe9,", "name", "another encoding"),
    "extra cell": (b"2,Cup, red,96385074", None, "4 cells and the header 3"),
    "open quote": (b'2,"Cup,', None, "not closed"),
}


def around(row):
    return "id,name,ean\n1,Thé,\n".encode() + row + '\n3,Café,\n4,"Pot\nred",\n5,Pan,\n'.encode()


@pytest.mark.parametrize("fault", BAD_ROWS)
def test_a_bad_row_is_named_with_its_column_and_cause(refusal, fault):
    row, column, cause = BAD_ROWS[fault]
    error = refusal(around(row), encoding="utf-8")
    assert isinstance(error, InvalidInputError)
    assert error.detail.startswith(
        f"offers, row 3, column '{column}':" if column else "offers, row 3:"
    )
    assert cause in error.detail


@pytest.mark.parametrize("fault", BAD_ROWS)
def test_skipping_a_bad_row_loses_no_other(names, fault):
    row, column, _ = BAD_ROWS[fault]
    problems = []
    found = names(around(row), problems.append, encoding="utf-8")
    assert found == ["Thé", "Café", "Pot\nred", "Pan"]
    assert [(problem.row, problem.column) for problem in problems] == [(3, column)]


def test_one_error_lists_the_bad_rows_and_counts_them_all(refusal):
    error = refusal("id,name\n" + "".join(f"{n},\n{n}b,Mug\n" for n in range(25)))
    *listed, summary = error.detail.splitlines()
    assert [line.split(", ")[1] for line in listed] == [f"row {n}" for n in range(2, 42, 2)]
    assert summary == "25 rows are bad, of which the first 20 are listed."
    assert error.code == "invalid_row"


def test_nothing_is_yielded_after_a_bad_row(save):
    found = []
    with pytest.raises(InvalidInputError):
        found.extend(read_listings(save("id,name\n1,Mug\n2,\n3,Cup\n")))
    assert [listing.id for listing in found] == ["1"]


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999"])
def test_metadata_holds_only_finite_numbers(refusal, number):
    assert "not a JSON object" in refusal(f'name\tmetadata\nMug\t{{"a": {number}}}').detail


@pytest.mark.parametrize("max_row_length", [20, 1000])
def test_a_quote_that_is_never_closed_does_not_swallow_the_file(names, max_row_length):
    content = 'id,name\n0,"Cup\n' + "".join(f"{number},Mug\n" for number in range(1, 21))
    problems = []
    found = names(content, problems.append, limits=FileLimits(max_row_length=max_row_length))
    assert (found, [problem.row for problem in problems]) == (["Mug"] * 20, [2])


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("ids", ["123", "abc"])
def test_a_stray_quote_does_not_pair_with_an_inch_mark(names, delimiter, ids):
    content = 'id,title\n{},"Cup\n{},Mug\n{},TV 46"\n'.format(*ids).replace(",", delimiter)
    problems = []
    assert names(content, problems.append) == ["Mug", 'TV 46"']
    assert [problem.row for problem in problems] == [2]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("\ufeff\n \n", {}, "empty"),
        ("id,name\n", {}, "no rows"),
        ("id,price\n1,2\n", {}, "No `name` column among 'id', 'price'"),
        ("title,titel\na,b\n", {}, "could each be `name`"),
        ("name\nMug\n", {"columns": {"brand": "Maker"}}, "No column 'Maker'"),
        ("name\nMug\n", {"columns": {"nme": "name"}}, "unknown field 'nme'"),
        ("name\nMug\n", {"encoding": "zlib"}, "not a text encoding"),
        ("name\nMug\n", {"delimiter": "::"}, "cannot be a delimiter"),
        ("name\nMug\n".encode("utf-16")[:-1], {}, "cut short"),
        (gzip.compress(b"name\nMug\n")[:-6], {}, "cut short"),
        (b"PK\x03\x04 and no more", {}, "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(16) + b"\xff" * 488, {}, "damaged workbook"),
        (b"PAR1 and no more", {}, "damaged"),
        (bytes(range(256)) * 4, {}, "not text"),
        ("<!DOCTYPE html><html><body>Log in</body></html>", {}, "not a product feed"),
        ('[{"name": "Mug"},', {}, "Not valid JSON"),
        ('{"name": "Mug"', {}, "Not valid JSON"),
        ('// Export\n[{"name": "Mug"}]', {}, "Not valid JSON"),
        ('/* Export\n of mugs */ [\n{"name": "Mug"}]', {}, "Not valid JSON"),
    ],
)
def test_a_bad_file_is_refused_even_when_rows_may_be_skipped(refusal, content, options, cause):
    error = refusal(content, on_problem=print, **options)
    assert (error.code, error.detail[:8]) == ("invalid_file", "offers: ")
    assert cause in error.detail


FOREIGN_FILES = {
    "pdf": (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n", "not text but application/pdf."),
    "png": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(13), "not text but image/png."),
    "jpeg": (b"\xff\xd8\xff\xe0\0\x10JFIF\0\1\1" + bytes(7), "not text but image/jpeg."),
    "bzip2": (bz2.compress(b"name\nMug\n"), "not text but application/x-bzip2."),
    "xz": (lzma.compress(b"name\nMug\n"), "not text but application/x-xz."),
    # With some times in its header, a file this short passes for damaged UTF-16.
    "gzip twice": (
        gzip.compress(gzip.compress(b"name\nMug\n", mtime=0)),
        "not text but application/gzip.",
    ),
}


@pytest.mark.parametrize("kind", FOREIGN_FILES)
def test_a_format_that_is_not_read_is_refused_with_those_that_are(refusal, kind):
    content, cause = FOREIGN_FILES[kind]
    error = refusal(content, on_problem=print)
    assert error.code == "invalid_file"
    assert error.detail.startswith(f"offers: The file is {cause} Save it as")
    assert refusal(content, on_problem=print, encoding="cp1252").code == "invalid_file"


def test_a_zip_archive_that_lost_bytes_is_refused(refusal):
    with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
        archive.writestr("offers.csv", "name\nMug\n")
    assert "damaged" in refusal(buffer.getvalue().replace(b"Mug", b"")).detail


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInputError, match=r"absent\.csv: Cannot open"):
        list(read_listings(tmp_path / "absent.csv"))


TABLE = "id,name\n" + "".join(f"{number},Mug\n" for number in range(100))


@pytest.mark.parametrize(
    ("content", "limits", "cause"),
    [
        (TABLE, FileLimits(max_file_bytes=500), "larger than the limit of 500"),
        (gzip.compress(TABLE.encode()), FileLimits(max_unpacked_bytes=500), "unpacks"),
        ("name\n" + "x" * 200, FileLimits(max_row_length=100), "Line 2 is longer"),
        ("name,a,b,c\nMug", FileLimits(max_columns=3), "columns"),
        ('[{"name": "Mug"}]', FileLimits(max_json_document_bytes=10), "JSON Lines"),
        (f"<rss><item>{'x' * 40_000}", FileLimits(max_row_length=100), "An item is longer"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_limits(refusal, content, limits, cause):
    error = refusal(content, limits=limits)
    assert isinstance(error, TooLargeError)
    assert cause in error.detail


def test_files_that_pack_too_well_are_refused_under_the_default_limits(refusal, xlsx):
    assert isinstance(refusal(gzip.compress(b"\n" * MEGABYTE) * 200), TooLargeError)
    workbook = BytesIO(xlsx(Offers=[["name"], ["Mug"]]))
    with zipfile.ZipFile(workbook, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 40 * MEGABYTE)
    assert isinstance(refusal(workbook.getvalue()), TooLargeError)

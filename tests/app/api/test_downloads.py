"""A link's result in each format, and what a real spreadsheet program makes of it."""

import csv
import io

import pytest

from app.api.downloads import XLSX_TYPE
from models.files.products import read_listings
from tests.app.catalog.shop import Shop
from tests.support.spreadsheets import cells_of, needs_calc, saved_by_calc

NAMES = {
    "007": "Crème brûlée Żubr 250 g",
    "0012345678905": "חלב טרי 茶 🍵",
    "12345678901234567890": "=1+1",
    "1E5": '=HYPERLINK("#A1","Kettle")',
    "3-4": "+2+2 mug",
    "-1+1": "@SUM(1,2) jug",
    "lamp": "Lamp;=2+3;red",
    "error": "#N/A _x0041_ bowl",
}
# Calc's options: the separator, and the quote. The encoding is left to the file.
COMMAS, SEMICOLONS = "44,34,0", "59,34,0"


@pytest.fixture
def download(client, tmp_path):
    text = io.StringIO()
    csv.writer(text).writerows([("id", "name", "price"), *((*each, 2.5) for each in NAMES.items())])
    shop = Shop(client)
    shop.upload("import", text.getvalue())
    address = shop.upload("link", text.getvalue().replace(",2.5", ",2"))["result_url"]

    def save(format):
        answer = client.get(address, params={"format": format} if format else {})
        path = tmp_path / f"{format}.{'xlsx' if format == 'xlsx' else 'csv'}"
        assert answer.headers["content-type"].startswith((XLSX_TYPE, "text/csv"))
        assert f'links{path.suffix}"' in answer.headers["content-disposition"]
        path.write_bytes(answer.content)
        return path

    return save


def names_in(path):
    return {listing.id: listing.product.name for listing in read_listings(path)}


def test_programs_get_the_csv_that_they_always_had(download):
    plain = download(None).read_bytes()
    assert plain.startswith(b"id,name,match_id,match_name,score,decision,price,")
    assert download("csv").read_bytes() == plain
    assert download("excel_csv").read_bytes().replace(b";'=", b";=") == b"\xef\xbb\xbf" + plain


def test_a_result_that_is_no_table_has_no_formats(client):
    job = Shop(client).upload("import", "name\nKettle\n")
    assert client.get(f"/v1/jobs/{job['id']}/result?format=xlsx").status_code == 422


@needs_calc
def test_a_workbook_survives_calc_with_its_ids_as_text_and_its_prices_as_numbers(
    download, tmp_path
):
    [saved] = saved_by_calc([download("xlsx")], "xlsx", tmp_path / "saved")
    (header, *rows), formulas = cells_of(saved)
    assert not formulas
    assert names_in(saved) == NAMES
    first = dict(zip(header, rows[0], strict=True))
    assert (first["match_id"], first["price"], first["price_difference"]) == ("007", 2, -0.5)


@needs_calc
@pytest.mark.parametrize("options", [COMMAS, SEMICOLONS])
def test_a_csv_opens_in_calc_with_its_accents_and_no_formula(download, tmp_path, options):
    unguarded = tmp_path / "unguarded.csv"
    unguarded.write_text("sum\n=1+1\n")
    ours, control = saved_by_calc([download("excel_csv"), unguarded], "xlsx", tmp_path, options)
    assert cells_of(control)[1] == ["=1+1"]
    rows, formulas = cells_of(ours)
    assert not formulas
    assert NAMES["007"] in str(rows[1])
    assert NAMES["0012345678905"] in str(rows[2])

import csv
import io

TABLE = """\
sku,name,brand,note
1,Linen napkins quiet-harbour grey 6-pack,,=1+1
1,Oak tray 40 cm,Quiet Harbour,007
"""


def extract(run, tmp_path, text, *options):
    (path := tmp_path / "shop.csv").write_text(text)
    return run("extract", path, *options)


def test_rows_keep_their_cells_and_the_brand_column_teaches(run, tmp_path):
    header, napkins, tray = csv.reader(io.StringIO(extract(run, tmp_path, TABLE).out))
    assert header[:6] == ["sku", "name", "input_brand", "note", "brand", "type"]
    assert napkins[3:] == ["'=1+1", "quiet-harbour", "napkins", "", "grey", "", "", "6-pack"]
    assert (tray[2:4], tray[-3]) == (["Quiet Harbour", "007"], "40 cm")


def test_a_bad_row_stops_the_run_unless_it_is_skipped(run, tmp_path):
    text = f"{TABLE}3,,Ostrel,no name\n"
    stopped = extract(run, tmp_path, text)
    assert stopped.code and not stopped.out and "row 4" in stopped.err.lower()
    skipped = extract(run, tmp_path, text, "--skip-bad-rows")
    assert len(skipped.out.splitlines()) == 3 and skipped.err.count("Skipped") == 1


def test_a_row_that_is_no_product_is_kept_blank(run, tmp_path):
    out = extract(run, tmp_path, "sku,name,price\n1,Red mug,4\n,Total,4\n").out
    assert out.splitlines()[-1] == ",Total,4,,,,,,,"


def test_the_input_is_not_overwritten(run, tmp_path):
    assert extract(run, tmp_path, TABLE, "-o", tmp_path / "shop.csv").code
    assert (tmp_path / "shop.csv").read_text() == TABLE

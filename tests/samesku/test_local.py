"""`match`, `link` and `dedupe`: the commands' answers, in the caller's own types."""

import csv
import gc
import io
import json
import sys
from datetime import date
from decimal import Decimal
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samesku
from samesku import _display, _reports
from tests.support.market import make_market
from tests.support.processes import run_here

OFFERS = ["i Phone 5 Bk", "Fenwold kettle 1.7 l white", "Garden hose 20 m"]
PRODUCTS = ["Fenwold Kettle 1.7 L White", "iPhone 5 Black", "iPhone 5 White"]
TWINS = ["iPhone 5 Black", "iPhone 5 White", "iPhone Five Blk"]

pytestmark = pytest.mark.filterwarnings("error::samesku.SameskuWarning")


def table(names, ids):
    return {"id": list(ids), "name": names}


def values(column):
    return [None if pd.isna(each) else each for each in column]


@pytest.fixture
def command(capsys, monkeypatch):
    return lambda *arguments: run_here(arguments, capsys, monkeypatch).out


@pytest.fixture(scope="module")
def market():
    def frame(listings):
        return pd.DataFrame(
            {
                "id": each.id,
                "source": each.source,
                "name": each.product.name,
                "price": each.product.price,
                "ean": int(each.product.gtins[0]) if each.product.gtins else None,
                "item": each.id.partition("-")[2],
            }
            for each in listings
        )

    made = make_market(ranges=15, barcodes=0.4, sloppy=0.3)
    return frame(made.offers), frame(made.catalogue)


def read_csv(text):
    return pd.read_csv(io.StringIO(text), dtype={"currency": "str", "match_currency": "str"})


def test_match_gives_the_verdict_of_the_command(command):
    pair = "Pixel 7 128GB Black", "Pixel 7 256 GB White"
    verdict = samesku.match(*pair, ignore="colour", explain=True)
    printed = json.loads(command("match", *pair, "--ignore", "colour", "--explain"))
    assert (verdict.score, verdict.decision) == (printed["score"], printed["decision"])
    assert [vars(each) for each in verdict.conflicts] == printed["conflicts"] != []
    assert [vars(each) for each in verdict.evidence] == printed["evidence"]
    assert not verdict and samesku.match("iPhone 5 Black", "i Phone 5 Bk")


def test_match_takes_a_row_of_a_frame():
    row = pd.Series({"name": "Kettle", "brand": np.nan, "gtins": np.array([4006381333931])})
    assert samesku.match(row, {"name": "Wasserkocher", "gtins": ["4006381333931"]}).reason == "gtin"


def test_link_gives_the_table_and_the_report_of_the_command(market, command, tmp_path):
    paths = tmp_path / "offers.csv", tmp_path / "catalogue.csv"
    for frame, path in zip(market, paths, strict=True):
        frame.to_csv(path, index=False)
    flags = "--one-to-one", "--explain", "--precision", "0.9", "--truth", "item"
    printed = command("link", *paths, *flags, "--report", tmp_path / "report.json")
    options = {"one_to_one": True, "explain": True, "precision": 0.9, "truth": "item"}
    links = samesku.link(*market, **options)
    pd.testing.assert_frame_equal(links.replace("", np.nan), read_csv(printed))
    assert "gtin" in set(links["reason"]), "Barcodes that became floats are still read."
    samesku.report(links).save(tmp_path / "ours.json")
    assert (tmp_path / "ours.json").read_text() == (tmp_path / "report.json").read_text()
    from_files = samesku.link(*paths, **options)
    assert [row["score"] for row in from_files] == values(links["score"])


def test_dedupe_gives_the_table_and_the_review_of_the_command(market, command, tmp_path):
    offers, review = pd.concat(market, ignore_index=True), tmp_path / "review.csv"
    offers.to_csv(tmp_path / "offers.csv", index=False)
    flags = "--names", "--one-per-source", "--precision", "1", "--review", review
    printed = command("dedupe", tmp_path / "offers.csv", *flags)
    with pytest.warns(samesku.SameskuWarning, match="Lower the precision"):
        clusters = samesku.dedupe(offers, names=True, one_per_source=True, precision=1)
    pd.testing.assert_frame_equal(clusters, read_csv(printed))
    assert len(samesku.report(clusters).review) > 0
    pd.testing.assert_frame_equal(samesku.report(clusters).review, pd.read_csv(review))


@pytest.mark.parametrize(
    ("make", "to_rows"),
    [
        (pd.DataFrame, lambda frame: pa.Table.from_pandas(frame).to_pylist()),
        (pl.DataFrame, pl.DataFrame.to_dicts),
        (pl.LazyFrame, lambda frame: frame.collect().to_dicts()),
        (pa.table, pa.Table.to_pylist),
        (lambda columns: pl.DataFrame(columns).to_dicts(), list),
    ],
)
@pytest.mark.parametrize("ids", [["007", " 8", "1.0"], [7, 2**53 + 1, -1], [7, 2**63 + 1, 0]])
def test_a_table_comes_back_as_its_type_with_its_own_ids(make, to_rows, ids):
    ids = np.array(ids, np.uint64) if ids[-1] == 0 else ids
    offers = make(table(OFFERS, ids) | {"id": ids})
    links = samesku.link(offers, make(table(PRODUCTS, ids) | {"id": ids}))
    assert isinstance(links, type(offers))
    found = [(row["id"], row["match_id"], row["score"] is None) for row in to_rows(links)]
    assert found == [(ids[0], ids[1], False), (ids[1], ids[0], False), (ids[2], None, True)]
    assert samesku.report(links)["decisions"]["match"] == 2


def test_a_result_aligns_with_the_index_and_merges_on_numeric_ids():
    offers = pd.DataFrame(table(OFFERS, [1.0, 2.0, 3.0]), index=["c", "a", "a"])
    catalogue = pd.DataFrame(table(PRODUCTS, [10, 20, 30]) | {"stock": [1, 2, 3]})
    links = samesku.link(offers, catalogue)
    pd.testing.assert_index_equal(links.index, offers.index)
    assert (links["id"].dtype, links["match_id"].dtype) == ("int64", "Int64")
    assert list(links.merge(catalogue, left_on="match_id", right_on="id")["stock"]) == [2, 1]


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (pd.Index([30, 10, 20]), [30, 10, 20]),
        (pd.Index(["01", "02", "03"], name="sku"), ["01", "02", "03"]),
        (pd.Index([5, 5, 6]), [0, 1, 2]),
        (pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]), [0, 1, 2]),
        (pd.Index(labels := [uuid4() for _ in range(3)]), labels),
    ],
)
def test_rows_without_ids_are_known_by_their_index_or_else_their_number(index, ids):
    clusters = samesku.dedupe(pd.DataFrame({"name": TWINS}, index=index))
    pd.testing.assert_index_equal(clusters.index, index)
    first, white, second = clusters["cluster"]
    assert list(clusters["id"]) == ids
    assert first == second and first in ids[::2] and white == ids[1]


def test_names_alone_are_a_table():
    for make in (list, iter, pd.Series, pl.Series):
        links = samesku.link(OFFERS, make(PRODUCTS))
        assert [row["match_id"] for row in links] == [1, 0, None]


def test_one_missing_id_leaves_the_others_as_whole_numbers_in_text():
    clusters = samesku.dedupe(pd.DataFrame(table(TWINS, [1, None, 3])))
    assert list(clusters["id"])[::2] == ["1", "3"]


def test_any_dtype_and_any_heading_is_read():
    offers = pd.DataFrame(
        {
            0: pd.Categorical(OFFERS),
            ("list", "price"): [Decimal("1.299"), Decimal("NaN"), pd.NA],
            "brand": pd.array([None, "Fenwold", pd.NA], "string"),
            "seen": [pd.NaT, pd.Timestamp("2026-01-01"), date(2026, 1, 2)],
            "photo": [b"\x89PNG\0", b"\xff", None],
            "vector": [np.zeros(2), {1, 2}, {(1, 2): 3}],
        }
    )
    offers = pd.concat([offers, offers["brand"]], axis=1)
    catalogue = pd.DataFrame(table(PRODUCTS, "abc") | {"price": np.float32([20, 1.1, 3])})
    links = samesku.link(offers, catalogue, columns={"name": 0, "price": ("list", "price")})
    assert values(links["match_id"]) == ["b", "a", None]
    assert values(links["price"]) == [1.299, None, None]
    assert values(links["match_price"]) == [1.1, 20, None]


@pytest.mark.parametrize("lost", [np.float32([4006381333931]), np.float64([2.0**60])])
def test_an_id_whose_digits_a_float_lost_is_refused(lost):
    with pytest.raises(samesku.InvalidInputError, match=r"row 0, column 'id'.*digits are lost"):
        samesku.dedupe(pd.DataFrame({"id": lost, "name": ["Kettle"]}))


@pytest.mark.parametrize("empty", [[], pd.DataFrame(), pl.DataFrame(schema=["id", "name"])])
def test_an_empty_table_gives_an_empty_result_or_no_matches(empty):
    assert len(samesku.dedupe(empty)) == len(links := samesku.link(empty, PRODUCTS)) == 0
    assert isinstance(empty, list) or "match_id" in links.columns
    assert [row["decision"] for row in samesku.link(OFFERS, empty)] == ["no_match"] * 3


@pytest.mark.parametrize("ids", [{"id": [7]}, {"id": ["a"]}, {}])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_an_empty_result_has_the_types_of_a_full_one(frame, ids):
    full = frame({"name": ["Mug"], **ids})
    types = [list(samesku.link(each, each).dtypes) for each in (full, full.head(0))]
    assert types[0] == types[1]


def test_an_index_that_is_named_as_a_column_of_the_result_does_not_make_it_ambiguous():
    offers = pd.DataFrame({"id": [3, 1, 2], "brand": "Apple", "name": TWINS})
    assert list(samesku.dedupe(offers.set_index("id")).sort_values("id").index) == [1, 2, 3]
    fields = samesku.extract(indexed := offers.set_index(["brand", "id"]))
    assert list(fields.sort_values("brand").index.names) == [None, "id"]
    assert list(indexed.index.names) == ["brand", "id"] and list(indexed) == ["name"]


@pytest.mark.filterwarnings("error")
def test_fields_are_added_beside_headings_of_two_levels():
    offers = pd.DataFrame({("name", ""): TWINS, ("stock", "min"): 1})
    assert list(samesku.extract(offers)["colour"]) == ["Black", "White", "Blk"]


def test_bad_rows_are_named_with_their_table_label_and_column():
    catalogue = pd.DataFrame({"sku": [1, 2, 1], "Title": ["Mug", None, "Cup"]}, index=list("xyz"))
    with pytest.raises(ValueError, match="2 rows are bad") as raised:
        samesku.link(OFFERS, catalogue)
    blank, repeated, _ = str(raised.value).splitlines()
    assert blank.startswith("catalogue, row 1 (index 'y'), column 'Title': The name is blank.")
    assert "Row 0 has the id '1' too" in repeated and 'catalogue_columns={"id": None}' in repeated
    assert [(each.row, each.label) for each in raised.value.problems] == [(1, "y"), (2, "z")]


def test_rows_that_are_left_out_are_warned_of_and_the_rest_keep_their_labels():
    offers = pd.DataFrame(table(["Mug", None, None, "Cup"], [1, 2, None, 4]), index=list("wxyz"))
    with pytest.warns(samesku.SameskuWarning) as caught:
        clusters = samesku.dedupe(offers, skip_bad_rows=True)
    skipped, empty = caught
    assert str(skipped.message).startswith("Skipped offers, row 1 (index 'x'), column 'name'")
    assert str(empty.message).startswith("offers, row 2 (index 'y'): The row is empty")
    assert skipped.filename == __file__
    assert clusters["id"].to_dict() == {"w": 1, "z": 4}


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: samesku.match("Mug", " "), ValueError, "right: It is blank"),
        (lambda: samesku.match("Mug", float("nan")), ValueError, "right: A product is a string"),
        (lambda: samesku.match("a", "b", ignore=["hue"]), ValueError, "Cannot ignore 'hue'"),
        (lambda: samesku.match("a", "b", model="none"), samesku.NotFoundError, "'none'"),
        (lambda: samesku.dedupe(TWINS, precision=98), ValueError, "precision: .* 1"),
        (lambda: samesku.dedupe(TWINS, columns=["name"]), TypeError, "as a dictionary"),
        (lambda: samesku.dedupe(TWINS, one_to_one=True), TypeError, "'one_to_one'"),
        (lambda: samesku.dedupe(TWINS, one_per_source=True), ValueError, '{"source": HEADING}'),
        (lambda: samesku.dedupe(TWINS, truth="ean"), ValueError, "offers: No column 'ean'"),
        (lambda: samesku.dedupe([{"x": "Mug"}]), ValueError, 'columns={"name": HEADING}'),
        (lambda: samesku.dedupe(["Mug", "\ud800"]), ValueError, "row 1, column 'name'"),
        (lambda: samesku.dedupe(["Mug", 1]), ValueError, "offers, row 1: It is of type int"),
        (lambda: samesku.dedupe({"name": TWINS}), TypeError, "`offers` is of type dict"),
        (lambda: samesku.dedupe(io.StringIO("id,name")), TypeError, "StringIO. Give .* a path"),
        (lambda: samesku.dedupe("missing.csv"), samesku.SameskuError, "missing.csv: "),
        (lambda: samesku.report([]), LookupError, "no report"),
    ],
)
def test_a_mistake_is_named(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_extract_adds_the_columns_of_the_command_to_any_table(command, tmp_path):
    names = ["Fenwold Kettle 1.7 L White", "Fenwold Toaster Black", "Sony WH-1000XM5 Headphones"]
    columns = {"id": [7, 7, 8], "name": names, "Brand": ["Fenwold", None, None]}
    frame = pd.DataFrame(columns, index=pd.Index(list("aab"), name="key"))
    frame.to_csv(path := tmp_path / "products.csv", index=False)
    printed = read_csv(command("extract", path))
    assert list(printed["colour"][:2]) == ["White", "Black"] and "input_Brand" in printed
    rows = [dict(zip(printed, values(row), strict=True)) for row in printed.to_numpy()]
    found = samesku.extract(frame)
    assert found.index.equals(frame.index) and list(frame) == list(columns)
    assert [dict(zip(found, values(row), strict=True)) for row in found.to_numpy()] == rows
    assert samesku.extract(pl.DataFrame(columns)).to_dicts() == rows
    assert samesku.extract(pa.table(columns)).to_pylist() == rows
    assert samesku.extract(path) == [row | {"id": str(row["id"])} for row in rows]
    with pytest.warns(samesku.SameskuWarning, match="row 0: The row is empty") as caught:
        assert [row["colour"] for row in samesku.extract([None, names[0]])] == [None, "White"]
    assert caught[0].filename == __file__ and samesku.extract([]) == []


def test_a_glossary_is_a_dictionary_or_a_file_for_the_package_and_the_commands(command, tmp_path):
    pair, words = ["Acme Zorbel 300 ml", "Acme Quantic 300 ml"], tmp_path / "words.csv"
    same = {"same": [("zorbel", "quantic")]}
    assert not samesku.match(*pair) and samesku.match(*pair, glossary=same)
    assert samesku.link(pair[:1], pair[1:], glossary=same)[0]["decision"] == "match"
    (names := tmp_path / "names.csv").write_text("\n".join(["name", *pair]))
    (pairs := tmp_path / "pairs.csv").write_text(f"left,right\n{','.join(pair)}")
    for kind, clusters in [("same", 1), ("different", 2)]:
        words.write_text(f"left,right,kind\nzorbel,quantic,{kind}\n")
        flag, is_same = ("--glossary", words), kind == "same"
        assert samesku.match(*pair, glossary=words).match is is_same
        assert len({row["cluster"] for row in samesku.dedupe(pair, glossary=words)}) == clusters
        assert json.loads(command("match", *pair, *flag))["match"] is is_same
        assert read_csv(command("score", pairs, *flag))["match"].item() is is_same
        assert read_csv(command("dedupe", names, *flag))["cluster"].nunique() == clusters
    (tmp_path / "one.csv").write_text(f"name\n{pair[0]}")
    (tmp_path / "other.csv").write_text(f"name\n{pair[1]}")
    words.write_text(text := json.dumps(same))
    link = "link", tmp_path / "one.csv", tmp_path / "other.csv", "--glossary", words
    assert read_csv(command(*link))["decision"].item() == "match"
    assert (command(*link, "-o", words), words.read_text()) == ("", text)


def test_a_relative_path_follows_the_working_directory(tmp_path, monkeypatch):
    samesku.match("Mug", "Cup")
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "shop.txt").open("w", encoding="cp1251", newline="") as file:
        csv.writer(file, delimiter="|").writerows([["id", "name"], ["01", "Чай"]])
    clusters = samesku.dedupe(samesku.File("shop.txt", encoding="cp1251", delimiter="|"))
    assert clusters == [{"id": "01", "name": "Чай", "cluster": "01"}]


@settings(max_examples=15)
@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), max_size=3))
def test_text_comes_back_as_it_was_given(texts):
    names = [f"={text} {at}" for at, text in enumerate(texts)]
    assert [row["name"] for row in samesku.dedupe(names)] == names


def test_a_notebook_shows_progress_and_the_report_with_names_as_text(monkeypatch, capsys):
    shown = []
    kernel = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=object()))
    monkeypatch.setitem(sys.modules, "IPython", kernel)
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=shown.append))
    monkeypatch.setattr(_display, "DELAY_SECONDS", 0)
    samesku.dedupe(TWINS, progress=False)
    assert (shown, capsys.readouterr().err) == ([], "")
    clusters = samesku.dedupe(["<script>Mug 1 l", "<script>Mug 1000 ml"])
    assert "\rLearning" in capsys.readouterr().err
    assert shown == [samesku.report(clusters)]
    html = shown[0]._repr_html_()
    assert "Clusters: 1." in html and "&amp;lt;script&amp;gt;Mug" in html and "<script" not in html


def test_a_report_is_dropped_with_its_result():
    key = id(clusters := samesku.dedupe(pd.DataFrame({"name": TWINS})))
    assert key in _reports._REPORTS
    del clusters
    gc.collect()
    assert key not in _reports._REPORTS

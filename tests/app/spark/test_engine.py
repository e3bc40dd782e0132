"""DataFrames give what the local commands give on the same rows."""

from datetime import date
from decimal import Decimal

import psutil
import pytest
from pyspark.errors import PythonException

from app.spark.engine import SparkEngine
from app.spark.reading import read_frame
from benchmarks.support.spark import executors, processes
from models.errors import InvalidInputError
from models.files.products import read_listings
from models.store.starters import STARTER_FOLDER
from tests.app.spark.shops import OFFERS, read_csv, write_csv


def test_the_cluster_has_two_executor_processes_on_loopback_and_no_ui(spark):
    assert len(executors(spark)) == 2
    assert spark.sparkContext.uiWebUrl is None
    sockets = [each for process in processes(spark) for each in process.net_connections()]
    addresses = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1"}


def test_an_empty_table_gives_no_rows_or_no_matches(spark, frame):
    engine, offers = SparkEngine(spark), frame(OFFERS[:3])
    links = engine.link(offers, offers.limit(0)).collect()
    assert [(row.match_id, row.decision) for row in links] == [(None, "no_match")] * 3
    assert engine.dedupe(offers.limit(0)).collect() == []
    assert engine.report()["counts"] == {"products": 0, "clusters": 0, "duplicates": 0, "doubts": 0}


def test_bad_options_are_refused_before_any_job(spark):
    with pytest.raises(InvalidInputError, match="kind equivalence cannot score in context"):
        SparkEngine(spark, context=STARTER_FOLDER / "equivalence.samesku")
    with pytest.raises(InvalidInputError, match="The precision must be from"):
        SparkEngine(spark, precision=95)
    with pytest.raises(InvalidInputError, match="no run to report on"):
        SparkEngine(spark).report()


def test_scoring_keeps_each_row_and_its_types(spark, frame, run, tmp_path):
    names = [{"left": "iPhone 5 Black", "right": name} for name in ("iPhone 5 Blk", "iPhone 5 Red")]
    own = {"score": Decimal("1.50"), "day": date(2020, 1, 2), "tags": ["a"]}
    pairs = frame([pair | own for pair in [*names, {"left": "pen", "right": None}]])
    scored = SparkEngine(spark, explain=True).score(pairs, keep_bad_rows=True).collect()
    expected = read_csv(run("score", write_csv(tmp_path / "pairs.csv", names), "--explain").out)
    assert [(row.score, row.evidence) for row in scored[:2]] == [
        (float(row["score"]), row["evidence"]) for row in expected
    ]
    assert [row.match for row in scored] == [True, False, None]
    assert scored[2].problem.startswith("Column 'right': The name is blank")
    assert {(row.input_score, row.day, *row.tags) for row in scored} == {
        (own["score"], own["day"], "a")
    }
    with pytest.raises(PythonException, match=r"The name is blank.*The row starts 'pen"):
        SparkEngine(spark).score(pairs).collect()


def test_a_glossary_reaches_scoring_and_retrieval_on_the_executors(spark, frame):
    engine = SparkEngine(spark, glossary={"same": [["zorb", "quen"]], "different": [["aa", "bb"]]})
    pairs = [{"left": "Zorb", "right": "Quen"}, {"left": "Lamp aa", "right": "Lamp bb"}]
    assert [row.match for row in engine.score(frame(pairs)).collect()] == [True, False]
    links = engine.link(frame([{"name": "Zorb"}]), frame([{"name": "Quen"}, {"name": "Lamp"}]))
    assert [(row.match_name, row.decision) for row in links.collect()] == [("Quen", "match")]


def test_rows_get_the_ids_and_the_problems_that_a_file_gives_them(frame, tmp_path):
    cells = [("", "pen"), ("7", "ink"), ("", ""), ("8", " "), ("7", "nib"), ("", "pen")]
    rows = [{"id": id, "Bezeichnung": name} for id, name in cells]
    problems = []
    listings = read_frame(frame(rows), "offers", {"name": "Bezeichnung"}, problems.append)
    expected = read_listings(write_csv(tmp_path / "a.csv", rows), on_problem=lambda _: None)
    assert [entry.listing for entry in sorted(listings.entries.values().collect())] == [*expected]
    assert sorted((each.row, each.column) for each in problems) == [(4, "Bezeichnung"), (5, "id")]
    with pytest.raises(InvalidInputError, match=r"offers, row 4, .* blank.*The row starts '8"):
        read_frame(frame(rows), "offers", None, None)


def test_a_frame_gives_prices_and_warns_of_bad_ones(spark, frame):
    prices = ["1.299", "0.125", "-1.000"]
    rows = [
        {"id": Decimal(n), "name": "pen", "price": Decimal(price), "currency": "eur"}
        for n, price in enumerate(prices)
    ]
    entries = sorted(read_frame(frame(rows), "offers", None, None).entries.values().collect())
    found = [(entry.listing.product.price, entry.listing.product.currency) for entry in entries]
    assert found == [(1.299, "EUR"), (0.125, "EUR"), (None, "EUR")]
    warnings = []
    clusters = SparkEngine(spark).dedupe(frame(rows), on_warning=warnings.append).collect()
    assert [(row.id, row.cluster) for row in clusters] == [("0", "0"), ("1", "0"), ("2", "0")]
    assert [(each.row, each.column) for each in warnings] == [(3, "price")]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (["id", "weight"], "offers: No `name` column among 'id', 'weight'"),
        (["name", "name"], "offers: 2 columns are named 'name'"),
        (["Handle", "Title"], "offers: It is an export of Shopify"),
    ],
)
def test_a_frame_of_the_wrong_shape_is_refused_at_once(spark, frame, header, message):
    with pytest.raises(InvalidInputError, match=message):
        SparkEngine(spark).dedupe(frame([{"a": "1", "b": "2"}]).toDF(*header))

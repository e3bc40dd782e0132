"""Finding products and clusters, a cluster's details, and the comparison of prices."""

import re

import pytest
from sqlalchemy import Engine, event

from app.api.routes import prices
from app.storage import cluster_lists, indexes
from app.storage.catalogs import lock_catalog_by_name
from app.storage.clusters import StoredCluster, save_clusters
from app.storage.products import find_products
from tests.app.catalog.shop import read_csv

FORMULA = "=HYPERLINK(1) Red Bull 250 ml"
CLUSTERS = {
    1: [
        ("own/15", "Apple iPhone 13 128GB Black", 550, {"metadata": {"SKU": "IP-13 b"}}),
        ("acme/1", "APPLE IPHONE 13 128 GB BLK", 500, {"gtins": ["036000291452"]}),
        ("zeta/1", "iPhone 13 128GB schwarz", 540, {"brand": "Apple", "mpn": "MLPF3ZD/A"}),
        ("usa/1", "Apple iPhone 13 128GB Black", 1, {"currency": "USD"}),
    ],
    2: [("own/5", "Apple iPhone 13 256GB White", 600, {}), ("acme/2", "iPhone 13 256GB", 750, {})],
    3: [("own/6", FORMULA, 1, {"gtins": ["12345"]}), ("acme/3", "Red Bull 4 x 250 ml", 4, {})],
    4: [("own/7", "Coca-Cola Zero 0,5 l", 9, {}), ("zeta/2", "Coca Cola Zero 500ml", 1, {})],
    5: [("own/8", "น้ำปลาแท้ตราทิพรส 700 ml", None, {})],
    6: [("acme/A77", "Чайник электрический Bosch", 30, {})],
}


def save(shop, *changed):
    with shop.services.database.write() as connection:
        save_clusters(connection, lock_catalog_by_name(connection, "shop"), changed)


@pytest.fixture
def market(shop):
    """The clusters are stored as given, so that no test depends on a model."""
    shop.put(
        *(
            {"id": id, "name": name, "price": price, "currency": "EUR", "source": id.split("/")[0]}
            | more
            for rows in CLUSTERS.values()
            for id, name, price, more in rows
        )
    )
    for cluster, rows in CLUSTERS.items():
        with shop.services.database.write() as connection:
            locked = lock_catalog_by_name(connection, "shop")
            listings = find_products(connection, locked, [row[0] for row in rows])
        save(shop, StoredCluster(cluster, rows[0][1], list(listings.values())))
    return shop


def listed(shop, what, **params):
    """Give a whole list's ids, read two at a time."""
    ids, params = [], {"limit": 2, **params}
    while True:
        page = shop.call("GET", f"/{what}", params=params)
        ids += [each["id"] for each in page[what]]
        if not page["next"]:
            return ids
        params["cursor"] = page["next"]


def refusal(shop, path, **params):
    answer = shop.http.get(shop.url + path, params=params)
    return answer.status_code, answer.json()["code"]


@pytest.mark.both_databases
def test_a_cluster_has_a_record_prices_and_variants(market):
    cluster = market.call("GET", "/clusters/1")
    assert len(cluster["products"]) == 4
    assert cluster["record"]["name"]["value"] == "Apple iPhone 13 128GB Black"
    assert cluster["record"]["mpn"] == {"value": "MLPF3ZD/A", "product": "zeta/1", "source": "zeta"}
    colour = cluster["record"]["attributes"]["colour"]
    assert (colour["value"], colour["extracted"]) == ("Black", True)
    prices = cluster["prices"]
    assert [prices[key] for key in ("min", "median", "max", "currency")] == [500, 540, 550, "EUR"]
    assert [(each["currency"], each["min"]) for each in prices["other_currencies"]] == [("USD", 1)]
    [variant] = cluster["variants"]
    assert (variant["cluster"], variant["differs"]) == (2, ["colour", "storage"])
    assert variant["values"][1] == {"kind": "storage", "this": "128 gb", "variant": "256 gb"}
    assert market.call("GET", "/clusters/5")["prices"]["min"] is None

    assert market.call("PATCH", "", {"source_ranking": ["zeta"]})["source_ranking"] == ["zeta"]
    assert market.call("GET", "/clusters/1")["record"]["name"]["product"] == "zeta/1"


@pytest.mark.both_databases
def test_an_id_leads_through_every_merge(market):
    successors = {7: 8, 8: 2, 9: None, 10: 9, 11: 12, 12: 11}
    save(market, *(StoredCluster(id, None, (), into) for id, into in successors.items()))
    assert market.call("GET", "/clusters/7")["id"] == 2
    assert listed(market, "clusters", q="7") == [4, 2]
    for id in (9, 10, 11, 13, 0, -1, 2**70):
        assert refusal(market, f"/clusters/{id}") == (404, "unknown_cluster")


@pytest.mark.both_databases
def test_products_are_found_by_words_and_by_any_code(market):
    expected = {
        "own/15": ["own/15", "OWN/15", "15", "ip13B"],
        "acme/A77": ["a77", "чайник bosch", "ЭЛЕКТР"],
        "acme/1": ["036000291452", "0036000291452", "00036000291452", "0 36000 29145 2"],
        "zeta/1": ["mlpf3zd/a", "MLPF3ZDA"],
        "own/6": ["0012345"],
        "own/5": ["weiß iph", "i phone 256 gb white"],
        "own/8": ["ทิพรส"],
    }
    for id, texts in expected.items():
        assert {q: listed(market, "products", q=q) for q in texts} == {q: [id] for q in texts}
    by_end = listed(market, "products", q="5")
    assert by_end[0] == "own/5"
    assert "own/15" not in by_end
    assert sorted(listed(market, "products", q="bull")) == ["acme/3", "own/6"]
    assert listed(market, "products", q="cola 0.5l", source="zeta") == ["zeta/2"]
    assert len(listed(market, "products", q="iphone")) == 6
    for nothing in ("iphone kettle", "%", ".*", "(", '"a" OR terms:*', "€" * 1000):
        assert listed(market, "products", q=nothing) == []


@pytest.mark.both_databases
def test_lookups_and_sources_see_the_latest_writes(market):
    market.put(*({"id": f"x{at}", "name": f"Filler {at}"} for at in range(60)))
    assert listed(market, "products", q="ip13b") == ["own/15"]
    market.put({"id": "own/15", "name": "Garden gnome", "source": "own"})
    market.call("DELETE", "/products/usa/1")
    assert listed(market, "products", q="gnome") == ["own/15"]
    assert listed(market, "products", q="ip13b") == listed(market, "products", q="usa/1") == []
    first = market.call("GET", "/sources", params={"limit": 1})
    rest = market.call("GET", "/sources", params={"cursor": first["next"]})
    counts = [(each["name"], each["products"]) for each in first["sources"] + rest["sources"]]
    assert counts == [(None, 60), ("acme", 4), ("own", 5), ("zeta", 2)]


@pytest.mark.parametrize("few", [1, cluster_lists.FEW_CLUSTERS])
@pytest.mark.both_databases
def test_clusters_are_filtered_and_sorted(market, monkeypatch, few):
    monkeypatch.setattr(cluster_lists, "FEW_CLUSTERS", few)
    for params, ids in [
        ({"sort": "newest"}, [6, 5, 4, 3, 2, 1]),
        ({"sort": "size"}, [1, 4, 3, 2, 6, 5]),
        ({"sort": "name"}, [3, 1, 2, 4, 6, 5]),
        ({"sort": "changed", "changed_since": 3}, [6, 5, 4]),
        ({"changed_since": "2020-01-01T00:00:00Z", "min_size": 2}, [1, 2, 3, 4]),
        ({"source": "acme"}, [1, 2, 3, 6]),
        ({"source": "acme", "sort": "size", "min_size": 2}, [1, 3, 2]),
        ({"source": "nobody"}, []),
        ({"q": "iphone", "sort": "newest"}, [2, 1]),
        ({"q": "36000291452", "source": "zeta"}, [1]),
        ({"q": "iphone", "source": "usa"}, [1]),
    ]:
        assert listed(market, "clusters", **params) == ids, params


@pytest.mark.both_databases
def test_prices_show_where_a_source_is_dearer(market):
    rows = {row["id"]: row for row in market.call("GET", "/prices?source=own")["prices"]}
    fields = ("others", "lowest", "lowest_source", "median", "difference", "rank", "unit")
    assert {id: [row[field] for field in fields] for id, row in rows.items()} == {
        "own/15": [2, 500, "acme", 520, 30, 3, None],
        "own/5": [1, 750, "acme", 750, -150, 1, None],
        "own/6": [1, 4, "acme", 4, 0, 1, "l"],
        "own/7": [1, 1, "zeta", 1, 8, 2, None],
        "own/8": [0, None, None, None, None, None, None],
    }
    for params, ids in [
        ({}, list(rows)),
        ({"sort": "dearest"}, ["own/7", "own/15", "own/6", "own/5"]),
        ({"sort": "cheapest", "outlier": False}, ["own/5", "own/6", "own/15"]),
        ({"standing": "dearer"}, ["own/15", "own/7"]),
        ({"standing": "cheapest", "q": "iphone"}, ["own/5"]),
        ({"q": "iphone"}, ["own/15", "own/5"]),
    ]:
        assert listed(market, "prices", source="own", **params) == ids, params
    summary = market.call("GET", "/prices/summary?source=own")
    bands = [tuple(band.values()) for band in summary.pop("bands") if band["products"]]
    assert bands == [(-0.5, -0.2, 1), (0, 0, 1), (0.05, 0.1, 1), (0.5, None, 1)]
    counts = {"compared": 4, "cheaper": 1, "level": 1, "dearer": 2, "cheapest": 2, "outliers": 1}
    assert summary == {"source": "own", "median_gap": 0.028846, **counts}
    assert market.call("GET", "/prices/summary?source=nobody")["median_gap"] is None


@pytest.mark.both_databases
def test_prices_as_csv_have_every_row_and_no_formula(market, monkeypatch):
    monkeypatch.setattr(prices, "IDS_AT_ONCE", 2)
    url = f"{market.url}/prices?source=own"
    answer = market.http.get(f"{url}&format=csv")
    assert answer.headers["content-type"].startswith("text/csv")
    assert answer.text == market.http.get(url, headers={"Accept": "text/csv"}).text
    rows = read_csv(answer.text)
    assert (len(rows), rows[1]["difference"], rows[2]["name"]) == (5, "-150.0", f"'{FORMULA}")


@pytest.mark.both_databases
def test_clusters_as_a_file_keep_their_rows_together_and_follow_the_filters(market, monkeypatch):
    def rows(**params):
        answer = market.http.get(f"{market.url}/clusters", params={"format": "csv", **params})
        return read_csv(answer.raise_for_status().text)

    monkeypatch.setattr(cluster_lists, "IDS_AT_ONCE", 2)
    assert "".join(row["cluster"] for row in rows(sort="size")) == "111144332265"
    assert [row["id"] for row in rows(q="bull")] == ["acme/3", "own/6"]
    assert rows(source="nobody") == []
    first = rows()[0]
    assert [first[key] for key in ("cluster_size", "source", "price", "currency", "gtin")] == (
        ["4", "acme", "500.0", "EUR", "036000291452"]
    )
    assert refusal(market, "_absent/clusters", format="csv") == (404, "unknown_catalog")


@pytest.mark.both_databases
def test_the_summary_counts_no_ended_cluster(market):
    save(market, StoredCluster(1, None, ()))
    counts = {"clusters": 5, "products": 8, "with_duplicates": 3}
    assert market.call("GET", "/clusters/summary") == counts


@pytest.mark.both_databases
def test_another_lists_cursor_is_refused(market):
    by_id = market.call("GET", "/clusters?limit=1")["next"]
    by_name = market.call("GET", "/clusters?limit=1&sort=name")["next"]
    invalid = (422, "invalid_cursor")
    assert refusal(market, "/clusters", sort="size", cursor=by_id) == invalid
    assert refusal(market, "/clusters", sort="size", cursor=by_name) == invalid
    assert refusal(market, "/prices", source="own", sort="dearest", cursor=by_name) == invalid
    assert refusal(market, "/products", q="iphone", cursor="LTE") == invalid
    assert refusal(market, "/prices") == (422, "missing_field")


def test_no_lookup_reads_a_whole_catalogue(market):
    market.call("GET", "/prices/summary?source=own")
    market.call("GET", "/sources")
    steps = []

    def explain(_connection, cursor, statement, parameters, *_):
        plan = cursor.connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
        steps.extend(row[-1] for row in plan)

    event.listen(Engine, "before_cursor_execute", explain)
    try:
        for path in (
            "/clusters/1",
            "/clusters?q=15&source=own",
            "/clusters?changed_since=5",
            "/clusters?changed_since=2020-01-01T00:00:00Z",
            "/prices?source=own&sort=dearest",
            "/prices?source=zeta",
        ):
            market.call("GET", path)
    finally:
        event.remove(Engine, "before_cursor_execute", explain)
    whole = re.compile(r"SCAN catalog_|autoindex.*\(catalog_id=\?( AND id>\?)?\)")
    assert any("ix_products_source" in step for step in steps)
    assert not list(filter(whole.search, steps))


@pytest.mark.both_databases
def test_products_are_counted_rightly_with_and_without_a_scan(shop, monkeypatch):
    shop.put(**{f"p{at}": f"Mug {at}" for at in range(100)})
    assert shop.call("GET")["products"] == 100
    shop.search("mug")
    shop.put(p0="Jug", new="Cup")
    shop.call("POST", "/products/delete", {"ids": ["p1", "p2", "unknown"]})
    with monkeypatch.context() as patched:
        patched.delattr(indexes, "count_products")  # The index is open, and can answer.
        assert shop.call("GET")["products"] == 99
    shop.put(**{f"q{at}": f"Jug {at}" for at in range(100)})
    assert shop.call("GET")["products"] == 199

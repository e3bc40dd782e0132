"""The time of the routes and pages that read a master catalogue, on public shops' true clusters.

    python -m benchmarks.browsing SHOPS_FOLDER [--products 300000] [--chromium PROGRAM]

It uses the database that the settings name, and builds the catalogue `browsing` there unless that
exists. The shops are repeated, with a word added to each name, until there are enough products.
Given a Chromium, it also loads the console's pages from a real server, until nothing is loading.
"""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, groupby, islice
from pathlib import Path
from random import Random
from statistics import median
from typing import Annotated, Any
from urllib.parse import urlencode

import typer
from fastapi.testclient import TestClient
from playwright.sync_api import Page, sync_playwright

from app.api.factory import create_app
from app.catalog.editing import write_and_publish
from app.services import Services, open_services
from app.settings import load_settings
from app.storage.catalogs import list_catalogs, lock_or_create
from app.storage.clusters import StoredCluster, save_clusters
from app.storage.products import listing_row
from benchmarks.shops.sets import ELECTRONICS, UNSEEN, read_set
from benchmarks.support.server import serving
from models.batches import batched
from models.product import Listing

CATALOG = "browsing"
CLUSTERS_AT_ONCE = 1000
REPEATS = 15
PAGE_LOADS = 6
IS_SETTLED = "() => document.querySelector('h1') && !document.querySelector('[aria-busy]')"


def main(
    shops_folder: Path,
    products: Annotated[int, typer.Option(min=1000)] = 300_000,
    chromium: Path | None = None,
) -> None:
    listings = list(islice(endless_listings(shops_folder), products))
    with open_services() as services:
        store_clusters(services, listings)
    priced = Counter(each.source for each in listings if each.product.price)
    [(source, size)] = priced.most_common(1)
    print(f"{len(listings):,} products, of which {size:,} are of {source}")
    sample = Random(0).sample([each for each in listings if each.product.gtins], REPEATS)
    address = f"http://localhost/v1/catalogs/{CATALOG}"
    with TestClient(create_app(load_settings()), base_url=address) as http:
        for label, requests in _requests(http, sample, str(source)).items():
            _report(label, [_milliseconds(http, *request) for request in requests])
        cluster = http.get(f"/products/{sample[0].id}").json()["cluster"]
    if chromium:
        _time_pages(chromium, _pages(sample[0], cluster, str(source)))


def _report(label: str, milliseconds: list[float]) -> None:
    first, *later = milliseconds
    print(f"{label:32} {median(later):7.0f} ms, and {first:,.0f} ms at first", flush=True)


def endless_listings(folder: Path) -> Iterator[Listing]:
    """Yield listings without end, a true cluster at a time."""
    shops = {name: read_set(folder, name, barcodes=True) for name in (*UNSEEN, *ELECTRONICS)}
    for copy in count():
        for name, shop in shops.items():
            for row in sorted(shop.rows, key=lambda row: shop.truth[row.id]):
                product = row.product._replace(name=row.product.name + " bis" * copy)
                cluster = f"{copy}/{name}/{shop.truth[row.id]}"
                yield Listing(f"{name}-{copy}/{row.id}", product, row.source, cluster=cluster)


def store_clusters(services: Services, listings: list[Listing]) -> None:
    with services.database.read() as connection:
        if any(each.name == CATALOG for each in list_catalogs(connection, 1000)):
            return
    groups = [list(group) for _, group in groupby(listings, lambda each: each.cluster)]
    clusters = (StoredCluster(at, each[0].product.name, each) for at, each in enumerate(groups, 1))
    for batch in batched(clusters, CLUSTERS_AT_ONCE):
        with services.database.write() as connection:
            rows = [listing_row(each) for cluster in batch for each in cluster.listings]
            locked = write_and_publish(connection, lock_or_create(connection, CATALOG), rows)
            save_clusters(connection, locked, batch)


def _requests(
    http: TestClient, sample: list[Listing], source: str
) -> dict[str, list[tuple[str, dict[str, Any]]]]:
    revision = http.get("/clusters").json()["revision"]
    clusters = [http.get(f"/products/{each.id}").json()["cluster"] for each in sample]
    texts = {
        "two words": [" ".join(each.product.name.split()[:2]) for each in sample],
        "an id's end": [each.id.partition("/")[2] for each in sample],
        "a barcode": [each.product.gtins[0] for each in sample],
    }
    fixed: dict[str, tuple[str, dict[str, Any]]] = {
        "the catalogue": (f"/../{CATALOG}", {}),
        "sources": ("/sources", {}),
        "products": ("/products", {}),
        "products of a source": ("/products", {"source": source}),
        "cluster summary": ("/clusters/summary", {}),
        "duplicates by name": ("/clusters", {"min_size": 2, "sort": "name"}),
        "ten pairs to review": ("/review", {"limit": 10, "explain": True}),
        "price summary": ("/prices/summary", {"source": source}),
        "prices": ("/prices", {"source": source}),
        "prices, dearest first": ("/prices", {"source": source, "sort": "dearest"}),
        "prices, outliers": ("/prices", {"source": source, "outlier": True}),
        "prices of an unknown source": ("/prices", {"source": "nobody"}),
        "clusters of a source": ("/clusters", {"source": source}),
        "clusters of a source by size": ("/clusters", {"source": source, "sort": "size"}),
        "clusters, none changed": ("/clusters", {"changed_since": revision}),
        "clusters, few changed": ("/clusters", {"changed_since": revision - 1}),
        "clusters, a tenth changed": ("/clusters", {"changed_since": revision * 9 // 10}),
        "clusters changed since a time": ("/clusters", {"changed_since": "9000-01-01T00:00:00Z"}),
    }
    for order in ("id", "newest", "size", "changed", "name"):
        fixed[f"clusters by {order}"] = ("/clusters", {"sort": order})
    return {
        **{label: [request] * REPEATS for label, request in fixed.items()},
        "one cluster": [(f"/clusters/{id}", {}) for id in clusters],
        "one cluster's reasons": [(f"/clusters/{id}/reasons", {}) for id in clusters],
        **{
            f"{what} by {kind}": [(f"/{what}", {"q": text}) for text in texts[kind]]
            for what in ("products", "clusters")
            for kind in texts
        },
    }


def _milliseconds(http: TestClient, path: str, parameters: dict[str, Any]) -> float:
    started = time.perf_counter()
    http.get(path, params=parameters).raise_for_status()
    return (time.perf_counter() - started) * 1e3


def _pages(listing: Listing, cluster: int, source: str) -> dict[str, str]:
    sections: dict[str, dict[str, object]] = {
        "products": {},
        "a barcode's product": {"q": listing.product.gtins[0]},
        "duplicates": {"section": "duplicates"},
        "duplicates of a shop": {"section": "duplicates", "source": source},
        "one item": {"section": "duplicates", "cluster": cluster},
        "prices": {"section": "prices", "shop": source},
        **{name: {"section": name} for name in ("import", "link", "glossary", "manage")},
    }
    return {
        **{
            label: f"catalogues?{urlencode({'name': CATALOG, **query})}"
            for label, query in sections.items()
        },
        "review": f"review?name={CATALOG}",
    }


def _time_pages(chromium: Path, pages: dict[str, str]) -> None:
    settings = load_settings()
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    with serving(settings.home, database_url=url) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(base_url=str(server.http.base_url), reduced_motion="reduce")
        page.goto("/#/review")
        page.get_by_label("Your name").fill("benchmark")
        page.keyboard.press("Enter")
        server.wait_until_idle()
        for label, route in {"compare, for scale": "compare", **pages}.items():
            _report(f"page: {label}", [_load(page, route) for _ in range(PAGE_LOADS)])


def _load(page: Page, route: str) -> float:
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(f"/#/{route}")
    page.wait_for_function(IS_SETTLED, timeout=300_000)
    milliseconds = (time.perf_counter() - started) * 1e3
    if errors := page.get_by_role("alert").all_inner_texts():
        raise SystemExit(f"{route} shows {errors}")
    return milliseconds


if __name__ == "__main__":
    typer.run(main)

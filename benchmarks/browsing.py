"""The time of each route that reads a master catalogue, on the public shops' true clusters.

    python -m benchmarks.browsing SHOPS_FOLDER [--products 300000]

It uses the database that the settings name, and builds the catalogue `browsing` there unless that
exists. The shops are repeated, with a word added to each name, until there are enough products.
"""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, groupby, islice
from pathlib import Path
from random import Random
from statistics import median
from typing import Annotated, Any

import typer
from fastapi.testclient import TestClient

from app.api.factory import create_app
from app.catalog.editing import write_and_publish
from app.services import Services, open_services
from app.settings import load_settings
from app.storage.catalogs import list_catalogs, lock_or_create
from app.storage.clusters import StoredCluster, save_clusters
from app.storage.products import listing_row
from benchmarks.shops.sets import ELECTRONICS, UNSEEN, read_set
from models.batches import batched
from models.product import Listing

CATALOG = "browsing"
CLUSTERS_AT_ONCE = 1000
REPEATS = 15


def main(shops_folder: Path, products: Annotated[int, typer.Option(min=1000)] = 300_000) -> None:
    listings = list(islice(_listings(shops_folder), products))
    with open_services() as services:
        _store(services, listings)
    priced = Counter(each.source for each in listings if each.product.price)
    [(source, size)] = priced.most_common(1)
    print(f"{len(listings):,} products, of which {size:,} are of {source}")
    sample = Random(0).sample([each for each in listings if each.product.gtins], REPEATS)
    address = f"http://localhost/v1/catalogs/{CATALOG}"
    with TestClient(create_app(load_settings()), base_url=address) as http:
        for label, requests in _requests(http, sample, str(source)).items():
            first, *later = (_milliseconds(http, *request) for request in requests)
            print(f"{label:32} {median(later):7.0f} ms, and {first:,.0f} ms at first", flush=True)


def _listings(folder: Path) -> Iterator[Listing]:
    """Yield listings without end, a true cluster at a time."""
    shops = {name: read_set(folder, name, barcodes=True) for name in (*UNSEEN, *ELECTRONICS)}
    for copy in count():
        for name, shop in shops.items():
            for row in sorted(shop.rows, key=lambda row: shop.truth[row.id]):
                product = row.product._replace(name=row.product.name + " bis" * copy)
                cluster = f"{copy}/{name}/{shop.truth[row.id]}"
                yield Listing(f"{name}-{copy}/{row.id}", product, row.source, cluster=cluster)


def _store(services: Services, listings: list[Listing]) -> None:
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


if __name__ == "__main__":
    typer.run(main)

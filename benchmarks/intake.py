"""Daily intake through `resolve`: how near it comes to a full run, and how fast it is.

    python -m benchmarks.intake replay SHOPS_FOLDER [--name croatia-drinks]
    python -m benchmarks.intake speed SHOPS_FOLDER [--products 300000]

Both use the shipped starters and hide the barcodes of what they resolve.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from random import Random
from shutil import copytree
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from app.catalog.clustering import clustering_columns
from app.options import DedupeOptions
from app.services import open_services
from app.settings import Settings
from app.storage.catalogs import lock_catalog_by_name, update_catalog
from benchmarks import browsing
from benchmarks.shops.sets import ShopSet, read_set
from benchmarks.support.scores import Scores, pairwise_scores
from benchmarks.support.server import Server, serving
from models.batches import batched
from models.product import Listing

BATCH = 500
SETTLED = 200
SINGLES = 60
BATCHES = 6

cli = typer.Typer()


class Catalogue:
    """A catalogue, as a backend sees it."""

    def __init__(self, server: Server, name: str) -> None:
        self._server, self.name = server, name

    def call(self, method: str, path: str, body: object = None, **params: Any) -> Any:
        url = f"/v1/catalogs/{self.name}{path}"
        answer = self._server.http.request(method, url, json=body, params=params)
        return answer.raise_for_status().json()

    def put(self, offers: Sequence[Listing]) -> None:
        self.call("PUT", "/products", {"products": list(map(_body, offers))})

    def resolve(self, offers: Sequence[Listing]) -> list[str]:
        answer = self.call("POST", "/resolve", {"products": list(map(_body, offers))})
        return [each["outcome"] for each in answer["results"]]

    def search_and_put(self, offers: Sequence[Listing]) -> None:
        for fields in map(_body, offers):
            product = {key: fields[key] for key in fields.keys() - {"id", "source"}}
            self.call("POST", "/search", {"product": product})
        self.put(offers)

    def run(self, job: str) -> None:
        started = self._server.http.post(f"/v1/catalogs/{self.name}/{job}", json={})
        self._server.finish(started, poll_seconds=1)

    def wait_for_jobs(self) -> None:
        states = ({"state": state, "limit": 1} for state in ("queued", "running"))
        for params in states:
            while self._server.http.get("/v1/jobs", params=params).json()["jobs"]:
                time.sleep(0.5)

    def clusters(self) -> dict[str, int]:
        found, cursor = dict[str, int](), dict[str, str]()
        while True:
            page = self.call("GET", "/products", limit=1000, **cursor)
            found |= {each["id"]: each["cluster"] for each in page["products"]}
            if not page["next"]:
                return found
            cursor = {"cursor": page["next"]}


def _body(offer: Listing) -> dict[str, Any]:
    fields = ("name", "brand", "price", "currency", "description", "category")
    stated = {field: value for field in fields if (value := getattr(offer.product, field))}
    return {"id": offer.id, "source": offer.source, **stated}


@contextmanager
def _served(home: Path, name: str = "shop") -> Iterator[Catalogue]:
    home.mkdir(exist_ok=True)
    with serving(home) as server:
        yield Catalogue(server, name)


@cli.command()
def replay(shops_folder: Path, name: str = "croatia-drinks") -> None:
    """Resolve a set shop by shop, and compare that with one full run."""
    shop = read_set(shops_folder, name)
    with TemporaryDirectory() as scratch:
        full, daily, settled = (Path(scratch, each) for each in ("full", "daily", "settled"))
        with _served(full) as catalogue:
            for batch in batched(shop.rows, BATCH):
                catalogue.put(batch)
            catalogue.run("dedupe")
            print(f"One full run: {_scores(shop, catalogue.clusters())}", flush=True)
        with _served(daily) as catalogue:
            outcomes, replayed = _replay(catalogue, shop), catalogue.clusters()
        print(f"The replay: {_scores(shop, replayed)}; {dict(outcomes)}", flush=True)
        copytree(daily, settled)
        with _served(daily) as catalogue:
            rerun = _rerun(catalogue, shop, replayed)
            _rerun(catalogue, shop, rerun)
        with _served(settled) as catalogue:
            asked = _settle(catalogue, shop)
            print(f"Without the {len(asked)} settled offers:")
            _compare("at once", shop, replayed, catalogue.clusters(), asked)
            catalogue.run("dedupe")
            _compare("after a full run", shop, rerun, catalogue.clusters(), asked)


def _replay(catalogue: Catalogue, shop: ShopSet) -> Counter[str]:
    """Send the shops in the order of their names. The catalogue learns between two of them."""
    outcomes, by_source = Counter[str](), defaultdict(list)
    for row in shop.rows:
        by_source[row.source or ""].append(row)
    for source in sorted(by_source):
        for batch in batched(by_source[source], BATCH):
            outcomes.update(catalogue.resolve(batch))
            catalogue.wait_for_jobs()
    return outcomes


def _rerun(catalogue: Catalogue, shop: ShopSet, before: Mapping[str, int]) -> dict[str, int]:
    catalogue.run("dedupe")
    after = catalogue.clusters()
    moved = sum(before[id] != after[id] for id in after) / len(after)
    print(f"A full run then moves {moved:.2%} of the products: {_scores(shop, after)}", flush=True)
    return after


def _settle(catalogue: Catalogue, shop: ShopSet) -> set[str]:
    """Answer the review queue from the truth, for as long as it asks about held offers."""
    asked = set[str]()
    while len(asked) < SETTLED:
        pairs = catalogue.call("GET", "/review", limit=min(20, SETTLED - len(asked)))["pairs"]
        if not (held := [pair for pair in pairs if pair["held"]]):
            break
        for pair in held:
            offer, ids = pair["left"]["id"], [e["right"]["id"] for e in (pair, *pair["rivals"])]
            same = [id for id in ids if shop.truth[id] == shop.truth[offer]]
            different = [id for id in ids if id not in same]
            body = {"offer": offer, "same": same, "different": different, "by": "truth"}
            catalogue.call("POST", "/review/answer", body)
            asked.add(offer)
    return asked


def _compare(
    when: str, shop: ShopSet, before: Mapping[str, int], after: Mapping[str, int], asked: set[str]
) -> None:
    print(f"  {when}: from {_scores(shop, before, asked)} to {_scores(shop, after, asked)}")


def _scores(shop: ShopSet, clusters: Mapping[str, int], without: Collection[str] = ()) -> Scores:
    rows = [row for row in shop.rows if row.id in shop.scored and row.id not in without]
    truth = [row._replace(cluster=shop.truth[row.id]) for row in rows]
    return pairwise_scores(truth, [clusters[row.id] for row in rows])


@cli.command()
def speed(shops_folder: Path, products: Annotated[int, typer.Option(min=5000)] = 300_000) -> None:
    """Time one `resolve` beside a search and a write that keeps no clusters, and then batches."""
    listings = list(islice(browsing.endless_listings(shops_folder), products))
    Random(0).shuffle(order := list(range(products)))
    new = {at: listings[at] for at in order[: 2 * SINGLES + BATCH * BATCHES]}
    offers = iter(new.values())
    with TemporaryDirectory() as home:
        settings = Settings(home=Path(home), database_url=None)
        with open_services(settings) as services:
            browsing.store_clusters(
                services, [each for at, each in enumerate(listings) if at not in new]
            )
        with _served(Path(home), browsing.CATALOG) as catalogue:
            catalogue.run("learn")
            plain = _median_seconds(catalogue.search_and_put, offers)
            _keep_clusters(settings)
            one = _median_seconds(catalogue.resolve, offers)
            batch = _median_seconds(catalogue.resolve, offers, BATCH, BATCHES)
    print(f"A search and a write: {plain * 1e3:.0f} ms. One resolve: {one * 1e3:.0f} ms")
    print(f"  {one / plain:.1f} times as long. In batches: {BATCH / batch:.0f} offers a second")


def _keep_clusters(settings: Settings) -> None:
    """Let the stored clusters count as those of a full run, which would take long."""
    with open_services(settings) as services, services.database.write() as connection:
        locked = lock_catalog_by_name(connection, browsing.CATALOG)
        columns = clustering_columns(locked, DedupeOptions())
        update_catalog(connection, locked, **columns, clustered_to=locked.revision)


def _median_seconds(
    send: Callable[[list[Listing]], object],
    offers: Iterator[Listing],
    size: int = 1,
    times: int = SINGLES,
) -> float:
    seconds = []
    for _ in range(times):
        batch, started = list(islice(offers, size)), time.perf_counter()
        send(batch)
        seconds.append(time.perf_counter() - started)
    return median(seconds)


if __name__ == "__main__":
    cli()

"""Link two tables or de-duplicate one, and lay the result out as rows of text."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from app.services import Services
from models.batches import ProgressCallback
from models.matching.verdict import given_thresholds
from models.parallel import Workers
from models.product import Listing
from models.resolution.clusters import (
    UNCERTAIN_PAIR_COLUMNS,
    cluster_columns,
    cluster_listings,
    cluster_rows,
    missing_sources_error,
    uncertain_pair_row,
)
from models.resolution.linking import LinkTable, has_prices, link_ranked
from models.resolution.policy import DEFAULT_PRECISION, PolicyOptions
from models.resolution.report import RunReport, report_clusters, report_links, truth_by_cluster
from models.resolution.resolver import Resolver
from models.resolution.runs import resolve_offers
from models.retrieval.table import index_table


class ResultTable(NamedTuple):
    columns: Sequence[str]
    rows: Iterable[Sequence[str | None]]


class RunResult(NamedTuple):
    """`table` has a row for each offer, in order. `review` has the pairs that a dedupe doubts."""

    table: ResultTable
    report: RunReport
    review: ResultTable | None = None


def policy_options(
    precision: float | None, threshold: float | None, strict: bool = False
) -> PolicyOptions:
    target = DEFAULT_PRECISION if precision is None else precision
    return PolicyOptions(target, given_thresholds(threshold), strict)


def run_workers(services: Services) -> Workers:
    """Use every core. This process does nothing but the run, so it may fork."""
    threadpool_limits(1)  # Or BLAS's own threads would fight the workers for the same cores.
    return Workers.on_every_core(services.settings.max_run_processes)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Pause the garbage collector. A run makes millions of objects for it, and no cycle."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collection()
def link_listings(
    offers: Sequence[Listing],
    products: Sequence[Listing],
    resolver: Resolver,
    progress: ProgressCallback,
    workers: Workers,
    *,
    one_to_one: bool,
    has_truth: bool,
) -> RunResult:
    """Find each offer's product. With `has_truth`, the listings' clusters only score the run."""
    truth = (truth_by_cluster(offers), truth_by_cluster(products)) if has_truth else None
    if has_truth:
        products = [product._replace(cluster=None) for product in products]
    products = sorted(products, key=lambda product: product.id)  # The index breaks ties by order.
    retriever = index_table(products, workers, progress)
    resolver, workers = resolver.with_retriever(retriever), workers.sharing([*offers, *products])
    run = resolve_offers(offers, retriever, resolver, report=progress, workers=workers)
    links = link_ranked(run.ranked(), run.resolver, one_to_one=one_to_one)
    table = LinkTable(
        resolver.classifier.options.explain, has_prices(offers) and has_prices(products)
    )
    return RunResult(
        ResultTable(table.columns, map(table.row, links)),
        report_links(links, run, one_to_one=one_to_one, truth=truth),
    )


@_without_collection()
def dedupe_listings(
    offers: Sequence[Listing],
    resolver: Resolver,
    progress: ProgressCallback,
    workers: Workers,
    *,
    one_per_source: bool,
    names: bool,
    has_truth: bool,
) -> RunResult:
    """Give each offer its cluster, and with `names` that cluster's name."""
    if one_per_source and offers and not any(offer.source for offer in offers):
        raise missing_sources_error()
    clustering = cluster_listings(
        offers, resolver, one_per_source=one_per_source, report=progress, workers=workers
    )
    by_id = {row[0]: row for cluster in clustering.clusters for row in cluster_rows(cluster, names)}
    return RunResult(
        ResultTable(cluster_columns(names), (by_id[offer.id] for offer in offers)),
        report_clusters(clustering, truth_by_cluster(offers) if has_truth else None),
        ResultTable(
            UNCERTAIN_PAIR_COLUMNS, starmap(uncertain_pair_row, clustering.uncertain_pairs)
        ),
    )

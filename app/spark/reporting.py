"""A run's report: the local engine's on a bounded sample, with the totals of the whole run.

Counts, decisions, the histogram, estimated precision and placeholders cover the whole run. Curves
and closest calls come from the sample: for `link` the offers of the calibration, and for `dedupe`
`REPORTED_PAIRS` pairs. Precision and recall come from the sample for `link`, and from the whole run
for `dedupe`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import add
from zlib import crc32

from pyspark import RDD

from app.spark.clustering import SparkCluster, SparkClustering
from app.spark.learning import NumberedShortlists, SparkRun
from app.spark.work import SparkRunContext, collect_by_keys, take_smallest
from models.product import Listing
from models.resolution.clusters import Clustering, Edge, PartialCluster
from models.resolution.policy import Policy, Resolution
from models.resolution.report import (
    BINS,
    GroundTruth,
    Measured,
    RunReport,
    commonest_codes,
    measure_clusters,
    report_clusters,
    report_links,
    report_warnings,
    truth_by_cluster,
    wilson_proportion,
)
from models.resolution.runs import ResolutionRun
from models.retrieval.placeholders import codes_of

# This many scored pairs, chosen by a hash of their ids, give `dedupe` its curves and closest calls.
REPORTED_PAIRS = 20_000

# A number to add to a total. Its key is a field of the report, and a name within that field.
Amount = tuple[tuple[str, str | int], float]
Totals = Counter[tuple[str, str | int]]
FindTruth = Callable[[Iterable[Listing]], GroundTruth]


def report_on_links(
    links: RDD, run: SparkRun, catalogue: RDD | None, *, one_to_one: bool
) -> RunReport:
    """Build the report of `link`. Pass `catalogue` if both tables' clusters are the truth."""
    sample = run.sample
    ids = [each.id for each in sample.offers]
    found = collect_by_keys(links.keyBy(lambda link: link.offer.id), ids)
    sampled_links = [found[id] for id in ids]
    truth = None if catalogue is None else _truth_of_links(sampled_links, catalogue)
    report = report_links(sampled_links, sample, one_to_one=one_to_one, truth=truth)
    totals = _totals(links.flatMap(_link_amounts))
    _set_totals(report, totals, len(sampled_links))
    report["counts"]["offers"] = sum(report["decisions"].values())
    report["estimated_precision"] = _ratio(totals["right", ""], totals["decisions", "match"])
    with _refreshing_warnings(report, sample.resolver.policy):
        compared = run.shortlists.values().flatMap(_compared_listings)
        report["placeholders"] = _commonest_placeholders(compared, run.factory.ctx)
    return report


def _truth_of_links(links: list[Resolution], catalogue: RDD) -> tuple[GroundTruth, GroundTruth]:
    """Fetch the ground truth of the sampled offers, and as much of the catalogue's as they need.

    That is the products that were chosen, and one product of each item that is offered.
    """
    offers = truth_by_cluster(link.offer for link in links)
    truth = catalogue.flatMap(lambda row: truth_by_cluster([row[1].listing]).items())
    chosen = collect_by_keys(truth, (link.best.listing.id for link in links if link.best))
    in_catalogue = collect_by_keys(
        truth.map(lambda row: row[::-1]).reduceByKey(min), offers.values()
    )
    return offers, chosen | {id: item for item, id in in_catalogue.items()}


def _link_amounts(link: Resolution) -> Iterator[Amount]:
    yield from _decision_amounts(link.decision, link.hits[0].verdict.score if link.hits else 0)
    if link.best and link.decision == "match":
        yield ("accepted_by", link.best.verdict.reason), 1
        yield ("right", ""), link.best.verdict.score


def _compared_listings(row: NumberedShortlists) -> list[Listing]:
    return [*row.shortlists.offers.listing, *row.shortlists.candidates.listing]


def report_on_clusters(
    clustering: SparkClustering,
    entries: RDD,
    run: SparkRun,
    *,
    barcodes: Measured | None,
    truth: Measured | None,
) -> RunReport:
    """Build the report of `dedupe`, with any measurements by hidden barcodes or by `--truth`."""
    resolver, edges = run.sample.resolver, _sample_edges(clustering.edges)
    ends = [
        PartialCluster([entry.listing]) for entry in collect_by_keys(entries, _ends(edges)).values()
    ]
    report = report_clusters(
        Clustering(ends, edges, [], ResolutionRun(resolver, [], []), one_per_source=False)
    )
    uncertain = clustering.uncertain_pairs(run.factory.ctx).map(lambda _: (("counts", "doubts"), 1))
    totals = _totals(
        clustering.edges.flatMap(_edge_amounts)
        + clustering.clusters.flatMap(_cluster_amounts)
        + uncertain
    )
    report["counts"] = {name: totals["counts", name] for name in report["counts"]}
    _set_totals(report, totals, len(edges))
    report["estimated_precision"] = _ratio(totals["right", ""], totals["pairs", ""])
    with _refreshing_warnings(report, resolver.policy):
        listings = entries.values().map(lambda entry: entry.listing)
        report["placeholders"] = _commonest_placeholders(listings, run.factory.ctx)
        report["barcodes"], report["truth"] = barcodes, truth
    return report


def _edge_amounts(edge: Edge) -> Iterator[Amount]:
    yield from _decision_amounts(edge.decision, edge.score)
    if edge.decision == "match":
        yield ("accepted_by", edge.reason), 1


def _cluster_amounts(cluster: SparkCluster) -> Iterator[Amount]:
    size = len(cluster.entries)
    yield ("counts", "products"), size
    yield ("counts", "clusters"), 1
    yield ("counts", "duplicates"), size - 1
    yield ("pairs", ""), size * (size - 1) // 2
    yield ("right", ""), cluster.expected


def measure_clusters_rdd(
    clustering: SparkClustering, entries: RDD, find_truth: FindTruth, ctx: SparkRunContext
) -> Measured:
    """Measure pairwise precision and recall, as `measure_clusters` does.

    A sample would lose the pairs that span it, so all are counted. Only the curve is sampled.
    """
    truth = entries.flatMap(lambda row: find_truth([row[1].listing]).items())
    members = clustering.clusters.flatMap(
        lambda cluster: ((each.id, cluster.leader) for each in cluster.listings)
    )
    known = ctx.cogroup_sorted(
        truth, members, lambda _, items, leaders: [(c, i) for c in leaders for i in items]
    )
    sizes = known.flatMap(_groups).reduceByKey(add, ctx.partitions)
    totals = _totals(sizes.flatMap(lambda row: _group_amounts(row[0][0], row[1])))
    right, edges = totals["right", "pairs"], _sample_edges(clustering.edges)
    curve = measure_clusters(
        [], (edge[:3] for edge in edges), collect_by_keys(truth, _ends(edges))
    )["curve"]
    return {
        "precision": wilson_proportion(right, totals["made", "pairs"], totals["made", "joins"]),
        "recall": wilson_proportion(right, totals["due", "pairs"], totals["due", "joins"]),
        "curve": curve,
    }


def _groups(known: tuple[str, str]) -> Iterator[tuple[tuple[str, ...], int]]:
    """Count a listing in its cluster, in its true item, and in the intersection of the two."""
    cluster, item = known
    return ((key, 1) for key in [("right", cluster, item), ("made", cluster), ("due", item)])


def _group_amounts(kind: str, size: int) -> Iterator[Amount]:
    yield (kind, "pairs"), size * (size - 1) // 2
    yield (kind, "joins"), size - 1


def _sample_edges(edges: RDD) -> list[Edge]:
    shuffled = edges.keyBy(lambda edge: crc32(f"{edge.one} {edge.other}".encode()))
    return [edge for _, edge in take_smallest(shuffled, REPORTED_PAIRS)]


def _ends(edges: Iterable[Edge]) -> Iterator[str]:
    return (id for edge in edges for id in (edge.one, edge.other))


def _decision_amounts(decision: str, score: float) -> Iterator[Amount]:
    yield ("decisions", decision), 1
    yield ("histogram", min(int(score * BINS), BINS - 1)), 1


def _totals(amounts: RDD) -> Totals:
    return Counter(amounts.reduceByKey(add, 1).collectAsMap())


def _set_totals(report: RunReport, totals: Totals, sampled: int) -> None:
    """Replace the sample's decisions and histogram with the whole run's."""
    report["decisions"] = {name: totals["decisions", name] for name in report["decisions"]}
    reasons = {str(name): n for (field, name), n in totals.items() if field == "accepted_by"}
    report["accepted_by"] = dict(sorted(reasons.items()))
    report["histogram"] = [totals["histogram", at] for at in range(BINS)]
    if sampled < sum(report["decisions"].values()):
        report["counts"]["sampled"] = sampled


def _ratio(part: float, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def _commonest_placeholders(listings: RDD, ctx: SparkRunContext) -> list[str]:
    if not ((known := ctx.placeholders) and known.value):
        return []
    codes = listings.flatMap(lambda listing: codes_of(listing.product))
    return commonest_codes(codes.filter(lambda code: code in known.value).countByValue())


@contextmanager
def _refreshing_warnings(report: RunReport, policy: Policy) -> Iterator[None]:
    """Recompute the warnings after a block replaces the sample's measurements or placeholders."""
    stale = set(report_warnings(report, policy))
    yield
    kept = [warning for warning in report["warnings"] if warning not in stale]
    report["warnings"] = [*kept, *report_warnings(report, policy)]

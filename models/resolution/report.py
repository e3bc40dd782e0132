"""Build a run's report: what it decided, how sure it is, and what the catalogue learnt.

Precision and recall are estimated from the scores, and measured where something is known: a column
of truth, or barcodes that are hidden for the purpose. The typed dictionaries are the report's JSON,
and their docstrings appear in the OpenAPI schema.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import TypedDict

from models.columns import Objects, objects, take_rows
from models.context.profile import CatalogueProfile
from models.matching.verdict import Decision, Reason
from models.names.barcodes import is_restricted, normalise_gtin
from models.product import Listing
from models.resolution.clusters import Clustering
from models.resolution.linking import link_ranked
from models.resolution.pairs import PairClassifier
from models.resolution.policy import Policy, PolicyBody, Resolution
from models.resolution.resolver import Resolver
from models.resolution.runs import ResolutionRun
from models.retrieval.offers import cluster_of
from models.retrieval.placeholders import codes_of, format_codes
from models.version import Floats

BINS = 20
CLOSEST_CALLS = 20
WORDS_SHOWN = 20
PLACEHOLDERS_SHOWN = 100
# With fewer known pairs than this, a measurement would say nothing.
FEWEST_TO_MEASURE = 20
# An estimate is rough, so it is a warning only at this many times the errors that were allowed.
_EXCESS_ERRORS = 2
_Z_95 = 1.96
_CURVE_CUTS = [step / 50 for step in range(1, 50)] + [0.99, 0.995]

# The item that a listing is, by its id. One that is missing is unknown.
GroundTruth = dict[str, str]


class Call(TypedDict):
    id: str
    name: str
    match_id: str
    match_name: str
    score: float
    decision: Decision


class Learnt(TypedDict):
    """`price_levels` are factors, against the middle one of the sources.

    `contrasts` are words that tell variants apart. The second is empty if the first is only added.
    """

    pairs: int
    noise_words: list[str]
    abbreviations: list[list[str]]
    contrasts: list[list[str]]
    price_levels: dict[str, float]
    vectors: bool
    known_pairs: int
    refitted: bool
    tolerated_conflicts: list[str]


class Point(TypedDict):
    cut: float
    precision: float
    recall: float


class Share(TypedDict):
    """`low` and `high` bound a 95% interval."""

    value: float
    low: float
    high: float
    right: int
    of: int


class Measured(TypedDict):
    """A share is None where there was nothing to count."""

    precision: Share | None
    recall: Share | None
    curve: list[Point]


class RunReport(TypedDict):
    """`decisions` count offers for `link`, and scored pairs for `dedupe`."""

    task: Literal["link", "dedupe"]
    counts: dict[str, int]
    decisions: dict[str, int]
    accepted_by: dict[str, int]
    policy: PolicyBody
    estimated_precision: float | None
    estimated_curve: list[Point]
    barcodes: Measured | None
    truth: Measured | None
    histogram: list[int]
    learnt: Learnt
    placeholders: list[str]
    closest_calls: list[Call]
    warnings: list[str]


class DecidedPairs(NamedTuple):
    """Links, or the edges of a clustering, as columns in the form that both reports share."""

    left_id: Objects
    right_id: Objects
    score: Floats
    decision: Objects
    reason: Objects

    @classmethod
    def of(cls, rows: Sequence[tuple[str, str, float, Decision, Reason]]) -> "DecidedPairs":
        left, right, score, decision, reason = (
            objects(map(itemgetter(at), rows)) for at in range(len(cls._fields))
        )
        return cls(left, right, score.astype(float), decision, reason)


def report_links(
    links: Sequence[Resolution],
    run: ResolutionRun,
    *,
    one_to_one: bool = False,
    truth: tuple[GroundTruth, GroundTruth] | None = None,
) -> RunReport:
    """Report on a linking run. `truth` is that of the offers, and that of the catalogue."""
    linked = [(offer, best, decision) for offer, _, best, decision in links if best]
    decided = DecidedPairs.of(
        [
            (offer.id, listing.id, verdict.score, decision, verdict.reason)
            for offer, (listing, verdict, _), decision in linked
        ]
    )
    ends = {o.id: o for o, _, _ in linked}, {b.listing.id: b.listing for _, b, _ in linked}
    counts = {"offers": len(links), "catalogue": run.resolver.statistics.size}
    report = _base_report("link", counts, decided, ends, run.resolver)
    report["decisions"]["no_match"] += len(links) - len(linked)
    report["histogram"] = _histogram(
        np.array([link.hits[0].verdict.score if link.hits else 0 for link in links])
    )
    products = list(run.candidates())
    report["placeholders"] = _placeholders(
        [*(link.offer for link in links), *products], run.resolver
    )
    if run.resolver.profile.calibration.known_pairs >= FEWEST_TO_MEASURE:
        offers = truth_by_barcode(run.offers, run.resolver.classifier)
        found = truth_by_barcode(products, run.resolver.classifier)
        blind = link_ranked(run.ranked(blind=True), run.resolver, one_to_one=one_to_one)
        report["barcodes"] = _unless_empty(measure_links(blind, offers, found, complete=False))
    report["truth"] = truth and measure_links(links, *truth, complete=True)
    return _with_warnings(report, run.resolver.policy, decided)


def report_clusters(clustering: Clustering, truth: GroundTruth | None = None) -> RunReport:
    """Report on a de-duplication run."""
    resolver, clusters = clustering.run.resolver, clustering.clusters
    listings = {listing.id: listing for cluster in clusters for listing in cluster}
    decided = DecidedPairs.of(clustering.edges)
    counts = {"products": len(listings), "clusters": len(clusters)}
    counts["duplicates"] = counts["products"] - counts["clusters"]
    counts["doubts"] = len(clustering.uncertain_pairs)
    report = _base_report("dedupe", counts, decided, (listings, listings), resolver)
    pairs = sum(len(cluster) * (len(cluster) - 1) // 2 for cluster in clusters)
    expected = sum(group.expected for group in clustering.groups)
    report["estimated_precision"] = round(expected / pairs, 4) if pairs else None
    report["placeholders"] = _placeholders(listings.values(), resolver)
    if resolver.profile.calibration.known_pairs >= FEWEST_TO_MEASURE:
        # Exact duplicates were grouped with their barcodes visible, so only the first counts.
        barcodes = truth_by_barcode(
            (duplicates[0] for duplicates in clustering.exact_duplicates), resolver.classifier
        )
        report["barcodes"] = _unless_empty(_measure_clustering(clustering.blind(), barcodes))
    report["truth"] = None if truth is None else _measure_clustering(clustering, truth)
    return _with_warnings(report, resolver.policy, decided)


def _base_report(
    task: Literal["link", "dedupe"],
    counts: dict[str, int],
    decided: DecidedPairs,
    ends: Sequence[Mapping[str, Listing]],
    resolver: Resolver,
) -> RunReport:
    """Fill in the fields that both tasks share. `ends` has the listings of each side, by id."""
    scores, accepted = decided.score, decided.decision == "match"
    tally = Counter(decided.decision.tolist())
    return {
        "task": task,
        "counts": counts,
        "decisions": {decision: tally[decision] for decision in ("match", "review", "no_match")},
        "accepted_by": dict(sorted(Counter(decided.reason[accepted].tolist()).items())),
        "policy": resolver.policy.body(),
        "estimated_precision": _mean(scores[accepted].tolist()),
        "estimated_curve": precision_recall_curve(scores, scores, math.fsum(scores)),
        "barcodes": None,
        "truth": None,
        "histogram": _histogram(scores),
        "learnt": summarise_profile(resolver.profile),
        "placeholders": [],
        "closest_calls": _closest_calls(decided, ends, resolver.policy.accept),
        "warnings": [],
    }


def _histogram(scores: Floats) -> list[int]:
    bins = (scores * BINS).astype(int).clip(max=BINS - 1)
    counts: list[int] = np.bincount(bins, minlength=BINS).tolist()
    return counts


def _mean(scores: Sequence[float]) -> float | None:
    return round(math.fsum(scores) / len(scores), 4) if scores else None


def _closest_calls(
    decided: DecidedPairs, ends: Sequence[Mapping[str, Listing]], cut: float
) -> list[Call]:
    """List the pairs whose scores are nearest the cut, highest first. Ids break ties."""
    scored = take_rows(decided, decided.reason == "score")
    distances = np.abs(scored.score - cut)
    near = distances <= np.sort(distances)[:CLOSEST_CALLS].max(initial=0)
    closest = sorted(zip(distances[near], *take_rows(scored, near), strict=True))[:CLOSEST_CALLS]
    calls = [
        Call(
            id=left,
            name=ends[0][left].product.name,
            match_id=right,
            match_name=ends[1][right].product.name,
            score=float(score),
            decision=decision,
        )
        for _, left, right, score, decision, _ in closest
    ]
    return sorted(calls, key=lambda call: -call["score"])


def _placeholders(listings: Iterable[Listing], resolver: Resolver) -> list[str]:
    codes = (code for listing in listings for code in codes_of(listing.product))
    return commonest_codes(Counter(filter(resolver.classifier.is_placeholder, codes)))


def commonest_codes(uses: Mapping[str, int]) -> list[str]:
    """Format the most used codes, as a report lists its placeholders."""
    return format_codes(sorted(uses, key=lambda code: (-uses[code], code))[:PLACEHOLDERS_SHOWN])


def summarise_profile(profile: CatalogueProfile) -> Learnt:
    habits, calibration = profile.habits, profile.calibration
    levels = sorted(habits.price_levels.items())
    return {
        "pairs": habits.pairs,
        "noise_words": list(habits.noise_words[:WORDS_SHOWN]),
        "abbreviations": [list(pair) for pair in habits.abbreviations[:WORDS_SHOWN]],
        "contrasts": [list(pair) for pair in habits.contrasts.examples[:WORDS_SHOWN]],
        "price_levels": {name: float(f"{math.exp(level):.3g}") for name, level in levels},
        "vectors": habits.vectors is not None,
        "known_pairs": calibration.known_pairs,
        "refitted": calibration.scorer is not None,
        "tolerated_conflicts": list(calibration.tolerated),
    }


def _with_warnings(report: RunReport, policy: Policy, decided: DecidedPairs) -> RunReport:
    likely = decided.decision[(decided.reason == "score") & (decided.score >= 0.5)].tolist()
    warnings = policy.warnings(likely.count("match"), len(likely))
    report["warnings"] = [*warnings, *report_warnings(report, policy)]
    return report


def report_warnings(report: RunReport, policy: Policy) -> Iterator[str]:
    """Yield the warnings that follow from a report's own measurements and placeholders."""
    for basis, measured in (("the barcodes", report["barcodes"]), ("the truth", report["truth"])):
        if measured and (found := measured["precision"]) and found["high"] < policy.precision:
            yield (
                f"The precision of {policy.precision:.1%} was not reached: by {basis} it is "
                f"{found['value']:.1%}. Ask for a higher one, or check the closest calls."
            )
    estimate, is_measured = report["estimated_precision"], report["barcodes"] or report["truth"]
    if estimate and not is_measured and 1 - estimate > _EXCESS_ERRORS * (1 - policy.precision):
        yield (
            f"The precision of {policy.precision:.1%} may not have been reached: the scores "
            f"estimate {estimate:.1%}. Ask for a higher one, or check the closest calls."
        )
    if codes := report["placeholders"]:
        yield (
            "Barcodes or part numbers that sit on many unlike names were taken for placeholders, "
            f"and ignored: {', '.join(codes[:5])}{' and more' * (len(codes) > 5)}."
        )


def truth_by_barcode(listings: Iterable[Listing], classifier: PairClassifier) -> GroundTruth:
    """Take barcodes as the truth: those that hold in every shop, where a listing has just one."""
    codes = ((each.id, classifier.barcodes(each)) for each in listings)
    return {id: min(own) for id, own in codes if len(own) == 1 and not is_restricted(min(own))}


def truth_by_cluster(listings: Iterable[Listing]) -> GroundTruth:
    """Take clusters as the truth.

    They may be barcodes, which are normalised because a spreadsheet drops their leading zeros.
    """
    known = ((each.id, each.cluster or "", cluster_of(each)) for each in listings)
    return {id: normalise_gtin(text) or key for id, text, key in known if key}


def measure_links(
    links: Sequence[Resolution], offers: GroundTruth, catalogue: GroundTruth, *, complete: bool
) -> Measured:
    """Measure the precision and recall of links against the truth of both sides.

    If the truth is `complete`, a row that has none is an item of its own. Otherwise only links
    between two rows that have it are counted, and that is unbiased.
    """
    stocked = set(catalogue.values())
    findable = sum(offers.get(link.offer.id) in stocked for link in links)
    scores, outcomes, accepted = [], [], []
    for link in links:
        if link.best:
            ours, theirs = offers.get(link.offer.id), catalogue.get(link.best.listing.id)
            if complete or (ours and theirs):
                scores.append(link.best.verdict.score)
                outcomes.append(bool(ours) and ours == theirs)
                accepted += outcomes[-1:] * (link.decision == "match")
    return {
        "precision": wilson_proportion(sum(accepted), len(accepted)),
        "recall": wilson_proportion(sum(accepted), findable),
        "curve": precision_recall_curve(scores, outcomes, findable),
    }


def measure_clusters(
    clusters: Sequence[Sequence[Listing]],
    scores: Iterable[tuple[str, str, float]],
    truth: GroundTruth,
) -> Measured:
    """Measure pairwise precision and recall, over the rows that have a truth.

    The curve is of the pairs that were scored. The pairs of a cluster stand or fall together, so an
    interval counts rows, not pairs.
    """
    known = [[truth[each.id] for each in own if each.id in truth] for own in clusters]
    joined = Counter((at, item) for at, own in enumerate(known) for item in own)
    right, made, positives = (
        joined.values(),
        list(map(len, known)),
        Counter(truth.values()).values(),
    )
    judged = [each for each in scores if each[0] in truth and each[1] in truth]
    outcomes = [truth[one] == truth[other] for one, other, _ in judged]
    return {
        "precision": wilson_proportion(
            _total(_pairs, right), _total(_pairs, made), _total(_joins, made)
        ),
        "recall": wilson_proportion(
            _total(_pairs, right), _total(_pairs, positives), _total(_joins, positives)
        ),
        "curve": precision_recall_curve([each[2] for each in judged], outcomes, sum(outcomes)),
    }


def _measure_clustering(clustering: Clustering, truth: GroundTruth) -> Measured:
    return measure_clusters(clustering.clusters, (edge[:3] for edge in clustering.edges), truth)


def _unless_empty(measured: Measured) -> Measured | None:
    return measured if measured["precision"] or measured["recall"] else None


def _total(count: Callable[[int], int], sizes: Iterable[int]) -> int:
    return sum(map(count, sizes))


def _pairs(size: int) -> int:
    return size * (size - 1) // 2


def _joins(size: int) -> int:
    """Count the merges that make a cluster of this size."""
    return max(size - 1, 0)


def wilson_proportion(right: int, of: int, independent: int | None = None) -> Share | None:
    """Give a proportion with Wilson's interval, as if only `independent` cases were observed."""
    if not of:
        return None
    value, spread = right / of, _Z_95**2 / (independent or of)
    centre = (value + spread / 2) / (1 + spread)
    half = math.sqrt(spread * (value * (1 - value) + spread / 4)) / (1 + spread)
    low, high = round(max(centre - half, 0), 4), round(min(centre + half, 1), 4)
    return {"value": round(value, 4), "low": low, "high": high, "right": right, "of": of}


def precision_recall_curve(scores: ArrayLike, right: ArrayLike, positives: float) -> list[Point]:
    """Compute precision and recall at each threshold, from the highest down.

    A scored pair is `right` or not where the truth is known, and otherwise by a probability.
    `positives` is how many matches there are to find.
    """
    order = np.argsort(scores)
    from_the_top = np.asarray(right, float)[order][::-1].cumsum()
    takings = len(order) - np.asarray(scores, float)[order].searchsorted(_CURVE_CUTS)
    return [
        {
            "cut": cut,
            "precision": round(from_the_top.item(taken - 1) / taken, 4),
            "recall": round(min(from_the_top.item(taken - 1) / positives, 1.0), 4),
        }
        for cut, taken in zip(_CURVE_CUTS[::-1], takings[::-1].tolist(), strict=True)
        if taken and positives
    ]

"""The figures of one set, in per cent, with default options."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from benchmarks.baselines.catalogues import tfidf_nearest
from benchmarks.shops.sets import ShopSet
from models.batches import batched
from models.matching.verdict import Decision
from models.product import Listing
from models.resolution.clusters import cluster_listings
from models.resolution.linking import link_ranked
from models.resolution.policy import Resolution
from models.resolution.report import measure_clusters, report_clusters, report_links
from models.resolution.resolver import Resolver
from models.resolution.runs import LEARNING_OFFERS, learn_from_sample, resolve_offers
from models.resolution.screening import in_sampling_order, retrieve_candidates
from models.retrieval.index import AnyRetriever
from models.retrieval.table import index_table

Figures = dict[str, float]

SMALL_SIZES = {3: 100, 30: 12, 300: 2}  # And how many catalogues of each size are drawn.


class Marked(NamedTuple):
    """One offer's answer, marked against the truth. `score` is None if it names no product."""

    score: float | None
    decision: Decision
    right: bool
    stocked: bool


def link(shop: ShopSet, resolver: Resolver) -> Figures:
    retriever = index_table(shop.catalogue)
    run = resolve_offers(shop.offers, retriever, resolver.with_retriever(retriever))
    links = link_ranked(run.ranked(), run.resolver)
    estimate = report_links(links, run)["estimated_precision"] or 0
    return score(mark(shop, links)) | {"Estimate": 100 * estimate, "TF-IDF": _tfidf(shop)}


def link_with_barcodes(shop: ShopSet, resolver: Resolver) -> Figures:
    """Link with barcodes, counting only offers without one. The estimate is of all accepted."""
    retriever = index_table(shop.catalogue)
    run = resolve_offers(shop.offers, retriever, resolver.with_retriever(retriever))
    links = link_ranked(run.ranked(), run.resolver)
    report = report_links(links, run)
    hidden = report["barcodes"] and report["barcodes"]["precision"]
    return score(mark(shop, (each for each in links if not each.offer.product.gtins))) | {
        "Precision of all": score(mark(shop, links))["Precision"],
        "Estimate": 100 * (report["estimated_precision"] or 0),
        "Measured by the report": 100 * hidden["value"] if hidden else 0,
    }


def dedupe(shop: ShopSet, resolver: Resolver) -> Figures:
    clustering = cluster_listings(shop.rows, resolver)
    found = measure_clusters(clustering.clusters, (), {id: shop.truth[id] for id in shop.scored})
    shares = {"Precision": found["precision"], "Recall": found["recall"]}
    estimate = report_clusters(clustering)["estimated_precision"] or 0
    return {name: 100 * each["value"] for name, each in shares.items() if each} | {
        "Estimate": 100 * estimate
    }


def dedupe_without_sources(shop: ShopSet, resolver: Resolver) -> Figures:
    return dedupe(shop._replace(rows=[row._replace(source=None) for row in shop.rows]), resolver)


def search(shop: ShopSet, resolver: Resolver) -> Figures:
    """Best F1 of one offer at a time, by what the catalogue has learnt from."""
    retriever = index_table(shop.catalogue)
    run = resolve_offers(shop.offers, retriever, resolver.with_retriever(retriever))
    sample = in_sampling_order(shop.catalogue, resolver.classifier.labels)[:LEARNING_OFFERS]
    own = learn_from_sample(sample, retriever, resolver.with_retriever(retriever, peers=True))
    answers = {
        "Link": link_ranked(run.ranked(), run.resolver),
        "Search, after a link": _searched(shop, retriever, run.resolver),
        "Search, from its own products": _searched(
            shop,
            retriever,
            replace(resolver.with_retriever(retriever), profile=own.for_other_task()),
        ),
    }
    return {name: score(mark(shop, found))["Best F1"] for name, found in answers.items()}


def small_catalogues(shop: ShopSet, resolver: Resolver) -> Figures:
    figures: Figures = {}
    for size in SMALL_SIZES:
        marked = []
        for part in small_shops(shop, size):
            retriever = index_table(part.catalogue)
            run = resolve_offers(part.offers, retriever, resolver.with_retriever(retriever))
            marked += mark(part, link_ranked(run.ranked(), run.resolver))
        found = score(marked)
        figures |= {f"{size}: {name}": found[name] for name in ("Precision", "Recall", "Best F1")}
    return figures


def small_shops(shop: ShopSet, size: int) -> Iterable[ShopSet]:
    """Draw catalogues of items that are offered, each with their offers and as many others."""
    random, offered = Random(size), {shop.truth[offer.id] for offer in shop.offers}
    wanted = [each for each in shop.catalogue if shop.truth[each.id] in offered]
    for _ in range(SMALL_SIZES[size]):
        catalogue = random.sample(wanted, min(size, len(wanted)))
        items = {shop.truth[each.id] for each in catalogue}
        stocked = [offer for offer in shop.offers if shop.truth[offer.id] in items]
        others = [offer for offer in shop.offers if shop.truth[offer.id] not in items]
        offers = stocked + random.sample(others, min(len(stocked), len(others)))
        yield shop._replace(catalogue=sorted(catalogue, key=lambda each: each.id), offers=offers)


def mark(shop: ShopSet, links: Iterable[Resolution]) -> list[Marked]:
    truth, items = shop.truth, {shop.truth[each.id] for each in shop.catalogue}
    return [
        Marked(
            best.verdict.score if best else None,
            decision,
            best is not None and truth[best.listing.id] == truth[offer.id],
            truth[offer.id] in items,
        )
        for offer, _, best, decision in links
        if offer.id in shop.scored
    ]


def score(rows: Sequence[Marked]) -> Figures:
    accepted = [row.right for row in rows if row.decision == "match"]
    stocked = sum(row.stocked for row in rows)
    return {
        "Precision": 100 * sum(accepted) / max(len(accepted), 1),
        "Recall": 100 * sum(accepted) / stocked,
        "Best F1": _best_f1(rows, stocked),
        "After review": 100 * sum(row.right for row in rows) / stocked,
        "In review": 100 * sum(row.decision == "review" for row in rows) / len(rows),
    }


def _best_f1(rows: Sequence[Marked], stocked: int) -> float:
    """Find the best F1 of any one threshold, which cannot fall between equal scores."""
    named = sorted(((row.score, row.right) for row in rows if row.score is not None), reverse=True)
    scores, right = np.array(named or [(0.0, False)]).T
    f1 = 2 * np.cumsum(right) / (np.arange(1, len(right) + 1) + stocked)
    return 100 * float(f1[np.append(scores[1:] != scores[:-1], True)].max())


def _searched(shop: ShopSet, retriever: AnyRetriever, resolver: Resolver) -> list[Resolution]:
    """Resolve each offer alone and without its source, as a search does."""
    offers = (Listing(offer.id, offer.product) for offer in shop.offers)
    found = (
        retrieve_candidates(some, retriever, resolver.classifier) for some in batched(offers, 200)
    )
    return [answer for searches in found for answer in resolver.answers(searches)]


def _tfidf(shop: ShopSet) -> float:
    truth, items = shop.truth, {shop.truth[each.id] for each in shop.catalogue}
    rows = [
        Marked(cosine, "match", truth[id] == truth[offer.id], truth[offer.id] in items)
        for offer, (id, cosine) in zip(
            shop.offers, tfidf_nearest(shop.offers, shop.catalogue), strict=True
        )
        if offer.id in shop.scored
    ]
    return score(rows)["Best F1"]

import gc
import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import InvalidInputError
from models.parallel import Workers
from models.resolution import runs
from models.resolution.clusters import cluster_listings
from models.resolution.linking import link_ranked
from models.resolution.policy import Policy, PolicyOptions, threshold_for_precision
from models.resolution.report import report_clusters, report_links
from tests.support.market import make_market
from tests.support.resolving import make_resolver, outcomes, run_link

precisions = st.floats(0.5, 1)
samples = st.lists(st.floats(0.5, 1), max_size=60).map(lambda own: sorted(own, reverse=True))


@pytest.fixture(scope="module")
def run():
    catalogue, offers = make_market(sloppy=0.6)
    return run_link(offers, catalogue)[1]


def relink(run, **options):
    run = replace(run, resolver=replace(run.resolver, options=PolicyOptions(**options)))
    return link_ranked(run.ranked(), run.resolver), run


def accepted(links):
    return {link.offer.id: link.best for link in links if link.decision == "match"}


@given(precisions, precisions, samples)
def test_a_higher_precision_never_lowers_the_cut(one, other, scores):
    low, high = (threshold_for_precision(precision, scores) for precision in sorted([one, other]))
    assert 0.5 <= low <= high <= 1


def test_scores_that_nothing_has_checked_are_held_to_a_higher_cut():
    doubtful = [0.9] * 50
    assert threshold_for_precision(0.95, doubtful) == 0.82
    assert threshold_for_precision(0.95, doubtful, checked=True) == 0.75
    assert (
        threshold_for_precision(0.95, [0.99] * 50)
        == threshold_for_precision(0.95, [0.99] * 50, checked=True)
        == 0.7
    )


@given(precisions, samples, st.sampled_from(["reject", "match", "accept"]), st.floats(0, 1))
def test_any_threshold_is_a_floor_and_keeps_the_bands_in_order(precision, scores, name, value):
    policy = Policy.of(PolicyOptions(precision, {name: value}), scores)
    assert policy.reject <= policy.match <= policy.accept
    assert policy.accept == max(value, threshold_for_precision(precision, scores))


@pytest.mark.parametrize(
    "options",
    [
        {"precision": 95},
        {"precision": 0.2},
        {"precision": float("nan")},
        {"thresholds": {"reject": 0.9, "accept": 0.1}},
    ],
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(InvalidInputError, match=r"precision must|keep the order"):
        PolicyOptions(**options)


def test_a_higher_precision_gives_fewer_matches_and_more_reviews(run):
    usual, careful = (relink(run, precision=precision)[0] for precision in (0.95, 0.99))
    assert accepted(careful).keys() < accepted(usual).keys()
    before, after = (Counter(link.decision for link in links) for links in (usual, careful))
    assert after["review"] > before["review"]
    assert after["no_match"] == before["no_match"]


def test_no_link_is_accepted_under_the_threshold(run):
    usual = accepted(relink(run)[0])
    scores = sorted(hit.verdict.score for hit in usual.values())
    floor = scores[len(scores) // 2]
    floored = accepted(relink(run, thresholds={"match": floor})[0])
    assert min(hit.verdict.score for hit in floored.values()) == floor > scores[0]
    assert accepted(relink(run, thresholds={"match": 0.3})[0]).keys() == usual.keys()


def test_strict_accepts_only_what_the_pair_alone_supports():
    catalogue, offers = make_market(30, sloppy=0.6)
    _, run = run_link(offers + catalogue[:5], catalogue)
    usual, strict = (relink(run, strict=strict)[0] for strict in (False, True))
    assert set() < accepted(strict).keys() < accepted(usual).keys()
    pairs = [(link.offer, link.best.listing) for link in strict if link.decision == "match"]
    assert {guess.decision for guess, _ in run.resolver.classifier.pair_verdicts(pairs)} == {
        "match"
    }


def test_one_to_one_gives_no_product_twice():
    catalogue, offers = make_market(20)
    offers += [offer._replace(id=f"again-{offer.id}") for offer in offers[:30]]
    links, run = run_link(offers, catalogue)
    assert max(Counter(link.best.listing.id for link in links if link.best).values()) > 1
    links = link_ranked(run.ranked(), run.resolver, one_to_one=True)
    assert max(Counter(link.best.listing.id for link in links if link.best).values()) == 1


def test_a_run_that_accepts_next_to_nothing_says_so(run):
    assert report_links(*relink(run))["warnings"] == []
    [warning] = report_links(*relink(run, precision=1))["warnings"]
    assert "Lower the precision or the threshold" in warning


def test_only_accepted_pairs_join_and_the_rest_of_the_likely_ones_are_doubts():
    clustering = cluster_listings(
        make_market(40, sloppy=0.6).listings, make_resolver(precision=0.99)
    )
    joined = {id for edge in clustering.edges if edge.decision == "match" for id in edge[:2]}
    assert (
        set() < {each.id for own in clustering.clusters if len(own) > 1 for each in own} <= joined
    )
    place = {each.id: at for at, own in enumerate(clustering.clusters) for each in own}
    in_review = {
        frozenset([place[edge.one], place[edge.other]])
        for edge in clustering.edges
        if edge.decision == "review" and place[edge.one] != place[edge.other]
    }
    doubts = {
        frozenset([place[one.id], place[other.id]]) for one, other, _ in clustering.uncertain_pairs
    }
    assert set() < in_review <= doubts


@cache
def everything(order):
    """All that `link` and `dedupe` say of one market, with its rows shuffled by this seed."""
    catalogue, offers = make_market(40, barcodes=0.5, sloppy=0.4)
    offers += [offer._replace(id=f"again-{offer.id}") for offer in offers[:5]]
    for rows in (catalogue, offers):
        Random(order).shuffle(rows)
    links, run = run_link(offers, catalogue, one_to_one=True)
    clustering = cluster_listings(catalogue + offers, make_resolver())
    clusters = {frozenset(each.id for each in own) for own in clustering.clusters}
    reports = report_links(links, run, one_to_one=True), report_clusters(clustering)
    return outcomes(links), clusters, reports


@settings(max_examples=4)
@given(st.integers(1))
def test_the_order_of_the_rows_changes_nothing(order):
    assert everything(order) == everything(0)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
def test_the_number_of_processes_changes_nothing(monkeypatch):
    monkeypatch.setattr(runs, "OFFERS_IN_A_PART", 50)
    monkeypatch.setattr(runs, "LEARNING_OFFERS", 100)
    monkeypatch.setattr(runs, "RETRIEVED_AT_ONCE", 40)
    rows = make_market(40, barcodes=0.3, sloppy=0.4).listings
    alone, forked = (cluster_listings(rows, make_resolver(), workers=Workers(n)) for n in (1, 3))
    assert len(forked.run.parts) > 3
    assert (forked.edges, forked.clusters) == (alone.edges, alone.clusters)
    assert report_clusters(forked) == report_clusters(alone)


def test_a_run_makes_no_cycles_so_it_can_do_without_the_garbage_collector():
    rows, resolver = make_market(40, barcodes=0.3, sloppy=0.4).listings, make_resolver()
    report_clusters(cluster_listings(rows, resolver))  # A first import may make some.
    gc.collect()
    gc.disable()
    try:
        report_clusters(cluster_listings(rows, resolver))
        assert gc.collect() < len(rows)  # Other tests' threads may leave a few.
    finally:
        gc.enable()

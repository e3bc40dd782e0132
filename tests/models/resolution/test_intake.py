from dataclasses import replace
from functools import cache
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.product import Listing, Product
from models.resolution.clusters import Edge, cluster_listings
from models.resolution.intake import (
    Neighbourhood,
    cluster_numbers,
    place_newcomers,
    revise_clusters,
)
from tests.support.resolving import listings, make_resolver

A, B, C, D = NAMES = ["anvil", "broom", "candle", "drum"]


@cache
def full_run():
    return cluster_listings(listings(*NAMES), make_resolver())


def revise(scores, stored):
    """Scores are given, to outlast any retraining. One of None is a conflict."""
    decide = full_run().run.resolver.policy.decision_for
    edges = [
        Edge(*pair, score, decide(score), "score")
        if score
        else Edge(*pair, 0, "no_match", "conflict")
        for pair, score in scores.items()
    ]
    return revise_clusters(replace(full_run(), edges=edges), stored).clusters


def groups(clusters):
    return sorted(sorted(each.id for each in own) for own in clusters)


def test_a_doubtful_pair_keeps_a_cluster_but_makes_none():
    stored = {A: 1, B: 1, C: 2, D: 3}
    assert groups(revise({(A, B): 0.4, (C, D): 0.4}, stored)) == [[A, B], [C], [D]]


def test_a_barely_accepted_pair_makes_a_cluster_but_merges_no_stored_ones():
    assert groups(revise({(A, B): 0.85, (C, D): 0.85}, {A: 1, B: 2, C: 3})) == [[A], [B], [C, D]]


@pytest.mark.parametrize(
    ("source", "score", "outcome"),
    [("other", 0.85, "attached"), ("own", 0.85, "held"), ("own", 0.95, "attached")],
)
def test_a_second_listing_of_one_source_needs_clear_evidence(source, score, outcome):
    first, second = Listing(A, Product(A), "own"), Listing(B, Product(B), source)
    scored = Neighbourhood([Edge(A, B, score, "match", "score")], {A, B}, make_resolver())
    _, placements = place_newcomers([second], [[first]], scored, one_per_source=False)
    assert placements == {B: (outcome, [(A, score)])}


def test_clear_evidence_splits_and_joins():
    stored = {A: 1, B: 1, C: 2, D: 3}
    assert groups(revise({(A, B): 0.1, (C, D): 0.99}, stored)) == [[A], [B], [C, D]]
    chain = {(A, B): 0.99, (B, C): 0.9, (A, C): None}
    assert groups(revise(chain, dict.fromkeys(NAMES, 1))) == [[A, B], [C], [D]]


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([None, 0.1, 0.4, 0.85, 0.99]), min_size=6, max_size=6),
    st.lists(st.integers(0, 2), min_size=4, max_size=4),
)
def test_a_second_run_on_the_same_evidence_changes_nothing(values, numbers):
    scores = dict(zip(combinations(NAMES, 2), values, strict=True))
    first = revise(scores, dict(zip(NAMES, numbers, strict=True)))
    assert groups(revise(scores, cluster_numbers(first))) == groups(first)
    assert all(scores[pair] for own in groups(first) for pair in combinations(own, 2))

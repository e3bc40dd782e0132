"""Choosing among candidates. Scores are given, so that these tests outlast any retraining."""

import pytest

from models.context.candidates import logit
from models.matching.verdict import Verdict
from models.product import Listing, Product
from models.resolution.linking import link_ranked
from models.resolution.policy import Hit
from models.resolution.resolver import FEEDBACK_STRENGTH, GTIN_STRENGTH
from tests.support.resolving import listings, make_resolver, outcomes, run_link

X, Y, A, B = "offer x", "offer y", "Acme kettle", "Zenith lamp"
BLACK, WHITE = "Acme kettle black", "Acme kettle white"
RULES = {"gtin": GTIN_STRENGTH, "feedback": FEEDBACK_STRENGTH}


def link(table, clusters=None, **options):
    """`table` maps an offer and a product to a score, or to the rule that matches them."""
    resolver, ranked = make_resolver(), {}
    for (offer, name), value in table.items():
        listing = Listing(name, Product(name), cluster=(clusters or {}).get(name))
        if value in RULES:
            hit = Hit(listing, Verdict(1.0, "match", True, value), RULES[value])
        else:
            verdict = Verdict(value, resolver.policy.decision_for(value), value >= 0.5, "score")
            hit = Hit(listing, verdict, logit(value))
        ranked.setdefault(offer, []).append(hit)
    hits = (sorted(own, key=lambda hit: -hit.strength) for own in ranked.values())
    links = link_ranked(zip(listings(*ranked), hits, strict=True), resolver, **options)
    return list(outcomes(links).values())


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({(X, A): 0.6, (X, B): 0.99}, (B, "match")),
        ({(X, A): 0.1}, (None, "no_match")),
        ({(X, A): 0.3, (X, B): 0.1}, (A, "review")),
        ({(X, A): 0.6, (X, B): 0.4}, (A, "review")),
        ({(X, A): 0.95, (X, B): 0.94}, (A, "review")),
        ({(X, A): 0.95, (X, B): 0.6}, (A, "match")),
        ({(X, BLACK): 0.95, (X, WHITE): 0.85}, (BLACK, "review")),
        ({(X, BLACK): 0.99, (X, WHITE): 0.85}, (BLACK, "match")),
        ({(X, A): 1.0, (X, B): "gtin"}, (B, "match")),
        ({(X, A): "gtin", (X, B): "gtin"}, (A, "review")),
        ({(X, A): "gtin", (X, B): "feedback"}, (B, "match")),
    ],
)
def test_the_decision_follows_the_score_and_the_margin(table, expected):
    assert link(table) == [expected]


@pytest.mark.parametrize("table", [{(X, A): 0.3}, {(X, A): 0.6}, {(X, A): 0.6, (X, B): 0.001}])
def test_a_doubtful_candidate_is_not_accepted_for_want_of_rivals(table):
    assert link(table) == [(A, "review")]


def test_members_of_one_cluster_are_no_tie():
    table = {(X, A): 0.95, (X, B): 0.95}
    assert link(table, {A: "7", B: "7"}) == [(A, "match")]
    assert link(table, {A: "7", B: "8"}) == [(A, "review")]


def test_two_spellings_of_one_product_are_no_tie():
    assert link({(X, BLACK): 0.95, (X, "ACME Kettle, Black"): 0.95}) == [(BLACK, "match")]


def test_a_correction_links_names_with_nothing_in_common():
    links, _ = run_link(listings("zzz"), listings(A, B), labels=[("zzz", B, True)])
    assert outcomes(links) == {"zzz": (B, "match")}


def test_one_to_one_gives_the_weaker_offer_its_next_choice():
    table = {(X, A): 0.99, (X, B): 0.9, (Y, A): 0.999}
    assert link(table) == [(A, "match"), (A, "match")]
    assert link(table, one_to_one=True) == [(B, "match"), (A, "match")]


def test_one_to_one_sends_a_close_contest_to_review():
    table = {(X, A): 0.95, (Y, A): 0.95}
    assert link(table, one_to_one=True) == [(A, "review"), (None, "no_match")]


def test_one_to_one_settles_a_tie_by_elimination():
    table = {(X, A): 0.9, (X, B): 0.9, (Y, A): 0.999}
    assert link(table, one_to_one=True) == [(B, "match"), (A, "match")]


@pytest.mark.parametrize(("offers", "catalogue"), [([], [A]), ([A], []), ([], []), (["-"], ["?"])])
def test_nothing_to_link_is_no_error(offers, catalogue):
    links, _ = run_link(listings(*offers), listings(*catalogue))
    assert outcomes(links) == dict.fromkeys(offers, (None, "no_match"))


@pytest.mark.parametrize("one_to_one", [False, True])
def test_of_names_that_differ_only_in_what_is_ignored_the_very_same_one_wins(one_to_one):
    names = ["Acme kettle black", "Acme kettle white"]
    for name in names:
        offers = [Listing("offer", Product(name))]
        links, _ = run_link(offers, listings(*names), one_to_one, ignore=frozenset(["colour"]))
        assert outcomes(links) == {"offer": (name, "match")}

import pytest

from models.search.linking import link_offers
from models.search.shelf import shelve
from tests.search.judges import TableJudge, listings

X, Y, A, B = "pen qq", "pen ww", "pen aa", "pen bb"


def link(table, offers=(X,), **options):
    links = link_offers(listings(*offers), shelve(listings(A, B)), TableJudge(table), **options)
    return [(each.hit and each.hit.listing.id, each.decision) for each in links]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({(X, A): 0.6, (X, B): 0.99}, (B, "match")),
        ({(X, A): 0.1}, (None, "no_match")),
        ({(X, A): 0.3, (X, B): 0.1}, (A, "review")),
        ({(X, A): 0.3, (X, B): 0.001}, (A, "match")),
        ({(X, A): 0.95, (X, B): 0.94}, (A, "review")),
        ({(X, A): 0.6}, (A, "match")),
        ({(X, A): 0.6, (X, B): 0.4}, (A, "review")),
        ({(X, A): 0.95, (X, B): 0.85}, (A, "match")),
        ({(X, A): 0.95, (X, B): 0.85, (A, B): "conflict"}, (A, "review")),
        ({(X, A): 1.0, (X, B): "gtin"}, (B, "match")),
        ({(X, A): "gtin", (X, B): "gtin"}, (A, "review")),
        ({(X, A): "gtin", (X, B): "same"}, (B, "match")),
    ],
)
def test_the_decision_follows_the_score_and_the_margin(table, expected):
    assert link(table) == [expected]


def test_strict_linking_lets_no_margin_settle_a_doubt():
    assert link({(X, A): 0.6}, strict=True) == [(A, "review")]


def test_an_unlikely_candidate_is_not_accepted_for_want_of_rivals():
    assert link({("aa", A): 0.3}, ["aa"]) == [(A, "review")]


def test_a_correction_links_names_with_nothing_in_common():
    assert link({("zzz", B): "same"}, ["zzz"]) == [(B, "match")]


def test_one_to_one_gives_the_weaker_offer_its_next_choice():
    table = {(X, A): 0.97, (X, B): 0.9, (Y, A): 0.999}
    assert link(table, [X, Y]) == [(A, "match"), (A, "match")]
    assert link(table, [X, Y], one_to_one=True) == [(B, "match"), (A, "match")]


def test_one_to_one_sends_a_close_contest_to_review():
    table = {(X, A): 0.95, (Y, A): 0.95}
    assert link(table, [X, Y], one_to_one=True) == [(A, "review"), (None, "no_match")]


def test_one_to_one_settles_a_tie_by_elimination():
    table = {(X, A): 0.9, (X, B): 0.9, (Y, A): 0.999}
    assert link(table, [X, Y], one_to_one=True) == [(B, "match"), (A, "match")]

"""Parts whose names differ only in a code, where one code is the start of another."""

from random import Random

import pytest

from models.product import Listing, Product
from models.resolution.clusters import cluster_listings
from tests.support.resolving import listings, make_resolver


def parts_shop(name, ending):
    """One shop lists every part, and another some. An id is the part's code and the shop."""
    random = Random(0)
    stems = list(map(str, random.sample(range(1000, 9999), 150)))
    codes = stems + [stem + ending for stem in stems[:60]]
    ours = [Listing(f"{code} a", Product(name.format(code)), "a") for code in codes]
    theirs = [
        Listing(f"{code} b", Product(f"Genuine {name.format(code)}"), "b")
        for code in random.sample(codes, 100)
    ]
    return ours + theirs


@pytest.mark.parametrize("name", ["Mann filter HU-{}", "Gasket 12-{}"])
@pytest.mark.parametrize("ending", ["1", "Z", "/4"])
def test_a_part_is_joined_to_its_own_listings_only(name, ending):
    clusters = cluster_listings(parts_shop(name, ending), make_resolver()).clusters
    assert all(len({each.id.split()[0] for each in cluster}) == 1 for cluster in clusters)
    assert sum(len(cluster) == 2 for cluster in clusters) >= 90


def conflicts(left, right, sources):
    classifier = make_resolver().classifier
    pair = [
        Listing(n, Product(n), source) for n, source in zip((left, right), sources, strict=True)
    ]
    [(verdict, _)] = classifier.pair_verdicts([pair])
    assert classifier.cannot_link(*pair) == bool(verdict.conflicts)
    return [(each.kind, each.left, each.right) for each in verdict.conflicts]


@pytest.mark.parametrize(
    ("left", "right", "codes"),
    [
        ("Acme projector X1161", "Acme projector X1161P", ("x1161", "x1161p")),
        ("Acme processor 7600KF", "Acme processor 7600", ("7600kf", "7600")),
        ("Acme filter HU-1049", "Genuine Acme filter HU-1049/4", ("hu1049", "hu1049 4")),
    ],
)
def test_a_suffix_parts_two_names_of_one_shop_only(left, right, codes):
    assert conflicts(left, right, "aa") == [("model", *codes)]
    assert conflicts(left, right, "ab") == []


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Acme TV UE55NU7100", "Acme TV UE55NU7100KXXU"),
        ("Acme projector X1161", "X1161P beamer by Acme"),
        ("Acme phone A546", "Acme phone A546 5G"),
        ("Acme vrecice 100", "Acme vrecice 100ko"),
        ("Acme projector X1161", "Acme X1161 projector"),
    ],
)
def test_one_shop_may_still_word_an_item_in_two_ways(left, right):
    assert conflicts(left, right, "aa") == []


def test_a_suffix_in_one_shop_goes_to_review():
    rows = listings("Acme iron FV9845", "Acme iron FV9845 (1)", "Acme kettle K200")
    clustering = cluster_listings(rows, make_resolver())
    assert [edge[:2] for *_, edge in clustering.uncertain_pairs] == [(rows[0].id, rows[1].id)]

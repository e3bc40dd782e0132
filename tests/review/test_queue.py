"""The choice of pairs, with a judge whose scores are known."""

from collections import Counter
from random import Random

import pytest

from models.listing import Listing
from models.matching.verdict import Conflict, Thresholds, Verdict
from models.product import Product
from models.review.candidates import NEIGHBOURS, sample
from models.review.queue import FEWEST_SAMPLED, choose_pairs
from models.search.shelf import shelve


class Judge:
    """Names of one range get that range's verdict, and all others are plainly different."""

    def __init__(self, verdicts, threshold=0.5):
        self.thresholds = Thresholds(0, threshold, 1)
        self.judged = 0
        self._verdicts = verdicts

    def verdicts(self, pairs):
        self.judged += len(pairs)
        return [
            self._verdicts.get(range_of(left), scored(0))
            if range_of(left) == range_of(right)
            else scored(0)
            for left, right in pairs
        ]


def range_of(product):
    return product.name.split()[0]


def scored(score):
    return Verdict(score, "review", False, "score")


def denied(*kinds):
    return Verdict(0.015, "no_match", False, "conflict", tuple(Conflict(k, "", "") for k in kinds))


def shelf_of(ranges, size):
    names = [f"{name} {number}" for name in ranges for number in range(100, 100 + size)]
    return shelve(Listing(name, Product(name)) for name in names)


def queue(verdicts, limit, size=2, threshold=0.5, labelled=()):
    shelf, judge = shelf_of(verdicts, size), Judge(verdicts, threshold)
    pairs = choose_pairs(shelf, judge, lambda each: range_of(each) in labelled, limit, Random(0))
    return [range_of(pair.left.product) for pair in pairs]


@pytest.mark.parametrize(("threshold", "first"), [(0.5, "lamp"), (0.1, "sofa"), (0.9, "desk")])
def test_the_pair_nearest_to_the_threshold_comes_first(threshold, first):
    verdicts = {"sofa": scored(0.1), "lamp": scored(0.5), "desk": scored(0.9), "bed": scored(1)}
    assert queue(verdicts, 1, threshold=threshold) == [first]


def test_a_product_is_shown_once_while_there_are_others():
    verdicts = {"lamp": scored(0.5), "sofa": scored(0.6), "desk": scored(0.4)}
    assert sorted(queue(verdicts, 3, size=3)) == ["desk", "lamp", "sofa"]


def test_products_that_have_a_label_wait():
    verdicts = {"lamp": scored(0.5), "sofa": scored(0.6)}
    assert queue(verdicts, 2, labelled=["lamp"]) == ["sofa", "lamp"]


def test_every_tenth_pair_is_a_near_miss_with_one_conflict():
    verdicts = {f"doubt{letter}": scored(0.5) for letter in "abcdefghijklmnopqrstuvwxyz"}
    verdicts |= {"lamp": denied("size", "pack"), "sofa": denied("colour"), "desk": denied("size")}
    ranges = queue(verdicts, 20)
    assert {ranges.pop(19), ranges.pop(9)} == {"sofa", "desk"}
    assert all(name.startswith("doubt") for name in ranges)


@pytest.fixture(scope="module")
def large():
    return shelf_of(["lamp", "sofa"], 2000)


def test_a_large_catalogue_is_sampled_and_not_scanned(large):
    judge = Judge({"lamp": scored(0.5)})
    assert len(choose_pairs(large, judge, lambda _: False, 20, Random(0))) == 20
    assert judge.judged <= FEWEST_SAMPLED * NEIGHBOURS


def test_samples_come_from_all_over_the_catalogue(large):
    drawn = [listing for seed in range(20) for listing in sample(large, 100, Random(seed))]
    assert len({listing.id for listing in drawn}) > 1200
    assert min(Counter(range_of(listing.product) for listing in drawn).values()) > 800
